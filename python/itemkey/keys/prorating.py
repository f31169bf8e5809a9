"""Counting a person's blanks as the mean of their own answers."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .rules import Rule

Floats = NDArray[np.float64]


class Prorating(NamedTuple):
    """A total's distance from `centre` is stretched, as if the blanks had been answered alike."""

    centre: float
    """The total of a wholly blank sheet, which is the middle of the scale."""
    sizes: Floats
    """How much of the scale each item is: its range, or 1."""
    size: float
    """Their sum."""
    common_size: float | None
    """That of every item, if it is one whole number."""
    lowest: float
    highest: float

    @classmethod
    def of(cls, rules: Sequence[Rule], by_range: bool) -> Self:
        lows, highs = np.transpose([rule.limits for rule in rules])
        ranges = highs - lows
        # An edited table may have an item with no range to go by.
        by_range = by_range and 0 < ranges.min() <= ranges.max() < math.inf
        centre = np.sum([rule.blank for rule in rules])
        sizes = ranges if by_range else np.ones(len(rules))
        common_size = sizes[0] if (sizes == round(sizes[0])).all() else None
        return cls(centre, sizes, sizes.sum(), common_size, lows.sum(), highs.sum())

    def apply(self, sums: Floats, blanks: Floats, answered: NDArray[np.uint32]) -> Floats:
        """Turns `sums` into totals, in place. `blanks` holds the size of each person's blanks, and
        is overwritten and returned as that size over the size of their answers."""
        _core.prorate((self.centre, self.size, self.lowest, self.highest), answered, sums, blanks)
        return blanks
