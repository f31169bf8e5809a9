"""How valid a key will be among new people."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, normal_quantile, refuse_unused, seed, threads
from .._display import Displayed, figures
from .._typing import Builder, MatrixLike, VectorLike
from ..builders.binding import Bound, bind, prepare
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import InputError
from .plans import Plan, Splitting, check_groups, make_plan, plan_estimate
from .several import by_criterion

VALIDITIES = ("r_y1", "r_y2", "r_y3")
CORRELATIONS = (*VALIDITIES, "r_23", "r_13", "r_12")


class HeldOut(NamedTuple):
    """What the default estimate learns from ten-fold cross-validation."""

    uncertainty: list[float]
    scores: NDArray[np.float64]


@dataclass(frozen=True, repr=False)
class ValidityEstimate(Displayed):
    """What `estimate_validity` found. A validity is the correlation of scores with a criterion.

    Attributes
    ----------
    estimate : float
        The validity to expect, among new people, of the key built on the whole sample.
    apparent : float
        That key's validity among the people who built it, which is too high.
    method : str
        The method that was used. "auto" becomes "posterior", "blend" or "darlington". It is
        "external" where `validate` was given a finished key.
    n_people : int
        How many people were used.
    n_left_out : int
        How many more had no criterion, or answered nothing.
    n_repeats : int
        How many splits were averaged.
    seed : int
        As `random_state`, this gives the same result again.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> result = ik.estimate_validity(ik.ItemSelector(10), people.X, people.y, random_state=0)
    >>> print("{:.2f} to {:.2f}".format(*result.confidence_interval()))
    0.38 to 0.58
    >>> result.scores[:3].round(1)
    array([-0.8,  0.4,  0.2])
    """

    estimate: float
    apparent: float
    method: str
    n_people: int
    n_left_out: int
    n_repeats: int
    seed: int
    _correlations: list[float] | None
    _held_out: HeldOut | Callable[[], HeldOut] = field(compare=False)

    @property
    def correlations(self) -> pd.Series | None:
        """The six correlations in Darlington's Formula 1, averaged over the splits.

        `r_y1` to `r_y3` are the validities of three keys built on thirds of the sample, and `r_23`,
        `r_13` and `r_12` are their intercorrelations. It is None for a method that does not use the
        formula.
        """
        return None if self._correlations is None else pd.Series(self._correlations, CORRELATIONS)

    @property
    def scores(self) -> NDArray[np.float64]:
        """Each person's z-score from a key built without them, of shape (n_people,).

        It follows the rows of `X`, with NaN for anyone who was left out. Like the interval, the
        scores come from the ten folds of "auto", whichever method was asked for.
        """
        return self._known().scores

    def _known(self) -> HeldOut:
        return self._held_out() if callable(self._held_out) else self._held_out

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Give limits for the true validity of the key built on the whole sample.

        They describe the key rather than the method, so they always come from "auto", which is run
        now if it has not been. They are widened, if need be, to hold any estimate but "apparent".

        The interval draws its own splits, so if your `parts` keep clusters together, give `groups`
        too.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        low, high : float
            The lower and upper limits.
        """
        quantile = normal_quantile(level)
        held = None if self.method == "apparent" else self.estimate
        return _core.validity_limits(self._known().uncertainty, quantile, held)

    def _display(self) -> tuple[str, pd.DataFrame]:
        splits = f", {self.n_repeats} splits" if self.n_repeats > 1 else ""
        title = f"Validity by {self.method}{splits}: {self.n_people:,} people"
        if self.n_left_out:
            title += f" ({self.n_left_out:,} more had no criterion or answers)"
        six = dict(zip(CORRELATIONS, self._correlations or (), strict=False))
        return title, figures(estimate=self.estimate, apparent=self.apparent, **six)

    def _legend(self) -> str:
        lines = []
        if self.method not in ("apparent", "external"):
            lines.append("estimate: among new people. apparent: among those who built the key.")
        if self._correlations:
            lines.append(
                "Keys 1 to 3 are built on thirds: r_y1 is key 1 with the criterion, "
                "r_12 with key 2, and so on."
            )
        return "\n".join(lines)


def mean_intercorrelation(validity: ValidityEstimate) -> float:
    """How far the keys from thirds of the sample agree, by a method that builds them."""
    assert validity._correlations is not None
    return float(np.mean(validity._correlations[len(VALIDITIES) :]))


def estimate_validity(
    builder: Builder,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    method: str = "auto",
    *,
    n_repeats: int | None = None,
    n_folds: int | None = None,
    test_size: float | None = None,
    parts: MatrixLike | VectorLike | None = None,
    groups: VectorLike | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> ValidityEstimate:
    """Estimate how well a key will predict the criterion among new people.

    A key looks too good among the people who built it. So the sample is split, everything that the
    builder learns is learned again inside each part, and each key is judged on people who did not
    build it. docs/methods.md defines the methods.

    Parameters
    ----------
    builder : ItemSelector, OptionWeighter, scikit-learn regressor or function
        The way of building a key. A function takes `(X, y)` and returns a scorer: a function of `X`
        that gives each person's score, a `Key`, or a fitted regressor. See docs/simulating.md.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, which the key should predict, unless a dataset holds it. People who have none
        are left out. Several criteria give a `ByCriterion` of estimates, each among the people who
        have that one. An `ItemSelector` still chooses its items for all of them together.
    method : str
        One of these:

        - "auto": "posterior" for an `ItemSelector` without `groups`, and otherwise "blend"; with
          `parts`, "darlington".
        - "posterior", "blend": Formula 1 weighed against ten-fold cross-validation.
        - "darlington": Formula 1, from keys built on three thirds of the sample.
        - "mosier", "kfold": the mean validity in 2 or `n_folds` held-out parts.
        - "holdout": the validity in one held-out part.
        - "loo", "tukey": from leaving out one person at a time.
        - "apparent": the validity among the people who built the key.
    n_repeats : int, optional
        How many random splits to average: by default 100 for "darlington", for "auto" enough to
        make their Monte Carlo error slight, and otherwise 1.
    n_folds : int, optional
        For "kfold", the number of folds: 10 by default.
    test_size : float, optional
        For "holdout", the share of people who are held out: 0.5 by default.
    parts : array of shape (n_people,) or (n_repeats, n_people), optional
        Your own splits, giving each person's part from 0. "holdout" holds out part 1.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a family or a site. A split keeps each
        group together.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.
    n_jobs : int, optional
        The number of threads: by default `OMP_NUM_THREADS`, or every core. The result does not
        depend on it.

    Returns
    -------
    ValidityEstimate
        The `estimate` beside the `apparent` validity, with `confidence_interval()` and everyone's
        held-out `scores`.

    Notes
    -----
    A constant score correlates 0. A mean over folds passes over any whose criterion is constant,
    and a regressor without a `random_state` is given one.

    "loo" correlates the criterion with the left-out scores, each standardised on the people who
    built its key. "tukey" is sqrt(1 - MSE / variance). It fits its slope among the people who built
    the key, so it runs low for overfitted keys, though Darlington expected otherwise. Hold-out
    estimates run low because their keys are built on fewer people.

    The default has no tuned constant. It does not lean toward a typical validity, which would lower
    its error on real criteria but flatter worthless keys. A regressor or function reads `X` in its
    own way, so for those only the people, the criterion and its copies are checked.

    References
    ----------
    Darlington's report on his three-subsample variant of cross-validation. docs/methods.md gives
    its Formula 1.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> result = ik.estimate_validity(ik.ItemSelector(10), people.X, people.y, random_state=0)
    >>> round(result.apparent, 2), round(result.estimate, 2)
    (0.56, 0.49)

    A builder can be a plain function. This one adds up all the items, each with its sign.

    >>> import numpy as np
    >>> def signs(X, y):
    ...     weights = np.sign((y - y.mean()) @ X)
    ...     return lambda X: X @ weights
    >>> round(ik.estimate_validity(signs, people.X, people.y, random_state=0).estimate, 2)
    0.42
    """
    n_jobs = threads(n_jobs)
    root = seed(random_state)
    if isinstance(method, str) and method == "apparent":
        refuse_unused(method, groups=groups)
    # Any other method puts off its interval, and so needs a copy that cannot change.
    borrow = str(method) == "auto"
    builder, data = prepare(builder, X, Roles(y, groups=groups), n_jobs, borrow=borrow)

    def estimate(data: Dataset) -> ValidityEstimate:
        bound = bind(builder, data, n_jobs)
        plan, splitting = plan_estimate(bound, method, n_repeats, n_folds, test_size, parts, root)
        return estimate_bound(bound, plan, splitting, n_jobs)

    return by_criterion(data, estimate)


def estimate_bound(
    bound: Bound, plan: Plan, splitting: Splitting, n_jobs: int | None
) -> ValidityEstimate:
    estimate, apparent, six, details = _core.estimate(bound.core, plan, splitting, n_jobs)
    if estimate is None:
        raise InputError(
            "too_few", "the criterion is constant in every held-out part: use fewer, larger parts"
        )
    method = plan.method
    n_repeats = plan.n_repeats
    held_out: HeldOut | _Deferred
    if details is None:
        held_out = _Deferred(bound, splitting, n_jobs)
    else:
        is_posterior, n_repeats, uncertainty, scores = details
        method = "posterior" if is_posterior else "blend"
        held_out = HeldOut(uncertainty, np.full(len(bound.used), np.nan))
        held_out.scores[bound.used] = scores
    return ValidityEstimate(
        estimate=estimate,
        apparent=apparent,
        method=method,
        n_people=bound.n_people,
        n_left_out=len(bound.used) - bound.n_people,
        n_repeats=n_repeats,
        seed=splitting.seed,
        _correlations=six,
        _held_out=held_out,
    )


class _Deferred:
    """Runs "auto" when its interval or scores are first asked for."""

    def __init__(self, bound: Bound, splitting: Splitting, n_jobs: int | None) -> None:
        self.bound: Bound | None = bound
        self.splitting = Splitting(splitting.seed, splitting.groups)
        self.n_jobs = n_jobs
        self.known: HeldOut | None = None

    def __call__(self) -> HeldOut:
        if self.known is not None:
            return self.known
        if self.bound is None:
            raise InputError(
                "no_data", "a pickle holds no data: ask for the interval first, or use 'auto'"
            )
        plan = make_plan("auto", None, None, None)
        plan.check_size(self.bound.n_people, ", to give an interval")
        if self.splitting.groups is not None:
            check_groups(plan, self.splitting.groups)
        found = estimate_bound(self.bound, plan, self.splitting, self.n_jobs)
        self.known = found._known()
        self.bound = None
        return self.known

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "bound": None}
