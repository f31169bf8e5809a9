import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import itemkey as ik
from tests.samples import assert_close, choices, ratings


def rated():
    X, y = ratings(600)
    frame = pd.DataFrame(X).add_prefix("q").mask(np.random.default_rng(0).random(X.shape) < 0.05)
    return ik.ItemSelector(8, "staged", weights="validity").fit(frame, y).key_, frame


def lettered():
    X, answers, _ = choices(600)
    letters = np.array([None, *"ABCD"])
    frame = pd.DataFrame(letters[X]).add_prefix("q")
    return ik.OptionWeighter("biserial", answers=letters[answers]).fit(frame).key_, frame


@pytest.fixture(params=[rated, lettered])
def case(request):
    return request.param()


def test_a_score_is_the_same_however_the_person_arrives(case, tmp_path):
    key, frame = case
    scores = key.score(frame)
    key.save(tmp_path / "key.json")
    assert ik.Key.load(tmp_path / "key.json") == key
    for same in [
        ik.Key.load(tmp_path / "key.json").score(frame),
        ik.Key.from_frame(key.to_frame()).score(frame),
        pickle.loads(pickle.dumps(key)).score(frame),
        key.score(frame.iloc[::-1, ::-1].assign(name="x", day=pd.Timestamp(0)))[::-1],
        key.score(frame.to_numpy()),
        key.score(pl.from_pandas(frame)),
        key.score(pl.from_pandas(frame).to_arrow()),
    ]:
        assert np.array_equal(same, scores)
    assert [key.score(frame.iloc[[row]])[0] for row in range(20)] == list(scores[:20])
    assert key.score(frame.iloc[7])[0] == scores[7]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_others", [0, 70, 200])
@pytest.mark.parametrize("top", [5, 14, 15, 200, 5.5])
def test_scores_are_sums_in_the_keys_order_for_any_responses_and_layout(order, n_others, top):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 6, (2100, 7 + n_others)).astype(float)
    selector = ik.ItemSelector(7, "staged", weights="validity", scale=(0, 200))
    key = selector.fit(X, X[:, :7].sum(axis=1)).key_
    X[rng.random(X.shape) < 0.1], X[1500, 3], X[1030] = np.nan, top, np.nan
    rules = key.rules.items()
    worth = np.transpose(
        [r.constant + r.weight * np.nan_to_num(X[:, i], nan=r.fill) for i, r in rules]
    )
    scores, used = worth.cumsum(axis=1)[:, -1], ~np.isnan(X[:, key.items]).all(axis=1)
    X = np.asarray(X, order=order)
    with pytest.warns(UserWarning, match="answered none"):
        np.testing.assert_array_equal(key.score(X), np.where(used, scores, np.nan))
    np.testing.assert_array_equal(key.item_scores(X), worth)
    alpha = 7 / 6 * (1 - worth[used].var(axis=0).sum() / scores[used].var())
    assert_close(ik.reliability(key, X).alpha, alpha)
    X[2090, 5] = 201
    with pytest.raises(ik.InputError, match="201 of row 2090 to item"):
        key.score(X)


def test_an_expanded_table_scores_alike(case):
    key, frame = case
    table = key.to_frame(expand=True)
    assert list(table)[:3] == ["item", "response", "weight"]
    assert_close(ik.Key.from_frame(table).score(frame), key.score(frame))


def unusual_keys():
    X, y = ratings(200, 6)
    cells = np.random.default_rng(0).random(X.shape) < 0.1
    measures = np.where(cells, -99, X * 15.5 + y[:, None] + cells.cumsum(axis=0) % 7)
    yield ik.ItemSelector(3, blank=-99).fit(measures, y).key_, measures, False
    averaged = pd.DataFrame(np.where(cells, 2.5, X), columns=list("fedcba"))
    yield ik.ItemSelector(3, weights="optimal").fit(averaged, y).key_, averaged, True
    coded = pd.DataFrame(np.where(cells, [9, 8, 9, 8, 0, 0], X), columns=[5, 3, 1, 0, 2, 4])
    blank = dict(zip(coded, [9, 8, 9, 8, 0, 0], strict=True))
    yield ik.OptionWeighter(blank=blank).fit(coded).key_, coded, False
    chosen, answers, _ = choices()
    yield ik.OptionWeighter(answers=answers, blank=0).fit(chosen).key_, chosen, False


@pytest.mark.filterwarnings("ignore:.*answered none")
@pytest.mark.parametrize(("key", "X", "expand"), list(unusual_keys()))
def test_a_table_holds_the_whole_key_in_any_order(key, X, expand, tmp_path):
    table = key.to_frame(expand=expand).sample(frac=1, random_state=0)
    ik.files.write_csv(table, path := tmp_path / "key.csv")
    key.save(tmp_path / "key.json")
    assert ik.Key.load(tmp_path / "key.json") == key
    sheets = np.vstack([X, np.full(X.shape[1], np.nan)])
    for read in table, pd.read_csv(path), ik.files.read_weights(path):
        for people in X, sheets:
            assert_close(ik.Key.from_frame(read).score(people), key.score(people), 1e-12)


def test_edited_weights_overrule_an_expanded_tables_line():
    key, frame = rated()
    table = key.to_frame(expand=True)
    table.loc[0, "weight"] += 1
    gain = ik.Key.from_frame(table).score(frame) - key.score(frame)
    assert_close(gain, frame[key.items[0]] == 1)


def test_a_typed_table_finds_an_arrays_columns_only_by_numbered_names():
    table = pd.DataFrame(
        {"item": ["q10", "q2"] * 2, "response": [0, 0, 1, 1], "weight": [0, 0, 1, 2]}
    )
    assert list(ik.Key.from_frame(table).score(np.eye(2))) == [2, 1]
    with pytest.raises(ValueError, match="only by name"):
        ik.Key.from_frame(table.replace({"q2": "calm"})).score(np.eye(2))


def test_a_judges_own_weights_make_a_key():
    rows = [("a", "yes", 2), ("a", "no", -1), ("b", 1, 0.5), ("b", 2, 0), ("b", None, -3)]
    key = ik.Key.from_frame(pd.DataFrame(rows, columns=["item", "response", "weight"]))
    scored = key.score_frame(
        pd.DataFrame({"b": [1, None, 2], "a": ["yes", "no", None]}, list("xyz"))
    )
    assert scored.to_dict("index") == {
        "x": {"score": 2.5, "answered": 2},
        "y": {"score": -4, "answered": 1},
        "z": {"score": 0, "answered": 1},
    }


@pytest.mark.parametrize(
    ("stray", "message"), [(99, "outside the scale 1 to 5|not one of"), ("?", "'\\?'")]
)
def test_a_stray_response_names_the_person_and_item(case, stray, message):
    key, frame = case
    frame = frame.astype(object).rename(index="p{}".format)
    frame.loc["p300", key.items[2]] = stray
    with pytest.raises(ValueError, match=message) as error:
        key.score(frame)
    assert f"person 'p300' to item '{key.items[2]}'" in str(error.value)
    assert np.array_equal(key.with_blank(stray).score(frame), key.score(frame.mask(frame == stray)))


def test_absent_items_are_named(case):
    key, frame = case
    with pytest.raises(ValueError, match=f"lacks the key's items '{key.items[0]}'"):
        key.score(frame.drop(columns=key.items[0]))
    with pytest.raises(ValueError, match="X has 3 columns"):
        key.score(frame.to_numpy()[:, :3])


def test_a_wholly_blank_sheet_has_no_rating_but_is_all_wrong():
    key, frame = rated()
    with pytest.warns(UserWarning, match="answered none"):
        assert np.isnan(key.score(frame.iloc[:1] * np.nan)).all()
    key, frame = lettered()
    assert_close(
        key.score(frame.iloc[:1].map(lambda _: None)),
        sum(rule.blank for rule in key.rules.values()),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "format version is 99"),
        ({"format": "other"}, "not a key file"),
        ({"items": []}, "one or more items"),
        (
            {"items": [{"item": "a", "column": 0, "scale": None, "weight": "1"}]},
            "weight of item 'a'",
        ),
        ({"blank": [[1]]}, "must be a string or a number"),
    ],
)
def test_a_damaged_file_is_refused(change, message, tmp_path):
    path = tmp_path / "key.json"
    rated()[0].save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        ik.Key.load(path)


def test_an_arrays_positions_are_not_taken_for_a_frames_names():
    X, y = ratings()
    key = ik.ItemSelector(5, "staged", exclude=[0]).fit(X, y).key_
    for frame in pd.DataFrame(X, columns=range(1, 21)), pd.DataFrame(X).iloc[:, ::-1]:
        assert np.array_equal(key.score(frame), key.score(X))


def test_one_person_can_be_a_mapping(case):
    key, frame = case
    assert key.score(frame.iloc[3].to_dict()) == key.score(frame)[3]


def test_a_score_has_the_same_bits_in_any_batch():
    X, y = ratings(200, 30)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    for builder in (ik.ItemSelector(20, weights="optimal"), ik.OptionWeighter()):
        key = builder.fit(X, y).key_
        for size in (1, 4, 5, 40):
            batches = [key.score(X[first : first + size]) for first in range(0, 200, size)]
            assert np.array_equal(np.concatenate(batches), key.score(X))
