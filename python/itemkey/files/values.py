"""Turn columns of text into numbers and options."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from .numbers import plain_numbers
from .people import person
from .sheet import Cells, Rows
from .spelling import spell
from .text import Option, fold, option

Column = NDArray[np.float64] | pd.Categorical


def interpret(
    columns: Mapping[str, Cells],
    *,
    decimal: str,
    blank: Mapping[str, Collection[Option]],
    options: Mapping[str, Collection[Option]],
    letter_sets: bool | None,
) -> dict[str, Column]:
    """Floats for a column of numbers, else an unordered categorical."""
    result: dict[str, Column] = {}
    typed: dict[str, list[Option]] = {}
    tallies: dict[str, Counter[Option]] = {}
    for name, (texts, codes) in columns.items():
        blanks = set(map(fold, blank.get(name, ())))
        numbers = plain_numbers(texts, decimal)
        if numbers is not None:
            numbers[np.isin(numbers, [b for b in blanks if not isinstance(b, str)])] = np.nan
            result[name] = numbers.take(codes)
            continue
        values = (option(text, decimal) for text in texts.to_pylist())
        typed[name] = ["" if fold(value) in blanks else value for value in values]
        tally = tallies.setdefault(name, Counter())
        for value, count in zip(typed[name], _counts(typed[name], codes), strict=True):
            tally[value] += count
        del tally[""]

    for name, spelling in spell(tallies, options, letter_sets).items():
        result[name] = _column([spelling.get(v, "") for v in typed[name]], columns[name].codes)
    return {name: result[name] for name in columns}


def _counts(values: list[Option], codes: Rows) -> list[int]:
    """Counts only choose among spellings of words, so single letters are spared the pass."""
    if all(len(str(value)) < 2 for value in values):
        return [1] * len(values)
    return list(np.bincount(codes, minlength=len(values)).tolist())


def _column(values: list[Option], codes: Rows) -> Column:
    distinct = sorted(set(values) - {""}, key=lambda value: (isinstance(value, str), value))
    if not any(isinstance(value, str) for value in distinct):
        return np.array([np.nan if v == "" else v for v in values], np.float64).take(codes)
    # Numbers among words stay numbers, as they would be in a file without the words.
    position = {value: i for i, value in enumerate(distinct)}
    recode = np.array([position.get(v, -1) for v in values], np.min_scalar_type(-len(values) - 1))
    dtype = pd.CategoricalDtype(pd.Index(distinct))
    return pd.Categorical.from_codes(recode.take(codes), dtype=dtype, validate=False)


def rate(name: str, words: pd.Categorical, order: Sequence[Option], index: pd.Index) -> Column:
    """Number ratings from 1 in the given order."""
    rank = {fold(word): position for position, word in enumerate(order, 1)}
    if len(rank) < len(order):
        raise ValueError(f"the order names an option twice: {listing(order)}")
    ranks = np.array([rank.get(fold(word), 0) for word in words.categories] + [np.nan])
    ratings: NDArray[np.float64] = ranks.take(words.codes)
    if not ranks.all():
        row = int(np.argmax(ratings == 0))
        raise ValueError(
            f"{person(index, row)} has {show(words[row])} on item {name!r}, which is not in the "
            f"order ({listing(order)}); add it there, or declare it with blank="
        )
    return ratings
