import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from itemkey import files

Save = Callable[[str | bytes], Path]

CLEAN = "id,q1,q2,gpa\n007,1,Très,3.5\nZoë,2,None,2.25\nx,,Très,-1\n"
VARIANTS: dict[str, str | bytes] = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Résultats, 2024\n\n" + CLEAN,
    "two-cell title": "Form,B\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nZ", "\n\n  \n,,,\nZ") + ",,,\n\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "space before a quote": CLEAN.replace(",Très", ', "Très"'),
    "separator after each line": CLEAN.replace("\n", ",\n"),
    "separator after the header": CLEAN.replace("gpa", "gpa,"),
    "decomposed accents": CLEAN.replace("è", "e\u0300", 1),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "NUL padding": CLEAN.replace("None", "None\0"),
    "saved by R": CLEAN.replace("x,,", "x,NA,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it(file: Save, variant: str) -> None:
    expected = pd.DataFrame(
        {
            "q1": [1, 2, np.nan],
            "q2": pd.Categorical(["Très", "None", "Très"]),
            "gpa": [3.5, 2.25, -1],
        },
        index=pd.Index(["007", "Zoë", "x"], name="id"),
    )
    pd.testing.assert_frame_equal(files.read_responses(file(VARIANTS[variant]), id="id"), expected)


def test_utf8_is_never_taken_for_a_windows_code_page(file: Save) -> None:
    path = file("item,response,weight\nq1,A,0.5\nq1,B,\u22120.25\nq1,,0\nq2,A,1.5\nq2,BD,2\n")
    assert files.read_weights(path)["weight"][1] == -0.25


@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("cp1251", "Мне нравится читать книги"),
        ("cp1250", "Lubię czytać książki"),
        ("cp1252", "J'aime lire à côté de la fenêtre"),
        ("cp932", "私は本を読むのが好きです"),
        ("utf-16", "Lubię читать"),
    ],
)
def test_the_encoding_is_found(file: Save, encoding: str, question: str) -> None:
    path = file(f"id;{question}\na;1\nb;2\n".encode(encoding))
    assert list(files.read_responses(path, id="id")) == [question]


@pytest.mark.parametrize("length", [200_000, 3_000_000])
@pytest.mark.parametrize(
    ("phrase", "separator"), [("so on ", ","), ("so,\non ", ","), ("so, on", ";")]
)
def test_an_essay_in_another_column_does_not_matter(file, length, phrase, separator):
    essays = [phrase * (length // len(phrase)), "", "short"]
    frame = pd.DataFrame({"q1": [1, 2, 3], "essay": essays, "q2": [3, 1, 2]})
    limit = csv.field_size_limit()
    found = files.read_responses(file(frame.to_csv(index=False, sep=separator)), items="q*")
    assert found.to_numpy().tolist() == [[1, 3], [2, 1], [3, 2]]
    assert csv.field_size_limit() == limit


def test_a_declared_layout(file: Save) -> None:
    path = file("a:b\nid:q\nЮля:1,250\n".encode("cp1251"))
    frame = files.read_responses(
        path, id="id", encoding="cp1251", separator=":", header=2, decimal=","
    )
    assert frame.to_dict() == {"q": {"Юля": 1.25}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("id,q\n", "no people"),
        ("id,q\na,1\nb,2\na,3\n", "duplicate ids: 'a'"),
        ("id,q,q \na,1,2\n", "duplicate column names: 'q'"),
        ("id,q\na,1\n,2\n", "no 'id' in rows 2"),
        ("id,q,r\na,1,2\nb,1\nc,1,2\n", "expected 3 cells, but found 2 in the line starting 'b,1'"),
        ("id,q,r\n1,a,1,2\n2,b,1,2\n", "the header has 3 cells"),
        ("id,q\na,1\nb\nc,2\n", "found 1 in the line starting 'b'"),
        ('id,q\na,"1\nb\nc,2\n', "quotation mark before '1.*is not closed"),
        ("id,q\na,1\nb,#REF!\n", "person 'b' has '#REF!' on item 'q'"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ("id\tq\na\t1,234\n", "the comma in '1,234' is ambiguous"),
        ('id,q\na,"3,5"\n', "the comma in '3,5' is ambiguous"),
        ("id;q\na;1.234\nb;2,5\n", "'1.234' is ambiguous"),
        ("student,q\na,1\n", "no column matches 'id'"),
        ("id,q\na,1\n".encode("utf-16-le"), "give its encoding"),
        (b"\xff\xfe\x81", "give its encoding"),
        (",".join(f"q{i}" for i in range(20_001)), "20,001 columns, and the limit is 20,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_are_one_line_naming_file_and_cause(file: Save, text: str, message: str) -> None:
    path = file(text)
    with pytest.raises(ValueError, match=message) as error:
        files.read_responses(path, id="id")
    assert str(error.value).startswith(str(path))
    assert "\n" not in str(error.value)


def test_a_huge_file_is_refused_unread(file: Save, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("itemkey.files.formats.MAX_BYTES", 5)
    with pytest.raises(ValueError, match="8 bytes, and the limit is 5"):
        files.read_responses(file("a,b\n1,2\n"))


def test_a_blank_sheet_is_a_person(file: Save) -> None:
    assert files.read_responses(file("id,a,b\nx,1,2\ny,,\n"), id="id").loc["y"].isna().all()
    with (
        pytest.warns(UserWarning, match=r"empty rows \(2\) are read as people"),
        pytest.warns(UserWarning, match=r"empty rows \(4\) are skipped"),
    ):
        frame = files.read_responses(file("a,b\n1,2\n,\n2,1\n,\n"))
    assert frame.count(axis=1).tolist() == [2, 0, 2]


def test_a_long_file_matches_pandas(file: Save) -> None:
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.choice([1, 2, 3, 4, 5, np.nan], (3000, 3)), columns=["a", "b", "c"])
    frame = ratings.assign(tens=rng.integers(0, 11, 3000), z=rng.normal(size=3000)).astype(float)
    text = frame.astype({"a": "Int64", "tens": int}).to_csv(index=False)
    pd.testing.assert_frame_equal(files.read_responses(file(text)), frame, check_exact=True)


def test_a_wide_file_matches_pandas(file):
    """Its columns are read in batches, of which one holds a column of words."""
    values = np.random.default_rng(0).choice([1, 2, 3, 10, np.nan], (100, 2500))
    frame = pd.DataFrame(values).add_prefix("q").assign(q1500=pd.Categorical(["No", "Yes"] * 50))
    pd.testing.assert_frame_equal(files.read_responses(file(frame.to_csv(index=False))), frame)


def test_many_measures_beside_blank_codes(file):
    values = np.random.default_rng(0).normal(size=3000).round(6)
    typed = ["NA", "-99", "refused", *map(str, values[3:])]
    frame = files.read_responses(file("\n".join(["z", *typed])), blank={"z": [-99, "Refused"]})
    np.testing.assert_array_equal(frame["z"], [*[np.nan] * 3, *values[3:]])
