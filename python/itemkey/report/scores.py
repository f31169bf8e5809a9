"""The key's scores and items, as several pages describe them."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis import plots
from ..builders.base import Bound
from .findings import Section

Floats = NDArray[np.float64]


def distribution(scores: Floats, reliability: float = math.nan, kind: str = "") -> Section:
    """`kind` names the reliability."""
    sd, quartiles = scores.std(ddof=1), np.percentile(scores, [0, 25, 50, 75, 100])
    names = ["lowest", "lower quartile", "median", "upper quartile", "highest"]
    figures = {"mean": scores.mean(), "SD": sd, **dict(zip(names, quartiles, strict=True))}
    text = f"The key's scores for these {len(scores):,} people."
    if reliability > 0:
        figures["standard error of measurement"] = sd * math.sqrt(max(1 - reliability, 0))
        text += (
            f" The standard error of measurement rests on a reliability of {reliability:.3f}: "
            f"{kind}. About two scores in three lie within it of the person's true score."
        )
    table = pd.Series(figures, name="score").rename_axis("figure").to_frame()
    return Section("Scores", text, table, plots.histogram(scores))


def criterion_correlations(item_scores: pd.DataFrame, bound: Bound) -> pd.Series:
    """`item_scores` are those of the people whom `bound` uses."""
    assert bound.y is not None
    varying = item_scores.loc[:, np.ptp(item_scores.to_numpy(), axis=0) > 0]
    y = pd.Series(bound.y[bound.used])
    return pd.Series(varying.reset_index(drop=True).corrwith(y), item_scores.columns)


def weak(correlations: pd.Series, least: float) -> pd.Series:
    """A note for each item, which the page marks its row by."""
    return (correlations >= least).map({True: "", False: "weak"})
