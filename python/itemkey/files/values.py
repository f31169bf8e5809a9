"""Turn columns of text into numbers and options."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import listing, show
from ..errors import Argument, InputError, setting_error
from ..inputs.labels import NOT_AVAILABLE, Label, fold, in_order
from ..inputs.spelling import spell
from ..inputs.text import option, tidy
from .cells import Floats, Rows, distinct, stacked, to_numbers
from .people import person

_ERROR = r"^(#[A-Z/0_ ]+[!?]|#N/A)$"
_COMMA = r"^\s*[+-]?\d*,\d+([eE][+-]?\d+)?\s*$"
_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}[%s]\d{3}\s*$"

Typed = tuple[pa.Array, Rows]
"""A column's distinct texts, and each row's place among them."""


Column: TypeAlias = "Floats | pd.Categorical"

_BATCH = 100_000
"""Cells that are worth a call to Arrow."""
_MANY_TEXTS = 1000
"""Too many of a column's to be looked at one by one."""
_MOST_TICKS = 20
"""The boxes of a question on which people may tick several."""

_MOST_RATINGS = 11
_HIGHEST_RATING = 10
_LOWEST_FAR_CODE = 66
"""A column of ratings may have codes from here up. A score would have values below it."""


def tabulate(cells: pa.Table) -> tuple[Floats, dict[str, Typed]]:
    """Columns by people, filled in for the columns of plain numbers; and the texts of the rest."""
    names = cells.column_names
    columns = cells.columns
    block = np.empty((cells.num_columns, cells.num_rows))

    def read(start: int, size: int) -> dict[str, Typed]:
        texts, codes = distinct(*columns[start : start + size])
        numbers = to_numbers(texts)
        if not any(texts.take(np.flatnonzero(np.isnan(numbers))).unique().to_pylist()):
            # The default mode writes through a buffer.
            np.take(numbers, codes, out=block[start : start + size].ravel(), mode="wrap")
            return {}
        if size == 1:
            return {names[start]: (texts, codes)}
        typed: dict[str, Typed] = {}
        for at in range(start, min(start + size, len(names))):
            typed |= read(at, 1)
        return typed

    size = _BATCH // len(cells) + 1
    typed: dict[str, Typed] = {}
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for batch in pool.map(read, range(0, len(names), size), repeat(size)):
            typed |= batch
    return block, typed


def decimal_mark(name: str, texts: pa.Array, separator: str | None, *, is_item: bool) -> str:
    """`1,3` may be a number, or two ticked boxes; `1,250` may be a thousand and more."""
    commas = _matching(texts, ",", _COMMA)
    if not commas or _matching(texts, ",", r"^\s*\d+(,\d+){2,}\s*$"):
        return "."
    if np.isnan(to_numbers(texts, ",")).sum() > max(3, len(commas)):  # a number among comments
        return "."
    pairs = [re.fullmatch(r"([1-9]\d?),([1-9]\d?)", text.strip()) for text in commas[:_MANY_TEXTS]]
    are_ticks = is_item and all(
        pair and int(pair[1]) < int(pair[2]) <= _MOST_TICKS for pair in pairs
    )
    are_halves = separator in (";", "\t") and all(pair and pair[2] == "5" for pair in pairs)
    are_thousands = separator != ";" and _matching(texts, ",", _THOUSANDS % ",") == commas
    if are_thousands or (are_ticks and not are_halves):
        raise InputError(
            "decimal", f"the comma in {show(commas[0])} is ambiguous, in column {name!r}; give ",
            Argument("decimal", ","), " if it is a decimal mark, or ",
            Argument("decimal", "."), " to keep such cells as text", item=name,
        )  # fmt: skip
    return ","


def check_no_thousands(column: pa.ChunkedArray) -> None:
    ambiguous = _matching(stacked([column]), ".", _THOUSANDS % ".")
    if ambiguous:
        raise InputError(
            "decimal",
            f"{show(ambiguous[0])} is ambiguous beside decimal commas; "
            "save the file without thousands separators",
        )


def check_no_errors(name: str, typed: Typed, declared: list[Label], index: pd.Index) -> None:
    """A failed formula may hide an answer, so it is no omission. SPSS writes #NULL! for one."""
    texts, codes = typed
    for text in _matching(texts, "#", _ERROR):
        if fold(text) not in map(fold, [*declared, "#NULL!"]):
            row = int(np.argmax(codes == texts.index(text).as_py()))
            problem = f"{person(index, row)} has {text!r} on item {name!r}, which is not an answer"
            advice = "; mend the file or, if it means no answer, declare it with "
            raise InputError(
                "error_cell", problem, advice, Argument("blank", text), item=name, value=text
            )


def check_blank_is_no_score(name: str, numbers: Floats, blank: list[Label]) -> None:
    """With no items named, a blank code such as 0 must not erase a criterion's real zeros."""
    codes = [code for code in blank if not isinstance(code, str)]
    rest = np.setdiff1d(numbers[~np.isnan(numbers)], codes)
    # Ratings lie side by side, though a code or two may stand far from them.
    is_high = len(rest) > 2 and _HIGHEST_RATING < rest[-1] < _LOWEST_FAR_CODE
    if len(rest) <= _MOST_RATINGS and not is_high:
        return
    step = np.diff(rest).max()
    real = [code for code in codes if code in numbers and rest[0] - step <= code <= rest[-1] + step]
    if real:
        problem = f"the blank code {listing(real)} looks like a real value in column {name!r}"
        raise InputError("items", problem, "; name the items with ", Argument("items"))


def _matching(texts: pa.Array, mark: str, pattern: str) -> list[str]:
    if mark.encode() not in bytes(texts.buffers()[2] or b""):  # far quicker than the pattern
        return []
    return list(texts.filter(pc.match_substring_regex(texts, pattern)).to_pylist())


def interpret(
    columns: Mapping[str, Typed],
    decimals: Mapping[str, str],
    blank: Mapping[str, Collection[Label]],
    options: Mapping[str, Collection[Label]],
    letter_sets: bool | None,
) -> dict[str, Column]:
    """Numbers for a column of numbers, else options with one spelling each."""
    result: dict[str, Column] = {}
    values = {}
    tallies: dict[str, Counter[Label]] = defaultdict(Counter)
    for name, (texts, codes) in columns.items():
        blanks = set(map(fold, blank.get(name, ())))
        # Measures beside a few NA have too many texts to be spelled one by one.
        if len(texts) > _MANY_TEXTS and not options.get(name):
            numbers = to_numbers(texts, decimals[name])
            words = {fold(tidy(t)) for t in texts.filter(np.isnan(numbers)).unique().to_pylist()}
            if words <= {"", *NOT_AVAILABLE, *blanks}:
                result[name] = numbers[codes]
                continue
        typed = (option(text, decimals[name]) for text in texts.to_pylist())
        values[name] = ["" if fold(value) in blanks else value for value in typed]
        # Counts only choose among spellings of words, so single letters are spared the pass.
        counts = np.bincount(codes) if any(len(str(v)) > 1 for v in values[name]) else repeat(1)
        for value, count in zip(values[name], counts, strict=False):
            tallies[name][value] += int(count)
        del tallies[name][""]
    for name, spelling in spell(tallies, options, letter_sets).items():
        result[name] = _column([spelling.get(v, "") for v in values[name]], columns[name][1])
    return result


def _column(values: list[Label], codes: Rows) -> Column:
    """Numbers among words stay numbers, as they would be in a file without the words."""
    if not any(isinstance(value, str) and value for value in values):
        return np.array([np.nan if value == "" else value for value in values], float).take(codes)
    dtype = pd.CategoricalDtype(pd.Index(in_order(set(values) - {""})))
    position = {value: at for at, value in enumerate(dtype.categories.tolist())}
    recode = np.array([position.get(v, -1) for v in values], np.min_scalar_type(-len(values) - 1))
    return pd.Categorical.from_codes(recode.take(codes), dtype=dtype, validate=False)


def rate(
    name: str, column: Column, order: Sequence[Label], index: pd.Index, *, named: bool
) -> Floats | None:
    """Number ratings from 1, in an item with words or a column that is half within the order."""
    rank: dict[Label, float] = {fold(word): position for position, word in enumerate(order, 1)}
    if len(rank) < len(order):
        raise setting_error("order", f"names an option twice: {listing(order)}")
    rank = {**dict.fromkeys(NOT_AVAILABLE, np.nan), **rank}
    codes, values = pd.factorize(column)
    ranks = np.array([*(rank.get(fold(option(value)), 0) for value in values), np.nan])
    has_words = named and isinstance(column, pd.Categorical)
    if not (has_words or 2 * (ranks > 0).sum() >= len(values) > 0):
        return None
    if not ranks.all():
        row = int(np.argmax(ranks[codes] == 0))
        problem = f"{person(index, row)} has {show(column[row])} on item {name!r}"
        advice = (
            f", which is not in the order ({listing(order)}); add it there, or declare it with "
        )
        raise InputError("unknown_option", problem, advice, Argument("blank"), item=name)
    return ranks[codes]


def as_frame(block: Floats, columns: Mapping[str, Column], index: pd.Index) -> pd.DataFrame:
    """With all the numbers in `block`, which the builders and keys then read without a copy."""
    words = {name: each for name, each in columns.items() if isinstance(each, pd.Categorical)}
    for row, (name, column) in zip(block, columns.items(), strict=True):
        if name not in words:
            row[:] = column  # NumPy skips a row that is the column already
    numbers = pd.DataFrame(block.T, index, list(columns), copy=False)
    if not words:
        return numbers
    parts = numbers.drop(columns=list(words)), pd.DataFrame(words, index, copy=False)
    return pd.concat(parts, axis=1)[list(columns)]
