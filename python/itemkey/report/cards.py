"""A card for each item: its options' figures beside their traces."""

from collections.abc import Hashable, Iterator, Mapping

import pandas as pd

from ..analysis.items import ItemAnalysis
from .findings import Card, Section

MOST_PLOTS = 120
"""Beside those of flagged items. Each takes about a tenth of a second to draw."""


def cards(
    analysis: ItemAnalysis,
    wording: Mapping[str, str],
    X: object,
    alerts: Mapping[Hashable, str],
) -> Section:
    limit = f" The first {MOST_PLOTS} items are plotted." * (len(analysis.items) > MOST_PLOTS)
    return Section(
        "Options",
        "A person's rest score is their score on the other items. Each plot divides people into "
        "as many as five groups by rest score, and shows the share who chose each option." + limit,
        cards=list(_each(analysis, wording, X, alerts)),
    )


def _each(
    analysis: ItemAnalysis, wording: Mapping[str, str], X: object, alerts: Mapping[Hashable, str]
) -> Iterator[Card]:
    options, labels = analysis.options, getattr(X, "attrs", {}).get("labels", {})
    for place, (item, rows) in enumerate(options.groupby("item", sort=False)):
        table = rows[rows["count"] > 0].drop(columns=["item", "right"], errors="ignore")
        rights = rows.loc[table.index].get("right", [False] * len(table))
        meanings = [labels.get(str(item), {}).get(response) for response in table["response"]]
        if any(meanings):
            table.insert(1, "label", pd.Series(meanings, table.index, object))
        table["response"] = [
            "(blank)" if response is None else f"{response}{' (key)' * right}"
            for response, right in zip(table["response"], rights, strict=True)
        ]
        figure = None
        if place < MOST_PLOTS or item in alerts:
            figure = analysis.plot([item])
            figure.axes[0].set_title("")
        yield Card(
            str(item),
            table=table.set_index("response"),
            figure=figure,
            caption=wording.get(str(item), ""),
            alert=alerts.get(item, ""),
        )
