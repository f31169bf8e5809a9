"""How the people who chose each of an item's options did on the rest of the test."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from ..inputs.labels import Label
from .choices import Choices, Floats

N_GROUPS = 5
FALSE_ALARMS = 0.01
"""The chance, at most, of flagging an item none of whose wrong options draws the abler people."""


def describe(choices: Choices, rest: Floats, right: Floats | None) -> pd.DataFrame:
    """A row for each response. `right` is 1 for each person whose answer was right."""
    n_responses = len(choices.responses)
    count = np.bincount(choices.places, minlength=n_responses)
    share = count / len(rest)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(choices.places, rest, n_responses) / count
        point_biserial = (mean - rest.mean()) / rest.std() * np.sqrt(share / (1 - share))
    is_defined = (share < 1) & (np.ptp(rest) > 0)
    table = pd.DataFrame(
        {
            "response": pd.Series(choices.responses, dtype=object),
            "count": count,
            "share": share,
            "mean_rest": mean,
            "rest_r": np.where(is_defined, point_biserial, np.nan),
            "weight": choices.weights,
        }
    )
    if right is not None:
        table.insert(1, "right", np.bincount(choices.places, right, n_responses) > 0)
    return table


def probable_answer(table: pd.DataFrame) -> Label | None:
    """A wrong option that goes with high rest scores, beyond chance and more than the right one."""
    wrong = table[~table["right"] & table["response"].notna() & table["rest_r"].notna()]
    if wrong.empty:
        return None
    chance = NormalDist().inv_cdf(1 - FALSE_ALARMS / len(wrong)) / np.sqrt(table["count"].sum())
    to_beat = max([chance, *table.loc[table["right"], "rest_r"].dropna()])
    best = wrong.iloc[wrong["rest_r"].argmax()]
    return best["response"] if best["rest_r"] > to_beat else None


def trace(choices: Choices, rest: Floats, table: pd.DataFrame) -> pd.DataFrame:
    """The share who gave each response, in fifths by rest score. Ties stay in one group."""
    _, level, tied = np.unique(rest, return_inverse=True, return_counts=True)
    fifths = (N_GROUPS * (tied.cumsum() - tied / 2) / len(rest)).astype(int)
    group = np.unique(fifths, return_inverse=True)[1][level]
    sizes, n_responses = np.bincount(group), len(table)
    counts = np.bincount(group * n_responses + choices.places, minlength=sizes.size * n_responses)
    named = table.filter(["response", "right"])
    return pd.concat([named] * sizes.size).assign(
        n_people=sizes.repeat(n_responses),
        mean_rest=(np.bincount(group, rest) / sizes).repeat(n_responses),
        share=counts / sizes.repeat(n_responses),
    )
