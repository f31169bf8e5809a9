"""Running jobs on a Dask cluster. Only a caller who holds a Dask client gets here.

A task holds at most 131,072 replications, which limits the quickest studies to about 40 million a
second. Keeping records or a checkpoint sends them all to the client, which would be the limit
before that.
"""

import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from threading import Thread
from typing import Any, cast

from distributed import WorkerPlugin, get_worker

from .design import Design
from .workers import Finished, Job, Workers, run_job

TIMEOUT = 3
"""Seconds to wait on the cluster before looking into why it is silent."""
TRANSFER_TIMEOUTS = 20
"""A finished block's records may take so many times as long to arrive."""

LOST = (
    "the Dask scheduler was lost: any checkpoint keeps the finished work, "
    "and the same call resumes from it"
)


@dataclass(eq=False, repr=False)
class DesignPlugin(WorkerPlugin):
    """Brings the design to each worker once, including any that joins or restarts later.

    Scattered data would be lost with the last worker that held it.
    """

    design: Design


def _run(name: str, job: Job) -> Finished:
    return run_job(cast(DesignPlugin, get_worker().plugins[name]).design, job)


class OnCluster(Workers):
    def __init__(self, design: Design, client: Any) -> None:
        self.design = design
        self.client = client
        self.name = f"itemkey-{uuid.uuid4().hex}"
        # The scheduler is asked at most once a second.
        self._threads = lru_cache(1)(lambda _second: sum(client.nthreads().values()))
        with self.connected():
            client.register_plugin(DesignPlugin(design), name=self.name)

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Dask reports a lost scheduler in many ways, by what it was doing at the time."""
        if self.client.status != "running":
            raise ConnectionError(LOST)
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self.client.status != "running":
                raise ConnectionError(LOST) from error
            raise

    def size(self) -> int:
        with self.connected():
            return max(int(self._threads(int(time.monotonic()))), 1)

    def submit(self, job: Job) -> "_Task":
        return _Task(self, job)

    def close(self) -> None:
        if self.client.status == "running":
            # Dask asks every worker, and would wait long on one that has just gone.
            removal = Thread(target=self._remove_plugin, daemon=True)
            removal.start()
            removal.join(TIMEOUT)

    def _remove_plugin(self) -> None:
        with suppress(Exception):
            self.client.unregister_worker_plugin(self.name)


class _Task:
    """A job that is submitted again if the cluster forgets it, as `Client.restart` makes it."""

    def __init__(self, cluster: OnCluster, job: Job) -> None:
        self._cluster = cluster
        self._job = job
        self._submit()

    def _submit(self) -> None:
        cluster = self._cluster
        with cluster.connected():
            self._future = cluster.client.submit(_run, cluster.name, self._job, pure=False)

    def done(self) -> bool:
        return bool(self._future.done())

    def cancel(self) -> None:
        """Unlike cancelling, releasing waits for no reply."""
        self._future.release()

    def result(self) -> Finished:
        while True:
            with self._cluster.connected():
                try:
                    timeout = TRANSFER_TIMEOUTS * TIMEOUT if self.done() else TIMEOUT
                    finished: Finished = self._future.result(timeout)
                    return finished
                except TimeoutError:
                    # A task that was submitted during a restart is dropped without being cancelled.
                    is_forgotten = self._future.key not in self._cluster.client.futures
                except CancelledError as error:
                    if getattr(error, "reason", None) == "scheduler-connection-lost":
                        raise OSError(error) from None
                    is_forgotten = True
            self._cluster.size()  # A scheduler that shuts down in good order cancels nothing.
            if is_forgotten:
                self._submit()
