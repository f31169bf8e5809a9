"""People by items, as one array of numbers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from ..errors import Argument, InputError
from .labels import Label, identity, numeric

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
    once: bool = False
    """Whether it serves one fit alone, for which the core need not copy `values`."""
    n_people: int = field(init=False)
    n_items: int = field(init=False)

    def __post_init__(self) -> None:
        self.n_people, self.n_items = self.values.shape

    def name(self, item: int) -> Hashable:
        return item if self.names is None else self.names[item]

    def items(self, items: Sequence[int]) -> str:
        return listing(map(self.name, items))

    def label(self, row: int) -> Hashable:
        return row if self.index is None else self.index[row]

    def person(self, row: int) -> str:
        return f"row {row}" if self.index is None else f"person {show(self.index[row])}"

    def response(self, value: float) -> Label:
        """What one of the `values` stands for."""
        if self.labels is not None:
            return self.labels[int(value)]
        return int(value) if abs(value) < 2**53 and value == int(value) else float(value)

    def holds(self, item: int | list[int] | slice, responses: Iterable[Any]) -> NDArray[np.bool_]:
        """Who gave an item, or each of some items, one of these responses."""
        wanted = set(map(identity, responses))
        if self.labels is None:
            return _is_among(self.values[:, item], numeric(wanted))
        codes = [code for code, known in enumerate(self.labels) if identity(known) in wanted]
        return _is_among(self.values[:, item], codes)

    def blank(self, cells: Any) -> NDArray[np.bool_]:
        """Which of `values[cells]` are no answer."""
        values = self.values[cells]
        return np.asarray(np.isnan(values) | _is_among(values, self.blanks))

    def floats(self, cells: Any) -> NDArray[np.float64]:
        """`values[cells]`, with NaN for a blank."""
        return np.where(self.blank(cells), np.nan, self.values[cells]).astype(float, copy=False)

    def take(self, items: list[int]) -> "Table":
        names = [self.name(item) for item in items]
        # Either way of picking columns is several times slower on the other layout.
        values = self.values[:, items] if self.values.flags.fnc else self.values.take(items, 1)
        return Table(values, self.blanks, self.labels, names, self.index)

    def without(self, codes: Mapping[int, Sequence[Label]]) -> "Table":
        """With some items' own blank codes made blanks."""
        if not codes:
            return self
        is_coded = self.labels is not None
        holds_blanks = is_coded or self.values.dtype.kind == "f"
        values = self.values.astype(self.values.dtype if holds_blanks else float)
        for item, own in codes.items():
            values[self.holds(item, own), item] = BLANK if is_coded else np.nan
        orders = {i: [r for r in rs if r not in codes.get(i, ())] for i, rs in self.orders.items()}
        return replace(self, values=values, orders=orders)

    def refusal(self, kind: str, row: int, item: int, *problem: str | Argument) -> InputError:
        """An error that starts with a response and its place."""
        response = self.response(self.values[row, item])
        return InputError(
            kind,
            f"the response {show(response)} of {self.person(row)} to item {self.items([item])} ",
            *problem,
            item=self.name(item),
            person=self.label(row),
            value=response,
        )

    def unknown(self, row: int, item: int, problem: str) -> InputError:
        """For a response that the item is not meant to have."""
        blank = Argument("blank", self.response(self.values[row, item]))
        advice = f"{problem}; if it means no answer, declare it with "
        return self.refusal("unknown_response", row, item, advice, blank)

    def places(self, name: str, items: Sequence[object]) -> list[int]:
        """The columns of the items that an argument names. An array's are named by position."""
        known = {str(self.name(place)): place for place in range(self.n_items)}
        if absent := [item for item in items if str(item) not in known]:
            raise ValueError(f"{name} names items that X does not have: {listing(absent)}")
        return [known[str(item)] for item in items]

    def numbers(self, items: Iterable[int]) -> NDArray[Any]:
        """Of a table of codes, the values with ratings in place of the codes of `items`."""
        assert self.labels is not None
        numbers = np.where(self.values == BLANK, np.nan, self.values)
        words = np.array([*(isinstance(label, str) for label in self.labels), False])
        ratings = np.array([*(0 if isinstance(r, str) else r for r in self.labels), np.nan])
        for item in items:
            codes = self.values[:, item]
            if (found := words[codes]).any():
                problem = "is not a number: leave the item out, recode it, or declare a blank with "
                raise self.refusal("word", int(found.argmax()), item, problem, Argument("blank"))
            numbers[:, item] = ratings[codes]
        return numbers

    def explained(self, error: _core.ResponseError) -> InputError:
        """The core's complaint about a response, with the person and the item put in."""
        problem, row, item = error.args
        if "infinite" in problem:
            return self.refusal("infinite", row, item, problem)
        return self.unknown(row, item, problem)


def _is_among(values: NDArray[Any], codes: Iterable[float]) -> NDArray[np.bool_]:
    """Compares in the values' own type, as the core does. `np.isin` would widen them first."""
    found = np.zeros_like(values, bool)
    for code in codes:
        found |= values == (int(code) if code % 1 == 0 else code)
    return found
