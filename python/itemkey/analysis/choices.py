"""Which of its options each person chose on each of a key's items."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs.labels import Label, identity
from ..keys.key import Key
from ..keys.rules import Linear, Weighted

Floats = NDArray[np.float64]

MOST_RATINGS = 11
"""A longer scale is taken as a measure, and its points are not listed."""


class Choices(NamedTuple):
    responses: list[Label | None]
    """The options, and last the blank. A measure has the one option "any"."""
    weights: list[float]
    places: NDArray[np.uint8]
    """Each person's place in `responses`."""

    @property
    def answered(self) -> NDArray[np.bool_]:
        return self.places < len(self.responses) - 1

    def among(self, people: NDArray[np.bool_]) -> "Choices":
        return self._replace(places=self.places[people])


def read_choices(key: Key, X: Any) -> dict[Hashable, Choices]:
    key.item_scores(X)  # refuses, by person and item, a response that the key does not know
    table, columns = key._find_items(X)
    found = {}
    for (item, rule), column in zip(key.rules.items(), columns, strict=True):
        values = table.values[:, column]
        codes, distinct = pd.factorize(np.where(np.isin(values, table.blanks), np.nan, values))
        given = [v if table.labels is None else table.labels[int(v)] for v in distinct.tolist()]
        if isinstance(rule, Linear):
            rule, given = _as_options(rule, given)
        place = {identity(option): at for at, option in enumerate(rule.options)}
        places = np.array([*(place[identity(r)] for r in given), len(place)], np.uint8)
        found[item] = Choices([*rule.options, None], [*rule.weights, rule.blank], places[codes])
    return found


def _as_options(rule: Linear, given: list[Any]) -> tuple[Weighted, list[Label]]:
    """A rating between two points of the scale is counted with the nearer."""
    low, high = rule.scale or (0, np.inf)
    blank = rule.constant + rule.weight * rule.fill
    if high - low >= MOST_RATINGS or low % 1 or high % 1:
        return Weighted(("any",), (np.nan,), blank), ["any"] * len(given)
    ratings = tuple(range(int(low), int(high) + 1))
    weights = tuple(rule.constant + rule.weight * rating for rating in ratings)
    return Weighted(ratings, weights, blank), [round(rating) for rating in given]
