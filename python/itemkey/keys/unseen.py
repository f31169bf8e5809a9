"""Scoring a response that the people who built a key happened not to give.

Each is judged against the key as it was built, so that nobody's score depends on another's.
"""

from collections.abc import Collection
from dataclasses import replace

from ..data.options import is_double, is_mark
from ..data.scales import Range
from ..inputs.codes import CODES
from ..inputs.labels import Label, identity
from ..inputs.spelling import places_among
from .layout import Located
from .rules import Linear, Rule, Weighted
from .scale import ScaleKey

MARGIN = 2
"""How many points past the ends of its scale, or letters past its last, an item may go."""


def admitting(scale: ScaleKey, located: Located, fixed: Collection[int]) -> ScaleKey:
    """The key with a place for likely responses, except in the columns that are `fixed`."""
    layout, rules, ranges = scale.layout, scale.rules, dict(scale.layout.ranges)
    table = layout.find_items(located)
    for place, rule in enumerate(rules):
        if layout.columns[place] in fixed:
            continue
        if isinstance(rule, Weighted) and (layout.keyed or not rule.takes_numbers):
            given = list(table.tally(located.columns[place]))
            matches = zip(given, places_among(rule.options, given), strict=True)
            new = [r for r, match in matches if match is None and _is_likely(r, rule)]
            weights = [_typical_weight(rule, layout.keyed)] * len(new)
            rules[place] = Weighted((*rule.options, *new), (*rule.weights, *weights), rule.blank)
        elif accepted := ranges.get(place) or _closed_range(rule):
            ranges[place] = _widened(accepted)
    return ScaleKey.from_rules(rules, replace(layout, ranges=ranges))


def _closed_range(rule: Rule) -> Range | None:
    if isinstance(rule, Linear):
        return rule.scale and Range(*rule.scale, False, False)
    numbers = [option for option in rule.options if not isinstance(option, str)]
    return Range(min(numbers), max(numbers), False, False) if numbers else None


def _widened(accepted: Range) -> Range:
    """Its closed ends are moved out, though not as far as a code."""
    low, high = accepted.low - MARGIN, accepted.high + MARGIN
    return accepted._replace(
        low=accepted.low if accepted.open_below else low + (low in CODES),
        high=accepted.high if accepted.open_above else high - (high in CODES),
    )


def _is_likely(response: Label, rule: Weighted) -> bool:
    if not isinstance(response, str):
        near = (closed := _closed_range(rule)) and _widened(closed)
        return bool(near and near.low <= response <= near.high)
    words = [str(identity(option)) for option in rule.options if isinstance(option, str)]
    if not words or is_mark(response):
        return False
    if any(len(word) > 1 and not is_double(word) for word in words) or is_double(response):
        return True
    return len(response) == 1 and ord(response.upper()[0]) <= ord(max(words)[0]) + MARGIN


def _typical_weight(rule: Weighted, keyed: bool) -> float:
    """On an exam it is a wrong answer, which under formula scoring is worse than a blank."""
    wrong = [weight for weight in rule.weights if weight < max(rule.weights)] if keyed else []
    return min(rule.blank, max(wrong, default=rule.blank))
