"""What a builder held its key to."""

from typing import Any

import pandas as pd

from .._arguments import listing, several, show
from ..builders.selector import ItemSelector
from ..builders.weighter import OptionWeighter
from ..data.content import read_content
from ..data.dataset import Dataset
from ..inputs.labels import is_by_column
from .findings import MOST_NAMED


def constraints(builder: object) -> str:
    if not isinstance(builder, ItemSelector | OptionWeighter):
        return ""
    sentences = []
    if builder.per_content is not None:
        sentences.append(f"The key had to take {_quotas(builder.per_content)}.")
    if isinstance(builder, ItemSelector):
        for names, how in (builder.include, "forced in"), (builder.exclude, "kept out"):
            if several(names):
                sentences.append(f"These items were {how}: {listing(several(names), MOST_NAMED)}.")
        if isinstance(builder.direction, str):
            sentences.append("Each item was held to its direction in the codebook.")
        elif builder.direction is not None:
            sentences.append(f"These signs were fixed beforehand: {_signs(builder.direction)}.")
    return " ".join(sentences)


def areas_of(builder: object, data: Dataset) -> pd.DataFrame | None:
    """The items' content areas, as a further column for `key_section`."""
    content = builder.content if isinstance(builder, ItemSelector | OptionWeighter) else None
    areas = read_content(content, data)
    return pd.DataFrame({"content": areas}, pd.Index(list(data.codebook))) if any(areas) else None


def _quotas(per_content: Any) -> str:
    if not is_by_column(per_content):
        return f"{_span(per_content)} of its items from each content area"
    return ", ".join(f"{_span(quota)} from {show(area)}" for area, quota in per_content.items())


def _span(quota: object) -> str:
    """A quota is one number, or the least and the most."""
    least = several(quota)[0]
    most = several(quota)[-1]
    if most is None:
        return f"{least} or more"
    return str(least) if least == most else f"{least} to {most}"


def _signs(direction: Any) -> str:
    pairs = direction.items() if is_by_column(direction) else enumerate(direction)
    signs = {1: "plus", -1: "minus"}
    return ", ".join(f"{signs[sign]} for {show(item)}" for item, sign in pairs if sign in signs)
