"""Keys from signs, several scales, and norms."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import percentileofscore

import itemkey as ik
from itemkey.files.weights import read_weights
from itemkey.files.writing import write_csv

SIGNS = {
    "warm": ["a1", "-a2", "a3", "-a4"],
    "calm": ["-n1", "-n2", "n3", "n4", "a3"],
    "tidy": ["c3", "c1", "-c2"],
}


def inventory(n=300, missing=0.0):
    """Synthetic ratings from 1 to 6, on three correlated traits."""
    rng = np.random.RandomState(1)
    traits = rng.normal(size=(3, n)) + 0.6 * rng.normal(size=n)
    columns = {}
    for trait, items in zip(traits, SIGNS.values(), strict=True):
        for item in items:
            sign = -1 if item[0] == "-" else 1
            ratings = np.rint(3.8 + sign * trait + rng.normal(size=n)).clip(1, 6)
            columns.setdefault(item.lstrip("-"), ratings)
    X = pd.DataFrame(columns)
    return X.mask(rng.uniform(size=X.shape) < missing)


def stored_copies(key, folder):
    """The key after each way of storing it."""
    key.save(folder / "key.json")
    yield ik.Key.load(folder / "key.json")
    yield pickle.loads(pickle.dumps(key))
    for expand in False, True:
        table = key.to_frame(expand=expand)
        yield ik.Key.from_frame(table.sample(frac=1, random_state=0))
        write_csv(table, folder / "key.csv")
        yield ik.Key.from_frame(read_weights(folder / "key.csv"))


@pytest.fixture
def key():
    """As in psych, one answer is enough for a score."""
    return ik.Key.from_signs(SIGNS, scale=(1, 6), min_answered=0)


def test_scales_agree_with_psych(key):
    """The figures are from psych 2.6.1's scoreItems, with totals = TRUE, min = 1 and max = 6."""
    X = inventory()
    found, upper = ik.reliability(key, X), np.triu_indices(3, 1)
    assert key.score(X)[:2].tolist() == [[16, 25, 8], [16, 14, 10]]
    assert found.alpha.tolist() == pytest.approx([0.7952162158, 0.7545249, 0.7433609943], abs=1e-9)
    assert found.correlations.to_numpy()[upper] == pytest.approx(
        [0.3536019639, 0.247207997, 0.1691242712], abs=1e-9
    )
    assert found.corrected.to_numpy()[upper] == pytest.approx(
        [0.4564942026, 0.321528902, 0.2258235683], abs=1e-9
    )
    assert found["calm"] == ik.reliability(key["calm"], X)


def test_omega_and_alphas_interval_agree_with_psych(key):
    """From psych 2.6.1: alpha's `feldt`, and the uniquenesses of `fa(x, 1)` times the variances."""
    found = ik.reliability(key, inventory())
    assert found.omega.tolist() == pytest.approx([0.796036136, 0.789477979, 0.743972637], abs=1e-6)
    assert found["warm"].confidence_interval() == pytest.approx((0.754578317, 0.830605596))
    assert found["tidy"].confidence_interval() == pytest.approx((0.688613816, 0.789858982))


def test_blanks_agree_with_psych(key):
    """Its mean scores with impute = "none", and its alphas with impute = "mean"."""
    X = inventory(missing=0.05)
    assert (key.score(X) / [4, 5, 3]).mean(axis=0) == pytest.approx(
        [3.5925, 3.6025555556, 3.5477777778], abs=1e-9
    )
    assert ik.reliability(key, X).alpha.tolist() == pytest.approx(
        [0.7714376129, 0.740925384, 0.730603545], abs=1e-9
    )
    np.testing.assert_allclose(key["calm"].item_scores(X).sum(axis=1), key["calm"].score(X))


def test_an_edited_key_is_prorated_and_its_blanks_count_as_means_in_item_figures(tmp_path):
    table = ik.Key.from_signs(["a1", "-a2", "a3"], scale=(1, 6), min_answered=0).to_frame(
        expand=True
    )
    table.loc[(table["item"] == "a1") & (table["response"] == 6), "weight"] = 10
    key, X = ik.Key.from_frame(table), inventory(missing=0.1)[["a1", "a2", "a3"]].dropna(how="all")
    worth = X.assign(a1=X["a1"].replace(6, 10), a2=7 - X["a2"])
    totals = (3 * worth.mean(axis=1)).clip(upper=10 + 6 + 6)
    for each in (key, *stored_copies(key, tmp_path)):
        np.testing.assert_allclose(each.score(X), totals)
    each_blank = (totals - worth.sum(axis=1)) / worth.isna().sum(axis=1)
    np.testing.assert_allclose(key.item_scores(X), worth.T.fillna(each_blank).T)

    filled, analysis = worth.fillna(worth.mean()), ik.analyze_items(X, key=key)
    alpha = 1.5 * (1 - filled.var().sum() / filled.sum(axis=1).var())
    assert [ik.reliability(key, X).alpha, analysis.alpha] == pytest.approx([alpha, alpha])
    np.testing.assert_allclose(analysis.items["mean"], worth.mean())


def test_signs_come_in_any_shape(key):
    X = inventory(missing=0.05)
    signs = {
        s: {i.lstrip("-"): -1 if i[0] == "-" else 1 for i in items} for s, items in SIGNS.items()
    }
    for given in signs, pd.DataFrame(signs):
        other = ik.Key.from_signs(given, scale=dict.fromkeys(X, (1, 6)), blank=9, min_answered=0)
        np.testing.assert_allclose(other.score(pl.from_pandas(X.fillna(9))), key.score(X))
    assert ik.Key.from_signs(SIGNS["warm"], scale=(1, 6), min_answered=0) == key["warm"]
    assert (key.scales, key["warm"].scales, len(key.items)) == (list(SIGNS), [], 11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda key: ik.Key.from_signs(["a", "-a"], scale=(1, 5)), "each once"),
        (lambda key: ik.Key.from_signs({"a": 2}, scale=(1, 5)), "1 or -1"),
        (lambda key: ik.Key.from_signs(["a"], scale={"b": (1, 5)}), "scale of item 'a'"),
        (lambda key: ik.Key.from_scales({"all": key}), "one scale each"),
        (lambda key: key.score(inventory() + 1), "7"),
        (lambda key: key.score(inventory().to_numpy()), "data frame"),
        (lambda key: key.rules, "one scale"),
        (lambda key: key.score_frame(inventory(), cut={"bold": 3}), "bold"),
        (lambda key: key.score_frame(inventory(), cut=50, cut_on="t_score"), "no norms"),
        (lambda key: key.with_norms(inventory(5)), "10 people"),
    ],
)
def test_mistakes_are_named(key, call, message):
    with pytest.raises(ValueError, match=message):
        call(key)


@pytest.mark.parametrize("weights", ["unit", "optimal"])
def test_norms_are_mid_ranks_and_t_scores(weights):
    X = inventory(400)
    y = X["a1"] + np.random.default_rng(0).normal(size=400)
    plain = ik.ItemSelector(6, weights=weights).fit(X, y).key_
    scores, issued = plain.score(X), plain.with_norms(X).score_frame(X)
    ranks = percentileofscore(scores.round(9), scores.round(9), "mean")
    assert issued["score"].tolist() == scores.tolist()
    assert issued["percentile"].tolist() == np.floor(ranks + 0.5001).clip(1, 99).tolist()
    assert [issued["t_score"].mean(), issued["t_score"].std()] == pytest.approx([50, 10])
    np.testing.assert_allclose(issued["sem"], ik.reliability(plain, X).sem)


def test_nothing_is_issued_on_under_half_of_a_rating_scale(key):
    X = inventory()
    X.loc[0, ["a1", "a2", "a3"]] = X.loc[1, ["a1", "a2"]] = np.nan
    normed = key["warm"].with_norms(X)
    issued = normed.score_frame(X, cut=10)
    assert issued.iloc[:2, 2:].isna().to_numpy().tolist() == [[True] * 4, [False] * 4]
    assert normed.norms == key["warm"].with_norms(X[1:]).norms
    assert (issued["decision"][1:] == "pass").tolist() == (issued["score"][1:] >= 10).tolist()


def test_one_item_has_no_standard_error():
    key = ik.Key.from_signs({"one": ["a1"], "two": ["a3", "-a2"]}, scale=(1, 6))
    X = inventory()
    assert ik.reliability(key, X).table["sem"].isna().tolist() == [True, False]
    assert key.with_norms(X).score_frame(X)["one_sem"].isna().all()


def test_a_nearly_blank_exam_is_ranked_last():
    exam = ik.synthetic.exam(500, 20)
    key = ik.OptionWeighter(answers=exam.answers, blank=0).fit(exam.X).key_.with_norms(exam.X)
    issued = key.score_frame(np.array([[exam.answers[0], *[0] * 19]]), cut=25, cut_on="percentile")
    assert issued["percentile"][0] < 10
    assert issued["decision"][0] == "fail"


def test_norms_hold_no_record(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 6, (2000, 2)), columns=["a", "b"])
    key = ik.Key.from_signs(["a", "b"], scale=(1, 6)).with_norms(X)
    key.save(tmp_path / "key.json")
    norms = json.loads((tmp_path / "key.json").read_text())["norms"]
    assert len(norms["steps"]) == 98
    assert not np.isin(norms["steps"], key.score(X)).any()


def test_every_way_of_storing_gives_the_same_results(key, tmp_path):
    X = inventory(missing=0.05)
    criteria = {"1": X["a1"] + X.index % 5, "-b": X["n1"] + X.index % 5}
    built = {name: ik.ItemSelector(4).fit(X, y).key_ for name, y in criteria.items()}
    built["options"] = ik.OptionWeighter().fit(X).key_
    for each in key, key["tidy"], ik.Key.from_scales(built), built["options"]:
        normed = each.with_norms(X)
        for copy in stored_copies(normed, tmp_path):
            assert (copy.scales, copy.items) == (normed.scales, normed.items)
            pd.testing.assert_frame_equal(copy.score_frame(X), normed.score_frame(X))


def test_edited_weights_lose_their_norms():
    X = inventory()
    table = ik.OptionWeighter().fit(X).key_.with_norms(X).to_frame()
    assert ik.Key.from_frame(table.round(12)).norms.n_people == 300
    swapped = table.assign(weight=table["weight"].to_numpy()[[1, 0, *range(2, len(table))]])
    for edited in swapped, table[table["item"] != "n1"]:
        with pytest.warns(UserWarning, match="edited"):
            assert ik.Key.from_frame(edited).norms is None


def test_a_blank_scale_is_named():
    key = ik.Key.from_signs({"a": ["q0"], "b": ["q1"]}, scale=(1, 5))
    with pytest.warns(UserWarning, match="1 answered none of the items of 'b'"):
        key.score({"q0": 2, "q1": None})
