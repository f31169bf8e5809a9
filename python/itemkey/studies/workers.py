"""Where blocks of replications run, and what comes back."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import NamedTuple, Protocol

from .. import _core
from .design import Design
from .moments import Moments
from .records import Block, Column, Records


class Job(NamedTuple):
    block: Block
    kept: int
    """The records before this replication are sent back."""
    n_jobs: int | None


class Finished(NamedTuple):
    block: Block
    moments: dict[Column, Moments]
    records: Records
    seconds: float | None
    """None for a block that came from a checkpoint."""


class Pending(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Finished: ...
    def cancel(self) -> object: ...


class Workers:
    """Runs each job as it is submitted, on this machine's threads."""

    def __init__(self, design: Design) -> None:
        self.design = design

    def size(self) -> int:
        """How many jobs can run at once; 0 if `submit` itself runs them."""
        return 0

    def submit(self, job: Job) -> Pending:
        return done_now(lambda: run_job(self.design, job))

    def close(self) -> None:
        """Release whatever was started for the study."""


class OnExecutor(Workers):
    def __init__(self, design: Design, executor: Executor) -> None:
        self.design = design
        self._executor = executor

    def size(self) -> int:
        # The standard pools state their size only in private.
        return getattr(self._executor, "_max_workers", None) or _core.threads(None)

    def submit(self, job: Job) -> Pending:
        return self._executor.submit(run_job, self.design, job)


def run_job(design: Design, job: Job) -> Finished:
    design.bound(job.block.cell, job.n_jobs)  # This is done once, and so is left out of the time.
    start = time.perf_counter()
    records = design.run(job.block, job.n_jobs)
    moments = moments_of(design, records)
    kept = records.between(0, job.kept)
    return Finished(job.block, moments, kept, time.perf_counter() - start)


def moments_of(design: Design, records: Records) -> dict[Column, Moments]:
    figures = dict(zip(design.columns, records.values.T, strict=True))
    return {name: Moments.of(each) for name, each in (figures | design.derived(figures)).items()}


def done_now(work: Callable[[], Finished]) -> Pending:
    """A failure waits its turn, so that the earliest is the one reported."""
    future: Future[Finished] = Future()
    try:
        future.set_result(work())
    except ValueError as error:
        future.set_exception(error)
    return future
