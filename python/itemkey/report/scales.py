"""What `itemkey scales` and `itemkey equate` found, about a key that exists already."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from .._arguments import counted, listing, show
from ..analysis import plots
from ..analysis.items import analyze_items
from ..data.dataset import Dataset
from ..estimates.consistency import Reliability, ScaleReliabilities, reliability
from ..estimates.decisions import Decisions
from ..estimates.shortening import UNNAMED
from ..keys.description import answered_scores, describe
from ..keys.issuing import EVERYONE
from ..keys.key import Key
from .equating import EQUATING, equating_alerts, equating_notes, equating_sections
from .exams import DECISIONS, decision_note, points_notes, topic_sections
from .findings import Findings, Section, wording_of
from .key import key_section
from .references import methods

FIGURES = (
    "Alpha and omega are reliabilities, and sem is the standard error of measurement, in points. "
    "If these people also built the key, the reliabilities are too high."
)


def named_scales(key: Key) -> dict[str, Key]:
    return {name: key[name] for name in key.scales} or {UNNAMED: key}


class ScalesRun:
    """Finds the reliability of each scale, and how its items do."""

    def __init__(
        self, key: Key, data: Dataset, cut: float | Mapping[str, float] | None = None
    ) -> None:
        self.key, self.data, self.scales = key, data, named_scales(key)
        found = reliability(Key.from_scales(self.scales), data, cut=cut)
        self.found = cast(ScaleReliabilities, found)
        self.equatings = {n: scale.equating for n, scale in self.scales.items() if scale.equating}

    def findings(self, check_signs: bool = False) -> Findings:
        """Typed signs may lack a minus, and are worth checking."""
        key, found = self.key, self.found
        tables = [*self._summary()]
        facts: dict[str, object] = {"scales": found.table}
        if key.scales:
            facts |= {"correlations": found.correlations, "corrected": found.corrected}
        elif (forms := found[UNNAMED].forms) is not None:
            facts["forms"] = forms
        notes, alerts = [], []
        for name, equating in self.equatings.items():
            notes += self._of(name, equating_notes(equating, found[name].cut))
            alerts += self._of(name, equating_alerts(equating))
        if self.equatings:
            facts["equating"] = [
                {"scale": name, "slope": e.slope, "intercept": e.intercept, "error": e.error}
                | {"drifted": e.drifted, "items": e.items}
                for name, e in self.equatings.items()
            ]
        notes.append(self._reliability_note())
        for name, scale in self.scales.items():
            notes += self._of(name, [*decision_note(_decisions(found[name])), *points_notes(scale)])
        if check_signs:
            alerts += sign_alerts(self._items()["item_rest_r"])
        title = (
            f"A key of {counted(len(key.items), 'item', 'items')}, among {counted(len(self.data))}"
        )
        if self.equatings:
            title += ", equated to its base"
        untitled = [Section(part.title, table=part.table) for part in tables]
        return Findings(title, {}, notes, facts, untitled, alerts, lambda: self._sections(tables))

    def _of(self, name: str, sentences: list[str]) -> list[str]:
        return [f"{name}: {each}" for each in sentences] if self.key.scales else sentences

    def _reliability_note(self) -> str:
        alpha = self.found.alpha.dropna()
        if len(alpha) > 1:
            lowest, highest = alpha.idxmin(), alpha.idxmax()
            return (
                f"Alpha runs from {alpha.min():.2f} on {show(lowest)} to {alpha.max():.2f} on "
                f"{show(highest)}."
            )
        row = self.found.table.iloc[0]
        omega = "" if pd.isna(row["omega"]) else f", omega {row['omega']:.2f}"
        return (
            f"Alpha is {row['alpha']:.2f}{omega}, and the standard error of measurement "
            f"{row['sem']:.3g} points."
        )

    def _summary(self) -> Iterator[Section]:
        found = self.found
        yield Section("Scales", FIGURES, found.table.dropna(axis=1, how="all"))
        if self.key.scales:
            yield Section("Correlations", "Of the scales' scores.", found.correlations)
            text = "As if the scales had no error. Items that two scales share inflate them."
            yield Section("Correlations, corrected for unreliability", text, found.corrected)
        elif (forms := found[UNNAMED].forms) is not None:
            yield Section("Forms", "On the common scale.", forms)
        else:
            yield from topic_sections(self.key, self.data)
        yield from equating_sections(self.equatings)

    def _items(self) -> pd.DataFrame:
        tables = {
            name: analyze_items(self.data, key=scale, check=False, blanks_are_omits=True).items
            for name, scale in self.scales.items()
        }
        return pd.concat(tables, names=["scale"]).filter(["item_rest_r", "blank_rate"])

    def _sections(self, summary: list[Section]) -> Iterator[Section]:
        yield from summary
        text = "Item-rest r is an item's correlation with the rest of its scale."
        yield scales_key(self.key, self.data, text, self._items())
        if not self.key.scales:
            figure = plots.histogram(answered_scores(self.key, self.data))
            yield Section("Scores", "Of those who answered anything.", figure=figure)
        yield from norms_sections(self.key)
        yield methods(*self._methods())

    def _methods(self) -> Iterator[str]:
        yield from blank_rules(self.key)
        yield (
            "Omega came from one factor, fitted by least squares. The standard error came from "
            "alpha or, with testlets or hand-marked items, from a congeneric reliability "
            "(Gilmer & Feldt, 1983)."
        )
        if self.equatings:
            yield EQUATING
        if describe(self.key).has_forms:
            yield "Forms were put on one scale by Levine's true-score method."
        if "cut" in self.found.table:
            yield DECISIONS


def _decisions(found: Reliability) -> Decisions:
    return Decisions(*(getattr(found, name) for name in Decisions._fields))


def scales_key(key: Key, data: Dataset, text: str, figures: pd.DataFrame) -> Section:
    """The key, with `figures` by scale and item."""
    section = key_section(key, wording_of(data), text)
    assert section.table is not None
    rows = [(name, item) for name, scale in named_scales(key).items() for item in scale.items]
    table = pd.concat([section.table, figures.loc[rows].set_axis(section.table.index)], axis=1)
    return replace(section, table=table)


def sign_alerts(item_rest_r: pd.Series) -> list[str]:
    """From each item's figure, by scale and item."""
    against = item_rest_r[item_rest_r < 0].reset_index().groupby("scale", sort=False)["item"]
    return [
        f"Check the signs of {listing(items)}, which run against the rest of {name!r}."
        for name, items in against
    ]


def blank_rules(key: Key) -> Iterator[str]:
    described = describe(key)
    if described.is_prorated:
        yield (
            "A blank counted as the mean of the person's other answers on its scale or, in a "
            "reliability, as its item's mean."
        )
    if described.min_answered:
        yield f"A score needed answers to {described.min_answered:.0%} of its scale's items."


def norms_sections(key: Key) -> Iterator[Section]:
    """The reference groups that the key holds, and the scores at a few percentiles."""
    rows = {
        (name, group): [*norms[:3], *np.take(norms.steps, [8, 23, 48, 73, 88])]
        for name, scale in named_scales(key).items()
        for group, norms in ({EVERYONE: scale.norms} | scale.group_norms).items()
        if norms
    }
    if not rows:
        return
    columns = ["n_people", "mean", "sd", "10th", "25th", "50th", "75th", "90th"]
    by = describe(key).norm_columns
    index = pd.MultiIndex.from_tuples(rows, names=["scale", f"group ({listing(by)})"])
    table = pd.DataFrame(rows.values(), index, columns)
    text = "The reference group that the key holds, and the score where each percentile begins."
    yield Section("Norms", text, table if by else table.droplevel(1))
