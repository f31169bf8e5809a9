"""A fixed key's internal consistency: split-half, alpha, omega and the standard error."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtri

from .. import _core
from .._arguments import choice, share, show
from .._display import Displayed, figures
from .._typing import MatrixLike, PerItem
from ..data.division import HALVES, Division, by_item, divide, spelled_out
from ..errors import InputError, setting_error
from ..keys.key import Key
from ..keys.layout import Located
from ..keys.norms import Scored
from ..keys.scale import ScaleKey
from .by_form import reliability_by_form
from .decisions import Decisions, decisions_at

FIGURES = ("split_half", "alpha", "omega", "sem")
LEAST_COMPACTED = 50_000
"""Responses. Fewer stay in the processor's cache as they are."""


@dataclass(frozen=True, repr=False)
class Reliability(Displayed):
    """What `reliability` found, for a key of one scale.

    Attributes
    ----------
    split_half : float
        The correlation of the half scores, stepped up by Spearman and Brown's formula.
    alpha : float
        Cronbach's alpha.
    sem : float
        The standard error of measurement: the scores' SD times the root of 1 - alpha. With
        testlets or hand-marked items, a reliability that allows for them takes alpha's place. On
        ratings it is for a sheet without blanks.
    n_people : int
        How many people were used.
    n_items : int
        The length of the key.
    n_left_out : int
        How many more people answered nothing.
    forms : DataFrame or None
        For a key with forms, a row for each: `n_people`, `n_items`, `mean`, `split_half`, `alpha`
        and `sem`, all on the common scale.
    omega : float
        McDonald's omega, from one factor. It is NaN for under three items, and with forms.
    testlets : dict
        For each item in a testlet, the testlet's name. They are the key's, or else a dataset's, or
        else in an exam those that these people show. Alpha and omega take no account of them.
    cut : float or None
        The lowest score that passes, if one was given. The next three need it.
    pass_rate : float or None
        The share of these people who pass.
    decision_consistency : float or None
        The share who would get the same decision on a parallel test.
    decision_accuracy : float or None
        The share whose decision is the one that their true score deserves.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> key = ik.OptionWeighter("number_right", answers=exam.answers, blank=0).fit(exam.X).key_
    >>> found = ik.reliability(key, exam.X)
    >>> round(found.split_half, 2), round(found.alpha, 2), round(found.sem, 2)
    (0.63, 0.62, 2.01)
    >>> [round(limit, 2) for limit in found.confidence_interval()], round(found.omega, 2)
    ([0.57, 0.67], 0.63)
    """

    split_half: float
    alpha: float
    sem: float
    n_people: int
    n_items: int
    n_left_out: int
    forms: pd.DataFrame | None = field(default=None, compare=False)
    omega: float = field(default=math.nan, compare=False)
    testlets: dict[Hashable, str] = field(default_factory=dict, compare=False)
    cut: float | None = None
    pass_rate: float | None = None
    decision_consistency: float | None = None
    decision_accuracy: float | None = None

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Give Feldt's limits for alpha, as R's psych does. They are narrow for very skewed items.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        low, high : float
            The lower and upper limits. They are NaN for a key with forms.
        """
        tail = (1 - share("level", level)) / 2
        if self.forms is not None:
            return math.nan, math.nan
        df_people = self.n_people - 1
        df_error = df_people * (self.n_items - 1)
        low, high = 1 - (1 - self.alpha) * fdtri(df_people, df_error, [1 - tail, tail])
        return float(low), float(high)

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"Reliability of {self.n_items} items among {self.n_people:,} people"
        if self.forms is not None and len(self.forms):
            return f"{title}: alpha {self.alpha:.4f}", self.forms.reset_index()
        if self.testlets:
            title += f"\nTestlets, each kept whole in sem: {spelled_out(self.testlets)}"
        names = FIGURES if self.cut is None else (*FIGURES, *Decisions._fields)
        return title, figures(**{name: getattr(self, name) for name in names})


class _ScaleFigures(NamedTuple):
    reliability: Reliability
    mean: float
    sd: float

    def row(self, has_cut: bool) -> dict[str, object]:
        found = self.reliability
        counts = {"n_people": found.n_people, "n_items": found.n_items}
        names = (*FIGURES, *Decisions._fields) if has_cut else FIGURES
        return counts | {"mean": self.mean, "sd": self.sd} | {n: getattr(found, n) for n in names}


@dataclass(frozen=True, repr=False, eq=False)
class ScaleReliabilities(Displayed):
    """What `reliability` found, for a key of several scales.

    `result[name]` is one scale's `Reliability`.

    Attributes
    ----------
    table : DataFrame
        A row for each scale: `n_people`, `n_items`, `mean`, `sd`, `split_half`, `alpha`, `omega`
        and `sem`. With a cut, also the figures of `Reliability` for that.
    correlations : DataFrame of shape (n_scales, n_scales)
        The correlations of the scales' scores.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [4, 4, 1, 2], "c": [2, 1, 4, 4]})
    >>> key = ik.Key.from_signs({"one": ["a", "-b"], "two": ["a", "c"]}, scale=(1, 4))
    >>> ik.reliability(key, X).alpha.round(2).to_dict()
    {'one': 0.87, 'two': 0.87}
    """

    _scales: dict[str, _ScaleFigures]
    _correlations: NDArray[np.float64]
    _has_cut: bool

    def __getitem__(self, scale: str) -> Reliability:
        return self._scales[scale].reliability

    # Pandas takes longer to make a table than the core does to fill it, so each waits for its use.
    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [scale.row(self._has_cut) for scale in self._scales.values()]
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return pd.DataFrame(columns, self._index(), copy=False)

    @cached_property
    def correlations(self) -> pd.DataFrame:
        index = self._index()
        return pd.DataFrame(self._correlations, index, index.rename(None))

    @property
    def alpha(self) -> pd.Series:
        """Each scale's alpha."""
        return self._column("alpha")

    @property
    def omega(self) -> pd.Series:
        """Each scale's omega."""
        return self._column("omega")

    def _index(self) -> pd.Index:
        return pd.Index(list(self._scales), name="scale")

    def _column(self, figure: str) -> pd.Series:
        values = np.array([getattr(self[name], figure) for name in self._scales])
        return pd.Series(values, self._index(), name=figure, copy=False)

    @property
    def corrected(self) -> pd.DataFrame:
        """The correlations over the roots of both alphas, as if the scales had no error.

        Items that two scales share inflate them.
        """
        roots = np.sqrt(self.alpha.where(self.alpha > 0).to_numpy())
        return self.correlations.div(np.outer(roots, roots)).mask(np.eye(len(roots), dtype=bool), 1)

    def _display(self) -> tuple[str, pd.DataFrame]:
        table = pd.concat([self.table, self.correlations], axis=1)
        return "Scales, and their correlations", table.reset_index(allow_duplicates=True)


def reliability(
    key: Key,
    X: MatrixLike,
    *,
    cut: float | Mapping[str, float] | None = None,
    split: str = "1-2-2-1",
    content: PerItem | None = None,
    blanks_are_omits: bool = False,
) -> Reliability | ScaleReliabilities:
    """Find how consistently a fixed key scores people.

    Among the people who built the key, the figures are too high: use `estimate_reliability` there.

    Parameters
    ----------
    key : Key
        A builder's `key_`, or an existing key.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses. People who answered nothing are left out.
    cut : float, or mapping of those by scale, optional
        The lowest score that passes, for the consistency of the decisions.
    split : {"1-2-2-1", "odd-even"}
        The pattern in which items are dealt into two halves.
    content : sequence in the key's order, or mapping by item or from area to items, optional
        Each item's content area. Each area is then divided between the halves.
    blanks_are_omits : bool
        Says that everyone saw every item of a test with right answers, though the blanks suggest
        that people had different booklets.

    Returns
    -------
    Reliability or ScaleReliabilities
        The split-half reliability, alpha, omega and the standard error of measurement, by scale if
        the key has scales. For a key with forms, the figures are those of an average form, and
        `forms` has each one's.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [4, 4, 1, 2], "c": [2, 1, 4, 4]})
    >>> key = ik.Key.from_signs(["a", "-b", "c"], scale=(1, 4))
    >>> round(ik.reliability(key, X).alpha, 2)
    0.93
    """
    if not isinstance(key, Key):
        problem = f"must be a Key, such as a builder's key_, not {type(key).__name__}"
        raise setting_error("key", problem)
    split = choice("split", split, HALVES)
    cuts = key.scale_set.cuts(cut)
    scales = {}
    scores = []
    for name, located in _compacted(key.scale_set.locate(X)).items():
        scale = key.scale_set.by_name[name]
        scored = scale.score_group(located, True, blanks_are_omits)
        used = _used(scored)
        if np.count_nonzero(used) < 3 or len(key.scale_set.layout.items) < 2:
            where = f" on the scale {show(name)}" if name else ""
            raise InputError("too_few", f"a reliability needs at least 2 items and 3 people{where}")
        division = divide(scale.layout.items, split, content, scale.testlets(located))
        found = _of_scale(scale, located, scored, used, division, cuts.get(name), name)
        if not name:
            return found
        of_used = scored.scores[used] if found.n_left_out else scored.scores
        scales[name] = _ScaleFigures(found, *_core.mean_and_sd(of_used))
        scores.append(np.where(used, scored.scores, np.nan) if found.n_left_out else of_used)
    correlations = np.empty((len(scales), len(scales)))
    _core.Packed(np.array(scores).T, [], False, None).correlations(correlations)
    return ScaleReliabilities(scales, correlations, cut is not None)


def _compacted(scales: dict[str, Located]) -> dict[str, Located]:
    """A reliability reads each response several times, and bytes are quicker to read."""
    table = next(iter(scales.values())).table
    n_read = sum(len(located.columns) for located in scales.values())
    if n_read < table.n_items or table.values.size < LEAST_COMPACTED:
        return scales
    table = table.compact()
    return {name: located._replace(table=table) for name, located in scales.items()}


def _used(scored: Scored) -> NDArray[np.bool_]:
    """Who answered anything, and as much as the key asks for."""
    used = scored.answered > 0
    if scored.answered.min() >= scored.min_answered * scored.n_items:
        return used
    return used & scored.has_score


def _of_scale(
    scale: ScaleKey,
    located: Located,
    scored: Scored,
    used: NDArray[np.bool_],
    division: Division,
    cut: float | None,
    name: str,
) -> Reliability:
    items = scale.layout.items
    forms = None
    found: Sequence[Sequence[int]] = ()
    if scale.layout.design:
        split_half, alpha, sem, forms = reliability_by_form(scale, located, scored, division)
        omega = math.nan
    else:
        figures = scale.reliability(located, used, division, scored.answered)
        split_half, alpha, sem, omega, found = figures
    if math.isnan(alpha):
        if not name:
            problem = "everyone has the same score, so the test has no reliability"
            raise InputError("constant", problem)
        split_half = math.nan
    decisions = Decisions()
    if cut is not None:
        share_true = 1 - sem**2 / scored.scores[used].var(ddof=1)
        decided = scored.scores[used & scored.issued]
        decisions = decisions_at(cut, decided, share_true, scale.layout.norms)
    n_people = int(np.count_nonzero(used))
    counts = n_people, len(items), len(used) - n_people
    testlets = by_item(items, division.labels, found)
    return Reliability(split_half, alpha, sem, *counts, forms, omega, testlets, *decisions)
