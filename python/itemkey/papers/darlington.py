"""Darlington's study of Formula 1."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..builders.selector import ItemSelector
from ..studies.validity import simulate_validity
from ..synthetic.ratings import RatingModel
from .claims import Claim, Paper
from .layout import across_populations, figure, note, table

N_PEOPLE = 1555
N_SAMPLES = 50
"""Of each size, in one study."""
INVENTORY = {"validity": 0.59, "communality": 0.69, "response_style": 0.69}
"""benches/fitting.py fits these to his four mean true validities."""
SELECTORS = {
    "1": ItemSelector(50, "staged", n_stages=1),
    "2": ItemSelector(50, "staged", n_stages=3),
}

TOO_SMALL = [21, 42]
STUDIED = [84, 168]
FORESEEN = 275
"""He guessed at samples of 250 to 300."""

_ABOUT = 5
"""The points of leeway in a percentage. He called 63% "about 60%", and 29% "about 25%"."""

_CRITICAL_RATIO = 1.24
"""Of two SDs, by a chi-square test at 1%, for his 50 samples."""
_CRITICAL_T = 1.97
"""Two-sided, at 5%, for his 200 keys."""


class Published(NamedTuple):
    true: float
    estimate: float
    limit: float | None
    se: float
    ratio: float


PUBLISHED = {
    (84, "1"): Published(0.4821, 0.5133, 0.0837, 0.133, 1.59),
    (84, "2"): Published(0.5228, 0.5028, 0.0792, 0.129, 1.63),
    (168, "1"): Published(0.5138, 0.5089, 0.0567, 0.0657, 1.16),
    (168, "2"): Published(0.5643, 0.5457, None, 0.0647, 1.29),
}

NOTES = """In parentheses is the SD across populations. Method 1 takes the 50 most valid items.
Method 2 takes 50 in three stages, after Darlington and Bishop: it is our reconstruction from one
sentence, and it lacks the advantage that he found, so the model misses his true validities by up to
.04. Each estimate rests on one split, and as in the paper the true validity is taken in the whole
population, the sample included. The paper drew 50 samples of each size, so its own mean estimates
err by about .01 to .02. The limit is (1 - rho^2) / sqrt(N). The paper does not say whether its
standard error is the SD of the estimate or of its error, so both are shown; the ratios and claims
use the first, and "about" allows five points more. * The paper's .0647 contradicts its ratio: a
validity of .5643 makes the limit .0526, and the ratio 1.23. Its own limit is illegible in our
copy."""

_STUDY = ["population", "study"]


def rerun(seeds: list[int], n_studies: int) -> Paper:
    populations = {
        str(seed): RatingModel(random_state=seed, **INVENTORY).sample(N_PEOPLE, seed)  # type: ignore[arg-type]
        for seed in seeds
    }
    records = simulate_validity(
        SELECTORS,
        populations,
        methods=["darlington", "mosier"],
        sample_sizes=[*TOO_SMALL, *STUDIED, FORESEEN],
        n_replications=n_studies * N_SAMPLES,
        n_repeats=1,
        truth="population",
        random_state=seeds[0],
    ).records
    records = records.assign(
        study=records["replication"] // N_SAMPLES,
        error=records["estimate"] - records["true_validity"],
    )
    cells = _cells(records)
    return Paper(_claims(records, cells), _tables(cells))


def _cells(records: pd.DataFrame) -> pd.DataFrame:
    """What each study would have tabled."""
    groups = records.groupby(["method", "sample_size", "builder", *_STUDY], observed=True)
    cells = groups.agg(
        true=("true_validity", "mean"),
        estimate=("estimate", "mean"),
        bias=("error", "mean"),
        se=("estimate", "std"),
        error_sd=("error", "std"),
    )
    cells["limit"] = (1 - cells["true"] ** 2) / np.sqrt(cells.index.get_level_values("sample_size"))
    cells["ratio"] = cells["se"] / cells["limit"]
    return cells


def _claims(records: pd.DataFrame, cells: pd.DataFrame) -> list[Claim]:
    def mean(column: str, sizes: list[int], method: str = "darlington") -> "pd.Series[float]":
        return cells.loc[method].loc[sizes].groupby(_STUDY, observed=True)[column].mean()

    def within(percent: int, size: int) -> Claim:
        ratio = mean("ratio", [size])
        text = f"With {size} people its standard error is within about {percent}% of the limit."
        finding = f"It is {ratio.mean():.2f} times the limit"
        published = [paper.ratio for (n, _), paper in PUBLISHED.items() if n == size]
        if published:
            finding += f", where his was {np.mean(published):.2f}"
        return Claim(text, ratio <= 1 + (percent + _ABOUT) / 100, f"{finding}.")

    is_tabled = (records["method"] == "darlington") & records["sample_size"].isin(STUDIED)
    errors = records[is_tabled].groupby(_STUDY, observed=True)["error"]
    bias = errors.mean()
    mosier_bias = mean("bias", STUDIED, "mosier")
    mosier_ratio = mean("ratio", STUDIED, "mosier")
    least_ratio = (
        cells.loc["darlington"].loc[[STUDIED[0]]].groupby(_STUDY, observed=True)["ratio"].min()
    )
    small = {size: mean("error_sd", [size]) / mean("true", [size]) for size in TOO_SMALL}
    return [
        Claim(
            "Formula 1 is unbiased: a t test finds no error in the mean of 200 estimates.",
            (bias / errors.sem()).abs() < _CRITICAL_T,
            f"Its bias, with the SD across populations, is {across_populations(bias, 3)}.",
        ),
        Claim(
            f"With {STUDIED[0]} people its standard error is above the limit at the 1% level, "
            "under both methods.",
            least_ratio > _CRITICAL_RATIO,
            "",
        ),
        within(60, STUDIED[0]),
        within(25, STUDIED[1]),
        within(10, FORESEEN),
        *(
            Claim(
                f"With {size} people it has no meaning, which we take as errors of over half the "
                "validity.",
                share > 0.5,
                f"Their SD is {share.mean():.2f} of it.",
            )
            for size, share in small.items()
        ),
        Claim(
            "Mosier's double cross-validation underestimates the validity.",
            mosier_bias < 0,
            f"Its bias is {across_populations(mosier_bias, 3)}.",
        ),
        Claim(
            "Mosier's standard error is about the limit, which we take as within 15%.",
            mosier_ratio <= 1.15,
            f"It is {mosier_ratio.mean():.2f} times the limit.",
        ),
        Claim(
            "Formula 1's standard error is above Mosier's.",
            mean("se", STUDIED) > mean("se", STUDIED, "mosier"),
            f"It is {mean('ratio', STUDIED).mean():.2f} times the limit.",
        ),
    ]


def _tables(cells: pd.DataFrame) -> list[str]:
    means = [["N", "method", "true validity", "paper", "estimate", "paper", "difference", "paper"]]
    errors = [
        [
            "N",
            "method",
            "limit",
            "paper",
            "SD of estimate",
            "SD of error",
            "paper",
            "ratio",
            "paper",
        ]
    ]
    for (size, method), paper in PUBLISHED.items():
        studies = pd.DataFrame(cells.xs(("darlington", size, method)))
        ours = {column: across_populations(studies[column], 3) for column in studies.columns}
        means.append([str(size), method, ours["true"], figure(paper.true, 4)])
        means[-1] += [ours["estimate"], figure(paper.estimate, 4)]
        means[-1] += [ours["bias"], figure(paper.estimate - paper.true, 4)]
        errors.append([str(size), method, figure(studies["limit"].mean(), 4)])
        errors[-1] += [figure(paper.limit, 4) if paper.limit else "*"]
        errors[-1] += [ours["se"], ours["error_sd"], str(paper.se).lstrip("0")]
        errors[-1] += [across_populations(studies["ratio"], 2), str(paper.ratio)]
    return [
        table("Darlington, Table 1: the expected value of Formula 1 (synthetic)", means),
        table("Darlington, Table 2: the standard error of Formula 1 (synthetic)", errors),
        note(NOTES),
    ]
