"""The populations of a study, from whatever was given for `X` and `y`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.base import clone

from .._arguments import listing
from .._typing import MatrixLike, VectorLike
from ..builders.base import KeyBuilder
from ..data.dataset import Dataset
from ..errors import InputError
from ..inputs.people import each_criterion
from ..population import Population
from ..synthetic.grid import Factors, factors_of
from .models import PopulationModel, example_people, is_model
from .records import RESERVED

_Given = MatrixLike | Population | PopulationModel | tuple[MatrixLike, VectorLike]
Populations = _Given | Callable[..., _Given] | Mapping[str, _Given | Callable[..., _Given]]


class Judged(NamedTuple):
    """In place of a population's `y`: its several criteria, and the place of the one to judge."""

    y: Any
    place: int


class Resolved(NamedTuple):
    populations: dict[str, Population]
    """A lone one is called "". For a model, these are some of its people."""
    models: dict[str, PopulationModel]
    factors: Factors


def resolve(X: Populations, y: Any, seed: int) -> Resolved:
    """Each of several criteria makes a population of its own, named after it."""
    if isinstance(X, Mapping) and y is not None:
        raise InputError(
            "argument", "with several populations, give each its own criterion, as (X, y)"
        )
    if isinstance(X, list | tuple) and any(map(is_model, X)):
        raise InputError(
            "argument", "give several models as a mapping from their names, or as a grid"
        )
    factors = factors_of(X)
    taken = RESERVED.intersection(factors)
    if taken:
        raise InputError(
            "argument",
            f"a study has a column of its own called {listing(taken)}: rename that factor",
        )
    found = Resolved({}, {}, {factor: [] for factor in factors})
    named = by_name("populations", X) if isinstance(X, Mapping) else {"": X}
    for place, (name, given) in enumerate(named.items()):
        if callable(given) and not is_model(given):
            given = given(random_state=seed)
        if is_model(given):
            found.models[name] = given
            given = example_people(given)
        each = _by_criterion(name, as_population(given, y))
        found.populations.update(each)
        for factor, levels in factors.items():
            found.factors[factor] += [levels[place]] * len(each)
    return found


def as_population(given: Any, y: Any) -> Population:
    if isinstance(given, tuple) and len(given) == 2:
        given = Population(*given)
    if not isinstance(given, Population):
        return Population(given, y)
    if y is not None:
        raise InputError(
            "argument", "a Population, model or generator brings its own criterion: leave out y"
        )
    return given


def _by_criterion(name: str, whole: Population) -> dict[str, Population]:
    is_held = isinstance(whole.X, Dataset) and whole.y is None
    criteria = list(each_criterion(whole.X.y if is_held else whole.y))
    if len(criteria) < 2:
        return {name: whole}
    prefix = f"{name}: " if name else ""
    return {
        f"{prefix}{criterion}": replace(whole, y=Judged(whole.y, place))
        for place, criterion in enumerate(criteria)
    }


def by_name(what: str, things: Mapping[Any, Any]) -> dict[str, Any]:
    named = {str(name): thing for name, thing in things.items()}
    if not named or len(named) < len(things) or "" in named:
        raise InputError("argument", f"give one or more {what}, each with a name of its own")
    return named


def declarations(population: Population) -> dict[str, object]:
    """What it says of its responses, by the names of the builders' parameters."""
    data = ("X", "y", "synthetic")
    fields = vars(population).items()
    return {name: value for name, value in fields if name not in data and value is not None}


def with_declarations(builder: Any, population: Population) -> Any:
    """The builder, with any of the population's that it takes and lacks."""
    if not isinstance(builder, KeyBuilder):
        return builder
    lacking = {
        name: value
        for name, value in declarations(population).items()
        if hasattr(builder, name) and getattr(builder, name) is None
    }
    return clone(builder).set_params(**lacking) if lacking else builder
