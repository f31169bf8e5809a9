"""From a pilot sample to models of the population, and a builder that reads their people."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf

from .._arguments import several
from ..builders.base import KeyBuilder
from ..builders.binding import bind, prepare
from ..builders.constraints import read_directions
from ..builders.selector import ItemSelector
from ..data.content import read_content
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import InputError
from ..studies.models import MOST_WEIGHED_POINTS, PopulationModel
from ..synthetic.base import Floats
from ..synthetic.margins import Margins
from ..synthetic.ratings import RatingModel, nearest_model, with_criterion
from .posterior import draw_validities

LEAST_PEOPLE = 30
MOST_ITEMS = 2000

_FARTHEST = 3
"""In SDs, about the farthest of a few hundred normal values."""
_N_ROUNDS = 10
"""Of winsorising."""


class Scenarios(NamedTuple):
    builder: Any
    models: list[Callable[[], PopulationModel]]
    """Each is made when it is needed, since together they could fill the memory."""
    basis: str
    widening: float = 1
    """How many times as wide real intervals will be as those of the models' normal criterion."""


def from_pilot(
    builder: Any, X: Any, y: Any, n_models: int, rng: np.random.Generator, n_jobs: int | None
) -> Scenarios:
    builder, data = prepare(builder, X, Roles(y), n_jobs)
    data.require_one_criterion()
    criterion = data.target()
    used = bind(builder, data, n_jobs).used
    excluded = data.columns.places("exclude", several(getattr(builder, "exclude", None)))
    excluded_items = [item for item in excluded if item is not None]
    _check(builder, data, int(used.sum()), excluded_items)

    # An item that is excluded or constant keeps its place, as noise that predicts nothing.
    responses = data.items.table.floats(np.s_[:])[used]
    is_modelled = np.fmin.reduce(responses) < np.fmax.reduce(responses)
    is_modelled[excluded_items] = False
    responses = responses[:, is_modelled]
    items = _standardised(responses)
    places = np.ix_(is_modelled, is_modelled)
    correlations = np.eye(len(is_modelled))
    correlations[places] = ledoit_wolf(items)[0]
    names = list(data.codebook) if data.columns.is_named else None
    model = nearest_model(RatingModel, correlations, _margins(responses, is_modelled), 0, names)

    # A long tail would let one person's criterion pass for validity. A validity for the criterion
    # without its tail carries over as far as the two correlate.
    known = _standardised(criterion[used])
    winsorised = _winsorised(known)
    draws = draw_validities(items, winsorised, model.correlations[places], rng)
    drawn = np.array(list(islice(draws, n_models))) * np.mean(known * winsorised)
    validities = np.zeros((n_models, len(is_modelled)))
    validities[:, is_modelled] = drawn
    scores = items @ np.linalg.solve(model.correlations[places], drawn.mean(axis=0))
    return Scenarios(
        _as_in_pilot(builder, data, excluded_items),
        [partial(with_criterion, model, each) for each in validities],
        f"a pilot of {used.sum():,} people",
        _widening(_standardised(scores), known) if scores.any() else 1,
    )


def _widening(scores: Floats, criterion: Floats) -> float:
    """A correlation's standard error, over what it would be for normal variables.

    Only what is beyond its own sampling error counts, by James and Stein's rule.
    """
    r = np.mean(scores * criterion)
    influence = scores * criterion - r * (scores**2 + criterion**2) / 2
    excess = np.log(max(influence.var() / max(1 - r**2, 1e-9) ** 2, 1))
    # The product of two normal variables has a kurtosis of 9.
    noise = 8 / len(scores)
    return float(np.exp(max(excess - noise / excess, 0) / 2)) if excess else 1


def _check(builder: Any, data: Dataset, n_people: int, excluded: list[int]) -> None:
    if data.items.answers:
        raise InputError("pilot", "a pilot needs ratings or numbers: mark each answer 0 or 1 first")
    if getattr(builder, "covariates", None) is not None or data.variables["groups"]:
        raise InputError("pilot", "a plan cannot allow for covariates or for groups of people")
    data.items.require_order(excluded)
    data.require(("people",))
    if n_people < LEAST_PEOPLE:
        raise InputError("pilot", f"a pilot needs {LEAST_PEOPLE} usable people, not {n_people}")
    if len(data.codebook) > MOST_ITEMS:
        raise InputError(
            "pilot", f"a pilot may have {MOST_ITEMS:,} items, not {len(data.codebook):,}"
        )


def _standardised(values: Floats) -> Floats:
    """A blank counts as the mean, as it does in a key, so its cost is in the correlations."""
    deviations = np.nan_to_num(values - np.nanmean(values, axis=0))
    return np.asarray(deviations / deviations.std(axis=0))


def _winsorised(scores: Floats) -> Floats:
    """Each round narrows the SD, and so brings the limit further in."""
    for _ in range(_N_ROUNDS):
        scores = _standardised(scores.clip(-_FARTHEST, _FARTHEST))
    return scores


def _margins(responses: Floats, is_modelled: NDArray[np.bool_]) -> Margins:
    """Ratings are as popular as in the pilot. Any other items are normal, with the pilot's SDs."""
    low = np.nanmin(responses)
    high = np.nanmax(responses)
    if high - low < MOST_WEIGHED_POINTS and not np.nansum(responses % 1):
        n_answers = (~np.isnan(responses)).sum(axis=0)
        below = [(responses <= point).sum(axis=0) / n_answers for point in np.arange(low, high)]
        thresholds = np.zeros((len(is_modelled), len(below)))
        thresholds[is_modelled] = ndtri(below).T
        return Margins.of_thresholds(thresholds)
    sds = np.ones(len(is_modelled))
    sds[is_modelled] = np.nanstd(responses, axis=0)
    return Margins(np.outer(sds, [0, 1, 0]), are_continuous=True)


def _as_in_pilot(builder: Any, data: Dataset, excluded: list[int]) -> Any:
    """With whatever it took from the pilot's codebook, which a model's people lack."""
    if not isinstance(builder, KeyBuilder):
        return builder
    settings: dict[str, object] = {}
    if getattr(builder, "per_content", None) is not None:
        settings["content"] = read_content(builder.content, data)
    if isinstance(builder, ItemSelector):
        is_short_form = builder.against == "rest"
        if is_short_form or builder.direction is not None:
            settings["direction"] = read_directions(builder.direction, data, is_short_form)
        if isinstance(builder.standardize, str):
            settings["standardize"] = data.items.packed.scales_differ(excluded)
    return clone(builder).set_params(**settings)
