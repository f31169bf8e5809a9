"""Darlington's study of Formula 1."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import synthetic
from ..builders.selector import ItemSelector
from ..studies.validity import simulate_validity
from .layout import figure, measured, note, table

N_REPLICATIONS = 10_000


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

NOTES = """Method 1 takes the 50 most valid items. Method 2 takes 50 in three stages, after
Darlington and Bishop: it is our reconstruction from one sentence. Each estimate rests on one split,
and as in the paper the true validity is taken in the whole population, the sample included.
The paper ran 50 replications a cell, so its own mean estimates err by about .01 to .02. The limit
is (1 - rho^2) / sqrt(N). The paper does not say whether its standard error is the SD of the
estimate or of its error, so both are shown. * The paper's .0647 contradicts its ratio: a validity
of .5643 makes the limit .0526, and the ratio 1.23. Its own limit is illegible in our copy."""


def tables(seed: int) -> Iterator[str]:
    study = simulate_validity(
        {"1": ItemSelector(50, "staged", n_stages=1), "2": ItemSelector(50, "staged", n_stages=3)},
        synthetic.interests(),
        methods=["darlington"],
        sample_sizes=[84, 168],
        n_replications=N_REPLICATIONS,
        n_repeats=1,
        truth="population",
        random_state=seed,
        keep_records=False,
    )
    found = {(r["sample_size"], r["builder"]): r for r in study.summary().to_dict("records")}
    means = [["N", "method", "true validity", "paper", "estimate", "paper", "difference", "paper"]]
    errors = [["N", "method", "limit", "paper", "SD of estimate", "SD of error", "paper"]]
    errors[0] += ["ratios", "paper"]
    for (size, method), paper in PUBLISHED.items():
        row = found[size, method]
        means.append([str(size), method])
        published = paper.true, paper.estimate, paper.estimate - paper.true
        for column, value in zip(("true_validity", "estimate", "bias"), published, strict=True):
            means[-1] += [measured(row, column, 4), figure(value, 4)]
        limits = [figure(row["limit"], 4), figure(paper.limit, 4) if paper.limit else "*"]
        spreads = [measured(row, "se", 4), measured(row, "error_sd", 4), f"{paper.se}"[1:]]
        ratios = [f"{row['se_ratio']:.2f}, {row['error_sd'] / row['limit']:.2f}", f"{paper.ratio}"]
        errors.append([str(size), method, *limits, *spreads, *ratios])
    ours = sum(row["bias"] for row in found.values()) / len(found)
    theirs = sum(paper.estimate - paper.true for paper in PUBLISHED.values()) / len(PUBLISHED)
    means.append(["mean", *[""] * 5, figure(ours, 4) + " " * 7, figure(theirs, 4)])

    basis = f"synthetic, {N_REPLICATIONS:,} replications a cell"
    yield table(f"Darlington, Table 1: the expected value of Formula 1 ({basis})", means)
    yield table(f"Darlington, Table 2: the standard error of Formula 1 ({basis})", errors)
    yield note(NOTES)
