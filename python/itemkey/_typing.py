"""The types of what users pass in. It imports no data library."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Protocol, SupportsFloat


class Array(Protocol):
    """A NumPy array, or a frame or series of pandas, polars or Arrow."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...


class Regressor(Protocol):
    """An `ItemSelector`, an `OptionWeighter`, or a scikit-learn regressor or pipeline."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> object: ...


class Checked(Protocol):
    """A `Dataset`."""

    @property
    def findings(self) -> Sequence[Exception]: ...

    def __len__(self) -> int: ...


MatrixLike = Array | Checked | Sequence[Sequence[object]]
"""A row for each person."""

VectorLike = Array | Sequence[object]
"""A value for each person."""

# A mapping is invariant in its keys, so only Any admits both dict[str, ...] and dict[int, ...].
PerItem = VectorLike | Mapping[Any, object]
"""Values in the order of the columns, or by item."""

Sheets = MatrixLike | Mapping[Any, object]
"""Several people's responses, or one person's by item."""

Codes = SupportsFloat | str | Array | Collection[object]
"""One response, several, or a mapping of either by item."""

Names = Hashable | Array | Collection[Hashable]
"""One name or position, or several."""

Builder = Regressor | Callable[[Any, Any], object]
"""A function takes `(X, y)` and returns a scorer."""
