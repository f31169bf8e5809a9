"""Columns that are not items: criteria, covariates, subgroups and groups. All are read alike."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from ..errors import Argument, InputError, remedies
from .codes import (
    CODES,
    LONG_CODES,
    REACH,
    Tally,
    before_gaps,
    expected_beyond,
    far_codes,
    gap_codes,
)
from .convert import as_table
from .labels import NOT_AVAILABLE, Label, fold, in_order, label, numeric
from .people import People
from .table import Table

Floats = NDArray[np.float64]

CRITERION, COVARIATE, SUBGROUPS, GROUPS = "criterion", "covariates", "subgroups", "groups"
MOST_CATEGORIES = 50
SHOWN_AS = "shown_as"
"""In the `attrs` of a series of codes, the value labels by which to name its categories."""
RARE = 0.05
"""The share of people below which an NA among other words is a blank, and no name."""


class Variable(NamedTuple):
    role: str
    name: Hashable
    values: Floats
    """Numbers, or places among the `labels` from 1. NaN is a blank."""
    labels: Sequence[Any] | None
    extent: tuple[float, float, int]
    """The lowest value, the highest, and the number of blanks."""
    is_declared: bool
    """Whether it has blank codes of its own, or is said to have none."""
    meanings: Mapping[Label, bool | None]
    """For each of the items' blank codes that it holds: whether that is a blank here, if known."""

    @property
    def title(self) -> str:
        role = self.role.removesuffix("s")
        return f"the {role}" if self.name is None else f"the {role} {show(self.name)}"

    @property
    def varies(self) -> bool:
        low, high, n_blank = self.extent
        return low < high and len(self.values) - n_blank >= 3

    def categories(self, used: NDArray[np.bool_]) -> tuple[NDArray[np.intp], list[Any]]:
        """The labels of the people `used`, and each one's place among them, or -1."""
        places = np.fmax(self.values[used], 0).astype(np.intp)
        is_used = np.bincount(places, minlength=1) > 0
        is_used[0] = False
        codes = (np.cumsum(is_used) - 1).take(places)
        return codes, [(self.labels or ())[place - 1] for place in np.flatnonzero(is_used).tolist()]

    def predictors(self, used: NDArray[np.bool_]) -> Floats:
        """For the people `used`: a column of its numbers, or one for each category."""
        if self.labels is None:
            return self.values[used, None]
        codes, labels = self.categories(used)
        if len(labels) > MOST_CATEGORIES:
            raise ValueError(f"{self.title} has over {MOST_CATEGORIES} categories")
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(labels)))

    def as_series(self, index: pd.Index | None) -> pd.Series:
        if self.labels is None:
            return pd.Series(self.values, index, name=self.name, copy=True)
        codes = np.nan_to_num(self.values).astype(int) - 1
        categories = pd.Categorical.from_codes(codes, pd.Index(list(self.labels)))
        return pd.Series(categories, index, name=self.name)


def read_variable(
    role: str,
    name: Hashable,
    given: Any,
    people: People,
    shared: Sequence[Label],
    blank: Sequence[Label] | None = None,
    kind: str | None = None,
    meanings: Mapping[Label, bool | None] | None = None,
) -> Variable:
    """`blank` holds its own codes. Without any, each of the items' `shared` codes is judged here,
    unless an earlier sample has shown its `meanings`."""
    argument = "y" if role == CRITERION else role
    known = meanings or {}
    if role == GROUPS:
        return _read_groups(name, people.values_of(argument, given), shared, blank, known)
    values = people.values_of(argument, given)
    if values.dtype.kind in "cmM":
        raise ValueError(f"{argument} must hold real numbers or words, not {values.dtype}")
    is_logical, labels = values.dtype.kind == "b", None
    judged: dict[Label, bool | None] = {}
    if values.dtype.kind not in "biuf":
        codes = [c for c in shared if known.get(c) is not False] if blank is None else blank
        settled = known if blank is None else dict.fromkeys(blank, True)
        has_na = _is_typed(given) or not settled.get("NA", blank is None)
        is_logical = pd.api.types.infer_dtype(values) == "boolean"
        values, labels, judged = _from_words(values, codes, settled.keys(), has_na)
    elif values.dtype != float or not values.flags.carray:
        values = values.astype(float)
    if labels is None and (blank or (shared and blank is None)):
        values, judged = _without_codes(values, shared, blank, known)
    extent = _core.extent(values)
    variable = Variable(role, name, values, labels, extent, blank is not None, judged)
    if extent[0] == -math.inf or extent[1] == math.inf:
        whose = "y" if role == CRITERION else variable.title
        raise ValueError(f"{whose} is infinite for {people.person(int(np.isinf(values).argmax()))}")
    if labels is not None:
        _check_words(variable, labels, people)
    elif role == SUBGROUPS or (role == COVARIATE and _is_nominal(given, kind, values)):
        shown = {0: False, 1: True} if is_logical else getattr(given, "attrs", {}).get(SHOWN_AS, {})
        return _as_categories(variable, shown)
    return variable


def _is_typed(given: Any) -> bool:
    """Whether its type says that it holds categories."""
    if isinstance(dtype := getattr(given, "dtype", None), np.dtype | None):
        return False
    if isinstance(dtype, pd.api.extensions.ExtensionDtype):
        return isinstance(dtype, pd.CategoricalDtype)
    series = nw.from_native(given, series_only=True, pass_through=True)
    return isinstance(getattr(series, "dtype", None), nw.Categorical | nw.Enum)


def _is_nominal(given: Any, kind: str | None, values: Floats) -> bool:
    if kind is not None:
        return kind == "choice"
    attrs = getattr(given, "attrs", {})
    if attrs.get("nominal") and given.name in attrs["nominal"]:
        # SPSS calls any new variable nominal, even an age, but nobody labels such a one's values.
        return given.name in attrs["labels"] or len(Tally.of(values).values) <= REACH + 1
    return _is_typed(given) and not getattr(given.dtype, "ordered", False)


def _from_words(
    values: NDArray[Any], codes: Sequence[Label], settled: Collection[Label], has_na: bool
) -> tuple[Floats, Sequence[Any] | None, dict[Label, bool | None]]:
    """`settled` codes are blanks for certain. `has_na` says that NA is no blank among words."""
    table = as_table(values[:, None])
    tally = table.tally(0) if table.labels else {}
    absent: list[Label] = [r for r in tally if fold(r) in NOT_AVAILABLE]
    if "NA" in tally and _is_a_name(tally, has_na):
        absent.remove("NA")
    words = [code for code in codes if isinstance(code, str)]
    rest = [r for r in tally if r not in absent]
    # M may be the items' code for missing, and here mean male. So may 0 be one of several sites.
    unsure: list[Label] = [code for code in words if len(code) == 1 and code.isalpha()]
    if sum(isinstance(r, str) for r in rest) < 2:
        unsure = []
    if any(not isinstance(r, str) and r not in codes for r in rest):
        unsure += [code for code in numeric(codes) if 0 <= code <= REACH]
    doubtful = [c for c in unsure if c not in settled and table.holds(0, [c]).any()]
    table = table.without([*absent, *(code for code in words if code not in doubtful)]).spelled(())
    if table.labels and not any(isinstance(r, str) for r in table.tally(0)):
        table = table.as_numbers([0])
    if table.labels:
        table = table.without([code for code in numeric(codes) if code not in doubtful]).spelled(())
    else:  # Among numbers alone, a code is judged by where it lies.
        doubtful = [code for code in doubtful if isinstance(code, str)]
    # A letter in both cases is named as it first appears.
    first = {fold(label(value)): label(value) for value in reversed(pd.unique(values))}
    labels = [
        first[fold(r)] if len(str(r)) == 1 and fold(r) in first else r
        for r in table.labels.get(0, ())
    ]
    return table.floats(np.s_[:, 0]), labels or None, dict.fromkeys(doubtful)


def _is_a_name(tally: Mapping[Label, int], is_declared: bool) -> bool:
    """Whether NA is North America or the like: it is common, or among other initials."""
    words = [r for r in tally if isinstance(r, str) and fold(r) not in NOT_AVAILABLE]
    if len(words) < len(tally) / 2:
        return False
    has_initials = any(len(word) > 1 and word.isupper() for word in words)
    return is_declared or has_initials or tally["NA"] >= RARE * sum(tally.values())


def _without_codes(
    values: Floats,
    shared: Sequence[Label],
    blank: Sequence[Label] | None,
    known: Mapping[Label, bool | None],
) -> tuple[Floats, dict[Label, bool | None]]:
    present = [code for code in numeric(shared if blank is None else blank) if code in values]
    if not present:
        return values, {}
    if blank is not None:
        return np.where(np.isin(values, present), np.nan, values), {}
    is_code = np.isin(values, present)
    others = Tally.of(values[~is_code])
    meanings: dict[Label, bool | None] = {
        code: known[code] if code in known else _is_blank(code, np.sum(values == code), others)
        for code in present
    }
    blanks = [code for code in present if meanings[code]]
    return np.where(np.isin(values, blanks), np.nan, values), meanings


def _is_blank(code: float, count: int, others: Tally) -> bool | None:
    """Whether one of the items' blank codes is a blank here too. None if it may be a real value."""
    if len(others.values) < 2:
        return code in LONG_CODES
    place = int(np.searchsorted(others.values, code))
    usual = max(others.counts[max(place - 3, 0) : place + 3])
    is_heaped = count > usual + 3 * math.sqrt(usual) + 2
    if 0 < place < len(others.values):
        return (code in LONG_CODES or None) if is_heaped else False
    if code == 0:  # Many do score 0, far below the lowest of the others.
        return None
    run = others.toward(1 if place else -1)
    gap = abs(code - run.values[-1])
    is_only_negative = code < 0 <= others.values[0] and (gap > 1 or code in LONG_CODES)
    is_far = gap > max(run.last_step, (others.values[-1] - others.values[0]) / 2)
    # Nearer, it may be the tail's last value, unless the end is well used or the code is.
    is_edge = is_heaped or expected_beyond(run.counts[-1], run.counts[-2], 1) >= 6
    is_apart = is_edge and (gap > run.last_step or code in LONG_CODES)
    return is_only_negative or is_far or is_apart or None


def _check_words(variable: Variable, labels: Sequence[Label], people: People) -> None:
    words = [word for word in labels if isinstance(word, str)]
    if variable.role == CRITERION:
        is_word = np.isin(variable.values, [labels.index(word) + 1 for word in words])
        row = int(is_word.argmax())
        word = labels[int(variable.values[row]) - 1]
        whose = "y" if variable.name is None else variable.title
        raise ValueError(f"{whose} must hold numbers, but is {show(word)} for {people.person(row)}")
    if variable.role == COVARIATE and len(labels) - len(words) > max(len(words), 5):
        problem = f"{variable.title} holds numbers, but also {listing(words)}"
        raise ValueError(f"{problem}: make those numbers or blanks")


def _as_categories(variable: Variable, shown: Mapping[Any, Any]) -> Variable:
    """Each number is a category, named as it is `shown` unless two would then have one name."""
    codes, numbers = pd.factorize(variable.values)
    column = Table(variable.values[:, None], [], {})
    names = [shown.get(number, column.response(0, number)) for number in numbers.tolist()]
    if len(set(names)) < len(names):
        return _as_categories(variable, {})
    labels = in_order(names)
    places = {name: place for place, name in enumerate(labels, 1)}
    values = np.array([*map(places.get, names), None], float)[codes]
    return variable._replace(values=values, labels=labels)


def _read_groups(
    name: Hashable,
    values: NDArray[Any],
    shared: Sequence[Label],
    blank: Sequence[Label] | None,
    known: Mapping[Label, bool | None],
) -> Variable:
    """A group's label may be anything, and is only told from the others."""
    codes, labels = pd.factorize(values)
    if values.dtype.kind in "OUS":
        spelled = [fold(label(group)) if isinstance(group, str) else group for group in labels]
        alike, labels = pd.factorize(pd.Series(spelled, dtype=object).to_numpy())
        codes = np.append(alike, -1)[codes]
    if blank is None:  # Groups are often numbered, so 9 or 99 may well be one.
        blank = [c for c in shared if known.get(c, isinstance(c, str) or c < -1)]
    absent = {*map(fold, blank)}
    blanks = [-1, *(code for code, group in enumerate(labels.tolist()) if group in absent)]
    places = np.where(np.isin(codes, blanks), np.nan, codes + 1.0)
    return Variable(GROUPS, name, places, labels.tolist(), _core.extent(places), True, {})


def ambiguous_blanks(variable: Variable) -> Iterator[InputError]:
    """The items' blank codes that it holds, and that may be real values there."""
    column = "y" if variable.role == CRITERION else variable.name
    for value, meaning in variable.meanings.items():
        if meaning is None:
            code = value if isinstance(value, str) or value % 1 else int(value)
            yield InputError(
                "ambiguous_blank",
                f"{show(code)} means no answer on the items, but in {variable.title} it may be a "
                "real value: if so, give ",
                Argument("blank", {"X": code, column: []}),
                "; if it means no value there too, give ",
                Argument("blank", {"X": code, column: code}),
                item=variable.name,
                value=code,
            )


def stray_codes(variable: Variable, people: People) -> Iterator[InputError]:
    """Undeclared codes among a variable's numbers."""
    low, high, _ = variable.extent
    if variable.labels is not None or not (low in CODES or high in CODES):
        return
    tally = Tally.of(variable.values)
    scale = before_gaps(tally)
    beyond = tally.outside(scale.values[0], scale.values[-1])
    found = far_codes(tally) or CODES.intersection(gap_codes(scale, beyond))
    if not (found or variable.is_declared or variable.meanings) and _is_below_scale(tally):
        found = [-1]
    for code in sorted(map(int, found)):
        row = int(np.argmax(variable.values == code))
        yield InputError(
            "stray_code",
            f"{variable.title} holds {code} for {people.person(row)}, unlike its other values",
            *remedies(code),
            item=variable.name,
            person=people.label(row),
            value=code,
        )


def _is_below_scale(tally: Tally) -> bool:
    """A few of -1 beside 0 and 1. Where it means "worse", it is about as common as "better"."""
    is_few = tally.counts[0] < min(sum(tally.counts) / 6, tally.counts[-1] / 2)
    return tally.values == [-1, 0, 1] and sum(tally.counts) >= 20 and is_few
