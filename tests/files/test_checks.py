from collections.abc import Callable
from pathlib import Path

import pytest

from itemkey import files

Save = Callable[[str | bytes], Path]


@pytest.mark.parametrize(
    ("values", "blank", "kept"),
    [
        ("0 1 2 5", {"y": []}, 4),
        ("1 2 3 9", 9, 3),
        ("1 2 3 M", "m", 3),
        ("40 75 98 99 100", 99, 5),
        ("-9 -7 -2 4", None, 4),
    ],
)
def test_a_blank_code_counts_in_a_criterion_only_if_it_stands_apart(
    file: Save, values: str, blank: object, kept: int
) -> None:
    frame = files.read_responses(file("\n".join(["y", *values.split()])), check=False)
    assert files.take_criterion(frame, "y", blank=blank).count() == kept


def test_a_criterion_is_joined_by_id(file: Save) -> None:
    responses = files.read_responses(file("id,q\n007,1\n7,2\nx,3\n"), id="id")
    joined = files.join_criterion(responses, file("ID;y\nx;\n7;2,5\n007;99\n"), "y")
    assert joined.fillna(-1).to_dict() == {"007": 99, "7": 2.5, "x": -1}
    with pytest.warns(UserWarning, match="no row for 2 of the 3 people"):
        joined = files.join_criterion(responses, file("id,y\nx,4\n"), "y")
    assert joined.fillna(-1).to_dict() == {"007": -1, "7": -1, "x": 4}
    for text, message in [
        ("7,1\nx,2\nz,3", "only in the responses: '007'; only in this file: 'z'"),
        ("a,1\nb,2", "only in the responses: '007', '7', 'x'; only in this file: 'a', 'b'"),
        ("007,1\n7,1\nx,2\nz,3", "do not match; only in this file: 'z'"),
        ("007,1\n7,1\nx,2\nx,3", "duplicate ids: 'x'"),
        ("007,1\n7,good\nx,2", "person '7' has 'good'"),
    ]:
        with pytest.raises(ValueError, match=message):
            files.join_criterion(responses, file(f"id,y\n{text}"), "y")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("TRUE false NA TRUE", [1, 0, -1, 1]), ("51% 7,5% NA 100%", [51, 7.5, -1, 100])],
)
def test_truth_values_and_percentages_are_criteria(file, typed, expected):
    frame = files.read_responses(file("\n".join(["q;y", *(f"1;{y}" for y in typed.split())])))
    assert files.take_criterion(frame, "y").fillna(-1).tolist() == expected


@pytest.mark.parametrize("typed", ["0.5 51% 20%", "low mid high"])
def test_other_text_in_a_criterion_is_refused_with_no_false_advice(file, typed):
    frame = files.read_responses(file("\n".join(["y", *typed.split()])))
    with pytest.raises(ValueError, match=r"must be a number, but .* has '(51%|low)'$"):
        files.take_criterion(frame, "y")
