import json

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close, choices, ratings


@pytest.fixture
def survey(run):
    X, y = ratings(200, 12)
    pd.DataFrame(X).add_prefix("q").assign(y=y).to_csv("survey.csv", index=False)
    return X, y


def test_a_validity_study_matches_the_library_and_saves_its_files(run, survey):
    command = "simulate survey.csv --criterion y --builders top staged -k 3 5 --sample-sizes 30 60"
    command += " --estimates darlington loo --repeats 1 --replications 20 --checkpoint work"
    command += " --truth population"
    printed = json.loads(
        run(f"{command} --json -o summary.csv --records all.parquet --plot bias.svg")
    )
    assert len(printed) == 16
    plan = {"sample_sizes": [30, 60], "methods": ["darlington", "loo"], "n_repeats": 1}
    study = ik.simulate_validity(
        ik.ItemSelector(5, "staged"),
        *survey,
        n_replications=20,
        truth="population",
        random_state=0,
        **plan,
    )
    assert_close(
        [row["rmse"] for row in printed if row["builder"] == "staged 5"], study.summary()["rmse"]
    )
    assert_close(pd.read_csv("summary.csv")["bias"], [row["bias"] for row in printed])
    assert len(pd.read_parquet("all.parquet")) == 16 * 20
    assert json.loads(run(f"{command} --json")) == printed


def test_answers_alone_make_a_reliability_study(run):
    X, answers, _ = choices(300)
    letters = np.array(["", *"ABCD"])
    pd.DataFrame(letters[X]).add_prefix("q").to_csv("exam.csv", index=False)
    command = f"simulate exam.csv --answers {''.join(letters[answers])} --builders biserial"
    (row,) = json.loads(run(f"{command} --sample-sizes 100 --replications 10 --json"))
    weighter = ik.OptionWeighter("biserial", answers=answers, blank=0)
    study = ik.simulate_reliability(
        weighter, X, sample_sizes=[100], n_replications=10, random_state=0
    )
    assert_close(row["cross_validation"], study.summary()["cross_validation"])


def test_intervals_folds_and_failures_match_the_library(run, survey):
    command = "simulate survey.csv --criterion y --builders top -k 3 --sample-sizes 60 --json"
    command += " --estimates kfold:5 holdout:0.3 --intervals --on-error record --replications 9"
    methods = {"kfold:5": {"method": "kfold", "n_folds": 5}}
    methods["holdout:0.3"] = {"method": "holdout", "test_size": 0.3}
    plan = {"sample_sizes": [60], "n_replications": 9, "intervals": True, "random_state": 0}
    selector = ik.ItemSelector(3, "staged", n_stages=1)
    study = ik.simulate_validity(selector, *survey, methods=methods, on_error="record", **plan)
    columns = ["rmse", "coverage", "interval_width", "n_failed"]
    assert_close(pd.DataFrame(json.loads(run(command)))[columns], study.summary()[columns])
    assert "coverage" in run("simulate synthetic:biology --replications 2 --intervals")


def test_synthetic_populations_are_crossed_and_labelled(run):
    printed = run("simulate synthetic:biology synthetic:physics --replications 5")
    assert "synthetic data" in printed
    assert printed.count("biserial") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give --criterion"),
        ("--criterion y --builders biserial", "--builders must be one of"),
        ("--criterion y -k 0", ": --n-items must be"),
        ("--criterion y --records survey.csv", "one of the inputs"),
        ("--criterion y --records all.csv", "not saved as .csv, but as .parquet"),
        ("--criterion y -o summary.xlsx", "summary.xlsx"),
        ("--criterion y --estimates loo:5", "only as in kfold:5"),
        ("--criterion y --sample-sizes 195", "or --truth=population"),
        ("--criterion y --sample-sizes 500", "has 200 usable people"),
        ("--criterion y --replications 0", ": --replications must be"),
    ],
)
def test_mistakes_are_one_clear_line(run, survey, arguments, message):
    assert message in run.error(f"simulate survey.csv {arguments}")


def test_replicate_sets_synthetic_figures_beside_the_papers(run, monkeypatch):
    monkeypatch.setattr("itemkey.papers.darlington.N_REPLICATIONS", 400)
    monkeypatch.setattr("itemkey.papers.claudy.N_REPLICATIONS", 30)
    lines = run("replicate").splitlines()
    assert sum("Table" in line and "synthetic" in line for line in lines) == 4
    cells = [line.split() for line in lines if line.startswith(("84 ", "168 "))][:4]
    assert_close([float(cell[2]) for cell in cells], [float(cell[4]) for cell in cells], 0.04)
    cells = [line.split() for line in lines if "number right" in line]
    assert_close([float(cell[3]) for cell in cells], [float(cell[5]) for cell in cells], 0.03)
