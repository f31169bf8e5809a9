"""What users stored with each format version. Every later release must open these very files."""

import shutil
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import itemkey as ik
from itemkey.cli import main
from itemkey.studies.design import Design
from tests.samples import assert_close

# The stored studies ran on a periodic table, whose rows do repeat.
pytestmark = pytest.mark.filterwarnings("ignore:.*rows repeat another")

FIXTURES = Path(__file__).parent / "fixtures"
X = (np.arange(60)[:, None] + 1) ** 2 * np.arange(3, 11) // 7 % 5 + 1
Y = X[:, 0] + X[:, 1] + np.arange(60) % 4
PLAN = {"sample_sizes": [20], "n_replications": 6, "random_state": 1}
STAGED, BISERIAL = ik.ItemSelector(3, "staged"), ik.OptionWeighter("biserial", answers=X[0])


def validity(builders, methods, **settings):
    return partial(ik.simulate_validity, builders, X, Y, methods=methods, **PLAN | settings)


def first_two(X):
    return X[:, :2]


def fails_on_odd_totals(builder, X, y, rng):
    return 0.5 if y.sum() % 2 == 0 else None


STUDIES = {
    "v1/validity": validity({"staged": STAGED, "shrunk": ik.ItemSelector()}, ["auto", "loo"]),
    "v1/reliability": partial(ik.simulate_reliability, {"biserial": BISERIAL}, X, **PLAN),
    "v1/unchanged": validity(
        {"staged": STAGED, "ridge": Ridge()}, ["darlington", "loo"], averaged_keys=True
    ),
    "v1/function": validity(make_pipeline(FunctionTransformer(first_two), Ridge()), ["mosier"]),
    "v2/unchanged": validity(STAGED, {"five": {"method": "kfold", "n_folds": 5}, "loo": {}}),
    "v2/failures": validity(
        STAGED, ["mosier", fails_on_odd_totals], intervals=True, on_error="record"
    ),
}


def copied(name, tmp_path):
    return shutil.copytree(FIXTURES / f"checkpoints-{name}", tmp_path / "stored")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_version_3_key_opens_whole(suffix):
    path = FIXTURES / f"key-v3.{suffix}"
    key = ik.Key.load(path) if suffix == "json" else ik.Key.from_frame(ik.files.read_weights(path))
    person = {"form": "b", "q1": None, "q2": "A", "q3": "skip", "calm": 2, "tense": None}
    found = key.score_frame(person).iloc[0]
    assert found[["mood", "mood_percentile", "mood_t_score"]].tolist() == [4, 41, 45]
    # The stored standard error of 1 is for both items.
    assert found["mood_sem"] == np.sqrt(2)
    # The whole test's mean of 1.5, and a lead of 0.5 on one item of three.
    assert found[["exam", "exam_shown"]].tolist() == [1.5 + 3 * 0.5, 1]


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_version_4_key_keeps_its_rules_for_blanks(suffix):
    path = FIXTURES / f"key-v4-blanks.{suffix}"
    key = ik.Key.load(path) if suffix == "json" else ik.Key.from_frame(ik.files.read_weights(path))
    people = pd.DataFrame({"pain": [4, 4], "a": [1, 0], "b": [0, None], "c": [None, None]})
    with pytest.warns(UserWarning, match="1 answered under 75%"):
        assert_close(key.score(people), [6 * 13 / 12, np.nan])


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_version_4_key_keeps_what_it_accepts(suffix):
    path = FIXTURES / f"key-v4-ranges.{suffix}"
    key = ik.Key.load(path) if suffix == "json" else ik.Key.from_frame(ik.files.read_weights(path))
    people = pd.DataFrame({"visits": [2, 12], "age": [20, 80], "job": ["pilot", "nurse"]})
    assert list(key.score(people)) == [0.5 - 5 + 0, 2 + 10 + 3]
    for item, value in ("visits", -1), ("visits", 99), ("age", 999):
        with pytest.raises(ik.InputError, match=f"response {value} "):
            key.score(people.assign(**{item: value}))


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_a_version_5_key_opens_whole(suffix):
    path = FIXTURES / f"key-v5.{suffix}"
    key = ik.Key.load(path) if suffix == "json" else ik.Key.from_frame(ik.files.read_weights(path))
    people = pd.DataFrame({"q1": ["A", "B"], "q2": ["A", None], "essay": [3.5, None]})
    found = key.score_frame(people.assign(school=["north", "island"]))
    assert found[["raw", "topic_facts", "topic_writing"]].to_numpy().tolist() == [
        [6.5, 3, 3.5],
        [1, 1, 0],
    ]
    assert found["score"].tolist() == [2 * 6.5 - 1, 2 * 1 - 1]
    assert found[["t_score", "norm_group"]].to_numpy().tolist() == [[60, "north"], [32.5, "(all)"]]
    assert (key.equating.drifted, key.equating.error_at(10)) == (["q2"], 0.5)


def test_a_version_3_key_keeps_every_prorated_total_that_was_possible():
    key = ik.Key.load(FIXTURES / "key-v3-ranges.json")
    people = pd.DataFrame({"pain": [8, 4, 10, 0], "a": [0, None, 1, 0], "b": [1, None, 1, 0]})
    for copy in key, ik.Key.from_frame(key.to_frame()):
        assert_close(copy.score(people.assign(c=None)), [6.5 + 3 * 4 / 3, 6.5 - 4, 13, 0])


def test_a_version_2_key_opens_whole():
    key = ik.Key.load(FIXTURES / "key-v2.json")
    assert key.blank_codes == {"calm": [99, 9], "pain": [99]}
    assert ik.Key.from_frame(key.to_frame()) == key
    assert list(key.score(pd.DataFrame({"calm": [9, 2], "pain": [9, 99]}))) == [2.5 + 9, 4 + 3]


def test_a_version_1_key_opens_whole():
    key = ik.Key.load(FIXTURES / "key-v1.json")
    assert (key.items, key.blank) == (["calm", "iq", "q1", 7], [99])
    assert ik.Key.from_frame(key.to_frame()).rules == key.rules
    people = pd.DataFrame({"calm": [2, 99], "iq": [110.5, None], "q1": ["B", None], 7: [1, 2]})
    assert list(key.score(people)) == [4 + 55.25 + 1 + 0.125, 2.5 + 50 - 0.5 + 3]


@pytest.mark.parametrize("name", STUDIES)
def test_every_stored_figure_is_read(name):
    folder = FIXTURES / f"checkpoints-{name}"
    stored = []
    for path in sorted(folder.iterdir()):
        with ZipFile(path) as archive:
            stored += np.frombuffer(archive.read("records.f64"), "<f8").tolist()
    records, read = ik.read_checkpoint(folder), []
    for _, rows in records.groupby(["builder", "replication"], observed=True):
        if "method" not in rows:
            read += rows.iloc[0, 3:].tolist()
            continue
        read += [rows["true_validity"].iloc[0], *rows["estimate"]]
        read += rows.filter(["averaged_validity"]).to_numpy()[0].tolist()
        read += rows.filter(["low", "high"]).to_numpy().ravel().tolist()
    np.testing.assert_array_equal(read, stored)
    assert set(records["replication"]) == set(range(6))


def test_stored_names_and_failures_are_read():
    records = ik.read_checkpoint(FIXTURES / "checkpoints-v1/validity")
    assert (list(records["builder"].unique()), list(records["method"][:2])) == (
        ["0", "1"],
        ["auto", "loo"],
    )
    records = ik.read_checkpoint(FIXTURES / "checkpoints-v2/failures")
    assert list(records.loc[1, ["builder", "method"]]) == ["ItemSelector", "fails_on_odd_totals"]
    assert records["failure"].notna().equals(records["estimate"].isna())
    assert records["failure"].dropna().iloc[0].endswith("not None")


@pytest.mark.parametrize(
    ("name", "settings"),
    [("v1/reliability", {}), ("v1/unchanged", {"truth": "population"}), ("v2/unchanged", {})],
)
def test_unchanged_methods_resume_whole_and_extend(tmp_path, monkeypatch, name, settings):
    study, folder = partial(STUDIES[name], **settings), copied(name, tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(Design, "run")
        stored = study(checkpoint=folder)
    assert_close(stored.records.select_dtypes("number"), study().records.select_dtypes("number"))
    extended = study(checkpoint=folder, n_replications=9)
    assert ik.read_checkpoint(folder).equals(extended.records)


@pytest.mark.parametrize(
    ("name", "truth", "reason"),
    [
        (
            "v1/validity",
            "population",
            "definition of shrunk selection, the automatic length, the auto",
        ),
        ("v1/unchanged", "undrawn", "resumes only with truth='population'"),
        ("v1/function", "population", "functions and classes only by name"),
    ],
)
def test_any_other_is_refused_with_the_reason_and_left_as_it_was(tmp_path, name, truth, reason):
    folder = copied(name, tmp_path)
    before = contents(folder)
    with pytest.raises(ValueError, match=reason):
        STUDIES[name](checkpoint=folder, truth=truth, n_replications=9)
    assert contents(folder) == before


COMMANDS = {
    "select": "--criterion y --builders top -k 3 --estimates mosier --blank 9",
    "weigh": "--answers ABCDABCD --options A,B,C,D,E --builders biserial",
}


def run_command(name, tmp_path, folder, *more):
    data = pd.DataFrame(X).add_prefix("q")
    data = data.assign(y=Y + 10) if name == "select" else data.map(lambda code: "ABCDE"[code - 1])
    data.to_csv(tmp_path / "data.csv", index=False)
    words = f"{COMMANDS[name]} --sample-sizes 20 --replications 6".split()
    main(["simulate", str(tmp_path / "data.csv"), *words, "--checkpoint", str(folder), *more])


@pytest.mark.parametrize(("name", "more"), [("select", ["--truth", "population"]), ("weigh", [])])
def test_a_commands_version_1_checkpoint_resumes(tmp_path, monkeypatch, name, more):
    run_command(name, tmp_path, tmp_path / "fresh", *more)
    monkeypatch.delattr(Design, "run")
    run_command(name, tmp_path, copied(f"v1/command-{name}", tmp_path), *more)
    stored, fresh = (ik.read_checkpoint(tmp_path / folder) for folder in ("stored", "fresh"))
    assert_close(stored.select_dtypes("number"), fresh.select_dtypes("number"))
