"""How well the scores predict: expectancies, hits and corrections."""

import math
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import rankdata

from ..errors import InputWarning
from ..estimates.sample import UNDEFINED, Cut, Figure, Floats, Sample, fisher, frame

LIMITS = "estimate", "low", "high"
FIFTHS = ["top", "second", "middle", "fourth", "bottom"]


def expectancy(sample: Sample, succeeded: Floats, ranked: Floats | None) -> pd.DataFrame:
    """`ranked` holds any final key's own scores, in order. Each band runs down to one of them."""
    cuts = [Cut.of_top(sample.ranked if ranked is None else ranked, n / 5) for n in range(1, 6)]
    rows = {}
    for name, cut in zip(FIFTHS, cuts, strict=True):
        # Where one score fills a whole fifth, that fifth repeats the band above.
        above = max((each.pass_rate for each in cuts if each.score > cut.score), default=0)
        band = sample.top(cut.pass_rate) - sample.top(above)
        rows[name] = [sample.y @ band / band.sum(), *sample.rate(succeeded, band), *cut]
    columns = "mean_criterion", "success_rate", "low", "high", "lowest_score", "pass_rate"
    table = frame(rows, "fifth", columns)
    return table.drop(columns="lowest_score") if ranked is None else table


def classification(sample: Sample, succeeded: Floats, passed: Floats) -> pd.DataFrame:
    failed, rejected = 1 - succeeded, 1 - passed
    rows = {
        "auc": _auc(sample, succeeded),
        "hit_rate": sample.rate(passed * succeeded + rejected * failed, np.ones(len(passed))),
        "sensitivity": sample.rate(passed, succeeded),
        "specificity": sample.rate(rejected, failed),
        "positive_predictive_value": sample.rate(succeeded, passed),
        "negative_predictive_value": sample.rate(failed, rejected),
    }
    return frame(rows, "figure", LIMITS)


def _auc(sample: Sample, succeeded: Floats) -> Figure:
    """With DeLong's variance, on the logit scale."""
    ranks, influence, variance = rankdata(sample.scores), np.zeros(len(succeeded)), 0.0
    if (fewer := min(succeeded.sum(), len(succeeded) - succeeded.sum())) < 2:
        outcome = "succeeded" if succeeded.sum() == 1 else "did not succeed"
        message = f"only one person {outcome}, so there is no AUC: it needs two of each outcome"
        warnings.warn(InputWarning("lone_outcome", message), stacklevel=4)
        return UNDEFINED
    for side in succeeded == 0, succeeded == 1:
        beaten, n = (ranks[side] - rankdata(sample.scores[side])) / (~side).sum(), side.sum()
        auc, variance = float(beaten.mean()), variance + beaten.var(ddof=1) / n
        influence[side] = (beaten - auc) / n * (2 * succeeded[side] - 1)
    if not variance:
        return auc, math.nan, math.nan
    half = sample.critical_value(influence, fewer - 1) * math.sqrt(variance) / (auc * (1 - auc))
    return auc, expit(logit(auc) - half), expit(logit(auc) + half)


def corrected(validity: Figure, reliability: float | None, ratio: Figure | None) -> pd.DataFrame:
    """`reliability` is the criterion's in this sample, so it comes before the range."""
    rows = {"uncorrected": validity}
    if reliability is not None:
        rows["criterion unreliability"] = _disattenuated(validity, reliability)
    if ratio is not None:
        rows["range restriction"] = _unrestricted(validity, ratio)
        if reliability is not None:
            rows["both"] = _unrestricted(rows["criterion unreliability"], ratio)
    return frame(rows, "correction", LIMITS)


def _disattenuated(validity: Figure, reliability: float) -> Figure:
    r, low, high = (each / math.sqrt(reliability) for each in validity)
    if abs(r) <= 1:
        return r, max(low, -1), min(high, 1)
    message = (
        f"a validity of {validity[0]:.2f} needs a criterion whose reliability is at least "
        f"{validity[0] ** 2:.2f}, not {reliability:g}, so it cannot be corrected: check that figure"
    )
    warnings.warn(InputWarning("impossible_correction", message), stacklevel=4)
    return UNDEFINED


def _unrestricted(validity: Figure, ratio: Figure) -> Figure:
    """Thorndike's Case II. The limits add the errors of the validity and of the SDs' ratio."""

    def case_2(r: float, u: float) -> float:
        return fisher(r / math.sqrt(u * u * (1 - r * r) + r * r))

    z = case_2(validity[0], ratio[0])
    by_ratio = (case_2(validity[0], ratio[1]) - case_2(validity[0], ratio[2])) / 2
    down, up = (math.hypot(case_2(end, ratio[0]) - z, by_ratio) for end in validity[1:])
    return math.tanh(z), math.tanh(z - down), math.tanh(z + up)


def sd_ratio(sample: Sample, hired: Floats, applicants: Floats, shrinkage: float) -> Figure:
    """The final key's SD among people like these, over its SD among applicants."""
    if not hired.std():
        raise ValueError("everyone has the same score, so the range cannot be corrected")
    ratio = shrinkage * float(hired.std(ddof=1) / applicants.std(ddof=1))
    squares = [(s - s.mean()) ** 2 / s.var() - 1 for s in (sample.scores, applicants)]
    error = math.sqrt(sum(s.var() / len(s) for s in squares)) / 2
    half = sample.critical_value(squares[0], math.inf) * error
    return ratio, ratio * math.exp(-half), ratio * math.exp(half)
