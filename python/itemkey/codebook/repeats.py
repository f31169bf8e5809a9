"""People who were entered twice, and so would vouch for a key that they helped to build."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from ..errors import Argument, InputWarning
from ..inputs.table import Table
from .census import Floats
from .nonitems import ENOUGH

LEAST_SHARE = 0.02
"""Fewer repeated rows than this change no estimate."""


def repeated_people(
    table: Table, y: Floats | None, used: NDArray[np.bool_], *outcome: str | Argument
) -> NDArray[np.uint32] | None:
    """Groups that keep identical rows together, unless chance explains those rows.

    Chance that makes two rows identical makes many more nearly so. A row that was entered twice
    mostly has no other that matches it on even three quarters of the items. `outcome` ends
    the warning.
    """
    known = np.zeros(np.count_nonzero(used)) if y is None else y[used] + 0.0
    least = max(5, LEAST_SHARE * len(known))
    if not table.n_items or (y is not None and _n_repeats(known) < least):
        return None
    quarters = _core.row_hashes(table.values, table.blanks).reshape(-1, 4)[used]
    quarters *= np.array([3, 5, 7, 11], np.uint64)
    rows = quarters.sum(axis=1) + pd.util.hash_array(known)
    if _n_repeats(rows) < least:
        return None
    _, firsts, groups, sizes = np.unique(rows, True, True, True)
    alone = sizes > 1
    for quarter in quarters.T:
        near = pd.factorize((rows - quarter)[firsts])[0]
        alone &= np.bincount(near)[near] == 1
    # One pattern that many people give, such as the middle rating throughout, is no mistake.
    if len(sizes) < ENOUGH or alone.sum() < max(least, (np.count_nonzero(sizes > 1) + 1) / 2):
        return None
    message = f"{len(rows) - len(sizes):,} rows repeat another, as if people were entered twice, "
    warnings.warn(InputWarning("repeated_people", message, *outcome), stacklevel=4)
    return groups.astype(np.uint32)


def _n_repeats(values: NDArray[np.float64] | NDArray[np.uint64]) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
