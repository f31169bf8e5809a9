"""From a codebook, and the short ways to declare parts of one, to one for the columns at hand."""

import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arguments import checked_scale, listing, several, show
from ..errors import InputError, InputWarning, setting_error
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
            raise setting_error(argument, f"names items that X does not have: {listing(absent)}")
        return [self._places[str(name)] for name in names]

    def by_item(self, argument: str, given: Any) -> dict[int, Any]:
        """From a mapping or Series that names some items, or a sequence for all in order."""
        if given is None:
            return {}
        if isinstance(given, Mapping) or (isinstance(given, pd.Series) and self._is_keyed(given)):
            names = list(given.keys())
            if len(set(map(str, names))) < len(names):
                raise setting_error(argument, "names an item more than once")
            pairs = zip(self.places(argument, names), given.items(), strict=True)
            return {place: value for place, (_, value) in pairs if place is not None}
        if isinstance(given, set | frozenset):
            problem = "is a set, which has no order: give a list, or a mapping by item"
            raise setting_error(argument, problem)
        if isinstance(given, pd.DataFrame):
            problem = "is a table: give one column, as in table.set_index('item')['key']"
            raise setting_error(argument, problem)
        values = several(given.to_pylist() if hasattr(given, "to_pylist") else given)
        if len(values) == len(self.names):
            return {item: values[at] for item, at in enumerate(self.positions)}
        if len(values) != len(self.positions):
            problem = f"has {len(values)} entries, but X has {len(self.positions)} items"
            raise setting_error(argument, f"{problem}: give a value for each, or a mapping by item")
        return dict(enumerate(values))

    def for_each_item(self, argument: str, given: Any) -> list[Any]:
        given = given.tolist() if isinstance(given, np.ndarray) else given
        if type(given) is list and len(given) == len(self.positions):
            return given.copy()
        found = self.by_item(argument, given)
        every = range(len(self.positions))
        if lacking := [item for item in every if item not in found]:
            raise setting_error(argument, f"has nothing for items {self.items(lacking)}")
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
    declared.design = declare_design(said.not_shown, said.form)
    if said.codebook is not None:
        _take_codebook(said.codebook, others, declared)
    if said.blanks or said.codebook is not None or declared.design:
        _take_blanks(said, columns, others, declared)
    if said.scale is not None:
        _take_scales(_scales(said.scale, columns), declared.codebook)
    if said.options is not None:
        _take_options(_options(said.options, columns), declared.codebook)
    _take_answers(said.answers, columns, declared)
    return declared


def _take_codebook(codebook: object, others: Collection[Hashable], declared: Declared) -> None:
    """A codebook may describe more columns than X has."""
    if not isinstance(codebook, Mapping) or not all(type(e) is Entry for e in codebook.values()):
        problem = f"must be a Codebook, as from Codebook.read, not {type(codebook).__name__}"
        raise setting_error("codebook", problem)
    unused: dict[str, Entry] = {str(item): entry for item, entry in codebook.items()}
    names = declared.codebook.names
    entries = {name: unused.pop(str(name)) for name in names if str(name) in unused}
    declared.others = {name: unused.pop(name) for name in _other_names(others) if name in unused}
    if unused and len(entries) < len(names):
        message = f"the codebook names items that X does not have: {listing(unused)}"
        if not entries:
            raise InputError("codebook", message)
        warnings.warn(InputWarning("codebook", message), stacklevel=2)
    aligned = Codebook.of({name: entries.get(name, Entry()) for name in names})
    declared.codebook.columns.update(aligned.columns)


def _other_names(others: Collection[Hashable]) -> set[str]:
    return {"y", *map(str, others)}


def _take_blanks(
    said: Declarations, columns: ColumnNames, others: Collection[Hashable], declared: Declared
) -> None:
    """Joins the codes of the arguments, the forms and the codebook."""
    shared: list[Label] = []
    by_column = []
    for blank in said.blanks:
        if is_by_column(blank):
            by_column.append(blank)
        else:
            shared += labels(blank)
    if declared.design:
        shared += declared.design.codes
    cells = declared.codebook.columns
    if said.codebook is None and not by_column:
        declared.blank = [*dict.fromkeys(shared)]
        if shared:
            cells["blank"] = [declared.blank] * len(columns.positions)
        return
    lists = [[*shared, *codes] for codes in declared.codebook.each("blank", ())]
    for mapping in by_column:
        _add_by_column(mapping, columns, _other_names(others), lists, declared.others)
        declared.apart.update(map(str, mapping.keys()))
    declared.blank, declared.more_blank = split_shared(lists)
    cells["blank"] = [[*dict.fromkeys(codes)] for codes in lists]


def _add_by_column(
    blank: Mapping[Any, Any],
    columns: ColumnNames,
    other_names: set[str],
    lists: list[list[Label]],
    others: dict[str, Entry],
) -> None:
    """Unless an item has that name, "X" stands for every item and "y" for the criterion."""
    for name, codes in blank.items():
        if name not in columns and str(name) in other_names:
            entry = others.get(str(name), Entry())
            others[str(name)] = replace(entry, blank=(*entry.blank, *labels(codes)))
        elif name not in columns and name == "X":
            for listed in lists:
                listed += labels(codes)
        else:
            [place] = columns.places("blank", [name])
            if place is not None:
                lists[place] += labels(codes)


def _take_scales(given: dict[int, tuple[float, float]], codebook: Codebook) -> None:
    scales = codebook.known("scale") | given
    is_open = enumerate(codebook.each("open_ended"))
    codebook.columns["scale"] = [scales.get(item) for item in range(len(codebook))]
    codebook.columns["open_ended"] = [was and item not in given for item, was in is_open]


def _take_options(given: dict[int, list[Label]], codebook: Codebook) -> None:
    known = enumerate(codebook.each("options", ()))
    codebook.columns["options"] = [given.get(item, listed) for item, listed in known]


def _take_answers(given: Any, columns: ColumnNames, declared: Declared) -> None:
    """Those that are `given`, or else the codebook's. Items with points may then hold marks."""
    codebook = declared.codebook
    answers = codebook.columns.pop("answers", None) if given is None else given
    is_with_points = has_points(codebook)
    optional = need_no_answer(codebook) if is_with_points else set()
    right = None if answers is None else _answers(answers, columns, optional)
    if right:
        codebook.columns["answers"] = right
        declared.are_answers_in_order = not (given is None or is_by_column(given))
    if is_with_points:
        declared.codebook = with_marks(codebook, optional)


def _scales(scale: Any, columns: ColumnNames) -> dict[int, tuple[float, float]]:
    if not is_by_column(scale):
        return dict.fromkeys(range(len(columns.positions)), checked_scale("scale", scale))
    ends = {i: checked_scale(f"the scale of item {show(i)}", each) for i, each in scale.items()}
    return columns.by_item("scale", ends)


def _answers(
    answers: Any, columns: ColumnNames, optional: set[int]
) -> list[int | list[Label]] | None:
    """Each item's right answers, but for the `optional`. A lone number is kept bare, for speed."""
    n_items = len(columns.positions)
    if optional and is_by_column(answers):
        found = columns.by_item("answers", answers)
        answers = [found.get(item) for item in range(n_items)]
    if isinstance(answers, str):
        if len(answers) != n_items:
            advice = "; files.read_answers reads a file" if "." in answers else ""
            problem = f"has {len(answers)} letters, but X has {n_items} items{advice}"
            raise setting_error("answers", problem)
        answers = list(answers)
    given = columns.for_each_item("answers", answers)
    if {*map(type, given)} == {int}:
        return given
    given = [answer if type(answer) is int else labels(answer) for answer in given]
    blank = [item for item, right in enumerate(given) if right == []]
    if len(blank) == n_items:
        return None
    if lacking := [item for item in blank if item not in optional]:
        raise setting_error(
            "answers",
            f"is blank for items {columns.items(lacking)}: leave them out of X or, if "
            "they are marked by hand, give their points in a codebook",
        )
    return given


def _options(options: Any, columns: ColumnNames) -> dict[int, list[Label]]:
    """By place. A mapping may name only some of the items."""
    if not isinstance(options, Iterable):
        problem = f"must list the options, such as [1, 2, 3, 4], not {show(options)}"
        raise setting_error("options", problem)
    if not isinstance(options, Mapping | pd.Series):
        options = list(options)
        if all(isinstance(o, str) or not isinstance(o, Iterable) for o in options):
            return dict.fromkeys(range(len(columns.positions)), _listed(options))
    return {item: _listed(each) for item, each in columns.by_item("options", options).items()}


def _listed(options: Any) -> list[Label]:
    found = labels(list(options) if isinstance(options, str) else options)
    return in_order(found) if isinstance(options, set | frozenset) else found
