"""Responses that are no answers: codes for a blank, a scanner's marks, and slips."""

from collections import Counter
from collections.abc import Collection, Iterator
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from ..._arguments import show
from ...errors import Argument, Finding, InputError, InputWarning, remedies
from ...inputs.codes import CODES, REACH, Tally, before_gaps, expected_beyond, far_codes, gap_codes
from ...inputs.labels import Label, identity, in_order, natural_order
from ..census import POINTS, tally_of_points
from ..items import Items
from ..options import each_answer, is_double, is_mark
from ..scales import Pool, find_pools, slips

RARE = 0.05
"""The share of people below which a word among numbers or letters is no option."""
WELL_USED = 4
"""People on each side of a point that nobody gave, for the item to skip that point by design."""
STANDARD_ERRORS = 3.5
"""By which those who gave the lowest value must stand above those who gave the next."""
MOST_PEOPLE = 1000
"""In the sample that shows how the lowest value behaves."""
MOST_ITEMS = 48
"""In that sample."""
CLUSTERED = 3
"""Times the variance of people's counts that independent answers would give."""
LEAST_CLUSTERED = 30
"""Responses, for that variance to be more than one person's habit."""
NEVER_RIGHT_CHANCE = 0.01
"""The chance, at most, that 0 would be no item's right answer if it were an option."""
FEWEST_ITEMS = 3
"""Items on one scale, for what they share to be a coding and no one item's quirk."""
SKIPPING_SHARE = 0.25
"""The share of the items that may skip a point, before gaps are taken for part of the coding."""
LOWEST_TOP = 3
"""A scale that ends sooner would leave too few ratings to judge its lowest value by."""
FEWEST_FOR_RUNS = 6
"""Items. A few counts, as of babies, children and teenagers, are often 0 together."""
LEAST_EXPECTED = 20
"""Lowest ratings that a scale would have had if it went so far, for runs to show dropping out."""
EXPECTED_PER_LONE = 25
"""And so many more for each that stands alone."""
LAST_FIRST_LETTER = "E"
"""Unlike M and F for sex, or F, G, H, J, K on alternate items, options start from A or near it."""
USUAL_LETTERS = 7
"""A to G may be options though some go unused. Past those, an unused letter ends the options."""
MOST_MARKS = 3
"""Different words beside letters. With more, the words are the item's options."""

_CODES = np.array(sorted(CODES))


def far(items: Items) -> Iterator[Finding]:
    """A usual code far from the other responses to one item."""
    census = items.census
    ends = np.array([census.low, census.high])
    is_coded = (_CODES.take(_CODES.searchsorted(ends), mode="clip") == ends).any(axis=0)
    for item in np.flatnonzero(is_coded & items.unsettled).tolist():
        yield from _strays(items, item, far_codes(census.tally(item)))


def past_a_gap(items: Items) -> Iterator[Finding]:
    """A value past a gap, beside a short scale whose end is well used."""
    census = items.census
    judged = items.unsettled & items.census.whole
    counts = census.counts * judged[:, None]
    n_runs = np.count_nonzero(np.diff(counts > 0, prepend=False, append=False), axis=1) // 2
    is_beyond = (census.low < -REACH) | (census.high > REACH)
    tallies = {
        item: census.tally(item)
        for item in np.flatnonzero((n_runs > 1) | (is_beyond & (n_runs > 0))).tolist()
    }
    low = census.low.copy()
    high = census.high.copy()
    for item, tally in tallies.items():
        kept = before_gaps(tally).values
        low[item] = kept[0]
        high[item] = kept[-1]
    if (low == census.low).all() and (high == census.high).all():
        return
    counts *= (low[:, None] <= POINTS) & (high[:, None] >= POINTS)
    judged &= (low >= -REACH) & (high <= REACH) & (low % 1 == 0) & (high % 1 == 0)
    skips_points = _skip_points(counts[judged])
    found: dict[int, list[float]] = {}
    for pool in find_pools(low, high, judged, counts):
        scale = tally_of_points(counts[pool.items].sum(axis=0))
        suspects = [item for item in pool.items.tolist() if item in tallies]
        beyond = Counter[float]()
        for item in suspects:
            beyond.update(dict(zip(*tallies[item].outside(pool.low, pool.high), strict=True)))
        values = sorted(beyond)
        is_gap_used = bool(np.any(census.short & (low <= pool.high) & (high > pool.high + 1)))
        codes = gap_codes(scale, Tally(values, [beyond[value] for value in values]), is_gap_used)
        codes = [code for code in codes if code in CODES or len(pool.items) >= FEWEST_ITEMS]
        codes = [code for code in codes if not (skips_points and 0 < code < REACH)]
        found |= {item: [c for c in codes if c in tallies[item].values] for item in suspects}
    for item in sorted(found):
        yield from _strays(items, item, found[item])


def _skip_points(counts: NDArray[np.int64]) -> bool:
    """Whether many items skip numbers, as with arbitrary codes, so that a gap shows nothing."""
    is_used = counts >= WELL_USED
    is_after_one = np.maximum.accumulate(is_used, axis=1)
    is_before_one = np.maximum.accumulate(is_used[:, ::-1], axis=1)[:, ::-1]
    skips = (is_after_one & is_before_one & (counts == 0)).any(axis=1)
    return bool(skips.sum() > max(SKIPPING_SHARE * len(counts), 1))


def below_the_scale(items: Items) -> Iterator[Finding]:
    """A 0 below ratings from 1, or -1 below ratings from 0, that is not the lowest rating."""
    for pool in items.pools:
        is_bipolar = pool.low == -pool.high
        if pool.low not in (0, -1) or not LOWEST_TOP <= pool.high <= REACH or is_bipolar:
            continue
        if len(pool.items) < FEWEST_ITEMS:
            continue
        rows = np.s_[:: items.table.n_people // MOST_PEOPLE + 1]
        ratings = items.table.floats(np.s_[rows, np.sort(pool.items)[:MOST_ITEMS]]).astype("f4")
        n_alike = sum(len(other.items) for other in items.pools if other.high == pool.high)
        is_odd = n_alike >= FEWEST_FOR_RUNS and _comes_in_runs(ratings, pool.low)
        is_odd = is_odd or _stands_too_high(ratings, pool.low)
        if is_odd or _rare_slips(items, pool, -1):
            problem = f"is unlike the ratings from {pool.low + 1:g} to {pool.high:g} beside it"
            for item in sorted(pool.items[items.census.low[pool.items] == pool.low].tolist()):
                yield from _strays(items, item, [pool.low], problem)


def _comes_in_runs(ratings: NDArray[np.float32], low: float) -> bool:
    """Whether the lowest value is given only to several items in a row, as by people who dropped
    out, though the use of the next two shows that a true rating would often stand alone."""
    is_lowest = ratings == low
    n_alone = np.count_nonzero(is_lowest[:, 1:-1] & ~is_lowest[:, :-2] & ~is_lowest[:, 2:])
    at_end, next_to_end = (int(np.sum(ratings == low + step)) for step in (1, 2))
    is_edge = (
        expected_beyond(at_end, next_to_end, 1) >= LEAST_EXPECTED + EXPECTED_PER_LONE * n_alone
    )
    return bool(is_edge and is_lowest.any(axis=0).sum() >= FEWEST_ITEMS)


def _stands_too_high(ratings: NDArray[np.float32], low: float) -> bool:
    """Whether those who gave the lowest value stand higher, by their other answers, than those
    who gave the next. A true lowest rating goes with the lowest standing."""
    is_lowest = ratings == low
    is_next = ratings == low + 1
    is_given = ~np.isnan(ratings)
    ratings = np.where(is_given, ratings, 0)
    centred = (ratings - ratings.sum(axis=0) / is_given.sum(axis=0).clip(1)) * is_given
    standard = centred / np.linalg.norm(centred, axis=0).clip(1e-9)
    related = standard.T @ standard
    np.fill_diagonal(related, 0)
    standing = standard @ (related * np.abs(related))
    standing /= standing.std(axis=0).clip(1e-9)
    n_lowest = is_lowest.sum(axis=0)
    n_next = is_next.sum(axis=0)
    gaps = (standing * is_lowest).sum(axis=0) / n_lowest.clip(1)
    gaps -= (standing * is_next).sum(axis=0) / n_next.clip(1)
    weights = n_lowest * n_next / (n_lowest + n_next).clip(1)
    return bool(weights @ gaps > STANDARD_ERRORS * np.sqrt(weights.sum()))


def above_the_scale(items: Items) -> Iterator[Finding]:
    """A few ratings one point past a sharp edge."""
    if items.answers:
        return
    for pool in items.pools:
        if odd := _rare_slips(items, pool, 1):
            top = int(pool.high)
            yield InputWarning(
                "odd_rating",
                f"ratings end at {top - 1}, but for a few of {top} on items "
                f"{items.table.items(sorted(odd))}, which were taken as they are; if they mean no "
                "answer, declare them with ",
                Argument("blank", top),
                item=items.table.name(min(odd)),
                value=top,
            )


def _rare_slips(items: Items, pool: Pool, side: int) -> list[int]:
    """One item that often goes past the edge has a scale of its own, or is a count."""
    odd = slips(items.census.counts, pool, side)
    end = pool.high if side > 0 else pool.low
    return [] if len(odd) == 1 and items.table.holds(odd[0], [end]).mean() >= RARE else odd


def marks(items: Items) -> Iterator[Finding]:
    """A mark or a rare word among numbers or letters, or a letter far past the others."""
    worded = [item for item in items.table.labels if item not in items.orders]
    given = [{*map(identity, seen)} for seen in items.given(worded)] if worded else []
    is_lettered = sum("A" in responses for responses in given) > 1
    for item, responses in zip(worded, given, strict=True):
        words = {r for r in responses if isinstance(r, str) and not is_double(r)}
        letters = {word for word in words if len(word) == 1 and word in ascii_uppercase}
        distant: set[str] = set()
        starts_early = min(letters, default="Z") <= LAST_FIRST_LETTER
        if is_lettered and starts_early and len(words - letters) <= MOST_MARKS:
            later = ascii_uppercase[USUAL_LETTERS:]
            unused = next((each for each in later if each not in responses), "Z")
            words = words - letters
            distant = {letter for letter in letters if letter > unused}
        elif all(isinstance(response, str) for response in responses):
            continue
        if words and items.table.holds(item, words).mean() > RARE:
            words = set(filter(is_mark, words))
        yield from _strays(items, item, in_order(words | distant), "is unlike the other responses")


def omits(items: Items) -> Iterator[Finding]:
    """On an exam, a code such as 0 beside 1 to 5 that is never right and behaves like a blank.

    Weighed as an option, it makes the test count blanks, and seem far more reliable than it is.
    """
    if items.orders:
        return
    right = _right_answers(items)
    listed = set[Label]().union(*items.codebook.columns["options"])
    if listed <= right:
        return
    table = items.table
    options = {identity(option) for option in listed if not is_double(option)}
    never = in_order(options - right)
    # Responses may have been marked already, or recoded so that the first option is right.
    if len(never) >= len(options) - len(never):
        return
    zero_is_odd = (1 - 1 / len(options)) ** table.n_items < NEVER_RIGHT_CHANCE
    for code in never:
        chosen = np.array([table.holds(item, [code]) for item in range(table.n_items)])
        shares = chosen.mean(axis=1)
        is_clustered = chosen.sum(axis=0).var() > CLUSTERED * np.sum(shares * (1 - shares))
        if (code == 0 and zero_is_odd) or (is_clustered and chosen.sum() >= LEAST_CLUSTERED):
            problem = f"{show(code)} is no item's right answer, and looks like a code"
            yield InputError("stray_code", problem, *remedies(code), value=code)


def answers_out_of_order(items: Items) -> Iterator[Finding]:
    """A pivot puts q10 before q2. Answers in the items' natural order then fit the data better."""
    table = items.table
    answers = items.answers or ()
    if table.names is None or not items.declared.are_answers_in_order:
        return
    order = natural_order(table.names)
    if order is None or order == list(range(table.n_items)):
        return

    def n_right(places: Collection[int]) -> int:
        pairs = zip(places, answers, strict=True)
        return sum(int(table.holds(item, each_answer(right)).sum()) for item, right in pairs)

    if n_right(order) > n_right(range(table.n_items)):
        yield InputError(
            "order",
            f"the answers seem to be in the order {table.items(order[:3])} and so on, which is "
            "not the order of the columns: give ",
            Argument("answers"),
            " by the items' names",
        )


def _right_answers(items: Items) -> set[Label]:
    """Every response that is right on some item."""
    try:
        return set(items.answers or ())  # type: ignore[arg-type]
    except TypeError:  # Not all are lone numbers.
        return {identity(right) for each in items.answers or () for right in each_answer(each)}


def _strays(
    items: Items,
    item: int,
    codes: Collection[Label],
    problem: str = "stands apart from the other responses",
) -> Iterator[Finding]:
    """A finding for each code, in the order in which they first appear."""
    table = items.table
    right = _right_answers(items) if codes else ()
    rows = [int(table.holds(item, [code]).argmax()) for code in codes if code not in right]
    for row in sorted(rows):
        code = table.response(item, table.values[row, item])
        yield table.refusal("stray_code", row, item, problem, *remedies(code))
