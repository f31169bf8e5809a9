"""Sizes past which a file is refused before it can exhaust memory."""

MAX_BYTES = 2_000_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
MAX_WORKBOOK_CELLS = 50_000_000  # each becomes a Python object


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds {size:,} bytes, and the limit is {MAX_BYTES:,}")


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    for count, limit, what in [
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, max_cells, "cells"),
    ]:
        if count > limit:
            raise ValueError(f"it spans {count:,} {what}, and the limit is {limit:,}")
