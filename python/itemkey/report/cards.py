"""A card for each item: its options' figures beside their traces."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from ..analysis.items import ItemAnalysis
from ..analysis.plots import MOST_TRACES
from ..data.dataset import Dataset
from .findings import Card, Section, Trace, grid, wording_of


def cards(analysis: ItemAnalysis, data: Dataset, alerts: Mapping[Hashable, str]) -> Section:
    """All the options are formatted as one table, since pandas is slow to make many small ones."""
    options = analysis.options[analysis.options["count"] > 0]
    pairs = list(zip(options["item"].tolist(), options["response"], strict=True))
    rights = options["right"].tolist() if "right" in options else [False] * len(options)
    names = [_name(response, right) for (_, response), right in zip(pairs, rights, strict=True)]
    table = options.drop(columns=["item", "right", "response"], errors="ignore")
    labels = getattr(data.cells.X, "attrs", {}).get("labels", {})
    meanings = [labels.get(str(item), {}).get(response) or "" for item, response in pairs]
    if any(meanings):
        table.insert(0, "label", meanings)
    whole = grid(table.set_axis(pd.Index(names, name="response")))

    points, places = _points(analysis.traces), defaultdict(list)
    for place, (item, _) in enumerate(pairs):
        places[item].append(place)
    wording, shares, found = wording_of(data), options["share"].to_numpy(), []
    for item, rows in places.items():
        drawn = sorted(rows, key=lambda row: (not rights[row], -shares[row]))[:MOST_TRACES]
        traces = [Trace(names[row], points[pairs[row]], rights[row]) for row in sorted(drawn)]
        found.append(
            Card(
                title=str(item),
                caption=wording.get(str(item), ""),
                table=whole._replace(rows=[whole.rows[row] for row in rows]),
                traces=traces,
                alert=alerts.get(item, ""),
            )
        )
    return Section(
        "Options",
        "Open an item to see its options. A person's rest score is their score on the other items. "
        "Each plot divides people into as many as five groups by rest score, and shows the share "
        "who chose each option.",
        cards=found,
    )


def _name(response: object, is_right: bool) -> str:
    if response is None:
        return "(blank)"
    return f"{response} (key)" if is_right else str(response)


def _points(traces: pd.DataFrame) -> dict[tuple[Hashable, object], list[tuple[float, float]]]:
    """By item and response, with each item's rest scores running from 0 to 1."""
    rest = traces.groupby("item", sort=False)["mean_rest"]
    low, high = rest.transform("min"), rest.transform("max")
    across = np.nan_to_num((traces["mean_rest"] - low) / (high - low), nan=0.5)
    columns = traces["item"].tolist(), traces["response"], across, traces["share"]
    points = defaultdict(list)
    for item, response, x, share in zip(*columns, strict=True):
        points[item, response].append((x, share))
    return points
