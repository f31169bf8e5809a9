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

NO_GAP = 0.0, math.nan, math.nan
NO_IMPACT = 1.0, math.nan, math.nan
"""The figures of the group that others are compared with."""

LEAST_PEOPLE = 30
LEAST_SHARE = 0.02
"""A smaller group often has the best or the worst pass rate by luck."""


def impact(sample: Sample, passed: Floats, subgroups: Subgroups) -> pd.DataFrame:
    """How each group scores, and how often it passes."""
    known = subgroups.codes >= 0
    sample, passed = sample.take(known), passed[known]
    members = _members(subgroups)
    sizes = np.bincount(subgroups.codes[known])
    reference, best, level = subgroups.compared_with, subgroups.reference, 0.95
    if best is None:
        best = _best(np.array(members) @ passed / sizes, sizes)
        # The best of several groups is partly lucky, so the limits allow for having picked it.
        level = 1 - 0.05 / max(int(_are_large(sizes).sum()) - 1, 1)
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
    worst = int(np.where(large if large.any() else others, rates, np.inf).argmin())
    return float(rates[worst] / rates[best]), subgroups.labels[worst]


def prediction(sample: Sample, subgroups: Subgroups) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How well the score predicts in each group, and Cleary's tests."""
    sample = sample.take(subgroups.codes >= 0)
    members = _members(subgroups)
    line = basis(np.column_stack([np.ones(len(sample.y)), sample.scores]))
    errors = residuals(sample.y, line)
    rows = {
        label: [*_validity(sample.take(member > 0)), *_mean_residual(sample, line, errors, member)]
        for label, member in zip(subgroups.labels, members, strict=True)
    }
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
    return np.asarray(sizes >= min(max(LEAST_PEOPLE, LEAST_SHARE * sizes.sum()), sizes.max()))


def _best(rates: Floats, sizes: NDArray[np.intp]) -> int:
    return int(np.where(_are_large(sizes), rates, -1).argmax())


def _validity(group: Sample) -> Figure:
    if len(group.y) < 4 or not (np.ptp(group.y) and np.ptp(group.scores)):
        return UNDEFINED
    return around(group.correlation, group.correlation_margin(len(group.y) - 3))


def _d(sample: Sample, member: Floats, other: Floats) -> Figure:
    """Cohen's d, with the variance of Hedges and Olkin."""
    n, m = member.sum(), other.sum()
    a, b = sample.scores @ member / n, sample.scores @ other / m
    first, second = member * (sample.scores - a), other * (sample.scores - b)
    if (squares := first @ first + second @ second) < 1e-12:
        return UNDEFINED
    d = (a - b) / math.sqrt(squares / (n + m - 2))
    error = math.sqrt(1 / n + 1 / m + d * d / (2 * (n + m)))
    half = sample.critical_value(first / n - second / m, n + m - 2) * error
    return d, d - half, d + half


def _ratio(rate: Figure, other: Figure) -> Figure:
    """Limits from the two rates' own (Donner and Zou), which hold even if nobody passes."""
    (a, a_low, a_high), (b, b_low, b_high) = rate, other

    def lower(a: float, a_low: float, b: float, b_high: float) -> float:
        spread = a_low * (2 * a - a_low)
        root = math.sqrt(max((a * b) ** 2 - spread * b_high * (2 * b - b_high), 0))
        return spread / (a * b + root) if a and a_low else 0.0

    if not b:
        return UNDEFINED
    inverse = lower(b, b_low, a, a_high)
    return a / b, lower(a, a_low, b, b_high), 1 / inverse if inverse else math.inf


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
    rows, y = {}, standardised(sample.y)
    for name, simpler, fuller, added in (
        ("slopes", parallel, separate, slopes),
        ("intercepts", line, parallel, members),
    ):
        before, after = residuals(y, simpler), residuals(y, fuller)
        total, unexplained = float(before @ before), float(after @ after)
        df, left, f = fuller.shape[1] - simpler.shape[1], len(y) - fuller.shape[1], math.nan
        if df and left and unexplained > 1e-12:
            f = max(total - unexplained, 0) / df / (unexplained / left)
        if sample.clusters is not None:  # Rao and Scott's first-order correction
            influences = residuals(np.array(added), simpler) * after
            f /= float(np.mean([sample.design_effect(influence) for influence in influences]))
        left = min(left, sample.n_independent - 1)
        rows[name] = f, df, left, fdtrc(df, left, f)
    return frame(rows, "test", ("f", "df", "residual_df", "p"))
