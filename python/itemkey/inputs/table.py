"""People by items, as one array of numbers."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from .labels import Label

BLANK = -1
"""The code of a blank, in a table whose values are codes."""


@dataclass(slots=True)
class Table:
    """`values` holds the responses themselves or, where there are words, places in `labels`."""

    values: NDArray[Any]
    blanks: list[float]
    """The values that mean no answer, beside NaN."""
    labels: list[Label] | None = None
    names: list[Hashable] | None = None
    index: pd.Index | None = None
    orders: dict[int, list[Label]] = field(default_factory=dict)
    """The options of each column that is an ordered categorical."""

    @property
    def n_people(self) -> int:
        return len(self.values)

    @property
    def n_items(self) -> int:
        return int(self.values.shape[1])

    def name(self, item: int) -> Hashable:
        return item if self.names is None else self.names[item]

    def items(self, items: Sequence[int]) -> str:
        return listing(map(self.name, items))

    def person(self, row: int) -> str:
        return f"row {row}" if self.index is None else f"person {show(self.index[row])}"

    def cell(self, row: int, item: int) -> str:
        """A response and its place, to start an error message."""
        value = self.values[row, item]
        response = value if self.labels is None else self.labels[value]
        return f"the response {show(response)} of {self.person(row)} to item {self.items([item])}"

    def places(self, name: str, items: Sequence[object]) -> list[int]:
        """The columns of the items that an argument names. An array's are named by position."""
        known = {str(self.name(place)): place for place in range(self.n_items)}
        if absent := [item for item in items if str(item) not in known]:
            raise ValueError(f"{name} names items that X does not have: {listing(absent)}")
        return [known[str(item)] for item in items]

    def numbers(self, items: Sequence[int]) -> NDArray[Any]:
        """The values, with ratings in place of the codes of `items`."""
        if self.labels is None:
            return self.values
        numbers = np.where(self.values == BLANK, np.nan, self.values)
        words = np.array([*(isinstance(label, str) for label in self.labels), False])
        ratings = np.array([*(0 if isinstance(r, str) else r for r in self.labels), np.nan])
        for item in items:
            codes = self.values[:, item]
            if (found := words[codes]).any():
                cell = self.cell(int(found.argmax()), item)
                raise ValueError(f"{cell} is not a number: recode it, or declare it with blank=")
            numbers[:, item] = ratings[codes]
        return numbers

    def ratings(self, ignored: Sequence[int] = ()) -> tuple[NDArray[Any], list[float]]:
        """Numbers and blank codes, for a method that takes every response as a number."""
        if self.labels is None:
            return self.values, self.blanks
        return self.numbers(sorted({*range(self.n_items)} - {*ignored})), []

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Put the person and the item into the core's complaint about a response."""
        try:
            yield
        except _core.ResponseError as error:
            problem, row, item = error.args
            hint = (
                "" if "infinite" in problem else "; if it means no answer, declare it with blank="
            )
            raise ValueError(f"{self.cell(row, item)} {problem}{hint}") from None
