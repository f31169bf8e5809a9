"""Questions that come in parts, on synthetic exams whose truth is a second sitting."""

import numpy as np
import pandas as pd
import pytest

import itemkey as ik
from itemkey.data import testlets as testlets_module
from tests import plain, plain_reliability, plain_weights
from tests.plain_reliability import find_testlets, question_scores
from tests.samples import ParallelExams, assert_close

EXAM = ParallelExams([4, 1, 1, 3, 1, 1, 2, 1, 1, 1])
(X,) = EXAM.sit(900)
ANSWERS = np.array(EXAM.answers)
DECLARED = {item: f"q{testlet[0]}" for testlet in EXAM.testlets for item in testlet}


def weighter(method="shrunk", **settings):
    return ik.OptionWeighter(method, answers=ANSWERS, **settings)


def grouped(testlets):
    names = dict.fromkeys(testlets.values())
    return [[item for item in testlets if testlets[item] == name] for name in names]


def test_they_are_found_and_said():
    found = ik.estimate_reliability(weighter(), X, random_state=0)
    assert grouped(found.testlets) == EXAM.testlets
    assert "0, 1, 2, 3; 6, 7, 8; 11, 12" in str(found)
    assert weighter().fit(X).testlets_ == found.testlets
    assert weighter(testlets=found.testlets).fit(X).key_ == weighter().fit(X).key_


@pytest.mark.parametrize("seed", range(24))
def test_the_search_and_the_weights_match_their_definitions(seed):
    exam = ParallelExams([4, 3, 2, 6] + [1] * (seed % 9), seed % 3, 1 + seed % 2, 0.5, seed)
    (X,) = exam.sit(20 + 25 * seed)
    X[:, -1] = 1 if seed % 5 == 0 else X[:, -1]
    fitted = ik.OptionWeighter(answers=exam.answers, options=[1, 2, 3, 4], check=False).fit(X)
    assert grouped(fitted.testlets_) == find_testlets((X == 1) * 1.0)
    weights = plain_weights.shrunk_weights(X, np.array(exam.answers), 4)
    assert_close(fitted.key_.item_scores(X), plain.item_scores(weights, X))


@pytest.mark.parametrize("method", ["guttman", "biserial", "brogden", "proportion"])
def test_published_methods_allow_only_for_those_declared(method):
    for declared, testlets in (None, []), (DECLARED, EXAM.testlets):
        key = weighter(method, testlets=declared).fit(X).key_
        weights = plain.option_weights(X, ANSWERS, 4, method, testlets=testlets)
        assert_close(key.item_scores(X), plain.item_scores(weights, X))


def test_each_fold_finds_its_own():
    few, folds = X[:150], np.arange(150) % 3
    errors, totals, each = np.zeros(2), np.zeros(2), []
    for fold in range(3):
        training = few[folds != fold]
        each.append(find_testlets((training == 1) * 1.0))
        keys = plain_weights.shrunk_weights(training, ANSWERS, 4), plain.number_right(ANSWERS, 4)
        for place, weights in enumerate(keys):
            questions = question_scores(plain.item_scores(weights, few), each[-1])
            concentration = plain_reliability.concentration(questions)
            errors[place] += plain_reliability.error_variance(
                questions[folds == fold], concentration
            )
            totals[place] += questions[folds == fold].sum(axis=1).var()
    found = ik.estimate_reliability(weighter(), few, parts=folds)
    assert len({str(testlets) for testlets in each}) > 1
    assert_close([found.estimate, found.baseline], 1 - errors / totals)


def test_the_figures_are_those_of_a_second_sitting():
    first, second = EXAM.sit(6000, 2)
    found = ik.estimate_reliability(weighter(), first, random_state=0)
    for method, figure in ("shrunk", found.estimate), ("number_right", found.baseline):
        key = weighter(method).fit(first).key_
        scores = key.score(first), key.score(second)
        assert figure == pytest.approx(plain.pearson(*scores), abs=0.02)
        sem = key.with_norms(first).norms.sem
        assert sem == pytest.approx(np.std(scores[0] - scores[1]) / 2**0.5, rel=0.04)
        assert sem == ik.reliability(key, first).sem
    assert found.estimate > found.baseline


def test_an_empty_mapping_says_that_there_are_none():
    unaware = weighter(testlets={})
    found = ik.estimate_reliability(unaware, X, random_state=0)
    assert found.testlets == unaware.fit(X).testlets_ == {}
    assert found.estimate > ik.estimate_reliability(weighter(), X, random_state=0).estimate + 0.03
    assert ik.reliability(unaware.key_, X).testlets == {}


def test_a_fixed_keys_alpha_stays_plain():
    found, right = ik.reliability(weighter("number_right").fit(X).key_, X), (X == 1) * 1.0
    reliability = plain_reliability.gilmer_feldt(question_scores(right, EXAM.testlets))
    assert grouped(found.testlets) == EXAM.testlets
    assert_close(found.alpha, plain.alpha(right))
    assert_close(found.sem, right.sum(axis=1).std(ddof=1) * np.sqrt(1 - reliability))


@pytest.mark.parametrize(("n_topics", "r"), [(1, 1), (2, 0.3), (3, 0.5), (4, 0.7)])
def test_topics_are_not_cut_up(n_topics, r):
    for seed in range(4):
        exam = ParallelExams([1] * 36, n_topics=n_topics, r=r, seed=seed)
        assert not ik.OptionWeighter(answers=exam.answers).fit(exam.sit(2000)[0]).testlets_


def test_the_columns_order_does_not_matter():
    frame = pd.DataFrame(X).add_prefix("q")
    found = [
        ik.estimate_reliability(weighter(), columns, random_state=0)
        for columns in (frame, frame.sample(frac=1, axis=1, random_state=0))
    ]
    assert_close(*([one.estimate, one.baseline, *one.confidence_interval()] for one in found))


def test_halves_keep_declared_testlets_whole():
    found = ik.estimate_reliability(weighter("number_right", testlets=DECLARED), X, split="1-2-2-1")
    assert found.testlets == DECLARED
    assert_close(found.apparent, plain.split_half(question_scores((X == 1) * 1.0, EXAM.testlets)))


def test_a_codebook_declares_them_for_any_builder(tmp_path):
    frame = pd.DataFrame((X == 1) * 1).add_prefix("q")
    declared = {f"q{item}": name for item, name in DECLARED.items()}
    table = pd.DataFrame({"item": list(frame), "testlet": [*map(declared.get, frame)]})
    ik.files.write_csv(ik.Codebook.from_frame(table).to_frame(), tmp_path / "book.csv")
    data = ik.Dataset(frame, codebook=ik.Codebook.read(tmp_path / "book.csv"))
    expected = plain_reliability.gilmer_feldt(question_scores(frame.to_numpy(), EXAM.testlets))
    for builder in ik.ItemSelector(16, against="rest"), lambda X, y: lambda X: X.sum(axis=1):
        found = ik.estimate_reliability(builder, data, random_state=0)
        assert found.testlets == declared
        assert_close(found.apparent, expected)
    key = ik.Key.from_signs(list(frame), scale=(0, 1))
    assert ik.reliability(key, data).testlets == declared
    assert key.with_norms(data).norms.sem == ik.reliability(key, data).sem


@pytest.mark.parametrize("testlets", [{0: "a", 5: "a"}, {}])
def test_a_stored_key_remembers_them(tmp_path, testlets):
    key = weighter("number_right", testlets=testlets).fit(X).key_
    key.save(tmp_path / "key.json")
    for stored in ik.Key.load(tmp_path / "key.json"), ik.Key.from_frame(key.to_frame()):
        assert ik.reliability(stored, X).testlets == testlets


def test_forms_keep_declared_testlets_out_of_rest_scores():
    first, second = EXAM.sit(3000, 2)
    for sitting in first, second:
        sitting[::2, 4] = sitting[1::2, 5] = 9

    def truth(testlets):
        key = weighter(not_shown=9, testlets=testlets).fit(first).key_
        return plain.pearson(key.score(first), key.score(second))

    found = ik.estimate_reliability(weighter(not_shown=9, testlets=DECLARED), first, random_state=0)
    assert truth(DECLARED) > truth({}) + 0.02
    assert found.estimate == pytest.approx(truth(DECLARED), abs=0.03)


@pytest.mark.parametrize(
    ("testlets", "message"),
    [
        ({"nonesuch": "a", 1: "a"}, "nonesuch"),
        (dict.fromkeys(range(16), "a"), "one testlet"),
        ([[0, 1], [2, 3]], "mapping by item"),
    ],
)
def test_mistakes_are_named(testlets, message):
    with pytest.raises(ValueError, match=message):
        weighter(testlets=testlets).fit(X)


def in_parts(rng, n_people, n_sittings=1):
    """Nine testlets of four. What their parts share is new at each sitting."""
    trait = 1.2 * rng.normal(size=(n_people, 1))
    for _ in range(n_sittings):
        shared = 2 * rng.normal(size=(n_people, 9)).repeat(4, 1)
        yield pd.DataFrame(trait + shared + rng.logistic(size=(n_people, 36)) > 0, dtype=float)


@pytest.mark.parametrize("testlets", [None, {item: f"t{item // 4}" for item in range(36)}])
def test_forms_keep_testlets_whole(testlets):
    sittings = list(in_parts(np.random.default_rng(0), 3000, 2))
    for X in sittings:
        X.iloc[:1500, :12] = X.iloc[1500:, 24:] = np.nan
    weighter = ik.OptionWeighter(answers=[1] * 36, not_shown=np.nan, testlets=testlets)
    X, key = sittings[0], weighter.fit(sittings[0]).key_
    first, second = map(key.score, sittings)
    found = ik.estimate_reliability(weighter, X, random_state=0)
    assert len(set(found.testlets.values())) == 9
    assert found.estimate == pytest.approx(np.corrcoef(first, second)[0, 1], abs=0.04)
    fixed, true_error = ik.reliability(key, X), (first - second).std() / 2**0.5
    issued = key.with_norms(X).score_frame(X)["sem"].mean()
    assert [fixed.sem, issued, *fixed.forms["sem"]] == pytest.approx([true_error] * 4, rel=0.12)


def test_a_declared_topic_is_not_found_as_a_testlet():
    [X] = in_parts(np.random.default_rng(0), 1500)
    weighter, content = ik.OptionWeighter(answers=[1] * 36), np.arange(36) // 4
    assert ik.estimate_reliability(weighter, X, random_state=0).testlets
    found = ik.estimate_reliability(weighter, X, content=content, random_state=0)
    assert not found.testlets
    assert found.estimate > 0.85


def test_a_short_form_draws_on_every_testlet():
    [X] = in_parts(np.random.default_rng(0), 1000)
    book = ik.Codebook.from_frame(pd.DataFrame({"item": X.columns, "testlet": X.columns // 4}))
    key = ik.ItemSelector(9, against="rest", codebook=book).fit(X).key_
    assert sorted(item // 4 for item in key.items) == list(range(9))


def test_a_codebooks_testlets_reach_a_stored_keys_norms(tmp_path):
    [X] = in_parts(np.random.default_rng(0), 1000)
    X.add_prefix("q").to_csv(path := tmp_path / "ratings.csv", index=False)
    names = [f"q{item}" for item in X]
    book = ik.Codebook.from_frame(pd.DataFrame({"item": names, "testlet": X.columns // 4}))
    key = ik.Key.from_signs(names, scale=(0, 1))
    apart, whole = (
        key.with_norms(ik.Dataset.read(path, key=key, **said)).norms.sem
        for said in ({}, {"codebook": book})
    )
    assert whole > 1.4 * apart


def test_an_exam_with_topics_is_searched_once_in_a_call(monkeypatch):
    searches = []
    search = testlets_module._search
    monkeypatch.setattr(
        testlets_module, "_search", lambda *given: searches.append(1) or search(*given)
    )
    exam = ik.synthetic.exam(200, 12)
    topics = pd.DataFrame({"item": range(12), "content": ["x", "y"] * 6})
    book = ik.Codebook.from_frame(topics)
    weighter = ik.OptionWeighter(answers=exam.answers, blank=0, codebook=book).fit(exam.X)
    assert len(searches) == 1
    ik.estimate_reliability(weighter, exam.X, random_state=0)
    assert len(searches) == 2
