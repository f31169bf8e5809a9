"""The validity and the interval to expect at each sample size."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import RandomState, count, seed, share, threads
from .._display import Displayed
from .._figures import subplots
from .._typing import Builder, MatrixLike, VectorLike
from ..builders.base import KeyBuilder
from ..builders.foreign import check_builder
from ..errors import InputError
from ..studies.design import read_sizes
from ..studies.models import PopulationModel, is_model
from ..studies.populations import as_population, with_declarations
from ..studies.validity import simulate_validity
from .pilot import Scenarios, from_pilot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUANTILES = {"": 0.5, "_low": 0.1, "_high": 0.9}
"""By the ending of a column's name."""

_CURVE_SIZES = [25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 20_000]
"""At which `needed` looks, whatever sizes are in the table."""
_REPLICATIONS_PER_INTERVAL = 5
"""Intervals take far longer than keys, and their widths vary less."""
_NEGLIGIBLE = 0.02
"""A validity that a plan treats as none."""


class SampleSizePlan(Displayed):
    """What `plan_sample_size` found.

    Attributes
    ----------
    table : DataFrame
        A row for each `sample_size`. `validity` is the median true validity of a key built on so
        many people, and `interval_width` the median width of its confidence interval. Four times in
        five, each should lie between its `_low` and its `_high`. From a pilot, that range includes
        what the pilot leaves unknown.
    seed : int
        As `random_state`, this gives the same plan again.

    Examples
    --------
    >>> import itemkey as ik
    >>> model = ik.synthetic.RatingModel(n_items=40, validity=0.5)
    >>> plan = ik.plan_sample_size(ik.ItemSelector(10), model, random_state=0)
    >>> round(plan.best, 2), plan.needed(share_of_best=0.9), plan.needed(interval_width=0.2)
    (0.46, 310, 340)
    >>> figure = plan.plot()
    """

    def __init__(
        self,
        scenarios: Scenarios,
        sample_sizes: list[int],
        n_replications: int,
        level: float,
        root: int,
        n_jobs: int | None,
    ) -> None:
        self._builder, self._models, self._basis, widening = scenarios
        self._n_replications = n_replications
        self._level = level
        self._n_jobs = n_jobs
        self.seed = root

        validities = self._simulate(sample_sizes, n_replications)["true_validity"]
        n_intervals = math.ceil(n_replications / _REPLICATIONS_PER_INTERVAL)
        limits = self._simulate(sample_sizes, n_intervals, methods=["auto"], intervals=level)
        widths = (widening * (limits["high"] - limits["low"])).clip(upper=2)
        figures = {"validity": validities, "interval_width": widths}
        columns = {
            name + ending: values.groupby("sample_size").quantile(quantile)
            for name, values in figures.items()
            for ending, quantile in QUANTILES.items()
        }
        self.table = pd.DataFrame(columns).reset_index()

    def _simulate(self, sizes: list[int], n_replications: int, **settings: Any) -> pd.DataFrame:
        """A lone model has all the replications. Each of several has one, with its own people."""
        models = self._models[:n_replications]
        roots = np.random.SeedSequence(self.seed).generate_state(len(models), np.uint64).tolist()
        is_alone = len(self._models) == 1

        def records_of(make: Callable[[], PopulationModel], root: int) -> pd.DataFrame:
            return simulate_validity(
                self._builder,
                make(),
                sample_sizes=sizes,
                n_replications=n_replications // len(models),
                random_state=root,
                n_jobs=self._n_jobs if is_alone else 1,
                progress=False,
                **{"methods": ["apparent"], **settings},
            ).records

        if is_alone or not isinstance(self._builder, KeyBuilder):
            records = list(map(records_of, models, roots))
        else:
            with ThreadPoolExecutor(_core.threads(self._n_jobs)) as pool:
                records = list(pool.map(records_of, models, roots))
        return pd.concat(records).set_index("sample_size")

    @cached_property
    def _curve(self) -> pd.DataFrame:
        """The validity at each size, in a column for each of `QUANTILES`."""
        validities = self._simulate(_CURVE_SIZES, self._n_replications)["true_validity"]
        by_size = validities.groupby("sample_size")
        return pd.DataFrame(
            {ending: by_size.quantile(q).cummax() for ending, q in QUANTILES.items()}
        )

    @property
    def best(self) -> float:
        """The median validity of a key that is built on 20,000 people."""
        return float(self._curve[""].iloc[-1])

    def needed(
        self,
        *,
        interval_width: float | None = None,
        validity: float | None = None,
        share_of_best: float | None = None,
    ) -> int:
        """Say how many people it takes to meet some goals, as often as not.

        The first question about validity builds more keys, on 25 to 20,000 people, and the answer
        lies between those. A width is taken from the table, and is rougher beyond its sizes.

        Parameters
        ----------
        interval_width : float, optional
            The widest confidence interval that would do.
        validity : float, optional
            The true validity to reach.
        share_of_best : float, optional
            The same, as a share of `best`.

        Returns
        -------
        int
            The number of people for all the goals, rounded up to two figures.

        Raises
        ------
        InputError
            If no number is likely to reach the validity, or the items may have none at all.
        """
        sizes = []
        if interval_width is not None:
            sizes.append(self._size_for_width(share("interval_width", interval_width)))
        if validity is not None:
            sizes.append(self._size_for_validity(share("validity", validity)))
        if share_of_best is not None:
            sizes.append(self._size_for_validity(share("share_of_best", share_of_best) * self.best))
        if not sizes:
            raise InputError("argument", "give a goal: interval_width, validity or share_of_best")
        unit = 10 ** max(math.floor(math.log10(max(sizes))) - 1, 0)
        return int(math.ceil(max(sizes) / unit) * unit)

    def _size_for_width(self, width: float) -> float:
        """The size goes nearly as the inverse square of the width."""
        sizes = self.table["sample_size"]
        widths = self.table["interval_width"].cummin()
        constant = np.interp(-width, -widths, sizes * widths**2)
        return float(constant / width**2)

    def _size_for_validity(self, validity: float) -> float:
        """The inverse square of the validity is nearly linear in the inverse of the size."""
        if self._curve["_low"].iloc[-1] < _NEGLIGIBLE:
            raise InputError(
                "no_validity",
                f"by {self._basis}, these items may have no validity, so no number of people "
                "is sure to reach any",
            )
        if validity >= self.best:
            raise InputError(
                "out_of_reach",
                f"even {_CURVE_SIZES[-1]:,} people would give a validity of only {self.best:.2f}",
            )
        curve = self._curve[""].clip(lower=_NEGLIGIBLE)
        return float(1 / np.interp(-(validity**-2), -(curve**-2), 1 / curve.index))

    def plot(self) -> "Figure":
        """Draw the validity and the interval's width against the sample size, with their ranges.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        titles = {
            "validity": "True validity of the key",
            "interval_width": f"Width of its {100 * self._level:g}% interval",
        }
        figure, panels = subplots(5, 4, len(titles))
        sizes = self.table["sample_size"]
        for axes, (column, title) in zip(panels, titles.items(), strict=True):
            middle, low, high = (self.table[column + ending] for ending in QUANTILES)
            axes.plot(sizes, middle, marker="o", label="Median")
            axes.fill_between(sizes, low, high, alpha=0.2, label="Four times in five")
            axes.set(xlabel="Sample size", ylabel=title, xscale="log")
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.minorticks_off()
            axes.set_ylim(bottom=min(low.min(), 0))
        panels[0].legend(frameon=False, loc="lower right")
        return figure

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"What to expect of a key, by {self._basis}"
        if self.table["validity_low"].max() < _NEGLIGIBLE:
            title += "\nThese items may have no validity at all."
        return title, self.table


def plan_sample_size(
    builder: Builder,
    X: MatrixLike | PopulationModel,
    y: VectorLike | None = None,
    *,
    sample_sizes: Sequence[int] = (100, 200, 400, 800, 1600, 3200),
    n_replications: int = 200,
    level: float = 0.95,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> SampleSizePlan:
    """Say how valid a key will be, and how well that will be known, at each sample size.

    It builds keys on synthetic people. They come from a model or, given a pilot, from many models
    that the pilot could have come from. docs/planning.md is a tutorial.

    Parameters
    ----------
    builder : builder
        As in `estimate_validity`.
    X : Dataset, array or data frame of shape (n_people, n_items), or model
        A pilot's ratings or numbers, from at least 30 people and on at most 2,000 items; or a
        model, such as a `synthetic.RatingModel`.
    y : array of shape (n_people,), optional
        The pilot's criterion, unless `X` brings its own.
    sample_sizes : list of int
        The numbers of people to plan for. They may be larger than the pilot.
    n_replications : int
        How many keys to build at each size. A fifth of them get an interval.
    level : float
        The confidence level of the intervals.
    random_state : int or NumPy generator, optional
        Seeds the plan. Without it, the result's `seed` records what was drawn.
    n_jobs : int, optional
        The number of threads. By default every core is used. The result does not depend on it.

    Returns
    -------
    SampleSizePlan
        With `table`, `best`, `needed()` and `plot()`.

    Notes
    -----
    A pilot of noise promises next to nothing. In benches/planning.py, the validity planned
    for 2,000 people averaged .025 over 90 pilots of normal noise, and .020 over 90 of lognormal
    noise. In each set, one plan's range lay wholly above .02.

    Examples
    --------
    >>> import itemkey as ik
    >>> pilot = ik.synthetic.interests(n_people=200, n_items=40)
    >>> plan = ik.plan_sample_size(
    ...     ik.ItemSelector(10), pilot.X, pilot.y, sample_sizes=[200, 2000], random_state=0
    ... )
    >>> plan.table[["sample_size", "validity", "interval_width"]].round(2)
       sample_size  validity  interval_width
    0          200      0.44            0.26
    1         2000      0.50            0.07
    """
    sizes = sorted(read_sizes(sample_sizes))
    n_replications = count("n_replications", n_replications, most=100_000)
    level = share("level", level)
    root = seed(random_state)
    n_jobs = threads(n_jobs)
    if not isinstance(builder, KeyBuilder):
        check_builder(builder)
    if isinstance(X, Mapping):
        raise InputError("argument", "a plan is for one pilot or model: make one for each")
    if not is_model(X):
        pilot = as_population(X, y)
        builder = with_declarations(builder, pilot)
        rng = np.random.default_rng(root)
        scenarios = from_pilot(builder, pilot.X, pilot.y, n_replications, rng, n_jobs)
    elif y is None:
        scenarios = Scenarios(builder, [partial(copy, X)], "the model")
    else:
        raise InputError("argument", "a model brings its own criterion: leave out y")
    return SampleSizePlan(scenarios, sizes, n_replications, level, root, n_jobs)
