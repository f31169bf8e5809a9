"""Which options each item has, and which of them are right."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise
from string import ascii_uppercase

from ..inputs.codes import REACH
from ..inputs.labels import NOT_AVAILABLE, Label, identity, in_order
from ..inputs.spelling import places_among
from .entry import Scale

MOST_OPTIONS = 126
"""The core holds an option's code in a byte, and an item's right options in 128 bits."""
MOST_LETTERS = 6
"""More would have more sets than an item can have options."""

_SEVERAL = re.compile(r"[A-H]([,;|/+ ]*[A-H])+|\d([,;|/+ ]+\d)+", re.IGNORECASE)

Answers = int | list[Label]
"""One item's right answers. The usual lone number is kept bare, for speed."""


def each_answer(answers: Answers) -> list[Label]:
    return [answers] if isinstance(answers, int) else answers


def is_mark(response: Label) -> bool:
    """Whether a scanner or a program may have written it for no answer."""
    return isinstance(response, str) and (
        response.casefold() in NOT_AVAILABLE or response[0] in "#*?" or response in "-_"
    )


def is_double(response: Label) -> bool:
    """Whether it names several options, as `BD` and `1,3` do."""
    return isinstance(response, str) and bool(_SEVERAL.fullmatch(response))


def may_identify(response: Label) -> bool:
    """Whether it could be a name or a telephone number, as no letter or small code could."""
    if isinstance(response, str):
        return len(response) > 1 and not is_double(response)
    return abs(response) > MOST_OPTIONS


def pool_options(
    given: Sequence[Collection[Label]], right: Sequence[Answers] | None = None
) -> list[list[Label]]:
    """Each item's options: those that were `given` to any item that shares its coding.

    Items share a coding if half of what one was given was also given to the other.
    """
    if all(responses is given[0] for responses in given):
        return [in_order(responses) for responses in given[:1]] * len(given)
    spelled = {identity(response): response for responses in given for response in responses}
    known = list(spelled.values())
    codings = [frozenset(spelled[identity(r)] for r in responses) for responses in given]
    for item, answers in enumerate(right or ()):
        if not codings[item].issuperset(each_answer(answers)):
            places = places_among(known, each_answer(answers))
            codings[item] |= {known[place] for place in places if place is not None}
    pool_of = _join(set(codings))
    # An answer that only some other coding has is a mistake, and must not pass for an option.
    chosen: dict[int, set[Label]] = {pool: set() for pool in pool_of.values()}
    for coding, responses in zip(codings, given, strict=True):
        chosen[pool_of[coding]].update(spelled[identity(response)] for response in responses)
    ordered = {pool: in_order(options) for pool, options in chosen.items()}
    return [ordered[pool_of[coding]] for coding in codings]


def _join(codings: set[frozenset[Label]]) -> dict[frozenset[Label], int]:
    """The number of the pool that each set of responses joins, taking the largest sets first."""
    pools: list[set[Label]] = []
    pool_of = {}
    for coding in sorted(codings, key=lambda each: (-len(each), sorted(map(repr, each)))):
        near = (
            place
            for place, pool in enumerate(pools)
            if 2 * len(coding & pool) >= len(coding) and len(coding | pool) <= MOST_OPTIONS
        )
        place = next(near, len(pools))
        if place == len(pools):
            pools.append(set())
        pools[place] |= coding
        pool_of[coding] = place
    return pool_of


def points_of(scale: Scale, given: Collection[Label]) -> list[Label]:
    """All of a short scale's whole numbers, unless the `given` ratings go in other steps."""
    low, high = scale
    numbers = sorted(map(float, given))
    is_whole = all(number % 1 == 0 for number in [low, high, *numbers])
    skips = min((b - a for a, b in pairwise(numbers)), default=1) > 1
    has_no_middle = low < 0 < high and 0 not in given
    if not is_whole or skips or has_no_middle or high - low > REACH:
        return in_order(given)
    return list(range(int(low), int(high) + 1))


def with_all_sets(options: list[Label]) -> list[Label]:
    """Where responses are sets of letters, every set is valid, though few may have been chosen."""
    letters = sorted({letter for option in options for letter in str(option)})
    if len(letters) > MOST_LETTERS or not any(map(is_double, options)):
        return options
    sizes = range(1, len(letters) + 1)
    sets: list[Label] = [
        "".join(chosen) for size in sizes for chosen in combinations(letters, size)
    ]
    return sets if set(options) <= set(sets) and set(letters) <= set(ascii_uppercase) else options


def have_an_order(options: Sequence[Label]) -> bool:
    """Whether they are whole numbers, or in even steps."""
    if str in map(type, options):
        return False
    steps = {round(float(b) - float(a), 9) for a, b in pairwise(options)}
    return len(steps) < 2 or all(type(option) is int for option in options)


def as_scale(options: Sequence[Label]) -> Scale | None:
    """The ends of options that are the whole numbers between them."""
    first = options[0] if len(options) >= 2 else None
    if type(first) is not int:
        return None
    last = first + len(options) - 1
    return (float(first), float(last)) if list(options) == list(range(first, last + 1)) else None
