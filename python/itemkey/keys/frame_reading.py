"""Reading a key from a table of weights, whose rows may come in any order."""

import json
import warnings
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .._arguments import count, listing, show
from .._key_tables import COLUMNS, LINEAR_COLUMNS, SCALE
from ..data.entry import as_text
from ..data.forms import FormDesign
from ..data.scales import Range
from ..errors import InputError, InputWarning
from ..inputs.convert import MOST_ITEMS, column_names
from ..inputs.labels import Label, fold, from_cell, in_order, label, natural_order, split_shared
from ..inputs.spelling import one_spelling
from . import frames, storage
from .frames import (
    ALONE,
    BLANK,
    BY_RANGE,
    CLOSED,
    EMPTY,
    OMITS,
    OPEN,
    PRORATED,
    RECORD_COLUMNS,
    SCORED,
    UNSCORED,
    Row,
)
from .layout import KeyLayout, Part, Parts
from .norms import checked_item_means, checked_norms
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

CHECKSUM_TOLERANCE = 1e-8
"""Relative. A spreadsheet that rounds the weights' last digits has not edited them."""
LINE_TOLERANCE = 1e-12
"""How far a rating's weight may be from its item's line, as rounding in text leaves it."""

ItemRows = dict[Hashable, list[Row]]


def read(frame: Any) -> Parts:
    names = column_names(frame)
    if names is None:
        raise InputError(
            "key", f"the weights must be a data frame with the columns {listing(COLUMNS)}"
        )
    if absent := [column for column in COLUMNS if column not in names]:
        raise InputError("key", f"the weights lack the columns {listing(absent)}")
    scales: dict[str, ItemRows] = defaultdict(lambda: defaultdict(list))
    places = {}
    for number, row in enumerate(nw.from_native(frame, eager_only=True).iter_rows(named=True)):
        if pd.isna(row["item"]):
            raise InputError("key", f"row {number} of the weights names no item")
        name = "" if pd.isna(row.get(SCALE)) else str(row[SCALE]).strip()
        scales[name][row["item"]].append(row)
        places[name] = count("scale_number", label(row.get("scale_number")) or 1)
    if "" in scales and len(scales) > 1:
        raise InputError("key", f"items {listing(scales[''])} have rows with no {SCALE}")
    parts = {}
    for name in sorted(scales, key=places.__getitem__) or [""]:
        parts[name] = _part(scales[name])
    return parts


def _part(rows: ItemRows) -> Part:
    if not rows or len(set(map(str, rows))) < len(rows):
        raise InputError("key", "the weights must name one or more items, each in one way")
    every = [row for of_item in rows.values() for row in of_item]
    blank_items = _only_value(every, "blank_items")
    prorated = blank_items in (PRORATED, BY_RANGE)
    columns, n_columns, named = _positions(rows, _only_value(every, "n_columns"))
    if prorated:
        # A key from signs finds its items only by name, so its `column` is just their order.
        columns = {item: place for place, item in enumerate(_in_column_order(rows))}
        n_columns = None
    rows = {item: rows[item] for item in columns}
    rules = [_rule(item, of_item) for item, of_item in rows.items()]
    places = list(columns.values())
    items = list(columns) if named else places
    blank, more_blank = split_shared([_listed(of_item, "blank_codes") for of_item in rows.values()])
    keyed = _is_keyed(rules, _only_value(every, "blank_sheet"))
    layout = KeyLayout(items, places, n_columns, named, blank, keyed, more_blank, prorated)
    layout.blanks_are_omits = blank_items == OMITS
    layout.by_range = blank_items == BY_RANGE
    layout.min_answered = checked_min_answered(_only_value(every, "min_answered") or 0)
    _read_item_cells(rows, rules, layout)
    _read_figures(rows, every, rules, layout)
    return rules, layout


def _read_item_cells(rows: ItemRows, rules: list[Rule], layout: KeyLayout) -> None:
    """Each item's range, rule for other words, testlet and topic."""
    ranges = {}
    known_words = {}
    for place, (item, of_item) in enumerate(rows.items()):
        if accepted := _range(item, of_item):
            ranges[place] = accepted
        rule = rules[place]
        if _only_value(of_item, "other_words") == BLANK and isinstance(rule, Weighted):
            known_words[place] = rule.options
    layout.ranges = ranges
    layout.known_words = known_words
    testlets = [_text(of_item, "testlet") for of_item in rows.values()]
    if any(testlets):
        layout.testlets = [None if name == ALONE else name for name in testlets]
    topics = [_text(of_item, "topic") for of_item in rows.values()]
    if any(topics):
        layout.topics = one_spelling(topics)


def _read_figures(rows: ItemRows, every: list[Row], rules: list[Rule], layout: KeyLayout) -> None:
    """The links, norms and equating, which hold only for the weights that they were found with."""
    records = {name: _record(every, name) for name in RECORD_COLUMNS if _text(every, name)}
    if written := _numbers(every, "checksum"):
        is_edited = not np.allclose(written, frames.checksum(rules, layout), CHECKSUM_TOLERANCE, 0)
        _read_design(list(rows.values()), layout, is_edited)
        if is_edited and "equating" in records:
            raise InputError(
                "key",
                "the weights were edited, so the table's equating no longer holds: empty that "
                "column, and equate the key again",
            )
        if is_edited:
            message = "the weights were edited, so the table's norms no longer hold"
            warnings.warn(InputWarning("no_norms", f"{message}, and are ignored"), stacklevel=5)
            return
        if norms := _numbers(every, "norms"):
            # A cell that was cut short is padded, so that the check names what it lacks.
            n_people, mean, sd, sem = (*norms, None, None, None)[:4]
            layout.norms = checked_norms(label(n_people), mean, sd, sem, norms[4:])
            means = [_numbers(of_item, "norm_mean") for of_item in rows.values()]
            layout.item_means = checked_item_means([cell or None for cell in means])
    storage.read_records(records, layout)


def _in_column_order(rows: ItemRows) -> list[Hashable]:
    return sorted(rows, key=lambda item: count("column", _only_value(rows[item], "column") or 0, 0))


def _listed(rows: list[Row], column: str) -> list[Label]:
    """All that the rows list in a column, as `8|9`."""
    return [value for row in rows for value in from_cell(row.get(column))]


def _text(rows: list[Row], column: str) -> str | None:
    return next(filter(None, (as_text(row.get(column)) for row in rows)), None)


def _record(rows: list[Row], column: str) -> object:
    try:
        return json.loads(_text(rows, column) or "")
    except (ValueError, RecursionError):
        raise InputError("key", f"the table's {column} is not as it was written") from None


def _range(item: Hashable, rows: list[Row]) -> Range | None:
    cell = _only_value(rows, "range")
    if cell is None:
        return None
    try:
        below, low, high, above = str(cell).split("|")
        are_open = [(CLOSED, OPEN).index(end) > 0 for end in (below, above)]
        ends = float(low), float(high)
    except ValueError:
        problem = f"the range of item {show(item)} must be like closed|0|12|open"
        raise InputError("key", f"{problem}, not {show(cell)}") from None
    return checked_range(item, ends, *are_open)


def _read_design(items: list[list[Row]], layout: KeyLayout, is_edited: bool) -> None:
    links = [_numbers(rows, "link") for rows in items]
    if not any(links):
        return
    if is_edited:
        raise InputError(
            "key",
            "the weights were edited, so the table's links no longer put its forms on one scale: "
            "build the key again",
        )
    layout.links = list(map(checked_link, layout.items, links))
    forms = defaultdict(list)
    for place, rows in enumerate(items):
        for name in _listed(rows, "forms"):
            forms[name].append(place)
    first = items[0]
    not_shown = tuple(None if code == EMPTY else code for code in _listed(first, "not_shown"))
    column = next((str(row["form_column"]) for row in first if label(row.get("form_column"))), None)
    by_name = {str(name): forms[name] for name in in_order(forms)}
    layout.design = FormDesign(not_shown, column, by_name)


def _numbers(rows: list[Row], column: str) -> list[float]:
    """The numbers that are listed in one cell, as `1|2.5`."""
    cell = _only_value(rows, column)
    try:
        return [] if cell is None else [float(part) for part in str(cell).split("|")]
    except ValueError:
        raise InputError("key", f"the {column} must be numbers, not {show(cell)}") from None


def _only_value(rows: list[Row], column: str) -> Label | None:
    """The one value that a column has in those of the rows that fill it."""
    found = {fold(label(row.get(column))) for row in rows} - {None}
    if len(found) > 1:
        raise InputError(
            "key", f"the weights disagree on {column}: {listing(sorted(found, key=str))}"
        )
    return found.pop() if found else None


def _positions(rows: ItemRows, width: Label | None) -> tuple[dict[Hashable, int], int | None, bool]:
    """Each item's column in an array, the array's width, and whether the items have names."""
    items = list(rows)
    given = [_only_value(of_item, "column") for of_item in rows.values()]
    has_words = any(isinstance(label(item), str) for item in items)
    named = width is None or has_words or any(column is not None for column in given)
    if not named:
        given = list(map(label, items))
    if width is not None and None not in given and len(set(given)) == len(given):
        n_columns = count("n_columns", width, most=MOST_ITEMS)
        columns = [count("column", column, 0, n_columns - 1) for column in given]
        return {items[i]: columns[i] for i in np.argsort(columns)}, n_columns, named
    # Of a typed table, only numbered names say which column is which.
    order = natural_order(items) if len(items) > 1 else [0]
    ordered = items if order is None else [items[place] for place in order]
    columns_by_item = {item: place for place, item in enumerate(ordered)}
    return columns_by_item, len(order) if order else None, True


def _rule(item: Hashable, rows: list[Row]) -> Rule:
    blanks = [row for row in rows if label(row["response"]) is None]
    options = [row for row in rows if label(row["response"]) is not None]
    if len(blanks) > 1:
        raise InputError("key", f"item {show(item)} has more than one row with no response")
    blank = blanks[0] if blanks else {"weight": 0.0}
    constant, fill, low, high, slope = map(blank.get, LINEAR_COLUMNS)
    if not options:
        if pd.isna(fill):
            raise InputError(
                "key", f"item {show(item)} needs a response for each weight, or else a fill"
            )
        scale = None if pd.isna(low) and pd.isna(high) else (low, high)
        return checked_linear(item, blank["weight"], constant, fill, scale)
    responses = [row["response"] for row in options]
    weights = [row["weight"] for row in options]
    rule = checked_weighted(item, responses, weights, blank["weight"])
    if pd.isna(slope) or not rule.takes_numbers or len(options) < 2:
        return rule
    line = checked_linear(item, slope, constant, fill, (min(rule.options), max(rule.options)))
    # Weights that someone has edited since overrule the line.
    return line if _is_on_line(rule, line) else rule


def _is_on_line(rule: Weighted, line: Linear) -> bool:
    listed = line.spelled_out()
    ratings, weights = zip(*sorted(zip(rule.options, rule.weights, strict=True)), strict=True)
    if listed is None or listed.options != ratings:
        return False
    expected = [*listed.weights, listed.blank]
    return np.allclose(expected, [*weights, rule.blank], LINE_TOLERANCE, LINE_TOLERANCE)


def _is_keyed(rules: list[Rule], stated: Label | None) -> bool:
    """Whether a blank sheet has a score. Unless the table says, it has none on a rating scale."""
    if stated not in (None, SCORED, UNSCORED):
        raise InputError(
            "key", f"blank_sheet must be either {SCORED!r} or {UNSCORED!r}, not {show(stated)}"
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
