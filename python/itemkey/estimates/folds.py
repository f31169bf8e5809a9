"""What the ten cross-validation keys show that the held-out scores alone do not."""

import math

import numpy as np
from numpy.typing import NDArray

from .sample import Floats, residuals


class Folds:
    def __init__(self, folds: list[tuple[Floats, NDArray[np.bool_]]]) -> None:
        """For each key: everyone's z-score by it, and who did not help to build it.

        A finished key is one fold, which holds everyone out.
        """
        self._folds = folds
        unseen = float(np.concatenate([scores[held] for scores, held in folds]).var())
        # Each key's variance is 1 among everyone.
        seen = (len(folds) - unseen) / (len(folds) - 1) if len(folds) > 1 else unseen
        self.shrinkage = math.sqrt(unseen / seen) if seen > 0 else 1.0
        """The scores' SD among new people, over their SD among those who built the key."""

    def partialled(self, people: NDArray[np.bool_], covariates: Floats) -> Floats:
        """Held-out scores, less what orthonormal `covariates` explain of each one's own key.

        A key leans away from the fold that it lacks. One regression for all ten keys would leave
        that in, and hide much of the gain over any covariate that overlaps the items.
        """
        left = np.empty(len(covariates))
        for scores, held in self._folds:
            scores = scores[people]
            unseen = np.flatnonzero(held[people])
            # A model that memorises its builders shows more lean among them than it has elsewhere.
            # The root is empirical: it suited linear keys and exact interpolation alike.
            slopes = math.sqrt(min(self.shrinkage, 1)) * (scores @ covariates)
            left[unseen] = scores[unseen] - covariates[unseen] @ slopes
        return residuals(left, covariates)
