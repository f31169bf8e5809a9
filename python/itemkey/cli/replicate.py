"""`itemkey replicate`"""

from pathlib import Path

from .publishing import check_plot, save_plot


def replicate(*, seed: int = 0, plot: Path | None = None) -> None:
    """Rerun Darlington's and Claudy's studies on synthetic data, and see which claims hold.

    Parameters
    ----------
    seed
        Makes other populations, and draws other samples.
    plot
        Save a chart of how often each claim held, as PNG, SVG or PDF.
    """
    check_plot(plot)

    from ..papers import Replication

    replication = Replication(seed)
    print(*replication.sections(), sep="\n\n")
    if plot:
        save_plot(replication.plot(), plot)
