"""Read option weights that someone typed, or that a key exported."""

from collections import Counter, defaultdict
from typing import Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing
from .._output import FilePath
from ..keys.frames import COLUMNS, LINEAR_COLUMNS
from .columns import check_unique
from .formats import Format, read_sheet, reading
from .numbers import decimal_mark
from .spelling import spell
from .text import Option, option

BLANK_SHEET, SCORED, UNSCORED = "blank_sheet", "scored", "unscored"
"""An optional column that says whether someone who answered nothing has a score."""


def read_weights(
    path: FilePath,
    *,
    decimal: str | None = None,
    letter_sets: bool | None = None,
    **format: Unpack[Format],
) -> pd.DataFrame:
    """Read an (item, response, weight) table for `Key.from_frame`.

    Responses are spelled as by `read_responses`. An empty one, returned as None, is no answer.
    The further columns of a key with continuous predictors are read too, as is `blank_sheet`.
    """
    with reading(path):
        sheet = read_sheet(path, **format)
        check_unique(sheet.names, "column names")
        sheet = sheet.without(sheet.empty_rows())
        linear = LINEAR_COLUMNS if set(LINEAR_COLUMNS) <= set(sheet.names) else []
        if not {name.casefold() for name in sheet.names} & set(COLUMNS[1:]):
            raise ValueError(
                f"it is not a key: expected the columns {listing(COLUMNS)}, "
                f"but found {listing(sheet.names, 5)}"
            )
        cells = {name: sheet[name] for name in COLUMNS + linear}
        if not len(sheet):
            raise ValueError("there are no weights below the header")
        items = cells.pop("item").tidied()
        if "" in items:
            raise ValueError(f"row {items.index('') + 1} names no item")
        decimal = decimal_mark(cells.values(), sheet.separator, decimal)
        typed = {name: [option(text, decimal) for text in cells[name].tidied()] for name in cells}
        responses = _responses(items, typed.pop("response"), letter_sets)
        numbers = {name: _numbers(items, name, values) for name, values in typed.items()}
        listed = {item for item, r in zip(items, responses, strict=True) if r is not None}
        if not linear and (bare := [item for item in dict.fromkeys(items) if item not in listed]):
            raise ValueError(f"no response is named for items {listing(bare)}")
        said = (
            {BLANK_SHEET: _blank_sheet(sheet[BLANK_SHEET].tidied())}
            if BLANK_SHEET in sheet.names
            else {}
        )
    spelled = pd.Series(responses, dtype=object)
    return pd.DataFrame({"item": items, "response": spelled, **numbers, **said})


def _blank_sheet(texts: list[str]) -> str:
    found = {text.casefold() for text in texts if text}
    if found not in ({SCORED}, {UNSCORED}):
        raise ValueError(
            f"{BLANK_SHEET} must be either {SCORED!r} or {UNSCORED!r}, not {listing(found)}"
        )
    return found.pop()


def _responses(
    items: list[str], typed: list[Option], letter_sets: bool | None
) -> list[Option | None]:
    tallies: dict[str, Counter[Option]] = defaultdict(Counter)
    for item, response in zip(items, typed, strict=True):
        tallies[item].update([response] if response != "" else [])
    spelling = spell(tallies, {}, letter_sets)
    spelled = [spelling[item].get(r, "") for item, r in zip(items, typed, strict=True)]
    pairs = (f"{i}: {r if r != '' else 'no answer'}" for i, r in zip(items, spelled, strict=True))
    check_unique(pairs, "weights")
    return [None if response == "" else response for response in spelled]


def _numbers(items: list[str], column: str, values: list[Option]) -> NDArray[np.float64]:
    allowed = [] if column == "weight" else [""]
    pairs = zip(items, values, strict=True)
    if bad := {item: v for item, v in pairs if isinstance(v, str) and v not in allowed}:
        raise ValueError(
            f"a {column} must be a number, but items {listing(bad)} have {listing(bad.values())}"
        )
    return np.array([np.nan if value == "" else value for value in values], float)
