"""What numeric columns show of their coding: the evidence for every inference about them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..inputs.table import Table

Floats = NDArray[np.float64]
Tally = tuple[Floats, NDArray[np.int64]]
"""Distinct responses in ascending order, and how many gave each."""

REACH = _core.REACH
POINTS = np.arange(-REACH, REACH + 1.0)


class Census:
    """The packer's own counts. A column is read again only where those do not settle it."""

    def __init__(self, table: Table, packed: _core.Ratings) -> None:
        self.table, self.packed = table, packed
        self.low, self.high, whole = packed.spans().reshape(-1, 3).T
        self.answered = self.low <= self.high
        self.whole = (whole > 0) & self.answered
        """A few imputed or averaged answers do not make a rating continuous."""
        self.short = self.whole & (self.high <= self.low + REACH)
        """Whether an item has at most 11 points."""

    @cached_property
    def _counts(self) -> NDArray[np.int64]:
        items = np.flatnonzero(self.whole)
        counts = np.zeros((len(self.low), len(POINTS) + 1), np.int64)
        if len(items):
            counts[items] = self.packed.counts(items.tolist()).reshape(len(items), -1)
        return counts

    @property
    def counts(self) -> NDArray[np.int64]:
        """Items by `POINTS`."""
        return self._counts[:, :-1]

    @property
    def n_others(self) -> NDArray[np.int64]:
        """How many of a whole item's responses are none of the `POINTS`."""
        return self._counts[:, -1]

    def tally(self, item: int) -> Tally:
        if self.whole[item] and not self.n_others[item]:
            given = self.counts[item] > 0
            return POINTS[given], self.counts[item, given]
        return tally_of(self.table.floats(np.s_[:, item]))


def tally_of(values: Floats) -> Tally:
    return np.unique(values[~np.isnan(values)], return_counts=True)


def take_census(table: Table, ignored: Sequence[int], n_jobs: int | None) -> Census:
    """Of all the items but those `ignored`, which alone may hold words."""
    return Census(*pack_numbers(table, ignored, n_jobs))


def pack_numbers(
    table: Table, ignored: Sequence[int], n_jobs: int | None
) -> tuple[Table, _core.Ratings]:
    """The table with numbers in place of any codes, and those numbers packed."""
    if table.labels is not None:
        numbers = table.numbers(sorted({*range(table.n_items)} - {*ignored}))
        table = replace(table, values=numbers, blanks=[], labels=None)
    try:
        return table, _core.Ratings(table.values, table.blanks, ignored, n_jobs, table.once)
    except _core.ResponseError as error:
        raise table.explained(error) from None
