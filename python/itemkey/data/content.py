"""The items' content areas, from a sequence, a mapping by item, or a mapping from area to items."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from .._arguments import listing, several
from ..errors import setting_error
from ..inputs.labels import is_by_column
from ..inputs.spelling import one_spelling
from .declarations import ColumnNames
from .observations import Observations


def read_content(content: Any, data: Observations) -> list[str | None]:
    """Each item's area, if it has one. The argument overrules the codebook."""
    areas = data.items.codebook.each("content")
    for item, area in _areas(_by_item(content), data.columns).items():
        areas[item] = area
    return one_spelling(areas)


def areas_of_test(content: Any, items: Sequence[Hashable]) -> list[str | None]:
    """For dividing a test, every one of whose items needs an area. A mapping may name more."""
    columns = ColumnNames(items, range(len(items)), True)
    content = _by_item(content)
    if isinstance(content, Mapping | pd.Series):
        content = {item: area for item, area in content.items() if item in columns}
    else:
        content = several(content)
        if len(content) != len(items):
            problem = f"has {len(content)} entries, but the test has {len(items)} items"
            raise setting_error("content", problem)
    areas = _areas(content, columns)
    if lacking := [name for place, name in enumerate(items) if place not in areas]:
        raise setting_error("content", f"has no area for items {listing(lacking)}")
    return one_spelling([areas[place] for place in range(len(items))])


def _by_item(content: Any) -> Any:
    """A mapping from areas to their items is turned round."""
    first = next(iter(content.items()), None) if is_by_column(content) else None
    if first is None or not pd.api.types.is_list_like(first[1]):
        return content
    pairs = [(item, area) for area, items in content.items() for item in several(items)]
    if len(dict(pairs)) < len(pairs):
        raise setting_error("content", "lists an item more than once, but an item has one area")
    return dict(pairs)


def _areas(content: Any, columns: ColumnNames) -> dict[int, str | None]:
    given = columns.by_item("content", content)
    return {item: None if pd.isna(area) is True else str(area) for item, area in given.items()}
