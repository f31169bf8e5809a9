"""All of a key but its rules: where it finds its items, and what it makes of blanks and totals."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import check_unique, listing, show
from ..data.dataset import Dataset
from ..data.forms import FormDesign, Shown
from ..data.options import may_identify
from ..data.scales import Range
from ..errors import InputError
from ..inputs.blanks import BlankCodes
from ..inputs.convert import as_table, column_names, numbers_in_place
from ..inputs.labels import Label, fold, is_by_column, labels, split_shared
from ..inputs.people import People
from ..inputs.spelling import places_among
from ..inputs.table import Table
from ..inputs.variables import SUBGROUPS, read_variable
from .equating import Equating
from .norms import GroupNorms, ItemMean, Norms
from .rules import Link, Rule


class Located(NamedTuple):
    """Some people's responses, converted once, with the column of each of a key's items."""

    X: Any
    raw: Table
    table: Table
    """With any dataset's blank codes applied, but not yet the key's."""
    columns: list[int]
    data: Dataset | None = None

    @property
    def vouched(self) -> Collection[str]:
        return () if self.data is None else self.data.vouched

    def take(self, places: Sequence[int]) -> "Located":
        """For a key of only the items at these places."""
        return self._replace(columns=[self.columns[place] for place in places])

    def groups(self, column: str) -> tuple[NDArray[np.intp], list[str]]:
        """Each person's place among a column's groups, or -1 for a blank, and the groups."""
        everyone = np.ones(self.table.n_people, bool)
        declared = self.data.variables[SUBGROUPS] if self.data else []
        variable = next((each for each in declared if fold(str(each.name)) == fold(column)), None)
        if variable is None:
            names = {str(name): name for name in column_names(self.X) or ()}
            if column not in names:
                problem = f"the norms are by {show(column)}, but there is no such column"
                raise InputError("no_group", problem, item=column)
            people = People(self.table.n_people, self.table.index)
            variable = read_variable(SUBGROUPS, column, self.X[names[column]], people, BlankCodes())
        places, groups = variable.categories(everyone)
        return places, list(map(str, groups))


@dataclass(slots=True)
class KeyLayout:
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
    more_blank: dict[int, list[Label]]
    """Further codes that only some items have, by their places in the key."""
    prorated: bool = False
    """Whether a blank counts as the mean of the person's own answers."""
    design: FormDesign | None = None
    links: Sequence[Link] = ()
    """With a design, what ties each item to the scale that the forms share."""
    norms: Norms | None = field(default=None, compare=False)
    """Keys that give the same scores are equal, whoever they were normed on."""
    ranges: Mapping[int, Range] = field(default_factory=dict, compare=False)
    """By place, the numbers that an item accepts where those are not just its scale or options."""
    known_words: Mapping[int, Sequence[Label]] = field(default_factory=dict)
    """By place, the options of each item on which any other word counts as a blank."""
    blanks_are_omits: bool = field(default=False, compare=False)
    """Whether it was said that everyone sees every item, whatever the blanks suggest."""
    by_range: bool = False
    """Whether prorating counts each item in proportion to its range."""
    min_answered: float = 0.0
    """The share of the items that a person must answer to have a score."""
    testlets: Sequence[str | None] | None = field(default=None, compare=False)
    """Each item's testlet, for the standard error. None leaves them to be found, in an exam."""
    topics: Sequence[str | None] = field(default=(), compare=False)
    """Each item's topic, if topics have scores of their own."""
    group_norms: GroupNorms | None = field(default=None, compare=False)
    item_means: Sequence[ItemMean | None] = field(default=(), compare=False)
    """Each item's mean points in the norm group, or None where too few of them answered it."""
    equating: Equating | None = None

    def blank_codes(self) -> dict[Hashable, list[Label]]:
        more = self.more_blank
        return {item: [*self.blank, *more.get(place, ())] for place, item in enumerate(self.items)}

    def topic_places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, topic in enumerate(self.topics):
            if topic is not None:
                places[topic].append(place)
        return places

    def take(self, places: Sequence[int]) -> "KeyLayout":
        """Of some of the items. Norms, links and equating are for the whole, and are dropped."""

        def listed(values: Sequence[Any]) -> list[Any]:
            return [values[place] for place in places] if values else []

        def by_place(values: Mapping[int, Any]) -> dict[int, Any]:
            return {new: values[old] for new, old in enumerate(places) if old in values}

        columns = listed(self.columns) if self.n_columns else list(range(len(places)))
        shared, more = split_shared(listed([*self.blank_codes().values()]))
        return replace(
            self,
            items=listed(self.items),
            columns=columns,
            blank=shared,
            more_blank=more,
            ranges=by_place(self.ranges),
            known_words=by_place(self.known_words),
            testlets=listed(self.testlets or ()) or None,
            topics=listed(self.topics),
            design=None,
            links=(),
            norms=None,
            group_norms=None,
            item_means=(),
            equating=None,
        )

    def with_blank(self, blank: object) -> "KeyLayout":
        """In a mapping, "X" stands for every item, unless one has that name."""
        by_item = {}
        if is_by_column(blank):
            by_item = {str(item): codes for item, codes in blank.items()}
            blank = None if "X" in map(str, self.items) else by_item.get("X")
        for_all = labels(blank)
        codes = [
            [*known, *for_all, *labels(by_item.get(str(item)))]
            for item, known in self.blank_codes().items()
        ]
        shared, more = split_shared(codes)
        return replace(self, blank=shared, more_blank=more)

    def shown(self, located: Located, table: Table) -> Shown:
        """With a design, who was shown which items. `find_items` gives the table."""
        assert self.design is not None
        return self.design.shown(located.X, located.raw, table, located.columns)

    def find_items(self, located: Located) -> Table:
        """The responses, with the key's blank codes applied."""
        table = located.table
        columns = located.columns
        more = {columns[place]: list(codes) for place, codes in self.more_blank.items()}
        for place, options in self.known_words.items():
            given = list(table.tally(columns[place]))
            others = filter(may_identify, unlisted(options, given))
            more.setdefault(columns[place], []).extend(others)
        return table.without(self.blank, more) if self.blank or more else table

    def locate(self, X: Any) -> Located:
        """Only the items' columns of a frame are read, so the others may hold anything."""
        if isinstance(X, Dataset):
            return self._locate_in_dataset(X)
        if type(X) is not np.ndarray:
            X = as_people(X)
            if (names := column_names(X)) is not None:
                return self._locate_in_frame(X, names)
        table = as_table(X)
        self.check_width(table.n_items)
        return Located(X, table, table, self.columns)

    def _locate_in_dataset(self, data: Dataset) -> Located:
        cells = data.cells
        positions = self._positions(data.columns.names if data.columns.is_named else None, cells.X)
        places = {at: item for item, at in enumerate(data.columns.positions)}
        self._check_present([at in places for at in positions])
        return Located(cells.X, cells.raw, cells.table, [places[at] for at in positions], data)

    def _locate_in_frame(self, X: Any, names: list[Hashable]) -> Located:
        positions = self._positions(names, X)
        numbers = None if self.more_blank else numbers_in_place(X)
        if numbers is not None:
            table = Table(numbers, [], {}, names, X.index)
            return Located(X, table, table, positions)
        places = {at: column for column, at in enumerate(sorted(positions))}
        table = as_table(X, list(places))
        return Located(X, table, table, [places[at] for at in positions])

    def _positions(self, names: Sequence[Hashable] | None, X: Any) -> list[int]:
        """Where each item is in `X`, whose columns may have `names`."""
        texts = list(map(str, names or ()))
        found = {name: at for at, name in enumerate(texts)}
        # An array's positions are not names, unless the frame is numbered just as the array was.
        if names and (self.named or found.keys() >= {*map(str, range(self.n_columns or 0))}):
            self._check_present([str(item) in found for item in self.items])
            if len(found) < len(texts):
                check_unique(filter({*map(str, self.items)}.__contains__, texts), "column names")
            return [found[str(item)] for item in self.items]
        self.check_width(X.shape[1])
        return self.columns

    def _check_present(self, are_present: list[bool]) -> None:
        if not all(are_present):
            pairs = zip(self.items, are_present, strict=True)
            absent = [item for item, is_present in pairs if not is_present]
            raise InputError("items", f"X lacks the key's items {listing(absent)}")

    def check_width(self, n_columns: int) -> None:
        if self.n_columns is None:
            raise InputError(
                "items",
                "the key gives its items no positions, so it finds them only by name: "
                "pass a data frame",
            )
        if n_columns != self.n_columns:
            raise InputError(
                "items",
                f"X has {n_columns} columns, but the key was built on {self.n_columns} "
                "and must find its items by position",
            )


def union(layouts: list[KeyLayout]) -> KeyLayout:
    """Of several scales' items. They keep their positions only if the scales agree on them."""
    named = layouts[0].named
    width = layouts[0].n_columns
    places = {pair for each in layouts for pair in zip(each.columns, each.items, strict=True)}
    codes: dict[Hashable, list[Label]] = {}
    for layout in layouts:
        for item, of_item in layout.blank_codes().items():
            codes.setdefault(item, []).extend(of_item)
    items = list(codes)
    columns = list(range(len(codes)))
    is_one_to_one = len(places) == len(codes) == len(dict(places))
    if is_one_to_one and all((each.named, each.n_columns) == (named, width) for each in layouts):
        columns, items = map(list, zip(*sorted(places), strict=True))
    elif all(each.named for each in layouts):
        width = None
    else:
        raise InputError(
            "scales", "scales that were built on arrays must all have the same columns"
        )
    shared, more_blank = split_shared([codes[item] for item in items])
    return KeyLayout(items, columns, width, named, shared, False, more_blank)


def unlisted(options: Sequence[Label], responses: list[Label]) -> list[Label]:
    """Those of the responses that are no spelling of any option."""
    matches = zip(responses, places_among(options, responses), strict=True)
    return [response for response, match in matches if match is None]


def as_people(X: Any) -> Any:
    """One person's mapping becomes a frame."""
    return pd.Series(X).to_frame().T if isinstance(X, pd.Series | Mapping) else X


Part = tuple[Sequence[Rule], KeyLayout]
Parts = dict[str, Part]
"""By scale. The one part of a key without scales has an empty name."""
