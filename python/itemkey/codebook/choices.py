"""Which options each item has, and which of them are right."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, repeat
from string import ascii_uppercase

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import listing
from ..errors import Argument, InputError
from ..inputs.labels import Label, identity, in_order, labels
from ..inputs.table import Table
from . import marks
from .census import take_census
from .declared import Answers, Declared
from .entry import Scale
from .ratings import infer_scales

MOST_OPTIONS = 126

_POINTS = frozenset(range(_core.REACH + 1))
_UNCHOSEN = 255
"""A code that no response has."""

Seen = dict[Label, int]
"""The options that somebody gave to one item, and the code that the core has for each."""


@dataclass(slots=True)
class Choices:
    """A table's choices, packed, with a list for each item."""

    packed: _core.Choices
    seen: list[Seen]
    options: list[list[Label]]
    codes: list[bytes]
    right: list[int]
    """A bit for each right option, numbered from 1."""
    n_offered: list[int]
    """Each item's number of options, double marks aside. It is empty if there are none of those."""
    listed: dict[int, list[Label]]
    """The options that the caller or an ordered categorical gave."""
    between: dict[int, list[Label]]
    """Averaged or imputed ratings, which were packed as the nearest points of their scales."""

    def incomplete(self) -> list[int]:
        """Items whose options were pooled, and of which nobody chose some."""
        pairs = enumerate(zip(self.options, self.seen, strict=True))
        return [
            item
            for item, (options, given) in pairs
            if item not in self.listed
            and not all(o in given or marks.is_double(o) for o in options)
        ]

    def unordered(self, declared: Declared, strictly: bool = True) -> list[int]:
        """Unkeyed items whose options are in no known order, or are uneven fractions.

        Letters from A have an order only if it need not be `strictly` that of a rating scale.
        """
        if any(self.right):
            return []
        kinds = {item: entry.kind for item, entry in declared.entries.items()}
        return [
            item
            for item, options in enumerate(self.options)
            if (kinds.get(item) == "choice" or not (item in self.listed or _have_an_order(options)))
            and (strictly or list(map(identity, options)) != list(ascii_uppercase[: len(options)]))
        ]


def read_choices(table: Table, declared: Declared, n_jobs: int | None) -> Choices:
    """Pack responses that are taken as options, and refuse those that seem to be none."""
    packed, seen = _pack(table, n_jobs)
    if not packed.n_answering:
        raise ValueError("X is wholly blank")
    right = declared.answers or [[]] * len(seen)
    listed = table.orders | declared.options
    alike = seen.count(seen[0]) == len(seen)
    given = set(seen[0]) if alike else set().union(*seen)
    valid = [in_order(given)] * len(seen) if alike else pool_options(seen, right)
    between = {}
    # On a test, an item may well have one option that nobody chose.
    agree = alike or (declared.answers and len(given) - min(map(len, seen)) <= 1)
    if declared.scales or not agree or not _is_a_run(given):
        between = _settle(table, declared, seen, valid, n_jobs)
    if between:
        values, items = table.values.astype(float), list(between)
        values[:, items] = np.ceil(table.floats(np.s_[:, items]) - 0.5)
        packed, seen = _pack(replace(table, values=values), n_jobs)
    if declared.answers and table.labels and any(map(marks.is_double, given)):
        valid = [marks.with_all_sets(options) for options in valid]
    for item, options in listed.items():
        valid[item] = options
    codes, bits = _matched(table, valid, seen, right)
    n_offered = []
    if declared.answers:
        answers = declared.right()
        if declared.check and not listed and not given <= answers:
            marks.check_omit_codes(table, given, answers)
        if table.labels is not None:
            n_offered = marks.count_offered(valid, answers)
    return Choices(packed, seen, valid, codes, bits, n_offered, listed, between)


def _is_a_run(responses: set[Label]) -> bool:
    """Whether they are 1 to 5, or the like, and so hold no code."""
    return responses <= _POINTS and max(responses) - min(responses) < len(responses)  # type: ignore[operator]


def _settle(
    table: Table,
    declared: Declared,
    seen: list[Seen],
    valid: list[list[Label]],
    n_jobs: int | None,
) -> dict[int, list[Label]]:
    """Check the responses, and give ratings the options of their own scale.

    Returns the ratings that lie between two points.
    """
    worded = {item: given for item, given in enumerate(seen) if str in map(type, given)}
    if declared.check and worded:
        marks.check_words(table, worded, declared)
    if len(worded) == len(seen):
        return {}
    census = take_census(table, list(worded), n_jobs)
    sharing: dict[Scale | None, list[int]] = defaultdict(list)
    for item, scale in enumerate(infer_scales(census, declared)):
        if item not in worded and (item in declared.scales or not declared.answers):
            sharing[scale].append(item)
    between: dict[int, list[Label]] = {}
    for scale, items in sharing.items():
        own = [seen[item] for item in items]
        if scale and not table.labels and not declared.answers and census.whole[items].all():
            own = [{r: code for r, code in given.items() if type(r) is int} for given in own]
            between |= {
                i: in_order(seen[i].keys() - given)
                for i, given in zip(items, own, strict=True)
                if len(given) < len(seen[i])
            }
        pooled = [_points(scale, own)] * len(own) if scale else pool_options(own, [[]] * len(own))
        for item, options in zip(items, pooled, strict=True):
            valid[item] = options
    return between


def _points(scale: Scale, seen: list[Seen]) -> list[Label]:
    """All of a short scale's whole numbers, unless the ratings go in other steps."""
    given, (low, high) = in_order(set().union(*seen)), scale
    whole = all(number % 1 == 0 for number in [low, high, *given])
    skips = min((b - a for a, b in pairwise(given)), default=1) > 1 or (low < 0 and 0 not in given)  # type: ignore[operator]
    if not whole or skips or high - low > _core.REACH:
        return given
    return list(range(int(low), int(high) + 1))


def _matched(
    table: Table, valid: list[list[Label]], seen: list[Seen], right: list[Answers]
) -> tuple[list[bytes], list[int]]:
    """Each item's codes in the order of its options, and its bits for the right ones."""
    codes: list[bytes] = []
    bits: list[int] = []
    # Items mostly repeat their neighbours' options.
    for (options, given), run in groupby(zip(valid, seen, strict=True)):
        answers = right[len(codes) : len(codes) + len(list(run))]
        coded, places = _match(table, len(codes), options, given)
        codes += [coded] * len(answers)
        try:
            bits += list(map(places.get, answers, repeat(1)))  # type: ignore[arg-type]
        except TypeError:  # Not all are lone numbers.
            bits += [_bits(places, answer) for answer in answers]
    if any(mask & 1 for mask in set(bits)):
        strays = [item for item, mask in enumerate(bits) if mask & 1]
        first = strays[0]
        raise InputError(
            "unknown_answer",
            f"the answers to items {table.items(strays)} are not among their options: item "
            f"{table.items([first])} has the answer {listing(labels(right[first]))} and the "
            f"options {listing(valid[first])}. Use the data's coding, or declare unchosen "
            "options with ",
            Argument("options"),
            item=table.name(first),
        )
    return codes, bits


def _pack(table: Table, n_jobs: int | None) -> tuple[_core.Choices, list[Seen]]:
    choices = _core.Choices.pack(table.values, table.blanks, n_jobs, table.once)
    if choices is None:
        return _pack_by_item(table, n_jobs)
    origin, masks = choices.origin, choices.seen
    kinds = {
        mask: {table.response(origin + c): c for c in range(mask.bit_length()) if mask >> c & 1}
        for mask in set(masks)
    }
    return choices, [kinds[mask] for mask in masks]


def _pack_by_item(table: Table, n_jobs: int | None) -> tuple[_core.Choices, list[Seen]]:
    """For values too far apart to share one run of byte codes."""
    packed, seen = np.empty(table.values.shape, np.int8, order="F"), []
    for item, column in enumerate(table.values.T):
        if np.isinf(column).any():
            raise table.refusal("infinite", int(np.isinf(column).argmax()), item, "is infinite")
        packed[:, item], values = pd.factorize(table.floats(np.s_[:, item]), sort=True)
        _check_number(table, item, len(values))
        seen.append({table.response(value): code for code, value in enumerate(values.tolist(), 1)})
    choices = _core.Choices.pack(packed, [-1], n_jobs)
    assert choices is not None
    return choices, seen


def _check_number(table: Table, item: int, n_options: int) -> None:
    if n_options > MOST_OPTIONS:
        raise InputError(
            "not_an_item",
            f"item {table.items([item])} has {n_options:,} different responses, past the limit of "
            f"{MOST_OPTIONS} options: is it an id, a total or a continuous measure?",
            item=table.name(item),
        )


def _match(
    table: Table, item: int, options: list[Label], given: Seen
) -> tuple[bytes, dict[Label, int]]:
    """Each option's code, and a bit for each option's place from 1."""
    _check_number(table, item, len(options))
    places = {identity(option): place for place, option in enumerate(options, 1)}
    if len(places) < len(options):
        raise ValueError(f"options repeats an option of item {table.items([item])}")
    codes = [_UNCHOSEN] * len(options)
    for response, code in given.items():
        if identity(response) not in places:
            row = int(table.holds(item, [response]).argmax())
            raise table.unknown(row, item, f"is not among its options, {listing(options)}")
        codes[places[identity(response)] - 1] = code
    return bytes(codes), {option: 1 << place for option, place in places.items()}


def _bits(bits: dict[Label, int], answers: Answers) -> int:
    """Bit 0 stands for an answer that is not an option."""
    return sum({bits.get(identity(answer), 1) for answer in _each(answers)})


def _each(answers: Answers) -> list[Label]:
    return [answers] if isinstance(answers, int) else answers


def pool_options(seen: list[Seen], right: list[Answers]) -> list[list[Label]]:
    """Each item's options: those chosen on any item that shares its coding.

    Items share a coding if half of what one was given was also given to the other.
    """
    spelled = {identity(response): response for given in seen for response in given}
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
    if str in map(type, options):
        return False
    # Averaged or imputed ratings are not options that anyone chose.
    return (
        all(type(option) is int for option in options)
        or len({*np.diff(np.array(options, float)).round(9)}) < 2
    )
