"""`validate`"""

import numpy as np
import pandas as pd

from .._arguments import RandomState, finite, seed, share, show, threads
from .._typing import Builder, Codes, MatrixLike, VectorLike
from ..builders.base import KeyBuilder
from ..data.roles import Roles
from ..errors import Argument, InputError
from ..estimates.gain import incremental
from ..estimates.sample import Cut, Floats
from ..inputs.subgroups import stacked
from ..keys.key import Key
from . import prediction
from . import subgroups as by_group
from .background import background
from .drift import item_drift, score_drift
from .people import Cohort, applicants_cohort, applicants_dataset, trials_cohort
from .result import Validation
from .subjects import built, finished

SELECTION_RATIO = 0.3


def validate(
    builder: Key | Builder,
    X: MatrixLike,
    y: VectorLike | None = None,
    *,
    covariates: VectorLike | MatrixLike | None = None,
    subgroups: VectorLike | MatrixLike | None = None,
    reference: Codes | None = None,
    cut: float | None = None,
    selection_ratio: float | None = None,
    success: float | None = None,
    criterion_reliability: float | None = None,
    applicants: MatrixLike | None = None,
    groups: VectorLike | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Work out the figures of a technical report, from people whom the key never saw.

    A finished key is judged as it is. With a builder, each person is scored by a key that was built
    without them. docs/validating.md is a tutorial.

    Parameters
    ----------
    builder : Key, ItemSelector, OptionWeighter, scikit-learn regressor or function
        A key that other people built, or a way of building one. A function takes `(X, y)` and
        returns a scorer: a function of `X` that gives each person's score, a `Key`, or a fitted
        regressor. See docs/simulating.md.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,), optional
        The criterion, which the key should predict. People who have none are left out. A dataset
        may hold it instead, and likewise the covariates, subgroups and groups.
    covariates : array or data frame of shape (n_people,) or (n_people, n_covariates), optional
        What the key must add to. Words and unordered categoricals are categories. It may instead
        name columns of `X`, which are then kept out of the key.
    subgroups : array or data frame of shape (n_people,) or (n_people, n_variables), optional
        Each person's group, such as their sex, or likewise names of columns. Several variables are
        taken one at a time.
    reference : label or list of labels, optional
        The group that others are compared with. By default it is the largest or, for the impact
        ratio, the one with the highest pass rate.
    cut : float, optional
        The lowest score that passes.
    selection_ratio : float, optional
        In place of a cut, the share who should pass: 0.3 by default. Everyone who ties at the cut
        passes too.
    success : float, optional
        The least criterion that counts as a success. By default, about half of the people succeed.
    criterion_reliability : float, optional
        The criterion's reliability among these people, to correct for its error.
    applicants : Dataset, array or data frame of shape (n_applicants, n_items), optional
        The responses of an unselected pool, with columns named as the subgroups are. Pass rates,
        impact and drift are then theirs, and the validity is corrected for restriction of range.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a site. A split keeps each group together,
        and every interval allows for them.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.
    n_jobs : int, optional
        The number of threads: by default `OMP_NUM_THREADS`, or every core. The result does not
        depend on it.

    Returns
    -------
    Validation
        The `validity`, an `expectancy` table and the other figures, with `report()`.

    References
    ----------
    Cleary, T. A. (1968). Journal of Educational Measurement, 5, 115-124.

    Sackett, P. R., and Yang, H. (2000). Journal of Applied Psychology, 85, 112-118.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> found = ik.validate(ik.ItemSelector(10), people.X, people.y, subgroups=["a", "b"] * 150)
    >>> found.expectancy["success_rate"].round(2).to_dict()
    {'top': 0.71, 'second': 0.42, 'middle': 0.39, 'fourth': 0.28, 'bottom': 0.22}
    >>> found.subgroups["pass_rate"].round(2).to_dict()
    {'a': 0.35, 'b': 0.31}

    A finished key is judged on new people, at the cut that is in use.

    >>> key = ik.ItemSelector(10).fit(people.X[:150], people.y[:150]).key_
    >>> found = ik.validate(key, people.X[150:], people.y[150:], cut=32)
    >>> found.validity.method, found.cuts.columns.tolist()
    ('external', ['pass_rate', 'n', 'success_rate', 'low', 'high'])
    """
    if cut is not None and selection_ratio is not None:
        both = Argument("cut"), " or ", Argument("selection_ratio")
        raise InputError("argument", "give ", *both, ", not both")
    if cut is None:
        wanted = SELECTION_RATIO if selection_ratio is None else selection_ratio
        selection_ratio = share("selection_ratio", wanted)
    reliability = criterion_reliability
    if reliability is not None and reliability != 1:
        share("criterion_reliability", reliability)
    roles = Roles(y, covariates=covariates, subgroups=subgroups, groups=groups)
    root = seed(random_state)
    n_jobs = threads(n_jobs)
    if cut is not None and not isinstance(builder, Key | KeyBuilder):
        raise InputError("argument", Argument("cut"), " needs a key, or a builder that gives one")
    if isinstance(builder, Key):
        subject = finished(builder, X, roles, root)
    else:
        subject = built(builder, X, roles, root, n_jobs, applicants is not None)
    trial, key = subject.trial, subject.key
    data, sample = trial.data, trial.sample
    success = _success(sample.y, success)
    succeeded = (sample.y >= success).astype(float)

    hired = trials_cohort(subject, reference, applicants is not None)
    pool = ratio = None
    pool_data, in_pool = data, trial.used
    if applicants is not None:
        assert subject.score is not None
        pool_data = applicants_dataset(applicants, subject)
        scores = subject.score(pool_data)
        pool = applicants_cohort(pool_data, scores, hired, reference)
        in_pool = ~np.isnan(scores)
        ratio = prediction.sd_ratio(sample, hired.scores, pool.scores, trial.folds().shrinkage)
    cut = _cut(pool or hired, cut, selection_ratio)

    classification = corrected = None
    if np.isin(sample.y, [sample.y.min(), sample.y.max()]).all():
        classification = prediction.classification(sample, succeeded, hired.passed(cut))
    if ratio or reliability:
        corrected = prediction.corrected(trial.limits, reliability, ratio)
    compared, tests = _by_subgroup(hired, pool, cut)
    return Validation(
        validity=trial.validity,
        scores=trial.validity.scores,
        key=key,
        selection_ratio=selection_ratio,
        cut=cut if key else None,
        pass_rate=(pool or hired).pass_rate(cut),
        success=success,
        base_rate=float(succeeded.mean()),
        expectancy=prediction.expectancy(sample, succeeded, np.sort(hired.scores) if key else None),
        classification=classification,
        incremental=incremental(trial) if data.variables["covariates"] else None,
        subgroups=compared,
        cleary=tests,
        corrected=corrected,
        criterion_reliability=reliability,
        sd_ratio=ratio[0] if ratio else None,
        drift=score_drift(hired.norms, hired, pool) if hired.norms else None,
        item_drift=item_drift(key, pool_data, in_pool) if key and subject.builder is None else None,
        _background=background(subject, hired, pool, pool_data),
    )


def _cut(pool: Cohort, given: float | None, selection_ratio: float | None) -> float:
    if selection_ratio is not None:
        return Cut.of_top(np.sort(pool.scores), selection_ratio).score
    cut = finite("cut", given)
    if not pool.n_passing(cut):
        scores = f"the scores run from {pool.scores.min():g} to {pool.scores.max():g}"
        raise InputError("argument", Argument("cut", given), f" passes nobody: {scores}")
    return cut


def _by_subgroup(
    hired: Cohort, applicants: Cohort | None, cut: float
) -> tuple[pd.DataFrame, pd.DataFrame] | tuple[None, None]:
    """The table of the groups, and Cleary's tests."""
    if not hired.subgroups:
        return None, None
    pool, tables, tests = applicants or hired, {}, {}
    for name, groups in hired.subgroups.items():
        predicted, tests[name] = by_group.prediction(hired.sample, groups)
        impact = None
        if name in pool.subgroups:
            impact = by_group.impact(pool.sample, pool.passed(cut), pool.subgroups[name])
        tables[name] = by_group.joined(predicted, impact, applicants is not None)
    return stacked(tables), stacked(tests)


def _success(y: Floats, given: float | None) -> float:
    if given is None:
        values, counts = np.unique(y, return_counts=True)
        return float(values[1 + np.abs(counts.cumsum()[:-1] - len(y) / 2).argmin()])
    if not y.min() < finite("success", given) <= y.max():
        raise ValueError(
            f"success is {show(given)}, but the criterion runs from {show(y.min())} to "
            f"{show(y.max())}, so everyone or nobody would succeed"
        )
    return float(given)
