"""People by items, as one array of numbers."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from ..errors import Argument, InputError
from .labels import NOT_AVAILABLE, TRUTH, Label, fold, identity, in_order, numeric, single
from .spelling import is_ranking, places_among, spell
from .text import option

MOST_IN_A_BYTE = 126
"""Labels, for their places to be the core's own codes."""

_NOT_A_NUMBER: tuple[str | Argument, ...] = (
    "is not a number: leave the item out, recode it, or declare a blank with ",
    Argument("blank"),
    "; if a file's ratings are words, list them from lowest to highest with ",
    Argument("order"),
)
_IF_AN_OPTION: tuple[str | Argument, ...] = (
    "; if it is valid, build the key with ",
    Argument("options"),
    ", or add its row to the key's table",
)


class Factor(NamedTuple):
    """A column as places in a list of responses. The place -1, like None, is a blank."""

    codes: NDArray[Any]
    responses: Sequence[Label | None]
    order: Sequence[Label] | None = None
    """Its labels, if they are settled already. They may then be numbers."""


@dataclass(slots=True)
class Table:
    """A column of `values` holds the responses themselves or, if it has `labels`, their places."""

    values: NDArray[Any]
    blanks: list[float]
    """The values that mean no answer, beside NaN."""
    labels: dict[int, Sequence[Label]]
    """For each column that has words or ranks, what its 1, 2 and so on stand for."""
    names: Sequence[Hashable] | None = None
    index: pd.Index | None = None
    categories: Mapping[int, list[Label] | None] | None = None
    """For each column whose type is categorical, the options in order if it gives one."""
    n_people: int = field(init=False)
    n_items: int = field(init=False)

    def __post_init__(self) -> None:
        self.n_people, self.n_items = self.values.shape

    def name(self, item: int) -> Hashable:
        return item if self.names is None else self.names[item]

    def items(self, items: Iterable[int]) -> str:
        return listing(map(self.name, items))

    def label(self, row: int) -> Hashable:
        return row if self.index is None else self.index[row]

    def person(self, row: int) -> str:
        return f"row {row}" if self.index is None else f"person {show(self.index[row])}"

    def response(self, item: int, value: float) -> Label:
        """What one of an item's `values` stands for."""
        if item in self.labels:
            return self.labels[item][int(value) - 1]
        number = float(value)
        if number.is_integer():
            return int(number)
        is_single = abs(number) > 1e-30 and single(number) == number
        return float(str(np.float32(number))) if is_single else number

    def holds(self, item: int, responses: Iterable[Label]) -> NDArray[np.bool_]:
        """Who gave an item one of these responses."""
        if item not in self.labels:
            return _is_among(self.values[:, item], numeric(responses))
        found = places_among(list(responses), self.labels[item])
        places = [place for place, match in enumerate(found, 1) if match is not None]
        return _is_among(self.values[:, item], places)

    def blank(self, cells: Any) -> NDArray[np.bool_]:
        """Which of `values[cells]` are no answer."""
        values = self.values[cells]
        is_code = _is_among(values, self.blanks)
        return np.asarray(is_code | np.isnan(values) if values.dtype.kind == "f" else is_code)

    def floats(self, cells: Any) -> NDArray[np.float64]:
        """`values[cells]`, with NaN for a blank."""
        return np.where(self.blank(cells), np.nan, self.values[cells]).astype(float, copy=False)

    def tally(self, item: int) -> dict[Label, int]:
        """How many gave each response that anyone gave to an item."""
        if item in self.labels:
            counts = np.bincount(self._places(item))[1:].tolist()
            return {r: count for r, count in zip(self.labels[item], counts, strict=False) if count}
        values = self.floats(np.s_[:, item])
        distinct, times = np.unique(values[~np.isnan(values)], return_counts=True)
        responses = (self.response(item, value) for value in distinct.tolist())
        return dict(zip(responses, times.tolist(), strict=True))

    def without(
        self, shared: Sequence[Label], more: Mapping[int, Sequence[Label]] | None = None
    ) -> "Table":
        """With the codes that all items share made blanks, and `more` codes on some items."""
        if not (self.labels or more):
            blanks = self.blanks + numeric(shared)
            return Table(self.values, blanks, {}, self.names, self.index, self.categories)
        changed: dict[int, NDArray[Any] | Factor] = {}
        kept: dict[tuple[Any, ...], list[Label | None] | None] = {}
        for item in range(self.n_items):
            codes = [*shared, *(more or {}).get(item, ())]
            if item not in self.labels:
                is_code = self.holds(item, codes)
                if is_code.any():
                    changed[item] = np.where(is_code, np.nan, self.floats(np.s_[:, item]))
                continue
            # Columns mostly share one list of labels.
            alike = (id(self.labels[item]), *codes)
            if alike not in kept:
                kept[alike] = _remaining(self.labels[item], codes)
            if responses := kept[alike]:
                changed[item] = self.relabelled(item, responses)
        return self.with_columns(changed)

    def without_missing(self, options: Mapping[int, Sequence[Label]]) -> "Table":
        """With NA and its like made blanks, in each of these items whose options lack them."""
        codes = {}
        for item, listed in options.items():
            missing = [r for r in self.labels.get(item, ()) if fold(r) in NOT_AVAILABLE]
            places = places_among(listed, missing) if missing else []
            if None in places:
                codes[item] = [r for r, place in zip(missing, places, strict=True) if place is None]
        return self.without([], codes) if codes else self

    def compact(self) -> "Table":
        """With wide numbers as bytes, if that loses nothing, for a job that reads them often."""
        if self.labels or self.values.itemsize == 1:
            return self
        values = np.empty_like(self.values, np.uint8)
        if not _core.as_bytes(self.values, self.blanks, values.ravel("K")):
            return self
        return replace(self, values=values, blanks=[255.0])

    def spelled(self, skipped: Collection[int]) -> "Table":
        """With one spelling for each option, as a file has. Some items' options are known."""
        items = [item for item in self.labels if item not in skipped]
        lists = {id(self.labels[item]): self.labels[item] for item in items}
        if all(len(str(r)) == 1 and r != "." for labels in lists.values() for r in labels):
            return self
        parsed = {r: option(r) for labels in lists.values() for r in labels if len(str(r)) > 1}
        tallies = {str(item): Counter[Label]() for item in items}
        for item in items:
            for response, count in self.tally(item).items():
                tallies[str(item)][parsed.get(response, response)] += count
        letter_sets = False if any(map(is_ranking, tallies.values())) else None
        spellings = spell(tallies, {}, letter_sets)
        changed: dict[int, NDArray[Any] | Factor] = {}
        for item in items:
            spelling = spellings[str(item)]
            labels = self.labels[item]
            if any(old != new for old, new in spelling.items()) or not {*labels} >= {*spelling}:
                new = [spelling.get(parsed.get(r, r), "") for r in labels]
                changed[item] = self.relabelled(item, [None if r == "" else r for r in new])
        return self.with_columns(changed)

    def ranked(self, item: int, order: Sequence[Label]) -> Factor:
        """An item's responses as places in `order`, where each must be."""
        if item in self.labels:
            codes = self._places(item) - 1
            responses = self.labels[item]
        else:
            codes, values = pd.factorize(self.floats(np.s_[:, item]))
            responses = [self.response(item, value) for value in values.tolist()]
        places = places_among(order, responses)
        unknown = [code for code, place in enumerate(places) if place is None]
        rows = np.isin(codes, unknown)
        if rows.any():
            problem = f"is not among its options, {listing(order)}"
            raise self.unknown(int(rows.argmax()), item, problem)
        return Factor(codes, [None if at is None else order[at] for at in places], order)

    def as_numbers(self, items: Iterable[int]) -> "Table":
        """With the responses themselves in these columns, which may hold no word but NA."""
        changed: dict[int, NDArray[Any] | Factor] = {}
        for item in filter(self.labels.__contains__, items):
            parsed = {r: option(r) if isinstance(r, str) else r for r in self.labels[item]}
            parsed = {r: TRUTH.get(fold(value), value) for r, value in parsed.items()}
            texts = {r for r in self.tally(item) if isinstance(parsed[r], str)}
            if words := {r for r in texts if fold(parsed[r]) not in NOT_AVAILABLE}:
                row = int(self.holds(item, words).argmax())
                raise self.refusal("word", row, item, *_NOT_A_NUMBER)
            numbers = [None if isinstance(r, str) else r for r in parsed.values()]
            changed[item] = np.array([None, *numbers], float)[self._places(item)]
        return self.with_columns(changed)

    def relabelled(self, item: int, responses: Sequence[Label | None]) -> Factor:
        """A column that has labels, with a new response in place of each."""
        return Factor(self._places(item) - 1, responses)

    def with_columns(self, changed: Mapping[int, NDArray[Any] | Factor]) -> "Table":
        if not changed:
            return self

        def column(item: int) -> NDArray[Any] | Factor:
            if item in changed:
                return changed[item]
            if item not in self.labels:
                return self.floats(np.s_[:, item])
            return Factor(self._places(item) - 1, self.labels[item], self.labels[item])

        new = from_factors([column(item) for item in range(self.n_items)])
        return replace(self, values=new.values, blanks=new.blanks, labels=new.labels)

    def _places(self, item: int) -> NDArray[np.signedinteger[Any]]:
        """In a column that has labels, each person's place from 1, or 0 for a blank."""
        column = self.values[:, item]
        return column.view("i1") if column.dtype == "u1" else np.nan_to_num(column).astype(int)

    def refusal(self, kind: str, row: int, item: int, *problem: str | Argument) -> InputError:
        """An error that starts with a response and its place."""
        response = self.response(item, self.values[row, item])
        return InputError(
            kind,
            f"the response {show(response)} of {self.person(row)} to item {self.items([item])} ",
            *problem,
            item=self.name(item),
            person=self.label(row),
            value=response,
        )

    def unknown(self, row: int, item: int, problem: str, *remedy: str | Argument) -> InputError:
        """For a response that the item is not meant to have."""
        blank = Argument("blank", self.response(item, self.values[row, item]))
        advice = f"{problem}; if it means no answer, declare it with "
        return self.refusal("unknown_response", row, item, advice, blank, *remedy)

    def explained(self, error: _core.ResponseError) -> InputError:
        """The core's complaint about a response, with the person and the item put in."""
        problem, row, item = error.args
        if "infinite" in problem:
            return self.refusal("infinite", row, item, problem)
        if "options" in problem:
            return self.unknown(row, item, problem, *_IF_AN_OPTION)
        return self.unknown(row, item, problem)


def from_factors(columns: Sequence[NDArray[Any] | Factor]) -> Table:
    """Factors without words become numbers. If all the columns have words, they are bytes."""
    plans: dict[tuple[int, int], tuple[NDArray[np.float64], Sequence[Label] | None]] = {}
    lookups: dict[int, NDArray[Any]] = {}
    labels: dict[int, Sequence[Label]] = {}
    factors = {item: _trimmed(c) for item, c in enumerate(columns) if isinstance(c, Factor)}
    for item, factor in factors.items():
        # Columns mostly share one list of responses.
        alike = id(factor.responses), id(factor.order)
        if alike not in plans:
            plans[alike] = _plan(factor)
        lookups[item], listed = plans[alike]
        if listed is not None:
            labels[item] = listed
    are_bytes = len(labels) == len(columns) and max(map(len, labels.values())) <= MOST_IN_A_BYTE
    n_people = len(factors[0].codes if 0 in factors else columns[0])
    values = np.empty((n_people, len(columns)), "u1" if are_bytes else float, order="F")
    if are_bytes:
        as_bytes = {id(plan): np.fmax(plan, 0).astype("u1") for plan, _ in plans.values()}
        lookups = {item: as_bytes[id(lookup)] for item, lookup in lookups.items()}
    for item, column in enumerate(columns):
        if item not in factors:
            values[:, item] = column
        elif are_bytes and len(lookups[item]) <= MOST_IN_A_BYTE:
            values[:, item] = factors[item].codes  # A blank's -1 wraps round to no entry.
            _core.recode(values[:, item], lookups[item].tobytes())
        else:
            lookups[item].take(factors[item].codes, out=values[:, item], mode="wrap")
    return Table(values, [0.0] if are_bytes else [], labels)


def _trimmed(factor: Factor) -> Factor:
    """With only the responses that the column holds, unless they are just a few words."""
    responses = factor.responses
    is_short = len(responses) <= MOST_IN_A_BYTE
    if factor.order is not None or (is_short and {*map(type, responses)} <= {str, type(None)}):
        return factor
    codes, used = pd.factorize(factor.codes)
    return Factor(codes, [None if code < 0 else responses[code] for code in used.tolist()])


def _plan(factor: Factor) -> tuple[NDArray[np.float64], Sequence[Label] | None]:
    """The value of each of its responses and then of a blank, and any labels for those."""
    responses = [*factor.responses, None]
    if factor.order is not None:
        ranks = {known: place for place, known in enumerate(factor.order, 1)}
        return np.array([ranks.get(r) for r in responses], float), factor.order  # type: ignore[arg-type]
    if str not in map(type, responses):
        return np.array(responses, float), None
    given = in_order({response for response in responses if response is not None})
    listed = in_order({identity(response): response for response in reversed(given)}.values())
    places = {identity(response): place for place, response in enumerate(listed, 1)}
    return np.array([None if r is None else places[identity(r)] for r in responses], float), listed


def _remaining(labels: Sequence[Label], codes: Sequence[Label]) -> list[Label | None] | None:
    """The labels with None for each that is a code; None if none is."""
    matches = places_among(codes, labels) if codes else []
    if all(match is None for match in matches):
        return None
    return [r if match is None else None for r, match in zip(labels, matches, strict=True)]


def _is_among(values: NDArray[Any], codes: Iterable[float]) -> NDArray[np.bool_]:
    """Compares in the values' own type, as the core does. `np.isin` would widen them first."""
    found = np.zeros_like(values, bool)
    for code in codes:
        found |= values == (int(code) if code % 1 == 0 else code)
    return found
