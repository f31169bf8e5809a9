"""How one item is scored."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from .._arguments import checked_scale, finite, show
from ..data.scales import Range
from ..errors import InputError, setting_error
from ..inputs.labels import TRUTH, Label, fold, identity, labels

MOST_LISTED = 1000
"""Steps of a scale, for it to be spelled out. One with more is a measure, and no rating."""


class Linear(NamedTuple):
    """A rule in `Key.rules` that scores an item as `constant + weight * response`.

    Attributes
    ----------
    weight : float
        The slope, which is negative for a reversed item.
    constant : float
        What is added.
    fill : float
        The response that a blank counts as.
    scale : (float, float) or None
        The lowest and highest valid rating; None for a continuous predictor.

    Examples
    --------
    >>> import itemkey as ik
    >>> rule = ik.Key.from_signs(["-a"], scale=(1, 5)).rules["a"]
    >>> rule.constant, rule.weight
    (6.0, -1.0)
    """

    weight: float
    constant: float
    fill: float
    scale: tuple[float, float] | None

    @property
    def blank(self) -> float:
        """What a blank is worth."""
        return self.constant + self.weight * self.fill

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a response is worth."""
        if self.scale is None:
            return -math.inf, math.inf
        ends = [self.constant + self.weight * rating for rating in self.scale]
        return min(ends), max(ends)

    def spelled_out(self) -> "Weighted | None":
        """A weight for each rating, if the scale has whole ones that can be listed."""
        if self.scale is None:
            return None
        low, high = self.scale
        if low % 1 or high % 1 or high - low > MOST_LISTED:
            return None
        ratings = tuple(range(int(low), int(high) + 1))
        weights = tuple(self.constant + self.weight * rating for rating in ratings)
        return Weighted(ratings, weights, self.blank)


class Weighted(NamedTuple):
    """A rule in `Key.rules` that has a weight for each option, and one for the blank.

    Attributes
    ----------
    options : tuple of numbers or str
        The valid responses.
    weights : tuple of float
        What each is worth.
    blank : float
        What a blank is worth.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter("number_right", answers=exam.answers, blank=0)
    >>> weighter.fit(exam.X).key_.rules[0]
    Weighted(options=(1, 2, 3, 4), weights=(0.0, 0.0, 0.0, 1.0), blank=0.0)
    """

    options: tuple[Label, ...]
    weights: tuple[float, ...]
    blank: float

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a response is worth."""
        return min(self.weights), max(self.weights)

    @property
    def takes_numbers(self) -> bool:
        return str not in map(type, self.options)


Rule = Linear | Weighted
Rules = dict[Hashable, Rule]
Link = tuple[float, float, float]
"""An item's mean, loading and error variance, on the scale that a test's forms share."""


def as_numbers(options: Sequence[Label]) -> list[float]:
    """Options as the core matches them. A word is NaN, which equals no number."""
    if len(options) == 2 and TRUTH.keys() == {*map(fold, options)}:
        return [TRUTH[fold(option)] for option in options]
    return [math.nan if isinstance(option, str) else option for option in options]


def checked_linear(
    item: Hashable, weight: object, constant: object, fill: object, scale: Sequence[object] | None
) -> Linear:
    """A rule from a file or a table."""
    weight = _number(item, "weight", weight)
    constant = _number(item, "constant", constant)
    fill = _number(item, "fill", fill)
    ends = None if scale is None else checked_scale(f"the scale of item {show(item)}", scale)
    return Linear(weight, constant, fill, ends)


def checked_weighted(
    item: Hashable, options: Sequence[object], weights: Sequence[object], blank: object
) -> Weighted:
    """A rule from a file or a table."""
    responses = checked_labels(f"the options of item {show(item)}", options)
    if len({identity(r) if isinstance(r, str) else r for r in responses}) < len(responses):
        raise InputError("key", f"item {show(item)} has an option more than once")
    if len(weights) != len(responses):
        raise InputError("key", f"item {show(item)} needs one weight for each option")
    numbers = tuple(_number(item, "weight", weight) for weight in weights)
    return Weighted(tuple(responses), numbers, _number(item, "blank's weight", blank))


def checked_link(item: Hashable, numbers: Sequence[object]) -> Link:
    link = [_number(item, "link", number) for number in numbers]
    if len(link) != 3 or link[1] <= 0 or link[2] < 0:
        raise InputError(
            "key", f"the link of item {show(item)} needs a mean, a loading and a variance"
        )
    return link[0], link[1], link[2]


def checked_range(
    item: Hashable, ends: Sequence[object], open_below: bool, open_above: bool
) -> Range:
    return Range(*checked_scale(f"the range of item {show(item)}", ends), open_below, open_above)


def checked_min_answered(share: object) -> float:
    number = finite("min_answered", share)
    if not 0 <= number <= 1:
        problem = f"is a share of the items, from 0 to 1, not {show(share)}"
        raise setting_error("min_answered", problem)
    return number


def checked_labels(name: str, values: Sequence[object]) -> list[Label]:
    responses = labels(values)
    if len(responses) < len(values):
        raise InputError("key", f"{name} must be numbers or words")
    return responses


def _number(item: Hashable, name: str, value: object) -> float:
    return finite(f"the {name} of item {show(item)}", value)
