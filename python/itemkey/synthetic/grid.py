"""Factorial designs."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from .._arguments import check_unique, several
from ..errors import InputError

MOST_COMBINATIONS = 10_000

Factors = dict[str, list[Any]]
"""By name, a factor's level in each population. The levels are all numbers, or all text."""


class Grid(Mapping[str, Any]):
    """A model or population for each combination of some settings, by name.

    A study takes it in place of `X`. Each factor then has a column of its own in the records and
    the summary, and `plot` draws a panel for each combination.

    Parameters
    ----------
    make : function or class
        It is called with each combination's settings, and returns a model or a population.
    **settings
        A list of levels makes a factor. Any other value is the same throughout. To hold a list
        fixed, give it to `make` with `functools.partial`.

    Examples
    --------
    >>> import itemkey as ik
    >>> grid = ik.synthetic.Grid(ik.synthetic.interests, n_items=[20, 40], n_people=300)
    >>> list(grid)
    ['n_items=20', 'n_items=40']
    """

    def __init__(self, make: Callable[..., Any], /, **settings: Any) -> None:
        varied = {
            name: [*map(_tidy, several(levels))]
            for name, levels in settings.items()
            if isinstance(levels, list | tuple | range)
            or (type(levels) is np.ndarray and levels.ndim == 1)
        }
        if not varied or not all(varied.values()):
            raise InputError(
                "argument", "a grid needs a list of one or more levels for each factor"
            )
        if math.prod(map(len, varied.values())) > MOST_COMBINATIONS:
            raise InputError(
                "argument", f"this grid is past the limit of {MOST_COMBINATIONS:,} combinations"
            )
        for name, levels in varied.items():
            check_unique(map(str, levels), f"levels of {name}")

        crossed = [dict(zip(varied, levels, strict=True)) for levels in product(*varied.values())]
        self._made = {_name(chosen): make(**settings | chosen) for chosen in crossed}
        self._factors: Factors = {
            name: _column([chosen[name] for chosen in crossed]) for name in varied
        }

    def __getitem__(self, name: str) -> Any:
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)

    def __repr__(self) -> str:
        return f"Grid of {len(self):,} combinations of {', '.join(self._factors)}"


def factors_of(populations: object) -> Factors:
    return populations._factors if isinstance(populations, Grid) else {}


def _tidy(level: object) -> object:
    """Without the rounding error of `arange` and `linspace`, so that a level equals its name."""
    return float(f"{level:.14g}") if isinstance(level, float) else level


def _name(chosen: dict[str, object]) -> str:
    return ", ".join(f"{name}={level}" for name, level in chosen.items())


def _column(levels: list[Any]) -> list[Any]:
    are_numbers = all(isinstance(level, Real) and math.isfinite(level) for level in levels)
    return np.array(levels).tolist() if are_numbers else list(map(str, levels))
