"""What the commands say of their files, and options that concern reading and saving."""

import json

import pytest

from .data import SELECT, WEIGH, exam, read, survey, write


def test_each_command_says_what_was_read(run):
    survey()
    write("survey.csv", "Spring survey\n\n" + read("survey.csv"))
    said = "Read 120 people from survey.csv (header in row 3, utf-8)."
    assert said in run(f"{SELECT} -k 10 -o key.json")
    assert said in run("describe survey.csv --id id")
    assert said in run("weigh survey.csv --id id --criterion y")
    assert said in run("simulate survey.csv --criterion y --sample-sizes 40 --replications 2")
    run("score key.json survey.csv -o scores.csv")
    assert said in run.warnings
    source = json.loads(run(f"{SELECT} --json"))["source"]
    assert (source["header"], source["n_people"], len(source["items"])) == (3, 120, 10)


def test_a_criterion_in_words(run):
    frame = survey()
    passed = frame["y"] > frame["y"].median()
    frame.assign(y=passed.astype(int)).to_csv("survey.csv")
    expected = run(SELECT)
    frame.assign(y=passed.map({True: "Yes", False: "No"})).to_csv("survey.csv")
    assert "--positive" in run.error(SELECT)
    said = "The criterion is 1 for 'yes', and otherwise 0.\n"
    before, after = run(f"{SELECT} --positive yes").split(said)
    assert before + after == expected
    assert run(f"{SELECT} --positive No") != expected
    assert "must be one of two outcomes" in run.error(f"{SELECT} --positive Ja")


def test_a_string_of_answers_is_not_laid_against_an_accidental_order(run):
    frame, answers = exam()
    expected = json.loads(run(f"{WEIGH} --json"))["items"]
    frame[answers.index[::-1]].reset_index().melt("id").to_csv("long.csv", index=False)
    command = f"weigh long.csv --id id --long variable,value --answers {''.join(answers)} --json"
    assert "order" in run.error(command)
    assert json.loads(run(f"{command} --items {','.join(answers.index)}"))["items"] == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SELECT} -o key.parquet", "but as .json or .csv"),
        (f"{SELECT} --weights key.json", "but as .csv"),
        (f"{SELECT} --report key.pdf", "but as .html"),
        (f"{SELECT} --criterion-id id", "needs --criterion-file"),
        (f"{SELECT} --sheet Data", "--sheet has no meaning"),
        ("simulate synthetic:interests -o s.json", "but as .csv"),
        ("simulate synthetic:interests --header 2", "no options for reading"),
    ],
)
def test_no_name_or_option_misleads(run, command, message):
    survey()
    assert message in run.error(command)
