"""How correlated normal values become responses, and the exact moments that result.

Two functions of normal values that correlate r have the covariance sum(a[m] b[m] r^m), where a and
b are their coefficients in the orthonormal Hermite polynomials. That is Mehler's formula.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from .base import Floats, with_blocks

MOST_SKEW = 2.8
"""A quadratic of a normal value cannot pass 2.83."""

HIGHEST_LATENT = 0.99
"""The correlation behind two ratings. Nearer to 1, the series needs too many terms."""

_TOLERANCE = 1e-11
_FARTHEST = 8.0
"""A threshold that nobody passes."""
_LEAST_EIGENVALUE = 1e-6
_MOST_STEPS = 30


@dataclass(frozen=True)
class Margins:
    parameters: Floats
    """A row for each item: its thresholds, or the coefficients of its quadratic."""
    are_continuous: bool

    @classmethod
    def of(cls, locations: Floats, n_points: int | None, skew: float) -> Self:
        """An item whose location is 0 has this `skew`, as has every continuous one."""
        if n_points is None:
            # Fleishman's transform, with a variance of 1.
            curve = brentq(lambda c: 6 * c - 4 * c**3 - skew, -(0.5**0.5), 0.5**0.5)
            quadratic = [-curve, math.sqrt(1 - 2 * curve**2), curve]
            return cls(np.tile(quadratic, (len(locations), 1)), True)
        # The scale is four standard deviations wide.
        even = (np.arange(1, n_points) - n_points / 2) * 4 / n_points
        shift = brentq(lambda shift: _skewness(even + shift) - skew, -4, 4) if skew else 0
        return cls.of_thresholds(even + shift - locations[:, None])

    @classmethod
    def of_thresholds(cls, thresholds: Floats) -> Self:
        return cls(thresholds.clip(-_FARTHEST, _FARTHEST), False)

    @property
    def n_points(self) -> int | None:
        return None if self.are_continuous else self.parameters.shape[1] + 1

    @property
    def shares(self) -> Floats:
        """Of the people, who give each rating."""
        return _shares(self.parameters)

    @property
    def means(self) -> Floats:
        if self.are_continuous:
            return self.parameters[:, 0] + self.parameters[:, 2]
        return np.asarray(1 + ndtr(-self.parameters).sum(axis=1))

    @property
    def variances(self) -> Floats:
        if self.are_continuous:
            return np.asarray((self.hermite(2) ** 2).sum(axis=1))
        points = np.arange(1, self.shares.shape[1] + 1)
        return np.asarray((self.shares * (points - self.means[:, None]) ** 2).sum(axis=1))

    def hermite(self, n_terms: int) -> Floats:
        """Each item's first coefficients, after the constant."""
        if self.are_continuous:
            return (self.parameters[:, 1:] * [1, math.sqrt(2)])[:, :n_terms]
        return np.asarray(_steps(self.parameters, n_terms).sum(axis=1))

    def covariances(self, latent: Floats) -> Floats:
        """Of the responses, when their normal values have the correlations `latent`."""
        n_terms = 2 if self.are_continuous else _n_terms(latent).max()
        found = _mehler(self.hermite(n_terms)[:, None], latent)
        np.fill_diagonal(found, self.variances)
        return found

    def correlations(self, latent: Floats) -> Floats:
        sds = np.sqrt(self.variances)
        return np.asarray(self.covariances(latent) / np.outer(sds, sds))

    def option_covariances(self, latent: Floats) -> Floats:
        """Of the indicators of every item's ratings."""
        steps = _steps(self.parameters, _n_terms(latent).max())
        indicators = -np.diff(steps, axis=1, prepend=0, append=0)
        return with_blocks(_mehler(indicators, latent), self.shares)

    def latent_for(self, correlations: Floats) -> Floats:
        """The normal values' correlations that come nearest to giving the responses these."""
        bound = 1 if self.are_continuous else HIGHEST_LATENT
        # The secant method, for every pair at once, from the root at 0.
        last = np.zeros_like(correlations)
        last_gap = -correlations
        latent = correlations.clip(-bound, bound)
        for _ in range(_MOST_STEPS):
            gap = self.correlations(latent) - correlations
            rise = gap - last_gap
            is_moving = np.abs(rise) > _TOLERANCE
            step = np.divide(gap * (latent - last), rise, np.zeros_like(gap), where=is_moving)
            last = latent
            last_gap = gap
            latent = (latent - step).clip(-bound, bound)
            if np.abs(latent - last).max() < math.sqrt(_TOLERANCE):
                break
        np.fill_diagonal(latent, 1)
        return _positive_definite(latent)


def _shares(thresholds: Floats) -> Floats:
    return np.asarray(np.diff(ndtr(thresholds), prepend=0, append=1))


def _skewness(thresholds: Floats) -> float:
    shares = _shares(thresholds)
    deviations = np.arange(len(shares)) - shares @ np.arange(len(shares))
    return float(shares @ deviations**3 / (shares @ deviations**2) ** 1.5)


def _steps(thresholds: Floats, n_terms: int) -> Floats:
    """Along a new last axis, the coefficients of the step at each threshold."""
    terms = []
    previous = np.zeros_like(thresholds)
    current = np.exp(-(thresholds**2) / 2) / math.sqrt(2 * math.pi)
    for order in range(1, n_terms + 1):
        terms.append(current / math.sqrt(order))
        following = (thresholds * current - math.sqrt(order - 1) * previous) / math.sqrt(order)
        previous = current
        current = following
    return np.stack(terms, axis=-1)


def _n_terms(latent: Floats) -> Floats:
    """For each item's series with the items before it."""
    highest = np.abs(np.tril(latent, -1)).max(axis=1).clip(_TOLERANCE, HIGHEST_LATENT)
    return np.asarray(np.ceil(math.log(_TOLERANCE) / np.log(highest)).astype(int))


def _mehler(coefficients: Floats, latent: Floats) -> Floats:
    """Between the functions of different items. `coefficients` is items by functions by terms."""
    n_items, n_functions, most_terms = coefficients.shape
    lower = np.zeros((n_items, n_functions, n_items, n_functions))
    for item, n_terms in enumerate(_n_terms(latent).clip(max=most_terms)):
        powers = np.repeat(latent[item, :item, None, None], n_terms, axis=2).cumprod(axis=2)
        others = (coefficients[:item, :, :n_terms] * powers).reshape(-1, n_terms)
        lower[:item, :, item] = (others @ coefficients[item, :, :n_terms].T).reshape(
            item, n_functions, n_functions
        )
    matrix = lower.reshape(n_items * n_functions, -1)
    return matrix + matrix.T


def _positive_definite(correlations: Floats) -> Floats:
    values, vectors = np.linalg.eigh(correlations)
    if values[0] >= _LEAST_EIGENVALUE:
        return correlations
    mended = vectors * values.clip(_LEAST_EIGENVALUE) @ vectors.T
    sds = np.sqrt(mended.diagonal())
    return np.asarray(mended / np.outer(sds, sds))
