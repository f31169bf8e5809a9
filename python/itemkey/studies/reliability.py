"""Claudy's study: the reliability of option weights in their own sample and in a second one."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arguments import RandomState, choice
from .._output import FilePath
from .._typing import Builder, PerItem, VectorLike
from ..builders.base import KeyBuilder
from ..builders.binding import Bound, bind
from ..builders.weighter import OptionWeighter
from ..data.dataset import Dataset
from ..data.division import PATTERNS
from ..estimates.plans import make_plan
from ..estimates.reliability import default_folds
from .design import Design, Replications, check_undrawn
from .moments import Moments, Statistic, against_truth, interval_figures, with_errors
from .populations import Populations
from .progress import Progress
from .records import Cell, Column, Floats
from .study import Study, study_seed

if TYPE_CHECKING:
    from distributed import Client

SAMPLES = ("calculation", "cross_validation")
COLUMNS = (*SAMPLES, *(f"baseline_{sample}" for sample in SAMPLES))
_BASELINES = slice(len(SAMPLES), len(COLUMNS))
INTERVAL_COLUMNS = ("true_reliability", "estimate", "low", "high")


class ReliabilityDesign(Design):
    N_SAMPLES = 2

    def __init__(self, split: str, content: Any, *shared: Any) -> None:
        super().__init__(*shared)
        self.split = split
        self.content = content
        self.settings = {"study": "reliability", "split": split, "content": content}
        self.columns = [Column(name) for name in COLUMNS]
        self.definitions = []
        if self.level:
            self.columns += map(Column, INTERVAL_COLUMNS)
            self.definitions.append("the reliability interval")

    def _check_size(self, size: int, n_people: int, whose: str) -> None:
        super()._check_size(size, n_people, whose)
        if self.level:
            make_plan("kfold", None, default_folds(size), None).check_size(size, " for an interval")
            check_undrawn(size, n_people, whose)

    def _bind(self, builder: Any, data: Dataset, n_jobs: int | None) -> Bound:
        return bind(builder, data, n_jobs, choice("split", self.split, PATTERNS), self.content)

    def bound(self, cell: Cell, n_jobs: int | None = None) -> Bound:
        bound = super().bound(cell, n_jobs)
        baseline = self._baseline(cell, n_jobs)
        return bound._replace(used=baseline.used) if baseline else bound

    def _baseline(self, cell: Cell, n_jobs: int | None) -> Bound | None:
        """A Python builder has none, but the population's answers give number right."""
        population = self.populations[cell.population]
        is_exam = isinstance(population.X, Dataset) and population.X.items.answers
        is_ours = isinstance(self.builders[cell.builder], KeyBuilder)
        if is_ours or (population.answers is None and not is_exam):
            return None
        return self._bound_to(cell.population, "", OptionWeighter("number_right"), n_jobs)

    def _run(self, cell: Cell, block: Replications, n_jobs: int | None) -> Floats:
        # A function's baseline must keep the same testlets whole as it does.
        division = self.bound(cell).division

        def run(bound: Bound, block: Replications) -> Floats:
            n_folds = default_folds(block.sample_size)
            values = _core.reliability_study(
                bound.core, bound.rows, division, n_folds, block, n_jobs
            )
            return values.reshape(block.stop - block.start, -1)

        values = run(self.bound(cell), block)
        baseline = self._baseline(cell, n_jobs)
        if baseline:
            sound = ~np.isnan(values[:, 0])
            of_baseline = run(baseline, block._replace(quantile=None))
            values[sound, _BASELINES] = of_baseline[sound, _BASELINES]
        return values

    def derived(self, figures: dict[Column, Floats]) -> dict[Column, Floats]:
        gains = {
            Column(f"{name}_gain"): figures[Column(name)] - figures[Column(f"baseline_{name}")]
            for name in SAMPLES
        }
        return gains | (against_truth(figures, "true_reliability") if self.level else {})


class ReliabilityStudy(Study[ReliabilityDesign]):
    """What `simulate_reliability` found.

    The columns of `summary()` are:

    - `calculation` and `cross_validation`: the mean reliability in the sample that gave
      the weights, and in the second sample.
    - `baseline_calculation` and `baseline_cross_validation`: the same for number right or, without
      right answers, for the options' order.
    - `calculation_length` and `cross_validation_length`: the `effective_length` of those means.
    - With `intervals`, `true_reliability`, `estimate`, `bias`, `rmse`, `coverage` and
      `interval_width`; and with `on_error="record"`, `n_failed`.

    Attributes
    ----------
    n_replications : int
        How many pairs of samples were drawn for each population and sample size.
    seed : int
        As `random_state`, this gives the same study again.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> plan = {"sample_sizes": [100, 200], "n_replications": 20, "random_state": 0}
    >>> study = ik.simulate_reliability(ik.OptionWeighter(), exam, **plan)
    >>> study.summary()[["sample_size", "calculation", "cross_validation"]].round(2)
       sample_size  calculation  cross_validation
    0          100         0.72              0.68
    1          200         0.74              0.69
    >>> first, second = study.rows(100, replication=0)
    >>> figure = study.plot()
    """

    TITLE = "Reliability study"
    PLOTTED = ("cross_validation", "cross_validation_length")

    def _summarise(self, cell: Cell, moments: dict[Column, Moments]) -> Iterator[dict[str, Any]]:
        means = {series.name: sums.mean for series, sums in moments.items()}
        lengths = {
            f"{name}_length": _length(means[name], means[f"baseline_{name}"], means[f"{name}_gain"])
            for name in SAMPLES
        }
        has_baseline = moments[Column("baseline_calculation")].n
        if has_baseline and not all(length.value > 0 for length in lengths.values()):
            message = f"{cell.builder!r} has a NaN length: a mean reliability is not in (0, 1)"
            warnings.warn(message, stacklevel=4)
        row = with_errors(**{name: means[name] for name in COLUMNS}, **lengths)
        if self._design.level:
            row |= with_errors(
                true_reliability=means["true_reliability"], estimate=means["estimate"]
            )
            row |= with_errors(bias=means["error"], rmse=moments[Column("error")].rms)
        yield row | interval_figures(moments, None) | self._failures(moments[Column("calculation")])


def _length(weighted: Statistic, baseline: Statistic, gain: Statistic) -> Statistic:
    """The effective length, with its Monte Carlo error by the delta method on its logarithm."""
    length = _core.effective_length(weighted.value, baseline.value)
    if not length > 0:
        return Statistic(length, math.nan)
    # The slopes of the logarithm on the two reliabilities are a and -b.
    a = 1 / (weighted.value * (1 - weighted.value))
    b = 1 / (baseline.value * (1 - baseline.value))
    covariance = (weighted.error**2 + baseline.error**2 - gain.error**2) / 2
    variance = (a * weighted.error) ** 2 + (b * baseline.error) ** 2 - 2 * a * b * covariance
    return Statistic(length, length * math.sqrt(max(variance, 0)))


def simulate_reliability(
    builders: Builder | Mapping[str, Builder],
    X: Populations,
    y: VectorLike | None = None,
    *,
    sample_sizes: Sequence[int],
    n_replications: int = 1000,
    split: str = "1-2-2-1",
    content: PerItem | None = None,
    intervals: bool | float = False,
    on_error: str = "raise",
    random_state: RandomState = None,
    n_jobs: int | None = None,
    executor: "Executor | Client | None" = None,
    checkpoint: FilePath | None = None,
    progress: Progress = True,
    keep_records: bool | FilePath = True,
) -> ReliabilityStudy:
    """Draw two separate samples, learn weights on the first, and take their reliability in both.

    This is the design of Claudy's study. Every builder sees the same samples. docs/simulating.md is
    a tutorial.

    Parameters
    ----------
    builders : builder, or mapping from names to builders
        A builder is an `OptionWeighter`, or a function of `(X, y)` that returns a scorer, where
        `scorer(X)` gives each person's score, or scores of shape (n_people, n_items). A function
        has a baseline only if `X` is a `Population` with `answers`.
    X : array or data frame of shape (n_people, n_items), Population, model, function or mapping
        The population, a model such as a `synthetic.ExamModel`, or several, as in
        `simulate_validity`.
    y : array of shape (n_people,), optional
        A criterion, for builders that need one.
    sample_sizes : list of int
        How many people to draw for each of the two samples.
    n_replications : int
        How many pairs of samples to draw for each population and sample size.
    split : {"1-2-2-1", "odd-even", "items"}
        How every builder's test is divided, as in `estimate_reliability`. The default is Claudy's,
        and only "items" allows for testlets that were not declared.
    content : sequence of shape (n_items,), or mapping by item, optional
        Each item's content area. What an area's items share then counts as true score.
    intervals : bool or float
        Whether to also run `estimate_reliability` on the first sample, and set it and its interval
        beside the weights' reliability among everyone outside that sample. A number is a confidence
        level in place of 0.95.
    on_error : {"raise", "record"}
        Whether a failure ends the study, or is counted and leaves NaN in its record.
    random_state : int or NumPy generator, optional
        Seeds the study. Without it, the result's `seed` records what was drawn.
    n_jobs : int, optional
        The number of threads or, for functions written in Python, processes. By default every core
        is used. The result does not depend on it.
    executor : concurrent.futures.Executor or Dask Client, optional
        Where the work runs, if not on this machine's threads. See docs/large-studies.md.
    checkpoint : str or path, optional
        A folder in which finished work is saved. The same call resumes from it, and a call with
        more replications extends it.
    progress : bool or function
        Whether to show a bar in a terminal or notebook. A function is called with `(done, total)`.
    keep_records : bool, str or path
        Whether to keep every record in memory, or a Parquet file to stream them to. Unless they are
        kept in memory, memory does not grow with the replications.

    Returns
    -------
    ReliabilityStudy
        With `summary()`, `compare()`, `records` and `plot()`.

    References
    ----------
    Claudy, J. G. (1978). Biserial weights: A new approach to test item option weighting. Applied
    Psychological Measurement, 2, 25-30.

    Examples
    --------
    >>> import itemkey as ik
    >>> weighters = {name: ik.OptionWeighter(name) for name in ("guttman", "biserial")}
    >>> plan = {"sample_sizes": [300], "n_replications": 50, "random_state": 0}
    >>> study = ik.simulate_reliability(weighters, ik.synthetic.claudy(), **plan)
    >>> study.summary()[["builder", "calculation", "cross_validation"]].round(2)
        builder  calculation  cross_validation
    0   guttman         0.87              0.85
    1  biserial         0.87              0.85
    """
    root = study_seed(random_state, checkpoint)
    design = ReliabilityDesign(
        split, content, builders, X, y, sample_sizes, intervals, on_error, root
    )
    return ReliabilityStudy(
        design, n_replications, executor, checkpoint, progress, keep_records, n_jobs
    )
