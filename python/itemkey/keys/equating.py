"""The line that takes a test's raw scores to an earlier test's scale."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike, NDArray

from .._display import Displayed


class Drift(NamedTuple):
    """How one common item has changed."""

    item: str | int
    drift: float
    z: float
    drifted: bool


@dataclass(frozen=True, repr=False)
class Equating(Displayed):
    """What `Key.equated_to` found, as `Key.equating`. A score is `intercept + slope * raw`.

    Attributes
    ----------
    slope : float
        The points of the base scale that one raw point is worth.
    intercept : float
        The score of a raw 0.
    error : float
        The standard error of equating, on the base scale, over these people's scores. It comes
        from the sampling of people in both groups, and in any earlier equating of the base.
    n_people : int
        How many people took this test.
    n_base_people : int
        How many took the base test.
    variance : tuple of float
        The squared error at a score, as the coefficients of 1, the score and its square.
    common : tuple
        The rows of `items`.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=2000, n_items=30)
    >>> X = pd.DataFrame(exam.X == exam.answers).add_prefix("q").astype(int)
    >>> old, new = X.iloc[:1000, :20], X.iloc[1000:, 10:]
    >>> base, key = (ik.Key.from_signs(list(year), scale=(0, 1)) for year in (old, new))
    >>> equating = key.equated_to(base, new, old).equating
    >>> len(equating.items), bool(equating.error_at(10) < equating.error_at(20))
    (10, True)
    """

    slope: float
    intercept: float
    error: float
    n_people: int
    n_base_people: int
    variance: tuple[float, ...]
    common: tuple[Drift, ...]

    @property
    def items(self) -> pd.DataFrame:
        """A row for each common item: its `drift`, that drift's `z`, and whether it `drifted`.

        The drift is how much easier the item has become than the others imply, in its own SDs.
        """
        return pd.DataFrame(self.common, columns=Drift._fields).set_index("item")

    @property
    def drifted(self) -> list[Hashable]:
        """The common items that were left out of the link."""
        return [each.item for each in self.common if each.drifted]

    @property
    def line(self) -> str:
        """The conversion, in words."""
        sign = "-" if self.intercept < 0 else "+"
        return f"score = {self.slope:.4f} x raw {sign} {abs(self.intercept):.4f}"

    def error_at(self, score: ArrayLike) -> NDArray[np.float64]:
        """Give the standard error of equating at a score, such as the pass mark.

        Parameters
        ----------
        score : float or array
            On the base scale.

        Returns
        -------
        float or ndarray
            In points of the base scale.
        """
        variance = polyval(np.asarray(score, float), self.variance)
        return np.sqrt(np.maximum(variance, 0))  # type: ignore[no-any-return]

    def convert(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.intercept + self.slope * raw

    def _display(self) -> tuple[str, pd.DataFrame]:
        return f"Equating: {self.line}, with an error of {self.error:.4f}", self.items.reset_index()
