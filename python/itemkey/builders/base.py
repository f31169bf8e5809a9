"""What the two builders share as scikit-learn estimators."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import _check_feature_names_in, validate_data

from .. import _core
from .._arguments import listing
from .._typing import MatrixLike, VectorLike
from ..codebook.book import Codebook, Coding
from ..codebook.criterion import Criterion, read_criterion
from ..codebook.declared import Declared
from ..errors import Argument, InputError, InputWarning
from ..inputs.convert import as_table, column_names
from ..inputs.labels import split_shared
from ..inputs.people import each_criterion
from ..inputs.table import Table
from ..keys.key import Key, Totals
from ..keys.layout import Layout
from ..keys.scale import IN_ESTIMATE
from ..keys.unseen import extended

Figure = float | NDArray[np.float64]
"""An array if there are several criteria."""


class Bound(NamedTuple):
    """A builder with its data, which the core can rerun on any of the rows."""

    core: _core.Builder
    table: Table
    used: NDArray[np.bool_]
    """Who answered anything and, if there is a criterion, has one."""
    y: NDArray[np.float64] | None
    """The criterion as it was read, with NaN for those not used."""

    @property
    def n_people(self) -> int:
        return int(np.count_nonzero(self.used))

    @property
    def rows(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.used).astype(np.uint32)


class KeyBuilder(TransformerMixin, BaseEstimator, ABC):
    """`transform` gives test scores, `predict` the criterion, and `score` the validity."""

    check: bool
    key_: Key
    n_features_in_: int
    slope_: Figure | None
    intercept_: Figure | None
    apparent_validity_: Figure | None
    _coding: Coding
    _form_place: int

    @abstractmethod
    def _bind(
        self, X: Any, y: Any, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        """Check the settings against all of the data, for an estimate or a study.

        `split` and `content` give the halves, for a reliability.
        """

    @abstractmethod
    def _needs_criterion(self) -> bool: ...

    @property
    def codebook_(self) -> Codebook:
        """What each item was taken for, as a `Codebook`."""
        self._fitted_key()
        return Codebook(self._coding.entries())

    def _learn_columns(self, X: Any, table: Table) -> None:
        # scikit-learn takes longer than a small fit to read the names, so it gets only odd ones.
        names = table.names and column_names(X)
        self.n_features_in_ = len(names) if names else table.n_items
        if names and {*map(type, names)} == {str}:
            self.feature_names_in_ = np.array(names, object)
        elif names or hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True)

    def _calibrate(self, line: Any, criteria: list[Criterion]) -> None:
        self.slope_, self.intercept_, self.apparent_validity_ = line or (None, None, None)
        self._criterion_codes = [y.codes for y in criteria] or [{}]

    def _fitted_key(self) -> Key:
        if not hasattr(self, "key_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.key_

    def transform(self, X: MatrixLike) -> NDArray[np.float64]:
        """Score people with the key.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items)
            Responses, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_people, n_scales)
            The test scores. A key has one scale, unless it was built for several criteria.
        """
        scores = self._totals(X)[0]
        return scores if scores.ndim == 2 else scores[:, None]

    def predict(self, X: MatrixLike) -> NDArray[np.float64]:
        """Predict the criterion, from its regression on the test scores.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items)
            Responses, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_people,) or (n_people, n_criteria)
            Predictions, in the criterion's own units. They need a `y` in `fit`.
        """
        scores = self._totals(X)[0]
        if self.slope_ is None or self.intercept_ is None:
            raise ValueError(
                "predict needs a criterion: pass y to fit, or call transform for scores"
            )
        return self.intercept_ + self.slope_ * scores

    def score(self, X: MatrixLike, y: VectorLike | MatrixLike, sample_weight: None = None) -> float:
        """Give the key's validity: Pearson's r between the test scores and the criterion.

        People who have no criterion, or answered nothing, are left out.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items)
            The responses, best of people who did not build the key.
        y : array of shape (n_people,) or (n_people, n_criteria)
            Their criterion, or the criteria that `fit` was given.
        sample_weight : None
            It is here because a pipeline passes it on, and must be None.

        Returns
        -------
        float
            The correlation or, with several criteria, the mean of them. It is not the R squared
            that other regressors give.
        """
        if sample_weight is not None:
            raise ValueError("a validity weights everyone alike: leave out sample_weight")
        scores, answered, table = self._totals(X, fill=True)
        declared = self._coding.declared
        criteria: list[Any] = each_criterion(y) or [y]
        scales = self.key_.scales
        if len(criteria) != max(len(scales), 1):
            raise ValueError(
                f"y must have a column for each of the {len(scales) or 1} criteria in fit"
            )
        if scales:
            answered = answered.max(axis=1)
            if {own.name for own in criteria} == {*scales}:
                criteria.sort(key=lambda own: scales.index(own.name))
        if not answered.all() and len(self.key_.items) < self._coding.n_items:
            whole = as_table(X, declared.blank).without(declared.own_blank)
            blanks = np.delete(whole.blank(np.s_[:]), self._coding.ignored, axis=1)
            answered = (~blanks).sum(axis=1, dtype=np.uint32)
        validities = [
            _core.validity(
                own.copy(), read_criterion(y, table, declared, codes).among(answered).values
            )
            for own, y, codes in zip(
                np.atleast_2d(scores.T), criteria, self._criterion_codes, strict=True
            )
        ]
        return sum(validities) / len(validities)

    def _totals(self, X: Any, fill: bool = False) -> Totals:
        self._fitted_key()
        # As in fit, scikit-learn is asked only if it may have something to say.
        fitted = self.n_features_in_, list(getattr(self, "feature_names_in_", ()))
        if len(getattr(X, "shape", ())) == 2 and (X.shape[1], column_names(X) or []) != fitted:
            validate_data(self, X, skip_check_array=True, reset=False)
        return self._admitting(X, fill)

    def _admitting(self, X: Any, fill: bool) -> Totals:
        """As the key scores, but a likely response that the sample lacked is no error: whether a
        rare option falls in a test fold must not decide whether a cross-validation runs."""
        key, declared, unseen = self.key_, self._coding.declared, []
        while True:
            try:
                totals = key._totals(X, fill, self.check, getattr(self, "blanks_are_omits", False))
                break
            except InputError as error:
                fixed = {*declared.scales, *declared.options}
                if error.kind != "unknown_response" or not (wider := extended(key, error, fixed)):
                    raise
                key = wider
                unseen.append(error.value)
        if unseen and not IN_ESTIMATE.get():
            message = (
                f"the responses {listing(dict.fromkeys(unseen))} are new to their items, and were "
                "scored like their neighbours; if they mean no answer, declare them with "
            )
            warnings.warn(InputWarning("unseen_response", message, Argument("blank")), stacklevel=4)
        return totals

    def get_support(self, indices: bool = False) -> NDArray[np.bool_ | np.intp]:
        """Say which columns the key uses.

        Parameters
        ----------
        indices : bool
            Whether to give their positions, in place of a mask.

        Returns
        -------
        ndarray of shape (n_items,) or (n_chosen,)
            A mask over the columns of `X`, or positions among them.
        """
        layout = self._fitted_key()._layout
        columns = np.array(layout.columns)
        if layout.design and layout.design.column:  # Positions in a key pass over that column.
            columns += columns >= self._form_place
        return columns if indices else np.isin(np.arange(self.n_features_in_), columns)

    def get_feature_names_out(
        self, input_features: VectorLike | None = None
    ) -> NDArray[np.object_]:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : sequence of str, optional
            The names of the columns of `X`, which are only checked against those that `fit` saw.

        Returns
        -------
        ndarray of shape (n_scales,)
            "score", or the names of the key's scales.
        """
        self._fitted_key()
        _check_feature_names_in(self, input_features, generate_names=False)
        return np.array(self.key_.scales or ["score"], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self._needs_criterion()
        return tags


def make_layout(table: Table, declared: Declared, columns: list[int], keyed: bool) -> Layout:
    """Where a key on these columns will find them again."""
    names, shared, own = table.names, declared.blank, declared.own_blank
    items = columns if names is None else [names[column] for column in columns]
    if own:
        shared, own = split_shared([[*shared, *own.get(column, ())] for column in columns])
    return Layout(items, columns, table.n_items, names is not None, shared, keyed, own)
