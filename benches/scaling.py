"""How jobs scale: python -m benches.scaling [threads|growth|cluster|regressor|start]

Memory is read from /proc, so growth runs on Linux only.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import numpy as np

import itemkey as ik
from benches.cases import exam, ratings
from benches.timing import best_times

STAGED = ik.ItemSelector(50, "staged")
PLAN = {"methods": ["darlington"], "sample_sizes": [168], "n_repeats": 1, "random_state": 0}


def with_threads(n: int, job: Callable[[], object]) -> None:
    os.environ["OMP_NUM_THREADS"] = str(n)
    job()


def threads() -> None:
    (X, y), (chosen, answers), (large, known) = (
        ratings(1555, 197),
        exam(21_000, 30),
        ratings(60_000, 1000),
    )
    weighter = ik.OptionWeighter("biserial", answers=answers, blank=0)
    jobs = {
        "validity study": lambda: ik.simulate_validity(STAGED, X, y, n_replications=30_000, **PLAN),
        "reliability study": lambda: ik.simulate_reliability(
            weighter, chosen, sample_sizes=[800], n_replications=2000
        ),
        "Formula 1, 1000 splits": lambda: ik.estimate_validity(
            STAGED, X, y, "darlington", n_repeats=1000
        ),
        "default estimate and builder": lambda: ik.estimate_validity(
            ik.ItemSelector(), X[:168], y[:168], random_state=0
        ),
        "correlations, 60000x1000": lambda: ik.correlation_matrix(large),
        "shrunk selection, 60000x1000": lambda: ik.ItemSelector().fit(large, known),
        "small call": lambda: STAGED.fit(X[:168], y[:168]),
    }
    for name, job in jobs.items():
        times = best_times(
            {str(n): partial(with_threads, n, job) for n in (1, 2)}, seconds=0.1, rounds=8
        )
        print(
            f"{name:32}{times['1'] * 1e3:10.2f} ms {times['1'] / times['2']:6.2f}x on two threads"
        )
    del os.environ["OMP_NUM_THREADS"]
    # Two cores of a shared host may not amount to two, whatever runs on them.
    study = partial(ik.simulate_validity, STAGED, X, y, n_replications=15_000, n_jobs=1, **PLAN)
    with ThreadPoolExecutor(2) as pool:
        ways = {"in turn": map, "at once": pool.map}
        times = best_times(
            {name: lambda way=way: list(way(call, [study] * 2)) for name, way in ways.items()},
            rounds=8,
        )
    print(f"{'control: two unrelated calls':46}{times['in turn'] / times['at once']:6.2f}x at once")


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(job: str, n: int, p: int) -> str:
    """In a process of its own: the time, the peak memory, and the longest wait after Ctrl-C."""
    X, y = ratings(min(n, 20_000), p)
    if n > len(X):
        rows = np.random.default_rng(0).integers(len(X), size=n)
        # Rows that repeat would be kept together, as one person's.
        X, y = X[rows], y[rows] + np.random.default_rng(1).normal(size=n)
        X[:, :20] = np.random.default_rng(2).integers(1, 6, (n, 20), np.uint8)
    calls: dict[str, Callable[[], Any]] = {
        "staged fit and estimate": lambda: (STAGED.fit(X, y), ik.estimate_validity(STAGED, X, y)),
        "default fit and estimate": lambda: (
            ik.ItemSelector().fit(X, y),
            ik.estimate_validity(ik.ItemSelector(), X, y),
        ),
        "staged leave-one-out": lambda: ik.estimate_validity(STAGED, X, y, "loo"),
        "default weights": lambda: ik.estimate_reliability(ik.OptionWeighter(), X),
        "study of 10 million": lambda: ik.simulate_validity(
            STAGED, X, y, n_replications=10**7, keep_records=False, **PLAN
        ),
    }
    _ = ik.estimate_validity, ik.simulate_validity
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    calls[job]()
    seconds, peak = time.perf_counter() - start, megabytes("VmHWM")
    memory = f"input {X.nbytes / 2**20:4.0f} MB, {peak - before:4.0f} more, {peak:5.0f} in all"
    wait = max(wait_after_ctrl_c(calls[job], seconds * share) for share in (0.02, 0.1, 0.4))
    return f"{job:26}{n:>10,} x {p:<7,}{seconds:7.2f} s  {memory}; Ctrl-C {wait:.2f} s"


def wait_after_ctrl_c(job: Callable[[], object], delay: float) -> float:
    start = time.perf_counter()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, delay)
        job()
        signal.pause()
    return time.perf_counter() - start - delay


def largest() -> str:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(measure, "default fit and estimate", 1_000_000, 500).result()


def growth() -> None:
    shapes = [(100_000, 500), (1_000_000, 500), (500, 20_000)]
    jobs = ["staged fit and estimate", "default fit and estimate", "staged leave-one-out"]
    runs = [(job, *shape) for job in jobs for shape in shapes]
    runs += [("default weights", n, 100) for n in (100_000, 1_000_000)] + [
        ("study of 10 million", 1555, 197)
    ]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for run in runs:
            print(pool.submit(measure, *run).result(), flush=True)


def cluster() -> None:
    from distributed import Client

    X, y = ratings(1555, 197)
    study = partial(
        ik.simulate_validity, STAGED, X, y, n_replications=3_000_000, keep_records=False, **PLAN
    )

    def with_checkpoint() -> None:
        with tempfile.TemporaryDirectory() as folder:
            study(n_jobs=2, checkpoint=folder)

    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        study(executor=client, n_replications=100)
        calls = {
            "two threads": partial(study, n_jobs=2),
            "checkpoint": with_checkpoint,
            "Dask": partial(study, executor=client),
        }
        runs = [best_times(calls, seconds=0.01, rounds=1) for _ in range(3)]
        for name in calls:
            print(f"{name:12}", *(f"{run[name]:6.1f} s" for run in runs))
        start = time.perf_counter()
        for future in [client.submit(int, pure=False) for _ in range(1000)]:
            future.result()
        print(f"An empty task takes {time.perf_counter() - start:.1f} ms")


def regressor() -> None:
    """A study of a Python builder, on each kind of data and on one and two cores."""
    import pandas as pd
    from sklearn.linear_model import Ridge

    X, y = ratings(1555, 197)
    frame = pd.DataFrame({f"q{item}": column for item, column in enumerate(X.T)})
    study = partial(ik.simulate_validity, Ridge(), y=y, n_replications=3000, n_jobs=1, **PLAN)
    calls = {
        "array": partial(study, X),
        "frame": partial(study, frame),
        "nullable frame": partial(study, frame.convert_dtypes()),
        "array, two cores": partial(study, X, n_jobs=2),
    }
    for name, seconds in best_times(calls, seconds=0.01, rounds=1).items():
        print(f"{name:20}{seconds:6.1f} s")


def start() -> None:
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    commands = {
        "import numpy": ["-c", "import numpy"],
        "import numpy, itemkey": ["-c", "import numpy, itemkey"],
        "itemkey --help": ["-m", "itemkey", "--help"],
        "itemkey replicate": ["-m", "itemkey", "replicate"],
    }
    times = best_times(
        {name: partial(run, [sys.executable, *words]) for name, words in commands.items()}
    )
    for name, seconds in times.items():
        print(f"{name:24}{seconds * 1e3:8.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (threads, growth, cluster, regressor, start)}
    for name in sys.argv[1:] or parts:
        parts[name]()
