"""What `validate` found, as text and as a page."""

import math
from collections.abc import Iterator
from decimal import ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._arguments import counted, listing, show
from ..estimates.gain import Incremental
from ..report.findings import Findings, Headline, criterion_name
from .background import Background
from .drift import SMALL_SHIFT, has_drifted, lacks_low_scores
from .sections import page_sections, tables

if TYPE_CHECKING:
    from .result import Validation

FIGURES = ("selection_ratio", "cut", "pass_rate", "success", "base_rate", "auc", "sd_ratio")
TABLES = (
    "expectancy",
    "classification",
    "subgroups",
    "cleary",
    "corrected",
    "cuts",
    "drift",
    "item_drift",
)
FOUR_FIFTHS = 0.8
"""The impact ratio under which the US Uniform Guidelines see evidence of adverse impact."""
NEARLY_ALL = 0.95
"""A pass rate so high that these people were probably hired by the cut."""
MANY_LEFT_OUT = 0.2
"""The share of people without a criterion from which they may be rejected applicants."""
SIGNIFICANT = 0.05
"""The p under which one of Cleary's tests is named among the findings."""
CUT_DIGITS = range(4, 18)
"""The significant digits that a cut may be printed with. Seventeen give any double exactly."""


def validation_findings(found: "Validation", about: Background) -> Findings:
    key = f"a key of {counted(len(found.key.items), 'item', 'items')}" if found.key else "scores"
    remark = "What to expect among new people."
    if about.applicants or _were_selected(found, about):
        remark = "What to expect among new people who were selected as these were."
    details = "n_left_out", "method"
    headline = Headline(found.validity, *details, is_learned=about.is_learned, remark=remark)
    return Findings(
        title=f"Validation of {key} against {criterion_name(about.criterion)}",
        headlines={"validity": headline},
        notes=[*_cut_notes(found, about), *_further_notes(found, about)],
        facts=_facts(found, about),
        tables=list(tables(found, about)),
        alerts=list(_alerts(found, about)),
        sections=lambda: page_sections(found, about),
        account=list(_account(found, about)),
    )


def _facts(found: "Validation", about: Background) -> dict[str, object]:
    facts = {name: getattr(found, name) for name in (*FIGURES, *TABLES)}
    facts["criterion"] = about.criterion
    facts["incremental"] = _gain_facts(found.incremental) if found.incremental else None
    facts["seed"] = None if found.validity.method == "external" else found.validity.seed
    return facts


def _gain_facts(gain: Incremental) -> dict[str, object]:
    public = {name: value for name, value in vars(gain).items() if not name.startswith("_")}
    return public | {"interval": gain.confidence_interval()}


def _cut_notes(found: "Validation", about: Background) -> Iterator[str]:
    whom = "these people"
    if about.applicants:
        whom = f"the {len(about.applicants.scores):,} applicants"
    if found.cut is None or found.cuts is None:
        yield f"The top {found.pass_rate:.0%} of {whom} pass."
        return
    cut = found.cut if found.selection_ratio is None else _typable(found.cut, about)
    yield f"A score of {show(cut)} or more passes, as {found.pass_rate:.0%} of {whom} do."
    at_cut = found.cuts.loc[found.cut]
    if 0 < at_cut["n"] < found.validity.n_people:
        yield (
            f"Of those who pass, {at_cut['success_rate']:.0%} succeed ({at_cut['low']:.0%} to "
            f"{at_cut['high']:.0%}), against {found.base_rate:.0%} of all who have a criterion."
        )
    may_be_hires = _were_selected(found, about) or _may_hold_applicants(found, about)
    if at_cut.get("impact_ratio", math.nan) >= FOUR_FIFTHS and not may_be_hires:
        yield f"{_impact(at_cut)}."


def _further_notes(found: "Validation", about: Background) -> Iterator[str]:
    gain = found.incremental
    if gain:
        yield f"The key adds {gain.estimate:.3f} to the R squared of {listing(gain.covariates)}."
    if found.corrected is not None:
        yield from _correction_note(found.corrected)
    if found.cleary is not None:
        yield from _cleary_notes(found.cleary, about)
    if found.drift is not None and not has_drifted(found.drift).iloc[-1]:
        yield f"{_shift(found.drift, about)}."


def _correction_note(corrected: pd.DataFrame) -> Iterator[str]:
    """The last row has every correction that was asked for."""
    estimate, low, high = corrected.iloc[-1]
    reasons = " and ".join(corrected.index.drop(["uncorrected", "both"], errors="ignore"))
    if not math.isnan(estimate):
        yield f"Corrected for {reasons}, the validity is {estimate:.3f} ({low:.3f} to {high:.3f})."


def _cleary_notes(cleary: pd.DataFrame, about: Background) -> Iterator[str]:
    variables = about.hired.subgroups
    for name in variables:
        tests = cleary if len(variables) == 1 else cleary.xs(name)
        differing = tests.index[tests["p"] < SIGNIFICANT]
        if len(differing):
            yield (
                f"One regression line may not serve every group in {show(name)}: their "
                f"{differing[0]} differ, with p under {SIGNIFICANT}."
            )


def _alerts(found: "Validation", about: Background) -> Iterator[str]:
    if about.is_norm_group:
        yield (
            "These are the very people on whom the key was normed. If they also built it, every "
            "figure here flatters it: validate it on new people."
        )
    if _were_selected(found, about):
        yield _selection_alert(about)
    if _may_hold_applicants(found, about):
        yield (
            f"The pass rates and impact leave out {counted(found.validity.n_left_out)} with no "
            "criterion or too few answers. If they applied and were not hired, give these same "
            "responses as the applicants."
        )
    if found.cuts is not None and "impact_ratio" in found.cuts:
        at_cut = found.cuts.loc[found.cut]
        if at_cut["impact_ratio"] < FOUR_FIFTHS:
            yield f"{_impact(at_cut)}. That is under four fifths: see its limits."
    if not lacks_low_scores(about.pool):  # Selection alone would move every mean.
        yield from _drift_alerts(found, about)


def _drift_alerts(found: "Validation", about: Background) -> Iterator[str]:
    if found.drift is not None and has_drifted(found.drift).iloc[-1]:
        yield f"{_shift(found.drift, about)}, so the norms may not suit them."
    if found.item_drift is not None:
        drifted = found.item_drift.index[has_drifted(found.item_drift)]
        if len(drifted):
            yield f"Items whose means have moved by over {SMALL_SHIFT} SD: {listing(drifted)}."


def _were_selected(found: "Validation", about: Background) -> bool:
    """Whether the people who give the pass rates seem to be only those who were hired."""
    return _nearly_all_pass(found, about) or lacks_low_scores(about.pool)


def _may_hold_applicants(found: "Validation", about: Background) -> bool:
    """Whether no applicants were given, though many of these people have no criterion."""
    n_left_out = found.validity.n_left_out
    share = n_left_out / (n_left_out + found.validity.n_people)
    return about.applicants is None and share >= MANY_LEFT_OUT


def _nearly_all_pass(found: "Validation", about: Background) -> bool:
    """People who are said to be applicants may face a lenient cut, but some of them would fail."""
    least = 1 if about.applicants else NEARLY_ALL
    return found.selection_ratio is None and found.pass_rate >= least


def _selection_alert(about: Background) -> str:
    consequence = (
        "If they were hired by this score, their pass rates, impact and drift say nothing about "
        "applicants, and their validity is too low: give the applicants too."
    )
    if about.applicants:
        consequence = (
            "If they are only those who were hired, the pass rates, impact, drift and corrected "
            "validity are all wrong: give everyone who applied."
        )
    if lacks_low_scores(about.pool):
        return (
            f"None of {about.pool_name} scores as low as many in the key's norms did. "
            f"{consequence} If not, they have drifted far from the norms."
        )
    return f"Nearly all of {about.pool_name} pass. {consequence}"


def _impact(at_cut: pd.Series | pd.DataFrame) -> str:
    group = f"{show(at_cut['group'])} in {show(at_cut['variable'])}"
    return f"At this cut the lowest impact ratio is {at_cut['impact_ratio']:.2f}, for {group}"


def _shift(drift: pd.DataFrame, about: Background) -> str:
    shift = drift["shift"].iloc[-1]
    whose = "The applicants'" if about.applicants else "These people's"
    side = "below" if shift < 0 else "above"
    return f"{whose} mean score is {abs(shift):.2f} SD {side} the norms' mean"


def _account(found: "Validation", about: Background) -> Iterator[str]:
    n_people = found.validity.n_people
    if about.is_learned:
        yield f"Each of {n_people:,} people was scored by a key built without them."
    else:
        yield f"{n_people:,} people have both a score and a criterion."
    if found.validity.n_left_out:
        left_out = counted(found.validity.n_left_out)
        yield f"Left out for having no criterion or too few answers: {left_out}."
    if about.n_blank_applicants:
        left_out = counted(about.n_blank_applicants, "applicant", "applicants")
        yield f"Left out for having too few answers: {left_out}."


def _typable(cut: float, about: Background) -> float:
    """With few digits, but so many that, typed as a cut, it passes the very same people."""
    scores = np.concatenate([about.hired.scores, about.pool.scores])
    highest_failing = scores[scores < cut].max(initial=-math.inf)
    for digits in CUT_DIGITS:
        rounded_down = float(Context(digits, ROUND_FLOOR).plus(Decimal(repr(cut))))
        if rounded_down > highest_failing:
            return rounded_down
    return cut
