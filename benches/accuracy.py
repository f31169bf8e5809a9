"""The figures of docs/evidence.md: python -m benches.accuracy FOLDER [PART ...]

The parts are estimates, selection, weights and biodata.
FOLDER holds the public data sets that the page lists, as NAME.csv and NAME.key.csv.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor

import itemkey as ik
from tests.plain_reliability import find_testlets, gilmer_feldt, question_scores

INTERESTS = [
    "History",
    "Psychology",
    "Politics",
    "Mathematics",
    "Physics",
    "Biology",
    "Chemistry",
    "Reading",
]
KEYS = {
    "default": ik.ItemSelector(20),
    "top 50": ik.ItemSelector(50, "staged", n_stages=1),
    "staged 50": ik.ItemSelector(50, "staged"),
    "top 10": ik.ItemSelector(10, "staged", n_stages=1),
}
SELECTORS = {
    "most valid": ik.ItemSelector(20, "staged", n_stages=1),
    "three stages": ik.ItemSelector(20, "staged"),
    "most valid, validity weights": ik.ItemSelector(20, "staged", n_stages=1, weights="validity"),
    "shrunk": ik.ItemSelector(20),
    "shrunk, whole weights": ik.ItemSelector(20, weights="whole"),
    "shrunk, optimal weights": ik.ItemSelector(20, weights="optimal"),
    "shrunk, automatic length": ik.ItemSelector(),
    "shrunk, optimal, automatic": ik.ItemSelector(weights="optimal"),
}
TUNING = ["interests", "health", "age", "wellness", "Extraversion"]
"""The criteria that the defaults' constants were chosen on. The others were kept aside."""
SEED = 2027


def real_populations(folder):
    young = pd.read_csv(folder / "young_people.csv").select_dtypes("number").iloc[:, :135].dropna()
    bed = {"interests": (young.drop(columns=INTERESTS), young[INTERESTS].sum(axis=1))}
    spi, msq = pd.read_csv(folder / "spi.csv"), pd.read_csv(folder / "msq.csv")
    for name in ("health", "age", "wellness", "exer", "education", "smoke"):
        bed[name] = spi.filter(regex="^q_")[spi[name].notna()], spi[name].dropna()
    for name in ("Extraversion", "Neuroticism", "Lie"):
        bed[name] = msq.iloc[:, :75][msq[name].notna()], msq[name].dropna()
    return {name: (X.to_numpy(float), y.to_numpy(float)) for name, (X, y) in bed.items()}


def noise_populations(bed, size=40_000):
    """Real people's responses, drawn again and again, each time with a criterion of pure noise."""
    rng = np.random.default_rng(SEED)
    people = {name: rng.choice(bed[name][0], size) for name in ("exer", "Lie")}
    return {f"noise on {name}": (X, rng.normal(size=size)) for name, X in people.items()}


def role(populations):
    kinds = [populations.isin(TUNING), populations.astype(str).str.startswith("noise")]
    return np.select(kinds, ["tuning", "noise"], "kept aside")


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def estimates(folder, n_replications=600):
    bed = real_populations(folder)
    bed |= noise_populations(bed)
    plan = {"sample_sizes": [84, 168], "n_replications": n_replications, "random_state": SEED}
    study = ik.simulate_validity(KEYS, bed, intervals=True, **plan)
    methods = {name: {"method": name} for name in ("blend", "darlington", "mosier", "kfold")}
    methods["darlington, one split"] = {"method": "darlington", "n_repeats": 1}
    methods |= {name: {"method": name} for name in ("loo", "tukey")}
    aside = {name: population for name, population in bed.items() if name not in TUNING}
    others = ik.simulate_validity({"default": KEYS["default"]}, aside, methods=methods, **plan)

    cells = pd.concat([study.summary(), others.summary()], ignore_index=True)
    # The truth is itself a correlation among the undrawn, whose own error is not the estimate's.
    undrawn = [len(bed[name][1]) for name in cells["population"]] - cells["sample_size"]
    cells["RMSE"] = np.sqrt(cells["rmse_ratio"] ** 2 - cells["sample_size"] / undrawn)
    cells["absolute bias"], cells["data"] = cells["bias"].abs(), role(cells["population"])
    cells["key"] = np.where(cells["builder"] == "default", "default", "staged")
    figures, auto = ["RMSE", "absolute bias"], cells[cells["method"] == "auto"]
    default = cells[(cells["key"] == "default") & (cells["data"] != "tuning")]
    show(
        "Estimates of the default key",
        default.pivot_table(figures, ["data", "method"], "sample_size"),
    )
    show(
        "The default estimate",
        auto.pivot_table([*figures, "bias", "coverage"], ["data", "key"], "sample_size"),
    )
    show(
        "Its extreme cells", auto.groupby(["data", "key"])[["bias", "coverage"]].agg(["min", "max"])
    )
    noise = study.records[role(study.records["population"]) == "noise"]
    above_zero = (noise["low"] > 0).groupby([noise["builder"], noise["sample_size"]], observed=True)
    show("On noise, lower limits above zero", above_zero.mean().unstack())


def selection(folder, n_replications=300):
    bed = real_populations(folder)
    plan = {"sample_sizes": [168, 500], "n_replications": n_replications, "random_state": SEED}
    cells = ik.simulate_validity(SELECTORS, bed, methods=["apparent"], **plan).summary()
    means = cells.pivot_table("true_validity", "builder", role(cells["population"]), sort=False)
    each = cells.pivot_table("true_validity", "builder", ["population", "sample_size"], sort=False)
    show(
        "Validity among the undrawn",
        means.assign(worst_gain=(each - each.loc["most valid"]).min(axis=1)),
    )
    for name in list(SELECTORS)[-2:]:
        keys = (SELECTORS[name].fit(X[:n], y[:n]).key_ for X, y in bed.values() for n in (168, 500))
        print(f"{name}: a median of {np.median([len(key.items) for key in keys]):.0f} items")


def read_exam(folder, name):
    """Options from 1 with 0 for a blank, the right answers, and each item's question."""
    key = pd.read_csv(folder / f"{name}.key.csv", dtype={"item": str})
    table = np.vstack([key["key"], pd.read_csv(folder / f"{name}.csv")[key["item"]]])
    if isinstance(table[0, 0], str):
        table = (
            pd.factorize(pd.Series(table.ravel()).str.upper(), sort=True)[0].reshape(table.shape)
            + 1
        )
    blank = {"sat12": 8}.get(name, 0)
    table = np.nan_to_num(np.where(table == blank, 0, table).astype(float)).astype(int)
    questions = key["item"].str.split(".").str[0] if name == "czmatura" else key["item"]
    return table[1:][table[1:].any(axis=1)], table[0], pd.factorize(questions)[0]


def weights(folder, n_replications=500):
    """The people who were not drawn judge each key, with the testlets that they show."""
    rng, rows = np.random.default_rng(SEED), []
    for name in ("sat12", "iqitems", "czmatura", "psych101", "hci"):
        X, answers, questions = read_exam(folder, name)
        for _ in range(n_replications):
            drawn, held = np.split(
                rng.permutation(len(X)), [len(X) // 2 if name == "psych101" else 300]
            )
            # The parts of a question stay together, or the items aside would share their errors.
            places = rng.permutation(questions.max() + 1)[questions]
            is_used = places < np.sort(places)[min(2 * len(answers) // 3, 30)]
            new = X[held][:, is_used]
            is_right = X[held] == answers
            testlets = find_testlets(is_right[:, is_used] * 1.0)
            outside = is_right[:, ~is_used].sum(axis=1)
            baseline = None
            for method in ("number_right", "guttman", "biserial", "proportion", "shrunk"):
                weighter = ik.OptionWeighter(
                    method,
                    answers=answers[is_used],
                    blank=0,
                    options=range(1, X.max() + 1),
                    check=False,
                    blanks_are_omits=True,
                )
                scores = weighter.fit(X[drawn][:, is_used]).key_.item_scores(new).to_numpy()
                r = np.corrcoef(scores.sum(axis=1), outside)[0, 1]
                found = gilmer_feldt(question_scores(scores, testlets))
                baseline = baseline or found
                length = ik.effective_length(found, baseline)
                rows.append((name, method, length, r))
    frame = pd.DataFrame(rows, columns=["exam", "method", "effective length", "r with items aside"])
    show("Held-out option weights", frame.groupby("method", sort=False).mean(numeric_only=True))
    show("By exam", frame.pivot_table(index="method", columns="exam", sort=False))


def biodata_populations(folder):
    """Each kind of column, with its populations and the builders that can read it."""
    joint = partial(ik.OptionWeighter, against="criterion")
    usual = {"guttman": joint("guttman"), "joint": joint(), "joint, 10 items": joint(n_items=10)}
    selectors = {
        "selector": ik.ItemSelector(weights="optimal"),
        "selector, 10 items": ik.ItemSelector(10, weights="optimal"),
    }
    ratings = real_populations(folder)
    yield "ratings", ratings, usual | selectors
    words = np.array(["blank", *"ABCDEFG"])
    lettered = {
        name: (words[np.nan_to_num(X + 1).astype(int)], y) for name, (X, y) in ratings.items()
    }
    unordered = {name: clone(builder).set_params(blank="blank") for name, builder in usual.items()}
    yield "ratings as letters", lettered, unordered
    young = pd.read_csv(folder / "young_people.csv")
    text, names = young.select_dtypes(exclude="number"), ["Age", "Weight", "Cars", "Religion"]
    yield "text columns", {name: (text, young[name]) for name in names}, usual
    exam, key = pd.read_csv(folder / "czmatura.csv"), pd.read_csv(folder / "czmatura.key.csv")
    X, y = exam[key["item"]], exam["open_points"]
    as_words = X.map(lambda option: words[int(option)], na_action="ignore")
    yield "exam, no answers", {"open_points": (as_words, y)}, usual
    keyed = usual | {"number right": ik.OptionWeighter("number_right")}
    keyed = {name: clone(b).set_params(answers=key["key"].tolist()) for name, b in keyed.items()}
    yield "exam", {"open_points": (X, y)}, keyed


def biodata(folder, n_replications=100, n_boosted=10):
    def validities(builders, bed, n_replications):
        for name, (X, y) in bed.items():
            sizes = [size for size in (168, 500, 2000) if size + 200 <= len(y)]
            plan = {"sample_sizes": sizes, "n_replications": n_replications, "random_state": SEED}
            yield ik.simulate_validity(builders, {name: (X, y)}, methods=["apparent"], **plan)

    def report(title, studies):
        cells = pd.concat(study.summary() for study in studies)
        columns = [role(cells["population"]), "sample_size"]
        show(title, cells.pivot_table("true_validity", "builder", columns, sort=False))
        each = cells.pivot_table("true_validity", "builder", ["population", "sample_size"])
        show("The joint key's gain", (each.loc["joint"] - each).T.agg(["min", "max"]).T)

    for title, bed, builders in biodata_populations(folder):
        report(f"Validity among the undrawn: {title}", validities(builders, bed, n_replications))
        if title == "ratings":
            pair = {"boosting": HistGradientBoostingRegressor(), "joint": builders["joint"]}
            report("On fewer samples", validities(pair, bed, n_boosted))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimates, selection, weights, biodata)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
