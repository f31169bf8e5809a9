"""Scoring a response that the people who built a key happened not to give.

Each is judged against the key as it was built, so that nobody's score depends on another's.
"""

from collections.abc import Collection
from dataclasses import replace

from ..data.options import is_double, is_mark
from ..data.scales import Range
from ..inputs.codes import CODES
from ..inputs.labels import Label, identity
from .layout import Located, unlisted
from .rules import Linear, Rule, Weighted
from .scale import ScaleKey

MARGIN = 2
"""How many points past the ends of its scale, or letters past its last, an item may go."""


def admitting(scale: ScaleKey, located: Located, fixed: Collection[int]) -> ScaleKey:
    """The key with a place for likely responses, except in the columns that are `fixed`."""
    layout = scale.layout
    rules = scale.rules
    ranges = dict(layout.ranges)
    table = layout.find_items(located)
    for place, rule in enumerate(rules):
        if layout.columns[place] in fixed:
            continue
        if isinstance(rule, Weighted) and (layout.keyed or not rule.takes_numbers):
            given = list(table.tally(located.columns[place]))
            new = [each for each in unlisted(rule.options, given) if _is_likely(each, rule)]
            weights = [_typical_weight(rule, layout.keyed)] * len(new)
            rules[place] = Weighted((*rule.options, *new), (*rule.weights, *weights), rule.blank)
        else:
            accepted = ranges.get(place) or _closed_range(rule)
            if accepted:
                ranges[place] = _widened(accepted)
    return ScaleKey.from_rules(rules, replace(layout, ranges=ranges))


def _closed_range(rule: Rule) -> Range | None:
    if isinstance(rule, Linear):
        return rule.scale and Range(*rule.scale, False, False)
    numbers = [option for option in rule.options if not isinstance(option, str)]
    return Range(min(numbers), max(numbers), False, False) if numbers else None


def _widened(accepted: Range) -> Range:
    """Its closed ends are moved out, though not as far as a code."""
    low = accepted.low
    high = accepted.high
    if not accepted.open_below:
        low -= MARGIN - 1 if low - MARGIN in CODES else MARGIN
    if not accepted.open_above:
        high += MARGIN - 1 if high + MARGIN in CODES else MARGIN
    return accepted._replace(low=low, high=high)


def _is_likely(response: Label, rule: Weighted) -> bool:
    if not isinstance(response, str):
        closed = _closed_range(rule)
        if closed is None:
            return False
        near = _widened(closed)
        return near.low <= response <= near.high
    words = [str(identity(option)) for option in rule.options if isinstance(option, str)]
    if not words or is_mark(response):
        return False
    are_letters = all(len(word) <= 1 or is_double(word) for word in words)
    if not are_letters or is_double(response):
        return True
    return len(response) == 1 and ord(response.upper()[0]) <= ord(max(words)[0]) + MARGIN


def _typical_weight(rule: Weighted, keyed: bool) -> float:
    """On an exam it is a wrong answer, which under formula scoring is worse than a blank."""
    wrong = [weight for weight in rule.weights if weight < max(rule.weights)] if keyed else []
    return min(rule.blank, max(wrong, default=rule.blank))
