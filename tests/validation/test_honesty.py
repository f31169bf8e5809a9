"""Figures from a sample, against its key's among people who were not drawn."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from benches.validation import r_squared
from tests import samples

SELECTOR = ik.ItemSelector(10, "staged", n_stages=1)


def test_the_gain_is_unbiased_where_covariates_overlap_the_items():
    people, rng, errors = ik.synthetic.interests(5000, 60), np.random.default_rng(0), []
    X, y = people.X, people.y
    covariates = np.linalg.svd(X - X.mean(0), full_matrices=False)[0][:, :8]
    for _ in range(200):
        drawn, rest = np.split(rng.permutation(len(y)), [100])
        found = ik.validate(SELECTOR, X[drawn], y[drawn], covariates=covariates[drawn])
        true = r_squared(y[rest], covariates[rest], found.key.score(X[rest]))
        true -= r_squared(y[rest], covariates[rest])
        low, high = found.incremental.confidence_interval()
        errors.append((found.incremental.estimate - true, low <= max(true, 0) <= high))
    bias, coverage = np.mean(errors, axis=0)
    assert abs(bias) < 0.01
    assert coverage > 0.92


def test_noise_gains_nothing_and_separates_nobody():
    rng, rows = np.random.default_rng(0), []
    for seed in range(150):
        X, y = samples.ratings(120, 60, seed)[0], rng.integers(2, size=120)
        found = ik.validate(SELECTOR, X, y, covariates=rng.normal(size=120))
        top, (auc, low, high) = found.expectancy.iloc[0], found.classification.iloc[0]
        rows.append((found.incremental.estimate, top["success_rate"], auc, low < 0.5 < high))
    gain, top, auc, coverage = np.mean(rows, axis=0)
    assert gain < 0.005
    assert [top, auc] == pytest.approx([0.5, 0.5], abs=0.025)
    assert coverage > 0.92


def test_the_range_correction_undoes_selection_on_the_score():
    exam = ik.synthetic.exam(20_000, 20)
    right = (exam.answers == exam.X).sum(axis=1)
    y = right + np.random.default_rng(0).normal(0, 6, len(right))  # linear, as Case II assumes
    hired, weighter = (
        right > np.median(right),
        ik.OptionWeighter("number_right", answers=exam.answers, blank=0),
    )
    table = ik.validate(weighter, exam.X[hired], y[hired], applicants=exam.X).corrected
    true = np.corrcoef(right, y)[0, 1]
    assert table.loc["uncorrected", "high"] < true - 0.1
    assert table.loc["range restriction", "estimate"] == pytest.approx(true, abs=0.025)


@pytest.mark.parametrize("builder", [SELECTOR, Ridge(1e4)])
def test_a_keys_wider_spread_among_its_builders_is_not_taken_for_range(builder):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(25):
        X, y = rng.integers(1, 6, (1000, 100)), rng.normal(size=100)
        ratios.append(ik.validate(builder, X[:100], y, applicants=X[100:]).sd_ratio)
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


def test_clusters_widen_every_interval():
    X, y = samples.ratings(80, 12)
    once, copies = np.arange(80), np.arange(80).repeat(6)

    def widths(rows):
        given = {"covariates": X[rows, 0], "subgroups": rows % 2, "groups": rows}
        found = ik.validate(ik.ItemSelector(12), X[rows], y[rows] > 0, **given)
        group, auc = found.subgroups.loc[1], found.classification.loc["auc"]
        return [
            auc["high"] - auc["low"],
            (found.expectancy["high"] - found.expectancy["low"]).mean(),
            *(group[f"{f}_high"] - group[f"{f}_low"] for f in ("d", "validity", "residual")),
        ]

    assert widths(copies) == pytest.approx(widths(once), rel=0.3)


def test_limits_allow_for_picking_the_best_of_many_like_groups():
    X, y = samples.ratings(400, 10)
    rng = np.random.default_rng(0)
    tables = [ik.validate(SELECTOR, X, y, subgroups=rng.integers(8, size=400)) for _ in range(600)]
    assert np.mean([(found.subgroups["impact_ratio_high"] < 1).mean() for found in tables]) < 0.025
    assert np.mean([found.subgroups["d"].mean() for found in tables]) == pytest.approx(0, abs=0.04)
