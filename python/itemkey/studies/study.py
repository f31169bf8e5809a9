"""Running a design, and what comes of it."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing
from os import PathLike
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, choice, count, seed, threads
from .._display import Displayed
from .._output import FilePath
from .checkpoint import Checkpoint, first_header
from .design import Cell, Design, Replications
from .progress import Progress, showing
from .records import Run, as_frame, parquet_stream
from .schedule import GLIMPSE, Schedule
from .tally import Moments
from .workers import hire

MOST_REPLICATIONS, MOST_RECORDS = 10**12, 200_000_000

D = TypeVar("D", bound=Design)


def study_seed(random_state: RandomState, checkpoint: FilePath | None) -> int:
    """An unseeded study resumes with the seed that it drew before."""
    if random_state is None and checkpoint is not None and (header := first_header(checkpoint)):
        return seed(header["study"].get("random_state"))
    return seed(random_state)


class Study(Displayed, Generic[D]):
    """A finished study."""

    TITLE: str

    def __init__(
        self,
        design: D,
        n_replications: int,
        executor: Any,
        checkpoint: FilePath | None,
        progress: Progress,
        keep_records: bool | FilePath,
        n_jobs: int | None,
    ) -> None:
        self._design, self.seed, cells = design, design.seed, design.cells()
        self.n_replications = count("n_replications", n_replications, most=MOST_REPLICATIONS)
        self._path = keep_records if isinstance(keep_records, str | PathLike) else None
        total, in_memory = len(cells) * self.n_replications, self._path is None and keep_records
        if in_memory and total * max(len(design.methods), 1) > MOST_RECORDS:
            raise ValueError(
                f"this study has over {MOST_RECORDS:,} records: pass keep_records=False, "
                "or the name of a Parquet file to write them to"
            )
        n_jobs = threads(n_jobs)
        design.check(n_jobs)
        stored = None if checkpoint is None else Checkpoint(checkpoint, design)
        # An executor's workers are the threads, unless the caller says that each has several.
        per_job = n_jobs if executor is None else n_jobs or 1
        schedule = Schedule(design, self.n_replications, stored, bool(keep_records), per_job)

        self._moments = {cell: [Moments()] * len(design.series()) for cell in cells}
        runs: list[Run] = []
        with ExitStack() as stack:
            stream = self._path is not None and stack.enter_context(
                parquet_stream(self._path, design)
            )
            workers = stack.enter_context(hire(executor, design))
            show, done = stack.enter_context(showing(progress, total)), 0
            for (cell, start, stop), moments, records, _ in stack.enter_context(
                closing(schedule.run(workers))
            ):
                self._moments[cell] = [
                    a + b for a, b in zip(self._moments[cell], moments, strict=True)
                ]
                if stream:
                    stream((cell, start, records))
                if in_memory or start < GLIMPSE:
                    runs.append(
                        (cell, start, records if in_memory else records[: GLIMPSE - start].copy())
                    )
                show(done := done + stop - start)
        self._kept, self._complete = as_frame(design, runs), bool(in_memory)

    @property
    def records(self) -> pd.DataFrame:
        """A row for each replication (and method). If they went to a file, this reads it."""
        if self._path is not None:
            frame = pd.read_parquet(self._path).astype(self._kept.dtypes)
            return frame.set_axis(self._kept.columns, axis=1)
        if not self._complete:
            raise AttributeError("this study ran with keep_records=False, so it has only a summary")
        return self._kept

    def summary(self) -> pd.DataFrame:
        """A row for each cell (and method). A `_mcse` column is a Monte Carlo standard error."""
        rows = [
            {**cell._asdict(), **row}
            for cell, moments in self._moments.items()
            for row in self._summarise(cell, moments)
        ]
        frame = pd.DataFrame(rows)
        return frame.drop(columns="population") if "" in self._design.populations else frame

    @abstractmethod
    def _summarise(self, cell: Cell, moments: list[Moments]) -> Iterator[dict[str, Any]]: ...

    def rows(
        self, sample_size: int, replication: int, population: str | None = None
    ) -> NDArray[np.intp]:
        """Who was drawn, as positions in `X`. A reliability study has a row for each sample."""
        design = self._design
        if sample_size not in design.sample_sizes:
            raise ValueError(
                f"sample_size must be one of {design.sample_sizes}, not {sample_size!r}"
            )
        start = count("replication", replication, 0, self.n_replications - 1)
        if population is not None or len(design.populations) > 1:
            choice("population", population, design.populations)
        cell = next(cell for cell in design.cells() if population in (None, cell.population))
        people = np.flatnonzero(design.bound(cell).used).astype(np.uint32)
        drawn = _core.draw(
            people, design.N_SAMPLES, Replications(self.seed, int(sample_size), start, start + 1)
        )
        return drawn.astype(np.intp).reshape(design.N_SAMPLES, -1).squeeze()

    def _display(self) -> tuple[str, pd.DataFrame]:
        synthetic = any(population.synthetic for population in self._design.populations.values())
        title = (
            f"{self.TITLE}: {self.n_replications:,} replications a cell"
            + ", synthetic data" * synthetic
        )
        summary = self.summary()
        return title, summary.loc[:, ~summary.columns.str.endswith("_mcse")]
