"""The codebook as a table, and as what builders are given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import itemkey as ik
from tests.samples import assert_close

from .data import exam, refusal, scale, some

X, Y = scale(k=4, reverse=[1])
MIXED = X.mask(some(X.shape), 9).assign(iq=100 + 9 * Y + X["q0"] * 3, team=["x|y", "z"] * 150)


def test_each_column_is_given_its_kind(tmp_path):
    book = ik.Codebook.infer(MIXED, blank=dict.fromkeys(X, 9))
    assert book.to_frame().to_numpy()[[1, 4, 5], :6].tolist() == [
        ["q1", "rating", "1 to 5", "9", None, -1],
        ["iq", "number", None, None, None, None],
        ["team", "choice", 'z|"x|y"', None, None, None],
    ]
    ik.files.write_csv(book.to_frame(), path := tmp_path / "codebook.csv")
    assert ik.Codebook.read(path) == ik.Codebook.from_frame(pd.read_csv(path)) == book
    assert refusal(ik.ItemSelector(codebook=book).fit, MIXED, Y).item == "team"


def cases():
    letters, answers = exam()
    yield ik.ItemSelector(3, blank=9), MIXED.drop(columns="team")
    yield ik.OptionWeighter(blank=9), MIXED[list(X)]
    yield ik.OptionWeighter(answers=[{"A", "B"}, *answers[1:]]), letters
    yield ik.OptionWeighter("point_biserial", blank=9), MIXED.drop(columns="iq")


@pytest.mark.parametrize(("builder", "X"), list(cases()))
def test_a_codebook_stands_for_the_arguments(builder, X):
    expected = builder.fit(X, Y).key_
    said = {name: getattr(builder, name, None) for name in ("blank", "answers")}
    bare = clone(builder).set_params(**{name: None for name in said if hasattr(builder, name)})
    for book in builder.codebook_, ik.Codebook.infer(X, **said):
        again = clone(bare.set_params(codebook=ik.Codebook.from_frame(book.to_frame())))
        assert again.fit(X, Y).key_ == expected


def test_a_typed_codebook_declares_only_what_it_says():
    typed = pd.DataFrame(
        {
            "Item": ["q0", "q1", "y"],
            "Options": ["0-6", "", ""],
            "Blank": "8, 9",
            "Remarks": "checked",
            "Section": "first",
        }
    )
    coded, y = X.assign(q1=MIXED["q1"]), np.where(some(300), 8, Y)
    fitted = ik.ItemSelector(4, codebook=ik.Codebook.from_frame(typed)).fit(coded, y)
    assert [entry.scale for entry in fitted.codebook_.values()] == [(0, 6), *[(1, 5)] * 3]
    assert fitted.key_.blank_codes == {"q0": [8, 9], "q1": [8, 9], "q2": [], "q3": []}
    assert fitted.n_left_out_ == some(300).sum()


def test_a_population_lends_its_codebook():
    letters, answers = exam()
    population = ik.Population(letters, codebook=ik.Codebook.infer(letters, answers=answers))
    plan = {"sample_sizes": [50], "n_replications": 3, "random_state": 0}
    found = ik.simulate_reliability(ik.OptionWeighter(), population, **plan)
    expected = ik.simulate_reliability(ik.OptionWeighter(answers=answers), letters, **plan)
    assert_close(found.records["calculation"], expected.records["calculation"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"name": ["q0"]}, "has the column 'item'"),
        ({"item": ["q0"], "blanks": [9]}, "column 'blanks': call it 'blank'"),
        ({"item": ["q0", "q0"]}, "more than once"),
        ({"item": ["q0"], "kind": ["likert"]}, "kind of item 'q0' must be one of"),
        ({"item": ["q0"], "direction": [2]}, "must be 1 or -1"),
        ({"item": ["q0"], "options": ["5 to 1"]}, "lowest rating and the highest"),
        ({"item": ["q0"], "options": ["1 to 4"]}, "outside the scale 1 to 4"),
        ({"item": ["other"]}, "names items that X does not have"),
    ],
)
def test_mistakes_in_a_codebook_are_named(table, message):
    with pytest.raises(ValueError, match=message):
        ik.ItemSelector(codebook=ik.Codebook.from_frame(pd.DataFrame(table))).fit(X, Y)


@pytest.mark.parametrize(
    ("answers", "advice"),
    [(pd.DataFrame({"item": ["a", "b"], "key": [1, 2]}), "set_index"), ("key.csv", "read_answers")],
)
def test_answers_that_were_not_read_or_unpacked_get_advice(answers, advice):
    with pytest.raises(ValueError, match=advice):
        ik.Codebook.infer(pd.DataFrame({"a": [1, 2, 1], "b": [2, 1, 2]}), answers=answers)
