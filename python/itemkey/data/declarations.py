"""From a codebook, and the short ways to declare parts of one, to one for the columns at hand."""

import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arguments import checked_scale, listing, several, show
from ..inputs.labels import Label, in_order, is_by_column, labels, split_shared
from .codebook import Codebook
from .entry import Entry
from .forms import FormDesign, declare_design
from .points import has_points, need_no_answer, with_marks


@dataclass
class ColumnNames:
    """The columns of `X`, which arguments may name or give a value for."""

    names: Sequence[Hashable]
    """An array's are its positions."""
    positions: Sequence[int]
    """Those of the items. The other columns have other roles."""
    is_named: bool

    @cached_property
    def _places(self) -> dict[str, int | None]:
        places: dict[str, int | None] = dict.fromkeys(map(str, self.names))
        return places | {str(self.names[at]): item for item, at in enumerate(self.positions)}

    def items(self, places: Iterable[int]) -> str:
        return listing(self.names[self.positions[place]] for place in places)

    def __contains__(self, name: object) -> bool:
        return self._places.get(str(name)) is not None

    def places(self, argument: str, names: Sequence[object]) -> list[int | None]:
        """Each one's place among the items, or None if it has another role."""
        if absent := [name for name in names if str(name) not in self._places]:
            raise ValueError(f"{argument} names items that X does not have: {listing(absent)}")
        return [self._places[str(name)] for name in names]

    def by_item(self, argument: str, given: Any) -> dict[int, Any]:
        """From a mapping or Series that names some items, or a sequence for all in order."""
        if given is None:
            return {}
        if isinstance(given, Mapping) or (isinstance(given, pd.Series) and self._is_keyed(given)):
            names = list(given.keys())
            if len(set(map(str, names))) < len(names):
                raise ValueError(f"{argument} names an item more than once")
            pairs = zip(self.places(argument, names), given.items(), strict=True)
            return {place: value for place, (_, value) in pairs if place is not None}
        if isinstance(given, set | frozenset):
            problem = f"{argument} is a set, which has no order"
            raise ValueError(f"{problem}: give a list, or a mapping by item")
        if isinstance(given, pd.DataFrame):
            problem = f"{argument} is a table"
            raise ValueError(f"{problem}: give one column, as in table.set_index('item')['key']")
        values = several(given.to_pylist() if hasattr(given, "to_pylist") else given)
        if len(values) == len(self.names):
            return {item: values[at] for item, at in enumerate(self.positions)}
        if len(values) != len(self.positions):
            problem = f"{argument} has {len(values)} entries, but X has {len(self.positions)} items"
            raise ValueError(f"{problem}: give a value for each, or a mapping by item")
        return dict(enumerate(values))

    def for_each_item(self, argument: str, given: Any) -> list[Any]:
        given = given.tolist() if isinstance(given, np.ndarray) else given
        if type(given) is list and len(given) == len(self.positions):
            return given.copy()
        found, every = self.by_item(argument, given), range(len(self.positions))
        if lacking := [item for item in every if item not in found]:
            raise ValueError(f"{argument} has nothing for items {self.items(lacking)}")
        return [found[item] for item in every]

    def _is_keyed(self, series: pd.Series) -> bool:
        """A Series that was never given an index is a sequence, unless items are numbered too."""
        numbered = self.is_named and any(str(name).isdigit() for name in self.names)
        return numbered or not series.index.equals(pd.RangeIndex(len(series)))


class Declarations(NamedTuple):
    """As a dataset or a builder was given them. An argument overrules the codebook, except that
    all blank codes count."""

    codebook: Any = None
    blanks: tuple[Any, ...] = ()
    answers: Any = None
    scale: Any = None
    options: Any = None
    not_shown: Any = None
    form: Any = None

    @classmethod
    def of(cls, **arguments: Any) -> "Declarations":
        said = {name: value for name, value in arguments.items() if value is not None}
        if not said:
            return NOTHING
        blanks = (said.pop("blank"),) if "blank" in said else ()
        return cls(blanks=blanks, **said)

    def amended(self, more: "Declarations") -> "Declarations":
        given = {name: value for name, value in more._asdict().items() if value is not None}
        if isinstance(self.codebook, Codebook) and isinstance(more.codebook, Codebook):
            given["codebook"] = Codebook.of({**self.codebook, **more.codebook})
        return self._replace(**given | {"blanks": self.blanks + more.blanks})


NOTHING = Declarations()


@dataclass(slots=True)
class Declared:
    """Declarations, matched to the columns."""

    codebook: Codebook
    """An entry for each item, in their order."""
    blank: list[Label]
    """The codes that all items share."""
    more_blank: dict[int, list[Label]] = field(default_factory=dict)
    others: dict[str, Entry] = field(default_factory=dict)
    """By name, what was said of columns that are not items. "y" stands for every criterion."""
    apart: set[str] = field(default_factory=set)
    """Those of them that `blank` names, which the items' codes therefore leave alone."""
    are_answers_in_order: bool = False
    """Whether the right answers were only listed, and not given by item."""
    design: FormDesign | None = None
    """With any forms, how the data mark them."""


def declare(
    said: Declarations,
    columns: ColumnNames,
    names: Sequence[Hashable],
    others: Collection[Hashable],
) -> Declared:
    """`names` are the items', and `others` those of the other variables."""
    declared = Declared(Codebook(names, {}), [])
    if said is NOTHING:
        return declared
    cells = declared.codebook.columns
    by_column = []
    for blank in said.blanks:
        if is_by_column(blank):
            by_column.append(blank)
        else:
            declared.blank += labels(blank)
    declared.design = declare_design(said.not_shown, said.form)
    declared.blank += declared.design.codes if declared.design else []
    if said.codebook is not None or by_column:
        roles = {"y", *map(str, others)}
        if said.codebook is not None:
            _take_codebook(said.codebook, roles, declared)
        lists = [[*declared.blank, *codes] for codes in declared.codebook.each("blank", ())]
        for mapping in by_column:
            _take_blanks(mapping, columns, roles, lists, declared.others)
            declared.apart.update(map(str, mapping.keys()))
        declared.blank, declared.more_blank = split_shared(lists)
        cells["blank"] = [[*dict.fromkeys(codes)] for codes in lists]
    elif declared.blank:
        declared.blank = [*dict.fromkeys(declared.blank)]
        cells["blank"] = [declared.blank] * len(names)
    if said.scale is not None:
        scales = declared.codebook.known("scale") | (given := _scales(said.scale, columns))
        cells["scale"] = [scales.get(item) for item in range(len(names))]
        is_open = enumerate(declared.codebook.each("open_ended"))
        cells["open_ended"] = [was and item not in given for item, was in is_open]
    if said.options is not None:
        cells["options"] = _options(said.options, columns)
    answers = cells.pop("answers", None) if said.answers is None else said.answers
    optional = need_no_answer(declared.codebook) if has_points(declared.codebook) else set()
    if answers is not None and (right := _answers(answers, columns, optional)):
        cells["answers"] = right
        declared.are_answers_in_order = not (said.answers is None or is_by_column(said.answers))
    if has_points(declared.codebook):
        declared.codebook = with_marks(declared.codebook, optional)
    return declared


def _take_codebook(codebook: object, roles: set[str], declared: Declared) -> None:
    """A codebook may describe more columns than X has."""
    if not isinstance(codebook, Mapping) or not all(type(e) is Entry for e in codebook.values()):
        raise ValueError(
            f"codebook must be a Codebook, as from Codebook.read, not {type(codebook).__name__}"
        )
    unused: dict[str, Entry] = {str(item): entry for item, entry in codebook.items()}
    names = declared.codebook.names
    entries = {name: unused.pop(str(name)) for name in names if str(name) in unused}
    declared.others = {name: unused.pop(name) for name in roles if name in unused}
    if unused and len(entries) < len(names):
        message = f"the codebook names items that X does not have: {listing(unused)}"
        if not entries:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)
    aligned = Codebook.of({name: entries.get(name, Entry()) for name in names})
    declared.codebook.columns.update(aligned.columns)


def _take_blanks(
    blank: Mapping[Any, Any],
    columns: ColumnNames,
    roles: set[str],
    lists: list[list[Label]],
    others: dict[str, Entry],
) -> None:
    """Unless an item has that name, "X" stands for every item and "y" for the criterion."""
    for name, codes in blank.items():
        if name not in columns and str(name) in roles:
            entry = others.get(str(name), Entry())
            others[str(name)] = replace(entry, blank=(*entry.blank, *labels(codes)))
        elif name not in columns and name == "X":
            for listed in lists:
                listed += labels(codes)
        elif (place := columns.places("blank", [name])[0]) is not None:
            lists[place] += labels(codes)


def _scales(scale: Any, columns: ColumnNames) -> dict[int, tuple[float, float]]:
    if not is_by_column(scale):
        return dict.fromkeys(range(len(columns.positions)), checked_scale("scale", scale))
    ends = {i: checked_scale(f"the scale of item {show(i)}", each) for i, each in scale.items()}
    return columns.by_item("scale", ends)


def _answers(
    answers: Any, columns: ColumnNames, optional: set[int]
) -> list[int | list[Label]] | None:
    """Each item's right answers, but for the `optional`. A lone number is kept bare, for speed."""
    if optional and is_by_column(answers):
        found = columns.by_item("answers", answers)
        answers = [found.get(item) for item in range(len(columns.positions))]
    if isinstance(answers, str):
        if len(answers) != (n_items := len(columns.positions)):
            problem = f"answers has {len(answers)} letters, but X has {n_items} items"
            is_path = "." in answers
            raise ValueError(f"{problem}; files.read_answers reads a file" if is_path else problem)
        answers = list(answers)
    given = columns.for_each_item("answers", answers)
    if {*map(type, given)} != {int}:
        given = [answer if type(answer) is int else labels(answer) for answer in given]
        if len(lacking := [item for item, right in enumerate(given) if right == []]) == len(given):
            return None
        if lacking := [item for item in lacking if item not in optional]:
            raise ValueError(
                f"answers is blank for items {columns.items(lacking)}: leave them out of X or, if "
                "they are marked by hand, give their points in a codebook"
            )
    return given


def _options(options: Any, columns: ColumnNames) -> list[list[Label]]:
    if not isinstance(options, Iterable):
        raise ValueError(
            f"options must list the options, such as [1, 2, 3, 4], not {show(options)}"
        )
    if not isinstance(options, Mapping | pd.Series):
        options = list(options)
        if all(isinstance(o, str) or not isinstance(o, Iterable) for o in options):
            return [_listed(options)] * len(columns.positions)
    return [_listed(each) for each in columns.for_each_item("options", options)]


def _listed(options: Any) -> list[Label]:
    found = labels(list(options) if isinstance(options, str) else options)
    return in_order(found) if isinstance(options, set | frozenset) else found
