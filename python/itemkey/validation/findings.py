"""What `validate` found, as text and as a page."""

import math
from collections.abc import Iterator
from decimal import ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._arguments import counted, listing, show
from ..report.findings import Findings, Headline, criterion_name
from .background import Background
from .drift import SMALL_SHIFT, has_drifted
from .sections import page_sections, tables

if TYPE_CHECKING:
    from .result import Validation

FIGURES = ("selection_ratio", "cut", "pass_rate", "success", "base_rate", "auc", "sd_ratio")
TABLES = ("expectancy", "classification", "subgroups", "cleary", "corrected", "cuts", "drift")
FOUR_FIFTHS = 0.8
"""The impact ratio under which the US Uniform Guidelines see evidence of adverse impact."""
NEARLY_ALL = 0.95
"""A pass rate so high that these people were probably hired by the cut."""


def validation_findings(found: "Validation", about: Background) -> Findings:
    facts = {name: getattr(found, name) for name in (*FIGURES, *TABLES, "item_drift")}
    facts |= {"criterion": about.criterion, "incremental": None}
    facts["seed"] = None if found.validity.method == "external" else found.validity.seed
    if gain := found.incremental:
        facts["incremental"] = {k: v for k, v in vars(gain).items() if k[0] != "_"}
        facts["incremental"]["interval"] = gain.confidence_interval()
    key = f"a key of {counted(len(found.key.items), 'item', 'items')}" if found.key else "scores"
    remark = "What to expect among new people"
    if about.applicants or _were_hired(found, about):
        remark += " who were selected as these were"
    details = "n_left_out", "method"
    headline = Headline(found.validity, *details, is_learned=about.is_learned, remark=f"{remark}.")
    return Findings(
        title=f"Validation of {key} against {criterion_name(about.criterion)}",
        headlines={"validity": headline},
        notes=list(_notes(found, about)),
        facts=facts,
        tables=list(tables(found, about)),
        alerts=list(_alerts(found, about)),
        sections=lambda: page_sections(found, about),
        account=list(_account(found, about)),
    )


def _notes(found: "Validation", about: Background) -> Iterator[str]:
    whom = "these people"
    if about.applicants:
        whom = f"the {len(about.applicants.scores):,} applicants"
    if found.cut is None or found.cuts is None:
        yield f"The top {found.pass_rate:.0%} of {whom} pass."
    else:
        cut = found.cut if found.selection_ratio is None else _typable(found.cut, about)
        yield f"A score of {show(cut)} or more passes, as {found.pass_rate:.0%} of {whom} do."
        at_cut = found.cuts.loc[found.cut]
        if 0 < at_cut["n"] < found.validity.n_people:
            yield (
                f"Of those who pass, {at_cut['success_rate']:.0%} succeed ({at_cut['low']:.0%} to "
                f"{at_cut['high']:.0%}), against {found.base_rate:.0%} of all who have a criterion."
            )
        if at_cut.get("impact_ratio", math.nan) >= FOUR_FIFTHS and not _were_hired(found, about):
            yield f"{_impact(at_cut)}."
    if gain := found.incremental:
        yield f"The key adds {gain.estimate:.3f} to the R squared of {listing(gain.covariates)}."
    if found.corrected is not None and not math.isnan((last := found.corrected.iloc[-1]).iloc[0]):
        reasons = _reasons(found.corrected.index)
        yield (
            f"Corrected for {reasons}, the validity is {last['estimate']:.3f} "
            f"({last['low']:.3f} to {last['high']:.3f})."
        )
    if found.drift is not None and not has_drifted(found.drift).iloc[-1]:
        yield f"{_shift(found.drift, about)}."


def _reasons(corrections: pd.Index) -> str:
    return " and ".join(corrections.drop(["uncorrected", "both"], errors="ignore"))


def _alerts(found: "Validation", about: Background) -> Iterator[str]:
    if about.is_norm_group:
        yield (
            "These are the very people on whom the key was normed. If they also built it, every "
            "figure here flatters it: validate it on new people."
        )
    if _were_hired(found, about):
        yield (
            "Nearly all of these people pass. If they were hired by this score, their pass rates, "
            "impact and drift say nothing about applicants, and their validity is too low: give "
            "the applicants too."
        )
    elif found.cuts is not None and "impact_ratio" in found.cuts:
        at_cut = found.cuts.loc[found.cut]
        if at_cut["impact_ratio"] < FOUR_FIFTHS:
            yield f"{_impact(at_cut)}. That is under four fifths: see its limits."
    if found.drift is not None and has_drifted(found.drift).iloc[-1]:
        yield f"{_shift(found.drift, about)}, so the norms may not suit them."
    if found.item_drift is not None and (drifted := has_drifted(found.item_drift)).any():
        items = listing(drifted.index[drifted])
        yield f"Items whose means have moved by over {SMALL_SHIFT} SD: {items}."


def _were_hired(found: "Validation", about: Background) -> bool:
    is_given = found.selection_ratio is None
    return is_given and not about.applicants and found.pass_rate >= NEARLY_ALL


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
    if n_left_out := found.validity.n_left_out:
        yield f"Left out for having no criterion or too few answers: {counted(n_left_out)}."
    if n_blank := about.n_blank_applicants:
        yield f"Left out for having too few answers: {counted(n_blank, 'applicant', 'applicants')}."


def _typable(cut: float, about: Background) -> float:
    """With few digits, but so many that, typed as a cut, it passes the very same people."""
    scores = np.concatenate([each.scores for each in (about.hired, about.applicants) if each])
    failing = scores[scores < cut].max(initial=-math.inf)
    floors = (Context(digits, ROUND_FLOOR).plus(Decimal(repr(cut))) for digits in range(4, 18))
    return next(float(floor) for floor in floors if float(floor) > failing)
