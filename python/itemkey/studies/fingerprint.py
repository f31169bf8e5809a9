"""A description of a study that stays the same from run to run, to tell checkpoints apart."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from .. import _core
from ..codebook.entry import Entry
from ..inputs import people
from ..inputs.convert import as_table
from ..inputs.labels import label
from ..inputs.table import Table
from ..population import Population
from .design import Design, declarations
from .digest import CodeDigest, is_installed
from .records import Floats
from .revisions import FIRST_PARAMETERS, REVISIONS, definitions


def fingerprint(design: Design) -> dict[str, Any]:
    """docs/formats.md describes the fields."""
    settings = _Settings()
    data = [[name, _data(given, settings)] for name, given in design.populations.items()]
    builders = [
        [name, settings.plain(clone(builder) if isinstance(builder, BaseEstimator) else builder)]
        for name, builder in design.builders.items()
    ]
    methods = settings.plain(design.settings)
    # The caller's code may call on any of our methods.
    used = REVISIONS if settings.code.own_modules else {*settings.used, *_definitions(design)}
    return {
        "data": _digest(data),
        "builders": _digest(builders),
        "sample_sizes": design.sample_sizes,
        "methods": methods,
        "random_state": design.seed,
        "truth": design.truth,
        "intervals": design.level,
        "columns": [list(column) for column in design.columns],
        "names": {"populations": list(design.populations), "builders": list(design.builders)},
        "revisions": {name: number for name, number in REVISIONS.items() if name in used},
        "libraries": settings.code.libraries,
        "own_code": bool(settings.code.own_modules),
        "code": settings.code.hexdigest(),
    }


def _digest(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()


class _Settings:
    """Settings as JSON would hold them. What it cannot hold goes by name, and into `code`."""

    def __init__(self) -> None:
        self.code = CodeDigest()
        self.used: set[str] = set()

    def plain(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic | pd.Index):
            value = value.tolist()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, BaseEstimator):
            return [type(value).__name__, self.plain(self._parameters(value))]
        if isinstance(value, Entry):
            return self.plain({n: v for n, v in asdict(value).items() if v and n != "wording"})
        if isinstance(value, Mapping | pd.Series):
            entries = sorted(value.items(), key=lambda entry: str(entry[0]))
            return {str(name): self.plain(entry) for name, entry in entries}
        if isinstance(value, set | frozenset):
            return sorted(map(self.plain, value), key=repr)
        if isinstance(value, list | tuple | range):
            return [self.plain(entry) for entry in value]
        self.code.add(value)
        name = getattr(value, "__name__", None) or repr(value)
        return type(value).__name__ if " at 0x" in name.lower() else name

    def _parameters(self, estimator: BaseEstimator) -> dict[str, object]:
        kind, parameters = type(estimator), dict(estimator.get_params(deep=False))
        if kind in FIRST_PARAMETERS:
            first, defaults = FIRST_PARAMETERS[kind].split(), kind().get_params()
            return {
                name: value
                for name, value in parameters.items()
                if name in first or repr(value) != repr(defaults[name])
            }
        # Some estimators keep their fit, or their choice of output, when they are cloned.
        kept = any(n.endswith("_") or n == "_sklearn_output_config" for n in vars(estimator))
        if kept or not is_installed(kind.__module__):
            self.code.add(estimator)
        self.code.note_library(kind.__module__)
        for part in estimator.get_params().values():
            self.used.update(definitions(part))
        return parameters


def _data(population: Population, settings: _Settings) -> list[object]:
    """The same for the same responses, whatever their type or memory order."""
    table, digest = as_table(population.X), hashlib.sha256()
    step = max(2**20 // table.n_items, 1)
    runs = [table.values[start : start + step] for start in range(0, table.n_people, step)]
    criteria = [] if population.y is None else [population.y]
    if type(population.y) is people.NamedCriterion:
        criteria += population.y.columns.values()
    for run in [*runs, *(_criterion(own, table) for own in criteria)]:
        digest.update(np.where(np.isnan(run), np.inf, run).astype("<f8").tobytes())
    if table.orders:
        settings.used.add("ordered categoricals")
    described = [table.n_items, table.names, table.labels, table.orders]
    declared = declarations(population)
    first = [declared.pop(name, None) for name in ("answers", "blank", "options")]
    return [digest.hexdigest(), settings.plain([*described, *first, *declared.items()])]


def _criterion(y: Any, table: Table) -> Floats:
    """The builders have accepted it, so any word in it is a code for a blank."""
    y = y.columns[y.name] if type(y) is people.NamedCriterion else y
    texts = [] if np.asarray(y).dtype.kind in "biuf" else pd.unique(np.ravel(y)).tolist()
    words = [
        text.strip() for text in texts if isinstance(text, str) and isinstance(label(text), str)
    ]
    return people.criterion(y, table, words)


def _definitions(design: Design) -> Iterator[str]:
    yield from design.definitions
    for cell in design.cells:
        yield from (own := [*definitions(design.builder(cell))])
        bound, y = design.bound(cell), design.populations[cell.population].y
        lacking = 0 if y is None else np.isnan(_criterion(y, bound.table)).sum()
        if bound.n_people < len(bound.used) - lacking:
            yield "who is left out"
        if "shrunk selection" in own and _are_numbers_with_blanks(bound.table):
            yield "shrunk selection of numbers with blanks"


def _are_numbers_with_blanks(table: Table) -> bool:
    are_codes = _core.Choices.pack(table.values, table.blanks, None) is not None
    return not are_codes and bool(table.blank(np.s_[:]).any())
