import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests import samples
from tests.samples import assert_close


def alpha(scores):
    k = scores.shape[1]
    return k / (k - 1) * (1 - np.trace(np.cov(scores.T)) / np.cov(scores.T).sum())


def test_figures_match_their_definitions():
    X, answers, _ = samples.choices()
    key = ik.OptionWeighter("biserial", answers=answers, blank=0).fit(X).key_
    found, right = ik.analyze_items(X, answers, key=key), (answers == X).astype(float)
    assert_close(found.alpha, alpha(right))
    assert_close(found.options["weight"], key.to_frame()["weight"])
    for item in range(X.shape[1]):
        others = np.delete(right, item, axis=1)
        rest = others.sum(axis=1)
        r = np.corrcoef(right[:, item], rest)[0, 1]
        expected = right[:, item].mean(), r, alpha(others), np.mean(X[:, item] == 0)
        assert_close(found.items.iloc[item, :4].astype(float), expected)
        for row in found.options.query("item == @item and count > 0").to_dict("records"):
            chose = X[:, item] == (row["response"] or 0)
            assert (row["count"], row["right"]) == (chose.sum(), row["response"] == answers[item])
            assert_close(row["mean_rest"], rest[chose].mean())
            assert_close(row["rest_r"], np.corrcoef(chose, rest)[0, 1])


def test_a_rating_scale_is_judged_by_its_key_without_blank_sheets():
    X, y = samples.ratings()
    X = pd.DataFrame(X, dtype=float).add_prefix("q").assign(measure=y * 1.7 + X[:, 0])
    key = ik.ItemSelector(6, "staged", include="measure").fit(X, y).key_
    X.iloc[0] = np.nan
    found = ik.analyze_items(X, key=key)
    assert found.n_people == len(X) - 1
    assert_close(found.alpha, alpha(key.item_scores(X[1:]).to_numpy()))
    counts = found.options.set_index(["item", "response"])["count"]
    item = next(item for item in key.items if item != "measure")
    assert counts[item].loc[[1, 5]].tolist() == [X[item].eq(1).sum(), X[item].eq(5).sum()]
    assert counts["measure", "any"] == len(X) - 1
    assert found.flags.empty


def test_miskeys_are_flagged_and_noise_is_not():
    X, answers, _ = samples.choices(1000, 20)
    found = ik.analyze_items(X, answers, blank=0)
    assert found.flags.empty
    best, wrong = found.items["item_rest_r"].idxmax(), answers.copy()
    wrong[best] = answers[best] % 4 + 1
    assert ik.analyze_items(X, wrong, blank=0).flags.to_dict() == {best: answers[best]}
    noise = np.random.default_rng(0).integers(1, 5, (200, 100))
    assert len(ik.analyze_items(noise, [1] * 100).flags) <= 3


@pytest.mark.parametrize("n_items", [2, 3, 8])
def test_tied_totals_stay_together_whatever_the_row_order(n_items):
    X, answers, _ = samples.choices(200, n_items)
    X[:150] = answers
    found = ik.analyze_items(X, answers, blank=0)
    shuffled = ik.analyze_items(np.random.default_rng(0).permutation(X), answers, blank=0)
    pd.testing.assert_frame_equal(found.traces, shuffled.traces)
    top = found.traces.query("item == 0 and right").iloc[-1]
    perfect = (X[:, 1:] == answers[1:]).all(axis=1)
    assert (top["n_people"], top["mean_rest"]) == (perfect.sum(), n_items - 1)
    assert_close(top["share"], np.mean(X[perfect, 0] == answers[0]))
    assert len(found.plot().axes) == n_items


@pytest.mark.parametrize("n_people", [3, 7, 10, 200, 1100])
@pytest.mark.parametrize("n_items", [6, 30])
def test_a_traces_groups_are_fifths_by_middle_rank(n_people, n_items):
    X, answers, _ = samples.choices(1100, n_items)
    key = ik.OptionWeighter("biserial", answers=answers, blank=0).fit(X).key_
    for scores, found in [
        (1.0 * (X[:n_people] == answers), ik.analyze_items(X[:n_people], answers, blank=0)),
        (key.item_scores(X[:n_people]).to_numpy(), ik.analyze_items(X[:n_people], key=key)),
    ]:
        for item, trace in found.traces.groupby("item"):
            rest = pd.Series(np.delete(scores, item, axis=1).sum(axis=1).round(9))
            groups = rest.groupby((5 * (rest.rank() - 0.5) / n_people).astype(int))
            blanks = trace[trace["response"].isna()]
            assert list(blanks["n_people"]) == list(groups.size())
            assert_close(blanks["mean_rest"], groups.mean())


def test_undefined_figures_are_nan():
    found = ik.analyze_items([["A", "B"], ["A", "B"], ["A", "B"]], "AB")
    assert np.isnan([found.alpha, *found.items["item_rest_r"], *found.options["rest_r"]]).all()
    assert "difficulty" in repr(found)


def test_a_trace_plot_shows_the_table():
    X, answers, _ = samples.choices()
    found = ik.analyze_items(X, answers, blank=0)
    (line,) = (line for line in found.plot(2).axes[0].lines if "(key)" in line.get_label())
    assert_close(
        line.get_xydata(), found.traces.query("item == 2 and right")[["mean_rest", "share"]]
    )
    with pytest.raises(ValueError, match="not 'q'"):
        found.plot("q")


def test_it_needs_answers_or_a_key():
    with pytest.raises(ValueError, match="give answers= or key="):
        ik.analyze_items(samples.choices()[0])
