"""Differential item functioning: the core's comparisons of groups, tested and graded."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from ..inputs.subgroups import Subgroups, stacked


def dif_table(
    figures: NDArray[np.float64], items: pd.Index, divisions: dict[Hashable, Subgroups], keyed: bool
) -> pd.DataFrame:
    """A row for each variable, focal group and item."""
    by_group, tables = iter(figures.reshape(len(items), -1, 5).transpose(1, 2, 0)), {}
    for name, groups in divisions.items():
        focal = list(groups.labels)
        reference = focal.pop(groups.compared_with)
        rows = (
            {"group": g, "reference": reference} | _graded(next(by_group), keyed) for g in focal
        )
        tables[name] = pd.concat([pd.DataFrame(own, items) for own in rows])
    return stacked(tables)


def _graded(figures: NDArray[np.float64], keyed: bool) -> dict[str, object]:
    n, odds_ratio, effect, error, chi_square = figures
    size, p = np.abs(effect), chdtrc(1, chi_square)
    if keyed:
        effects = {"odds_ratio": odds_ratio, "delta": effect}
        is_slight, is_large = size < 1, (size >= 1.5) & (size - 1 > ndtri(0.95) * error)
    else:
        effects, is_slight, is_large = {"smd": effect}, size <= 0.17, size > 0.25
    grade = np.select([np.isnan(p), is_slight | (p >= 0.05), is_large], ["", "A", "C"], "B")
    classes = pd.Series(grade).replace("", None).array
    tests = {"se": error, "chi_square": chi_square, "p": p, "ets_class": classes}
    return {"n": n.astype(int), **effects, **tests}
