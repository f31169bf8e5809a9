"""Read option weights that someone typed, or that a key exported."""

from collections import Counter, defaultdict
from typing import Unpack

import numpy as np
import pandas as pd

from .formats import Format, read_sheet, reading
from .messages import check_unique, listing
from .numbers import decimal_mark
from .output import FilePath
from .spelling import spell
from .text import Option, option


def read_weights(
    path: FilePath,
    *,
    decimal: str | None = None,
    letter_sets: bool | None = None,
    **format: Unpack[Format],
) -> pd.DataFrame:
    """Read an (item, response, weight) table for `Key.from_frame`.

    Responses are spelled as by `read_responses`. An empty one, returned as None, is no answer.
    """
    with reading(path):
        sheet = read_sheet(path, **format)
        check_unique(sheet.names, "column names")
        sheet = sheet.without(sheet.empty_rows())
        columns = [sheet[name] for name in ("item", "response", "weight")]
        if not len(sheet):
            raise ValueError("there are no weights below the header")
        decimal = decimal_mark(columns[1:], sheet.separator, decimal)
        items = columns[0].tidied()
        typed, weights = ([option(text, decimal) for text in c.tidied()] for c in columns[1:])

        tallies: dict[str, Counter[Option]] = defaultdict(Counter)
        for row, (item, response) in enumerate(zip(items, typed, strict=True), 1):
            if not item:
                raise ValueError(f"row {row} names no item")
            if response != "":
                tallies[item][response] += 1
        if bad := {i: w for i, w in zip(items, weights, strict=True) if isinstance(w, str)}:
            raise ValueError(
                f"weights must be numbers, but items {listing(bad)} have {listing(bad.values())}"
            )
        if bare := [item for item in dict.fromkeys(items) if item not in tallies]:
            raise ValueError(f"no response is named for items {listing(bare)}")
        spelling = spell(tallies, {}, letter_sets)
        responses = [spelling[i].get(r, "") for i, r in zip(items, typed, strict=True)]
        pairs = (
            f"{i}: {r if r != '' else 'no answer'}" for i, r in zip(items, responses, strict=True)
        )
        check_unique(pairs, "weights")
    return pd.DataFrame(
        {
            "item": items,
            "response": pd.Series([None if r == "" else r for r in responses], dtype=object),
            "weight": np.array(weights, float),
        }
    )
