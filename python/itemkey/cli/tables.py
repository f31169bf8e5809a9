"""Keys as tables of weights, which score everyone as the saved key does."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..files.weights import BLANK_SHEET, SCORED, UNSCORED
from ..keys.key import Key
from ..keys.rules import Linear, Rule


def as_table(key: Key) -> pd.DataFrame:
    """It says what a blank sheet scores only where the weights would suggest otherwise."""
    try:
        table = key.to_frame(expand=True)
    except ValueError:  # a continuous predictor has no responses to list
        table = key.to_frame()
    if from_table(table)._layout.keyed != key._layout.keyed:
        table[BLANK_SHEET] = SCORED if key._layout.keyed else UNSCORED
    return table


def from_table(table: pd.DataFrame) -> Key:
    key = Key.from_frame(table)
    rules = list(key.rules.values())
    if BLANK_SHEET in table:
        keyed = table[BLANK_SHEET].iloc[0] == SCORED
    else:  # on a rating scale, a blank sheet has no score
        keyed = not (all(map(_has_even_steps, rules)) and any(map(_is_rating, rules)))
    return Key._from_rules(rules, replace(key._layout, keyed=keyed))


def takes_numbers(rule: Rule) -> bool:
    return isinstance(rule, Linear) or not any(isinstance(o, str) for o in rule.options)


def _has_even_steps(rule: Rule) -> bool:
    if isinstance(rule, Linear):
        return True
    steps = np.diff(rule.weights)
    return len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])


def _is_rating(rule: Rule) -> bool:
    """Unlike partial credit for A, B and C, it has numbers, or a mean for its blank."""
    if isinstance(rule, Linear) or takes_numbers(rule):
        return True
    return min(rule.weights) < rule.blank < max(rule.weights) and rule.blank not in rule.weights
