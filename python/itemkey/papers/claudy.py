"""Claudy's two studies of option weights."""

from collections.abc import Iterator

from .. import synthetic
from ..builders.weighter import OptionWeighter
from ..studies.reliability import simulate_reliability
from .layout import figure, measured, note, table

N_REPLICATIONS = 1000

WEIGHTERS = {
    "number right": OptionWeighter("number_right"),
    "guessing": OptionWeighter("formula"),
    "Guttman": OptionWeighter("guttman", omit="own"),
    "biserial": OptionWeighter("biserial", omit="own"),
    "proportion 25%": OptionWeighter("proportion", omit="own", upper=0.25),
    "proportion 50%": OptionWeighter("proportion", omit="own", upper=0.5),
}

COLUMNS = "calculation", "calculation_length", "cross_validation", "cross_validation_length"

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
"""For each test, the first few of `WEIGHTERS` by `COLUMNS`."""

NOTES = """Reliabilities are split-half, in the sample that gave the weights and in a second one.
Omits get their own weights, there are three iterations, and effective length comes from the mean
reliabilities. The paper drew one pair of samples, so its figures carry all their sampling error."""


def tables(seed: int) -> Iterator[str]:
    yield _table("Table 1", ["science"], 300, seed)
    yield _table("Table 2", ["biology", "chemistry", "physics"], 800, seed)
    yield note(NOTES)


def _table(title: str, tests: list[str], size: int, seed: int) -> str:
    heads = ["calculation", "paper", "length", "paper", "cross-valid.", "paper", "length", "paper"]
    rows = [["test", "weights", *heads]]
    for test in tests:
        study = simulate_reliability(
            dict(list(WEIGHTERS.items())[: len(PUBLISHED[test])]),
            synthetic.claudy(test),
            sample_sizes=[size],
            n_replications=N_REPLICATIONS,
            split="1-2-2-1",
            random_state=seed,
            keep_records=False,
        )
        for row, paper in zip(study.summary().to_dict("records"), PUBLISHED[test], strict=True):
            rows.append([test, row["builder"]])
            for column, digits, value in zip(COLUMNS, (4, 3, 4, 3), paper, strict=True):
                rows[-1] += [measured(row, column, digits), figure(value, 2)]
    basis = f"synthetic, N = {size}, {N_REPLICATIONS:,} replications"
    return table(f"Claudy, {title}: reliability and effective test length ({basis})", rows)
