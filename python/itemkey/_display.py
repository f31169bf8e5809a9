"""How results show themselves, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Displayed(ABC):
    """Prints as a title above a table."""

    @abstractmethod
    def _display(self) -> tuple[str, pd.DataFrame]: ...

    def __repr__(self) -> str:
        return as_text(*self._display(), max_rows=60)

    def _repr_html_(self) -> str:
        title, table = self._display()
        html = table.to_html(index=False, float_format=_figure, na_rep="", max_rows=60)
        return f"<p><b>{escape(title)}</b></p>{html}"


def as_text(title: str, table: pd.DataFrame, max_rows: int | None = None) -> str:
    text = table.to_string(index=False, float_format=_figure, na_rep="", max_rows=max_rows)
    return f"{title}\n{text}"


def figures(**values: object) -> pd.DataFrame:
    """A table of one row."""
    return pd.DataFrame([values])


def _figure(value: float) -> str:
    return f"{value:.4f}"
