"""What a key adds to the predictors that one has already."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .._arguments import share
from .._display import Displayed, figures
from ..errors import InputError
from .sample import Sample, around, basis, fisher, residuals, standardised
from .trial import Trial

SPARE_PEOPLE = 10
"""How many more people than predictors a gain needs."""

_ROUNDING = 1e-12
"""A share of the criterion's variance that is only rounding error."""
_LEAST_SD = 1e-9
"""Of standard scores that the covariates do not wholly explain."""


@dataclass(frozen=True, repr=False)
class Incremental(Displayed):
    """What a key adds to some covariates, as `Validation.incremental`.

    Attributes
    ----------
    estimate : float
        The gain in R squared over the covariates, among new people.
    baseline : float
        The adjusted R squared of the covariates alone.
    partial_r : float
        The key's correlation with the criterion, given the covariates.
    covariates : list of str
        The covariates' names.
    n_people : int
        How many people have every covariate.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> old_test = people.X[:, :10].sum(axis=1)
    >>> gain = ik.validate(ik.ItemSelector(10), people.X, people.y, covariates=old_test).incremental
    >>> print("{:.2f} ({:.2f} to {:.2f})".format(gain.estimate, *gain.confidence_interval()))
    0.20 (0.11 to 0.30)
    """

    estimate: float
    baseline: float
    partial_r: float
    covariates: list[str]
    n_people: int
    _partialled: Sample = field(compare=False)
    _df: int
    _is_valid: bool

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Give limits for the true gain of the key built on the whole sample.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        low, high : float
            The lower and upper limits.
        """
        margin = self._partialled.correlation_margin(self._df - 2, share("level", level))
        _, low, high = around(self.partial_r if self._is_valid else max(self.partial_r, 0), margin)
        # The least and greatest sizes of a correlation within those limits.
        least = max(low, -high, 0)
        most = max(high, -low)
        return min((1 - self.baseline) * least**2, self.estimate), (1 - self.baseline) * most**2

    def _display(self) -> tuple[str, pd.DataFrame]:
        low, high = self.confidence_interval()
        table = figures(gain=self.estimate, low=low, high=high, covariates_alone=self.baseline)
        table["partial_r"] = self.partial_r
        return f"Gain in R squared: {self.n_people:,} people", table


def incremental(trial: Trial) -> Incremental:
    variables = trial.data.variables["covariates"]
    covariates = {str(each.name): each.predictors(trial.used) for each in variables}
    coded = np.column_stack([*covariates.values()])
    complete = ~np.isnan(coded.sum(axis=1))
    known = trial.sample.take(complete)
    coded = coded[complete]
    n_people, n_predictors = coded.shape
    if n_people < n_predictors + SPARE_PEOPLE or not np.ptp(known.y):
        raise InputError(
            "too_few",
            f"only {n_people} people have every covariate, too few for {n_predictors} predictors "
            "(each category of a covariate in words is one)",
        )

    design = basis(np.column_stack([np.ones(n_people), *map(standardised, coded.T)]))
    y = residuals(known.y - known.y.mean(), design)
    df = n_people - design.shape[1]
    unexplained = min(float(y @ y / df / known.y.var(ddof=1)), 1.0)
    if unexplained < _ROUNDING:
        problem = "the covariates predict the criterion perfectly: is it among them?"
        raise InputError("covariates", problem)

    partialled = replace(known, scores=trial.folds().partialled(complete, design), y=y)
    validity, lowest_validity, _ = trial.limits
    r = 0.0
    if partialled.scores.std() > _LEAST_SD:
        # The validity estimate is steadier than the folds' own, and is for a key built on everyone.
        z = fisher(partialled.correlation) + fisher(validity) - fisher(trial.sample.correlation)
        r = math.tanh(z)
    # Keys built on noise often run backwards in their folds. Only a real key can be a suppressor.
    is_valid = lowest_validity > 0
    adjusted_r2 = max(1 - (1 - r * r) * df / (df - 1), 0)
    gain = unexplained * adjusted_r2 if is_valid or r > 0 else 0.0
    return Incremental(gain, 1 - unexplained, r, [*covariates], n_people, partialled, df, is_valid)
