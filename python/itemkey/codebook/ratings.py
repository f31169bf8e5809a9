"""Reading every response as a number: a rating on some scale, or a continuous predictor."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import _core
from .._arguments import listing, show
from ..errors import Argument, InputError
from ..inputs.labels import Label
from ..inputs.table import Table
from . import nonitems, strays
from .census import Census, pack_numbers
from .declared import Declared
from .entry import KINDS, Scale
from .scales import pool_scales

Scales = tuple[int, Scale] | list[Scale | None]
"""The number of items and the scale that they share, or each item's own."""


class Ratings(NamedTuple):
    table: Table
    """With ranks in place of ratings that are words."""
    packed: _core.Ratings
    scales: Scales
    ranked: dict[int, list[Label]]
    """The options of the items that were given ranks."""


def read_ratings(
    table: Table,
    declared: Declared,
    ignored: list[int],
    forced: Collection[int],
    n_jobs: int | None,
) -> Ratings:
    """Pack and check all items but those `ignored`. Those `forced` in are items for certain."""
    has_kinds = declared.entries and declared.of_kind(*KINDS)
    if not (declared.scales or declared.options or table.orders or has_kinds):
        table, packed = pack_numbers(table, ignored, n_jobs)
        if scale := packed.plain_scale:
            return Ratings(table, packed, (table.n_items, scale), {})
        return Ratings(table, packed, infer_scales(Census(table, packed), declared, forced), {})
    if unordered := sorted({*declared.of_kind("choice")} - {*ignored}):
        raise InputError(
            "unordered",
            f"items {table.items(unordered)} are choices, whose options have no order: weight "
            "their options, or call them ratings in the ",
            Argument("codebook"),
            item=table.name(unordered[0]),
        )
    orders = {i: o for i, o in (table.orders | declared.options).items() if o and i not in ignored}
    ranked = {item: order for item, order in orders.items() if not _ascend(order)}
    table, packed = pack_numbers(_ranked(table, orders, ranked, ignored), ignored, n_jobs)
    ends = declared.scales | {item: (1, len(order)) for item, order in ranked.items()}
    scales = infer_scales(Census(table, packed), replace(declared, scales=ends), forced)
    for item, order in orders.items():
        if len(order) > 1 and item not in ends:
            scales[item] = float(order[0]), float(order[-1])
    return Ratings(table, packed, scales, ranked)


def infer_scales(
    census: Census, declared: Declared, forced: Collection[int] = ()
) -> list[Scale | None]:
    """Each item's scale, declared or else pooled, once its responses have passed the checks."""
    _check_scales(census, declared.scales)
    settled = {*declared.scales, *declared.options}
    if declared.check:
        strays.check_numbers(census, settled, declared.right())
        nonitems.check_columns(census, {*declared.options, *forced, *declared.of_kind(*KINDS)})
    check = declared.check and not declared.answers
    scales = pool_scales(census, {*settled, *declared.of_kind("number")}, check)
    for item in declared.of_kind("rating"):
        if scales[item] is None and census.low[item] < census.high[item]:
            scales[item] = census.low[item].item(), census.high[item].item()
    for item, scale in declared.scales.items():
        scales[item] = scale
    return scales


def _check_scales(census: Census, scales: Mapping[int, Scale]) -> None:
    """Refuse the first response outside a declared scale."""
    for item, (low, high) in scales.items():
        if census.low[item] < low or census.high[item] > high:
            values = census.table.floats(np.s_[:, item])
            if (outside := (values < low) | (values > high)).any():
                problem = f"lies outside the scale {show(low)} to {show(high)}"
                raise census.table.unknown(int(outside.argmax()), item, problem)


def _ascend(options: list[Label]) -> bool:
    return str not in map(type, options) and options == sorted(options)


def _ranked(
    table: Table, orders: dict[int, list[Label]], ranked: Collection[int], ignored: list[int]
) -> Table:
    """The table as numbers, with 1, 2 and so on for the options of the `ranked` items."""
    if not orders:
        return table
    numeric = sorted({*range(table.n_items)} - {*ranked, *ignored})
    values = (
        table.floats(np.s_[:]) if table.labels is None else table.numbers(numeric).astype(float)
    )
    for item, order in orders.items():
        if (unknown := ~table.holds(item, order) & ~table.blank(np.s_[:, item])).any():
            problem = f"is not among its options, {listing(order)}"
            raise table.unknown(int(unknown.argmax()), item, problem)
        for rank, option in enumerate(order if item in ranked else (), 1):
            values[table.holds(item, [option]), item] = rank
    return replace(table, values=values, blanks=[], labels=None)
