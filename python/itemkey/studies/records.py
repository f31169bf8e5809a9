"""A study's records: as numbers and as a frame."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import Argument, InputError
from ..synthetic.grid import Factors

Floats = NDArray[np.float64]

LARGEST_FIGURE = 1000
"""Past this, a block's sums of fourth powers could overflow."""

N_PLOTTED = 2000
"""The records of each cell that are kept for plots, even if no others are."""

RESERVED = frozenset(
    {"population", "builder", "sample_size", "replication", "method", "failure", "n_failed"}
    | {"true_validity", "averaged_validity", "averaged_gap", "true_reliability", "estimate"}
    | {"low", "high", "bias", "se", "error_sd", "rmse", "limit", "coverage", "interval_width"}
    | {"calculation", "cross_validation"}
)
"""The columns of records and summaries, whose names no factor may take."""


class Cell(NamedTuple):
    population: str
    builder: str
    sample_size: int


class Block(NamedTuple):
    """A cell's replications from `start` up to `stop`."""

    cell: Cell
    start: int
    stop: int


class Column(NamedTuple):
    name: str
    method: str | None = None
    """None for a figure that the methods share."""


class Failure(NamedTuple):
    replication: int
    method: str | None
    """None if the whole replication failed."""
    message: str

    def as_error(self, cell: Cell) -> InputError:
        method = "" if self.method is None else f" under method {self.method!r}"
        population = f" of population {cell.population!r}" if cell.population else ""
        return InputError(
            "failed_replication",
            f"builder {cell.builder!r} failed{method} at sample size {cell.sample_size}"
            f"{population}, in replication {self.replication}: {self.message} (",
            Argument("on_error", "record"),
            " counts failures and goes on)",
        )


class Records(NamedTuple):
    block: Block
    values: Floats
    """A row for each replication, with NaN for what failed."""
    failures: list[Failure]

    def between(self, start: int, stop: int) -> "Records":
        """Those of the replications in that range, which begins no later than they end."""
        cell, first, last = self.block
        start = max(start, first)
        stop = max(min(stop, last), first)
        if (start, stop) == (first, last):
            return self
        return Records(
            Block(cell, start, stop),
            self.values[start - first : stop - first].copy(),
            [failure for failure in self.failures if start <= failure.replication < stop],
        )


class RecordLayout(NamedTuple):
    """The names that turn records into a frame."""

    populations: list[str]
    """A lone population that the caller did not name is called ""."""
    builders: list[str]
    columns: list[Column]
    has_failures: bool
    factors: Factors

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(c.method for c in self.columns if c.method is not None))

    def frame(self, runs: Sequence[Records]) -> pd.DataFrame:
        """A row for each replication and method."""
        methods = self.methods
        n_rows = max(len(methods), 1)  # for each replication
        lengths = [len(run.values) * n_rows for run in runs]
        populations, builders, sizes = zip(*(run.block.cell for run in runs), strict=True)

        def labelled(names: list[str], by_run: Sequence[str]) -> "pd.Categorical[str]":
            return _categorical(np.repeat([names.index(name) for name in by_run], lengths), names)

        columns: dict[str, Any] = {}
        if "" not in self.populations:
            columns["population"] = labelled(self.populations, populations)
        for factor, levels in self.factors.items():
            columns[factor] = _factor(levels).take(columns["population"].codes)
        columns["builder"] = labelled(self.builders, builders)
        columns["sample_size"] = np.repeat(sizes, lengths)
        numbers = np.concatenate([np.arange(run.block.start, run.block.stop) for run in runs])
        columns["replication"] = numbers.repeat(n_rows)
        if methods:
            codes = np.tile(np.arange(n_rows, dtype="i2"), len(numbers))
            columns["method"] = _categorical(codes, methods)
        values = np.concatenate([run.values for run in runs])
        for name in dict.fromkeys(column.name for column in self.columns):
            places = [place for place, column in enumerate(self.columns) if column.name == name]
            # A figure that the methods share is repeated for each.
            columns[name] = values.take(places * (n_rows // len(places)), axis=1).ravel()
        if self.has_failures:
            messages = np.concatenate([_messages(run, methods) for run in runs])
            columns["failure"] = pd.array(messages, "string")
        frame = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
        frame.columns = _categories(*columns).categories.view()
        return frame


def _factor(levels: list[Any]) -> "pd.Categorical[str] | NDArray[Any]":
    if type(levels[0]) is str:
        return pd.Categorical(levels, list(dict.fromkeys(levels)))
    return np.array(levels)


def _messages(records: Records, methods: list[str]) -> NDArray[np.object_]:
    messages = np.full((len(records.values), max(len(methods), 1)), None)
    for replication, method, message in records.failures:
        places = slice(None) if method is None else methods.index(method)
        messages[replication - records.block.start, places] = message
    return messages.ravel()


def _categorical(codes: Any, names: list[str]) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(codes, dtype=_categories(*names), validate=False)


@lru_cache(64)
def _categories(*names: str) -> Any:
    """pandas takes long enough over a list of names to show in a small study."""
    return pd.CategoricalDtype(pd.Index(names, dtype=object))
