"""A description of a study that stays the same from run to run, to tell checkpoints apart."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from ..data.dataset import Dataset
from ..data.entry import Entry
from ..inputs.blanks import BlankCodes
from ..inputs.convert import as_table
from ..inputs.labels import Label, identity, in_order, label
from ..inputs.people import People, each_criterion
from ..inputs.table import Table
from ..inputs.variables import CRITERION, read_variable
from ..population import Population
from ..synthetic.base import BuiltInModel
from .design import Design
from .digest import CodeDigest, is_installed
from .populations import Judged, declarations
from .records import Floats
from .revisions import FIRST_PARAMETERS, REVISIONS, definitions

_CELLS_AT_ONCE = 2**20
"""Responses are digested in runs, so that a large population is never copied whole."""


def fingerprint(design: Design) -> dict[str, Any]:
    """The notes of `read_checkpoint` describe the fields."""
    describer = _Describer()
    data = [[name, _data(given, describer)] for name, given in design.populations.items()]
    data += [[name, describer.plain(model)] for name, model in design.models.items()]
    builders = [
        [name, describer.plain(clone(builder) if isinstance(builder, BaseEstimator) else builder)]
        for name, builder in design.builders.items()
    ]
    methods = describer.plain(design.settings)
    names: dict[str, object] = {
        "populations": [*design.populations],
        "builders": [*design.builders],
    }
    if design.factors:
        names["factors"] = design.factors
    # The caller's code may call on any of our methods.
    used = REVISIONS if describer.code.callers_modules else {*describer.used, *_definitions(design)}
    return {
        "data": _digest(data),
        "builders": _digest(builders),
        "sample_sizes": design.sample_sizes,
        "methods": methods,
        "random_state": design.seed,
        "truth": design.truth,
        "intervals": design.level,
        "columns": [list(column) for column in design.columns],
        "names": names,
        "revisions": {name: number for name, number in REVISIONS.items() if name in used},
        "libraries": describer.code.libraries,
        "own_code": bool(describer.code.callers_modules),
        "code": describer.code.hexdigest(),
    }


def _digest(plain: object) -> str:
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()


class _Describer:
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
        if isinstance(value, BuiltInModel) and is_installed(type(value).__module__):
            return repr(value)
        if isinstance(value, Entry):
            unknown = asdict(Entry(wording=value.wording))
            fields = asdict(value)
            return self.plain(
                {name: fields[name] for name in fields if fields[name] != unknown[name]}
            )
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
        kind = type(estimator)
        parameters = dict(estimator.get_params(deep=False))
        if kind in FIRST_PARAMETERS:
            first = FIRST_PARAMETERS[kind].split()
            defaults = kind().get_params()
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


def _data(population: Population, describer: _Describer) -> list[object]:
    """The same for the same responses, whatever their type or memory order."""
    X = population.X
    table = X.cells.raw if isinstance(X, Dataset) else as_table(X)
    values, labels = _coded(table)
    step = max(_CELLS_AT_ONCE // table.n_items, 1)
    runs = [values[start : start + step] for start in range(0, table.n_people, step)]
    runs += _criteria(population.y, table)
    declared = declarations(population)
    if isinstance(X, Dataset):
        runs += [v.values for variables in X.variables.values() for v in variables]
        declared["dataset"] = [X.cells.declared.codebook, X.cells.declared.design]
        runs += [X.items.forms[1].astype(float)] if X.items.forms else []
    digest = hashlib.sha256()
    for run in runs:
        digest.update(np.where(np.isnan(run), np.inf, run).astype("<f8").tobytes())
    orders = {item: order for item, order in (table.categories or {}).items() if order is not None}
    if orders:
        describer.used.add("ordered categoricals")
    described = [table.n_items, table.names, labels, orders]
    first = [declared.pop(name, None) for name in ("answers", "blank", "options")]
    return [digest.hexdigest(), describer.plain([*described, *first, *declared.items()])]


def _coded(table: Table) -> tuple[NDArray[Any], list[Label] | None]:
    """The responses or, if any is a word, their places in one list, with -1 for a blank."""
    if not table.labels:
        return table.values, None
    given = [table.labels.get(item) or list(table.tally(item)) for item in range(table.n_items)]
    distinct = in_order({response for responses in given for response in responses})
    labels = in_order({identity(response): response for response in reversed(distinct)}.values())
    places = {identity(response): place for place, response in enumerate(labels)}
    coded = np.empty(table.values.shape, np.int32, order="F")
    for item in range(table.n_items):
        codes, values = pd.factorize(table.floats(np.s_[:, item]))
        found = [places[identity(table.response(item, value))] for value in values.tolist()]
        coded[:, item] = np.array([*found, -1])[codes]
    return coded, labels


def _criteria(y: Any, table: Table) -> list[Floats]:
    """The judged one, and then any several. Each word in them has been accepted as a blank."""
    y, place = y if type(y) is Judged else (y, None)
    found = []
    for name, given in each_criterion(y).items():
        texts: Any = [] if np.asarray(given).dtype.kind in "biuf" else pd.unique(np.ravel(given))
        words = [label(text) for text in texts if isinstance(text, str)]
        blank = [word for word in words if isinstance(word, str)]
        people = People(table.n_people, table.index)
        found.append(
            read_variable(CRITERION, name, given, people, BlankCodes.declared(blank)).values
        )
    return found if place is None or not found else [found[place], *found]


def _definitions(design: Design) -> Iterator[str]:
    yield from design.definitions
    if design.models:
        yield "drawing from models"
    for cell in design.cells:
        used = list(definitions(design.builder(cell)))
        yield from used
        bound = design.bound(cell)
        items = bound.data.items
        table = items.table
        criteria = _criteria(design.populations[cell.population].y, table)
        lacking = np.isnan(criteria[0]).sum() if criteria else 0
        if bound.n_people < len(bound.used) - lacking:
            yield "who is left out"
        has_blanks = items.answering() is not None
        if "shrunk selection" in used and has_blanks and items.as_choices is None:
            yield "shrunk selection of numbers with blanks"
        unlisted = table.labels.keys() - items.orders.keys() if used else ()
        if any(len(str(word)) > 1 for item in unlisted for word in items.cells.raw.labels[item]):
            yield "options in words"
