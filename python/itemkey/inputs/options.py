"""Which options each item has, and which of them are right."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import listing, several, show
from .labels import Label, identity, in_order, labels
from .table import Table

MOST_OPTIONS = 126

_UNCHOSEN = 255
"""A code that no response has."""

Codes = dict[Label, int]
"""The options that somebody gave to one item, and the code that the core has for each."""

Answers = int | list[Label]
"""One item's right answers. The usual lone number is kept bare, for speed."""


@dataclass
class Options:
    """A table's choices, packed, with a list for each item."""

    choices: _core.Choices
    options: list[list[Label]]
    codes: list[list[int]]
    right: list[int]
    """A bit for each right option, numbered from 1."""
    declared: bool
    seen: list[Codes]

    def unordered(self) -> list[int]:
        """Unkeyed items whose options are words in no known order, or uneven fractions."""
        if self.declared or any(self.right):
            return []
        return [item for item, options in enumerate(self.options) if not _have_an_order(options)]


def find_options(table: Table, answers: Any, options: Any, n_jobs: int | None) -> Options:
    choices, seen = _pack(table, n_jobs)
    right = _right_answers(answers, table)
    declared = options is not None or len(table.orders) == table.n_items
    if options is not None:
        valid = _declared(options, table)
    else:
        valid = _pooled(seen, right)
        for item, order in table.orders.items():
            valid[item] = order
    codes, places = [], []
    last: tuple[object, object] = (None, None)
    for item, (own, given) in enumerate(zip(valid, seen, strict=True)):
        # Items mostly repeat their neighbours' options.
        if own is not last[0] or given is not last[1]:
            last, matched = (own, given), _match(table, item, own, given)
        codes.append(matched[0])
        places.append(matched[1])
    bits = [
        own.get(answer, 1) if type(answer) is int else _bits(own, answer)
        for own, answer in zip(places, right, strict=True)
    ]
    if any(mask & 1 for mask in set(bits)):
        strays = [item for item, mask in enumerate(bits) if mask & 1]
        first = strays[0]
        raise ValueError(
            f"the answers to items {table.items(strays)} are not among their options: item "
            f"{table.items([first])} has the answer {listing(labels(right[first]))} and the "
            f"options {listing(valid[first])}. Use the data's coding, or declare unchosen "
            "options with options="
        )
    return Options(choices, valid, codes, bits, declared, seen)


def _pack(table: Table, n_jobs: int | None) -> tuple[_core.Choices, list[Codes]]:
    choices = _core.Choices.pack(table.values, table.blanks, n_jobs)
    if choices is None:
        return _pack_by_item(table, n_jobs)
    origin, masks = choices.origin, choices.seen
    kinds = {
        mask: {_label(table, origin + c): c for c in range(mask.bit_length()) if mask >> c & 1}
        for mask in set(masks)
    }
    return choices, [kinds[mask] for mask in masks]


def _pack_by_item(table: Table, n_jobs: int | None) -> tuple[_core.Choices, list[Codes]]:
    """For values too far apart to share one run of byte codes."""
    packed, seen = np.empty(table.values.shape, np.int8, order="F"), []
    for item, column in enumerate(table.values.T):
        if np.isinf(column).any():
            raise ValueError(f"{table.cell(int(np.isinf(column).argmax()), item)} is infinite")
        packed[:, item], values = pd.factorize(
            np.where(np.isin(column, table.blanks), np.nan, column)
        )
        _check_number(table, item, len(values))
        seen.append({_label(table, value): code for code, value in enumerate(values.tolist(), 1)})
    choices = _core.Choices.pack(packed, [-1], n_jobs)
    assert choices is not None
    return choices, seen


def _label(table: Table, value: float) -> Label:
    if table.labels is not None:
        return table.labels[int(value)]
    return int(value) if value == int(value) else value


def _check_number(table: Table, item: int, n_options: int) -> None:
    if n_options > MOST_OPTIONS:
        raise ValueError(
            f"item {table.items([item])} has {n_options:,} different responses, past the limit of "
            f"{MOST_OPTIONS} options: is it an id, or a continuous measure?"
        )


def _match(
    table: Table, item: int, options: list[Label], given: Codes
) -> tuple[list[int], dict[Label, int]]:
    """Each option's code, and a bit for each option's place from 1."""
    _check_number(table, item, len(options))
    places = {identity(option): place for place, option in enumerate(options, 1)}
    if len(places) < len(options):
        raise ValueError(f"options repeats an option of item {table.items([item])}")
    codes = [_UNCHOSEN] * len(options)
    for response, code in given.items():
        if identity(response) not in places:
            value = response if table.labels is None else table.labels.index(response)
            row = int((table.values[:, item] == value).argmax())
            raise ValueError(
                f"{table.cell(row, item)} is not among its options, {listing(options)}; "
                "if it means no answer, declare it with blank="
            )
        codes[places[identity(response)] - 1] = code
    return codes, {option: 1 << place for option, place in places.items()}


def _bits(bits: dict[Label, int], answers: Answers) -> int:
    """Bit 0 stands for an answer that is not an option."""
    return sum({bits.get(identity(answer), 1) for answer in _each(answers)})


def _each(answers: Answers) -> list[Label]:
    return [answers] if isinstance(answers, int) else answers


def _pooled(seen: list[Codes], right: list[Answers]) -> list[list[Label]]:
    """Each item's options: those chosen on any item that shares its coding.

    Items share a coding if half of what one was given was also given to the other.
    """
    kinds = dict(zip(map(id, seen), seen, strict=True))
    if len(kinds) == 1:
        return [in_order(seen[0])] * len(seen)
    spelled = {identity(response): response for given in kinds.values() for response in given}
    signs = [
        frozenset(given).union(
            spelled[identity(a)] for a in _each(answers) if identity(a) in spelled
        )
        for given, answers in zip(seen, right, strict=True)
    ]
    pools: list[set[Label]] = []
    joined = {}
    for sign in sorted(set(signs), key=lambda sign: (-len(sign), sorted(map(repr, sign)))):
        near = (
            p
            for p, pool in enumerate(pools)
            if 2 * len(sign & pool) >= len(sign) and len(sign | pool) <= MOST_OPTIONS
        )
        joined[sign] = place = next(near, len(pools))
        if place == len(pools):
            pools.append(set())
        pools[place] |= sign
    # An answer that only some other coding has is a mistake, and must not pass for an option.
    chosen: list[set[Label]] = [set() for _ in pools]
    for sign, given in zip(signs, seen, strict=True):
        chosen[joined[sign]].update(given)
    ordered = [in_order(pool) for pool in chosen]
    return [ordered[joined[sign]] for sign in signs]


def _have_an_order(options: Sequence[Label]) -> bool:
    words = [str(identity(option)) for option in options if isinstance(option, str)]
    if words:
        return words == list(ascii_uppercase[: len(options)])
    # Averaged or imputed ratings are not options that anyone chose.
    return (
        all(type(option) is int for option in options)
        or len({*np.diff(np.array(options, float)).round(9)}) < 2
    )


def _right_answers(answers: Any, table: Table) -> list[Answers]:
    if answers is None:
        return [[]] * table.n_items
    if isinstance(answers, str) and len(answers) != table.n_items:
        raise ValueError(f"answers has {len(answers)} letters, but X has {table.n_items} items")
    given = _for_each_item("answers", list(answers) if isinstance(answers, str) else answers, table)
    if {*map(type, given)} == {int}:
        return given
    right = [answer if type(answer) is int else labels(answer) for answer in given]
    if [] in right and right.count([]) < len(right):
        lacking = [item for item, answer in enumerate(right) if answer == []]
        raise ValueError(f"answers is blank for items {table.items(lacking)}: leave them out of X")
    return right


def _declared(options: Any, table: Table) -> list[list[Label]]:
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
    """From a sequence in column order, or a mapping or Series matched by item name."""
    if isinstance(given, pd.Series) and _is_positional(given, table):
        given = given.tolist()
    if isinstance(given, Mapping | pd.Series):
        items, values = list(given.keys()), [value for _, value in given.items()]
        by_place = dict(zip(table.places(name, items), values, strict=True))
        if len(by_place) < len(items):
            raise ValueError(f"{name} names an item more than once")
        if lacking := [item for item in range(table.n_items) if item not in by_place]:
            raise ValueError(f"{name} has nothing for items {table.items(lacking)}")
        return [by_place[item] for item in range(table.n_items)]
    if isinstance(given, set | frozenset):
        raise ValueError(f"{name} is a set, which has no order: give a list, or a mapping by item")
    given = given.to_pylist() if hasattr(given, "to_pylist") else given
    values = given.tolist() if isinstance(given, np.ndarray) and given.ndim else several(given)
    if len(values) != table.n_items:
        raise ValueError(f"{name} has {len(values)} entries, but X has {table.n_items} items")
    return list(values)


def _is_positional(series: pd.Series, table: Table) -> bool:
    """A Series that was never given an index is a sequence, unless the items are numbered too."""
    numbered = table.names is not None and any(str(name).isdigit() for name in table.names)
    return not numbered and series.index.equals(pd.RangeIndex(len(series)))
