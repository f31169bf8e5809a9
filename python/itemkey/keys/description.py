"""What a report needs to know of a key, beyond what its users see."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from ..data.dataset import Dataset
from ..data.declarations import Declarations
from ..data.division import Division
from ..data.roles import Roles
from .key import Key
from .prorating import Floats


class Description(NamedTuple):
    """For a key with scales, the rules for blanks and marks are its first scale's."""

    has_answers: bool
    has_forms: bool
    is_prorated: bool
    min_answered: float
    norm_columns: list[str]
    marked: list[Hashable]
    """The items that are marked by hand."""


def describe(key: Key) -> Description:
    first = next(iter(key.scale_set.by_name.values()))
    return Description(
        has_answers=key.scale_set.layout.keyed,
        has_forms=any(key.scale_set.designs),
        is_prorated=first.layout.prorated,
        min_answered=first.layout.min_answered,
        norm_columns=key.scale_set.norm_columns,
        marked=[first.layout.items[place] for place in first.marks],
    )


def dataset_for(key: Key, X: Any, roles: Roles) -> Dataset:
    """Of the key's items, with its blank codes, and whatever other columns have `roles`."""
    if isinstance(X, Dataset):
        return Dataset.of(X, roles)
    blank = key.blank_codes if key.scale_set.layout.more_blank else key.blank or None
    items = key.items if key.named else None
    return Dataset.of(X, roles._replace(items=items), Declarations.of(blank=blank))


def answered_scores(key: Key, data: Dataset) -> Floats:
    """Of those who answered anything, on a key of one scale."""
    scores, answered, _ = key.scale_set.filled(data, False)
    return scores[answered > 0]


def topic_table(key: Key, data: Dataset) -> pd.DataFrame:
    """A row for each topic, if the key has any."""
    scale = key.scale_set.only
    topics = scale.layout.topic_places()
    if not topics:
        return pd.DataFrame()
    located = scale.layout.locate(data)
    subscores = scale.subscorer(located)
    used = scale.score(located, True, False).answered > 0
    rows = {}
    for topic, places in topics.items():
        scores = pd.Series(subscores(places)[used])
        rows[topic] = {"n_items": len(places), "mean": scores.mean(), "sd": scores.std()}
        if not scale.layout.design:
            part = scale.take(places).reliability(located.take(places), used, Division((), (), ()))
            rows[topic]["alpha"] = part.alpha
    return pd.DataFrame(rows.values(), pd.Index(rows, name="topic"))
