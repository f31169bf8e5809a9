"""What the caller said about the data: a codebook, and the short ways to declare parts of one."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from .._arguments import checked_scale, flag, listing, several, show
from ..errors import Argument, InputError
from ..inputs.convert import as_table
from ..inputs.labels import Label, identity, in_order, labels, natural_order, split_shared
from ..inputs.people import NamedCriterion, each_criterion
from ..inputs.table import Table
from .entry import Entry, Scale

Answers = int | list[Label]
"""One item's right answers. The usual lone number is kept bare, for speed."""


@dataclass(slots=True)
class Declared:
    """By the place of each column. It holds none of the data."""

    blank: list[Label]
    """The codes that all items share."""
    check: bool
    own_blank: dict[int, list[Label]] = field(default_factory=dict)
    criterion_blank: dict[str, list[Label]] = field(default_factory=dict)
    """The criteria's own codes, by name or under "y" for all. Without them, the shared ones may or
    may not apply."""
    scales: dict[int, Scale] = field(default_factory=dict)
    options: dict[int, list[Label]] = field(default_factory=dict)
    answers: list[Answers] | None = None
    entries: dict[int, Entry] = field(default_factory=dict)

    def right(self) -> set[Label]:
        """Every response that is right on some item."""
        answers = self.answers or []
        try:
            return set(answers)  # type: ignore[arg-type]
        except TypeError:  # Not all are lone numbers.
            return {identity(answer) for own in answers for answer in labels(own)}

    def of_kind(self, *kinds: str) -> list[int]:
        return [item for item, entry in self.entries.items() if entry.kind in kinds]

    def content(self, n_items: int) -> list[str | None] | None:
        areas = [self.entries.get(item, _UNKNOWN).content for item in range(n_items)]
        return areas if any(areas) else None

    def directions(self, n_items: int) -> list[int]:
        return [self.entries.get(item, _UNKNOWN).direction or 0 for item in range(n_items)]


_UNKNOWN = Entry()


def declare(
    X: Any,
    y: Any = None,
    codebook: object = None,
    blank: object = None,
    check: object = True,
    *,
    scale: object = None,
    options: Any = None,
    answers: Any = None,
    not_shown: Sequence[Label] = (),
) -> tuple[Table, Declared]:
    """The data with their blank codes applied, and the declarations matched to their columns.

    Only the name of the criterion `y` is read. An argument overrules the codebook, except that
    the blank codes of both count.
    """
    by_column = blank is not None and is_by_column(blank)
    shared = [] if by_column or blank is None else labels(blank)
    declared = Declared(shared, check is True or flag("check", check))
    if not_shown:
        declared.blank += [code for code in not_shown if code not in declared.blank]
    table = as_table(X, declared.blank)
    if by_column or codebook is not None:
        named = y.columns if type(y) is NamedCriterion else [own.name for own in each_criterion(y)]
        criteria = ["y", *named, str(getattr(y, "name", None))]
        if codebook is not None:
            _take_codebook(codebook, table, criteria, declared)
        if by_column:
            _take_blanks(blank, table, criteria, declared)
        # Codes that every item has are shared, and those cost no copy of the data.
        lists = [declared.blank + declared.own_blank.get(item, []) for item in range(table.n_items)]
        shared, declared.own_blank = split_shared(lists)
        if shared != declared.blank:
            declared.blank, table = shared, as_table(X, shared)
        table = table.without(declared.own_blank)
    if scale is not None:
        declared.scales |= _scales(scale, table)
    if options is not None:
        declared.options |= enumerate(_options(options, table))
    if answers is not None:
        declared.answers = _answers(answers, table)
        if declared.answers and table.names is not None and not is_by_column(answers):
            _check_order(declared.answers, table, table.names)
    elif declared.entries:
        listed = [declared.entries.get(item, _UNKNOWN).answers for item in range(table.n_items)]
        declared.answers = _answers(listed, table)
    return table, declared


def is_by_column(given: object) -> TypeGuard[Mapping[Any, Any]]:
    """A Series with labels serves as a mapping."""
    if type(given) is int:
        return False
    if isinstance(given, pd.Series):
        return not isinstance(given.index, pd.RangeIndex)
    return isinstance(given, Mapping)


def _take_codebook(codebook: object, table: Table, criteria: list[str], declared: Declared) -> None:
    """A codebook may describe more columns than X has."""
    if not isinstance(codebook, Mapping) or not all(type(e) is Entry for e in codebook.values()):
        raise ValueError(
            f"codebook must be a Codebook, as from Codebook.read, not {type(codebook).__name__}"
        )
    unused: dict[str, Entry] = {str(item): entry for item, entry in codebook.items()}
    names = [str(table.name(item)) for item in range(table.n_items)]
    entries = {item: unused.pop(name) for item, name in enumerate(names) if name in unused}
    declared.criterion_blank = {n: list(unused.pop(n).blank) for n in criteria if n in unused}
    if unused and len(entries) < len(names):
        message = f"the codebook names items that X does not have: {listing(unused)}"
        if not entries:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)
    declared.entries = entries
    declared.scales = {item: entry.scale for item, entry in entries.items() if entry.scale}
    declared.options = {item: list(e.options) for item, e in entries.items() if e.options}
    declared.own_blank = {item: list(entry.blank) for item, entry in entries.items()}


def _take_blanks(blank: Any, table: Table, criteria: list[str], declared: Declared) -> None:
    """Unless an item has that name, "X" stands for every item and "y" for the criterion."""
    places = {str(table.name(item)): [item] for item in range(table.n_items)}
    places.setdefault("X", list(range(table.n_items)))
    for name, codes in blank.items():
        if str(name) not in places and str(name) in criteria:
            declared.criterion_blank.setdefault(str(name), []).extend(labels(codes))
            continue
        for item in places.get(str(name)) or table.places("blank", [name]):
            declared.own_blank.setdefault(item, []).extend(labels(codes))


def _scales(scale: Any, table: Table) -> dict[int, Scale]:
    if not is_by_column(scale):
        return dict.fromkeys(range(table.n_items), checked_scale("scale", scale))
    ends = [checked_scale(f"the scale of item {show(item)}", own) for item, own in scale.items()]
    return dict(zip(table.places("scale", list(scale.keys())), ends, strict=True))


def _answers(answers: Any, table: Table) -> list[Answers] | None:
    if isinstance(answers, str) and len(answers) != table.n_items:
        problem = f"answers has {len(answers)} letters, but X has {table.n_items} items"
        raise ValueError(problem + "; files.read_answers reads a file" * ("." in answers))
    given = _for_each_item("answers", list(answers) if isinstance(answers, str) else answers, table)
    if {*map(type, given)} != {int}:
        given = [answer if type(answer) is int else labels(answer) for answer in given]
        if len(lacking := [item for item, own in enumerate(given) if own == []]) == len(given):
            return None
        if lacking:
            raise ValueError(
                f"answers is blank for items {table.items(lacking)}: leave them out of X"
            )
    return given


def _check_order(answers: list[Answers], table: Table, names: list[Hashable]) -> None:
    """A pivot puts q10 before q2. Answers in the items' natural order then fit the data better."""
    order = natural_order(names)
    if order is None or order == list(range(len(names))):
        return
    as_given, natural = (
        sum(table.holds(item, several(own)).sum() for item, own in zip(items, answers, strict=True))
        for items in (range(len(names)), order)
    )
    if natural > as_given:
        raise InputError(
            "order",
            f"the answers seem to be in the order {table.items(order[:3])} and so on, which is "
            "not the order of the columns: give ",
            Argument("answers"),
            " by the items' names",
        )


def _options(options: Any, table: Table) -> list[list[Label]]:
    if not isinstance(options, Iterable):
        raise ValueError(
            f"options must list the options, such as [1, 2, 3, 4], not {show(options)}"
        )
    if not isinstance(options, Mapping | pd.Series):
        options = list(options)
        if all(isinstance(o, str) or not isinstance(o, Iterable) for o in options):
            return [_listed(options)] * table.n_items
    return [_listed(own) for own in _for_each_item("options", options, table)]


def _listed(options: Any) -> list[Label]:
    found = labels(list(options) if isinstance(options, str) else options)
    return in_order(found) if isinstance(options, set | frozenset) else found


def _for_each_item(name: str, given: Any, table: Table) -> list[Any]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    if type(given) is list and len(given) == table.n_items:
        return given.copy()
    found = by_place(name, given, table)
    if lacking := [item for item in range(table.n_items) if item not in found]:
        raise ValueError(f"{name} has nothing for items {table.items(lacking)}")
    return [found[item] for item in range(table.n_items)]


def by_place(name: str, given: Any, table: Table) -> dict[int, Any]:
    """From a mapping or Series that names some items, or a sequence for all in column order."""
    if given is None:
        return {}
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and _has_names(given, table)):
        items, values = list(given.keys()), [value for _, value in given.items()]
        if len(found := dict(zip(table.places(name, items), values, strict=True))) < len(items):
            raise ValueError(f"{name} names an item more than once")
        return found
    if isinstance(given, set | frozenset):
        raise ValueError(f"{name} is a set, which has no order: give a list, or a mapping by item")
    if isinstance(given, pd.DataFrame):
        raise ValueError(
            f"{name} is a table: give one column, as in table.set_index('item')['key']"
        )
    values = several(given.to_pylist() if hasattr(given, "to_pylist") else given)
    if len(values) != table.n_items:
        problem = f"{name} has {len(values)} entries, but X has {table.n_items} items"
        raise ValueError(f"{problem}: give a value for each, or a mapping by item")
    return dict(enumerate(values))


def _has_names(series: pd.Series, table: Table) -> bool:
    """A Series that was never given an index is a sequence, unless the items are numbered too."""
    numbered = table.names is not None and any(str(name).isdigit() for name in table.names)
    return numbered or not series.index.equals(pd.RangeIndex(len(series)))
