"""Short forms, quotas, directions, covariates and several criteria, by trying every candidate."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import helmert, null_space
from scipy.optimize import lsq_linear

from tests.plain import TINY, Floats
from tests.plain_selection import LONGEST, Posterior, first_best, fit_pool, shortest_enough


@dataclass
class Rules:
    """Each item's area and direction, each area's least and most, and the items forced in."""

    areas: list[int]
    bounds: list[tuple[int, int]]
    directions: list[int]
    forced: list[int] = field(default_factory=list)

    def signs(self, item: int) -> list[int]:
        return [self.directions[item]] if self.directions[item] else [1, -1]

    def needed(self, items: list[int]) -> int:
        """The length of the shortest key that holds these items and meets the quotas."""
        counts = np.bincount([self.areas[i] for i in items], minlength=len(self.bounds))
        least, most = np.transpose(self.bounds)
        return np.maximum(counts, least).sum() if (counts <= most).all() else 10**9

    def best(self, merit, items: list[int], length: int) -> int:
        allowed = [i for i in self.forced if i not in items] or [
            i
            for i in range(len(self.areas))
            if i not in items and self.needed([*items, i]) <= length
        ]
        return allowed[first_best(np.array([merit(item) for item in allowed]))]


def filled(values: Floats) -> Floats:
    return np.nan_to_num(values - np.nanmean(values, axis=0))


def residuals(values: Floats, covariates: Floats) -> Floats:
    """As a centred sample that has one person fewer for each covariate."""
    left = null_space(np.c_[np.ones(len(values)), filled(covariates)].T).T @ filled(values)
    return helmert(len(left) + 1).T @ left


def search(add, merit, empty: Floats, rules: Rules, n_items, exchange: bool, fewest: int = 1):
    """`add(key, item)` gives a longer key, of scales by items; `merit(key, item)` its worth."""
    longest = sum(min(most, rules.areas.count(a)) for a, (_, most) in enumerate(rules.bounds))
    least, most = (fewest, LONGEST) if n_items == "auto" else (n_items, n_items)
    least, keys, items, merits = max(least, rules.needed(rules.forced)), [empty], [], []
    for length in range(1, min(most, longest) + 1):
        items.append(rules.best(lambda item: merit(keys[-1], item), items, max(length, least)))
        merits.append(merit(keys[-1], items[-1]))
        keys.append(add(keys[-1], items[-1]))
        if length >= least:
            kept = least + shortest_enough(
                [np.sign(m) * abs(m) ** 0.5 for m in merits[least - 1 :]]
            )
            if length >= kept + kept // 2 + 16:
                break
    key, items = keys[kept].copy(), items[:kept]
    for _ in range(kept * exchange):
        key[:, items.pop(0)] = 0
        items.append(rules.best(lambda item, key=key: merit(key, item), items, kept))
        key = add(key, items[-1])
    return key


def with_item(weights: Floats, item: int, sign: int) -> Floats:
    return weights + sign * (np.arange(len(weights)) == item)


def unit_step(moments: Posterior, weights: Floats, item: int, rules: Rules):
    """The squared validity before and after, and the longer key."""
    options = [weights, *(with_item(weights, item, sign) for sign in rules.signs(item))]
    now, *merits = (r * abs(r) for r in map(moments.validity, options))
    return now, max(merits), options[1 + first_best(np.array(merits))]


def regression_step(moments: Posterior, weights: Floats, item: int, rules: Rules):
    """The weights only mark who is in. An item gains nothing against its direction."""

    def regress(items):
        slopes = np.linalg.solve(moments.items[np.ix_(items, items)], moments.criterion[items])
        return slopes @ moments.criterion[items], slopes

    now, (then, slopes) = (
        regress(np.flatnonzero(weights))[0],
        regress([*np.flatnonzero(weights), item]),
    )
    return (
        now,
        now if slopes[-1] * rules.directions[item] < 0 else then,
        with_item(weights, item, 1),
    )


def directed_slopes(moments: Posterior, items: Floats, rules: Rules) -> Floats:
    root, way = (
        np.linalg.cholesky(moments.items[np.ix_(items, items)]),
        np.array(rules.directions)[items],
    )
    bounds = np.where(way > 0, 0, -np.inf), np.where(way < 0, 0, np.inf)
    weights = np.zeros(len(rules.areas))
    weights[items] = lsq_linear(
        root.T, np.linalg.solve(root, moments.criterion[items]), bounds, "bvls", 1e-14
    ).x
    return weights


def select_scales(X: Floats, Y: Floats, n_items, weights: str, rules: Rules) -> Floats:
    """Criteria by items, for the highest mean squared validity."""
    each = [fit_pool(X, y)[0] for y in filled(Y).T]
    least_shrunk = max(
        (posterior.items for posterior in each), key=lambda items: np.abs(items).sum()
    )
    each = [Posterior(least_shrunk, posterior.criterion) for posterior in each]
    step = unit_step if weights == "unit" else regression_step

    def steps(key, item):
        now, then, longer = zip(
            *(step(m, w, item, rules) for m, w in zip(each, key, strict=True)), strict=True
        )
        return np.array(now), np.subtract(then, now), np.array(longer)

    def merit(key, item):
        now, gains, _ = steps(key, item)
        return (now.sum() + np.maximum(gains, 0).sum() + min(gains.max(), 0)) / len(each)

    def add(key, item):
        _, gains, longer = steps(key, item)
        joins = (gains > min(gains.max(), 0) - TINY) | ~key.any(axis=1)
        return np.where(joins[:, None], longer, key)

    key = search(add, merit, np.zeros((len(each), X.shape[1])), rules, n_items, weights == "unit")
    if weights == "unit":
        return key
    return np.array(
        [directed_slopes(m, np.flatnonzero(w), rules) for m, w in zip(each, key, strict=True)]
    )


def select_stages(X: Floats, y: Floats, n_items: int, n_stages: int, rules: Rules) -> Floats:
    X, y, key = filled(X), filled(y), np.zeros(X.shape[1])
    for item in rules.forced:
        key[item] = rules.directions[item] or np.sign(X[:, item] @ y)
    for stage in np.array_split(range(n_items - len(rules.forced)), n_stages):
        test = (X @ key)[:, None]
        r = np.array([np.corrcoef(residuals(np.c_[x, y], test).T)[0, 1] for x in X.T])
        signs = np.where(rules.directions, rules.directions, np.sign(r))
        for _ in stage:
            item = rules.best((r * signs).__getitem__, np.flatnonzero(key).tolist(), n_items)
            key[item] = signs[item]
    return key


def alpha(covariances: Floats, weights: Floats) -> float:
    k, apart = np.count_nonzero(weights), weights**2 @ np.diag(covariances)
    return k / (k - 1) * (1 - apart / (weights @ covariances @ weights))


def short_form(X: Floats, n_items, rules: Rules) -> Floats:
    """The best of the searches from the four items that have the most reliable partners."""
    S, p = np.cov(filled(X).T), X.shape[1]
    longest = sum(min(most, rules.areas.count(a)) for a, (_, most) in enumerate(rules.bounds))
    longest = min(longest, LONGEST if n_items == "auto" else n_items)
    pairs = np.abs(S - np.diag(np.diag(S))) / np.add.outer(np.diag(S), np.diag(S))
    promise = np.sort(pairs)[:, p - longest + 1 :].sum(axis=1)
    starts = [item for item in np.argsort(-promise) if rules.needed([item]) <= longest]

    def start(first, way):
        def options(key, item):
            return [with_item(key[0], item, sign) for sign in rules.signs(item)]

        def merit(key, item):
            return max(alpha(S, w) for w in options(key, item)) if key.any() else item == first

        def add(key, item):
            if not key.any():
                return with_item(key[0], item, rules.directions[item] or way)[None]
            return max(options(key, item), key=lambda weights: alpha(S, weights))[None]

        return search(add, lambda *a: float(merit(*a)), np.zeros((1, p)), rules, n_items, True, 2)[
            0
        ]

    keys = [start(first, way) for first in rules.forced[:1] or starts[:4] for way in (1, -1)]
    key = keys[first_best(np.array([alpha(S, key) for key in keys]))]
    is_free = not np.any(key * rules.directions)
    return key * (np.sign(key.sum() + key[key != 0][0] / 2) if is_free else 1)
