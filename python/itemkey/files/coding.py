"""Checks on the columns that a key is about to be built from."""

import re
import shlex
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from statistics import median

import numpy as np
import pandas as pd

from .._arguments import listing
from .columns import one_column, pick_items
from .strays import HIGHEST, LOWEST
from .text import letter_set

ENOUGH = 30
"""People, for a file to show its coding and its design."""


def find_items(responses: pd.DataFrame, exclude: Iterable[str] = ()) -> list[str]:
    """All columns but `exclude` if they share one coding; else stop with the `--items` to type."""
    excluded = set(exclude)
    columns = {str(name): c for name, c in responses.items() if name not in excluded}
    values = {name: _distinct(column) for name, column in columns.items()}
    kinds = {name: _kind(values[name], c) for name, c in columns.items() if values[name]}
    if not kinds:
        raise ValueError("no column holds answers")
    counts = Counter(kinds.values())
    kind = max(counts, key=lambda kind: (counts[kind], kind != "measure"))
    alike = {name: values[name] for name in kinds if kinds[name] == kind}
    if kind == "words":
        shared = _sharing_words(alike)
    else:
        shared = _sharing_range(alike) if len(responses) >= ENOUGH else list(alike)
    if len(shared) == len(kinds):
        _warn_of_odd_names(list(columns))
        return list(columns)
    if len(columns) == 1:
        raise ValueError(one_column(*columns))

    # A rated criterion can share the items' coding, and a true-false item lack it: names tell.
    stem, count = Counter(map(_stem, shared or alike)).most_common(1)[0]
    if count >= 0.75 * len(shared) and count > 1:
        shared = [n for n in columns if _stem(n) == stem and (n in alike or not values[n])]
        if len(shared) == len(columns):
            return shared
    chosen = set(shared or alike)
    odd = [name for name in kinds if name not in chosen] or list(kinds)
    spec = shlex.quote(_describe(list(map(str, responses.columns)), chosen, stem))
    raise ValueError(
        f"the columns do not share one coding (see {listing(odd, 5)}); "
        f"name the items, probably with --items {spec}"
    )


def _warn_of_odd_names(names: list[str]) -> None:
    """Among `q1` to `q20`, a `year` of 1 to 4 is coded like an item, but is not named like one."""
    odd = [name for name in names if _stem(name) == name and name[:1].isalpha()]
    if 0 < 4 * len(odd) <= len(names):
        message = f"the items include {listing(odd, 5)}; if they should not, name them with items="
        warnings.warn(message, stacklevel=3)


def _distinct(column: pd.Series) -> list[float | str]:
    return list(column.dropna().unique().tolist())


def _kind(values: list[float | str], column: pd.Series) -> str:
    numbers = [value for value in values if not isinstance(value, str)]
    if len(numbers) < len(values):
        return "letters" if all(map(letter_set, values)) else "words"
    counts_people = len(column) > 5 and np.array_equal(np.diff(numbers), np.ones(len(column) - 1))
    fits = min(numbers) >= LOWEST and max(numbers) <= HIGHEST and not counts_people
    return "ratings" if fits and (column % 1 > 0).mean() < 0.5 else "measure"


def _sharing_range(columns: dict[str, list[float | str]]) -> list[str]:
    """Columns whose range and the typical one overlap in over half of what they span."""
    ends = {}
    for name, values in columns.items():
        points = [p for v in values for p in (map(ord, v) if isinstance(v, str) else [v])]
        ends[name] = min(points), max(points)
    low, high = (median(end) for end in zip(*ends.values(), strict=True))
    return [
        name
        for name, (first, last) in ends.items()
        if 2 * (min(last, high) - max(first, low) + 1) > max(last, high) - min(first, low) + 1
    ]


def _sharing_words(columns: dict[str, list[float | str]]) -> list[str]:
    """Columns over half of whose options also occur in another."""
    uses = Counter(value for values in columns.values() for value in values)
    return [n for n, vs in columns.items() if 2 * sum(uses[v] > 1 for v in vs) > len(vs)]


def _stem(name: str) -> str:
    return re.split(r"\d", name, maxsplit=1)[0]


def _describe(columns: list[str], chosen: set[str], stem: str) -> str:
    """A short `--items` value that picks just the chosen columns."""
    if re.fullmatch(r"[\w.]+", stem) and set(pick_items(columns, f"{stem}*")) == chosen:
        return f"{stem}*"
    runs = [list(run) for inside, run in groupby(columns, chosen.__contains__) if inside]
    parts = [run[0] if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in runs]
    return ",".join('"' + p.replace('"', '""') + '"' if "," in p else p for p in parts)


def check_ratings(responses: pd.DataFrame) -> None:
    """Refuse text where ratings are needed, since words have no order until one is given."""
    for name, column in responses.items():
        if column.dtype.kind not in "fiub":
            raise ValueError(
                f"item {name!r} holds text ({listing(_distinct(column), 7)}); give the ratings "
                "from lowest to highest with order=, or leave the item out"
            )
