"""Dividing a test into pieces, whose agreement is its reliability. A testlet is never divided."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arguments import listing
from ..inputs.table import Table
from .content import areas_of_test
from .forms import Shown
from .observations import Observations

CLAUDYS = "1-2-2-1"
BY_ITEMS = "items"
HALVES = {CLAUDYS: (0, 1, 1, 0), "odd-even": (0, 1)}
PATTERNS = {BY_ITEMS: (), **HALVES}

Labels = Sequence[str | None]
"""The name of each item's testlet, or None for an item that stands alone."""


class Division(NamedTuple):
    """As the core reads it."""

    pattern: Sequence[int]
    """Deals the questions into halves. Without one, each question is a piece."""
    areas: Sequence[int]
    labels: Labels | None
    """None leaves the testlets to be found."""

    @property
    def testlets(self) -> list[list[int]] | None:
        return None if self.labels is None else members(self.labels)

    def halves(self, n_items: int) -> list[int]:
        """Each item's half, 0 or 1."""
        second = set(_core.halves(self, n_items)[1])
        return [int(item in second) for item in range(n_items)]


class Congeneric(Division):
    """For questions of very unlike sizes, such as an essay beside multiple choice, where alpha
    runs low. The core drops alpha's equal shares once there is a testlet, even of one item."""

    @property
    def testlets(self) -> list[list[int]]:
        return [[0]]


def divide(items: Sequence[Hashable], split: str, content: Any, labels: Labels | None) -> Division:
    areas = [] if content is None else _numbered(areas_of_test(content, items))
    return Division(PATTERNS[split], areas, labels)


def matched_halves(division: Division, table: Table, shown: Shown) -> Division:
    """Halves that divide every form evenly, and owe nothing to the columns' order: items that the
    same people saw are dealt in order of how often their options were chosen."""
    n_items = table.n_items
    tallies = [sorted(table.tally(item).values(), reverse=True) for item in range(n_items)]
    order = sorted(range(n_items), key=tallies.__getitem__)
    content = division.areas or [0] * n_items
    blocks = _numbered([(content[item], np.packbits(shown[:, item]).tobytes()) for item in order])
    labels = division.labels or [None] * n_items
    dealt = Division(HALVES[CLAUDYS], blocks, [labels[item] for item in order]).halves(n_items)
    halves = dict(zip(order, dealt, strict=True))
    later_parts = {item for testlet in members(labels) for item in testlet[1:]}
    return Division([halves[i] for i in range(n_items) if i not in later_parts], [], labels)


def declared_testlets(data: Observations, items: Sequence[int] | None = None) -> Labels | None:
    """Of every item or of some, if the codebook declares any."""
    labels = data.cells.declared.codebook.columns.get("testlet")
    return labels if labels is None or items is None else [labels[item] for item in items]


def members(labels: Labels) -> list[list[int]]:
    """The places of each testlet's items."""
    if not any(labels):
        return []
    places = defaultdict(list)
    for place, label in enumerate(labels):
        if label is not None:
            places[label].append(place)
    return [testlet for testlet in places.values() if len(testlet) > 1]


def by_item(
    items: Sequence[Hashable], declared: Labels | None, found: Sequence[Sequence[int]] | None
) -> dict[Hashable, str]:
    """Testlets as `OptionWeighter` takes them. One that was found is named for its first item."""
    if declared is not None:
        return {items[i]: str(declared[i]) for testlet in members(declared) for i in testlet}
    return {items[i]: str(items[testlet[0]]) for testlet in found or () for i in testlet}


def spelled_out(testlets: Mapping[Hashable, str]) -> str:
    items = list(testlets)
    return "; ".join(listing(items[i] for i in places) for places in members([*testlets.values()]))


def _numbered(areas: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(area, len(numbers)) for area in areas]
