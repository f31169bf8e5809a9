"""Equating a test to an earlier one through their common items, which are its anchor."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from .._arguments import listing, several
from ..errors import Argument, InputError, Setting
from ..inputs.labels import is_by_column
from .drift import check_drifts, find_drifts
from .equating import Equating
from .layout import Located
from .norms import Norms
from .prorating import Floats
from .scale import ScaleKey
from .unseen import admitting

LEAST_PEOPLE = 20
"""In each group. With fewer, the line's error is as large as the error of measurement."""
LEAST_COMMON = 3
"""With fewer, no item's drift can be told from the others'."""
LEAST_OVERLAP = 0.2
"""A correlation of the anchor with the total, below which it cannot carry a line."""


class Sitting(NamedTuple):
    """A test, and the people who took it."""

    scale: ScaleKey
    located: Located
    used: NDArray[np.bool_]
    totals: Floats
    """Of those `used`."""

    @classmethod
    def of(cls, scale: ScaleKey, located: Located, check: bool, blanks_are_omits: bool) -> Self:
        if scale.layout.design:
            raise InputError("equating", "a key with forms cannot be equated to another test")
        scored = scale.score_group(located, check, blanks_are_omits)
        used = scored.counted
        if used.sum() < LEAST_PEOPLE:
            problem = f"equating needs {LEAST_PEOPLE} people in each group, not {used.sum()}"
            raise InputError("equating", problem)
        return cls(scale, located, used, scored.scores[used])

    def scores_by(self, anchor: ScaleKey, places: Sequence[int]) -> Floats:
        """People by items: what the `anchor` gives for the responses to the items at `places`."""
        located = self.located.take(places)
        return admitting(anchor, located, ()).item_scores(located, False).to_numpy()[self.used]

    def rest_covariances(self, scores: Floats, places: Sequence[int]) -> Floats:
        """Of some items' `scores`, each with the standardised total of all the other items."""
        points = self.scale.item_scores(self.located, False).to_numpy()[self.used]
        totals = points.sum(axis=1, keepdims=True)
        rests = (totals - points[:, places]) / totals.std()
        return np.asarray(np.mean((scores - scores.mean(axis=0)) * rests, axis=0))


def unequated(scale: ScaleKey) -> ScaleKey:
    return replace(scale, layout=replace(scale.layout, equating=None))


def named_pairs(
    common: Any, items: Sequence[Hashable], base_items: Sequence[Hashable]
) -> dict[str, str] | None:
    """By each item that was said to be common, its name in the base test."""
    if common is None:
        return None
    names = set(map(str, items))
    base_names = set(map(str, base_items))
    given = common.items() if is_by_column(common) else ((each, each) for each in several(common))
    pairs = {str(item): str(base_item) for item, base_item in given}
    paired = set(pairs.values())
    absent = (pairs.keys() - names) | (paired - base_names)
    if absent:
        problem = f" names {listing(sorted(absent))}, but each common item must be in both keys"
        raise InputError("equating", Setting("common"), problem)
    if len(paired) < len(pairs):
        raise InputError("equating", Setting("common"), " names an item of the base key twice")
    return pairs


def equated(new: Sitting, base: Sitting, pairs: Mapping[str, str] | None) -> ScaleKey:
    """The new test's key, on the base's scale and with the base's norms."""
    places, base_places = _anchor_places(new.scale, base.scale, pairs)
    # Both groups are scored alike on the common items, whatever weights the new key has.
    anchor = base.scale.take(base_places)
    scores = new.scores_by(anchor, places)
    base_scores = base.scores_by(anchor, base_places)
    loadings = len(scores) * new.rest_covariances(scores, places)
    loadings += len(base_scores) * base.rest_covariances(base_scores, base_places)
    items = [new.scale.layout.items[place] for place in places]
    common = find_drifts(items, scores, base_scores, loadings.clip(0))
    is_kept = check_drifts(common)
    moments = _moments(new.totals, scores[:, is_kept].sum(axis=1))
    base_moments = _moments(base.totals, base_scores[:, is_kept].sum(axis=1))
    slope, intercept = map(float, _levine(moments[:, 0], base_moments[:, 0]))
    variance = _jackknife(moments, base_moments, slope, intercept)
    if earlier := base.scale.layout.equating:
        variance += earlier.variance
    mean_variance = polyval(intercept + slope * new.totals, variance).mean()
    equating = Equating(
        slope,
        intercept,
        error=float(np.sqrt(max(mean_variance, 0))),
        n_people=len(scores),
        n_base_people=len(base_scores),
        variance=tuple(variance.tolist()),
        common=tuple(common),
    )
    scale = replace(new.scale, layout=replace(new.scale.layout, equating=equating))
    return _with_norms_of(base.scale, new._replace(scale=scale))


def _anchor_places(
    scale: ScaleKey, base: ScaleKey, pairs: Mapping[str, str] | None
) -> tuple[list[int], list[int]]:
    """Of the common items in each test. One that either has withdrawn is not common."""

    def counted(scale: ScaleKey) -> dict[str, int]:
        rules = enumerate(zip(scale.layout.items, scale.rules, strict=True))
        return {str(item): place for place, (item, rule) in rules if np.ptp(rule.limits) > 0}

    places = counted(scale)
    base_places = counted(base)
    if pairs is None:
        # An essay is seldom the same question, or marked alike, from one year to the next.
        pairs = {item: item for item, place in places.items() if place not in scale.marks}
    common = [item for item in places if pairs.get(item) in base_places]
    if len(common) < LEAST_COMMON:
        raise InputError(
            "equating",
            f"equating needs {LEAST_COMMON} common items, and the tests have {len(common)}; if "
            "their names differ, or they are marked by hand, pair them with ",
            Argument("common"),
        )
    return [places[item] for item in common], [base_places[pairs[item]] for item in common]


def _moments(totals: Floats, anchor: Floats) -> Floats:
    """A row each for the mean total, the mean anchor score, and Levine's gamma. The first column
    is for everyone, and each other is without one person."""
    n = len(totals)
    x = totals - totals.mean()
    v = anchor - anchor.mean()
    squares = x @ x
    products = x @ v
    if not products > LEAST_OVERLAP * np.sqrt(squares * (v @ v)):
        problem = "the common items hardly go with the whole test's score, so they cannot link it"
        raise InputError("equating", problem)
    # Leaving out someone who is at both means changes nothing, and so gives the first column.
    x = np.append(0, x)
    v = np.append(0, v)
    gamma = (squares - x * x * n / (n - 1)) / (products - x * v * n / (n - 1))
    return np.array([totals.mean() - x / (n - 1), anchor.mean() - v / (n - 1), gamma])


def _levine(moments: Floats, base_moments: Floats) -> tuple[Floats, Floats]:
    """The slope and intercept of true-score equating with an internal anchor."""
    mean, anchor_mean, gamma = moments
    base_mean, base_anchor_mean, base_gamma = base_moments
    slope = base_gamma / gamma
    return slope, base_mean + base_gamma * (anchor_mean - base_anchor_mean) - slope * mean


def _jackknife(moments: Floats, base_moments: Floats, slope: float, intercept: float) -> Floats:
    """The variance of an equated score, as a polynomial in that score."""
    variance = np.zeros(3)
    without_new = _levine(moments[:, 1:], base_moments[:, 0])
    without_base = _levine(moments[:, 0], base_moments[:, 1:])
    for slopes, intercepts in without_new, without_base:
        # Each line, as a function of the equated score in place of the raw one.
        lines = np.array([intercepts - slopes * intercept / slope, slopes / slope])
        (level, shared), (_, tilt) = np.cov(lines, bias=True) * (len(slopes) - 1)
        variance += [level, 2 * shared, tilt]
    return variance


def _with_norms_of(base: ScaleKey, new: Sitting) -> ScaleKey:
    """The base's reference group stays, but the standard error is the new test's."""
    scale = new.scale
    sem = scale.sem(new.located, new.used)

    def with_sem(norms: Norms | None) -> Norms | None:
        return norms and norms._replace(sem=sem if np.isfinite(sem) else None)

    if by_group := base.layout.group_norms:
        groups = {name: with_sem(norms) for name, norms in by_group.groups.items()}
        by_group = by_group._replace(groups=groups)
    norms = with_sem(base.layout.norms)
    layout = replace(scale.layout, norms=norms, group_norms=by_group, item_means=())
    return replace(scale, layout=layout)
