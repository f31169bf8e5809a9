"""Each item's options, as an item analysis lists and judges them."""

import math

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


def as_options(rule: Rule) -> tuple[Weighted, Rule]:
    """The rule's options with their weights, and a rule that scores an answer by its place in them.

    A measure has the one option "any", and a rating between two points counts with the nearer.
    """
    if isinstance(rule, Weighted):
        return rule, Weighted(rule.options, tuple(range(len(rule.options))), 0)
    low, high = rule.scale or (0, math.inf)
    if high - low >= MOST_RATINGS or low % 1 or high % 1:
        return Weighted(("any",), (math.nan,), rule.blank), Linear(0, 0, 0, rule.scale)
    ratings = tuple(range(int(low), int(high) + 1))
    weights = tuple(rule.constant + rule.weight * rating for rating in ratings)
    return as_options(Weighted(ratings, weights, rule.blank))


def probable_answers(
    responses: NDArray[np.object_],
    right: NDArray[np.bool_],
    r: NDArray[np.float64],
    n_people: NDArray[np.int_],
    sizes: list[int],
) -> list[Label | None]:
    """For each item, which has so many `responses`: any wrong option that goes with high rest
    scores, beyond chance and more than the right one."""
    starts = np.cumsum([0, *sizes[:-1]])
    is_wrong = ~right & pd.notna(responses) & ~np.isnan(r)
    rivals = np.where(is_wrong, r, -np.inf)
    n_wrong = np.add.reduceat(is_wrong, starts, dtype=int).clip(1)
    chance = ndtri(1 - FALSE_ALARMS / n_wrong) / np.sqrt(n_people.clip(1))
    to_beat = np.fmax(chance, np.fmax.reduceat(np.where(right, r, np.nan), starts))
    flagged = np.maximum.reduceat(rivals, starts) > to_beat
    return [
        responses[start + rivals[start : start + size].argmax()] if is_flagged else None
        for start, size, is_flagged in zip(starts, sizes, flagged, strict=True)
    ]
