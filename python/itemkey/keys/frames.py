"""Writing a key as an (item, response, weight) table. docs/formats.md describes the columns."""

import json
import math
import zlib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._arguments import show
from .._key_tables import COLUMNS, LINEAR_COLUMNS, SCALE
from ..errors import InputError
from ..inputs.labels import to_cell
from . import storage
from .layout import KeyLayout, Parts
from .rules import Linear, Rule, Weighted

RECORD_COLUMNS = ["group_norms", "equating"]
"""Each holds JSON, in one cell."""
LAYOUT_COLUMNS = [
    *("blank_codes", "blank_sheet", "column", "n_columns", "scale_number", "blank_items"),
    *("min_answered", "link", "not_shown", "form_column", "forms", "norms", "checksum"),
    *("range", "other_words", "testlet", "topic", "norm_mean", *RECORD_COLUMNS),
]

# The words of `blank_sheet`.
SCORED = "scored"
UNSCORED = "unscored"
# Of `blank_items`.
PRORATED = "prorated"
BY_RANGE = "prorated by range"
OMITS = "omits"
# Of `range`.
OPEN = "open"
CLOSED = "closed"

BLANK = "blank"
"""What `other_words` count as."""
EMPTY = "(empty)"
"""Among the codes for an item that was not shown."""
ALONE = "(none)"
"""The testlet of an item that is known to be in none."""

Row = dict[str, Any]


def write(parts: Parts, expand: bool) -> pd.DataFrame:
    """With `expand`, a rating scale has a row for each rating."""
    rows = []
    for number, (name, (rules, layout)) in enumerate(parts.items(), 1):
        of_scale = {SCALE: name, "scale_number": number} if name else {}
        rows += [row | of_scale for row in _scale_rows(rules, layout, expand)]
    further = [SCALE, *LINEAR_COLUMNS, *LAYOUT_COLUMNS]
    filled = {name for row in rows for name, cell in row.items() if cell is not None}
    names = [*COLUMNS, *(name for name in further if name in filled)]
    frame = pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)
    numbers = {name: float for name in names if name in ("weight", *LINEAR_COLUMNS)}
    return frame.astype(numbers).infer_objects().assign(response=frame["response"])


def weights_only(parts: Parts) -> pd.DataFrame:
    return write(parts, False).drop(columns=LAYOUT_COLUMNS, errors="ignore")


def _scale_rows(rules: Sequence[Rule], layout: KeyLayout, expand: bool) -> list[Row]:
    rows = []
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
        rows[-1] |= _item_cells(layout, place)
    if norms := layout.norms:
        sem = math.nan if norms.sem is None else norms.sem
        rows[0]["norms"] = to_cell([norms.n_people, norms.mean, norms.sd, sem, *norms.steps])
    rows[0] |= {name: json.dumps(record) for name, record in storage.records(layout).items()}
    if layout.design or layout.norms or layout.equating:
        # It is written twice, so that deleting one item's rows cannot remove it.
        rows[0]["checksum"] = rows[-1]["checksum"] = to_cell(checksum(rules, layout))
    return rows


def _item_cells(layout: KeyLayout, place: int) -> Row:
    """What is said of an item only once, in its last row."""
    cells: Row = {}
    if accepted := layout.ranges.get(place):
        below = OPEN if accepted.open_below else CLOSED
        above = OPEN if accepted.open_above else CLOSED
        cells["range"] = to_cell([below, accepted.low, accepted.high, above])
    if place in layout.known_words:
        cells["other_words"] = BLANK
    if layout.testlets:
        cells["testlet"] = layout.testlets[place] or ALONE
    if layout.topics:
        cells["topic"] = layout.topics[place]
    if layout.item_means:
        cells["norm_mean"] = to_cell(layout.item_means[place] or ())
    if design := layout.design:
        cells["link"] = to_cell(layout.links[place])
        cells["not_shown"] = to_cell(EMPTY if code is None else code for code in design.not_shown)
        cells["form_column"] = design.column
        cells["forms"] = to_cell(name for name, items in design.forms.items() if place in items)
    return cells


def _blank_items(layout: KeyLayout) -> str | None:
    if layout.prorated:
        return BY_RANGE if layout.by_range else PRORATED
    return OMITS if layout.blanks_are_omits else None


def checksum(rules: Sequence[Rule], layout: KeyLayout) -> list[float]:
    """The number of items, and a sum that moves with any weight, but not with its rounding."""
    terms = []
    for item, rule in zip(layout.items, rules, strict=True):
        weights: dict[object, float]
        if isinstance(rule, Linear):
            weights = {"weight": rule.weight, "constant": rule.constant, "fill": rule.fill}
        else:
            weights = dict(zip([*rule.options, None], [*rule.weights, rule.blank], strict=True))
        for name, weight in weights.items():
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
    listed = rule.spelled_out()
    if listed is None:
        raise InputError("key", f"item {show(item)} has no scale of whole ratings to list")
    # The line is kept, so that a rating between two of the rows can still be scored.
    *rows, blank = _rows(item, listed, expand)
    return [*rows, {**blank, **line, "slope": rule.weight}]
