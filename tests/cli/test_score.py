import json

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close

from .data import SELECT, WEIGH, exam, read, survey, write


@pytest.mark.parametrize(
    "labels",
    ["ABCD", [1, 2, 3, 4], ["A", "BD", "C", "ACD"], ["None", "bad", "NA", "All"], [1, 2, 3, "4+"]],
    ids=str,
)
def test_one_person_scores_as_in_the_batch(run, labels):
    frame, _ = exam(labels)
    run(f"{WEIGH} -o key.json --weights key.csv")
    batch = run("score key.json exam.csv --id id")
    assert run("score key.csv exam.csv --id id") == batch
    exact = [person["score"] for person in json.loads(run("score key.json exam.csv --json"))]
    assert_close(exact, ik.Key.load("key.json").score(frame), 1e-12)
    for row in range(5):
        frame.drop(columns="y").iloc[[row], ::-1].to_csv("one.csv")
        assert run("score key.json one.csv --id id").splitlines()[1] == batch.splitlines()[row + 1]


def test_typed_weights(run):
    write("weights.csv", "Item;Response;Weight\nq1;a;1,5\nq1;B;0\nq1;;-1\nq2;BD;2\nq2;C;0,25\n")
    write("data.csv", "id,q2,q1\n007,DB,A\n=1+1,c ,\nZoë,,\n")
    expected = "id,score,answered\n007,3.5,2\n'=1+1,-0.75,1\nZoë,-1.0,0\n"
    assert run("score weights.csv data.csv --id id") == expected
    assert not run("score weights.csv data.csv --id id -o scores.csv")
    assert read("scores.csv") == expected
    found = json.loads(run("score weights.csv data.csv --id id --json"))
    assert found[1] == {"id": "=1+1", "score": -0.75, "answered": 1}


def test_partial_credit_is_no_rating_scale(run):
    write("weights.csv", "item,response,weight\nq,A,1\nq,B,0\nq,C,-1\n")
    write("data.csv", "id,q\nx,\n")
    assert run("score weights.csv data.csv --id id") == "id,score,answered\nx,0.0,0\n"


def test_a_blank_sheet_is_all_wrong_on_a_test(run):
    frame, answers = exam()
    run(f"{WEIGH} --method number_right -o key.json")
    frame.iloc[0] = None
    frame.to_csv("exam.csv")
    found = run.scores("key.json exam.csv --id id")
    assert (
        found["score"].tolist() == (frame.to_numpy()[:, :-1] == list(answers)).sum(axis=1).tolist()
    )
    assert found["answered"].tolist() == frame[answers.index].count(axis=1).tolist()


@pytest.mark.parametrize("key", ["key.json", "key.csv"])
def test_a_blank_sheet_has_no_score_on_a_rating_scale(run, key):
    frame = survey()
    run(f"{SELECT} -k 4 -o {key}")
    frame.iloc[0] = None
    frame.to_csv("survey.csv")
    assert run(f"score {key} survey.csv --id id").splitlines()[1] == "000,,0,,,"
    assert run.warnings.startswith("itemkey: warning: ")
    assert run.warnings.count("\n") == 1


def test_stray_codes_are_refused_and_declared_ones_remembered(run):
    frame = survey()
    run(f"{SELECT} -k 10 --blank -9 -o key.json")
    frame.loc["007", "q3"] = 99
    frame.loc["008", "q3"] = -9
    frame.to_csv("survey.csv")
    error = run.error("score key.json survey.csv --id id -o scores.csv")
    assert all(part in error for part in ("99", "'007'", "'q3'", "--blank"))
    assert "person 8 " in run.error("score key.json survey.csv")
    assert run.scores("key.json survey.csv --blank 99")["answered"][6:10].tolist() == [10, 9, 9, 10]


def test_continuous_predictors_are_exported_and_checked(run):
    frame = survey().assign(iq=np.linspace(70, 130, 120))
    frame.to_csv("survey.csv")
    run(f"{SELECT} --items 'q*' iq --include iq -k 3 -o key.json --weights key.csv")
    assert run("score key.csv survey.csv") == run("score key.json survey.csv")
    frame.loc["007", "iq"] = 999
    frame.to_csv("survey.csv")
    assert "999 of person 8 to item 'iq'" in run.error("score key.json survey.csv")


def test_an_items_name_is_never_taken_for_a_pattern(run):
    write("weights.csv", "item,response,weight\nq*,A,1\nq2,A,1\n")
    write("data.csv", "q1,q2\nA,A\n")
    assert "no column matches 'q*'" in run.error("score weights.csv data.csv")


@pytest.mark.parametrize("command", ["weigh survey.csv --id id --criterion y", f"{SELECT} -k 4"])
@pytest.mark.parametrize("recode", [{}, {1: 0, 2: 0, 3: 0, 4: 1, 5: 1}], ids=["five", "two"])
def test_an_exported_table_scores_a_blank_sheet_as_its_key_does(run, command, recode):
    frame = survey().replace(recode)
    frame.to_csv("survey.csv")
    run(f"{command} -o key.json --weights key.csv")
    frame.iloc[0] = None
    frame.to_csv("survey.csv")
    scores = run("score key.csv survey.csv --id id")
    assert scores == run("score key.json survey.csv --id id")
    assert scores.splitlines()[1] == "000,,0,,,"


def test_a_table_can_say_what_a_blank_sheet_scores(run):
    table = "item,response,weight,blank_sheet\nq,1,0,{}\nq,2,1,\nq,3,2,\n"
    write("data.csv", "id,q\nx,\n")
    write("weights.csv", table.format("Scored"))
    assert run("score weights.csv data.csv --id id") == "id,score,answered\nx,0.0,0\n"
    write("weights.csv", table.format("yes"))
    assert "'scored' or 'unscored'" in run.error("score weights.csv data.csv")


def test_mistakes_in_scoring_name_their_cause(run):
    frame, _ = exam()
    run(f"{WEIGH} -o key.json --weights key.csv")
    assert read("key.csv").startswith("item,response,weight,")
    assert "exam.csv: it is not a key" in run.error("score exam.csv key.json")
    assert "not saved as .xlsx" in run.error("score key.json exam.csv -o scores.xlsx")
    frame.iloc[0, 0] = "E"
    frame.to_csv("exam.csv")
    assert "build the key with --options" in run.error("score key.json exam.csv")


def test_kept_columns_come_through_as_they_were_typed(run):
    write("weights.csv", "item,response,weight\nq,A,1\nq,B,0\n")
    write("data.csv", 'id,zip,q,note,score\n1, 00501,a,"=1, 2",7\n2,1e3,B,NA,8\n3,,A,,9\n')
    command = "score weights.csv data.csv --id id --keep"
    assert run(f"{command} id zip:note").splitlines() == [
        "id,zip,q,note,score,answered",
        '1,00501,a,"\'=1, 2",1.0,1',
        "2,1e3,B,NA,0.0,1",
        "3,,A,,1.0,1",
    ]
    assert run("score weights.csv data.csv --keep zip").splitlines()[1] == "00501,1.0,1"
    assert "'score'" in run.error(f"{command} score")
    assert "no column matches 'town'" in run.error(f"{command} town")


def test_advice_names_arguments_in_python_and_flags_in_a_command(run):
    write("people.csv", "id,a,b\nann,low,high\nbob,high,high\n")
    frame = pd.read_csv("people.csv")
    weights = pd.DataFrame({"item": "a", "response": ["mid", "high"], "weight": [0, 1]})
    ratings = ik.Key.from_signs(["a", "b"], scale=(1, 2))
    for key, name in (ratings, "order"), (ik.Key.from_frame(weights), "options"):
        with pytest.raises(ik.InputError, match=f"with {name}="):
            key.score(frame)
        key.save("key.json")
        assert f"with --{name}" in run.error("score key.json people.csv --id id")
    assert ratings.score(ik.Dataset.read("people.csv", key=ratings, order=["low", "high"]))[0] == 3
    with pytest.raises(ik.InputError, match="outside the scale") as caught:
        ratings.score({"a": 1, "b": 3})
    assert "options" not in str(caught.value)


@pytest.mark.parametrize("missing", ["n/a", "NA", "."])
def test_na_is_a_blank_among_words_whose_order_is_given(run, missing):
    words = ["low", "mid", "high"]
    ratings = survey().drop(columns="y").astype(float).clip(2, 4) - 1
    ratings.iloc[::7, 0] = np.nan
    ratings.to_csv("numbers.csv")
    typed = ratings.map(lambda rating: words[int(rating) - 1], na_action="ignore")
    typed.fillna(missing).to_csv("words.csv")
    ik.Key.from_signs(list(ratings), scale=(1, 3)).save("key.json")
    scores = run.scores("key.json words.csv --id id --order low,mid,high")
    np.testing.assert_allclose(scores["score"], 10 * ratings.mean(axis=1))
    assert scores["answered"].tolist() == ratings.count(axis=1).tolist()

    run("weigh numbers.csv --id id -o numbers.json")
    run("weigh words.csv --id id --order low,mid,high -o words.json")
    expected = ik.Key.load("numbers.json").score(ratings)
    key = ik.Key.load("words.json")
    np.testing.assert_allclose(key.score(typed.fillna(missing)), expected)
    np.testing.assert_allclose(run.scores("words.json words.csv")["score"], expected, atol=1e-5)
