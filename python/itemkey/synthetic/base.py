"""What the models share, and what a study asks of them."""

from abc import ABC, abstractmethod
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, count, seed
from ..errors import InputError, setting_error
from ..population import Population
from .grid import Grid

Floats = NDArray[np.float64]

MOST_CELLS = 10**9
MOST_MODEL_ITEMS = 5000
"""A model holds its items' covariances."""

Stream = tuple[int, int, int]
"""A root seed, and in a study the sample size and the replication."""


class BuiltInModel(ABC):
    """The core draws its people, and its moments are known."""

    n_items: int
    n_options: int | None
    """Of each item; None if they are continuous."""
    _settings: dict[str, Any]

    @abstractmethod
    def _make_core(self) -> _core.Model: ...

    @abstractmethod
    def as_population(self, X: NDArray[Any], y: Floats) -> Population:
        """From the core's responses."""

    @abstractmethod
    def n_core_columns(self, by_option: bool) -> int | None:
        """How many there would be in `core_covariances`, or None if it cannot give them."""

    @abstractmethod
    def core_covariances(self, by_option: bool) -> _core.Covariances:
        """Of a weighter's columns, or else of a selector's."""

    @cached_property
    def sampler(self) -> _core.Model:
        return self._make_core()

    def sample(self, n_people: int, random_state: RandomState = None) -> Population:
        """Draw new people.

        Parameters
        ----------
        n_people : int
            How many. A larger sample with the same seed begins with the same people.
        random_state : int or NumPy generator, optional
            Seeds the people.

        Returns
        -------
        Population
            With `X` of shape (n_people, n_items) and `y` of shape (n_people,).
        """
        return self.as_population(*draw(self.sampler, n_people, (seed(random_state), 0, 0)))

    @classmethod
    def grid(cls, **settings: Any) -> Grid:
        """Make a model for each combination of some settings.

        Parameters
        ----------
        **settings
            The model's own. A list of levels makes a factor.

        Returns
        -------
        Grid
            The models, which a study takes in place of `X`.
        """
        return Grid(cls, **settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "sampler"}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings.items())
        return f"{type(self).__name__}({settings})"


def draw(
    sampler: _core.Model, n_people: int, stream: Stream, n_jobs: int | None = None
) -> tuple[NDArray[Any], Floats]:
    n_people = count("n_people", n_people, most=_core.MOST_PEOPLE)
    check_size(n_people, sampler.n_items)
    responses, criterion = sampler.draw(n_people, stream, n_jobs)
    return responses.reshape(n_people, -1), criterion


def check_size(n_people: int, n_items: int) -> None:
    if n_people * n_items > MOST_CELLS:
        raise InputError(
            "too_large",
            f"{n_people:,} people by {n_items:,} items is past the limit of "
            f"{MOST_CELLS:,} synthetic responses",
        )


def between(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # type: ignore[operator]
        raise setting_error(name, f"must be a number from {least} to {most}, not {value!r}")
    return float(value)


def with_blocks(matrix: Floats, shares: Floats) -> Floats:
    """The options' covariances, with those within each item set from their `shares` of people."""
    n_items, n_options = shares.shape
    items = np.arange(n_items)
    within = shares[:, :, None] * (np.eye(n_options) - shares[:, None, :])
    blocks = matrix.reshape(n_items, n_options, n_items, n_options)
    blocks[items, :, items, :] = within
    return blocks.reshape(matrix.shape)
