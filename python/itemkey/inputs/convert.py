"""From a NumPy array, or a pandas, polars or Arrow frame, to a table."""

from collections.abc import Hashable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import check_unique
from ..errors import InputError
from .labels import Label, NotAResponse, label, labels
from .table import Factor, Table, from_factors

MOST_PEOPLE = _core.MOST_PEOPLE
MOST_ITEMS = _core.MOST_ITEMS

_READABLE = frozenset(map(np.dtype, ["u1", "i1", "i2", "i4", "i8", "f4", "f8"]))
_USUAL = frozenset(map(np.dtype, ["i8", "f8"]))
_FEW_CELLS = 50_000
"""Pandas converts so many numbers sooner than it picks some columns."""
_NUMERIC = ("integer", "floating", "mixed-integer-float")
_PLAINER: dict[type, Any] = {
    nw.Decimal: nw.Float64,
    nw.Int128: nw.Float64,
    nw.UInt128: nw.Float64,
    nw.Categorical: nw.String,
    nw.Enum: nw.String,
}


def as_table(X: Any, columns: list[int] | None = None) -> Table:
    """`columns` picks some of the columns, so that the rest may hold anything."""
    return named_table(X, None if type(X) is np.ndarray else column_names(X), columns)


def named_table(X: Any, names: list[Hashable] | None, columns: list[int] | None) -> Table:
    """The same, for a caller that has the `column_names` already."""
    if names is not None and columns == list(range(len(names))):
        columns = None
    if names is not None and columns is not None:
        names = [names[column] for column in columns]
    try:
        return _from_array(X, columns) if names is None else _from_frame(X, names, columns)
    except NotAResponse as error:
        raise _placed(error, X, names or columns) from None


def _from_frame(X: Any, names: list[Hashable], columns: list[int] | None) -> Table:
    check_unique(map(str, names), "column names")
    _check_shape((len(X), len(names)))
    numbers = numbers_in_place(X) if columns is None else None
    if numbers is not None:
        table = _from_numbers(numbers)
    elif not isinstance(X, pd.DataFrame):
        table = _from_other_frame(nw.from_native(X)[:, columns] if columns else X)
    elif columns and X.size <= _FEW_CELLS and {*X.dtypes.tolist()} <= _USUAL:
        table = _from_numbers(X.to_numpy()[:, columns])
    else:
        table = _from_pandas(X.take(columns, axis=1) if columns else X)
    table.names = names
    table.index = X.index if isinstance(X, pd.DataFrame) else None
    return table


def numbers_in_place(X: Any) -> NDArray[Any] | None:
    """A pandas frame's cells, if they already lie in one array that the core can read."""
    # Pandas has no public way to ask whether `to_numpy` would copy.
    if not (isinstance(X, pd.DataFrame) and getattr(X, "_can_fast_transpose", False)):
        return None
    values = X.to_numpy()
    is_readable = values.dtype in _READABLE and values.flags.forc and values.flags.aligned
    return values if is_readable and 0 < len(values) <= MOST_PEOPLE else None


def _placed(error: NotAResponse, X: Any, names: Sequence[Hashable] | None) -> NotAResponse:
    """The same error, with its person and item named."""
    index = X.index if isinstance(X, pd.DataFrame) else None
    table = Table(np.empty((0, 0)), [], {}, names, index)
    response = f"the response of {table.person(error.row)} to item {table.items([error.column])}"
    problem = "is infinite or too large" if error.kind == "infinite" else f"is unreadable: {error}"
    item = table.name(error.column)
    return NotAResponse(
        error.kind, f"{response} {problem}", item=item, person=table.label(error.row)
    )


def column_names(X: Any) -> list[Hashable] | None:
    """None unless `X` is a data frame."""
    if isinstance(X, np.ndarray):
        return None
    if isinstance(X, pd.DataFrame):
        return list(X.columns.tolist())
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputError("shape", "X is a lazy frame: collect it first")
    return list(frame.columns) if isinstance(frame, nw.DataFrame) else None


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(
            "shape",
            f"X must be people by items, but its shape is {shape}. Reshape your data with "
            "X.reshape(1, -1) if it is one person, or X.reshape(-1, 1) if it is one item.",
        )
    if 0 in shape:
        what = "sample" if shape[1] else "feature"
        problem = f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
        raise InputError("shape", problem)
    if shape[0] > MOST_PEOPLE or shape[1] > MOST_ITEMS:
        limit = f"{MOST_PEOPLE:,} people or {MOST_ITEMS:,} items"
        raise InputError("too_large", f"X has shape {shape}, past the limit of {limit}")


def as_array(X: Any) -> NDArray[Any]:
    """Of people by items that are no frame."""
    if type(X) is not np.ndarray:
        if hasattr(X, "nnz"):
            raise InputError("shape", "sparse input is not supported: pass X.toarray()")
        if np.ma.is_masked(X):
            X = np.where(X.mask, np.nan if X.dtype.kind in "biuf" else None, X.data)
        # Left to itself, NumPy would turn a NaN among words into the word "nan".
        X = np.asarray(X, object if isinstance(X, list | tuple) else None)
    _check_shape(X.shape)
    return X  # type: ignore[no-any-return]


def _from_array(given: Any, columns: list[int] | None) -> Table:
    X = as_array(given)
    if columns is not None:
        table = _from_array(X[:, columns], None)
        table.names = columns
        return table
    if X.dtype.kind in "biuf":
        return _from_numbers(X)
    if X.dtype.kind == "c":
        problem = "Complex data not supported: responses are real numbers or words"
        raise InputError("unreadable", problem)
    if X.dtype in (np.dtype("U1"), np.dtype("S1")):
        points = np.ascontiguousarray(X).view("u4" if X.dtype.kind == "U" else "u1")
        seen = np.bincount(points.ravel())
        letters = [chr(point) if point and times else "" for point, times in enumerate(seen)]
        return _from_block(points, letters)
    cells = X.astype(object, copy=False).ravel()
    if pd.api.types.infer_dtype(cells, skipna=False) in _NUMERIC:
        return _from_numbers(X.astype(float))
    codes, values = _distinct(cells)
    return _from_block(codes.reshape(X.shape), values)


def _from_numbers(values: NDArray[Any]) -> Table:
    if values.dtype not in _READABLE:
        wider = {"b1": "u1", "u2": "i4", "u4": "i8"}.get(values.dtype.str[1:], "f8")
        values = values.astype(wider)
    elif not (values.flags.forc and values.flags.aligned):
        values = values.copy("K")
    return Table(values, [], {})


def _from_pandas(frame: pd.DataFrame) -> Table:
    dtypes = set(frame.dtypes.tolist())
    if all(dtype.kind in "biuf" for dtype in dtypes):
        if all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return _from_numbers(frame.to_numpy(np.result_type(*dtypes)))
        return _from_numbers(frame.to_numpy(float, na_value=np.nan))
    columns = [column.array for _, column in frame.items()]
    if len(dtypes) == 1 and isinstance(columns[0], pd.arrays.ArrowStringArray):
        # One call for all the columns: each costs as much as thousands of cells.
        codes, words = _distinct_text(columns)
        return _from_block(codes.reshape(len(columns), -1).T, words)
    table = from_factors([_column(column, place) for place, column in enumerate(columns)])
    table.categories = {
        place: labels(column.categories) if column.ordered else None
        for place, column in enumerate(columns)
        if isinstance(column, pd.Categorical)
    }
    return table


def _from_other_frame(X: Any) -> Table:
    """By way of pandas, unless polars holds only numbers of the types that NumPy has."""
    frame = nw.from_native(X, eager_only=True)
    native = frame.to_native()
    if frame.implementation.is_polars() and all(
        (kind.is_integer() or kind.is_float()) and not str(kind).endswith("128")
        for kind in set(native.dtypes)
    ):
        return _from_numbers(native.to_numpy())
    if frame.implementation.is_pyarrow():  # Its metadata would turn some columns into an index.
        frame = nw.from_native(frame.to_arrow().replace_schema_metadata(), eager_only=True)
    dtypes = frame.schema
    casts = [
        frame[name].cast(_PLAINER[type(dtype)])
        for name, dtype in dtypes.items()
        if type(dtype) in _PLAINER
    ]
    table = _from_pandas((frame.with_columns(casts) if casts else frame).to_pandas())
    table.categories = {
        place: labels(dtype.categories) if isinstance(dtype, nw.Enum) else None
        for place, dtype in enumerate(dtypes.values())
        if isinstance(dtype, nw.Enum | nw.Categorical)
    }
    return table


def _column(column: Any, place: int) -> NDArray[Any] | Factor:
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    codes, values = _distinct(column)
    return Factor(codes, _responses(codes, values, place))


def _from_block(codes: NDArray[Any], values: list[Any]) -> Table:
    """From people by items, as places in one list of values."""
    responses = _responses(codes, values, 0)
    if str not in map(type, responses):
        return _from_numbers(np.array([*responses, None], float)[codes])
    return from_factors([Factor(column, responses) for column in codes.T])


def _distinct(column: Any) -> tuple[NDArray[Any], list[Any]]:
    if isinstance(column, pd.Categorical):
        return column.codes, column.categories.tolist()
    try:
        codes, values = (
            pd.factorize(column) if isinstance(column, np.ndarray) else column.factorize()
        )
    except TypeError:  # Something cannot be hashed, and `label` will say what.
        return np.arange(len(column)), list(column)
    return codes, values.tolist()


def _distinct_text(columns: list[Any]) -> tuple[NDArray[Any], list[Any]]:
    """For columns of Arrow's text, end to end. Lone letters are read straight from its buffers."""
    runs = []
    for chunk in (chunk for column in columns for chunk in column.__arrow_array__().chunks):
        if len(chunk):
            bits, offsets, data = chunk.buffers()
            ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
            validity = (np.frombuffer(bits, np.uint8), chunk.offset) if chunk.null_count else None
            runs.append((ends, np.frombuffer(data or b"", np.uint8), validity))
    codes = np.empty(len(columns) * len(columns[0]), np.uint8)
    letters = _core.number_letters(runs, codes)
    if letters is None:
        return _distinct(type(columns[0])._concat_same_type(columns))
    return codes, [chr(letter) if letter else None for letter in letters]


def _responses(codes: NDArray[Any], values: list[Any], column: int) -> list[Label | None]:
    """What each value stands for. `codes` and their first `column` say where a bad one is."""
    responses: list[Label | None] = []
    try:
        responses.extend(map(label, values))
    except NotAResponse as error:
        cells = np.argwhere(codes == len(responses))
        # A category that nobody has is in no row.
        place = [*(cells[0] if len(cells) else [0]), column]
        error.row, error.column = map(int, place[:2])
        raise
    return responses
