"""Scales, norms and forms, through the commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import itemkey as ik

from ..test_forms import sitting, weighter
from ..test_scales import SIGNS, inventory


def test_a_table_of_signs_is_checked_normed_and_scored(run):
    X = inventory(missing=0.05)
    X.loc[0, ["c1", "c2"]] = np.nan
    X.to_csv("data.csv", index=False)
    rows = [(scale, item) for scale, items in SIGNS.items() for item in items]
    table = pd.DataFrame(rows, columns=["scale", "item"])
    table.to_csv("minus.csv", index=False)
    signs = np.where(table["item"].str.startswith("-"), -1, 1)
    table.assign(item=table["item"].str.lstrip("-"), sign=signs).to_csv("signs.csv", index=False)
    key = ik.Key.from_signs(SIGNS, scale=(1, 6), min_answered=0)

    assert "--scale" in run.error("score signs.csv data.csv")
    np.testing.assert_allclose(
        run.scores("minus.csv data.csv --scale 1 6 --min-answered 0")[key.scales], key.score(X)
    )
    flags = "--scale 1 6 --min-answered 0"
    found = json.loads(run(f"scales signs.csv data.csv {flags} -o key.json --json"))
    assert [row["alpha"] for row in found["scales"]] == ik.reliability(key, X).alpha.tolist()
    assert "Correlations" in run("scales key.json data.csv -o key.csv")
    assert ik.Key.load("key.json") == key
    assert ik.Key.load("key.json")["calm"].norms == key["calm"].with_norms(X).norms

    printed = run("score key.json data.csv --cut tidy=10")
    assert "under half of the items of 'tidy'" in run.warnings
    assert printed == run("score key.csv data.csv --cut tidy=10")
    header, first, *_ = (line.split(",") for line in printed.splitlines())
    assert header[-6:-2] == ["tidy", "tidy_answered", "tidy_percentile", "tidy_t_score"]
    assert first[-5:] == ["1", "", "", "", ""]
    assert "--cut" in run.error("score key.json data.csv --cut high")


def test_scores_are_issued_rounded(run):
    full, _, answers, _ = sitting(300)
    full.to_csv("exam.csv", index=False)
    weigh = f"weigh exam.csv --blank 0 --answers {''.join(map(str, answers.values()))} -o key.json"
    run(weigh)
    exact = ik.Key.load("key.json").score_frame(full)
    scores = run.scores("key.json exam.csv --cut 50 --cut-on t_score")
    for column, decimals in {"score": 6, "percentile": 0, "t_score": 1, "sem": 2}.items():
        assert scores[column].tolist() == exact[column].round(decimals).tolist()
    assert (scores["decision"] == "pass").equals(scores["t_score"] >= 50)
    run(f"{weigh} --no-norms")
    assert ik.Key.load("key.json").norms is None
    assert list(run.scores("key.json exam.csv")) == ["score", "answered"]


@pytest.mark.parametrize("marks", ["--blank 0 --not-shown empty", "--form booklet"])
def test_booklets_go_from_file_to_scores(run, marks):
    _, X, answers, group = sitting(400)
    expected = weighter(answers).fit(X).key_.with_norms(X).score_frame(X)
    data = (X if "blank" in marks else X.where(X > 0)).assign(Booklet=group + 1)
    data.to_csv("exam.csv", index=False)
    data[7:8].to_csv("one.csv", index=False)
    pd.Series(answers, name="key").rename_axis("item").to_csv("answers.csv")
    assert "--not-shown" in run.error("weigh exam.csv --answers answers.csv --blank 0")
    weigh = f"weigh exam.csv --answers answers.csv {marks} -o key.json --weights key.csv"
    found = json.loads(run(f"{weigh} --json --report page.html"))
    assert [form["n_items"] for form in found["forms"]] == [26, 26]
    assert "Forms" in Path("page.html").read_text(encoding="utf-8")
    scores = run.scores("key.json exam.csv")
    np.testing.assert_allclose(scores["score"], expected["score"], atol=1e-6)
    assert scores["percentile"].tolist() == expected["percentile"].tolist()
    assert scores.equals(run.scores("key.csv exam.csv"))
    assert run.scores("key.csv one.csv").iloc[0].tolist() == scores.iloc[7].tolist()
    study = "--builders shrunk --sample-sizes 100 --replications 2"
    assert "shrunk" in run(f"simulate exam.csv --answers answers.csv {marks} {study}")
    if "form" in marks:
        data.rename(columns={"Booklet": "version"}).to_csv("later.csv", index=False)
        assert "Booklet" in run.error("score key.json later.csv")
        assert scores.equals(run.scores("key.json later.csv --form version"))


def test_omits_that_a_file_hides_are_not_taken_for_items_not_shown(run):
    readstat = pytest.importorskip("pyreadstat")
    _, X, answers, _ = sitting(200)
    readstat.write_sav(X, "plain.sav")
    readstat.write_sav(X, "hidden.sav", missing_ranges={item: [0] for item in X})
    options = f"--answers {''.join(map(str, answers.values()))} --blank 0 --not-shown empty"
    assert "Forms" in run(f"weigh plain.sav {options}")
    assert "--form" in run.error(f"weigh hidden.sav {options}")


def test_signs_for_ratings_in_words_ask_for_their_order(run):
    Path("signs.csv").write_text("item\nq1\n-q2\n")
    Path("data.csv").write_text("q1,q2\nOften,Never\nNever,Never\n")
    assert "--order" in run.error("score signs.csv data.csv --scale 1 2")
    assert [*run.scores("signs.csv data.csv --scale 1 2 --order Never,Often")["score"]] == [4, 3]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_wrong_sign_is_pointed_out(run, sign):
    X = pd.DataFrame(ik.synthetic.interests(300, 5, n_traits=1).X).add_prefix("q")
    X.assign(q2=6 - X["q2"]).to_csv("data.csv", index=False)
    pd.DataFrame({"item": X.columns, "sign": [1, 1, sign, 1, 1]}).to_csv("signs.csv", index=False)
    printed = run("scales signs.csv data.csv --scale 1 5")
    assert printed.count("Check the signs") == printed.count("signs of 'q2', which") == (sign == 1)
