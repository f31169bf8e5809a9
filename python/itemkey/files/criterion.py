"""A criterion from the responses' own file or from a second one."""

from typing import Any

import pandas as pd

from .columns import find_column
from .formats import reading
from .messages import listing, person, show
from .output import FilePath
from .responses import read_responses


def take_criterion(frame: pd.DataFrame, column: str) -> pd.Series:
    """A column that must hold numbers, with NaN for people who have none."""
    values = frame[find_column(list(frame.columns), column)]
    if rows := [row for row, value in enumerate(values) if isinstance(value, str)]:
        raise ValueError(
            f"the criterion {column!r} must be a number, "
            f"but {person(frame.index, rows[0])} has {show(values.iloc[rows[0]])}"
        )
    if values.isna().all():
        raise ValueError(f"the criterion {column!r} is blank for everyone")
    return values.astype(float)


def join_criterion(
    responses: pd.DataFrame, path: FilePath, column: str, *, id: str | None = None, **options: Any
) -> pd.Series:
    """Read a criterion from another file, in the order of `responses`.

    `id` is that file's id column, by default named as in `responses`. Both files must hold the
    same people. Other options are those of `read_responses`.
    """
    if responses.index.name is None:
        raise ValueError("joining a criterion from another file needs ids: give id= (--id)")
    other = read_responses(
        path, id=id or str(responses.index.name), items=[column], check=False, **options
    )
    with reading(path):
        ours, theirs = responses.index, other.index
        unmatched = {
            "only in the responses": ours.difference(theirs, sort=False),
            "only in this file": theirs.difference(ours, sort=False),
        }
        if found := [f"{where}: {listing(ids)}" for where, ids in unmatched.items() if len(ids)]:
            raise ValueError(f"the ids do not match; {'; '.join(found)}")
        return take_criterion(other, column).reindex(ours)
