"""Open a file of any format as a table."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

import pandas as pd
import pyarrow as pa

from .._arguments import listing
from .._output import FilePath
from ..errors import Argument, InputError
from ..inputs.text import tidy
from .binary import READSTAT, read_parquet, read_statistical, read_workbook
from .cells import as_rows, empty_rows, without
from .delimited import read_delimited, read_fixed
from .header import named
from .source import Source

MAX_BYTES = 2_000_000_000

_SIGNATURES = {
    b"PK\3\4": ".zip",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PAR1": ".parquet",
    b"$FL2": ".sav",
    b"$FL3": ".sav",
    b"<sta": ".dta",
}
"""The first four bytes of each format."""
_GZIP = b"\x1f\x8b"
_ENCRYPTED = 1
"""Among the flags of a file in a zip archive."""
_DAMAGE = csv.Error, zipfile.BadZipFile, zlib.error, pa.ArrowException


class Format(TypedDict, total=False):
    """How a file is laid out, for when that cannot be told from the file."""

    sheet: str | None
    header: int | None
    separator: str | None
    encoding: str | None
    fixed: Mapping[str, tuple[int, int]] | None


@contextmanager
def reading(path: FilePath) -> Iterator[Source]:
    """Report whatever is wrong with a file as one line that starts with its name."""
    source = Source(Path(path).name)
    try:
        yield source
    except (ValueError, LookupError, OSError, *_DAMAGE) as error:
        if hasattr(error, "file"):  # another file was opened inside this one
            raise
        place = f"{path}, sheet {source.sheet!r}" if source.sheet else path
        placed = _as_input_error(error).within(place)
        if source.other_sheets:  # The table may be on one of them.
            advice = f"; to read another sheet ({listing(source.other_sheets)}), give "
            *parts, last = placed.args
            last = last.removesuffix(".") if isinstance(last, str) else last
            placed.args = (*parts, last, advice, Argument("sheet"))
        vars(placed)["file"] = path
        raise placed from error


def _as_input_error(error: Exception) -> InputError:
    """The system's or a library's complaint, on one line."""
    if isinstance(error, InputError):
        return error
    text = str(getattr(error, "strerror", None) or error)
    return InputError("file", " ".join(text.splitlines()))


def read_cells(path: FilePath, source: Source, format: Format) -> pa.Table:
    """The text below the names. Some names may be empty, and some rows may not be people."""
    _check_size(Path(path).stat().st_size)
    options = {name: value for name, value in format.items() if value is not None}
    return _read(Path(path).read_bytes(), source.file, source, options)


def read_texts(path: FilePath, source: Source, **format: Unpack[Format]) -> pd.DataFrame:
    """A small table, such as a codebook, as tidy text. Empty rows are dropped."""
    cells = read_cells(path, source, format)
    source.warn()
    cells = named(without(cells, empty_rows(cells)))
    return pd.DataFrame(as_rows(cells), columns=cells.column_names, dtype=object).map(tidy)


def _read(data: bytes, name: str, source: Source, options: dict[str, Any]) -> pa.Table:
    def only(kind: str, *allowed: str) -> dict[str, Any]:
        unused = options.keys() - allowed
        if unused:
            raise InputError("argument", Argument(min(unused)), f" has no meaning for {kind}")
        return options

    # Downloads are often misnamed, so a file's first bytes overrule its name.
    suffix = _SIGNATURES.get(data[:4], Path(name).suffix.lower())
    if data.startswith(_GZIP):
        raise InputError("file", "it is compressed with gzip: unpack it first")
    if suffix == ".zip":
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(sum(part.file_size for part in archive.infolist()))
        parts = [part for part in archive.namelist() if not re.search(r"/$|(^|/)\.", part)]
        if not {"[Content_Types].xml", "mimetype"} & set(parts):  # one is in every workbook
            is_nested = name != source.file
            if len(parts) != 1 or is_nested or archive.getinfo(parts[0]).flag_bits & _ENCRYPTED:
                raise InputError("file", f"it is an archive of {listing(parts, 5)}: unzip it first")
            return _read(archive.read(parts[0]), f"{name}/{parts[0]}", source, options)
    if suffix in (".zip", ".xls") and data[:4] in _SIGNATURES:
        return read_workbook(data, source, **only("a workbook", "sheet", "header"))
    if suffix in (".parquet", ".pq"):
        return read_parquet(data, **only("a Parquet file"))
    if suffix in READSTAT:
        allowed = [] if suffix == ".por" else ["encoding"]
        return read_statistical(data, source, suffix, **only(f"a {suffix} file", *allowed))
    if "fixed" in options:
        return read_fixed(data, source, **only("fixed widths", "fixed", "header", "encoding"))
    return read_delimited(data, source, **only("a text file", "separator", "header", "encoding"))


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError("too_large", f"it holds {size:,} bytes, and the limit is {MAX_BYTES:,}")
