"""A description of a study that stays the same from run to run, to tell checkpoints apart."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..inputs import people
from ..inputs.convert import as_table
from ..population import Population
from .design import Design


def fingerprint(design: Design) -> dict[str, Any]:
    return {
        "data": _digest([[name, _data(given)] for name, given in design.populations.items()]),
        "builders": _digest([[name, _plain(builder)] for name, builder in design.builders.items()]),
        "sample_sizes": design.sample_sizes,
        "methods": _plain(design.settings()),
        "random_state": design.seed,
    }


def _digest(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()


def _data(population: Population) -> list[object]:
    """The same for the same responses, whatever their type or memory order."""
    table, digest = as_table(population.X), hashlib.sha256()
    step = max(2**20 // table.n_items, 1)
    runs = [table.values[start : start + step] for start in range(0, table.n_people, step)]
    for run in runs if population.y is None else [*runs, people.criterion(population.y, table)]:
        digest.update(np.where(np.isnan(run), np.inf, run).astype("<f8").tobytes())
    described = [table.n_items, table.names, table.labels, table.orders]
    return [
        digest.hexdigest(),
        _plain([*described, population.answers, population.blank, population.options]),
    ]


def _plain(value: Any) -> Any:
    """As JSON would hold it."""
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, BaseEstimator):
        return [type(value).__name__, _plain(value.get_params(deep=False))]
    if isinstance(value, Mapping | pd.Series):
        return {str(name): _plain(v) for name, v in sorted(value.items(), key=lambda e: str(e[0]))}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, list | tuple | range):
        return [_plain(entry) for entry in value]
    name = getattr(value, "__name__", None) or repr(value)
    if name == "<lambda>" or " at 0x" in name or getattr(value, "__closure__", None):
        raise ValueError(
            f"a checkpoint cannot tell {value!r} from another: "
            "use plain values and top-level functions"
        )
    return name
