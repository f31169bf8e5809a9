"""Workbooks, SPSS and Parquet files."""

import re
import zipfile
from dataclasses import replace
from functools import partial
from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from .._arguments import listing
from .._extras import require
from .columns import check_unique
from .limits import MAX_WORKBOOK_CELLS, check_bytes, check_shape
from .sheet import HEAD, Cells, Sheet, find_header
from .text import option, tidy

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, sheet: str | None, header: int | None) -> Sheet:
    calamine = require("python_calamine", "files")
    _check_extent(path)
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            names = book.sheet_names
            if sheet is not None and sheet not in names:
                raise ValueError(f"there is no sheet {sheet!r}, only {listing(names)}")
            load = partial(book.get_sheet_by_name, load_merged_cells=False)
            pages = map(load, names if sheet is None else [sheet])
            # A cover sheet with a few lines of text often comes before the table.
            tables = (page for page in pages if page.height > 1 and page.width > 1)
            page = next(tables, None) or load(sheet or names[0])
            check_shape(page.total_height, page.total_width, MAX_WORKBOOK_CELLS)
            rows = [list(map(_typed, row)) for row in page.to_python(skip_empty_area=False)]
    except calamine.CalamineError as error:
        raise ValueError(
            f"it is not a readable workbook ({error}); if it is text, rename it to end in .csv"
        ) from error
    top = find_header(rows[: HEAD + (header or 0)], header)
    return replace(Sheet.of_rows(rows[top], rows[top + 1 :]), by_hand=True)


def _typed(cell: object) -> str:
    """Workbooks store every number as a float, ids and item names included."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _check_extent(path: Path) -> None:
    """One stray cell far from the table would make calamine allocate all the cells between."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(extent[1][::-1]))
                check_shape(int(extent[2]), width, MAX_WORKBOOK_CELLS)


def read_spss(path: Path, encoding: str | None) -> Sheet:
    """User-missing codes become blanks. Values stay codes, with their labels beside them."""
    readstat = require("pyreadstat", "files")
    try:
        _, meta = readstat.read_sav(path, metadataonly=True, encoding=encoding)
        check_shape(meta.number_rows or 0, meta.number_columns)
        frame, meta = readstat.read_sav(path, encoding=encoding)
    except (readstat.ReadstatError, readstat.PyreadstatError) as error:
        raise ValueError(f"it is not a readable SPSS file ({error})") from error
    return replace(
        _of_arrays({name: pa.array(column) for name, column in frame.items()}),
        wording={name: text for name, text in meta.column_names_to_labels.items() if text},
        labels={
            name: {option(code): label for code, label in labels.items()}
            for name, labels in meta.variable_value_labels.items()
        },
    )


def read_parquet(path: Path) -> Sheet:
    import pyarrow.parquet  # slow to load, and seldom needed

    with pyarrow.parquet.ParquetFile(path) as file:
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    check_unique(table.column_names, "column names")
    arrays = dict(zip(table.column_names, table.columns, strict=True))
    arrays.pop("__index_level_0__", None)  # the row numbers of a filtered pandas frame
    return _of_arrays(arrays)


def _of_arrays(arrays: dict[str, pa.Array]) -> Sheet:
    columns = []
    for name, values in arrays.items():
        if pa.types.is_nested(values.type):
            raise ValueError(f"column {name!r} holds lists or records, not single answers")
        if pa.types.is_floating(values.type):
            # Arrow would write a long numeric id with an exponent, and NaN as a word.
            codes, numbers = pd.factorize(np.asarray(values), use_na_sentinel=False)
            texts = ["" if isnan(number) else _typed(number) for number in numbers.tolist()]
            columns.append(Cells(pa.array(texts, pa.string()), codes))
        else:
            columns.append(Cells.of(values))
    return Sheet([tidy(name) for name in arrays], columns)
