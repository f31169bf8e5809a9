"""Counting a person's blanks as the mean of their own answers."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .rules import Rule

Floats = NDArray[np.float64]


class Prorating(NamedTuple):
    """A total's distance from `centre` is stretched, as if the blanks had been answered alike."""

    centre: float
    """The total of a wholly blank sheet, which is the middle of the scale."""
    sizes: Floats
    """How much of the scale each item is: its range, or 1."""
    lowest: float
    highest: float

    @classmethod
    def of(cls, rules: Sequence[Rule], by_range: bool) -> Self:
        lows, highs = np.transpose([rule.limits for rule in rules])
        ranges = highs - lows
        # An edited table may have an item with no range to go by.
        by_range = by_range and 0 < ranges.min() <= ranges.max() < math.inf
        centre = np.sum([rule.blank for rule in rules])
        return cls(centre, ranges if by_range else np.ones(len(rules)), lows.sum(), highs.sum())

    def totals(self, sums: Floats, missed: Floats) -> Floats:
        """`missed` is the size of each person's blanks, over that of their answers."""
        totals = sums + (sums - self.centre) * missed
        # Items of unlike ranges can overshoot, in a stored key that counts them as equal.
        rows = np.flatnonzero((missed > 0) & ((totals < self.lowest) | (totals > self.highest)))
        totals[rows] = totals[rows].clip(self.lowest, self.highest)
        return totals
