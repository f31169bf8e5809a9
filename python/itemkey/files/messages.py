"""Pieces of one-line error messages."""

from collections.abc import Iterable

import pandas as pd


def show(value: object) -> str:
    """A number as people write it, or short quoted text."""
    if isinstance(value, int | float):
        return f"{value:.15g}"
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: Iterable[object], most: int = 10) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(show, values[:most])) + more


def person(index: pd.Index, row: int) -> str:
    """Name someone by id or, without ids, by counting from 1 below the header."""
    if isinstance(index, pd.RangeIndex):
        return f"the person in row {index[row] + 1}"
    return f"person {show(index[row])}"


def check_unique(values: Iterable[str], what: str) -> None:
    """Refuse repeated values, listing them."""
    index = values if isinstance(values, pd.Index) else pd.Index(list(values))
    if len(index.unique()) < len(index):
        raise ValueError(f"duplicate {what}: {listing(index[index.duplicated()].unique())}")
