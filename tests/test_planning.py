import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import itemkey as ik
from itemkey.synthetic import RatingModel
from tests.cli.conftest import run  # noqa: F401
from tests.samples import assert_close

MODEL = RatingModel(24, 4, validity=0.5)
SELECTOR = ik.ItemSelector(6)
QUICK = {"sample_sizes": [100, 600], "n_replications": 20, "random_state": 0}


def reached(model, size, builder=SELECTOR):
    plan = {"sample_sizes": [size], "n_replications": 200, "intervals": True, "random_state": 1}
    records = ik.simulate_validity(builder, model, **plan).records
    return records["true_validity"].median(), (records["high"] - records["low"]).median()


def test_the_people_that_a_plan_asks_for_meet_its_goal():
    plan = ik.plan_sample_size(SELECTOR, MODEL, sample_sizes=[800, 50, 200], random_state=0)
    assert plan.table["sample_size"].tolist() == [50, 200, 800]
    assert_close(reached(MODEL, plan.needed(validity=0.42))[0], 0.42, 0.01)
    assert_close(reached(MODEL, plan.needed(share_of_best=0.95))[0], 0.95 * plan.best, 0.01)
    for width in (0.2, 0.08):
        assert_close(reached(MODEL, plan.needed(interval_width=width))[1] / width, 1, 0.06)
    other = ik.plan_sample_size(SELECTOR, MODEL, sample_sizes=[5000], random_state=0)
    assert other.needed(share_of_best=0.9) == plan.needed(share_of_best=0.9)
    assert plan.needed(validity=0.05, interval_width=0.2) == plan.needed(interval_width=0.2)
    with pytest.raises(ik.InputError, match="a validity of only"):
        plan.needed(validity=0.55)
    assert len(plan.plot().axes) == 2


def test_pilots_foretell_larger_samples():
    pilots = (MODEL.sample(200, seed) for seed in range(16))
    tables = pd.concat(ik.plan_sample_size(SELECTOR, pilot, **QUICK).table[1:] for pilot in pilots)
    validity, width = reached(MODEL, 600)
    assert_close(tables["validity"].mean(), validity, 0.03)
    assert_close(tables["interval_width"].mean() / width, 1, 0.08)
    assert ((tables["validity_low"] < validity) & (validity < tables["validity_high"])).mean() > 0.5


def test_a_pilot_finds_one_strong_item_among_many():
    pilot = RatingModel.from_correlations(np.eye(80), [0.5] + [0] * 79).sample(200, 1)
    plan = ik.plan_sample_size(ik.ItemSelector(1), pilot, **QUICK)
    assert_close(plan.table["validity"], [np.corrcoef(pilot.X[:, 0], pilot.y)[0, 1]] * 2, 0.07)


def test_pilots_of_noise_promise_nothing():
    noise = RatingModel(24, 4, validity=0)
    plans = [ik.plan_sample_size(SELECTOR, noise.sample(200, seed), **QUICK) for seed in range(12)]
    assert np.median([plan.table["validity"].max() for plan in plans]) < 0.03
    doubtful = [plan for plan in plans if "may have no validity" in repr(plan)]
    assert len(doubtful) >= 11
    with pytest.raises(ik.InputError, match="may have no validity"):
        doubtful[0].needed(share_of_best=0.9)


def test_a_rare_outcome_needs_more_people_for_the_same_interval():
    rng = np.random.default_rng(0)
    severity = rng.exponential(size=30_000) ** 2
    X = np.sqrt(severity[:, None]) * rng.exponential(size=(30_000, 8)) ** 0.5
    y = 1.0 * (severity * rng.lognormal(size=30_000) > 25)
    selector = ik.ItemSelector(4, check=False)
    plan = ik.plan_sample_size(selector, X[:3000], y[:3000], **QUICK | {"sample_sizes": [1500]})
    width = reached((X, y), 1500, selector)[1]
    assert width > 1.5 * 4 / 1500**0.5
    assert_close(plan.table["interval_width"] / width, [1], 0.25)


def test_one_far_criterion_is_not_validity():
    rng = np.random.default_rng(0)
    X, y = 1.0 * (rng.random((200, 20)) < 0.03), rng.normal(size=200)
    y[X[:, 0].argmax()] = 200
    assert np.corrcoef(X[:, 0], y)[0, 1] > 0.3
    plan = ik.plan_sample_size(ik.ItemSelector(3, check=False), X, y, **QUICK)
    assert plan.table["validity"].max() < 0.05


def test_a_messy_pilot_gives_the_plan_of_a_clean_one():
    pilot = RatingModel(8, 2, blank_rate=0.05).sample(150, 0)
    clean = pd.DataFrame(pilot.X).add_prefix("q")
    selector = ik.ItemSelector(3, include=["q2"], direction={"q1": 1})
    expected = ik.plan_sample_size(selector, clean, pilot.y, n_jobs=1, **QUICK).table
    words = ["never", "seldom", "at times", "often", "always"]
    as_words = clean.apply(
        lambda item: pd.Categorical.from_codes(item.fillna(0).astype(int) - 1, words, True)
    )
    for data in (ik.Dataset(clean.fillna(9), pilot.y, blank=9), ik.Dataset(as_words, pilot.y)):
        assert ik.plan_sample_size(selector, data, **QUICK).table.equals(expected)


def test_an_excluded_column_lends_no_validity():
    pilot = RatingModel(8, 2, validity=0).sample(150, 0)
    X = pd.DataFrame(pilot.X).add_prefix("q").assign(leak=pilot.y, constant=3)
    plan = ik.plan_sample_size(ik.ItemSelector(3, exclude=["leak"]), X, pilot.y, **QUICK)
    assert plan.table["validity"].max() < 0.15


@pytest.mark.parametrize("builder", [ik.OptionWeighter(against="criterion"), Ridge(100)])
def test_other_builders_can_be_planned_for(builder):
    pilot = RatingModel(8, 2).sample(1000, 0)
    plan = ik.plan_sample_size(builder, pilot, sample_sizes=[300], n_replications=5, random_state=0)
    assert_close(plan.table["validity"], [0.58], 0.06)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SELECTOR, MODEL.sample(20, 0)), "needs 30 usable people"),
        (({"one": SELECTOR}, MODEL), "a builder is"),
        ((SELECTOR, RatingModel.grid(n_items=[8, 9])), "one pilot or model"),
        ((SELECTOR, MODEL, [1, 2]), "leave out y"),
        ((SELECTOR, MODEL.sample(50, 0).X), "y to be passed"),
        ((ik.OptionWeighter(), ik.synthetic.exam(100)), "mark each answer"),
        ((ik.ItemSelector(covariates=[0]), MODEL.sample(50, 0)), "covariates"),
    ],
)
def test_mistakes_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        ik.plan_sample_size(*arguments)


def test_the_command_matches_the_library(run):  # noqa: F811
    pilot = MODEL.sample(200, 0)
    pd.DataFrame(pilot.X).add_prefix("q").assign(y=pilot.y).to_csv("pilot.csv", index=False)
    options = "-k 6 --sample-sizes 100 600 --replications 20"
    printed = json.loads(
        run(f"plan pilot.csv --criterion y {options} --json -o plan.csv --plot plan.png")
    )
    plan = ik.plan_sample_size(SELECTOR, pilot, **QUICK)
    assert_close(pd.DataFrame(printed["table"]), plan.table)
    assert_close(pd.read_csv("plan.csv"), plan.table)
    assert printed["needed"]["share_of_best"] == plan.needed(share_of_best=0.9)
    assert "no validity" in run(f"plan model:ratings --settings n_items=9 validity=0 {options}")
    assert "one level of each" in run.error("plan model:ratings --settings n_items=9,10")
    assert "give --criterion" in run.error("plan pilot.csv")
