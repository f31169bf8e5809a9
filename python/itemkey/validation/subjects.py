"""What is validated: a finished key, one of our builders, or any other builder."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .._arguments import show
from ..builders.base import KeyBuilder
from ..builders.binding import bind, prepare, responses_of
from ..builders.foreign import final_scorer
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import InputError
from ..estimates.sample import TIE_DIGITS, Floats
from ..estimates.trial import Trial, cross_validated, external
from ..inputs.convert import column_names
from ..keys.description import dataset_for
from ..keys.key import Key
from ..keys.norms import Scored


class Subject(NamedTuple):
    trial: Trial
    builder: Any
    """None for a finished key."""
    key: Key | None
    scores: Floats
    """The final key's, for the people in the trial."""
    score: Callable[[Dataset], Floats] | None
    """Gives other people's scores, with NaN for a sheet that is too blank to decide on."""


def finished(key: Key, X: Any, roles: Roles, root: int) -> Subject:
    roles = roles._replace(
        covariates=_by_value(X, roles.covariates), subgroups=_by_value(X, roles.subgroups)
    )
    data = dataset_for(key, X, roles)
    _require_criterion(data)
    key = _one_scale(key, data)

    def score(people: Dataset) -> Floats:
        located = key.scale_set.layout.locate(people)
        return _decided(key.scale_set.only.score_group(located, True, False))

    scores = score(data)
    data.require(("variables", "criterion"))
    trial = external(data, scores, root)
    return Subject(trial, None, key, scores[trial.used], score)


def built(
    builder: Any, X: Any, roles: Roles, root: int, n_jobs: int | None, scores_others: bool
) -> Subject:
    builder, data = prepare(builder, X, roles, n_jobs, borrow=True)
    _require_criterion(data)
    bound = bind(builder, data, n_jobs)
    trial = cross_validated(bound, root, n_jobs)
    if isinstance(builder, KeyBuilder):
        fitted = clone(builder).fit(data)
        scores = fitted.totals_of(data)[0][trial.used].round(TIE_DIGITS)

        def score_by_key(people: Dataset) -> Floats:
            return _decided(fitted._admitting(people)[""])

        return Subject(trial, fitted, fitted.key_, scores, score_by_key)
    if not scores_others:  # Another fit may be slow, and nothing would need it.
        return Subject(trial, builder, None, trial.sample.scores, None)
    scorer = final_scorer(builder, responses_of(data), bound.rows, trial.sample.y)

    def score(people: Dataset) -> Floats:
        scores = np.full(len(people), np.nan)
        scores[people.used] = scorer(responses_of(people), people.used)
        return scores.round(TIE_DIGITS)

    return Subject(trial, builder, None, score(data)[trial.used], score)


def _by_value(X: Any, given: Any) -> Any:
    """A column that is named would be kept out of the items, though the key may need it."""
    names = [given] if isinstance(given, str) else given
    columns = column_names(X) or ()
    if isinstance(names, list) and names and all(type(n) is str and n in columns for n in names):
        return {name: X[name] for name in names}
    return given


def _require_criterion(data: Dataset) -> None:
    data.require_one_criterion()
    if data.criterion is None:
        raise InputError("criterion", "validate needs a criterion, but y is None")


def _one_scale(key: Key, data: Dataset) -> Key:
    """Its only one, or the one that was built for this criterion."""
    if not key.scales:
        return key
    if len(key.scales) == 1:
        return key[key.scales[0]]
    assert data.criterion is not None
    name = data.criterion.name
    if str(name) not in key.scales:
        advice = f"validate one at a time, such as key[{show(key.scales[0])}]"
        raise InputError("scales", f"the key has {len(key.scales)} scales: {advice}")
    return key[name]


def _decided(scored: Scored) -> Floats:
    """The scores, with NaN for anyone on whom `score_frame` would give no decision."""
    return scored.counted_scores.round(TIE_DIGITS)
