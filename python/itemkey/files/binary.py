"""Workbooks, Parquet, and the files of SPSS, Stata and SAS."""

import io
import re
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from .._arguments import listing
from .._extras import require
from ..inputs.text import option, tidy
from .cells import check_shape
from .header import HEAD, find_header, under
from .source import Source

MAX_WORKBOOK_CELLS = 50_000_000  # each becomes a Python object
READSTAT = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}
READSTAT |= {".sas7bdat": "sas7bdat", ".xpt": "xport"}

# A formula whose result is empty text has t="str" and an empty value, and is a true blank.
_FORMULA = rb"><f\b[^<]*(?:</f>)?"
_UNSAVED = re.compile(
    rb'(<c r="\w+")(?:(?:(?!t="str")[^>])*%s<v(?: ?/|></v)>|[^>]*%s)</c>' % (_FORMULA, _FORMULA)
)
_MARKED = rb'\1 t="inlineStr"><is><t>#FORMULA WITH NO STORED VALUE!</t></is></c>'


def read_workbook(
    data: bytes, source: Source, sheet: str | None = None, header: int | None = None
) -> pa.Table:
    calamine = require("python_calamine", "files")
    try:
        book = calamine.load_workbook(_marking_unsaved_formulas(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"there is no sheet {sheet!r}, only {listing(book.sheet_names)}")
        shown = calamine.SheetVisibleEnum.Visible
        names = [sheet] if sheet else [s.name for s in book.sheets_metadata if s.visible == shown]
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        # A cover sheet with a few lines of text often comes before the table.
        page = next((p for p in map(load, names) if p.height > 1 < p.width), None) or load(names[0])
        check_shape(page.total_height, page.total_width, MAX_WORKBOOK_CELLS)
        cells = page.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from error
    rows = [[c.value if isinstance(c, calamine.CellError) else _typed(c) for c in r] for r in cells]
    source.sheet, top = page.name, find_header(rows[: HEAD + (header or 0)], header)
    columns = [pa.array(column[top:], pa.string()) for column in zip(*rows, strict=True)]
    return under(rows[:top], columns, source)


def _marking_unsaved_formulas(data: bytes) -> io.BytesIO:
    """calamine would return a formula that was never worked out as an empty cell."""
    if not data.startswith(b"PK"):
        return io.BytesIO(data)
    book, marked = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(marked, "w") as copy:
        for name in dict.fromkeys(book.namelist()):
            part = book.read(name)
            copy.writestr(name, _UNSAVED.sub(_MARKED, part) if b"</f>" in part else part)
    return io.BytesIO(marked.getvalue())


def read_statistical(data: bytes, source: Source, suffix: str, **encoding: str) -> pa.Table:
    """User-missing codes become blanks. Values stay codes, with their labels beside them."""
    readstat = require("pyreadstat", "files")
    read = getattr(readstat, f"read_{READSTAT[suffix]}")
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, **encoding)
        check_shape(about.number_rows or 0, about.number_columns)
        frame, _ = read(io.BytesIO(data), **encoding)
    except (readstat.ReadstatError, readstat.PyreadstatError) as error:
        raise ValueError(f"it is not a readable {suffix} file ({error})") from error
    source.encoding = about.file_encoding
    source.wording = {name: text for name, text in about.column_names_to_labels.items() if text}
    for name, labels in about.variable_value_labels.items():
        source.labels[name] = {option(code): label for code, label in labels.items()}
    return pa.table([_as_text(pa.array(column)) for _, column in frame.items()], list(frame))


def read_parquet(data: bytes) -> pa.Table:
    import pyarrow.parquet  # slow to load, and seldom needed

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    # pandas saves the row numbers of a filtered frame.
    table = file.read([name for name in file.schema_arrow.names if name != "__index_level_0__"])
    return pa.table(list(map(_as_text, table.columns)), list(map(tidy, table.column_names)))


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # Arrow would write a long numeric id with an exponent, and NaN as a word.
        codes, numbers = pd.factorize(np.asarray(values))
        return pa.array([*map(_typed, numbers.tolist()), ""]).take(codes % (len(numbers) + 1))
    try:
        return values.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # an error cell, so that it matters only if the column is used
        return pa.repeat("#LIST OR RECORD!", len(values))


def _typed(cell: object) -> str:
    """These formats store every number as a float, ids and item names included."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
