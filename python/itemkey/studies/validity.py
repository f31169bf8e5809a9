"""Darlington's study: validity estimates beside the truth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _core
from .._arguments import RandomState, choice
from .._output import FilePath
from .._typing import Builder, MatrixLike, VectorLike
from ..builders.binding import Bound, responses_of
from ..builders.selector import ItemSelector
from ..builders.source import Rows, RowSource
from ..data.dataset import Dataset
from ..errors import Argument, InputError
from ..estimates.plans import Plan, make_plan
from . import plots
from .design import Design, Replications, check_undrawn
from .methods import Estimator, Methods, call_estimator, name_methods
from .models import new_people
from .moments import Moments, against_truth, interval_figures, with_errors
from .populations import Populations
from .progress import Progress
from .records import Cell, Column, Floats
from .study import Study, study_seed

if TYPE_CHECKING:
    from distributed import Client
    from matplotlib.figure import Figure

TRUE = Column("true_validity")
AVERAGED = Column("averaged_validity")
GAP = Column("averaged_gap")


class ValidityDesign(Design):
    N_SAMPLES = 1

    def __init__(
        self, methods: dict[str, Plan | Estimator], truth: str, averaged_keys: bool, *shared: Any
    ) -> None:
        super().__init__(*shared)
        self.methods = methods
        self.averaged_keys = averaged_keys
        self.truth = choice("truth", truth, ("undrawn", "population"))
        # A method without an interval of its own takes this one's.
        self._interval = make_plan("auto", None, None, None)
        self._plans = [method for method in methods.values() if isinstance(method, Plan)]
        if self.level and self._plans:
            self._plans.append(self._interval)

        self.columns = [TRUE, *(Column("estimate", method) for method in methods)]
        self.definitions = [f"the {plan.method} estimate" for plan in self._plans]
        if averaged_keys:
            self.columns.append(AVERAGED)
        if self.level:
            self.columns += [Column(end, method) for method in methods for end in ("low", "high")]
            self.definitions.append("the validity interval")
        plans = [
            [each.method, each.n_repeats, each.n_folds, each.test_size]
            if isinstance(each, Plan)
            else each
            for each in methods.values()
        ]
        self.settings = {"study": "validity", "plans": plans, "averaged_keys": averaged_keys}

    def calls_python(self, cell: Cell) -> bool:
        return super().calls_python(cell) or any(map(callable, self.methods.values()))

    def _check_size(self, size: int, n_people: int, whose: str) -> None:
        for plan in self._plans:
            plan.check_size(size, " as in sample_sizes")
        super()._check_size(size, n_people, whose)
        if self.truth == "undrawn":
            check_undrawn(size, n_people, whose, ", or ", Argument("truth", "population"))

    def _bind(self, builder: Any, data: Dataset, n_jobs: int | None) -> Bound:
        is_joint = isinstance(builder, ItemSelector) and len(data.variables["criterion"]) > 1
        if is_joint and any(map(callable, self.methods.values())):
            raise InputError(
                "criterion", "a method that is a function is given one criterion, not several"
            )
        return super()._bind(builder, data, n_jobs)

    def check(self, n_jobs: int | None) -> None:
        super().check(n_jobs)
        for cell in {cell.population: cell for cell in self.cells}.values():
            self.bound(cell).data.require(("people",))

    def _run(self, cell: Cell, block: Replications, n_jobs: int | None) -> Floats:
        sample = partial(self._sample, cell)
        methods: list[object] = [
            method
            if isinstance(method, Plan)
            else partial(call_estimator, method, self.builder(cell), sample, self.seed)
            for method in self.methods.values()
        ]
        truth = "undrawn" if block.takes_first else self.truth
        settings = ValiditySettings(methods, self._interval, truth, self.averaged_keys)
        return _core.validity_study(self.bound(cell).core, settings, block, n_jobs)

    def _sample(self, cell: Cell, rows: Rows, replication: int) -> tuple[Any, Floats]:
        """As a method that is a function takes it."""
        if cell.population in self.models:
            stream = self.seed, cell.sample_size, replication
            people = new_people(self.models[cell.population], [len(rows)], stream, 1)
            return people.X, people.y
        X = self.populations[cell.population].X
        y = self.bound(cell).y
        assert y is not None

        def source() -> RowSource:
            return RowSource(responses_of(X) if isinstance(X, Dataset) else X)

        return self._cached(("source", cell.population), source).take(rows), y[rows]

    def derived(self, figures: dict[Column, Floats]) -> dict[Column, Floats]:
        gap = {GAP: figures[AVERAGED] - figures[TRUE]} if self.averaged_keys else {}
        return against_truth(figures, TRUE.name) | gap


class ValiditySettings(NamedTuple):
    """As the core takes them."""

    methods: list[object]
    interval: Plan
    truth: str | None
    averaged_keys: bool


class ValidityStudy(Study[ValidityDesign]):
    """What `simulate_validity` found.

    The columns of `summary()` are:

    - `true_validity`, `estimate` and `bias`: the means of the truth, the estimate and its error.
    - `se`, `error_sd` and `rmse`: the SD of the estimate, the SD of its error, and the root mean
      squared error.
    - `limit`: (1 - rho^2) / sqrt(N), the standard error of an ordinary correlation. `se_ratio` and
      `rmse_ratio` are those figures over it.
    - With `intervals`, `coverage` and `interval_width`; with `averaged_keys`, `averaged_validity`
      and `averaged_gap`; and with `on_error="record"`, `n_failed`.

    Attributes
    ----------
    n_replications : int
        How many samples were drawn for each population and sample size.
    seed : int
        As `random_state`, this gives the same study again.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> plan = {"sample_sizes": [60, 120], "n_replications": 20, "random_state": 0}
    >>> study = ik.simulate_validity(ik.ItemSelector(10), people, **plan)
    >>> study.summary()[["sample_size", "true_validity", "rmse"]].round(2)
       sample_size  true_validity  rmse
    0           60           0.37  0.13
    1          120           0.45  0.11
    >>> study.rows(60, replication=0).shape
    (60,)
    >>> figures = study.plot(), study.plot_estimates()
    """

    TITLE = "Validity study"
    PLOTTED = ("bias", "rmse")

    def _summarise(self, cell: Cell, moments: dict[Column, Moments]) -> Iterator[dict[str, Any]]:
        true = moments[TRUE].mean
        limit = (1 - true.value**2) / math.sqrt(cell.sample_size)
        for method in self._design.methods:
            estimate = moments[Column("estimate", method)]
            error = moments[Column("error", method)]
            row = with_errors(true_validity=true, estimate=estimate.mean, bias=error.mean)
            row |= with_errors(se=estimate.sd, error_sd=error.sd, rmse=error.rms) | {"limit": limit}
            row |= {f"{name}_ratio": row[name] / (limit or math.nan) for name in ("se", "rmse")}
            if self._design.averaged_keys:
                row |= with_errors(**{s.name: moments[s].mean for s in (AVERAGED, GAP)})
            row |= interval_figures(moments, method)
            yield {"method": method, **row, **self._failures(estimate)}

    def plot_estimates(self) -> "Figure":
        """Draw each estimate against its true validity, for the first replications.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        return plots.against_truth(self._kept)


def simulate_validity(
    builders: Builder | Mapping[str, Builder],
    X: Populations,
    y: VectorLike | MatrixLike | None = None,
    *,
    sample_sizes: Sequence[int],
    methods: Methods = ("auto",),
    n_replications: int = 1000,
    n_repeats: int | None = None,
    n_folds: int | None = None,
    test_size: float | None = None,
    truth: str = "undrawn",
    averaged_keys: bool = False,
    intervals: bool | float = False,
    on_error: str = "raise",
    random_state: RandomState = None,
    n_jobs: int | None = None,
    executor: "Executor | Client | None" = None,
    checkpoint: FilePath | None = None,
    progress: Progress = True,
    keep_records: bool | FilePath = True,
) -> ValidityStudy:
    """Draw samples, build a key on each, and set its estimated validity beside its true one.

    This is the design of Darlington's study. Every builder and method sees the same samples, and
    replication i depends only on the seed, the sample size and i. docs/simulating.md is a tutorial.

    Parameters
    ----------
    builders : builder, or mapping from names to builders
        A builder is an `ItemSelector`, an `OptionWeighter`, a scikit-learn regressor, or a function
        of `(X, y)` that returns a scorer, where `scorer(X)` gives each person's score.
    X : array or data frame of shape (n_people, n_items), Population, model, function or mapping
        The population. A model, such as a `synthetic.RatingModel`, makes new people for every
        replication; any object whose `sample(n_people, random_state)` returns a `Population` or
        `(X, y)` is one. A function is called once, with `random_state=`, to make either. A mapping,
        such as a `synthetic.Grid`, gives several by name, each of which may be an `(X, y)` pair.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, unless `X` brings its own. Each of several makes a population of its own,
        named after it.
    sample_sizes : list of int
        How many people to draw.
    methods : list of methods, or mapping from names to methods
        The estimates to compare. A method is a name from `estimate_validity`; in a mapping,
        settings such as `{"method": "kfold", "n_folds": 5}`; or a function of `(builder, X, y,
        rng)` that returns an estimate, or `(estimate, low, high)` if it has an interval.
    n_replications : int
        How many samples to draw for each population and sample size.
    n_repeats, n_folds : int, optional
        As in `estimate_validity`, for each method that takes them and has no setting of its own.
    test_size : float, optional
        Likewise, for "holdout".
    truth : {"undrawn", "population"}
        The true validity is taken among the people outside the sample or, as Darlington took it,
        among everyone. The people who built the key then flatter it. For a model, both are the
        same.
    averaged_keys : bool
        Whether to also record the true validity of Formula 1's three keys averaged, which
        Darlington assumes to be about the final key's.
    intervals : bool or float
        Whether to also record each `confidence_interval`, and summarise its coverage and width. A
        number is a confidence level in place of 0.95.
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
    ValidityStudy
        With `summary()`, `compare()`, `records`, `plot()` and `plot_estimates()`.

    Notes
    -----
    At least ten people must be left undrawn. Every interval comes from the default estimate, so a
    study with intervals takes as long as that does. With a built-in model the truth is exact. With
    your own builder or model it comes from 25 further people for each one in the sample, up to
    250,000, which is slower and adds under 2% to the RMSE. The same holds for a builder that has a
    codebook, forms or covariates, and for option weights on over 11 points or 6,000 options. The
    models of a grid use the same random numbers.

    Your functions get rows of the array or frame, and `y` as an array. scikit-learn takes longer to
    check a frame than to fit a small model, so pass it `np.asarray(X)`. A checkpoint knows a
    function by its bytecode and the values that it uses, so another minor version of Python makes
    another study. Create any model that a function changes inside that function. `on_error`,
    `n_jobs` and `executor` may change on resuming. A Dask worker is sent the population once, and
    any other executor with each task.

    References
    ----------
    Darlington's report on his three-subsample variant of cross-validation. docs/methods.md gives
    its Formula 1.

    Examples
    --------
    >>> import itemkey as ik
    >>> study = ik.simulate_validity(
    ...     ik.ItemSelector(20, "staged"),
    ...     ik.synthetic.interests(),
    ...     sample_sizes=[84],
    ...     methods=["apparent", "mosier"],
    ...     random_state=0,
    ... )
    >>> study.summary()[["method", "true_validity", "estimate", "bias"]].round(2)
         method  true_validity  estimate  bias
    0  apparent           0.43      0.80  0.38
    1    mosier           0.43      0.35 -0.08
    """
    named = name_methods(methods, n_repeats, n_folds, test_size)
    root = study_seed(random_state, checkpoint)
    design = ValidityDesign(
        named, truth, bool(averaged_keys), builders, X, y, sample_sizes, intervals, on_error, root
    )
    return ValidityStudy(
        design, n_replications, executor, checkpoint, progress, keep_records, n_jobs
    )
