import json
from html import unescape

import numpy as np
import pandas as pd
import pytest

import itemkey as ik

from .data import SELECT, WEIGH, exam, read, survey, write

VALIDATE = "validate survey.csv --id id --criterion y -k 3"


def test_the_command_gives_the_librarys_figures(run):
    frame = survey()
    X = frame.drop(columns="y")
    applicants = X[:100].assign(sex=["men", "<f>"] * 50)
    applicants.to_csv("applicants.csv")
    people = {
        "sex": ["<f>", "men"] * 60,
        "level": [1, 2, 3, 4, 5, None] * 20,
        "site": [*range(40)] * 3,
    }
    frame.assign(**people).to_csv("survey.csv")
    options = "--covariates level --subgroups sex --groups site --applicants applicants.csv"
    command = f"{VALIDATE} {options} --criterion-reliability 0.8 --selection-ratio 0.5"
    printed = json.loads(run(f"{command} --json -o key.json --report page.html"))
    roles = {"covariates": {"level": people["level"]}, "subgroups": {"sex": people["sex"]}}
    found = ik.validate(
        ik.ItemSelector(3, covariates="level"),
        ik.Dataset(X, frame["y"], groups=people["site"], **roles),
        applicants=applicants,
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
    assert "The criterion is 1 for 'Yes'" in printed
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


def test_a_saved_key_is_judged_as_it_is(run):
    frame = survey().astype(float).assign(sex=["women", "men", "men"] * 40)
    run(f"{SELECT} -k 3 -o key.json")
    key = ik.Key.load("key.json")
    cut = np.median(key.score(frame))
    hires = frame[key.score(frame) >= cut]
    frame.drop(columns="y").rename(columns=str.upper).to_csv("applicants.csv")
    hires.drop(columns="y").to_csv("hires.csv")
    hires["y"][::-1].to_csv("ratings.csv")
    command = "validate hires.csv --id id --criterion y --criterion-file ratings.csv --key key.json"
    more = f"--cut {cut} --subgroups sex --applicants applicants.csv"
    printed = json.loads(run(f"{command} {more} --json --report page.html"))
    found = ik.validate(key, hires, hires["y"], cut=cut, subgroups="sex", applicants=frame)
    assert printed["validity"]["estimate"] == pytest.approx(found.validity.estimate)
    for name in "cuts", "subgroups", "drift", "item_drift":
        table = getattr(found, name)
        given = pd.DataFrame(printed[name]).set_index(table.index.name)
        pd.testing.assert_frame_equal(given, table, check_dtype=False)
    assert "Read 120 applicants from applicants.csv" in read("page.html")
    assert "To save" not in run(command)
    for option in "-k 3", "-o new.json", "--items q1", "--per-content 2":
        assert "judged as it is" in run.error(f"{command} {option}")


def test_one_file_can_hold_the_applicants_and_the_hires(run):
    frame = survey().astype(float)
    run(f"{SELECT} -k 3 -o key.json")
    scores = ik.Key.load("key.json").score(frame)
    cut = np.median(scores)
    frame.assign(y=frame["y"].where(scores >= cut)).to_csv("all.csv")
    command = f"validate all.csv --criterion y --key key.json --cut {cut}"
    assert "give the applicants too" in run(command)
    printed = json.loads(run(f"{command} --applicants all.csv --json"))
    assert printed["pass_rate"] == pytest.approx(np.mean(scores >= cut))
    assert printed["validity"]["n_people"] == np.sum(scores >= cut)


def test_norms_by_group_do_not_divide_a_validation(run):
    frame = survey().astype(float).assign(sex=["women", "men"] * 60)
    ik.Key.from_signs(["q1", "q2"], scale=(1, 5)).with_norms(frame, by="sex").save("key.json")
    frame[::2].to_csv("women.csv")
    printed = json.loads(run("validate women.csv --criterion y --key key.json --json"))
    assert (printed["subgroups"], printed["drift"][0]["n"]) == (None, 120)


def test_one_scale_of_a_table_of_signs_is_judged(run):
    frame = survey().astype(float)
    write("signs.csv", "item,scale,sign\nq1,a,1\nq2,a,-1\nq3,b,1\n")
    command = "validate survey.csv --criterion y --key signs.csv --scale 1 5 --json"
    assert "--key-scale; it has 'a', 'b'" in run.error(command)
    validity = json.loads(run(f"{command} --key-scale a"))["validity"]["estimate"]
    assert validity == pytest.approx((frame["q1"] - frame["q2"]).corr(frame["y"]))


@pytest.mark.parametrize("command", ["weigh", "validate"])
def test_a_biodata_key_takes_quotas(run, command):
    survey()
    quotas = "--content early=q1:q5 late=q6:q10 --per-content early=1,late=3"
    biodata = f"{command} survey.csv --id id --criterion y --against criterion"
    run(f"{biodata} {quotas} -o key.json --report page.html")
    assert [int(item[1:]) > 5 for item in ik.Key.load("key.json").items] == [0, 1, 1, 1]
    assert "The key had to take 1 from 'early', 3 from 'late'." in unescape(read("page.html"))


def test_a_criterion_file_may_hold_only_the_hires(run):
    frame = survey().astype(float).assign(sex=["women", "men", "men"] * 40)
    run(f"{SELECT} -k 3 -o key.json")
    scores = pd.Series(ik.Key.load("key.json").score(frame), frame.index)
    cut = scores.median()
    is_hired = scores >= cut
    frame.drop(columns="y").to_csv("applicants.csv")
    frame["y"][is_hired][::-1].to_csv("hires.csv")
    command = (
        "validate applicants.csv --id id --criterion y --criterion-file hires.csv "
        f"--key key.json --cut {cut} --subgroups sex"
    )
    assert "give these same responses as the applicants" in " ".join(run(command).split())
    assert f"hires.csv has no row for {(~is_hired).sum()} of the 120 people" in run.warnings

    command += " --applicants applicants.csv"
    assert "same responses" not in " ".join(run(command).split())
    printed = json.loads(run(f"{command} --json"))
    assert printed["validity"]["estimate"] == pytest.approx(scores[is_hired].corr(frame["y"]))
    rates = {row["group"]: row["pass_rate"] for row in printed["subgroups"]}
    assert rates == pytest.approx(is_hired.groupby(frame["sex"]).mean().to_dict())
