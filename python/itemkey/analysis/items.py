"""Classical item and option analysis."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._arguments import listing, several
from .._display import Displayed
from ..builders.weighter import OptionWeighter
from ..keys.key import Key
from . import options, plots
from .choices import Choices, Floats, read_choices

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class ItemAnalysis(Displayed):
    items: pd.DataFrame
    """By item: difficulty (or mean), item_rest_r, alpha_if_deleted, blank_rate, probable_answer."""
    options: pd.DataFrame
    """By option, a blank being None: right, count, share, mean_rest, rest_r and weight."""
    traces: pd.DataFrame
    """The share who gave each response, in groups of people with similar rest scores."""
    alpha: float
    n_people: int

    @property
    def flags(self) -> pd.Series:
        """The probable answer of each item that seems miskeyed."""
        return self.items.get("probable_answer", pd.Series(dtype=object)).dropna()

    def plot(self, items: Hashable | Iterable[Hashable] | None = None) -> "Figure":
        """Each option's trace, in a panel for each of `items`: by default, for all."""
        known = {str(item): item for item in self.items.index}
        wanted = list(known) if items is None else [str(item) for item in several(items)]
        if not wanted or not known.keys() >= set(wanted):
            raise ValueError(f"items must be some of {listing(known)}, not {listing(wanted)}")
        return plots.traces(self.traces, [known[item] for item in wanted])

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"{len(self.items)} items among {self.n_people:,} people: alpha {self.alpha:.4f}"
        table = self.items.dropna(axis=1, how="all").reset_index()
        return title, table.map(lambda cell: math.nan if cell is None else cell)


def analyze_items(
    X: Any, answers: Any = None, *, key: Key | None = None, blank: object = None
) -> ItemAnalysis:
    """Describe each item and each of its options.

    Parameters
    ----------
    answers : as for `OptionWeighter`
        With right answers, items are judged by number right, and probable miskeys are flagged.
        Learned weights would hide a miskey by making up for it.
    key : Key
        Gives the options' weights and, without `answers`, scores the items.
    blank : a code or a list of codes
        What means no answer, beside NaN, None and the key's own codes.
    """
    if key is not None and not isinstance(key, Key):
        raise ValueError(f"key must be a Key, such as a builder's key_, not {type(key).__name__}")
    key = None if key is None else key.with_blank(blank)
    if answers is not None:
        codes = blank if key is None else key.blank
        scorer = OptionWeighter("number_right", answers=answers, blank=codes).fit(X).key_
    elif key is not None:
        scorer = key
    else:
        raise ValueError(
            "items are scored by their right answers or by a key: give answers= or key="
        )

    scores = scorer.item_scores(X)
    choices = read_choices(key or scorer, X)
    if absent := [item for item in choices if item not in scores]:
        raise ValueError(f"the answers have nothing for the key's items {listing(absent)}")
    # Someone who answered nothing has all wrong on a test, but no score on a rating scale.
    scored = np.any([each.answered for each in choices.values()], axis=0) | (answers is not None)
    if len(choices) < 2 or scored.sum() < 3:
        raise ValueError("an item analysis needs at least 2 items and 3 people")
    return _analyze(
        scores.loc[scored, list(choices)],
        {item: each.among(scored) for item, each in choices.items()},
        keyed=answers is not None,
    )


def _analyze(scores: pd.DataFrame, choices: dict[Hashable, Choices], keyed: bool) -> ItemAnalysis:
    total, variances = scores.to_numpy().sum(axis=1), scores.var(ddof=0)
    rows, tables, traces = {}, {}, {}
    for item, chosen in choices.items():
        own = scores[item].to_numpy()
        rest = (total - own).round(9)  # so that rounding error breaks no ties
        tables[item] = options.describe(chosen, rest, own if keyed else None)
        traces[item] = options.trace(chosen, rest, tables[item])
        rows[item] = {
            "difficulty" if keyed else "mean": own.mean(),
            "item_rest_r": _correlation(own, rest),
            "alpha_if_deleted": _alpha(len(choices) - 1, variances.sum() - own.var(), rest),
            "blank_rate": 1 - chosen.answered.mean(),
        }
    items = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="item"))
    if keyed:
        probable = [options.probable_answer(table) for table in tables.values()]
        items["probable_answer"] = pd.Series(probable, items.index, object)
    alpha = _alpha(len(choices), variances.sum(), total)
    return ItemAnalysis(items, _stacked(tables), _stacked(traces), alpha, len(total))


def _correlation(own: Floats, rest: Floats) -> float:
    return float(np.corrcoef(own, rest)[0, 1]) if np.ptp(own) and np.ptp(rest) else math.nan


def _alpha(n_items: int, variances: float, total: Floats) -> float:
    if n_items < 2 or not np.ptp(total):
        return math.nan
    return float(n_items / (n_items - 1) * (1 - variances / total.var()))


def _stacked(tables: dict[Hashable, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["item"]).reset_index("item").reset_index(drop=True)
