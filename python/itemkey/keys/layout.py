"""All of a key but its rules: where it finds its items, and what it makes of blanks and totals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import listing
from ..codebook.declared import is_by_column
from ..codebook.forms import Cells, Design
from ..inputs.convert import as_table, column_names
from ..inputs.labels import Label, labels, numeric, split_shared
from ..inputs.table import Table
from .norms import Norms
from .rules import Link, Rule


@dataclass(slots=True)
class Layout:
    items: Sequence[Hashable]
    columns: list[int]
    """The items' positions among the `n_columns` that the key was built on."""
    n_columns: int | None
    """None if the items' positions are not known, as in a table that someone typed."""
    named: bool
    """False if the items are only positions in an array."""
    blank: list[Label]
    keyed: bool
    """Whether a wholly blank sheet has a score: all wrong."""
    own_blank: dict[int, list[Label]]
    """Further codes that only some items have, by their places in the key."""
    prorated: bool = False
    """Whether a blank counts as the mean of the person's own answers."""
    design: Design | None = None
    links: Sequence[Link] = ()
    """With a design, what ties each item to the scale that the forms share."""
    norms: Norms | None = field(default=None, compare=False)
    """Keys that give the same scores are equal, whoever they were normed on."""

    def blank_codes(self) -> dict[Hashable, list[Label]]:
        own = self.own_blank
        return {item: [*self.blank, *own.get(place, ())] for place, item in enumerate(self.items)}

    def with_blank(self, blank: object) -> "Layout":
        """In a mapping, "X" stands for every item, unless one has that name."""
        by_item = {}
        if is_by_column(blank):
            by_item = {str(item): codes for item, codes in blank.items()}
            blank = None if "X" in map(str, self.items) else by_item.get("X")
        for_all, known = labels(blank), self.blank_codes().items()
        shared, own = split_shared(
            [[*codes, *for_all, *labels(by_item.get(str(item)))] for item, codes in known]
        )
        return replace(self, blank=shared, own_blank=own)

    def shown(self, X: Any, table: Table, columns: list[int]) -> Cells:
        """With a design, who was shown which items. `find_items` gives the last two arguments."""
        assert self.design is not None
        X = as_people(X)
        return self.design.shown(X, self.locate(X, [])[0], table, columns)

    def find_items(self, X: Any) -> tuple[Table, list[int]]:
        """The responses, with the key's blank codes applied, and each item's column in them."""
        table, columns = self.locate(X, self.blank)
        if own := self.own_blank:
            table = table.without({columns[place]: codes for place, codes in own.items()})
        return table, columns

    def locate(self, X: Any, blank: list[Label]) -> tuple[Table, list[int]]:
        """The responses with only these codes applied. A table is a frame that had none applied."""
        if isinstance(X, Table):
            return replace(X, blanks=numeric(blank)), X.places("the key", self.items)
        if type(X) is np.ndarray or (names := column_names(X := as_people(X))) is None:
            table = as_table(X, blank)
            self.check_width(table.n_items)
            return table, self.columns
        wanted = set(map(str, self.items))
        picked = [place for place, name in enumerate(names) if str(name) in wanted]
        found = {str(names[place]): column for column, place in enumerate(picked)}
        # An array's positions are not names, unless the frame is numbered just as the array was.
        by_name = self.named or {*map(str, range(self.n_columns or 0))} <= {*map(str, names)}
        if by_name and len(found) == len(wanted):
            return as_table(X, blank, picked), [found[str(item)] for item in self.items]
        if self.named:
            absent = [item for item in self.items if str(item) not in found]
            raise ValueError(f"X lacks the key's items {listing(absent)}")
        self.check_width(len(names))
        return as_table(X, blank, self.columns), list(range(len(self.columns)))

    def check_width(self, n_columns: int) -> None:
        if self.n_columns is None:
            raise ValueError(
                "the key gives its items no positions, so it finds them only by name: "
                "pass a data frame"
            )
        if n_columns != self.n_columns:
            raise ValueError(
                f"X has {n_columns} columns, but the key was built on {self.n_columns} "
                "and must find its items by position"
            )


def union(layouts: list[Layout]) -> Layout:
    """Of several scales' items. They keep their positions only if the scales agree on them."""
    named, width = layouts[0].named, layouts[0].n_columns
    places = {pair for own in layouts for pair in zip(own.columns, own.items, strict=True)}
    codes: dict[Hashable, list[Label]] = {}
    for layout in layouts:
        for item, own in layout.blank_codes().items():
            codes.setdefault(item, []).extend(own)
    items, columns = list(codes), list(range(len(codes)))
    agree = len(places) == len(codes) == len(dict(places))
    if agree and {(own.named, own.n_columns) for own in layouts} == {(named, width)}:
        columns, items = map(list, zip(*sorted(places), strict=True))
    elif all(own.named for own in layouts):
        width = None
    else:
        raise ValueError("scales that were built on arrays must all have the same columns")
    shared, own_blank = split_shared([codes[item] for item in items])
    return Layout(items, columns, width, named, shared, False, own_blank)


def as_people(X: Any) -> Any:
    """One person's mapping becomes a frame."""
    return pd.Series(X).to_frame().T if isinstance(X, pd.Series | Mapping) else X


Part = tuple[Sequence[Rule], Layout]
Parts = dict[str, Part]
"""By scale. The one part of a key without scales has an empty name."""
