"""Rows of means, totals and the like.

A row is left out only if its figures could not be a person's answers, or repeat a statistic of the
other rows too exactly for chance. A label alone is never enough: Max and Min are also names.
"""

import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._arguments import show
from ..errors import Argument, InputError
from .cells import Floats, Mask, Rows, distinct, matches, to_numbers

FOOTER = 12
"""Rows at the end of a file, where summaries are put."""

TOP = 3
"""Rows at the start of a file, where the points possible are put."""

MOST_COLUMNS = 12
"""Enough to tell a summary by, so that a wide file need not be summed."""

MOST = 0.75
"""The share of a row's figures that must be a statistic. An id or an age may be left as it is."""

CHANCE = 1e-4
"""How seldom a person's figures may match a statistic, for a match to count as evidence."""

RARE = 2
"""Uses of a value. The means of two groups may be equal, but answers recur more often."""

EXACT = 0.00501
"""How far a figure that is shown to two decimals may be from its statistic."""

MOST_DECIMALS = 4
"""Beyond these, a spreadsheet's figure and ours may differ."""

_NO_NAME = r"(grand )?totals?|median|average|points possible"
_SUMMARY = rf"^\s*({_NO_NAME}|mean|sum|min|max)\W*$"
_EMPTY, _NAME, _CODE, _OTHER = range(4)
"""The shapes of a label. The others are dates, phrases and measures."""

_N_PROBED = 200
"""The first rows of a column, which show whether it labels them."""
_FEW_ODD = 8
"""A label stands out among at most so many odd ones, or in a long file one in so many."""

Likeness = NDArray[np.int8]
LIKE = 1
UNLIKE = -1


def likeness_of(cells: pa.Table, id: str | None) -> Likeness:
    """Whether each row is labelled `LIKE` the others, as `p07` is, or `UNLIKE` them; else 0."""
    likeness = np.zeros(len(cells), np.int8)
    names = cells.column_names
    places = [names.index(id)] if id else []
    places += range(min(len(names), 2))
    most_odd = max(min(_FEW_ODD, len(cells) / 3), len(cells) / _FEW_ODD)
    for at in dict.fromkeys(places):
        column = cells[at]
        sample = column[:_N_PROBED]
        if not likeness.all() and 2 * len(sample.unique()) > len(sample) > 4:
            shapes = _shapes(column)
            usual = np.bincount(shapes).argmax()
            odd = shapes != usual
            is_id = usual == _CODE and (names[at] == id or not str(column[0]).strip().isdigit())
            if odd.sum() <= most_odd:
                likeness[(likeness == 0) & odd] = UNLIKE
                likeness[likeness == 0] = LIKE if is_id else 0
    return likeness


def _shapes(column: pa.ChunkedArray) -> NDArray[np.int8]:
    shapes = np.full(len(column), _CODE, np.int8)
    # Plain codes are the commonest, and are known without a pattern.
    rest = np.asarray(pc.or_(pc.invert(pc.ascii_is_alnum(column)), pc.ascii_is_alpha(column)))
    texts = column.filter(rest)
    has_digit = matches(texts, r"\d")
    is_broken = matches(texts, r"\S \S|\d[.,]\d+$")
    shapes[rest] = np.select(
        [has_digit & is_broken, has_digit, matches(texts, r"\S")], [_OTHER, _CODE, _NAME], _EMPTY
    )
    return shapes


def find_summaries(cells: pa.Table, likeness: Likeness) -> Rows:
    """The rows that are not people. A row that fits both readings is refused."""
    if len(cells) < 2 or (likeness == LIKE).all():
        return np.flatnonzero([])
    step = (cells.num_columns - 1) // MOST_COLUMNS + 1
    columns = [_figures(column) for column in cells.columns[::step]]
    figures = np.transpose([numbers for numbers, _ in columns])
    n_figures = (~np.isnan(figures)).sum(1)
    n_foreign = np.sum([is_foreign for _, is_foreign in columns], 0)
    is_fractions = n_foreign >= np.maximum(2, n_figures / 2)

    labels = cells[0]
    is_odd = likeness == UNLIKE
    is_odd[is_odd] = ~matches(labels.filter(is_odd), r"^\d+$")  # No summary has a serial number.
    position = np.arange(len(cells))
    start = _start_of_footer(figures, is_fractions, likeness)
    found = (position == start) | (is_fractions & (is_odd | (position > start)))

    is_suspect = _is_suspect(labels, likeness, is_odd, is_fractions) | (position > start)
    suspects = np.flatnonzero(is_suspect & ~found).tolist()
    if not suspects or (found | is_suspect).all():
        return np.flatnonzero(found)

    people = figures[~(found | is_suspect)]
    statistics = _statistics(people)
    for at in reversed(suspects):
        row = figures[at]
        label = str(labels[at]).strip()
        matched = {name: each for name, each in statistics.items() if _repeats(row, each)}
        if at > start:
            found[at] = bool(matched)
        elif n_foreign[at] >= max(3, MOST * n_figures[at]):
            # The means of a group lie near everyone's.
            found[at] = bool(matched) or _repeats(row, statistics["mean"], statistics["sd"] / 2)
        elif matched and _is_summary(label, row, people, matched):
            found[at] = True
        elif _word(label) in matched and found[at + 1 :].all() and at < len(cells) - 1:
            found[at] = _equals(row, matched[_word(label)], EXACT)  # `Max` above `Mean`
        elif at >= TOP and not (found | is_suspect)[at:].all():
            continue  # Figures that a person could give, with people on both sides.
        elif label and _is_in_doubt(label, row, people, matched, is_at_top=at < TOP):
            raise InputError(
                "summary_row", f"the row {show(label)} may be a person or a summary of the ",
                "others: delete it, or keep it with ", Argument("all_rows", True), person=label,
            )  # fmt: skip
    return np.flatnonzero(found)


def _is_suspect(
    labels: pa.ChunkedArray, likeness: Likeness, is_odd: Mask, is_fractions: Mask
) -> Mask:
    """Whether each row is worth comparing with the statistics of the others."""
    position = np.arange(len(labels))
    is_at_an_end = (position < TOP) | (position >= len(labels) - FOOTER)
    # Among names no label stands out, so a row is suspected for its meaning, figures or place.
    has_name = _has_unique_word(labels) & (likeness != LIKE)
    is_suspect: Mask = has_name & (is_fractions | (position == len(labels) - 1))
    is_suspect[has_name] |= matches(labels.filter(has_name), _SUMMARY)
    return is_suspect | (is_at_an_end & is_odd)


def _is_summary(label: str, row: Floats, people: Floats, matched: dict[str, Floats]) -> bool:
    """Whether a row's match with a statistic can be no coincidence."""
    word = _word(label)
    if re.fullmatch(_NO_NAME, word):
        return True
    if word == "mean" and word in matched and _equals(row, matched[word], EXACT):
        return True
    is_answer = (people == row).any(0) | np.isnan(row)
    # One rating throughout is a person's, though it may match the SDs when rounded.
    is_one_rating = np.nanmin(row) == np.nanmax(row) and np.nanmax(row) <= np.nanmax(people) + 1
    if is_answer.mean() >= MOST or is_one_rating:
        return False
    if word == "sum" and word in matched:
        return True
    return any(_chance(row, statistic, people) < CHANCE for statistic in matched.values())


def _is_in_doubt(
    label: str, row: Floats, people: Floats, matched: dict[str, Floats], *, is_at_top: bool
) -> bool:
    """Whether figures that a person could give suit a summary, while nobody else gave them."""
    is_figure = ~np.isnan(row)
    if is_figure.sum() < 2 or (people == row)[:, is_figure].all(1).any():
        return False
    word = _word(label)
    if word in matched:
        return _equals(row, matched[word], _rounding(row))
    if "mean" in matched:
        return _chance(row, matched["mean"], people) < CHANCE
    return is_at_top and not (people > row).any()  # the points possible


def _start_of_footer(figures: Floats, is_fractions: Mask, likeness: Likeness) -> int:
    """The first row after the people, if one of the last rows sums, counts or averages those."""
    first = max(len(figures) - FOOTER, 1)
    # For each row from `first` on, of the rows above it.
    sums = np.nancumsum(figures, 0)[first - 1 : -1]
    counts = np.cumsum(~np.isnan(figures), 0)[first - 1 : -1]
    means = sums / np.where(counts, counts, np.nan)
    for at in range(first, len(figures)):
        if likeness[at] == LIKE:
            continue
        row = figures[at]
        # Whole numbers near the means are just what an average person gives.
        tolerance = min(_rounding(row), 10 * EXACT)
        for running in means, sums, counts:
            # Other statistics may stand between the people and this row. In a tie, none does.
            n_hits = (np.abs(running[: at - first + 1] - row) <= tolerance).sum(1)
            start = at - int(n_hits[::-1].argmax())
            statistic = running[start - first]
            if not _repeats(row, statistic, tolerance):
                continue
            people = figures[:start]
            is_sure = is_fractions[at] or _chance(row, statistic, people, tolerance) < CHANCE
            if is_sure and _are_statistics(figures[start:at], people):
                return start
    return len(figures)


def _are_statistics(rows: Floats, people: Floats) -> bool:
    statistics = _statistics(people).values() if len(rows) else ()
    return all(any(_equals(row, each, EXACT) for each in statistics) for row in rows)


def _statistics(people: Floats) -> dict[str, Floats]:
    with warnings.catch_warnings(action="ignore"):  # of columns with no numbers
        return {
            "mean": np.nanmean(people, 0),
            "percent": 100 * np.nanmean(people, 0),
            "sum": np.nansum(people, 0),
            "count": (~np.isnan(people)).sum(0),
            "sd": np.nanstd(people, 0, ddof=1),
            "population sd": np.nanstd(people, 0),
            "min": np.nanmin(people, 0),
            "median": np.nanmedian(people, 0),
            "max": np.nanmax(people, 0),
        }


def _repeats(row: Floats, statistic: Floats, tolerance: float | Floats | None = None) -> bool:
    """Whether most of the row's figures are the statistic, by default as the row rounds them."""
    hits = np.abs(row - statistic) <= (_rounding(row) if tolerance is None else tolerance)
    return bool(hits.sum() >= max(1, MOST * (~np.isnan(row)).sum()))


def _equals(row: Floats, statistic: Floats, tolerance: float) -> bool:
    """Whether the row has two figures or more, and every one is the statistic."""
    errors = np.abs(row - statistic)[~np.isnan(row)]
    return len(errors) > 1 and bool((errors <= tolerance).all())


def _chance(
    row: Floats, statistic: Floats, people: Floats, tolerance: float | None = None
) -> float:
    """How often a person would match the statistic where the row does, were items independent."""
    tolerance = tolerance or _rounding(row)
    columns = np.abs(row - statistic) <= tolerance
    hits = np.abs(people[:, columns] - statistic[columns]) <= tolerance
    if hits.all(1).any():  # They are not, and somebody does.
        return 1
    return float(np.prod((hits.sum(0) + 1) / (len(people) + 1)))


def _rounding(row: Floats) -> float:
    """The error of the row's figures, by how many decimals they show."""
    places = 0
    while places < MOST_DECIMALS and (np.abs(row - row.round(places)) > 1e-9).any():
        places += 1
    return EXACT * 10.0 ** (2 - places)


def _figures(column: pa.ChunkedArray) -> tuple[Floats, Mask]:
    """Each row's number, and whether it is foreign: a rare fraction among answers that recur."""
    texts, codes = distinct(column)
    numbers = to_numbers(pc.utf8_rtrim(texts, "% "), ",")
    is_filled = np.asarray(pc.not_equal(texts, ""))
    if is_filled.sum() == 1:
        numbers = np.full(len(texts), np.nan)  # A constant is its own mean, and shows nothing.
    uses = np.bincount(codes)
    if uses[is_filled & np.isnan(numbers)].sum() > uses[~np.isnan(numbers)].sum():
        # Among letters, a whole number that recurs is a code, such as 9, and equals its own mean.
        numbers = np.where((uses > 1) & (numbers % 1 == 0), np.nan, numbers)
    is_rare = uses <= RARE
    n_usual = uses[~is_rare & is_filled].sum()
    if n_usual <= max(5, 2 * uses[is_rare].sum()):
        return numbers[codes], np.zeros(len(codes), bool)
    # Someone who wavered between two ratings may have been given the half.
    is_fraction = (numbers % 0.5 > 0) | np.asarray(pc.ends_with(texts, "%"))
    is_foreign = is_rare & is_fraction & ~is_fraction[~is_rare].any()
    return numbers[codes], is_foreign[codes]


def _has_unique_word(labels: pa.ChunkedArray) -> Mask:
    """A label that recurs is an answer or a group, as "Average" and "Male" are."""
    texts, codes = distinct(labels)
    return np.asarray((matches(texts, r"^\D+$") & (np.bincount(codes) == 1))[codes])


def _word(label: str) -> str:
    return re.sub(r"\W+$", "", label).casefold()
