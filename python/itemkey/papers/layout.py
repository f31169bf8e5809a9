"""Tables as plain text."""

import math
import re
import textwrap
from collections.abc import Sequence

import pandas as pd

from ..report.tables import side_by_side

WIDTH = 96


def table(title: str, rows: Sequence[Sequence[str]]) -> str:
    """The first two columns are labels."""
    are_figures = [place >= 2 for place in range(len(rows[0]))]
    return f"{title}\n{side_by_side(zip(*rows, strict=True), are_figures)}"


def note(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), WIDTH)


def figure(value: float, digits: int) -> str:
    """Without a leading zero, as the papers print them."""
    return re.sub(r"^(-?)0\.", r"\1.", f"{value:z.{digits}f}")


def across_populations(by_study: "pd.Series[float]", digits: int) -> str:
    """The mean, and the SD of the populations' own values, less the studies' sampling error."""
    populations = by_study.groupby("population", observed=True)
    variance = populations.mean().var() - (populations.var() / populations.size()).mean()
    sd = math.sqrt(max(variance, 0))
    return f"{figure(by_study.mean(), digits)} ({figure(sd, digits)})"
