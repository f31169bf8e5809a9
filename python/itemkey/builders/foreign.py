"""Builders written in Python, as the core calls them: regressors and plain functions."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from ..errors import InputError
from ..inputs.convert import column_names
from ..keys.key import Key
from .source import Rows, RowSource

Floats = NDArray[np.float64]
Scorer = Callable[[Any], ArrayLike]


class Foreign:
    """A function from rows and their criterion to a scorer of rows.

    A key that `is_divided` is for a reliability, and also scores some of its items alone.
    """

    def __init__(self, builder: Any, X: Any, is_divided: bool = False) -> None:
        self._is_divided = is_divided
        self._build: Callable[[Any, Floats | None, Rows], Any]
        if _is_regressor(builder):
            settings = builder.get_params()
            unseeded = [n for n, v in settings.items() if n.endswith("random_state") and v is None]
            self._build = partial(_fit, builder, unseeded)
            self.source = RowSource.for_regressor(builder, X)
        else:
            self._build = lambda X, y, rows: builder(X, y)
            self.source = RowSource(X)
        self.n_items: int = self.source.X.shape[-1]
        self.items: Sequence[Hashable] = column_names(X) or range(self.n_items)

    def __call__(
        self, rows: Rows, known: Floats | None
    ) -> Callable[[Rows, list[int] | None], Floats]:
        if known is not None and np.ptp(known) == 0 and not self._is_divided:
            return lambda rows, items: np.zeros(len(rows))
        return partial(self.score_rows, self.scorer(rows, known))

    def scorer(self, rows: Rows, known: Floats | None) -> Scorer:
        order = rows.argsort()
        rows = rows[order]
        known = None if known is None else known[order]
        built = self._build(self.source.take(rows), known, rows)
        key = getattr(built, "__self__", built)
        if isinstance(key, Key):
            if key.scales:
                problem = f"a builder must return one scale, such as key[{key.scales[0]!r}]"
                raise InputError("builder", problem)
            if built is key or built == key.score:
                # Someone who answered other items, but none of this key's, still needs a score.
                return lambda X: key.scale_set.filled(X)[0]
        scorer: Scorer = getattr(built, "predict", built)
        if not callable(scorer):
            raise InputError(
                "builder",
                "a builder must return a function that scores X, a Key or a fitted regressor, "
                f"not {type(built).__name__}",
            )
        return scorer

    def score_rows(self, scorer: Scorer, rows: Rows, items: list[int] | None = None) -> Floats:
        """The score on some `items` is the whole score, with the other answers held constant."""
        if items is None:
            return _scores(scorer, self.source.take(rows))
        return _scores(scorer, self.source.take_varying(rows, np.isin(range(self.n_items), items)))


def final_scorer(
    builder: Any, X: Any, rows: Rows, y: Floats
) -> Callable[[Any, NDArray[np.bool_]], Floats]:
    """One key, built on `rows`. It scores the people whom a mask picks from any responses."""
    scorer = Foreign(builder, X).scorer(rows, y)
    names = column_names(X)

    def score(others: Any, used: NDArray[np.bool_]) -> Floats:
        theirs = Foreign(builder, others[names] if names and column_names(others) else others)
        return theirs.score_rows(scorer, np.flatnonzero(used).astype(np.uint32))

    return score


def _is_regressor(builder: object) -> bool:
    return isinstance(builder, BaseEstimator) and hasattr(builder, "predict")


def check_builder(builder: object) -> None:
    if _is_regressor(builder):
        if not is_classifier(builder):
            return
    elif callable(builder) and not isinstance(builder, type):
        return
    given = f"the class {builder.__name__}" if isinstance(builder, type) else type(builder).__name__
    if isinstance(builder, Key):
        given += "; to judge a finished key, call validate, or in a study give lambda X, y: key"
    raise InputError(
        "builder",
        "a builder is an ItemSelector, an OptionWeighter, a scikit-learn regressor or a function "
        f"of (X, y) that returns a scorer, not {given}",
    )


def _fit(regressor: Any, unseeded: list[str], X: Any, y: Floats | None, rows: Rows) -> Any:
    # Left unseeded, it would draw on NumPy's global state, and differ from run to run.
    seed = zlib.crc32(rows.astype("<u4").tobytes())
    fitted = clone(regressor)
    if unseeded:
        fitted.set_params(**dict.fromkeys(unseeded, seed))
    fitted.fit(X, y)
    return fitted


def _scores(scorer: Scorer, X: Any) -> Floats:
    scores = np.array(scorer(X), float)
    if scores.ndim == 2 and scores.shape[1] in (1, X.shape[-1]):
        scores = scores.sum(axis=1)
    if scores.shape != X.shape[:1] or not np.isfinite(scores).all():
        problem = "the builder's scorer did not give one finite number for each person"
        raise InputError("builder", problem)
    return scores
