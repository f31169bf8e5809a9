"""The report: one HTML file that needs no network and runs no script."""

import base64
import io
import warnings
from datetime import date
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

from .._core import __version__
from .._extras import require
from .._output import FilePath, atomic_write
from .findings import Findings
from .tables import cell, text_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 50
"""A longer table scrolls in a box, except on paper."""


class Report:
    """A page about a key, from `make_report` or `Validation.report`.

    It shows itself in a notebook, and prints as its summary.

    Attributes
    ----------
    html : str
        The whole page. It needs no network, and runs no script.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> report = ik.validate(ik.ItemSelector(10), people.X, people.y).report()
    >>> "Methods" in report.html
    True
    >>> report.save("validation.html")
    """

    def __init__(self, findings: Findings) -> None:
        jinja = require("jinja2", "report")
        environment = jinja.Environment(
            autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters.update(cell=cell, text_table=text_table, image=_image)
        template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
        self.html: str = template.render(
            findings=findings,
            sections=list(findings.sections()),
            most_rows=MOST_ROWS,
            version=__version__,
            date=date.today(),
        )
        self._text = findings.text()

    def save(self, path: FilePath) -> None:
        """Write the page, whole or not at all.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        with atomic_write(path, suffixes=[".html", ".htm"]) as scratch:
            scratch.write_text(self.html, encoding="utf-8", errors="replace")

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # In a frame, the page's styles cannot touch the notebook's.
        style = "width: 100%; height: 50rem; border: 0"
        page = escape(self.html)
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{page}"></iframe>'


def _image(figure: "Figure") -> str:
    """As an image's address, where its ids and styles cannot touch the page's."""
    svg = io.BytesIO()
    # Text stays text, for the browser to draw in fonts that matplotlib may lack.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "itemkey"}
    with require("matplotlib", "report").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
