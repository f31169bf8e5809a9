"""What `itemkey select` found."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import _core
from .._arguments import counted, listing, several
from ..analysis.items import analyze_items
from ..analysis.selection import selection_frequency, validity_by_length
from ..builders.selector import ItemSelector
from ..data.dataset import Dataset
from ..estimates.consistency import Reliability, reliability
from ..estimates.reliability import estimate_reliability
from ..estimates.validity import estimate_validity
from ..keys.key import Key
from ..keys.rules import Linear
from ..validation.validate import validate
from .cards import cards
from .findings import (
    Findings,
    Headline,
    Section,
    coding_notes,
    criterion_name,
    with_wording,
    wording_of,
)
from .methods import building, estimating, judging_reliability, methods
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
        own, items = self.data.criterion and self.data.criterion.name, self._weights()
        n_people, covariates = len(self.data) - selector.n_left_out_, several(selector.covariates)
        notes = [f"The key was built and cross-validated on {n_people:,} people."]
        notes += coding_notes(selector.codebook_, key.items)
        if n_left_out := selector.n_left_out_:
            lacking = "no answers" if self.reliability else "no criterion or no answers"
            notes.append(f"Left out for having {lacking}: {counted(n_left_out)}.")
        headlines, tables = {}, [Section("", table=with_wording(items, self.wording))]
        facts = {
            "method": selector.method,
            "criterion": key.scales or own,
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
            facts["r_with_long"] = _r_with_long(selector, self.data)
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
            gain = validate(selector, self.data.holding(covariates), random_state=self.seed)
            assert gain.incremental is not None
            facts["gain"] = gain.incremental.estimate
            notes[-1] += f" Among new people, the key adds {facts['gain']:.3f} to R squared."
        aim = f"to predict {listing(key.scales) if key.scales else criterion_name(own)}"
        aim = "for the most reliable short form" if self.reliability else aim
        title = f"A key of {len(items)} of {len(self.data.codebook)} items, {aim}"
        return Findings(title, headlines, notes, facts, tables, sections=self._sections)

    def _sections(self) -> Iterator[Section]:
        selector, key = self.selector, self.selector.key_
        frequency = selection_frequency(selector, self.data, random_state=self.seed)
        table = self._weights().assign(selected=frequency.table["frequency"])
        is_plain, analysis = not (key.scales or self.reliability), None
        text = (
            "An item with a negative weight is reversed, and a blank counts as the item's mean. "
            '"Selected" is the share of half-samples that chose it.'
        )
        if key.scales:
            yield Section("Cross-validated validity", "Of each scale.", self._validities())
        else:
            bound = selector._bind(self.data, None, None if is_plain else "odd-even")
            used = self.data.among(bound.used)
            scores = key.item_scores(used)
            analysis = analyze_items(used, key=key, check=False) if len(table) > 1 else None
        if analysis:
            table["blank_rate"] = analysis.items["blank_rate"]
        if is_plain:
            keyed_r = criterion_correlations(scores, bound)
            chance = 2 / len(scores) ** 0.5
            table.insert(1, "criterion_r", keyed_r * np.sign(table["weight"]))
            table["note"] = weak(keyed_r, chance)
            text += (
                " Criterion r is the item's own correlation with the criterion in this sample, "
                "which flatters a chosen item. A weak item's r is under two standard errors "
                f"({chance:.2f}) in its weight's direction, though it may still help by cancelling "
                "what is irrelevant in the others."
            )
        yield Section("The key", text, with_wording(table, self.wording))
        if not key.scales:
            sem = standard_error(key, self.data)
            yield distribution(scores.sum(axis=1).to_numpy(), sem, UNLIKE_ITEMS if is_plain else "")
        if is_plain:
            yield self._lengths()
        yield Section(
            "How often each item is selected",
            f"The key was built again on {frequency.n_resamples} random halves of the people. "
            "An item that is seldom selected owes its place to chance, or has close substitutes.",
            figure=frequency.plot(),
        )
        if analysis:
            yield cards(analysis, self.wording, self.data.cells.X, {})
        validity = self.validity[key.scales[0]] if key.scales else self.validity
        yield methods(
            building(selector), judging_reliability(self.reliability), estimating(validity)
        )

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


def _r_with_long(selector: ItemSelector, data: Dataset) -> float:
    """A fitted short form's correlation with the sum of all the items that it could have had."""
    data = data.judging(None)
    bound = selector._bind(data, None, "odd-even")
    excluded = data.columns.places("exclude", several(selector.exclude))
    n_items = sum(np.delete(bound.core.varying(), [at for at in excluded if at is not None]))
    settings: dict[str, Any] = {"n_items": n_items, "content": None, "per_content": None}
    long = clone(selector).set_params(**settings).fit(data)
    short_scores, long_scores = (each._totals(data)[0][bound.used] for each in (selector, long))
    return abs(_core.validity(short_scores, long_scores))
