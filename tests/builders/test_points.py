"""An exam that is scored by its codebook's points, held to plain sums."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close

RNG = np.random.default_rng(0)
ABILITY = RNG.normal(size=600)
RIGHT = RNG.logistic(size=(600, 8)) < 1.5 * ABILITY[:, None]
X = pd.DataFrame(np.where(RIGHT, "A", RNG.choice([*"BCD"], RIGHT.shape))).add_prefix("q")
X["essay"] = (2 * (10 + 3 * ABILITY + 2 * RNG.normal(size=600))).round().clip(0, 40) / 2
X = X.mask(RNG.random(X.shape) < 0.03)
TABLE = pd.DataFrame(
    {
        "item": X.columns,
        "answers": [*"AAAAAAAA", None],
        "points": [2, "0,5", None, 0, 3, 1, 1, 1, 20],
        "withdrawn": [None, "no", None, None, "Yes", None, None, None, None],
        "content": ["sums"] * 4 + ["shapes"] * 4 + [None],
    }
)
BOOK = ik.Codebook.from_frame(TABLE)
POINTS = (X.iloc[:, :8] == "A") * [2, 0.5, 1, 0, 3, 1, 1, 1]
POINTS = POINTS.assign(q4=3, essay=X["essay"].fillna(0))


def weighter(book=BOOK, method="number_right", **settings):
    return ik.OptionWeighter(method, codebook=book, **settings)


def test_the_total_and_the_topics_are_sums_of_points(tmp_path):
    key = weighter().fit(X).key_
    key.save(tmp_path / "key.json")
    for copy in key, ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(key.to_frame()):
        found = copy.score_frame(X)
        assert_close(found["score"], POINTS.sum(axis=1))
        assert_close(found["topic_shapes"], POINTS.iloc[:, 4:8].sum(axis=1))
    assert key.score(dict.fromkeys(X)).tolist() == [3]
    assert ik.Codebook.from_frame(BOOK.to_frame()) == BOOK
    assert weighter(ik.Codebook.infer(X, codebook=BOOK)).fit(X).key_ == key


def test_the_answers_may_come_apart_and_a_withdrawn_item_needs_none():
    book = ik.Codebook.from_frame(TABLE.drop(columns="answers"))
    answers = {f"q{item}": "A" for item in range(8) if item != 4}
    assert_close(weighter(book, answers=answers).fit(X).key_.score(X), POINTS.sum(axis=1))


def test_a_guess_costs_in_proportion_to_the_points():
    rules = weighter(method="formula").fit(X).key_.rules
    assert_close(rules["q0"].weights, [2, -2 / 3, -2 / 3, -2 / 3])
    assert rules["q4"].weights == (3, 3, 3, 3)


def test_every_figure_is_of_the_total_in_points():
    fitted, totals = weighter().fit(X, ABILITY), POINTS.sum(axis=1)
    r = np.corrcoef(totals, ABILITY)[0, 1]
    assert_close(
        [fitted.apparent_validity_, ik.estimate_validity(fitted, X, ABILITY).apparent], [r, r]
    )
    assert_close(fitted.predict(X), np.polyval(np.polyfit(totals, ABILITY, 1), totals))
    found = ik.reliability(fitted.key_, X)
    assert_close(found.alpha, 9 / 8 * (1 - POINTS.var().sum() / totals.var()))
    # Alpha takes the essay for one item like the rest, and so is too low for a standard error.
    congeneric = ik.estimate_reliability(fitted, X, content=[0] * 9).apparent
    assert_close(found.sem, totals.std() * (1 - congeneric) ** 0.5)
    assert found.alpha + 0.1 < congeneric < r**2 + 0.05
    items = ik.analyze_items(X, codebook=BOOK).items
    assert_close(items["difficulty"][["q0", "essay"]], POINTS.mean()[["q0", "essay"]] / [2, 20])
    assert items["probable_answer"].isna().all()


def test_points_count_on_forms():
    book = ik.Codebook.from_frame(TABLE[:8])
    taken = X.iloc[:, :8].fillna("-")
    taken.iloc[:200, :2] = None
    fitted = weighter(book, blank="-", not_shown=np.nan).fit(taken)
    found, whole = fitted.key_.score_frame(taken), POINTS.iloc[:, :8].sum(axis=1)
    assert_close(found["score"][200:], whole[200:])
    assert found["score"][:200].mean() == pytest.approx(whole[:200].mean(), abs=0.3)
    assert_close(found["topic_shapes"], POINTS.iloc[:, 4:8].sum(axis=1))
    assert 0.3 < ik.estimate_reliability(fitted, taken, random_state=0).estimate < 0.9


def test_only_what_both_years_marked_by_machine_links_them():
    key = weighter().fit(X).key_
    equating = key.equated_to(key, X.assign(essay=X["essay"] / 2), X).equating
    assert list(equating.items.index) == ["q0", "q1", "q2", "q5", "q6", "q7"]
    named = key.equated_to(key, X, X, common=["q0", "q1", "essay"])
    assert_close(named.score(X), key.score(X))


def test_what_would_give_a_wrong_total_is_refused():
    with pytest.raises(ik.InputError, match="give method='number_right'"):
        weighter(method="shrunk").fit(X)
    with pytest.raises(ik.InputError, match="outside the scale 0 to 20"):
        weighter().fit(X.assign(essay=X["essay"] + 1))
    with pytest.raises(ik.InputError, match="9 would mean no answer on 'essay'"):
        weighter(blank=9).fit(X)
    with pytest.raises(ik.InputError, match="9 would mean no answer on 'essay'"):
        weighter().fit(X).key_.with_blank(9)
    with pytest.raises(ik.InputError, match="9 would mean no answer on 'essay'"):
        weighter().fit(X).key_.score(ik.Dataset(X, blank=9))
    with pytest.raises(ik.InputError, match="for an exam"):
        weighter(ik.Codebook.from_frame(TABLE[["item", "points"]])).fit(X)
    for column, cell in ("points", -1), ("points", "two"), ("withdrawn", "maybe"):
        with pytest.raises(ValueError, match=f"{column}'? of item 'q0' must be"):
            ik.Codebook.from_frame(TABLE.assign(**{column: cell}))
