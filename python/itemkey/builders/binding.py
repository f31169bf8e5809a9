"""Binding any builder to its data, so that the core can rerun it on any of the rows."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import choice
from ..codebook.criterion import read_criterion
from ..codebook.declared import Declared
from ..codebook.nonitems import check_no_copy
from ..errors import InputError
from ..inputs.convert import as_table
from ..inputs.table import Table
from .base import Bound as Bound
from .base import KeyBuilder
from .foreign import Foreign, ForeignHalves
from .halves import PATTERNS


def bind(
    builder: Any, X: Any, y: Any, n_jobs: int | None, split: str | None = None, content: Any = None
) -> Bound:
    """One of our builders, a scikit-learn regressor or a function. A reliability has a `split`."""
    if isinstance(builder, KeyBuilder):
        return builder._bind(X, y, n_jobs, split, content)
    foreign = ForeignHalves(builder, X, split, content) if split else Foreign(builder, X)
    table, used, known = foreign.table, np.ones(foreign.table.n_people, bool), None
    # Such a builder reads X in its own way, but we can mostly tell who is blank or repeated.
    with suppress(ValueError):
        table = as_table(X)
        used = np.logical_or.reduce(~table.blank(np.s_[:]), axis=1)
    if y is not None or not split:
        known = np.where(used, _criterion(y, table), np.nan)
        used = ~np.isnan(known)
    return Bound(_core.Builder.foreign(foreign, known), table, used, known)


def bind_weighter(
    weighter: Any, X: Any, y: Any, split: str, content: Any, n_jobs: int | None
) -> Bound:
    return bind(weighter, X, y, n_jobs, choice("split", split, PATTERNS), content)


def _criterion(y: Any, table: Table) -> NDArray[np.float64]:
    """Such a builder has no place for a declaration, so the errors offer none."""
    try:
        known = read_criterion(y, table, Declared([], check=True)).values
        if table.n_items > 1:  # A lone column cannot have been swept in.
            with suppress(_core.ResponseError):
                packed = _core.Ratings(table.values, table.blanks, [], None)
                check_no_copy(table, known, packed.following(known))
    except InputError as error:
        advice = "; if it means no value, make it NaN" * (error.kind == "stray_code")
        error.args = (*error.args[:2], advice)
        raise
    return known
