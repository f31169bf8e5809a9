"""The correlation of every two items."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _core
from .inputs.convert import as_table
from .inputs.labels import labels

MOST_ITEMS = 30_000


def correlation_matrix(X: Any, *, blank: object = None) -> NDArray[np.float64] | pd.DataFrame:
    """Each pair's correlation among the people who answered both; a frame keeps its names.

    It is NaN, with a warning, where either item does not vary among those people.
    """
    table = as_table(X, labels(blank))
    if table.n_items > MOST_ITEMS:
        raise ValueError(
            f"X has {table.n_items:,} items, past the limit of {MOST_ITEMS:,} for a matrix"
        )
    matrix = np.empty((table.n_items, table.n_items))
    with table.naming_errors():
        undefined = _core.correlation_matrix(*table.ratings(), matrix)
    if undefined:
        constant = np.isnan(matrix.diagonal())
        items = constant | np.isnan(matrix[:, ~constant]).any(axis=1)
        warnings.warn(
            f"some correlations of items {table.items(np.flatnonzero(items).tolist())} are NaN: "
            "an item does not vary among the people who answered both",
            stacklevel=2,
        )
    if table.names is None:
        return matrix
    names = pd.Index(table.names)
    return pd.DataFrame(matrix, names, names, copy=False)
