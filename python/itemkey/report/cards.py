"""A card for each item: its options' figures beside their traces."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from ..analysis.items import ItemAnalysis
from ..analysis.plots import MOST_TRACES
from ..data.dataset import Dataset
from .findings import Card, Section, Trace, wording_of
from .tables import TextTable, text_table


def cards(analysis: ItemAnalysis, data: Dataset, alerts: Mapping[Hashable, str]) -> Section:
    """All the options are formatted as one table, since pandas is slow to make many small ones."""
    options = analysis.options[analysis.options["count"] > 0]
    pairs = list(zip(options["item"].tolist(), options["response"], strict=True))
    are_right = options["right"].tolist() if "right" in options else [False] * len(options)
    names = list(map(_name, options["response"], are_right))
    shares = options["share"].to_numpy()
    table = _options_table(options, names, data)
    points = _points(analysis.traces)
    wording = wording_of(data)

    rows_by_item = defaultdict(list)
    for row, (item, _) in enumerate(pairs):
        rows_by_item[item].append(row)
    found = []
    for item, rows in rows_by_item.items():
        # Right answers are always drawn, and then the commonest of the others.
        drawn = sorted(rows, key=lambda row: (not are_right[row], -shares[row]))[:MOST_TRACES]
        traces = [Trace(names[row], points[pairs[row]], are_right[row]) for row in sorted(drawn)]
        found.append(
            Card(
                title=str(item),
                caption=wording.get(str(item), ""),
                table=table._replace(rows=[table.rows[row] for row in rows]),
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


def _options_table(options: pd.DataFrame, names: list[str], data: Dataset) -> TextTable:
    """With any value labels that the file had."""
    table = options.drop(columns=["item", "right", "response"], errors="ignore")
    labels = getattr(data.cells.X, "attrs", {}).get("labels", {})
    pairs = zip(options["item"].tolist(), options["response"], strict=True)
    meanings = [labels.get(str(item), {}).get(response) or "" for item, response in pairs]
    if any(meanings):
        table.insert(0, "label", meanings)
    return text_table(table.set_axis(pd.Index(names, name="response")))


def _name(response: object, is_right: bool) -> str:
    if response is None:
        return "(blank)"
    return f"{response} (key)" if is_right else str(response)


def _points(traces: pd.DataFrame) -> dict[tuple[Hashable, object], list[tuple[float, float]]]:
    """By item and response, with each item's rest scores running from 0 to 1."""
    rest = traces.groupby("item", sort=False)["mean_rest"]
    low = rest.transform("min")
    high = rest.transform("max")
    across = np.nan_to_num((traces["mean_rest"] - low) / (high - low), nan=0.5)
    columns = traces["item"].tolist(), traces["response"], across, traces["share"]
    points = defaultdict(list)
    for item, response, x, share in zip(*columns, strict=True):
        points[item, response].append((x, share))
    return points
