"""Columns of numbers, and the decimal mark that they use."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._arguments import show
from .sheet import Cells

_COMMA = r"^\s*[+-]?\d*,\d+([eE][+-]?\d+)?\s*$"
_LIST = r"^\s*\d+(,\d+){2,}\s*$"
_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}[%s]\d{3}\s*$"


def decimal_mark(columns: Iterable[Cells], separator: str | None, declared: str | None) -> str:
    """A comma where the separator suggests one and numbers are written with it."""
    if declared not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {declared!r}")
    if declared == ".":
        return "."
    likely = declared or separator not in (None, ",")
    texts = pa.chunked_array([c.texts if likely else c.texts[:1000] for c in columns], pa.string())
    if not declared:
        commas = _matching(texts, ",", _COMMA)
        if not len(commas) or (separator != ";" and len(_matching(texts, ",", _LIST))):
            return "."
        thousands = len(_matching(commas, ",", _THOUSANDS % ",")) == len(commas)
        if not likely or (thousands and separator != ";"):
            raise ValueError(
                f"the comma in {show(commas[0].as_py())} is ambiguous; give decimal=',' if it "
                "is a decimal mark, or decimal='.' to keep such cells as text"
            )
    if len(points := _matching(texts, ".", _THOUSANDS % ".")):
        raise ValueError(
            f"{show(points[0].as_py())} is ambiguous beside decimal commas; "
            "save the file without thousands separators"
        )
    return ","


def _matching(texts: pa.ChunkedArray, mark: str, pattern: str) -> pa.ChunkedArray:
    texts = texts.filter(pc.match_substring(texts, mark))  # far quicker than the pattern
    return texts.filter(pc.match_substring_regex(texts, pattern))


def plain_numbers(texts: pa.Array, decimal: str) -> NDArray[np.float64] | None:
    """The texts as floats, if each is a number or empty: a shortcut past `text.option`."""
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    numbers = _cast(texts)
    return numbers if numbers is not None else _cast(pc.ascii_trim_whitespace(texts))


def _cast(texts: pa.Array) -> NDArray[np.float64] | None:
    empty = pc.binary_length(texts).to_numpy() == 0
    try:
        numbers = (pc.if_else(empty, None, texts) if empty.any() else texts).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    floats = np.array(numbers, np.float64)
    return floats if (np.isfinite(floats) | empty).all() else None  # Arrow also reads "inf"
