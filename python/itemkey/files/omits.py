"""Blanks on a test with right answers: too many of them, or a code for them taken as an option."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._arguments import several, show
from .coding import ENOUGH

_CLUSTERED = 3
"""Times the variance of people's counts that independent answers would give."""


def check_booklets(responses: pd.DataFrame, *, blanks_are_omits: bool = False) -> None:
    """Refuse a keyed test with most cells blank, since a blank would be scored as wrong."""
    share = 1 - sum(column.count() for _, column in responses.items()) / responses.size
    if share > 0.5 and not blanks_are_omits:
        raise ValueError(
            f"{share:.0%} of the answers are blank, as in a booklet design, where people never "
            "see some items and would be marked wrong on them; if everyone saw every item, "
            "say so with blanks_are_omits=True"
        )


def check_omit_codes(responses: pd.DataFrame, answers: Iterable[object]) -> None:
    """Refuse a code, such as 0 beside 1 to 5, that is never right and behaves like a blank.

    Weighed as an option, it makes the test count blanks, and seem far more reliable than it is.
    """
    right = {answer for each in answers for answer in several(each)}
    codes = {code for _, column in responses.items() for code in column.dropna().unique()}
    if len(codes) <= 2 and len(right) == 1:  # marked already, as right or wrong
        return
    # Were 0 an option like the rest, this is the chance that it would never be the answer.
    zero_is_odd = (1 - 1 / max(len(codes), 1)) ** responses.shape[1] < 0.01
    for code in sorted(codes - right, key=str):
        given = responses.isin([code]).to_numpy()
        shares = given.mean(axis=0)
        is_clustered = given.sum(axis=1).var() > _CLUSTERED * np.sum(shares * (1 - shares))
        if (code == 0 and zero_is_odd) or (is_clustered and given.sum() >= ENOUGH):
            raise ValueError(
                f"{show(code)} is no item's right answer, and looks like a code for no answer: "
                f"declare it with blank={show(code)}; if it is an option, give check=False"
            )
