"""The codebook as users hold it: a row for each item."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.stable.v2.typing import IntoDataFrame

from .._arguments import listing, several, show
from .._display import Displayed
from .._output import FilePath
from .._typing import Codes, MatrixLike, PerItem
from ..inputs.convert import column_names
from ..inputs.labels import Label, label, labels
from ..inputs.table import Table
from . import marks
from .booklets import check_booklets
from .choices import pool_options, read_choices
from .declared import Declared, declare
from .directions import clear_directions
from .entry import COLUMNS, Entry, read_entry
from .ratings import Scales, read_ratings


class Codebook(Displayed, Mapping[Hashable, Entry]):
    """What each item is, and what each of its values means.

    It is a mapping from each item to its `Entry`. Get one from `infer`, `from_frame` or `read`.
    Builders take one as `codebook=`, infer whatever it leaves out, and show what they used as
    `codebook_`. docs/codebook.md describes the table.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> X = pd.DataFrame({"q1": [1, 5, 9, 3], "q2": [2, 4, 1, 5], "age": [31, 19, 58, 44]})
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

    def __init__(self, entries: Mapping[Hashable, Entry]) -> None:
        self._entries = dict(entries)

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
    ) -> Self:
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
        table, declared = declare(
            X, None, codebook, blank, check, scale=scale, options=options, answers=answers
        )
        if declared.answers:
            choices = read_choices(table, declared, None)
            if not blanks_are_omits:
                check_booklets(table, choices.packed.answered)
            found = Coding(table.names, table.n_items, declared, options=choices.options)
            return cls(found.entries())
        unordered = _unordered(table, declared)
        ratings = read_ratings(table, declared, list(unordered), [], None)
        coding = Coding(table.names, table.n_items, declared, ratings.scales)
        listed = table.orders | declared.options | unordered
        directions = clear_directions(ratings.table, coding.each_scale(), declared)
        return cls(
            coding._replace(options=listed, unordered=unordered, directions=directions).entries()
        )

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

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> table = pd.DataFrame({"item": ["q1", "q2"], "options": "1 to 5", "direction": [1, -1]})
        >>> ik.Codebook.from_frame(table)["q2"].direction
        -1
        """
        names = column_names(frame)
        if names is None:
            raise ValueError(f"a codebook is a data frame with the columns {listing(COLUMNS)}")
        headings = [str(name).strip().casefold() for name in names]
        # A column of remarks is passed over, but not a heading that was mistyped.
        for name in headings:
            absent = [each for each in COLUMNS if each not in headings and each[0] == name[:1]]
            if name not in COLUMNS and (meant := get_close_matches(name, absent, 1, 0.75)):
                raise ValueError(
                    f"the codebook has a column {name!r}: call it {meant[0]!r} if that is meant, "
                    "or else something less like it"
                )
        if "item" not in headings or any(headings.count(name) > 1 for name in COLUMNS):
            raise ValueError(
                f"a codebook has the column 'item' and any of {listing(COLUMNS[1:])}, "
                f"but this has {listing(names)}"
            )
        entries: dict[Hashable, Entry] = {}
        for number, cells in enumerate(nw.from_native(frame, eager_only=True).iter_rows(), 1):
            row = dict(zip(headings, cells, strict=True))
            if label(item := row["item"]) is None:
                raise ValueError(f"row {number} of the codebook names no item")
            if item in entries:
                raise ValueError(f"the codebook has item {show(item)} more than once")
            entries[item] = read_entry(item, row)
        return cls(entries)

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
        from ..files.formats import read_texts, reading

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

    def __getitem__(self, item: Hashable) -> Entry:
        return self._entries[item]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def _display(self) -> tuple[str, pd.DataFrame]:
        table = self.to_frame().dropna(axis=1, how="all")
        return f"Codebook of {len(self)} items", table.where(table.notna(), "")


class Coding(NamedTuple):
    """What reading some data settled. It holds none of them, and becomes a codebook if asked."""

    names: list[Hashable] | None
    n_items: int
    declared: Declared
    scales: Scales | None = None
    options: Sequence[list[Label]] | Mapping[int, list[Label]] = ()
    ignored: Sequence[int] = ()
    unordered: Collection[int] = ()
    directions: Sequence[int] = ()

    def each_scale(self) -> list[tuple[float, float] | None]:
        if isinstance(self.scales, list):
            return self.scales
        return [self.scales and self.scales[1]] * self.n_items

    def entries(self) -> dict[Hashable, Entry]:
        declared, entries = self.declared, {}
        listed = (
            self.options if isinstance(self.options, Mapping) else dict(enumerate(self.options))
        )
        for item, scale in enumerate(self.each_scale()):
            if item in self.ignored:
                continue
            own, options = declared.entries.get(item, Entry()), tuple(listed.get(item, ()))
            answers = tuple(labels(several(declared.answers[item]))) if declared.answers else ()
            kind = "rating" if scale or options else "number"
            kind = "choice" if answers or item in self.unordered else own.kind or kind
            if kind == "rating" and (ends := _as_scale(options)):
                scale, options = ends, ()
            entries[item if self.names is None else self.names[item]] = replace(
                own,
                kind=kind,
                scale=None if options else scale,
                options=options,
                blank=(*declared.blank, *declared.own_blank.get(item, ())),
                answers=answers,
                direction=(self.directions[item] if self.directions else 0) or own.direction,
            )
        return entries


def _as_scale(options: tuple[Label, ...]) -> tuple[float, float] | None:
    """The ends of options that are the whole numbers between them."""
    if len(options) < 2 or type(first := options[0]) is not int:
        return None
    last = first + len(options) - 1
    return (float(first), float(last)) if options == tuple(range(first, last + 1)) else None


def _unordered(table: Table, declared: Declared) -> dict[int, list[Label]]:
    """The options of the items that are declared to be choices, or hold words in no given order."""
    found, ordered = {}, table.orders | declared.options
    choices = declared.of_kind("choice")
    for item in range(table.n_items) if table.labels or choices else ():
        values = np.unique(table.floats(np.s_[:, item]))
        given = [table.response(value) for value in values[~np.isnan(values)].tolist()]
        if item in choices or (item not in ordered and str in map(type, given)):
            found[item] = given
    if declared.check:
        marks.check_words(table, found, declared)
    # An option that nobody chose on one item may show on another that shares its coding.
    seen = [dict.fromkeys(given, 0) for given in found.values()]
    pooled = dict(zip(found, pool_options(seen, [[]] * len(seen)), strict=True))
    return {item: declared.options.get(item, options) for item, options in pooled.items()}
