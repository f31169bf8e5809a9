"""Starting a matplotlib figure, without pyplot and its global state."""

from typing import TYPE_CHECKING

from ._extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    """The size is in inches."""
    figure: Figure = require("matplotlib.figure", "report").Figure(
        (width, height), layout="constrained"
    )
    return figure


def plain(text: object) -> str:
    """Users' text for a label. Matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
