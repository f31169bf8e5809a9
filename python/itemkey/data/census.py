"""What numeric columns show of their coding: the evidence for every inference about them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..inputs.codes import REACH, Tally
from ..inputs.table import Table

POINTS = np.arange(-REACH, REACH + 1.0)


class Census:
    """The packer's own counts. A column is read again only where those do not settle it."""

    def __init__(self, table: Table, packed: _core.Packed) -> None:
        self._table = table
        self._packed = packed
        self.low, self.high, whole = packed.spans().reshape(-1, 3).T
        self.numeric = self.low <= self.high
        """Whether an item has any number, and no word or rank."""
        self.numeric[list(table.labels)] = False
        self.whole = (whole > 0) & self.numeric
        """A few imputed or averaged answers do not make a rating continuous."""
        self.short = self.whole & (self.high <= self.low + REACH)
        """Whether an item has at most 11 points."""

    @cached_property
    def _counts(self) -> NDArray[np.int64]:
        items = np.flatnonzero(self.whole)
        counts = np.zeros((len(self.low), len(POINTS) + 1), np.int64)
        if len(items):
            counts[items] = self._packed.counts(items.tolist()).reshape(len(items), -1)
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
            return tally_of_points(self.counts[item])
        return Tally.of(self._table.floats(np.s_[:, item]))


def tally_of_points(counts: NDArray[np.int64]) -> Tally:
    return Tally(POINTS[counts > 0].tolist(), counts[counts > 0].tolist())
