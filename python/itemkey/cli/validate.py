"""`itemkey validate`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

import itemkey as ik

from .options import Columns, Common, Forms, Names, Reading, Results, given
from .publishing import check_results, publish
from .select import Selection
from .weigh import Method

FIGURES = Parameter(group=Group("Further figures", sort_key=0.5))
WEIGHTING = Parameter(group=Group("Weighting options, in place of selecting items", sort_key=0.7))


def validate(
    data: Path,
    /,
    *,
    criterion: Common[str],
    subgroups: Common[Names] = None,
    applicants: Common[Path | None] = None,
    covariates: Annotated[Names, FIGURES] = None,
    reference: Annotated[Names, FIGURES] = None,
    selection_ratio: Annotated[float | None, FIGURES] = None,
    success: Annotated[float | None, FIGURES] = None,
    criterion_reliability: Annotated[float | None, FIGURES] = None,
    groups: Annotated[str | None, FIGURES] = None,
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
        Columns that the key must add to, such as an existing test. As in select, items are chosen
        for what they add.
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
    from .loading import listed, names, read

    roles = {"criterion": criterion, "covariates": names(covariates), "groups": groups}
    said = {"answers": answers, "options": listed(options) or None, "scale": selection.scale}
    dataset = read(data, reading, columns, forms, subgroups=names(subgroups), **roles, **said)
    builder: ik.OptionWeighter | ik.ItemSelector
    if is_weighed:
        settings = given(method=weigh, against=against, n_items=selection.n_items)
        builder = ik.OptionWeighter(equivalent_groups=forms.equivalent_groups, **settings)
    else:
        builder = selection.selector(dataset, against)
        if is_short_form:  # Its items owe nothing to the criterion, and so none to covariates.
            builder.covariates = None
    arguments = given(
        reference=reference,
        selection_ratio=selection_ratio,
        success=success,
        criterion_reliability=criterion_reliability,
    )
    if applicants:
        key = builder.fit(dataset).key_
        arguments["applicants"] = read(applicants, replace(reading, key_row=None), key=key)
    found = ik.validate(builder, dataset, random_state=results.seed, **arguments)
    assert found.key is not None
    publish(found.key, validation_findings(found), dataset, results)
