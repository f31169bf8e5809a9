"""The manual's figures on short forms, equating and decisions: python -m benches.forms FOLDER

FOLDER holds the public data sets, as NAME.csv with NAME.key.csv or NAME.items.csv.
"""

import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import itemkey as ik

from .accuracy import read_exam, show

SEED = 4106
EXAMS = ["psych101", "hci", "msatb"]
GOALS = ["alpha", "correlation", "balanced"]
PASS_RATES = [0.2, 0.5, 0.7, 0.9]
RISES = [0.1, 0.2]
"""In the share who get a leaked item right."""


def inventories(folder):
    """The answers, the Big Five's key, and how many people choose the items."""
    neo = pd.read_csv(folder / "neo_big5.csv")
    signs = {trait: neo.filter(like=trait).columns for trait in "NEOAC"}
    yield "neo_big5", neo, ik.Key.from_signs(signs, scale=(1, 5)), 250
    spi = pd.read_csv(folder / "spi.csv")
    signs = {}
    for trait, items in pd.read_csv(folder / "spi.items.csv").groupby("B5")["column"]:
        first_axis = np.linalg.eigh(spi[items].corr())[1][:, -1]
        signs[trait] = dict(zip(items, np.sign(first_axis), strict=True))
    yield "spi", spi, ik.Key.from_signs(signs, scale=(1, 6)), 300


def alpha(points):
    n_items = points.shape[1]
    return n_items / (n_items - 1) * (1 - points.var().sum() / points.sum(axis=1).var())


def short_forms(folder, n_items=6, n_samples=20):
    rng = np.random.default_rng(SEED)
    rows = []
    for (name, X, long, size), _ in product(inventories(folder), range(n_samples)):
        order = rng.permutation(len(X))
        used = X.iloc[order[:size]]
        new = X.iloc[order[size:]]
        points = {scale: long[scale].item_scores(new) for scale in long.scales}
        for goal in ["random", *GOALS]:
            if goal in GOALS:
                short = ik.shorten(long, used, n_items=n_items, goal=goal, random_state=rng)
            for scale, every in points.items():
                if goal in GOALS:
                    kept = every[short.key[scale].items]
                    stated = short.table.loc[scale, ["alpha", "r_with_long"]]
                else:
                    kept = every.sample(n_items, axis=1, random_state=rng)
                    stated = np.nan, np.nan
                r = kept.sum(axis=1).corr(every.sum(axis=1))
                rows.append((name, goal, alpha(kept), r, *stated))
    found = pd.DataFrame(rows, columns=["data", "goal", "alpha", "r", "stated alpha", "stated r"])
    show("Short forms, among new people", found.groupby(["data", "goal"], sort=False).mean())


def marked(folder, name):
    X, answers, _ = read_exam(folder, name)
    return pd.DataFrame(np.equal(X, answers).astype(int)).add_prefix("q")


def number_right(items):
    rows = [(item, mark, mark) for item in items for mark in (0, 1)]
    return ik.Key.from_frame(pd.DataFrame(rows, columns=["item", "response", "weight"]))


def leaked(X, item, rise, rng):
    """Enough of the wrong answers become right to raise the share right by `rise`."""
    learns = rng.uniform(size=len(X)) < rise / (1 - X[item].mean())
    return X.assign(**{item: X[item] | learns})


def two_years(X, size, gap, rng, n_samples):
    """One pair of forms, each half of which is common. Items on neither pick the abler class,
    so that it is not picked for its luck on the common items."""
    picking, rest = np.split(rng.permutation(X.columns), [len(X.columns) // 4])
    first, common, last = np.array_split(rest, 3)
    base = number_right([*first, *common])
    key = number_right([*common, *last])
    level = X[picking].sum(axis=1)
    chances = np.exp(gap * (level - level.mean()) / level.std())
    chances = (chances / chances.sum()).to_numpy()
    # The truth: on either form, the abler class has one mean.
    raw_mean = chances @ key.score(X)
    true_mean = chances @ base.score(X)
    sd = base.score(X).std()
    hardest = X[common].mean().idxmin()
    rows = []
    for _ in range(n_samples):
        old = X.iloc[rng.choice(len(X), size)]
        new = X.iloc[rng.choice(len(X), size, p=chances)]
        sound = equating(key, base, new, old)
        row = {"refused": sound is None}
        if sound:
            row["miss"] = (sound.convert(raw_mean) - true_mean) / sd
            row["stated"] = sound.error_at(true_mean) / sd
            row["flagged"] = bool(sound.drifted)
        for rise in RISES:
            spoiled = equating(key, base, leaked(new, hardest, rise, rng), old)
            row[f"{rise} found"] = bool(spoiled and hardest in spoiled.drifted)
        rows.append(row)
    found = pd.DataFrame(rows).astype(float)
    return {
        "SDs apart": (true_mean - base.score(X).mean()) / sd,
        **found.mean(),
        "real": found["miss"].std(),
        "bias's size": abs(found["miss"].mean()),
    }


def equating(key, base, new, old):
    try:
        return key.equated_to(base, new, old).equating
    except ik.InputError:
        return None


def equatings(folder, n_pairs=8, n_samples=25):
    """`real` is the miss's SD over samples of people, and a bias is one pair's mean miss."""
    rng = np.random.default_rng(SEED)
    rows = {}
    for name, size, gap in product(EXAMS, [200, 1000], [0, 0.6]):
        X = marked(folder, name)
        pairs = pd.DataFrame(two_years(X, size, gap, rng, n_samples) for _ in range(n_pairs))
        rows[size, gap, name] = pairs.mean()
    found = pd.DataFrame(rows).T.rename_axis(["people", "gap", "exam"]).sort_index()
    found["stated over real"] = found["stated"] / found["real"]
    show("Equating, in SDs of the base test", found)


def decisions(folder, n_splits=20):
    """Halves that are matched for difficulty stand for parallel tests."""
    rng = np.random.default_rng(SEED)
    rows = []
    for name in [*EXAMS, "sat12"]:
        X = marked(folder, name)
        pairs = X.mean().sort_values().index.to_numpy().reshape(-1, 2)
        for _, pass_rate in product(range(n_splits), PASS_RATES):
            halves = list(map(number_right, rng.permuted(pairs, axis=1).T))
            scores = np.array([half.score(X) for half in halves])
            cut = np.quantile(scores, 1 - pass_rate)
            stated = np.mean([ik.reliability(h, X, cut=cut).decision_consistency for h in halves])
            error = stated - np.mean(np.equal(*(scores >= cut)))
            rows.append((name, error, abs(error)))
    found = pd.DataFrame(rows, columns=["exam", "error", "size"])
    show("Decision consistency, less the real one", found.groupby("exam").agg(["mean", "max"]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", ik.InputWarning)
    for part in short_forms, equatings, decisions:
        part(Path(sys.argv[1]))
