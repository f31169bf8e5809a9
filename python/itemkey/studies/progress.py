"""Showing how far a study has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY = 1
"""Seconds before the bar appears, so that a short study is silent."""

Progress = bool | Callable[[int, int], object]


@contextmanager
def showing(progress: Progress, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with the number of replications done so far."""
    if callable(progress):
        yield lambda done: progress(done, total)
    elif progress and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        from tqdm import tqdm

        with tqdm(
            total=total, unit=" replications", unit_scale=True, delay=DELAY, leave=False
        ) as bar:
            yield lambda done: bar.update(done - bar.n)
    else:
        yield lambda done: None
