"""Tables as plain text."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any


def table(title: str, rows: Sequence[Sequence[str]], n_labels: int) -> str:
    """The first `n_labels` columns are set to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if place < n_labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join([title, *(line.rstrip() for line in lines)])


def note(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 96)


def figure(value: float, digits: int) -> str:
    """Without a leading zero, as the papers print them."""
    return f"{value:.{digits}f}".replace("0.", ".", abs(round(value, digits)) < 1)


def measured(row: Mapping[Any, Any], column: str, digits: int) -> str:
    return f"{figure(row[column], digits)} ±{figure(row[f'{column}_mcse'], digits)}"
