"""Rivals for the everyday jobs, as a NumPy expert would write them: no checks unless one is named.

Blanks are filled once, with the whole sample's means, so these do less than itemkey.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benches import tuned
from benches.tuned import F32

LETTERS = "-ABCD"


def filled(ratings: NDArray | pd.DataFrame) -> NDArray:
    values = np.array(ratings, dtype=F32)
    blank = np.isnan(values)
    values[blank] = 0
    values += blank * (values.sum(axis=0) / (len(values) - blank.sum(axis=0))).astype(F32)
    return values


def codes(letters: pd.DataFrame) -> NDArray:
    found = np.empty(letters.shape, np.uint8, order="F")
    for place, item in enumerate(letters):
        index, options = pd.factorize(letters[item])
        found[:, place] = np.array([LETTERS.index(option) for option in options], np.uint8)[index]
    return found


def score_bytes(ratings: NDArray, weights: NDArray) -> NDArray:
    starts = range(0, len(ratings), 2048)
    return np.concatenate([ratings[at : at + 2048].astype(F32) @ weights for at in starts])


def score_frame(frame: pd.DataFrame, items: list[str], weights: NDArray, fills: NDArray) -> NDArray:
    """It checks the ratings' range."""
    values = frame[items].to_numpy()
    values = np.where(np.isnan(values), fills, values)
    assert values.min() >= 1
    assert values.max() <= 5
    return values @ weights


def score_options(choices: NDArray, table: NDArray) -> NDArray:
    scores = np.zeros(len(choices))
    for item, weights in enumerate(table):
        scores += weights.take(choices[:, item])
    return scores


def score_scales(frame: pd.DataFrame, members: NDArray) -> NDArray:
    """Prorated totals. `members` is items by scales."""
    values = frame.to_numpy()
    given = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(given, values, 0) @ members * members.sum(axis=0) / (given @ members)


def scale_reliabilities(frame: pd.DataFrame, members: NDArray) -> NDArray:
    """Each scale's alpha, then its split-half correlation, and then the scales' correlations."""
    values = filled(frame)
    values -= values.mean(axis=0)
    first = members * np.isin(members.cumsum(axis=0) % 4, (0, 1))
    totals, half = values @ members, values @ first
    other, sizes = totals - half, members.sum(axis=0)
    spread = np.einsum("ij,ij->j", values, values) @ members / (totals * totals).sum(axis=0)
    halves = (half * other).sum(axis=0) / np.sqrt((half**2).sum(axis=0) * (other**2).sum(axis=0))
    return np.vstack([sizes / (sizes - 1) * (1 - spread), halves, np.corrcoef(totals.T)])


def partialled(items: NDArray, criterion: NDArray, covariates: NDArray) -> tuple[NDArray, NDArray]:
    basis = np.linalg.qr(np.c_[np.ones(len(items)), covariates])[0].astype(F32)
    return items - basis @ (basis.T @ items), criterion - basis @ (basis.T @ criterion)


def null_formulas(items: NDArray, criterion: NDArray, n_items: int, n_shuffles: int) -> NDArray:
    """Formula 1 for the most valid items, on three splits, with one product for all shuffles."""
    rng, n = np.random.default_rng(0), len(items)
    items = items - items.mean(axis=0)
    targets = np.tile((criterion - criterion.mean()).astype(F32), (n_shuffles, 1))
    targets = rng.permuted(targets, axis=1)
    gram, products, squares = items.T @ items, targets @ items, np.vecdot(targets, targets)
    validity = overlap = 0
    for _ in range(3):
        parts, keys, grams = rng.permutation(n) % 3, [], []
        for part in range(3):
            x, y = items[parts == part], targets[:, parts == part]
            x_sum, y_sum, inside, outside = x.sum(0), y.sum(1), F32(len(x)), F32(n - len(x))
            xx, xy = x.T @ x, y @ x
            grams.append(xx - np.outer(x_sum, x_sum) / inside)
            covariance = xy - np.outer(y_sum, x_sum) / inside
            keys.append(key := tuned._select(np.diag(grams[-1]), covariance, None, n_items, 1))
            gain = np.vecdot(key, products - xy - np.outer(y_sum, x_sum) / outside)
            spread = np.vecdot(key @ (gram - xx - np.outer(x_sum, x_sum) / outside), key)
            validity += gain / np.sqrt(spread * (squares - np.vecdot(y, y) - y_sum**2 / outside))
        for part in range(3):
            a, b = keys[part - 1], keys[part - 2]
            with_a, with_b = a @ grams[part], b @ grams[part]
            overlap += np.vecdot(with_a, b) / np.sqrt(np.vecdot(with_a, a) * np.vecdot(with_b, b))
    return validity / 3 / np.sqrt(3 + 2 * np.maximum(overlap / 3, 0))


def _most_reliable(gram: NDArray, n_items: int) -> NDArray:
    """Signs by forward search for alpha, and one round of exchanges."""
    variances, (signs, overlap) = np.diag(gram), np.zeros((2, len(gram)))

    def add() -> int:
        spread = signs @ overlap + variances + 2 * np.abs(overlap)
        item = np.where(signs == 0, (np.abs(signs) @ variances + variances) / spread, 9).argmin()
        signs[item] = np.copysign(1, overlap[item])
        overlap[:] += signs[item] * gram[item]
        return item

    for item in [add() for _ in range(n_items)]:
        overlap -= signs[item] * gram[item]
        signs[item] = 0
        add()
    return signs


def short_form_folds(items: NDArray, n_items: int) -> float:
    """The mean alpha in ten folds, each with items chosen from the other nine."""
    items = items - items.mean(axis=0)
    gram, alphas = (items.T @ items).astype(float), []
    for fold in range(10):
        held = items[fold::10].T @ items[fold::10]
        signs = _most_reliable(gram - held, n_items)
        alphas.append(1 - np.abs(signs) @ np.diag(held) / (signs @ held @ signs))
    return float(np.mean(alphas) * n_items / (n_items - 1))


def option_ridge_folds(ratings: NDArray, criterion: NDArray, n_repeats: int) -> float:
    """A ridge on option indicators with a fixed penalty, in thirds and then in ten folds."""
    choices, rng = np.nan_to_num(ratings).astype(np.uint8), np.random.default_rng(0)
    hot = (choices[..., None] == np.arange(2, 6, dtype=np.uint8)).reshape(len(choices), -1)
    hot = hot.astype(F32)
    hot -= hot.mean(axis=0)
    target, penalty = (
        (criterion - criterion.mean()).astype(F32),
        100 * np.eye(hot.shape[1], dtype=F32),
    )
    for _ in range(n_repeats):
        parts = rng.permutation(len(hot)) % 3
        for part in range(3):
            x = hot[parts == part]
            hot @ np.linalg.solve(x.T @ x + penalty, x.T @ target[parts == part])
    gram, products, scores = hot.T @ hot + penalty, hot.T @ target, np.empty_like(target)
    for fold in range(10):
        x = hot[fold::10]
        scores[fold::10] = x @ np.linalg.solve(gram - x.T @ x, products - x.T @ target[fold::10])
    return float(np.corrcoef(scores, target)[0, 1])


def item_analysis(choices: NDArray, answers: NDArray, focal: NDArray) -> NDArray:
    """Each item's item-rest r and Mantel-Haenszel delta, after its options' means and traces."""
    n_people, n_items = choices.shape
    right = (choices == answers).astype(F32)
    total, hot = right.sum(axis=1), tuned._one_hot(choices, 4).reshape(-1, n_people)
    levels = (total[:, None] == np.arange(n_items + 1)).astype(F32)
    hot @ total, hot @ levels
    variances, products = right.var(axis=0), (total - total.mean()) @ right / n_people
    rest = (products - variances) / np.sqrt(variances * (total.var() + variances - 2 * products))
    others, members = levels * ~focal[:, None], levels * focal[:, None]
    a, c, n_others, n_members = (
        right.T @ others,
        right.T @ members,
        others.sum(axis=0),
        members.sum(axis=0),
    )
    sizes = np.maximum(n_others + n_members, 1)
    odds = (a * (n_members - c) / sizes).sum(axis=1) / ((n_others - a) * c / sizes).sum(axis=1)
    return np.array([rest, -2.35 * np.log(odds)])
