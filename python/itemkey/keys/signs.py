"""Keys as test manuals give them: a list of items, some of them reversed."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._arguments import checked_scale, listing, several, show
from .._key_tables import signed
from ..inputs.labels import is_by_column, label
from .layout import KeyLayout, Parts
from .rules import Linear, Rule, checked_min_answered


def read_signs(items: Any, scale: Any, min_answered: float) -> tuple[list[Linear], KeyLayout]:
    """`items` is a list of names, with a minus before the reversed, or a mapping to signs."""
    if isinstance(items, pd.DataFrame):
        items = items.set_index("item")["sign"]
    pairs = list(items.items() if is_by_column(items) else map(signed, several(items)))
    pairs = [(item, sign) for item, sign in pairs if sign != 0]
    names = [str(item) for item, _ in pairs]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"a scale needs one or more items, each once, not [{listing(names)}]")
    ends = {str(i): each for i, each in scale.items()} if is_by_column(scale) else None
    rules = []
    for name, (_, sign) in zip(names, pairs, strict=True):
        if sign not in (1, -1):
            raise ValueError(f"the sign of item {show(name)} must be 1 or -1, not {show(sign)}")
        low, high = checked_scale(
            f"the scale of item {show(name)}", scale if ends is None else ends.get(name)
        )
        rules.append(Linear(sign, (low + high) * (sign < 0), (low + high) / 2, (low, high)))
    layout = KeyLayout(names, list(range(len(names))), None, True, [], False, {}, prorated=True)
    layout.by_range = len({high - low for low, high in (rule.limits for rule in rules)}) > 1
    layout.min_answered = checked_min_answered(min_answered)
    return rules, layout


def sign_table(parts: Parts) -> pd.DataFrame | None:
    """A row for each item of each scale; None unless all are ratings, as they are or reversed."""
    rows = []
    for name, (rules, layout) in parts.items():
        for item, rule in zip(layout.items, rules, strict=True):
            if (figures := _as_sign(rule)) is None:
                return None
            rows.append([item, name, *map(label, figures)])
    table = pd.DataFrame(rows, columns=["item", "scale", "sign", "low", "high"])
    return table.drop(columns="scale") if "" in parts else table


def _as_sign(rule: Rule) -> tuple[float, float, float] | None:
    if not isinstance(rule, Linear) or rule.scale is None:
        return None
    is_plain = rule[:2] in ((1, 0), (-1, sum(rule.scale)))
    return (rule.weight, *rule.scale) if is_plain else None


def by_scale(signs: Any) -> dict[Hashable, Any] | None:
    """Each scale's items; None if `signs` is only one scale's."""
    if isinstance(signs, pd.DataFrame) and {"item", "sign"} <= {*signs}:
        if "scale" not in signs:
            return None
        return dict(iter(signs.groupby("scale", sort=False)))
    if isinstance(signs, pd.DataFrame):
        return {name: column.fillna(0).to_dict() for name, column in signs.items()}
    is_nested = isinstance(signs, Mapping) and not any(map(pd.api.types.is_number, signs.values()))
    return dict(signs) if is_nested else None
