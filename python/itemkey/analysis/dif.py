"""Differential item functioning: the core's comparisons of groups, as a table."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from .. import _core
from ..inputs.subgroups import Subgroups, stacked
from ..keys.rules import Link
from ..keys.scale import Aligned

_CLASSES = pd.Series(["A", "B", "C"]).array


def dif_table(
    test: Aligned,
    forms: tuple[_core.Forms, Sequence[Link]] | None,
    rows: NDArray[np.uint32],
    items: pd.Index,
    divisions: dict[Hashable, Subgroups],
    keyed: bool,
) -> pd.DataFrame:
    """A row for each variable, focal group and item. The groups' codes are for those in `rows`."""
    tables = {}
    for name, groups in divisions.items():
        reference = groups.compared_with
        focal = [code for code in range(len(groups.labels)) if code != reference]
        reference_rows = rows[groups.codes == reference]
        pairs = [(rows[groups.codes == code], reference_rows) for code in focal]
        figures = _core.compare_groups(test.key, test.sheet, forms, keyed, pairs)
        found = figures.reshape(len(focal), len(items), -1)
        by_group = [
            _table(groups.labels[code], groups.labels[reference], of_group, items, keyed)
            for code, of_group in zip(focal, found, strict=True)
        ]
        tables[name] = pd.concat(by_group) if len(by_group) > 1 else by_group[0]
    return stacked(tables)


def _table(
    group: object, reference: object, figures: NDArray[np.float64], items: pd.Index, keyed: bool
) -> pd.DataFrame:
    n, odds_ratio, effect, error, chi_square, grade = figures.T
    effects = {"odds_ratio": odds_ratio, "delta": effect} if keyed else {"smd": effect}
    columns = {
        "group": group,
        "reference": reference,
        "n": n.astype(int),
        **effects,
        "se": error,
        "chi_square": chi_square,
        "p": chdtrc(1, chi_square),
        "ets_class": _CLASSES.take(np.fmax(grade, -1).astype(int), allow_fill=True),
    }
    return pd.DataFrame(columns, items, copy=False)
