"""The checks' error rates, and faults that the numbers alone would hide."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests import sound


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def test_sound_synthetic_samples_are_seldom_refused(rng):
    draws = product(sound.SYNTHETIC, sound.SIZES, range(6))
    errors = [sound.refusal(*sound.synthetic(name, rng, n), rng) for name, n, _ in draws]
    assert np.mean([error is not None for error in errors]) <= 0.005


def test_samples_of_real_tables_are_seldom_refused(rng):
    draws = product(map(sound.real_table, sound.REAL.split()), sound.SIZES, range(4))
    errors = [sound.refusal(*sound.drawn(table, rng, n), None, rng) for table, n, _ in draws]
    # These are mostly counts and measures, where a lone 9 or a heap at 666 may be real.
    assert np.mean([error is not None for error in errors]) <= 0.025


def test_planted_codes_are_caught(rng):
    draws = product(sound.SCALES, sound.SIZES, range(25))
    assert np.mean([sound.is_caught(*sound.planted(name, rng, n)) for name, n, _ in draws]) >= 0.99


def ratings(rng, n=300, k=10):
    return pd.DataFrame(sound.SCALES["1 to 5"](rng, n, k)).add_prefix("q")


@pytest.mark.parametrize("share", [0.005, 0.05, 0.2])
def test_a_zero_for_no_answer_is_found(rng, share):
    X = ratings(rng).mask(rng.random((300, 10)) < share, 0)
    assert (ik.Dataset(X).findings[0].kind, ik.Dataset(X).findings[0].value) == ("stray_code", 0)


def test_one_count_from_zero_leaves_the_ratings_their_scale(rng):
    X = ratings(rng, 60, 40).assign(siblings=np.resize([1, 2, 1, 0, 3, 1, 2, 1, 4, 5, 1, 2], 60))
    book = ik.Dataset(X).codebook
    assert (book["q0"].scale, book["siblings"].scale) == ((1, 5), (0, 5))
    assert not any(isinstance(found, ik.InputError) for found in ik.Dataset(X).findings)


@pytest.mark.parametrize("recode", [lambda q: q, lambda q: 6 - q, lambda q: (q > 3) * 1])
def test_a_copy_of_an_item_does_not_raise_reliability(rng, recode):
    X = ratings(rng).assign(again=lambda X: recode(X["q4"]))
    with pytest.raises(ik.InputError, match="'again' is a copy of 'q4'"):
        ik.estimate_reliability(ik.OptionWeighter(), X)


def test_a_few_people_entered_many_times_do_not_validate_themselves(rng):
    X, y = rng.integers(1, 6, (10, 30)).repeat(15, 0), rng.normal(size=10).repeat(15)
    with pytest.warns(ik.InputWarning, match="140 rows repeat"):
        found = ik.estimate_validity(ik.ItemSelector(5), X, y, random_state=0)
    groups = np.arange(10).repeat(15)
    grouped = ik.estimate_validity(ik.ItemSelector(5), X, y, groups=groups, random_state=0)
    assert found.estimate == pytest.approx(grouped.estimate, abs=0.15)
    assert found.estimate < 0.6


def test_ranks_repeat_by_chance(rng):
    X = sound.SYNTHETIC["ranks"](rng, 100, 5)
    assert not ik.Dataset(X, rng.integers(2, size=100)).findings


@pytest.mark.parametrize(
    ("people", "items", "problem"),
    [(np.s_[:8], np.s_[12:], "whole block"), (np.s_[::2], np.s_[:2], "")],
)
def test_items_that_some_were_not_shown_are_not_marked_wrong(rng, people, items, problem):
    X, answers = sound.SYNTHETIC["exam"](rng, 400, 30)
    X.iloc[people, items] = None
    data = ik.Dataset(X, answers=answers, subgroups=["day", "evening"] * 200)
    with pytest.raises(ik.InputError, match=f"{problem}.*blanks_are_omits"):
        ik.OptionWeighter().fit(data)


@pytest.mark.parametrize("cells", [np.s_[:5, :], np.s_[:60, 5:], np.s_[:40, 2:6]])
def test_zeros_from_people_who_dropped_out_are_found(rng, cells):
    X = ratings(rng)
    X.iloc[cells] = 0
    assert [found.value for found in ik.Dataset(X).findings][:1] == [0]


def test_a_copy_is_found_though_its_blanks_are_its_own(rng):
    X = ratings(rng).assign(again=lambda X: 6 - X["q4"]).mask(rng.random((300, 11)) < 0.05)
    with pytest.raises(ik.InputError, match="'again' is a copy of 'q4'"):
        ik.estimate_reliability(ik.OptionWeighter(), X)


def test_a_person_with_several_raters_stays_in_one_fold(rng):
    X = rng.integers(1, 6, (60, 100)).repeat(3, 0)
    y = rng.normal(size=60).repeat(3) + rng.normal(size=180) / 2
    with pytest.warns(ik.InputWarning, match="120 rows repeat"):
        assert ik.estimate_validity(ik.ItemSelector(20), X, y, random_state=0).estimate < 0.3


@pytest.mark.parametrize("omit_rate", [0, 0.02])
def test_a_short_form_is_found_among_very_many_people(rng, omit_rate):
    X = rng.integers(1, 5, (30_000, 40)) * (rng.random((30_000, 40)) >= omit_rate)
    assert not ik.Dataset(X, answers=X[0].clip(1), blank=0).findings
    X[100:104, 20:] = 0
    [finding] = ik.Dataset(X, answers=X[0].clip(1), blank=0).findings
    assert str(finding).startswith("4 people have no answer to a whole block")
