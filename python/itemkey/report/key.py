"""A key as a page shows it: each item with its wording, and its sign or weights."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from .._arguments import show
from ..keys.key import Key
from ..keys.rules import Linear, Rule, Weighted
from .findings import Section, cell, with_wording

MOST_COLUMNS = 10
"""Of options' weights, for the table to fit the page."""
UNDERSTATES = ", which understates the reliability of items that were chosen to differ."


def key_section(
    key: Key, wording: Mapping[str, str], text: str = "", figures: pd.DataFrame | None = None
) -> Section:
    """`figures` are further columns, by item, and `text` explains them."""
    scales = {name: key[name] for name in key.scales} or {"": key}
    rows = [
        (item, name, rule) for name, each in scales.items() for item, rule in each.rules.items()
    ]
    items, names, rules = zip(*rows, strict=True)
    table = pd.DataFrame(_lines(rules) | _options(rules), pd.Index(items, name="item"))
    if key.scales:
        table.insert(0, "scale", names)
    sentences = ["A person's score comes from the sum over the items."]
    if "sign" in table:
        sentences.append("An item with a minus sign is reversed.")
    if any(isinstance(rule, Weighted) for rule in rules):
        sentences.append("An option is worth the weight that is shown for it.")
    if figures is not None:
        table = table.join(figures)
    return Section("The key", " ".join([*sentences, text]).strip(), with_wording(table, wording))


def _lines(rules: Sequence[Rule]) -> dict[str, list[Any]]:
    """The columns for items that are scored by a line. A measure's weight may be tiny."""
    weights = [rule.weight if isinstance(rule, Linear) else 0 for rule in rules]
    if not any(weights):
        return {}
    columns = {"sign": ["" if w == 0 else "+" if w > 0 else "\N{MINUS SIGN}" for w in weights]}
    if not {*map(abs, weights)} <= {0, 1}:
        columns["weight"] = [f"{weight:.3g}" if weight else "" for weight in weights]
    return columns


def _options(rules: Sequence[Rule]) -> dict[str, list[Any]]:
    """A column for each option or, if the items' options differ widely, one that lists them."""
    worths = [
        {**dict(zip(map(show, rule.options), rule.weights, strict=True)), "blank": rule.blank}
        if isinstance(rule, Weighted)
        else {}
        for rule in rules
    ]
    options = sorted(dict.fromkeys(chain(*worths)), key=lambda option: option == "blank")
    if len(options) <= MOST_COLUMNS:
        return {option: [worth.get(option, math.nan) for worth in worths] for option in options}
    texts = [[f"{option} {cell(weight)}" for option, weight in worth.items()] for worth in worths]
    return {"weights": ["; ".join(pairs) for pairs in texts]}
