"""The analyses as matplotlib figures."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._figures import plain, subplots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STRONG = "#1b5e8c"
FAINT = "#9aa3ab"
WARM = "#b3491a"
MOST_TRACES = 8
"""In one panel. Rarer options are left out, but never a right one."""


def traces(table: pd.DataFrame, items: Sequence[Hashable]) -> "Figure":
    figure, grid = subplots(4.4, 2.6, len(items))
    for axes, item in zip(grid, items, strict=True):
        _label(axes, "Score on the other items", "Share", title=_short(item), ylim=(-0.03, 1.03))
        _trace(axes, table[table["item"] == item])
    return figure


def _trace(axes: "Axes", rows: pd.DataFrame) -> None:
    curves = [curve for _, curve in rows.groupby("response", sort=False, dropna=False)]
    ranks = [(any(curve.get("right", [])), curve["share"].mean()) for curve in curves]
    shown = sorted(range(len(curves)), key=ranks.__getitem__, reverse=True)[:MOST_TRACES]
    for colour, place in enumerate(sorted(shown)):
        curve = curves[place]
        response = curve["response"].iloc[0]
        right, share = ranks[place]
        style: dict[str, Any] = {"color": f"C{colour}", "marker": "o", "markersize": 3}
        name = f"{_short(response, 14)} (key)" if right else _short(response, 14)
        if response is None:
            style = {"color": FAINT, "linestyle": ":"}
            name = "blank"
        if right or share:  # The space is because a legend leaves out labels that start with "_".
            width = 2.8 if right else 1.2
            axes.plot(curve["mean_rest"], curve["share"], lw=width, label=f" {name}", **style)
    if curves:  # No form may have shown the item.
        axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))


def lengths(table: pd.DataFrame, n_items: int) -> "Figure":
    figure, [axes] = subplots(6, 3.6, 1)
    _label(axes, "Items in the key", "Validity")
    axes.plot(table["apparent"], "--o", color=FAINT, markerfacecolor="white", label="Apparent")
    axes.plot(table["estimate"], "-o", color=STRONG, label="Cross-validated")
    axes.axvline(n_items, color="black", linewidth=0.8, label="This key")
    axes.locator_params("x", integer=True)
    axes.legend(frameon=False, loc="lower right")
    return figure


def frequencies(table: pd.DataFrame) -> "Figure":
    figure, [axes] = subplots(7, 1.1 + 0.19 * len(table), 1)
    _label(axes, "Share of half-samples that selected it", "", xlim=(0, 1))
    rows = table.reset_index(drop=True)
    for in_key, colour, label in (True, STRONG, "In the key"), (False, FAINT, "Not in the key"):
        if len(bars := rows.loc[rows["in_key"] == in_key, "frequency"]):
            axes.barh(bars.index, bars, color=colour, label=label)
    _name_rows(axes, table.index)
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    return figure


def methods(table: pd.DataFrame) -> "Figure":
    measures = [measure for measure in ("reliability", "validity") if measure in table]
    figure, grid = subplots(3 + 3 / len(measures), 1.2 + 0.35 * len(table), len(measures))
    rows = range(len(table))
    for axes, measure in zip(grid, measures, strict=True):
        _label(axes, measure.capitalize(), "")
        honest = table[measure]
        apparent = table[f"apparent_{measure}"]
        axes.hlines(rows, honest, apparent, color=FAINT)
        axes.plot(apparent, rows, "o", color=FAINT, markerfacecolor="white", label="Apparent")
        axes.plot(honest, rows, "o", color=STRONG, label="Cross-validated")
        axes.locator_params("x", nbins=5)
        _name_rows(axes, table.index.str.replace("_", " "))
        axes.tick_params(labelleft=axes is grid[0])
    figure.legend(handles=grid[0].get_lines(), frameon=False, loc="outside upper center", ncols=2)
    return figure


def histogram(scores: NDArray[np.float64]) -> "Figure":
    figure, [axes] = subplots(5.5, 2.8, 1)
    low = scores.min()
    high = scores.max()
    bins = np.histogram_bin_edges(scores, min(2 + int(len(scores) ** 0.5), 30))
    if not ((scores - low).round(9) % 1).any():  # each bar gets as many whole scores
        width = np.ceil((high - low + 1) / len(bins))
        bins = np.arange(low - 0.5, high + width, width)
    _label(axes, "Score", "People")
    axes.hist(scores, bins.tolist(), color=STRONG, edgecolor="white", linewidth=0.5)
    return figure


def expectancy(table: pd.DataFrame, base_rate: float) -> "Figure":
    figure, [axes] = subplots(5.5, 2.8, 1)
    rows = range(len(table))
    _label(axes, "Share who succeed", "Fifth of the scores", xlim=(0, 1))
    axes.barh(rows, table["success_rate"], color=STRONG)
    axes.hlines(rows, table["low"], table["high"], color="black", label="95% interval")
    axes.axvline(base_rate, color=FAINT, linestyle="--", label="Everyone")
    _name_rows(axes, table.index)
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    return figure


def cuts(table: pd.DataFrame, in_use: float) -> "Figure":
    # Where a handful of people pass, the rates are noise.
    table = table[table["pass_rate"].between(0.02, 0.99) | (table.index == in_use)]
    figure, [axes] = subplots(7.5, 3.6, 1)
    _label(axes, "Cut", "Share, or ratio", ylim=(0, 1.05))
    axes.plot(table["pass_rate"], color=FAINT, label="Pass rate")
    axes.plot(table["success_rate"], color=STRONG, label="Success rate")
    axes.fill_between(table.index, table["low"], table["high"], color=STRONG, alpha=0.15, lw=0)
    if "impact_ratio" in table:
        axes.plot(table["impact_ratio"], "--", color=WARM, label="Lowest impact ratio")
        axes.set_ylim(top=max(1, table["impact_ratio"].max()) + 0.05)
    axes.axvline(in_use, color="black", linewidth=0.8, label="This cut")
    figure.legend(frameon=False, loc="outside upper center", ncols=4)
    return figure


def _label(axes: "Axes", across: str, up: str, **settings: Any) -> None:
    axes.set(xlabel=across, ylabel=up, **settings)
    axes.spines[["top", "right"]].set_visible(False)


def _name_rows(axes: "Axes", names: pd.Index) -> None:
    axes.set_yticks(range(len(names)), [_short(name) for name in names], fontsize="small")
    axes.set_ylim(len(names) - 0.5, -0.5)


def _short(name: object, most: int = 32) -> str:
    text = "".join(filter(str.isprintable, str(name)))
    return plain(text if len(text) <= most else text[: most - 1] + "…")
