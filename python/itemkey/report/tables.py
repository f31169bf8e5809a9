"""Tables as text, for the terminal and for the page."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

MOST_WORDING = 60
"""Characters, in a terminal."""
OFTEN_WHOLE = {"weight", "cut", "lowest_score", "df", "residual_df"}
"""These columns lose their decimals if they have no use for them."""
LEAST_P = 0.0005
"""A smaller one would print as zero."""


class TextTable(NamedTuple):
    """A table as the page prints it."""

    headings: list[str]
    are_figures: list[bool]
    rows: list[tuple[str, ...]]


def text_table(table: pd.DataFrame) -> TextTable:
    """With any wording beside the items' names."""
    wording_first = sorted(table, key=lambda column: column != "wording")
    table = _tidied(table[wording_first])
    columns = [map(cell, values.tolist()) for _, values in table.items()]
    rows = list(zip(*columns, strict=True))
    return TextTable(list(map(heading, table)), _are_figures(table), rows)


def aligned(table: pd.DataFrame) -> str:
    """For the terminal."""
    table = _tidied(table)
    columns = []
    for name, values in table.items():
        cells = [heading(name), *map(cell, values.tolist())]
        columns.append(list(map(_shortened, cells)) if name == "wording" else cells)
    return side_by_side(columns, _are_figures(table))


def side_by_side(columns: Iterable[Sequence[str]], are_figures: Iterable[bool]) -> str:
    """Figures are set to the right, and words to the left."""
    padded = []
    for cells, is_figure in zip(columns, are_figures, strict=True):
        pad = str.rjust if is_figure else str.ljust
        width = max(map(len, cells))
        padded.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.3f}"
    if isinstance(value, list):
        return " or ".join(map(str, value))
    return "" if value is None else str(value)


def heading(column: object) -> str:
    """Quoted text came from the user, and stays as it is."""
    if str(column).endswith(("'", '"')):
        return str(column)
    return str(column).replace("item_rest", "item-rest").replace("ets_", "ETS_").replace("_", " ")


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns, whole weights and scores as such, and limits in one cell."""
    table = table.reset_index()
    for name in OFTEN_WHOLE.intersection(table):
        if table[name].dtype.kind == "f" and (table[name].round(9) % 1 == 0).all():
            table[name] = table[name].round().astype(int)
    for low in [name for name in table.columns if name == "low" or name.endswith("_low")]:
        figure = table.columns[list(table).index(low) - 1]  # Its limits come straight after it.
        high = low.removesuffix("low") + "high"
        table[figure] = list(map(_with_limits, table[figure], table.pop(low), table.pop(high)))
    if "note" in table and not table["note"].any():
        del table["note"]
    if "p" in table:
        table["p"] = ["<0.001" if p < LEAST_P else cell(p) for p in table["p"]]
    return table


def _with_limits(value: float, low: float, high: float) -> str:
    return cell(value) if math.isnan(low) else f"{cell(value)} ({cell(low)} to {cell(high)})"


def _are_figures(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "fiu" for dtype in table.dtypes]


def _shortened(wording: str) -> str:
    return wording if len(wording) <= MOST_WORDING else f"{wording[: MOST_WORDING - 3]}..."
