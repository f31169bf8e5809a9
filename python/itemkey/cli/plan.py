"""`itemkey plan`"""

import json as json_format
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import itemkey as ik

from .._output import atomic_write
from .options import (
    Columns,
    Common,
    Length,
    Names,
    OfMethod,
    OfResults,
    Output,
    Reading,
    Several,
    given,
)
from .publishing import check_outputs, check_plot
from .terminal import say

if TYPE_CHECKING:
    from ..planning.plan import SampleSizePlan

GOALS = {
    "interval_width": "an interval {:g} wide",
    "share_of_best": "{:.0%} of the validity of a very large sample",
    "validity": "a validity of {:g}",
}
LEGEND = """\
validity is the median true validity of a key built on so many people, and interval_width the
median width of its 95% interval. Four times in five, each should lie between its low and its
high."""


def plan(
    data: str,
    /,
    *,
    criterion: Common[str | None] = None,
    n_items: Length = None,
    sample_sizes: Several[int] = None,
    interval_width: Common[float] = 0.2,
    share_of_best: Common[float] = 0.9,
    validity: Common[float | None] = None,
    builder: OfMethod[str] = "shrunk",
    settings: OfMethod[Names] = None,
    replications: OfMethod[int] = 200,
    seed: OfMethod[int] = 0,
    output: Output = None,
    plot: OfResults[Path | None] = None,
    json: OfResults[bool] = False,
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Say how many people a key needs, from a pilot or from a model.

    Parameters
    ----------
    data
        A pilot's responses, or model:ratings.
    criterion
        The column to predict.
    n_items
        The key's length. By default, each sample chooses its own.
    sample_sizes
        By default, 100 to 3,200.
    interval_width
        The goal for the width of the validity's 95% interval.
    share_of_best
        The goal for the validity, as a share of what a very large sample would give.
    validity
        A goal for the validity itself.
    builder
        How to select: shrunk, top, staged, whole or optimal.
    settings
        The model's, as in n_items=80 validity=0.4. They are the arguments of RatingModel.
    replications
        How many keys to build at each size.
    seed
        Another seed draws other synthetic people.
    output
        Save the table as CSV.
    plot
        Save a plot of it, as PNG, SVG or PDF.
    json
        Print the results as JSON.
    """
    inputs = [data, reading.codebook, *columns.files]
    check_outputs(inputs, output=(output, ".csv"), plot=(plot, ""))
    check_plot(plot)

    from .._arguments import share
    from .designing import load_pilot, selectors

    goals = given(interval_width=interval_width, share_of_best=share_of_best, validity=validity)
    goals = {name: share(name, goal) for name, goal in goals.items()}
    pilot, source = load_pilot(data, settings, reading, columns, criterion)
    lengths = None if n_items is None else [n_items]
    [selector] = selectors([builder], lengths, reading.check).values()
    found = ik.plan_sample_size(
        selector,
        pilot,
        n_replications=replications,
        random_state=seed,
        **given(sample_sizes=sample_sizes),
    )
    needed = {name: _needed(found, name, goal) for name, goal in goals.items()}
    with ExitStack() as files:
        if output:
            ik.files.write_csv(found.table, files.enter_context(atomic_write(output)))
        if plot:
            found.plot().savefig(files.enter_context(atomic_write(plot)))
    if json:
        sizes = {name: size if isinstance(size, int) else None for name, size in needed.items()}
        record = {"table": found.table.to_dict("records"), "best": found.best, "needed": sizes}
        print(json_format.dumps(record, indent=2))
    else:
        answers = "\n".join(_answer(name, goals[name], size) for name, size in needed.items())
        say("\n\n".join(filter(None, [answers, repr(found), LEGEND, source])))


def _answer(name: str, goal: float, size: int | str) -> str:
    wish = GOALS[name].format(goal)
    answer = f"about {size:,} people" if isinstance(size, int) else size
    return f"For {wish}: {answer}."


def _needed(found: "SampleSizePlan", name: str, goal: float) -> int | str:
    """The number of people, or why there is none."""
    try:
        return found.needed(**{name: goal})
    except ik.InputError as error:
        return str(error)
