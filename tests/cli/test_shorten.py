"""An inventory is cut, and an exam is kept from year to year, through the commands."""

import json
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.builders import test_points as exam
from tests.estimates import test_shortening as inventory
from tests.samples import assert_close
from tests.test_equating import BASE, COMMON, KEY, NEW, OLD, sitting


def test_an_inventory_is_cut_normed_by_group_and_handed_over(run):
    X = inventory.X.assign(sex=["F", "m", "f", None] * 100, grade=np.arange(400) % 7)
    X.fillna({"sex": ""}).to_csv("data.csv", index=False, sep=";")
    signs = inventory.KEY.plain_table()
    signs.assign(wording="=I am " + signs["item"] + " <b>, on most days").to_csv("signs.csv")
    saved = "-o short.json --table items.csv --conversion norms.csv --report page.html"
    flags = "--scale 1 5 -k a=3,b=4 --criterion grade --norms-by Sex --wording signs.csv"
    found = json.loads(run(f"shorten signs.csv data.csv {flags} {saved} --json"))
    short = ik.shorten(inventory.KEY, X, X["grade"], n_items=[3, 4], random_state=0)
    assert_close(pd.DataFrame(found["scales"]).set_index("scale"), short.table)
    assert ik.Key.load("short.json") == short.key
    expected = short.key.with_norms(X, by="sex")
    scores = run.scores("short.json data.csv")
    assert scores["b_percentile"].tolist() == expected.score_frame(X)["b_percentile"].tolist()
    assert_close(run.scores("items.csv data.csv --scale 1 5")[["a", "b"]], scores[["a", "b"]])
    assert_close(pd.read_csv("norms.csv")["t_score"], expected.conversion_table()["t_score"])
    assert pd.read_csv("items.csv")["wording"].str.startswith("'=I am").all()
    page = Path("page.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("What was lost", "Norms", "&lt;b&gt;, on most days"))
    assert "What was lost" in ik.make_report(short, X).html

    inventory.X.to_csv("bare.csv", index=False)
    assert "norms are by 'Sex'" in run.error("score short.json bare.csv")
    assert "Alpha runs from" in run("scales short.json bare.csv --report page.html")
    assert "--n-items" in run.error("shorten short.json data.csv -k a=2 -o x.json")


def test_a_plain_table_is_scored_by_its_own_ratings(run):
    Path("items.csv").write_text("item,sign,low,high\na,-1,1,5\nb,-1,0,10\n")
    Path("data.csv").write_text("a,b\n2,3\n5,1\n")
    assert run.scores("items.csv data.csv")["score"].tolist() == [4 + 7, 1 + 9]
    assert "leave out --scale" in run.error("score items.csv data.csv --scale 0 10")


def test_a_wrong_sign_is_pointed_out(run):
    inventory.X.to_csv("data.csv", index=False)
    inventory.KEY.plain_table().replace({"sign": {-1: 1}})[:5].to_csv("signs.csv")
    assert "Check the signs of" in run("shorten signs.csv data.csv --scale 1 5 -k 2")
    assert "Check the signs" not in run.warnings


def test_the_page_states_the_constraints_and_the_ratings(run):
    inventory.X.assign(family=np.arange(400) // 4).to_csv("data.csv", index=False)
    inventory.KEY.save("long.json")
    run("shorten long.json data.csv -k a=3,b=12 --include a5 --exclude a0 --groups family "
        "--report page.html")  # fmt: skip
    page = unescape(Path("page.html").read_text(encoding="utf-8"))
    for text in "stay: 'a5'", "go: 'a0'", "spare: 'b'", "same 'family'", "run from 1 to 5":
        assert text in page


def test_an_exam_with_an_essay_has_one_reliability_in_every_command(run):
    exam.X.to_csv("exam.csv", index=False)
    exam.TABLE.to_csv("book.csv", index=False)
    built = json.loads(run("weigh exam.csv --codebook book.csv -o key.json --json"))
    printed = run("scales key.json exam.csv --report page.html")
    assert f"The reliability is {built['reliability']['estimate']:.2f}" in printed
    assert "came from a congeneric reliability" in Path("page.html").read_text(encoding="utf-8")


def test_a_selected_short_form_shows_its_correlation_with_the_long_scale(run):
    inventory.X.to_csv("data.csv", index=False)
    found = json.loads(run("select data.csv --items a0:a11 --against rest -k 3 --json"))
    items = [row["item"] for row in found["items"]]
    assert_close(found["r_with_long"], inventory.figures(inventory.X, items)[1])


def test_selecting_one_scale_from_two_traits_is_pointed_out(run):
    inventory.X.to_csv("data.csv", index=False)
    assert "several traits" in run("select data.csv --against rest -k 6")
    assert "several traits" not in run("select data.csv --items a0:a11 --against rest -k 6")


@pytest.mark.parametrize("answers", ["", "--answers answers.csv"])
def test_an_exam_is_scored_by_its_codebook(run, answers):
    exam.X.assign(room=7, Total=exam.POINTS.sum(axis=1)).to_csv("exam.csv", index=False)
    exam.TABLE[["item", "answers"]].dropna().to_csv("answers.csv", index=False)
    table = exam.TABLE.drop(columns="answers") if answers else exam.TABLE
    total = pd.DataFrame({"item": ["Total"], "points": 29.5})
    pd.concat([table, total]).to_csv("book.csv", index=False)
    printed = run(f"weigh exam.csv --codebook book.csv {answers} --cut 15 -o key.json")
    totals = exam.POINTS.sum(axis=1)
    for text in "out of 29.5 points", "by hand: 'essay'", f"{(totals >= 15).mean():.1%} pass":
        assert text in printed
    scores = run.scores("key.json exam.csv --codebook book.csv")
    assert_close(scores["score"], totals)
    assert_close(scores["topic_sums"], exam.POINTS.iloc[:, :4].sum(axis=1))

    run(f"describe exam.csv --codebook book.csv {answers} -o full.csv")
    run("weigh exam.csv --codebook full.csv -o again.json")
    assert ik.Key.load("again.json") == ik.Key.load("key.json")
    table.assign(withdrawn="yes").to_csv("book.csv", index=False)
    assert "build the key again" in run.error("score key.json exam.csv --codebook book.csv")


def test_marks_are_never_left_out_of_the_total_in_silence(run):
    exam.X.to_csv("exam.csv", index=False)
    exam.TABLE.drop(columns="answers").to_csv("book.csv", index=False)
    run.error("weigh exam.csv --codebook book.csv --answers AAAAAAAA")


def test_a_second_year_is_put_on_the_first_ones_scale(run):
    rng = np.random.default_rng(0)
    new, old = sitting(rng, 1500, q20=1.5)[NEW], sitting(rng, 1500)[OLD]
    new.to_csv("new.csv", index=False)
    old.add_prefix("old_").to_csv("old.csv", index=False)
    KEY.save("new.json")
    ik.Key.from_signs(["old_" + item for item in OLD], scale=(0, 1)).save("old.json")
    files = "new.json new.csv old.json old.csv"
    assert "pair them with --common" in run.error(f"equate {files}")
    common = ",".join(f"{item}=old_{item}" for item in COMMON)
    printed = run(f"equate {files} --common {common} --cut 12 -o key.json --report page.html")
    with pytest.warns(ik.InputWarning, match="drifted"):
        key = KEY.equated_to(BASE, new, old)
    assert "having become easier: 'q20'" in printed
    assert f"raw {(12 - key.equating.intercept) / key.equating.slope:.2f}" in printed
    assert "Levine" in Path("page.html").read_text(encoding="utf-8")
    assert_close(run.scores("key.json new.csv")["score"], key.score(new).round(6))
