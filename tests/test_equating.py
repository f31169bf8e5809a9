"""Equating to an earlier test, held to Levine's formulas and to its spread over samples."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from tests.samples import assert_close

ITEMS = [f"q{number}" for number in range(36)]
OLD, NEW, COMMON = ITEMS[:24], ITEMS[12:], ITEMS[12:24]
# The items that only the new test has are easier.
DIFFICULTY = np.tile(np.linspace(-1, 1, 12), 3) - np.repeat([0, 0, 1], 12)
BASE, KEY = (ik.Key.from_signs(items, scale=(0, 1)) for items in (OLD, NEW))

pytestmark = pytest.mark.filterwarnings("ignore:common items")


def sitting(rng, n_people, ability=0.0, **easier):
    shifts = [easier.get(item, 0) for item in ITEMS]
    logits = 1.5 * rng.normal(ability, size=(n_people, 1)) - DIFFICULTY + shifts
    return pd.DataFrame(rng.logistic(size=logits.shape) < logits, columns=ITEMS).astype(int)


def levine(new, old):
    """Kolen and Brennan's true-score equating, with an internal anchor."""
    x, y = new[NEW].sum(axis=1), old[OLD].sum(axis=1)
    v, w = new[COMMON].sum(axis=1), old[COMMON].sum(axis=1)
    first, second = x.var() / x.cov(v), y.var() / y.cov(w)
    return second / first, y.mean() + second * (v.mean() - w.mean()) - second / first * x.mean()


def test_the_line_is_levines_and_its_error_the_jackknifes():
    rng = np.random.default_rng(0)
    new, old = sitting(rng, 40, 0.3), sitting(rng, 30)
    equating = KEY.equated_to(BASE, new, old).equating
    assert equating.drifted == []
    assert_close([equating.slope, equating.intercept], levine(new, old))
    lines = (
        [levine(new.drop(i), old) for i in new.index],
        [levine(new, old.drop(i)) for i in old.index],
    )
    variance = sum((len(each) - 1) * np.var(np.dot(each, [20, 1])) for each in lines)
    assert_close(equating.error_at(equating.slope * 20 + equating.intercept), variance**0.5)


def test_an_abler_group_on_an_easier_test_gets_what_the_base_test_would_give():
    rng = np.random.default_rng(1)
    new, old = sitting(rng, 20_000, 0.4), sitting(rng, 20_000)
    base = BASE.with_norms(old)
    key = KEY.equated_to(base, new[NEW], old[OLD])
    found = key.score_frame(new)
    assert found["raw"].mean() - BASE.score(new).mean() > 1.5
    assert found["score"].mean() == pytest.approx(BASE.score(new).mean(), abs=0.15)
    assert key.norms._replace(sem=0) == base.norms._replace(sem=0)
    assert_close(key.norms.sem, key.equating.slope * ik.reliability(KEY, new).sem)
    assert_close(ik.reliability(key, new).sem, key.norms.sem)
    assert_close(key.score(new), found["score"])
    table = key.conversion_table().set_index("raw").loc[found["raw"]]
    assert table["percentile"].tolist() == found["percentile"].tolist()
    assert key.equated_to(base, new, old) == key


def test_the_error_is_the_spread_over_samples_and_false_alarms_are_few():
    rng = np.random.default_rng(2)
    pairs = ((sitting(rng, 300, 0.3), sitting(rng, 300)) for _ in range(150))
    found = [KEY.equated_to(BASE, *pair).equating for pair in pairs]
    scores = [each.intercept + each.slope * 14 for each in found]
    error = np.mean([each.error_at(score) for each, score in zip(found, scores, strict=True)])
    assert error == pytest.approx(np.std(scores), rel=0.2)
    assert np.mean([bool(each.drifted) for each in found]) < 0.12


def test_a_leaked_item_is_flagged_and_left_out():
    rng = np.random.default_rng(3)
    new, old = sitting(rng, 3000, q20=1.5), sitting(rng, 3000)
    with pytest.warns(ik.InputWarning, match="'q20' have drifted"):
        equating = KEY.equated_to(BASE, new, old).equating
    assert equating.items["drift"].idxmax() == "q20"
    sound = KEY.equated_to(BASE, new, old, common=[i for i in COMMON if i != "q20"]).equating
    assert_close([equating.slope, equating.intercept], [sound.slope, sound.intercept])


def test_different_questions_under_one_name_are_refused_until_they_are_paired():
    rng = np.random.default_rng(4)
    new, old = sitting(rng, 3000), sitting(rng, 3000)
    names = dict(zip(NEW, reversed(OLD), strict=True))
    renamed = new[NEW].rename(columns=names)
    with pytest.raises(ik.InputError, match="work differently"):
        BASE.equated_to(BASE, renamed, old)
    paired = BASE.equated_to(BASE, renamed, old, common={names[item]: item for item in COMMON})
    assert_close(paired.score(renamed), KEY.equated_to(BASE, new, old).score(new))


def test_a_chain_stays_on_the_first_scale_and_adds_up_its_errors():
    rng = np.random.default_rng(5)
    first, second, third = (sitting(rng, 2000) for _ in range(3))
    middle = KEY.equated_to(BASE, second, first)
    last = KEY.equated_to(middle, third, second)
    assert_close(last.score(third), middle.score(third))
    assert last.equating.error_at(12) >= middle.equating.error_at(12) > 0


def test_an_equated_key_is_stored_whole_and_cannot_be_edited(tmp_path):
    rng = np.random.default_rng(6)
    new, old = sitting(rng, 200), sitting(rng, 200)
    key = KEY.equated_to(BASE, new, old)
    key.save(tmp_path / "key.json")
    table = key.to_frame()
    assert ik.Key.load(tmp_path / "key.json") == ik.Key.from_frame(table) == key != KEY
    with pytest.raises(ValueError, match="equating no longer holds"):
        ik.Key.from_frame(table.assign(weight=2))


@pytest.mark.parametrize(
    ("n_people", "common", "message"),
    [(19, None, "20 people"), (50, COMMON[:2], "3 common items"), (50, ["q0"], "in both keys")],
)
def test_too_little_to_go_on_is_refused(n_people, common, message):
    X = sitting(np.random.default_rng(7), n_people)
    with pytest.raises(ik.InputError, match=message):
        KEY.equated_to(BASE, X, X, common=common)
