"""Running jobs on a Dask cluster. Only a caller who holds a Dask client gets here."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from distributed import WorkerPlugin, get_worker

from .design import Design


class Carrier(WorkerPlugin):
    """Brings the design to each worker once, including any that joins or restarts later.

    Scattered data would be lost with the last worker that held it.
    """

    def __init__(self, design: Design) -> None:
        self.design = design


def _run(name: str, work: Callable[[Design, Any], Any], job: Any) -> Any:
    carrier = get_worker().plugins[name]
    assert isinstance(carrier, Carrier)
    return work(carrier.design, job)


@contextmanager
def on_cluster(
    client: Any, design: Design, work: Callable[[Design, Any], Any]
) -> Iterator[tuple[Callable[[Any], Any], Callable[[], int]]]:
    """Yield a way to submit a job for `work`, and a way to count the cluster's threads."""
    name = f"itemkey-{uuid.uuid4().hex}"

    @lru_cache(1)
    def threads(_second: int) -> int:
        return max(sum(client.nthreads().values()), 1)

    client.register_plugin(Carrier(design), name=name)
    try:
        yield (
            lambda job: client.submit(_run, name, work, job, pure=False),
            lambda: threads(int(time.monotonic())),
        )
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(name)
