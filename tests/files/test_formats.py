import re
import sys
import zipfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from itemkey import files
from itemkey.files.weights import read_signs

Save = Callable[[str | bytes], Path]


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "parquet", "csv"])
def test_unreadable_files(tmp_path: Path, suffix: str) -> None:
    path = tmp_path / f"data.{suffix}"
    with pytest.raises(ValueError, match="data"):
        files.read_responses(path)
    path.write_bytes(bytes(100))
    with pytest.raises(ValueError, match="data"):
        files.read_responses(path)


def test_a_missing_library_says_what_to_install(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (path := tmp_path / "data.sav").touch()
    with pytest.raises(ImportError, match=r"pip install \w+, or .* extra 'files'"):
        files.read_responses(path)


def test_excel(tmp_path: Path) -> None:
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("Data")
    for row in [["Title"], [], ["id", 1, 2], ["007", 4, "None"], [], [12, "4.0", "c "]]:
        sheet.append(row)
    book.save(path := tmp_path / "data.XLSX")
    assert files.read_responses(path, id="id").to_dict() == {
        "1": {"007": 4, "12": 4},
        "2": {"007": "None", "12": "C"},
    }
    with pytest.raises(ValueError, match="no sheet 'Other', only 'Sheet', 'Data'"):
        files.read_responses(path, sheet="Other")

    sheet["XFD1000000"] = "stray"
    book.save(path)
    with pytest.raises(ValueError, match="limit"):
        files.read_responses(path)


def test_spss(tmp_path: Path) -> None:
    pytest.importorskip("pyreadstat").write_sav(
        pd.DataFrame({"id": [123456789012.0, 2.0], "q": [1.0, 9.0]}),
        path := tmp_path / "data.sav",
        column_labels={"q": "I like it"},
        variable_value_labels={"q": {1: "Yes", 9: "Omitted"}},
        missing_ranges={"q": [9]},
    )
    frame = files.read_responses(path, id="id")
    assert frame["q"].fillna(-1).to_dict() == {"123456789012": 1, "2": -1}
    notes = [frame.attrs[name]["q"] for name in ("wording", "labels")]
    assert notes == ["I like it", {1: "Yes", 9: "Omitted"}]


def test_parquet(tmp_path: Path) -> None:
    saved = pd.DataFrame(
        {
            "q": pd.Categorical(["db", None]),
            "x": [0.1 + 0.2, np.nan],
            "n": [1, 2],
            "b": [True, False],
        },
        index=pd.Index(["007", "8"], name="id"),
    )
    saved.to_parquet(path := tmp_path / "data.parquet")
    frame = files.read_responses(path, id="id")
    assert frame.iloc[0].tolist() == ["BD", 0.1 + 0.2, 1, "true"]
    assert frame.iloc[1].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize("ids", ['"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}",\n', ""])
def test_qualtrics(file: Save, ids: str) -> None:
    text = f'ResponseId,Q1,Q2\nResponse ID,"I like\nit, a lot",Tick\n{ids}R_1,4,"1,3"\nR_2,5,2\n'
    frame = files.read_responses(file(text), id="ResponseId")
    assert frame.to_dict() == {"Q1": {"R_1": 4, "R_2": 5}, "Q2": {"R_1": "1,3", "R_2": 2}}
    assert frame["Q1"].dtype == float
    assert frame.attrs["wording"] == {"Q1": "I like it, a lot", "Q2": "Tick"}


def test_fixed_width(file: Save) -> None:
    path = file("007   cd\n12   aM\n")
    frame = files.read_responses(
        path, fixed={"id": (1, 5), "q": (6, 8)}, split="q", id="id", blank="m"
    )
    assert files.csv_text(frame) == "id,q1,q2,q3\n007,,C,D\n12,A,,\n"
    with pytest.raises(ValueError, match="lines span 1-8"):
        files.read_responses(path, fixed={"q": (12, 20)})


def test_a_short_string_of_answers_is_refused(file: Save) -> None:
    with pytest.raises(ValueError, match="have 3 answers, unlike 'AB'"):
        files.read_responses(file("id,q\na,ABC\nb,AB\nc,CBA\n"), id="id", split="q")


def test_long_format(file: Save) -> None:
    text = "id,item,answer,y,ms\n02,q2,b,7,1\n01,q1,4,5,2\n02,q1,3,7,3\n"
    frame = files.read_responses(file(text), id="id", long=("item", "answer"))
    assert files.csv_text(frame) == "id,y,q2,q1\n02,7.0,B,3.0\n01,5.0,,4.0\n"
    with pytest.raises(ValueError, match="more than one 'answer' for '01 on q1'"):
        files.read_responses(file(text + "01,q1,2,5,4\n"), id="id", long=("item", "answer"))


def test_long_files_joined_end_to_end(file):
    text = "".join(f"id,item,answer\n{who},q1,1\n{who},q2,2\n" for who in "ab")
    with pytest.warns(UserWarning, match="1 row of repeated headings"):
        frame = files.read_responses(file(text), id="id", long=("item", "answer"))
    assert files.csv_text(frame) == "id,q1,q2\na,1.0,2.0\nb,1.0,2.0\n"


def workbook(path, *rows):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def test_a_hidden_sheet_is_not_the_data(tmp_path):
    book = workbook(path := tmp_path / "data.xlsx", ["id", "q"], ["a", 1])
    book.copy_worksheet(book.active)["B2"] = 2
    book.active.sheet_state = "hidden"
    book.save(path)
    frame = files.read_responses(path, id="id")
    assert (frame["q"].tolist(), frame.attrs["source"]["sheet"]) == ([2], "Sheet Copy")
    assert files.read_responses(path, id="id", sheet="Sheet")["q"].tolist() == [1]


@pytest.mark.parametrize(
    ("cell", "shown"), [("#REF!", "#REF!"), ("#N/A", "#N/A"), ("=B2+1", "NO STORED VALUE")]
)
def test_a_failed_formula_is_no_omission(tmp_path, cell, shown):
    workbook(path := tmp_path / "data.xlsx", ["id", "q1", "q2"], ["a", 1, 2], ["b", 2, cell])
    with pytest.raises(ValueError, match=f"person 'b' has .*{shown}.* on item 'q2'") as error:
        files.read_responses(path, id="id", check=False)
    assert files.read_responses(path, id="id", blank=error.value.value).count().tolist() == [2, 1]
    assert files.read_responses(path, id="id", items="q1")["q1"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("saved", "count"), [(b'"><f>B2</f><v>3</v>', 2), (b'" t="str"><f>""</f><v></v>', 1)]
)
def test_a_formula_is_read_by_its_stored_value(tmp_path, saved, count):
    workbook(path := tmp_path / "data.xlsx", ["id", "q"], ["a", 1], ["b", "=B2"])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path := tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'"><f>B2</f><v( ?/|></v)>', saved, old.read(name)))
    assert files.read_responses(path, id="id")["q"].count() == count


@pytest.mark.parametrize(("suffix", "writer"), [("dta", "dta"), ("xpt", "xport"), ("por", "por")])
def test_stata_sas_and_portable_files(tmp_path, suffix, writer):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{writer}")
    saved = pd.DataFrame({"ID": ["007", "8"], "Q": [2, np.nan]})
    write(saved, path := tmp_path / f"data.{suffix}", column_labels=["", "I like it"])
    frame = files.read_responses(path, id="id")
    assert frame["Q"].fillna(-1).to_dict() == {"007": 2, "8": -1}
    assert frame.attrs["wording"] == {"Q": "I like it"}


@pytest.mark.parametrize(
    ("suffix", "format"), [("sav", "DATE11"), ("sav", "DATETIME20"), ("dta", "%td")]
)
@pytest.mark.parametrize("day", [-9e11, 9e14])
def test_a_date_beyond_the_calendar_does_not_matter(tmp_path, suffix, format, day):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{suffix}")
    saved = pd.DataFrame({"q": [1.0, 2.0], "born": [20_000, day]})
    write(saved, path := tmp_path / f"data.{suffix}", variable_format={"born": format})
    assert files.read_responses(path, items="q")["q"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="the column 'born' cannot be read"):
        files.read_responses(path, items="q", keep="born")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_damaged_text_in_another_column_does_not_matter(tmp_path, suffix):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{suffix}")
    saved = pd.DataFrame({"id": ["é", "b"], "note": ["aZZb", ""], "q": [1.0, 2.0]})
    write(saved, path := tmp_path / f"data.{suffix}")
    path.write_bytes(path.read_bytes().replace(b"aZZ", b"a\xff\xc3"))
    assert files.read_responses(path, id="id", items="q")["q"].to_dict() == {"é": 1, "b": 2}


@pytest.mark.parametrize("suffix", ["dta", "parquet"])
def test_single_precision_gives_the_number_that_was_typed(tmp_path, suffix):
    typed = [2.1, 99.9, -0.33, 16_777_216, np.nan]
    saved = pd.DataFrame({"narrow": np.float32(typed), "wide": np.float32(typed).astype(float)})
    path = tmp_path / f"data.{suffix}"
    saved.to_stata(path, write_index=False) if suffix == "dta" else saved.to_parquet(path)
    frame = files.read_responses(path, items="*", blank=99.9)
    np.testing.assert_array_equal(frame["narrow"], [2.1, np.nan, *typed[2:]])
    np.testing.assert_array_equal(frame["wide"], saved["wide"])


@pytest.mark.parametrize("n_bytes", [4, 5, 7])
def test_a_short_sas_number_gives_the_number_that_was_typed(tmp_path, n_bytes):
    typed = [2.1, 99.9, -0.33, 7, 0.5]
    path = tmp_path / "data.xpt"
    write = pytest.importorskip("pyreadstat").write_xport
    write(pd.DataFrame({"Q": typed}), path, file_format_version=5)
    # pyreadstat writes only full lengths, so cut the variable's description and its values.
    data = bytearray(path.read_bytes())
    data[data.index(b"NAMESTR HEADER") + 65] = n_bytes
    start = data.index(b"OBS     HEADER") + 60
    values = b"".join(data[start + 8 * at :][:n_bytes] for at in range(len(typed)))
    path.write_bytes(data[:start] + values.ljust(80))
    assert files.read_responses(path)["Q"].tolist() == typed


def test_declared_categories_are_recorded(tmp_path, file):
    names = ["nominal", "ordinal", "labelled", "anchored", "plain", "unused"]
    whole = {1: "North", 2: "South", 3: "East"}
    pytest.importorskip("pyreadstat").write_sav(
        pd.DataFrame(dict.fromkeys(names, (1, 2, 3, np.nan))),
        path := tmp_path / "data.sav",
        variable_measure={"nominal": "nominal", "ordinal": "ordinal", "unused": "nominal"},
        variable_value_labels={
            "ordinal": whole,
            "labelled": whole,
            "anchored": {1: "Low", 3: "High"},
        },
    )
    frame = files.read_responses(path, items="plain", keep=names[:4])
    assert frame.attrs["nominal"] == {"nominal": True, "labelled": True}
    assert frame["labelled"].tolist()[:3] == [1, 2, 3]
    assert files.read_responses(file("q\n1\n")).attrs["nominal"] == {}


@pytest.mark.parametrize("format", ["m/d/yyyy h:mm:ss", "d-mmm", "h:mm", "[h]:mm:ss"])
@pytest.mark.parametrize("year", [1900, 1904])
def test_a_number_shown_as_a_date_is_that_number(tmp_path, format, year):
    numbers = [0, 1, 3, 2.5, 59, 99, 999]
    book = workbook(path := tmp_path / "data.xlsx", ["q", "r"], *([n, 1] for n in numbers))
    book.epoch = datetime(1904, 1, 1) if year == 1904 else book.epoch
    for cell in book.active["A"][1:]:
        cell.number_format = format
    book.save(path)
    assert files.read_responses(path, items="q")["q"].tolist() == numbers


def test_the_sheets_that_were_passed_over_are_named(tmp_path):
    book = workbook(path := tmp_path / "data.xlsx", ["Played on", "1 May"], ["Host", "someone"])
    book.create_sheet("Raw").append(["id", "q"])
    book.save(path)
    with pytest.raises(ValueError, match=r"no column holds answers.*another sheet \('Raw'\)"):
        files.read_responses(path, find=True)
    source = files.Source(**files.read_responses(path).attrs["source"])
    assert "Sheets not read: 'Raw'." in source.lines()


def test_a_list_matters_only_in_a_column_that_is_used(tmp_path):
    saved = pd.DataFrame({"q1": [1, 2], "q2": [2, 1], "tags": [["a"], []]})
    saved.to_parquet(path := tmp_path / "data.parquet")
    assert list(files.read_responses(path, find=True)) == ["q1", "q2"]
    with pytest.raises(ValueError, match=r"LIST OR RECORD.* on item 'tags'"):
        files.read_responses(path, items="q1:tags")


def test_a_scale_is_one_in_either_case(file):
    signs = read_signs(file("item,scale,sign\nq1,Warm,1\nq2,warm,-1\nq3,calm,1\n"))
    assert signs == {"Warm": {"q1": 1, "q2": -1}, "calm": {"q3": 1}}
    weights = files.read_weights(
        file("scale_name,item,response,weight\nWarm,q1,A,1\nWARM,q2,A,1\n")
    )
    assert weights["scale_name"].tolist() == ["Warm", "Warm"]


def test_an_archive_of_one_file_is_read(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "download.zip", "w") as archive:
        archive.writestr("survey.csv", "q1,q2\n1,2\n")
        archive.writestr("__MACOSX/._survey.csv", "")
    assert files.read_responses(path).to_numpy().tolist() == [[1, 2]]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "")
    with pytest.raises(ValueError, match=r"'survey.csv', 'other.csv': unzip it"):
        files.read_responses(path)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("csv", {"sheet": "Data"}),
        ("csv", {"separator": ";", "fixed": {"q": (1, 1)}}),
        ("xlsx", {"encoding": "cp1251"}),
        ("xlsx", {"fixed": {"q": (1, 1)}}),
        ("parquet", {"header": 2}),
    ],
)
def test_no_option_is_ignored(tmp_path, suffix, options):
    frame, path = pd.DataFrame({"q": [1]}), tmp_path / f"data.{suffix}"
    {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](path)
    with pytest.raises(ValueError, match=f"{next(iter(options))}= has no meaning"):
        files.read_responses(path, **options)


def test_lines_above_fixed_widths(file):
    path = file("  3 O N  2\nACD\n" + "".join(f"{n:02}ABC\n" for n in range(12)))
    layout = {"fixed": {"id": (1, 2), "q": (3, 5)}, "split": "q", "id": "id"}
    with pytest.raises(ValueError, match="give header= with the lines to skip"):
        files.read_responses(path, **layout)
    assert files.read_responses(path, header=2, **layout).shape == (12, 3)
