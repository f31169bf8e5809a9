import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from itemkey.validation.result import findings_of
from tests import samples


def rows(page, title):
    """The first table under a heading, as text."""
    table = page.split(f"<h2>{title}</h2>")[1].split("</table>")[0]
    cells = [re.findall(r"<t[hd][^>]*>([^<]*)</t", row) for row in table.split("<tr")[1:]]
    return pd.DataFrame(cells[1:], columns=cells[0]).set_index(cells[0][0])


def test_a_selections_page_describes_the_people_who_have_a_criterion():
    X, y = samples.ratings(150, 8)
    X[:, 7] = np.arange(150) % 5 + 1
    y[100:] = np.nan
    selector = ik.ItemSelector(3, include=[7])
    page = ik.make_report(selector, X, y).html
    key, scores = rows(page, "The key"), selector.fit(X, y).key_.score(X[:100])
    assert "alpha if deleted" not in key
    signs = {1: "+", -1: "\N{MINUS SIGN}"}
    assert key["sign"].tolist() == [signs[rule.weight] for rule in selector.key_.rules.values()]
    for item, r in key["criterion r"].items():
        assert r == f"{np.corrcoef(X[:100, int(item)], y[:100])[0, 1]:.3f}"
    assert key.loc["7", "note"] == "weak"
    assert rows(page, "Options")["count"].astype(int).sum() == 100
    figures = rows(page, "Scores")["score"].astype(float)
    expected = [scores.mean(), scores.std(ddof=1)]
    assert figures[["mean", "SD"]].tolist() == pytest.approx(expected, abs=5e-4)
    assert "Technometrics" in page


def test_number_right_is_not_said_to_flatter(tmp_path):
    X, answers, y = samples.choices(n_items=4)
    report = ik.make_report(ik.OptionWeighter("number_right", answers=answers, blank=0), X, y)
    assert "flatters" not in report.html + repr(report)
    report.save(tmp_path / "page.html")
    framed = re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>', report._repr_html_()
    )
    assert unescape(framed[1]) == (tmp_path / "page.html").read_text("utf-8")
    with pytest.raises(ValueError, match=r"not saved as \.pdf"):
        report.save(tmp_path / "page.pdf")


def test_a_criterion_keys_items_are_judged_by_the_criterion():
    X, y = samples.ratings(150, 4)
    page = ik.make_report(ik.OptionWeighter(against="criterion"), X, y).html
    assert "criterion r" in rows(page, "Items")
    assert "alpha if deleted" not in rows(page, "Items")


def test_a_joint_keys_methods_say_how_it_was_built():
    X, y = samples.ratings(150, 4)
    page = ik.make_report(ik.OptionWeighter(against="criterion", n_items=3), X, y).html
    assert "departures from that. Items were added one at a time." in page


def test_only_a_higher_apparent_figure_is_said_to_flatter():
    seen = set()
    for seed in range(12):
        people = ik.synthetic.interests(300, 3, n_traits=1, random_state=seed)
        found = ik.validate(ik.ItemSelector(3), people.X, people.y)
        seen.add(is_higher := found.validity.apparent > found.validity.estimate)
        assert ("flatters" in findings_of(found).text()) == is_higher
    assert seen == {True, False}


@pytest.mark.parametrize("is_exam", [True, False])
def test_the_pages_standard_error_is_the_one_that_is_issued(is_exam):
    (X,), y = samples.ParallelExams([3] + [1] * 6).sit(400), None
    builder = ik.OptionWeighter(answers=[1] * 9)
    if not is_exam:
        (X, y), builder = samples.ratings(150, 8), ik.ItemSelector(3)
        y[100:] = np.nan
    printed = rows(ik.make_report(builder, X, y).html, "Scores")["score"]
    issued = builder.fit(X, y).key_.with_norms(X).score_frame(X)["sem"].iloc[0]
    assert printed["standard error of measurement"] == f"{issued:.3f}"


def test_the_title_says_when_weights_predict_no_better_than_number_right():
    X, answers, _ = samples.choices(n_items=6)
    y = (answers == X).sum(axis=1) + np.random.default_rng(0).normal(size=len(X))
    weighter = ik.OptionWeighter("guttman", answers=answers, blank=0, against="criterion")
    assert "do not beat number right</h1>" in ik.make_report(weighter, X, y).html


def test_an_item_that_nobody_saw_is_not_called_weak():
    exam = ik.synthetic.exam(300, 12)
    X = pd.DataFrame(exam.X).add_prefix("q").astype(float)
    X.loc[:149, "q0"] = X.loc[150:, "q1"] = X["q2"] = np.nan
    weighter = ik.OptionWeighter(answers=exam.answers, blank=0, not_shown=np.nan)
    assert rows(ik.make_report(weighter, X).html, "Items").loc["q2", "note"] == "not judged"


def test_a_page_leads_with_the_finding_and_shows_what_the_key_was_held_to():
    X, y = samples.ratings(150, 6)
    held = {"include": [5], "direction": {2: -1}, "per_content": (1, None)}
    selector = ik.ItemSelector(3, weights="whole", content=[*"aabbcc"], **held)
    page = ik.make_report(selector, X, y).html
    titles = re.findall(r"<h2>(.*)</h2>", page)
    assert re.findall(r'<a href="#[^"]*">(.*)</a>', page) == titles
    assert (titles[0], titles[-1]) == ("The key", "The data")
    assert f"by itemkey {ik.__version__}" in page
    assert rows(page, "The key")["content"].tolist() == ["a", "b", "c"]
    for text in "1 or more of its items from each", "forced in: 5", "minus for 2", "whole weights":
        assert text in page


def test_a_long_exams_page_shows_every_weight_and_says_how_it_was_equated():
    exam = ik.synthetic.exam(400, 60)
    X = pd.DataFrame(exam.X).add_prefix("q").astype(float)
    X.iloc[:200, :10] = X.iloc[200:, 50:] = np.nan
    weighter = ik.OptionWeighter(answers=exam.answers, blank=0, not_shown=np.nan)
    page = ik.make_report(weighter, X, subgroups={"sex": ["f", "m"] * 200}).html
    rule = weighter.fit(X).key_.rules["q59"]
    printed = rows(page, "The key").loc["q59"].astype(float).tolist()
    assert printed == pytest.approx([*rule.weights, rule.blank], abs=5e-4)
    assert page.count("<polyline") >= 4 * 60
    assert all(text in page for text in ("Scroll for all 60 items", "true-score equating"))
    assert "Differential item functioning by 'sex'" in unescape(page)
