"""`itemkey validate`"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import itemkey as ik

from .options import Columns, Common, Forms, Names, Reading, Results, given, usage_error
from .publishing import check_results, publish
from .quotas import Content
from .select import Selection
from .weigh import Method

FIGURES = Parameter(group=Group("Further figures", sort_key=0.4))


@Parameter(name="*", group=Group("Weighting options, in place of selecting items", sort_key=0.7))
@dataclass(frozen=True, kw_only=True)
class WeightingOptions:
    """
    Parameters
    ----------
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

    answers: str | None = None
    weigh: Method | None = None
    against: Literal["rest", "criterion"] | None = None
    options: str | None = None

    def weighter(self, n_items: int | None, forms: Forms) -> "ik.OptionWeighter":
        settings = given(method=self.weigh, against=self.against, n_items=n_items)
        return ik.OptionWeighter(equivalent_groups=forms.equivalent_groups, **settings)


def validate(
    data: Path,
    /,
    *,
    criterion: Common[str],
    key: Common[Path | None] = None,
    cut: Common[float | None] = None,
    subgroups: Common[Names] = None,
    applicants: Common[Path | None] = None,
    covariates: Annotated[Names, FIGURES] = None,
    reference: Annotated[Names, FIGURES] = None,
    selection_ratio: Annotated[float | None, FIGURES] = None,
    success: Annotated[float | None, FIGURES] = None,
    criterion_reliability: Annotated[float | None, FIGURES] = None,
    groups: Annotated[str | None, FIGURES] = None,
    key_scale: Annotated[str | None, FIGURES] = None,
    content: Content = Content(),
    selection: Selection = Selection(),
    weighting: WeightingOptions = WeightingOptions(),
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    results: Results = Results(),
    reading: Reading = Reading(),
) -> None:
    """Judge a key, or build one, and give a technical report's figures from people it never saw.

    Parameters
    ----------
    data
        People's responses: CSV, Excel, SPSS, Stata, SAS or Parquet.
    criterion
        The column to predict.
    key
        A finished key, to be judged as it is on people who did not build it. By default one is
        built. A table of signs needs --scale.
    key_scale
        Which of that key's scales to judge, if it has several.
    cut
        The lowest score that passes.
    covariates
        Columns that the key must add to, such as an existing test. As in select, items are chosen
        for what they add.
    subgroups
        Columns whose groups are compared, such as sex.
    reference
        The group that others are compared with. By default the largest, or for the impact ratio
        the one with the highest pass rate.
    selection_ratio
        In place of --cut, the share of people who would pass; 0.3 by default.
    success
        The least criterion that counts as a success. By default, about half succeed.
    criterion_reliability
        To correct for an unreliable criterion.
    applicants
        A file of an unselected pool's responses, which gives the pass rates, impact and drift, and
        corrects for restriction of range. If DATA has everyone who applied, name it here too.
    groups
        A column of clusters, such as sites, whose people are not independent.
    """
    inputs = [data, key, weighting.answers, applicants, reading.codebook, *columns.files]
    check_results(results, *inputs)
    is_weighed = _is_weighed(weighting, selection, reading, forms)
    if key:
        is_built = (weighting, content) != (WeightingOptions(), Content())
        is_built |= selection != Selection(scale=selection.scale)
        if is_built or columns.items or results.output or results.weights:
            raise usage_error("--key is judged as it is: leave out options that build or save one")
    elif key_scale:
        raise usage_error("--key-scale needs --key")
    elif is_weighed and replace(selection, n_items=None) != Selection():
        raise usage_error(
            "give the settings for selecting items or for weighting options, not both"
        )

    from ..validation.result import findings_of
    from .loading import listed, names, read
    from .scoring import load_key, with_design

    roles: dict[str, Any] = {
        "criterion": criterion,
        "covariates": names(covariates),
        "subgroups": names(subgroups),
        "groups": groups,
    }
    subject: ik.Key | ik.OptionWeighter | ik.ItemSelector
    if key:
        subject = with_design(load_key(key, reading, selection.scale), forms.form, forms.not_shown)
        subject = _normed_on_everyone(_one_scale(subject, key_scale, criterion))
        dataset = read(data, reading, columns, key=subject, **roles)
    else:
        declared = {
            "answers": weighting.answers,
            "options": listed(weighting.options) or None,
            "scale": selection.scale,
        }
        dataset = read(data, reading, columns, forms, **roles, **declared)
        if is_weighed:
            subject = weighting.weighter(selection.n_items, forms)
        else:
            subject = selection.selector(dataset, weighting.against)
            if weighting.against == "rest":  # A short form owes nothing to the covariates.
                subject.covariates = None
        subject.set_params(**content.settings(dataset))
    pool = None
    if applicants:
        final = subject if isinstance(subject, ik.Key) else subject.fit(dataset).key_
        pool = _applicants(applicants, replace(reading, key_row=None), final, roles["subgroups"])
    found = ik.validate(
        subject,
        dataset,
        cut=cut,
        selection_ratio=selection_ratio,
        reference=reference,
        success=success,
        criterion_reliability=criterion_reliability,
        applicants=pool,
        random_state=results.seed,
    )
    findings = findings_of(found)
    if key:
        findings.account.append(f"The key is {key}.")
    if pool and pool.source:
        findings.account.append(f"Read {len(pool):,} applicants from {pool.source.file}.")
    publish(None if key else found.key, findings, dataset, columns, results)


def _is_weighed(
    weighting: WeightingOptions, selection: Selection, reading: Reading, forms: Forms
) -> bool:
    """Whether the flags ask for options to be weighted, and not for items to be selected."""
    if weighting.answers or weighting.weigh or weighting.options:
        return True
    if reading.key_row or forms != Forms():
        return True
    is_short_form = weighting.against == "rest" and selection != Selection()
    return weighting.against is not None and not is_short_form


def _one_scale(key: "ik.Key", name: str | None, criterion: str) -> "ik.Key":
    from .._arguments import listing

    if name is None and len(key.scales) < 2:
        return key
    name = name or criterion
    if name not in key.scales:
        scales = listing(key.scales) or "none"
        raise usage_error(f"name one of the key's scales with --key-scale; it has {scales}")
    return key[name]


def _normed_on_everyone(key: "ik.Key") -> "ik.Key":
    """The reader would take the column of any norms by group for subgroups to compare."""
    scales = {
        name: replace(scale, layout=replace(scale.layout, group_norms=None))
        for name, scale in key.scale_set.by_name.items()
    }
    return ik.Key(scales)


def _applicants(
    path: Path, reading: Reading, key: "ik.Key", subgroups: list[str] | None
) -> "ik.Dataset":
    """With whichever of the subgroups' columns their file has."""
    from ..files.columns import match_columns
    from .loading import read

    pool = read(path, reading, key=key)
    assert pool.source is not None
    header = [*pool.source.items, *pool.source.unused]
    present = [name for name in match_columns(header, subgroups or ()) if name]
    return read(path, reading, key=key, subgroups=present) if present else pool
