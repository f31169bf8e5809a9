"""docs/evidence.md on `validate`: python -m benches.validation FOLDER [N_REPLICATIONS]

Each sample's figures are set beside those of its final key among the people who were not drawn.
FOLDER holds spi.csv, as for benches.accuracy.
"""

import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import itemkey as ik
from itemkey.validation.drift import has_drifted

SEED = 2027
BUILDERS = {
    "default": ik.ItemSelector(20),
    "biodata": ik.OptionWeighter(against="criterion", options=range(1, 7)),
}


def populations(folder, rng):
    """Responses, criterion, covariates and subgroup. Components overlap the items most."""
    spi = pd.read_csv(folder / "spi.csv").dropna(subset=["sex", "education"]).copy()
    spi["noise"] = rng.normal(size=len(spi))
    spi["smokes"] = (spi["smoke"] > 1).where(spi["smoke"].notna()).astype(float)
    for name in "wellness", "smokes", "p1edu", "age", "health", "noise":
        known = spi.dropna(subset=name)
        X = known.filter(regex="^q_").to_numpy(np.uint8)
        components = np.linalg.svd(X - X.mean(0), full_matrices=False)[0][:, :5]
        covariates = known[["sex", "education"]] if name in ("health", "p1edu") else components
        yield name, X, known[name].to_numpy(float), np.asarray(covariates), known["sex"].to_numpy()


def r_squared(y, *predictors):
    design = np.column_stack([np.ones(len(y)), *predictors])
    left = y - design @ np.linalg.lstsq(design, y)[0]
    return 1 - left.var() / y.var() * (len(y) - 1) / (len(y) - design.shape[1])


def plain_figures(scores, y, covariates, sex, found):
    """By the textbook, for a fixed key at the cuts that were stated."""
    scores, lowest, success = scores.round(10), found.expectancy["lowest_score"], found.success
    top, bottom, passed = scores >= lowest["top"], scores < lowest["fourth"], scores >= found.cut
    men, women = sex == 1, sex == 2
    within = scores - np.where(men, scores[men].mean(), scores[women].mean())
    rates = passed[men].mean(), passed[women].mean()
    figures = {
        "validity": np.corrcoef(scores, y)[0, 1],
        "gain in R squared": r_squared(y, covariates, scores) - r_squared(y, covariates),
        "success in the top fifth": (y[top] >= success).mean(),
        "success in the bottom fifth": (y[bottom] >= success).mean(),
        "d": (scores[men].mean() - scores[women].mean()) / within.std(),
        "pass rate": rates[0],
        "impact ratio": rates[0] / rates[1],
        "validity in a group": np.corrcoef(scores[men], y[men])[0, 1],
        "residual, in SDs": (y - np.polyval(np.polyfit(scores, y, 1), scores))[men].mean(),
    }
    if len(np.unique(y)) == 2:
        figures["AUC"] = roc_auc_score(y >= success, scores)
        figures["hit rate"] = (passed == (y >= success)).mean()
    return figures


def estimates(found):
    men = found.subgroups.loc[1]
    columns = "d", "pass_rate", "impact_ratio", "validity", "residual"
    return [
        (found.validity.estimate, *found.validity.confidence_interval()),
        (found.incremental.estimate, *found.incremental.confidence_interval()),
        *found.expectancy.loc[["top", "bottom"], "success_rate":"high"].to_numpy(),
        *(men[[name, f"{name}_low", f"{name}_high"]] for name in columns),
        *([] if found.auc is None else found.classification.to_numpy()[:2]),
    ]


def replicate(builder, X, y, covariates, sex, size, rng):
    drawn, rest = np.split(rng.permutation(len(y)), [size])
    given = {"covariates": covariates[drawn], "subgroups": sex[drawn], "reference": 2}
    found = ik.validate(builder, X[drawn], y[drawn], **given, random_state=rng)
    apparent, true = (
        plain_figures(found.key.score(X[p]), y[p], covariates[p], sex[p], found)
        for p in (drawn, rest)
    )
    true["gain in R squared"] = max(true["gain in R squared"], 0)
    for (name, truth), (estimate, low, high) in zip(true.items(), estimates(found), strict=True):
        yield name, apparent[name] - truth, estimate - truth, low <= truth <= high


def restricted(builder, X, y, size, rng):
    """The better half are hired, by a key from other people; the truth is among all applicants."""
    earlier, pool, rest = np.split(rng.permutation(len(y)), [400, 400 + 2 * size])
    standing = ik.ItemSelector(20).fit(X[earlier], y[earlier]).key_.score(X[pool])
    hired = pool[standing.argsort()[size:]]
    found = ik.validate(builder, X[hired], y[hired], applicants=X[pool], random_state=rng)
    truth = np.corrcoef(found.key.score(X[rest]), y[rest])[0, 1]
    for name, (estimate, low, high) in found.corrected.iterrows():
        yield f"among the hired: {name}", np.nan, estimate - truth, low <= truth <= high


def accuracy(folder, n_replications):
    rng, rows = np.random.default_rng(SEED), []
    for name, X, y, covariates, sex in populations(folder, rng):
        y = (y - y.mean()) / y.std()
        for label, builder in BUILDERS.items():
            for size in 150, 400:
                for _ in range(n_replications):
                    found = [*replicate(builder, X, y, covariates, sex, size, rng)]
                    if name in ("age", "health"):
                        found += restricted(builder, X, y, size, rng)
                    rows += [(name, label, size, *row) for row in found]
    columns = ["criterion", "builder", "size", "figure", "in-sample bias", "bias", "coverage"]
    cells = pd.DataFrame(rows, columns=columns).groupby(columns[:4], sort=False).mean()
    summary = cells.groupby(["builder", "figure"], sort=False).agg(["mean", "min", "max"])
    print(summary.round(3).to_string())
    return cells


def hired_by_the_key(folder, n_replications=100):
    """A key from 1,000 people hires among 1,500. The truth is among all who did not build it."""
    spi = pd.read_csv(folder / "spi.csv")
    rng = np.random.default_rng(0)
    rows = []
    for name in "health", "age", "exer", "wellness":
        known = spi.dropna(subset=name)
        X = known.filter(regex="^q_").to_numpy(np.uint8)
        y = known[name].to_numpy(float)
        for share_hired in np.repeat([0.3, 0.6], n_replications):
            earlier, rest = np.split(rng.permutation(len(y)), [1000])
            pool = rest[:1500]
            key = ik.ItemSelector(20).fit(X[earlier], y[earlier]).key_
            scores = key.score(X[pool])
            cut = np.quantile(scores, 1 - share_hired, method="lower")
            hired = pool[scores >= cut]
            found = ik.validate(key, X[hired], y[hired], cut=cut, applicants=X[pool])
            estimate, low, high = found.corrected.iloc[-1]
            truth = np.corrcoef(key.score(X[rest]), y[rest])[0, 1]
            rows.append((name, share_hired, estimate - truth, low <= truth <= high))
    table = pd.DataFrame(rows, columns=["criterion", "hired", "error", "covered"])
    summary = table.groupby(["criterion", "hired"], sort=False).agg(
        bias=("error", "mean"), sd=("error", "std"), coverage=("covered", "mean")
    )
    print(summary.round(3).to_string())


def false_drift(folder, n_replications):
    """How often a key of 20 items is said to have drifted, among people of the same population."""
    spi, rng = pd.read_csv(folder / "spi.csv").dropna(subset="health"), np.random.default_rng(SEED)
    X, y = spi.filter(regex="^q_").to_numpy(np.uint8), spi["health"].to_numpy()
    for size in 100, 400, 1500:
        flags = []
        for _ in range(n_replications):
            first, later = rng.choice(len(X), (2, size), replace=False)
            selector = ik.ItemSelector(20, scale=(1, 6), check=False).fit(X[first], y[first])
            found = ik.validate(selector.key_.with_norms(X[first]), X[later], y[later])
            flags.append([has_drifted(table).any() for table in (found.drift, found.item_drift)])
        scores, items = np.mean(flags, axis=0)
        print(f"{size} people a year: scores flagged in {scores:.1%}, some item in {items:.1%}")


def cost():
    for n_people, n_items in (150, 40), (400, 135), (4000, 135), (100_000, 135):
        people, rng = ik.synthetic.interests(n_people, n_items), np.random.default_rng(SEED)
        arguments = ik.ItemSelector(20), people.X, people.y
        covariates, sex = rng.normal(size=(n_people, 2)), rng.integers(2, size=n_people)
        applicants = ik.Dataset(people.X, subgroups=sex)
        more = {"covariates": covariates, "subgroups": sex, "applicants": applicants}
        calls = (ik.estimate_validity, {}), (ik.validate, {}), (ik.validate, more)
        alone, plain, full = (
            min(
                timeit.repeat(
                    partial(f, *arguments, **k, n_jobs=1, random_state=0),
                    timer=time.process_time,
                    number=1,
                    repeat=9,
                )
            )
            for f, k in calls
        )
        print(
            f"{n_people:,} x {n_items}: estimate_validity {1000 * alone:.1f} ms; validate "
            f"{plain / alone:.2f} times that, or {full / alone:.2f} with everything"
        )


if __name__ == "__main__":
    folder, n_replications = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200
    accuracy(folder, n_replications)
    hired_by_the_key(folder)
    false_drift(folder, n_replications)
    cost()
