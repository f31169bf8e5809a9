"""Arrow tables of text as it was typed: the one form that every format is read into."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import InputError
from ..inputs.text import NUMBER, tidy

Rows = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_COLUMNS = 20_000
MAX_ROWS = 50_000_000
MAX_CELLS = 500_000_000

_N_PROBED = 1000
"""The first cells of a long column, which show whether its texts repeat."""
_N_ASCII = 128


def stacked(columns: Iterable[pa.ChunkedArray]) -> pa.Array:
    """Columns end to end: each call to Arrow costs as much as hundreds of cells."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    return pa.concat_arrays(chunks or [pa.array([], pa.string())])


def as_rows(cells: pa.Table) -> list[list[str]]:
    return list(np.asarray(stacked(cells.columns)).reshape(cells.shape[::-1]).T.tolist())


def tidy_row(cells: pa.Table, position: int) -> list[str]:
    return list(map(tidy, as_rows(cells.slice(position, 1))[0]))


def without(cells: pa.Table, rows: Rows | list[int]) -> pa.Table:
    return cells.filter(~np.isin(np.arange(len(cells)), rows)) if len(rows) else cells


def matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True), bool)


def tidied(column: pa.ChunkedArray) -> pa.Array:
    texts = stacked([column])
    untidy = ~np.asarray(pc.ascii_is_alnum(texts))  # far quicker than a pattern
    untidy[untidy] = ~matches(texts.filter(untidy), r"^[0-9A-Za-z]( ?[!-~])*$")
    mended = pa.array(map(tidy, texts.filter(untidy).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, untidy, mended) if len(mended) else texts


def empty_rows(cells: pa.Table, first: int = 0) -> Rows:
    """The rows that are empty from the column `first` on."""
    rows = np.arange(len(cells))
    for at in range(first, cells.num_columns):
        texts = cells[at] if at == first else cells[at].take(rows)
        lengths = np.asarray(pc.utf8_length(pc.utf8_trim_whitespace(texts)))
        rows = rows[lengths == 0]
        if not rows.size:
            break
    return rows


def distinct(*columns: pa.ChunkedArray) -> tuple[pa.Array, Rows]:
    """Texts, and each cell's place among them, so that a text is interpreted once."""
    cells = stacked(columns)
    if len(cells) > 2 * _N_PROBED:
        if 2 * len(cells[:_N_PROBED].unique()) > _N_PROBED:  # ids or measures, which seldom repeat
            return cells, np.arange(len(cells))
        lengths = pc.binary_length(cells).to_numpy()
        if lengths.max() == 1:
            return _distinct_bytes(cells, lengths > 0)
    encoded = cells.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _distinct_bytes(cells: pa.Array, filled: Mask) -> tuple[pa.Array, Rows]:
    """Most answers are one digit or letter. Bytes are told apart three times as fast as texts."""
    typed = np.zeros(len(cells), np.uint8)
    typed[filled] = np.frombuffer(cells.buffers()[2], np.uint8, np.count_nonzero(filled))
    data = typed.tobytes()
    used = bytes(byte for byte in range(_N_ASCII) if byte in data)
    codes = data.translate(bytes.maketrans(used, bytes(range(len(used)))))
    return pa.array([chr(byte).strip("\0") for byte in used]), np.frombuffer(codes, np.uint8)


def to_numbers(texts: pa.Array, decimal: str = ".") -> Floats:
    """The plainly written numbers, and NaN for the rest: a shortcut past `text.option`."""
    texts = pc.replace_substring(texts, ",", ".") if decimal == "," else texts
    try:
        numbers = pc.if_else(pc.binary_length(texts).cast(pa.bool_()), texts, None).cast("double")
    except pa.ArrowInvalid:
        texts = pc.ascii_trim_whitespace(texts)
        numbers = pc.if_else(matches(texts, f"^{NUMBER.pattern}$"), texts, None).cast("double")
    numbers = np.asarray(numbers, float)
    is_huge = np.isinf(numbers)
    return np.where(is_huge, np.nan, numbers) if is_huge.any() else numbers


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    for what, count, limit in (
        ("columns", columns, MAX_COLUMNS),
        ("rows", rows, MAX_ROWS),
        ("cells", rows * columns, max_cells),
    ):
        if count > limit:
            raise InputError("too_large", f"it spans {count:,} {what}, and the limit is {limit:,}")
