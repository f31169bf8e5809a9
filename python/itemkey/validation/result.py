"""What `validate` finds."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from .._display import Displayed
from .._output import FilePath
from ..analysis import plots
from ..errors import InputError
from ..estimates.gain import Incremental
from ..estimates.sample import Floats, frame
from ..estimates.validity import ValidityEstimate
from ..keys.key import Key
from ..report.findings import Findings
from ..report.page import Report
from .background import Background
from .cuts import cuts_table
from .findings import validation_findings
from .prediction import LIMITS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Displayed):
    """What `validate` found. docs/validating.md is a tutorial.

    A figure that was not asked for is None. Columns that end in `low` and `high` are 95% limits.

    Attributes
    ----------
    validity : ValidityEstimate
        As from `estimate_validity` or, for a finished key, the plain correlation.
    scores : ndarray of shape (n_people,)
        Each person's z-score from a key built without them; NaN for anyone who was left out.
    key : Key or None
        The finished key, or the one that an `ItemSelector` or `OptionWeighter` built on everyone.
    selection_ratio : float or None
        The share who were to pass, unless a cut was given.
    cut : float or None
        The lowest score on `key` that passes: as it was given, or the highest that passes so many.
    pass_rate : float
        The share of the applicants who pass or, without any, of these people.
    success : float
        The least criterion that counts as a success.
    base_rate : float
        The share of everyone who succeeded.
    expectancy : DataFrame
        A row for each fifth of the scores, as nearly as ties allow: `mean_criterion`,
        `success_rate`, `low`, `high`, the `lowest_score`, and the `pass_rate` of a cut there.
    classification : DataFrame or None
        For a criterion of two values, the `auc` and, at the cut, the share of right decisions
        (`hit_rate`), the sensitivity, the specificity and the two predictive values.
    incremental : Incremental or None
        What the key adds to the covariates.
    subgroups : DataFrame or None
        A row for each group: `n`, and with limits `d`, `pass_rate`, `impact_ratio`, `validity` and
        `residual`. With applicants, the first three are for its `n_applicants`. `d` is the gap from
        the reference group's mean score, in SDs, and `residual` is how far the group's criterion
        lies above the regression line that all groups share.
    cleary : DataFrame or None
        F tests of whether the groups share one slope and then, given that, one intercept.
    corrected : DataFrame or None
        The validity, uncorrected and with each correction.
    criterion_reliability : float or None
        As it was given.
    sd_ratio : float or None
        The scores' SD among people like these, over their SD among the applicants.
    drift : DataFrame or None
        For a finished key with norms, the `n`, `mean` and `sd` of the norms, of these people and of
        any applicants, with each mean's `shift` from the norms, in their SDs.
    item_drift : DataFrame or None
        For a finished key, each item's `mean` points and `blank_rate` among the applicants, or else
        these people. `earlier_mean` is that of the norm group, and `shift` the change in SDs.
        Without norms, only a key that was built on ratings has them, from those who built it.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> found = ik.validate(ik.ItemSelector(10), people.X, people.y > 24)
    >>> round(found.auc, 2)
    0.72
    >>> report = found.report("validation.html")
    >>> found.plot().savefig("cuts.png")
    """

    validity: ValidityEstimate
    scores: Floats
    key: Key | None
    selection_ratio: float | None
    cut: float | None
    pass_rate: float
    success: float
    base_rate: float
    expectancy: pd.DataFrame
    classification: pd.DataFrame | None
    incremental: Incremental | None
    subgroups: pd.DataFrame | None
    cleary: pd.DataFrame | None
    corrected: pd.DataFrame | None
    criterion_reliability: float | None
    sd_ratio: float | None
    drift: pd.DataFrame | None
    item_drift: pd.DataFrame | None
    _background: Background

    @property
    def auc(self) -> float | None:
        """The chance that someone who succeeded outscores someone who did not.

        It is None unless the criterion has two values.
        """
        table = self.classification
        return None if table is None else float(table["estimate"]["auc"])

    @cached_property
    def cuts(self) -> pd.DataFrame | None:
        """What each possible cut on `key` would do, or None if there is no key.

        It has the `pass_rate`, and the `success_rate` of the `n` people with a criterion who pass.
        With subgroups it has the lowest `impact_ratio`, and the `variable` and `group` that have
        it. Pass rates and impact are the applicants', if there are any.
        """
        if self.cut is None:
            return None
        about = self._background
        return cuts_table(about.hired, about.applicants, self.success, self.cut)

    def plot(self) -> "Figure":
        """Draw the pass rate, the success rate and the impact ratio against the cut.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        if self.cuts is None or self.cut is None:
            raise InputError("argument", "cuts are on a key's scale, and this builder gives no key")
        return plots.cuts(self.cuts, self.cut)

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
        report = Report(findings_of(self))
        if path is not None:
            report.save(path)
        return report

    def _display(self) -> tuple[str, pd.DataFrame]:
        rows = {"validity": (self.validity.estimate, *self.validity.confidence_interval())}
        gain = self.incremental
        if gain:
            rows["gain in R squared"] = (gain.estimate, *gain.confidence_interval())
        top_fifth = self.expectancy[["success_rate", "low", "high"]].iloc[0]
        rows["success rate in the top fifth"] = tuple(top_fifth)
        if self.classification is not None:
            rows["AUC"] = tuple(self.classification.iloc[0])
        if self.corrected is not None:
            rows["corrected validity"] = tuple(self.corrected.iloc[-1])
        if self.drift is not None:
            rows["shift from the norms"] = tuple(self.drift[["shift", "low", "high"]].iloc[-1])
        table = frame(rows, "figure", LIMITS).reset_index()
        return f"What to expect among new people, from {self.validity.n_people:,}", table


def findings_of(found: Validation) -> Findings:
    return validation_findings(found, found._background)
