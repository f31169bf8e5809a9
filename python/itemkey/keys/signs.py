"""Keys as test manuals give them: a list of items, some of them reversed."""

from collections.abc import Hashable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd

from .._arguments import checked_scale, listing, several, show
from .._key_tables import SIGNS, signed
from ..errors import Argument, InputError
from ..inputs.convert import column_names
from ..inputs.labels import is_by_column, label
from .layout import KeyLayout, Part, Parts
from .rules import Linear, Rule, checked_min_answered

Ends = tuple[float, float]
"""The lowest and highest valid rating."""


def by_scale(signs: Any) -> dict[Hashable, Any] | None:
    """Each scale's items; None if `signs` is only one scale's."""
    if isinstance(signs, pd.DataFrame):
        if "item" not in signs:
            return {name: column.fillna(0).to_dict() for name, column in signs.items()}
        return dict(iter(signs.groupby("scale", sort=False))) if "scale" in signs else None
    is_nested = isinstance(signs, Mapping) and not any(map(pd.api.types.is_number, signs.values()))
    return dict(signs) if is_nested else None


def tidied(signs: Any) -> Any:
    """Any library's frame becomes one of pandas, and a table's headings go into lower case."""
    names = column_names(signs)
    if names is None:
        return signs
    if not isinstance(signs, pd.DataFrame):
        signs = pd.DataFrame(nw.from_native(signs, eager_only=True).to_dict(as_series=False))
    headings = [str(name).strip().casefold() for name in names]
    if "item" not in headings:
        return signs
    if "sign" not in headings:
        raise InputError("signs", "a table of signs needs a column 'sign' of 1 or -1")
    return signs.set_axis(headings, axis=1)


def read_signs(items: Any, scale: Any, min_answered: float) -> Part:
    """`items` is a list with a minus before the reversed, a mapping to signs, or a table."""
    stated = {}
    if isinstance(items, pd.DataFrame):
        stated = _stated_ends(items)
        items = items.set_index("item")["sign"]
    given = items.items() if is_by_column(items) else map(signed, several(items))
    pairs = [(str(item), sign) for item, sign in given if sign != 0]
    names = [name for name, _ in pairs]
    if not names or len(set(names)) < len(names):
        problem = f"a scale needs one or more items, each once, not [{listing(names)}]"
        raise InputError("signs", problem)
    by_item = {str(item): ends for item, ends in scale.items()} if is_by_column(scale) else None
    rules = []
    for name, sign in pairs:
        ends = _ends(name, scale if by_item is None else by_item.get(name), stated.get(name))
        rules.append(_rule(name, sign, ends))
    layout = KeyLayout(names, list(range(len(names))), None, True, [], False, {}, prorated=True)
    limits = [rule.limits for rule in rules]
    layout.by_range = len({high - low for low, high in limits}) > 1
    layout.min_answered = checked_min_answered(min_answered)
    return rules, layout


def _stated_ends(table: pd.DataFrame) -> dict[str, tuple[object, object]]:
    """By item, the `low` and `high` that a plain table holds."""
    if not {"low", "high"} <= set(table):
        return {}
    rows = table[["item", "low", "high"]].dropna().itertuples(index=False)
    return {str(item): (low, high) for item, low, high in rows}


def _ends(item: str, given: object, stated: object) -> Ends:
    """A reversed rating's worth depends on both, so a table's cannot be overruled in silence."""
    name = f"the scale of item {show(item)}"
    if given is None and stated is None:
        problem = f"{name} is not known: give its lowest and highest rating with "
        raise InputError("signs", problem, Argument("scale"))
    ends = checked_scale(name, stated if given is None else given)
    low, high = ends if stated is None else checked_scale(name, stated)
    if (low, high) != ends:
        problem = f"the table says that item {show(item)} runs from {low:g} to {high:g}: "
        raise InputError("signs", problem, "mend the table, or leave out ", Argument("scale"))
    return ends


def _rule(item: str, typed: object, ends: Ends) -> Linear:
    sign = SIGNS.get(typed) if isinstance(typed, Hashable) else None
    if sign is None:
        problem = f"the sign of item {show(item)} must be 1 or -1, not {show(typed)}"
        raise InputError("signs", problem)
    low, high = ends
    constant = low + high if sign < 0 else 0.0
    return Linear(sign, constant, (low + high) / 2, ends)


def sign_table(parts: Parts) -> pd.DataFrame | None:
    """A row for each item of each scale; None unless all are ratings, as they are or reversed."""
    rows = []
    for name, (rules, layout) in parts.items():
        for item, rule in zip(layout.items, rules, strict=True):
            figures = _as_sign(rule)
            if figures is None:
                return None
            rows.append([item, name, *map(label, figures)])
    table = pd.DataFrame(rows, columns=["item", "scale", "sign", "low", "high"])
    return table.drop(columns="scale") if "" in parts else table


def _as_sign(rule: Rule) -> tuple[float, float, float] | None:
    if not isinstance(rule, Linear) or rule.scale is None:
        return None
    is_plain = (rule.weight, rule.constant) in ((1, 0), (-1, sum(rule.scale)))
    return (rule.weight, *rule.scale) if is_plain else None
