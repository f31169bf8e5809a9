"""What a key of chosen items must hold to: quotas by content area, and directions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import pandas as pd

from .._arguments import count, listing, several, show
from ..data.content import read_content
from ..data.dataset import Dataset
from ..errors import Argument, InputError, setting_error
from ..inputs.convert import MOST_ITEMS
from ..inputs.spelling import places_among

FREE = (0, MOST_ITEMS)
"""The bounds of an area that has no quota."""


class Quotas(NamedTuple):
    areas: list[int]
    """Each item's place in `bounds`."""
    bounds: list[tuple[int, int]]
    names: list[str | None]


def read_quotas(per_content: Any, areas: list[str | None]) -> Quotas:
    """Items without an area, and areas that a mapping leaves out, are free."""
    places = {area: place for place, area in enumerate(dict.fromkeys(areas))}
    named = [area for area in places if area is not None]
    if not named:
        raise _impossible(
            " needs the items' areas, from ", Argument("content"), " or from the codebook"
        )
    if isinstance(per_content, Mapping | pd.Series):
        bounds = _bounds_by_area(per_content, named)
    else:
        bounds = dict.fromkeys(named, _bounds(per_content))
    each = [FREE if area is None else bounds.get(area, FREE) for area in places]
    return Quotas([places[area] for area in areas], each, list(places))


def _bounds_by_area(per_content: Any, areas: list[str]) -> dict[str, tuple[int, int]]:
    """The quotas may spell the areas in another way."""
    typed = {str(area): _bounds(quota) for area, quota in per_content.items()}
    places = dict(zip(typed, places_among(areas, typed), strict=True))
    if unknown := [name for name, place in places.items() if place is None]:
        raise _impossible(f" names {listing(unknown)}, but the areas are {listing(areas)}")
    bounds = {areas[place]: typed[name] for name, place in places.items() if place is not None}
    if len(bounds) < len(typed):
        raise _impossible(f" names an area twice: {listing(typed)}")
    return bounds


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
    available = Counter(compress(quotas.areas, usable))
    included = Counter(quotas.areas[item] for item in include)
    shortest = longest = 0
    for area, (least, most) in enumerate(quotas.bounds):
        name = show(quotas.names[area])
        if available[area] < least:
            raise _impossible(
                f" asks for {least} items of {name}, which has only {available[area]} that vary "
                "and are not excluded"
            )
        if included[area] > most:
            problem = f" allows {most} items of {name}, but "
            raise _impossible(problem, Argument("include"), f" has {included[area]}")
        shortest += max(least, included[area])
        longest += min(most, available[area])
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
    signs = [0] * len(data.codebook)
    if asked or is_short_form:
        signs = data.codebook.each("direction", 0)
    if asked and not any(signs):
        problem = Argument("direction", direction), " finds no direction there"
        raise InputError("constraint", *problem)
    for item, sign in data.columns.by_item("direction", None if asked else direction).items():
        is_free = sign is None or sign is pd.NA or sign != sign
        if not is_free and sign not in (1, 0, -1):
            raise InputError(
                "constraint",
                f"the direction of item {data.columns.items([item])} must be 1 or -1, "
                f"not {show(sign)}",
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
