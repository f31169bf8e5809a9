"""Columns that are no items: ids, personal text, totals, and copies of other items."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._arguments import listing
from ...errors import Argument, Finding, InputError
from ...inputs.codes import REACH
from ...inputs.table import Table
from ...inputs.variables import Floats
from ..items import Items
from ..options import may_identify

ENOUGH = 20
"""People, among whom none of these patterns is an accident."""
MOST_PARTS = 600
"""Among more items than this, only the sum of them all is recognised."""
UNEXPLAINED = 0.003
"""The share of a total's variance that rounding may leave."""
AGREEMENT = 3
"""Sound items may say much the same, so only one person in this many counts as evidence."""
COPY_CHANCE = 1e-4
"""The chance, at most, that any two sound items agree as well as a copy does."""
CROWDED = 20
"""The people squared, over the range. By chance, half as many pairs would share a number."""
FEWEST_PERSONAL = 10
"""Responses that one person each gave, for them to be no options."""
LONE_SHARE = 0.75
"""The share of the people that those must be."""
MOST_SHARING = 2
"""People to a text, on average, where there are enough texts. Names repeat, but seldom."""
FEWEST_PARTS = 3
"""Ratings in a total. One that follows from two others may be a question of its own."""
WIDER = 1.5
"""Times the usual range of the ratings, for a column of whole numbers to be tried as a total."""
LIKE_WEIGHTS = 0.9
"""The least weight in a total, over the greatest. A sum or a mean weighs its parts alike."""
SPARE_PEOPLE = 10
"""People beyond the number of parts. With fewer, some weights would fit any column."""
N_FOR_IDS = 2000
"""People who are looked at for an id. This and the next two bound the time."""
N_FOR_TOTALS = 200
"""The same for a total, with four more for each of its parts."""
N_FOR_TICKS = 500
"""The same for ticks."""

_ADDRESS = re.compile(r"\w@\w[\w-]*\.\w")


def not_an_item(table: Table, item: int, what: str) -> InputError:
    advice = f"column {table.items([item])} {what}: leave it out, or if it is an item, give "
    return InputError("not_an_item", advice, Argument("check", False), item=table.name(item))


def ids(items: Items) -> Iterator[Finding]:
    """Whole numbers of a like size are all different only if they were handed out."""
    census = items.census
    table = items.table
    is_wide = census.whole & (census.high - census.low >= table.n_people - 1)
    if table.n_people < ENOUGH:
        return
    for item in _undeclared(items, is_wide):
        first = table.floats(np.s_[:N_FOR_IDS, item])
        is_crowded = len(first) ** 2 >= CROWDED * np.ptp(first)
        if is_crowded and len(np.unique(first)) == len(first):
            yield not_an_item(table, item, "looks like a row number or an id")


def personal_texts(items: Items) -> Iterator[Finding]:
    """Names, addresses and comments, each of which a key would store beside a weight."""
    for item, labels in sorted(items.table.labels.items()):
        if not any(map(may_identify, labels)):
            continue
        tally = items.table.tally(item)
        texts = [str(response) for response in tally if may_identify(response)]
        is_varied = 2 * len(texts) > len(tally) and _are_personal(np.array([*tally.values()]))
        if is_varied or any(map(_ADDRESS.search, texts)):
            yield not_an_item(items.table, item, "holds text that could identify people")


def personal_options(items: Items) -> Iterator[Finding]:
    """As options, each value of a measure or an id would be stored beside one person's weight."""
    if items.answers or items.shared_scale:
        return
    for item, kind in enumerate(items.codebook.each("kind")):
        if kind == "rating":
            continue
        values = items.table.floats(np.s_[:, item])
        if _are_personal(np.unique(values[~np.isnan(values)], return_counts=True)[1]):
            yield not_an_item(items.table, item, "has values that could identify people")


def _are_personal(counts: NDArray[np.intp]) -> bool:
    """Whether responses that were given so many times mostly belong to one person each."""
    n_people = int(counts.sum())
    are_lone = np.count_nonzero(counts == 1) >= max(FEWEST_PERSONAL, LONE_SHARE * n_people)
    return bool(are_lone) or len(counts) >= max(ENOUGH, n_people / MOST_SHARING)


def totals(items: Items) -> Iterator[Finding]:
    """A total or mean of three or more ratings, some perhaps reversed, fits them exactly."""
    census = items.census
    table = items.table
    widths = np.where(census.numeric, census.high - census.low, 0)
    is_rating = census.short & (widths > 0)
    if table.n_people < ENOUGH or is_rating.sum() < FEWEST_PARTS:
        return
    is_odd = census.numeric & (~census.whole | (widths > WIDER * np.median(widths[is_rating])))
    suspects = _undeclared(items, is_odd)
    parts = np.flatnonzero(is_rating & ~is_odd)
    if not suspects or len(suspects) > is_rating.sum() or len(parts) < FEWEST_PARTS:
        return
    sample = table.floats(np.s_[:: max(table.n_people // (4 * len(parts) + N_FOR_TOTALS), 1)])
    complete = ~np.isnan(sample[:, parts]).any(axis=1)
    if complete.sum() >= len(parts) + ENOUGH:
        sample = sample[complete]
    ratings = sample[:, parts]
    n_answered = (~np.isnan(ratings)).sum(axis=1)
    sums = np.nansum(ratings, axis=1)
    for item in suspects:
        known = ~np.isnan(sample[:, item]) & (n_answered > 0)
        total = sample[known, item]
        if len(total) < ENOUGH or np.ptp(total) == 0:
            continue
        designs = [sums[:, None], (sums / n_answered.clip(1))[:, None]]
        if len(parts) <= min(MOST_PARTS, len(total) - SPARE_PEOPLE):
            designs.append(np.nan_to_num(ratings))
        if any(_is_sum(design[known], total) for design in designs):
            yield not_an_item(table, item, "is a total of other items")


def _is_sum(design: Floats, target: Floats) -> bool:
    design = design - design.mean(axis=0)
    target = target - target.mean()
    weights = np.linalg.solve(design.T @ design + 1e-8 * np.eye(design.shape[1]), design.T @ target)
    left = np.sum((target - design @ weights) ** 2) / (len(target) - design.shape[1] - 1)
    used = weights[np.abs(weights) > np.abs(weights).max() / 2]
    if left >= UNEXPLAINED * target.var() or len(used) < min(FEWEST_PARTS, design.shape[1]):
        return False
    # Where points are shared out among options, each is what the others leave, and no total.
    return bool(used.max() > 0 and np.abs(used).min() > LIKE_WEIGHTS * np.abs(used).max())


def item_copies(items: Items) -> Iterator[Finding]:
    """An item again, as it is or reversed, recoded or marked. The two vouch for each other."""
    table = items.table
    if table.n_people < ENOUGH or table.n_items < 2:
        return
    least = math.log(table.n_items**2 / COPY_CHANCE)
    for source, copy in sorted(items.packed.copies(), key=lambda pair: pair[1]):
        both = table.floats(np.s_[:, [source, copy]])
        if _surprise(*both[~np.isnan(both).any(axis=1)].T) / AGREEMENT > least:
            what = f"is a copy of {table.items([source])}, or was made from it"
            yield not_an_item(table, copy, what)


def _surprise(source: Floats, copy: Floats) -> float:
    """Minus the log of the chance that an unrelated item would follow `source` as `copy` does."""
    sources = pd.factorize(source)[0]
    copies = pd.factorize(copy)[0]
    if len(source) < ENOUGH or not copies.any():
        return 0
    if sources.max() > REACH:  # Nearly anything follows from a measure, but not in a line.
        r = np.corrcoef(source / np.ptp(source), copy / np.ptp(copy))[0, 1]
        return math.inf if abs(r) > 1 - 1e-9 else 0
    follows = np.zeros(sources.max() + 1, int)
    follows[sources] = copies
    if not np.array_equal(follows[sources], copies):
        return 0
    # The first person to give each response to the source could not have disagreed.
    later = np.delete(copies, np.unique(sources, return_index=True)[1])
    return float(-np.log(np.bincount(copies)[later] / len(copies)).sum())


def ticks(items: Items) -> Iterator[Finding]:
    """Options 1 and 3, typed as `1,3`, become 1.3 where the comma is the decimal mark."""
    census = items.census
    table = items.table
    is_small = census.numeric & (census.low >= 0) & (census.high < 10)
    for item in _undeclared(items, is_small & (~census.whole | (census.n_others > 0))):
        values = np.unique(table.floats(np.s_[:N_FOR_TICKS, item]))
        fractions = [f"{value:.9g}" for value in values.tolist() if value % 1 > 0]
        lists = [text.replace(".", "") for text in fractions]
        top = values[values % 1 == 0].max(initial=0)
        ascend = all(list(text) == sorted(set(text)) and int(text[-1]) <= top for text in lists)
        if ascend and len({text[-1] for text in lists}) > 1:
            yield InputError(
                "ticks",
                f"item {table.items([item])} holds {listing(map(float, fractions), 3)}, "
                "which look like several ticked options read as decimals: read the file with ",
                Argument("decimal", "."),
                ", or if they are numbers, give ",
                Argument("check", False),
                item=table.name(item),
            )


def _undeclared(items: Items, among: NDArray[np.bool_]) -> list[int]:
    """A column that was given a kind or options is an item for certain."""
    kinds = items.declared.codebook.known("kind")
    return [i for i in np.flatnonzero(among).tolist() if i not in kinds and i not in items.orders]
