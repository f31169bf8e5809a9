"""Timing on a machine that others may be using."""

import time
from collections.abc import Callable, Mapping


def best_times(
    calls: Mapping[str, Callable[[], object]], seconds: float = 0.25, rounds: int = 3
) -> dict[str, float]:
    """Each call's shortest time. They take turns, so that a slow spell falls on all alike.

    A turn outlasts the tenth of a second for which BLAS threads keep spinning after their own.
    """
    best = dict.fromkeys(calls, float("inf"))
    for turn in range(rounds):
        for name, call in calls.items():
            if turn and best[name] > 4 * seconds:
                continue
            end = time.perf_counter() + seconds
            while (start := time.perf_counter()) < end:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best
