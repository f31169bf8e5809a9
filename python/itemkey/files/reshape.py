"""Turn other layouts into a row for each person and a column for each item."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import listing, show
from ..errors import Argument, InputError
from .cells import Rows, check_shape, empty_rows, matches, tidied, without
from .source import Source

_WIDEST_LONG = 40
"""Columns. Quiz platforms put some twenty facts beside each answer."""
_SHORTEST_LONG = 12
"""Rows. In fewer, two columns can cross by chance."""
_FULL = 0.8
"""The share of all pairs of a person and an item that have a row."""
_LEAST_ITEMS = 3


def split_strings(cells: pa.Table, name: str) -> pa.Table:
    """Replace a column `q` of strings such as `AC DB` by `q1`, `q2`, ..., one a character."""
    filled = cells[name].filter(matches(cells[name], r"\S")).to_pandas()
    if filled.empty:
        raise InputError("split", f"the column {name!r} is empty")
    width = int(filled.str.len().mode()[0])
    check_shape(len(cells), width)
    # A lost character would shift every later answer onto the wrong item.
    uneven = filled[filled.str.len() != width]
    if len(uneven):
        problem = f"most strings in {name!r} have {width} answers, unlike {listing(uneven)}"
        raise InputError("split", problem)
    columns = cells.columns
    names = cells.column_names
    at = names.index(name)
    columns[at : at + 1] = [pc.utf8_slice_codeunits(cells[name], i, i + 1) for i in range(width)]
    names[at : at + 1] = [f"{name}{i + 1}" for i in range(width)]
    return pa.table(columns, names)


def widen(cells: pa.Table, source: Source, id: str, item: str, response: str) -> pa.Table:
    """Spread a row for each answer. Columns that are constant within each person are kept."""
    cells = without(cells, empty_rows(cells))
    who, people = _factorize(cells[id])
    what, items = _factorize(cells[item])
    if "" in items:
        raise InputError("long", f"row {np.argmax(items[what] == '') + 1} has no {item!r}")
    check_shape(len(people), len(items))
    again = pd.Index(who * len(items) + what).duplicated()
    if again.any():
        pairs = people[who[again]] + " on " + items[what[again]]
        raise InputError("long", f"more than one {show(response)} for {listing(pairs)}")
    first = np.unique(who, return_index=True)[1]
    wide = []
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        codes = _factorize(column)[0]
        if name not in (item, response) and np.array_equal(codes, codes[first][who]):
            wide.append((name, column.take(first)))
    # An answer that has no row takes the empty text that is put after the last.
    rows = np.full((len(items), len(people)), len(cells), np.int32)
    rows[what, who] = np.arange(len(cells))
    answers = pa.concat_arrays([*cells[response].chunks, pa.array([""])])
    wide += zip(items, map(answers.take, rows), strict=True)
    if response in source.labels:
        source.labels |= dict.fromkeys(items, source.labels[response])
    if response in source.nominal:
        source.nominal |= dict.fromkeys(items, True)
    return pa.table([column for _, column in wide], [name for name, _ in wide])


def check_not_long(cells: pa.Table) -> None:
    """Refuse a row for each answer: two columns that cross once each, beside no block of items."""
    if cells.num_columns > _WIDEST_LONG or len(cells) < _SHORTEST_LONG:
        return
    values = [column.unique() for column in cells.columns]
    crossed = _crossed(cells, list(map(len, values)))
    if crossed is None:
        return
    item, id = crossed
    # The rest of the columns describe the item, or the person.
    of_the_answer = [
        at
        for at in range(cells.num_columns)
        if all(_n_pairs(cells, at, by) > len(values[by]) for by in crossed)
    ]
    codings = Counter(frozenset(values[at].to_pylist()) for at in of_the_answer)
    if not codings or max(codings.values()) >= _LEAST_ITEMS:
        return
    response = next((at for at in of_the_answer if at > max(crossed)), of_the_answer[0])
    names = cells.column_names
    raise InputError(
        "long", f"it seems to have a row for each answer of {len(values[id]):,} people: give ",
        Argument("id", names[id]), " and ", Argument("long", [names[item], names[response]]),
        ", or if each row is a person, name the items with ", Argument("items"),
    )  # fmt: skip


def _crossed(cells: pa.Table, n_values: list[int]) -> tuple[int, int] | None:
    """Two columns with a row for nearly every pair of their values, and never two rows."""
    factors = [at for at, count in enumerate(n_values) if count >= _LEAST_ITEMS]
    for fewer, more in combinations(sorted(factors, key=n_values.__getitem__), 2):
        n_possible = n_values[fewer] * n_values[more]
        is_full = _FULL * n_possible <= len(cells) <= n_possible
        if is_full and _n_pairs(cells, fewer, more) == len(cells):
            return fewer, more
    return None


def _n_pairs(cells: pa.Table, first: int, second: int) -> int:
    pairs = pa.table({"first": cells[first], "second": cells[second]})
    return len(pairs.group_by(pairs.column_names).aggregate([]))


def _factorize(column: pa.ChunkedArray) -> tuple[Rows, pd.Index]:
    return pd.factorize(pd.Index(tidied(column).to_pandas()))
