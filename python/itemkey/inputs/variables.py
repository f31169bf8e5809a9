"""Columns that are not items: criteria, covariates, subgroups and groups. All are read alike."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from ..errors import Argument, InputError, remedies, setting_error
from .blanks import BlankCodes, Meanings, from_numbers, from_words
from .codes import CODES, REACH, Tally, before_gaps, far_codes, gap_codes
from .labels import Label, fold, in_order, label
from .people import People
from .table import Table

Floats = NDArray[np.float64]

CRITERION = "criterion"
COVARIATE = "covariates"
SUBGROUPS = "subgroups"
GROUPS = "groups"
MOST_CATEGORIES = 50
"""More are likely to be ids, or a measure that wants putting into bands."""
SHOWN_AS = "shown_as"
"""In the `attrs` of a series of codes, the value labels by which to name its categories."""
FEW_NUMBERS = 5
"""Different numbers that may stand among a covariate's words, as names of categories."""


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
    meanings: Meanings
    """Of those of the items' blank codes that it holds."""

    @property
    def title(self) -> str:
        role = self.role.removesuffix("s")
        return f"the {role}" if self.name is None else f"the {role} {show(self.name)}"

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
            problem = f"{self.title} has over {MOST_CATEGORIES} categories"
            raise InputError("covariates", problem, item=self.name)
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(labels)))

    def as_series(self, index: pd.Index | None) -> pd.Series:
        if self.labels is None:
            return pd.Series(self.values, index, name=self.name, copy=True)
        codes = np.nan_to_num(self.values).astype(int) - 1
        categories = pd.Categorical.from_codes(codes, pd.Index(list(self.labels)))
        return pd.Series(categories, index, name=self.name)


def no_criterion(subject: str | Argument = "this") -> InputError:
    """In the words that scikit-learn's checks look for."""
    return InputError("criterion", subject, " requires y to be passed, but the target y is None")


def varies(values: Floats) -> bool:
    """Whether they differ, among enough people for a correlation."""
    low, high, n_blank = _core.extent(values)
    return low < high and len(values) - n_blank >= 3


def read_variable(
    role: str,
    name: Hashable,
    given: Any,
    people: People,
    blank: BlankCodes,
    kind: str | None = None,
) -> Variable:
    """`kind` is the codebook's, if it gives one."""
    argument = "y" if role == CRITERION else role
    values = people.values_of(argument, given)
    if role == GROUPS:
        return _read_groups(name, values, blank)
    if values.dtype.kind in "cmM":
        raise setting_error(argument, f"must hold real numbers or words, not {values.dtype}")
    is_logical = values.dtype.kind == "b"
    labels = None
    meanings: Meanings = {}
    if values.dtype.kind not in "biuf":
        is_logical = pd.api.types.infer_dtype(values) == "boolean"
        values, labels, meanings = from_words(values, blank, _is_typed(given))
    elif values.dtype != float or not values.flags.carray:
        values = values.astype(float)
    if labels is None and blank.codes:
        values, meanings = from_numbers(values, blank)
    extent = _core.extent(values)
    variable = Variable(role, name, values, labels, extent, blank.is_declared, meanings)
    if extent[0] == -math.inf or extent[1] == math.inf:
        whose = "y" if role == CRITERION else variable.title
        row = int(np.isinf(values).argmax())
        problem = f"{whose} is infinite for {people.person(row)}"
        raise InputError("infinite", problem, item=name, person=people.label(row))
    if labels is not None:
        _check_words(variable, labels, people)
    elif role == SUBGROUPS or (role == COVARIATE and _is_nominal(given, kind, values)):
        shown = {0: False, 1: True} if is_logical else getattr(given, "attrs", {}).get(SHOWN_AS, {})
        return _as_categories(variable, shown)
    return variable


def _is_typed(given: Any) -> bool:
    """Whether its type says that it holds categories."""
    dtype = getattr(given, "dtype", None)
    if isinstance(dtype, np.dtype | None):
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


def _check_words(variable: Variable, labels: Sequence[Label], people: People) -> None:
    words = [word for word in labels if isinstance(word, str)]
    if variable.role == CRITERION:
        is_word = np.isin(variable.values, [labels.index(word) + 1 for word in words])
        row = int(is_word.argmax())
        word = labels[int(variable.values[row]) - 1]
        whose = "y" if variable.name is None else variable.title
        problem = f"{whose} must hold numbers, but is {show(word)} for {people.person(row)}"
        person = people.label(row)
        raise InputError("criterion", problem, item=variable.name, person=person, value=word)
    if variable.role == COVARIATE and len(labels) - len(words) > max(len(words), FEW_NUMBERS):
        problem = f"{variable.title} holds numbers, but also {listing(words)}"
        raise InputError(
            "covariates", f"{problem}: make those numbers or blanks", item=variable.name
        )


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


def _read_groups(name: Hashable, values: NDArray[Any], blank: BlankCodes) -> Variable:
    """A group's label may be anything, and is only told from the others."""
    codes, labels = pd.factorize(values)
    if values.dtype.kind in "OUS":
        spelled = [fold(label(group)) if isinstance(group, str) else group for group in labels]
        alike, labels = pd.factorize(pd.Series(spelled, dtype=object).to_numpy())
        codes = np.append(alike, -1)[codes]
    absent = {*map(fold, blank.among_groups())}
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
