"""Continuous predictors among columns of options, as a biodata form has them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..inputs.table import Table
from .census import Floats, take_census
from .choices import MOST_OPTIONS
from .declared import Declared
from .entry import Scale
from .nonitems import check_no_copy
from .ratings import infer_scales


class Numbers(NamedTuple):
    table: Table
    declared: Declared
    """In these two, each continuous predictor has one option, which says that it was answered."""
    values: dict[int, Floats]
    scales: dict[int, Scale | None]


def set_numbers_aside(table: Table, declared: Declared, y: Floats, n_jobs: int | None) -> Numbers:
    """Numbers are options if declared so, or if they are whole and span 11 points at most."""
    options = {*table.orders, *declared.options, *declared.of_kind("choice")}
    if table.labels is not None:
        is_word = np.array([*(isinstance(label, str) for label in table.labels), False])
        words = is_word[table.values]
        # A word among many different numbers is a slip or a code, which the census will name.
        for item in np.flatnonzero(words.any(axis=0)).tolist():
            if len(np.unique(table.values[~words[:, item], item])) <= MOST_OPTIONS:
                options.add(item)
    census, named = take_census(table, sorted(options), n_jobs), declared.of_kind("number")
    if census.packed.plain_scale and not (named or declared.scales):
        return Numbers(table, declared, {}, {})
    scales = {
        item: scale
        for item, scale in enumerate(infer_scales(census, declared))
        if census.answered[item]
        and (item in named or not census.short[item] or (not scale and census.n_others[item]))
    }
    if not scales:
        return Numbers(table, declared, {}, {})
    if declared.check:
        check_no_copy(census.table, y, [i for i in census.packed.following(y) if i in scales])
    items, marked = list(scales), replace(table, values=table.values.copy("K"))
    values = census.table.floats(np.s_[:, items])
    one = 1
    if table.labels is not None:
        one, marked.labels = len(table.labels), [*table.labels, 1]
    marked.values[:, items] = np.where(np.isnan(values), table.values[:, items], one)
    rest = replace(
        declared,
        options=declared.options | {item: [1] for item in items},
        scales={item: scale for item, scale in declared.scales.items() if item not in scales},
    )
    return Numbers(marked, rest, dict(zip(items, values.T, strict=True)), scales)
