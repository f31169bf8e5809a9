import json

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.builders.test_joint import form
from tests.samples import ParallelExams, assert_close

from .data import WEIGH, exam, read, survey, write


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        (
            "--method proportion --upper 0.5 --omit own --iterations 2",
            {"method": "proportion", "upper": 0.5, "omit": "own", "n_iter": 2},
        ),
    ],
)
def test_it_gives_the_librarys_key_and_estimates(run, options, settings):
    X, answers = exam()
    y = X.pop("y")
    found = json.loads(run(f"{WEIGH} {options} --criterion y -o key.json --json"))
    weighter = ik.OptionWeighter(answers=answers, **settings).fit(X)
    assert ik.Key.load("key.json") == weighter.key_
    for name, expected in [
        ("reliability", ik.estimate_reliability(weighter, X, random_state=0)),
        ("validity", ik.estimate_validity(weighter, X, y, random_state=0)),
    ]:
        assert_close(found[name]["estimate"], expected.estimate)
        assert_close(found[name]["apparent"], expected.apparent)
        assert_close(found[name]["interval"], expected.confidence_interval(0.95))


def test_answers_in_any_form_give_the_same_key(run):
    frame, answers = exam()
    assert "Left out for having no right answer: 'y'" in run(f"{WEIGH} -o expected.json")
    answers.iloc[::-1].to_csv("reversed.csv")
    answers.to_frame().T.to_csv("row.csv", index=False)
    write("with key.csv", read("exam.csv") + f"999,{','.join(answers)},\n")
    strings = frame[answers.index].fillna(" ").sum(axis=1)
    write(
        "scanned.dat", "".join(f"{id} {string}".rstrip() + "\n" for id, string in strings.items())
    )
    frame[answers.index].reset_index().melt("id").to_csv("long.csv", index=False)
    for arguments in [
        "exam.csv --answers reversed.csv",
        "exam.csv --answers row.csv",
        f"exam.csv --answers {''.join(answers).lower()} --items 'q*'",
        "'with key.csv' --key-row 999",
        "scanned.dat --answers answers.csv --fixed id=1-3,q=5-12 --split q",
        "long.csv --answers answers.csv --long variable,value",
    ]:
        run(f"weigh {arguments} --id id -o key.json")
        assert read("key.json") == read("expected.json"), arguments


@pytest.mark.parametrize("label", ["Lösung", "00000", "Oplossing"])
def test_a_row_that_holds_the_key_is_not_taken_for_a_person(run, label):
    X, answers = exam()
    X = X.drop(columns="y")
    X.loc[label] = answers
    X.to_csv("keyed.csv", index_label="id")
    weigh = "weigh keyed.csv --id id --json"
    assert "--key-row" in run.error(f"{weigh} --answers answers.csv")
    assert json.loads(run(f"{weigh} --key-row {label}"))["n_people"] == len(X) - 1


def test_answers_that_do_not_fit_are_named(run):
    _, answers = exam()
    answers.rename({"q2": "q99"}).to_csv("answers.csv")
    assert "lack: 'q99'" in run.error(WEIGH)
    assert "lack: 'q99'" in run.error(f"{WEIGH} --items q3:q8")
    answers.drop("q2").to_csv("answers.csv")
    assert "no answer is given for items 'q2'" in run.error(f"{WEIGH} --items 'q*'")
    answers.map("_ABCD".index).to_csv("answers.csv")
    assert "another coding" in run.error(WEIGH)


def test_a_miskey_is_flagged(run):
    frame, answers = exam(n_people=600)
    assert "miskeyed" not in run(WEIGH)
    item = ik.analyze_items(frame[answers.index], answers).items["item_rest_r"].idxmax()
    right, answers[item] = answers[item], "B" if answers[item] == "A" else "A"
    answers.to_csv("answers.csv")
    assert f"'{item}' may be miskeyed" in run(WEIGH)
    assert json.loads(run(f"{WEIGH} --json"))["flags"] == {item: right}


def test_a_booklet_design_is_refused_unless_blanks_are_omits(run):
    frame, _ = exam()
    run(f"{WEIGH} -o key.json")
    frame.iloc[::2, :5] = frame.iloc[1::2, 3:8] = None
    frame.to_csv("exam.csv")
    assert "booklet" in (error := run.error(WEIGH))
    assert run(f"{WEIGH} {error.split()[-1]}")
    scores = run("score key.json exam.csv")
    assert "booklet" in run.warnings
    assert run("score key.json exam.csv --blanks-are-omits") == scores
    assert not run.warnings


def test_a_blank_code_next_to_the_options_is_not_weighed(run):
    frame, _ = exam([1, 2, 3, 4])
    for row in range(24):
        frame.iloc[row, np.random.default_rng(row).permutation(8)[:6]] = None
    frame.to_csv("exam.csv")
    expected = run(WEIGH)
    frame.fillna(5).to_csv("exam.csv")
    assert "--blank=5" in run.error(WEIGH)
    assert run(f"{WEIGH} --blank 5") == expected
    assert run(f"{WEIGH} --no-check") != expected


@pytest.mark.parametrize(
    ("labels", "options", "new"),
    [("ABCD", "--options A,B,C,D,E", "E"), (["A", "B", "C", "BC"], "", "CA")],
)
def test_a_valid_option_that_nobody_chose_is_a_typical_wrong_answer(run, labels, options, new):
    frame, _ = exam(labels)
    run(f"{WEIGH} {options} -o key.json")
    frame.assign(q1=None).to_csv("blank.csv")
    frame.assign(q1=new).to_csv("new.csv")
    assert_close(run.scores("key.json new.csv")["score"], run.scores("key.json blank.csv")["score"])


def test_ratings_in_words_are_never_put_in_alphabetical_order(run):
    frame = survey()
    command = "weigh survey.csv --id id --criterion y -o key.json"
    run(command)
    expected = run("score key.json survey.csv")
    words = ["None", "Few", "Some", "Most", "All"]
    frame.replace(dict(enumerate(words, 1))).to_csv("survey.csv")
    assert "give their order with --options" in run.error(command)
    run(f"{command} --order {','.join(words)}")
    assert run("score key.json survey.csv") == expected


def test_a_biodata_key_is_judged_by_its_validity(run):
    X, _ = exam(["North", "East", "South", "West"])
    y = X.pop("y")
    command = "weigh exam.csv --id id --method point_biserial"
    assert "--criterion" in run.error(f"{command} --items 'q*'")
    found = json.loads(run(f"{command} --criterion y --json -o key.json"))
    assert "reliability" not in found
    scores = run.scores("key.json exam.csv")["score"]
    assert_close(found["validity"]["apparent"], np.corrcoef(scores, y)[0, 1])


def test_letters_without_answers_are_not_taken_for_ratings(run):
    exam()
    command = "weigh exam.csv --id id --criterion y"
    assert "give the right answers with --answers" in run.error(command)
    assert "taken as ratings" in run(f"{command} --options A,B,C,D")
    run(f"{command} --against criterion")


def test_answers_marked_right_or_wrong_have_no_blank_code(run):
    frame, answers = exam()
    (frame[list(answers.index)] == list(answers)).astype(int).to_csv("exam.csv")
    found = json.loads(run("weigh exam.csv --id id --answers 11111111 --json"))
    assert found["items"][0]["difficulty"] == pytest.approx((frame["q1"] == answers["q1"]).mean())


def test_an_error_in_the_answers_names_only_their_file(run):
    _, answers = exam()
    answers.rename({"q1": "other"}).to_csv("answers.csv")
    assert run.error(WEIGH).startswith("itemkey: answers.csv: ")


def test_a_biodata_form_gives_the_librarys_key(run):
    X, y = form(300)
    X.assign(y=y).to_csv("form.csv", index_label="id")
    command = "weigh form.csv --id id --items * --criterion y"
    printed = run(f"{command} --against criterion -k 3 -o key.json --report page.html")
    assert ("criterion r" in printed, "item-rest r" in printed) == (True, False)
    expected = ik.OptionWeighter(against="criterion", n_items=3).fit(X, y).key_.score(X)
    assert_close(run.scores("key.json form.csv")["score"], expected, 1e-3)
    assert "--against" in run.error(f"{command} -k 3")


@pytest.mark.parametrize("choice", ["-k 1", "--items q1", "-k 1 --answers answers.csv"])
def test_a_key_may_have_one_item(run, choice):
    exam()
    command = f"weigh exam.csv --id id --criterion y --against criterion {choice}"
    assert "weights for 1 item," in run(f"{command} -o key.json --report page.html")
    found = json.loads(run(f"{command} --json"))
    [item] = found["items"]
    assert ik.Key.load("key.json").items == [item["item"]]
    assert item["item_rest_r"] is None
    assert_close(item["criterion_r"], found["validity"]["apparent"])


def test_number_right_is_suggested_where_it_does_better(run):
    seen = set()
    for n_people in 15, 20, 25, 30, 2000:
        exam(n_people=n_people)
        found = json.loads(run(f"{WEIGH} --json"))["reliability"]
        is_worse = found["estimate"] < found["baseline"]
        assert ("number_right may do better" in run(WEIGH)) == is_worse
        seen.add(is_worse)
    assert seen == {True, False}


def test_the_first_line_says_when_the_weights_gain_nothing(run):
    for n_people, is_no_better in (15, True), (2000, False):
        exam(n_people=n_people)
        assert run(WEIGH).splitlines()[0].endswith("do not beat number right") == is_no_better


def test_testlets_are_said_and_can_be_denied(run):
    (X,) = ParallelExams([3] + [1] * 9).sit(1000)
    pd.DataFrame(X).add_prefix("q").to_csv("parts.csv", index=False)
    weigh = f"weigh parts.csv --answers {'1' * 12}"
    assert "Testlets, each counted as one question: 'q0', 'q1', 'q2'." in run(weigh)
    assert [*json.loads(run(f"{weigh} --json"))["reliability"]["testlets"]] == ["q0", "q1", "q2"]
    assert "may divide these testlets: 'q0', 'q1', 'q2'." in run(f"{weigh} --method biserial")
    assert "estlets" not in run(f"{weigh} --no-testlets")
