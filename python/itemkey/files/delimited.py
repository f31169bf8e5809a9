"""Text files: CSV, TSV and fixed width."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .. import _core
from .._arguments import count, show
from ..errors import Argument, InputError, setting_error
from .cells import MAX_CELLS, check_shape
from .coding import FEW_PEOPLE
from .header import HEAD, find_header, under
from .source import Source

_LARGEST = 2**31 - 1
"""The longest cell or block that the parsers can be told to expect."""

_LEAST_BLOCK = 1 << 20
"""Bytes that Arrow parses at a time. They fit the cache."""
_BLOCK_PER_COLUMN = 1000
"""Bytes, so that a wide file's block still holds some hundreds of rows."""


def _decode(data: bytes, encoding: str | None, source: Source) -> str:
    if encoding:
        text = data.decode(encoding).removeprefix("\ufeff")
    else:
        text, encoding = _core.decode(data)
        encoding = encoding.lower()
        # UTF-16 without its mark has a NUL beside each letter.
        if text.count("\0", 0, 20) > 3 or text.startswith("\ufffd"):
            raise InputError("encoding", "it is not usual text: give its ", Argument("encoding"))
    if re.match(r'\s*(<[?!]|<html|<table|%PDF|\[?\s*\{\s*")', text, re.IGNORECASE):
        raise InputError("file", "it is a web page, XML, JSON or PDF: export the responses as CSV")
    source.encoding = encoding
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_fixed(
    data: bytes,
    source: Source,
    fixed: Mapping[str, tuple[int, int]],
    header: int | None = None,
    encoding: str | None = None,
) -> pa.Table:
    """Cut each line after the first `header` into fields, whose positions count from 1."""
    source.header = count("header", header or 0, 0)
    lines = pa.array(_decode(data, encoding, source).split("\n")[source.header :], pa.string())
    lines = lines.filter(pc.match_substring_regex(lines, r"[^ \x1a]"))
    lengths = pc.utf8_length(lines).to_numpy()
    if not len(lengths):
        raise InputError("file", "it is empty")
    columns = []
    for name, (first, last) in fixed.items():
        if not 1 <= first <= last <= lengths.max():
            problem = f"{name!r} is put at {first}-{last}, but lines span 1-{lengths.max()}"
            raise InputError("argument", problem)
        check_shape(len(lines), last - first + 1)
        # Editors strip the spaces that stand for a line's last blanks.
        cut = pc.utf8_slice_codeunits(lines, first - 1, last)
        columns.append(pc.utf8_rpad(cut, last - first + 1))
    reach = max(last for _, last in fixed.values())
    if header is None and len(lines) > FEW_PEOPLE and lengths[0] > max(lengths[1:].max(), reach):
        problem = f"the first line, {show(lines[0])}, is unlike the rest: give "
        raise InputError("header", problem, Argument("header"), " with the lines to skip, or 0")
    return pa.table(columns, list(fixed))


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module's limit is shorter than some essays, and is the whole program's."""
    usual = csv.field_size_limit(_LARGEST)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_cells_of_any_length()
def read_delimited(
    data: bytes,
    source: Source,
    separator: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> pa.Table:
    text = _decode(data, encoding, source)
    separator = separator or max(",;\t", key=partial(_regularity, text))
    if len(separator) != 1:
        raise setting_error("separator", f"must be one character, not {separator!r}")
    source.separator = separator
    if '"' in text:
        text = _mend_quotes(text, separator)

    # Arrow needs to be told how wide the table is and where it starts, below any titles.
    reader = csv.reader(_lines(text), delimiter=separator)
    rows = []
    n_lines = [0]  # Before each row, since a quoted cell may span several.
    for row in islice(reader, HEAD + max(header or 0, 0)):
        rows.append(row)
        n_lines.append(reader.line_num)
    top = find_header(rows, header)
    start = len("".join(islice(_lines(text), n_lines[top])).encode())
    width = _width(rows[top - 1] if top else [], rows[top:])
    check_shape(text.count("\n") if len(text) > MAX_CELLS else 0, width)

    body = pa.py_buffer(text.encode()).slice(start)
    block_size = max(_LEAST_BLOCK, _BLOCK_PER_COLUMN * width)
    columns = _parse(body, source, width, '"' in text, block_size)
    # Arrow takes the end of the file for the end of a quotation.
    last = "".join(columns[-1][-1:].to_pylist())
    if "\n" in last and text.rstrip()[-1] != '"':
        raise InputError("file", f"the quotation mark before {show(last)} is not closed")
    return under(rows[:top], columns, source)


def _width(names: list[str], below: list[list[str]]) -> int:
    """Stray separators at the ends of lines can make the header wider or narrower than the rest."""
    named = [at for at, name in enumerate(names, 1) if name.strip()]
    widths = [len(row) for row in below if any(row[1:])]
    return max([*named, mode(widths or [1])])


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows it splits alike, and into how many cells."""
    rows = islice(csv.reader(_lines(text), delimiter=separator), HEAD)
    widths = [len(row) for row in rows if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def _mend_quotes(text: str, separator: str) -> str:
    """Arrow knows no space before a quote, and lets one that was never closed swallow rows."""
    mark = re.escape(separator)
    if f'{separator} "' in text:
        text = re.sub(rf'(?<={mark}) +(?="(?!"[^{mark}\n]))', "", text)
    lines = list(filter(None, text.split("\n")))
    _, width = _regularity(text, separator)

    def is_whole_row(line: str) -> bool:
        return re.sub('"[^"]*"', "", line).count(separator) + 1 == width

    stray = []
    for at, line in enumerate(lines):
        # Lines inside a true quotation do not have the cells of a whole row.
        if line.count('"') % 2 and all(map(is_whole_row, lines[max(at - 1, 0) : at + 2])):
            stray.append(line)
    # A quote opens a cell only as its first character. `tidy` drops the one put before it.
    mended = {line: re.sub(rf'(^|{mark})(?="[^"]*$)', "\\1\u200b", line) for line in stray}
    return "\n".join(mended.get(line, line) for line in text.split("\n")) if stray else text


def _parse(
    body: pa.Buffer, source: Source, width: int, quoted: bool, block_size: int
) -> list[pa.Array]:
    separator = str(source.separator)
    ragged = []
    notes = []

    def on_ragged(line: pyarrow.csv.InvalidRow) -> str:
        """Skip a line of prose, whose commas are followed by a space and a word."""
        cells = list(filter(str.strip, re.split(re.escape(separator) + r"(?! \w{3})", line.text)))
        if cells and not cells[0].endswith(":") and (cells[1:] or re.fullmatch(r"\w+", cells[0])):
            ragged.append(line)
            return "error"
        if cells:
            notes.append(cells[0])
        return "skip"

    types = dict.fromkeys(map(str, range(width)), pa.string())
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body if body.size else b"\n"),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if "straddl" in str(error) and block_size < _LARGEST:  # a row is longer than a block
            return _parse(body, source, width, quoted, min(16 * block_size, _LARGEST))
        if not ragged:
            raise
        raise InputError(
            "file",
            f"expected {width} cells, but found {ragged[0].actual_columns} "
            f"in the line starting {ragged[0].text[:40]!r}",
        ) from error
    check_shape(*table.shape)
    if notes:
        source.left_out["notes"] = notes
    return list(table.columns)
