"""`validate`, and what it finds."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import _core
from .._arguments import RandomState, finite, seed, share, show, threads
from .._display import Displayed
from .._output import FilePath
from .._typing import Builder, Codes, MatrixLike, VectorLike
from ..builders.base import KeyBuilder
from ..builders.binding import bind, prepare, responses_of
from ..builders.foreign import final_scores
from ..data.roles import Roles
from ..estimates.plans import plan_estimate
from ..estimates.validity import ValidityEstimate, estimate_bound
from ..inputs.subgroups import divide, stacked
from ..keys.key import Key
from ..report.methods import building, is_learned
from ..report.page import Report
from ..report.validating import validation_findings
from . import prediction
from .folds import Folds
from .sample import Cut, Floats, Sample, frame
from .subgroups import compare


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Displayed):
    """What `validate` found. docs/validating.md defines each figure.

    A figure that was not asked for is None. Columns that end in `low` and `high` are 95% limits.

    Attributes
    ----------
    validity : ValidityEstimate
        As from `estimate_validity`.
    scores : ndarray of shape (n_people,)
        Each person's z-score from a key built without them; NaN for anyone who was left out.
    key : Key or None
        The key built on everyone, if the builder is an `ItemSelector` or an `OptionWeighter`.
    selection_ratio : float
        The share of these people who were to pass.
    cut : float or None
        The highest cut on `key` that passes that many. People who score just that pass.
    pass_rate : float
        The share who do pass, which ties at the cut make larger. Every rate is for this share.
    success : float
        The least criterion that counts as a success.
    base_rate : float
        The share of everyone who succeeded.
    expectancy : DataFrame
        A row for each fifth of the scores, as nearly as ties allow: `mean_criterion`,
        `success_rate`, `low`, `high`, the `lowest_score`, and the `pass_rate` of a cut there.
    classification : DataFrame or None
        For a criterion of two values, the AUC and the hit rates at the cut.
    incremental : Incremental or None
        What the key adds to the covariates.
    subgroups : DataFrame or None
        A row for each group: `n`, and with limits `d`, `pass_rate`, `impact_ratio`, `validity` and
        `residual`.
    cleary : DataFrame or None
        F tests of whether the groups share one slope and one intercept.
    corrected : DataFrame or None
        The validity, uncorrected and with each correction.
    criterion_reliability : float or None
        As it was given.
    sd_ratio : float or None
        The scores' SD among people like these, over their SD among the applicants.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> found = ik.validate(ik.ItemSelector(10), people.X, people.y > 24)
    >>> round(found.auc, 2)
    0.8
    >>> report = found.report("validation.html")
    """

    validity: ValidityEstimate
    scores: Floats
    key: Key | None
    selection_ratio: float
    cut: float | None
    pass_rate: float
    success: float
    base_rate: float
    expectancy: pd.DataFrame
    classification: pd.DataFrame | None
    incremental: prediction.Incremental | None
    subgroups: pd.DataFrame | None
    cleary: pd.DataFrame | None
    corrected: pd.DataFrame | None
    criterion_reliability: float | None
    sd_ratio: float | None
    _criterion: Hashable
    _building: str
    _is_learned: bool
    _key_scores: Floats | None

    @property
    def auc(self) -> float | None:
        """The chance that someone who succeeded outscores someone who did not.

        It is None unless the criterion has two values.
        """
        table = self.classification
        return None if table is None else float(table["estimate"]["auc"])

    def report(self, path: FilePath | None = None) -> Report:
        """Put all these figures on one page. This needs the `report` extra.

        Parameters
        ----------
        path : str or path, optional
            An HTML file to save the page in.

        Returns
        -------
        Report
            It shows itself in a notebook.
        """
        report = Report(validation_findings(self))
        if path is not None:
            report.save(path)
        return report

    def _display(self) -> tuple[str, pd.DataFrame]:
        rows = {"validity": (self.validity.estimate, *self.validity.confidence_interval())}
        if gain := self.incremental:
            rows["gain in R squared"] = (gain.estimate, *gain.confidence_interval())
        rows["success rate in the top fifth"] = tuple(self.expectancy.iloc[0, 1:4])
        if self.classification is not None:
            rows["AUC"] = tuple(self.classification.iloc[0])
        if self.corrected is not None:
            rows["corrected validity"] = tuple(self.corrected.iloc[-1])
        table = frame(rows, "figure", prediction.LIMITS).reset_index()
        return f"What to expect among new people, from {self.validity.n_people:,}", table


def validate(
    builder: Builder,
    X: MatrixLike,
    y: VectorLike | None = None,
    *,
    covariates: VectorLike | MatrixLike | None = None,
    subgroups: VectorLike | MatrixLike | None = None,
    reference: Codes | None = None,
    selection_ratio: float = 0.3,
    success: float | None = None,
    criterion_reliability: float | None = None,
    applicants: MatrixLike | None = None,
    groups: VectorLike | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Work out the figures of a technical report, from people whom the key never saw.

    Each person is scored by a key that was built without them. docs/validating.md is a tutorial.

    Parameters
    ----------
    builder : ItemSelector, OptionWeighter, scikit-learn regressor or function
        The way of building a key. A function takes `(X, y)` and returns a scorer: a function of `X`
        that gives each person's score, a `Key`, or a fitted regressor. See docs/simulating.md.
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
    selection_ratio : float
        The share of these people who should pass. Everyone who ties at the cut passes too.
    success : float, optional
        The least criterion that counts as a success. By default, about half of the people succeed.
    criterion_reliability : float, optional
        The criterion's reliability among these people, to correct for its error.
    applicants : array or data frame of shape (n_applicants, n_items), optional
        The responses of an unselected pool, to correct for restriction of range.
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
    {'top': 0.84, 'second': 0.6, 'middle': 0.44, 'fourth': 0.22, 'bottom': 0.11}
    >>> found.subgroups["pass_rate"].round(2).to_dict()
    {'a': 0.39, 'b': 0.33}
    """
    selection_ratio, n_jobs = share("selection_ratio", selection_ratio), threads(n_jobs)
    reliability = criterion_reliability
    if reliability is not None and reliability != 1:
        share("criterion_reliability", reliability)
    roles = Roles(y, covariates=covariates, subgroups=subgroups, groups=groups)
    builder, data = prepare(builder, X, roles, n_jobs, borrow=True)
    data.require_one_criterion()
    bound = bind(builder, data, n_jobs)
    if bound.y is None or data.criterion is None:
        raise ValueError("validate needs a criterion, but y is None")
    plan, splitting = plan_estimate(bound, "auto", None, None, None, None, seed(random_state))
    known, used = bound.y[bound.used], bound.used
    success = _success(known, success)
    divisions = divide(data.variables["subgroups"], used, reference)
    others = {str(each.name): each.predictors(used) for each in data.variables["covariates"]}

    validity = estimate_bound(bound, plan, splitting, n_jobs)
    estimate = validity.estimate, *validity.confidence_interval()
    # Each person's criterion also moves everyone else's key. That doubles a figure's variance if
    # keys from different people are unrelated, and adds nothing if they agree.
    overlap = float(np.clip(np.mean((validity._six or ())[3:]), 0, 1))
    # Rounded, so that rounding error breaks no ties.
    sample = Sample(validity.scores[used].round(10), known, splitting.groups, 2 - overlap)
    key = own = None
    if isinstance(builder, KeyBuilder):
        fitted = clone(builder).fit(data)
        key, own = fitted.key_, np.sort(fitted._totals(data)[0][used].round(10))
    cut = Cut.of_top(sample.ranked if own is None else own, selection_ratio)
    succeeded, passed = (known >= success).astype(float), sample.top(cut.pass_rate)
    gain = ratio = classification = compared = tests = corrected = None
    if others or applicants is not None:
        folds = Folds(_core.fold_scores(bound.core, splitting, n_jobs))
    if others:
        gain = prediction.incremental(sample, folds, others, estimate)
    if applicants is not None:
        if own is None:
            ours, theirs = final_scores(builder, responses_of(data), bound.rows, known, applicants)
        else:
            scores, answered, _ = fitted._admitting(applicants)
            ours, theirs = own, scores[answered > 0]
        ratio = prediction.sd_ratio(sample, ours, theirs, folds.shrinkage)
    if ratio or reliability:
        corrected = prediction.corrected(estimate, reliability, ratio)
    if np.isin(known, [known.min(), known.max()]).all():
        classification = prediction.classification(sample, succeeded, passed)
    if divisions:
        both = {name: compare(sample, passed, each) for name, each in divisions.items()}
        compared, tests = (stacked({name: both[name][part] for name in both}) for part in (0, 1))
    return Validation(
        validity=validity,
        scores=validity.scores,
        key=key,
        selection_ratio=selection_ratio,
        cut=None if key is None else cut.score,
        pass_rate=cut.pass_rate,
        success=success,
        base_rate=float(succeeded.mean()),
        expectancy=prediction.expectancy(sample, succeeded, own),
        classification=classification,
        incremental=gain,
        subgroups=compared,
        cleary=tests,
        corrected=corrected,
        criterion_reliability=reliability,
        sd_ratio=ratio[0] if ratio else None,
        _criterion=data.criterion.name,
        _building=building(builder),
        _is_learned=is_learned(builder),
        _key_scores=own,
    )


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
