"""Whether a key is valid at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, count, seed, threads
from .._display import Displayed, figures
from .._typing import Builder, MatrixLike, VectorLike
from ..builders.binding import bind, prepare
from ..data.dataset import Dataset
from ..data.roles import Roles
from .plans import UNSPLIT, plan_estimate
from .several import by_criterion

MOST_PERMUTATIONS = 10**7
USUAL_REPEATS = 3
"""The test is exact with any number. More add a little power, at a cost in proportion."""
_TIE = 1e-12
"""Estimates this close differ only by rounding."""


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Displayed):
    """What `permutation_test` found.

    Attributes
    ----------
    statistic : float
        The validity estimate from the criterion as it is.
    p_value : float
        The share of all the estimates, that one included, that are at least as high.
    null_distribution : ndarray of shape (n_permutations,)
        The estimates from the shuffled criteria.
    method : str
        The method of estimating that was used.
    seed : int
        As `random_state`, this gives the same result again.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> selector = ik.ItemSelector(10, "staged")
    >>> test = ik.permutation_test(selector, people.X, people.y, random_state=0)
    >>> print(f"{test.statistic:.2f} against at most {test.null_distribution.max():.2f} by chance")
    0.49 against at most 0.21 by chance
    """

    statistic: float
    p_value: float
    null_distribution: NDArray[np.float64]
    method: str
    seed: int

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"Permutation test by {self.method}: {len(self.null_distribution):,} permutations"
        return title, figures(statistic=self.statistic, p_value=self.p_value)


def permutation_test(
    builder: Builder,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    method: str = "darlington",
    *,
    n_permutations: int = 999,
    n_repeats: int | None = None,
    groups: VectorLike | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> PermutationTest:
    """Test whether a key predicts the criterion better than chance.

    The criterion is shuffled many times, and each time every key is built again and the validity
    estimated. The test is exact for any method and repeats, which only affect its power and cost.

    Parameters
    ----------
    builder : ItemSelector, OptionWeighter, scikit-learn regressor or function
        The way of building a key. A function takes `(X, y)` and returns a scorer: a function of `X`
        that gives each person's score, a `Key`, or a fitted regressor. See docs/simulating.md.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, which the key should predict, unless a dataset holds it. People who have none
        are left out. Several criteria give a `ByCriterion` of tests.
    method : str
        A method of `estimate_validity`.
    n_permutations : int
        How many times to shuffle. The smallest possible p is 1 / (1 + `n_permutations`).
    n_repeats : int, optional
        How many splits each estimate averages: 3 by default, for a method that splits.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a class. A group is never split, and whole
        groups trade their criteria. That is exact for groups of one size, and otherwise close:
        a group trades among ten or more of the nearest sizes.
    random_state : int or NumPy generator, optional
        Seeds the shuffles and splits, so that the result can be repeated.
    n_jobs : int, optional
        The number of threads: by default `OMP_NUM_THREADS`, or every core. The result does not
        depend on it.

    Returns
    -------
    PermutationTest
        The `p_value`, with the estimates that it rests on.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> selector = ik.ItemSelector(10)
    >>> ik.permutation_test(selector, people.X, people.y, n_permutations=99, random_state=0).p_value
    0.01
    """
    n_jobs = threads(n_jobs)
    n_permutations = count("n_permutations", n_permutations, most=MOST_PERMUTATIONS)
    builder, data = prepare(builder, X, Roles(y, groups=groups), n_jobs, borrow=True)
    if n_repeats is None and method not in UNSPLIT:
        n_repeats = USUAL_REPEATS
    root = seed(random_state)

    def test(data: Dataset) -> PermutationTest:
        bound = bind(builder, data, n_jobs)
        plan, splitting = plan_estimate(bound, method, n_repeats, None, None, None, root)
        statistic = _core.estimate(bound.core, plan, splitting, n_jobs)[0] or 0.0
        null = _core.permuted_estimates(bound.core, plan, splitting, n_permutations, n_jobs)
        as_high = int(np.count_nonzero(null >= statistic - _TIE))
        p_value = (1 + as_high) / (1 + n_permutations)
        return PermutationTest(statistic, p_value, null, plan.method, root)

    return by_criterion(data, test)
