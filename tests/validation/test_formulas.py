"""Figures from statsmodels 0.15, and from R 4.5 with psych 2.6.1 and pROC 1.19, on `exam()`."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import logit
from scipy.stats import t

import itemkey as ik
from itemkey.validation.prediction import corrected
from itemkey.validation.subgroups import _ratio

from .data import NUMBER_RIGHT, exam

X, PEOPLE = exam()
RIGHT = (X == 1).sum(axis=1)


@pytest.fixture(scope="module")
def found():
    given = {"covariates": PEOPLE[["earlier", "group"]], "subgroups": PEOPLE["group"]}
    return ik.validate(NUMBER_RIGHT, X, PEOPLE["y"], **given, selection_ratio=67 / 300)


def test_the_gain_is_that_of_adjusted_r_squared(found):
    assert found.incremental.baseline == approx(0.23330394)
    # It starts from the validity estimate, which is .6831 where the plain r is .6837.
    assert found.incremental.estimate == approx(0.26934, abs=0.001)


def test_clearys_tests(found):
    assert found.cleary["f"].tolist() == approx([21.15532513, 0.19405352])
    assert found.cleary["p"].tolist() == approx([2.60727188e-09, 0.82371852])


def test_subgroups(found):
    assert found.cut == 6
    assert found.subgroups["n"].to_dict() == {"a": 151, "b": 104, "c": 45}
    assert found.subgroups["pass_rate"].tolist() == approx([40 / 151, 13 / 104, 14 / 45])
    assert found.subgroups["residual"].tolist() == approx([0.014978, -0.016324, -0.012533], 1e-4)
    b = found.subgroups.loc["b"]
    assert b["d"] == approx(-0.36025568)
    assert b["impact_ratio"] == approx(13 / 104 / (14 / 45))
    # Ours take Student's quantile for the normal one.
    assert [b["pass_rate_low"], b["pass_rate_high"]] == approx([0.074526, 0.202190], abs=5e-4)
    assert [b["validity_low"], b["validity_high"]] == approx([0.451192, 0.704533], abs=2e-3)


def test_a_ratios_limits_tend_to_those_of_its_logarithm():
    def rate(p, n=1e6):
        return p, p - 1.96 * (p * (1 - p) / n) ** 0.5, p + 1.96 * (p * (1 - p) / n) ** 0.5

    _, low, high = _ratio(rate(0.2), rate(0.4))
    half = 1.96 * (0.8 / 0.2e6 + 0.6 / 0.4e6) ** 0.5
    assert np.log([low / 0.5, high / 0.5]) == approx([-half, half], rel=0.005)


def test_hits():
    succeeded, passed = PEOPLE["y"] > 0.5, RIGHT >= 6
    found = ik.validate(NUMBER_RIGHT, X, succeeded, selection_ratio=67 / 300)
    auc, _, high = found.classification.loc["auc"]
    assert found.auc == approx(0.82077731)
    error = (logit(high) - logit(auc)) * auc * (1 - auc) / t.ppf(0.975, succeeded.sum() - 1)
    assert error**2 == approx(0.00054914383)
    rates = [succeeded == passed, passed[succeeded], ~passed[~succeeded]]
    rates += [succeeded[passed], ~succeeded[~passed]]
    assert found.classification["estimate"].tolist()[1:] == approx([r.mean() for r in rates])


def test_each_band_lies_between_two_scores(found):
    succeeded, table = PEOPLE["y"] >= found.success, found.expectancy
    assert succeeded.sum() == 150
    lowest = table["lowest_score"].tolist()
    assert lowest[0] == 6
    bands = [(low <= RIGHT) & (high > RIGHT) for high, low in pairwise([9, *lowest])]
    assert table["success_rate"].tolist() == approx([succeeded[band].mean() for band in bands])
    assert table["pass_rate"].tolist() == approx([(low <= RIGHT).mean() for low in lowest])


@pytest.mark.parametrize("selection_ratio", [0.1, 0.3, 0.5])
def test_rates_are_for_a_cut_that_can_be_applied(selection_ratio):
    succeeded = PEOPLE["y"] > 0.5
    found = ik.validate(NUMBER_RIGHT, X, succeeded, selection_ratio=selection_ratio)
    passed = found.key.score_frame(X, cut=found.cut)["decision"].to_numpy() == "pass"
    assert selection_ratio < found.pass_rate == approx(passed.mean())
    assert found.classification["estimate"]["sensitivity"] == approx(passed[succeeded].mean())
    stated = f"A score of {found.cut:g} or more passes, as {passed.mean():.0%}"
    assert stated in found.report().html


def test_a_score_that_fills_a_fifth_repeats_its_band():
    table = ik.validate(ik.ItemSelector(1), (X == 1) * 1, PEOPLE["y"]).expectancy
    assert len(table.drop_duplicates()) == 2
    assert table.notna().all(axis=None)


def test_a_correction_past_one_is_undefined():
    with pytest.warns(ik.InputWarning, match="reliability is at least 0.36, not 0.3"):
        table = corrected((0.6, 0.5, 0.7), 0.3, (0.7, 0.6, 0.8))
    assert table.loc[["criterion unreliability", "both"]].isna().all(axis=None)
    assert corrected((0.6, 0.5, 0.7), 0.4, None)["high"].tolist() == [0.7, 1]


def test_corrections():
    table = corrected((0.3, 0.2, 0.4), 0.64, (0.7, 0.6, 0.8))
    assert table["estimate"].tolist() == approx([0.3, 0.375, 0.409807, 0.50034758])
    known = corrected((0.3, 0.2, 0.4), 0.64, (0.7, 0.7, 0.7))
    assert table.loc["both", "low"] < known.loc["both", "low"] < 0.5


def test_mantel_haenszel():
    dif = ik.analyze_items(X, [1] * 8, subgroups=PEOPLE["group"]).dif.query("group == 'b'")
    first, fourth = dif.loc[0], dif.loc[3]
    assert first[["odds_ratio", "chi_square", "p"]].tolist() == approx(
        [8.4975243, 11.033864, 8.9462503e-4]
    )
    # The first item is flagged, so the others are matched on a total without it.
    assert fourth[["odds_ratio", "chi_square"]].tolist() == approx([1.71726246, 2.10404324])
    assert first["delta"] == approx(-2.35 * np.log(8.4975243))
    assert first["se"] == approx(2.35 * np.log(32.236549 / 8.4975243) / 1.959964)
    assert dif["ets_class"].tolist() == ["C", *"A" * 7]


def test_ratings_get_mantels_test_and_a_standardised_difference():
    ratings = (X == 1) * 1
    key = ik.OptionWeighter("number_right", answers=[1] * 8).fit(ratings).key_
    dif = ik.analyze_items(ratings, key=key, subgroups=PEOPLE["group"]).dif.query("group == 'b'")
    assert dif.loc[[0, 3], "chi_square"].tolist() == approx([12.62151, 2.6195436])
    cells = PEOPLE.assign(item=ratings[:, 0], total=RIGHT).query("group != 'c'")
    means = cells.pivot_table("item", "total", "group").dropna()
    cells = cells[cells["total"].isin(means.index)]
    difference = cells.query("group == 'b'")["total"].map(means["b"] - means["a"]).mean()
    within = cells["item"] - cells.groupby("group")["item"].transform("mean")
    assert dif.loc[0, "smd"] == approx(difference / within.std(ddof=2))
    assert dif.loc[0, "ets_class"] == "C"
