"""A key as a page shows it: each item with its wording, and its sign or weights."""

from collections.abc import Mapping

import pandas as pd

from ..keys.key import Key
from ..keys.rules import Linear, Rule
from .findings import Section, with_wording


def key_section(
    key: Key, wording: Mapping[str, str], text: str = "", figures: pd.DataFrame | None = None
) -> Section:
    """`figures` are further columns, by item, and `text` explains them."""
    scales = {name: key[name] for name in key.scales} or {"": key}
    rows = [
        {"item": item, "scale": name, **_scoring(rule)}
        for name, scale in scales.items()
        for item, rule in scale.rules.items()
    ]
    table = pd.DataFrame(rows).set_index("item")
    if not key.scales:
        del table["scale"]
    if "weight" in table and (table["weight"].abs() == 1).all():
        del table["weight"]
    sentences = ["A person's score is the sum over the items."]
    if "sign" in table:
        sentences.append("An item with a minus sign is reversed.")
    if figures is not None:
        table = table.join(figures)
    return Section("The key", " ".join([*sentences, text]).strip(), with_wording(table, wording))


def _scoring(rule: Rule) -> dict[str, object]:
    if isinstance(rule, Linear):
        return {"sign": "-" if rule.weight < 0 else "+", "weight": rule.weight}
    worth = [*zip(rule.options, rule.weights, strict=True), ("blank", rule.blank)]
    return {"weights": "; ".join(f"{option}: {weight:z.3g}" for option, weight in worth)}
