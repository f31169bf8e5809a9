import numpy as np
import pytest

import itemkey as ik
from tests import samples
from tests.samples import assert_close


def test_valid_items_are_selected_often_and_noise_seldom():
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, (300, 30))
    y = X[:, 4] - X[:, 9] + rng.normal(size=300)
    y[:40] = np.nan
    selector = ik.ItemSelector(3, "staged", n_stages=1)
    found = ik.selection_frequency(selector, X, y, random_state=0)
    frequency = found.table["frequency"]
    assert frequency.iloc[:2].to_dict() == {4: 1, 9: 1}
    assert 0 < frequency.iloc[2] < 0.7
    assert_close(frequency.sum(), 3)
    assert {*found.table.query("in_key").index} == {*selector.fit(X, y).key_.items}
    assert found.table.equals(ik.selection_frequency(selector, X, y, random_state=0).table)
    assert sorted(bar.get_width() for bar in found.plot().axes[0].patches) == sorted(frequency)


def test_validity_by_length_repeats_the_estimate_at_each_length():
    X, y = samples.ratings(n_items=9)
    X[:, 0] = 3
    selector = ik.ItemSelector(4, "staged", include=[1, 2], exclude=3)
    found = ik.validity_by_length(selector, X, y, method="kfold", random_state=1)
    assert found.table.index.tolist() == [2, 3, 4, 5, 6, 7]
    for length, row in found.table.iterrows():
        selector.set_params(n_items=length)
        expected = ik.estimate_validity(selector, X, y, "kfold", random_state=1)
        assert row.tolist() == [expected.estimate, expected.apparent]
    assert_close(found.plot().axes[0].lines[1].get_ydata(), found.table["estimate"])


def test_scoring_methods_are_compared_on_the_same_splits():
    X, answers, y = samples.choices(300)
    weighter = ik.OptionWeighter("brogden", answers=answers, blank=0, omit="own")
    found = ik.compare_scoring(weighter, X, y, random_state=2)
    assert {"number_right", "formula", "guttman", "biserial", "brogden"} < {*found.table.index}
    assert_close(found.table.loc["number_right", ["apparent_length", "effective_length"]], 1)
    row, guttman = found.table.loc["guttman"], weighter.set_params(method="guttman")
    expected = ik.estimate_reliability(guttman, X, random_state=2)
    assert [row["reliability"], row["apparent_reliability"]] == [
        expected.estimate,
        expected.apparent,
    ]
    assert row["validity"] == ik.estimate_validity(guttman, X, y, random_state=2).estimate
    assert_close(found.plot().axes[1].lines[1].get_xdata(), found.table["validity"])


def test_a_method_that_does_not_suit_is_skipped_unless_asked_for():
    X, answers, _ = samples.choices()
    X[X[:, 0] == answers[0] % 4 + 1, 0] = 0
    weighter = ik.OptionWeighter("biserial", answers=answers, blank=0)
    assert list(ik.compare_scoring(weighter, X, random_state=0).skipped) == ["formula"]
    with pytest.raises(ValueError, match="number of options"):
        ik.compare_scoring(weighter, X, methods=["formula"])
