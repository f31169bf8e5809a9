"""Finite populations like those of the two papers, whose own data are not public."""

from typing import Any

import numpy as np

from .. import _core
from .._arguments import RandomState, choice, count, seed
from ..population import Population
from .base import check_size, draw
from .exams import ExamModel
from .margins import Margins
from .ratings import CRITERION, MOST_POINTS, POOL, factor_items

EXAMS: dict[str, dict[str, Any]] = {
    "science": {
        "n_items": 30,
        "n_topics": 3,
        "discrimination": 0.88,
        "omit_rate": 0.05,
        "distractor_spread": 0.67,
    },
    "biology": {
        "n_items": 24,
        "discrimination": 0.61,
        "omit_rate": 0.002,
        "distractor_spread": 0.28,
    },
    "chemistry": {"n_items": 30, "discrimination": 0.6, "omit_rate": 0, "distractor_spread": 0.38},
    "physics": {
        "n_items": 24,
        "discrimination": 0.62,
        "omit_rate": 0.003,
        "distractor_spread": 0.33,
    },
}
"""Tests like Claudy's: his first study's mixed science test, and his second study's three.
benches/fitting.py fits them to the reliabilities in his calculation samples."""


def interests(
    n_people: int = 1555,
    n_items: int = 197,
    *,
    n_criterion_items: int = 8,
    n_traits: int = 16,
    communality: float = 0.5,
    response_style: float = 0.5,
    n_points: int = 5,
    random_state: RandomState = 0,
) -> Population:
    """Make synthetic ratings like those of Darlington's interest inventory, with a criterion.

    The items are those of a `RatingModel` with the same settings. The criterion is the sum of
    further items, drawn like the rest.

    Parameters
    ----------
    n_people : int
        How many people to make.
    n_items : int
        How many items they rate.
    n_criterion_items : int
        How many further items are summed for the criterion.
    n_traits : int
        How many traits lie behind the ratings.
    communality : float
        About what share of an item's variance the traits and the general liking explain.
    response_style : float
        The mean loading on the general liking.
    n_points : int
        Ratings run from 1 to this.
    random_state : int or NumPy generator, optional
        Seeds the items and the people.

    Returns
    -------
    Population
        With `X` of shape (n_people, n_items) and `y` of shape (n_people,).

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=3, n_items=6)
    >>> people.X
    array([[3, 1, 4, 4, 4, 5],
           [4, 1, 5, 4, 5, 1],
           [5, 3, 3, 4, 2, 3]], dtype=uint8)
    >>> people.y
    array([23., 29., 23.])
    """
    root = seed(random_state)
    n_summed = count("n_criterion_items", n_criterion_items, most=_core.MOST_ITEMS)
    n_items = count("n_items", n_items, most=_core.MOST_ITEMS)
    check_size(count("n_people", n_people), n_summed + n_items)
    structure = n_traits, communality, response_style
    # The criterion's items come first, so that a wider pool leaves their responses as they were.
    summed = factor_items(n_summed, *structure, [root, CRITERION])
    pool = factor_items(n_items, *structure, [root, POOL])
    loadings = np.concatenate([summed.loadings, pool.loadings])
    locations = np.concatenate([summed.locations, pool.locations])
    margins = Margins.of(locations, count("n_points", n_points, 2, MOST_POINTS), skew=0)
    weights = np.repeat([1.0, 0.0], [n_summed, n_items])
    sampler = _core.Model.ratings(loadings, margins.parameters, False, 0, weights, 0, 0)
    ratings, criterion = draw(sampler, n_people, (root, 0, 0))
    return Population(ratings[:, n_summed:].copy(), criterion, synthetic=True)


def exam(
    n_people: int = 21_000, n_items: int = 30, *, random_state: RandomState = 0, **settings: Any
) -> Population:
    """Make synthetic answers to a multiple-choice test: one sample from an `ExamModel`.

    Parameters
    ----------
    n_people : int
        How many people sit the test.
    n_items : int
        How many items it has.
    random_state : int or NumPy generator, optional
        Seeds the items and the people.
    **settings
        Any others of `ExamModel`, such as `n_options`, `discrimination` and `omit_rate`.

    Returns
    -------
    Population
        With `X` of shape (n_people, n_items), `y` of shape (n_people,) and `answers` of shape
        (n_items,). Options are numbered from 1, and a blank is 0.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=3, n_items=6)
    >>> exam.X
    array([[1, 2, 1, 3, 4, 1],
           [1, 4, 4, 1, 4, 4],
           [4, 3, 1, 1, 1, 3]], dtype=uint8)
    >>> exam.answers
    array([4, 4, 1, 2, 4, 3])
    """
    root = seed(random_state)
    return ExamModel(n_items, random_state=root, **settings).sample(n_people, root)


def claudy(test: str = "science", **changes: float | RandomState) -> Population:
    """Make synthetic answers to a test like one of Claudy's four.

    Each has the length of his test, and about the reliabilities that he found in the samples that
    gave the weights.

    Parameters
    ----------
    test : {"science", "biology", "chemistry", "physics"}
        The mixed science test of his first study, or one of the three in his second.
    **changes
        Any arguments of `exam`, in place of the test's own.

    Returns
    -------
    Population
        As from `exam`.

    References
    ----------
    Claudy, J. G. (1978). Biserial weights: A new approach to test item option weighting. Applied
    Psychological Measurement, 2, 25-30.

    Examples
    --------
    >>> import itemkey as ik
    >>> ik.synthetic.claudy("biology", n_people=500).X.shape
    (500, 24)
    """
    preset = EXAMS[choice("test", test, EXAMS)]
    settings: dict[str, Any] = {**preset, "random_state": list(EXAMS).index(test), **changes}
    return exam(**settings)
