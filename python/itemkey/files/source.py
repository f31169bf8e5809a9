"""An account of what was read from a file."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import pyarrow as pa

from .._arguments import counted, listing, show
from ..errors import InputError, InputWarning
from ..inputs.labels import Label
from .cells import Rows, tidy_row, without

# The kinds of row that are left out without a warning.
FURTHER = "further headings"
KEY = "right answers"


@dataclass
class Source:
    """What `read_responses` found in a file. `Source(**frame.attrs["source"])` gives it.

    Attributes
    ----------
    file : str
        The file's name.
    sheet : str or None
        The sheet of a workbook.
    encoding : str or None
        The encoding of a text file.
    separator : str or None
        What stands between the cells of a text file.
    header : int or None
        The row of names, from 1; 0 if there is none, and None if the format stores the names.
    n_people : int
        How many people were read.
    items : list of str
        The columns that were taken for items.
    unused : list of str
        The columns that were not read.
    left_out : dict of str to list of str
        For each kind of row that is not a person, the first cell of each such row.
    other_sheets : list of str
        The visible sheets that were passed over, if none was named.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> _ = Path("exam.csv").write_text("id,q1,q2\\na,A,B\\nb,C,B\\n")
    >>> frame = files.read_responses("exam.csv", id="id")
    >>> print(*files.Source(**frame.attrs["source"]).lines(), sep="\\n")
    Read 2 people from exam.csv (header in row 1, utf-8).
    Found 2 items: 'q1', 'q2'.
    """

    file: str
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    n_people: int = 0
    items: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    other_sheets: list[str] = field(default_factory=list)
    # What the readers pass on beside the cells. `above` is the row above the names.
    above: list[str] = field(default_factory=list, repr=False)
    wording: dict[str, str] = field(default_factory=dict, repr=False)
    labels: dict[str, dict[Label, str]] = field(default_factory=dict, repr=False)
    nominal: dict[str, bool] = field(default_factory=dict, repr=False)
    unreadable: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def is_typed(self) -> bool:
        """Whether people may have typed titles and gaps into the file."""
        return bool(self.sheet or self.separator)

    @property
    def decimal(self) -> str:
        """The likelier decimal mark, for a table too small to show its own."""
        return "," if self.separator == ";" else "."

    def check_readable(self, names: Iterable[str | None]) -> None:
        """A column that could not be read is empty, which matters only if it is used."""
        for name in names:
            if name in self.unreadable:
                raise InputError(
                    "file", f"the column {name!r} cannot be read ({self.unreadable[name]})"
                )

    def leave_out(self, cells: pa.Table, rows: Rows | list[int], kind: str) -> pa.Table:
        for at in rows:
            first_text = next(filter(None, tidy_row(cells, at)), "")
            self.left_out.setdefault(kind, []).append(first_text)
        return without(cells, rows)

    def rows_left_out(self) -> dict[str, str]:
        return {
            kind: f"Left out {counted(len(rows), 'row', 'rows')} of {kind}: {listing(rows, 3)}."
            for kind, rows in self.left_out.items()
        }

    def warn(self) -> None:
        """Of the rows left out, except those that the caller expects."""
        for kind, message in self.rows_left_out().items():
            if kind not in (FURTHER, KEY):
                warnings.warn(InputWarning("not_people", message).within(self.file), stacklevel=3)

    def lines(self) -> list[str]:
        """Put the account into words.

        Returns
        -------
        list of str
            A few sentences.
        """
        layout = [f"sheet {show(self.sheet)}"] if self.sheet else []
        if self.header is not None:
            layout.append(f"header in row {self.header}" if self.header else "no header")
        if self.encoding:
            layout.append(self.encoding)
        file = f"{self.file} ({', '.join(layout)})" if layout else self.file
        items = self.items
        named = listing(items) if len(items) < 7 else f"{listing(items[:3])} ... {show(items[-1])}"
        lines = [
            f"Read {counted(self.n_people)} from {file}.",
            f"Found {counted(len(items), 'item', 'items')}: {named}.",
        ]
        if self.unused:
            lines.append(f"Columns not used: {listing(self.unused, 8)}.")
        if self.other_sheets:
            lines.append(f"Sheets not read: {listing(self.other_sheets, 8)}.")
        return [*lines, *self.rows_left_out().values()]

    def record(self) -> dict[str, Any]:
        """The account as plain values, for JSON."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
