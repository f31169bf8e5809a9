"""`itemkey simulate`"""

import logging
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

import itemkey as ik

from .._extras import require
from .._output import atomic_write
from .options import (
    COMMON,
    RESULTS,
    Columns,
    Common,
    Forms,
    Options,
    Output,
    Reading,
    Several,
    given,
    usage_error,
)
from .publishing import check_outputs, check_plot
from .terminal import say

DESIGN = Group("Design", sort_key=0.5)
RUNNING = Group("Running", sort_key=1.5)
VALIDITY_SIZES = 84, 168
RELIABILITY_SIZES = (300,)
"""The default sample sizes."""
VALIDITY = """\
true_validity is the key's among new people, and bias is the estimate's mean error. se and error_sd
are the SDs of the estimate and of its error, and rmse is the typical error. limit is the se that a
fresh sample of this size would have, and the ratios compare se and rmse with it."""
RELIABILITY = """\
calculation is the reliability in the sample that gave the weights, and cross_validation that in a
second sample. The baseline is number right, which would match them on a test that was longer by
the factor in the length columns."""


def simulate(
    *data: str,
    criterion: Common[str | None] = None,
    answers: Annotated[list[str] | None, Parameter(group=COMMON, json_list=False)] = None,
    grid: Several[str] = None,
    options: Options = None,
    sample_sizes: Several[int] = None,
    builders: Several[str] = None,
    n_items: Annotated[Several[int], Parameter(alias="-k")] = None,
    estimates: Several[str] = None,
    replications: Annotated[int, Parameter(group=DESIGN)] = 1000,
    compare: Annotated[tuple[str, str] | None, Parameter(group=DESIGN)] = None,
    repeats: Annotated[int | None, Parameter(group=DESIGN)] = None,
    truth: Annotated[str | None, Parameter(group=DESIGN)] = None,
    averaged_keys: Annotated[bool, Parameter(group=DESIGN)] = False,
    intervals: Annotated[bool, Parameter(group=DESIGN)] = False,
    seed: Annotated[int, Parameter(group=DESIGN)] = 0,
    output: Annotated[Output, Parameter(group=RESULTS)] = None,
    records: Annotated[Path | None, Parameter(group=RESULTS)] = None,
    plot: Annotated[Path | None, Parameter(group=RESULTS)] = None,
    json: Annotated[bool, Parameter(group=RESULTS)] = False,
    checkpoint: Annotated[Path | None, Parameter(group=RUNNING)] = None,
    on_error: Annotated[str, Parameter(group=RUNNING)] = "raise",
    scheduler: Annotated[str | None, Parameter(group=RUNNING)] = None,
    threads: Annotated[int | None, Parameter(group=RUNNING)] = None,
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    reading: Reading = Reading(),
) -> None:
    """Draw many samples from a population, and see how keys and their estimates behave.

    With a criterion this studies validity, and with answers alone, reliability.

    Parameters
    ----------
    data
        One or more populations: files, or synthetic:interests, synthetic:science,
        synthetic:biology, synthetic:chemistry or synthetic:physics. Or one model, which makes new
        people for every sample: model:ratings or model:exam.
    criterion
        The column to predict. For model:exam, it is y.
    answers
        The right answers, once for all the files or once for each. Builders then weight options.
    grid
        The model's settings, as in n_items=50,200 validity=0.3,0.6 blank_rate=0.05. Those with
        several levels are crossed. They are the arguments of RatingModel and of ExamModel.
    options
        Every valid option, as in "A,B,C,D,E".
    sample_sizes
        By default, 84 and 168 for validity, and 300 for reliability.
    builders
        For selection: shrunk (the default), top, staged, whole or optimal. For weights, the
        methods of weigh.
    n_items
        Test lengths to cross with the selectors. By default, each sample chooses its own.
    estimates
        Estimates of validity, such as auto (the default), darlington, mosier, kfold or loo. Write
        kfold:5 for five folds, or holdout:0.3 to hold out that share.
    replications
        For each population, builder and sample size.
    compare
        Two builders, estimates or populations, whose paired differences to print in place of the
        summary.
    repeats
        The random splits that each estimate averages.
    truth
        Where a true validity is taken: among the undrawn (the default), or in the whole population.
    averaged_keys
        Also find the true validity of Formula 1's three keys averaged.
    intervals
        Also find the coverage and width of the 95% intervals.
    seed
        Another seed draws other samples.
    output
        Save the summary, with its Monte Carlo errors, as CSV.
    records
        Stream every replication to this Parquet file.
    plot
        Save a plot of the summary against the sample size, as PNG, SVG or PDF.
    json
        Print the summary as JSON.
    checkpoint
        A folder from which the same command resumes.
    on_error
        With record, count the replications that fail and go on.
    scheduler
        The address of a Dask cluster to run on.
    threads
        By default, every core; on a cluster, one for each task.
    """
    inputs = [*data, *(answers or []), reading.codebook, *columns.files]
    check_outputs(inputs, output=(output, ".csv"), records=(records, ""), plot=(plot, ""))
    check_plot(plot)
    dask = scheduler and require("distributed", "dask")

    from .._display import as_text
    from .designing import load_populations, methods, selectors, weighters

    named = {"criterion": criterion, "options": options}
    loaded = load_populations(data, answers, grid, reading, columns, forms, **named)
    if not loaded.are_exams:
        chosen = selectors(builders, n_items, reading.check)
    elif n_items:
        raise usage_error("--n-items is for selecting items, not for weighting options")
    else:
        chosen = weighters(builders, loaded.settings)
    validity = given(
        methods=estimates and methods(estimates),
        n_repeats=repeats,
        truth=truth,
        averaged_keys=averaged_keys or None,
    )
    if validity and not loaded.have_criteria:
        raise usage_error("--estimates, --repeats, --truth and --averaged-keys need --criterion")
    if compare:
        populations = loaded.populations if isinstance(loaded.populations, Mapping) else []
        _check_pair(compare, [list(chosen), estimates or [], list(populations)])
    usual_sizes = VALIDITY_SIZES if loaded.have_criteria else RELIABILITY_SIZES
    run: Any = ik.simulate_validity if loaded.have_criteria else ik.simulate_reliability
    if dask:
        logging.disable(logging.ERROR)  # It would log a lost scheduler at length.
    with dask.Client(scheduler) if dask else nullcontext() as client:
        study = run(
            chosen,
            loaded.populations,
            sample_sizes=sample_sizes or list(usual_sizes),
            n_replications=replications,
            intervals=intervals,
            on_error=on_error,
            random_state=seed,
            n_jobs=threads,
            executor=client,
            checkpoint=checkpoint,
            keep_records=records or bool(compare),
            **validity,
        )
    # A long study's figures are printed before any file has the chance to fail.
    table = study.compare(*compare) if compare else study.summary()
    if json:
        say(table.to_json(orient="records", indent=2, double_precision=15))
    else:
        legend = VALIDITY if loaded.have_criteria else RELIABILITY
        found = as_text(" less ".join(compare), table) if compare else str(study)
        say("\n\n".join([found, legend, *loaded.sources]))
    with ExitStack() as files:
        if output:
            ik.files.write_csv(table, files.enter_context(atomic_write(output)))
        if plot:
            study.plot().savefig(files.enter_context(atomic_write(plot)))


def _check_pair(pair: tuple[str, str], kinds: list[list[str]]) -> None:
    """Both names must be of one kind, or the study would run before its comparison failed."""
    from .._arguments import listing

    if not any(len({*pair} & {*names}) == 2 for names in kinds):
        known = listing(chain(*kinds), 30)
        raise usage_error(f"--compare takes two of the builders, estimates or populations: {known}")
