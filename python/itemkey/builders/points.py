"""Scoring an exam by the points that its codebook gives. Nothing is learned from the people."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from ..data.division import Division
from ..data.points import hand_marked, has_points
from ..errors import Argument, InputError
from ..keys.prorating import Floats
from ..keys.rules import Linear, Rule, Weighted
from ..keys.scale import ScaleKey
from .source import Rows

NO_LOADING = 1e-9
"""Stands for that of an item that counts for nothing, since a link's must be above 0."""


def check_points(data: Dataset, is_fixed: bool) -> None:
    codebook = data.items.declared.codebook
    if has_points(codebook) and not is_fixed:
        problem = "the codebook has points or withdrawn items, which learned weights would overrule"
        raise InputError("points", f"{problem}: give ", Argument("method", "number_right"))
    if hand_marked(codebook) and data.items.forms:
        raise InputError("points", "items that are marked by hand cannot be on a test with forms")


def with_points(scale: ScaleKey, codebook: Codebook) -> ScaleKey:
    """From a key of every item, in which each is worth 1."""
    marked = hand_marked(codebook)
    withdrawn = codebook.known("withdrawn")
    points = codebook.known("points")
    rules: list[Rule] = []
    links = list(scale.layout.links)
    for item, rule in enumerate(scale.rules):
        assert isinstance(rule, Weighted)
        worth = points.get(item, 1.0)
        credit = worth if item in withdrawn else 0.0
        factor = 0.0 if item in withdrawn else worth
        if item in marked:
            rules.append(Linear(factor / worth, credit, 0.0, (0.0, worth)))
        else:
            weights = tuple(credit + factor * weight for weight in rule.weights)
            rules.append(Weighted(rule.options, weights, credit + factor * rule.blank))
        if links:
            mean, loading, error = links[item]
            links[item] = credit + factor * mean, factor * loading or NO_LOADING, factor**2 * error
    return ScaleKey.from_rules(rules, replace(scale.layout, links=links or ()))


class FixedKey:
    """A key as the core reruns a builder: whoever it is built on, it gives the same scores."""

    def __init__(self, scale: ScaleKey, data: Dataset) -> None:
        self.n_items = len(scale.layout.items)
        self._scale = scale
        self._located = scale.layout.locate(data)
        self._subscores = cache(scale.subscorer(self._located))

    def __call__(self, *_: object) -> Callable[[Rows, list[int] | None], Floats]:
        return self.score

    def score(self, rows: Rows, items: list[int] | None) -> Floats:
        scores = self._subscores(tuple(range(self.n_items) if items is None else items))
        return np.nan_to_num(scores[rows], nan=float(np.nanmean(scores)))

    def line(self, y: Floats) -> tuple[float, float, float]:
        """The slope and intercept of the criterion on the scores, and their correlation."""
        rows = np.flatnonzero(~np.isnan(y)).astype(np.uint32)
        scores = self.score(rows, None)
        y = y[rows]
        r = _core.validity(scores, y)
        slope = r and r * y.std() / scores.std()
        return slope, y.mean() - slope * scores.mean(), r

    def with_testlets(self, division: Division, used: NDArray[np.bool_]) -> Division:
        """The core cannot search the folds of such a key, so any search is made once."""
        if division.labels is not None:
            return division
        labels: list[str | None] = [None] * self.n_items
        is_searched = not (division.pattern or self._scale.layout.design)
        if is_searched:
            for testlet in self._scale.reliability(self._located, used, division).testlets:
                for item in testlet:
                    labels[item] = str(self._scale.layout.items[testlet[0]])
        return division._replace(labels=labels)
