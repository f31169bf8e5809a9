"""Turn columns of text into numbers and options."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from .numbers import plain_numbers
from .people import person
from .sheet import Cells, Rows
from .spelling import spell
from .text import Option, fold, option


class Numbers(NamedTuple):
    """A column whose row `i` holds `values[codes[i]]`. It is spelled out only in the frame."""

    values: NDArray[np.float64]
    codes: Rows


Column = Numbers | pd.Categorical


def interpret(
    columns: Mapping[str, Cells],
    *,
    decimal: str,
    blank: Mapping[str, Collection[Option]],
    options: Mapping[str, Collection[Option]],
    letter_sets: bool | None,
) -> dict[str, Column]:
    """Numbers for a column of numbers, else an unordered categorical."""
    result: dict[str, Column] = {}
    typed: dict[str, list[Option]] = {}
    tallies: dict[str, Counter[Option]] = {}
    for name, (texts, codes) in columns.items():
        blanks = set(map(fold, blank.get(name, ())))
        numbers = plain_numbers(texts, decimal)
        if numbers is not None:
            numbers[np.isin(numbers, [b for b in blanks if not isinstance(b, str)])] = np.nan
            result[name] = Numbers(numbers, codes)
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
        return Numbers(np.array([np.nan if v == "" else v for v in values], np.float64), codes)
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
    if not ranks.all():
        row = int(np.argmax(ranks.take(words.codes) == 0))
        raise ValueError(
            f"{person(index, row)} has {show(words[row])} on item {name!r}, which is not in the "
            f"order ({listing(order)}); add it there, or declare it with blank="
        )
    return Numbers(ranks, words.codes)


def as_options(column: Column) -> "pd.Categorical[Any]":
    return pd.Categorical(column.values[column.codes] if isinstance(column, Numbers) else column)


def as_frame(columns: Mapping[str, Column], index: pd.Index) -> pd.DataFrame:
    """With all the numbers in one block, which the builders and keys then read without a copy."""
    numeric = {name: column for name, column in columns.items() if isinstance(column, Numbers)}
    block = np.empty((len(numeric), len(index)))
    for row, (values, codes) in zip(block, numeric.values(), strict=True):
        values.take(codes, out=row, mode="wrap")  # the default mode would write through a buffer
    numbers = pd.DataFrame(block.T, index, list(numeric), copy=False)
    if len(numeric) == len(columns):
        return numbers
    words = {name: column for name, column in columns.items() if name not in numeric}
    return pd.concat([numbers, pd.DataFrame(words, index, copy=False)], axis=1)[list(columns)]
