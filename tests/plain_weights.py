"""Shrunk option weights, written for clarity: the definition that the core must match."""

import numpy as np
from numpy.typing import NDArray

from tests.plain import TINY, Floats, Ints, item_scores, rest_scores, standardise
from tests.plain_reliability import Testlets, find_testlets


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return top / np.where(bottom > TINY, bottom, np.inf)


def shrink_options(counts: Ints, sums: Floats, start: Floats, fitted: NDArray) -> Floats:
    """Weights from items-by-options tables of counts and of sums of z-scores.

    Only `fitted` options speak for themselves; the others lie on their item's line.
    """
    n = counts[0].sum()
    means = ratio(sums, counts)
    eta_squared = (sums * means).sum(axis=1, keepdims=True) / n
    effects = means / np.sqrt(np.maximum(1 - eta_squared, 1 / n))  # each with variance 1 / count
    counts = counts * fitted

    def total(values: Floats) -> Floats:
        return (counts * values).sum(axis=1, keepdims=True)

    people = total(1.0)
    x = start - ratio(total(start), people)
    spread = total(x * x)

    def line(values: Floats) -> tuple[Floats, Floats, Floats]:
        level, slope = ratio(total(values), people), ratio(total(x * values), spread)
        return level, slope, (values - level - slope * x) * (counts > 0)

    # Slopes shrink toward their mean, by DerSimonian and Laird's variance between items.
    level, slope, departure = line(effects)
    mean = ratio((spread * slope).sum(), spread.sum())
    surplus = (spread * (slope - mean) ** 2).sum() - ((spread > TINY).sum() - 1)
    between = ratio(max(surplus, 0.0), spread.sum() - ratio((spread**2).sum(), spread.sum()))
    slope = mean + (slope - mean) * spread * between / (1 + spread * between)

    # Departures shrink toward one trend: popular wrong answers tend to draw abler people.
    popularity = line(np.log1p(counts))[2]
    information = total(popularity**2).sum()
    trend = popularity * ratio(total(popularity * departure).sum(), information)
    freedom = (counts > 0) - ratio(counts, people) - ratio(counts * x * x, spread)
    surplus = total((departure - trend) ** 2).sum() - freedom.sum() + (information > TINY)
    within = ratio(max(surplus, 0.0), total(freedom).sum())
    departure = trend + (departure - trend) * counts * within / (1 + counts * within)

    # A small sample is drawn further toward the starting weights.
    share = np.sqrt(min(n / 150, 1))
    return level + (mean + share * (slope - mean)) * x + share * departure


def find_reversed(choices: Ints) -> NDArray:
    """The items that load over a standard error against most others, on the first component."""
    n, p = choices.shape
    given = choices > 0
    centred = (choices - ratio(choices.sum(axis=0), given.sum(axis=0))) * given
    z = ratio(centred, centred.std(axis=0))
    image = np.arange(p, 2.0 * p)
    for _ in range(20):
        weights = image / max(np.linalg.norm(image), TINY)
        image = z.T @ (z @ weights) / n
        if weights @ image >= (1 - 1e-5) * np.linalg.norm(image):
            break
    rests = (z @ weights)[:, None] - z * weights
    loadings = ratio((z * rests).mean(axis=0), rests.std(axis=0) * (rests.var(axis=0) > TINY))
    votes = np.sign(loadings) * (n * loadings**2 > 1 + TINY)
    return votes * next((ground for ground in [votes.sum(), *votes] if ground), 1) < 0


def make_monotone(weights: Floats, counts: Ints, right: NDArray) -> Floats:
    """Pools each item's right answers, and then the highest wrong one while it beats them."""
    for of_item, count, pooled in zip(weights, counts, right.copy(), strict=True):
        for option in np.argsort(-of_item):
            level = ratio(count[pooled] @ of_item[pooled], count[pooled].sum())
            pooled[option] |= count[option] > 0 and (
                of_item[option] > level or not count[pooled].any()
            )
        of_item[pooled] = ratio(count[pooled] @ of_item[pooled], count[pooled].sum())
    return weights


def shrunk_weights(
    choices: Ints,
    answers: Ints | None,
    n_options: int,
    n_iter: int = 3,
    omit: str = "wrong",
    monotone: bool = True,
    testlets: Testlets | None = None,
) -> Floats:
    """Guttman-like weights, shrunk toward the starting weights as far as the data warrant.

    Without answers, an item starts from its options' order, reversed if need be. Unchosen options
    and blanks are treated as in `plain.option_weights`, except that an unchosen ordered option
    stays on the line. An exam's testlets are found, unless they are given.
    """

    def tally(values: Floats) -> Floats:
        columns = zip(choices.T, np.broadcast_to(values.T, choices.T.shape), strict=True)
        return np.array([np.bincount(chosen, value, n_options + 1) for chosen, value in columns])

    def typical(table: Floats) -> Floats:
        return ratio((given * table).sum(axis=1), given.sum(axis=1))[:, None]

    counts = tally(np.ones(len(choices)))
    blank = np.arange(n_options + 1) == 0
    right = np.zeros_like(counts, bool) if answers is None else np.eye(n_options + 1)[answers] > 0
    given = counts * ~right * ~blank
    start = right * 1.0
    if answers is None:
        start += np.arange(n_options + 1)
        start = np.where(find_reversed(choices)[:, None], n_options + 1 - start, start)
        start = np.where(blank, typical(start), start)
    fitted = (counts > 0) & (~blank | (omit == "own"))
    filled = ~fitted & ~right & (blank | (answers is not None))
    weights = start
    if testlets is None:
        testlets = [] if answers is None else find_testlets(item_scores(start, choices))
    for _ in range(n_iter):
        rests = rest_scores(item_scores(weights, choices), testlets)
        z = np.array([standardise(rest) * (rest.std() > TINY) for rest in rests]).T
        weights = shrink_options(counts, tally(z), start, fitted)
        if monotone and answers is not None:
            weights = make_monotone(weights, counts * fitted, right)
        ceiling = np.where(right & (omit == "wrong"), weights, np.inf).min(axis=1, keepdims=True)
        weights = np.where(filled, np.minimum(typical(weights), ceiling), weights)
    if answers is None:
        totals = [
            standardise(item_scores(table, choices).sum(axis=1)) for table in (start, weights)
        ]
        if totals[0] @ totals[1] < -TINY * len(choices):
            weights = -weights
    return weights
