"""`itemkey validate`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

import itemkey as ik

from .options import SAMPLE, Columns, Forms, Names, Reading, Results, given
from .publishing import check_results, publish
from .select import Selection
from .weigh import Method

WEIGHTING = Parameter(group=Group("Weighting options, in place of selecting items"))


def validate(
    data: Path,
    /,
    *,
    criterion: Annotated[str, Parameter(group=SAMPLE)],
    covariates: Names = None,
    subgroups: Names = None,
    reference: Names = None,
    selection_ratio: float | None = None,
    success: float | None = None,
    criterion_reliability: float | None = None,
    applicants: Path | None = None,
    groups: str | None = None,
    selection: Selection = Selection(),
    answers: Annotated[str | None, WEIGHTING] = None,
    weigh: Annotated[Method | None, WEIGHTING] = None,
    against: Annotated[Literal["rest", "criterion"] | None, WEIGHTING] = None,
    options: Annotated[str | None, WEIGHTING] = None,
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    results: Results = Results(),
    reading: Reading = Reading(),
) -> None:
    """Build a key, and give a technical report's figures from people whom it never saw.

    Parameters
    ----------
    data
        People's responses: CSV, Excel, SPSS, Stata, SAS or Parquet.
    criterion
        The column to predict.
    covariates
        Columns that the key must add to, such as an existing test.
    subgroups
        Columns whose groups are compared, such as sex.
    reference
        The group that others are compared with. By default the largest, or for the impact ratio
        the one with the highest pass rate.
    selection_ratio
        The share of people who would pass; 0.3 by default.
    success
        The least criterion that counts as a success. By default, about half succeed.
    criterion_reliability
        To correct for an unreliable criterion.
    applicants
        A file of an unselected pool's responses, to correct for restriction of range.
    groups
        A column of clusters, such as sites, whose people are not independent.
    answers
        The right answers: a file, or a string such as ACDDB.
    weigh
        How options are weighted, as for weigh's --method.
    against
        Whether people are judged by the other items, as is usual, or by the criterion. With -k,
        "rest" chooses a short form.
    options
        Every valid option, as in "A,B,C,D,E".
    """
    check_results(results, data, answers, applicants, reading.codebook, *columns.files)
    is_weighed = any([answers, weigh, options, reading.key_row, forms != Forms()])
    is_short_form = against == "rest" and selection != Selection() and not is_weighed
    is_weighed |= against is not None and not is_short_form
    if is_weighed and replace(selection, n_items=None) != Selection():
        raise ValueError("give the settings for selecting items or for weighting options, not both")

    from ..report.validating import validation_findings
    from .loading import DataFile
    from .scoring import read_for

    keep = [name for names in (covariates, subgroups, groups and [groups]) for name in names or ()]
    file = DataFile(data, reading, columns, criterion, keep)
    if is_weighed:
        sample = file.choices(answers, options, forms)
        settings = sample.settings | given(method=weigh, against=against, n_items=selection.n_items)
        builder = ik.OptionWeighter(answers=sample.answers, codebook=sample.codebook, **settings)
    else:
        sample = file.ratings()
        builder = selection.selector(sample, reading, against=against)
    arguments = given(
        covariates=covariates and sample.take(covariates),
        subgroups=subgroups and sample.take(subgroups, labelled=True),
        groups=groups and sample.take([groups]),
        reference=reference,
        selection_ratio=selection_ratio,
        success=success,
        criterion_reliability=criterion_reliability,
    )
    if applicants:
        key, alike = builder.fit(sample.X, sample.y).key_, replace(reading, key_row=None)
        arguments["applicants"] = read_for(key, applicants, alike)[1]
    found = ik.validate(builder, sample.X, sample.y, random_state=results.seed, **arguments)
    assert found.key is not None
    publish(found.key, validation_findings(found), sample.X, results)
