"""Cutting a study into blocks, and handing them back in order.

A record depends on its replication's number alone, so blocks may be cut by the clock.
"""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import partial

from .. import _core
from .checkpoint import Checkpoint
from .records import N_PLOTTED, Block, Cell, Records
from .workers import Finished, Job, Pending, Workers, done_now, moments_of

BLOCK_SECONDS = 0.5
"""Long enough that handing a block out costs nothing, and short enough to lose."""

LARGEST_BLOCK = 1 << 17
"""Replications, however quick they are, so that a block's records stay small."""

QUEUED_PER_WORKER = 3
"""Enough blocks that no worker waits while the oldest is finished."""


@dataclass
class Schedule:
    workers: Workers
    n_replications: int
    checkpoint: Checkpoint | None
    keeps_records: bool
    n_jobs: int | None
    """The threads for each block."""
    _seconds: dict[Cell, float] = field(default_factory=dict, init=False)
    """What a replication took in the cell's last block."""

    def run(self) -> Generator[Finished, None, None]:
        pending: deque[Pending] = deque()
        try:
            for future in self._submit():
                pending.append(future)
                while pending and (self._is_full(pending) or pending[0].done()):
                    yield self._take(pending)
            while pending:
                yield self._take(pending)
        finally:
            for future in pending:
                future.cancel()

    def _is_full(self, pending: deque[Pending]) -> bool:
        return len(pending) > QUEUED_PER_WORKER * self.workers.size()

    def _take(self, pending: deque[Pending]) -> Finished:
        finished = pending[0].result()
        pending.popleft()
        if finished.seconds is not None:
            cell, start, stop = finished.block
            self._seconds[cell] = max(finished.seconds, 1e-6) / (stop - start)
            if self.checkpoint:
                self.checkpoint.write(finished.records)
        return finished

    def _submit(self) -> Iterator[Pending]:
        for cell in self.workers.design.cells:
            start = 0
            stored = self.checkpoint.read(cell, self.n_replications) if self.checkpoint else ()
            for records in stored:
                yield from self._compute(cell, start, records.block.start)
                yield done_now(partial(self._resume, records))
                start = records.block.stop
            yield from self._compute(cell, start, self.n_replications)

    def _resume(self, records: Records) -> Finished:
        if records.failures and not self.workers.design.records_failures:
            raise records.failures[0].as_error(records.block.cell)
        return Finished(records.block, moments_of(self.workers.design, records), records, None)

    def _compute(self, cell: Cell, start: int, end: int) -> Iterator[Pending]:
        n_jobs = 1 if self.workers.design.calls_python(cell) else self.n_jobs
        least = _core.threads(n_jobs)
        while start < end:
            stop = min(start + max(self._size(cell, end - start), least), end)
            kept = stop if self.keeps_records or self.checkpoint else N_PLOTTED
            yield self.workers.submit(Job(Block(cell, start, stop), kept, n_jobs))
            start = stop

    def _size(self, cell: Cell, remaining: int) -> int:
        size = BLOCK_SECONDS / self._seconds[cell] if cell in self._seconds else 0
        n_workers = self.workers.size()
        if n_workers:
            # Toward the end blocks shrink, so that the workers finish together.
            size = min(size, max(remaining / (2 * n_workers), size / 10))
        return min(int(size), LARGEST_BLOCK)
