"""Numbers, such as 99 or -9, that probably mean "no answer". Each rule judges one tally."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core

REACH = _core.REACH
"""A short scale has no more steps than this, and lies no further from 0."""

CODES = frozenset(_core.CODES)
LONG_CODES = frozenset(code for code in CODES if abs(code) > REACH)

LEAST_OTHERS = 10
"""Responses, to show where a column's values lie."""
FAR = 2
"""A long code is far if it is so many times the others' whole range beyond them."""
HEAP_CHANCE = 1e-4
"""The chance, at most, that a tail as thin as the gap would put so many people on one value."""
MOST_CODES = 4
"""At one end. A longer run of such numbers is part of the scale."""

LOWEST_RATING = -6
"""Beside a short scale with no other negative number, anything lower is a code."""
LEAST_HEAPED = 3
"""People on a column's only negative value, for it to be a code where the others go in steps."""
HIGHEST_START = 2
"""A scale whose lowest response is higher than this is no scale of ratings."""
STEEPENING = 0.7
"""Most tails fall faster as they go, so the last step's ratio is multiplied by this."""

LEAST_MISSING = 8
"""Responses that a scale would have put in a gap, if it went on to the value beyond it."""
LEAST_MISSING_FOR_SLIP = 40
"""The same, where that value is no usual code, or the scale may have a tail at each end."""
LEAST_MISSING_FROM_ONE = 1.5
"""The same, for a wide gap beside a scale from 1. Counts, with long tails, start at 0."""


class Tally(NamedTuple):
    """Distinct responses in order, and how many gave each."""

    values: list[float]
    counts: list[int]

    @classmethod
    def of(cls, column: NDArray[np.float64]) -> Self:
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        return cls(values.tolist(), counts.tolist())

    def part(self, start: int | None, stop: int | None) -> "Tally":
        return Tally(self.values[start:stop], self.counts[start:stop])

    def outside(self, low: float, high: float) -> "Tally":
        places = [at for at, value in enumerate(self.values) if not low <= value <= high]
        return Tally([self.values[at] for at in places], [self.counts[at] for at in places])

    def toward(self, side: int) -> "Tally":
        """Running up to the high end if `side` is 1, or down to the low end if it is -1."""
        return Tally(self.values[::side], self.counts[::side])

    @property
    def last_step(self) -> float:
        """The widest of the last few steps between values."""
        return float(np.abs(np.diff(self.values[-REACH - 1 :])).max())


def far_codes(tally: Tally) -> list[float]:
    """Codes that lie far beyond a column's other values, or in a heap apart from them."""
    first = _n_codes_at_end(tally, -1, LONG_CODES)
    stop = len(tally.values) - _n_codes_at_end(tally, 1, LONG_CODES)
    found = []
    # Codes at the other end would pass for part of the spread.
    for side, rest in (1, tally.part(first, None)), (-1, tally.part(None, stop)):
        run = rest.toward(side)
        for at in range(len(run.values) - _n_codes_at_end(rest, side, CODES), len(run.values)):
            if side * run.values[at] > 0 and _is_far(run.part(None, at), run.part(at, None)):
                found += run.values[at:]
                break
    return found


def _n_codes_at_end(tally: Tally, side: int, codes: frozenset[float]) -> int:
    ends = tally.values[::-side][:MOST_CODES]
    return next((n for n, value in enumerate(ends) if value not in codes), len(ends))


def _is_far(others: Tally, beyond: Tally) -> bool:
    if len(others.values) < 2 or sum(others.counts) < LEAST_OTHERS:
        return False
    code = beyond.values[0]
    gap = abs(code - others.values[-1])
    width = abs(others.values[-1] - others.values[0])
    is_only_negative = code < 0 <= others.values[-1]
    if code in LONG_CODES and (gap > FAR * width or is_only_negative):
        return True
    if width <= REACH:
        return is_only_negative and code < LOWEST_RATING
    if is_only_negative and gap > max(width / 4, others.last_step):
        return True
    n_tied = beyond.counts[0]
    if is_only_negative and n_tied >= LEAST_HEAPED and min(others.last_step, gap) > 1:
        return True
    return gap > 2 * others.last_step and (others.last_step / gap) ** (n_tied - 1) < HEAP_CHANCE


def before_gaps(tally: Tally) -> Tally:
    """A short scale without what lies past a gap at either end: codes, or a few slips."""
    if not tally.values or tally.values[0] == -tally.values[-1]:  # as in -2, -1, 1, 2
        return tally
    few = max(2, sum(tally.counts) // 100)
    for side in 1, -1:
        run = tally.toward(side)
        end = len(run.values)
        n_slips = 0
        for at in range(len(run.values) - 1, 1, -1):
            is_code = run.values[at] in CODES and side * run.values[at] > 0
            n_slips += 0 if is_code else run.counts[at]
            if n_slips > few:
                break
            if abs(run.values[at] - run.values[at - 1]) > 1:
                end = at
        tally = run.part(None, end).toward(side)
    return tally


def gap_codes(scale: Tally, beyond: Tally, is_gap_used: bool = False) -> list[float]:
    """Those of the values `beyond` a short scale that lie past a gap, beside a well-used end.

    It takes more to say so where other items' scales run on through that gap.
    """
    if len(scale.values) < 2 or sum(scale.counts) < LEAST_OTHERS:
        return []
    low = scale.values[0]
    high = scale.values[-1]
    if low > HIGHEST_START or high - low > REACH or 1 not in np.diff(scale.values):
        return []
    found = []
    n_below = int(np.searchsorted(beyond.values, low))
    for side, outside in (1, beyond.part(n_below, None)), (-1, beyond.part(None, n_below)):
        run = scale.toward(side)
        past = outside.toward(side)
        n_empty = abs(past.values[0] - run.values[-1]) - 1 if past.values else 0
        if n_empty < 1:
            continue
        if side < 0 and n_empty == 1 and 3 * sum(past.counts) > sum(scale.counts):
            continue  # A scale about 0, on which nobody happened to score 0.
        missing = expected_beyond(run.counts[-1], run.counts[-2], n_empty)
        least: float = LEAST_MISSING
        if past.values[0] not in CODES or low < 0:
            least = LEAST_MISSING_FOR_SLIP
        elif is_gap_used:
            least = 3 * LEAST_MISSING
        elif n_empty > 1 or (side < 0 and low > 0):
            # However thin a tail, it holds as many before a value as at it.
            missing += (past.counts[0] - 1) * n_empty
            least = LEAST_MISSING_FROM_ONE if low == 1 else least
        if missing >= least:
            found += past.values
    return found


def expected_beyond(at_end: float, next_to_end: float, n_points: float) -> float:
    """How many would be on the points past an end, if responses went on thinning out as they do."""
    ratio = min(at_end / max(next_to_end, 1), 1) * STEEPENING
    return at_end * ratio * (1 - math.pow(ratio, n_points)) / (1 - ratio)
