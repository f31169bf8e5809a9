"""What each possible cut would do."""

import math

import numpy as np
import pandas as pd

from ..estimates.sample import TIE_DIGITS, UNDEFINED, Floats
from .people import Cohort
from .subgroups import lowest_ratio

STEPS_IN_AN_SD = 10
"""At least, where scores are not whole. Finer cuts would pass nearly the same people."""
WIDEST_WHOLE = 100
"""An SD. Whole scores that spread further, such as sums of money, are cut like fractions."""
STEP_DIGITS = 6
"""A score within a millionth of a step of a cut falls short of it only by rounding error."""


def cuts_table(
    hired: Cohort, applicants: Cohort | None, least_success: float, in_use: float
) -> pd.DataFrame:
    succeeded = (hired.sample.y >= least_success).astype(float)
    pool = applicants or hired
    step = _step(pool.scores)
    lowest_hired = _steps_below(hired.scores, step).min()
    round_cuts = _steps_below(np.concatenate([pool.scores, hired.scores]), step)
    rows = []
    for cut in np.unique([in_use, *round_cuts]):
        success = hired.sample.rate(succeeded, hired.passed(cut))
        if applicants and cut < min(lowest_hired, in_use):
            success = UNDEFINED  # Nobody so low was ever seen at work.
        row = {"cut": cut, "pass_rate": pool.pass_rate(cut), "n": hired.n_passing(cut)}
        row |= dict(zip(("success_rate", "low", "high"), success, strict=True))
        rows.append(row | _impact(pool, cut))
    return pd.DataFrame(rows).set_index("cut")


def _impact(pool: Cohort, cut: float) -> dict[str, object]:
    """The lowest ratio on any of the variables."""
    if not pool.subgroups:
        return {}
    passed = pool.passed(cut)
    ratios = {name: lowest_ratio(passed, each) for name, each in pool.subgroups.items()}
    name = min(ratios, key=lambda name: np.nan_to_num(ratios[name][0], nan=np.inf))
    ratio, group = ratios[name]
    return {"impact_ratio": ratio, "variable": name, "group": group}


def _step(scores: Floats) -> float:
    """1 for a sum of points, of which only blanks make fractions; otherwise a round number."""
    sd = float(scores.std()) or 1.0
    if np.median(scores % 1) == 0 and sd < WIDEST_WHOLE:
        return 1.0
    widest = sd / STEPS_IN_AN_SD
    power = 10.0 ** math.floor(math.log10(widest))
    return max((n * power for n in (2, 5) if n * power <= widest), default=power)


def _steps_below(scores: Floats, step: float) -> Floats:
    """The highest round cut that each score passes."""
    n_steps = np.floor((scores / step).round(STEP_DIGITS))
    return np.unique((n_steps * step).round(TIE_DIGITS))
