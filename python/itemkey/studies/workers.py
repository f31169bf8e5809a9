"""Where blocks of replications run: on this process's threads, an executor, or a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from .. import _core
from .design import Block, Design, Records
from .tally import Moments, tally


class Finished(NamedTuple):
    block: Block
    moments: list[Moments]
    records: Records
    seconds: float | None
    """None for a block that came from a checkpoint."""


class Job(NamedTuple):
    block: Block
    n_records: int
    """How many of the records to send back."""
    n_jobs: int | None


def run_job(design: Design, job: Job) -> Finished:
    design.bound(job.block.cell, job.n_jobs)
    start = time.perf_counter()
    records = design.run(job.block, job.n_jobs)
    moments = tally(records, design.series())
    if job.n_records < len(records):
        records = records[: job.n_records].copy()
    return Finished(job.block, moments, records, time.perf_counter() - start)


class Workers(NamedTuple):
    submit: Callable[[Job], "Future[Finished]"]
    size: Callable[[], int]
    """How many jobs can run at once; 0 if `submit` itself runs them."""


@contextmanager
def hire(executor: Any, design: Design) -> Iterator[Workers]:
    if executor is None:
        yield Workers(lambda job: already(run_job(design, job)), lambda: 0)
    elif isinstance(executor, Executor):
        # The standard pools state their size only in private.
        size = getattr(executor, "_max_workers", None) or _core.threads(None)
        yield Workers(lambda job: executor.submit(run_job, design, job), lambda: size)
    elif hasattr(executor, "register_plugin"):
        from .cluster import on_cluster

        with on_cluster(executor, design, run_job) as (submit, count):
            yield Workers(submit, count)
    else:
        raise ValueError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}"
        )


def already(finished: Finished) -> "Future[Finished]":
    future: Future[Finished] = Future()
    future.set_result(finished)
    return future
