"""Running sums over replications, from which a summary follows without the records."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import _core
from .records import Column, Floats


class Statistic(NamedTuple):
    value: float
    error: float
    """The Monte Carlo standard error."""


@dataclass(frozen=True)
class Moments:
    """The sums of a series' first four powers. They are integers, so blocks add in any grouping."""

    n: int = 0
    """How many values were not NaN."""
    sums: tuple[int, ...] = (0, 0, 0, 0)

    @classmethod
    def of(cls, values: Floats) -> Self:
        n, sums = _core.power_sums(values)
        return cls(n, tuple(sums))

    def __add__(self, other: Self) -> "Moments":
        return Moments(self.n + other.n, tuple(map(sum, zip(self.sums, other.sums, strict=True))))

    def _raw(self) -> list[float]:
        """The means of the powers. The sums are in units of 2 to the -`TALLY_BITS`."""
        divisor = self.n << _core.TALLY_BITS if self.n else math.nan
        return [total / divisor for total in self.sums]

    def _error(self, variance: float) -> float:
        """Of a mean of terms with this variance. One replication gives no measure of spread."""
        return math.sqrt(max(variance, 0) / (self.n - 1)) if self.n > 1 else math.nan

    def _root(self, square: float, variance: float) -> Statistic:
        """The root of a mean of squares that have this variance, by the delta method."""
        root = math.sqrt(max(square, 0))
        return Statistic(root, self._error(variance) / (2 * root or 1))

    @property
    def mean(self) -> Statistic:
        m1, m2, _, _ = self._raw()
        return Statistic(m1, self._error(m2 - m1**2))

    @property
    def sd(self) -> Statistic:
        m1, m2, m3, m4 = self._raw()
        variance = m2 - m1**2
        fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
        error = self._root(variance, fourth - variance**2).error
        return Statistic(self._error(variance) * math.sqrt(self.n), error)

    @property
    def rms(self) -> Statistic:
        _, m2, _, m4 = self._raw()
        return self._root(m2, m4 - m2**2)


def against_truth(figures: dict[Column, Floats], truth: str) -> dict[Column, Floats]:
    """The series that judge each estimate, and any interval."""
    series = {}
    true = figures[Column(truth)]
    for (name, method), values in figures.items():
        if name == "estimate":
            series[Column("error", method)] = values - true
        elif name == "low":
            high = figures[Column("high", method)]
            covers = (values <= true) & (true <= high)
            series[Column("coverage", method)] = np.where(np.isnan(values), np.nan, covers)
            series[Column("interval_width", method)] = high - values
    return series


def with_errors(**figures: Statistic) -> dict[str, float]:
    """Columns for a summary: each figure, and then its Monte Carlo error."""
    columns = {}
    for name, figure in figures.items():
        columns[name] = figure.value
        columns[f"{name}_mcse"] = figure.error
    return columns


def interval_figures(moments: dict[Column, Moments], method: str | None) -> dict[str, float]:
    """A summary's columns on the intervals, if there were any."""
    series = (Column("coverage", method), Column("interval_width", method))
    return with_errors(**{s.name: moments[s].mean for s in series if s in moments})
