"""Which rows are people, and what their ids are."""

import warnings

import numpy as np
import pandas as pd

from .columns import find_column
from .messages import check_unique, listing, show
from .sheet import Sheet

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_KEYS = ["KEY", "key", "Answer key", "Answer Key", "ANSWER KEY", "ANSWERS"]


def find_row(sheet: Sheet, id: str | None, row: str | int) -> int:
    """The position of a row given by its id, or by its number from 1 below the header."""
    if isinstance(row, int):
        if not 1 <= row <= len(sheet):
            raise ValueError(f"there is no row {row}: rows count from 1 to {len(sheet)}")
        return row - 1
    if id is None:
        raise ValueError(f"finding the row {row!r} needs the id column: give id= (--id)")
    found = [at for at, text in enumerate(sheet[id].tidied()) if text.casefold() == row.casefold()]
    if len(found) != 1:
        raise ValueError(f"expected one row whose {id!r} is {row!r}, but found {len(found)}")
    return found[0]


def only_people(sheet: Sheet, id: str | None) -> Sheet:
    """Drop the empty rows that spreadsheets leave, and refuse a row of totals."""
    empty = sheet.empty_rows()
    if id is None:
        # Without ids, an empty row among the people may be someone who answered nothing.
        trailing = empty == np.arange(len(sheet) - len(empty), len(sheet))
        if sheet.separator and not trailing.all():
            warnings.warn(
                f"empty rows ({listing((empty[~trailing] + 1).tolist())}) are read as people who "
                "answered nothing; with id= (--id) they are skipped",
                stacklevel=4,
            )
        empty = empty[trailing] if sheet.separator else empty[:0]
    sheet = sheet.without(empty)
    if not len(sheet):
        raise ValueError("there are no people below the header")
    label = next(filter(None, sheet.row(-1)), "")
    if label.casefold().rstrip(":") in _SUMMARIES and len(sheet) > 1:
        first = sheet.columns[sheet.row(-1).index(label)]
        has_ids = id is not None and first is sheet[id]
        others = set(first.tidied()[:-1]) - {""}
        # "Average" is also a rating, which a column of ids, numbers or letters would not hold.
        if has_ids or all(len(text) == 1 or text[-1].isdigit() for text in others):
            raise ValueError(f"the last row, {show(label)}, is a summary, not a person; remove it")
    return sheet


def read_ids(sheet: Sheet, id: str | None) -> pd.Index:
    if id is None:
        return pd.RangeIndex(len(sheet))
    ids = pd.Index(sheet[id].tidied(), name=find_column(sheet.names, id))
    if (missing := ids == "").any():
        raise ValueError(f"no {id!r} in rows {listing((np.flatnonzero(missing) + 1).tolist())}")
    check_unique(ids, "ids")
    if keys := ids[ids.isin(_KEYS)].tolist():
        warnings.warn(
            f"{keys[0]!r} is read as a person; if it holds the answers, give key_row={keys[0]!r}",
            stacklevel=4,
        )
    return ids
