import json

import pandas as pd
import pytest

import itemkey as ik

from .data import WEIGH, exam, read, survey

VALIDATE = "validate survey.csv --id id --criterion y -k 3"


def test_the_command_gives_the_librarys_figures(run):
    frame = survey()
    X = frame.drop(columns="y")
    X[:100].to_csv("applicants.csv")
    people = {
        "sex": ["<f>", "men"] * 60,
        "level": [1, 2, 3, 4, 5, None] * 20,
        "site": [*range(40)] * 3,
    }
    frame.assign(**people).to_csv("survey.csv")
    options = "--covariates level --subgroups sex --groups site --applicants applicants.csv"
    command = f"{VALIDATE} {options} --criterion-reliability 0.8 --selection-ratio 0.5"
    printed = json.loads(run(f"{command} --json -o key.json --report page.html"))
    roles = {"covariates": {"level": people["level"]}, "subgroups": people["sex"]}
    found = ik.validate(
        ik.ItemSelector(3, covariates="level"),
        ik.Dataset(X, frame["y"], groups=people["site"], **roles),
        applicants=X[:100],
        criterion_reliability=0.8,
        selection_ratio=0.5,
    )
    assert ik.Key.load("key.json") == found.key
    assert printed["incremental"]["estimate"] == pytest.approx(found.incremental.estimate)
    for name, index in ("subgroups", "group"), ("corrected", "correction"), ("expectancy", "fifth"):
        table = pd.DataFrame(printed[name]).set_index(index)
        pd.testing.assert_frame_equal(table, getattr(found, name))
    both = "{:.3f} ({:.3f} to {:.3f})".format(*found.corrected.loc["both"])
    assert both in run(command)
    assert both in read("page.html")
    assert "<td>&lt;f&gt;</td>" in read("page.html")


def test_a_test_with_right_answers_and_two_outcomes(run):
    frame, _ = exam()
    frame.assign(y=(frame["y"] > 0).map({True: "Yes", False: "No"})).to_csv("exam.csv")
    command = WEIGH.replace("weigh", "validate") + " --criterion y --positive Yes"
    assert "Apparent validity" in run(command)
    printed = run(f"{command} --weigh number_right")
    assert "AUC" in printed
    assert "Apparent validity" not in printed
    assert "not both" in run.error(f"{command} --stages 2")
    assert "key of 3 items" in run(f"{command} --against criterion -k 3")


def test_subgroups_go_by_their_value_labels(run):
    frame = survey().astype(float).assign(sex=[1, 2] * 60)
    labels = {"sex": {1: "Women", 2: "Men"}}
    pytest.importorskip("pyreadstat").write_sav(frame, "s.sav", variable_value_labels=labels)
    found = json.loads(run("validate s.sav --criterion y --subgroups SEX --reference men --json"))
    assert [(row["group"], row["d"] == 0) for row in found["subgroups"]] == [
        ("Men", True),
        ("Women", False),
    ]


def test_weigh_compares_subgroups_on_each_item(run):
    frame, answers = exam()
    frame.assign(sex=["f", "m"] * 75).to_csv("exam.csv")
    printed = json.loads(run(f"{WEIGH} --subgroups sex --json"))["dif"]
    dif = ik.analyze_items(frame.drop(columns="y"), answers, subgroups=["f", "m"] * 75).dif
    assert [row["delta"] for row in printed] == pytest.approx(dif["delta"].tolist())


def test_a_short_form_is_validated(run):
    X = survey()
    run(f"{VALIDATE} --against rest -o key.json")
    assert ik.Key.load("key.json") == ik.ItemSelector(3, against="rest").fit(X.iloc[:, :-1]).key_
