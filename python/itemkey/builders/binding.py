"""Binding any builder to its data, so that the core can rerun it on any of the rows."""

import zlib
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from .. import _core
from ..inputs import people
from ..inputs.convert import as_table, column_names
from ..inputs.labels import labels
from ..inputs.table import Table
from ..keys.key import FILLING
from .base import KeyBuilder
from .halves import halves
from .weighter import OptionWeighter

Rows = NDArray[np.uint32]
Floats = NDArray[np.float64]


class Bound(NamedTuple):
    core: _core.Builder
    table: Table
    used: NDArray[np.bool_]
    """Who has a criterion; everyone, if there is none."""

    @property
    def n_people(self) -> int:
        return int(np.count_nonzero(self.used))


def bind(builder: Any, X: Any, y: Any, n_jobs: int | None) -> Bound:
    """For validity: one of our builders, or any scikit-learn regressor."""
    if isinstance(builder, KeyBuilder):
        table = as_table(X, labels(builder.blank))
        known = people.criterion(y, table)
        return Bound(builder._bind(table, known, n_jobs), table, ~np.isnan(known))
    if (
        not isinstance(builder, BaseEstimator)
        or not hasattr(builder, "predict")
        or is_classifier(builder)
    ):
        raise ValueError(
            "a builder is an ItemSelector, an OptionWeighter or a scikit-learn regressor, "
            f"not {type(builder).__name__}"
        )
    X = np.asarray(X) if column_names(X) is None and not hasattr(X, "nnz") else X
    if not X.shape:
        raise ValueError(f"X must be people by items, not {X!r}")
    # The regressor reads X in its own way. We need only know who is in it.
    index = X.index if isinstance(X, pd.DataFrame) else None
    table = Table(np.empty((X.shape[0], 0)), [], index=index)
    known = people.criterion(y, table)
    return Bound(_core.Builder.foreign(_Regression(builder, X), known), table, ~np.isnan(known))


def bind_weighter(
    weighter: Any, X: Any, y: Any, split: str, content: Any, n_jobs: int | None
) -> Bound:
    """For reliability, which needs each item's score."""
    if not isinstance(weighter, OptionWeighter):
        raise ValueError(
            f"reliability is estimated for an OptionWeighter, not {type(weighter).__name__}"
        )
    table = as_table(X, labels(weighter.blank))
    if table.n_items < 2:
        raise ValueError("a split-half reliability needs at least 2 items")
    known = None if y is None else people.criterion(y, table)
    divided = halves(table.names or range(table.n_items), split, content)
    used = np.ones(table.n_people, bool) if known is None else ~np.isnan(known)
    return Bound(weighter._bind(table, known, n_jobs, divided), table, used)


class _Regression:
    """A regressor as the core sees a builder: a function from rows to a scorer of rows."""

    def __init__(self, regressor: Any, X: Any) -> None:
        self.regressor, self.X = regressor, X
        settings = regressor.get_params().items()
        self.unseeded = [
            name for name, value in settings if name.endswith("random_state") and value is None
        ]

    def __call__(self, rows: Rows, known: Floats) -> Callable[[Rows], Floats]:
        if np.ptp(known) == 0:
            return lambda rows: np.zeros(len(rows))
        order, regressor = rows.argsort(), clone(self.regressor)
        # Left unseeded, it would draw on NumPy's global state, and differ from run to run.
        seed = zlib.crc32(rows[order].astype("<u4").tobytes())
        regressor.set_params(**dict.fromkeys(self.unseeded, seed))
        _filling(regressor.fit, self._take(rows[order]), known[order])
        return lambda rows: self._predict(regressor, rows)

    def _predict(self, fitted: Any, rows: Rows) -> Floats:
        scores = np.array(_filling(fitted.predict, self._take(rows)), float).ravel()
        if len(scores) != len(rows) or not np.isfinite(scores).all():
            raise ValueError(
                f"{type(fitted).__name__} did not predict one finite number for each person"
            )
        return scores

    def _take(self, rows: Rows) -> Any:
        if isinstance(self.X, pd.DataFrame):
            return self.X.iloc[rows]
        return (
            self.X[rows]
            if column_names(self.X) is None
            else nw.from_native(self.X)[rows].to_native()
        )


def _filling(method: Callable[..., Any], *arguments: Any) -> Any:
    context = copy_context()
    context.run(FILLING.set, True)
    return context.run(method, *arguments)
