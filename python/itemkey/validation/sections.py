"""The tables of a validation, each with the words that explain it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._arguments import listing, show
from ..analysis import plots
from ..estimates.gain import Incremental
from ..keys.key import Key
from ..report.findings import Card, Section, with_wording
from ..report.key import alpha_note, blank_note, key_section
from ..report.methods import estimating
from ..report.references import methods
from ..report.scores import distribution
from ..report.tables import heading, text_table
from .background import Background
from .drift import SMALL_SHIFT, has_drifted

if TYPE_CHECKING:
    from .result import Validation

EXPECTANCY = "Expectancy table"
CUTS = "What each cut would do"
PASS_RATES = np.arange(1, 10) / 10
"""The cuts that come nearest to these are printed."""


def tables(found: "Validation", about: Background) -> Iterator[Section]:
    """For the terminal and the page alike."""
    if found.incremental:
        yield _gain(found.incremental)
    yield _expectancy(found, about)
    if found.cuts is not None:
        yield _cuts(found.cuts, found.cut, about)
    if found.classification is not None:
        yield _hits(found.classification)
    if found.subgroups is not None and found.cleary is not None:
        yield from _subgroups(found.subgroups, found.cleary, about)
    if found.corrected is not None:
        yield Section("Corrected validity", _corrections(found), found.corrected)
    if found.drift is not None:
        yield _norms(found.drift, about)
    if found.item_drift is not None:
        yield _items(found.item_drift, about)


def page_sections(found: "Validation", about: Background) -> Iterator[Section]:
    for section in tables(found, about):
        if section.title == EXPECTANCY:
            section = replace(section, figure=plots.expectancy(found.expectancy, found.base_rate))
        elif section.title == CUTS and found.cuts is not None:
            every = Card("Every cut", "", text_table(_named_cuts(found.cuts, about)))
            section = replace(section, figure=found.plot(), cards=[every])
        yield section
    if found.key:
        yield _key(found.key, about)
        whom = "applicants" if about.applicants else "people"
        yield distribution(about.pool.scores, whom=whom)
    yield methods(*_methods(found, about))


def _gain(gain: Incremental) -> Section:
    low, high = gain.confidence_interval()
    figures = {
        "gain": gain.estimate,
        "low": low,
        "high": high,
        "covariates_alone": gain.baseline,
        "partial_r": gain.partial_r,
    }
    return Section(
        "Gain over the covariates",
        f"What the key adds to the R squared of {listing(gain.covariates)}, among the "
        f"{gain.n_people:,} people who have them.",
        pd.DataFrame(figures, pd.Index(["R squared"], name="figure")),
    )


def _expectancy(found: "Validation", about: Background) -> Section:
    table = found.expectancy
    if found.auc is not None:  # With two outcomes, the success rate says the same.
        table = table.drop(columns="mean_criterion")
    if about.applicants:  # Their pass rates are in the table of cuts.
        table = table.drop(columns="pass_rate")
    return Section(
        EXPECTANCY,
        f"Success is a criterion of {show(found.success)} or more, which {found.base_rate:.0%} "
        f"of the {found.validity.n_people:,} people who have one reached. People who tie stay "
        "together, so a band may not be an exact fifth. All limits are 95% intervals.",
        table,
    )


def _hits(classification: pd.DataFrame) -> Section:
    return Section(
        "Hits and misses",
        "The AUC is the chance that a success outscores a failure, and the hit rate is the share "
        "of all decisions at the cut that are right. Sensitivity is the share of successes who "
        "pass, and specificity of failures who do not. The predictive values are the shares of "
        "right decisions among those who pass and who do not.",
        classification.rename(index=heading).rename(index={"auc": "AUC"}),
    )


def _norms(drift: pd.DataFrame, about: Background) -> Section:
    text = "Each mean's shift from the key's norms is in the norms' SDs."
    if about.applicants:
        text += " People who were selected score higher, so judge drift by the applicants."
    return Section("Scores beside the norms", text, drift.rename(columns={"sd": "SD"}))


def _key(key: Key, about: Background) -> Section:
    sentences = [blank_note(key), about.constraints]
    if not math.isnan(about.alpha):
        sentences.append(alpha_note(about.alpha, f" among {about.pool_name}"))
    return key_section(key, about.wording, " ".join(filter(None, sentences)), about.areas)


def _cuts(cuts: pd.DataFrame, in_use: float | None, about: Background) -> Section:
    nearest = [(cuts["pass_rate"] - rate).abs().idxmin() for rate in PASS_RATES]
    table = _named_cuts(cuts[cuts.index.isin([in_use, *nearest])], about)
    text = "The success rate is that of the n people who reach the cut and have a criterion."
    if about.applicants:
        text += (
            " The other figures are the applicants'. Below a cut that people were hired by, the "
            "success rate is unknown, or too high."
        )
    if "impact_ratio" in table:
        text += " The impact ratio is the lowest of any group that is not very small."
    return Section(CUTS, text, table.assign(note=np.where(table.index == in_use, "this cut", "")))


def _named_cuts(cuts: pd.DataFrame, about: Background) -> pd.DataFrame:
    if "variable" not in cuts or len(about.hired.subgroups) > 1:
        return cuts
    [name] = about.hired.subgroups
    return cuts.drop(columns="variable").rename(columns={"group": f"group in {show(name)}"})


def _subgroups(table: pd.DataFrame, cleary: pd.DataFrame, about: Background) -> Iterator[Section]:
    names = list(about.hired.subgroups)
    variables = " and by ".join(map(show, names))
    if len(names) == 1:
        table = table.rename_axis(f"group in {variables}")
    size = "n_applicants" if about.applicants else "n"
    impact = table.loc[:, [size, *table.loc[:, "d":"impact_ratio_high"]]]
    title = f"Scores by {variables}"
    if impact[size].any():
        yield Section(
            title,
            f"These figures are for {about.pool_name}, at the cut. d is a group's mean score less "
            "another's, in SDs, and the impact ratio is its pass rate over another's. In each "
            "column, that other group is the one without limits. A small group has wide limits, so "
            "read them before its figure. These are statistics, not legal conclusions.",
            impact[impact[size] > 0],
        )
    else:
        yield Section(title, "The applicants' groups are not known, and so nor is the impact.")
    text = (
        "The residual is how far a group's criterion lies above the regression line that all "
        "groups share: if it is positive, the score underrates that group."
    )
    if about.is_learned:
        text += " These validities are noisier than the headline, so they need not average to it."
    yield Section(
        f"Prediction by {variables}", text, table.loc[:, ["n", *table.loc[:, "validity":]]]
    )
    yield Section(
        "Slopes and intercepts",
        "Cleary's tests of whether one regression line serves every group. With small "
        "groups, a large p is weak evidence that it does.",
        cleary,
    )


def _corrections(found: "Validation") -> str:
    text = "A correction is an estimate under assumptions: quote the uncorrected figure too."
    if found.criterion_reliability:
        text += f" The criterion's reliability was given as {found.criterion_reliability:g}."
    if found.sd_ratio:
        text += (
            f" The scores' SD among these people is {found.sd_ratio:.2f} times that among "
            "the applicants. That correction assumes that people were selected on this "
            "score, and is usually too small if they were selected on something else. It also "
            "assumes that the criterion follows the same straight line below the cut, with the "
            "same scatter. If not, it can err either way, and its limits do not allow for that."
        )
    return text


def _items(drift: pd.DataFrame, about: Background) -> Section:
    text = f"Each item's mean points among {about.pool_name}."
    if drift["earlier_mean"].isna().all():
        text += (
            " This key does not hold the items' earlier means. To see which items have drifted, "
            "norm it again on the earlier responses."
        )
        table = with_wording(drift[["mean", "blank_rate"]], about.wording)
        return Section("Items now", text, table)
    text += (
        " The earlier mean is that of the people who normed or built the key, and the shift is in "
        f"SDs. An item has drifted if its whole interval lies beyond {SMALL_SHIFT}."
    )
    table = drift.assign(note=np.where(has_drifted(drift), "drifted", ""))
    return Section("Items then and now", text, with_wording(table, about.wording))


def _methods(found: "Validation", about: Background) -> Iterator[str]:
    if found.validity.method == "external":
        yield (
            "A finished key was applied as it stood. Its validity is Pearson's correlation of its "
            "scores with the criterion, with limits on the scale of Fisher's z."
        )
    else:
        yield about.building
        yield estimating(found.validity)
        yield "Other figures came from the standardised scores of the ten-fold cross-validation."
    if about.clusters:
        yield f"Limits allow for the clusters of {listing(about.clusters)}."
    if about.applicants:
        yield "Pass rates and any impact came from the applicants' scores on the final key."
    if found.cleary is not None:
        yield "Slopes and intercepts were compared by regression (Cleary, 1968)."
    if found.criterion_reliability:
        yield "The validity was divided by the root of the criterion's reliability."
    if found.sd_ratio:
        yield "Restriction of range was corrected by Thorndike's Case II (Sackett & Yang, 2000)."
