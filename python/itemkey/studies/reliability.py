"""Claudy's study: the reliability of option weights in their own sample and in a second one."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState
from .._output import FilePath
from ..builders.binding import Bound, bind_weighter
from ..population import Population
from . import plots
from .design import (
    Cell,
    Design,
    Records,
    Replications,
    Series,
    check_sizes,
    name_builders,
    name_populations,
)
from .progress import Progress
from .study import Study, study_seed
from .tally import Figure, Moments, with_errors

if TYPE_CHECKING:
    import matplotlib.figure

COLUMNS = ("calculation", "cross_validation", "baseline_calculation", "baseline_cross_validation")


@dataclass
class ReliabilityDesign(Design):
    split: str
    content: Any

    N_SAMPLES = 2

    def _bind(self, builder: Any, population: Population, n_jobs: int | None) -> Bound:
        return bind_weighter(builder, population.X, population.y, self.split, self.content, n_jobs)

    def _run(self, bound: Bound, block: Replications, n_jobs: int | None) -> Records:
        return _core.reliability_study(bound.core, block, n_jobs)

    def series(self) -> list[Series]:
        return [(0, None), (1, None), (2, None), (3, None), (0, 2), (1, 3)]

    def columns(self, records: Records) -> dict[str, NDArray[Any]]:
        return dict(zip(COLUMNS, records.T.copy(), strict=True))

    def settings(self) -> dict[str, object]:
        return {"study": "reliability", "split": self.split, "content": self.content}


class ReliabilityStudy(Study[ReliabilityDesign]):
    """The baseline is number right, or without right answers, the options' order. A `_length` is
    the effective length, from the mean reliabilities."""

    TITLE = "Reliability study"

    def _summarise(self, cell: Cell, moments: list[Moments]) -> Iterator[dict[str, Any]]:
        means = {name: series.mean for name, series in zip(COLUMNS, moments, strict=False)}
        lengths = {
            f"{COLUMNS[s]}_length": _length(*(m.mean for m in moments[s::2])) for s in (0, 1)
        }
        if any(math.isnan(length.value) for length in lengths.values()):
            message = f"{cell.builder!r} has a NaN length: a mean reliability is not in (0, 1)"
            warnings.warn(message, stacklevel=4)
        yield with_errors(**means, **lengths)

    def plot(self) -> "matplotlib.figure.Figure":
        """The cross-validated reliability and effective length against the sample size."""
        panels = {"cross_validation": "Reliability", "cross_validation_length": "Effective length"}
        return plots.against_size(self.summary(), panels)


def _length(weighted: Figure, baseline: Figure, gain: Figure) -> Figure:
    """The effective length, with its Monte Carlo error by the delta method on its logarithm."""
    length = _core.effective_length(weighted.value, baseline.value)
    if not length > 0:
        return Figure(length, math.nan)
    a, b = (1 / (figure.value * (1 - figure.value)) for figure in (weighted, baseline))
    covariance = (weighted.error**2 + baseline.error**2 - gain.error**2) / 2
    variance = (a * weighted.error) ** 2 + (b * baseline.error) ** 2 - 2 * a * b * covariance
    return Figure(length, length * math.sqrt(max(variance, 0)))


def simulate_reliability(
    builders: Any,
    X: Any,
    y: Any = None,
    *,
    sample_sizes: Sequence[int],
    n_replications: int = 1000,
    split: str = "1-2-2-1",
    content: Any = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    executor: Any = None,
    checkpoint: FilePath | None = None,
    progress: Progress = True,
    keep_records: bool | FilePath = True,
) -> ReliabilityStudy:
    """Draw two separate samples, learn weights on the first, and take their reliability in both.

    `builders` are `OptionWeighter`s. `split` and `content` are as in `reliability`, and the other
    arguments as in `simulate_validity`.
    """
    sizes, seed = check_sizes(sample_sizes), study_seed(random_state, checkpoint)
    populations = name_populations(X, y, seed)
    design = ReliabilityDesign(populations, name_builders(builders), sizes, seed, split, content)
    return ReliabilityStudy(
        design, n_replications, executor, checkpoint, progress, keep_records, n_jobs
    )
