"""What the two builders share as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import _check_feature_names_in, validate_data

from .. import _core
from ..inputs import people
from ..inputs.table import Table
from ..keys.key import Key


class KeyBuilder(TransformerMixin, BaseEstimator, ABC):
    """`transform` gives test scores, `predict` the criterion, and `score` the validity."""

    blank: object
    key_: Key
    n_features_in_: int
    slope_: float | None
    intercept_: float | None
    apparent_validity_: float | None

    @abstractmethod
    def _bind(
        self, table: Table, y: NDArray[np.float64] | None, n_jobs: int | None
    ) -> _core.Builder:
        """Check the settings against all of the data, for an estimate or a study."""

    def _learn_columns(self, X: Any, table: Table) -> None:
        if table.names is None:
            self.n_features_in_ = table.n_items
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, X, skip_check_array=True)

    def _calibrate(
        self, line: tuple[float, float, float] | None, y: NDArray[np.float64] | None
    ) -> None:
        self.slope_, self.intercept_, self.apparent_validity_ = line or (None, None, None)
        self.n_left_out_ = 0 if y is None else np.count_nonzero(np.isnan(y))

    def _fitted_key(self, X: Any = None) -> Key:
        if not hasattr(self, "key_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        if X is not None and len(getattr(X, "shape", "by")) == 2:
            validate_data(self, X, skip_check_array=True, reset=False)
        return self.key_

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The test scores, as one column."""
        return self._fitted_key(X).score(X)[:, None]

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The criterion, from its regression on the test scores."""
        scores = self._fitted_key(X).score(X)
        if self.slope_ is None or self.intercept_ is None:
            raise ValueError(
                "predict needs a criterion: pass y to fit, or call transform for scores"
            )
        return self.intercept_ + self.slope_ * scores

    def score(self, X: Any, y: Any) -> float:
        """The validity: Pearson's r between the test scores and `y`, among those who have one."""
        scores, _, table = self._fitted_key(X)._totals(X, fill=True)
        return _core.validity(scores, people.criterion(y, table))

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """A mask of the columns that the key uses, or their positions."""
        columns = np.array(self._fitted_key()._layout.columns)
        return columns if indices else np.isin(np.arange(self.n_features_in_), columns)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        self._fitted_key()
        _check_feature_names_in(self, input_features, generate_names=False)
        return np.array(["score"], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
