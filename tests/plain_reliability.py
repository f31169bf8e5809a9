"""Testlets and reliability, written for clarity: the definitions that the core must match."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from tests.plain import TINY, Floats

Testlets = Sequence[Sequence[int]]


def residual_correlations(scores: Floats) -> Floats:
    """After a quadratic in the total, with a diagonal of 0."""
    total = scores.sum(axis=1) - scores.sum(axis=1).mean()
    quadratic = np.vander(total, 3)
    residuals = scores - quadratic @ np.linalg.lstsq(quadratic, scores)[0]
    is_left = residuals.var(axis=0) > TINY * scores.var(axis=0)
    units = residuals / np.where(is_left, np.linalg.norm(residuals, axis=0), np.inf)
    return units.T @ units * (1 - np.eye(scores.shape[1]))


def find_testlets(scores: Floats) -> list[list[int]]:
    """Small clusters of items whose residuals agree, and that stand apart from the other items."""
    varying = np.flatnonzero(np.ptp(scores, axis=0) > 0)
    n_people, n_items = len(scores), len(varying)
    if n_items < 6 or np.ptp(scores.sum(axis=1)) == 0:
        return []
    correlations = residual_correlations(scores[:, varying])
    mean = correlations.sum() / (n_items * (n_items - 1))
    links = (correlations - mean) * (1 - np.eye(n_items))

    def outside(members: list[int]) -> Floats:
        return np.where(np.isin(range(n_items), members), -np.inf, links[members].mean(axis=0))

    clusters = {}
    for seed in range(n_items):
        members = [seed]
        for size in range(2, min(6, (n_items - 1) // 2) + 1):
            members = [*members, outside(members).argmax()]
            inside = links[np.ix_(members, members)].sum(axis=1) / (size - 1)
            link = inside.mean()
            least = max(0.1, 5 / np.sqrt(n_people * size * (size - 1) / 2), -mean)
            if link > least and inside.min() > 0.5 * link and outside(members).max() < 0.4 * link:
                clusters[seed] = size, link, sorted(varying[members].tolist())
    testlets: list[list[int]] = []
    for *_, cluster in sorted(clusters.values(), reverse=True):
        if not any(set(cluster) & set(testlet) for testlet in testlets):
            testlets.append(cluster)
    return sorted(testlets)


def question_scores(scores: Floats, testlets: Testlets = ()) -> Floats:
    """A column for each testlet, and for each item that stands alone."""
    within = [item for testlet in testlets for item in testlet]
    alone = [[item] for item in range(scores.shape[1]) if item not in within]
    return np.column_stack([scores[:, items].sum(axis=1) for items in sorted([*testlets, *alone])])


def concentration(questions: Floats) -> float:
    """The sum of the squared shares of the true score, by Gilmer and Feldt's equations."""
    covariances = np.cov(questions.T)
    with_rest = (covariances.sum(axis=1) - covariances.diagonal()).clip(0)
    shares = np.full(len(with_rest), 1 / len(with_rest))
    for _ in range(30 if with_rest.any() else 0):
        shares = with_rest / (1 - shares.clip(max=0.5))
        shares /= shares.sum()
    return min(shares @ shares, 0.5)


def error_variance(questions: Floats, concentration: float) -> float:
    within, total = questions.var(axis=0).sum(), questions.sum(axis=1).var()
    return total - (total - within) / (1 - concentration)


def gilmer_feldt(questions: Floats) -> float:
    return 1 - error_variance(questions, concentration(questions)) / questions.sum(axis=1).var()


def omega(scores: Floats) -> float:
    """From the one factor that best fits the correlations between items."""
    correlations, pairs = np.corrcoef(scores.T), np.triu_indices(scores.shape[1], 1)

    def misfit(loadings: Floats) -> Floats:
        return (correlations - np.outer(loadings, loadings))[pairs]

    start = np.linalg.eigh(correlations)[1][:, -1]
    loadings = least_squares(misfit, start, bounds=(-1, 1), ftol=1e-15, xtol=1e-15, gtol=1e-15).x
    return 1 - scores.var(axis=0) @ (1 - loadings**2) / scores.sum(axis=1).var()
