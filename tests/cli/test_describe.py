import json

import numpy as np
import pandas as pd

import itemkey as ik

from .data import SELECT, WEIGH, exam, read, survey, write

DESCRIBE = "describe survey.csv --id id --criterion y"


def test_a_described_file_gives_the_same_key(run):
    survey()
    assert "q10   rating  1 to 5" in run(f"{DESCRIBE} -o book.csv")
    assert run(f"{SELECT} --codebook book.csv") == run(SELECT)
    exam()
    run("describe exam.csv --id id --answers answers.csv -o book.csv")
    run(f"{WEIGH} -o expected.json")
    run("weigh exam.csv --id id --codebook book.csv -o key.json")
    assert read("key.json") == read("expected.json")
    study = "simulate exam.csv --id id --sample-sizes 50 --replications 3"
    assert run(f"{study} --codebook book.csv") == run(f"{study} --answers answers.csv")


def test_assumptions_are_said_and_settled_in_the_codebook(run):
    frame = survey()
    frame.iloc[::9, 2] = np.nan
    frame.to_csv("survey.csv")
    run(f"{SELECT} -k 10 -o expected.json")
    expected = run("score expected.json survey.csv")
    frame.fillna(99).assign(q_total=frame.iloc[:, 4:8].sum(axis=1)).to_csv("survey.csv")
    found = json.loads(run(f"{DESCRIBE} --items 'q*' -o book.csv --json"))
    assert {row["blank"] for row in found["items"]} == {"99"}
    assert ["99" in found["assumptions"][0], "'q_total' is a total" in found["assumptions"][1]] == [
        True
    ] * 2
    run(f"{SELECT} -k 10 --codebook book.csv -o key.json")
    assert run("score key.json survey.csv") == expected
    assert run("score expected.json survey.csv --codebook book.csv") == expected
    assert "book.csv" in run.error(f"{SELECT} --codebook book.csv -o book.csv")


def test_a_codebook_gives_words_their_order_and_wording(run):
    frame, words = survey(), ["No", "Hardly", "Partly", "Mostly", "Yes"]
    run(f"{SELECT} -k 10 -o numbers.json")
    expected = run("score numbers.json survey.csv")
    frame.assign(q1=frame["q1"].map(dict(enumerate(words, 1)))).to_csv("survey.csv")
    write("book.csv", f"item,options,wording\nq1,{'|'.join(words).lower()},I am calm\n")
    assert "I am calm" in run(f"{SELECT} --items 'q*' -k 10 --codebook book.csv -o key.json")
    assert run("score key.json survey.csv") == expected
    assert run("score numbers.json survey.csv --codebook book.csv") == expected


def test_a_row_of_totals_or_for_the_criterion_does_not_change_the_items(run):
    survey()
    for last in "", "Total,,27", "y,,-99":
        write("book.csv", f"item,kind,blank\nq1,rating,9\nq2,rating,9\nq3,rating,9\n{last}")
        found = json.loads(run(f"{DESCRIBE} --codebook book.csv --json"))
        assert [row["item"] for row in found["items"]] == ["q1", "q2", "q3"]


def test_a_zero_in_the_criterion_is_asked_about(run):
    survey().assign(y=np.arange(120) % 6).to_csv("survey.csv")
    assert "--criterion-blank=none" in run.error(f"{SELECT} --blank 0")
    for codes, n_people in ("none", 120), (0, 100):
        found = json.loads(run(f"{SELECT} --blank 0 --criterion-blank={codes} --json"))
        assert found["n_people"] == n_people


def test_weigh_names_the_items_that_it_turned(run):
    X = pd.DataFrame(ik.synthetic.interests(300, 6, n_traits=1).X).add_prefix("q")
    X.assign(q2=6 - X["q2"]).reindex(range(305)).rename_axis("id").to_csv("scale.csv")
    found = json.loads(run("weigh scale.csv --id id --json"))
    assert (found["reversed"], found["n_people"], found["n_left_out"]) == (["q2"], 300, 5)
    assert "against the others: 'q2'" in run("weigh scale.csv --id id")


def test_columns_of_two_codings_are_described_as_the_likelier_items(run):
    frame = survey().drop(columns="y").set_axis([*"abcdefghij"], axis=1)
    frame.assign(e=np.arange(120) % 9 + 11).to_csv("survey.csv")
    assert "which columns are the items" in run.error("weigh survey.csv --id id")
    found = json.loads(run("describe survey.csv --id id --json"))
    assert [row["item"] for row in found["items"]] == [*"abcdfghij"]
    assert "--items=" in found["assumptions"][0]
