"""Seeded generators of synthetic populations.

The papers' data are not public. The defaults here were chosen so that the selected keys' mean
validities, and the reliabilities of number right, come near the papers'. Nothing else was fitted.
"""

from typing import Any

import numpy as np

from ._arguments import RandomState, choice, count, finite, seed, share
from .population import Population

__all__ = ["EXAMS", "claudy", "exam", "interests"]

MOST_CELLS = 10**9

EXAMS: dict[str, dict[str, Any]] = {
    "science": {"n_items": 30, "discrimination": 0.62},
    "biology": {"n_items": 24, "discrimination": 0.63},
    "chemistry": {"n_items": 30, "discrimination": 0.6},
    "physics": {"n_items": 24, "discrimination": 0.58},
}
"""Tests like Claudy's: his first study's mixed science test, and his second study's three."""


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

    Each item loads 1 on a trait of its own, a little on the others, and about `response_style` on a
    general liking for things. The criterion is the sum of further items, drawn like the rest.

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
    array([[3, 2, 5, 5, 4, 4],
           [3, 3, 2, 3, 1, 2],
           [2, 1, 3, 2, 1, 3]], dtype=uint8)
    >>> people.y
    array([29., 21., 23.])
    """
    rng = np.random.default_rng(seed(random_state))
    width = count("n_items", n_items) + count("n_criterion_items", n_criterion_items)
    _check_size(count("n_people", n_people), width)
    n_traits, n_points = count("n_traits", n_traits, most=1000), count("n_points", n_points, 2, 101)
    loadings = rng.normal(0, n_traits**-0.5, (n_traits, width))
    loadings[rng.integers(n_traits, size=width), np.arange(width)] += 1
    loadings[0] += finite("response_style", response_style) * rng.uniform(0, 2, width)
    common = (share("communality", communality) * rng.uniform(0.5, 1.5, width)).clip(max=0.95)
    loadings *= np.sqrt(common) / np.linalg.norm(loadings, axis=0)
    liking = rng.normal(size=(n_people, n_traits)) @ loadings + rng.normal(0, 0.4, width)
    liking += rng.normal(size=liking.shape) * np.sqrt(1 - common)
    ratings = np.rint((n_points + 1) / 2 + liking * n_points / 4).clip(1, n_points).astype(np.uint8)
    criterion = ratings[:, n_items:].sum(axis=1, dtype=float)
    return Population(ratings[:, :n_items].copy(), criterion, synthetic=True)


def exam(
    n_people: int = 21_000,
    n_items: int = 30,
    *,
    n_options: int = 4,
    discrimination: float = 0.62,
    distractor_spread: float = 0.5,
    omit_rate: float = 0.02,
    criterion_validity: float = 0.6,
    random_state: RandomState = 0,
) -> Population:
    """Make synthetic answers to a multiple-choice test, under the nominal response model.

    Each option has a slope on ability. The less able omit more, and people also differ in a habit
    of omitting.

    Parameters
    ----------
    n_people : int
        How many people sit the test.
    n_items : int
        How many items it has.
    n_options : int
        How many options each item has, from 2 to 26.
    discrimination : float
        About how far the right answer's slope lies above those of the distractors, which are the
        wrong options.
    distractor_spread : float
        The SD of the distractors' slopes, as a multiple of `discrimination`. At 0, all wrong
        options say the same about ability.
    omit_rate : float
        About what share of the answers are blank.
    criterion_validity : float
        The correlation of `y` with ability.
    random_state : int or NumPy generator, optional
        Seeds the items and the people.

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
    array([[3, 2, 1, 4, 3, 4],
           [3, 3, 1, 4, 3, 2],
           [3, 4, 2, 4, 3, 3]], dtype=uint8)
    >>> exam.answers
    array([3, 4, 2, 4, 3, 1])
    """
    rng = np.random.default_rng(seed(random_state))
    n_options = count("n_options", n_options, 2, 26)
    _check_size(count("n_people", n_people), count("n_items", n_items))
    slope = finite("discrimination", discrimination)
    validity = share("criterion_validity", criterion_validity)
    spread = abs(finite("distractor_spread", distractor_spread))
    rate = 0.0 if omit_rate == 0 else share("omit_rate", omit_rate)
    ability, habit, error = rng.normal(size=(3, n_people))
    # Both exponents have variance 1, so the mean factor is the root of e.
    omitting = rate * np.exp(0.8 * habit - 0.6 * ability - 0.5)
    answers = rng.integers(n_options, size=n_items)
    choices = np.empty((n_people, n_items), np.uint8)
    for item, answer in enumerate(answers):
        slopes, appeal = rng.normal(0, spread, n_options), rng.normal(0, 0.5, n_options)
        slopes[answer], appeal[answer] = rng.uniform(0.6, 1.4), rng.normal(1.2, 0.7)
        utility = (
            np.outer(ability, slope * slopes) + appeal + rng.gumbel(size=(n_people, n_options))
        )
        choices[:, item] = (utility.argmax(axis=1) + 1) * (rng.random(n_people) >= omitting)
    criterion = validity * ability + np.sqrt(1 - validity**2) * error
    return Population(
        choices,
        criterion,
        answers + 1,
        blank=0,
        options=list(range(1, n_options + 1)),
        synthetic=True,
    )


def claudy(test: str = "science", **changes: float | RandomState) -> Population:
    """Make synthetic answers to a test like one of Claudy's four.

    Each has the length of his test, and about its number-right reliability.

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


def _check_size(n_people: int, n_items: int) -> None:
    if n_people * n_items > MOST_CELLS:
        raise ValueError(f"n_people times n_items is past the limit of {MOST_CELLS:,} responses")
