"""What `itemkey select` found."""

from collections.abc import Iterator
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
from ..estimates.reliability import estimate_reliability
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
from .key import UNDERSTATES, key_section
from .methods import building, estimating, judging_reliability
from .references import methods
from .scores import (
    UNLIKE_ITEMS,
    criterion_correlations,
    distribution,
    standard_error,
    testlet_note,
    weak,
)


class SelectorRun:
    """Fits a selector, and estimates how well its key will do."""

    def __init__(self, selector: ItemSelector, data: Dataset, estimate: str, seed: int) -> None:
        self.selector, self.data, self.seed = selector.fit(data), data, seed
        self.wording, self.reliability = wording_of(data), None
        self.validity: Any = None  # With several criteria, it has an estimate for each.
        if data.criterion is not None:
            self.validity = estimate_validity(selector, data, method=estimate, random_state=seed)
        if selector.against == "rest":
            self.reliability = estimate_reliability(selector, data, random_state=seed)

    def findings(self) -> Findings:
        selector, key, validity = self.selector, self.selector.key_, self.validity
        criterion = self.data.criterion and self.data.criterion.name
        items = self._weights()
        n_people = len(self.data) - selector.n_left_out_
        covariates = several(selector.covariates)
        notes: list[str] = []
        account = [f"The key was built and cross-validated on {n_people:,} people."]
        account += coding_notes(selector.codebook_, key.items)
        if n_left_out := selector.n_left_out_:
            lacking = "no answers" if self.reliability else "no criterion or no answers"
            account.append(f"Left out for having {lacking}: {counted(n_left_out)}.")
        headlines, tables = {}, [Section("", table=with_wording(items, self.wording))]
        facts = {
            "method": selector.method,
            "criterion": key.scales or criterion,
            "n_people": n_people,
            "n_items": len(items),
            "seed": self.seed,
            "items": tables[0].table,
        }
        if self.reliability:
            headlines["reliability"] = Headline(self.reliability, "n_left_out", "testlets")
            facts["alpha"] = cast(Reliability, reliability(key, self.data)).alpha
            notes.append(
                f"Alpha is {facts['alpha']:.3f} in this sample, which the items were chosen for."
            )
            facts["r_with_long"] = r_with_long(selector, self.data)
            notes.append(
                f"It correlates {facts['r_with_long']:.3f} with the long scale, taken as one sum "
                "of all the items. To keep more of that, or to cut several scales, use shorten."
            )
            notes += testlet_note(self.reliability)
        if key.scales:
            facts["validities"] = table = self._validities()
            tables.insert(0, Section("Cross-validated validity", table=table))
        elif validity:
            headlines["validity"] = Headline(validity, "n_left_out", "method")
        if covariates:
            notes.append(f"Items were chosen for what they add to {listing(covariates)}.")
        if covariates and not key.scales:
            bound = bind(selector, self.data.holding(covariates), None)
            facts["gain"] = incremental(cross_validated(bound, self.seed, None)).estimate
            notes[-1] += f" Among new people, the key adds {facts['gain']:.3f} to R squared."
        aim = f"to predict {listing(key.scales) if key.scales else criterion_name(criterion)}"
        aim = "for the most reliable short form" if self.reliability else aim
        title = f"A key of {len(items)} of {len(self.data.codebook)} items, {aim}"
        return Findings(title, headlines, notes, facts, tables, [], self._sections, account)

    def _sections(self) -> Iterator[Section]:
        selector, key, validity = self.selector, self.selector.key_, self.validity
        frequency = selection_frequency(selector, self.data, random_state=self.seed)
        if key.scales:
            validity = validity[key.scales[0]]
            yield Section("Cross-validated validity", "Of each scale.", self._validities())
        yield self._key(frequency.table["frequency"])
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
        return not (self.selector.key_.scales or self.reliability)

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
        key = self.selector.key_
        if key.scales or len(key.items) < 2:
            return None
        return analyze_items(self._sample, key=key, check=False)

    def _key(self, frequencies: pd.Series) -> Section:
        key = self.selector.key_
        figures = pd.DataFrame({"selected": frequencies}).loc[key.items]
        if (areas := areas_of(self.selector, self.data)) is not None:
            figures = areas.join(figures, how="right")
        sentences = ["A blank counts as the item's mean.", constraints(self.selector)]
        if self._analysis:
            figures["blank_rate"] = self._analysis.items["blank_rate"]
            if self._is_for_one_criterion:
                sentences.append(f"The key's alpha is {self._analysis.alpha:.3f}{UNDERSTATES}")
        sentences.append('"Selected" is the share of half-samples that chose an item.')
        if self._is_for_one_criterion:
            y = self.data.target()[self._used]
            keyed_r = criterion_correlations(key.item_scores(self._sample), y)
            chance = 2 / len(y) ** 0.5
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
        key = self.selector.key_
        columns = {name: _steps(key[name]) for name in key.scales} or {"weight": _steps(key)}
        return pd.DataFrame(columns, pd.Index(key.items, name="item"))


def _steps(key: Key) -> dict[object, float]:
    """A rating in words has a weight for each, a step apart."""
    return {
        item: rule.weight if isinstance(rule, Linear) else rule.weights[1] - rule.weights[0]
        for item, rule in key.rules.items()
    }
