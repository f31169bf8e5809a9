"""A model of ratings, or of continuous items, with a criterion."""

import math
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, count, listing, seed
from .._typing import MatrixLike, VectorLike
from ..errors import InputError
from ..population import Population
from .base import MOST_MODEL_ITEMS, BuiltInModel, Floats, between, with_blocks
from .margins import MOST_SKEW, Margins

MOST_POINTS = 101

POOL = 0
CRITERION = 3
"""The numbers of their items' random streams. With these, the validities of the default
`interests` come near Darlington's, where most seeds give higher ones."""

_N_CRITERION_ITEMS = 8
"""The criterion leans on the traits as a sum of so many further items would, like Darlington's."""
_HIGHEST_COMMUNALITY = 0.95
_LOCATION_SD = 0.4
_LARGEST_MISFIT = 0.005
"""Between a correlation that was asked for and the model's. It allows for two decimals."""


class FactorItems(NamedTuple):
    loadings: Floats
    locations: Floats


def factor_items(
    n_items: int, n_traits: int, communality: float, response_style: float, root: list[int]
) -> FactorItems:
    """Each kind of parameter has its own stream, so a wider pool begins with the same items."""
    n_traits = count("n_traits", n_traits, most=1000)
    others, main, style, strength, location = np.random.default_rng(root).spawn(5)
    loadings = others.normal(0, n_traits**-0.5, (n_items, n_traits))
    loadings[np.arange(n_items), main.integers(n_traits, size=n_items)] += 1
    response_style = between("response_style", response_style, -100, 100)
    loadings[:, 0] += response_style * style.uniform(0, 2, n_items)
    common = between("communality", communality, 0.001, 1) * strength.uniform(0.5, 1.5, n_items)
    lengths = np.sqrt(common.clip(max=_HIGHEST_COMMUNALITY))
    loadings *= (lengths / np.linalg.norm(loadings, axis=1))[:, None]
    return FactorItems(loadings, location.normal(0, _LOCATION_SD, n_items))


class RatingModel(BuiltInModel):
    """A model of ratings from common factors, with a criterion.

    Each item loads 1 on a trait of its own, a little on the others, and about `response_style` on a
    general liking for things. The criterion is the best weighted sum of the items for predicting a
    mix of the traits, plus normal noise. It has a mean of 0 and a variance of 1.

    A study takes a model in place of `X`, and draws new people for every replication.

    Parameters
    ----------
    n_items : int
        How many items, up to 5,000. A wider pool begins with the same items.
    n_traits : int
        How many traits lie behind them.
    validity : float
        That of the best linear key on all the items, before any is left blank. It may be 0.
    n_points : int or None
        Ratings run from 1 to this. With None, the items are continuous, with a variance of 1.
    blank_rate : float
        The chance that any response is blank, and so NaN.
    skew : float
        The skewness of a typical item, from -2.8 to 2.8.
    communality : float
        About what share of an item's variance the traits and the general liking explain.
    response_style : float
        The mean loading on the general liking.
    random_state : int or NumPy generator, optional
        Seeds the items, and not the people.

    Attributes
    ----------
    n_items : int
        How many items there are.
    validity : float
        That of the best linear key.
    correlations : ndarray of shape (n_items, n_items)
        The items' exact correlations.
    validities : ndarray of shape (n_items,)
        Their exact correlations with the criterion.
    sds : ndarray of shape (n_items,)
        Their standard deviations.

    Notes
    -----
    Its covariances are Mehler's series, summed to 1e-11. People are drawn in single precision.

    Examples
    --------
    >>> import itemkey as ik
    >>> model = ik.synthetic.RatingModel(n_items=6, validity=0.5)
    >>> model.sample(2, random_state=1).X
    array([[2, 3, 4, 2, 3, 2],
           [3, 3, 3, 1, 2, 2]], dtype=uint8)
    >>> model.validities.round(2)
    array([0.28, 0.34, 0.25, 0.06, 0.16, 0.13])
    >>> list(ik.synthetic.RatingModel.grid(n_items=[50, 200], validity=0.3))
    ['n_items=50', 'n_items=200']
    >>> given = ik.synthetic.RatingModel.from_correlations([[1, 0.5], [0.5, 1]], [0.3, 0.3])
    >>> round(given.validity, 3)
    0.346
    """

    def __init__(
        self,
        n_items: int = 197,
        n_traits: int = 16,
        validity: float = 0.6,
        n_points: int | None = 5,
        blank_rate: float = 0,
        *,
        skew: float = 0,
        communality: float = 0.5,
        response_style: float = 0.5,
        random_state: RandomState = 0,
    ) -> None:
        n_items = count("n_items", n_items, most=MOST_MODEL_ITEMS)
        validity = between("validity", validity, 0, 1)
        root = seed(random_state)
        structure = n_traits, communality, response_style
        loadings, locations = factor_items(n_items, *structure, [root, POOL])
        summed = factor_items(_N_CRITERION_ITEMS, *structure, [root, CRITERION])
        traits = summed.loadings.sum(axis=0)
        margins = _margins(locations, n_points, skew)
        self._set_items(loadings, margins, blank_rate, None)
        with_traits = margins.hermite(1)[:, 0] * (loadings @ traits) / self.sds
        best = math.sqrt(with_traits @ np.linalg.solve(self.correlations, with_traits))
        self._set_criterion(with_traits * validity / best)
        self._settings = {
            "n_items": n_items,
            "n_traits": int(n_traits),
            "validity": validity,
            "n_points": margins.n_points,
            "blank_rate": float(blank_rate),
            "skew": float(skew),
            "communality": float(communality),
            "response_style": float(response_style),
            "random_state": root,
        }
        self.validity = validity

    @classmethod
    def from_correlations(
        cls,
        correlations: MatrixLike,
        validities: VectorLike,
        *,
        n_points: int | None = None,
        blank_rate: float = 0,
        skew: float = 0,
    ) -> Self:
        """Make a model whose responses have given correlations.

        Parameters
        ----------
        correlations : array or data frame of shape (n_items, n_items)
            Between the items. A pandas frame's columns name them, and samples are then frames.
        validities : array or series of shape (n_items,)
            Each item's correlation with the criterion. Beside a frame, a series is matched by name.
        n_points : int, optional
            The items are continuous, unless this makes them ratings from 1 to this. The
            correlations are then those of the ratings themselves.
        blank_rate, skew : float
            As for the class.

        Returns
        -------
        RatingModel
            Its `validity` is the multiple correlation.
        """
        names = None
        if isinstance(correlations, pd.DataFrame):
            names = list(correlations.columns)
            if isinstance(validities, pd.Series):
                unmatched = {*validities.index} ^ {*names}
                if unmatched:
                    problem = "correlations and validities must name the same items, unlike"
                    raise InputError("model", f"{problem} {listing(sorted(map(str, unmatched)))}")
                validities = validities.loc[names]
        wanted, validities = _checked(correlations, validities)
        margins = _margins(np.zeros(len(wanted)), n_points, skew)
        model = nearest_model(cls, wanted, margins, blank_rate, names)
        if np.abs(model.correlations - wanted).max() > _LARGEST_MISFIT:
            raise InputError(
                "model",
                f"items with n_points={n_points} and skew={skew} cannot have these correlations: "
                "give more points, or less skew",
            )
        model._set_criterion(validities)
        model._settings |= {"validity": round(model.validity, 10), "skew": float(skew)}
        return model

    def _set_items(
        self,
        loadings: Floats,
        margins: Margins,
        blank_rate: float,
        names: Sequence[Hashable] | None,
    ) -> None:
        self._loadings = np.ascontiguousarray(loadings)
        self._margins = margins
        self._blank_rate = between("blank_rate", blank_rate, 0, 0.9)
        self._names = names
        self.n_items = len(loadings)
        self.n_options = margins.n_points
        self.sds: Floats = np.sqrt(margins.variances)
        self.correlations = margins.correlations(loadings @ loadings.T)

    def _set_criterion(self, validities: Floats) -> None:
        slopes = np.linalg.solve(self.correlations, validities)
        explained = float(slopes @ validities)
        if explained > 1 + 1e-9:
            raise InputError(
                "model",
                "no criterion can have these validities, given the items' correlations: together "
                f"they would explain {explained:.0%} of it",
            )
        self.validities = validities
        self.validity = math.sqrt(min(max(explained, 0), 1))
        self._weights = slopes / self.sds

    def _make_core(self) -> _core.Model:
        margins = self._margins
        return _core.Model.ratings(
            self._loadings,
            np.ascontiguousarray(margins.parameters),
            margins.are_continuous,
            self._blank_rate,
            self._weights,
            intercept=-float(self._weights @ margins.means),
            noise=math.sqrt(1 - self.validity**2),
        )

    def as_population(self, X: NDArray[Any], y: Floats) -> Population:
        if self._margins.are_continuous:
            X = X.astype(float)
        elif self._blank_rate:
            X = np.where(X == 0, np.nan, X)
        named = X if self._names is None else pd.DataFrame(X, columns=list(self._names), copy=False)
        return Population(named, y, synthetic=True)

    def n_core_columns(self, by_option: bool) -> int | None:
        if by_option:
            return self.n_options and self.n_items * self.n_options
        return self.n_items * (2 if self._blank_rate else 1)

    def core_covariances(self, by_option: bool) -> _core.Covariances:
        return self._option_covariances() if by_option else self._item_covariances()

    def _item_covariances(self) -> _core.Covariances:
        items = list(range(self.n_items))
        covariances = self.correlations * np.outer(self.sds, self.sds)
        with_y = self.validities * self.sds
        if not self._blank_rate:
            return _core.Covariances(items, covariances, with_y)
        answering = 1 - self._blank_rate
        spread = answering * self._blank_rate
        means = self._margins.means
        values = answering**2 * covariances + np.diag(spread * (self.sds**2 + means**2))
        mixed = np.diag(spread * means)
        of_columns = np.block([[values, mixed], [mixed, spread * np.eye(self.n_items)]])
        with_y = np.append(answering * with_y, np.zeros(self.n_items))
        return _core.Covariances(items + items, of_columns, with_y)

    def _option_covariances(self) -> _core.Covariances:
        shares = self._margins.shares
        complete = self._margins.option_covariances(self._loadings @ self._loadings.T)
        points = np.arange(1, shares.shape[1] + 1)
        answering = 1 - self._blank_rate
        with_y = answering * complete @ np.outer(self._weights, points).ravel()
        of_columns = with_blocks(answering**2 * complete, answering * shares)
        items = np.arange(self.n_items).repeat(len(points)).tolist()
        return _core.Covariances(items, of_columns, with_y)


M = TypeVar("M", bound=RatingModel)


def nearest_model(
    kind: type[M],
    correlations: Floats,
    margins: Margins,
    blank_rate: float,
    names: Sequence[Hashable] | None,
) -> M:
    """With the nearest correlations that the margins allow, and as yet no criterion."""
    model = kind.__new__(kind)
    loadings = np.linalg.cholesky(margins.latent_for(correlations)).astype(float)
    model._set_items(loadings, margins, blank_rate, names)
    model._settings = {
        "n_items": model.n_items,
        "n_points": margins.n_points,
        "blank_rate": float(blank_rate),
    }
    return model


def with_criterion(model: RatingModel, validities: Floats) -> RatingModel:
    """The same items, with these correlations with a criterion."""
    model = copy(model)
    model._set_criterion(validities)
    return model


def _margins(locations: Floats, n_points: object, skew: object) -> Margins:
    points = None if n_points is None else count("n_points", n_points, 2, MOST_POINTS)
    return Margins.of(locations, points, between("skew", skew, -MOST_SKEW, MOST_SKEW))


def _checked(correlations: Any, validities: Any) -> tuple[Floats, Floats]:
    matrix = np.array(correlations, float)
    validities = np.array(validities, float)
    if validities.ndim != 1 or matrix.shape != 2 * validities.shape:
        raise InputError(
            "model",
            "correlations must be items by items, and validities have one for each item, "
            f"but their shapes are {matrix.shape} and {validities.shape}",
        )
    count("the number of items", len(matrix), most=MOST_MODEL_ITEMS)
    if not (np.abs(validities) <= 1).all():
        raise InputError("model", "each of validities must be a correlation, from -1 to 1")
    if not (np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)):
        raise InputError(
            "model", "correlations must be symmetric, with 1 on the diagonal and no NaN"
        )
    if np.linalg.eigvalsh(matrix)[0] <= 0:
        raise InputError(
            "model",
            "no items can have these correlations, which are not positive definite. Rounding, "
            "pairwise deletion, or fewer people than items can cause that",
        )
    return (matrix + matrix.T) / 2, validities
