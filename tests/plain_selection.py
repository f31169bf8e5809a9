"""Shrunk selection, written for clarity: the definition that the core must match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tests.plain import TINY, Floats, Ints, UnitKey, select_items, standardise

R_SQUARED = (np.arange(50) + 0.5) / 50  # what all items may explain together; equally likely
EFFECT_SIZE = 0.02  # the share of the criterion's variance expected of a single effect
N_EFFECTS, N_SWEEPS = 5, 2
LONGEST, ENOUGH = 200, 0.99  # for automatic lengths


def first_best(values: Floats) -> int:
    return int(np.argmax(values >= values.max() - TINY))


def softmax(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max())
    return odds / odds.sum()


# The population's moments, as well as one sample can tell them


@dataclass(frozen=True)
class Moments:
    """Item covariances, axes diag(excess) axes' + floor I, and covariances with the criterion."""

    axes: Floats
    excess: Floats
    floor: float
    slopes: Floats
    unexplained: float = 1.0

    def times(self, weights: Floats) -> Floats:
        return self.axes @ (self.excess * (weights @ self.axes)) + self.floor * weights

    def column(self, item: int) -> Floats:
        column = self.axes @ (self.excess * self.axes[item])
        column[item] += self.floor
        return column

    def variances(self) -> Floats:
        return self.axes**2 @ self.excess + self.floor

    def covariances(self) -> Floats:
        return self.times(self.slopes)

    def validity(self, weights: Floats) -> float:
        product = self.times(weights)
        variance = product @ weights
        if variance <= TINY * (self.variances() @ weights**2):
            return 0.0
        criterion = self.covariances() @ self.slopes + self.unexplained
        return float(product @ self.slopes / np.sqrt(variance * criterion))


def principal_axes(items: Floats) -> tuple[Floats, Floats]:
    """The nonzero eigenvalues of items'items and their vectors, from the smaller Gram matrix."""
    wide = items.shape[1] > len(items)
    values, vectors = np.linalg.eigh(items @ items.T if wide else items.T @ items)
    keep = values > TINY * values[-1]
    values, vectors = values[keep], vectors[:, keep]
    return values, items.T @ vectors / np.sqrt(values) if wide else vectors


def shrink_eigenvalues(values: Floats, n_columns: int, df: int) -> tuple[Floats, float]:
    """Ledoit and Wolf's (2022) quadratic-inverse shrinkage; the floor is for unseen directions."""
    rank, inverse = len(values), 1 / values
    width = (min(n_columns / df, df / n_columns) ** 2 / n_columns) ** 0.35
    gap = inverse - inverse[:, None]
    kernel = inverse / (gap**2 + (width * inverse) ** 2)
    real, imaginary = (kernel * gap).mean(axis=1), (kernel * width * inverse).mean(axis=1)
    ratio = rank / df
    shrunk = values / ((1 - ratio + ratio * real) ** 2 + (ratio * imaginary) ** 2)
    floor = 1 / ((n_columns / rank - 1) * inverse.mean()) if n_columns > df else 0.0
    rescale = values.sum() / (shrunk.sum() + floor * (n_columns - rank))
    return shrunk * rescale, floor * rescale


def ridge(signal: Floats, seen: Floats, unseen: float, df: int) -> tuple[Floats, float, float]:
    """The share of the criterion left as noise along each axis, its variance, and the odds of R^2.

    `seen` is the criterion along the axes, `unseen` its sum of squares off them, and `signal`
    each axis's ratio of signal to noise when R^2 is a half.
    """
    odds = R_SQUARED / (1 - R_SQUARED)
    left = 1 / (1 + np.outer(odds, signal))
    squares = left @ seen**2 + unseen
    chance = softmax(np.log(left).sum(axis=1) / 2 - df / 2 * np.log(squares))
    return chance @ left, chance @ squares / df, chance @ odds


def single_effect(score: Floats, information: Floats, variances: Floats) -> Floats:
    """Posterior mean slopes if just one item matters, and each is as likely to be that one."""
    prior = EFFECT_SIZE / variances
    posterior = prior / (1 + prior * information)
    chance = softmax((posterior * score**2 - np.log1p(prior * information)) / 2)
    return chance * posterior * score


def shrunk_moments(items: Floats, target: Floats) -> Moments:
    """Items and target are centred; the target's sum of squares is n - 1, or 0 if constant.

    The slopes are a ridge, for what many items share, plus a few single effects (as in SuSiE)
    to which the ridge is correlated noise.
    """
    df, n_columns = len(items) - 1, items.shape[1]
    squares, axes = principal_axes(items)
    shrunk, floor = shrink_eigenvalues(squares / df, n_columns, df)
    if not target.any():
        return Moments(axes, shrunk - floor, floor, np.zeros(n_columns))
    lengths = np.sqrt(squares)
    seen = target @ items @ axes / lengths
    unseen = max(df - seen @ seen, TINY * df)
    explained = (shrunk**1.5).sum() + floor**1.5 * (n_columns - len(squares))
    signal = squares * np.sqrt(shrunk) / explained
    variances = axes**2 @ (shrunk - floor) + floor
    effects, rest = np.zeros((N_EFFECTS, n_columns)), seen.copy()
    for _ in range(N_SWEEPS):
        left, noise, _ = ridge(signal, rest, unseen, df)
        information = axes**2 @ (squares * left) / noise
        for effect in effects:
            rest += effect @ axes * lengths
            score = axes @ (lengths * left * rest) / noise
            effect[:] = single_effect(score, information, variances)
            rest -= effect @ axes * lengths
    left, noise, odds = ridge(signal, rest, unseen, df)
    slopes = effects.sum(axis=0) + axes @ ((1 - left) * rest / lengths)
    doubt = (1 - left) / squares @ shrunk + odds * (1 - (shrunk**1.5).sum() / explained)
    return Moments(axes, shrunk - floor, floor, slopes, noise * (1 + doubt))


# Keys from moments. `forced` marks the items that go in first and stay.


def shortest_enough(validities: Sequence[float]) -> int:
    best = max(validities)
    return int(np.argmax(np.array(validities) >= best - (1 - ENOUGH) * abs(best) - TINY))


def unit_weights(moments: Moments, size: int, forced: NDArray, auto: bool) -> Floats:
    """Add the best item and sign, again and again; then let each in turn give way to the best."""
    variances, covariances = moments.variances(), moments.covariances()
    signs, overlap = np.zeros((2, len(forced)))
    both = np.array([1.0, -1.0])

    def add(allowed: NDArray) -> tuple[int, float]:
        spread = (signs @ overlap + variances)[:, None] + 2 * np.outer(overlap, both)
        spread[spread <= TINY * (variances @ signs**2 + variances)[:, None]] = np.inf
        validity = (signs @ covariances + np.outer(covariances, both)) / np.sqrt(spread)
        item, side = divmod(first_best(np.where(allowed[:, None], validity, -np.inf).ravel()), 2)
        signs[item] = both[side]
        overlap[:] += signs[item] * moments.column(item)
        return item, validity[item, side]

    def remove(item: int) -> None:
        overlap[:] -= signs[item] * moments.column(item)
        signs[item] = 0.0

    path = [add((signs == 0) & (forced | (step >= forced.sum()))) for step in range(size)]
    order, validities = zip(*path, strict=True)
    if auto:
        least = max(forced.sum(), 1)
        size = least + shortest_enough(validities[least - 1 :])
        for item in order[size:]:
            remove(item)
    for item in order[:size]:
        remove(item)
        add(np.arange(len(signs)) == item if forced[item] else signs == 0)
    return signs


def optimal_weights(moments: Moments, size: int, forced: NDArray, auto: bool) -> Floats:
    """Forward regression. An item that the earlier ones determine gets no weight."""
    variances = moments.variances()
    unique, gain = variances.copy(), moments.covariances()
    factor, steps = np.zeros((size, len(forced))), np.zeros(size)
    free, order = np.ones(len(forced), bool), []
    for step in range(size):
        root = np.sqrt(np.where(unique > TINY * variances, unique, np.inf))
        allowed = free & (forced | (step >= forced.sum()))
        item = first_best(np.where(allowed, np.abs(gain) / root, -np.inf))
        factor[step] = (moments.column(item) - factor[:step, item] @ factor[:step]) / root[item]
        steps[step] = gain[item] / root[item]
        unique -= factor[step] ** 2
        gain -= factor[step] * steps[step]
        free[item] = False
        order.append(item)
    if auto:
        least = max(forced.sum(), 1)
        size = least + shortest_enough(np.sqrt(np.cumsum(steps**2))[least - 1 :])
    weights = np.zeros(len(forced))
    for step in reversed(range(size)):
        if pivot := factor[step, order[step]]:
            weights[order[step]] = (steps[step] - factor[step] @ weights) / pivot
    return weights


# Item selection


def fit_pool(
    ratings: NDArray,
    criterion: Floats,
    standardize: bool,
    include: Sequence[int],
    exclude: Sequence[int],
    max_pool: int,
) -> tuple[Moments | None, Ints, Floats, Floats]:
    """The usable items' moments, columns and divisors, and every item's mean.

    If both people and items outnumber `max_pool`, only that many most valid items are usable,
    with those to be included.
    """
    ratings = np.asarray(ratings, float)
    means = np.nansum(ratings, axis=0) / np.maximum((~np.isnan(ratings)).sum(axis=0), 1)
    usable = np.fmax.reduce(ratings) > np.fmin.reduce(ratings)
    usable[list(exclude)] = False
    pool = np.flatnonzero(usable)
    if not len(pool):
        return None, pool, np.ones(0), means
    items = np.nan_to_num(ratings[:, pool] - means[pool], copy=False)
    df = len(items) - 1
    target = standardise(criterion) * np.sqrt(df / len(items))
    if min(items.shape) > max_pool:
        kept = (select_items(items, target, max_pool, 1).signs != 0) | np.isin(pool, include)
        pool, items = pool[kept], items[:, kept]
    variances = np.einsum("ij,ij->j", items, items) / len(items)
    scale = np.sqrt(variances) if standardize else np.ones(len(pool))
    items /= np.sqrt(variances if standardize else variances.mean()) * np.sqrt(len(items) / df)
    return shrunk_moments(items, target), pool, scale, means


def select_shrunk(
    ratings: NDArray,
    criterion: Floats,
    n_items: int | str,
    weights: str = "unit",
    standardize: bool = False,
    include: Sequence[int] = (),
    exclude: Sequence[int] = (),
    max_pool: int = 1000,
) -> UnitKey:
    """Choose the items that maximise the shrunk validity; `n_items` counts those included.

    Excluded and constant items are dropped before anything is estimated. "auto" takes the shortest
    key, of LONGEST items at most, that comes near enough to the best on the way.
    """
    auto = n_items == "auto"
    size = max(LONGEST if auto else n_items, len(include))
    max_pool = max_pool if auto else max(max_pool, 2 * size)
    moments, pool, scale, means = fit_pool(
        ratings, criterion, standardize, include, exclude, max_pool
    )
    key = np.zeros(len(means))
    if moments:
        choose = {"unit": unit_weights, "optimal": optimal_weights}[weights]
        key[pool] = choose(moments, min(size, len(pool)), np.isin(pool, include), auto) / scale
    return UnitKey(key, means)


def staged_length(
    ratings: NDArray,
    criterion: Floats,
    n_stages: int,
    standardize: bool = False,
    max_pool: int = 1000,
) -> int:
    """The shortest of the lengths 1, 2, 3, 4, 6, 8, 12, ... whose staged key is nearly the best."""
    moments, pool, scale, _ = fit_pool(ratings, criterion, standardize, (), (), max_pool)
    if not moments:
        return 1
    ladder = {base << power for base in (1, 3) for power in range(LONGEST.bit_length())}
    lengths = sorted({min(length, len(pool)) for length in ladder if length <= LONGEST})
    keys = (select_items(ratings[:, pool], criterion, k, n_stages, standardize) for k in lengths)
    return lengths[shortest_enough([moments.validity(key.signs * scale) for key in keys])]
