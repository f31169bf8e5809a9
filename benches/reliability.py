"""The reliability figures of docs/evidence.md: python -m benches.reliability FOLDER [PART ...]

The parts are parallel, topics, exams and short_forms. FOLDER is as for benches.accuracy.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import itemkey as ik
from benches.accuracy import SEED, read_exam, show
from tests.samples import ParallelExams, ParallelRatings

N_MODELS = 10
EXAMS = {
    "30 single items": partial(ParallelExams, [1] * 30),
    "8 single items": partial(ParallelExams, [1] * 8),
    "3 testlets of 4, and 8 single": partial(ParallelExams, [4] * 3 + [1] * 8),
    "the same, weaker": partial(ParallelExams, [4] * 3 + [1] * 8, shared=1),
    "3 topics of 10, r = .7": partial(ParallelExams, [1] * 30, n_topics=3, r=0.7),
}


def exam_weighter(model):
    return ik.OptionWeighter(answers=model.answers, options=[1, 2, 3, 4], check=False)


def against_truth(model, builder, n_people, n_samples, **settings):
    """The truth is the correlation between two sittings by new people."""
    sittings = model.sit(20_000, 2)
    for seed in range(n_samples):
        (X,) = model.sit(n_people)
        found = ik.estimate_reliability(builder, X, random_state=seed, **settings)
        truth = np.corrcoef([*map(builder.fit(X).key_.score, sittings)])[0, 1]
        low, high = found.confidence_interval()
        yield {"truth": truth, "bias": found.estimate - truth, "coverage": low <= truth <= high}


def parallel(folder, n_samples=40):
    scales = {
        "6 ratings, weighted": (6, ik.OptionWeighter(options=range(1, 6), check=False)),
        "3 of 5 ratings": (5, ik.ItemSelector(3, against="rest", check=False)),
        "6 of 60 ratings": (60, ik.ItemSelector(6, against="rest", check=False)),
    }
    rows = []
    for seed in range(SEED, SEED + N_MODELS):
        tests = {
            name: (model := make(seed=seed), exam_weighter(model), {})
            for name, make in EXAMS.items()
        }
        tests["the same, with content"] = (
            model,
            exam_weighter(model),
            {"content": model.question % 3},
        )
        tests |= {
            name: (ParallelRatings(n, seed), builder, {}) for name, (n, builder) in scales.items()
        }
        for name, (model, builder, settings) in tests.items():
            for size in (100, 300, 1000):
                samples = against_truth(model, builder, size, n_samples, **settings)
                rows += [{"test": name, "size": size, **row} for row in samples]
    table = pd.DataFrame(rows).pivot_table(index="test", columns="size", sort=False)
    show("The default estimate, against a parallel test", table)


def topics(folder, n_samples=100):
    """How often an exam without testlets is said to have some, and what that costs."""
    designs = [(10, 1, 1), (30, 1, 1), (80, 1, 1)]
    designs += [(*shape, r) for shape in [(20, 2), (30, 3), (40, 5), (30, 6)] for r in (0.7, 0.4)]
    rows = []
    for n_items, n_topics, r in designs:
        for size in (300, 3000):
            for seed in range(SEED, SEED + n_samples):
                model = ParallelExams([1] * n_items, n_topics=n_topics, r=r, seed=seed)
                (X,), weighter = model.sit(size), exam_weighter(model)
                found = ik.estimate_reliability(weighter, X, random_state=0)
                whole = ik.estimate_reliability(weighter.set_params(testlets={}), X, random_state=0)
                cost = found.estimate - whole.estimate
                rows.append((n_items, n_topics, r, size, bool(found.testlets), cost))
    frame = pd.DataFrame(rows, columns=["items", "topics", "r", "size", "cut up", "cost"])
    show("False testlets", frame.pivot_table(index=["items", "topics", "r"], columns="size"))


def exams(folder, n_samples=200):
    """Each exam's questions are dealt at random into two, which are then parallel tests."""
    rng, rows = np.random.default_rng(SEED), []
    for name in ("sat12", "iqitems", "czmatura", "psych101", "hci", "msatb"):
        X, answers, questions = read_exam(folder, name)
        for _ in range(n_samples):
            drawn, held = np.split(rng.permutation(len(X)), [min(len(X) // 2, 1000)])
            is_first = rng.permutation(questions.max() + 1)[questions] % 2 == 0
            scores, declared_scores, estimates = [], [], []
            for half in (is_first, ~is_first):
                weighter = ik.OptionWeighter(
                    answers=answers[half],
                    blank=0,
                    options=range(1, X.max() + 1),
                    check=False,
                    blanks_are_omits=True,
                )
                sample = X[drawn][:, half]
                scores.append(weighter.fit(sample).key_.score(X[held][:, half]))
                estimate = partial(ik.estimate_reliability, X=sample, random_state=0)
                declared = clone(weighter).set_params(testlets=questions[half])
                found = estimate(weighter), estimate(weighter, split="1-2-2-1")
                estimates.append([each.estimate for each in (*found, estimate(declared))])
                declared_scores.append(declared.fit(sample).key_.score(X[held][:, half]))
            default, by_halves, as_declared = np.sqrt(np.prod(estimates, axis=0))
            truth, declared_truth = (np.corrcoef(pair)[0, 1] for pair in (scores, declared_scores))
            rows.append(
                (name, truth, default - truth, by_halves - truth, as_declared - declared_truth)
            )
    frame = pd.DataFrame(rows, columns=["exam", "truth", "bias", "of 1-2-2-1", "as declared"])
    show("Half of a real exam, against the other", frame.groupby("exam", sort=False).mean())


def short_forms(folder, n_replications=500):
    pools = {
        "spi": pd.read_csv(folder / "spi.csv").filter(regex="^q_"),
        "msq": pd.read_csv(folder / "msq.csv").iloc[:, :75],
        "young_people": pd.read_csv(folder / "young_people.csv")
        .select_dtypes("number")
        .iloc[:, :135],
    }
    selectors = {f"{k} items": ik.ItemSelector(k, against="rest") for k in (3, 6, 12)}
    plan = {"sample_sizes": [60, 300], "n_replications": n_replications, "random_state": SEED}
    cells = ik.simulate_reliability(
        selectors, pools, split="items", intervals=True, **plan
    ).summary()
    figures = ["bias", "coverage", "interval_width"]
    show(
        "Short forms",
        cells.pivot_table(figures, ["population", "builder"], "sample_size", sort=False),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (parallel, topics, exams, short_forms)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
