"""What is issued for a person: blanks, percentiles, standard errors and decisions."""

import io

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from itemkey.cli import main

from .samples import assert_close
from .test_scales import stored_copies

ENDS = {"pain": (0, 10), "a": (0, 1), "b": (1, 5), "c": (-1, 1), "d": (0, 1)}


def ratings(trait, rng, n_items=10):
    cells = np.rint(3 + 0.8 * trait[:, None] + 0.9 * rng.normal(size=(len(trait), n_items)))
    return pd.DataFrame(cells.clip(1, 5)).add_prefix("q")


@pytest.mark.filterwarnings("ignore:.*score NaN")
def test_items_of_unlike_ranges_are_prorated_by_their_ranges(tmp_path):
    rng = np.random.default_rng(0)
    lows, highs = np.transpose(list(ENDS.values()))
    X = pd.DataFrame(rng.integers(lows, highs + 1, (1500, 5)), columns=list(ENDS))
    X = X.where(rng.uniform(size=X.shape) < 0.6)
    earned = (X - lows).assign(b=5 - X["b"])
    share = earned.sum(axis=1) / (X.notna() @ (highs - lows))
    key = ik.Key.from_signs(["pain", "a", "-b", "c", "d"], scale=ENDS, min_answered=0)
    for copy in key, *stored_copies(key, tmp_path):
        assert_close(copy.score(X), lows.sum() + share * (highs - lows).sum())
    expected = earned.where(X.notna(), np.outer(share, highs - lows)) + lows
    assert_close(key.item_scores(X)[share.notna()], expected[share.notna()])
    assert_close([key.score(X.iloc[row])[0] for row in range(9)], key.score(X)[:9])


@pytest.mark.parametrize(("share", "fewest"), [(None, 5), (0, 1), (0.3, 3), (0.7, 7), (1, 10)])
def test_a_score_needs_enough_answers(share, fewest, tmp_path):
    X = pd.DataFrame(np.where(np.tri(11, 10, -1), 4, np.nan)).add_prefix("q")
    given = {} if share is None else {"min_answered": share}
    key = ik.Key.from_signs({"calm": list(X)}, scale=(1, 5), **given)
    for copy in key, *stored_copies(key, tmp_path):
        assert copy == key
        with pytest.warns(UserWarning, match=f"{fewest} answered .* of 'calm', and score NaN"):
            found = copy.score_frame(X, cut=30)
        assert_close(found["calm"], np.where(np.arange(11) >= fewest, 40, np.nan))
        assert found["calm_decision"].isna().sum() == max(fewest, 5)


@pytest.mark.parametrize("share", [-0.1, 5, "half", None])
def test_min_answered_is_a_share(share):
    with pytest.raises(ValueError, match="min_answered"):
        ik.Key.from_signs(["a"], scale=(1, 5), min_answered=share)


@pytest.mark.parametrize("n_people", [10, 37, 200, 2000])
def test_any_score_has_the_percentile_of_the_definition(n_people):
    rng = np.random.default_rng(n_people)
    group = pd.DataFrame({"a": rng.binomial(20, 0.3, n_people) * 0.2})
    key = ik.Key.from_signs(["a"], scale=(-1, 5)).with_norms(group)
    scores = np.arange(-20, 101) / 20
    gaps = (scores[:, None] - group["a"].to_numpy()).round(6)
    ranks = 50 * ((gaps > 0).sum(axis=1) + (gaps >= 0).sum(axis=1)) / n_people
    found = key.score_frame(pd.DataFrame({"a": scores}))["percentile"]
    assert found.tolist() == np.floor(ranks + 0.5).clip(1, 99).tolist()


@pytest.mark.parametrize(("is_prorated", "tolerance"), [(True, 0.05), (False, 0.15)])
def test_the_standard_error_grows_with_blanks_as_the_true_error_does(is_prorated, tolerance):
    rng = np.random.default_rng(0)
    trait = rng.normal(size=4000)
    X = ratings(trait, rng)
    key = ik.Key.from_signs(list(X), scale=(1, 5))
    key = (key if is_prorated else ik.ItemSelector(10).fit(X, trait).key_).with_norms(X)
    truth = np.mean([key.score(ratings(trait, rng)) for _ in range(100)], axis=0)
    errors = []
    for n_blank in 0, 1, 3, 5:
        found = key.score_frame(X.where(rng.uniform(size=X.shape).argsort(axis=1) >= n_blank))
        errors.append(found["sem"].mean())
        assert errors[-1] == pytest.approx(np.std(found["score"] - truth), rel=tolerance)
    assert errors[0] == pytest.approx(key.norms.sem)
    assert (np.diff(errors) > 0).all()


def test_a_blank_on_an_exam_is_an_answer_like_any_other():
    exam = ik.synthetic.exam(300, 12)
    key = ik.OptionWeighter(answers=exam.answers, blank=0).fit(exam.X).key_.with_norms(exam.X)
    assert set(key.score_frame(exam.X)["sem"]) == {key.norms.sem}


@pytest.mark.parametrize("has_norms", [False, True])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_printed_score_passes_as_a_cut(has_norms, as_json, tmp_path, capsys):
    rng = np.random.default_rng(0)
    X = ratings(rng.normal(size=14), rng).assign(q0=np.nan, q1=np.nan, q2=np.nan)
    X.iloc[0] = 3
    key = ik.Key.from_signs(list(X), scale=(1, 5))
    key = key.with_norms(X) if has_norms else key
    key.save(tmp_path / "key.json")
    X.to_csv(tmp_path / "data.csv", index=False)
    main(["score", str(tmp_path / "key.json"), str(tmp_path / "data.csv"), *["--json"][:as_json]])
    text = io.StringIO(capsys.readouterr().out)
    printed = pd.read_json(text) if as_json else pd.read_csv(text)
    for row, score in enumerate(printed["score"]):
        decisions = [key.score_frame(X, cut=cut)["decision"][row] for cut in (score, score + 1e-5)]
        assert decisions == ["pass", "fail"]


def test_the_commands_take_min_answered_with_signs(tmp_path, capsys):
    (tmp_path / "signs.csv").write_text("item,sign\na,1\nb,1\nc,-1\n")
    (tmp_path / "data.csv").write_text("a,b,c\n4,,\n1,2,3\n")
    words = ["score", str(tmp_path / "signs.csv"), str(tmp_path / "data.csv"), "--scale", "1", "5"]
    for more, first in ([], np.nan), (["--min-answered", "0.3"], 12):
        main([*words, *more])
        assert_close(pd.read_csv(io.StringIO(capsys.readouterr().out))["score"], [first, 6])


def test_a_reliability_leaves_out_those_whom_the_norms_do():
    X = pd.DataFrame(ik.synthetic.interests(200, 6, n_traits=1).X, dtype=float).add_prefix("q")
    X.iloc[:20, 1:] = np.nan
    key = ik.Key.from_signs(list(X), scale=(1, 5))
    found, norms = ik.reliability(key, X), key.with_norms(X).norms
    assert (found.n_people, found.sem) == (180, pytest.approx(norms.sem))


@pytest.mark.parametrize("is_blank", [lambda u: u < 0.3, lambda u: u[:, :1] < np.arange(10) / 20])
def test_blanks_in_the_norm_group_leave_a_complete_sheets_error_as_it_was(is_blank):
    rng = np.random.default_rng(0)
    X = np.clip(np.rint(3 + 0.7 * rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 10))), 1, 5)
    X = pd.DataFrame(X).add_prefix("q")
    key = ik.Key.from_signs(list(X), scale=(1, 5))
    sparse = X.mask(is_blank(rng.random(X.shape)))
    assert key.with_norms(sparse).norms.sem == pytest.approx(key.with_norms(X).norms.sem, rel=0.02)
