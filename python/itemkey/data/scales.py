"""Which items share a scale of ratings, and whether new people may go beyond its ends."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..inputs.codes import FAR, REACH, expected_beyond
from ..inputs.labels import LARGEST
from .entry import Scale

SPLIT = 0.01
"""Items keep a shorter scale if they would so seldom all miss the ends of a longer one."""
CLOSED = 6
"""An end is closed if, were it not, so many responses would have been expected just beyond it."""
CLOSED_IF_LONG = 20
"""The same for a scale of over seven points, which is more likely to be a count."""
CLOSED_BESIDE_LONGER = 40
"""The same where other items go further, since these may be the ones that happened not to."""
LIKE_START = 2
"""Items whose lowest responses are this close may be on one scale."""
OUTVOTING = 3
"""So many items that end together are not put in doubt by one that goes further."""

SLIP_EDGE = 50
"""Responses that a scale would have had on its last point, for a few there to be slips."""
SLIP_EDGE_PER_CELL = 25
"""And so many more for each response that is there."""

Counts = NDArray[np.int64]
"""Items by the points from -`REACH` to `REACH`."""


class Range(NamedTuple):
    """The numbers that a key accepts. Beyond an open end, it refuses only the usual blank codes."""

    low: float
    high: float
    open_below: bool
    open_above: bool

    def unchecked(self) -> "Range":
        """With no code refused beyond an open end."""
        low = -LARGEST if self.open_below else self.low
        return self._replace(low=low, high=LARGEST if self.open_above else self.high)


ANY = Range(-LARGEST, LARGEST, False, False)


@dataclass
class Pool:
    low: float
    high: float
    items: NDArray[np.intp]

    @property
    def is_counted(self) -> bool:
        return self.low >= -REACH and self.high <= REACH

    def totals(self, counts: Counts) -> list[int]:
        """How many of its items' responses are at each of its points."""
        points = slice(REACH + int(self.low), REACH + int(self.high) + 1)
        return list(counts[self.items, points].sum(axis=0).tolist())

    def typical_totals(self, counts: Counts) -> list[int]:
        """The same without the item that uses the top most, which cannot speak for the others."""
        if len(self.items) == 1:
            return self.totals(counts)
        most = counts[self.items, REACH + int(self.high)].argmax()
        return Pool(self.low, self.high, np.delete(self.items, most)).totals(counts)


def find_pools(
    low: NDArray[np.float64], high: NDArray[np.float64], judged: NDArray[np.bool_], counts: Counts
) -> list[Pool]:
    """The `judged` items that share a scale, from each one's lowest and highest whole number.

    One item often misses an endpoint, so short spans are pooled unless they show an end of their
    own. A long scale, such as 0 to 100, shows itself by three items that reach the very same ends,
    which IQ and age do not.
    """
    # As complex numbers, the pairs of ends are compared in one step.
    spans = np.where(judged, low, 0) + 1j * np.where(judged, high, 0)
    distinct = [(span.real, span.imag) for span in np.unique(spans[judged]).tolist()]
    pools: list[Pool] = []
    for first, last in sorted(distinct, key=lambda span: (span[0] - span[1], span)):
        new = Pool(first, last, np.flatnonzero(judged & (spans == complex(first, last))))
        fitting = (pool for pool in reversed(pools) if _can_share(counts, pool, new))
        # The shortest scale that holds them is the likeliest.
        pool = min(fitting, key=lambda p: max(p.high, last) - min(p.low, first), default=None)
        if pool:
            pool.low = min(pool.low, first)
            pool.high = max(pool.high, last)
            pool.items = np.concatenate([pool.items, new.items])
        elif last > first and (last - first <= REACH or len(new.items) >= 3):
            pools.append(new)
    return [pool for pool in pools if len(pool.items) > 1 or pool.is_counted]


def _can_share(counts: Counts, pool: Pool, new: Pool) -> bool:
    within = pool.low <= new.low and new.high <= pool.high
    if pool.high - pool.low > REACH:
        return within and new.high - new.low > REACH
    if not (within or (new.low < pool.high and pool.low < new.high)):
        return False
    if new.low == new.high or not (pool.is_counted and new.is_counted):
        return True
    # Two points are no rating, so they cannot have missed a third.
    misses_one = (pool.high - pool.low) - (new.high - new.low) == 1 and new.high - new.low > 1
    if within and misses_one:
        if len(pool.items) == 1:  # One item that goes further may hold slips.
            return True
        if len(new.items) == 1 and not _stops_sharply(counts, new, pool):
            return True
    lower, upper = sorted([pool, new], key=lambda each: each.high)
    if pool.high != new.high and _ends_there(counts, lower, upper, 1):
        return False
    lower, upper = sorted([pool, new], key=lambda each: each.low)
    return pool.low == new.low or not _ends_there(counts, upper, lower, -1)


def _stops_sharply(counts: Counts, short: Pool, long: Pool) -> bool:
    """Whether `short`'s responses are too thick at the end that it lacks to have missed a point."""
    if short.low > 1 and short.low > long.low:  # Nobody codes a scale from 2.
        return False
    side = 1 if short.high < long.high else -1
    at_end, next_to_end = short.totals(counts)[::-side][:2]
    return expected_beyond(at_end, next_to_end, 1) >= CLOSED_BESIDE_LONGER


def _ends_there(counts: Counts, short: Pool, long: Pool, side: int) -> bool:
    """Whether more items stop at `short`'s high (or low) end than would by chance."""
    counts = counts[np.concatenate([short.items, long.items]), ::side]
    end = REACH + int(short.high if side > 0 else -short.low)
    n_short = len(short.items)
    reached = counts[:, end:].sum(axis=1)
    # Of those who get this far, the share who go on: that on the longer items, or less where an
    # item's own answers are thinning out. It is halved, since items differ and tails steepen.
    onward = counts[n_short:, end + 1 :].sum() / max(reached[n_short:].sum(), 1)
    onward = np.minimum(onward, reached / np.maximum(reached + counts[:, end - 1], 1)) / 2
    expected = float(((1 - onward) ** reached).sum())
    # Chernoff's bound on the chance of so many.
    surprise = n_short * math.log(n_short / max(expected, 1e-300)) - n_short + expected
    return n_short > expected and surprise > -math.log(SPLIT)


def slips(counts: Counts, pool: Pool, side: int) -> list[int]:
    """The items that reach the high (or low) end, if only in a few cells past a sharp edge."""
    starts = (0, 1) if side > 0 else (-1, 0)
    if len(pool.items) < 3 or pool.low not in starts or not pool.low + 2 <= pool.high <= REACH:
        return []
    reach = counts[pool.items, REACH + int(pool.high if side > 0 else pool.low)] > 0
    # One item may go further as often as it likes: the others show the edge.
    judged = Pool(pool.low, pool.high, pool.items[~reach]) if reach.sum() == 1 else pool
    n_odd, at_end, next_to_end = judged.totals(counts)[::-side][:3]
    is_odd = expected_beyond(at_end, next_to_end, 1) >= SLIP_EDGE + SLIP_EDGE_PER_CELL * n_odd
    return list(pool.items[reach].tolist()) if is_odd else []


def span_of_like(pool: Pool, low: NDArray[np.float64], high: NDArray[np.float64]) -> Scale:
    """How far the items go that start near where the `pool` does, given every item's ends."""
    is_like = np.abs(low - pool.low) <= LIKE_START
    longer = np.sort(high[is_like & (high > pool.high)])
    if len(pool.items) >= OUTVOTING:
        longer = longer[:-1]
    return low[is_like].min(initial=pool.low), longer.max(initial=pool.high)


def scale_range(scale: Scale, totals: Sequence[int], span: Scale) -> Range | None:
    """What a key accepts on an inferred short scale; None if that is just the scale.

    `totals` starts with the counts of its two lowest points, and ends with those of its two
    highest. `span` is that of all the items that look like these.
    """
    least = CLOSED if scale[1] - scale[0] < 7 else CLOSED_IF_LONG
    below = CLOSED_BESIDE_LONGER if span[0] < scale[0] else least
    above = CLOSED_BESIDE_LONGER if span[1] > scale[1] else least
    missed_one = span[0] < scale[0] == 2  # Nobody codes a scale from 2 beside ones from 1.
    is_closed_below = not missed_one and expected_beyond(totals[0], totals[1], 1) >= below
    is_closed_above = expected_beyond(totals[-1], totals[-2], 1) >= above
    if is_closed_below and is_closed_above:
        return None
    low, high = scale
    width = high - low
    # A count may go well past its highest value so far. A scale from 1 is no count.
    top = high
    if not is_closed_above:
        top = high + 1 if low >= 1 else high + width + 1
    if is_closed_below:
        return Range(low, top, False, True)
    if low < 0 or (low == 0 and high <= 3):  # The scale may run as far below 0 as above.
        return Range(min(low, -high) - width - 1, top, True, not is_closed_above)
    starts_at_one = low >= 1 and is_closed_above and high <= 7
    found = Range(1.0 if starts_at_one else 0.0, top, False, not is_closed_above)
    return None if found == (low, high, False, False) else found


def measure_range(low: float, high: float) -> Range:
    """For a column with no ends of its own. It reaches to the nearest far codes, so that it does
    not hold the lowest or the highest person's value."""
    reach = FAR * (high - low)
    codes = [-LARGEST, *_core.CODES, LARGEST]
    below = codes[max(bisect_left(codes, low - reach) - 1, 0)]
    above = codes[min(bisect_right(codes, high + reach), len(codes) - 1)]
    return Range(max(below + 1, 0) if low >= 0 else below + 1, above - 1, True, True)
