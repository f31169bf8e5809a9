"""A study's results as matplotlib figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from .._figures import new_figure, plain
from .records import GLIMPSE

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def against_size(summary: pd.DataFrame, panels: dict[str, str], level: float | None) -> "Figure":
    """A panel for each column, with bars of two Monte Carlo errors. Intervals add a second row."""
    if level:
        panels = panels | {
            "coverage": f"Coverage of {100 * level:g}% intervals",
            "interval_width": "Width of the intervals",
        }
    down, targets = len(panels) // 2, {"bias": 0, "coverage": level}
    figure = new_figure(10, 4 * down)
    for place, (column, title) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, 2, place, xlabel="Sample size", ylabel=title)
        for name, rows in _grouped(
            summary.sort_values("sample_size", kind="stable"), "population", "builder", "method"
        ):
            errors = 2 * rows[f"{column}_mcse"]
            axes.errorbar(rows["sample_size"], rows[column], errors, marker="o", label=name)
        if (target := targets.get(column)) is not None:
            axes.axhline(target, color="grey", linewidth=0.8)
    figure.axes[1].legend(frameon=False, fontsize="small")
    return figure


def against_truth(records: pd.DataFrame) -> "Figure":
    """A panel for each method, builder and population."""
    groups = list(
        _grouped(records[records["replication"] < GLIMPSE], "population", "builder", "method")
    )
    across = min(len(groups), 3)
    down = -(-len(groups) // across)
    figure = new_figure(4 * across, 3.8 * down)
    for place, (title, group) in enumerate(groups, 1):
        axes = figure.add_subplot(
            down, across, place, title=title, xlabel="True validity", ylabel="Estimate"
        )
        for size, rows in group.groupby("sample_size"):
            axes.scatter(
                rows["true_validity"],
                rows["estimate"],
                6,
                alpha=0.3,
                linewidths=0,
                label=f"N = {size}",
            )
        middle = group["true_validity"].median()
        axes.axline((middle, middle), slope=1, color="grey", linewidth=0.8)
        axes.legend(frameon=False, fontsize="small", markerscale=3)
    return figure


def _grouped(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[str, pd.DataFrame]]:
    present = [column for column in columns if column in frame]
    for names, rows in frame.groupby(present, observed=True, sort=False):
        yield plain(", ".join(map(str, names))), rows
