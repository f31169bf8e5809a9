"""Python builders and methods on every core. They hold the GIL, so each core needs a process.

A process takes a second or two to start. The calling one works meanwhile and goes on working, so a
short study loses nothing, and one whose functions cannot travel still finishes.
"""

import multiprocessing
import pickle
import signal
import time
import warnings
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import sklearn
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

from .design import Design
from .digest import CodeDigest
from .workers import Finished, Job, Pending, Workers, done_now, run_job

DELAY = 0.2
"""Seconds before other processes are started."""

MOST_BYTES = 4 << 30
"""For all of their copies of the study's data."""

_thread_pools = cache(ThreadpoolController)


class InProcesses(Workers):
    def __init__(self, design: Design, n_processes: int) -> None:
        self.design, self._stack, self._began = design, ExitStack(), time.monotonic()
        self._n_others = 0 if multiprocessing.current_process().daemon else n_processes - 1
        self._ready: Future[None] | None = None
        self._running: list[Pending] = []

    def size(self) -> int:
        is_ready = self._ready and self._ready.done() and not self._ready.exception()
        return self._n_others + 1 if is_ready else 0

    def submit(self, job: Job) -> Pending:
        if not self.design.calls_python(job.block.cell):
            return super().submit(job)
        if self._n_others and not self._ready and time.monotonic() - self._began >= DELAY:
            self._start()
        self._running = [future for future in self._running if not future.done()]
        if self.size() and len(self._running) < 2 * self._n_others:
            self._running.append(self._executor.submit(_run_stored, self._path, job))
            return self._running[-1]
        return done_now(lambda: _run_alone(self.design, job))

    def close(self) -> None:
        self._stack.close()

    def _start(self) -> None:
        try:
            stored = cloudpickle.dumps((self.design, sklearn.get_config(), warnings.filters))
            code = _imported_code(self.design)
        except (pickle.PicklingError, RuntimeError, TypeError, ValueError):
            self._n_others = 0
            return
        self._n_others = max(min(self._n_others, MOST_BYTES // len(stored)), 1)
        self._path = Path(self._stack.enter_context(TemporaryDirectory()), "design")
        self._path.write_bytes(stored)
        self._executor = ProcessPoolExecutor(
            self._n_others,
            timeout=600,  # so that none outlives a caller who was killed
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
        )
        self._stack.callback(self._executor.shutdown, kill_workers=True)
        self._ready, *_ = [
            self._executor.submit(_prepare, self._path, code) for _ in range(self._n_others)
        ]


def _run_alone(design: Design, job: Job) -> Finished:
    """On one thread, since BLAS rounds differently on several, and the other cores are taken."""
    with _thread_pools().limit(limits=1):
        return run_job(design, job)


@cache
def _load(path: Path) -> Design:
    design, configuration, filters = pickle.loads(path.read_bytes())
    assert isinstance(design, Design)
    sklearn.set_config(**configuration)
    warnings.resetwarnings()
    warnings.filters.extend(filters)  # type: ignore[attr-defined]
    return design


def _imported_code(design: Design) -> str | None:
    """A digest of the caller's code, if another process would import any of it."""
    code = CodeDigest()
    code.add([design.builders, design.settings])
    return code.hexdigest() if code.own_modules - {"__main__"} else None


def _prepare(path: Path, code: str | None) -> None:
    """Fails if a module has been edited or set up since the caller imported it."""
    design = _load(path)
    if code and code != _imported_code(design):
        raise ImportError("this process does not have the caller's code")


def _run_stored(path: Path, job: Job) -> Finished:
    return _run_alone(_load(path), job)
