"""Arguments that give a value for each person, and how they are matched to the people."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from ..errors import InputError, setting_error
from .convert import column_names

MOST_CRITERIA = 200
"""A `y` with more columns is likelier to be the responses, given in the wrong place."""


@dataclass(slots=True)
class People:
    """Those in some data. The `index` is that of the first pandas object among the arguments."""

    n_people: int
    index: pd.Index | None

    def label(self, row: int) -> Hashable:
        return row if self.index is None else self.index[row]

    def person(self, row: int) -> str:
        return f"row {row}" if self.index is None else f"person {show(self.index[row])}"

    def values_of(self, name: str, given: Any) -> NDArray[Any]:
        """A value for each person, in their order. Pandas objects are never paired by position."""
        if type(given) is not np.ndarray:
            if isinstance(given, pd.Series | pd.DataFrame) and self.index is not None:
                given = _matched(name, given, self.index)
            elif np.ma.is_masked(given):
                given = np.where(given.mask, np.nan, given.data)
            elif isinstance(given, list | tuple) and str in map(type, given):
                given = np.array(given, object)  # NumPy would make a word of a NaN.
            given = np.asarray(given)
        if given.ndim == 2 and given.shape[1] == 1:
            given = given[:, 0]
        if given.shape != (self.n_people,):
            raise setting_error(
                name,
                f"must have one value for each of X's {self.n_people} people, "
                f"but its shape is {given.shape}",
            )
        return given  # type: ignore[no-any-return]


def first_index(n_people: int, *arguments: Any) -> pd.Index | None:
    """That of the first pandas object of the right length, among arguments or within mappings."""
    for given in arguments:
        for column in given.values() if isinstance(given, Mapping) else [given]:
            if isinstance(column, pd.Series | pd.DataFrame) and len(column) == n_people:
                return column.index
    return None


def each_criterion(y: Any) -> dict[Hashable, Any]:
    """The criteria by name. A lone one may have None for its name."""
    if isinstance(y, list) and y and isinstance(y[0], list | tuple | np.ndarray):
        y = np.array(y, object)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return {} if y is None else {getattr(y, "name", None): y}
    columns: dict[Hashable, Any]
    if isinstance(y, pd.DataFrame):
        columns = {str(name): column for name, column in y.items()}
    elif names := column_names(y):
        columns = {str(name): y[name] for name in names}
    else:
        columns = {f"y{place}": y[:, place] for place in range(shape[1])}
    if len(columns) < shape[1] or shape[1] > MOST_CRITERIA:
        raise InputError(
            "criterion",
            f"y may hold up to {MOST_CRITERIA} criteria, each with a name of its own, but has "
            f"{shape[1]:,} columns: {listing(columns)}",
        )
    return columns


def each_variable(role: str, given: Any) -> dict[Hashable, Any]:
    """By name, from one variable, or from a frame, mapping or array of several."""
    if (names := column_names(given)) is not None:
        given = {name: given[name] for name in names}
    elif not isinstance(given, Mapping):
        if np.ndim(given) == 2:
            given = dict(enumerate(np.asarray(given, getattr(given, "dtype", object)).T))
        else:
            given = {getattr(given, "name", None) or role: given}
    if not given:
        raise setting_error(role, "holds no variable: leave it out")
    return dict(given)


def part_numbers(parts: Any, people: People, used: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """The parts of the people `used`, with a row for each repeat."""
    if isinstance(parts, pd.Series | pd.DataFrame):
        parts = [parts] if parts.ndim == 1 else [row for _, row in parts.T.items()]
    if isinstance(parts, list | tuple) and any(isinstance(row, pd.Series) for row in parts):
        parts = [people.values_of("parts", row) for row in parts]
    numbers = np.atleast_2d(parts)
    if numbers.ndim != 2 or numbers.shape[1] != people.n_people or not len(numbers):
        raise setting_error(
            "parts",
            f"must have a row for each repeat and a column for each of X's "
            f"{people.n_people} people, but its shape is {numbers.shape}",
        )
    whole = numbers.dtype.kind in "biu" or (
        numbers.dtype.kind == "f" and np.array_equal(numbers, numbers.round())
    )
    if not whole or numbers.min() < 0 or numbers.max() >= people.n_people:
        raise setting_error("parts", "must give each person's part as a whole number from 0")
    return np.ascontiguousarray(numbers if used.all() else numbers[:, used], np.uint32)


def _matched(name: str, given: Any, index: pd.Index) -> Any:
    if given.index.equals(index):
        return given
    differ = f"the indexes of X and {name} differ"
    advice = f"; to pair them by position, give {name} as an array"
    if not (index.is_unique and given.index.is_unique):
        raise InputError("ids", f"{differ} and repeat, so cannot be matched{advice}")
    places = given.index.get_indexer(index)
    if len(given) != len(index) or places.min() < 0:
        odd = [*index[places < 0], *given.index[~given.index.isin(index)]]
        raise InputError("ids", f"{differ}: only one has {listing(odd)}{advice}")
    return given.iloc[places]
