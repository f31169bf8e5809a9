"""Dividing a test into halves, for split-half reliability."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from .. import _core
from .._arguments import choice, listing, several

PATTERNS = {"1-2-2-1": (0, 1, 1, 0), "odd-even": (0, 1)}


def halves(items: Sequence[Hashable], split: str = "1-2-2-1", content: Any = None) -> list[int]:
    """Each item's half, 0 or 1. With `content`, the pattern runs through one area after another,
    so that each area is divided as evenly as can be."""
    areas = [0] * len(items) if content is None else numbered(_areas(items, content))
    return _core.halves(PATTERNS[choice("split", split, PATTERNS)], areas)


def numbered(areas: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(area, len(numbers)) for area in areas]


def _areas(items: Sequence[Hashable], content: Any) -> list[Any]:
    if isinstance(content, Mapping | pd.Series):
        named = {str(item): area for item, area in content.items()}
        if lacking := [item for item in items if str(item) not in named]:
            raise ValueError(f"content has no area for items {listing(lacking)}")
        return [named[str(item)] for item in items]
    if len(areas := several(content)) != len(items):
        raise ValueError(f"content has {len(areas)} entries, but the test has {len(items)} items")
    return areas
