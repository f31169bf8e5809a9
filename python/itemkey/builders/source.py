"""Responses as Python builders and methods are given them, some rows at a time."""

from numbers import Number
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from ..errors import InputError
from ..inputs.convert import as_table, column_names
from .base import KeyBuilder

Rows = NDArray[np.uint32]


class RowSource:
    """An array or frame, kept so that its rows are quick to take.

    A frame from a file holds each column apart, and taking rows then costs as much as a small fit.
    Unless it `keeps_types`, a pandas frame of numbers becomes one block of one type.
    """

    def __init__(self, X: Any, keeps_types: bool = False) -> None:
        self.names = column_names(X)
        self._block = None
        self._frame: nw.DataFrame[Any] | None = None
        if isinstance(X, pd.DataFrame) and not keeps_types and _is_numeric_frame(X):
            self._block = np.ascontiguousarray(as_table(X).values)
            # A range is slow to take from, since pandas looks for another range in the result.
            is_range = isinstance(X.index, pd.RangeIndex)
            self._index = pd.Index(X.index.array, name=X.index.name) if is_range else X.index
        elif isinstance(X, pd.DataFrame):
            X = X.copy()  # which joins the columns of each type
        elif self.names is not None:
            self._frame = nw.from_native(X)
        elif not hasattr(X, "nnz"):
            X = np.asarray(X)
        if not X.shape:
            raise InputError("shape", f"X must be people by items, not {X!r}")
        self.X = X

    @classmethod
    def for_regressor(cls, regressor: object, X: Any) -> Self:
        """scikit-learn takes longer to check a frame than to fit a small model, so a regressor
        that could not tell the difference gets an array."""
        if _is_numeric_frame(X) and _takes_all_columns_alike(regressor):
            return cls(np.ascontiguousarray(as_table(X).values))
        return cls(X, keeps_types=not _takes_all_columns_alike(regressor, KeyBuilder))

    def take(self, rows: Rows) -> Any:
        if self._block is not None:
            index = self._index.take(rows)
            return pd.DataFrame(self._block.take(rows, 0), index, self.X.columns, copy=False)
        if isinstance(self.X, pd.DataFrame):
            return self.X.take(rows)
        return self.X[rows] if self._frame is None else self._frame[rows].to_native()

    def take_varying(self, rows: Rows, varies: NDArray[np.bool_]) -> Any:
        """The same people, who answer like the first of them except where `varies`."""
        given = self.take(rows)
        first = self.take(np.full_like(rows, rows[0]))
        if self.names is None:
            return np.where(varies, given, first)
        if isinstance(given, pd.DataFrame):
            return given.where(np.broadcast_to(varies, given.shape), first.set_axis(given.index))
        fixed = nw.from_native(first)[:, np.flatnonzero(~varies).tolist()]
        return nw.from_native(given).with_columns(*fixed.iter_columns()).to_native()


def _takes_all_columns_alike(part: object, *excused: type) -> bool:
    """Whether it is wholly scikit-learn's own, with no setting that could pick a column."""
    from sklearn.compose import ColumnTransformer  # Slow to import, and our builders need none.

    if part is None or isinstance(part, (Number, str, *excused)):
        return True
    if isinstance(part, np.ndarray):
        return part.dtype.kind in "biuf"
    if isinstance(part, list | tuple):
        is_step = len(part) == 2 and isinstance(part[0], str)
        entries = part[1:] if is_step else part
        return all(
            not isinstance(e, str) and _takes_all_columns_alike(e, *excused) for e in entries
        )
    settings = part.get_params(deep=False) if isinstance(part, BaseEstimator) else {}
    return (
        str(getattr(part, "__module__", "")).startswith("sklearn.")
        and not isinstance(part, ColumnTransformer)
        and all(_takes_all_columns_alike(value, *excused) for value in settings.values())
    )


def _is_numeric_frame(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return all(dtype.kind in "iuf" for dtype in set(X.dtypes))
    return column_names(X) is not None and all(
        dtype.is_numeric() for dtype in nw.from_native(X).schema.values()
    )
