"""Responses as Python values: numbers, words and blanks."""

import math
import re
from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from .._arguments import several

Label = int | float | str
"""A response. Whole numbers are ints, so that 4, 4.0 and "4" are one option."""

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")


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
    if not isinstance(value, Real | np.bool_):
        raise NotAResponse(f"argument must be a string or a number, not {value!r}")
    number = math.inf if isinstance(value, int) and abs(value) > 1e100 else float(value)
    if abs(number) > 1e100:
        raise ValueError("a response is infinite or too large")
    return None if math.isnan(number) else int(number) if number.is_integer() else number


class NotAResponse(ValueError, TypeError):
    """Bad input is a ValueError here, and scikit-learn expects this kind to be a TypeError."""

    column = 0


def identity(response: Label) -> Label:
    """What two spellings of one option share: a single letter is the same in either case."""
    return response.upper() if isinstance(response, str) and len(response) == 1 else response


def labels(values: object) -> list[Label]:
    """The responses in one value or a collection, blanks aside."""
    return [found for value in several(values) if (found := label(value)) is not None]


def in_order(responses: Iterable[Label]) -> list[Label]:
    """Numbers by size, and then words, whatever order they came in."""
    ordered = list(responses)
    has_words = str in map(type, ordered)
    ordered.sort(key=(lambda r: (isinstance(r, str), identity(r), r)) if has_words else None)
    return ordered
