"""Claudy's two studies of option weights."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from .. import _core, synthetic
from ..builders.weighter import OptionWeighter
from ..studies.reliability import SAMPLES, simulate_reliability
from .claims import Claim, Paper
from .layout import across_populations, figure, note, table

FIRST_STUDY = "science"
SECOND_STUDY = ["biology", "chemistry", "physics"]
SIZES = {FIRST_STUDY: 300} | dict.fromkeys(SECOND_STUDY, 800)

_STABLE = 0.001
"""The change in reliability at which he stopped iterating."""

WEIGHTERS = {
    "number right": OptionWeighter("number_right"),
    "guessing": OptionWeighter("formula"),
    "Guttman": OptionWeighter("guttman", omit="own"),
    "biserial": OptionWeighter("biserial", omit="own"),
    "proportion 25%": OptionWeighter("proportion", omit="own", upper=0.25),
    "proportion 50%": OptionWeighter("proportion", omit="own", upper=0.5),
}

PUBLISHED = {
    "science": [
        (0.74, 1.00, 0.74, 1.00),
        (0.73, 0.94, 0.72, 0.92),
        (0.86, 2.16, 0.80, 1.38),
        (0.86, 2.20, 0.81, 1.55),
        (0.80, 1.36, 0.78, 1.28),
        (0.81, 1.44, 0.79, 1.36),
    ],
    "biology": [
        (0.63, 1.00, 0.63, 1.00),
        (0.63, 1.00, 0.63, 0.97),
        (0.70, 1.35, 0.66, 1.13),
        (0.69, 1.28, 0.68, 1.22),
    ],
    "chemistry": [
        (0.68, 1.00, 0.71, 1.00),
        (0.68, 1.01, 0.70, 0.96),
        (0.75, 1.40, 0.74, 1.16),
        (0.74, 1.38, 0.74, 1.19),
    ],
    "physics": [
        (0.62, 1.00, 0.59, 1.00),
        (0.62, 1.00, 0.56, 0.90),
        (0.71, 1.50, 0.65, 1.27),
        (0.68, 1.35, 0.66, 1.37),
    ],
}
"""For each test and the first few of `WEIGHTERS`: the reliability and the effective length in the
calculation sample, and then in the cross-validation sample."""

NOTES = """In parentheses is the SD across populations. Reliabilities are split-half, in the sample
that gave the weights and in a second one. The science test has three topics, which its halves share
evenly. Omits get their own weights, there are three iterations, and effective length comes from the
mean reliabilities. The paper drew one pair of samples, so its figures carry all their sampling
error. In the science test, weights lose about .03 less in cross-validation than his did."""


def topics(test: str) -> NDArray[np.intp] | None:
    settings = synthetic.EXAMS[test]
    return synthetic.ExamModel(**settings).topics if "n_topics" in settings else None


def rerun(seeds: list[int], n_studies: int) -> Paper:
    tests = {test: _reliabilities(test, seeds, n_studies) for test in PUBLISHED}
    tables = [_table("Table 1", tests, [FIRST_STUDY]), _table("Table 2", tests, SECOND_STUDY)]
    second = pd.concat({test: tests[test] for test in SECOND_STUDY}, names=["test"])
    claims = [*_first_claims(tests[FIRST_STUDY]), *_second_claims(second), *_trends(second)]
    return Paper(claims, [*tables, note(NOTES)])


def _reliabilities(test: str, seeds: list[int], n_studies: int) -> pd.DataFrame:
    """A row for each study, and a column for each sample and kind of weights."""
    weighters = dict(list(WEIGHTERS.items())[: len(PUBLISHED[test])])
    n_iter = 4 if test == FIRST_STUDY else 1
    for name in ("Guttman", "biserial"):
        weighters[f"{name} {n_iter}"] = clone(WEIGHTERS[name]).set_params(n_iter=n_iter)
    # His items were all discrete, so none is to be taken for part of another.
    weighters = {name: clone(each).set_params(testlets={}) for name, each in weighters.items()}
    # Each test has other items and people.
    offset = list(PUBLISHED).index(test)
    populations = {str(seed): synthetic.claudy(test, random_state=seed + offset) for seed in seeds}
    study = simulate_reliability(
        weighters,
        populations,
        sample_sizes=[SIZES[test]],
        n_replications=n_studies,
        content=topics(test),
        random_state=seeds[0],
    )
    records = study.records.astype({"builder": str, "population": str})
    return records.pivot(
        index=["population", "replication"], columns="builder", values=list(SAMPLES)
    )


def _by_sample(found: pd.DataFrame) -> list[pd.DataFrame]:
    return [pd.DataFrame(found[sample]) for sample in SAMPLES]


def _exceeds(text: str, gaps: "pd.Series[float]") -> Claim:
    """In a study of several tests, every one must show the gap."""
    held = gaps.groupby(["population", "replication"]).min() > 0
    if "test" not in gaps.index.names:
        return Claim(text, held, f"The gap averages {figure(gaps.mean(), 3)}.")
    each = [f"{figure(gaps.xs(test).mean(), 3)} in {test}" for test in SECOND_STUDY]
    return Claim(text, held, f"The gap averages {', '.join(each)}.")


def _first_claims(test: pd.DataFrame) -> list[Claim]:
    built, new = _by_sample(test)
    proportions = new[["proportion 25%", "proportion 50%"]]
    best = new[["Guttman", "biserial"]].min(axis=1)
    gain = pd.concat(
        [built[f"{name} 4"] - built[name] for name in ("Guttman", "biserial")], axis=1
    ).max(axis=1)
    return [
        _exceeds(
            "Study 1, in cross-validation: biserial weights beat Guttman's.",
            new["biserial"] - new["Guttman"],
        ),
        _exceeds("Study 1: both beat proportion weights.", best - proportions.max(axis=1)),
        _exceeds(
            "Study 1: proportion weights beat number right.",
            proportions.min(axis=1) - new["number right"],
        ),
        _exceeds(
            "Study 1: number right beats the correction for guessing.",
            new["number right"] - new["guessing"],
        ),
        Claim(
            "Study 1: a fourth iteration adds at most .001.",
            gain <= _STABLE,
            f"It adds {figure(gain.mean(), 4)}.",
        ),
    ]


def _second_claims(tests: pd.DataFrame) -> list[Claim]:
    built, new = _by_sample(tests)
    learned = new[["Guttman", "biserial"]].min(axis=1)
    lead = new["biserial"] - new["Guttman"]
    fixed = new[["number right", "guessing"]].max(axis=1)
    return [
        _exceeds(
            "Study 2, in all three tests: both kinds of weights beat number right and guessing.",
            learned - fixed,
        ),
        _exceeds(
            "In all three, Guttman's weights beat biserial ones in the calculation sample.",
            built["Guttman"] - built["biserial"],
        ),
        _exceeds(
            "In all three, biserial weights beat Guttman's in cross-validation: his main finding.",
            lead,
        ),
        _exceeds(
            "Biserial weights beat Guttman's overall, which we take as in the three tests' mean.",
            lead.groupby(["population", "replication"]).mean(),
        ),
    ]


def _trends(tests: pd.DataFrame) -> list[Claim]:
    """He calls them tendencies, so they are judged on the three tests' mean."""
    means = tests.groupby(["population", "replication"]).mean()
    change = {
        (sample, name): means[sample, name] - means[sample, f"{name} 1"]
        for sample in SAMPLES
        for name in ("Guttman", "biserial")
    }
    built = change["calculation", "Guttman"]
    new = change["cross_validation", "Guttman"]
    biserial = [change[sample, "biserial"] for sample in SAMPLES]
    finding = "From the first iteration to the third they change by {} and {}."
    return [
        Claim(
            "Iterating Guttman's weights raises the calculation reliability, and lowers the "
            "cross-validated one.",
            (built > 0) & (new < 0),
            finding.format(figure(built.mean(), 4), figure(new.mean(), 4)),
        ),
        Claim(
            "Iterating biserial weights lowers neither by more than .001.",
            pd.concat(biserial, axis=1).min(axis=1) >= -_STABLE,
            finding.format(*(figure(each.mean(), 4) for each in biserial)),
        ),
    ]


def _table(title: str, found: dict[str, pd.DataFrame], tests: list[str]) -> str:
    heads = ["calculation", "paper", "length", "paper", "cross-valid.", "paper", "length", "paper"]
    rows = [["test", "weights", *heads]]
    for test in tests:
        for name, paper in zip(WEIGHTERS, PUBLISHED[test], strict=False):
            rows.append([test, name])
            for sample, (reliability, length) in zip(SAMPLES, (paper[:2], paper[2:]), strict=True):
                ours = found[test][sample]
                our_length = _core.effective_length(ours[name].mean(), ours["number right"].mean())
                rows[-1] += [across_populations(ours[name], 3), figure(reliability, 2)]
                rows[-1] += [figure(our_length, 2), figure(length, 2)]
    basis = f"synthetic, N = {SIZES[tests[0]]}"
    return table(f"Claudy, {title}: reliability and effective test length ({basis})", rows)
