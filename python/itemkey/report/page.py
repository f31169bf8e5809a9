"""The report: one HTML file that needs no network and runs no script."""

import base64
import io
import warnings
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING

import pandas as pd

from .._core import __version__
from .._extras import require
from .findings import Section, Summary, cell, heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render(summary: Summary, sections: Iterable[Section]) -> str:
    jinja = require("jinja2", "report")
    environment = jinja.Environment(
        autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(cell=cell, heading=heading, image=_image, flat=_flat)
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    return str(template.render(summary=summary, sections=sections, version=__version__))


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as a column, and any wording beside the items' names."""
    return table[sorted(table, key=lambda column: column != "wording")].reset_index()


def _image(figure: "Figure") -> str:
    """As an image's address, where its ids and styles cannot touch the page's."""
    svg = io.BytesIO()
    # Text stays text, for the browser to draw in fonts that matplotlib may lack.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "itemkey"}
    with require("matplotlib", "report").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
