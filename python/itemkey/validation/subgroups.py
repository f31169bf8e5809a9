"""How subgroups differ in their scores, and in what those scores predict."""

import math

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..inputs.subgroups import Subgroups
from .sample import UNDEFINED, Figure, Floats, Sample, around, basis, frame, residuals, standardised

FIGURES = ("d", "pass_rate", "impact_ratio", "validity", "residual")
COLUMNS = tuple(figure + end for figure in FIGURES for end in ("", "_low", "_high"))

LEAST_BEST = (30, 0.02)
"""People, and their share of the sample. A smaller group often has the best pass rate by luck."""


def compare(
    sample: Sample, passed: Floats, subgroups: Subgroups
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each group, and Cleary's tests."""
    known = subgroups.codes >= 0
    sample, passed, codes = sample.take(known), passed[known], subgroups.codes[known]
    sizes = np.bincount(codes)
    reference, best, level = subgroups.compared_with, subgroups.reference, 0.95
    if best is None:
        large = sizes >= min(max(LEAST_BEST[0], LEAST_BEST[1] * len(codes)), sizes.max())
        best = int(np.where(large, np.bincount(codes, passed) / sizes, -1).argmax())
        # The best of several groups is partly lucky, so the limits allow for having picked it.
        level = 1 - 0.05 / max(int(large.sum()) - 1, 1)
    members = [(codes == group).astype(float) for group in range(len(sizes))]
    line = basis(np.column_stack([np.ones(len(codes)), sample.scores]))
    errors = residuals(sample.y, line)
    rates = [sample.rate(passed, own, level) for own in members]
    rows = {}
    for group, (label, own) in enumerate(zip(subgroups.labels, members, strict=True)):
        d = (0, math.nan, math.nan) if group == reference else _d(sample, own, members[reference])
        ratio = (1, math.nan, math.nan) if group == best else _ratio(rates[group], rates[best])
        validity = _validity(sample.take(codes == group))
        residual = _mean_residual(sample, line, errors, own)
        rows[label] = [*d, *sample.rate(passed, own), *ratio, *validity, *residual]
    table = frame(rows, "group", COLUMNS)
    table.insert(0, "n", sizes)
    return table, _cleary(sample, members, line)


def _validity(group: Sample) -> Figure:
    if len(group.y) < 4 or not (np.ptp(group.y) and np.ptp(group.scores)):
        return UNDEFINED
    return around(group.correlation, group.correlation_margin(len(group.y) - 3))


def _d(sample: Sample, own: Floats, other: Floats) -> Figure:
    """Cohen's d, with the variance of Hedges and Olkin."""
    n, m = own.sum(), other.sum()
    a, b = sample.scores @ own / n, sample.scores @ other / m
    first, second = own * (sample.scores - a), other * (sample.scores - b)
    if (squares := first @ first + second @ second) < 1e-12:
        return UNDEFINED
    d = (a - b) / math.sqrt(squares / (n + m - 2))
    error = math.sqrt(1 / n + 1 / m + d * d / (2 * (n + m)))
    half = sample.critical_value(first / n - second / m, n + m - 2) * error
    return d, d - half, d + half


def _ratio(own: Figure, other: Figure) -> Figure:
    """Limits from the two rates' own (Donner and Zou), which hold even if nobody passes."""
    (a, a_low, a_high), (b, b_low, b_high) = own, other

    def lower(a: float, a_low: float, b: float, b_high: float) -> float:
        spread = a_low * (2 * a - a_low)
        root = math.sqrt(max((a * b) ** 2 - spread * b_high * (2 * b - b_high), 0))
        return spread / (a * b + root) if a and a_low else 0.0

    if not b:
        return UNDEFINED
    inverse = lower(b, b_low, a, a_high)
    return a / b, lower(a, a_low, b, b_high), 1 / inverse if inverse else math.inf


def _mean_residual(sample: Sample, line: Floats, errors: Floats, own: Floats) -> Figure:
    """How far the group's criterion lies above the regression line that everyone shares."""
    n = own.sum()
    mean = float(errors @ own / n)
    weights = residuals(own / n, line)
    error = math.sqrt(weights @ weights * (errors @ errors) / max(len(own) - 2, 1))
    half = sample.critical_value(weights * errors, len(own) - 2) * error
    return mean, mean - half, mean + half


def _cleary(sample: Sample, members: list[Floats], line: Floats) -> pd.DataFrame:
    """F tests of one slope for all groups and then, given that, of one intercept."""
    slopes = [own * sample.scores for own in members]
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
