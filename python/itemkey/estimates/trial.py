"""People's criterion beside their scores, from keys that they did not build."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import share
from ..builders.binding import Bound
from ..data.dataset import Dataset
from ..errors import InputError
from .folds import Folds
from .plans import declared_groups, plan_estimate
from .sample import TIE_DIGITS, Figure, Floats, Sample, around, standardised
from .validity import HeldOut, ValidityEstimate, estimate_bound, mean_intercorrelation

LEAST_PEOPLE = 10
"""For a finished key. Fewer could not fill an expectancy table's five bands twice over."""


class Trial(NamedTuple):
    data: Dataset
    used: NDArray[np.bool_]
    """Who is in the sample."""
    sample: Sample
    validity: ValidityEstimate
    folds: Callable[[], Folds]
    """They cost ten more fits, which few figures need."""

    @property
    def limits(self) -> Figure:
        return self.validity.estimate, *self.validity.confidence_interval()


def cross_validated(bound: Bound, root: int, n_jobs: int | None) -> Trial:
    assert bound.y is not None
    plan, splitting = plan_estimate(bound, "auto", None, None, None, None, root)
    validity = estimate_bound(bound, plan, splitting, n_jobs)
    # Each person's criterion also moves everyone else's key. That doubles a figure's variance if
    # keys from different people are unrelated, and adds nothing if they agree.
    overlap = min(max(mean_intercorrelation(validity), 0), 1)
    scores = validity.scores[bound.used].round(TIE_DIGITS)
    sample = Sample(scores, bound.y[bound.used], splitting.groups, 2 - overlap)
    folds = cache(lambda: Folds(_core.fold_scores(bound.core, splitting, n_jobs)))
    return Trial(bound.data, bound.used, sample, validity, folds)


def external(data: Dataset, scores: Floats, root: int) -> Trial:
    """From a finished key's `scores`, which are NaN for anyone who has none."""
    assert data.criterion is not None
    used = ~np.isnan(scores + data.criterion.values)
    y = data.criterion.values[used]
    if len(y) < LEAST_PEOPLE or not (np.ptp(y) and np.ptp(scores[used])):
        raise InputError(
            "too_few",
            f"a validity needs {LEAST_PEOPLE} people with a score and a criterion, both of which "
            f"vary; {len(y):,} have both",
        )
    sample = Sample(standardised(scores[used]), y, declared_groups(data, used))
    if sample.n_independent < 2:
        raise InputError("too_few", "limits need at least 2 groups, but everyone is in one")
    everyone = np.full(len(used), np.nan)
    everyone[used] = sample.scores
    validity = ExternalValidity(
        estimate=sample.correlation,
        apparent=sample.correlation,
        method="external",
        n_people=len(y),
        n_left_out=len(used) - len(y),
        n_repeats=1,
        seed=root,
        _correlations=None,
        _held_out=HeldOut([], everyone),
        _sample=sample,
    )
    return Trial(data, used, sample, validity, lambda: Folds([(sample.scores, used[used])]))


@dataclass(frozen=True, repr=False)
class ExternalValidity(ValidityEstimate):
    """A plain correlation, since the key learned nothing from these people."""

    _sample: Sample = field(compare=False)

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = self._sample.correlation_margin(self.n_people - 3, share("level", level))
        return around(self.estimate, margin)[1:]
