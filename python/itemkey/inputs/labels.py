"""Responses as Python values: numbers, words and blanks."""

import csv
import io
import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, TypeGuard, TypeVar, cast

import numpy as np
import pandas as pd

from .._arguments import several
from ..errors import InputError

Label = int | float | str
"""A response. Whole numbers are ints, so that 4, 4.0, "4" and "04" are one option."""

NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "nan", "null", "#null!", "."})
"""What programs write for a missing value."""

TRUTH: dict[Label, int] = {"false": 0, "true": 1}
"""What a file holds where a frame has booleans."""

LARGEST = 1e100
"""No response is larger, so that sums of their squares and products cannot overflow."""

Spelling = TypeVar("Spelling")

_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d{1,17})?", re.ASCII)
_NUMBERED = re.compile(r"(\D*)(\d{1,15})")


def label(value: object) -> Label | None:
    """The response that `value` stands for, or None for a blank."""
    if type(value) is int and abs(value) < 2**53:
        return value
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        text = value.strip()
        return label(float(text)) if _NUMBER.fullmatch(text) else str(text) or None
    if value is None or value is pd.NA:
        return None
    if isinstance(value, pd.Interval):  # a band, from `pandas.cut`
        return str(value)
    if not isinstance(value, Real | np.bool_ | Decimal):
        raise NotAResponse("unreadable", f"argument must be a string or a number, not {value!r}")
    number = math.inf if isinstance(value, int) and abs(value) > LARGEST else float(value)
    if abs(number) > LARGEST:
        raise NotAResponse("infinite", "a response is infinite or too large")
    if math.isnan(number):
        return None
    return int(number) if number.is_integer() else number


class NotAResponse(InputError, TypeError):
    """scikit-learn expects this kind of bad input to be a TypeError."""

    row = 0
    column = 0


def identity(response: Label) -> Label:
    """What is the same in a letter of either case, or in a fraction of either precision."""
    if isinstance(response, str):
        return response.upper() if len(response) == 1 else response
    return single(response) if type(response) is float else response


def single(number: float) -> float:
    """A number as single precision holds it, in which some files and frames keep theirs."""
    return float(np.float32(number)) if 1e-30 < abs(number) < 1e30 else float(number)


def fold(value: Spelling) -> Spelling:
    """What spellings that differ only in case have in common."""
    return cast(Spelling, value.casefold()) if isinstance(value, str) else value


def labels(values: object) -> list[Label]:
    """The responses in one value or a collection, blanks aside."""
    given = [values] if type(values) is int else several(values)
    return [response for response in map(label, given) if response is not None]


def numeric(responses: Iterable[Label]) -> list[float]:
    """Those that are not words, each in both precisions."""
    numbers = [float(response) for response in responses if not isinstance(response, str)]
    return numbers + [single(number) for number in numbers if single(number) != number]


def is_by_column(given: object) -> TypeGuard[Mapping[Any, Any]]:
    """Whether an argument is a mapping. A Series with labels serves as one."""
    if given is None or type(given) is int:
        return False
    if isinstance(given, pd.Series):
        return not isinstance(given.index, pd.RangeIndex)
    return isinstance(given, Mapping)


def in_order(responses: Iterable[Label]) -> list[Label]:
    """Numbers by size, and then words, whatever order they came in."""
    ordered = list(responses)
    has_words = str in map(type, ordered)
    ordered.sort(key=(lambda r: (isinstance(r, str), identity(r), r)) if has_words else None)
    return ordered


def split_shared(lists: Sequence[Sequence[Label]]) -> tuple[list[Label], dict[int, list[Label]]]:
    """The codes that are in every list, and by place, the rest of those lists that have more."""
    shared = [code for code in dict.fromkeys(lists[0]) if all(code in codes for codes in lists)]
    more = {}
    for place, codes in enumerate(lists):
        if rest := [code for code in dict.fromkeys(codes) if code not in shared]:
            more[place] = rest
    return shared, more


def natural_order(names: Sequence[Hashable]) -> list[int] | None:
    """The places of q1, q2, ..., q10 in that order; None unless the names are numbered so."""
    parts = [_NUMBERED.fullmatch(str(name)) for name in names]
    numbered = [(part[1], int(part[2])) for part in parts if part]
    if len(numbered) < len(names) or len({stem for stem, _ in numbered}) > 1:
        return None
    return sorted(range(len(names)), key=numbered.__getitem__)


def to_cell(responses: Iterable[Label]) -> str | None:
    """Several responses in one cell of a table, as `A|B|C`."""
    text = io.StringIO()
    csv.writer(text, delimiter="|").writerow(responses)
    return text.getvalue().removesuffix("\r\n") or None


def from_cell(cell: object, *, commas: bool = False) -> list[Label]:
    """The responses in a cell. With `commas`, a typed `8, 9` or `A,B,C` is a list too."""
    if not isinstance(cell, str):
        return labels(cell)
    delimiter = "," if commas and "|" not in cell else "|"
    return labels(
        [part for row in csv.reader(io.StringIO(cell), delimiter=delimiter) for part in row]
    )
