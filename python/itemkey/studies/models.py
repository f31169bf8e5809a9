"""Models in place of populations, so that every replication has new people.

The core draws them itself for our own models and builders, and takes the truth from the model's
moments. Otherwise each replication gets a population of its own, whose first people are the sample
and whose others give the truth.
"""

from dataclasses import replace
from typing import Any, Protocol, TypeGuard

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from .. import _core
from ..builders.base import KeyBuilder
from ..builders.source import RowSource
from ..builders.weighter import OptionWeighter
from ..errors import InputError
from ..inputs.convert import column_names
from ..inputs.people import each_criterion
from ..population import Population
from ..synthetic.base import BuiltInModel, Stream, draw

N_EXAMPLES = 2000
"""The people on whom builders' settings are checked, and by whom a checkpoint knows a model."""

MOST_COLUMNS = 6000
"""Their covariances take 288 MB."""

MOST_WEIGHED_POINTS = 11
"""A weighter may take a longer scale for a number, whose key is no table of options."""

TRUTH_PER_PERSON = 25
"""The further people who give the truth, for each one in the sample. Their sampling error then
adds under 2% to an estimate's RMSE."""
MOST_FOR_TRUTH = 250_000


class PopulationModel(Protocol):
    def sample(self, n_people: int, /, *, random_state: int) -> Any: ...


def is_model(given: object) -> TypeGuard[PopulationModel]:
    """Data frames have a method of that name too."""
    is_data = hasattr(given, "shape") or column_names(given) is not None
    return callable(getattr(given, "sample", None)) and not is_data and not isinstance(given, type)


def new_people(
    model: PopulationModel, sizes: list[int], stream: Stream, n_jobs: int | None
) -> Population:
    """Samples of these sizes, end to end. More of them leave the first as they were."""
    if _is_built_in(model):
        return model.as_population(*draw(model.sampler, sum(sizes), stream, n_jobs))
    seeds = np.random.SeedSequence(stream).spawn(len(sizes))
    samples = [_users_sample(model, size, seed) for size, seed in zip(sizes, seeds, strict=True)]
    first = samples[0]
    y = None if first.y is None else np.concatenate([sample.y for sample in samples])
    return replace(first, X=_stacked([sample.X for sample in samples]), y=y, synthetic=True)


def _users_sample(
    model: PopulationModel, n_people: int, seed: np.random.SeedSequence
) -> Population:
    """In random order, which a study relies on: a model may list one group after another."""
    rng = np.random.default_rng(seed)
    # Every generator that a user's model might seed takes 32 bits.
    people = model.sample(n_people, random_state=int(rng.integers(2**32)))
    if isinstance(people, tuple) and len(people) == 2:
        people = Population(*people)
    if not isinstance(people, Population):
        raise InputError(
            "model",
            f"a model's sample must return a Population or (X, y), not {type(people).__name__}",
        )
    X = people.X
    y = people.y
    if len(each_criterion(y)) > 1:
        raise InputError("model", "a model has one criterion: give a model for each")
    for given in (X,) if y is None else (X, y):
        if len(given) != n_people:
            raise InputError(
                "model", f"the model was asked for {n_people:,} people, and gave {len(given):,}"
            )
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and not X.index.equals(y.index):
        raise InputError("model", "the model gave X and y different indexes")
    order = rng.permutation(n_people).astype(np.uint32)
    shuffled = RowSource(X, keeps_types=True).take(order)
    return replace(people, X=shuffled, y=None if y is None else np.asarray(y)[order])


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], pd.DataFrame):
        return pd.concat(parts, ignore_index=True)
    if column_names(parts[0]) is None:
        return np.concatenate(parts)
    return nw.concat([nw.from_native(part) for part in parts]).to_native()


def example_people(model: PopulationModel) -> Population:
    """From one of our models they give every option, so they are coded as any sample will be."""
    stream = (0, 0, 0)
    if not _is_built_in(model):
        return new_people(model, [N_EXAMPLES], stream, None)
    X, y = draw(model.sampler, N_EXAMPLES, stream)
    if model.n_options:
        X[: model.n_options] = np.arange(1, model.n_options + 1)[:, None]
    return model.as_population(X, y)


def n_for_truth(sample_size: int) -> int:
    return min(TRUTH_PER_PERSON * sample_size, MOST_FOR_TRUTH)


def runs_in_core(model: PopulationModel, builder: object) -> TypeGuard[BuiltInModel]:
    """Whether the builder reads the responses as they are meant, and their moments are known."""
    if not (_is_built_in(model) and isinstance(builder, KeyBuilder)):
        return False
    recoding = ("codebook", "options", "not_shown", "form", "covariates")
    if any(getattr(builder, name, None) is not None for name in recoding):
        return False
    if not (builder.blank is None or np.array_equiv(builder.blank, 0)):
        return False
    by_option = isinstance(builder, OptionWeighter)
    has_answers = hasattr(model, "answers")
    if by_option and not has_answers and (model.n_options or 0) > MOST_WEIGHED_POINTS:
        return False
    return 0 < (model.n_core_columns(by_option) or 0) <= MOST_COLUMNS


class LatestCovariances:
    """A study takes its models in turn, and a grid's covariances together could fill the memory."""

    def __init__(self) -> None:
        self._latest: tuple[BuiltInModel, bool, _core.Covariances] | None = None

    def of(self, model: BuiltInModel, builder: object) -> _core.Covariances:
        by_option = isinstance(builder, OptionWeighter)
        latest = self._latest  # Read once, since another thread may replace it.
        if latest is None or latest[:2] != (model, by_option):
            latest = model, by_option, model.core_covariances(by_option)
            self._latest = latest
        _, _, covariances = latest
        return covariances


def _is_built_in(model: object) -> TypeGuard[BuiltInModel]:
    """A subclass that draws in its own way is the user's."""
    return isinstance(model, BuiltInModel) and type(model).sample is BuiltInModel.sample
