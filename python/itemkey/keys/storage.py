"""The key file: JSON, with a format version. docs/formats.md describes it.

In a key with `scales`, `format` and `version` are the only other fields. Without `min_answered`,
one answer is enough. Without `testlet`, an exam's are found anew for its norms. `equating` has
`item`, `drift`, `z` and `drifted` for each of its `common` items.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .._arguments import count, finite
from ..data.forms import FormDesign
from ..data.scales import Range
from ..errors import InputError
from ..inputs.convert import MOST_ITEMS
from .equating import Drift, Equating
from .layout import KeyLayout, Part, Parts
from .norms import GroupNorms, Norms, checked_item_means, checked_norms
from .rules import (
    Rule,
    Weighted,
    checked_labels,
    checked_linear,
    checked_link,
    checked_min_answered,
    checked_range,
    checked_weighted,
)

FORMAT = "itemkey key"
VERSION = 5


def dumps(parts: Parts) -> str:
    """Floats are written with all their digits, so scores keep their bits."""
    scales = {name: _body(*part) for name, part in parts.items()}
    body = scales.get("", {"scales": scales})
    document = {"format": FORMAT, "version": VERSION, **body}
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _entries(rules: Sequence[Rule], layout: KeyLayout) -> list[dict[str, Any]]:
    """One for each item."""
    entries = [
        {"item": item if type(item) is int else str(item), "column": column, **rule._asdict()}
        for item, column, rule in zip(layout.items, layout.columns, rules, strict=True)
    ]
    for place, codes in layout.more_blank.items():
        entries[place]["blank_codes"] = codes
    for place, accepted in layout.ranges.items():
        entries[place]["range"] = accepted._asdict()
    for place in layout.known_words:
        entries[place]["other_words_are_blank"] = True
    for entry, testlet in zip(entries, layout.testlets or (), strict=False):
        entry["testlet"] = testlet
    for entry, link in zip(entries, layout.links, strict=False):
        entry["link"] = link
    for entry, topic in zip(entries, layout.topics, strict=False):
        entry["topic"] = topic
    for entry, mean in zip(entries, layout.item_means, strict=False):
        entry["norm_mean"] = mean and list(mean)
    return entries


def _body(rules: Sequence[Rule], layout: KeyLayout) -> dict[str, Any]:
    body = {name: getattr(layout, name) for name in ("n_columns", "named", "keyed", "blank")}
    body["items"] = _entries(rules, layout)
    optional = {
        "prorated": layout.prorated,
        "by_range": layout.by_range,
        "min_answered": layout.min_answered,
        "blanks_are_omits": layout.blanks_are_omits,
        "design": layout.design and layout.design._asdict(),
        "norms": layout.norms and layout.norms._asdict(),
        **records(layout),
    }
    return body | {name: value for name, value in optional.items() if value}


def records(layout: KeyLayout) -> dict[str, Any]:
    """The fields that a table holds as JSON too."""
    found: dict[str, Any] = {}
    if layout.group_norms:
        column, groups = layout.group_norms
        listed = {name: norms and norms._asdict() for name, norms in groups.items()}
        found["group_norms"] = {"column": column, "groups": listed}
    if equating := layout.equating:
        found["equating"] = asdict(equating) | {"common": [d._asdict() for d in equating.common]}
    return found


def read_records(document: dict[str, Any], layout: KeyLayout) -> None:
    if "group_norms" in document:
        groups = _field(document["group_norms"], "groups", dict)
        layout.group_norms = GroupNorms(
            _field(document["group_norms"], "column", str),
            {name: None if norms is None else _norms(norms) for name, norms in groups.items()},
        )
        if layout.norms is None:
            raise InputError("key", "norms by group need the norms of everyone too")
    if "equating" in document:
        if layout.design:
            raise InputError("key", "a key with forms cannot be equated too")
        layout.equating = _equating(document["equating"])


def loads(text: bytes) -> Parts:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("key", f"it is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("key", "it is not a key file")
    version = _field(document, "version", int)
    if not 1 <= version <= VERSION:
        raise InputError(
            "key",
            f"its format version is {version}, and this itemkey reads up to {VERSION}: upgrade",
        )
    scales = _field(document, "scales", dict) if "scales" in document else {"": document}
    return {name: _part(body) for name, body in scales.items()}


def _part(document: dict[str, Any]) -> Part:
    entries = _field(document, "items", list)
    layout = _layout(document, entries)
    layout.prorated = _flag(document, "prorated")
    layout.by_range = _flag(document, "by_range")
    layout.min_answered = checked_min_answered(document.get("min_answered", 0))
    layout.blanks_are_omits = _flag(document, "blanks_are_omits")
    if any("testlet" in entry for entry in entries):
        layout.testlets = [_field(entry, "testlet", str, type(None)) for entry in entries]
    if any("topic" in entry for entry in entries):
        layout.topics = [_field(entry, "topic", str, type(None)) for entry in entries]
    if "norms" in document:
        layout.norms = _norms(_field(document, "norms", dict))
        layout.item_means = checked_item_means([entry.get("norm_mean") for entry in entries])
    if "design" in document:
        layout.design = _design(document["design"], len(entries))
        layout.links = [checked_link(e["item"], _field(e, "link", list)) for e in entries]
    read_records(document, layout)
    rules = [_rule(entry) for entry in entries]
    layout.ranges = {at: _range(entry) for at, entry in enumerate(entries) if "range" in entry}
    layout.known_words = {
        place: rule.options
        for place, (entry, rule) in enumerate(zip(entries, rules, strict=True))
        if _flag(entry, "other_words_are_blank") and isinstance(rule, Weighted)
    }
    return rules, layout


def _layout(document: dict[str, Any], entries: list[Any]) -> KeyLayout:
    """Its required part: the items, their positions and their blank codes."""
    blank = checked_labels("blank", _field(document, "blank", list))
    width = _field(document, "n_columns", int, type(None))
    n_columns = count("n_columns", len(entries) if width is None else width, most=MOST_ITEMS)
    items = [_field(entry, "item", str, int) for entry in entries]
    columns = [count("column", entry.get("column"), 0, n_columns - 1) for entry in entries]
    if not items or len(set(map(str, items))) < len(items) or len(set(columns)) < len(items):
        raise InputError("key", "it must list one or more items, each once")
    named = _field(document, "named", bool) or width is None
    keyed = _field(document, "keyed", bool)
    more_blank = {
        place: checked_labels("blank_codes", _field(entry, "blank_codes", list))
        for place, entry in enumerate(entries)
        if "blank_codes" in entry
    }
    return KeyLayout(items, columns, width, named, blank, keyed, more_blank)


def _norms(record: Any) -> Norms:
    steps = _field(record, "steps", list)
    n_people, mean, sd, sem, _ = map(record.get, Norms._fields)
    return checked_norms(n_people, mean, sd, sem, steps)


def _equating(record: object) -> Equating:
    common = [
        Drift(
            _field(each, "item", str, int),
            _number(each, "drift"),
            _number(each, "z"),
            _field(each, "drifted", bool),
        )
        for each in _field(record, "common", list)
    ]
    equating = Equating(
        _number(record, "slope"),
        _number(record, "intercept"),
        _number(record, "error"),
        _field(record, "n_people", int),
        _field(record, "n_base_people", int),
        tuple(finite("a term of the variance", term) for term in _field(record, "variance", list)),
        tuple(common),
    )
    if equating.slope <= 0 or len(equating.variance) != 3:
        raise InputError(
            "key", "the equating needs a slope above 0, and three terms of its variance"
        )
    return equating


def _range(entry: dict[str, Any]) -> Range:
    record = _field(entry, "range", dict)
    ends = record.get("low"), record.get("high")
    return checked_range(
        entry["item"], ends, _flag(record, "open_below"), _flag(record, "open_above")
    )


def _design(record: object, n_items: int) -> FormDesign:
    codes = _field(record, "not_shown", list)
    not_shown = [None if code is None else checked_labels("not_shown", [code])[0] for code in codes]
    stored = _field(record, "forms", dict)
    forms = {}
    for name in stored:
        forms[name] = [count("a place", at, 0, n_items - 1) for at in _field(stored, name, list)]
    return FormDesign(tuple(not_shown), _field(record, "column", str, type(None)), forms)


def _rule(entry: dict[str, Any]) -> Rule:
    if "options" not in entry:
        scale = _field(entry, "scale", list, type(None))
        weight, constant, fill = map(entry.get, ["weight", "constant", "fill"])
        return checked_linear(entry["item"], weight, constant, fill, scale)
    options = _field(entry, "options", list)
    weights = _field(entry, "weights", list)
    return checked_weighted(entry["item"], options, weights, entry.get("blank"))


def _number(record: object, name: str) -> float:
    return finite(name, _field(record, name, float, int))


def _flag(record: dict[str, Any], name: str) -> bool:
    return name in record and _field(record, name, bool)


def _field(record: object, name: str, *kinds: type) -> Any:
    if not isinstance(record, dict) or name not in record or type(record[name]) not in kinds:
        raise InputError("key", f"its field {name!r} is missing or of the wrong type")
    return record[name]
