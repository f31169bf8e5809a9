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

_SIGNATURES = {b"PK\3\4": ".zip", b"\xd0\xcf\x11\xe0": ".xls", b"PAR1": ".parquet"}
_SIGNATURES |= {b"$FL2": ".sav", b"$FL3": ".sav", b"<sta": ".dta"}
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
        text = " ".join(str(getattr(error, "strerror", None) or error).splitlines())
        placed = (
            error.within(place) if isinstance(error, InputError) else ValueError(f"{place}: {text}")
        )
        if source.other_sheets:  # The table may be on one of them.
            if not isinstance(placed, InputError):
                placed = InputError("sheet", str(placed).removesuffix("."))
            advice = f"; to read another sheet ({listing(source.other_sheets)}), give "
            placed.args = (*placed.args, advice, Argument("sheet"))
        vars(placed)["file"] = path
        raise placed from error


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
        for option in sorted(options.keys() - allowed):
            raise InputError("argument", Argument(option), f" has no meaning for {kind}")
        return options

    # Downloads are often misnamed, so a file's first bytes overrule its name.
    suffix = _SIGNATURES.get(data[:4], Path(name).suffix.lower())
    if data.startswith(b"\x1f\x8b"):
        raise ValueError("it is compressed with gzip: unpack it first")
    if suffix == ".zip":
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(sum(part.file_size for part in archive.infolist()))
        parts = [part for part in archive.namelist() if not re.search(r"/$|(^|/)\.", part)]
        if not {"[Content_Types].xml", "mimetype"} & set(parts):  # one is in every workbook
            if len(parts) != 1 or archive.getinfo(parts[0]).flag_bits & 1 or name != source.file:
                raise ValueError(f"it is an archive of {listing(parts, 5)}: unzip it first")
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
        raise ValueError(f"it holds {size:,} bytes, and the limit is {MAX_BYTES:,}")
