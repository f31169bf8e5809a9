"""Cutting a study into blocks, and handing them back in order.

A record depends on its replication's number alone, so blocks may be cut by the clock.
"""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future

from .. import _core
from .checkpoint import Checkpoint
from .design import Block, Cell, Design
from .tally import tally
from .workers import Finished, Job, Workers, already

BLOCK_SECONDS = 0.5
"""Long enough that handing a block out costs nothing, and short enough to lose."""

LARGEST_BLOCK = 1 << 17
GLIMPSE = 2000
"""The records of each cell that are kept for plots, even if no others are."""


class Schedule:
    def __init__(
        self,
        design: Design,
        n_replications: int,
        checkpoint: Checkpoint | None,
        keep_records: bool,
        n_jobs: int | None,
    ) -> None:
        self._design, self._total, self._checkpoint = design, n_replications, checkpoint
        self._keep_records, self._n_jobs = keep_records or checkpoint is not None, n_jobs
        self._pace: dict[Cell, float] = {}

    def run(self, workers: Workers) -> Generator[Finished, None, None]:
        pending: deque[Future[Finished]] = deque()
        try:
            for future in self._submit(workers):
                pending.append(future)
                # Enough are queued that no worker waits while the oldest is finished.
                while pending and (len(pending) > 3 * workers.size() or pending[0].done()):
                    yield self._take(pending)
            while pending:
                yield self._take(pending)
        finally:
            for future in pending:
                future.cancel()

    def _take(self, pending: "deque[Future[Finished]]") -> Finished:
        finished = pending[0].result()
        pending.popleft()
        if finished.seconds is not None:
            cell, start, stop = finished.block
            self._pace[cell] = max(finished.seconds, 1e-6) / (stop - start)
            if self._checkpoint:
                self._checkpoint.write(finished.block, finished.records)
        return finished

    def _submit(self, workers: Workers) -> Iterator["Future[Finished]"]:
        for cell in self._design.cells():
            start = 0
            stored = self._checkpoint.read(cell, self._total) if self._checkpoint else ()
            for block, records in stored:
                yield from self._compute(Block(cell, start, block.start), workers)
                yield already(Finished(block, tally(records, self._design.series()), records, None))
                start = block.stop
            yield from self._compute(Block(cell, start, self._total), workers)

    def _compute(self, gap: Block, workers: Workers) -> Iterator["Future[Finished]"]:
        cell, start, end = gap
        while start < end:
            stop = min(start + self._size(cell, end - start, workers.size()), end)
            n_records = stop - start if self._keep_records else max(GLIMPSE - start, 0)
            yield workers.submit(Job(Block(cell, start, stop), n_records, self._n_jobs))
            start = stop

    def _size(self, cell: Cell, remaining: int, n_workers: int) -> int:
        least = _core.threads(self._n_jobs)
        if cell not in self._pace:
            return least
        size = BLOCK_SECONDS / self._pace[cell]
        if n_workers:
            # Toward the end blocks shrink, so that the workers finish together.
            size = min(size, max(remaining / (2 * n_workers), size / 10))
        return max(min(int(size), LARGEST_BLOCK), least)
