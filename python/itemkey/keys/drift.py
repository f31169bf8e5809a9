"""Finding the common items that work differently in two tests, as a leaked one does."""

import warnings
from collections.abc import Hashable, Sequence
from statistics import NormalDist

import numpy as np

from .._arguments import listing
from ..errors import Argument, InputError, InputWarning
from .equating import Drift
from .prorating import Floats

FALSE_ALARMS = 0.05
"""The chance, at most, of flagging any item of a test on which none has drifted."""
LEAST_DRIFT = 0.15
"""In the item's SDs: at most .075 in the share who are right. Large groups show slighter ones."""
MOST_TYPICAL_DRIFT = 0.2
"""A median. Unrelated questions mostly pass it, and very unlike groups on the same ones do not."""


def find_drifts(
    items: Sequence[Hashable], scores: Floats, base_scores: Floats, loadings: Floats
) -> list[Drift]:
    """Each item's mean should move by its share of the other common items' move. The item that
    most plainly does not is set aside, and the rest are judged again. Shares follow the
    `loadings`, which are covariances with the rest score."""
    move = scores.mean(axis=0) - base_scores.mean(axis=0)
    covariances = [np.cov(each, rowvar=False) for each in (scores, base_scores)]
    sampling = covariances[0] / len(scores) + covariances[1] / len(base_scores)
    within = np.mean(covariances, axis=0)
    sds = np.sqrt(within.diagonal())
    # As in an analysis of covariance, the loadings' error counts as the groups lie further apart.
    share = len(scores) / (len(scores) + len(base_scores))
    sampling *= 1 + share * (1 - share) * move.sum() ** 2 / (within.sum() or 1)
    critical = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / len(items))
    is_kept = np.ones(len(items), bool)
    while True:
        others = is_kept & ~np.eye(len(items), dtype=bool)
        contrasts = np.eye(len(items)) - _ratio(loadings, others @ loadings)[:, None] * others
        errors = np.sqrt(np.sum(contrasts @ sampling * contrasts, axis=1).clip(0))
        drift = _ratio(contrasts @ move, sds)
        z = _ratio(contrasts @ move, errors)
        is_suspect = is_kept & (np.abs(z) > critical) & (np.abs(drift) > LEAST_DRIFT)
        if not is_suspect.any():
            break
        is_kept[np.argmax(np.where(is_suspect, np.abs(z), 0))] = False
    names = [item if type(item) is int else str(item) for item in items]
    return list(map(Drift, names, drift.tolist(), z.tolist(), (~is_kept).tolist()))


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 0))


def check_drifts(common: Sequence[Drift]) -> list[bool]:
    """Refuses a link whose items differ in general. Returns which items stay in the anchor."""
    drifted = [each.item for each in common if each.drifted]
    is_general = np.median([abs(each.drift) for each in common]) > MOST_TYPICAL_DRIFT
    if 2 * len(drifted) > len(common) or (len(drifted) > 1 and is_general):
        raise InputError(
            "drift",
            f"the {len(common)} common items work differently in the two tests, above all "
            f"{listing(drifted)}; if different questions share a name, list those that really "
            "are common with ",
            Argument("common"),
        )
    if drifted:
        message = f"common items {listing(drifted)} have drifted, and were left out of the link"
        warnings.warn(InputWarning("drift", message, item=drifted[0]), stacklevel=4)
    return [not each.drifted for each in common]
