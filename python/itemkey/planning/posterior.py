"""The populations that a pilot could have come from, as draws from a posterior.

As in shrunk selection, the criterion's slopes are a ridge, for what many items share, plus a few
single effects. The selector needs only their mean. A plan needs their spread too, because what a
pilot could not find, a larger sample will. docs/methods.md gives the priors.
"""

from collections.abc import Iterator

import numpy as np

from ..synthetic.base import Floats

_NULL_CHANCE = 0.2
"""That the ridge explains nothing. Otherwise every R squared is as likely."""
_TILT = 0.25
"""The slopes' variance along an axis of the items is that axis's own, to this power."""
_N_EFFECTS = 3
_EFFECT_CHANCE = 0.1
_EFFECT_VARIANCE = 0.03

_CORRELATIONS = np.arange(50) / 50
"""The grid for the ridge's multiple correlation."""
_WARM_UP = 20
_THINNING = 3


def draw_validities(
    items: Floats, criterion: Floats, correlations: Floats, rng: np.random.Generator
) -> Iterator[Floats]:
    """Each item's validity in one population after another, by Gibbs sampling.

    The pilot's `items` and `criterion` are standardised, and `correlations` are the population's.
    """
    n_people, n_items = items.shape
    variances, axes = np.linalg.eigh(correlations)
    # Slopes of `root @ z`, for standard normal z, explain a variance of 1 on average.
    root = axes * np.sqrt(variances**_TILT / (variances ** (1 + _TILT)).sum())
    # Along the pilot's own axes, the ridge and the noise are both uncorrelated.
    people_axes, lengths, slope_axes = np.linalg.svd(items @ root, full_matrices=False)
    columns = people_axes.T @ items
    residuals = people_axes.T @ criterion
    off_axes = max(criterion @ criterion - residuals @ residuals, 0)

    odds = _CORRELATIONS**2 / (1 - _CORRELATIONS**2)
    noise_shares = 1 / (1 + odds[:, None] * lengths**2)
    prior = (1 - _NULL_CHANCE) * _CORRELATIONS / _CORRELATIONS.sum()
    prior[0] = _NULL_CHANCE
    log_weights = np.log(prior) + np.log(noise_shares).sum(axis=1) / 2
    column_squares = noise_shares @ columns**2

    effects = np.zeros((_N_EFFECTS, n_items))
    step = 0
    while True:
        squares = noise_shares @ residuals**2 + off_axes
        point = _pick(log_weights - (n_people - 1) / 2 * np.log(squares), rng)
        noise = squares[point] / rng.chisquare(n_people - 1)
        shares = noise_shares[point]
        for effect in effects:
            residuals += columns @ effect
            scores = (shares * residuals) @ columns / noise
            effect[:] = _single_effect(scores, column_squares[point] / noise, rng)
            residuals -= columns @ effect

        step += 1
        if step > _WARM_UP and step % _THINNING == 0:
            # A draw from the prior, moved and narrowed along the axes that the pilot shows.
            ridge = rng.normal(0, np.sqrt(odds[point] * noise), n_items)
            means = odds[point] * lengths * shares * residuals
            ridge += (means + (np.sqrt(shares) - 1) * (slope_axes @ ridge)) @ slope_axes
            slopes = root @ ridge + effects.sum(axis=0)
            covariances = correlations @ slopes
            yield covariances / np.sqrt(slopes @ covariances + noise)


def _single_effect(scores: Floats, information: Floats, rng: np.random.Generator) -> Floats:
    """Slopes that are 0 for every item, or for all but one."""
    precisions = information + 1 / _EFFECT_VARIANCE
    log_factors = (scores**2 / precisions - np.log(precisions * _EFFECT_VARIANCE)) / 2
    log_odds = np.log(_EFFECT_CHANCE / (1 - _EFFECT_CHANCE) / len(scores))
    item = _pick(np.append(log_factors + log_odds, 0), rng)
    slopes = np.zeros(len(scores))
    if item < len(scores):
        slopes[item] = rng.normal(scores[item] / precisions[item], precisions[item] ** -0.5)
    return slopes


def _pick(log_weights: Floats, rng: np.random.Generator) -> int:
    return int(np.argmax(log_weights + rng.gumbel(size=len(log_weights))))
