"""Running a design, and what comes of it."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, choice, count, seed, threads
from .._display import Displayed, as_text
from .._output import FilePath
from ..errors import InputError, setting_error
from ..population import Population
from . import plots
from .checkpoint import Checkpoint, stored_seed
from .comparison import paired_differences
from .design import Design
from .fingerprint import fingerprint
from .models import new_people
from .moments import Moments
from .parquet import RecordsFile
from .processes import InProcesses
from .progress import Progress, showing
from .records import N_PLOTTED, Cell, Column, Records
from .schedule import Schedule
from .workers import OnExecutor, Workers

if TYPE_CHECKING:
    from distributed import Client
    from matplotlib.figure import Figure

MOST_REPLICATIONS = 10**12
MOST_RECORDS = 200_000_000
"""In memory, where they take gigabytes."""

D = TypeVar("D", bound=Design)


def study_seed(random_state: RandomState, checkpoint: FilePath | None) -> int:
    """An unseeded study resumes with the seed that it drew before."""
    if random_state is None and checkpoint is not None:
        return seed(stored_seed(checkpoint))
    return seed(random_state)


def _workers(design: Design, executor: Any, n_jobs: int | None) -> Workers:
    if executor is None:
        needs_processes = any(map(design.calls_python, design.cells))
        return InProcesses(design, _core.threads(n_jobs)) if needs_processes else Workers(design)
    if isinstance(executor, Executor):
        return OnExecutor(design, executor)
    if not hasattr(executor, "register_plugin"):
        kinds = "a concurrent.futures.Executor or a Dask Client"
        raise setting_error("executor", f"must be {kinds}, not {executor!r}")
    from .cluster import OnCluster

    return OnCluster(design, executor)


class Study(Displayed, Generic[D]):
    """A finished study."""

    TITLE: str
    PLOTTED: tuple[str, ...]
    """The summary's columns that `plot` draws by default."""

    def __init__(
        self,
        design: D,
        n_replications: int,
        executor: "Executor | Client | None",
        checkpoint: FilePath | None,
        progress: Progress,
        keep_records: bool | FilePath,
        n_jobs: int | None,
    ) -> None:
        self._design = design
        self.seed = design.seed
        self.n_replications = count("n_replications", n_replications, most=MOST_REPLICATIONS)
        self._file = RecordsFile(keep_records) if isinstance(keep_records, str | PathLike) else None
        self._complete = self._file is None and bool(keep_records)
        n_jobs = threads(n_jobs)
        layout = design.layout
        total = len(design.cells) * self.n_replications
        if self._complete and total * max(len(layout.methods), 1) > MOST_RECORDS:
            raise InputError(
                "too_large",
                f"this study has over {MOST_RECORDS:,} records: pass keep_records=False, "
                "or the name of a Parquet file to write them to",
            )
        design.check(n_jobs)
        folder = None if checkpoint is None else Checkpoint.open(checkpoint, fingerprint(design))
        if executor is not None:  # Its workers are the threads, unless each is said to have more.
            n_jobs = n_jobs or 1

        self._moments = {cell: defaultdict[Column, Moments](Moments) for cell in design.cells}
        keeps = bool(keep_records)
        kept: list[Records] = []
        n_done = 0
        with (
            self._file.writing(layout) if self._file else nullcontext() as stream,
            closing(_workers(design, executor, n_jobs)) as workers,
            showing(progress, total) as show,
            closing(Schedule(workers, self.n_replications, folder, keeps, n_jobs).run()) as blocks,
        ):
            for finished in blocks:
                cell, start, stop = finished.block
                for series, moments in finished.moments.items():
                    self._moments[cell][series] += moments
                if stream:
                    stream(finished.records)
                if self._complete:
                    kept.append(finished.records)
                elif start < N_PLOTTED:
                    kept.append(finished.records.between(0, N_PLOTTED))
                n_done += stop - start
                show(n_done)
        self._kept = layout.frame(kept)

    @property
    def records(self) -> pd.DataFrame:
        """A table with a row for each replication, and in a validity study for each method.

        If the records went to a file, this reads it. With `keep_records=False` there are none.
        """
        if self._file:
            return self._file.read().astype(self._kept.dtypes).set_axis(self._kept.columns, axis=1)
        if not self._complete:
            raise AttributeError("this study ran with keep_records=False, so it has only a summary")
        return self._kept

    def summary(self) -> pd.DataFrame:
        """Summarise the replications.

        Returns
        -------
        DataFrame
            A row for each population, builder and sample size, and in a validity study for each
            method. A grid's factors have columns of their own. A column that ends in `_mcse` is a
            figure's Monte Carlo standard error.
        """
        rows = [
            {**cell._asdict(), **row}
            for cell, moments in self._moments.items()
            for row in self._summarise(cell, moments)
        ]
        frame = pd.DataFrame(rows)
        places = pd.Index(self._design.populations).get_indexer(pd.Index(frame["population"]))
        for place, (factor, levels) in enumerate(self._design.factors.items(), start=1):
            frame.insert(place, factor, [levels[population] for population in places])
        return frame.drop(columns="population") if "" in self._design.populations else frame

    def compare(self, first: str, second: str) -> pd.DataFrame:
        """Give the differences between two builders, two methods or two populations.

        Both saw the same samples, so a difference is known far better than the summary's separate
        errors suggest. It needs the records, and uses the replications in which neither failed.

        Parameters
        ----------
        first, second : str
            Their names.

        Returns
        -------
        DataFrame
            The first's means and RMSE less the second's, each with its `_mcse`. There is a row for
            each combination of whatever else the study varied.

        Examples
        --------
        >>> import itemkey as ik
        >>> lengths = {"long": ik.ItemSelector(20), "short": ik.ItemSelector(5)}
        >>> plan = {"sample_sizes": [100], "n_replications": 20, "random_state": 0}
        >>> study = ik.simulate_validity(lengths, ik.synthetic.RatingModel(40), **plan)
        >>> study.compare("long", "short")[["true_validity", "true_validity_mcse"]].round(3)
           true_validity  true_validity_mcse
        0          0.042               0.011
        """
        if not (self._file or self._complete):
            raise InputError(
                "argument", "compare needs the records: run the study without keep_records=False"
            )
        return paired_differences(self.records, list(self._design.factors), first, second)

    def plot(self, *columns: str, x: str | None = None) -> "Figure":
        """Draw the summary, with a panel for each figure and population.

        Parameters
        ----------
        *columns : str
            Which of the summary's figures. By default they are the bias and the RMSE or, in a
            reliability study, the cross-validated reliability and effective length; and any
            intervals' coverage and width.
        x : str, optional
            What runs along each panel. It is "sample_size" unless there is only one of those, and
            then a grid's factor with the most levels.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        summary = self.summary()
        level = self._design.level
        figures = [name for name in summary.columns if f"{name}_mcse" in summary]
        usual = [*self.PLOTTED, "coverage", "interval_width"] if level else list(self.PLOTTED)
        chosen = [choice("each column", column, figures) for column in columns] or usual
        factors = list(self._design.factors)
        if x is None and factors and len(self._design.sample_sizes) == 1:
            x = max(factors, key=lambda name: summary[name].nunique())
        x = choice("x", "sample_size" if x is None else x, ["sample_size", *factors])
        return plots.facets(summary, chosen, x, factors, level)

    def _failures(self, series: Moments) -> dict[str, int]:
        """A summary's count of the replications that gave this series no value."""
        return {"n_failed": self.n_replications - series.n} if self._design.records_failures else {}

    @abstractmethod
    def _summarise(self, cell: Cell, moments: dict[Column, Moments]) -> Iterator[dict[str, Any]]:
        """The cell's rows of the summary."""

    def rows(
        self, sample_size: int, replication: int, population: str | None = None
    ) -> NDArray[np.intp]:
        """Say who was drawn in one replication, so that it can be redone by hand.

        Parameters
        ----------
        sample_size : int
            One of the study's `sample_sizes`.
        replication : int
            The replication's number, from 0.
        population : str, optional
            The population's name, if the study has several.

        Returns
        -------
        ndarray of shape (sample_size,) or (2, sample_size)
            Positions in `X`. A reliability study has a row for each of its two samples.
        """
        design = self._design
        cell, start = self._replication(sample_size, replication, population)
        if cell.population in design.models:
            raise InputError(
                "argument", "a model's people are new in each replication: call sample for them"
            )
        people = design.bound(cell).rows
        drawn = _core.draw(people, design.N_SAMPLES, self.seed, cell.sample_size, start)
        return drawn.astype(np.intp).reshape(design.N_SAMPLES, -1).squeeze()

    def sample(
        self, sample_size: int, replication: int, population: str | None = None
    ) -> Population:
        """Give the people whom a model made for one replication, so that it can be redone by hand.

        Parameters
        ----------
        sample_size : int
            One of the study's `sample_sizes`.
        replication : int
            The replication's number, from 0.
        population : str, optional
            The model's name, if the study has several.

        Returns
        -------
        Population
            The sample. In a reliability study, the second sample follows the first.

        Examples
        --------
        >>> import itemkey as ik
        >>> model = ik.synthetic.RatingModel(40)
        >>> study = ik.simulate_validity(ik.ItemSelector(5), model, sample_sizes=[50])
        >>> study.sample(50, replication=2).X.shape
        (50, 40)
        """
        design = self._design
        cell, start = self._replication(sample_size, replication, population)
        if cell.population not in design.models:
            raise InputError(
                "argument", "this population is not a model: call rows to see who was drawn"
            )
        stream = self.seed, cell.sample_size, start
        sizes = [cell.sample_size] * design.N_SAMPLES
        return new_people(design.models[cell.population], sizes, stream, None)

    def _replication(
        self, sample_size: int, replication: int, population: str | None
    ) -> tuple[Cell, int]:
        design = self._design
        if sample_size not in design.sample_sizes:
            problem = f"must be one of {design.sample_sizes}, not {sample_size!r}"
            raise setting_error("sample_size", problem)
        start = count("replication", replication, 0, self.n_replications - 1)
        if population is not None or len(design.populations) > 1:
            choice("population", population, design.populations)
        cell = next(cell for cell in design.cells if population in (None, cell.population))
        return cell._replace(sample_size=int(sample_size)), start

    def __str__(self) -> str:
        """Printing shows every row, where a prompt shows only the ends of a long table."""
        return as_text(*self._display())

    def _display(self) -> tuple[str, pd.DataFrame]:
        synthetic = any(population.synthetic for population in self._design.populations.values())
        title = f"{self.TITLE}: {self.n_replications:,} replications a cell"
        summary = self.summary()
        factors = list(self._design.factors)
        # Where the factors tell every population apart, its name only repeats them.
        if factors and len(summary.groupby(factors)) == len(self._design.populations):
            summary = summary.drop(columns="population")
        shown = summary.loc[:, ~summary.columns.str.endswith("_mcse")]
        return f"{title}, synthetic data" if synthetic else title, shown
