"""The parts that every account of a key is made of."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from .._arguments import listing, show
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from .tables import TextTable, aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..estimates.reliability import ReliabilityEstimate
    from ..estimates.validity import ValidityEstimate

LEVEL = 0.95
LINE_WIDTH = 100
"""Characters of prose, in a terminal."""
MOST_NAMED = 50
"""Items, in a sentence that should name them all."""


class Headline:
    """An estimate, with the names of any further attributes that programs are given."""

    def __init__(
        self,
        result: "ValidityEstimate | ReliabilityEstimate",
        *details: str,
        is_learned: bool = True,
        remark: str = "What to expect among new people.",
    ) -> None:
        self.remark = remark
        self.estimate = result.estimate
        self.apparent = result.apparent
        # A key that learned nothing from the sample has one figure, and nothing to flatter it.
        self.is_learned = is_learned
        low, high = result.confidence_interval(LEVEL)
        self.bounds = f"{LEVEL:.0%} interval {low:.3f} to {high:.3f}"
        more = {name: getattr(result, name) for name in ("apparent", "n_people", *details)}
        self.record = {"estimate": result.estimate, "interval": (low, high), **more}

    @property
    def flatters(self) -> bool:
        return self.apparent > self.estimate

    def label(self, measure: str) -> str:
        return f"Cross-validated {measure}" if self.is_learned else measure.capitalize()

    def lines(self, measure: str) -> list[str]:
        """For the terminal."""
        rows = [(self.label(measure), self.estimate, self.bounds)]
        if self.is_learned:
            remark = "in this sample; it flatters" if self.flatters else "in this sample"
            rows.append((f"Apparent {measure}", self.apparent, remark))
        return [f"{label:<29}{figure:6.3f}  ({remark})" for label, figure, remark in rows]


@dataclass(frozen=True)
class Section:
    """A part of the page, which its list of contents names."""

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figure: "Figure | None" = None
    references: list[str] = field(default_factory=list)
    cards: Sequence["Card"] = ()

    def for_terminal(self) -> str:
        table = "" if self.table is None else aligned(self.table)
        return "\n".join(filter(None, [self.title, fill(self.text, LINE_WIDTH), table]))


@dataclass(frozen=True)
class Card:
    """The details of one item. They are folded away, unless there is an alert."""

    title: str
    caption: str
    table: TextTable
    traces: Sequence["Trace"] = ()
    alert: str = ""


class Trace(NamedTuple):
    """A line on a card's plot, whose axes both run from 0 to 1."""

    name: str
    points: list[tuple[float, float]]
    is_right: bool


@dataclass
class Findings:
    """A page gives the title, headlines, notes and alerts, then the sections, then the account."""

    title: str
    headlines: dict[str, Headline]
    """By what they measure: validity or reliability."""
    notes: list[str]
    """Sentences, with the main finding first."""
    facts: dict[str, Any]
    """For programs."""
    tables: list[Section]
    """For the terminal."""
    alerts: list[str] = field(default_factory=list)
    sections: Callable[[], Iterable[Section]] = tuple
    """Runs the further analyses, which only the page shows."""
    account: list[str] = field(default_factory=list)
    """What was read, who was left out, and what the responses were taken for."""

    def text(self) -> str:
        figures = [line for name, each in self.headlines.items() for line in each.lines(name)]
        blocks = [
            self.title,
            "\n".join(figures),
            "\n".join([*self.account, *self.notes]),
            *(section.for_terminal() for section in self.tables),
            "\n".join(self.alerts),
        ]
        return "\n\n".join(filter(None, blocks))

    def record(self) -> Any:
        return _plain(self.facts | {name: each.record for name, each in self.headlines.items()})


def coding_notes(codebook: Codebook, items: Iterable[Hashable]) -> list[str]:
    """The scales that the items were taken to have."""
    by_scale = defaultdict(list)
    for item in items:
        by_scale[codebook[item].scale].append(item)
    notes = []
    for scale, members in by_scale.items():
        if scale:
            where = f" on {listing(members, 5)}" if len(by_scale) > 1 else ""
            notes.append(f"Ratings were taken to run from {scale[0]:g} to {scale[1]:g}{where}.")
    return notes


def criterion_name(name: Hashable) -> str:
    return "the criterion" if name is None else show(name)


def wording_of(data: Dataset) -> dict[str, str]:
    names = data.codebook.names
    declared = {str(names[item]): text for item, text in data.codebook.known("wording").items()}
    return {**getattr(data.cells.X, "attrs", {}).get("wording", {}), **declared}


def with_wording(items: pd.DataFrame, wording: Mapping[str, str]) -> pd.DataFrame:
    texts = [wording.get(str(item), "") for item in items.index]
    return items.assign(wording=texts) if any(texts) else items


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, pd.DataFrame):
        value = value.reset_index().to_dict("records")
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
