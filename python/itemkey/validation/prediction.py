"""How well the scores predict: expectancies, hits and corrections."""

import math
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import rankdata

from ..errors import InputError, InputWarning
from ..estimates.sample import UNDEFINED, Cut, Figure, Floats, Sample, fisher, frame

LIMITS = "estimate", "low", "high"
FIFTHS = ["top", "second", "middle", "fourth", "bottom"]


def expectancy(sample: Sample, succeeded: Floats, ranked: Floats | None) -> pd.DataFrame:
    """`ranked` holds the scores on any final key, in order. Each band runs down to one of them."""
    scores = sample.ranked if ranked is None else ranked
    cuts = [Cut.of_top(scores, n_fifths / 5) for n_fifths in range(1, 6)]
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
    failed = 1 - succeeded
    rejected = 1 - passed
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
    n_rarer = min(succeeded.sum(), len(succeeded) - succeeded.sum())
    if n_rarer < 2:
        outcome = "succeeded" if succeeded.sum() == 1 else "did not succeed"
        message = f"only one person {outcome}, so there is no AUC: it needs two of each outcome"
        warnings.warn(InputWarning("lone_outcome", message), stacklevel=4)
        return UNDEFINED
    ranks = rankdata(sample.scores)
    influence = np.zeros(len(succeeded))
    variance = 0.0
    # Those who succeeded come last, so the loop ends with their mean, which is the AUC.
    for side, sign in (succeeded == 0, -1), (succeeded == 1, 1):
        n = side.sum()
        share_outscored = (ranks[side] - rankdata(sample.scores[side])) / (~side).sum()
        auc = float(share_outscored.mean())
        variance += share_outscored.var(ddof=1) / n
        influence[side] = sign * (share_outscored - auc) / n
    if not variance:
        return auc, math.nan, math.nan
    half = sample.critical_value(influence, n_rarer - 1) * math.sqrt(variance) / (auc * (1 - auc))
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
    r, r_low, r_high = validity
    u, u_low, u_high = ratio
    z = _case_2(r, u)
    by_ratio = (_case_2(r, u_low) - _case_2(r, u_high)) / 2
    down = math.hypot(_case_2(r_low, u) - z, by_ratio)
    up = math.hypot(_case_2(r_high, u) - z, by_ratio)
    return math.tanh(z), math.tanh(z - down), math.tanh(z + up)


def _case_2(r: float, u: float) -> float:
    """As Fisher's z. `u` is the restricted SD over the unrestricted."""
    return fisher(r / math.sqrt(u * u * (1 - r * r) + r * r))


def sd_ratio(sample: Sample, hired: Floats, applicants: Floats, shrinkage: float) -> Figure:
    """The final key's SD among people like these, over its SD among applicants."""
    if not hired.std():
        raise InputError("too_few", "everyone has the same score, so the range cannot be corrected")
    ratio = shrinkage * float(hired.std(ddof=1) / applicants.std(ddof=1))
    of_hired = _influence_on_log_variance(sample.scores)
    of_applicants = _influence_on_log_variance(applicants)
    variance = of_hired.var() / len(of_hired) + of_applicants.var() / len(of_applicants)
    # The log of an SD is half that of a variance.
    half = sample.critical_value(of_hired, math.inf) * math.sqrt(variance) / 2
    return ratio, ratio * math.exp(-half), ratio * math.exp(half)


def _influence_on_log_variance(scores: Floats) -> Floats:
    return np.asarray((scores - scores.mean()) ** 2 / scores.var() - 1)
