"""What describes people beside their responses, and people who are in the data twice."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import _core
from ...errors import Argument, Finding, InputWarning
from ...inputs.codes import REACH
from ...inputs.table import Table
from ...inputs.variables import Floats, ambiguous_blanks, stray_codes
from .columns import ENOUGH, not_an_item

if TYPE_CHECKING:
    from ..dataset import Dataset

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
LEAST_UNUSUAL = 5
"""People without an item's commonest value. Fewer can be the highest on it and on y by chance."""
ENOUGH_FOR_CLASSES = 40
"""People, for an item of a few values to be a copy. Among fewer, it can part them well by luck."""
COPY_R = 0.999
"""The correlation of an item that is the criterion but for rounding."""
MOSTLY_SAME, EDITED_COPY_R = 0.95, 0.97
"""Where this share of the values are the criterion's, a few edits may lower it to the second."""
N_COMPARED = 5000
"""People on whom an item is compared with the criterion. This bounds the time."""

_FACTORS = np.array([3, 5, 7, 11], np.uint64)


def ambiguous(data: "Dataset") -> Iterator[Finding]:
    """One of the items' blank codes that may be a real value in another column."""
    for variables in data.variables.values():
        for variable in variables:
            if variable.meanings:
                yield from ambiguous_blanks(variable)


def strays(data: "Dataset") -> Iterator[Finding]:
    """An undeclared code in a criterion or a covariate."""
    for variables in data.variables.values():
        for variable in variables:
            for finding in stray_codes(variable, data.people):
                # Beside items that are rated from -1, that is a rating too.
                if finding.value != -1 or all(pool.low != -1 for pool in data.items.pools):
                    yield finding


def criterion_copies(data: "Dataset") -> Iterator[Finding]:
    """An item that is the criterion, nearly or after rounding, ranking or rescaling."""
    items = data.items
    for criterion in () if items.answers else data.variables["criterion"]:
        for item in items.packed.following(criterion.values):
            if _is_copy(items.table.floats(np.s_[:, item]), criterion.values):
                what = "is a copy of the criterion, or was made from it"
                yield not_an_item(items.table, item, what)


def _is_copy(values: Floats, y: Floats) -> bool:
    known = np.flatnonzero(~np.isnan(y + values))
    rows = known[np.argsort(y[known], kind="stable")][:: len(known) // N_COMPARED + 1]
    values, y = values[rows], y[rows]
    if len(values) < ENOUGH or np.ptp(y) == 0 or np.ptp(values) == 0:
        return False
    counts = np.bincount(pd.factorize(values)[0])
    may_be_luck = len(counts) <= REACH and len(values) < ENOUGH_FOR_CLASSES
    if len(values) - counts.max() < LEAST_UNUSUAL or may_be_luck:
        return False
    steps = np.diff(values)
    follows = ((steps >= 0).all() or (steps <= 0).all()) and not steps[np.diff(y) == 0].any()
    # Scaled to a range of 1, no square overflows or vanishes.
    r = np.corrcoef(values / np.ptp(values), y / np.ptp(y))[0, 1]
    return bool(
        follows or abs(r) > (EDITED_COPY_R if np.mean(values == y) >= MOSTLY_SAME else COPY_R)
    )


def repeated(data: "Dataset") -> Iterator[Finding]:
    """People who were entered twice, and so would vouch for a key that they helped to build."""
    if not data.variables["groups"] and (groups := data.repeats) is not None:
        n_repeats = np.count_nonzero(groups >= 0) - groups.max() - 1
        yield InputWarning(
            "repeated_people",
            f"{n_repeats:,} rows repeat another, as if people were entered twice. An estimate "
            "keeps them together, but a study's true validity will flatter: remove them, or name "
            "the people with ",
            Argument("groups"),
        )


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
