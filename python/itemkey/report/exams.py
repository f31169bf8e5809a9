"""An exam's points, topics and decisions, as several pages describe them."""

from collections.abc import Iterator

import pandas as pd

from .._arguments import listing
from ..data.dataset import Dataset
from ..data.division import Division
from ..estimates.decisions import Decisions
from ..keys.key import Key
from .findings import Section

DECISIONS = (
    "Decision consistency and accuracy came from the pass rate and the reliability, by a "
    "bivariate normal approximation."
)
POINTS = "Each item's score was multiplied by its points, and any marks given by hand were added."


def decision_note(decisions: Decisions) -> list[str]:
    cut, pass_rate, consistency, accuracy = decisions
    if cut is None:
        return []
    return [
        f"At a cut of {cut:g}, {pass_rate:.1%} pass. A parallel test would give {consistency:.0%} "
        f"the same decision, and {accuracy:.0%} get the one that their true score deserves."
    ]


def points_notes(key: Key) -> list[str]:
    """Of an exam whose items are not all worth the same."""
    if not key._layout.keyed:
        return []
    limits = {item: rule.limits for item, rule in key.rules.items()}
    marked = [key.items[place] for place in key._only.marks]
    withdrawn = [item for item, (low, high) in limits.items() if 0 < low == high]
    unscored = [item for item, (low, high) in limits.items() if 0 == low == high]
    lists = {"Marked by hand": marked, "Credited to everyone": withdrawn, "Worth nothing": unscored}
    return [f"{what}: {listing(items)}." for what, items in lists.items() if items]


def topic_sections(key: Key, data: Dataset) -> Iterator[Section]:
    scale, located = key._only, key._layout.locate(data)
    if not (topics := scale.layout.topic_places()):
        return
    subscores, rows = scale.subscorer(located), {}
    used = scale.score(located, True, False).answered > 0
    for topic, places in topics.items():
        scores = pd.Series(subscores(places)[used])
        rows[topic] = {"n_items": len(places), "mean": scores.mean(), "sd": scores.std()}
        if not scale.layout.design:
            part = scale.take(places).reliability(located.take(places), used, Division((), (), ()))
            rows[topic]["alpha"] = part[1]
    text = "Each topic's score, in raw points. One with a low alpha says little about a person."
    yield Section("Topics", text, pd.DataFrame(rows.values(), pd.Index(rows, name="topic")))
