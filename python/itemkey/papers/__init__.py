"""Both papers' studies, rerun with their own settings on synthetic populations."""

import time
from collections.abc import Iterator

from .. import _core
from . import claudy, darlington
from .layout import note

PREFACE = """The papers' data are not public, so these populations are synthetic. Their parameters
were chosen to bring the mean true validities and the number-right reliabilities near the papers';
nothing else was fitted. Each figure stands beside the published one, with its Monte Carlo error
after the ±."""


def replication(seed: int) -> Iterator[str]:
    """The report, a section at a time."""
    start = time.perf_counter()
    yield note(PREFACE)
    yield from darlington.tables(seed)
    yield from claudy.tables(seed)
    seconds = time.perf_counter() - start
    yield f"Took {seconds:.1f} seconds (threads: {_core.threads(None)}; {_core.VECTOR_LEVEL})."
