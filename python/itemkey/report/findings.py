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

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..estimates.reliability import ReliabilityEstimate
    from ..estimates.validity import ValidityEstimate

LEVEL = 0.95
MOST_WORDING = 60
"""Characters, in a terminal."""


class Headline:
    """An estimate, with the names of any further figures of its own that programs are given."""

    def __init__(
        self,
        result: "ValidityEstimate | ReliabilityEstimate",
        *details: str,
        is_learned: bool = True,
        remark: str = "What to expect among new people.",
    ) -> None:
        self.remark = remark
        self.estimate, self.apparent = result.estimate, result.apparent
        # A key that learned nothing from the sample has one figure, and nothing to flatter it.
        self.is_learned = is_learned
        low, high = result.confidence_interval(LEVEL)
        self.bounds = f"{LEVEL:.0%} interval {low:.3f} to {high:.3f}"
        more = {name: getattr(result, name) for name in ("apparent", "n_people", *details)}
        self.record = {"estimate": result.estimate, "interval": (low, high), **more}


@dataclass(frozen=True)
class Section:
    """A part of the page, which its list of contents names."""

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figure: "Figure | None" = None
    references: list[str] = field(default_factory=list)
    cards: Sequence["Card"] = ()


@dataclass(frozen=True)
class Card:
    """The details of one item. They are folded away, unless there is an alert."""

    title: str
    caption: str
    table: "Grid"
    traces: Sequence["Trace"] = ()
    alert: str = ""


class Trace(NamedTuple):
    """A line on a card's plot, whose axes both run from 0 to 1."""

    name: str
    points: list[tuple[float, float]]
    is_right: bool


class Grid(NamedTuple):
    """A table as the page prints it."""

    headings: list[str]
    are_figures: list[bool]
    rows: list[tuple[str, ...]]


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
        lines = []
        for name, figure in self.headlines.items():
            honest = f"Cross-validated {name}" if figure.is_learned else name.capitalize()
            apparent = f"Apparent {name}"
            lines.append(f"{honest:<29}{figure.estimate:6.3f}  ({figure.bounds})")
            if figure.is_learned:
                flatters = figure.apparent > figure.estimate
                remark = "in this sample; it flatters" if flatters else "in this sample"
                lines.append(f"{apparent:<29}{figure.apparent:6.3f}  ({remark})")
        blocks = [self.title, "\n".join(lines), "\n".join([*self.account, *self.notes])]
        for part in self.tables:
            table = "" if part.table is None else aligned(part.table)
            blocks.append("\n".join(filter(None, [part.title, fill(part.text, 100), table])))
        return "\n\n".join(filter(None, [*blocks, "\n".join(self.alerts)]))

    def record(self) -> Any:
        return _plain(self.facts | {name: each.record for name, each in self.headlines.items()})


def coding_notes(codebook: Codebook, items: Iterable[Hashable]) -> list[str]:
    """The scales that the items were taken to have."""
    scales = defaultdict(list)
    for item in items:
        scales[codebook[item].scale].append(item)
    return [
        f"Ratings were taken to run from {scale[0]:g} to {scale[1]:g}"
        + (f" on {listing(members, 5)}." if len(scales) > 1 else ".")
        for scale, members in scales.items()
        if scale
    ]


def criterion_name(name: Hashable) -> str:
    return "the criterion" if name is None else show(name)


def wording_of(data: Dataset) -> dict[str, str]:
    names = data.codebook.names
    declared = {str(names[item]): text for item, text in data.codebook.known("wording").items()}
    return {**getattr(data.cells.X, "attrs", {}).get("wording", {}), **declared}


def with_wording(items: pd.DataFrame, wording: Mapping[str, str]) -> pd.DataFrame:
    texts = [wording.get(str(item), "") for item in items.index]
    return items.assign(wording=texts) if any(texts) else items


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns, whole weights and scores as such, and limits in one cell."""
    table = table.reset_index()
    for name in {"weight", "cut", "lowest_score", "df", "residual_df"} & {*table}:
        if table[name].dtype.kind == "f" and (table[name].round(9) % 1 == 0).all():
            table[name] = table[name].round().astype(int)
    for low in [name for name in table.columns if name == "low" or name.endswith("_low")]:
        figure, high = table.columns[list(table).index(low) - 1], low.removesuffix("low") + "high"
        table[figure] = [
            cell(value) if math.isnan(least) else f"{cell(value)} ({cell(least)} to {cell(most)})"
            for value, least, most in zip(
                table[figure], table.pop(low), table.pop(high), strict=True
            )
        ]
    if "note" in table and not table["note"].any():
        del table["note"]
    if "p" in table:
        table["p"] = ["<0.001" if p < 0.0005 else cell(p) for p in table["p"]]
    return table


def grid(table: pd.DataFrame) -> Grid:
    """With any wording beside the items' names."""
    table = shown(table[sorted(table, key=lambda column: column != "wording")])
    columns = [map(cell, values.tolist()) for _, values in table.items()]
    are_figures = [dtype.kind in "fiu" for dtype in table.dtypes]
    return Grid(list(map(heading, table)), are_figures, list(zip(*columns, strict=True)))


def cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.3f}"
    if isinstance(value, list):
        return " or ".join(map(str, value))
    return "" if value is None else str(value)


def heading(column: object) -> str:
    """Quoted text is a user's own, and stays as it is."""
    if str(column).endswith(("'", '"')):
        return str(column)
    return str(column).replace("item_rest", "item-rest").replace("ets_", "ETS_").replace("_", " ")


def aligned(items: pd.DataFrame) -> str:
    table, columns = shown(items), []
    for name, values in table.items():
        cells = [heading(name), *map(cell, values.tolist())]
        if name == "wording":
            cells = [t if len(t) <= MOST_WORDING else f"{t[: MOST_WORDING - 3]}..." for t in cells]
        columns.append(cells)
    return side_by_side(columns, [dtype.kind in "fi" for dtype in table.dtypes])


def side_by_side(columns: Iterable[Sequence[str]], are_figures: Iterable[bool]) -> str:
    """Figures are set to the right, and words to the left."""
    padded = []
    for cells, is_figure in zip(columns, are_figures, strict=True):
        pad, width = str.rjust if is_figure else str.ljust, max(map(len, cells))
        padded.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, pd.DataFrame):
        value = value.reset_index().to_dict("records")
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
