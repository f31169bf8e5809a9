"""A file's cells as typed: the one form that every format is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .columns import find_column
from .text import Option, tidy

Rows = NDArray[np.integer[Any]]
HEAD = 50
"""How many rows are looked at to find the header."""
_TIDY = r"^[0-9A-Za-z]( ?[!-~])*$"


class Cells(NamedTuple):
    """A column whose row `i` holds `texts[codes[i]]`, so that each text is interpreted once."""

    texts: Any  # an Arrow array of strings, each in use
    codes: Rows

    @classmethod
    def of(cls, values: Any) -> "Cells":
        """From an Arrow array of anything that can be written as text."""
        texts = pc.fill_null(values.cast(pa.string()), "")
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.combine_chunks()
        lengths = pc.binary_length(texts).to_numpy()
        if lengths.max(initial=0) == 1:
            return cls._of_characters(texts, lengths)
        if len(texts[:1000].unique()) > 500:  # ids or measures: repeats are not worth finding
            return cls(texts, np.arange(len(texts), dtype=np.int32))
        encoded = texts.dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy())

    @classmethod
    def _of_characters(cls, texts: Any, lengths: Rows) -> "Cells":
        """Most answers are one digit or letter, whose byte is a code already: no hashing."""
        _, offsets, data = texts.buffers()
        first, last = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
        filled = padded = np.frombuffer(data[first:last], np.uint8)
        if len(filled) < len(texts):
            padded = np.zeros(len(texts), np.uint8)
            padded[lengths > 0] = filled
        typed = padded.tobytes()
        possible = sorted({0, *range(int(filled.min()), int(filled.max()) + 1)})
        used = bytes(byte for byte in possible if byte in typed)
        codes = typed.translate(bytes.maketrans(used, bytes(range(len(used)))))
        characters = [chr(byte) if byte else "" for byte in used]
        return cls(pa.array(characters), np.frombuffer(codes, np.uint8))

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Cells":
        return cls.of(pa.array(texts, pa.string()))

    def take(self, rows: Rows) -> "Cells":
        codes = self.codes[rows]
        used = np.zeros(len(self.texts), bool)
        used[codes] = True
        if used.all():
            return Cells(self.texts, codes)
        return Cells(self.texts.filter(used), (used.cumsum(dtype=np.int32) - 1)[codes])

    def tidied(self) -> list[str]:
        """Each row's text."""
        return list(self.tidied_array().to_pylist())

    def tidied_array(self) -> Any:
        untidy = pc.invert(pc.match_substring_regex(self.texts, _TIDY))
        mended = pa.array(map(tidy, self.texts.filter(untidy).to_pylist()), pa.string())
        return pc.replace_with_mask(self.texts, untidy, mended).take(self.codes)

    def is_empty(self) -> NDArray[np.bool_]:
        empty = pc.equal(pc.utf8_trim_whitespace(self.texts), "")
        return np.asarray(empty, bool)[self.codes]


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    columns: list[Cells]
    separator: str | None = None  # of a delimited file
    by_hand: bool = False  # whether someone may have left gaps between the rows
    decimal: str | None = None  # where the format settles it
    wording: dict[str, str] = field(default_factory=dict)
    labels: dict[str, dict[Option, str]] = field(default_factory=dict)

    @classmethod
    def under(cls, header: Sequence[str], columns: list[Cells]) -> "Sheet":
        """Name the columns, and drop those with neither a name nor a value."""
        named = [
            (tidy(name) or f"column {position}", cells)
            for position, (name, cells) in enumerate(zip(header, columns, strict=True), 1)
            if tidy(name) or not cells.is_empty().all()
        ]
        return cls([name for name, _ in named], [cells for _, cells in named])

    @classmethod
    def of_rows(cls, header: Sequence[str], rows: Iterable[Sequence[str]]) -> "Sheet":
        columns = list(zip_longest(header, *rows, fillvalue=""))
        return cls.under([c[0] for c in columns], [Cells.of_texts(c[1:]) for c in columns])

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def __getitem__(self, name: str) -> Cells:
        return self.columns[self.names.index(find_column(self.names, name))]

    def row(self, row: int) -> list[str]:
        return [tidy(cells.texts[int(cells.codes[row])].as_py()) for cells in self.columns]

    def without(self, rows: Sequence[int] | Rows) -> "Sheet":
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self)), rows)
        return replace(self, columns=[cells.take(kept) for cells in self.columns])

    def empty_rows(self) -> Rows:
        rows = np.arange(len(self))
        for cells in self.columns:
            if rows.size:
                rows = rows[cells.take(rows).is_empty()]
        return rows


def find_header(head: Sequence[Sequence[str]], header: int | None) -> int:
    """The header's position: by default the first row over half as full as the fullest."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise ValueError("it is empty")
    if header is None:
        most = max(filled)
        # In a narrow table a title can be that full too, but an empty row sets it apart.
        return next(
            row
            for row, (count, below) in enumerate(pairwise([*filled, 0]))
            if count == most or (2 * count > most and (count > 2 or below))
        )
    if not 1 <= header <= len(head) or not filled[header - 1]:
        raise ValueError(f"header={header} is not a row with column names; rows count from 1")
    return header - 1
