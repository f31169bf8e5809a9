"""Binding any builder to its data, so that the core can rerun it on any of the rows."""

from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .. import _core
from ..data.checks import Topic
from ..data.dataset import Dataset
from ..data.division import Division, declared_testlets, divide
from ..data.roles import ROLES, Roles, set_aside
from ..errors import InputError
from ..inputs.convert import column_names
from .base import Bound as Bound
from .base import KeyBuilder
from .foreign import Foreign, check_builder

MOST_COPIED = 32 << 20
"""Bytes. An aligned copy is quicker to pass over many times, but past this its memory matters."""


def prepare(
    builder: Any, X: Any, roles: Roles, n_jobs: int | None = None, borrow: bool = False
) -> tuple[Any, Dataset]:
    """A call's dataset, and the builder without the declarations that have gone into it.

    A call may `borrow` a large array if its result will not read the data again.
    """
    if isinstance(builder, KeyBuilder):
        is_large = isinstance(X, np.ndarray) and X.nbytes >= MOST_COPIED
        return builder.undeclared(), builder.dataset_of(X, roles, borrow and is_large, n_jobs)
    check_builder(builder)
    return builder, Dataset.of(X, roles) if isinstance(X, Dataset) else _opaque(X, roles)


def bind(
    builder: Any, data: Dataset, n_jobs: int | None, split: str | None = None, content: Any = None
) -> Bound:
    """One of our builders, a scikit-learn regressor or a function. A reliability has a `split`."""
    if isinstance(builder, KeyBuilder):
        return builder.bind(data, n_jobs, split, content)
    X = responses_of(data)
    foreign = Foreign(builder, X, is_divided=split is not None)
    division = _division(foreign, data, split, content) if split else None
    known = data.target() if data.criterion or not split else None
    # Such a builder reads X in its own way. A lone column cannot have been swept in.
    topics: tuple[Topic, ...] = ("variables", "criterion")
    data.require(topics if data.items.table.n_items > 1 else topics[:1])
    return Bound(_core.Builder.foreign(foreign, known), data, data.used, known, division)


def _division(foreign: Foreign, data: Dataset, split: str, content: Any) -> Division:
    """Only the builder knows which answers are right, so no testlets can be found."""
    X = foreign.source.X
    if hasattr(X, "nnz") or len(X.shape) != 2 or foreign.n_items < 2:
        raise InputError("too_few", "a reliability needs dense data, with at least 2 items")
    testlets = declared_testlets(data) or [None] * foreign.n_items
    return divide(foreign.items, split, content, testlets)


def responses_of(data: Dataset) -> Any:
    """For a Python builder: the items' columns as they came, with NaN for declared codes."""
    X, raw, table, _ = data.cells
    if len(data.columns.positions) < len(data.columns.names):
        X = _columns(X, list(data.columns.positions))
    if table is raw:
        return X
    is_code = table.blank(np.s_[:]) & ~raw.blank(np.s_[:])
    if not is_code.any():
        return X
    if column_names(X) is None:
        return np.where(is_code, np.nan, X if X.dtype.kind in "biuf" else X.astype(object))
    return (X if isinstance(X, pd.DataFrame) else nw.from_native(X).to_pandas()).mask(is_code)


def _opaque(X: Any, roles: Roles) -> Dataset:
    """If X holds what we cannot read, such as dates or sparse rows, we know only who is in it."""
    names = column_names(X)
    if names is None and not hasattr(X, "nnz"):
        X = np.asarray(X)
    if not X.shape:
        raise InputError("shape", f"X must be people by items, not {X!r}")
    given, positions = set_aside(X, names or (), names is not None, roles, None)
    variables: dict[str, Any] = {role: given.get(role) for role in ROLES[1:]}
    if groups := variables["groups"]:
        [variables["groups"]] = groups.values()
    roles = Roles(roles.y, **variables)
    X = X if positions is None else _columns(X, positions)
    with suppress(ValueError):
        data = Dataset.of(X, roles)
        data.items  # noqa: B018
        return data
    index = X.index if isinstance(X, pd.DataFrame) else None
    everyone = np.ones((X.shape[0], 1))
    data = Dataset.of(everyone if index is None else pd.DataFrame(everyone, index), roles)
    data.cells = data.cells._replace(X=X)
    return data


def _columns(X: Any, positions: list[int]) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.take(positions, axis=1)
    if column_names(X) is None:
        return X[:, positions]
    return nw.from_native(X)[:, positions].to_native()
