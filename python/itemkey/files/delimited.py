"""Text files: CSV, TSV and fixed width."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from .limits import MAX_CELLS, check_shape
from .sheet import HEAD, Cells, Sheet, find_header

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEPARATORS = ",;\t"
_ENCODINGS = ["utf-8", "cp1252"]
_NOT_TEXT = "it is not text in a usual encoding; give its encoding="
_BLOCK_BYTES = 1 << 22

# It would print a line of its own before our refusal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_text(path: Path, encoding: str | None) -> str:
    if encoding:
        return path.read_text(encoding)
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=_ENCODINGS)
    if decoded.markup and decoded.contains_replacement_characters:
        raise ValueError(_NOT_TEXT)
    return decoded.unicode_markup or ""


def read_fixed(text: str, fields: Mapping[str, tuple[int, int]]) -> Sheet:
    """Cut each line into fields, whose first and last positions count from 1."""
    lines = pa.array(text.replace("\r", "\n").split("\n"), pa.string())
    lines = lines.filter(pc.match_substring_regex(lines, r"[^ \x1a]"))
    if not len(lines):
        raise ValueError("it is empty")
    longest = pc.max(pc.utf8_length(lines)).as_py()
    columns = []
    for name, (first, last) in fields.items():
        if not 1 <= first <= last <= longest:
            raise ValueError(f"{name!r} is put at {first}-{last}, but lines span 1-{longest}")
        check_shape(len(lines), last - first + 1)
        # Editors strip the spaces that stand for a line's last blanks.
        cut = pc.utf8_slice_codeunits(lines, first - 1, last)
        columns.append(Cells.of(pc.utf8_rpad(cut, last - first + 1)))
    return Sheet(list(fields), columns)


def read_delimited(text: str, separator: str | None, header: int | None) -> Sheet:
    if text.count("\0", 0, 20) > 3:
        raise ValueError(_NOT_TEXT)
    separator = separator or _sniff(text)
    if len(separator) != 1:
        raise ValueError(f"the separator must be one character, not {separator!r}")
    # Arrow neither skips a space before a quote nor notices a quote that is never closed.
    if '"' in text and (f'{separator} "' in text or text.count('"') % 2):
        text = _requote(text, separator)

    head = list(islice(csv.reader(_lines(text), delimiter=separator), HEAD + (header or 0)))
    top = find_header(head, header)
    names, body = head[top], [row for row in head[top + 1 :] if "".join(row).strip()]
    # Stray separators at the ends of lines can make the header wider or narrower than the rest.
    named = max(position for position, name in enumerate(names, 1) if name.strip())
    width = max(named, Counter(map(len, body or [names])).most_common(1)[0][0])
    check_shape(0, width)
    if len(text) > MAX_CELLS:  # each cell takes a character, so smaller files need no count
        check_shape(text.count("\n") or text.count("\r"), width)

    reader = csv.reader(_lines(text), delimiter=separator)
    list(islice(reader, top + 1))  # a quoted name may span lines, so let the reader count them
    start = len("".join(islice(_lines(text), reader.line_num)).encode())
    data = pa.py_buffer(text.encode()).slice(start)
    columns = _parse(data, separator, width, quoted='"' in text)
    if not all(cells.is_empty().all() for cells in columns[len(names) :]):
        raise ValueError(
            f"the header has {len(names)} cells, but the rows below it have {width}; "
            "name each column, or give header= or separator="
        )
    sheet = Sheet.under((names + [""] * width)[:width], columns)
    return replace(sheet, separator=separator, by_hand=True)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _sniff(text: str) -> str:
    sample = "\n".join(line.rstrip("\r\n")[:20_000] for line in islice(_lines(text), 20))
    if ";" not in sample and "\t" not in sample:
        return ","
    import clevercsv  # slow to load

    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=list(_SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _requote(text: str, separator: str) -> str:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    clean = io.StringIO()
    writer, line = csv.writer(clean, delimiter=separator), 1
    try:
        for row in reader:
            writer.writerow(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"a quotation mark in line {line} is misplaced or not closed") from error
    return clean.getvalue()


def _parse(data: pa.Buffer, separator: str, width: int, *, quoted: bool) -> list[Cells]:
    if not data.size:
        return [Cells.of_texts([])] * width
    ragged = []

    def on_ragged(row: Any) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    types = dict.fromkeys(map(str, range(width)), pa.string())
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        raise ValueError(
            f"expected {row.expected_columns} cells, but found {row.actual_columns} "
            f"in the line starting {row.text[:40]!r}"
        ) from error
    check_shape(*table.shape)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(Cells.of, table.columns))
