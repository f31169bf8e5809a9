"""What a study does: populations, builders and sample sizes, crossed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import cloudpickle
import numpy as np
from sklearn.base import clone

from .._arguments import choice, count, normal_quantile, several, share
from .._typing import MatrixLike, VectorLike
from ..builders.base import Bound, KeyBuilder
from ..builders.binding import bind, prepare
from ..data.dataset import Dataset
from ..data.declarations import NOTHING
from ..data.roles import Roles
from ..errors import Argument, InputError
from ..inputs.people import each_criterion
from ..population import Population
from .records import Block, Cell, Column, Failure, Floats, Layout, Records

T = TypeVar("T")

LONGEST_MESSAGE = 300
_Given = MatrixLike | Population | tuple[MatrixLike, VectorLike]
Populations = _Given | Callable[..., _Given] | Mapping[str, _Given | Callable[..., _Given]]

LEAST_UNDRAWN = 10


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


class Judged(NamedTuple):
    """In place of a population's `y`: its several criteria, and the place of the one to judge."""

    y: Any
    place: int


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
        self.sample_sizes, self.level, self.seed = _sizes(sizes), _level(intervals), seed
        self.records_failures = choice("on_error", on_error, ("raise", "record")) == "record"
        named = builders if isinstance(builders, Mapping) else {name_of(builders): builders}
        self.builders, self.populations = by_name("builders", named), _populations(X, y, seed)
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
    def layout(self) -> Layout:
        return Layout([*self.populations], [*self.builders], self.columns, self.records_failures)

    def calls_python(self, cell: Cell) -> bool:
        """Whether its replications hold the GIL, so that threads would be of no use."""
        return not isinstance(self.builders[cell.builder], KeyBuilder)

    def check(self, n_jobs: int | None) -> None:
        """Refuse bad data or settings before any replication runs."""
        for cell in self.cells:
            whose = "the population" + f" {cell.population!r}" * bool(cell.population)
            self._check_size(cell.sample_size, self.bound(cell, n_jobs).n_people, whose)

    def _check_size(self, size: int, n_people: int, whose: str) -> None:
        if self.N_SAMPLES * size > n_people:
            samples = "a sample" if self.N_SAMPLES == 1 else "two separate samples"
            raise ValueError(
                f"sample_sizes asks for {samples} of {size:,}, "
                f"but {whose} has {n_people:,} usable people"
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
            return data if place is None else data.judging(place)

        def bound() -> Bound:
            # Builders of one class that say nothing of the data share a dataset.
            is_ours = isinstance(builder, KeyBuilder)
            says_more = is_ours and (
                builder._declarations() is not NOTHING
                or getattr(builder, "covariates", None) is not None
            )
            kind = type(builder).__name__ if is_ours else ""
            data = dataset() if says_more else self._cached(("data", population, kind), dataset)
            return self._bind(builder._undeclared() if is_ours else builder, data, n_jobs)

        return self._cached(("bound", population, name), bound)

    def _cached(self, name: tuple[str, ...], prepare: Callable[[], T]) -> T:
        """What takes a pass over the population is done once in each process."""
        if name not in self._cache:
            self._cache[name] = prepare()
        return cast(T, self._cache[name])

    def run(self, block: Block, n_jobs: int | None) -> Records:
        (cell, start, stop), failures = block, []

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
        values = self._run(cell, replications, n_jobs).reshape(stop - start, -1)
        return Records(block, values, sorted(failures, key=lambda failure: failure.replication))

    def __getstate__(self) -> Any:
        # Plain pickle refuses lambdas, and a worker could not import a notebook's functions.
        return cloudpickle.dumps(vars(self) | {"_cache": {}})

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def declarations(population: Population) -> dict[str, object]:
    """What it says of its responses, by the names of the builders' parameters."""
    data = ("X", "y", "synthetic")
    return {n: v for n, v in vars(population).items() if n not in data and v is not None}


def with_declarations(builder: Any, population: Population) -> Any:
    """The builder, with any of the population's that it takes and lacks."""
    lacking = {
        name: value
        for name, value in declarations(population).items()
        if isinstance(builder, KeyBuilder) and getattr(builder, name, 0) is None
    }
    return clone(builder).set_params(**lacking) if lacking else builder


def name_of(thing: object) -> str:
    return str(getattr(thing, "__name__", type(thing).__name__))


def _populations(X: Populations, y: Any, seed: int) -> dict[str, Population]:
    """A lone one is called "". Each of several criteria makes its own, named after it."""
    if isinstance(X, Mapping) and y is not None:
        raise ValueError("with several populations, give each its own criterion, as (X, y)")
    named: dict[str, Population] = {}
    for name, given in (by_name("populations", X) if isinstance(X, Mapping) else {"": X}).items():
        whole, prefix = _population(given, y, seed), f"{name}: " * bool(name)
        is_held = isinstance(whole.X, Dataset) and whole.y is None
        criteria = list(each_criterion(whole.X.y if is_held else whole.y))
        if len(criteria) < 2:
            named[name] = whole
        for place, criterion in enumerate(criteria if len(criteria) > 1 else ()):
            named[f"{prefix}{criterion}"] = replace(whole, y=Judged(whole.y, place))
    return named


def _population(given: Any, y: Any, seed: int) -> Population:
    if callable(given):
        given = given(random_state=seed)
    if isinstance(given, tuple) and len(given) == 2:
        given = Population(*given)
    if not isinstance(given, Population):
        return Population(given, y)
    if y is not None:
        raise ValueError("a Population or generator brings its own criterion: leave out y")
    return given


def by_name(what: str, things: Mapping[Any, Any]) -> dict[str, Any]:
    named = {str(name): thing for name, thing in things.items()}
    if not named or len(named) < len(things) or "" in named:
        raise ValueError(f"give one or more {what}, each with a name of its own")
    return named


def _sizes(given: object) -> list[int]:
    sizes = [count("each of sample_sizes", size, 3) for size in several(given)]
    if not sizes or len(set(sizes)) < len(sizes):
        raise ValueError(f"sample_sizes must list one or more sizes, each once, not {given!r}")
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
