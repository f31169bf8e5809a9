"""Which rows are people, and what their ids are."""

import warnings

import numpy as np
import pandas as pd

from .._arguments import listing, show
from .columns import check_unique, find_column
from .sheet import Rows, Sheet

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_KEYS = ["KEY", "key", "Answer key", "Answer Key", "ANSWER KEY", "ANSWERS", "answers"]
_KEYS += ["Answers", "Answer", "ANSWER", "answer key", "Correct", "CORRECT", "correct"]


def person(index: pd.Index, row: int) -> str:
    """Name someone by id or, without ids, by counting from 1 below the header."""
    if isinstance(index, pd.RangeIndex):
        return f"the person in row {row + 1}"
    return f"person {show(index[row])}"


def find_row(sheet: Sheet, id: str | None, row: str | int) -> int:
    """The position of a row given by its id, or by its number from 1 below the header."""
    if isinstance(row, int):
        if not 1 <= row <= len(sheet):
            raise ValueError(f"there is no row {row}: rows count from 1 to {len(sheet)}")
        return row - 1
    if id is None:
        raise ValueError(f"finding the row {row!r} needs the id column: give id=")
    found = [at for at, text in enumerate(sheet[id].tidied()) if text.casefold() == row.casefold()]
    if len(found) != 1:
        raise ValueError(f"expected one row whose {id!r} is {row!r}, but found {len(found)}")
    return found[0]


def only_people(sheet: Sheet, id: str | None) -> Sheet:
    """Drop the empty rows that spreadsheets leave, and refuse a row of totals."""
    empty = sheet.empty_rows()
    if id is not None:
        sheet = sheet.without(empty)
    elif sheet.by_hand and empty.size:
        sheet = _without_trailing(sheet, empty)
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


def _without_trailing(sheet: Sheet, empty: Rows) -> Sheet:
    """Without ids, an empty row may be a gap or someone who answered nothing."""
    trailing = empty == np.arange(len(sheet) - len(empty), len(sheet))
    fates = {"read as people who answered nothing": empty[~trailing], "skipped": empty[trailing]}
    for fate, rows in fates.items():
        if rows.size:
            message = f"empty rows ({listing(rows + 1)}) are {fate}; id= tells people from gaps"
            warnings.warn(message, stacklevel=5)
    return sheet.without(empty[trailing])


def read_ids(sheet: Sheet, id: str | None, check: bool) -> pd.Index:
    if id is None:
        first, has_ids = sheet.row(0)[0], len(sheet.columns[0].texts) == len(sheet) > 1
        if check and has_ids and first.casefold() in ("key", "answer key"):
            raise ValueError(
                f"the row {first!r} seems to hold the right answers: give id={sheet.names[0]!r} "
                f"and key_row={first!r}, or check=False if it is a person"
            )
        return pd.RangeIndex(len(sheet))
    ids: pd.Index = pd.Index(
        sheet[id].tidied_array().to_pandas(), name=find_column(sheet.names, id)
    )
    if (missing := ids == "").any():
        raise ValueError(f"no {id!r} in rows {listing((np.flatnonzero(missing) + 1).tolist())}")
    try:
        check_unique(ids, "ids")
    except ValueError as error:
        is_long = ids.duplicated(keep=False).mean() > 0.9
        raise ValueError(f"{error}{'; for a row per answer, give long=' * bool(is_long)}") from None
    # Key is also a surname, so it counts only where a row of answers would be put.
    keys = [*ids[ids.isin(_KEYS)], *(name for name in (ids[0], ids[-1]) if name == "Key")]
    if check and keys:
        raise ValueError(
            f"the row {keys[0]!r} seems to hold the right answers: give key_row={keys[0]!r}, "
            "or check=False if it is a person"
        )
    return ids
