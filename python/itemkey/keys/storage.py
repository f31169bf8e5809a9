"""The key file: JSON, with a format version. docs/formats.md describes it."""

import json
from collections.abc import Sequence
from typing import Any

from .._arguments import count
from ..data.forms import Design
from ..data.scales import Range
from ..inputs.convert import MOST_ITEMS
from .layout import Layout, Part, Parts
from .norms import Norms, checked_norms
from .rules import (
    Linear,
    Rule,
    Weighted,
    checked_labels,
    checked_linear,
    checked_link,
    checked_min_answered,
    checked_range,
    checked_weighted,
)

FORMAT, VERSION = "itemkey key", 4


def dumps(parts: Parts) -> str:
    """Floats are written with all their digits, so scores keep their bits."""
    scales = {name: _body(*part) for name, part in parts.items()}
    document = {"format": FORMAT, "version": VERSION, **scales.get("", {"scales": scales})}
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _body(rules: Sequence[Rule], layout: Layout) -> dict[str, Any]:
    entries = [
        {"item": item if type(item) is int else str(item), "column": column, **rule._asdict()}
        for item, column, rule in zip(layout.items, layout.columns, rules, strict=True)
    ]
    for place, codes in layout.own_blank.items():
        entries[place]["blank_codes"] = codes
    for place, accepted in layout.ranges.items():
        entries[place]["range"] = accepted._asdict()
    for place in layout.known_words:
        entries[place]["other_words_are_blank"] = True
    for entry, testlet in zip(entries, layout.testlets or (), strict=False):
        entry["testlet"] = testlet
    for entry, link in zip(entries, layout.links, strict=False):
        entry["link"] = link
    body = {name: getattr(layout, name) for name in ("n_columns", "named", "keyed", "blank")}
    later = {
        "prorated": layout.prorated,
        "by_range": layout.by_range,
        "min_answered": layout.min_answered,
        "blanks_are_omits": layout.blanks_are_omits,
        "design": layout.design and layout.design._asdict(),
        "norms": layout.norms and layout.norms._asdict(),
    }
    return body | {"items": entries} | {name: value for name, value in later.items() if value}


def loads(text: bytes) -> Parts:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a key file")
    if not 1 <= (version := _field(document, "version", int)) <= VERSION:
        raise ValueError(
            f"its format version is {version}, and this itemkey reads up to {VERSION}: upgrade"
        )
    scales = _field(document, "scales", dict) if "scales" in document else {"": document}
    return {name: _part(body) for name, body in scales.items()}


def _part(document: dict[str, Any]) -> Part:
    entries, blank = _field(document, "items", list), _field(document, "blank", list)
    width = _field(document, "n_columns", int, type(None))
    n_columns = count("n_columns", len(entries) if width is None else width, most=MOST_ITEMS)
    items = [_field(entry, "item", str, int) for entry in entries]
    columns = [count("column", entry.get("column"), 0, n_columns - 1) for entry in entries]
    if not items or len(set(map(str, items))) < len(items) or len(set(columns)) < len(items):
        raise ValueError("it must list one or more items, each once")
    named, keyed = _field(document, "named", bool), _field(document, "keyed", bool)
    own = {
        place: checked_labels("blank_codes", _field(entry, "blank_codes", list))
        for place, entry in enumerate(entries)
        if "blank_codes" in entry
    }
    layout = Layout(
        items, columns, width, named or width is None, checked_labels("blank", blank), keyed, own
    )
    layout.prorated = _flag(document, "prorated")
    layout.by_range = _flag(document, "by_range")
    layout.min_answered = checked_min_answered(document.get("min_answered", 0))
    layout.blanks_are_omits = _flag(document, "blanks_are_omits")
    if any("testlet" in entry for entry in entries):
        layout.testlets = [_field(entry, "testlet", str, type(None)) for entry in entries]
    if "norms" in document:
        norms = _field(document, "norms", dict)
        n_people, mean, sd, sem, _ = map(norms.get, Norms._fields)
        layout.norms = checked_norms(n_people, mean, sd, sem, _field(norms, "steps", list))
    if "design" in document:
        layout.design = _design(document["design"], len(items))
        layout.links = [checked_link(e["item"], _field(e, "link", list)) for e in entries]
    rules = [_rule(entry) for entry in entries]
    layout.ranges = {p: _range(entry) for p, entry in enumerate(entries) if "range" in entry}
    layout.known_words = {
        place: rule.options
        for place, (entry, rule) in enumerate(zip(entries, rules, strict=True))
        if _flag(entry, "other_words_are_blank") and isinstance(rule, Weighted)
    }
    return rules, layout


def _range(entry: dict[str, Any]) -> Range:
    record = _field(entry, "range", dict)
    ends = record.get("low"), record.get("high")
    return checked_range(
        entry["item"], ends, _flag(record, "open_below"), _flag(record, "open_above")
    )


def _design(record: object, n_items: int) -> Design:
    codes, forms = _field(record, "not_shown", list), _field(record, "forms", dict)
    return Design(
        tuple(c if c is None else checked_labels("not_shown", [c])[0] for c in codes),
        _field(record, "column", str, type(None)),
        {f: [count("a place", p, 0, n_items - 1) for p in _field(forms, f, list)] for f in forms},
    )


def _rule(entry: dict[str, Any]) -> Rule:
    if "options" not in entry:
        scale = _field(entry, "scale", list, type(None))
        return checked_linear(
            entry["item"], *(entry.get(f) for f in Linear._fields[:3]), scale=scale
        )
    options, weights = _field(entry, "options", list), _field(entry, "weights", list)
    return checked_weighted(entry["item"], options, weights, entry.get("blank"))


def _flag(record: dict[str, Any], name: str) -> bool:
    return name in record and _field(record, name, bool)


def _field(record: object, name: str, *kinds: type) -> Any:
    if not isinstance(record, dict) or name not in record or type(record[name]) not in kinds:
        raise ValueError(f"its field {name!r} is missing or of the wrong type")
    return record[name]
