from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import itemkey as ik
from itemkey.keys.rules import Linear
from tests.estimates.test_validity import check_every_estimate
from tests.plain_joint import joint_key, joint_scores
from tests.samples import assert_close, awkward_choices, choices, ratings


def joint(**settings):
    return ik.OptionWeighter(against="criterion", **settings)


def codebook(kinds, n_options):
    options = [
        None if kind == "number" else "|".join(map(str, range(1, n_options + 1))) for kind in kinds
    ]
    blank = [None if kind == "number" else 0 for kind in kinds]
    columns = {"item": range(len(kinds)), "kind": kinds, "options": options, "blank": blank}
    return ik.Codebook.from_frame(pd.DataFrame(columns, dtype=object))


def with_numbers(X, kinds, y):
    X, noise = X.astype(float), np.random.default_rng(0).normal(size=X.shape)
    numbers = np.where(X == 0, np.nan, 50 + 10 * noise + 4 * (y - y.mean())[:, None])
    return np.where(np.array(kinds) == "number", numbers, X)


def check_key(key, expected):
    assert key.items == list(expected)
    for rule, weights in zip(key.rules.values(), expected.values(), strict=True):
        found = (
            [rule.weight, rule.fill] if isinstance(rule, Linear) else [rule.blank, *rule.weights]
        )
        assert_close(found, weights, 1e-7)


def form(n_people, seed=0):
    """A synthetic application form, in which job, tidy and age matter, and tidy by a U."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(1, 6, (n_people, 6)), columns=["tidy", *"abcde"])
    X["job"] = rng.choice(["desk", "farm", "none", "shop"], n_people)
    X["town"] = rng.choice(["east", "north", "west"], n_people)
    X["age"], X["pay"] = rng.integers(18, 66, n_people), rng.lognormal(size=n_people)
    y = (X["job"] == "farm") + (X["tidy"] - 3) ** 2 / 4 + X["age"] / 30
    return X, y + rng.normal(0, 0.7, n_people)


@given(
    awkward_choices(), st.data(), st.sampled_from(["wrong", "own"]), st.sampled_from([None, 1, 3])
)
def test_a_mixed_key_matches_the_definition(sample, data, omit, n_items):
    X, _, n_options, y = sample
    kinds = [data.draw(st.sampled_from(["rating", "choice", "number"])) for _ in X.T]
    X = with_numbers(X, kinds, y)
    weighter = joint(codebook=codebook(kinds, n_options), omit=omit, n_items=n_items, check=False)
    expected = joint_key(X, y, kinds, n_options, None, n_items, omit)
    check_key(weighter.fit(X, y).key_, expected)


@given(
    awkward_choices(), st.sampled_from(["wrong", "own"]), st.booleans(), st.sampled_from([None, 2])
)
def test_a_key_with_right_answers_matches_the_definition(sample, omit, monotone, n_items):
    X, answers, n_options, y = sample
    more = {"answers": answers, "n_items": n_items, "omit": omit, "monotone": monotone}
    weighter = joint(blank=0, options=range(1, n_options + 1), blanks_are_omits=True, **more)
    expected = joint_key(X.astype(int), y, ["keyed"] * len(answers), n_options, **more)
    check_key(weighter.fit(X, y).key_, expected)


def test_a_large_sample_matches_the_definition():
    X, _, y = choices(9000, 40)
    kinds = ["rating", "choice", "rating", "number"] * 10
    X = with_numbers(X, kinds, y)
    fitted = joint(codebook=codebook(kinds, 4), n_items=7).fit(X, y)
    check_key(fitted.key_, joint_key(X, y, kinds, 4, n_items=7))


@pytest.mark.parametrize("n_items", [None, 3])
def test_every_estimate_chooses_and_weights_again(n_items):
    X, _, y = choices(48, 6)
    kinds = ["rating", "choice", "number"] * 2
    X = with_numbers(X, kinds, y)

    def build(X, y):
        key = joint_key(X, y, kinds, 4, n_items=n_items)
        return lambda X: joint_scores(key, X, kinds)

    check_every_estimate(joint(codebook=codebook(kinds, 4), n_items=n_items), build, X, y, X)


def test_a_form_needs_no_declarations_and_its_key_is_stored(tmp_path):
    (X, y), (new, later) = form(600), form(3000, 1)
    X.loc[::9, "age"], X.loc[::7, "job"] = None, None
    fitted = joint(n_items=3).fit(X, y)
    assert fitted.key_.items == ["tidy", "job", "age"]
    kinds = [fitted.codebook_[item].kind for item in ("tidy", "job", "age", "pay")]
    assert kinds == ["rating", "choice", "number", "number"]
    assert fitted.score(new, later) > 0.7  # The true key's is 0.73.
    assert_close(fitted.apparent_validity_, fitted.score(X, y))
    assert_close(fitted.predict(X).mean(), y.mean())
    fitted.key_.save(tmp_path / "key.json")
    for key in ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(fitted.key_.to_frame()):
        assert_close(key.score(new), fitted.key_.score(new))
    assert joint(n_items=3, codebook=fitted.codebook_).fit(X, y).key_ == fitted.key_


def test_unordered_options_and_units_of_measure_are_only_names():
    X, y = form(200)
    renamed = X.assign(job=X["job"].str[::-1], age=1e6 + 12 * X["age"], tidy=6 - X["tidy"])
    assert_close(joint().fit(X, y).transform(X), joint().fit(renamed, y).transform(renamed))


def test_shared_content_is_counted_once():
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(4300, 2))
    latent = traits[:, [0] * 27 + [1] * 3] + rng.normal(0, 0.7, (4300, 30))
    X = np.array(list("CAEBD"))[np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])]
    y = traits.sum(axis=1) + rng.normal(size=4300)
    builders = joint(), ik.OptionWeighter("guttman", against="criterion")
    together, alone = (b.fit(X[:300], y[:300]).score(X[300:], y[300:]) for b in builders)
    assert together > alone + 0.05


def test_straight_ratings_lose_nothing_to_the_selector():
    builders = {"joint": joint(n_items=10), "selector": ik.ItemSelector(10, weights="optimal")}
    plan = {"methods": ["apparent"], "sample_sizes": [150], "n_replications": 100}
    study = ik.simulate_validity(builders, *ratings(3000, 40), **plan, random_state=0)
    ours, selector = study.summary()["true_validity"]
    assert ours > selector - 0.003


def test_right_answers_score_alike_and_highest_unless_told():
    X, answers, y = choices(400)
    answers = [{answer, answer % 4 + 1} for answer in answers]

    def keeps_promise(**more):
        rules = joint(answers=answers, blank=0, **more).fit(X, y).key_.rules.values()
        return all(
            rule.weights[option - 1] >= max(*rule.weights, rule.blank) - 1e-12
            for rule, right in zip(rules, answers, strict=True)
            for option in right
        )

    assert keeps_promise()
    assert not keeps_promise(monotone=False)


def test_continuous_predictors_are_checked():
    X, y = form(200)
    for column, problem in [
        (np.arange(200), "row number"),
        (2 * y, "copy of the criterion"),
        (X["age"].mask(X.index % 20 == 0, -999), "-999"),
        (X["pay"].astype(object).mask(X.index == 4, "unknown"), "'unknown' of person 4"),
    ]:
        with pytest.raises(ValueError, match=problem):
            joint().fit(X.assign(more=column), y)
    with pytest.raises(ValueError, match="estimate the validity instead"):
        ik.estimate_reliability(joint(), X.select_dtypes("number"), y)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"n_items": 2}, "only the method 'shrunk' chooses"),
        ({"n_items": 2, "method": "point_biserial"}, "only the method 'shrunk' chooses"),
        ({"n_items": 0, "against": "criterion"}, "whole number"),
        ({"n_items": 21, "against": "criterion"}, "n_features=20"),
    ],
)
def test_a_length_that_cannot_be_had_is_refused(settings, problem):
    with pytest.raises(ValueError, match=problem):
        ik.OptionWeighter(**settings).fit(*ratings())


def test_an_option_that_hardly_anyone_chose_gets_no_wild_weight():
    rng = np.random.default_rng(0)
    for _ in range(100):
        X = rng.choice(list("ABC"), (500, 5), p=[0.5, 0.496, 0.004])
        X[:, :2] = np.where(X[:, :2] == "A", "A", "B")
        rules = joint().fit(X, (X[:, 0] == "A") + rng.normal(size=500)).key_.rules.values()
        assert max(abs(weight) for rule in rules for weight in rule.weights) < 1.5


@given(awkward_choices(), st.data(), st.sampled_from([(1, 1), (0, 1), (1, 2), (1, 9)]))
def test_a_key_with_quotas_matches_the_definition(sample, data, quota):
    X, _, n_options, y = sample
    items = range(X.shape[1])
    kinds = ["choice"] * len(items)
    areas = ["a", "b", *(data.draw(st.sampled_from(["a", "b", None])) for _ in items[2:])]

    def meets_quotas(key):
        taken = Counter(areas[item] for item in key)
        return all(quota[0] <= taken[area] <= quota[1] for area in "ab")

    allowed = [set(key) for key in combinations(items, 2) if meets_quotas(key)]
    settings = {"codebook": codebook(kinds, n_options), "check": False}
    weighter = joint(n_items=2, content=areas, per_content=quota, **settings)
    check_key(weighter.fit(X, y).key_, joint_key(X, y, kinds, n_options, None, 2, allowed=allowed))


def test_quotas_bind_the_key_and_every_key_of_its_estimate():
    X, y = form(600)
    content = {"real": ["tidy", "job", "age"], "idle": ["town", "pay", *"abcde"]}
    free = joint(n_items=3)
    bound = joint(n_items=3, content=content, per_content={"real": (0, 1)})
    assert set(free.fit(X, y).key_.items) == set(content["real"])
    assert len(set(bound.fit(X, y).key_.items) & set(content["real"])) == 1
    validities = [ik.estimate_validity(b, X, y, random_state=0).estimate for b in (free, bound)]
    assert validities[1] < validities[0] - 0.1
    assert len(joint(content=content, per_content=2).fit(X, y).key_.items) == 4
    with pytest.raises(ik.InputError, match="exactly 4 items"):
        joint(n_items=5, content=content, per_content=2).fit(X, y)
    with pytest.raises(ik.InputError, match="only the method 'shrunk' chooses items"):
        ik.OptionWeighter("point_biserial", content=content, per_content=2).fit(X, y)
