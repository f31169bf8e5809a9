"""The correlation of every two items."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._typing import Codes, MatrixLike
from .data.codebook import Codebook
from .data.dataset import Dataset, vouched_for
from .data.declarations import Declarations
from .data.roles import Roles
from .errors import InputError

MOST_ITEMS = 30_000
"""Their matrix takes 7.2 GB."""


def correlation_matrix(
    X: MatrixLike,
    *,
    blank: Codes | None = None,
    codebook: Codebook | None = None,
    check: bool = True,
) -> NDArray[np.float64] | pd.DataFrame:
    """Correlate every two items, among the people who answered both.

    Parameters
    ----------
    X : Dataset, array or data frame of shape (n_people, n_items)
        Ratings or other numbers, for at most 30,000 items.
    blank : code, list of codes, or mapping of those by item, optional
        What means no answer, beside NaN, None and empty text.
    codebook : Codebook, optional
        What the items are. Whatever it leaves out is inferred.
    check : bool
        Whether to refuse what looks like an undeclared blank code. A total or an id may be a
        column.

    Returns
    -------
    ndarray or DataFrame of shape (n_items, n_items)
        Pearson's correlations, as a frame if `X` has named columns. One is NaN, with a warning,
        where either item does not vary among those people.

    Examples
    --------
    >>> import itemkey as ik
    >>> X = [[1, 2, 5], [2, 1, 4], [4, 9, 2], [5, 4, 2], [3, 5, 1]]
    >>> ik.correlation_matrix(X, blank=9).round(2)
    array([[ 1.  ,  0.64, -0.77],
           [ 0.64,  1.  , -0.9 ],
           [-0.77, -0.9 ,  1.  ]])
    """
    data = Dataset.of(X, Roles(), Declarations.of(codebook=codebook, blank=blank), borrow=True)
    table = data.cells.table
    if table.n_items > MOST_ITEMS:
        raise InputError(
            "too_large",
            f"X has {table.n_items:,} items, past the limit of {MOST_ITEMS:,} for a matrix",
        )
    data.items.require_order()
    data.require(("items",), vouched_for(check))
    matrix = np.empty((table.n_items, table.n_items))
    if data.items.packed.correlations(matrix):
        constant = np.isnan(matrix.diagonal())
        items = constant | np.isnan(matrix[:, ~constant]).any(axis=1)
        warnings.warn(
            f"some correlations of items {table.items(np.flatnonzero(items).tolist())} are NaN: "
            "an item does not vary among the people who answered both",
            stacklevel=2,
        )
    if not data.columns.is_named:
        return matrix
    names = pd.Index(list(data.codebook))
    return pd.DataFrame(matrix, names, names, copy=False)
