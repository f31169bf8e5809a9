"""Python builders and methods on every core. They hold the GIL, so each core needs a process.

A process takes a second or two to start. The calling one works meanwhile and goes on working, so a
short study loses nothing, and one whose functions cannot travel still finishes. It also runs any
job that another process fails to finish, so every error is raised where it can be traced.

Each other process has one pipe to the caller. The study's data go through it, and never to a file.
The system closes it however the caller ends, and the process then ends too.

A single estimate, outside a study, runs Python code on one core.
"""

import multiprocessing
import os
import pickle
import signal
import time
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any

import cloudpickle
import sklearn
from joblib.externals.loky.backend.process import LokyProcess
from joblib.externals.loky.backend.utils import kill_process_tree
from threadpoolctl import ThreadpoolController

from .design import Design
from .digest import CodeDigest
from .workers import Finished, Job, Pending, Workers, done_now, run_job

DELAY = 0.2
"""Seconds before other processes are started."""

MOST_BYTES = 4 << 30
"""For all of their copies of the study's data."""

MOST_JOBS = 2
"""For one process: the job that it runs, and the next, so that it never waits for the caller."""

_ENDED = EOFError, OSError
"""What a pipe raises when the process at its other end has gone."""

_thread_pools = cache(ThreadpoolController)


class InProcesses(Workers):
    def __init__(self, design: Design, n_processes: int) -> None:
        self.design = design
        self._began = time.monotonic()
        self._n_to_start = 0 if multiprocessing.current_process().daemon else n_processes - 1
        self._others: list[_Process] = []
        self._stack = ExitStack()

    def size(self) -> int:
        n_ready = sum(process.is_ready() for process in self._others)
        return n_ready + 1 if n_ready else 0

    def submit(self, job: Job) -> Pending:
        if not self.design.calls_python(job.block.cell):
            return super().submit(job)
        if self._n_to_start and time.monotonic() - self._began >= DELAY:
            self._start()
        ready = [process for process in self._others if process.is_ready()]
        idlest = min(ready, key=_Process.n_unanswered, default=None)
        if idlest and idlest.n_unanswered() < MOST_JOBS:
            return _Elsewhere(self.design, job, idlest.ask(job))
        return done_now(lambda: _run_alone(self.design, job))

    def close(self) -> None:
        self._stack.close()

    def _start(self) -> None:
        wanted = self._n_to_start
        self._n_to_start = 0
        try:
            stored = cloudpickle.dumps((self.design, sklearn.get_config(), warnings.filters))
            code = _imported_code(self.design)
        except (pickle.PicklingError, RuntimeError, TypeError, ValueError):
            return
        affordable = max(MOST_BYTES // len(stored), 1)
        for _ in range(min(wanted, affordable)):
            process = _Process(stored, code)
            self._stack.callback(process.close)
            self._others.append(process)


class _Process:
    """Another process, and a thread of the caller's that waits for its replies."""

    def __init__(self, stored: bytes, code: str | None) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        # Unlike the standard library's, it does not run the caller's script again.
        self._process = LokyProcess(target=_serve, args=(far_end,), env=_same_kernel())
        self._process.start()
        far_end.close()
        self._thread = ThreadPoolExecutor(1)
        self._replies: list[Future[Any]] = []
        self.prepared = self.ask((stored, code))

    def is_ready(self) -> bool:
        return self.prepared.done() and not self._pipe.closed

    def n_unanswered(self) -> int:
        return sum(not reply.done() for reply in self._replies)

    def ask(self, request: object) -> Future[Any]:
        reply = self._thread.submit(self._exchange, request)
        self._replies = [*self._replies, reply][-MOST_JOBS:]
        return reply

    def _exchange(self, request: object) -> Any:
        try:
            self._pipe.send(request)
            return self._pipe.recv()
        except _ENDED:
            self._pipe.close()
            raise

    def close(self) -> None:
        if self._process.is_alive():
            kill_process_tree(self._process)
        self._thread.shutdown(cancel_futures=True)
        self._pipe.close()


@dataclass
class _Elsewhere:
    """A job that was sent to another process, and is run here if that one ends."""

    design: Design
    job: Job
    reply: Future[Finished]

    def done(self) -> bool:
        return self.reply.done()

    def cancel(self) -> bool:
        return self.reply.cancel()

    def result(self) -> Finished:
        with suppress(*_ENDED):
            return self.reply.result()
        return _run_alone(self.design, self.job)


def _same_kernel() -> dict[str, str]:
    """Settings that give a new process the caller's OpenBLAS kernel, since each rounds differently.

    OpenBLAS chose it on loading, by an environment that may have changed since.
    """
    libraries = _thread_pools().select(internal_api="openblas").info()
    kernels = {library["architecture"] for library in libraries} - {None}
    return {"OPENBLAS_CORETYPE": kernels.pop()} if len(kernels) == 1 else {}


def _run_alone(design: Design, job: Job) -> Finished:
    """On one thread, since BLAS rounds differently on several, and the other cores are taken."""
    with _thread_pools().limit(limits=1):
        return run_job(design, job)


def _imported_code(design: Design) -> str | None:
    """A digest of the caller's code, if another process would import any of it."""
    code = CodeDigest()
    code.add([design.builders, design.settings])
    return code.hexdigest() if code.callers_modules - {"__main__"} else None


def _serve(pipe: Connection) -> None:
    """The life of another process. Any failure ends it in silence, for the caller to meet anew."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    with suppress(BaseException):
        design = _load(*requests.get())
        pipe.send(None)
        while True:
            pipe.send(_run_alone(design, requests.get()))
    os._exit(1)


def _listen(pipe: Connection, requests: SimpleQueue[Any]) -> None:
    """Ends the process when the caller has gone, even in the middle of a job."""
    with suppress(*_ENDED):
        while True:
            requests.put(pipe.recv())
    os._exit(1)


def _load(stored: bytes, code: str | None) -> Design:
    """Fails if a module has been edited or set up since the caller imported it."""
    design, configuration, filters = pickle.loads(stored)
    assert isinstance(design, Design)
    sklearn.set_config(**configuration)
    warnings.resetwarnings()
    warnings.filters.extend(filters)  # type: ignore[attr-defined]
    if code and code != _imported_code(design):
        raise ImportError("this process does not have the caller's code")
    return design
