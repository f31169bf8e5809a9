"""Each item's options, as an item analysis lists and judges them."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ..inputs.labels import Label
from ..keys.rules import Linear, Rule, Weighted

MOST_RATINGS = 11
"""A longer scale is taken as a measure, and its points are not listed."""

FALSE_ALARMS = 0.01
"""The chance, at most, of flagging an item none of whose wrong options draws the abler people."""


def with_options(rule: Rule) -> Weighted:
    """The rule's options with their weights. A measure has the one option "any"."""
    if isinstance(rule, Weighted):
        return rule
    low, high = rule.scale or (0, math.inf)
    if high - low >= MOST_RATINGS or low % 1 or high % 1:
        return Weighted(("any",), (math.nan,), rule.blank)
    ratings = tuple(range(int(low), int(high) + 1))
    weights = tuple(rule.constant + rule.weight * rating for rating in ratings)
    return Weighted(ratings, weights, rule.blank)


def numbering(rule: Rule, listed: Weighted) -> Rule:
    """A rule that scores an answer by its place among the `listed` options."""
    if isinstance(rule, Linear) and listed.options == ("any",):
        return Linear(0, 0, 0, rule.scale)
    return Weighted(listed.options, tuple(range(len(listed.options))), 0)


class OptionFigures:
    """The core's figures, with a row for each option of each item, and then for its blank."""

    def __init__(
        self,
        items: Sequence[Hashable],
        rules: Sequence[Weighted],
        keyed: bool,
        by_response: NDArray[np.float64],
        by_group: NDArray[np.float64],
    ) -> None:
        self._items = items
        self._rules = rules
        self._keyed = keyed
        self._by_group = by_group.reshape(-1, 4)
        self._counts, self._mean_rest, self._rest_r, scores = by_response.reshape(-1, 4).T
        self._is_right = scores > 0
        self._sizes = np.array([len(rule.options) + 1 for rule in rules])
        self._blanks = self._sizes.cumsum() - 1
        self._starts = self._blanks + 1 - self._sizes
        self.n_people = np.add.reduceat(self._counts, self._starts).astype(int)
        """Who were shown each item."""
        totals = np.where(self.n_people, self.n_people, np.nan)
        self._shares = self._counts / totals.repeat(self._sizes)

    @property
    def blank_rates(self) -> NDArray[np.float64]:
        return np.asarray(self._shares[self._blanks])

    def probable_answers(self) -> list[Label | None]:
        """Any wrong option of each item that goes with high rest scores, beyond chance and more
        than the right one."""
        starts = self._starts
        is_wrong = ~(self._is_right | np.isnan(self._rest_r))
        is_wrong[self._blanks] = False
        n_wrong = np.maximum(np.add.reduceat(is_wrong, starts, dtype=int), 1)
        chance = ndtri(1 - FALSE_ALARMS / n_wrong) / np.sqrt(np.maximum(self.n_people, 1))
        right_r = np.fmax.reduceat(np.where(self._is_right, self._rest_r, np.nan), starts)
        wrong_r = np.where(is_wrong, self._rest_r, -np.inf)
        is_flagged = np.maximum.reduceat(wrong_r, starts) > np.fmax(chance, right_r)
        answers: list[Label | None] = [None] * len(starts)
        for item in np.flatnonzero(is_flagged).tolist():
            best = wrong_r[starts[item] : self._blanks[item]].argmax()
            answers[item] = self._rules[item].options[best]
        return answers

    def options(self) -> pd.DataFrame:
        weights = [weight for rule in self._rules for weight in (*rule.weights, rule.blank)]
        return self._table(
            slice(None),
            count=self._counts.astype(int),
            share=self._shares,
            mean_rest=self._mean_rest,
            rest_r=self._rest_r,
            weight=np.array(weights, float),
        )

    def traces(self) -> pd.DataFrame:
        rows, n_people, mean_rest, share = self._by_group.T
        return self._table(
            rows.astype(int), n_people=n_people.astype(int), mean_rest=mean_rest, share=share
        )

    def _table(self, rows: Any, **figures: Any) -> pd.DataFrame:
        """It is made in one call, since pandas is slow to add a column."""
        places = np.arange(len(self._rules)).repeat(self._sizes)
        responses = np.array(
            [each for rule in self._rules for each in (*rule.options, None)], object
        )
        columns: dict[str, Any] = {
            "item": pd.Index(list(self._items)).array.take(places[rows]),
            "response": pd.Series(responses[rows], dtype=object, copy=False),
        }
        if self._keyed:
            columns["right"] = self._is_right[rows]
        return pd.DataFrame(columns | figures, copy=False)
