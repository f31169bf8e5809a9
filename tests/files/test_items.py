"""Finding the items among other columns, in synthetic files."""

import re

import numpy as np
import pandas as pd
import pytest

from itemkey import InputError, files
from itemkey.errors import Argument

RNG = np.random.default_rng(0)
N = 40
OTHERS = {
    "row": np.arange(N),
    "name": [f"Person {'x' * n}" for n in range(N)],
    "date": pd.date_range("2024-01-01", periods=N).astype(str),
    "age": RNG.integers(18, 70, N),
    "sex": RNG.choice(["M", "F"], N),
    "finished": 1,
    "empty": "",
    "comment": ["7", "* first", "N/A", "1,5", "#REF!", *(f"remark {n}" for n in range(N - 5))],
    "digits": ["9" * 400, *[""] * (N - 2), "8" * 400],
    "total": RNG.integers(8, 30, N),
    "mean": RNG.uniform(1, 5, N).round(2),
}
CODINGS = [[1, 2, 3, 4, 5], [0, 1], list("ABCD"), ["Never", "Seldom", "Often"]]


def block(names, values):
    return pd.DataFrame(
        np.random.default_rng(len(names)).choice(values, (N, len(names))), None, names
    )


def found(file, *parts, **options):
    path = file(pd.concat(parts, axis=1).to_csv(index=False))
    return list(files.read_responses(path, find=True, **options))


def offered(file, *parts):
    """The columns that each value in the question picks, when it is pasted."""
    with pytest.raises(InputError) as error:
        found(file, *parts)
    assert error.value.kind == "items"
    patterns = [part.value for part in error.value.args if isinstance(part, Argument)]
    return [found(file, *parts, items=pattern) for pattern in patterns]


def numbered(template, count):
    return [template.format(n) for n in range(1, count + 1)]


@pytest.mark.parametrize("values", CODINGS, ids=str)
@pytest.mark.parametrize(
    "names",
    [
        ["q1", "q2", "q3", "q4"],
        ["calm", "keen", "shy", "kind"],
        ["G1[SQ001]", "G1[SQ002]", "G1[SQ003]"],
        ["A1", "A2", "A3", "B1", "B2", "B3"],
    ],
    ids=str,
)
def test_a_block_among_other_columns(file, names, values):
    others = pd.DataFrame(OTHERS)
    assert found(file, others.iloc[:, :6], block(names, values), others.iloc[:, 6:]) == names


def test_names_tell_what_the_coding_cannot(file):
    items = block([f"Q3_{n}" for n in range(1, 9)], CODINGS[0])
    items = items.assign(Q3_1=5, Q3_2=np.nan, Q3_8=np.arange(N) % 2 + 1)
    others = block(["year", "Q1"], [1, 2, 3, 4]).assign(Q2=OTHERS["age"])
    assert found(file, others, items) == list(items)


def test_a_stray_code_does_not_hide_an_item(file):
    items = block(["calm", "keen", "shy"], [0, 1])
    items.iloc[:4, 2] = [9, 99, 9, -9]
    assert found(file, items, check=False) == list(items)


def test_an_item_in_another_coding_is_not_passed_over(file):
    items = block(["q1", "q2", "q3", "q4"], CODINGS[0])
    items.loc[10:, "q4"] = 99
    assert found(file, items, check=False) == list(items)
    worded = items.assign(q2=block(["q2"], CODINGS[3])["q2"])
    assert offered(file, worded)[:2] == [list(items), ["q1", "q3", "q4"]]


def test_points_beside_each_question_are_not_items(file):
    questions = [block([f"10{n}: Why?"], [f"a{n}", f"b{n}", f"c{n}"]) for n in range(4)]
    parts = [part for question in questions for part in (question, block(["1.0"], [0, 1]))]
    names = [question.columns[0] for question in questions]
    assert found(file, *parts) == found(file, *parts, items="10*") == names
    with pytest.raises(ValueError, match=r"duplicate column names: '1\.0'"):
        found(file, *parts, items="1*")


def test_marks_beside_numbered_options_are_not_items(file):
    items = block(["q1", "q2", "q3", "q4"], CODINGS[0])
    marks = items.eq(2).astype(int).add_suffix("_score")
    assert found(file, items.join(marks).sort_index(axis=1)) == list(items)


def test_two_blocks_stop_it_with_the_items_to_type(file):
    first, second = (
        block(["q1", "q2", "q3", "q4"], CODINGS[0]),
        block(["k1", "k2", "k3"], CODINGS[2]),
    )
    with pytest.raises(ValueError, match=r"'q\*' \(4 columns of numbers from 1 to 5\), or .*'k\*'"):
        found(file, first, second)
    words = block(["a b", "c", "d", "e"], CODINGS[0])
    words.insert(2, "sex", OTHERS["sex"])
    with pytest.raises(ValueError, match=r"give items='a b:c,d:e' .*except 'sex'"):
        files.find_items(words)
    assert files.find_items(words, exclude=["sex"]) == ["a b", "c", "d", "e"]


@pytest.mark.parametrize(
    ("values", "rescore"),
    [
        ([0, 1], lambda raw: 1 - raw),
        ([0, 1, np.nan], lambda raw: raw.fillna(0)),
        (CODINGS[0], lambda raw: 6 - raw),
        (CODINGS[2], lambda raw: raw.eq("B").astype(int)),
    ],
)
@pytest.mark.parametrize("template", ["scored{}", "raw_{}_r"])
def test_items_and_their_scored_copies_are_two_sets(file, values, rescore, template):
    raw = block(numbered("raw_{}", 6), values)
    scored = rescore(raw).set_axis(numbered(template, 6), axis=1)
    assert offered(file, raw, scored)[:2] == [list(raw), list(scored)]


@pytest.mark.parametrize("count", [5, 19])
@pytest.mark.parametrize("suffixes", ["AIE", ["", "_position", "_ms"], [" said", " at", " took"]])
def test_positions_and_times_beside_each_answer_are_not_swept_in(file, count, suffixes):
    names = [numbered("Q{}" + suffix, count) for suffix in suffixes]
    values = CODINGS[0], range(1, count + 1), range(900, 9000)
    frame = pd.concat(map(block, names, values), axis=1)
    frame[names[1]] = frame[names[1]].to_numpy()[::-1]
    assert offered(file, frame[np.transpose(names).ravel()])[0] == names[0]


@pytest.mark.parametrize("n_groups", [12, 36])
def test_dummies_do_not_displace_the_ratings(file, n_groups):
    ratings = block(["tired", "tense", "late", "sad", "lost"], CODINGS[0])
    groups = pd.Series(["job_" + "x" * (n % n_groups) for n in range(N)])
    assert offered(file, ratings, pd.get_dummies(groups, dtype=int))[0] == list(ratings)


@pytest.mark.parametrize(
    "names",
    [
        ["Do you cook?", *numbered("Do you walk {}x a week?", 3)],
        ["Cooks daily", *numbered("Walks {} miles", 3)],
        ["q1", "q2r", "q3", "q4r", "q5", "q6r"],
        ["q1a", "q1b", "q2a", "q2b", "q3a", "q3b"],
        ["A1", "A2", "A3", "B1", "B2"],
    ],
    ids=str,
)
def test_no_item_is_lost_for_its_name(file, names):
    assert found(file, pd.DataFrame(OTHERS)[["age"]], block(names, [1, 2])) == names


@pytest.mark.parametrize(
    ("names", "values"),
    [(numbered("q{}", 4), CODINGS[0]), (list("abcd"), range(1, 9)), (list("abcd"), [4, 5])],
)
def test_a_neighbour_that_may_be_an_item_is_asked_about(file, names, values):
    items, neighbour = block(names, CODINGS[0]), block(["overall"], values)
    age = pd.DataFrame(OTHERS)[["age"]]
    assert offered(file, age, items, neighbour) == [names, [*names, "overall"]]


def test_a_file_of_one_coding_is_all_items_with_a_warning(file):
    items = block([*numbered("q{}", 4), "overall"], CODINGS[0])
    with pytest.warns(UserWarning, match="the items include 'overall'"):
        assert found(file, items) == list(items)


def test_a_question_whose_options_are_numbers_is_not_dropped(file):
    questions = [block([f"7{n}: Which?"], [f"this {n}", f"that {n}"]) for n in range(5)]
    questions[2] = block(["72: How many?"], [12, 18, 24])
    assert offered(file, *questions)[0] == [question.columns[0] for question in questions]


def test_a_table_of_facts_has_no_plain_items(file):
    facts = pd.DataFrame(OTHERS)[["age", "sex", "total", "mean"]]
    assert offered(file, block(["married", "employed"], [0, 1]), facts)


@pytest.mark.parametrize("by", ["Player", "Question"])
def test_a_row_for_each_answer_is_not_a_person(file, by):
    answers = block(numbered("{} Quiz", 8), CODINGS[3]).set_axis(OTHERS["name"])
    rows = answers.rename_axis(index="Player", columns="Question").stack().reset_index(name="Said")
    for option in numbered("Option {}", 4):
        rows[option] = option + rows["Question"]
    with pytest.raises(InputError, match="each answer of 40 people") as error:
        found(file, rows.sort_values(by))
    advice = dict(part for part in error.value.args if isinstance(part, Argument))
    assert sorted(found(file, rows, **advice)) == list(answers)


def test_people_may_answer_on_several_occasions(file):
    design = pd.DataFrame({"who": np.arange(N) // 4 + 100, "when": np.arange(N) % 4 + 2020})
    assert found(file, design, block(numbered("q{}", 4), CODINGS[0])) == numbered("q{}", 4)


@pytest.mark.parametrize("items", ["G1[*]", "G1[SQ00?]", "g1*", "G1[SQ001]:G1[SQ002]"])
def test_brackets_in_names(items):
    assert files.pick_items(["id", "G1[SQ001]", "G1[SQ002]"], items) == ["G1[SQ001]", "G1[SQ002]"]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("q2", ["q2"]),
        ("Q2, age", ["q2", "age"]),
        ("q1:q10", ["q1", "q2", "q10"]),
        ("q2-q10,q1", ["q2", "q10", "q1"]),
        ("q?", ["q1", "q2"]),
        (re.compile(r"q\d\d"), ["q10"]),
        ("Hiphop, Rap", ["Hiphop, Rap"]),
        ('"Hiphop, Rap:Sci-fi",age', ["Hiphop, Rap", "Sci-fi", "age"]),
        (["Sci-fi", "q*"], ["Sci-fi", "q1", "q2", "q10"]),
    ],
)
def test_pick_items(items: str, expected: list[str]) -> None:
    assert files.pick_items(["age", "q1", "q2", "q10", "Hiphop, Rap", "Sci-fi"], items) == expected


def test_absent_items_are_listed() -> None:
    with pytest.raises(ValueError, match=r"no column matches 'x', 'z\*'"):
        files.pick_items(["a", "b"], "a,x,z*")
