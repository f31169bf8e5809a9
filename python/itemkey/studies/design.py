"""What a study does: populations, builders and sample sizes, crossed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

import cloudpickle
import numpy as np

from .. import _core
from .._arguments import choice, count, normal_quantile, several, share
from ..builders.base import Bound, KeyBuilder
from ..builders.binding import bind, prepare
from ..data.dataset import Dataset, vouched_for
from ..data.declarations import NOTHING
from ..data.roles import Roles
from ..errors import Argument, InputError, setting_error
from ..synthetic.base import BuiltInModel, check_size
from .models import LatestCovariances, n_for_truth, new_people, runs_in_core
from .populations import Judged, Populations, by_name, resolve, with_declarations
from .records import Block, Cell, Column, Failure, Floats, RecordLayout, Records

T = TypeVar("T")

LONGEST_MESSAGE = 300
"""The characters of a failure that its record keeps."""
LEAST_SAMPLE = 3
"""People, for a correlation that need not be perfect."""
LEAST_UNDRAWN = 10
"""People outside a sample, among whom the truth is taken."""


class Replications(NamedTuple):
    """A block, as the core runs it."""

    seed: int
    sample_size: int
    start: int
    stop: int
    quantile: float | None
    """How many standard errors an interval reaches, if there are to be intervals."""
    failed: Callable[[int, int | None, BaseException], None]
    """Is told the replication, any method's place, and the error. It raises to stop the block."""
    takes_first: bool = False
    """Whether the sample is the population's first people, who were made for it."""
    model: tuple[_core.Model, _core.Covariances | None] | None = None
    """What makes each replication's people, in place of the population."""


class Design(ABC):
    """Everything that a record depends on. It travels to workers, who bind the builders anew."""

    N_SAMPLES: ClassVar[int]

    columns: list[Column]
    """The figures in a record."""
    settings: dict[str, object]
    """Whatever else a record depends on, for a checkpoint."""
    definitions: list[str]
    """The names that its estimates would have in the table of revisions."""
    truth: str | None = None
    """Where a true validity is taken."""

    def __init__(
        self,
        builders: Any,
        X: Populations,
        y: Any,
        sizes: Any,
        intervals: Any,
        on_error: str,
        seed: int,
    ) -> None:
        self.sample_sizes = read_sizes(sizes)
        self.level = _level(intervals)
        self.seed = seed
        self.records_failures = choice("on_error", on_error, ("raise", "record")) == "record"
        named = builders if isinstance(builders, Mapping) else {name_of(builders): builders}
        self.builders = by_name("builders", named)
        self.populations, self.models, self.factors = resolve(X, y, seed)
        # A check's rare false alarm would end a study, and our own models need no checking.
        self._trusted = {
            name for name, model in self.models.items() if isinstance(model, BuiltInModel)
        }
        crossed = product(self.populations, self.builders, self.sample_sizes)
        self.cells = [Cell(*cell) for cell in crossed]
        self._cache: dict[tuple[str, ...], object] = {}

    def _bind(self, builder: Any, data: Dataset, n_jobs: int | None) -> Bound:
        return bind(builder, data, n_jobs)

    @abstractmethod
    def _run(self, cell: Cell, block: Replications, n_jobs: int | None) -> Floats: ...

    @abstractmethod
    def derived(self, figures: dict[Column, Floats]) -> dict[Column, Floats]:
        """What else the summary needs the moments of."""

    @property
    def layout(self) -> RecordLayout:
        return RecordLayout(
            [*self.populations], [*self.builders], self.columns, self.records_failures, self.factors
        )

    @property
    def needs_truth(self) -> bool:
        return bool(self.truth or self.level)

    def calls_python(self, cell: Cell) -> bool:
        """Whether its replications hold the GIL, so that threads would be of no use."""
        builder = self.builders[cell.builder]
        if cell.population in self.models:
            return not runs_in_core(self.models[cell.population], builder)
        return not isinstance(builder, KeyBuilder)

    def check(self, n_jobs: int | None) -> None:
        """Refuse bad data or settings before any replication runs."""
        for cell in self.cells:
            bound = self.bound(cell, n_jobs)
            n_people = bound.n_people
            if cell.population in self.models:
                n_people = sum(self._sizes_made(cell.sample_size))
                count("each of sample_sizes", n_people, most=_core.MOST_PEOPLE)
                check_size(n_people, len(bound.data.codebook))
            whose = f"the population {cell.population!r}" if cell.population else "the population"
            self._check_size(cell.sample_size, n_people, whose)

    def _sizes_made(self, sample_size: int) -> list[int]:
        """What a model makes for a replication whose truth is not from its moments."""
        samples = [sample_size] * self.N_SAMPLES
        return [*samples, n_for_truth(sample_size)] if self.needs_truth else samples

    def _check_size(self, size: int, n_people: int, whose: str) -> None:
        if self.N_SAMPLES * size > n_people:
            samples = "a sample" if self.N_SAMPLES == 1 else "two separate samples"
            raise setting_error(
                "sample_sizes",
                f"asks for {samples} of {size:,}, but {whose} has {n_people:,} usable people",
            )

    def builder(self, cell: Cell) -> Any:
        return with_declarations(self.builders[cell.builder], self.populations[cell.population])

    def bound(self, cell: Cell, n_jobs: int | None = None) -> Bound:
        return self._bound_to(cell.population, cell.builder, self.builders[cell.builder], n_jobs)

    def _bound_to(self, population: str, name: str, builder: Any, n_jobs: int | None) -> Bound:
        given = self.populations[population]
        y, place = given.y if type(given.y) is Judged else (given.y, None)

        def dataset() -> Dataset:
            data = prepare(with_declarations(builder, given), given.X, Roles(y), n_jobs)[1]
            if population in self._trusted:
                data.vouched = vouched_for(check=False, blanks_are_omits=True)
            return data if place is None else data.judging(place)

        def bound() -> Bound:
            # Builders of one class that say nothing of the data share a dataset.
            is_ours = isinstance(builder, KeyBuilder)
            says_more = is_ours and (
                builder.declarations() is not NOTHING
                or getattr(builder, "covariates", None) is not None
            )
            kind = type(builder).__name__ if is_ours else ""
            data = dataset() if says_more else self._cached(("data", population, kind), dataset)
            return self._bind(builder.undeclared() if is_ours else builder, data, n_jobs)

        return self._cached(("bound", population, name), bound)

    def _cached(self, name: tuple[str, ...], prepare: Callable[[], T]) -> T:
        """What takes a pass over the population is done once in each process."""
        if name not in self._cache:
            self._cache[name] = prepare()
        return cast(T, self._cache[name])

    def run(self, block: Block, n_jobs: int | None) -> Records:
        cell, start, stop = block
        failures = []

        def failed(replication: int, place: int | None, error: BaseException) -> None:
            # Ctrl-C and a lack of memory say nothing of the replication.
            if isinstance(error, MemoryError) or not isinstance(error, Exception):
                raise error
            method = None if place is None else self.layout.methods[place]
            message = f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
            failures.append(Failure(replication, method, message))
            if not self.records_failures:
                raise failures[-1].as_error(cell) from error

        quantile = self.level and normal_quantile(self.level)
        replications = Replications(self.seed, cell.sample_size, start, stop, quantile, failed)
        run = self._run_on_model if cell.population in self.models else self._run
        values = run(cell, replications, n_jobs).reshape(stop - start, -1)
        return Records(block, values, sorted(failures, key=lambda failure: failure.replication))

    def _run_on_model(self, cell: Cell, block: Replications, n_jobs: int | None) -> Floats:
        model = self.models[cell.population]
        builder = self.builders[cell.builder]
        if runs_in_core(model, builder):
            latest = self._cached(("covariances",), LatestCovariances)
            covariances = latest.of(model, builder) if self.needs_truth else None
            return self._run(cell, block._replace(model=(model.sampler, covariances)), n_jobs)

        values = np.full((block.stop - block.start, len(self.columns)), np.nan)
        for record, replication in zip(values, range(block.start, block.stop), strict=True):
            try:
                design, size = self._among_new_people(cell, replication, n_jobs)
            except Exception as error:
                block.failed(replication, None, error)
                continue
            alone = block._replace(
                sample_size=size, start=replication, stop=replication + 1, takes_first=True
            )
            record[:] = design._run(cell, alone, n_jobs)
        return values

    def _among_new_people(
        self, cell: Cell, replication: int, n_jobs: int | None
    ) -> tuple[Self, int]:
        """The same design for one replication's people, and how many of a sample are usable."""
        name = cell.population
        size = cell.sample_size
        stream = (self.seed, size, replication)
        people = new_people(self.models[name], self._sizes_made(size), stream, n_jobs)
        # `copy` would go through `__getstate__`, and pickle every builder.
        design = object.__new__(type(self))
        vars(design).update(vars(self))
        design.populations = {name: people}
        design.models = {}
        design._trusted = {name}
        design._cache = {}

        bound = design.bound(cell, n_jobs)
        n_usable = int(bound.used[: self.N_SAMPLES * size].sum()) // self.N_SAMPLES
        count("a sample's usable people", n_usable, LEAST_SAMPLE)
        design._check_size(n_usable, bound.n_people, "the model's sample")
        return design, n_usable

    def __getstate__(self) -> Any:
        # Plain pickle refuses lambdas, and a worker could not import a notebook's functions.
        return cloudpickle.dumps(vars(self) | {"_cache": {}})

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def name_of(thing: object) -> str:
    return str(getattr(thing, "__name__", type(thing).__name__))


def read_sizes(given: object) -> list[int]:
    sizes = [count("each of sample_sizes", size, LEAST_SAMPLE) for size in several(given)]
    if not sizes or len(set(sizes)) < len(sizes):
        raise setting_error(
            "sample_sizes", f"must list one or more sizes, each once, not {given!r}"
        )
    return sizes


def check_undrawn(size: int, n_people: int, whose: str, *other_remedy: str | Argument) -> None:
    if n_people - size < LEAST_UNDRAWN:
        raise InputError(
            "too_few_undrawn",
            f"a sample of {size:,} leaves {n_people - size} of the {n_people:,} usable people in "
            f"{whose}, and the truth needs at least {LEAST_UNDRAWN}: use smaller samples",
            *other_remedy,
        )


def _level(intervals: object) -> float | None:
    if isinstance(intervals, bool | np.bool_):
        return 0.95 if intervals else None
    return share("intervals, unless True or False,", intervals)
