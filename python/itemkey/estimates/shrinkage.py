"""The classical shrinkage formulas for multiple regression."""

import math

import pandas as pd

from .._arguments import count, finite
from ..errors import setting_error


def regression_shrinkage(r: float, n_people: int, n_predictors: int) -> pd.Series:
    """Correct a least-squares multiple correlation for its optimism, by four classical formulas.

    None of them holds once the predictors have been selected: use `estimate_validity` there.

    Parameters
    ----------
    r : float
        The multiple correlation in the sample, from 0 to 1.
    n_people : int
        The size of the sample, at least `n_predictors` + 4.
    n_predictors : int
        How many predictors the equation has.

    Returns
    -------
    Series of shape (4,)
        "wherry" estimates the multiple correlation of the population's own equation, and overstates
        what the sample's equation will do among new people. "lord_nicholson", "stein_darlington"
        and "browne" estimate the latter.

    Examples
    --------
    >>> import itemkey as ik
    >>> ik.regression_shrinkage(0.6, n_people=100, n_predictors=10).round(2).to_dict()
    {'wherry': 0.54, 'lord_nicholson': 0.46, 'stein_darlington': 0.45, 'browne': 0.48}
    """
    if not 0 <= finite("r", r) <= 1:
        raise setting_error("r", f"must be a multiple correlation, from 0 to 1, not {r!r}")
    p = count("n_predictors", n_predictors)
    n = count("n_people", n_people, least=p + 4)
    error = (1 - r**2) * (n - 1) / (n - p - 1)
    rho2 = max(1 - error, 0)
    rho4 = max(rho2**2 - 2 * p * (1 - rho2) ** 2 / ((n - 1) * (n - p + 1)), 0)
    squares = {
        "wherry": rho2,
        "lord_nicholson": 1 - error * (n + p + 1) / n,
        "stein_darlington": 1 - error * (n - 2) / (n - p - 2) * (n + 1) / n,
        "browne": ((n - p - 3) * rho4 + rho2) / ((n - 2 * p - 2) * rho2 + p),
    }
    return pd.Series({name: math.sqrt(max(square, 0)) for name, square in squares.items()})
