"""Rows that repeat another, as when people were entered twice."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from ..inputs.table import Table
from ..inputs.variables import Floats

ENOUGH = 20
"""Different rows, for a test of a few items to have room for everyone to differ."""
LEAST_SHARE = 0.02
"""Fewer repeated rows than this change no estimate."""
LEAST_REPEATED = 5
"""Different rows that are repeated. Fewer may be patterns that several people like to give."""
FEWEST_ITEMS = 4
"""On a shorter test, a few people can give only a few patterns, which are bound to repeat."""
SHORT_TEST = 12
"""Items. Ranks and shares cannot differ on one item alone, so on a shorter test, rows that differ
in two quarters are nearly the same."""
FIRST_ITEMS = 16
"""Most samples show on these alone that nobody is repeated."""

_FACTORS = np.array([3, 5, 7, 11], np.uint64)
"""One for each quarter of the items, so that the same answers in other places hash otherwise."""


def identical_rows(
    table: Table, y: Floats | None, used: NDArray[np.bool_]
) -> NDArray[np.intp] | None:
    """A number that identical rows share, or -1 if not `used`; None if chance explains those rows.

    Chance that makes two rows identical makes many more nearly so. A row that was entered twice
    mostly has no other that matches it on even three quarters of the items.
    """
    if table.n_items > 2 * FIRST_ITEMS:
        first = _core.row_hashes(table.values[:, :FIRST_ITEMS].copy("K"), table.blanks)
        if not _has_repeats(first.reshape(-1, 4)[used] @ _FACTORS):
            return None
    quarters = _core.row_hashes(table.values, table.blanks).reshape(-1, 4)[used] * _FACTORS
    rows = quarters.sum(axis=1)
    # A person's several raters differ. But on a short test, it takes the criterion to tell.
    groups = _entered_twice(rows, quarters, table.n_items)
    if groups is None and y is not None and _has_repeats(rows):
        groups = _entered_twice(rows + pd.util.hash_array(y[used] + 0.0), quarters, table.n_items)
    if groups is None:
        return None
    numbers = np.full(len(used), -1)
    numbers[used] = groups
    return numbers


def _entered_twice(
    rows: NDArray[np.uint64], quarters: NDArray[np.uint64], n_items: int
) -> NDArray[np.intp] | None:
    """From a hash of each row, and its terms for each quarter of the items."""
    if not _has_repeats(rows):
        return None
    _, firsts, groups, sizes = np.unique(rows, True, True, True)
    is_alone = sizes > 1
    for differing in combinations(quarters.T, 2 if n_items < SHORT_TEST else 1):
        near = pd.factorize((rows - sum(differing))[firsts])[0]
        is_alone &= np.bincount(near)[near] == 1
    # One pattern that many people give, such as the middle rating throughout, is no mistake.
    are_several = is_alone.sum() >= max(LEAST_REPEATED, (np.count_nonzero(sizes > 1) + 1) / 2)
    has_room = len(sizes) >= ENOUGH or n_items >= FEWEST_ITEMS
    are_enough = _would_matter(int((sizes[is_alone] - 1).sum()), len(rows))
    return groups if are_several and has_room and are_enough else None


def _has_repeats(hashes: NDArray[np.uint64]) -> bool:
    ordered = np.sort(hashes)
    return _would_matter(int(np.count_nonzero(ordered[1:] == ordered[:-1])), len(hashes))


def _would_matter(n_repeats: int, n_people: int) -> bool:
    return n_repeats >= max(LEAST_REPEATED, LEAST_SHARE * n_people)
