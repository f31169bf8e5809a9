"""How valid a key will be among new people."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import RandomState, share, threads
from .._display import Displayed, figures
from ..builders.binding import bind
from .plans import plan_estimate

CORRELATIONS = ("r_y1", "r_y2", "r_y3", "r_23", "r_13", "r_12")


@dataclass(frozen=True, repr=False)
class ValidityEstimate(Displayed):
    estimate: float
    """The validity to expect, among new people, of the key built on the whole sample."""
    apparent: float
    """That key's validity among the people who built it."""
    method: str
    n_people: int
    n_left_out: int
    """How many people had no criterion."""
    n_repeats: int
    seed: int
    """As `random_state`, this gives the same result again."""
    _six: list[float] | None = field(default=None)

    @property
    def correlations(self) -> pd.Series | None:
        """Formula 1's three validities and three intercorrelations, averaged over the splits."""
        return None if self._six is None else pd.Series(self._six, CORRELATIONS)

    def _display(self) -> tuple[str, pd.DataFrame]:
        splits = f", {self.n_repeats} splits" * (self.n_repeats > 1)
        left_out = f" ({self.n_left_out:,} more had no criterion)" * bool(self.n_left_out)
        title = f"Validity by {self.method}{splits}: {self.n_people:,} people{left_out}"
        six = dict(zip(CORRELATIONS, self._six or (), strict=False))
        return title, figures(estimate=self.estimate, apparent=self.apparent, **six)


def estimate_validity(
    builder: Any,
    X: Any,
    y: Any,
    method: str = "auto",
    *,
    n_repeats: int | None = None,
    n_folds: int | None = None,
    test_size: float | None = None,
    parts: Any = None,
    groups: Any = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> ValidityEstimate:
    """Estimate the validity, among new people, of the key that `builder` makes from `X` and `y`.

    Everything that the builder learns is learned again inside each part of the sample.

    Parameters
    ----------
    builder : ItemSelector, OptionWeighter, or any scikit-learn regressor or pipeline
    method : str
        "auto", "darlington", "mosier", "holdout", "kfold", "loo", "tukey" or "apparent".
    n_repeats : int
        How many random splits to average: by default 100 for "auto" and "darlington", else 1.
    n_folds : int, for "kfold"; 10 by default
    test_size : float, for "holdout"; 0.5 by default
    parts : array, repeats by people
        The caller's own splits, giving each person's part from 0. "holdout" holds out part 1.
    groups : a label for each person
        People with one label stay together.
    random_state : int or NumPy generator
    n_jobs : int
        Threads. By default `OMP_NUM_THREADS`, or every core. The result does not depend on it.
    """
    n_jobs = threads(n_jobs)
    bound = bind(builder, X, y, n_jobs)
    plan, splitting = plan_estimate(
        bound, method, n_repeats, n_folds, test_size, parts, groups, random_state
    )
    estimate, apparent, six = _core.estimate(bound.core, plan, splitting, n_jobs)
    if estimate is None:
        raise ValueError(
            "the criterion is constant in every held-out part: use fewer, larger parts"
        )
    n = np.count_nonzero(bound.used)
    return ValidityEstimate(
        estimate,
        apparent,
        plan.method,
        int(n),
        len(bound.used) - int(n),
        plan.n_repeats,
        splitting.seed,
        six,
    )
