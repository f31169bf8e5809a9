"""What `itemkey scales` and `itemkey equate` found, about a key that exists already."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import cast

import pandas as pd

from .._arguments import counted, listing, show
from ..analysis import plots
from ..analysis.items import analyze_items
from ..data.dataset import Dataset
from ..data.division import spelled_out
from ..estimates.consistency import Reliability, ScaleReliabilities, reliability
from ..estimates.decisions import Decisions
from ..estimates.shortening import UNNAMED, sign_alerts
from ..keys.description import answered_scores, describe
from ..keys.issuing import EVERYONE
from ..keys.key import Key
from .equating import EQUATING, equating_alerts, equating_facts, equating_notes, equating_sections
from .exams import DECISIONS, POINTS, decision_note, points_notes, topic_sections
from .findings import Findings, Section, wording_of
from .key import key_section
from .references import methods

FIGURES = (
    "Alpha and omega are reliabilities, and sem is the standard error of measurement, in points. "
    "If these people also built the key, the reliabilities are too high."
)
PERCENTILES = (10, 25, 50, 75, 90)
"""Those that a page shows of any norms."""


def named_scales(key: Key) -> dict[str, Key]:
    return {name: key[name] for name in key.scales} or {UNNAMED: key}


class ScalesRun:
    """Finds the reliability of each scale, and how its items do."""

    def __init__(
        self, key: Key, data: Dataset, cut: float | Mapping[str, float] | None = None
    ) -> None:
        self.key = key
        self.data = data
        self.scales = named_scales(key)
        found = reliability(Key.from_scales(self.scales), data, cut=cut)
        self.found = cast(ScaleReliabilities, found)
        self.equatings = {
            name: scale.equating for name, scale in self.scales.items() if scale.equating
        }
        # Their standard errors do not come from alpha.
        self.congeneric = [
            name
            for name, scale in self.scales.items()
            if self.found[name].testlets or describe(scale).marked
        ]

    def findings(self, check_signs: bool = False) -> Findings:
        """Typed signs may lack a minus, and are worth checking."""
        items = counted(len(self.key.items), "item", "items")
        title = f"A key of {items}, among {counted(len(self.data))}"
        if self.equatings:
            title += ", equated to its base"
        alerts = []
        for name, equating in self.equatings.items():
            alerts += self._of(name, equating_alerts(equating))
        if check_signs:
            alerts += sign_alerts(self._items()["item_rest_r"])
        summary = list(self._summary())
        tables = [Section(part.title, table=part.table) for part in summary]
        notes = list(self._notes())
        return Findings(
            title, {}, notes, self._facts(), tables, alerts, lambda: self._sections(summary)
        )

    def _facts(self) -> dict[str, object]:
        found = self.found
        facts: dict[str, object] = {"scales": found.table}
        if self.key.scales:
            facts |= {"correlations": found.correlations, "corrected": found.corrected}
        elif found[UNNAMED].forms is not None:
            facts["forms"] = found[UNNAMED].forms
        if self.equatings:
            facts["equating"] = [
                {"scale": name} | equating_facts(equating)
                for name, equating in self.equatings.items()
            ]
        return facts

    def _notes(self) -> Iterator[str]:
        for name, equating in self.equatings.items():
            yield from self._of(name, equating_notes(equating, self.found[name].cut))
        yield self._reliability_note()
        for name, scale in self.scales.items():
            found = self.found[name]
            yield from self._of(name, decision_note(_decisions(found)))
            yield from self._of(name, points_notes(scale))
            if found.testlets:
                testlets = f"Testlets, each counted as one question: {spelled_out(found.testlets)}."
                yield from self._of(name, [testlets])

    def _of(self, name: str, sentences: list[str]) -> list[str]:
        return [f"{name}: {each}" for each in sentences] if self.key.scales else sentences

    def _reliability_note(self) -> str:
        alpha = self.found.alpha.dropna()
        if len(alpha) > 1:
            lowest = alpha.idxmin()
            highest = alpha.idxmax()
            return (
                f"Alpha runs from {alpha.min():.2f} on {show(lowest)} to {alpha.max():.2f} on "
                f"{show(highest)}."
            )
        row = self.found.table.sort_values("alpha").iloc[0]  # Any that has one comes first.
        if self.congeneric and not describe(self.key).has_forms:
            return (
                f"The reliability is {1 - (row['sem'] / row['sd']) ** 2:.2f}, and the standard "
                f"error of measurement {row['sem']:.3g} points. Alpha, at {row['alpha']:.2f}, "
                "does not allow for testlets or for an item that has many of the points."
            )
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
        elif found[UNNAMED].forms is not None:
            yield Section("Forms", "On the common scale.", found[UNNAMED].forms)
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
        if any(describe(scale).marked for scale in self.scales.values()):
            yield POINTS
        if self.found.table["omega"].notna().any():
            yield "Omega came from one factor, fitted by least squares."
        yield self._sem_method()
        if self.equatings:
            yield EQUATING
        if describe(self.key).has_forms:
            yield "Forms were put on one scale by Levine's true-score method."
        if "cut" in self.found.table:
            yield DECISIONS

    def _sem_method(self) -> str:
        if not self.congeneric:
            return "The standard error came from alpha."
        method = "a congeneric reliability, with any testlets kept whole (Gilmer & Feldt, 1983)"
        if len(self.congeneric) == len(self.scales):
            return f"The standard error came from {method}."
        return f"The standard error came from alpha or, on {listing(self.congeneric)}, {method}."


def _decisions(found: Reliability) -> Decisions:
    return Decisions(*(getattr(found, name) for name in Decisions._fields))


def scales_key(key: Key, data: Dataset, text: str, figures: pd.DataFrame) -> Section:
    """The key, with `figures` by scale and item."""
    section = key_section(key, wording_of(data), " ".join([*rating_range(key), text]))
    assert section.table is not None
    rows = [(name, item) for name, scale in named_scales(key).items() for item in scale.items]
    table = pd.concat([section.table, figures.loc[rows].set_axis(section.table.index)], axis=1)
    return replace(section, table=table)


def rating_range(key: Key) -> Iterator[str]:
    """What a reader needs in order to reverse an item, if it is the same for all."""
    table = key.plain_table()
    if "sign" in table and len(table[["low", "high"]].drop_duplicates()) == 1:
        low, high = table[["low", "high"]].iloc[0]
        yield f"Ratings run from {low:g} to {high:g}."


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
    rows = {}
    for name, scale in named_scales(key).items():
        for group, norms in ({EVERYONE: scale.norms} | scale.group_norms).items():
            if norms:
                # The first step is where the percentile becomes 2.
                starts = [norms.steps[percentile - 2] for percentile in PERCENTILES]
                rows[name, group] = [norms.n_people, norms.mean, norms.sd, *starts]
    if not rows:
        return
    columns = ["n_people", "mean", "sd", *(f"{percentile}th" for percentile in PERCENTILES)]
    by = describe(key).norm_columns
    index = pd.MultiIndex.from_tuples(rows, names=["scale", f"group ({listing(by)})"])
    table = pd.DataFrame(rows.values(), index, columns)
    text = "The reference group that the key holds, and the score where each percentile begins."
    yield Section("Norms", text, table if by else table.droplevel(1))
