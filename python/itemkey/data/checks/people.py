"""What describes people beside their responses, and people who are in the data twice."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...errors import Argument, Finding, InputWarning
from ...inputs.codes import REACH
from ...inputs.variables import Floats, ambiguous_blanks, stray_codes
from ..observations import Observations
from .columns import ENOUGH, not_an_item

LEAST_UNUSUAL = 5
"""People without an item's commonest value. Fewer can be the highest on it and on y by chance."""
ENOUGH_FOR_CLASSES = 40
"""People, for an item of a few values to be a copy. Among fewer, it can part them well by luck."""
COPY_R = 0.999
"""The correlation of an item that is the criterion but for rounding."""
MOSTLY_SAME = 0.95
"""The share of an item's values that are the criterion's, in a copy that was edited."""
EDITED_COPY_R = 0.97
"""The correlation to which those few edits may lower such a copy's."""
N_COMPARED = 5000
"""People on whom an item is compared with the criterion. This bounds the time."""


def ambiguous(data: Observations) -> Iterator[Finding]:
    """One of the items' blank codes that may be a real value in another column."""
    for variables in data.variables.values():
        for variable in variables:
            if variable.meanings:
                yield from ambiguous_blanks(variable)


def strays(data: Observations) -> Iterator[Finding]:
    """An undeclared code in a criterion or a covariate."""
    for variables in data.variables.values():
        for variable in variables:
            for finding in stray_codes(variable, data.people):
                # Beside items that are rated from -1, that is a rating too.
                if finding.value != -1 or all(pool.low != -1 for pool in data.items.pools):
                    yield finding


def criterion_copies(data: Observations) -> Iterator[Finding]:
    """An item that is the criterion, nearly or after rounding, ranking or rescaling."""
    items = data.items
    if items.answers:
        return
    for criterion in data.variables["criterion"]:
        for item in items.packed.following(criterion.values):
            if _is_copy(items.table.floats(np.s_[:, item]), criterion.values):
                what = "is a copy of the criterion, or was made from it"
                yield not_an_item(items.table, item, what)


def _is_copy(values: Floats, y: Floats) -> bool:
    known = np.flatnonzero(~np.isnan(y + values))
    rows = known[np.argsort(y[known], kind="stable")][:: len(known) // N_COMPARED + 1]
    values = values[rows]
    y = y[rows]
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
    least_r = EDITED_COPY_R if np.mean(values == y) >= MOSTLY_SAME else COPY_R
    return bool(follows or abs(r) > least_r)


def repeated(data: Observations) -> Iterator[Finding]:
    """People who were entered twice, and so would vouch for a key that they helped to build."""
    groups = None if data.variables["groups"] else data.repeats
    if groups is not None:
        n_repeats = np.count_nonzero(groups >= 0) - groups.max() - 1
        yield InputWarning(
            "repeated_people",
            f"{n_repeats:,} rows repeat another, as if people were entered twice. An estimate "
            "keeps them together, but a study's true validity will flatter: remove them, or name "
            "the people with ",
            Argument("groups"),
        )
