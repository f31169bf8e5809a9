"""How often a pass or a fail would be the same on a parallel test, and how often it is right."""

import math
from typing import NamedTuple

from scipy.special import ndtri, owens_t

from ..keys.issuing import reaches
from ..keys.norms import Norms
from ..keys.prorating import Floats


class Decisions(NamedTuple):
    cut: float | None = None
    pass_rate: float | None = None
    decision_consistency: float | None = None
    decision_accuracy: float | None = None


def decisions_at(cut: float, scores: Floats, reliability: float, norms: Norms | None) -> Decisions:
    """Two sittings' scores, and the true score, are taken to be normal on some scale."""
    pass_rate = float(reaches(scores, cut, "score", norms).mean())
    reliability = min(max(reliability, 0), 1)

    def agreement(r: float) -> float:
        """The chance that two normal scores which correlate `r` fall on one side of the cut."""
        return float(1 - 4 * owens_t(ndtri(pass_rate), math.sqrt((1 - r) / (1 + r))))

    # A score correlates with a parallel one by the reliability, and with the true one by its root.
    return Decisions(float(cut), pass_rate, agreement(reliability), agreement(reliability**0.5))
