"""Ways of scoring one test, side by side as in Claudy's tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from .. import _core
from .._arguments import RandomState, choice, seed, several
from .._display import Displayed
from .._typing import MatrixLike, VectorLike
from ..builders.binding import prepare
from ..builders.weighter import BIODATA, METHODS, OptionWeighter
from ..builders.weighting import FIXED
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import setting_error
from ..estimates.reliability import estimate_reliability, usual_split
from ..estimates.validity import estimate_validity
from . import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEARNED = ("guttman", "biserial", "proportion", "shrunk")
"""The methods that are compared by default, beside any fixed ones and any for biodata."""
SHARED = ("check", "blanks_are_omits", "equivalent_groups")
"""The parameters that say something of the data, and so hold for every method."""


@dataclass(frozen=True, repr=False, eq=False)
class ScoringComparison(Displayed):
    """What `compare_scoring` found.

    Attributes
    ----------
    table : DataFrame
        A row for each method. `reliability`, `effective_length` and `validity` are cross-validated,
        and `apparent_reliability`, `apparent_length` and `apparent_validity` are from the sample
        that gave the weights.
    skipped : dict of str to str
        The default methods that do not suit these data, and why.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    >>> comparison = ik.compare_scoring(weighter, exam.X, methods=["guttman"], random_state=0)
    >>> comparison.table.index.tolist(), comparison.skipped
    (['guttman', 'shrunk'], {})
    >>> figure = comparison.plot()
    """

    table: pd.DataFrame
    skipped: dict[str, str]

    def plot(self) -> "Figure":
        """Draw each method's cross-validated figures beside its apparent ones.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        return plots.methods(self.table)

    def _display(self) -> tuple[str, pd.DataFrame]:
        skipped = "".join(f"\nNot {method}: {why}" for method, why in self.skipped.items())
        return f"Scoring methods, apparent and cross-validated{skipped}", self.table.reset_index()


def compare_scoring(
    weighter: OptionWeighter,
    X: MatrixLike,
    y: VectorLike | None = None,
    *,
    methods: Iterable[str] | None = None,
    random_state: RandomState = None,
) -> ScoringComparison:
    """Compare ways of scoring one test, given the same answers, options and splits.

    Weights learned against rest scores are compared on reliability and, with a criterion, on
    validity. Weights learned against the criterion are compared on validity alone.

    Parameters
    ----------
    weighter : OptionWeighter
        Its method is always compared, and it lends the rest its declarations, and the `split` that
        `estimate_reliability` would give it.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,), optional
        A criterion.
    methods : list of str, optional
        Methods of `OptionWeighter`. By default, the usual ones that suit the data.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.

    Returns
    -------
    ScoringComparison
        A `table` with a row for each method, and `plot()`.

    References
    ----------
    Claudy, J. G. (1978). Biserial weights: A new approach to test item option weighting. Applied
    Psychological Measurement, 2, 25-30.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    >>> comparison = ik.compare_scoring(weighter, exam.X, random_state=0)
    >>> comparison.table[["apparent_reliability", "reliability"]].round(2)
                  apparent_reliability  reliability
    method
    number_right                  0.63         0.63
    formula                       0.62         0.62
    guttman                       0.72         0.68
    biserial                      0.71         0.68
    proportion                    0.62         0.60
    shrunk                        0.72         0.69
    """
    if not isinstance(weighter, OptionWeighter):
        problem = f"must be an OptionWeighter, not {type(weighter).__name__}"
        raise setting_error("weighter", problem)
    weighter, data = prepare(weighter, X, Roles(y))
    data.require_one_criterion()
    if methods is None:
        fixed = FIXED if data.items.answers else ()
        names = [*fixed, *LEARNED, *(BIODATA if weighter.needs_criterion() else ())]
    else:
        names = [choice("methods", name, METHODS) for name in several(methods)]
    root = seed(random_state)
    rows = {}
    skipped = {}
    split = None if weighter.needs_criterion() else usual_split(weighter)
    baseline = None
    if split and data.items.answers:  # like with like: both figures from the whole sample
        number_right = _like(weighter, "number_right")
        baseline = estimate_reliability(number_right, data, split=split, random_state=root).apparent
    for name in dict.fromkeys([*names, weighter.method]):
        try:
            rows[name] = _judge(_like(weighter, name), data, root, split, baseline)
        except ValueError as error:
            if methods is not None or name == weighter.method:
                raise
            skipped[name] = str(error)
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="method"))
    return ScoringComparison(table, skipped)


def _like(weighter: OptionWeighter, method: str) -> OptionWeighter:
    if method == weighter.method:
        return weighter
    shared = {name: getattr(weighter, name) for name in (*SHARED, "testlets")}
    if method in FIXED:
        return OptionWeighter(method, **shared)
    against = "criterion" if weighter.needs_criterion() else "rest"
    return OptionWeighter(method, **shared, against=against, omit=weighter.omit)


def _judge(
    weighter: OptionWeighter, data: Dataset, root: int, split: str | None, baseline: float | None
) -> dict[str, float]:
    """Without a `split`, on validity alone."""
    row = {}
    if split:
        fit = estimate_reliability(weighter, data, split=split, random_state=root)
        baseline = fit.baseline if baseline is None else baseline
        row = {
            "apparent_reliability": fit.apparent,
            "apparent_length": _core.effective_length(fit.apparent, baseline),
            "reliability": fit.estimate,
            "effective_length": fit.effective_length,
        }
    if data.criterion or not split:
        result = estimate_validity(weighter, data, random_state=root)
        row |= {"apparent_validity": result.apparent, "validity": result.estimate}
    return row
