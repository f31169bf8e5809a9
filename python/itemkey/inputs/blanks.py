"""What the items' blank codes mean in a column that is no item, where 0 or 9 may be a value."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .codes import LONG_CODES, REACH, Tally, expected_beyond
from .convert import as_table
from .labels import NOT_AVAILABLE, Label, fold, label, numeric
from .table import Table

Floats = NDArray[np.float64]
Meanings = Mapping[Label, bool | None]
"""For each of some codes, whether it is a blank in one column. None says that it may be either."""

RARE = 0.05
"""The share of people below which an NA among other words is a blank, and no name."""
NEIGHBOURS = 3
"""Values on each side of a code, whose counts show how many would give it as a real value."""
WELL_USED_END = 6
"""Responses that would lie just past the end of a column's values, if those went on."""


class BlankCodes(NamedTuple):
    """The codes that may mean no value in one column. Any whose meaning is not known is judged."""

    codes: Sequence[Label] = ()
    meanings: Meanings = MappingProxyType({})
    """As a codebook or an earlier sample has settled them."""
    is_declared: bool = False
    """Whether the codes were given for this very column, which then has no others."""

    @classmethod
    def declared(cls, codes: Sequence[Label]) -> Self:
        return cls(codes, dict.fromkeys(codes, True), True)

    def among_groups(self) -> list[Label]:
        """Groups are often numbered, so 9 or 99 may well be one."""
        return [c for c in self.codes if self.meanings.get(c, isinstance(c, str) or c < -1)]


def from_numbers(values: Floats, blank: BlankCodes) -> tuple[Floats, Meanings]:
    """With NaN for each blank, and what each code that had to be judged was taken for."""
    present = [code for code in numeric(blank.codes) if code in values]
    if not present:
        return values, {}
    is_code = np.isin(values, present)
    if blank.is_declared:
        return np.where(is_code, np.nan, values), {}
    others = Tally.of(values[~is_code])
    meanings: dict[Label, bool | None] = {}
    for code in present:
        is_here = values == code
        if code in blank.meanings:
            meanings[code] = blank.meanings[code]
        else:
            meanings[code] = _is_blank(code, int(np.count_nonzero(is_here)), others)
        if meanings[code]:
            values = np.where(is_here, np.nan, values)
    return values, meanings


def _is_blank(code: float, count: int, others: Tally) -> bool | None:
    """Whether one of the items' blank codes is a blank here too. None if it may be a real value."""
    if len(others.values) < 2:
        return code in LONG_CODES
    place = int(np.searchsorted(others.values, code))
    usual = max(others.counts[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS])
    is_heaped = count > usual + 3 * math.sqrt(usual) + 2  # By three SDs of a Poisson count.
    if 0 < place < len(others.values):
        return (code in LONG_CODES or None) if is_heaped else False
    if code == 0:  # Many do score 0, far below the lowest of the others.
        return None
    run = others.toward(1 if place else -1)
    gap = abs(code - run.values[-1])
    is_only_negative = code < 0 <= others.values[0] and (gap > 1 or code in LONG_CODES)
    is_far = gap > max(run.last_step, (others.values[-1] - others.values[0]) / 2)
    # Nearer, it may be the tail's last value, unless the end is well used or the code is.
    is_edge = is_heaped or expected_beyond(run.counts[-1], run.counts[-2], 1) >= WELL_USED_END
    is_apart = is_edge and (gap > run.last_step or code in LONG_CODES)
    return is_only_negative or is_far or is_apart or None


def from_words(
    values: NDArray[Any], blank: BlankCodes, is_categorical: bool
) -> tuple[Floats, Sequence[Any] | None, Meanings]:
    """As numbers, or as places among some labels; those labels; and the codes left in doubt."""
    codes = [code for code in blank.codes if blank.meanings.get(code) is not False]
    table = as_table(values[:, None])
    tally = table.tally(0) if table.labels else {}
    absent: list[Label] = [r for r in tally if fold(r) in NOT_AVAILABLE]
    is_na_valid = is_categorical or not blank.meanings.get("NA", not blank.is_declared)
    if "NA" in tally and _is_a_name(tally, is_na_valid):
        absent.remove("NA")
    doubtful = [
        code
        for code in _may_be_categories(codes, [r for r in tally if r not in absent])
        if code not in blank.meanings and table.holds(0, [code]).any()
    ]
    words = [code for code in codes if isinstance(code, str) and code not in doubtful]
    table = table.without([*absent, *words]).spelled(())
    if table.labels and not any(isinstance(r, str) for r in table.tally(0)):
        table = table.as_numbers([0])
    if table.labels:
        table = table.without([code for code in numeric(codes) if code not in doubtful]).spelled(())
    else:  # Among numbers alone, a code is judged by where it lies.
        doubtful = [code for code in doubtful if isinstance(code, str)]
    return (
        table.floats(np.s_[:, 0]),
        _as_first_typed(table, values) or None,
        dict.fromkeys(doubtful),
    )


def _is_a_name(tally: Mapping[Label, int], is_declared: bool) -> bool:
    """Whether NA is North America or the like: it is common, or among other initials."""
    words = [r for r in tally if isinstance(r, str) and fold(r) not in NOT_AVAILABLE]
    if len(words) < len(tally) / 2:
        return False
    has_initials = any(len(word) > 1 and word.isupper() for word in words)
    return is_declared or has_initials or tally["NA"] >= RARE * sum(tally.values())


def _may_be_categories(codes: Sequence[Label], responses: Sequence[Label]) -> list[Label]:
    """M may be the items' code for missing, and here mean male. So may 0 be one of some sites."""
    found: list[Label] = []
    if sum(isinstance(r, str) for r in responses) >= 2:
        found += [c for c in codes if isinstance(c, str) and len(c) == 1 and c.isalpha()]
    if any(not isinstance(r, str) and r not in codes for r in responses):
        found += [code for code in numeric(codes) if 0 <= code <= REACH]
    return found


def _as_first_typed(table: Table, values: NDArray[Any]) -> list[Any]:
    """The labels. A letter in both cases is named as it first appears."""
    first = {fold(label(value)): label(value) for value in reversed(pd.unique(values))}
    return [first.get(fold(r), r) if len(str(r)) == 1 else r for r in table.labels.get(0, ())]
