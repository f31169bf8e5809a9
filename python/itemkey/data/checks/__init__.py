"""Every check on data, as one table of rules. A rule reports what it finds, and changes nothing."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ...errors import Finding
from ..items import Trait
from . import blanks, codes, columns, people, versions

Topic = Literal["items", "columns", "copies", "options", "variables", "criterion", "people"]


class Rule(NamedTuple):
    name: str
    topic: Topic
    """A call asks for the topics that bear on its result. The first four take only `Items`."""
    find: Callable[[Any], Iterable[Finding]]
    false_alarms: float
    """The share of 6,700 sound samples that it objects to: `python -m benches.checks 9`."""
    settled_by: Literal["check", "blanks_are_omits"] | None
    """The argument by which a caller vouches for the data, if no declaration is needed."""
    needs: Trait | None = None
    """What the items must be like for it to find anything. Most data are spared most rules."""


ITEM_TOPICS = ("items", "columns", "copies", "options")
OF_ANY_USE: tuple[Topic, ...] = ("items", "columns", "copies", "variables", "criterion", "people")
"""A sound measure is a fault only where its values would be "options", so that is not listed."""

RULES = (
    Rule("answers out of order", "items", codes.answers_out_of_order, 0.0, None, "exam"),
    Rule("mark among options", "items", codes.marks, 0.0, "check", "irregular"),
    Rule("far code", "items", codes.far, 0.0031, "check", "irregular"),
    Rule("code past a gap", "items", codes.past_a_gap, 0.0031, "check", "irregular"),
    Rule("code below the scale", "items", codes.below_the_scale, 0.0003, "check", "reaches zero"),
    Rule("slip above the scale", "items", codes.above_the_scale, 0.0024, "check", "irregular"),
    Rule("code for an omit", "items", codes.omits, 0.0, "check", "exam"),
    Rule("ticks as decimals", "items", columns.ticks, 0.0, "check", "irregular"),
    Rule("id", "columns", columns.ids, 0.0, "check", "irregular"),
    Rule("personal text", "columns", columns.personal_texts, 0.0, "check", "irregular"),
    Rule("total", "columns", columns.totals, 0.0, "check", "irregular"),
    Rule("copy of an item", "copies", columns.item_copies, 0.0001, "check"),
    # Many of the sound samples hold measures, which are rightly refused as options.
    Rule("personal options", "options", columns.personal_options, 0.4049, "check"),
    Rule("booklets", "items", blanks.booklets, 0.0003, "blanks_are_omits", "exam"),
    Rule("form at chance", "items", versions.at_chance, 0.0, "check", "exam"),
    Rule("ambiguous blank", "variables", people.ambiguous, 0.0, None, "blank codes"),
    Rule("code in a variable", "variables", people.strays, 0.0016, "check"),
    Rule("unseen by a subgroup", "variables", blanks.unseen, 0.0, "blanks_are_omits", "exam"),
    Rule("copy of the criterion", "criterion", people.criterion_copies, 0.0003, "check"),
    Rule("repeated people", "people", people.repeated, 0.0, None),
)


@lru_cache
def rules_on(topics: tuple[Topic, ...], traits: tuple[Trait, ...]) -> list[Rule]:
    """Those that could find anything in items with these traits."""
    return [rule for rule in RULES if rule.topic in topics and rule.needs in (None, *traits)]
