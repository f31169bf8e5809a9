"""How reliable a learned key will be among new people."""

import math
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .. import _core
from .._arguments import RandomState, choice, finite, normal_quantile, seed, threads
from .._display import Displayed, figures
from .._typing import Builder, MatrixLike, PerItem, VectorLike
from ..builders.base import KeyBuilder
from ..builders.binding import Bound, bind, prepare
from ..builders.weighter import CLAUDYS_METHODS, OptionWeighter
from ..data.dataset import Dataset
from ..data.division import BY_ITEMS, CLAUDYS, PATTERNS, by_item, spelled_out
from ..data.roles import Roles
from ..errors import InputError
from .plans import USUAL_FOLDS, declared_groups, plan_estimate
from .several import by_criterion

LEAST_FOLD = 3
"""People in each of the default folds."""


@dataclass(frozen=True, repr=False)
class ReliabilityEstimate(Displayed):
    """What `estimate_reliability` found.

    Attributes
    ----------
    estimate : float
        The reliability among people who did not build the key.
    apparent : float
        The same among the people who did, which is too high.
    baseline : float
        The reliability of number right or, without right answers, of the options' order. It is NaN
        unless the builder is an `OptionWeighter`.
    effective_length : float
        How many times longer the baseline's test would have to be to reach `estimate`.
    n_people : int
        How many people were used.
    n_left_out : int
        How many more answered nothing, or lacked a criterion that the key needs.
    n_folds : int
        How many folds were used.
    seed : int
        As `random_state`, this gives the same result again.
    is_split_half : bool
        Whether the test was divided into two halves, rather than into its items and testlets.
    testlets : dict
        For each item in a testlet, the testlet's name. They are those declared, or else those found
        among everyone, though each fold finds its own.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    >>> result = ik.estimate_reliability(weighter, exam.X, random_state=0)
    >>> print("{:.2f} to {:.2f}".format(*result.confidence_interval()))
    0.62 to 0.74
    """

    estimate: float
    apparent: float
    baseline: float
    effective_length: float
    n_people: int
    n_left_out: int
    n_folds: int
    seed: int
    is_split_half: bool
    testlets: dict[Hashable, str] = field(hash=False)
    _uncertainty: list[float] = field(compare=False)

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Give limits for the key's true reliability, by a jackknife of the held-out people.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        low, high : float
            The lower and upper limits.
        """
        return _core.reliability_limits(self._uncertainty, normal_quantile(level))

    def _display(self) -> tuple[str, pd.DataFrame]:
        names = ("estimate", "apparent", "baseline", "effective_length")
        kind = "split-half reliability" if self.is_split_half else "reliability"
        title = f"Cross-validated {kind}: {self.n_people:,} people"
        if self.testlets:
            title += f"\nTestlets, each kept whole: {spelled_out(self.testlets)}"
        return title, figures(**{name: getattr(self, name) for name in names})


def effective_length(reliability: float, baseline: float) -> float:
    """Find how many times longer a test must be to reach a given reliability.

    This is Spearman and Brown's formula, solved for the length.

    Parameters
    ----------
    reliability : float
        The reliability to reach, from 0 to below 1.
    baseline : float
        The test's reliability as it is, between 0 and 1.

    Returns
    -------
    float
        The multiple of the test's length.

    References
    ----------
    Claudy, J. G. (1978). Biserial weights: A new approach to test item option weighting. Applied
    Psychological Measurement, 2, 25-30.

    Examples
    --------
    >>> import itemkey as ik
    >>> round(ik.effective_length(0.81, baseline=0.74), 2)
    1.5
    """
    length = _core.effective_length(
        finite("reliability", reliability), finite("baseline", baseline)
    )
    if math.isnan(length):
        raise InputError(
            "argument",
            "an effective length needs a reliability from 0 to below 1 and a baseline between "
            f"0 and 1, not {reliability} and {baseline}",
        )
    return length


def default_folds(n_people: int) -> int:
    return max(min(USUAL_FOLDS, n_people // LEAST_FOLD), 2)


def usual_split(builder: object) -> str:
    is_claudys = isinstance(builder, OptionWeighter) and builder.method in CLAUDYS_METHODS
    return CLAUDYS if is_claudys else BY_ITEMS


def estimate_reliability(
    weighter: Builder,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    *,
    n_folds: int | None = None,
    n_repeats: int | None = None,
    parts: MatrixLike | VectorLike | None = None,
    groups: VectorLike | None = None,
    split: str = "auto",
    content: PerItem | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> ReliabilityEstimate:
    """Estimate the reliability of a key among new people, by cross-validation.

    The people are split into folds, and each fold is scored by a key built on the others. The
    items of a testlet count as one question. docs/methods.md gives the formulas.

    Parameters
    ----------
    weighter : OptionWeighter, ItemSelector or function
        The way of building a key. A function takes `(X, y)` and returns a scorer: a function of `X`
        that gives each person's score, or scores of shape (n_people, n_items). See
        docs/simulating.md.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        A criterion, for a builder that needs one. Several give a `ByCriterion` of results.
    n_folds : int, optional
        By default there are ten folds, or fewer for a few people or groups.
    n_repeats : int, optional
        How many random splits to average: 1 by default.
    parts : array of shape (n_people,) or (n_repeats, n_people), optional
        Your own splits, giving each person's fold from 0.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a family or a site. A split keeps each
        group together.
    split : {"auto", "items", "1-2-2-1", "odd-even"}
        "items" compares every item or testlet with the others, so their order does not matter. The
        last two are patterns that deal them into halves, and keep only declared testlets whole.
        "auto" is "1-2-2-1" for the methods of Claudy's paper, and otherwise "items".
    content : sequence of shape (n_items,), or mapping by item, optional
        Each item's content area. What an area's items share then counts as true score.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.
    n_jobs : int, optional
        The number of threads: by default `OMP_NUM_THREADS`, or every core. The result does not
        depend on it.

    Returns
    -------
    ReliabilityEstimate
        The `estimate` beside the `apparent` reliability and the `baseline`, with
        `confidence_interval()`.

    Notes
    -----
    Content areas count only if each has two questions. In a test of several forms, halves are dealt
    in order of the options' counts, among items that the same people saw. Where a function gives
    only totals, the score on some items is the total with the other answers held constant, which is
    exact for any scorer that adds up its items.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    >>> result = ik.estimate_reliability(weighter, exam.X, random_state=0)
    >>> round(result.baseline, 2), round(result.estimate, 2), round(result.apparent, 2)
    (0.63, 0.69, 0.72)
    """
    n_jobs = threads(n_jobs)
    root = seed(random_state)
    split = choice("split", split, ("auto", *PATTERNS))
    split = usual_split(weighter) if split == "auto" else split
    ignores_y = isinstance(weighter, KeyBuilder) and not weighter.needs_criterion()
    roles = Roles(None if ignores_y else y, groups=groups)
    weighter, data = prepare(weighter, X, roles, n_jobs, borrow=True)

    def estimate(data: Dataset) -> ReliabilityEstimate:
        bound = bind(weighter, data, n_jobs, split, content)
        return _estimate_bound(bound, n_folds, n_repeats, parts, root, n_jobs)

    return by_criterion(data.judging(None) if ignores_y else data, estimate)


def _estimate_bound(
    bound: Bound,
    n_folds: int | None,
    n_repeats: int | None,
    parts: Any,
    root: int,
    n_jobs: int | None,
) -> ReliabilityEstimate:
    if n_folds is None and parts is None:
        n_folds = default_folds(bound.n_people)
        groups = declared_groups(bound.data, bound.used)
        if groups is not None:
            n_folds = max(min(n_folds, int(groups.max()) + 1), 2)
    plan, splitting = plan_estimate(bound, "kfold", n_repeats, n_folds, None, parts, root)
    division = bound.division
    assert division is not None
    estimate, baseline, apparent, uncertainty, found = _core.cross_reliability(
        bound.core, bound.rows, division, plan, splitting, n_jobs
    )
    length = _core.effective_length(estimate, baseline)
    if math.isnan(length) and not math.isnan(baseline):
        message = f"reliabilities of {estimate:.3f} and {baseline:.3f} give a NaN length"
        warnings.warn(message, stacklevel=5)
    return ReliabilityEstimate(
        estimate=estimate,
        apparent=apparent,
        baseline=baseline,
        effective_length=length,
        n_people=bound.n_people,
        n_left_out=len(bound.used) - bound.n_people,
        n_folds=plan.n_folds,
        seed=splitting.seed,
        is_split_half=bool(division.pattern),
        testlets=by_item(bound.data.codebook.names, division.labels, found),
        _uncertainty=uncertainty,
    )
