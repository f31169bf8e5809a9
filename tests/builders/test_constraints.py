"""Short forms, quotas, directions and covariates."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import itemkey as ik
from itemkey.data.division import divide
from tests import plain_search as twin
from tests.samples import assert_close

AREAS = [0, 1, 2] * 5


def inventory(seed=0, n=120, blanks=0.0):
    """Three traits with five ratings each, some reversed; three criteria; and two covariates."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, 3)) + 0.5 * rng.normal(size=(n, 1))
    loadings = rng.uniform(0.3, 1.2, 15) * rng.choice([1, 1, -1], 15)
    X = np.clip(np.rint(3 + traits[:, AREAS] * loadings + rng.normal(size=(n, 15))), 1, 5)
    X[rng.random(X.shape) < blanks] = np.nan
    Y = traits @ rng.normal(size=(3, 3)) + rng.normal(size=(n, 3))
    return X, Y, traits[:, :2] + rng.normal(size=(n, 2))


def constraints(seed):
    """The same rules, for the twin and for the selector."""
    rng = np.random.default_rng(seed)
    bounds = [[(0, 9)] * 3, [(2, 2)] * 3, [(3, 5), (0, 1), (1, 4)]][seed % 3]
    directions = (rng.choice([0, 1, -1], 15) * (seed % 2)).tolist()
    forced = [4] * (seed % 5 == 0)
    settings = {"content": AREAS, "per_content": dict(enumerate(bounds)), "direction": directions}
    return twin.Rules(AREAS, bounds, directions, forced), settings | {"include": forced}


def weights_of(key):
    weights = np.zeros(15)
    weights[key.items] = [rule.weight for rule in key.rules.values()]
    return weights


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["unit", "optimal", "staged"])
def test_constrained_keys_match_the_definition(seed, kind):
    X, Y, covariates = inventory(seed, [120, 28][seed % 4 == 3], 0.05 * (seed > 6))
    (rules, settings), y, n_items = constraints(seed), Y[:, 0], 6
    left = np.c_[X, y]
    if seed % 4 > 1:
        covariates[::9, 0] = np.nan
        settings["covariates"], left = [15, 16], twin.residuals(left, covariates)
        X = np.c_[X, covariates]
    if kind == "staged":
        settings["method"] = kind
        expected = twin.select_stages(left[:, :15], left[:, 15], 6, 3, rules)
    else:
        n_items, settings["weights"] = [6, "auto"][seed > 8], kind
        expected = twin.select_scales(left[:, :15], left[:, 15:], n_items, kind, rules)[0]
    for name in ("content", "direction"):
        settings[name] = dict(enumerate(settings[name]))
    assert_close(weights_of(ik.ItemSelector(n_items, **settings).fit(X, y).key_), expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_short_form_matches_the_definition(seed):
    X = inventory(seed, [120, 28][seed % 4 == 3], 0.05 * (seed > 6))[0]
    (rules, settings), n_items = constraints(seed), [6, "auto"][seed > 8]
    key = ik.ItemSelector(n_items, against="rest", **settings).fit(X).key_
    assert_close(weights_of(key), twin.short_form(X, n_items, rules))


def test_a_short_form_has_the_highest_alpha_of_any():
    X = inventory()[0]
    S, key = np.cov(X.T), ik.ItemSelector(3, against="rest").fit(X).key_
    subsets = (S[np.ix_(items, items)] for items in combinations(range(15), 3))
    signs = np.array([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1]])
    assert_close(
        ik.reliability(key, X).alpha, max(twin.alpha(s, w) for s in subsets for w in signs)
    )


@pytest.mark.parametrize("settings", [{}, {"content": AREAS, "per_content": 2}])
def test_a_short_forms_reliability_is_cross_validated(settings):
    X, parts = inventory(blanks=0.03)[0], np.arange(120) % 4
    selector, pooled = ik.ItemSelector(6, against="rest", **settings), 0
    for part in range(4):
        key = selector.fit(X[parts != part]).key_
        areas = [AREAS[item] for item in key.items] if settings else None
        half = np.array(divide(key.items, "1-2-2-1", areas, None).halves(6))
        scores = np.asarray(key.item_scores(X[parts == part]))
        pooled += np.cov(scores @ half, scores @ (1 - half))
    r = pooled[0, 1] / np.sqrt(pooled[0, 0] * pooled[1, 1])
    found = ik.estimate_reliability(selector, X, parts=parts, split="1-2-2-1")
    assert_close(found.estimate, 2 * r / (1 + r))


def test_a_short_form_of_noise_is_reliable_only_in_its_own_sample():
    X = np.random.default_rng(0).integers(1, 6, (3000, 60))
    selector = ik.ItemSelector(8, against="rest")
    study = ik.simulate_reliability(
        selector, X, sample_sizes=[80], n_replications=40, random_state=0
    )
    found = study.summary().iloc[0]
    assert found["calculation"] > 0.5
    assert abs(found["cross_validation"]) < 0.08


def test_a_short_forms_interval_allows_for_other_items_being_chosen():
    X, selector = inventory(n=5000)[0], ik.ItemSelector(5, against="rest")
    plan = {"sample_sizes": [200], "n_replications": 200, "random_state": 0, "intervals": True}
    assert ik.simulate_reliability(selector, X, **plan).summary()["coverage"].item() > 0.9


@pytest.mark.parametrize("n", [24, 60])
@pytest.mark.parametrize(
    "settings",
    [
        {"against": "rest"},
        {"content": dict(enumerate(AREAS)), "per_content": 2, "direction": {0: -1, 1: 1}},
        {"content": dict(enumerate(AREAS)), "per_content": 2, "method": "staged"},
        {"covariates": [15]},
    ],
)
def test_estimates_match_refitting(n, settings):
    X, Y, covariates = inventory(n=n)
    X, y, selector = (
        np.c_[X, covariates[:, 0]],
        Y[:, 0],
        ik.ItemSelector(6, scale=(-9, 9), **settings),
    )
    scores, parts, folds = np.zeros(n), np.arange(n) % 3, []
    refit = clone(selector)
    if selector.against == "rest":  # Every part takes the same end of the scale for the high one.
        for form in selector, clone(selector).set_params(n_items=X.shape[1]):
            rules = clone(form).set_params(direction=refit.direction).fit(X).key_.rules
            refit.set_params(direction={item: rule.weight for item, rule in rules.items()})
    for person in range(n):
        others = np.arange(n) != person
        each = refit.fit(X[others], y[others]).transform(X)[:, 0]
        scores[person] = (each[person] - each[others].mean()) / each[others].std()
    for held in parts == np.c_[:3]:
        folds.append(refit.fit(X[~held], y[~held]).score(X[held], y[held]))
    assert_close(ik.estimate_validity(selector, X, y, "loo").estimate, np.corrcoef(scores, y)[0, 1])
    assert_close(
        ik.estimate_validity(selector, X, y, "kfold", parts=parts).estimate, np.mean(folds)
    )


def test_a_short_form_uses_everyone_and_its_criterion_only_to_predict():
    X, Y, _ = inventory()
    y = np.where(np.arange(120) < 50, np.nan, Y[:, 0])
    fitted = ik.ItemSelector(4, against="rest").fit(X, y)
    scores = ik.ItemSelector(4, against="rest").fit_transform(X)[:, 0]
    assert_close(fitted.predict(X), np.polyval(np.polyfit(scores[50:], y[50:], 1), scores))


def test_a_codebook_gives_areas_and_a_short_forms_directions():
    X, Y, _ = inventory()
    free = weights_of(ik.ItemSelector(15, against="rest").fit(X).key_)
    book = pd.DataFrame({"item": range(15), "direction": -free, "content": [*"abc"] * 5})
    book, y = ik.Codebook.from_frame(book), X @ free + Y[:, 0]
    short = ik.ItemSelector(against="rest", codebook=book, per_content=2).fit(X).key_
    assert np.bincount(np.array(AREAS)[short.items]).tolist() == [2, 2, 2]
    assert weights_of(short) @ free == -6
    assert weights_of(ik.ItemSelector(3, codebook=book).fit(X, y).key_) @ free == 3
    held = ik.ItemSelector(3, codebook=book, direction="codebook").fit(X, y)
    assert weights_of(held.key_) @ free == -3


@pytest.mark.parametrize("weights", ["whole", "validity"])
def test_no_weight_is_against_its_direction(weights):
    X, Y, _ = inventory()
    fitted = ik.ItemSelector(12, weights=weights, direction=[1] * 15).fit(X, Y[:, 0])
    assert len(fitted.key_.items) == 12
    assert weights_of(fitted.key_).min() == 0


def test_a_covariate_in_words_is_held_constant_and_needs_no_scoring():
    rng = np.random.default_rng(0)
    site, X = rng.integers(3, size=300), pd.DataFrame(rng.integers(1, 4, (300, 6))).add_prefix("q")
    X["q0"] += 2 * (site == 1)
    y = 5.0 * (site == 1) + X["q3"] + rng.normal(size=300)
    both = X.assign(site=np.array(["north", "south", "west"])[site])
    fitted = ik.ItemSelector(1, covariates="site").fit(both, y)
    assert (ik.ItemSelector(1).fit(X, y).key_.items, fitted.key_.items) == (["q0"], ["q3"])
    assert_close(fitted.key_.score(X), X["q3"])
    assert ik.validate(fitted, both, y, covariates=["site"]).incremental.estimate > 0.05
    with pytest.raises(ValueError, match="'site' is the criterion"):
        fitted.fit(both.assign(site=y), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"per_content": 2}, "needs the items' areas"),
        ({"content": AREAS}, "needs per_content"),
        ({"content": AREAS, "per_content": 3}, "exactly 9 items, but n_items=6"),
        ({"content": AREAS, "per_content": (0, 1)}, "0 to 3 items"),
        ({"content": AREAS, "per_content": {0: 5}, "exclude": [0]}, "has only 4"),
        ({"content": AREAS, "per_content": {0: 1}, "include": [0, 3]}, "allows 1 items of '0'"),
        ({"content": AREAS, "per_content": {"x": 1}}, "names 'x', but the areas are"),
        ({"content": AREAS, "per_content": (3, 2)}, "the most in per_content"),
        ({"content": {"a": [0, 1], "b": [1]}, "per_content": 1}, "more than once"),
        ({"content": [0, 1], "per_content": 1}, "a value for each"),
        ({"direction": {0: 2}}, "must be 1 or -1"),
        ({"direction": {"q": 1}}, "X does not have"),
        ({"direction": "codebook"}, "finds no direction"),
        ({"covariates": [0], "include": [0]}, "both include and covariates"),
        ({"against": "rest", "weights": "optimal"}, "unit weights"),
    ],
)
def test_impossible_constraints_are_refused(settings, message):
    X, Y, _ = inventory()
    for run in (ik.ItemSelector.fit, ik.estimate_validity):
        with pytest.raises(ValueError, match=message):
            run(ik.ItemSelector(6, **settings), X, Y[:, 0])


def test_a_reliability_reads_content_in_each_way_that_a_builder_does():
    X = pd.DataFrame(ik.synthetic.interests(200, 8).X, columns=list("abcdefgh"))
    key = ik.Key.from_signs(list("abcdef"), scale=(1, 5))
    by_item = dict(zip(X, "xyyxxyzz", strict=True))
    by_area = {"x": list("ade"), "y": list("bcf"), "z": list("gh")}
    ways = list("xyyxxy"), by_item, pd.Series(by_item), by_area
    [found] = {ik.reliability(key, X, content=content).split_half for content in ways}
    assert found != ik.reliability(key, X).split_half
    with pytest.raises(ik.InputError, match="content has no area for items 'b', 'c', 'f'"):
        ik.reliability(key, X, content={"x": list("ade")})
