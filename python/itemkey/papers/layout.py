"""Tables as plain text."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from ..report.findings import side_by_side


def table(title: str, rows: Sequence[Sequence[str]]) -> str:
    """The first two columns are labels."""
    are_figures = [place >= 2 for place in range(len(rows[0]))]
    return f"{title}\n{side_by_side(zip(*rows, strict=True), are_figures)}"


def note(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 96)


def figure(value: float, digits: int) -> str:
    """Without a leading zero, as the papers print them."""
    return f"{value:.{digits}f}".replace("0.", ".", abs(round(value, digits)) < 1)


def measured(row: Mapping[Any, Any], column: str, digits: int) -> str:
    return f"{figure(row[column], digits)} ±{figure(row[f'{column}_mcse'], digits)}"
