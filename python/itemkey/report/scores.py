"""The key's scores and items, as several pages describe them."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis import plots
from ..data.dataset import Dataset
from ..data.division import spelled_out
from ..errors import InputError
from ..estimates.reliability import ReliabilityEstimate
from ..keys.key import Key
from ..keys.norms import Norms
from .findings import Section

UNLIKE_ITEMS = (
    " It is too large where items were chosen or weighted to differ, as against a criterion."
)


def distribution(
    scores: NDArray[np.float64], sem: float | None = None, caveat: str = "", whom: str = "people"
) -> Section:
    quartiles = np.percentile(scores, [0, 25, 50, 75, 100])
    names = ["lowest", "lower quartile", "median", "upper quartile", "highest"]
    figures = {"mean": scores.mean(), "SD": scores.std(ddof=1)}
    figures |= dict(zip(names, quartiles, strict=True))
    text = f"The key's scores for these {len(scores):,} {whom}."
    if sem is not None:
        figures["standard error of measurement"] = sem
        text += (
            " About two scores in three lie within the standard error of measurement of the "
            f"person's true score. On ratings, blanks make it larger.{caveat}"
        )
    table = pd.Series(figures, name="score").rename_axis("figure").to_frame()
    return Section("Scores", text, table, plots.histogram(scores))


def standard_error(key: Key, data: Dataset) -> float | None:
    """The one in the norms that a command stores, and so the one that `score` issues."""
    try:
        norms = key.with_norms(data, check=False, blanks_are_omits=True).norms
    except InputError as error:
        if error.kind != "no_norms":
            raise
        return None
    return norms.sem if isinstance(norms, Norms) else None


def testlet_note(fit: ReliabilityEstimate) -> list[str]:
    if not fit.testlets:
        return []
    return [f"Testlets, each counted as one question: {spelled_out(fit.testlets)}."]


def criterion_correlations(item_scores: pd.DataFrame, y: NDArray[np.float64]) -> pd.Series:
    """NaN for an item on which everyone scores alike."""
    varying = item_scores.loc[:, np.ptp(item_scores.to_numpy(), axis=0) > 0]
    return pd.Series(varying.reset_index(drop=True).corrwith(pd.Series(y)), item_scores.columns)


def chance_r(n_people: int) -> float:
    """Two standard errors of a correlation that is truly zero."""
    return 2 / math.sqrt(n_people)


def weak(correlations: pd.Series, least: float) -> pd.Series:
    """A note for each item, which the page marks its row by."""
    notes = (correlations >= least).map({True: "", False: "weak"})
    return notes.where(correlations.notna(), "not judged")
