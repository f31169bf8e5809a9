"""What a key of chosen items must hold to: quotas by content area, and directions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arguments import count, listing, several, show
from ..data.dataset import Dataset
from ..errors import Argument, InputError, setting_error
from ..inputs.convert import MOST_ITEMS
from ..inputs.labels import is_by_column


class Quotas(NamedTuple):
    areas: list[int]
    """Each item's place in `bounds`."""
    bounds: list[tuple[int, int]]
    names: list[str | None]


def read_content(content: Any, data: Dataset) -> list[str | None]:
    """Each item's area, if it has one. The argument overrules the codebook."""
    areas = data.codebook.each("content")
    if is_by_column(content) and any(np.ndim(own) for _, own in list(content.items())[:1]):
        pairs = [(item, area) for area, items in content.items() for item in several(items)]
        if len(content := dict(pairs)) < len(pairs):
            raise ValueError("content lists an item more than once, but an item has one area")
    for item, area in data.columns.by_item("content", content).items():
        areas[item] = area if type(area) is str else None if pd.isna(area) else str(area)
    return areas


def read_quotas(per_content: Any, areas: list[str | None]) -> Quotas:
    """Items without an area, and areas that a mapping leaves out, are free."""
    places = {area: place for place, area in enumerate(dict.fromkeys(areas))}
    if not (named := [area for area in places if area is not None]):
        raise _impossible(
            " needs the items' areas, from ", Argument("content"), " or from the codebook"
        )
    if isinstance(per_content, Mapping | pd.Series):
        bounds = {str(area): _bounds(own) for area, own in per_content.items()}
    else:
        bounds = dict.fromkeys(named, _bounds(per_content))
    if unknown := [area for area in bounds if area not in places]:
        raise _impossible(f" names {listing(unknown)}, but the areas are {listing(named)}")
    each = [(0, MOST_ITEMS) if a is None else bounds.get(a, (0, MOST_ITEMS)) for a in places]
    return Quotas([places[area] for area in areas], each, list(places))


def asked_quotas(per_content: Any, content: Any, data: Dataset) -> Quotas | None:
    """From a builder's two parameters."""
    if per_content is not None:
        return read_quotas(per_content, read_content(content, data))
    if content is not None:
        raise InputError("constraint", Argument("content"), " needs ", Argument("per_content"))
    return None


def spread_over(testlets: Sequence[str | None], n_items: int, exclude: Sequence[int]) -> Quotas:
    """As few items from each testlet as will make up the length. Its parts agree too well."""
    sizes = Counter(name for item, name in enumerate(testlets) if item not in exclude)
    n_alone = sizes.pop(None, 0)
    most = 1
    while most < n_items and n_alone + sum(min(size, most) for size in sizes.values()) < n_items:
        most += 1
    return read_quotas((0, most), list(testlets))


def quota_lengths(
    quotas: Quotas, usable: list[bool], include: list[int], n_items: int | None
) -> tuple[int, int]:
    """The shortest and the longest key that meets the quotas, between which `n_items` must lie."""
    areas, shortest, longest = np.array(quotas.areas), 0, 0
    available, forced = (
        np.bincount(areas[items], minlength=len(quotas.names)).tolist()
        for items in (np.array(usable), include)
    )
    for name, (least, most), own, fixed in zip(
        quotas.names, quotas.bounds, available, forced, strict=True
    ):
        if own < least:
            raise _impossible(
                f" asks for {least} items of {show(name)}, which has only {own} that vary and "
                "are not excluded"
            )
        if fixed > most:
            raise _impossible(
                f" allows {most} items of {show(name)}, but ", Argument("include"), f" has {fixed}"
            )
        shortest, longest = shortest + max(least, fixed), longest + min(most, own)
    if not longest:
        raise _impossible(" allows no item at all")
    if n_items and not shortest <= n_items <= longest:
        span = f"{shortest} to {longest}" if shortest < longest else f"exactly {shortest}"
        raise _impossible(f" makes a key of {span} items, but ", Argument("n_items", n_items))
    return shortest, longest


def read_directions(direction: Any, data: Dataset, is_short_form: bool) -> list[int] | None:
    """A codebook says which way an item is worded. That is its sign in a short form, but the
    criterion may run either way, so there it counts only if asked for."""
    asked = isinstance(direction, str) and direction == "codebook"
    signs = (
        data.codebook.each("direction", 0) if asked or is_short_form else [0] * len(data.codebook)
    )
    if asked and not any(signs):
        problem = Argument("direction", direction), " finds no direction there"
        raise InputError("constraint", *problem)
    for item, sign in data.columns.by_item("direction", None if asked else direction).items():
        is_free = sign is None or sign is pd.NA or sign != sign
        if not is_free and sign not in (1, 0, -1):
            raise ValueError(
                f"the direction of item {data.columns.items([item])} must be 1 or -1, "
                f"not {show(sign)}"
            )
        signs[item] = 0 if is_free else int(sign)
    return signs if any(signs) else None


def _bounds(quota: object) -> tuple[int, int]:
    ends = several(quota)
    if len(ends) not in (1, 2):
        raise setting_error("per_content", f"takes a number or (least, most), not {quota!r}")
    least = count("per_content", ends[0], 0, MOST_ITEMS)
    if ends[-1] is None:
        return least, MOST_ITEMS
    return least, count("the most in per_content", ends[-1], least, MOST_ITEMS)


def _impossible(*problem: str | Argument) -> InputError:
    return InputError("constraint", Argument("per_content"), *problem)
