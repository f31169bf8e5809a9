"""A codebook to be checked: where a call would stop and ask, it takes the likelier reading."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from .._arguments import show
from ..errors import Finding, InputWarning
from ..inputs.labels import Label, labels
from .codebook import Codebook
from .dataset import Dataset
from .declarations import Declarations
from .directions import with_directions
from .entry import Entry
from .roles import Roles


def draft(data: Dataset) -> tuple[Codebook, list[Finding]]:
    """The codebook, and every finding: as what was assumed for it, or as one to be checked."""
    entries = {item: data.cells.declared.codebook[item] for item in data.codebook}
    assumed: list[Finding] = []
    of_others = [f for f in data.findings if f.item is not None and f.item not in entries]
    taken: dict[Label, list[Hashable]] = defaultdict(list)
    # A code hides a total, and each round settles at least one finding.
    while settled := [f for f in data.findings if _can_settle(f, entries)]:
        codes = [finding for finding in settled if finding.kind == "stray_code"]
        for finding in codes:
            [code] = labels(finding.value)
            for item in list(entries) if finding.item is None else [finding.item]:
                entries[item] = replace(entries[item], blank=(*entries[item].blank, code))
                taken[code].append(item)
        for finding in () if codes else settled:
            if entries.pop(finding.item, None):
                assumed.append(_said("Left out: ", finding))
        data = _declared(data, entries)
    # Items that share a coding share its codes, though few of them may hold one.
    for code, items in taken.items():
        codings = {_coding(data.codebook, item) for item in items if item in entries}
        alike = [item for item in entries if _coding(data.codebook, item) in codings - {None}]
        for item in {*alike} - {*items}:
            entries[item] = replace(entries[item], blank=(*entries[item].blank, code))
        count = len({*alike, *items})
        text = f"Taken for a blank code, on {count} of the items: {show(code)}. Check it."
        assumed.insert(0, InputWarning("stray_code", text, item=items[0], value=code))
    data = _declared(data, entries) if taken else data
    rest = {str(f): _said("Check: ", f) for f in (*of_others, *data.findings)}
    return with_directions(data.items), [*assumed, *rest.values()]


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
    design, y = data.cells.declared.design, data.y
    criteria = {criterion.name: Entry() for criterion in data.variables["criterion"]}
    said = Declarations.of(
        codebook=Codebook.of(criteria | entries),
        not_shown=design and design.not_shown,
        form=design and design.column,
    )
    return Dataset.of(data.cells.X, Roles(y, items=list(entries)), said, vouched=data.vouched)
