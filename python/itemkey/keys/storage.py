"""The key file: JSON, with a format version. docs/formats.md describes it."""

import json
from collections.abc import Sequence
from typing import Any

from .._arguments import count
from ..codebook.forms import Design
from ..inputs.convert import MOST_ITEMS
from .layout import Layout, Part, Parts
from .norms import Norms, checked_norms
from .rules import Linear, Rule, checked_labels, checked_linear, checked_link, checked_weighted

FORMAT, VERSION = "itemkey key", 3


def dumps(parts: Parts) -> str:
    """Floats are written with all their digits, so scores keep their bits.

    A key is written in the lowest version that holds it, so that older releases open it.
    """
    version, body = 3, {"scales": {name: _body(*part) for name, part in parts.items()}}
    if "" in parts:
        layout, body = parts[""][1], body["scales"][""]
        if not (layout.prorated or layout.design or layout.norms):
            version = 2 if layout.own_blank or layout.n_columns is None else 1
    document = {"format": FORMAT, "version": version, **body}
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _body(rules: Sequence[Rule], layout: Layout) -> dict[str, Any]:
    entries = [
        {"item": item if type(item) is int else str(item), "column": column, **rule._asdict()}
        for item, column, rule in zip(layout.items, layout.columns, rules, strict=True)
    ]
    for place, codes in layout.own_blank.items():
        entries[place]["blank_codes"] = codes
    for entry, link in zip(entries, layout.links, strict=False):
        entry["link"] = link
    body = {name: getattr(layout, name) for name in ("n_columns", "named", "keyed", "blank")}
    later = {
        "prorated": layout.prorated,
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
    layout.prorated = "prorated" in document and _field(document, "prorated", bool)
    if "norms" in document:
        norms = _field(document, "norms", dict)
        n_people, mean, sd, sem, _ = map(norms.get, Norms._fields)
        layout.norms = checked_norms(n_people, mean, sd, sem, _field(norms, "steps", list))
    if "design" in document:
        layout.design = _design(document["design"], len(items))
        layout.links = [checked_link(e["item"], _field(e, "link", list)) for e in entries]
    return [_rule(entry) for entry in entries], layout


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


def _field(record: object, name: str, *kinds: type) -> Any:
    if not isinstance(record, dict) or name not in record or type(record[name]) not in kinds:
        raise ValueError(f"its field {name!r} is missing or of the wrong type")
    return record[name]
