"""Which ratings are worded the other way round, where a whole sample leaves no doubt."""

import numpy as np

from .. import _core
from ..inputs.variables import Floats
from .codebook import Codebook
from .items import Items

LEAST_LOADING = 0.2
"""An item that loads less has too little to do with the scale to have a direction on it."""
STANDARD_ERRORS = 3
"""By which a loading must also stand from 0."""
ENOUGH = 20_000
"""People, beyond whom a sample of them will do."""
ONE_SCALE = 0.8
"""The share of the ratings that must load clearly, for them to have directions at all."""
DOMINANCE = 3
"""How many times further the first eigenvalue must stand above 1 than the second does."""


def with_directions(items: Items) -> Codebook:
    """The codebook, with 1 or -1 for each rating that clearly loads on the first component.

    A direction in a codebook is taken as known. One that rested on chance would flatter every
    reliability, so doubtful ones are left for each fit to find among its own people.
    """
    codebook = items.codebook
    table = items.table
    directions = codebook.each("direction", 0)
    rated = {i: s for i, s in codebook.known("scale").items() if s[1] - s[0] <= _core.REACH}
    if len(rated) < 3:
        return codebook
    ratings = table.floats(np.s_[:: table.n_people // ENOUGH + 1, list(rated)])
    lows = np.array([low for low, _ in rated.values()])
    points = np.rint(ratings - lows).clip(0, _core.REACH)
    choices = _core.Packed(points, [], False, None).choices(None)
    assert choices is not None
    codes = [list(range(1, _core.REACH + 2))] * len(rated)
    loadings = np.array(choices.loadings(codes, [directions[item] for item in rated]))
    chance = STANDARD_ERRORS / max(choices.n_answering, 1) ** 0.5
    clear = np.abs(loadings) > max(LEAST_LOADING, chance)
    if clear.mean() >= ONE_SCALE and _has_one_trait(ratings):
        for item, sign in zip(rated, np.where(clear, np.sign(loadings), 0).tolist(), strict=True):
            directions[item] = directions[item] or int(sign)
    return codebook.amended(direction=directions)


def _has_one_trait(ratings: Floats) -> bool:
    """Several traits share a first component too, but it does not say which end of each is high."""
    from scipy.sparse.linalg import svds  # Slow to import, and scoring needs none.

    means = np.nansum(ratings, axis=0) / np.maximum((~np.isnan(ratings)).sum(axis=0), 1)
    centred = np.nan_to_num(ratings - means, copy=False)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
    start = np.random.default_rng(0).normal(size=min(centred.shape))
    second, first = np.sort(svds(centred, 2, v0=start, return_singular_vectors=False)) ** 2 - 1
    return bool(first > DOMINANCE * second)
