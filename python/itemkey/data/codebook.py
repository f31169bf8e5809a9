"""What each item is: as declared, and then as the responses resolve it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import narwhals.stable.v2 as nw
import pandas as pd
from narwhals.stable.v2.typing import IntoDataFrame

from .._arguments import listing, show
from .._display import Displayed
from .._output import FilePath
from .._typing import Codes, MatrixLike, PerItem
from ..errors import InputError
from ..inputs.convert import column_names
from ..inputs.labels import label, labels
from ..inputs.spelling import one_spelling
from .entry import COLUMNS, Entry, read_entry

_LISTS = ("options", "blank", "answers")
MISTYPED = 0.75
"""How like one of the `COLUMNS` a heading must be, by difflib's ratio, to be taken for a slip."""


def _is_known(cell: object) -> bool:
    """An item can be worth 0 points."""
    return bool(cell) or type(cell) is float


class Codebook(Displayed, Mapping[Hashable, Entry]):
    """What each item is, and what each of its values means.

    It is a mapping from each item to its `Entry`. Get one from `infer`, `from_frame` or `read`.
    Builders take one as `codebook=`, infer whatever it leaves out, and show what they used as
    `codebook_`. docs/codebook.md describes the table.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> rows = [[1, 2, 31], [5, 4, 19], [9, 1, 58], [3, 5, 44]]
    >>> X = pd.DataFrame(rows * 10, columns=["q1", "q2", "age"])
    >>> book = ik.Codebook.infer(X, blank={"q1": 9})
    >>> book.to_frame()[["item", "kind", "options", "blank"]]
      item    kind options blank
    0   q1  rating  1 to 5     9
    1   q2  rating  1 to 5  None
    2  age  number    None  None

    Write the table, correct it in a spreadsheet, and read it back.

    >>> ik.files.write_csv(book.to_frame(), "codebook.csv")
    >>> ik.Codebook.read("codebook.csv")["q1"].scale
    (1.0, 5.0)
    """

    def __init__(self, names: Sequence[Hashable], columns: dict[str, Sequence[Any]]) -> None:
        # By column rather than by entry, so that thousands of like items cost one list.
        self.names = names
        self.columns = columns

    @classmethod
    def of(cls, entries: Mapping[Hashable, Entry]) -> Self:
        names = [field.name for field in fields(Entry)]
        columns = {name: [getattr(entry, name) for entry in entries.values()] for name in names}
        filled = {name: cells for name, cells in columns.items() if any(map(_is_known, cells))}
        for name in filled.keys() & {"content", "testlet"}:
            filled[name] = one_spelling(filled[name])
        return cls(list(entries), dict(filled))

    def known(self, column: str) -> dict[int, Any]:
        """A field of `Entry`, by the place of each item for which it is known."""
        cells = enumerate(self.columns.get(column, ()))
        return {item: cell for item, cell in cells if _is_known(cell)}

    def each(self, column: str, otherwise: Any = None) -> list[Any]:
        """A field of `Entry`, for every item."""
        if column not in self.columns:
            return [otherwise] * len(self.names)
        return [cell or otherwise for cell in self.columns[column]]

    def take(self, items: Sequence[int]) -> "Codebook":
        columns = self.columns.items()
        taken = {name: [cells[item] for item in items] for name, cells in columns}
        return Codebook([self.names[item] for item in items], dict(taken))

    def amended(self, **columns: Sequence[Any]) -> "Codebook":
        return Codebook(self.names, self.columns | columns)

    @classmethod
    def infer(
        cls,
        X: MatrixLike,
        *,
        blank: Codes | None = None,
        scale: PerItem | None = None,
        options: PerItem | None = None,
        answers: PerItem | None = None,
        codebook: "Codebook | None" = None,
        check: bool = True,
        blanks_are_omits: bool = False,
    ) -> "Codebook":
        """Make the codebook of some responses: what is declared, and what they show of the rest.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items)
            The responses.
        blank : code, list of codes, or mapping of those by item, optional
            What means no answer, beside NaN, None and empty text.
        scale : (low, high), or mapping of those by item, optional
            The valid ratings.
        options : list for all items, or list or mapping of lists for each, optional
            The valid options, in order.
        answers : sequence of shape (n_items,), or mapping by item, optional
            The right answers.
        codebook : Codebook, optional
            What is already known.
        check : bool
            Whether to refuse what looks like an undeclared blank code.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers, though the blanks
            suggest that people had different booklets.

        Returns
        -------
        Codebook
            With an entry for each column. Directions are given only where the ratings clearly form
            one scale.

        Raises
        ------
        InputError
            Where the data leave two readings, as an undeclared 99 among ratings does.
        """
        from .draft import infer  # It makes a dataset, which in turn holds a codebook.

        flags: dict[str, Any] = {"check": check, "blanks_are_omits": blanks_are_omits}
        said = {"blank": blank, "scale": scale, "options": options, "answers": answers}
        return infer(X, codebook=codebook, **said, **flags)

    @classmethod
    def from_frame(cls, frame: IntoDataFrame) -> Self:
        """Make a codebook from a table such as `to_frame` gives.

        Parameters
        ----------
        frame : data frame
            A row for each item. Only the column `item` is needed, and unknown columns are passed
            over. Options and blank codes may be listed with `|` or with commas.

        Returns
        -------
        Codebook
            With what the table says, and nothing inferred.

        Notes
        -----
        A row named like the criterion, a covariate or a subgroup variable gives that column's blank
        codes and valid values. Its kind "choice" makes number codes categories, as does an
        unordered categorical, or a variable that an SPSS file calls nominal. Without `items`, a
        table also says which of a file's columns are items, if it gives a kind or an answer to
        three or more, and lists no other column but the criterion.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> table = pd.DataFrame({"item": ["q1", "q2"], "options": "1 to 5", "direction": [1, -1]})
        >>> ik.Codebook.from_frame(table)["q2"].direction
        -1
        """
        headings = _headings(column_names(frame))
        entries: dict[Hashable, Entry] = {}
        for number, cells in enumerate(nw.from_native(frame, eager_only=True).iter_rows(), 1):
            row = dict(zip(headings, cells, strict=True))
            item = row["item"]
            if label(item) is None:
                raise InputError("codebook", f"row {number} of the codebook names no item")
            if item in entries:
                problem = f"the codebook has item {show(item)} more than once"
                raise InputError("duplicate", problem, item=item)
            entries[item] = read_entry(item, row)
        return cls.of(entries)

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Open a table such as `itemkey describe -o` writes.

        Parameters
        ----------
        path : str or path
            The file, in any format that `read_responses` reads.

        Returns
        -------
        Codebook
            With what the table says, and nothing inferred.
        """
        from ..files.formats import read_texts, reading  # The readers are slow to import.

        with reading(path) as source:
            return cls.from_frame(read_texts(path, source))

    def to_frame(self) -> pd.DataFrame:
        """Give the codebook as a table.

        Returns
        -------
        DataFrame
            A row for each item. A scale is written as `1 to 5`, and a list as `A|B|C`.
        """
        rows = [[item, *entry.cells()] for item, entry in self.items()]
        return pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self.names)}

    def __getitem__(self, item: Hashable) -> Entry:
        place = self._places[item]
        cells = {name: column[place] for name, column in self.columns.items()}
        cells |= {name: tuple(labels(cells[name])) for name in _LISTS if name in cells}
        return Entry(**{name: cell for name, cell in cells.items() if _is_known(cell)})

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def _display(self) -> tuple[str, pd.DataFrame]:
        table = self.to_frame().dropna(axis=1, how="all")
        return f"Codebook of {len(self)} items", table.where(table.notna(), "")


def _headings(names: list[Hashable] | None) -> list[str]:
    """A column of remarks is passed over, but not a heading that was mistyped."""
    if names is None:
        problem = f"a codebook is a data frame with the columns {listing(COLUMNS)}"
        raise InputError("codebook", problem)
    headings = [str(name).strip().casefold() for name in names]
    for name in headings:
        absent = [each for each in COLUMNS if each not in headings and each[0] == name[:1]]
        meant = [] if name in COLUMNS else get_close_matches(name, absent, 1, MISTYPED)
        if meant:
            raise InputError(
                "codebook",
                f"the codebook has a column {name!r}: call it {meant[0]!r} if that is meant, "
                "or else something less like it",
            )
    if "item" not in headings or any(headings.count(name) > 1 for name in COLUMNS):
        raise InputError(
            "codebook",
            f"a codebook has the column 'item' and any of {listing(COLUMNS[1:])}, "
            f"but this has {listing(names)}",
        )
    return headings
