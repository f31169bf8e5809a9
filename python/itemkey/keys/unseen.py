"""Scoring a response that the people who built a key happened not to give."""

from collections.abc import Collection, Hashable, Sequence
from typing import cast

from ..codebook.marks import is_double, is_mark
from ..codebook.strays import CODES
from ..errors import InputError
from ..inputs.labels import Label, identity
from .key import Key
from .rules import Linear, Rule, Weighted
from .scale import ScaleKey

MARGIN = 2
"""How many points past the ends of its scale, or letters past its last, an item may go."""


def extended(key: Key, error: InputError, fixed: Collection[int]) -> Key | None:
    """The key with a place for the response that it refused, unless that column is `fixed`."""
    changed = {}
    for name, scale in key._scales.items():
        layout, rules = scale.layout, scale.rules
        places = {str(item): place for place, item in enumerate(layout.items)}
        by_position: dict[Hashable, int] = {c: place for place, c in enumerate(layout.columns)}
        place = places.get(str(error.item), by_position.get(error.item))
        if place is None or layout.columns[place] in fixed:
            continue
        if rule := _extended_rule(rules[place], cast(Label, error.value), layout.keyed):
            rules[place] = rule
            changed[name] = ScaleKey.from_rules(rules, layout)
    return Key(key._scales | changed) if changed else None


def _extended_rule(rule: Rule, response: Label, keyed: bool) -> Rule | None:
    """The rule with a place for `response`; None if that looks like a code or a slip."""
    if isinstance(rule, Linear):
        assert rule.scale is not None
        if isinstance(response, str) or not _is_near(response, *rule.scale):
            return None
        return rule._replace(scale=(min(rule.scale[0], response), max(rule.scale[1], response)))
    numbers = {
        o: w for o, w in zip(rule.options, rule.weights, strict=True) if not isinstance(o, str)
    }
    if isinstance(response, str):
        if not _is_like(response, [str(identity(o)) for o in rule.options if o not in numbers]):
            return None
    elif not numbers or not _is_near(response, min(numbers), max(numbers)):
        return None
    if keyed:  # A typical wrong answer, which under formula scoring is worse than a blank.
        wrong = [weight for weight in rule.weights if weight < max(rule.weights)]
        weight = min(rule.blank, max(wrong, default=rule.blank))
    elif isinstance(response, str):
        weight = rule.blank
    else:
        return with_nearest(rule, [response])
    return rule._replace(options=(*rule.options, response), weights=(*rule.weights, weight))


def with_nearest(rule: Rule, ratings: Sequence[Label]) -> Weighted:
    """The rule with further ratings, each worth what the nearest option is, or the lower of two."""
    assert isinstance(rule, Weighted)
    pairs = sorted(
        (o, w) for o, w in zip(rule.options, rule.weights, strict=True) if not isinstance(o, str)
    )
    weights = (min(pairs, key=lambda pair: abs(pair[0] - float(rating)))[1] for rating in ratings)
    return rule._replace(options=(*rule.options, *ratings), weights=(*rule.weights, *weights))


def _is_near(response: float, low: float, high: float) -> bool:
    beyond = max(low - response, response - high)
    return beyond <= (1 if response in CODES else max(MARGIN, (high - low) / 10))


def _is_like(response: str, words: list[str]) -> bool:
    if not words or is_mark(response):
        return False
    if any(len(word) > 1 and not is_double(word) for word in words) or is_double(response):
        return True
    return len(response) == 1 and ord(response.upper()[0]) <= ord(max(words)[0]) + MARGIN
