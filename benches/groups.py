"""The figures of docs/evidence.md on forms and on DIF: python -m benches.groups FOLDER

FOLDER holds the public exams that the page lists, as NAME.csv and NAME.key.csv.

It also measures the refusal of a form at chance, which was designed on these exams. With 30 or more
people a form, that refused 1 sound pair of 1,800, and caught 99% of forms whose questions were
shuffled. With 10 people it refused 0.6% and caught 88%, and with 5 it refused 1.7% and caught 73%.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import itemkey as ik
from benches.accuracy import read_exam

from .accuracy import SEED, show

EXAMS = ["sat12", "iqitems", "czmatura", "hci", "psych101", "msatb"]
GROUPS = {"half an SD apart": (0.55, 0), "one SD apart": (1.1, 0), "unlike in spread": (0.5, 0.25)}
"""The log odds of being in the second group rise by so much with z, and with its square."""
MOST_PEOPLE = 3000


def cuts(X, answers, leaning, rng, n_cuts):
    """Random pairs of forms that share a third of the items, and who takes the second."""
    X, third = X.astype(float), len(answers) // 3
    for _ in range(n_cuts):
        items = rng.permutation(len(answers))
        full = rng.permutation(X)[:MOST_PEOPLE, items]
        right = (full == answers[items]).sum(axis=1)
        z = (right - right.mean()) / right.std()
        second = rng.uniform(size=len(z)) < expit(leaning[0] * z + leaning[1] * (z * z - 1))
        taken = full.copy()
        taken[second, :third] = taken[~second, -third:] = np.nan
        yield full, taken, answers[items], second


def forms(folder, n_cuts=50):
    rng, rows = np.random.default_rng(SEED), []
    for name, groups in product(EXAMS, GROUPS):
        X, key, _ = read_exam(folder, name)
        for full, taken, answers, second in cuts(X, key, GROUPS[groups], rng, n_cuts):
            for method in "number_right", "shrunk":
                options = {
                    item: np.unique(column[column > 0]) for item, column in enumerate(full.T)
                }
                settings = {"blank": 0, "not_shown": np.nan, "options": options, "check": False}
                settings["blanks_are_omits"] = True
                fitted = ik.OptionWeighter(method, answers=answers, **settings).fit(taken).key_
                whole, equated = fitted.score(full), fitted.score(taken)
                unit = np.sqrt((whole[second].var() + whole[~second].var()) / 2)
                gaps = [(s[second].mean() - s[~second].mean()) / unit for s in (whole, equated)]
                ratios = [s[second].std() / s[~second].std() for s in (whole, equated)]
                errors = gaps[1] - gaps[0], ratios[1] / ratios[0] - 1
                rows.append((groups, method, name, gaps[0], ratios[0], *errors))
    names = ["groups", "method", "exam", "gap", "SD ratio", "gap's error", "ratio's error"]
    found = pd.DataFrame(rows, columns=names).set_index(names[:3])
    rms = (found.iloc[:, 2:] ** 2).groupby(names[:2]).mean() ** 0.5
    show("Two forms against the whole exam: means", found.groupby(names[:2]).mean())
    show("Root mean squares", rms)
    show("Mean errors by exam", found.iloc[:, 2:].groupby("exam").mean())


def versions(folder, n_cuts=50):
    """How often a form is taken to be in another order, when it is not and when it is."""
    rng, rows = np.random.default_rng(SEED), []
    for name, groups, size in product(EXAMS, GROUPS, [5, 10, 30, 150]):
        X, key, _ = read_exam(folder, name)
        for full, taken, answers, second in cuts(X, key, GROUPS[groups], rng, n_cuts):
            people = np.r_[np.flatnonzero(second)[:size], np.flatnonzero(~second)[:size]]
            shuffled = np.where(second[:, None], rng.permutation(full, axis=1), full)
            for kind, cells in ("sound", taken), ("shuffled", shuffled):
                frame = pd.DataFrame(cells[people]).add_prefix("q").assign(form=second[people])
                data = ik.Dataset(frame, answers=answers, blank=0, form="form")
                is_refused = any(found.kind == "form_at_chance" for found in data.findings)
                rows.append((kind, groups, size, is_refused))
    found = pd.DataFrame(rows, columns=["forms", "groups", "people a form", "refused"])
    show("Refused", found.pivot_table("refused", ["forms", "groups"], "people a form"))


def dif(n_samples=200):
    """A synthetic exam of 20 items, whose first five are harder for a group that is also weaker."""
    rng, rows = np.random.default_rng(SEED), []
    for size, bias, _ in product([200, 1000], [0, 0.6, 1], range(n_samples)):
        focal = np.arange(2 * size) >= size
        ability = rng.normal(size=(2 * size, 1)) - 0.5 * focal[:, None]
        logits = rng.lognormal(0, 0.25, 20) * (ability - rng.normal(size=20))
        logits[focal, :5] -= bias
        X = np.where(rng.logistic(size=logits.shape) < logits, 1, 2)
        found = ik.analyze_items(X, [1] * 20, subgroups=focal, check=False).dif
        flagged = found["ets_class"].isin(["B", "C"]).to_numpy()
        rows.append((size, bias, flagged[:5].mean(), flagged[5:].mean()))
    found = pd.DataFrame(rows, columns=["people a group", "bias", "first five", "the others"])
    show("Items in class B or C", found.groupby(["people a group", "bias"]).mean())


if __name__ == "__main__":
    forms(Path(sys.argv[1]))
    versions(Path(sys.argv[1]))
    dif()
