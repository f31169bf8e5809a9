"""Workbooks, Parquet, and the files of SPSS, Stata and SAS."""

import io
import re
import zipfile
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .._arguments import listing
from .._extras import require
from ..errors import InputError
from ..inputs.labels import Label
from ..inputs.text import option, tidy
from .cells import check_shape
from .header import HEAD, find_header, under
from .source import Source

MAX_WORKBOOK_CELLS = 50_000_000  # each becomes a Python object
READSTAT = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
"""By a file's suffix, pyreadstat's name for its format."""
_SAS = ".sas7bdat", ".xpt"
_SIGN_AND_EXPONENT = 12  # bits of a double

_DAY = timedelta(1)
_CALENDARS = [
    (datetime(1899, 12, 31), datetime(1900, 3, 1), datetime(1899, 12, 31)),
    (datetime(1900, 3, 1), datetime(1903, 1, 1), datetime(1899, 12, 30)),
    (datetime(1904, 1, 1), datetime(1907, 1, 1), datetime(1904, 1, 1)),
]
"""The days that numbers up to about 1,000 are shown as, and the day that they count from.

Excel believes in a 29 February 1900, and on a Mac used to count from 1904.
"""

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
            problem = f"there is no sheet {sheet!r}, only {listing(book.sheet_names)}"
            raise InputError("sheet", problem)
        shown = calamine.SheetVisibleEnum.Visible
        names = [sheet] if sheet else [s.name for s in book.sheets_metadata if s.visible == shown]
        page = _first_table(book, names)
        check_shape(page.total_height, page.total_width, MAX_WORKBOOK_CELLS)
        cells = page.to_python(skip_empty_area=False, preserve_errors=True)
    except (calamine.CalamineError, OverflowError) as error:
        raise InputError("file", f"it is not a readable workbook ({error})") from error
    source.sheet = page.name
    source.other_sheets = [name for name in names if name != page.name]
    rows = [
        [cell.value if isinstance(cell, calamine.CellError) else _stored(cell) for cell in row]
        for row in cells
    ]
    top = find_header(rows[: HEAD + (header or 0)], header)
    columns = [pa.array(column[top:], pa.string()) for column in zip(*rows, strict=True)]
    return under(rows[:top], columns, source)


def _first_table(book: Any, names: list[str]) -> Any:
    """A cover sheet with a few lines of text often comes before the table."""
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    for page in map(load, names):
        if page.height > 1 and page.width > 1:
            return page
    return load(names[0])


def _stored(cell: object) -> str:
    """A small number in a cell that is formatted as a date or a time is still that number."""
    if isinstance(cell, float | str):
        return _typed(cell)
    if cell == time(0):
        return "0"
    if isinstance(cell, timedelta):
        return _typed(cell / _DAY)
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time(0))
        for first, last, zero in _CALENDARS:
            if first <= moment < last:
                return _typed(round((moment - zero) / _DAY, 6))
    return str(cell)


def _marking_unsaved_formulas(data: bytes) -> io.BytesIO:
    """calamine would return a formula that was never worked out as an empty cell."""
    if not data.startswith(b"PK"):
        return io.BytesIO(data)
    book = zipfile.ZipFile(io.BytesIO(data))
    marked = io.BytesIO()
    with zipfile.ZipFile(marked, "w") as copy:
        for name in dict.fromkeys(book.namelist()):
            part = book.read(name)
            copy.writestr(name, _UNSAVED.sub(_MARKED, part) if b"</f>" in part else part)
    return io.BytesIO(marked.getvalue())


def read_statistical(data: bytes, source: Source, suffix: str, **encoding: str) -> pa.Table:
    """User-missing codes become blanks. Values stay codes, with their labels beside them."""
    readstat = require("pyreadstat", "files")
    read = partial(getattr(readstat, f"read_{READSTAT[suffix]}"), **encoding)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns)
        frame = _readable(read, data, about.column_names, source)
    except (readstat.ReadstatError, readstat.PyreadstatError) as error:
        raise InputError("file", f"it is not a readable {suffix} file ({error})") from error
    source.encoding = about.file_encoding
    source.wording = {name: text for name, text in about.column_names_to_labels.items() if text}
    for name, labels in about.variable_value_labels.items():
        source.labels[name] = {option(code): label for code, label in labels.items()}

    columns = {}
    for name in about.column_names:
        column = frame[name]
        values = pa.array(column)
        n_bytes = about.variable_storage_width[name]
        if pa.types.is_floating(values.type) and about.readstat_variable_types[name] == "float":
            values = values.cast(pa.float32())
        elif pa.types.is_floating(values.type) and suffix in _SAS and 0 < n_bytes < 8:
            values = pa.array(column.map({x: _uncut(x, n_bytes) for x in column.dropna().unique()}))
        columns[name] = _as_text(values)
        if _is_nominal(columns[name], about.variable_measure.get(name), source.labels.get(name)):
            source.nominal[name] = True
    return pa.table(columns)


def _readable(
    read: Callable[..., Any], data: bytes, names: list[str], source: Source
) -> pd.DataFrame:
    """Read by halves around any column with a date beyond the calendar, or with damaged text."""
    try:
        frame: pd.DataFrame = read(io.BytesIO(data), usecols=names)[0]
        return frame
    except Exception as error:
        if not isinstance(error, OverflowError | ValueError) and "encoding" not in str(error):
            raise
        if len(names) == 1:
            source.unreadable[names[0]] = str(error)
            return pd.DataFrame(columns=names, dtype=float)
    middle = len(names) // 2
    halves = [_readable(read, data, half, source) for half in (names[:middle], names[middle:])]
    return pd.concat(halves, axis=1)


def _is_nominal(texts: pa.Array, level: str | None, labels: dict[Label, str] | None) -> bool:
    """By the variable's level or, if it has none, by a label for each of its values."""
    if level not in (None, "unknown") or not labels:
        return level == "nominal"
    return all(option(text) in labels for text in texts.unique().to_pylist() if text)


def _uncut(number: float, n_bytes: int) -> float:
    """The shortest decimal that SAS would store as `number`, by dropping a double's last bytes."""
    if number.is_integer():
        return number
    lost = abs(number) * 2.0 ** (_SIGN_AND_EXPONENT - 8 * n_bytes)
    decimals = (float(f"{number:.{digits}g}") for digits in count(1))
    return next(decimal for decimal in decimals if 0 <= abs(decimal) - abs(number) <= lost)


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
        if numbers.dtype != np.float64:  # As a double, a single's 99.9 would be 99.90000152587891.
            numbers = np.where(
                numbers == np.floor(numbers), numbers, numbers.astype(str).astype(float)
            )
        texts = pa.array([*map(_typed, numbers.tolist()), ""])
        return texts.take(codes % len(texts))  # A blank's code of -1 takes the last.
    try:
        return values.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # an error cell, so that it matters only if the column is used
        return pa.repeat("#LIST OR RECORD!", len(values))


def _typed(cell: object) -> str:
    """These formats store every number as a float, ids and item names included."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
