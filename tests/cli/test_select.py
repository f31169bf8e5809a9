import json
import shlex

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.builders.test_constraints import inventory
from tests.samples import assert_close

from .data import SELECT, read, survey

WORDS = ["Never", "Seldom", "Sometimes", "Often", "Always"]


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("-k 4 --method staged --stages 1", {"n_items": 4, "method": "staged", "n_stages": 1}),
        (
            "-k 3 --include q9 --exclude q1:q2 --item-weights validity --scale 0 6",
            {
                "n_items": 3,
                "include": "q9",
                "exclude": ["q1", "q2"],
                "weights": "validity",
                "scale": (0, 6),
            },
        ),
    ],
)
def test_it_gives_the_librarys_key_and_estimate(run, options, settings):
    X = survey().astype(float)
    y = X.pop("y")
    found = json.loads(run(f"{SELECT} {options} -o key.json --json"))
    selector = ik.ItemSelector(**settings).fit(X, y)
    expected = ik.estimate_validity(selector, X, y, random_state=0)
    assert ik.Key.load("key.json") == selector.key_
    assert [row["item"] for row in found["items"]] == selector.key_.items
    assert_close(found["validity"]["estimate"], expected.estimate)
    assert_close(found["validity"]["apparent"], expected.apparent)
    assert_close(found["validity"]["interval"], expected.confidence_interval(0.95))


def test_the_headline_is_cross_validated_and_depends_only_on_the_seed(run):
    survey()
    text, found = run(SELECT), json.loads(run(f"{SELECT} --json"))["validity"]
    honest, apparent = text.splitlines()[2:4]
    assert honest.startswith("Cross-validated validity")
    assert all(f"{figure:.3f}" in honest for figure in [found["estimate"], *found["interval"]])
    assert apparent.startswith("Apparent")
    assert f"{found['apparent']:.3f}" in apparent
    assert run(SELECT) == text
    assert json.loads(run(f"{SELECT} --json --seed 1"))["validity"] != found


@pytest.mark.parametrize("items", ["q1:q3", "q1 q2 q3", "q1,q2:q3", "'q[123]'"])
def test_items_by_name_range_or_pattern(run, items):
    survey()
    run(f"{SELECT} --items {items} -k 3 -o key.json")
    assert sorted(ik.Key.load("key.json").items) == ["q1", "q2", "q3"]


@pytest.mark.parametrize("other", ["age", "second", "number"])
def test_a_column_that_is_no_item_is_left_out_and_named(run, other):
    frame = survey()
    expected = json.loads(run(f"{SELECT} --json"))
    values = {"age": np.arange(120) % 50 + 18, "second": frame["y"] * 2, "number": np.arange(120)}
    frame.assign(**{other: values[other]}).to_csv("survey.csv")
    expected["source"]["unused"] = [other]
    assert json.loads(run(f"{SELECT} --json")) == expected
    assert f"Columns not used: '{other}'" in run(SELECT)


def test_the_suggested_items_are_safe_to_paste(run):
    frame = survey().rename(columns=lambda name: name.replace("q", "$(it's), "))
    frame.assign(**{f"k{n}": list("ABC") * 40 for n in range(5)}).to_csv("survey.csv")
    error = run.error(SELECT)
    (items,) = shlex.split(error[error.index("--items") : error.index(" (10 columns")])
    assert " of 10 items" in run(f"{SELECT} {shlex.quote(items)}")


def test_a_criterion_from_a_second_file_is_joined_by_id(run):
    frame = survey()
    expected = run(SELECT)
    frame.pop("y").iloc[::-1].rename_axis("student").to_csv("grades.csv")
    frame.to_csv("survey.csv")
    command = f"{SELECT} --criterion-file grades.csv --criterion-id student"
    assert run(command) == expected
    frame.assign(Y=frame["q1"]).to_csv("survey.csv")
    assert run(command) == expected
    frame.rename(index={"007": "7"}).to_csv("survey.csv")
    assert "only in the responses: '7'; only in this file: '007'" in run.error(command)


@pytest.mark.parametrize("column", ["q3", "y"])
@pytest.mark.parametrize("code", [99, -9])
def test_a_stray_code_is_refused_until_declared(run, column, code):
    frame = survey()
    frame["y"] = frame["y"].rank() // 30 + 1
    frame.loc["007", column] = np.nan
    frame.to_csv("survey.csv")
    expected = run(SELECT)
    frame.fillna(code).to_csv("survey.csv")
    error = run.error(SELECT)
    assert all(part in error for part in ("'007'", f"'{column}'", f"--blank={code}"))
    assert run(f"{SELECT} --blank {code}") == expected


def test_words_need_their_order_once(run):
    frame = survey()
    run(f"{SELECT} -k 4 -o numbers.json")
    expected = run.scores("numbers.json survey.csv --id id")
    frame.replace(dict(enumerate(WORDS, 1))).to_csv("survey.csv")
    assert "--order" in run.error(SELECT)
    run(f"{SELECT} -k 4 --order {','.join(WORDS)} -o words.json")
    assert run.scores("words.json survey.csv --id id").equals(expected)
    assert run.scores(f"numbers.json survey.csv --id id --order {','.join(WORDS)}").equals(expected)


def test_words_beside_numbers_are_scored_with_their_order(run):
    frame = survey()
    run(f"{SELECT} -k 10 -o key.json")
    expected = run("score key.json survey.csv")
    frame.assign(q1=frame["q1"].map(dict(enumerate(WORDS, 1)))).to_csv("survey.csv")
    order = f"--order {','.join(WORDS)}"
    run(f"{SELECT} -k 10 {order} -o key.json")
    assert run(f"score key.json survey.csv {order}") == expected


def test_formulas_stay_text_in_the_exported_key(run):
    survey().rename(columns={"q1": "=1+1"}).to_csv("survey.csv")
    run(f"{SELECT} -k 2 --include =1+1 -o key.json --weights key.csv")
    assert read("key.csv").startswith("item,response,weight,")
    assert "\n'=1+1,1," in read("key.csv")
    assert "\n=" not in read("key.csv")
    assert run("score key.csv survey.csv") == run("score key.json survey.csv")


def test_what_the_coding_cannot_show_is_said(run):
    frame = survey().assign(year=[1, 2, 3, 4] * 30)
    frame.iloc[0, 0] = 0
    frame.to_csv("survey.csv")
    assert "from 0 to 5" in run(f"{SELECT} -k 4")
    assert "the items include 'year'" in run.warnings


def test_settings_that_cannot_hold_are_named(run):
    survey()
    assert "-k is 11, but there are only 10" in run.error(f"{SELECT} -k 11")
    assert "holds the ids" in run.error("select survey.csv --id id --criterion id")
    assert "not saved as .xlsx" in run.error(f"{SELECT} --weights key.xlsx")


@pytest.mark.parametrize(
    ("options", "criteria", "settings"),
    [
        ("--against rest --reverse q1", None, {"against": "rest", "direction": {"q1": -1}}),
        ("--criterion a,b", ["a", "b"], {}),
        ("--criterion 'c, raw' --covariates b", "c, raw", {"covariates": "b"}),
        (
            "--criterion a --content x=q0:q2 y=q3,q4 --per-content x=2-3,y=1 --forward q0:q2",
            "a",
            {
                "content": {"x": ["q0", "q1", "q2"], "y": ["q3", "q4"]},
                "per_content": {"x": (2, 3), "y": 1},
                "direction": {"q0": 1, "q1": 1, "q2": 1},
            },
        ),
    ],
)
def test_short_forms_constraints_and_several_criteria(run, options, criteria, settings):
    X, Y, _ = inventory()
    X, Y = pd.DataFrame(X).add_prefix("q"), pd.DataFrame(Y, columns=["a", "b", "c, raw"])
    X.join(Y).to_csv("people.csv", index=False)
    command = f"select people.csv --items 'q*' -k 4 {options} -o key.json --report key.html --json"
    record = json.loads(run(command))
    pool = X.join(Y["b"]) if "covariates" in settings else X
    fitted = ik.ItemSelector(4, **settings).fit(pool, criteria and Y[criteria])
    assert_close(ik.Key.load("key.json").score(X), fitted.key_.score(X))
    assert len({"reliability", "validity", "validities"} & {*record}) == 1
    assert ("gain" in record) == ("covariates" in settings)
    if not criteria:
        assert_close(record["alpha"], ik.reliability(fitted.key_, X).alpha)


@pytest.mark.parametrize("declared", ["--blank 999", "--codebook book.csv"])
def test_a_covariates_blank_code_is_declared_like_an_items(run, declared):
    frame, age = survey(), np.where(np.arange(120) < 9, np.nan, np.arange(120) % 30 + 20)
    pd.DataFrame({"item": ["q1", "age"], "blank": 999}).to_csv("book.csv", index=False)
    select = f"{SELECT} --items 'q*' --covariates age --json"
    frame.assign(age=age).to_csv("survey.csv")
    expected = run(select)
    frame.assign(age=np.nan_to_num(age, nan=999)).to_csv("survey.csv")
    assert run(f"{select} {declared}") == expected
