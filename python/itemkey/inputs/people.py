"""Arguments that give a value for each person: the criterion, groups and splits."""

import inspect
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from .convert import column_names
from .labels import Label
from .table import Table

MOST_CRITERIA = 200


@dataclass(frozen=True, eq=False)
class NamedCriterion:
    """One of several criteria. It stands for that one, except to a builder that can use all."""

    columns: dict[str, Any]
    name: str


def each_criterion(y: Any) -> list[NamedCriterion]:
    """Empty unless `y` has several columns."""
    if isinstance(y, list) and y and isinstance(y[0], list | tuple | np.ndarray):
        y = np.array(y, object)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return []
    if isinstance(y, pd.DataFrame):
        columns = {str(name): column for name, column in y.items()}
    elif names := column_names(y):
        columns = {str(name): y[name] for name in names}
    else:
        columns = {f"y{place}": y[:, place] for place in range(shape[1])}
    if len(columns) < shape[1] or shape[1] > MOST_CRITERIA:
        raise ValueError(
            f"y may hold up to {MOST_CRITERIA} criteria, each with a name of its own, but has "
            f"{shape[1]:,} columns: {listing(columns)}"
        )
    return [NamedCriterion(columns, name) for name in columns]


def check_one_criterion(y: Any) -> None:
    if each_criterion(y):
        raise ValueError("this takes one criterion at a time; estimate_validity takes several")


def criterion(y: Any, table: Table, blank: Sequence[Label] = ()) -> NDArray[np.float64]:
    """Numbers in the table's order, with NaN for a person who has none, or a word in `blank`."""
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    if getattr(y, "ndim", None) != 1:
        check_one_criterion(y)
    name = "y"
    if type(y) is NamedCriterion:
        name, y = f"the criterion {y.name!r}", y.columns[y.name]
    values = for_each_person(name, y, table)
    if values.dtype == float:
        return values if values.flags.carray else values.copy()
    if values.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, not {values.dtype}")
    if values.dtype.kind in "OUS" and (words := {w.upper() for w in blank if isinstance(w, str)}):
        is_blank = [isinstance(v, str) and v.strip().upper() in words for v in values]
        values = np.where(is_blank, np.nan, values.astype(object))
    try:
        return np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError):
        row = int((np.isnan(pd.to_numeric(values, errors="coerce")) & ~pd.isna(values)).argmax())
        raise ValueError(
            f"{name} must hold numbers, but is {show(values[row])} for {table.person(row)}"
        ) from None


def group_numbers(groups: Any, table: Table, used: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """The groups of the people `used`, numbered from 0."""
    numbers = pd.factorize(for_each_person("groups", groups, table)[used])[0]
    if numbers.min() < 0:
        row = int(np.flatnonzero(used)[numbers.argmin()])
        raise ValueError(f"groups is blank for {table.person(row)}")
    return numbers.astype(np.uint32)


def part_numbers(parts: Any, table: Table, used: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """The parts of the people `used`, with a row for each repeat."""
    if isinstance(parts, pd.Series | pd.DataFrame):
        parts = [parts] if parts.ndim == 1 else [row for _, row in parts.T.items()]
    if isinstance(parts, list | tuple) and any(isinstance(row, pd.Series) for row in parts):
        parts = [for_each_person("parts", row, table) for row in parts]
    numbers = np.atleast_2d(parts)
    if numbers.ndim != 2 or numbers.shape[1] != table.n_people or not len(numbers):
        raise ValueError(
            f"parts must have a row for each repeat and a column for each of X's "
            f"{table.n_people} people, but its shape is {numbers.shape}"
        )
    whole = numbers.dtype.kind in "biu" or (
        numbers.dtype.kind == "f" and np.array_equal(numbers, numbers.round())
    )
    if not whole or numbers.min() < 0 or numbers.max() >= table.n_people:
        raise ValueError("parts must give each person's part as a whole number from 0")
    return np.ascontiguousarray(numbers if used.all() else numbers[:, used], np.uint32)


def for_each_person(name: str, given: Any, table: Table) -> NDArray[Any]:
    if type(given) is not np.ndarray:
        if isinstance(given, pd.Series | pd.DataFrame) and table.index is not None:
            given = _matched(name, given, table.index)
        if np.ma.is_masked(given):
            given = np.where(given.mask, np.nan, given.data)
    values = np.asarray(given)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (table.n_people,):
        raise ValueError(
            f"{name} must have one value for each of X's {table.n_people} people, "
            f"but its shape is {values.shape}"
        )
    return values


def _matched(name: str, given: Any, index: pd.Index) -> Any:
    """Pandas objects are paired by index, never by position."""
    if given.index.equals(index) or _is_being_permuted():
        return given
    if not (index.is_unique and given.index.is_unique):
        raise ValueError(f"the indexes of X and {name} differ and repeat, so cannot be matched")
    places = given.index.get_indexer(index)
    if len(given) != len(index) or places.min() < 0:
        odd = [*index[places < 0], *given.index[~given.index.isin(index)]]
        raise ValueError(f"the indexes of X and {name} differ: only one has {listing(odd)}")
    return given.iloc[places]


def _is_being_permuted() -> bool:
    """scikit-learn's permutation test shuffles y with its index, and means it to stay shuffled.

    Nothing in the arguments tells that from two inputs that hold different people.
    """
    return any(
        frame.f_code.co_name.endswith("permutation_test_score")
        and frame.f_globals.get("__name__", "").startswith("sklearn.")
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
