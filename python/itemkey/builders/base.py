"""What the two builders share as scikit-learn estimators."""

import warnings
from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import _check_feature_names_in, validate_data

from .. import _core
from .._arguments import show
from .._typing import MatrixLike, VectorLike
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from ..data.declarations import Declarations
from ..data.division import Division, declared_testlets
from ..data.roles import Roles, variable_of
from ..errors import Argument, InputError, InputWarning, Setting
from ..inputs.convert import as_table, column_names
from ..inputs.labels import split_shared
from ..inputs.people import People, each_criterion
from ..inputs.table import Table
from ..inputs.variables import Variable, ambiguous_blanks, no_criterion, stray_codes
from ..keys.key import Key
from ..keys.layout import KeyLayout
from ..keys.norms import Scored
from ..keys.scale_set import Totals, totals
from ..keys.unseen import admitting

Figure = float | NDArray[np.float64]
"""An array if there are several criteria."""


class Bound(NamedTuple):
    """A builder with its data, which the core can rerun on any of the rows."""

    core: _core.Builder
    data: Dataset
    used: NDArray[np.bool_]
    """Who answered anything and, if there is a criterion, has one."""
    y: NDArray[np.float64] | None
    """The criterion as it was read, with NaN for those not used."""
    division: Division | None = None
    """For a reliability."""

    @property
    def n_people(self) -> int:
        return int(np.count_nonzero(self.used))

    @property
    def rows(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.used).astype(np.uint32)


class KeyBuilder(TransformerMixin, BaseEstimator, ABC):
    """`transform` gives test scores, `predict` the criterion, and `score` the validity."""

    DECLARATIONS: ClassVar[tuple[str, ...]]
    """The parameters that describe the data, and so go into its dataset."""

    check: bool
    key_: Key
    n_features_in_: int
    slope_: Figure | None
    intercept_: Figure | None
    apparent_validity_: Figure | None

    @abstractmethod
    def bind(
        self, data: Dataset, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        """Check the settings against all of the data, for an estimate or a study.

        `split` and `content` say how to divide the test, for a reliability.
        """

    @abstractmethod
    def needs_criterion(self) -> bool: ...

    def declarations(self) -> Declarations:
        """What its parameters say of the data."""
        return Declarations.of(**{name: getattr(self, name) for name in self.DECLARATIONS})

    def dataset_of(
        self, X: Any, roles: Roles, borrow: bool = False, n_jobs: int | None = None
    ) -> Dataset:
        return Dataset.of(X, roles, self.declarations(), borrow, n_jobs)

    def undeclared(self) -> Self:
        """For a dataset that holds its declarations already."""
        bare = copy(self)
        for name in self.DECLARATIONS:
            setattr(bare, name, None)
        return bare

    @property
    def codebook_(self) -> Codebook:
        """What each item was taken for, as a `Codebook`."""
        self._fitted_key()
        return self._codebook

    def _remember(self, data: Dataset, line: Any) -> None:
        """Keep what later calls need to know of the data, which is none of the responses."""
        self.slope_, self.intercept_, self.apparent_validity_ = line or (None, None, None)
        self._codebook = data.codebook
        self._declared = data.cells.declared
        self._positions = data.columns.positions
        self._meanings = [criterion.meanings for criterion in data.variables["criterion"]]
        # scikit-learn takes longer than a small fit to read the names, so it gets only odd ones.
        names = data.columns.names
        self.n_features_in_ = len(names)
        if data.columns.is_named and {*map(type, names)} == {str}:
            self.feature_names_in_ = np.array(names, object)
        elif data.columns.is_named or "feature_names_in_" in vars(self):
            validate_data(self, data.cells.X, skip_check_array=True)

    def _fitted_key(self) -> Key:
        if not hasattr(self, "key_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self.key_

    def transform(self, X: MatrixLike) -> NDArray[np.float64]:
        """Score people with the key.

        Like `predict` and `score`, it is gentler than the key, so that a rare response cannot spoil
        a cross-validation. With a warning, it accepts a rating up to two points past an inferred
        scale, or a new option on an exam.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            Responses, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_people, n_scales)
            The test scores. A key has one scale, unless it was built for several criteria. Someone
            who answered none of its items scores what the blanks are worth.
        """
        scores = self.totals_of(X)[0]
        return scores if scores.ndim == 2 else scores[:, None]

    def predict(self, X: MatrixLike) -> NDArray[np.float64]:
        """Predict the criterion, from its regression on the test scores.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            Responses, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_people,) or (n_people, n_criteria)
            Predictions, in the criterion's own units. They need a `y` in `fit`.
        """
        scores = self.totals_of(X)[0]
        if self.slope_ is None or self.intercept_ is None:
            problem = "predict needs a criterion: pass y to fit, or call transform for scores"
            raise InputError("criterion", problem)
        return self.intercept_ + self.slope_ * scores

    def score(
        self, X: MatrixLike, y: VectorLike | MatrixLike | None = None, sample_weight: None = None
    ) -> float:
        """Give the key's validity: Pearson's r between the test scores and the criterion.

        People who have no criterion, or answered nothing, are left out.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            The responses, best of people who did not build the key.
        y : array of shape (n_people,) or (n_people, n_criteria), optional
            Their criterion, or the criteria that `fit` was given. A dataset may hold it instead.
        sample_weight : None
            It is here because a pipeline passes it on, and must be None.

        Returns
        -------
        float
            The correlation or, with several criteria, the mean of them. It is not the R squared
            that other regressors give.
        """
        if sample_weight is not None:
            problem = "a validity weights everyone alike: leave out "
            raise InputError("argument", problem, Setting("sample_weight"))
        scores, answered, table = self.totals_of(X)
        criteria = self._criteria(X, y, table)
        scales = self.key_.scales
        if scales:
            answered = answered.max(axis=1)
            if {criterion.name for criterion in criteria} == {*scales}:
                criteria.sort(key=lambda criterion: scales.index(str(criterion.name)))
        if not answered.all() and len(self.key_.items) < len(self._positions):
            answered = self._count_answers(X)
        validities = [
            _core.validity(scale.copy(), np.where(answered > 0, criterion.values, np.nan))
            for scale, criterion in zip(np.atleast_2d(scores.T), criteria, strict=True)
        ]
        return sum(validities) / len(validities)

    def _criteria(self, X: Any, y: Any, table: Table) -> list[Variable]:
        """New people's, in which the items' blank codes mean what they did in `fit`."""
        people = People(table.n_people, table.index)
        if isinstance(X, Dataset) and y is None:
            people = X.people
            y = X.y
        if y is None:
            raise no_criterion()
        given = each_criterion(y)
        n_scales = len(self.key_.scales) or 1
        if len(given) != n_scales:
            problem = f"y must have a column for each of the {n_scales} criteria in fit"
            raise InputError("criterion", problem)
        criteria = [
            variable_of(self._declared, "criterion", name, values, people, meanings)
            for (name, values), meanings in zip(given.items(), self._meanings or [{}], strict=True)
        ]
        for criterion in criteria:
            strays = stray_codes(criterion, people) if self.check else ()
            for finding in *ambiguous_blanks(criterion), *strays:
                raise finding
        return criteria

    def _count_answers(self, X: Any) -> NDArray[np.uint32]:
        """To all the items, whether they are in the key or not."""
        table = X.cells.table if isinstance(X, Dataset) else as_table(X, list(self._positions))
        blanks = table.without(self._declared.blank, self._declared.more_blank).blank(np.s_[:])
        is_item = [
            table.name(item) in self.codebook_ or table.names is None
            for item in range(table.n_items)
        ]
        return np.asarray((~blanks[:, is_item]).sum(axis=1, dtype=np.uint32))

    def totals_of(self, X: Any) -> Totals:
        self._fitted_key()
        # As in fit, scikit-learn is asked only if it may have something to say.
        fitted = self.n_features_in_, list(getattr(self, "feature_names_in_", ()))
        if len(getattr(X, "shape", ())) == 2 and (X.shape[1], column_names(X) or []) != fitted:
            validate_data(self, X, skip_check_array=True, reset=False)
        return totals(self._admitting(X))

    def _admitting(self, X: Any) -> dict[str, Scored]:
        """As the key scores, but a likely response that the sample lacked is no error: whether a
        rare option falls in a test fold must not decide whether a cross-validation runs."""
        scales = self.key_.scale_set.by_name
        located = self.key_.scale_set.locate(X)
        try:
            return {name: scales[name].score(located[name], True, self.check) for name in scales}
        except InputError as error:
            if error.kind != "unknown_response":
                raise
            unseen = error.value
        said = self._declared.codebook
        fixed = {self._positions[item] for item in (*said.known("scale"), *said.known("options"))}
        wider = {name: admitting(scales[name], located[name], fixed) for name in scales}
        found = {name: wider[name].score(located[name], True, self.check) for name in scales}
        message = (
            f"responses such as {show(unseen)} are new to their items, and were scored like their "
            "neighbours; if they mean no answer, declare them with "
        )
        warnings.warn(InputWarning("unseen_response", message, Argument("blank")), stacklevel=4)
        return found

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
        columns = np.array(self._fitted_key().scale_set.layout.columns)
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
        tags.target_tags.required = self.needs_criterion()
        return tags


def make_layout(data: Dataset, items: list[int], keyed: bool) -> KeyLayout:
    """Where a key on some of the dataset's items will find them again."""
    names = data.columns.names
    positions = data.columns.positions
    columns = items if len(positions) == len(names) else [positions[item] for item in items]
    shared = data.cells.declared.blank
    more = data.cells.declared.more_blank
    if more:
        shared, more = split_shared([[*shared, *more.get(item, ())] for item in items])
    named = [names[column] for column in columns] if data.columns.is_named else columns
    layout = KeyLayout(named, columns, len(names), data.columns.is_named, shared, keyed, more)
    layout.testlets = declared_testlets(data, items)
    return layout
