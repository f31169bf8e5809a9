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
    located = key.scale_set.layout.locate(data)
    points = key.item_scores(data)[used]
    is_blank = key.scale_set.layout.find_items(located).blank(
        np.ix_(used, np.array(located.columns))
    )
    blank_rate = (points.notna() & is_blank).sum() / points.count()
    if not key.scale_set.layout.keyed:  # With right answers, a blank is a wrong one.
        points = points.mask(is_blank)
    earlier = pd.Series(_earlier_means(key), points.columns)
    table = pd.DataFrame({"earlier_mean": earlier, "mean": points.mean(), "blank_rate": blank_rate})
    sd = points.std().where(points.max() > points.min())
    variance = 1 / points.count() + (1 / key.norms.n_people if key.norms else 0)
    return table.join(_shifts((table["mean"] - earlier) / sd, variance)).rename_axis("item")


def _earlier_means(key: Key) -> list[float]:
    """A builder makes a blank worth its item's mean, and so the key remembers that mean.

    Weights for options may give a blank any worth, so those must agree with the norms.
    """
    rules, norms = key.rules.values(), key.norms
    blanks = [rule.blank for rule in rules]
    are_ratings = all(isinstance(rule, Linear) for rule in rules)
    add_up = norms is not None and abs(sum(blanks) - norms.mean) < MEANS_AGREE * norms.sd
    if key.scale_set.layout.keyed or key.scale_set.layout.prorated or not (are_ratings or add_up):
        return [math.nan] * len(blanks)
    return blanks


def _shifts(shift: pd.Series, variance: pd.Series) -> pd.DataFrame:
    margin = ndtri(0.975) * np.sqrt(variance)
    return pd.DataFrame({"shift": shift, "low": shift - margin, "high": shift + margin})


def has_drifted(table: pd.DataFrame) -> pd.Series:
    return (table["low"] > SMALL_SHIFT) | (table["high"] < -SMALL_SHIFT)
