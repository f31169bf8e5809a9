"""Norms by group, the tables that go to a colleague, and the consistency of decisions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import itemkey as ik
from tests.samples import assert_close

RNG = np.random.default_rng(0)
RATINGS = (3 + RNG.normal(size=(305, 1)) + RNG.normal(size=(305, 4))).round().clip(1, 5)
X = pd.DataFrame(RATINGS, columns=[*"abcd"]).assign(sex=["f", "m", None] * 100 + ["x"] * 5)
KEY = ik.Key.from_signs({"one": ["a", "-b"], "two": ["b", "c", "d"]}, scale=(1, 5))


def test_each_person_is_set_against_their_own_group_or_else_everyone(tmp_path):
    key = KEY["two"].with_norms(X, by="sex")
    found = key.score_frame(X)
    assert list(key.group_norms) == ["f", "m"]
    for group, rows in found.groupby("norm_group", observed=True):
        reference = X if group == "(all)" else X[X["sex"] == group]
        expected = KEY["two"].with_norms(reference).score_frame(X.loc[rows.index])
        assert_close(rows[["percentile", "t_score"]], expected[["percentile", "t_score"]])
    assert (found["norm_group"] == "(all)").sum() == 105
    key.save(tmp_path / "key.json")
    for copy in ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(key.to_frame()):
        assert copy.score_frame(ik.Dataset(X, subgroups="sex")).equals(found)
    alone = key.score_frame(X.iloc[0].replace("f", "F"))
    assert alone["t_score"].item() == found["t_score"][0]
    assert KEY["two"].with_norms(X) == key
    assert key.with_norms(X).group_norms == {}


def test_a_group_that_the_norms_do_not_know_is_refused():
    key = KEY.with_norms(X, by="sex")
    with pytest.raises(ik.InputError, match="'female' for 'sex', but the norms are for 'f'"):
        key.score_frame(X.replace("f", "female"))
    with pytest.raises(ik.InputError, match="no such column"):
        key.score_frame(X.drop(columns="sex"))
    with pytest.raises(ik.InputError, match="into bands"):
        KEY.with_norms(X.assign(age=np.arange(len(X))), by="age")
    assert_close(key.score(X.drop(columns="sex")), KEY.score(X))


def test_the_two_tables_give_a_colleague_what_the_key_issues():
    key = KEY.with_norms(X, by="sex")
    issued, lookup = key.score_frame(X), key.conversion_table()
    lookup = lookup.set_index(["scale", "norm_group", "score"])
    for name, rows in key.plain_table().groupby("scale"):
        turned = (
            X[r.item] if r.sign > 0 else r.low + r.high - X[r.item] for r in rows.itertuples()
        )
        found = lookup.loc[name].loc[zip(issued[f"{name}_norm_group"], sum(turned), strict=True)]
        assert found["percentile"].tolist() == issued[f"{name}_percentile"].tolist()
        assert_close(found["t_score"], issued[f"{name}_t_score"].round(1))
    assert ik.Key.from_signs(key.plain_table(), scale=(1, 5)) == KEY
    assert ik.Key.from_signs(key["one"].plain_table(), scale=(1, 5)) == KEY["one"]


def test_a_plain_table_holds_its_own_ratings_and_is_not_overruled():
    key = ik.Key.from_signs({"s": ["-a", "-b"]}, scale={"a": (1, 5), "b": (0, 10)})
    table = key.plain_table()
    for typed in table, table.rename(columns=str.title), pl.from_pandas(table):
        assert ik.Key.from_signs(typed).score({"a": 2, "b": 3}).tolist() == [[4 + 7]]
    with pytest.raises(ik.InputError, match="item 'a' runs from 1 to 5"):
        ik.Key.from_signs(table, scale=(0, 10))
    with pytest.raises(ik.InputError, match="lowest and highest rating"):
        ik.Key.from_signs(table.drop(columns="low"))
    with pytest.raises(ik.InputError, match="column 'sign'"):
        ik.Key.from_signs(table.drop(columns="sign"))


def test_learned_weights_get_a_table_of_weights_and_of_round_scores():
    items = X.drop(columns="sex")
    key = ik.OptionWeighter().fit(items).key_
    assert list(key.plain_table()) == ["item", "response", "weight"]
    assert_close(ik.Key.from_frame(key.plain_table()).score(items), key.score(items))
    with pytest.raises(ValueError, match="no norms"):
        key.conversion_table()
    table = key.with_norms(items).conversion_table()
    assert 20 < len(table) < 110
    assert (
        table["score"].min()
        <= key.score(items).min()
        < key.score(items).max()
        <= table["score"].max()
    )


@pytest.mark.parametrize("cut", [8, 15, 22])
def test_decision_figures_match_two_sittings_and_the_true_scores(cut):
    rng = np.random.default_rng(cut)
    chances = 1 / (1 + np.exp(np.linspace(-1.5, 1.5, 30) - 1.2 * rng.normal(size=(20_000, 1))))
    first, second = (rng.random((2, *chances.shape)) < chances).astype(int)
    X = pd.DataFrame(first).add_prefix("q")
    found = ik.reliability(ik.Key.from_signs(list(X), scale=(0, 1)), X, cut=cut)
    passed, deserved = first.sum(axis=1) >= cut, chances.sum(axis=1) >= cut - 0.5
    assert found.pass_rate == passed.mean()
    agreed = passed == (second.sum(axis=1) >= cut)
    assert found.decision_consistency == pytest.approx(agreed.mean(), abs=0.025)
    assert found.decision_accuracy == pytest.approx((passed == deserved).mean(), abs=0.025)


def test_a_cut_may_be_for_one_scale_and_beyond_everyone():
    found = ik.reliability(KEY, X, cut={"two": 99})
    assert found["one"].decision_consistency is None
    assert found.table.loc["two", ["pass_rate", "decision_consistency"]].tolist() == [0, 1]
