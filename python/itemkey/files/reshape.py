"""Turn other layouts into a row for each person and a column for each item."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import listing, show
from .columns import find_column
from .limits import check_shape
from .sheet import Cells, Rows, Sheet


def split_strings(sheet: Sheet, name: str) -> Sheet:
    """Replace a column `q` of strings such as `AC DB` by `q1`, `q2`, ..., one a character."""
    at = sheet.names.index(find_column(sheet.names, name))
    cells = sheet.columns[at]
    lengths = pc.utf8_length(cells.texts).to_numpy()[cells.codes]
    filled = ~cells.is_empty()
    if not filled.any():
        raise ValueError(f"the column {name!r} is empty")
    width = int(np.bincount(lengths[filled]).argmax())
    check_shape(len(sheet), width)
    # A lost character would shift every later answer onto the wrong item.
    if (uneven := filled & (lengths != width)).any():
        strings = cells.texts.take(cells.codes[uneven]).to_pylist()
        raise ValueError(
            f"most strings in {name!r} have {width} answers, unlike {listing(strings)}"
        )
    items = [Cells.of(pc.utf8_slice_codeunits(cells.texts, i, i + 1)) for i in range(width)]
    names, columns = list(sheet.names), list(sheet.columns)
    names[at : at + 1] = [f"{names[at]}{i + 1}" for i in range(width)]
    columns[at : at + 1] = [Cells(item.texts, item.codes[cells.codes]) for item in items]
    return replace(sheet, names=names, columns=columns)


def widen(sheet: Sheet, id: str, item: str, response: str) -> Sheet:
    """Spread a row for each answer. Columns that are constant within each person are kept."""
    sheet = sheet.without(sheet.empty_rows())
    id, item, response = (find_column(sheet.names, name) for name in (id, item, response))
    who, people = _factorize(sheet[id])
    what, items = _factorize(sheet[item])
    if "" in items:
        raise ValueError(f"row {np.argmax(what == items.index('')) + 1} has no {item!r}")
    check_shape(len(people), len(items))
    if (again := pd.Index(who * len(items) + what).duplicated()).any():
        pairs = (f"{people[p]} on {items[i]}" for p, i in zip(who[again], what[again], strict=True))
        raise ValueError(f"more than one {show(response)} for {listing(pairs)}")

    first = np.unique(who, return_index=True)[1]
    names, columns = [], []
    for name, cells in zip(sheet.names, sheet.columns, strict=True):
        if name not in (item, response):
            codes, _ = _factorize(cells)
            if np.array_equal(codes, codes[first][who]):
                names.append(name)
                columns.append(cells.take(first))

    texts, codes = sheet[response]
    grid = np.full((len(items), len(people)), len(texts), np.int32)
    grid[what, who] = codes
    texts = pa.concat_arrays([texts, pa.array([""])])
    columns += [Cells.of(texts.take(row)) for row in grid]
    labels = dict.fromkeys(items, sheet.labels[response]) if response in sheet.labels else {}
    return replace(sheet, names=names + items, columns=columns, labels=sheet.labels | labels)


def _factorize(cells: Cells) -> tuple[Rows, list[str]]:
    codes, texts = pd.factorize(np.array(cells.tidied(), object))
    return codes, list(texts)
