import json
from pathlib import Path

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


def test_a_grid_of_models_matches_the_library(run):
    command = "simulate model:ratings --grid n_items=10,20 n-points=2,none validity=0.4 -k 3"
    command += " --builders top staged --sample-sizes 40 --estimates mosier --replications 9 --json"
    grid = ik.synthetic.RatingModel.grid(n_items=[10, 20], n_points=[2, None], validity=0.4)
    builders = {
        "top 3": ik.ItemSelector(3, "staged", n_stages=1),
        "staged 3": ik.ItemSelector(3, "staged"),
    }
    plan = {"sample_sizes": [40], "methods": ["mosier"], "n_replications": 9, "random_state": 0}
    study = ik.simulate_validity(builders, grid, **plan)
    printed = pd.DataFrame(json.loads(run(command)))
    assert printed["n_points"].tolist() == ["2", "2", "None", "None"] * 2
    assert_close(printed["rmse"], study.summary()["rmse"])
    paired = pd.DataFrame(json.loads(run(f"{command} --compare 'top 3' 'staged 3'")))
    assert_close(paired["bias_mcse"], study.compare("top 3", "staged 3")["bias_mcse"])


def test_two_models_of_a_grid_can_be_compared(run):
    command = "simulate model:ratings --grid n_items=8,9 --replications 3"
    assert run(f"{command} --compare n_items=8 n_items=9").startswith("n_items=8 less n_items=9")


def test_an_exam_model_is_studied_for_reliability_unless_it_is_given_its_criterion(run):
    assert "Reliability study" in run("simulate model:exam --replications 2")
    assert "Validity study" in run("simulate model:exam --criterion y --replications 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model:rating", "the models are model:ratings and model:exam"),
        ("model:ratings --grid items=3", "must be one of 'n_items'"),
        ("model:ratings --grid n_items", "as in n_items=50,200"),
        ("model:ratings --grid validity=0.5,2", "validity must be a number from 0 to 1"),
        ("model:ratings model:exam", "stands alone"),
        ("synthetic:interests --grid n_items=3", "alone take settings"),
        ("model:exam --compare guttman brogden", "--compare takes two of"),
    ],
)
def test_mistakes_in_a_model_are_one_clear_line(run, arguments, message):
    assert message in run.error(f"simulate {arguments}")


def test_replicate_leads_with_the_claims_and_sets_its_figures_beside_the_papers(run, monkeypatch):
    monkeypatch.setattr("itemkey.papers.N_POPULATIONS", 12)
    printed = run("replicate --plot claims.svg")
    lines = printed.splitlines()
    assert printed.index("Claudy's claims") < printed.index("Table 1")
    assert sum("Table" in line and "synthetic" in line for line in lines) == 4
    verdicts = {line[15:60]: line[:8].strip() for line in lines if line[12:13] == "%"}
    assert verdicts["Mosier's double cross-validation underestimat"] == "holds"
    assert verdicts["Biserial weights beat Guttman's overall, whic"] == "holds"
    assert verdicts["Formula 1's standard error is above Mosier's."] == "fails"
    cells = [line.split() for line in lines if line.startswith(("84 ", "168 "))][:4]
    assert_close([float(cell[2]) for cell in cells], [float(cell[4]) for cell in cells], 0.05)
    cells = [line.split() for line in lines if line.split()[1:3] == ["number", "right"]]
    assert len(cells) == 4
    assert_close([float(cell[3]) for cell in cells], [float(cell[5]) for cell in cells], 0.03)
    assert "Mosier" in Path("claims.svg").read_text()
