"""What a criterion's values mean: which are scores, and which are codes for having none."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import show
from ..errors import Argument, InputError
from ..inputs import people
from ..inputs.table import Table
from .census import Floats, Tally, tally_of
from .declared import Declared
from .strays import CODES, FALSE_ALARMS, LONG_CODES, find_codes, gap_and_step, remedies


class Criterion(NamedTuple):
    values: Floats
    """NaN for a person who is left out."""
    n_left_out: int
    codes: dict[float, bool]
    """Whether each of the items' blank codes that it holds was taken for a blank here too."""

    def among(self, answered: NDArray[np.uint32] | None) -> "Criterion":
        """Without the people who answered nothing."""
        if answered is None or answered.all():
            return self
        values = np.where(answered > 0, self.values, np.nan)
        return Criterion(values, int(np.isnan(values).sum()), self.codes)


def read_criterion(
    y: Any, table: Table, declared: Declared, settled: dict[float, bool] | None = None
) -> Criterion:
    """`settled` holds what an earlier sample showed of the items' blank codes."""
    own = None
    if by_name := declared.criterion_blank:
        lists = [by_name[name] for name in ("y", str(getattr(y, "name", None))) if name in by_name]
        own = [code for codes in lists for code in codes] if lists else None
    blank = declared.blank if own is None else own
    values = people.criterion(y, table, blank)
    low, high, n_left_out = _core.extent(values)
    if low == -math.inf or high == math.inf:
        raise ValueError(f"y is infinite for {table.person(int(np.isinf(values).argmax()))}")
    codes: dict[float, bool] = {}
    if blank and (present := [c for c in blank if not isinstance(c, str) and c in values]):
        tally = tally_of(values)
        for code in present:
            known = True if own else (settled or {}).get(code)
            codes[code] = _is_blank(code, present, tally, y) if known is None else known
        values = np.where(np.isin(values, [c for c in codes if codes[c]]), np.nan, values)
        low, high, n_left_out = _core.extent(values)
    if declared.check and (low in CODES or high in CODES):
        _check_codes(values, table, y)
        if low == -1 and own is None:
            _check_minus_one(values, y)
    return Criterion(values, n_left_out, codes)


def stand_in(
    table: Table, answered: NDArray[np.uint32] | None, criteria: list[Criterion]
) -> Floats:
    """In place of one criterion, the row numbers of those who have any, or else answered."""
    absent = np.isnan([own.values for own in criteria]).all(axis=0) if criteria else answered == 0
    rows = np.where(absent, np.nan, np.arange(table.n_people, dtype=float))
    if not varies(rows):
        raise ValueError(f"3 or more people must answer something (n_samples={table.n_people})")
    return rows


def varies(values: Floats) -> bool:
    low, high, n_blank = _core.extent(values)
    return low < high and len(values) - n_blank >= 3


def _title(y: Any) -> str:
    name = getattr(y, "name", None)
    return "the criterion" if name is None else f"the criterion {show(name)}"


def _is_blank(code: float, present: list[float], tally: Tally, y: Any) -> bool:
    """Whether one of the items' blank codes is a blank in the criterion too, or else a score."""
    others = ~np.isin(tally[0], present)
    rest, counts = tally[0][others], tally[1][others]
    if len(rest) < 2:
        return False
    place = int(np.searchsorted(rest, code))
    usual = counts[max(place - 3, 0) : place + 3].max()
    is_heaped = tally[1][tally[0] == code][0] > usual + 3 * math.sqrt(usual) + 2
    if 0 < place < len(rest):
        if not is_heaped or code in LONG_CODES:
            return bool(is_heaped)
    else:
        gap, step = gap_and_step(rest[:: 1 if place else -1].tolist(), code)
        # Many do score 0, far below the lowest of the others.
        if gap > step and not (code == 0 and gap < np.ptp(rest) / 4):
            return True
        if code in LONG_CODES or code < 0 <= rest[0]:
            return True
    raise InputError(
        "ambiguous_blank",
        f"{show(code)} means no answer on the items, but in {_title(y)} it may be a real score: "
        "if so, give ",
        Argument("blank", {"X": code, "y": []}),
        "; if it means no value there too, give ",
        Argument("blank", {"X": code, "y": code}),
        value=code,
    )


def _check_codes(values: Floats, table: Table, y: Any) -> None:
    tally = tally_of(values)
    # Grades and ratings run on from 1, and are less likely than counts to have a long tail.
    is_graded = np.array_equal(tally[0][:3], [1, 2, 3])
    if found := find_codes(tally, 0.02 if is_graded else FALSE_ALARMS):
        row = int(np.isin(values, found).argmax())
        code = int(values[row])
        raise InputError(
            "stray_code",
            f"{table.person(row)} has {code} on {_title(y)}, unlike its other values",
            *remedies(code),
            item=getattr(y, "name", None),
            person=row if table.index is None else table.index[row],
            value=code,
        )


def _check_minus_one(values: Floats, y: Any) -> None:
    """A few of -1 beside 0 and 1, or below grades, may be a code, or may mean "worse"."""
    (_, *rest), counts = tally_of(values)
    is_short = rest == [0, 1] or (len(rest) > 1 and rest == list(range(1, len(rest) + 1)))
    if is_short and counts[0] < counts.sum() / 6 and counts.sum() >= 20:
        raise InputError(
            "ambiguous_blank",
            f"{_title(y)} has {counts[0]} of -1 beside {rest[0]:g} to {rest[-1]:g}: "
            "if that means no value, give ",
            Argument("blank", {"y": -1}),
            "; if it is a real score, give ",
            Argument("blank", {"y": []}),
            value=-1,
        )
