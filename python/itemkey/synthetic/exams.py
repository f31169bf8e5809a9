"""A model of answers to a multiple-choice test."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, softmax

from .. import _core
from .._arguments import RandomState, count, seed
from ..population import Population
from .base import BuiltInModel, Floats, between, with_blocks

_OMITTING = (-0.6, 0.8)
"""The logit of omitting has these slopes on ability and on a habit, and so a variance of 1."""

_NODES = np.linspace(-6, 6, 49)
"""The trapezoid rule on a normal density is good to about eight places, at the usual slopes."""
_MASSES = softmax(-(_NODES**2) / 2)

_NEGLIGIBLE = 1e-12
"""A variance or a rate that counts as none."""


class ExamModel(BuiltInModel):
    """A model of answers to a multiple-choice test: the nominal response model.

    Each option has a slope on what its item measures, which is general ability and any topic and
    testlet. The less able omit more, and people also differ in a habit of omitting. In a sample,
    the options are numbered from 1, and a blank is 0.

    A study takes a model in place of `X`, and draws new people for every replication. It gives the
    builders the `answers`, but not the `topics` or `testlets`.

    Parameters
    ----------
    n_items : int
        How many items the test has. A longer test begins with the same items.
    n_options : int
        How many options each item has, from 2 to 26.
    discrimination : float
        About how far the right answer's slope lies above those of the distractors, which are the
        wrong options.
    distractor_spread : float
        The SD of the distractors' slopes, as a multiple of `discrimination`. At 0, all wrong
        options say the same about ability.
    omit_rate : float
        What share of the answers are blank.
    criterion_validity : float
        The correlation of `y` with general ability. It may be 0.
    n_topics : int
        How many topics there are. The testlets, or else the items, are dealt to them in turn.
    topic_correlation : float
        Between the abilities in two topics, if there are several.
    testlet_size : int
        How many items in a row are parts of one question.
    testlet_share : float
        The share of the variance of what those parts measure that is theirs alone.
    random_state : int or NumPy generator, optional
        Seeds the items, and not the people.

    Attributes
    ----------
    n_items : int
        How many items there are.
    answers : ndarray of shape (n_items,)
        Each item's right option.
    topics, testlets : ndarray of shape (n_items,)
        Each item's, numbered from 0. They suit the arguments `content` and `testlets`.

    Notes
    -----
    The logit of omitting is linear in ability and in that habit. True figures are integrals over
    ability, topic and testlet, on 49 points each.

    Examples
    --------
    >>> import itemkey as ik
    >>> model = ik.synthetic.ExamModel(n_items=6, n_topics=2)
    >>> model.sample(2, random_state=1).X
    array([[4, 2, 1, 4, 4, 3],
           [2, 2, 3, 3, 3, 2]], dtype=uint8)
    >>> model.answers, model.topics
    (array([4, 4, 1, 2, 4, 3]), array([0, 1, 0, 1, 0, 1]))
    >>> list(ik.synthetic.ExamModel.grid(omit_rate=[0, 0.05]))
    ['omit_rate=0', 'omit_rate=0.05']
    """

    n_options: int

    def __init__(
        self,
        n_items: int = 30,
        *,
        n_options: int = 4,
        discrimination: float = 0.62,
        distractor_spread: float = 0.5,
        omit_rate: float = 0.02,
        criterion_validity: float = 0.6,
        n_topics: int = 1,
        topic_correlation: float = 0.7,
        testlet_size: int = 1,
        testlet_share: float = 0.5,
        random_state: RandomState = 0,
    ) -> None:
        settings: dict[str, Any] = {
            "n_items": count("n_items", n_items, most=_core.MOST_ITEMS),
            "n_options": count("n_options", n_options, 2, 26),
            "discrimination": between("discrimination", discrimination, -10, 10),
            "distractor_spread": between("distractor_spread", distractor_spread, 0, 10),
            "omit_rate": between("omit_rate", omit_rate, 0, 0.9),
            "criterion_validity": between("criterion_validity", criterion_validity, 0, 1),
            "n_topics": count("n_topics", n_topics, most=1000),
            "topic_correlation": between("topic_correlation", topic_correlation, 0, 1),
            "testlet_size": count("testlet_size", testlet_size, most=1000),
            "testlet_share": between("testlet_share", testlet_share, 0, 1),
            "random_state": seed(random_state),
        }
        self._settings = settings
        self.n_items = settings["n_items"]
        self.n_options = settings["n_options"]
        self.testlets = np.arange(n_items) // testlet_size
        self.topics = self.testlets % n_topics
        self._validity = float(criterion_validity)

        # Each kind of parameter has a stream of its own, so a longer test has the same first items.
        streams = np.random.default_rng(settings["random_state"]).spawn(5)
        answers = streams[0].integers(n_options, size=n_items)
        slopes = streams[1].normal(0, distractor_spread, (n_items, n_options))
        self._intercepts = streams[2].normal(0, 0.5, (n_items, n_options))
        right = np.arange(n_items), answers
        slopes[right] = streams[3].uniform(0.6, 1.4, n_items)
        self._intercepts[right] = streams[4].normal(1.2, 0.7, n_items)
        self._slopes = discrimination * slopes
        self.answers = answers + 1

        of_testlet = testlet_share if testlet_size > 1 else 0
        of_topic = (1 - of_testlet) * (1 - topic_correlation) if n_topics > 1 else 0
        self._variances = max(1 - of_testlet - of_topic, 0), of_topic, of_testlet
        self._omit_logit = _logit_for(omit_rate)

    def _make_core(self) -> _core.Model:
        return _core.Model.exam(
            self._slopes,
            self._intercepts,
            self._settings["n_topics"],
            self._settings["testlet_size"],
            [math.sqrt(variance) for variance in self._variances],
            [self._omit_logit, *_OMITTING],
            self._validity,
        )

    def as_population(self, X: NDArray[Any], y: Floats) -> Population:
        options = list(range(1, self.n_options + 1))
        return Population(X, y, self.answers.copy(), blank=0, options=options, synthetic=True)

    def n_core_columns(self, by_option: bool) -> int | None:
        return self.n_items * self.n_options if by_option else None

    def core_covariances(self, by_option: bool) -> _core.Covariances:
        """Given ability and whatever else two items share, their answers are independent, but for
        the habit of omitting."""
        on_ability, on_habit = _OMITTING
        answering = expit(-(self._omit_logit + on_ability * _NODES[:, None] + on_habit * _NODES))
        answering_one = _MASSES * (answering @ _MASSES)
        answering_two = _MASSES * (answering**2 @ _MASSES)

        _, of_topic, of_testlet = self._variances
        chances = self._chances(0)[:, 0]
        products = chances.T * answering_two @ chances
        for groups, shared in ((self.topics, of_topic), (self.testlets, of_topic + of_testlet)):
            columns = groups.repeat(self.n_options)
            if shared and len(np.unique(groups)) < self.n_items:
                given = self._chances(shared).reshape(-1, len(columns))
                within = given.T * np.outer(answering_two, _MASSES).ravel() @ given
                products = np.where(columns[:, None] == columns, within, products)

        shares = answering_one @ chances
        covariances = with_blocks(
            products - np.outer(shares, shares), shares.reshape(self.n_items, -1)
        )
        with_criterion = self._validity * (answering_one * _NODES) @ chances
        items = np.arange(self.n_items).repeat(self.n_options).tolist()
        return _core.Covariances(items, covariances, with_criterion)

    def _chances(self, shared: float) -> Floats:
        """Of every option, by ability and by a further part of what is measured, whose variance is
        `shared`. The remaining part is averaged over."""
        of_ability = self._variances[0]
        parts, _ = _quadrature(shared)
        remainders, masses = _quadrature(sum(self._variances[1:]) - shared)
        given = math.sqrt(of_ability) * _NODES[:, None] + parts
        chances = np.zeros((*given.shape, *self._slopes.shape))
        for remainder, mass in zip(remainders, masses, strict=True):
            logits = (given + remainder)[..., None, None] * self._slopes + self._intercepts
            chances += mass * softmax(logits, axis=-1)
        return chances.reshape(*given.shape, -1)


def _quadrature(variance: float) -> tuple[Floats, Floats]:
    """The nodes and masses for a normal value with this variance."""
    if variance > _NEGLIGIBLE:
        return math.sqrt(variance) * _NODES, _MASSES
    return np.zeros(1), np.ones(1)


def _logit_for(omit_rate: float) -> float:
    """The intercept at which people omit this share on average."""
    if omit_rate < _NEGLIGIBLE:
        return -math.inf
    return float(brentq(lambda logit: expit(logit + _NODES) @ _MASSES - omit_rate, -40, 40))
