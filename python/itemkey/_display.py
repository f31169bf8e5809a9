"""How results show themselves, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

MOST_ROWS = 60
"""A prompt shows only the ends of a longer table, as pandas does."""


class Displayed(ABC):
    """Prints as a title above a table, with any legend below."""

    @abstractmethod
    def _display(self) -> tuple[str, pd.DataFrame]: ...

    def _legend(self) -> str:
        """What the columns mean, where their names do not say."""
        return ""

    def __repr__(self) -> str:
        return as_text(*parts_of(self), max_rows=MOST_ROWS)

    def _repr_html_(self) -> str:
        title, table, legend = parts_of(self)
        html = table.to_html(index=False, float_format=_figure, na_rep="", max_rows=MOST_ROWS)
        below = f"<p>{escape(legend)}</p>" if legend else ""
        return f"<p><b>{escape(title)}</b></p>{html}{below}"


def parts_of(result: Displayed) -> tuple[str, pd.DataFrame, str]:
    """Its title, table and legend."""
    return *result._display(), result._legend()


def as_text(title: str, table: pd.DataFrame, legend: str = "", max_rows: int | None = None) -> str:
    text = table.to_string(index=False, float_format=_figure, na_rep="", max_rows=max_rows)
    return f"{title}\n{text}\n{legend}" if legend else f"{title}\n{text}"


def figures(**values: object) -> pd.DataFrame:
    """A table of one row."""
    return pd.DataFrame([values])


def _figure(value: float) -> str:
    return f"{value:.4f}"
