"""Columns that are no items: row numbers, totals of the others, and copies of the criterion."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from .._arguments import listing
from ..errors import Argument, InputError
from ..inputs.table import Table
from .census import REACH, Census, Floats

ENOUGH = 20
"""People, among whom none of these patterns is an accident."""
MOST_PARTS = 600
"""Among more items than this, only the sum of them all is recognised."""


def check_columns(census: Census, skipped: Collection[int]) -> None:
    """Refuse a row number, a total, or lists of ticks that were read as decimals."""
    table = census.table
    if table.n_people < ENOUGH or not census.whole.any():
        return
    widths = np.where(census.answered, census.high - census.low, 0)
    ratings = np.flatnonzero(census.short & (widths > 0))
    usual = np.median(widths[ratings]) if len(ratings) else 0
    odd = census.answered & (~census.whole | (widths > 1.5 * usual))
    others = [item for item in np.flatnonzero(odd).tolist() if item not in skipped]
    are_few = len(others) <= len(ratings)
    # Whole numbers of a like size are all different only if they were handed out.
    for item in others:
        if (census.whole[item] and widths[item] >= table.n_people - 1) or are_few:
            _check_not_numbering(table, item, bool(census.whole[item]), are_few)
    if others and are_few and len(parts := ratings[~odd[ratings]]) >= 3:
        _check_no_total(table, others, parts.tolist())
    _check_no_ticks(census, skipped)


def _refusal(table: Table, item: int, what: str) -> InputError:
    advice = f"column {table.items([item])} {what}: leave it out"
    otherwise = ", or if it is an item, give ", Argument("check", False)
    return InputError("not_an_item", advice, *otherwise, item=table.name(item))


def _check_not_numbering(table: Table, item: int, whole: bool, among_ratings: bool) -> None:
    first = table.floats(np.s_[:2000, item])
    steps = np.diff(first)
    in_order = len(first) >= 30 and among_ratings and ((steps > 0).all() or (steps < 0).all())
    crowded = whole and len(first) ** 2 > ENOUGH * np.ptp(first)
    if in_order or (crowded and len(np.unique(first)) == len(first)):
        raise _refusal(table, item, "looks like a row number or an id")


def _check_no_total(table: Table, others: list[int], parts: list[int]) -> None:
    """A total or mean of three or more ratings, reversed or not, fits them exactly."""
    sample = table.floats(np.s_[:: max(table.n_people // (4 * len(parts) + 200), 1)])
    if (complete := ~np.isnan(sample[:, parts]).any(axis=1)).sum() >= len(parts) + ENOUGH:
        sample = sample[complete]
    ratings, totals = sample[:, parts], sample[:, others]
    is_known = ~np.isnan(totals) & ~np.isnan(ratings).all(axis=1, keepdims=True)
    sums = np.nansum(ratings, axis=1)
    means = sums / np.maximum((~np.isnan(ratings)).sum(axis=1), 1)
    for item, total, known in zip(others, totals.T, is_known.T, strict=True):
        if known.sum() < ENOUGH or np.ptp(total[known]) == 0:
            continue
        designs = [sums[:, None], means[:, None]]
        if len(parts) <= min(MOST_PARTS, known.sum() - ENOUGH / 2):
            designs.append(np.nan_to_num(ratings))
        for design in designs:
            weights = np.abs(_exact_fit(design[known], total[known]))
            used = weights[weights > weights.max(initial=0) / 2]
            if len(used) >= min(3, design.shape[1]) and used.min() > 0.9 * used.max():
                raise _refusal(table, item, "is a total of other items")


def _exact_fit(design: Floats, target: Floats) -> Floats:
    """The regression weights, if they leave no more than rounding would; otherwise none."""
    design, target = design - design.mean(axis=0), target - target.mean()
    weights = np.linalg.solve(design.T @ design + 1e-8 * np.eye(design.shape[1]), design.T @ target)
    left = np.sum((target - design @ weights) ** 2) / (len(target) - design.shape[1] - 1)
    return weights if left < 0.003 * target.var() else weights[:0]


def _check_no_ticks(census: Census, skipped: Collection[int]) -> None:
    """Options 1 and 3, typed as `1,3`, become 1.3 where the comma is the decimal mark."""
    listlike = (census.low >= 0) & (census.high < 10) & (~census.whole | (census.n_others > 0))
    for item in np.flatnonzero(listlike & census.answered).tolist():
        values = np.unique(census.table.floats(np.s_[:500, item]))
        fractions = [f"{value:.9g}" for value in values.tolist() if value % 1 > 0]
        lists = [text.replace(".", "") for text in fractions]
        top = values[values % 1 == 0].max(initial=0)
        ascend = all(list(text) == sorted(set(text)) and int(text[-1]) <= top for text in lists)
        if ascend and len({text[-1] for text in lists}) > 1 and item not in skipped:
            raise InputError(
                "ticks",
                f"item {census.table.items([item])} holds {listing(map(float, fractions), 3)}, "
                "which look like several ticked options read as decimals: read the file with ",
                Argument("decimal", "."),
                ", or if they are numbers, give ",
                Argument("check", False),
                item=census.table.name(item),
            )


def check_no_copy(table: Table, y: Floats, suspects: list[int]) -> None:
    """Refuse an item that is the criterion, nearly or after rounding, ranking or rescaling."""
    known = np.flatnonzero(~np.isnan(y))
    rows = known[np.argsort(y[known], kind="stable")]
    rows = rows[:: len(rows) // 5000 + 1]
    for item in suspects:
        values = table.floats(np.s_[rows, item])
        given = ~np.isnan(values)
        values, criterion = values[given], y[rows[given]]
        if len(values) < ENOUGH or np.ptp(criterion) == 0 or np.ptp(values) == 0:
            continue
        steps = np.diff(values)
        one_way = (steps >= 0).all() or (steps <= 0).all()
        follows = one_way and not steps[np.diff(criterion) == 0].any()
        # A few people can be the highest on both by chance, and a few classes can separate well.
        counts = np.bincount(pd.factorize(values)[0])
        if len(values) - counts.max() < 5 or (len(counts) <= REACH and len(values) < 2 * ENOUGH):
            continue
        # Scaled to a range of 1, no square overflows or vanishes.
        r = np.corrcoef(values / np.ptp(values), criterion / np.ptp(criterion))[0, 1]
        if follows or abs(r) > (0.97 if np.mean(values == criterion) >= 0.95 else 0.999):
            raise _refusal(table, item, "is a copy of the criterion, or was made from it")
