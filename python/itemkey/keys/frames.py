"""Keys as (item, response, weight) tables."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import zip_longest
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd

from .._arguments import listing, show
from ..inputs.convert import column_names
from ..inputs.labels import label
from .rules import Linear, Rule, Rules, Weighted, checked_linear, checked_weighted

COLUMNS = ["item", "response", "weight"]
LINEAR_COLUMNS = ["constant", "fill", "low", "high"]


def write(rules: Rules, expand: bool) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for item, rule in rules.items():
        if isinstance(rule, Linear) and expand:
            rule = _spelled_out(item, rule)
        if isinstance(rule, Linear):
            rows.append((item, None, *rule[:3], *(rule.scale or (None, None))))
        else:
            weights = zip([*rule.options, None], [*rule.weights, rule.blank], strict=True)
            rows.extend((item, response, weight) for response, weight in weights)
    columns = [*COLUMNS, *LINEAR_COLUMNS][: max(map(len, rows))]
    frame = pd.DataFrame(dict(zip(columns, zip_longest(*rows), strict=True)), dtype=object)
    frame = frame.astype(dict.fromkeys(columns[2:], float))
    return frame.assign(item=frame["item"].infer_objects())


def _spelled_out(item: Hashable, rule: Linear) -> Weighted:
    low, high = rule.scale or (0.5, 0.5)
    if not (low.is_integer() and high.is_integer() and high - low <= 1000):
        raise ValueError(f"item {show(item)} has no scale of whole ratings to list")
    ratings = tuple(range(int(low), int(high) + 1))
    *weights, blank = (rule.constant + rule.weight * rating for rating in (*ratings, rule.fill))
    return Weighted(ratings, tuple(weights), blank)


def read(frame: Any) -> Rules:
    names = column_names(frame)
    if names is None:
        raise ValueError(f"the weights must be a data frame with the columns {listing(COLUMNS)}")
    if absent := [column for column in COLUMNS if column not in names]:
        raise ValueError(f"the weights lack the columns {listing(absent)}")
    rows = defaultdict(list)
    for number, row in enumerate(nw.from_native(frame, eager_only=True).iter_rows(named=True)):
        if pd.isna(row["item"]):
            raise ValueError(f"row {number} of the weights names no item")
        rows[row["item"]].append(row)
    if not rows or len(set(map(str, rows))) < len(rows):
        raise ValueError("the weights must name one or more items, each in one way")
    return {item: _rule(item, own) for item, own in rows.items()}


def _rule(item: Hashable, rows: list[dict[str, Any]]) -> Rule:
    blanks = [row for row in rows if label(row["response"]) is None]
    options = [row for row in rows if label(row["response"]) is not None]
    if len(blanks) > 1:
        raise ValueError(f"item {show(item)} has more than one row with no response")
    if options:
        responses, weights = ([row[column] for row in options] for column in COLUMNS[1:])
        return checked_weighted(item, responses, weights, blanks[0]["weight"] if blanks else 0.0)
    constant, fill, low, high = map(blanks[0].get, LINEAR_COLUMNS)
    if pd.isna(fill):
        raise ValueError(f"item {show(item)} needs a response for each weight, or else a fill")
    scale = None if pd.isna(low) and pd.isna(high) else (low, high)
    return checked_linear(item, blanks[0]["weight"], constant, fill, scale=scale)
