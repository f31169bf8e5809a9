"""What `itemkey select` found."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import counted, listing, several
from ..analysis.items import ItemAnalysis, analyze_items
from ..analysis.selection import r_with_long, selection_frequency, validity_by_length
from ..builders.binding import bind
from ..builders.selector import ItemSelector
from ..data.dataset import Dataset
from ..estimates.consistency import Reliability, reliability
from ..estimates.gain import incremental
from ..estimates.reliability import ReliabilityEstimate, estimate_reliability
from ..estimates.trial import cross_validated
from ..estimates.validity import estimate_validity
from ..keys.key import Key
from ..keys.rules import Linear
from .cards import cards
from .constraints import areas_of, constraints
from .findings import (
    Findings,
    Headline,
    Section,
    coding_notes,
    criterion_name,
    with_wording,
    wording_of,
)
from .key import alpha_note, key_section
from .methods import building, estimating, judging_reliability
from .references import methods
from .scores import (
    UNLIKE_ITEMS,
    chance_r,
    criterion_correlations,
    distribution,
    standard_error,
    testlet_note,
    weak,
)
from .shortening import trait_alerts


class SelectorRun:
    """Fits a selector, and estimates how well its key will do."""

    def __init__(self, selector: ItemSelector, data: Dataset, estimate: str, seed: int) -> None:
        self.selector = selector.fit(data)
        self.key: Key = selector.key_
        self.data = data
        self.seed = seed
        self.wording = wording_of(data)
        self.reliability: ReliabilityEstimate | None = None
        self.validity: Any = None  # With several criteria, it has an estimate for each.
        if data.criterion is not None:
            self.validity = estimate_validity(selector, data, method=estimate, random_state=seed)
        if selector.against == "rest":
            self.reliability = estimate_reliability(selector, data, random_state=seed)

    def findings(self) -> Findings:
        items = with_wording(self._weights(), self.wording)
        facts = {
            "method": self.selector.method,
            "criterion": self.key.scales or self._criterion,
            "n_people": self._n_people,
            "n_items": len(items),
            "seed": self.seed,
            "items": items,
        }
        findings = Findings(
            title=f"A key of {len(items)} of {len(self.data.codebook)} items, {self._aim()}",
            headlines={},
            notes=[],
            facts=facts,
            tables=[Section("", table=items)],
            sections=self._sections,
            account=list(self._account()),
        )
        if self.reliability:
            self._add_reliability(findings, self.reliability)
        if self.validity is not None:
            self._add_validity(findings)
        if several(self.selector.covariates):
            self._add_covariates(findings)
        return findings

    @property
    def _criterion(self) -> Hashable:
        return self.data.criterion.name if self.data.criterion else None

    @property
    def _n_people(self) -> int:
        return int(len(self.data) - self.selector.n_left_out_)

    def _aim(self) -> str:
        if self.reliability:
            return "for the most reliable short form"
        return f"to predict {listing(self.key.scales) or criterion_name(self._criterion)}"

    def _account(self) -> Iterator[str]:
        yield f"The key was built and cross-validated on {self._n_people:,} people."
        yield from coding_notes(self.selector.codebook_, self.key.items)
        if self.selector.n_left_out_:
            lacking = "no answers" if self.reliability else "no criterion or no answers"
            yield f"Left out for having {lacking}: {counted(self.selector.n_left_out_)}."

    def _add_reliability(self, findings: Findings, estimate: ReliabilityEstimate) -> None:
        alpha = cast(Reliability, reliability(self.key, self.data)).alpha
        with_long = r_with_long(self.selector, self.data)
        findings.headlines["reliability"] = Headline(estimate, "n_left_out", "testlets")
        findings.facts |= {"alpha": alpha, "r_with_long": with_long}
        findings.notes += [
            f"Alpha is {alpha:.3f} in this sample, which the items were chosen for.",
            f"It correlates {with_long:.3f} with the long scale, taken as one sum of all the "
            "items. To keep more of that, or to cut several scales, use shorten.",
            *testlet_note(estimate),
        ]
        excluded = self.data.columns.places("exclude", several(self.selector.exclude))
        ratings = self.data.items.table.floats(np.s_[:, :])
        pool = np.delete(ratings, [place for place in excluded if place is not None], axis=1)
        findings.alerts += trait_alerts(pool)

    def _add_validity(self, findings: Findings) -> None:
        if not self.key.scales:
            findings.headlines["validity"] = Headline(self.validity, "n_left_out", "method")
            return
        table = self._validities()
        findings.facts["validities"] = table
        findings.tables.insert(0, Section("Cross-validated validity", table=table))

    def _add_covariates(self, findings: Findings) -> None:
        covariates = several(self.selector.covariates)
        note = f"Items were chosen for what they add to {listing(covariates)}."
        if not self.key.scales:
            bound = bind(self.selector, self.data.holding(covariates), None)
            gain = incremental(cross_validated(bound, self.seed, None)).estimate
            findings.facts["gain"] = gain
            note += f" Among new people, the key adds {gain:.3f} to R squared."
        findings.notes.append(note)

    def _sections(self) -> Iterator[Section]:
        selector = self.selector
        key = self.key
        validity = self.validity
        frequency = selection_frequency(selector, self.data, random_state=self.seed)
        if key.scales:
            validity = validity[key.scales[0]]
            yield Section("Cross-validated validity", "Of each scale.", self._validities())
        yield self._key_section(frequency.table["frequency"])
        if not key.scales:
            scores = key.item_scores(self._sample).sum(axis=1).to_numpy()
            caveat = "" if self.reliability else UNLIKE_ITEMS
            yield distribution(scores, standard_error(key, self.data), caveat)
        if self._is_for_one_criterion:
            yield self._lengths()
        yield Section(
            "How often each item is selected",
            f"The key was built again on {frequency.n_resamples} random halves of the people. "
            "An item that is seldom selected owes its place to chance, or has close substitutes.",
            figure=frequency.plot(),
        )
        if self._analysis:
            yield cards(self._analysis, self.data, {})
        yield methods(
            building(selector), judging_reliability(self.reliability), estimating(validity)
        )

    @property
    def _is_for_one_criterion(self) -> bool:
        return not (self.key.scales or self.reliability)

    @cached_property
    def _used(self) -> NDArray[np.bool_]:
        """Who built a key of one scale."""
        if self.reliability:
            return self.data.judging(None).used
        return np.asarray(~np.isnan(self.validity.scores))

    @cached_property
    def _sample(self) -> Dataset:
        return self.data.among(self._used)

    @cached_property
    def _analysis(self) -> ItemAnalysis | None:
        key = self.key
        if key.scales or len(key.items) < 2:
            return None
        return analyze_items(self._sample, key=key, check=False)

    def _key_section(self, frequencies: pd.Series) -> Section:
        key = self.key
        figures = pd.DataFrame({"selected": frequencies}).loc[key.items]
        areas = areas_of(self.selector, self.data)
        if areas is not None:
            figures = areas.join(figures, how="right")
        sentences = ["A blank counts as the item's mean.", constraints(self.selector)]
        if self._analysis:
            figures["blank_rate"] = self._analysis.items["blank_rate"]
            if self._is_for_one_criterion:
                sentences.append(alpha_note(self._analysis.alpha))
        sentences.append('"Selected" is the share of half-samples that chose an item.')
        if self._is_for_one_criterion:
            y = self.data.target()[self._used]
            keyed_r = criterion_correlations(key.item_scores(self._sample), y)
            chance = chance_r(len(y))
            figures["criterion_r"] = keyed_r * np.sign(self._weights()["weight"])
            figures["note"] = weak(keyed_r, chance)
            sentences.append(
                "Criterion r is the item's own correlation with the criterion in this sample, "
                "which flatters a chosen item. A weak item's r is under two standard errors "
                f"({chance:.2f}) in its sign's direction, though it may still help by cancelling "
                "what is irrelevant in the others."
            )
        return key_section(key, self.wording, " ".join(filter(None, sentences)), figures)

    def _lengths(self) -> Section:
        lengths = validity_by_length(
            self.selector, self.data, method=self.validity.method, random_state=self.seed
        )
        return Section(
            "Validity against test length",
            "The gap between the lines is what the key gains by fitting this sample's accidents.",
            lengths.table.rename(columns={"estimate": "cross-validated"}).rename_axis("items"),
            lengths.plot(),
        )

    def _validities(self) -> pd.DataFrame:
        found = self.validity
        low, high = found.confidence_interval().to_numpy()
        figures = {"estimate": found.estimate, "low": low, "high": high, "apparent": found.apparent}
        return pd.DataFrame(figures).assign(n_people=found.n_people).rename_axis("criterion")

    def _weights(self) -> pd.DataFrame:
        key = self.key
        columns = {name: _slopes(key[name]) for name in key.scales} or {"weight": _slopes(key)}
        return pd.DataFrame(columns, pd.Index(key.items, name="item"))


def _slopes(key: Key) -> dict[object, float]:
    """A rating in words has a weight for each word, and those are evenly spaced."""
    return {
        item: rule.weight if isinstance(rule, Linear) else rule.weights[1] - rule.weights[0]
        for item, rule in key.rules.items()
    }
