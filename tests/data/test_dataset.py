"""A dataset is built once, and its declarations reach every column."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import itemkey as ik
from itemkey.cli import main
from itemkey.data.items import Items

N = 240


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def survey(rng):
    trait = rng.normal(size=N)
    ratings = np.clip(np.rint(3 + trait[:, None] + rng.normal(size=(N, 8))), 1, 5)
    frame = pd.DataFrame(ratings).add_prefix("q")
    return frame.assign(sales=trait + rng.normal(size=N), site=np.resize([1, 2, 3], N))


def items(survey):
    return survey.filter(like="q")


def test_a_dataset_goes_where_its_parts_do(survey):
    X, y = items(survey), survey["sales"]
    data, selector = ik.Dataset(X, y), ik.ItemSelector(3)
    key = selector.fit(data).key_
    assert key == ik.ItemSelector(3).fit(X, y).key_
    assert list(key.score(data)) == list(key.score(X))
    estimates = [ik.estimate_validity(selector, *d, random_state=0) for d in ([data], [X, y])]
    assert estimates[0].estimate == estimates[1].estimate


def test_a_file_gives_the_key_that_the_command_does(survey, tmp_path):
    path, out = tmp_path / "survey.csv", tmp_path / "key.json"
    survey.mask(survey.index.to_numpy()[:, None] == np.arange(10), -9).to_csv(path, index=False)
    options = ["--criterion", "sales", "--items", "q*", "--blank", "-9,-8", "-k", "3"]
    main(["select", str(path), *options, "--output", str(out)])
    data = ik.Dataset.read(path, criterion="sales", items="q*", blank=[-9, -8])
    assert ik.ItemSelector(3).fit(data).key_.rules == ik.Key.load(out).rules
    assert data.y.isna().sum() == 1


@pytest.mark.parametrize("n_people", [N, 100_000])
def test_it_keeps_its_own_copy(rng, n_people):
    X, y = rng.integers(1, 6, (n_people, 8), np.uint8), rng.normal(size=n_people)
    expected, data = ik.ItemSelector(3).fit(X, y).key_, ik.Dataset(X, y)
    X[:], y[:] = 1, 0
    assert ik.ItemSelector(3).fit(data).key_ == expected


@pytest.mark.parametrize("command", ["select", "validate"])
def test_a_command_packs_its_data_once(survey, tmp_path, monkeypatch, command):
    survey.to_csv(tmp_path / "survey.csv", index=False)
    packed, pack = [], Items.__init__
    monkeypatch.setattr(Items, "__init__", lambda *given: packed.append(1) or pack(*given))
    options = ["--criterion", "sales", "--items", "q*", "--report", str(tmp_path / "r.html")]
    main([command, str(tmp_path / "survey.csv"), *options])
    assert len(packed) == 1


def test_findings_are_all_listed_and_the_first_is_raised(survey):
    X = items(survey).assign(row=np.arange(N))
    X.loc[3, "q2"] = 99
    data = ik.Dataset(X, survey["sales"])
    assert [(f.kind, f.item) for f in data.findings] == [
        ("stray_code", "q2"),
        ("not_an_item", "row"),
    ]
    with pytest.raises(ik.InputError, match="99 of person 3"):
        ik.ItemSelector(3).fit(data)


def gain(survey, covariate, **more):
    selector = ik.ItemSelector(3, **more)
    study = ik.validate(
        selector, items(survey), survey["sales"], covariates=covariate, random_state=0
    )
    return study.incremental.estimate


def test_a_declared_blank_leaves_a_covariate(survey, rng):
    tenure = (20 + 3 * survey["sales"] + rng.normal(size=N)).rename("tenure")
    is_blank = survey.index % 12 == 0
    found = gain(survey, tenure.mask(is_blank, -99), blank=-99)
    assert found == gain(survey, tenure.mask(is_blank))


def test_categories_that_are_numbers_are_no_line(survey, tmp_path):
    survey["sales"] += 3 * (survey["site"] == 2)
    path = tmp_path / "survey.sav"
    labels = {"site": {1: "north", 2: "south", 3: "west"}}
    pyreadstat.write_sav(
        survey, path, variable_value_labels=labels, variable_measure={"site": "nominal"}
    )
    X, y = items(survey), survey["sales"]
    book = ik.Codebook.from_frame(pd.DataFrame({"item": ["site"], "kind": ["choice"]}))
    declared = [
        ik.Dataset(X, y, covariates=survey["site"].map(labels["site"])),
        ik.Dataset(X, y, covariates=survey["site"].astype("category")),
        ik.Dataset(X, y, codebook=book, covariates=survey["site"]),
        ik.Dataset.read(path, criterion="sales", items="q*", covariates="site"),
    ]
    selector = ik.ItemSelector(3)
    first, *others = (ik.validate(selector, data, random_state=0).incremental for data in declared)
    assert [other.estimate for other in others] == pytest.approx([first.estimate] * 3)
    assert first.estimate != pytest.approx(gain(survey, survey["site"]))


def test_subgroups_keep_na_and_lose_a_declared_blank(survey, tmp_path):
    survey["site"] = np.resize(["NA", "EU", "APAC", "-9"], N)
    survey.to_csv(tmp_path / "survey.csv", index=False)
    data = ik.Dataset.read(tmp_path / "survey.csv", items="q*", subgroups="site", blank=-9)
    assert data.subgroups["site"].value_counts().to_dict() == {"APAC": 60, "EU": 60, "NA": 60}


@pytest.mark.parametrize("code", [0, -1])
def test_an_outcome_that_equals_the_items_blank_is_asked_about(survey, rng, code):
    X, y = items(survey), rng.integers(code, 4, N)
    with pytest.raises(ik.InputError, match="it may be a real value"):
        ik.ItemSelector(3, blank=code).fit(X, y)
    assert ik.Dataset(X, y, blank={"X": code, "y": []}).y.notna().all()


def test_series_are_paired_by_their_index(survey):
    X, y, site = items(survey).to_numpy(), survey["sales"], survey["site"]
    assert ik.Dataset(X, y, covariates=site[::-1]).covariates["site"].tolist() == site.tolist()


def test_single_precision_meets_its_codes_and_options(survey):
    X = items(survey) / 10
    X.iloc[::9, 2] = 9.9
    options, y = [0.1, 0.2, 0.3, 0.4, 0.5], survey["sales"]
    weighter = ik.OptionWeighter(against="criterion", options=options, blank=9.9)
    expected = weighter.fit(X, y).key_.score(X)
    np.testing.assert_allclose(weighter.fit(X.astype("f4"), y).key_.score(X.astype("f4")), expected)


@pytest.mark.parametrize("typed", ["red", "Red.", "\uff32\uff45\uff44"])
def test_a_way_of_typing_makes_no_second_option_in_a_frame(rng, typed):
    colours = rng.choice(["Red", "Red", typed, "Blue"], N)
    X = pd.DataFrame({"colour": colours, "size": ["S", "L"] * 120})
    assert sorted(map(str.lower, ik.Dataset(X).codebook["colour"].options)) == ["blue", "red"]


def test_a_key_holds_no_word_of_one_persons_own(survey, rng):
    X = items(survey).assign(job=rng.choice(["clerk", "driver", "nurse"], N))
    X.loc[4, "job"] = "assistant to the mayor of Ely"
    key = ik.OptionWeighter(against="criterion").fit(X, survey["sales"]).key_
    table = key.to_frame().to_csv()
    assert "clerk" in table
    assert "mayor" not in table
    assert np.isfinite(key.score(X)).all()
    X["mail"] = [f"p{i}@example.org" for i in range(N)]
    with pytest.raises(ik.InputError, match="could identify people"):
        ik.OptionWeighter(against="criterion").fit(X, survey["sales"])


def test_a_report_that_cannot_be_written_leaves_the_old_key(survey, tmp_path):
    survey.to_csv(tmp_path / "survey.csv", index=False)
    (out := tmp_path / "key.json").write_text("old")
    (tmp_path / "r.html").mkdir()
    options = ["--criterion", "sales", "--items", "q*", "--report", str(tmp_path / "r.html")]
    with pytest.raises(SystemExit):
        main(["select", str(tmp_path / "survey.csv"), *options, "--output", str(out)])
    assert out.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 3


def book(*rows):
    columns = ["item", "kind", "options", "blank"]
    return ik.Codebook.from_frame(pd.DataFrame(rows, columns=columns))


@pytest.mark.parametrize(
    ("row", "kept"),
    [
        (("site", "choice", None, None), [1, 2, 8]),
        (("site", "choice", None, 8), [1, 2]),
        (("site", "choice", "1|2|8|99", None), [1, 2, 8, 99]),
    ],
)
def test_a_columns_row_in_the_codebook_adds_to_the_shared_codes(survey, row, kept):
    site = pd.Series(np.resize([1, 2, 8, 99], N), name="site")
    data = ik.Dataset(items(survey), codebook=book(row), blank=99, subgroups=site)
    assert sorted(data.subgroups["site"].dropna().unique()) == kept


def test_a_value_that_the_codebook_does_not_allow_is_refused(survey):
    with pytest.raises(ik.InputError, match="'site' holds 3 for person 2"):
        ik.Dataset(survey, codebook=book(("site", "choice", "1|2", None)), subgroups="site")


@pytest.mark.parametrize(
    "said",
    [{"blank": {"site": []}}, {"codebook": book(("site", "choice", "NA|Asia|Europe", None))}],
)
def test_a_rare_region_called_na_can_be_declared(survey, said):
    site = pd.Series(["NA"] * 4 + ["Asia", "Europe"] * 118, name="site")
    assert ik.Dataset(items(survey), subgroups=site, **said).subgroups["site"].notna().all()


def test_groups_are_spelled_and_blanked_as_other_columns_are(survey):
    X, y, selector = items(survey), survey["sales"], ik.ItemSelector(3, blank=-99)
    clean = [f"site {number}" for number in np.arange(N) % 12]
    typed = [f"{site.upper()} " if at % 5 else site for at, site in enumerate(clean)]
    found = [ik.estimate_validity(selector, X, y, groups=g, random_state=0) for g in (clean, typed)]
    assert found[0].estimate == found[1].estimate
    with pytest.raises(ValueError, match="groups is blank for person 0"):
        ik.estimate_validity(selector, X, y, groups=np.where(X.index % 12, X.index % 12, -99))


def test_a_mark_in_the_tail_is_not_deleted_as_the_items_blank(survey, rng):
    marks = np.r_[99, 99, rng.integers(50, 97, N - 2)]
    [finding] = ik.Dataset(items(survey), marks, blank=99).findings
    assert (finding.kind, finding.value) == ("ambiguous_blank", 99)


def test_bands_are_categories(survey):
    bands = pd.cut(survey["sales"], [-9, 0, 9])
    found = ik.Dataset(items(survey), subgroups=bands).subgroups["sales"]
    assert found.tolist() == bands.astype(str).tolist()


@pytest.mark.parametrize("builder", [ik.ItemSelector(9), ik.OptionWeighter(against="criterion")])
def test_booleans_score_alike_from_a_frame_and_from_its_file(survey, tmp_path, builder):
    X = items(survey).assign(likes=survey["site"] > 1)
    X.to_csv(path := tmp_path / "survey.csv", index=False)
    for built_on in X, ik.read_responses(path):
        key = builder.fit(built_on, survey["sales"]).key_
        np.testing.assert_allclose(key.score(ik.Dataset.read(path, key=key)), key.score(X))


@pytest.mark.parametrize(
    "contacts", [[f"Ann Other {i}" for i in range(9)], range(5550100, 5550109)]
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_few_peoples_own_values_reach_no_key(survey, contacts, is_listed):
    X = items(survey).assign(contact=[*contacts, *["none", "withheld"] * 115, "none"])
    weighter = ik.OptionWeighter(
        against="criterion", codebook=ik.Dataset(X).codebook if is_listed else None
    )
    key = weighter.fit(X, survey["sales"]).key_
    assert key.rules["contact"].options == ("none", "withheld")
    assert np.isfinite(key.score(X)).all()


def test_addresses_are_refused_on_an_exam_too(rng):
    X = pd.DataFrame(rng.choice(["Paris", "Rome"], (100, 4))).add_prefix("q")
    X.loc[:19, "q3"] = [f"p{i}@example.org" for i in range(20)]
    with pytest.raises(ik.InputError, match="'q3' holds text that could identify people"):
        ik.OptionWeighter(answers=["Paris"] * 4).fit(X)


@pytest.mark.parametrize("missing", ["n/a", "NA", "."])
def test_na_among_listed_words_is_a_blank_as_it_is_among_numbers(missing):
    words = ["never", "sometimes", "often"]
    X = pd.DataFrame(np.random.default_rng(0).choice(words, (60, 4))).add_prefix("q")
    is_missing = np.eye(60, 4, dtype=bool)
    keys = [
        ik.OptionWeighter(options=words).fit(X.mask(is_missing, blank)).key_
        for blank in (missing, np.nan)
    ]
    assert keys[0] == keys[1]
    listed = ik.OptionWeighter(options=[*words, missing]).fit(X.mask(is_missing, missing))
    assert missing in listed.key_.rules["q0"].options
    with pytest.raises(ik.InputError, match="not among its options"):
        ik.Dataset(X.mask(is_missing, missing), answers=["often"] * 4, options=words)


def test_a_measure_is_refused_only_where_its_values_would_be_options():
    people = ik.synthetic.interests(60, 5)
    X = pd.DataFrame(people.X).add_prefix("q").assign(income=np.arange(60) ** 1.5 + 0.25)
    data = ik.Dataset(X, people.y)
    assert data.findings == []
    assert "income" in ik.OptionWeighter(against="criterion").fit(data).key_.items
    with pytest.raises(ik.InputError, match="'income' has values that could identify people"):
        ik.OptionWeighter("point_biserial").fit(data)
