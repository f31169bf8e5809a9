"""A fixed key's internal consistency: split-half, alpha, omega and the standard error."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri

from .. import _core
from .._arguments import choice, share, show
from .._display import Displayed, figures
from .._typing import MatrixLike, PerItem
from ..data.division import HALVES, Division, by_item, divide, spelled_out
from ..keys.key import Key
from ..keys.layout import Located
from ..keys.norms import Scored
from ..keys.scale import ScaleKey
from .decisions import Decisions, decisions_at

FIGURES = ("split_half", "alpha", "omega", "sem")
LEAST_FOR_FORM = 10
"""People, for a form to have a reliability of its own."""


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
        The standard error of measurement: the scores' SD times the root of 1 - alpha. If there are
        testlets, a reliability that keeps each whole takes alpha's place. On ratings it is for a
        sheet without blanks.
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

    @property
    def _decisions(self) -> Decisions:
        return Decisions(*(getattr(self, name) for name in Decisions._fields))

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
        people, items = self.n_people - 1, self.n_items - 1
        low, high = 1 - (1 - self.alpha) * fdtri(people, people * items, [1 - tail, tail])
        return float(low), float(high)

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"Reliability of {self.n_items} items among {self.n_people:,} people"
        if self.forms is not None and len(self.forms):
            return f"{title}: alpha {self.alpha:.4f}", self.forms.reset_index()
        if self.testlets:
            title += f"\nTestlets, each kept whole in sem: {spelled_out(self.testlets)}"
        names = FIGURES if self.cut is None else (*FIGURES, *Decisions._fields)
        return title, figures(**{name: getattr(self, name) for name in names})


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

    table: pd.DataFrame
    correlations: pd.DataFrame
    _scales: dict[str, Reliability]

    def __getitem__(self, scale: str) -> Reliability:
        return self._scales[scale]

    @property
    def alpha(self) -> pd.Series:
        """Each scale's alpha."""
        return self.table["alpha"]

    @property
    def omega(self) -> pd.Series:
        """Each scale's omega."""
        return self.table["omega"]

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
    content : sequence in the key's order, or mapping by item, optional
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
        raise ValueError(f"key must be a Key, such as a builder's key_, not {type(key).__name__}")
    split = choice("split", split, HALVES)
    found, scores, rows, cuts = {}, {}, [], key.scale_set.cuts(cut)
    for name, located in key.scale_set.locate(X).items():
        scale = key.scale_set.by_name[name]
        scored = scale.score_group(located, True, blanks_are_omits)
        used = scored.has_score & (scored.answered > 0)
        if (n_people := int(np.count_nonzero(used))) < 3 or len(key.items) < 2:
            where = f" on the scale {show(name)}" if name else ""
            raise ValueError(f"a reliability needs at least 2 items and 3 people{where}")
        items, labels = scale.layout.items, scale.testlets(located)
        division = divide(items, split, content, labels)
        forms, omega, testlets = None, math.nan, {}
        if scored.sem is None:
            split_half, alpha, sem, omega, places = scale.reliability(located, used, division)
            testlets = by_item(items, labels, places)
        else:
            split_half, alpha, sem, forms = _by_form(scale, located, scored, division)
            testlets = by_item(items, labels, None)
        if math.isnan(alpha):
            if not name:
                raise ValueError("everyone has the same score, so the test has no reliability")
            split_half = math.nan
        counts = n_people, len(items), len(used) - n_people
        decisions = Decisions()
        if (lowest := cuts.get(name)) is not None:
            share_true = 1 - sem**2 / scored.scores[used].var(ddof=1)
            decided = scored.scores[used & scored.issued]
            decisions = decisions_at(lowest, decided, share_true, scale.layout.norms)
        found[name] = Reliability(
            split_half, alpha, sem, *counts, forms, omega, testlets, *decisions
        )
        if not name:
            return found[name]
        scores[name] = np.where(used, scored.scores, np.nan)
        mean, sd = _core.mean_and_sd(scored.scores[used])
        rows.append((n_people, len(items), mean, sd, split_half, alpha, omega, sem, *decisions))
    index = pd.Index(list(found), name="scale")
    columns = map(np.array, zip(*rows, strict=True))
    names = ["n_people", "n_items", "mean", "sd", *FIGURES, *Decisions._fields]
    table = pd.DataFrame(dict(zip(names, columns, strict=True)), index, copy=False)
    if cut is None:
        table = table.drop(columns=list(Decisions._fields))
    correlations = np.empty((len(index), len(index)))
    _core.Packed(np.array([*scores.values()]).T, [], False, None).correlations(correlations)
    return ScaleReliabilities(table, pd.DataFrame(correlations, index, index.rename(None)), found)


def _by_form(
    scale: ScaleKey, located: Located, scored: Scored, division: Division
) -> tuple[float, float, float, pd.DataFrame]:
    """Split-half, alpha and the standard error over all forms, and a table of each one's."""
    core, _, (values, blanks, columns) = scale.align(located)
    design, shown, used = scale.layout.design, scored.shown, scored.answered > 0
    assert design is not None and shown is not None and scored.sem is not None  # noqa: PT018
    divided = division.halves(len(columns))
    forms, rules, pair = _core.Forms(shown), core.rules(), []

    def part(places: Any) -> tuple[_core.Key, list[int]]:
        return _core.Key([rules[place] for place in places]), [columns[place] for place in places]

    for half in np.equal.outer([0, 1], divided):
        part_key, found = part(np.flatnonzero(half))
        totals = part_key.totals(values, blanks, found)[0]
        pair.append(forms.equate(core, scale.layout.links, half.tolist(), totals)[0][used])
    r, error = _core.validity(*pair), np.mean(scored.sem[used] ** 2)

    taken = pd.Series(forms.taken + 1)
    if design.column:
        codes, names = design.taken(located.X)
        taken = pd.Series(pd.Categorical(names, list(design.forms))[codes])
    rows = {}
    for name, people in taken.where(used).groupby(taken.where(used), observed=True).indices.items():
        if len(people) >= LEAST_FOR_FORM:
            places = np.flatnonzero(shown[people].mean(axis=0) > 0.5)
            part_key, found = part(places)
            labels = [division.labels[at] for at in places.tolist()] if division.labels else []
            halved = Division([divided[place] for place in places], (), ())
            sheet = values[people], blanks, found, used[people]
            split_half, alpha, apart, *_ = part_key.reliability(*sheet, halved)
            scores = scored.scores[people]
            sem = scores.std(ddof=1) * math.sqrt(max(1 - alpha, 0))
            if apart and any(labels):
                sem *= part_key.reliability(*sheet, Division((), (), labels))[2] / apart
            label = name if design.column else int(name)  # type: ignore[call-overload]
            rows[label] = len(people), len(places), scores.mean(), split_half, alpha, sem
    figures = ["n_people", "n_items", "mean", "split_half", "alpha", "sem"]
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="form"), figures)
    variance = scored.scores[used].var(ddof=1) or math.nan
    return 2 * r / (1 + abs(r)), float(1 - error / variance), math.sqrt(error), table
