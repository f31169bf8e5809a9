"""Rows of means, totals and the like, known by their labels and their figures."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .cells import Floats, Mask, Rows, distinct, matches, to_numbers

_EDGE = 12
"""Rows at the end of a file, where summaries are put."""
_MOST_COLUMNS = 20
_SUMMARY = r"^\s*(grand )?(totals?|sum|mean|median|average|min|max)\W*$"
_CODE = 2

Likeness = NDArray[np.int8]
LIKE, UNLIKE = 1, -1


def likeness_of(cells: pa.Table, id: str | None) -> Likeness:
    """Whether each row is labelled `LIKE` the others, as `p07` is, or `UNLIKE` them; else 0."""
    likeness, last = np.zeros(len(cells), np.int8), cells[0][-100:]
    # Among names, only its meaning sets a label apart. "Average" is also a rating, but recurs.
    if last.filter(is_summary := matches(last, _SUMMARY)).to_pandas().is_unique:
        likeness[-100:][is_summary] = UNLIKE
    names = cells.column_names
    for at in dict.fromkeys([*([names.index(id)] if id else []), *range(len(names))[:2]]):
        column = cells[at]
        if not likeness.all() and 2 * len(column[:200].unique()) > len(column[:200]) > 4:
            shapes = _shapes(column)
            odd = shapes != (usual := np.bincount(shapes).argmax())
            is_id = usual == _CODE and (names[at] == id or not str(column[0]).strip().isdigit())
            if odd.sum() <= max(min(8, len(cells) / 3), len(cells) / 8):
                likeness[(likeness == 0) & odd] = UNLIKE
                likeness[likeness == 0] = LIKE if is_id else 0
    return likeness


def _shapes(column: pa.ChunkedArray) -> NDArray[np.int8]:
    """0 for nothing, 1 for a name, 2 for a code, and 3 for a date, a phrase or a measure."""
    shapes = np.full(len(column), _CODE, np.int8)
    rest = np.asarray(pc.or_(pc.invert(pc.ascii_is_alnum(column)), pc.ascii_is_alpha(column)))
    texts = column.filter(rest)
    filled, digits, broken = (matches(texts, p) for p in (r"\S", r"\d", r"\S \S|\d[.,]\d+$"))
    shapes[rest] = filled + digits * (1 + broken)
    return shapes


def find_summaries(cells: pa.Table, likeness: Likeness) -> Rows:
    """A row is suspected for its label, place or fractions, and then compared with the rest."""
    count, position, unlike = len(cells), np.arange(len(cells)), likeness == UNLIKE
    cells = cells.select(range(0, cells.num_columns, cells.num_columns // _MOST_COLUMNS + 1))
    if count < 2 or (not unlike.any() and (likeness[-1] == LIKE or _ends_plainly(cells))):
        return position[:0]
    values, rare = (np.array(each).T for each in zip(*map(_figures, cells.columns), strict=True))
    means = pd.DataFrame(values).mean().to_numpy()
    recurs = cells[0].to_pandas().duplicated(keep=False).to_numpy()
    has_name = matches(cells[0], r"^\D+$") & ~recurs & (likeness != LIKE)
    # In a sheet that was sorted, a row of means can be anywhere. It has a name of its own, and
    # fractions where the answers have next to none.
    odd = np.flatnonzero(has_name & ((rare & (rare.sum(0) < 5)).sum(1) > 1))
    unlike[odd] |= _most(rare[odd] | _rounds(means, values[odd]), values[odd], 3)
    unlike[-1] |= has_name[-1] and _ends_in_whole_means(values, means)
    start = _footer(values, rare, likeness)
    rows = np.flatnonzero(unlike | (position >= start))
    if not 0 < len(rows) < count:
        return rows[:0]

    people, figures = np.delete(values, rows, 0), values[rows]
    with warnings.catch_warnings(action="ignore"):  # of columns with no numbers
        mean, n = np.nanmean(people, 0), (~np.isnan(people)).sum(0)
        spreads = [np.nanstd(people, 0, ddof=ddof) for ddof in (0, 1)]
        lowest, median, highest = np.nanquantile(people, [0, 0.5, 1], axis=0)
    # Someone may well be average or highest on most items, so what could be answers must match all.
    are_answers = ~((figures % 1 > 0) | (figures > highest) | rare[rows]).any(1) & (rows < start)
    found = (rows == start) | _most(rare[rows] | _rounds(mean, figures), figures, 2) & ~are_answers
    labelled, share = matches(cells[0].take(rows), r"\S"), np.where(are_answers, 1, 0.75)
    apart = (rows >= start) | (labelled & ((rows < 3) | (rows >= count - _EDGE)))
    for statistic in mean, 100 * mean, n * mean, n, *spreads, lowest, median, highest:
        found |= apart & _most(_rounds(statistic, figures), figures, 1, share)
    found |= labelled & (rows < 3) & _most(figures >= highest, figures, 1)  # the points possible
    # With a usual label, a row counts only as part of a footer that goes on to the end.
    reaches_end = found[-1] and rows[-1] == count - 1
    return np.extract(found & (unlike[rows] | reaches_end), rows)


def _ends_in_whole_means(values: Floats, means: Floats) -> bool:
    """Whether the last row alone is at every mean, as hardly anyone would be by chance."""
    hits = (np.abs(values - means) <= 0.5)[:, ~np.isnan(values[-1])]
    return bool(hits[-1].all() and hits.all(1).sum() == 1 and hits.mean(0).prod() < 1e-4)


def _ends_plainly(cells: pa.Table) -> bool:
    """Spares a large file the sums: none of its last rows is near the mean, or far above it."""
    if len(cells) < 10_000:
        return False
    values = pd.DataFrame([_figures(column)[0] for column in cells[-2000:].columns]).T
    rest, tail = values[:-_EDGE], values[-_EDGE:]
    distance = (tail - rest.mean()).abs() / rest.std()
    odd = tail.notna() & ~(distance < 9) | ((distance < 0.1) & (tail % 1 > 0))
    return not _most(odd.to_numpy(), tail.to_numpy(), 2, 0.5).any()


def _footer(values: Floats, rare: Mask, likeness: Likeness) -> int:
    """The first of the last rows that sums, counts or averages those above it."""
    rest, tail = values[:-_EDGE], values[-_EDGE:]
    sums, counts = (
        np.nansum(above, 0) + np.nancumsum(own, 0) - np.nan_to_num(own)
        for above, own in [(rest, tail), (~np.isnan(rest), ~np.isnan(tail))]
    )
    means = np.where(counts > 1, sums / np.maximum(counts, 1), np.nan)
    totals = (np.isclose(tail, sums) | ((tail == counts) & (counts > 10))) & (
        tail > 2 * np.maximum(means, 1)
    )
    averages = _rounds(means, tail) | rare[-_EDGE:]
    fractions = (averages & (tail % 1 > 0) | rare[-_EDGE:]).sum(1)
    starts = _most(totals, np.where(tail == 0, np.nan, tail), 2, 0.6)  # zeros sum to zero
    starts |= _most(averages, tail, 3) & (fractions > 1)
    starts &= likeness[-_EDGE:] != LIKE
    return len(rest) + int(starts.argmax() if starts.any() else _EDGE)


def _figures(column: pa.ChunkedArray) -> tuple[Floats, Mask]:
    """Each row's number, and whether it is a rare fraction, or a rare number among words."""
    texts, codes = distinct(column)
    numbers, counts = to_numbers(pc.utf8_rtrim(texts, "% "), ","), np.bincount(codes)
    if len(texts) == 1:  # it is its own mean
        numbers = np.array([np.nan])
    usual = (counts > 2) & np.asarray(pc.not_equal(texts, ""))
    is_discrete = counts[usual].sum() > max(5, 2 * counts[counts <= 2].sum())
    is_odd = ~np.isnan(numbers) if np.isnan(numbers[usual]).all() else numbers % 1 > 0
    return numbers[codes], (is_discrete & (counts <= 2) & is_odd)[codes]


def _rounds(exact: Floats, shown: Floats) -> Mask:
    """Whether `shown` is `exact`, to the decimals of its row: none, one, or two and more."""
    finer = [(np.abs(shown - shown.round(places)) > 1e-9).any(1) for places in (1, 0)]
    return np.abs(shown - exact) <= np.select(finer, [0.00501, 0.0501], 0.501)[:, None]


def _most(hits: Mask, figures: Floats, least: int, share: float | Floats = 0.75) -> Mask:
    """For each row, whether most of its figures are hits."""
    return np.asarray(hits.sum(1) >= np.maximum(least, share * (~np.isnan(figures)).sum(1)))
