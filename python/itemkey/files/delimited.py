"""Text files: CSV, TSV and fixed width."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .. import _core
from .._arguments import count, show
from ..errors import Argument, InputError
from .cells import MAX_CELLS, check_shape
from .header import HEAD, find_header, under
from .source import Source

_LARGEST = 2**31 - 1
"""The longest cell or block that the parsers can be told to expect."""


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
        raise ValueError("it is a web page, XML, JSON or PDF: export the responses as CSV")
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
    if not len(lengths := pc.utf8_length(lines).to_numpy()):
        raise ValueError("it is empty")
    columns = []
    for name, (first, last) in fixed.items():
        if not 1 <= first <= last <= lengths.max():
            raise ValueError(f"{name!r} is put at {first}-{last}, but lines span 1-{lengths.max()}")
        check_shape(len(lines), last - first + 1)
        # Editors strip the spaces that stand for a line's last blanks.
        cut = pc.utf8_slice_codeunits(lines, first - 1, last)
        columns.append(pc.utf8_rpad(cut, last - first + 1))
    reach = max(last for _, last in fixed.values())
    if header is None and len(lines) > 9 and lengths[0] > max(lengths[1:].max(), reach):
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
    source.separator = separator = separator or max(",;\t", key=lambda s: _regularity(text, s))
    if len(separator) != 1:
        raise ValueError(f"the separator must be one character, not {separator!r}")
    if '"' in text:
        text = _mend_quotes(text, separator)

    # Arrow needs to be told how wide the table is and where it starts, below any titles.
    reader = csv.reader(_lines(text), delimiter=separator)
    head = [(row, reader.line_num) for row in islice(reader, HEAD + max(header or 0, 0))]
    rows = [row for row, _ in head]
    top = find_header(rows, header)
    start = len("".join(islice(_lines(text), head[top - 1][1] if top else 0)).encode())
    # Stray separators at the ends of lines can make the header wider or narrower than the rest.
    named = [at for at, name in enumerate(rows[top - 1] if top else [], 1) if name.strip()]
    width = max(*named, mode([len(row) for row in rows[top:] if any(row[1:])] or [1]), 1)
    check_shape(text.count("\n") if len(text) > MAX_CELLS else 0, width)

    body = pa.py_buffer(text.encode()).slice(start)
    block_size = max(1 << 20, 1000 * width)  # fits the cache, or else some hundreds of rows
    columns = _parse(body, source, width, '"' in text, block_size)
    # Arrow takes the end of the file for the end of a quotation.
    if "\n" in (last := "".join(columns[-1][-1:].to_pylist())) and text.rstrip()[-1] != '"':
        raise ValueError(f"the quotation mark before {show(last)} is not closed")
    return under(rows[:top], columns, source)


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
    lines, (_, width) = list(filter(None, text.split("\n"))), _regularity(text, separator)
    stray = [
        line
        for at, line in enumerate(lines)
        if '"' in line
        and line.count('"') % 2
        # Lines inside a true quotation do not have the cells of a whole row.
        and all(
            re.sub('"[^"]*"', "", near).count(separator) + 1 == width
            for near in lines[max(at - 1, 0) : at + 2]
        )
    ]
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
        raise ValueError(
            f"expected {width} cells, but found {ragged[0].actual_columns} "
            f"in the line starting {ragged[0].text[:40]!r}"
        ) from error
    check_shape(*table.shape)
    if notes:
        source.left_out["notes"] = notes
    return list(table.columns)
