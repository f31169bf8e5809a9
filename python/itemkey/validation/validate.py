"""`validate`"""

import numpy as np
import pandas as pd

from .._arguments import RandomState, finite, seed, share, show, threads
from .._typing import Builder, Codes, MatrixLike, VectorLike
from ..builders.base import KeyBuilder
from ..data.roles import Roles
from ..errors import Argument, InputError, setting_error
from ..estimates.gain import incremental
from ..estimates.sample import Cut, Floats
from ..inputs.subgroups import stacked
from ..keys.key import Key
from . import prediction
from . import subgroups as by_group
from .background import background
from .drift import item_drift, score_drift
from .people import Cohort, applicants_cohort, applicants_dataset, hired_cohort
from .result import Validation
from .subjects import built, finished

SELECTION_RATIO = 0.3
"""The share who pass, where neither a share nor a cut is given."""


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
        A key that other people built, or a way of building one. A key's blank codes apply, and
        `Key.with_blank` adds more. A function takes `(X, y)` and returns a scorer: a function of
        `X` that gives each person's score, a `Key`, or a fitted regressor. See docs/simulating.md.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,), optional
        The criterion, which the key should predict. People who have none are left out. A dataset
        may hold it instead, and likewise the covariates, subgroups and groups.
    covariates : array or data frame of shape (n_people,) or (n_people, n_covariates), optional
        What the key must add to. Words and unordered categoricals are categories. It may instead
        name columns of `X`, which are then kept out of the key. Someone with a blank covariate or
        subgroup is left out of that figure only.
    subgroups : array or data frame of shape (n_people,) or (n_people, n_variables), optional
        Each person's group, such as their sex, or likewise names of columns. Several variables are
        taken one at a time, and each may have from 2 to 50 groups.
    reference : label or list of labels, optional
        The group that others are compared with. By default it is the largest or, for the impact
        ratio, the one with the highest pass rate among those with 30 people and 2% of the sample.
    cut : float, optional
        The lowest score that passes.
    selection_ratio : float, optional
        In place of a cut, the share who should pass: 0.3 by default. Everyone who ties at the cut
        passes too.
    success : float, optional
        The least criterion that counts as a success. By default, about half of the people succeed.
    criterion_reliability : float, optional
        The criterion's reliability among these people, to correct for its error. That comes before
        any correction for range, and a figure that would pass 1 is NaN.
    applicants : Dataset, array or data frame of shape (n_applicants, n_items), optional
        The responses of an unselected pool, with columns named as the subgroups are. Pass rates,
        impact and drift are then theirs, and the validity is corrected for restriction of range.
        If `X` holds every applicant, with a criterion only for those hired, give `X` here too.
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

    Notes
    -----
    The correction for range is Thorndike's Case II. It assumes that people were selected on this
    very score, and corrects too little if they were selected on something else. It also assumes
    that the criterion follows the same straight line below the cut as above it, with the same
    scatter. The people who were hired cannot show whether it does, and the limits allow only for
    sampling error. So the correction can err either way, and by more than its limits suggest.

    A report flags a shift from the norms whose whole interval lies beyond 0.2 SD. Among like people
    from `spi`, with 100 to 1,500 a year, that flagged something in at most 1% of 200 keys of 20
    items. With a builder, `validate` takes about 1.5 times the CPU time of `estimate_validity`, or
    3.5 with everything, on one thread with 135 items and 400 to 100,000 people.
    `python -m benches.validation FOLDER` gives these figures.

    It takes one criterion. A finished key's validity is the plain correlation among those whose
    sheets it would decide on. A built key's SD is larger among the people who built it; the folds
    show by how much, and the range correction takes that out. The gain's partial correlation is
    moved by the gap between the validity estimate and the held-out scores' own correlation, and a
    negative one counts only if the validity's interval is above 0.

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
    selection_ratio = _selection_ratio(selection_ratio, cut)
    if cut is not None and not isinstance(builder, Key | KeyBuilder):
        raise InputError("argument", Argument("cut"), " needs a key, or a builder that gives one")
    if criterion_reliability is not None and criterion_reliability != 1:
        share("criterion_reliability", criterion_reliability)
    roles = Roles(y, covariates=covariates, subgroups=subgroups, groups=groups)
    root = seed(random_state)
    n_jobs = threads(n_jobs)

    if isinstance(builder, Key):
        subject = finished(builder, X, roles, root)
    else:
        subject = built(builder, X, roles, root, n_jobs, applicants is not None)
    key = subject.key
    trial = subject.trial
    sample = trial.sample
    success = _success(sample.y, success)
    succeeded = (sample.y >= success).astype(float)

    hired = hired_cohort(subject, reference, applicants is not None)
    pool_data = trial.data
    applied = None
    sd_ratio = None
    if applicants is not None:
        pool_data = applicants_dataset(applicants, subject)
        applied = applicants_cohort(pool_data, subject, hired, reference)
        shrinkage = trial.folds().shrinkage
        sd_ratio = prediction.sd_ratio(sample, hired.scores, applied.scores, shrinkage)
    pool = applied or hired
    cut = _cut(pool, cut, selection_ratio)

    classification = None
    if np.isin(sample.y, [sample.y.min(), sample.y.max()]).all():
        classification = prediction.classification(sample, succeeded, hired.passed(cut))
    corrected = None
    if sd_ratio or criterion_reliability:
        corrected = prediction.corrected(trial.limits, criterion_reliability, sd_ratio)
    compared, tests = _by_subgroup(hired, applied, cut)
    return Validation(
        validity=trial.validity,
        scores=trial.validity.scores,
        key=key,
        selection_ratio=selection_ratio,
        cut=cut if key else None,
        pass_rate=pool.pass_rate(cut),
        success=success,
        base_rate=float(succeeded.mean()),
        expectancy=prediction.expectancy(sample, succeeded, np.sort(hired.scores) if key else None),
        classification=classification,
        incremental=incremental(trial) if trial.data.variables["covariates"] else None,
        subgroups=compared,
        cleary=tests,
        corrected=corrected,
        criterion_reliability=criterion_reliability,
        sd_ratio=sd_ratio[0] if sd_ratio else None,
        drift=score_drift(hired.norms, hired, applied) if hired.norms else None,
        item_drift=item_drift(key, pool_data, pool.used)
        if key and subject.builder is None
        else None,
        _background=background(subject, hired, applied, pool_data),
    )


def _selection_ratio(given: float | None, cut: float | None) -> float | None:
    """None if there is a cut."""
    if cut is None:
        return share("selection_ratio", SELECTION_RATIO if given is None else given)
    if given is not None:
        either = Argument("cut"), " or ", Argument("selection_ratio")
        raise InputError("argument", "give ", *either, ", not both")
    return None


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
    pool = applicants or hired
    tables = {}
    tests = {}
    for name, groups in hired.subgroups.items():
        predicted, tests[name] = by_group.prediction(hired.sample, groups)
        impact = None
        if name in pool.subgroups:
            impact = by_group.impact(pool.sample, pool.passed(cut), pool.subgroups[name])
        tables[name] = by_group.joined(predicted, impact, applicants is not None)
    return stacked(tables), stacked(tests)


def _success(y: Floats, given: float | None) -> float:
    """By default, the value that comes nearest to dividing people in half."""
    if given is None:
        values, counts = np.unique(y, return_counts=True)
        n_failing = counts.cumsum()[:-1]  # At each value but the lowest.
        return float(values[1:][np.abs(n_failing - len(y) / 2).argmin()])
    if not y.min() < finite("success", given) <= y.max():
        raise setting_error(
            "success",
            f"is {show(given)}, but the criterion runs from {show(y.min())} to {show(y.max())}, "
            "so everyone or nobody would succeed",
        )
    return float(given)
