"""A key as a page shows it: each item with its wording, and its sign or weights."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from .._arguments import show
from ..keys.description import describe
from ..keys.key import Key
from ..keys.rules import Linear, Rule, Weighted
from .findings import Section, with_wording
from .tables import cell

MOST_COLUMNS = 10
"""Of options' weights, for the table to fit the page."""


def key_section(
    key: Key, wording: Mapping[str, str], text: str = "", figures: pd.DataFrame | None = None
) -> Section:
    """`figures` are further columns, by item, and `text` explains them."""
    scales = {name: key[name] for name in key.scales} or {"": key}
    items: list[Hashable] = []
    rules: list[Rule] = []
    names = []
    for name, scale in scales.items():
        items += scale.items
        rules += scale.rules.values()
        names += [name] * len(scale.items)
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


def blank_note(key: Key) -> str:
    """Of a key with one scale. It is empty where the table has a weight for the blank."""
    if describe(key).is_prorated:
        return "A blank counts as the mean of the person's other answers."
    if any(isinstance(rule, Linear) for rule in key.rules.values()):
        return "A blank counts as a fixed response, which a builder sets to the item's mean."
    return ""


def alpha_note(alpha: float, among: str = "") -> str:
    return (
        f"The key's alpha{among} is {alpha:.3f}. Alpha understates the reliability of items that "
        "were chosen to differ."
    )


def _lines(rules: Sequence[Rule]) -> dict[str, list[Any]]:
    """The columns for items that are scored by a line. A measure's weight may be tiny."""
    weights = [rule.weight if isinstance(rule, Linear) else 0 for rule in rules]
    if not any(weights):
        return {}
    columns = {"sign": list(map(_sign, weights))}
    if not {*map(abs, weights)} <= {0, 1}:
        columns["weight"] = [f"{weight:.3g}" if weight else "" for weight in weights]
    return columns


def _sign(weight: float) -> str:
    if weight == 0:
        return ""
    return "+" if weight > 0 else "\N{MINUS SIGN}"


def _options(rules: Sequence[Rule]) -> dict[str, list[Any]]:
    """A column for each option or, if the items' options differ widely, one that lists them."""
    worths = list(map(_worths, rules))
    options = sorted(dict.fromkeys(chain(*worths)), key=lambda option: option == "blank")
    if len(options) <= MOST_COLUMNS:
        return {option: [worth.get(option, math.nan) for worth in worths] for option in options}
    texts = [[f"{option} {cell(weight)}" for option, weight in worth.items()] for worth in worths]
    return {"weights": ["; ".join(pairs) for pairs in texts]}


def _worths(rule: Rule) -> dict[str, float]:
    """By the option's heading."""
    if not isinstance(rule, Weighted):
        return {}
    return dict(zip(map(show, rule.options), rule.weights, strict=True)) | {"blank": rule.blank}
