"""Starting a matplotlib figure, without pyplot and its global state."""

import math
from typing import TYPE_CHECKING

from ._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def subplots(width: float, height: float, n: int, across: int = 3) -> "tuple[Figure, list[Axes]]":
    """`n` panels, each of this size in inches, in rows of at most `across`."""
    down = math.ceil(n / across)
    across = min(n, across)
    size = width * across, height * down
    figure = require("matplotlib.figure", "report").Figure(size, layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(n)]


def plain(text: object) -> str:
    """Users' text for a label. Matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
