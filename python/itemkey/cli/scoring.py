"""Reading a file of responses as a key needs it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .. import files
from ..files.coding import ENOUGH
from ..files.columns import find_columns
from ..files.formats import reading as naming
from ..keys.key import Key
from ..keys.rules import Linear, Rule, Weighted
from .loading import blank_codes, listed, read
from .options import Reading


def load_key(path: Path, reading: Reading) -> Key:
    """A saved key, or a table of weights."""
    with naming(path), path.open("rb") as file:
        is_saved = path.suffix.lower() == ".json" or file.read(1) == b"{"
    if is_saved:
        key = Key.load(path)
        if not key._layout.named:
            raise ValueError(
                f"{path} was built on an array, so its items have no names to look for"
            )
        return key
    weights = files.read_weights(path, decimal=reading.decimal, letter_sets=reading.letter_sets)
    key = Key.from_frame(weights)
    rules = list(key.rules.values())
    # The table does not say that it is a rating scale, on which a blank sheet has no score.
    if all(map(_has_even_steps, rules)) and any(map(_is_rating, rules)):
        return Key._from_rules(rules, replace(key._layout, keyed=False))
    return key


def score_file(key: Key, data: Path, reading: Reading) -> pd.DataFrame:
    rules = {str(item): rule for item, rule in key.rules.items()}
    measures = [i for i, rule in rules.items() if isinstance(rule, Linear) and rule.scale is None]
    order = listed(reading.order)
    X = read(
        data,
        reading,
        items=lambda names: find_columns(names, rules),
        blank=[*key.blank, *blank_codes(reading)],
        # These settle each cell's spelling, so that one person is read as in a batch.
        options={
            i: rule.options if isinstance(rule, Weighted) else () for i, rule in rules.items()
        },
        order=order and {item: order for item in rules if _takes_numbers(rules[item])},
    )
    X.columns = pd.Index(list(rules))
    with naming(data):
        if len(X) >= ENOUGH and key._layout.keyed:
            files.check_booklets(X, blanks_are_omits=reading.blanks_are_omits)
        if len(X) >= ENOUGH and reading.check:  # the key itself judges items that have a scale
            files.check_codes(X, measures)
        return key.score_frame(X)


def _has_even_steps(rule: Rule) -> bool:
    if isinstance(rule, Linear):
        return True
    steps = np.diff(rule.weights)
    return len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])


def _is_rating(rule: Rule) -> bool:
    """Unlike partial credit for A, B and C, it has numbers, or a mean for its blank."""
    if isinstance(rule, Linear) or _takes_numbers(rule):
        return True
    return min(rule.weights) < rule.blank < max(rule.weights) and rule.blank not in rule.weights


def _takes_numbers(rule: Rule) -> bool:
    return isinstance(rule, Linear) or not any(isinstance(o, str) for o in rule.options)
