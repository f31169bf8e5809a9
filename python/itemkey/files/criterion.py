"""A criterion from the responses' own file or from a second one."""

from typing import Any

import numpy as np
import pandas as pd

from .._arguments import listing, several, show
from .._output import FilePath
from .columns import find_column
from .formats import reading
from .people import person
from .responses import read_responses
from .strays import far_codes, stray_error
from .text import fold, option


def take_criterion(
    frame: pd.DataFrame, column: str, *, blank: object = None, check: bool = True
) -> pd.Series:
    """A column that must hold numbers, with NaN for people who have none.

    The items' `blank` codes count only where they stand apart from the criterion's other values:
    0 can mean no answer on an item, and no points on an essay. `check` refuses other stray codes.
    """
    typed = frame[find_column(list(frame.columns), column)]
    codes = [fold(option(code)) for code in several(blank)]
    if isinstance(typed.dtype, pd.CategoricalDtype):
        words = [value for value in typed.cat.categories if isinstance(value, str)]
        if (is_word := typed.isin([word for word in words if fold(word) not in codes])).any():
            row = int(is_word.argmax())
            raise ValueError(
                f"the criterion {column!r} must be a number, "
                f"but {person(frame.index, row)} has {show(typed.iloc[row])}"
            )
        typed = typed.cat.remove_categories(words)
    values = typed.astype(float)
    distinct = np.unique(values.dropna())
    if not distinct.size:
        raise ValueError(f"the criterion {column!r} is blank for everyone")

    declared = np.isin(distinct, [code for code in codes if not isinstance(code, str)])
    rest = distinct[~declared]
    if rest.size > 1:
        step = np.diff(rest).max()
        values = values.mask((values < rest[0] - step) | (values > rest[-1] + step))
    if check and (strays := far_codes(np.unique(values.dropna()))):
        raise stray_error(values, strays, "the criterion")
    return values


def join_criterion(
    responses: pd.DataFrame,
    path: FilePath,
    column: str,
    *,
    id: str | None = None,
    blank: object = None,
    check: bool = True,
    **options: Any,
) -> pd.Series:
    """Read a criterion from another file, in the order of `responses`.

    `id` is that file's id column, by default named as in `responses`. Both files must hold the
    same people. `blank` and `check` are as in `take_criterion`, and the rest as in
    `read_responses`.
    """
    if responses.index.name is None:
        raise ValueError("joining a criterion from another file needs ids: give id=")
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
        return take_criterion(other, column, blank=blank, check=check).reindex(ours)
