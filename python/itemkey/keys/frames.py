"""Keys as (item, response, weight) tables, whose rows may come in any order."""

import json
import math
import warnings
import zlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._arguments import count, listing, show
from .._key_tables import COLUMNS, LINEAR_COLUMNS, SCALE
from ..data.entry import as_text
from ..data.forms import FormDesign
from ..data.scales import Range
from ..inputs.convert import MOST_ITEMS, column_names
from ..inputs.labels import (
    Label,
    fold,
    from_cell,
    in_order,
    label,
    natural_order,
    split_shared,
    to_cell,
)
from . import storage
from .layout import KeyLayout, Part, Parts
from .norms import checked_norms
from .rules import (
    Linear,
    Rule,
    Weighted,
    checked_linear,
    checked_link,
    checked_min_answered,
    checked_range,
    checked_weighted,
)

LAYOUT_COLUMNS = ["blank_codes", "blank_sheet", "column", "n_columns", "scale_number"]
LAYOUT_COLUMNS += ["blank_items", "min_answered"]
LAYOUT_COLUMNS += ["link", "not_shown", "form_column", "forms", "norms", "checksum"]
LAYOUT_COLUMNS += ["range", "other_words", "testlet", "topic"]
RECORD_COLUMNS = ["group_norms", "equating"]
LAYOUT_COLUMNS += RECORD_COLUMNS
SCORED, UNSCORED, PRORATED, OMITS = "scored", "unscored", "prorated", "omits"
BY_RANGE = "prorated by range"
OPEN, CLOSED, BLANK = "open", "closed", "blank"
EMPTY = "(empty)"
"""Among the codes for an item that was not shown."""

ALONE = "(none)"
"""The testlet of an item that is known to be in none."""

Row = dict[str, Any]


def write(parts: Parts, expand: bool) -> pd.DataFrame:
    rows = [
        row | {SCALE: name, "scale_number": number} if name else row
        for number, (name, part) in enumerate(parts.items(), 1)
        for row in _scale_rows(*part, expand)
    ]
    further = [SCALE, *LINEAR_COLUMNS, *LAYOUT_COLUMNS]
    filled = {name for row in rows for name, cell in row.items() if cell is not None}
    names = [*COLUMNS, *(name for name in further if name in filled)]
    frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)
    numbers = {name: float for name in names if name in ("weight", *LINEAR_COLUMNS)}
    return frame.astype(numbers).infer_objects().assign(response=frame["response"])


def weights_only(parts: Parts) -> pd.DataFrame:
    return write(parts, False).drop(columns=LAYOUT_COLUMNS, errors="ignore")


def _scale_rows(rules: Sequence[Rule], layout: KeyLayout, expand: bool) -> list[Row]:
    rows, design, norms = [], layout.design, layout.norms
    has_order = layout.named and (layout.n_columns or layout.prorated)
    for place, (item, rule) in enumerate(zip(layout.items, rules, strict=True)):
        shared = {
            "item": item,
            "blank_codes": to_cell([*layout.blank, *layout.more_blank.get(place, ())]),
            "blank_sheet": SCORED if layout.keyed else UNSCORED,
            "column": layout.columns[place] if has_order else None,
            "n_columns": layout.n_columns,
            "blank_items": _blank_items(layout),
            "min_answered": layout.min_answered or None,
        }
        rows += [shared | row for row in _rows(item, rule, expand)]
        if accepted := layout.ranges.get(place):
            ends = [OPEN if is_open else CLOSED for is_open in accepted[2:]]
            rows[-1]["range"] = to_cell([ends[0], *accepted[:2], ends[1]])
        if place in layout.known_words:
            rows[-1]["other_words"] = BLANK
        if layout.testlets:
            rows[-1]["testlet"] = layout.testlets[place] or ALONE
        if layout.topics:
            rows[-1]["topic"] = layout.topics[place]
        if design:
            rows[-1] |= {
                "link": to_cell(layout.links[place]),
                "not_shown": to_cell(EMPTY if code is None else code for code in design.not_shown),
                "form_column": design.column,
                "forms": to_cell(name for name, items in design.forms.items() if place in items),
            }
    if norms:
        sem = math.nan if norms.sem is None else norms.sem
        rows[0]["norms"] = to_cell([*norms[:3], sem, *norms.steps])
    rows[0] |= {name: json.dumps(record) for name, record in storage.records(layout).items()}
    if design or norms or layout.equating:
        rows[0]["checksum"] = rows[-1]["checksum"] = to_cell(_checksum(rules, layout))
    return rows


def _blank_items(layout: KeyLayout) -> str | None:
    if layout.prorated:
        return BY_RANGE if layout.by_range else PRORATED
    return OMITS if layout.blanks_are_omits else None


def _checksum(rules: Sequence[Rule], layout: KeyLayout) -> list[float]:
    """The number of items, and a sum that moves with any weight, but not with its rounding."""
    terms = []
    for item, rule in zip(layout.items, rules, strict=True):
        weights = (
            zip(rule._fields, rule[:3], strict=False)
            if isinstance(rule, Linear)
            else zip([*rule.options, None], [*rule.weights, rule.blank], strict=True)
        )
        for name, weight in weights:
            # A reader may spell the option "db" as "BD".
            text = f"{item} {''.join(sorted(str(name).upper()))}"
            share = zlib.crc32(text.encode(errors="replace")) / 2**32
            terms.append(abs(weight) * (1 + share if weight > 0 else 3 - share))
    return [len(rules), math.fsum(terms)]


def _rows(item: Hashable, rule: Rule, expand: bool) -> list[Row]:
    if isinstance(rule, Weighted):
        pairs = zip([*rule.options, None], [*rule.weights, rule.blank], strict=True)
        return [{"response": response, "weight": weight} for response, weight in pairs]
    line = {"constant": rule.constant, "fill": rule.fill}
    if not expand:
        low, high = rule.scale or (np.nan, np.nan)
        return [{"weight": rule.weight, "low": low, "high": high, **line}]
    if (listed := rule.spelled_out()) is None:
        raise ValueError(f"item {show(item)} has no scale of whole ratings to list")
    # The line is kept, so that a rating between two of the rows can still be scored.
    *rows, blank = _rows(item, listed, expand)
    return [*rows, {**blank, **line, "slope": rule.weight}]


def read(frame: Any) -> Parts:
    names = column_names(frame)
    if names is None:
        raise ValueError(f"the weights must be a data frame with the columns {listing(COLUMNS)}")
    if absent := [column for column in COLUMNS if column not in names]:
        raise ValueError(f"the weights lack the columns {listing(absent)}")
    scales: dict[str, dict[Hashable, list[Row]]] = defaultdict(lambda: defaultdict(list))
    places = {}
    for number, row in enumerate(nw.from_native(frame, eager_only=True).iter_rows(named=True)):
        if pd.isna(row["item"]):
            raise ValueError(f"row {number} of the weights names no item")
        name = "" if pd.isna(row.get(SCALE)) else str(row[SCALE]).strip()
        scales[name][row["item"]].append(row)
        places[name] = count("scale_number", label(row.get("scale_number")) or 1)
    if "" in scales and len(scales) > 1:
        raise ValueError(f"items {listing(scales[''])} have rows with no {SCALE}")
    return {name: _part(scales[name]) for name in sorted(scales, key=places.__getitem__) or [""]}


def _part(rows: dict[Hashable, list[Row]]) -> Part:
    if not rows or len(set(map(str, rows))) < len(rows):
        raise ValueError("the weights must name one or more items, each in one way")
    every = [row for of_item in rows.values() for row in of_item]
    columns, n_columns, named = _positions(rows, _only_value(every, "n_columns"))
    blank_items = _only_value(every, "blank_items")
    if prorated := blank_items in (PRORATED, BY_RANGE):
        order = sorted(
            rows, key=lambda item: count("column", _only_value(rows[item], "column") or 0, 0)
        )
        columns, n_columns = {item: place for place, item in enumerate(order)}, None
    rules = [_rule(item, rows[item]) for item in columns]
    codes = [
        [code for row in rows[item] for code in from_cell(row.get("blank_codes"))]
        for item in columns
    ]
    shared, more_blank = split_shared(codes)
    places = list(columns.values())
    keyed = _is_keyed(rules, _only_value(every, "blank_sheet"))
    items = [*columns] if named else places
    layout = KeyLayout(items, places, n_columns, named, shared, keyed, more_blank, prorated)
    layout.blanks_are_omits = blank_items == OMITS
    layout.by_range = blank_items == BY_RANGE
    layout.min_answered = checked_min_answered(_only_value(every, "min_answered") or 0)
    ranges = (_range(item, rows[item]) for item in columns)
    layout.ranges = {place: accepted for place, accepted in enumerate(ranges) if accepted}
    layout.known_words = {
        place: rule.options
        for place, (item, rule) in enumerate(zip(columns, rules, strict=True))
        if _only_value(rows[item], "other_words") == BLANK and isinstance(rule, Weighted)
    }
    if any(testlets := [_text(rows[item], "testlet") for item in columns]):
        layout.testlets = [None if name == ALONE else name for name in testlets]
    if any(topics := [_text(rows[item], "topic") for item in columns]):
        layout.topics = topics
    records = {name: _record(every, name) for name in RECORD_COLUMNS if _text(every, name)}
    if checksum := _numbers(every, "checksum"):
        is_edited = not np.allclose(checksum, _checksum(rules, layout), 1e-8, 0)
        _read_design([rows[item] for item in columns], layout, is_edited)
        if is_edited and "equating" in records:
            raise ValueError(
                "the weights were edited, so the table's equating no longer holds: empty that "
                "column, and equate the key again"
            )
        if is_edited:
            records.clear()
            message = "the weights were edited, so the table's norms no longer hold"
            warnings.warn(f"{message}, and are ignored", stacklevel=4)
        elif norms := _numbers(every, "norms"):
            n_people, mean, sd, sem = (*norms, None, None, None)[:4]
            layout.norms = checked_norms(label(n_people), mean, sd, sem, norms[4:])
    storage.read_records(records, layout)
    return rules, layout


def _text(rows: list[Row], column: str) -> str | None:
    return next(filter(None, (as_text(row.get(column)) for row in rows)), None)


def _record(rows: list[Row], column: str) -> object:
    try:
        return json.loads(_text(rows, column) or "")
    except (ValueError, RecursionError):
        raise ValueError(f"the table's {column} is not as it was written") from None


def _range(item: Hashable, rows: list[Row]) -> Range | None:
    if (cell := _only_value(rows, "range")) is None:
        return None
    try:
        below, low, high, above = str(cell).split("|")
        are_open = [(CLOSED, OPEN).index(end) > 0 for end in (below, above)]
        ends = float(low), float(high)
    except ValueError:
        problem = f"the range of item {show(item)} must be like closed|0|12|open"
        raise ValueError(f"{problem}, not {show(cell)}") from None
    return checked_range(item, ends, *are_open)


def _read_design(items: list[list[Row]], layout: KeyLayout, is_edited: bool) -> None:
    if not any(links := [_numbers(rows, "link") for rows in items]):
        return
    if is_edited:
        raise ValueError(
            "the weights were edited, so the table's links no longer put its forms on one scale: "
            "build the key again"
        )
    layout.links = list(map(checked_link, layout.items, links))
    forms = defaultdict(list)
    for place, rows in enumerate(items):
        for row in rows:
            for name in from_cell(row.get("forms")):
                forms[name].append(place)
    codes = [code for row in items[0] for code in from_cell(row.get("not_shown"))]
    column = next((str(r["form_column"]) for r in items[0] if label(r.get("form_column"))), None)
    not_shown = tuple(None if code == EMPTY else code for code in codes)
    layout.design = FormDesign(
        not_shown, column, {str(name): forms[name] for name in in_order(forms)}
    )


def _numbers(rows: list[Row], column: str) -> list[float]:
    """The numbers that are listed in one cell, as `1|2.5`."""
    cell = _only_value(rows, column)
    try:
        return [] if cell is None else [float(part) for part in str(cell).split("|")]
    except ValueError:
        raise ValueError(f"the {column} must be numbers, not {show(cell)}") from None


def _only_value(rows: list[Row], column: str) -> Label | None:
    """The one value that a column has in those of the rows that fill it."""
    found = {fold(label(row.get(column))) for row in rows} - {None}
    if len(found) > 1:
        raise ValueError(f"the weights disagree on {column}: {listing(sorted(found, key=str))}")
    return found.pop() if found else None


def _positions(
    rows: dict[Hashable, list[Row]], width: Label | None
) -> tuple[dict[Hashable, int], int | None, bool]:
    """Each item's column in an array, the array's width, and whether the items have names."""
    items, given = list(rows), [_only_value(of_item, "column") for of_item in rows.values()]
    named = (
        width is None or any(c is not None for c in given) or str in map(type, map(label, items))
    )
    given = given if named else list(map(label, items))
    if width is not None and None not in given and len(set(given)) == len(given):
        n_columns = count("n_columns", width, most=MOST_ITEMS)
        columns = [count("column", column, 0, n_columns - 1) for column in given]
        return {items[i]: columns[i] for i in np.argsort(columns)}, n_columns, named
    # Of a typed table, only numbered names say which column is which.
    order = natural_order(items) if len(items) > 1 else [0]
    ordered = items if order is None else [items[place] for place in order]
    return {item: place for place, item in enumerate(ordered)}, (order and len(order)) or None, True


def _rule(item: Hashable, rows: list[Row]) -> Rule:
    blanks = [row for row in rows if label(row["response"]) is None]
    options = [row for row in rows if label(row["response"]) is not None]
    if len(blanks) > 1:
        raise ValueError(f"item {show(item)} has more than one row with no response")
    blank = blanks[0] if blanks else {"weight": 0.0}
    constant, fill, low, high, slope = map(blank.get, LINEAR_COLUMNS)
    if not options:
        if pd.isna(fill):
            raise ValueError(f"item {show(item)} needs a response for each weight, or else a fill")
        scale = None if pd.isna(low) and pd.isna(high) else (low, high)
        return checked_linear(item, blank["weight"], constant, fill, scale=scale)
    responses, weights = ([row[column] for row in options] for column in COLUMNS[1:])
    rule = checked_weighted(item, responses, weights, blank["weight"])
    if pd.isna(slope) or not rule.takes_numbers or len(options) < 2:
        return rule
    points = dict(sorted(zip(rule.options, rule.weights, strict=True)))
    ratings, weights = list(points), list(points.values())
    line = checked_linear(item, slope, constant, fill, scale=(ratings[0], ratings[-1]))
    listed = line.spelled_out()
    # Weights that someone has edited since overrule the line.
    is_on_line = (
        listed is not None
        and list(listed.options) == ratings
        and np.allclose([*listed.weights, listed.blank], [*weights, rule.blank], 1e-12, 1e-12)
    )
    return line if is_on_line else rule


def _is_keyed(rules: list[Rule], stated: Label | None) -> bool:
    """Whether a blank sheet has a score. Unless the table says, it has none on a rating scale."""
    if stated not in (None, SCORED, UNSCORED):
        raise ValueError(
            f"blank_sheet must be either {SCORED!r} or {UNSCORED!r}, not {show(stated)}"
        )
    if stated:
        return stated == SCORED
    return not (all(map(_has_even_steps, rules)) and any(map(_is_rating, rules)))


def _has_even_steps(rule: Rule) -> bool:
    if isinstance(rule, Linear):
        return True
    order = np.argsort(rule.options if rule.takes_numbers else rule.weights)
    steps = np.diff(np.take(rule.weights, order))
    return len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])


def _is_rating(rule: Rule) -> bool:
    """Unlike partial credit for A, B and C, it has numbers, or a mean for its blank."""
    if isinstance(rule, Linear) or rule.takes_numbers:
        return True
    return min(rule.weights) < rule.blank < max(rule.weights) and rule.blank not in rule.weights
