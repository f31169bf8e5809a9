"""Differential item functioning: whether groups with like total scores differ on an item."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtri

from ..inputs.subgroups import MOST_SUBGROUPS, Subgroups, stacked

Floats = NDArray[np.float64]

DELTA = -2.35
"""ETS's delta scale, for each unit of a log odds ratio."""
STRATA_PER_SD = 10
"""For totals other than number right, which may all differ."""


class Strata:
    """The `used` people by variable, group and total, for the core to sum each item's scores in."""

    def __init__(
        self,
        divisions: dict[Hashable, Subgroups],
        totals: Floats,
        used: NDArray[np.bool_],
        keyed: bool,
    ) -> None:
        self._divisions, self._keyed, totals = divisions, keyed, totals[used]
        step = 1 if keyed else totals.std() / STRATA_PER_SD or 1
        levels = np.round((totals - totals.min()) / step).astype(int)
        groups = np.array([own.codes for own in divisions.values()])
        shape = len(groups), MOST_SUBGROUPS + 1, levels.max() + 1
        # Those of no known group, which is -1, go to one after the last.
        cells = np.ravel_multi_index((np.c_[: len(groups)], groups, levels), shape, "wrap")
        numbers = np.zeros((len(groups), len(used)), np.uint32)
        found, taken = pd.factorize(cells.ravel())
        numbers[:, used], self._places = found.reshape(cells.shape), np.unravel_index(taken, shape)
        self.numbers = list(numbers)
        """For each variable, everyone's stratum."""

    def compare(self, sums: Floats, items: pd.Index) -> pd.DataFrame:
        """A row for each variable, focal group and item."""
        sums, (variables, groups, levels) = sums.reshape(len(items), -1, 3).T, self._places

        def moments(variable: int, group: int) -> Floats:
            """The count, the sum and the sum of squares, each as levels of the total by items."""
            own = (variables == variable) & (groups == group)
            found = np.zeros((3, levels.max() + 1, len(items)))
            found[:, levels[own]] = sums[:, own]
            return found

        tables = {}
        for variable, (name, (codes, labels, reference)) in enumerate(self._divisions.items()):
            if reference is None:
                reference = int(np.bincount(codes[codes >= 0]).argmax())
            theirs, compared = moments(variable, reference), []
            for group in sorted({*range(len(labels))} - {reference}):
                with np.errstate(divide="ignore", invalid="ignore"):
                    figures = _compare(moments(variable, group), theirs, self._keyed)
                named = {"group": labels[group], "reference": labels[reference]}
                compared.append(pd.DataFrame(named | figures, items))
            tables[name] = pd.concat(compared)
        return stacked(tables)


def _compare(focal: Floats, reference: Floats, keyed: bool) -> dict[str, object]:
    matched = (focal[0] > 0) & (reference[0] > 0)
    (n, ours, our_squares), (m, theirs, their_squares) = (
        np.where(matched, group, np.nan) for group in (focal, reference)
    )

    def total(by_stratum: Floats) -> Floats:
        return np.asarray(np.nansum(by_stratum, axis=0))

    # Mantel's test, which for right and wrong is Mantel and Haenszel's.
    size, both = n + m, ours + theirs
    spread = np.maximum(our_squares + their_squares - both**2 / size, 0)
    excess = np.abs(total(ours - n * both / size))
    excess -= 0.5 * (keyed & (excess >= 0.5))
    variance = total(n * m * spread / size / (size - 1))
    chi_square = np.where(variance > 1e-9, excess**2 / variance, np.nan)
    p = chdtrc(1, chi_square)
    if keyed:
        a, b, c, d = theirs / size, (m - theirs) / size, ours / size, (n - ours) / size
        r, s = total(size * a * d), total(size * b * c)
        # Robins, Breslow and Greenland's variance.
        terms = size * (a * d / r + b * c / s) * ((a + d) / r + (b + c) / s) / 2
        effect = DELTA * np.log(r / s) + 0.0
        error = np.where(r * s > 0, -DELTA * np.sqrt(total(terms)), np.nan)
        figures = {"odds_ratio": r / s, "delta": effect, "se": error}
        is_slight = np.abs(effect) < 1
        is_large = (np.abs(effect) >= 1.5) & (np.abs(effect) - 1 > ndtri(0.95) * error)
    else:
        within = total(our_squares + their_squares) - total(ours) ** 2 / total(n)
        sd = np.sqrt((within - total(theirs) ** 2 / total(m)) / (total(size) - 2))
        effect = total(ours - n * theirs / m) / total(n) / sd
        error = np.sqrt(total(n * size / m * spread / (size - 1))) / total(n) / sd
        figures = {"smd": effect, "se": error}
        is_slight, is_large = np.abs(effect) <= 0.17, np.abs(effect) > 0.25
    grade = np.select([np.isnan(p), is_slight | (p >= 0.05), is_large], ["", "A", "C"], "B")
    tests = {
        "chi_square": chi_square,
        "p": p,
        "ets_class": pd.Series(grade).replace("", None).array,
    }
    return {"n": total(n).astype(int), **figures, **tests}
