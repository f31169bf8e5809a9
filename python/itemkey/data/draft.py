"""A codebook from responses. Where a call would ask, a draft takes the likelier reading."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from .._arguments import show
from ..errors import Finding, InputWarning
from ..inputs.labels import Label, labels
from .codebook import Codebook
from .dataset import FOR_ITEMS, Dataset
from .declarations import Declarations
from .directions import with_directions
from .entry import Entry
from .roles import Roles


def infer(X: Any, **arguments: Any) -> Codebook:
    """For `Codebook.infer`, with the arguments of `Dataset`. It assumes nothing."""
    data = Dataset(X, **arguments)
    data.require(FOR_ITEMS, data.vouched)
    return with_directions(data.items)


def draft(data: Dataset) -> tuple[Codebook, list[Finding]]:
    """The codebook, and every finding: as what was assumed for it, or as one to be checked."""
    entries = {item: data.cells.declared.codebook[item] for item in data.codebook}
    assumed: list[Finding] = []
    of_others = [f for f in data.findings if f.item is not None and f.item not in entries]
    taken: dict[Label, list[Hashable]] = defaultdict(list)
    # A code hides a total, so codes come first. Each round settles at least one finding.
    while settled := [f for f in data.findings if _can_settle(f, entries)]:
        codes = [finding for finding in settled if finding.kind == "stray_code"]
        for finding in codes:
            [code] = labels(finding.value)
            items = list(entries) if finding.item is None else [finding.item]
            _add_blank(entries, items, code)
            taken[code] += items
        if not codes:
            assumed += [_said("Left out: ", f) for f in settled if entries.pop(f.item, None)]
        data = _declared(data, entries)
    # Items that share a coding share its codes, though few of them may hold one.
    for code, items in taken.items():
        codings = {_coding(data.codebook, item) for item in items if item in entries}
        alike = {item for item in entries if _coding(data.codebook, item) in codings - {None}}
        _add_blank(entries, alike - {*items}, code)
        count = len({*alike, *items})
        text = f"Taken for a blank code, on {count} of the items: {show(code)}. Check it."
        assumed.insert(0, InputWarning("stray_code", text, item=items[0], value=code))
    data = _declared(data, entries) if taken else data
    rest = {str(f): _said("Check: ", f) for f in (*of_others, *data.findings)}
    return with_directions(data.items), [*assumed, *rest.values()]


def _add_blank(entries: dict[Hashable, Entry], items: Iterable[Hashable], code: Label) -> None:
    for item in items:
        entries[item] = replace(entries[item], blank=(*entries[item].blank, code))


def _can_settle(finding: Finding, entries: dict[Hashable, Entry]) -> bool:
    if finding.kind == "stray_code":
        return finding.item in entries or finding.item is finding.person is None
    return finding.kind == "not_an_item" and len(entries) > 1


def _coding(codebook: Codebook, item: Hashable) -> object:
    return codebook[item].scale or codebook[item].options or None


def _said(start: str, finding: Finding) -> InputWarning:
    parts = start, *finding.args[1:]
    return InputWarning(finding.kind, *parts, item=finding.item, value=finding.value)


def _declared(data: Dataset, entries: dict[Hashable, Entry]) -> Dataset:
    """The same people and criteria, with only these items."""
    design = data.cells.declared.design
    y = data.y
    criteria = {criterion.name: Entry() for criterion in data.variables["criterion"]}
    said = Declarations.of(
        codebook=Codebook.of(criteria | entries),
        not_shown=design and design.not_shown,
        form=design and design.column,
    )
    return Dataset.of(data.cells.X, Roles(y, items=list(entries)), said, vouched=data.vouched)
