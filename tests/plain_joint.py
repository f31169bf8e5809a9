"""The joint fit of options to a criterion, written for clarity: the definition for the core."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tests.plain import TINY, Floats, standardise
from tests.plain_selection import Prior, first_best, regression, shrink
from tests.plain_weights import make_monotone, ratio

DEPARTURES = Prior(power=16, n_effects=0.25, least_variance=1)
WORTH_REFITTING = 0.01


@dataclass
class Feature:
    item: int
    values: Floats
    """For the blank and each option; for a continuous predictor, a slope."""
    column: Floats
    freedom: float = 1


def less(values: Floats, other: Floats, counts: Floats) -> Floats:
    return values - other * ratio(counts @ (values * other), counts @ other**2)


def option_features(item, codes, n_options, kind, answer, own_blank):
    """An item's main effects, and its departures from them."""
    options, counts = np.arange(n_options + 1), np.bincount(codes, minlength=n_options + 1)
    speaks = ((options > 0) | own_blank) * 1.0
    given, line = counts * speaks, options * 0.0
    shares = ratio(given, given.sum())
    shapes = [
        ((options == k) / (shares[k] + 0.05) ** 0.25, 1 - shares[k]) for k in np.flatnonzero(given)
    ]
    if kind == "keyed":
        line = (options == answer) * 1.0
    elif kind == "rating":
        line = np.where(options > 0, options, ratio(counts @ options, counts[1:].sum()))
        shapes = shapes[:1] if given[0] else []
        for bends in range(2, min(n_options, 11)):
            wave = np.cos(np.pi * bends * (options - 0.5) / n_options) / (bends - 1)
            shapes.append((wave * (options > 0), 1))
    line = less(line, np.ones(len(line)), counts)
    trend = less(line * speaks, speaks, given)
    shapes = [(less(less(shape, speaks, given), trend, given), df) for shape, df in shapes]
    others = [Feature(item, values, values[codes], df) for values, df in shapes]
    return (others, []) if kind == "choice" else ([Feature(item, line, line[codes])], others)


def scaled(features: list[Feature], groups: Sequence[object]) -> list[Feature]:
    """The items of every group have the same mean variance, and the features one of 1."""
    features = [f for f in features if f.column @ f.column > TINY]
    items, totals = {f.item for f in features}, dict.fromkeys(groups, 0.0)
    for f in features:
        totals[groups[f.item]] += f.column.var(ddof=1)
    sizes = {group: sum(groups[item] == group for item in items) for group in totals}
    for f in features:
        factor = np.sqrt(
            len(features) / len(items) * sizes[groups[f.item]] / totals[groups[f.item]]
        )
        f.values, f.column = f.values * factor, f.column * factor
    return features


class Layer:
    def __init__(self, features: list[Feature], n_people: int, prior: Prior) -> None:
        self.features, self.prior, self.df = features, prior, n_people - 1
        self.columns = np.reshape([f.column for f in features], (-1, n_people)).T
        self.items = np.array([f.item for f in features], int)
        self.S = self.columns.T @ self.columns / self.df

    def fit(self, target: Floats) -> Floats:
        """Returns the fitted values."""
        observed, variance = target @ self.columns / self.df, max(target @ target / self.df, TINY)
        self.slopes, self.shrinkage = regression(self.S, observed, variance, self.df, self.prior)
        self.target = shrink(self.S, self.shrinkage) @ self.slopes
        return self.columns @ self.slopes

    def merged(self) -> "Layer":
        """With one feature an item, in the shape that the fit gave it."""
        features, targets = [], []
        for item in np.unique(self.items):
            of_item = self.items == item
            values = self.slopes[of_item] @ [f.values for f in self.features if f.item == item]
            column = self.columns[:, of_item] @ self.slopes[of_item]
            if column @ column > TINY:
                features.append(Feature(item, values, column))
                targets.append(self.slopes[of_item] @ self.target[of_item])
        layer = Layer(features, self.df + 1, self.prior)
        layer.shrinkage, layer.target = self.shrinkage, np.array(targets)
        return layer

    def given(self, items: list[int]) -> tuple[Floats, Floats]:
        """The slopes with only these items, and what each other feature would then add."""
        used, slopes = np.isin(self.items, items), np.zeros(len(self.items))
        S, target = shrink(self.S, self.shrinkage), self.target
        shared = S[used]
        slopes[used] = np.linalg.solve(shared[:, used], target[used])
        unique = np.diag(S) - (shared * np.linalg.solve(shared[:, used], shared)).sum(0)
        gains = (target - S @ slopes) ** 2 / np.where(used, np.inf, unique)
        return slopes, gains * [f.freedom for f in self.features]


def choose(layers: list[Layer], n_items: int, length: int, allowed=None) -> list[int]:
    """`allowed` lists every whole key that meets the quotas."""
    chosen: list[int] = []
    varies = np.isin(range(n_items), np.concatenate([layer.items for layer in layers]))
    for _ in range(length):
        gains = varies - 1.0
        for layer in layers:
            np.add.at(gains, layer.items, layer.given(chosen)[1])
        gains[chosen] = -np.inf
        if allowed is not None:
            possible = set().union(*(key for key in allowed if key >= set(chosen)))
            gains[[item not in possible for item in range(n_items)]] = -np.inf
        chosen.append(first_best(gains))
    for layer in layers:
        layer.slopes = layer.given(chosen)[0]
    return sorted(chosen)


def joint_key(
    X, y, kinds, n_options, answers=None, n_items=None, omit="wrong", monotone=True, allowed=None
):
    """Each chosen item's weights, the blank first, or for a "number" its slope and mean.

    Options are coded from 1, with 0 for a blank. A blank number is NaN.
    """
    (n, p), main, departures, means = X.shape, [], [], {}
    for item, (column, kind) in enumerate(zip(X.T, kinds, strict=True)):
        if kind == "number":
            means[item] = ratio(np.nansum(column), np.isfinite(column).sum())
            centred = np.nan_to_num(column - means[item])
            main.append(Feature(item, np.ones(1), centred))
        else:
            answer = None if answers is None else answers[item]
            found = option_features(
                item, column.astype(int), n_options, kind, answer, omit == "own"
            )
            main, departures = main + found[0], departures + found[1]
    groups = [item if kind == "number" else kind for item, kind in enumerate(kinds)]
    main = scaled(main, groups)
    tilt = sum(kinds[f.item] == "choice" for f in main) / max(len(main), 1)
    first = Layer(main, n, Prior(tilt=tilt, least_variance=1))
    second = Layer(scaled(departures, [0] * p), n, DEPARTURES)
    target = standardise(y) * np.sqrt((n - 1) / n)
    departed = second.fit(target - first.fit(target))
    if second.slopes @ second.target > WORTH_REFITTING:
        first.fit(target - departed)
    chosen = range(p)
    if n_items is not None:
        second = second.merged()
        chosen = choose([first, second], p, n_items, allowed)
    key = {item: np.zeros(1 if item in means else n_options + 1) for item in range(p)}
    for layer in first, second:
        for feature, slope in zip(layer.features, layer.slopes, strict=True):
            key[feature.item] += slope * feature.values
    for item, weights in key.items():
        if item in means:
            key[item] = np.r_[weights, means[item]]
            continue
        options = np.arange(n_options + 1)
        counts = np.bincount(X[:, item].astype(int), minlength=n_options + 1)
        fitted = (counts > 0) & ((options > 0) | (omit == "own"))
        right = options == (-1 if answers is None else answers[item])
        if monotone and right.any():
            make_monotone(weights[None], (counts * fitted)[None], right[None])
        wrong = counts * ~right * (options > 0)
        ceiling = weights[right & (omit == "wrong")].min(initial=np.inf)
        filled = ~fitted & ~right & ((options == 0) | right.any())
        weights[filled] = min(ratio(wrong @ weights, wrong.sum()), ceiling)
    return {item: key[item] for item in chosen}


def joint_scores(key: dict[int, Floats], X: Floats, kinds: Sequence[str]) -> Floats:
    return sum(
        np.nan_to_num(X[:, item] - weights[1]) * weights[0]
        if kinds[item] == "number"
        else weights[X[:, item].astype(int)]
        for item, weights in key.items()
    )
