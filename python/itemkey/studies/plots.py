"""A study's results as matplotlib figures."""

from typing import TYPE_CHECKING

import pandas as pd

from .._figures import plain, subplots
from .records import N_PLOTTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def against_size(summary: pd.DataFrame, panels: dict[str, str], level: float | None) -> "Figure":
    """A panel for each column, with bars of two Monte Carlo errors. Intervals add a second row."""
    if level:
        coverage = f"Coverage of {100 * level:g}% intervals"
        panels = panels | {"coverage": coverage, "interval_width": "Width of the intervals"}
    figure, grid = subplots(5, 4, len(panels), across=2)
    for axes, (column, title) in zip(grid, panels.items(), strict=True):
        axes.set(xlabel="Sample size", ylabel=title)
        for name, rows in _grouped(summary.sort_values("sample_size", kind="stable")):
            errors = 2 * rows[f"{column}_mcse"]
            axes.errorbar(rows["sample_size"], rows[column], errors, marker="o", label=name)
        if (target := {"bias": 0, "coverage": level}.get(column)) is not None:
            axes.axhline(target, color="grey", linewidth=0.8)
    grid[1].legend(frameon=False, fontsize="small")
    return figure


def against_truth(records: pd.DataFrame) -> "Figure":
    """A panel for each method, builder and population."""
    groups = _grouped(records[records["replication"] < N_PLOTTED])
    figure, grid = subplots(4, 3.8, len(groups))
    for axes, (title, group) in zip(grid, groups, strict=True):
        axes.set(title=title, xlabel="True validity", ylabel="Estimate")
        for size, rows in group.groupby("sample_size"):
            true, estimates = rows["true_validity"], rows["estimate"]
            axes.scatter(true, estimates, 6, alpha=0.3, linewidths=0, label=f"N = {size}")
        middle = group["true_validity"].median()
        axes.axline((middle, middle), slope=1, color="grey", linewidth=0.8)
        axes.legend(frameon=False, fontsize="small", markerscale=3)
    return figure


def _grouped(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    present = [column for column in ("population", "builder", "method") if column in frame]
    groups = frame.groupby(present, observed=True, sort=False)
    return [(plain(", ".join(map(str, names))), rows) for names, rows in groups]
