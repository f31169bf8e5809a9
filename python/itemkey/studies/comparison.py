"""Paired differences between two of a study's builders, methods or populations."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._arguments import listing
from ..errors import InputError
from .moments import Moments, Statistic, against_truth, with_errors
from .records import Column, Floats

_MEANS = ("true_validity", "calculation", "cross_validation", "true_reliability", "estimate")


def paired_differences(
    records: pd.DataFrame, factors: Sequence[str], first: str, second: str
) -> pd.DataFrame:
    """A row for each combination of whatever else the study varied."""
    labels = [name for name in ("builder", "method", "population") if name in records]
    names = {label: list(records[label].cat.categories) for label in labels}
    compared = next((label for label in labels if {first, second} <= {*names[label]}), None)
    if compared is None or first == second:
        known = "; ".join(f"{label}s {listing(each)}" for label, each in names.items())
        raise InputError(
            "argument", f"compare takes two different names of one kind. The study has {known}"
        )
    order = ["population", *factors, "builder", "sample_size", "method"]
    ignored = [compared, *factors] if compared == "population" else [compared]
    others = [name for name in order if name in records and name not in ignored]

    rows = []
    # Both sides list the same cells and replications, in the same order.
    left = records[records[compared] == first].reset_index(drop=True)
    right = records[records[compared] == second].reset_index(drop=True)
    for cell, group in left.groupby(others, observed=True, sort=False):
        of_first = _series(group)
        of_second = _series(right.loc[group.index])
        figures = {name: Moments.of(of_first[name] - of_second[name]).mean for name in of_first}
        if "bias" in of_first:
            figures["rmse"] = _rmse_difference(of_first["bias"], of_second["bias"])
        if compared == "method":
            del figures["true_validity"]
        rows.append(dict(zip(others, cell, strict=True)) | with_errors(**figures))
    return pd.DataFrame(rows)


def _series(records: pd.DataFrame) -> dict[str, Floats]:
    """By the names of their means in a summary."""
    numbers = [name for name in (*_MEANS, "low", "high") if name in records]
    figures = {Column(name): records[name].to_numpy() for name in numbers}
    if "estimate" in numbers:
        truth = "true_validity" if "method" in records else "true_reliability"
        figures |= against_truth(figures, truth)
    return {
        "bias" if name == "error" else name: values
        for (name, _), values in figures.items()
        if name not in ("low", "high")
    }


def _rmse_difference(first: Floats, second: Floats) -> Statistic:
    """Its Monte Carlo error is by the delta method."""
    squares = np.array([first, second])[:, ~np.isnan(first - second)] ** 2
    if not squares.size:
        return Statistic(math.nan, math.nan)
    rmse = np.sqrt(squares.mean(axis=1))
    influence = squares / (2 * np.where(rmse > 0, rmse, 1))[:, None]
    return Statistic(rmse[0] - rmse[1], Moments.of(influence[0] - influence[1]).mean.error)
