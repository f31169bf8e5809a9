"""A study's results as matplotlib figures."""

from itertools import product
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._figures import plain, subplots
from ..errors import InputError
from .records import N_PLOTTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 200
WIDEST = 4
"""The panels in a row, unless a factor's levels say how many."""

_LABELS = {
    "rmse": "RMSE",
    "se": "SD of the estimate",
    "error_sd": "SD of the error",
    "interval_width": "Width of the intervals",
    "calculation": "Reliability in the first sample",
    "cross_validation": "Reliability",
    "cross_validation_length": "Effective length",
}
_STROKES = [("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"), ("-", "v"), ("--", "x")]


def facets(
    summary: pd.DataFrame, columns: list[str], x: str, factors: list[str], level: float | None
) -> "Figure":
    """A panel for each column and setting but `x`, with bars of two Monte Carlo errors."""
    factors = [
        name for name in [*factors, "sample_size"] if name != x and summary[name].nunique() > 1
    ]
    titles: Any = summary.get("population", "")
    if x != "sample_size":
        titles = [
            ", ".join(f"{name}={row[name]}" for name in factors)
            for row in summary.to_dict("records")
        ]
    settings = _grouped(summary.assign(population=titles), ["population"])
    _check_count(len(columns) * len(settings))
    across = _across(summary, factors, len(settings)) if len(settings) > 1 else 2
    width, height = (3.2, 2.6) if len(settings) > 2 else (5, 4)
    figure, panels = subplots(width, height, len(columns) * len(settings), across)
    labels = _LABELS | {"coverage": f"Coverage of {100 * (level or 0):g}% intervals"}
    styles = _styles(summary)
    for place, (column, (title, facet)) in enumerate(product(columns, settings)):
        axes = panels[place]
        if place % len(settings):
            axes.sharey(panels[place - 1])
        axes.set_title(title, fontsize="small", wrap=True)
        axes.set_xlabel("Sample size" if x == "sample_size" else plain(x))
        axes.set_ylabel(labels.get(column, column.replace("_", " ").capitalize()))
        _draw_lines(axes, facet, x, column, styles)
        target = {"bias": 0, "coverage": level}.get(column)
        if target is not None:
            axes.axhline(target, color="grey", linewidth=0.8)
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(
        handles, names, loc="outside lower center", ncols=min(len(names), 4), frameon=False
    )
    return figure


def _draw_lines(
    axes: "Axes", facet: pd.DataFrame, x: str, column: str, styles: dict[str, dict[str, Any]]
) -> None:
    """One for each builder and method."""
    if pd.api.types.is_numeric_dtype(facet[x]):
        facet = facet.sort_values(x, kind="stable")
    else:
        facet = facet.assign(**{x: facet[x].map(plain)})
    for name, rows in _grouped(facet, ["builder", "method"]):
        errors = 2 * rows[f"{column}_mcse"]
        axes.errorbar(rows[x], rows[column], errors, label=name, **styles[name])


def _across(summary: pd.DataFrame, factors: list[str], n_facets: int) -> int:
    """A row holds the last factors' levels, and never ends one figure and begins another."""
    across = 1
    for factor in reversed(factors):
        n_levels = summary[factor].nunique()
        if across == 1 or across * n_levels <= WIDEST:
            across *= n_levels
        else:
            break
    if 1 < across < 2 * WIDEST:
        return across
    return max(n for n in range(1, 2 * WIDEST) if n_facets % n == 0)


def _styles(summary: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Strokes tell builders apart. Colours tell methods or, if there is but one, builders."""
    methods = list(summary["method"].unique()) if "method" in summary else [None]
    styles = {}
    for row, builder in enumerate(summary["builder"].unique()):
        line, marker = _STROKES[row % len(_STROKES)]
        for column, method in enumerate(methods):
            name = plain(builder if method is None else f"{builder}, {method}")
            colour = f"C{column if len(methods) > 1 else row}"
            styles[name] = {"color": colour, "linestyle": line, "marker": marker, "markersize": 4}
    return styles


def against_truth(records: pd.DataFrame) -> "Figure":
    """A panel for each method, builder and population."""
    groups = _grouped(
        records[records["replication"] < N_PLOTTED], ["population", "builder", "method"]
    )
    _check_count(len(groups))
    figure, grid = subplots(4, 3.8, len(groups))
    for axes, (title, group) in zip(grid, groups, strict=True):
        axes.set_title(title, fontsize="medium", wrap=True)
        axes.set(xlabel="True validity", ylabel="Estimate")
        for size, rows in group.groupby("sample_size"):
            true = rows["true_validity"]
            estimates = rows["estimate"]
            axes.scatter(true, estimates, 6, alpha=0.3, linewidths=0, label=f"N = {size}")
        middle = group["true_validity"].median()
        axes.axline((middle, middle), slope=1, color="grey", linewidth=0.8)
        axes.legend(frameon=False, fontsize="small", markerscale=3)
    return figure


def _check_count(n_panels: int) -> None:
    if n_panels > MOST_PANELS:
        raise InputError(
            "too_large",
            f"this plot would have {n_panels:,} panels, past the limit of {MOST_PANELS}: "
            "draw what you need from the study's summary or records",
        )


def _grouped(frame: pd.DataFrame, by: list[str]) -> list[tuple[str, pd.DataFrame]]:
    present = [column for column in by if column in frame]
    groups = frame.groupby(present, observed=True, sort=False)
    return [(plain(", ".join(map(str, names))), rows) for names, rows in groups]
