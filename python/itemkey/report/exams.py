"""An exam's points, topics and decisions, as several pages describe them."""

from collections.abc import Iterator

from .._arguments import listing
from ..data.dataset import Dataset
from ..estimates.decisions import Decisions
from ..keys.description import describe, topic_table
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
    described = describe(key)
    if not described.has_answers:
        return []
    limits = {item: rule.limits for item, rule in key.rules.items()}
    withdrawn = [item for item, (low, high) in limits.items() if 0 < low == high]
    unscored = [item for item, (low, high) in limits.items() if 0 == low == high]
    lists = {
        "Marked by hand": described.marked,
        "Credited to everyone": withdrawn,
        "Worth nothing": unscored,
    }
    return [f"{what}: {listing(items)}." for what, items in lists.items() if items]


def topic_sections(key: Key, data: Dataset) -> Iterator[Section]:
    text = "Each topic's score, in raw points. One with a low alpha says little about a person."
    table = topic_table(key, data)
    if not table.empty:
        yield Section("Topics", text, table)
