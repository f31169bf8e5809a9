"""How far new people's scores and items lie from those that a key remembers."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ..data.dataset import Dataset
from ..keys.key import Key
from ..keys.norms import Norms
from ..keys.rules import Linear
from .people import Cohort

SMALL_SHIFT = 0.2
"""In SDs. Something has drifted if its whole interval lies further than this from zero."""
MEANS_AGREE = 0.05
"""In SDs. Items' means add up to the norms' mean, but for people who lacked a criterion."""
LEAST_MISSING = 0.1
"""The share of the norm group who score under everyone here, if these people were selected."""
JUST_UNDER = 1e-6
"""In SDs. It leaves out those of the norm group who tie with the lowest score."""
BY_CHANCE = 0.001
"""The most often that like people may be taken to have been selected."""


def score_drift(norms: Norms, hired: Cohort, applicants: Cohort | None) -> pd.DataFrame:
    """A row for the norms, and one for each cohort, whose shift is in the norms' SDs."""
    rows = {"norms": (norms.n_people, norms.mean, norms.sd)}
    for name, cohort in ("with a criterion", hired), ("applicants", applicants):
        if cohort:
            rows[name] = len(cohort.scores), cohort.scores.mean(), cohort.scores.std(ddof=1)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="people"), ["n", "mean", "sd"])
    new = table.iloc[1:]
    variance = (new["sd"] / norms.sd) ** 2 / new["n"] + 1 / norms.n_people
    return table.join(_shifts((new["mean"] - norms.mean) / norms.sd, variance))


def item_drift(key: Key, data: Dataset, used: NDArray[np.bool_]) -> pd.DataFrame:
    """Each item's mean points, among the people `used`. Its shift is in their SDs."""
    layout = key.scale_set.layout
    located = layout.locate(data)
    points = key.item_scores(data)[used]
    is_blank = layout.find_items(located).blank(np.ix_(used, np.array(located.columns)))
    blank_rate = (points.notna() & is_blank).sum() / points.count()
    if not layout.keyed:  # With right answers, a blank is a wrong one.
        points = points.mask(is_blank)
    earlier, n_earlier = np.transpose(_earlier_means(key))
    table = pd.DataFrame({"earlier_mean": earlier, "mean": points.mean(), "blank_rate": blank_rate})
    sd = points.std().where(points.max() > points.min())
    variance = 1 / points.count() + 1 / n_earlier
    return table.join(_shifts((table["mean"] - earlier) / sd, variance)).rename_axis("item")


def _earlier_means(key: Key) -> list[tuple[float, float]]:
    """Each item's mean, and how many people it rests on.

    It is the norm group's, or else the blank's worth, since a builder makes that the mean.
    """
    unknown = math.nan, math.nan
    if stored := key.scale_set.layout.item_means:
        return [mean or unknown for mean in stored]
    worths = [rule.blank for rule in key.rules.values()]
    if not _are_means(worths, key):
        return [unknown] * len(worths)
    n_people = key.norms.n_people if key.norms else math.inf
    return [(worth, n_people) for worth in worths]


def _are_means(worths: list[float], key: Key) -> bool:
    """Whether what the key's blanks are worth can be taken for its items' means."""
    layout = key.scale_set.layout
    if layout.keyed or layout.prorated:
        return False
    fills = [rule.fill for rule in key.rules.values() if isinstance(rule, Linear)]
    if len(fills) == len(worths):
        # Someone who types a table fills a blank with a rating, or with the middle of the scale.
        return any(fill % 0.5 for fill in fills)
    # Weights for options may give a blank any worth, so those must agree with the norms.
    norms = key.norms
    return norms is not None and abs(sum(worths) - norms.mean) < MEANS_AGREE * norms.sd


def _shifts(shift: pd.Series, variance: pd.Series) -> pd.DataFrame:
    margin = ndtri(0.975) * np.sqrt(variance)
    return pd.DataFrame({"shift": shift, "low": shift - margin, "high": shift + margin})


def has_drifted(table: pd.DataFrame) -> pd.Series:
    return (table["low"] > SMALL_SHIFT) | (table["high"] < -SMALL_SHIFT)


def lacks_low_scores(cohort: Cohort) -> bool:
    """Whether the bottom of the norm group is missing from it, as it is after selection."""
    norms = cohort.norms
    if norms is None:
        return False
    under_everyone = cohort.scores.min() - JUST_UNDER * norms.sd
    share_missing = int(np.searchsorted(norms.steps, under_everyone)) / 100
    # Among like people, each of the lowest scores is the norm group's with about this chance.
    chance = norms.n_people / (norms.n_people + len(cohort.scores))
    n_missing = share_missing * norms.n_people
    return bool(share_missing >= LEAST_MISSING and chance**n_missing < BY_CHANCE)
