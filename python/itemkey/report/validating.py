"""What `validate` found."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from .._arguments import counted, listing, show
from ..analysis import plots
from .findings import Findings, Headline, Section, criterion_name, heading
from .methods import estimating, methods
from .scores import distribution

if TYPE_CHECKING:
    from ..validation.validate import Validation

TABLES = ("expectancy", "classification", "subgroups", "cleary", "corrected")
EXPECTANCY = "Expectancy table"


def validation_findings(found: "Validation") -> Findings:
    validity = found.validity
    notes = [
        f"Each of {validity.n_people:,} people was scored by a key built without them, and the "
        "tables rest on those scores. Limits are 95% intervals."
    ]
    if n_left_out := validity.n_left_out:
        notes.append(f"Left out for having no criterion or no answers: {counted(n_left_out)}.")
    names = "selection_ratio", "cut", "pass_rate", "success", "base_rate", "auc", "sd_ratio"
    facts = {name: getattr(found, name) for name in (*names, *TABLES)}
    facts |= {"criterion": found._criterion, "seed": validity.seed, "incremental": None}
    if gain := found.incremental:
        facts["incremental"] = {k: v for k, v in vars(gain).items() if k[0] != "_"}
        facts["incremental"]["interval"] = gain.confidence_interval()
    key = f"a key of {counted(len(found.key.items), 'item', 'items')}" if found.key else "scores"
    title = f"Validation of {key} against {criterion_name(found._criterion)}"
    headline = Headline(validity, "n_left_out", "method", is_learned=found._is_learned)
    tables, sections = list(_tables(found)), partial(_sections, found)
    return Findings(title, {"validity": headline}, notes, facts, tables, sections=sections)


def _sections(found: "Validation") -> Iterator[Section]:
    for section in _tables(found):
        is_charted = section.title == EXPECTANCY
        chart = plots.expectancy(found.expectancy, found.base_rate) if is_charted else None
        yield replace(section, figure=chart)
    if found.key and found._key_scores is not None:
        yield Section("The key", f"Its items are {listing(found.key.items, 200)}.")
        yield distribution(found._key_scores)
    yield methods(
        found._building,
        estimating(found.validity),
        "Other figures came from the standardised scores of the ten-fold cross-validation.",
        "Slopes and intercepts were compared by regression (Cleary, 1968)."
        * (found.cleary is not None),
        "Restriction of range was corrected by Thorndike's Case II (Sackett & Yang, 2000)."
        * bool(found.sd_ratio),
    )


def _passing(found: "Validation") -> str:
    if found.cut is None or found._key_scores is None:
        return f"The top {found.pass_rate:.0%} pass."
    # Printed with so many digits that, typed as a cut, it passes the very same people.
    scores, cut = found._key_scores, Decimal(repr(found.cut))
    failing = scores[scores < found.cut].max(initial=-math.inf)
    floors = (Context(digits, ROUND_FLOOR).plus(cut) for digits in range(4, 18))
    shown = next(floor for floor in floors if float(floor) > failing).normalize()
    return f"A score of {shown:f} or more passes, as {found.pass_rate:.0%} of these people do."


def _tables(found: "Validation") -> Iterator[Section]:
    cut = _passing(found)
    if gain := found.incremental:
        yield Section(
            "Gain over the covariates",
            f"What the key adds to the R squared of {listing(gain.covariates)}, among the "
            f"{gain.n_people:,} people who have them.",
            gain._display()[1].set_axis(pd.Index(["R squared"], name="figure")),
        )
    yield Section(
        EXPECTANCY,
        f"Success is a criterion of {show(found.success)} or more, which {found.base_rate:.0%} "
        "of everyone reached. People who tie stay together, so a band may not be an exact fifth.",
        found.expectancy.drop(columns=[] if found.auc is None else "mean_criterion"),
    )
    if found.classification is not None:
        yield Section(
            "Hits and misses",
            f"{cut} The AUC is the chance that a success outscores a failure, and the hit rate "
            "is the share of all decisions that are right. Sensitivity is the share of "
            "successes who pass, and specificity of failures who do not. The predictive "
            "values are the shares of right decisions among those who pass and who do not.",
            found.classification.rename(index=heading).rename(index={"auc": "AUC"}),
        )
    if found.subgroups is not None:
        table = found.subgroups
        yield Section(
            "Scores by subgroup",
            f"{cut} d is a group's mean score less another's, in SDs, and the impact ratio is "
            "its pass rate over another's. In each column, that other group is the one without "
            "limits. A small group has wide limits, so read them before its figure. These are "
            "statistics, not legal conclusions.",
            table.loc[:, :"impact_ratio_high"],
        )
        yield Section(
            "Prediction by subgroup",
            "The residual is how far a group's criterion lies above the regression line that "
            "all groups share: if it is positive, the score underrates that group. These "
            "validities are noisier than the headline, so they need not average to it.",
            table.loc[:, ["n", *table.loc[:, "validity":]]],
        )
        yield Section(
            "Slopes and intercepts",
            "Cleary's tests of whether one regression line serves every group. With small "
            "groups, a large p is weak evidence that it does.",
            found.cleary,
        )
    if found.corrected is not None:
        text = "A correction is an estimate under assumptions: quote the uncorrected figure too."
        if found.criterion_reliability:
            text += f" The criterion's reliability was given as {found.criterion_reliability:g}."
        if found.sd_ratio:
            text += (
                f" The scores' SD among these people is {found.sd_ratio:.2f} times that among "
                "the applicants. That correction assumes that people were selected on this "
                "score, and is usually too small if they were selected on something else."
            )
        yield Section("Corrected validity", text, found.corrected)
