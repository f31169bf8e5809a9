"""`itemkey weigh`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import itemkey as ik

from .options import (
    SAMPLE,
    Columns,
    Common,
    Estimate,
    Forms,
    Length,
    Names,
    OfMethod,
    OfResults,
    Options,
    Reading,
    Results,
    given,
    usage_error,
)
from .publishing import check_results, publish
from .quotas import Content

Method = Literal[
    "shrunk",
    "number_right",
    "formula",
    "guttman",
    "biserial",
    "brogden",
    "proportion",
    "vertical_percent",
    "horizontal_percent",
    "point_biserial",
]


def weigh(
    data: Path,
    /,
    *,
    answers: Common[str | None] = None,
    criterion: Common[str | None] = None,
    cut: OfResults[float | None] = None,
    options: Options = None,
    subgroups: Annotated[Names, Parameter(group=SAMPLE)] = None,
    method: OfMethod[Method | None] = None,
    against: OfMethod[Literal["rest", "criterion"] | None] = None,
    n_items: OfMethod[Length] = None,
    content: Content = Content(),
    omit: OfMethod[Literal["wrong", "own"] | None] = None,
    iterations: OfMethod[int | None] = None,
    upper: OfMethod[float | None] = None,
    monotone: OfMethod[Annotated[bool | None, Parameter(negative="--no-monotone")]] = None,
    no_testlets: OfMethod[bool] = False,
    estimate: OfMethod[Estimate | None] = None,
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    results: Results = Results(),
    reading: Reading = Reading(),
) -> None:
    """Give each answer option a weight, and estimate the key's reliability.

    Parameters
    ----------
    data
        People's answers: CSV, Excel, SPSS, Stata, SAS or Parquet.
    answers
        The right answers: a file, or a string such as ACDDB. Ratings have none.
    criterion
        A column against which to estimate validity too.
    cut
        The lowest score that passes, for the consistency of the decisions.
    options
        Every valid option, as in "A,B,C,D,E". By default, those that people chose.
    subgroups
        Columns whose groups are compared on each item, among people with like scores.
    method
        How options are weighted. By default, shrunk, or number_right if the codebook has points.
    against
        Whether people are judged by the other items, as is usual, or by the criterion, as for a
        biodata key.
    n_items
        Against the criterion, how many items to choose. By default, all are kept.
    omit
        Whether a blank is a typical wrong answer, the default, or gets its own weight.
    iterations
        How many times the rest scores are worked out anew; 3 by default.
    upper
        The share of people in the upper group, for the proportion and percent methods.
    monotone
        Whether right answers share the highest weight. By default they do, for the shrunk method.
    no_testlets
        Says that no question comes in parts. By default they are the codebook's, or are looked for.
    estimate
        How the validity is cross-validated. By default, auto.
    """
    check_results(results, data, answers, reading.codebook, *columns.files)
    if estimate and not criterion:
        raise usage_error("--estimate is for the validity, which needs --criterion")

    from .._arguments import listing
    from ..data.points import has_points
    from ..report.weighing import WeighterRun
    from .loading import listed, names, read

    settings = given(
        method=method,
        against=against,
        n_items=n_items,
        omit=omit,
        n_iter=iterations,
        upper=upper,
        monotone=monotone,
        testlets={} if no_testlets else None,
        equivalent_groups=forms.equivalent_groups,
    )
    weighter = ik.OptionWeighter(**settings)
    if criterion is None and weighter.needs_criterion():
        raise usage_error("weighting against a criterion needs --criterion")
    roles = {"criterion": criterion, "answers": answers, "subgroups": names(subgroups)}
    dataset = read(data, reading, columns, forms, options=listed(options) or None, **roles)
    weighter.set_params(**content.settings(dataset))
    if method is None and has_points(dataset.cells.declared.codebook):
        weighter.set_params(method="number_right")
    findings = WeighterRun(weighter, dataset, estimate or "auto", results.seed, cut).findings()
    is_exam = answers or reading.key_row
    unused = dataset.source.unused if dataset.source else None
    if is_exam and unused and not columns.items:
        findings.account.append(f"Left out for having no right answer: {listing(unused)}.")
    publish(weighter.key_, findings, dataset, columns, results)
