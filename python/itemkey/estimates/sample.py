"""Held-out scores beside the criterion, and the 95% limits of figures that rest on them."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Figure = tuple[float, float, float]
"""An estimate, and its lower and upper limits."""

UNDEFINED = (math.nan, math.nan, math.nan)
TIE_DIGITS = 10
"""Scores are rounded to so many decimals, so that rounding error breaks no ties."""
_ROUNDING = 1e-12
"""A difference of this relative size is only rounding error."""


class Cut(NamedTuple):
    score: float
    """The lowest that passes."""
    pass_rate: float

    @classmethod
    def of_top(cls, ranked: Floats, share: float) -> Self:
        """The highest cut that passes this share. A cut cannot part people who tie at it."""
        score = float(ranked[-max(math.ceil(share * len(ranked) - 1e-9), 1)])
        return cls(score, 1 - int(ranked.searchsorted(score)) / len(ranked))


@dataclass(frozen=True)
class Sample:
    scores: Floats
    y: Floats
    clusters: NDArray[np.uint32] | None
    inflation: float = 1.0
    """A figure's variance over what it would be for a fixed key."""

    def take(self, people: NDArray[np.bool_]) -> Self:
        clusters = None if self.clusters is None else self.clusters[people]
        return replace(self, scores=self.scores[people], y=self.y[people], clusters=clusters)

    def top(self, share: float) -> Floats:
        """1 for the best `share` of people, and 0 for the rest. A tie divides the last places."""
        places = share * len(self.scores)
        cut = Cut.of_top(self.ranked, share).score
        above = self.scores > cut
        tied = self.scores == cut
        return np.asarray(above + tied * ((places - above.sum()) / tied.sum()))

    @cached_property
    def ranked(self) -> Floats:
        return np.sort(self.scores)

    @cached_property
    def n_independent(self) -> int:
        return len(self.y) if self.clusters is None else len(np.unique(self.clusters))

    def design_effect(self, influence: Floats) -> float:
        """How many times clusters raise a figure's variance, given each person's influence."""
        if self.clusters is None or not influence.any():
            return 1.0
        totals = np.bincount(self.clusters, influence)
        n = self.n_independent
        return max(float(totals @ totals / (influence @ influence)) * n / max(n - 1, 1), 1.0)

    def critical_value(self, influence: Floats, df: float, level: float = 0.95) -> float:
        """How many of a figure's textbook standard errors lie between it and each limit."""
        student = stdtrit(min(df, self.n_independent - 1), (1 + level) / 2)
        return float(student) * math.sqrt(self.inflation * self.design_effect(influence))

    def rate(self, happened: Floats, among: Floats, level: float = 0.95) -> Figure:
        """With Wilson's limits."""
        n = float(among.sum())
        if not n:
            return UNDEFINED
        rate = min(float(happened @ among) / n, 1.0)
        k = self.critical_value(among * (happened - rate), math.inf, level) ** 2 / n
        half = math.sqrt(max(k * (rate * (1 - rate) + k / 4), 0))
        low = (rate + k / 2 - half) / (1 + k)
        high = (rate + k / 2 + half) / (1 + k)
        # At a rate of 0 or 1, rounding error could leave a limit on the wrong side.
        return rate, min(max(low, 0.0), rate), max(min(high, 1.0), rate)

    def correlation_margin(self, df: int, level: float = 0.95) -> float:
        """Half the interval of the scores' correlation with y, on the scale of Fisher's z."""
        x = standardised(self.scores)
        y = standardised(self.y)
        r = float(x @ y) / len(x)
        influence = (x * y - r * (x * x + y * y) / 2) / max(1 - r * r, _ROUNDING) / len(x)
        # Fisher's variance is too small for skewed scores.
        variance = max(float(influence @ influence), 1 / df)
        return self.critical_value(influence, df, level) * math.sqrt(variance)

    @property
    def correlation(self) -> float:
        return float(standardised(self.scores) @ standardised(self.y)) / len(self.y)


def standardised(values: Floats) -> Floats:
    """Zeros, if they are constant."""
    centred = values - values.mean()
    sd = math.sqrt(centred @ centred / len(values))
    return centred / sd if sd > _ROUNDING * abs(values[0]) else np.zeros(len(values))


def fisher(r: float) -> float:
    return math.atanh(min(max(r, -1 + _ROUNDING), 1 - _ROUNDING))


def around(r: float, margin: float) -> Figure:
    return r, math.tanh(fisher(r) - margin), math.tanh(fisher(r) + margin)


def basis(predictors: Floats) -> Floats:
    """Orthonormal columns with the same span. Quicker than an SVD, for a few of like scale."""
    sizes, axes = np.linalg.eigh(predictors.T @ predictors)
    kept = sizes > _ROUNDING * sizes[-1]
    return np.asarray(predictors @ (axes[:, kept] / np.sqrt(sizes[kept])))


def residuals(values: Floats, basis: Floats) -> Floats:
    """What least squares leaves of each row of `values`."""
    return values - values @ basis @ basis.T


def frame(rows: Mapping[Any, Sequence[float]], name: str, columns: tuple[str, ...]) -> pd.DataFrame:
    values = np.array([*rows.values()], float)
    return pd.DataFrame(values, _index(*rows).rename(name), _index(*columns).view(), copy=False)


@lru_cache(64, typed=True)
def _index(*labels: Hashable) -> pd.Index:
    """Pandas takes longer to make an index of words than we take to work out a table."""
    return pd.Index(labels)
