"""Where a score stands among a reference group."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import count, finite, show
from ..data.forms import Shown
from ..errors import InputError
from ..inputs.labels import label
from ..inputs.table import Table
from ..inputs.variables import MOST_CATEGORIES

LEAST_PEOPLE = 10
"""With fewer, one person would be worth over ten points of a percentile."""
N_STEPS = 98
"""Percentiles run from 1 to 99."""
ROUNDING = 1e-9
"""Figures of order 1 that differ by less are taken to be equal."""
LEAST_SPREAD = 1e-12
"""An SD, over the scores' size. Anything less is rounding error in a constant."""


class Scored(NamedTuple):
    """Some people's scores on one scale, and how much of it they answered."""

    scores: NDArray[np.float64]
    answered: NDArray[np.uint32]
    table: Table
    n_items: int
    keyed: bool
    shown: Shown | None = None
    sem: NDArray[np.float64] | None = None
    """With forms, each person's own."""
    missed: NDArray[np.float64] | None = None
    """With prorating, the size of each person's blanks over that of their answers."""
    min_answered: float = 0.0
    raw: NDArray[np.float64] | None = None
    """With equating, the scores before it."""

    @property
    def asked(self) -> NDArray[np.intp]:
        """How many items each person was shown."""
        if self.shown is None:
            return np.broadcast_to(self.n_items, len(self.scores))
        return np.asarray(self.shown.sum(axis=1))

    @property
    def has_score(self) -> NDArray[np.bool_]:
        """A wholly blank sheet has one only on a test with right answers."""
        asked = self.asked
        has_begun = (asked if self.keyed else self.answered) > 0
        return has_begun & (self.answered >= self.min_answered * asked - ROUNDING)

    @property
    def issued(self) -> NDArray[np.bool_]:
        """Whose score can be ranked or decide anything. Ratings need half the items for that."""
        return self.has_score & (self.keyed | (2 * self.answered >= self.asked))

    @property
    def counted(self) -> NDArray[np.bool_]:
        """Who counts in a figure about the group. A wholly blank exam is taken as an absence."""
        return self.issued & (self.answered > 0)

    @property
    def counted_scores(self) -> NDArray[np.float64]:
        """With NaN for everyone else."""
        return np.where(self.counted, self.scores, np.nan)


class ItemMean(NamedTuple):
    """An item's mean points in a norm group, and how many of the group it rests on."""

    mean: float
    n_people: int


class Norms(NamedTuple):
    """A summary of a reference group's scores, as `Key.norms`. It holds no person's record.

    Attributes
    ----------
    n_people : int
        The size of the group.
    mean : float
        The mean of its scores.
    sd : float
        Their standard deviation.
    sem : float or None
        The standard error of measurement, from alpha. It is None for one item, and for a key with
        forms, each of which has its own.
    steps : tuple of float
        The scores at which the percentile becomes 2, 3 and so on, up to 99.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> key = ik.ItemSelector(5).fit(people.X, people.y).key_
    >>> key.with_norms(people.X).norms
    Norms of 300 people: mean 15.49, SD 2.922, standard error 2.414
    """

    n_people: int
    mean: float
    sd: float
    sem: float | None
    steps: tuple[float, ...]

    def __repr__(self) -> str:
        sem = "" if self.sem is None else f", standard error {self.sem:.4g}"
        return f"Norms of {self.n_people:,} people: mean {self.mean:.4g}, SD {self.sd:.4g}{sem}"

    def standing(self, scores: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
        return {
            "percentile": 1 + np.searchsorted(self.steps, scores, "right"),
            "t_score": 50 + 10 * (scores - self.mean) / self.sd,
        }


class GroupNorms(NamedTuple):
    column: str
    groups: dict[str, Norms | None]
    """None for a group that was too small to have its own."""

    @property
    def normed(self) -> dict[str, Norms]:
        return {group: norms for group, norms in self.groups.items() if norms}


def find_group_norms(
    scores: NDArray[np.float64], sem: float, column: str, places: NDArray[np.intp], names: list[str]
) -> GroupNorms:
    """`places` gives each person's group among the `names`."""
    groups: dict[str, Norms | None] = dict.fromkeys(names)
    for place, name in enumerate(names[:MOST_CATEGORIES]):
        with suppress(InputError):
            groups[name] = find_norms(scores[places == place], sem)
    if len(names) > MOST_CATEGORIES or not any(groups.values()):
        raise InputError(
            "no_groups",
            f"norms by {show(column)} need at most {MOST_CATEGORIES} groups, some of "
            f"{LEAST_PEOPLE} or more people; put a measure such as age into bands",
            item=column,
        )
    return GroupNorms(column, groups)


def find_norms(scores: NDArray[np.float64], sem: float) -> Norms:
    """A score's percentile is the share below it and half of those who tie with it."""
    sd = float(scores.std(ddof=1)) if len(scores) >= LEAST_PEOPLE else 0.0
    if not sd or sd <= LEAST_SPREAD * abs(scores[0]):
        raise InputError(
            "no_norms",
            f"norms need {LEAST_PEOPLE} people with scores that can be issued, and that vary",
        )
    steps = _percentile_steps(scores, sd)
    return checked_norms(len(scores), scores.mean(), sd, min(sem, sd), steps.tolist())


def _percentile_steps(scores: NDArray[np.float64], sd: float) -> NDArray[np.float64]:
    """The scores at which the rounded percentile becomes 2, 3 and so on."""
    ordered = np.sort(scores)
    # Scores that differ only by rounding error are tied.
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > ROUNDING * sd)
    ends = np.append(starts[1:], len(scores))
    # The rank rises twice at each of the group's scores: on reaching it, and on passing it.
    reached = ordered[starts] - ROUNDING * sd / 2
    passed = np.nextafter(ordered[ends - 1] + ROUNDING * sd / 2, np.inf)
    rises = np.column_stack([reached, passed]).ravel()
    ranks = 100 * np.column_stack([(starts + ends) / 2, ends]).ravel() / len(scores)
    halfway_ranks = np.arange(N_STEPS) + 1.5
    return np.sort(rises[np.searchsorted(ranks, halfway_ranks - ROUNDING)])


def checked_norms(n_people: object, mean: object, sd: object, sem: Any, steps: list[Any]) -> Norms:
    norms = Norms(
        count("the norms' n_people", n_people),
        finite("the norms' mean", mean),
        finite("the norms' sd", sd),
        None if pd.isna(sem) is True else finite("the norms' sem", sem),
        tuple(finite("a step of the norms", step) for step in steps),
    )
    if norms.sd <= 0 or len(steps) != N_STEPS or steps != sorted(steps):
        raise InputError("key", f"the norms need an sd above 0, and {N_STEPS} rising steps")
    return norms


def checked_item_means(stored: Sequence[object]) -> list[ItemMean | None]:
    """Empty if no item has one."""
    if all(pair is None for pair in stored):
        return []
    return [None if pair is None else _checked_item_mean(pair) for pair in stored]


def _checked_item_mean(pair: object) -> ItemMean:
    if not isinstance(pair, list) or len(pair) != len(ItemMean._fields):
        problem = f"an item's norm_mean must be a mean and a number of people, not {show(pair)}"
        raise InputError("key", problem)
    mean, n_people = (finite("an item's norm_mean", number) for number in pair)
    return ItemMean(mean, count("the people in an item's norm_mean", label(n_people)))


def complete_sheets_error(
    sem: float, variance: float, answered: NDArray[np.uint32], n_items: int
) -> float:
    """From the standard error and `variance` of totals whose blanks were filled with means.

    Filling shrinks each item's variance by the share who answered it, and each covariance by the
    share who answered both.
    """
    counts = answered.astype(float)
    n_answers = counts.sum()
    of_items = n_answers / (len(counts) * n_items)
    of_pairs = (counts.dot(counts) - n_answers) / (len(counts) * n_items * (n_items - 1))
    if of_items == 1 or not of_pairs:
        return sem
    shared = (variance - sem**2) / n_items
    return math.sqrt(max((sem**2 + shared) / of_items - shared / of_pairs, 0))


def standard_errors(scored: Scored, norms: Norms) -> NDArray[np.float64]:
    """Each person's. A blank adds to it, unless it is a wrong answer like any other."""
    sem = scored.sem
    if sem is None:
        sem = np.full(len(scored.scores), math.nan if norms.sem is None else norms.sem)
    if scored.keyed:
        return sem
    if scored.missed is not None:
        return sem * np.sqrt(1 + scored.missed)
    # A blank that counts as its item's mean misses that share of the person's true score.
    share_blank = 1 - scored.answered / scored.asked.clip(1)
    true_variance = (norms.sd**2 - sem**2).clip(0)
    return np.asarray(np.sqrt(sem**2 + share_blank**2 * true_variance))


def decimals(figure: str, norms: Norms | None) -> int:
    """How many are printed. A score keeps enough for any further analysis."""
    magnitude = 0 if norms is None else math.floor(math.log10(norms.sd))
    places = {"score": 6 - magnitude, "percentile": 0, "t_score": 1, "sem": 2 - magnitude}
    return max(places[figure], 0)
