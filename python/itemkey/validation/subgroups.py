"""How subgroups differ in their scores, and in what those scores predict."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from ..estimates.sample import (
    UNDEFINED,
    Figure,
    Floats,
    Sample,
    around,
    basis,
    frame,
    residuals,
    standardised,
)
from ..inputs.labels import fold
from ..inputs.subgroups import Subgroups

ENDS = "", "_low", "_high"
IMPACT = tuple(figure + end for figure in ("d", "pass_rate", "impact_ratio") for end in ENDS)
PREDICTION = tuple(figure + end for figure in ("validity", "residual") for end in ENDS)

LEVEL = 0.95
NEGLIGIBLE = 1e-12
"""A sum of squares of z-scores that is only rounding error."""
LEAST_FOR_VALIDITY = 4
"""People. The variance of Fisher's z is 1 / (n - 3)."""

NO_GAP = 0.0, math.nan, math.nan
NO_IMPACT = 1.0, math.nan, math.nan
"""The figures of the group that others are compared with."""

LEAST_PEOPLE = 30
LEAST_SHARE = 0.02
"""A smaller group often has the best or the worst pass rate by luck."""


def impact(sample: Sample, passed: Floats, subgroups: Subgroups) -> pd.DataFrame:
    """How each group scores, and how often it passes."""
    known = subgroups.codes >= 0
    sample = sample.take(known)
    passed = passed[known]
    members = _members(subgroups)
    sizes = np.bincount(subgroups.codes[known])
    reference = subgroups.compared_with
    best = subgroups.reference
    level = LEVEL
    if best is None:
        best = _best(np.array(members) @ passed / sizes, sizes)
        # The best of several groups is partly lucky, so the limits allow for having picked it.
        n_rivals = max(int(_are_large(sizes).sum()) - 1, 1)
        level = 1 - (1 - LEVEL) / n_rivals
    rates = [sample.rate(passed, member, level) for member in members]
    rows = {}
    for group, (label, member) in enumerate(zip(subgroups.labels, members, strict=True)):
        d = NO_GAP if group == reference else _d(sample, member, members[reference])
        ratio = NO_IMPACT if group == best else _ratio(rates[group], rates[best])
        rows[label] = [*d, *sample.rate(passed, member), *ratio]
    return _counted(frame(rows, "group", IMPACT), sizes)


def lowest_ratio(passed: Floats, subgroups: Subgroups) -> tuple[float, object]:
    """The least impact ratio and whose it is. Small groups count only if there is no other."""
    known = subgroups.codes >= 0
    sizes = np.bincount(subgroups.codes[known])
    rates = np.bincount(subgroups.codes[known], passed[known]) / sizes
    best = _best(rates, sizes) if subgroups.reference is None else subgroups.reference
    if not rates[best]:
        return math.nan, None
    others = np.arange(len(sizes)) != best
    large = others & _are_large(sizes)
    compared = large if large.any() else others
    worst = int(np.where(compared, rates, np.inf).argmin())
    return float(rates[worst] / rates[best]), subgroups.labels[worst]


def prediction(sample: Sample, subgroups: Subgroups) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How well the score predicts in each group, and Cleary's tests."""
    sample = sample.take(subgroups.codes >= 0)
    members = _members(subgroups)
    line = basis(np.column_stack([np.ones(len(sample.y)), sample.scores]))
    errors = residuals(sample.y, line)
    rows = {}
    for label, member in zip(subgroups.labels, members, strict=True):
        validity = _validity(sample.take(member > 0))
        rows[label] = [*validity, *_mean_residual(sample, line, errors, member)]
    table = _counted(frame(rows, "group", PREDICTION), np.sum(members, axis=1, dtype=int))
    return table, _cleary(sample, members, line)


def joined(
    predicted: pd.DataFrame, impact: pd.DataFrame | None, of_applicants: bool
) -> pd.DataFrame:
    """The two tables as one. A group of which nobody was hired still has its impact shown."""
    counts = ["n", "n_applicants"] if of_applicants else ["n"]
    table = predicted
    if impact is not None:
        spellings = {fold(label): label for label in predicted.index}
        impact = impact.rename(
            index=lambda label: spellings.get(fold(label), label), columns={"n": "n_applicants"}
        )
        table = pd.concat([predicted, impact], axis=1)
    table = table.reindex(columns=[*counts, *IMPACT, *PREDICTION])
    return table.assign(**{name: table[name].fillna(0).astype(int) for name in counts})


def _members(subgroups: Subgroups) -> list[Floats]:
    """For each group, 1 for its members and 0 for the rest of those whose group is known."""
    codes = subgroups.codes[subgroups.codes >= 0]
    return [(codes == group).astype(float) for group in range(len(subgroups.labels))]


def _counted(table: pd.DataFrame, sizes: NDArray[np.intp]) -> pd.DataFrame:
    table.insert(0, "n", sizes)
    return table


def _are_large(sizes: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The largest group always counts, however small it is."""
    least = max(LEAST_PEOPLE, LEAST_SHARE * sizes.sum())
    return np.asarray(sizes >= min(least, sizes.max()))


def _best(rates: Floats, sizes: NDArray[np.intp]) -> int:
    return int(np.where(_are_large(sizes), rates, -1).argmax())


def _validity(group: Sample) -> Figure:
    if len(group.y) < LEAST_FOR_VALIDITY or not (np.ptp(group.y) and np.ptp(group.scores)):
        return UNDEFINED
    return around(group.correlation, group.correlation_margin(len(group.y) - 3))


def _d(sample: Sample, member: Floats, other: Floats) -> Figure:
    """Cohen's d, with the variance of Hedges and Olkin."""
    n = member.sum()
    n_other = other.sum()
    mean = sample.scores @ member / n
    other_mean = sample.scores @ other / n_other
    deviations = member * (sample.scores - mean)
    other_deviations = other * (sample.scores - other_mean)
    squares = deviations @ deviations + other_deviations @ other_deviations
    if squares < NEGLIGIBLE:
        return UNDEFINED
    df = n + n_other - 2
    d = (mean - other_mean) / math.sqrt(squares / df)
    error = math.sqrt(1 / n + 1 / n_other + d * d / (2 * (n + n_other)))
    half = sample.critical_value(deviations / n - other_deviations / n_other, df) * error
    return d, d - half, d + half


def _ratio(rate: Figure, other: Figure) -> Figure:
    """Limits from those of the two rates (Donner and Zou), which hold even if nobody passes."""
    if not other[0]:
        return UNDEFINED
    inverse = _lower_limit(other, rate)
    return rate[0] / other[0], _lower_limit(rate, other), 1 / inverse if inverse else math.inf


def _lower_limit(numerator: Figure, denominator: Figure) -> float:
    a, a_low, _ = numerator
    b, _, b_high = denominator
    if not (a and a_low):
        return 0.0
    spread = a_low * (2 * a - a_low)
    root = math.sqrt(max((a * b) ** 2 - spread * b_high * (2 * b - b_high), 0))
    return spread / (a * b + root)


def _mean_residual(sample: Sample, line: Floats, errors: Floats, member: Floats) -> Figure:
    """How far the group's criterion lies above the regression line that everyone shares."""
    n = member.sum()
    mean = float(errors @ member / n)
    weights = residuals(member / n, line)
    error = math.sqrt(weights @ weights * (errors @ errors) / max(len(member) - 2, 1))
    half = sample.critical_value(weights * errors, len(member) - 2) * error
    return mean, mean - half, mean + half


def _cleary(sample: Sample, members: list[Floats], line: Floats) -> pd.DataFrame:
    """F tests of one slope for all groups and then, given that, of one intercept."""
    slopes = [member * sample.scores for member in members]
    parallel = basis(np.column_stack([*members, sample.scores]))
    separate = basis(np.column_stack([*members, *slopes]))
    rows = {
        "slopes": _f_test(sample, parallel, separate, slopes),
        "intercepts": _f_test(sample, line, parallel, members),
    }
    return frame(rows, "test", ("f", "df", "residual_df", "p"))


def _f_test(sample: Sample, simpler: Floats, fuller: Floats, added: list[Floats]) -> list[float]:
    """Of two nested regressions, given as bases. `added` are the fuller one's further terms."""
    y = standardised(sample.y)
    before = residuals(y, simpler)
    after = residuals(y, fuller)
    unexplained = float(after @ after)
    explained = max(float(before @ before) - unexplained, 0)
    df = fuller.shape[1] - simpler.shape[1]
    residual_df = len(y) - fuller.shape[1]
    f = math.nan
    if df and residual_df and unexplained > NEGLIGIBLE:
        f = explained / df / (unexplained / residual_df)
    if sample.clusters is not None:  # Rao and Scott's first-order correction
        influences = residuals(np.array(added), simpler) * after
        f /= float(np.mean([sample.design_effect(influence) for influence in influences]))
    residual_df = min(residual_df, sample.n_independent - 1)
    return [f, df, residual_df, fdtrc(df, residual_df, f)]
