"""Synthetic files in the shapes that survey and exam platforms export."""

import numpy as np
import pandas as pd
import pytest

from itemkey import files

ITEMS = ["q1", "q2", "q3", "q4"]
NAMES = [f"{first}{last}" for first in ("Al", "Bo", "Cy", "Di", "Ed") for last in "abcdef"]


def answers(coding="ratings"):
    rng = np.random.default_rng(3)
    values = {
        "ratings": rng.integers(1, 6, (30, 4)),
        "marks": rng.integers(0, 2, (30, 4)),
        "sliders": rng.integers(0, 101, (30, 4)),
        "measures": rng.normal(50, 10, (30, 4)).round(1),
        "letters": rng.choice(list("ABCD"), (30, 4)),
        "words": rng.choice(["Never", "Seldom", "Often"], (30, 4)),
    }
    return pd.DataFrame(values[coding], pd.Index([f"p{n:02}" for n in range(30)], name="id"), ITEMS)


def text(frame, top="", bottom="", header=True, **options):
    lines = frame.to_csv(lineterminator="\n", **options).splitlines(keepends=True)
    return "".join([lines[0] * header, top, *lines[1:], bottom])


def assert_read(found, expected):
    assert found.astype(object).to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("coding", ["ratings", "measures", "letters", "words"])
@pytest.mark.parametrize(
    "top",
    [
        "Kennung,Ich lese,Ich schreibe,Ich rechne,Ich male\n",
        "id,I read,I write,I count,I paint\n{'ImportId': 'a'},{'ImportId': 'b'},,,\n",
        ",Antwort,Antwort,Antwort,Antwort\n",
        ",-,-,-,-\n",
        "Text,Likert,Likert,Likert,Likert\n",
        "Nr,I read,I write,I count,I paint\n,points,points,points,points\n",
    ],
)
def test_further_headings_are_not_people(file, coding, top):
    found = files.read_responses(file(text(answers(coding), top)), id="id")
    assert_read(found, answers(coding))
    assert list(found) == ITEMS
    assert len(found.attrs["source"]["left_out"]["further headings"]) == top.count("\n")
    assert len(found.attrs["wording"]) == 4 * (" " in top)


@pytest.mark.parametrize("top", ["Who,Scales,,,\n", ",Calm,Calm,Keen,Keen\n", "Date:,today\n"])
def test_groups_above_the_names_are_not_the_names(file, top):
    found = files.read_responses(file(top + text(answers())), id="id")
    assert list(found) == ITEMS
    assert found.attrs["source"]["header"] == 2
    assert_read(found, answers())


@pytest.mark.parametrize("coding", ["ratings", "words"])
@pytest.mark.parametrize("gap", ["", "\n", ",,,,\n"])
@pytest.mark.parametrize("title", ["", "Results\n"])
def test_a_question_may_head_only_its_first_column(file, coding, gap, title):
    frame = answers(coding).join(answers(coding)[::-1].set_axis(answers().index).add_suffix("b"))
    top = title + "id,,,Rate these,,,,,\n" + gap.replace(",", ",,")
    found = files.read_responses(file(text(frame, top, header=False)), find=True)
    assert_read(found, frame)
    assert found.attrs["source"]["header"] == 1 + len(title.splitlines())


def test_two_rows_of_names_are_joined(file):
    top = "Respondent ID,Rate us,,Rate them,,Tick any,,Colour\n"
    top += ",Price,Speed,Price,Range,Tea,Milk,Response\n"
    frame = answers().assign(a=["Tea", ""] * 15, b=["Milk", "", ""] * 10, c=["red", "blue"] * 15)
    found = files.read_responses(file(text(frame, top, header=False)), id="Respondent ID")
    names = ["Rate us - Price", "Speed", "Rate them - Price", "Range", "Tea", "Milk", "Colour"]
    assert list(found) == names
    assert found.attrs["wording"]["Speed"] == "Rate us - Speed"
    assert_read(found.iloc[:, :4], answers())


@pytest.mark.parametrize("coding", ["ratings", "marks", "measures", "letters", "words"])
@pytest.mark.parametrize("index", [True, False])
def test_a_person_is_not_the_header(file, coding, index):
    path = file(text(answers(coding), header=False, index=index))
    with pytest.raises(ValueError, match="give header=0 if the file has no header"):
        files.read_responses(path)
    found = files.read_responses(path, header=0, id="column 1" if index else None)
    assert_read(found, answers(coding))


@pytest.mark.parametrize(("coding", "names"), [("ratings", "1234"), ("letters", "ABCD")])
def test_items_may_be_named_like_their_options(file, coding, names):
    frame = answers(coding).set_axis(list(names), axis=1).assign(group=["new", "old"] * 15)
    assert_read(files.read_responses(file(text(frame)), id="id"), frame)


@pytest.mark.parametrize("coding", ["ratings", "marks", "sliders", "measures"])
@pytest.mark.parametrize("labels", ["codes", "names", "none"])
@pytest.mark.parametrize(
    "figures", ["mean", "sum", "mean std min max", "sum mean", "mean median", "max sum"]
)
def test_summaries_are_not_people_in_any_language(file, coding, labels, figures):
    frame = answers(coding).set_axis(NAMES) if labels == "names" else answers(coding)
    rows = frame.agg(figures.split()).round(2)
    rows.index = ["Ortalama", "Sapma", "Alt", "Üst"][: len(rows)]
    index = labels != "none"
    path = file(text(frame, bottom=rows.to_csv(header=False, index=index), index=index))
    with pytest.warns(UserWarning, match=f"Left out {len(rows)} rows? of summary figures"):
        assert_read(files.read_responses(path, items=ITEMS), frame)
    assert len(files.read_responses(path, items=ITEMS, all_rows=True, check=False)) == 30 + len(
        rows
    )


@pytest.mark.parametrize(
    ("coding", "place", "row", "reason"),
    [
        ("ratings", 15, "Klasse A,2.87,3.13,3,2.6", "summary figures"),
        ("ratings", 0, "Points possible,5,5,5,5", "summary figures"),
        ("letters", 30, "Richtig,57%,43%,30%,21%", "summary figures"),
        ("ratings", 30, "Exported on 3 May, 2024", "notes"),
        ("ratings", 30, "Quelle: Schulamt,,,,", "notes"),
        ("ratings", 30, ",1 = never,,,", "notes"),
        ("letters", 10, "Class B,,,,", "notes"),
        ("words", 15, "id,q1,q2,q3,q4", "repeated headings"),
    ],
)
def test_other_rows_that_are_not_people(file, coding, place, row, reason):
    lines = text(answers(coding)).splitlines()
    lines.insert(place + 1, row)
    with pytest.warns(UserWarning, match=f"1 row of {reason}: '{row.lstrip(',')[:2]}"):
        assert_read(files.read_responses(file("\n".join(lines)), id="id"), answers(coding))


@pytest.mark.parametrize("place", [0, 30])
@pytest.mark.parametrize(
    "row",
    ["p99,5,5,5,5", "p99,,,,", "guest,,,,", "guest,1,4,2,5", "p99,absent,absent,absent,absent",
     "p99,NA,NA,NA,NA", "p99,Often,Never,Often,Always",
     "p99,2.9,3.1,2.5,3.5", "p99,99,99,99,99"],
)  # fmt: skip
def test_an_unusual_person_stays(file, row, place):
    lines = text(answers()).splitlines()
    lines.insert(place + 1, row)
    assert len(files.read_responses(file("\n".join(lines)), id="id", check=False)) == 31


@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ("Schnitt,2.87,3.13,2.9,2.6\n", ""),
        ("", ",,,,\nMedia,2.87,3.13,2.9,2.6\n,,,,\n"),
        ("", "Anzahl,30,30,30,30\n"),
    ],
)
def test_a_summary_among_names(file, top, bottom):
    path = file(text(answers().set_axis(pd.Index(NAMES, name="id")), top, bottom))
    with pytest.warns(UserWarning, match="1 row of summary figures"):
        assert_read(files.read_responses(path, id="id"), answers())


def with_rounded_means(coding, labels, places):
    frame = answers(coding).set_axis(NAMES) if labels == "names" else answers(coding)
    frame = frame.join(frame[::-1].set_axis(frame.index).add_suffix("b")).rename_axis("id")
    bottom = frame.mean().round(places).to_frame("Ortalama").T.to_csv(header=False)
    return frame, text(frame, bottom=bottom)


@pytest.mark.parametrize(("coding", "places"), [("ratings", 1), ("sliders", 0), ("sliders", 1)])
@pytest.mark.parametrize("labels", ["codes", "names"])
def test_rounded_means_are_not_a_person(file, coding, labels, places):
    frame, typed = with_rounded_means(coding, labels, places)
    with pytest.warns(UserWarning, match="1 row of summary figures: 'Ortalama'"):
        assert_read(files.read_responses(file(typed), id="id"), frame)


@pytest.mark.parametrize("labels", ["codes", "names"])
def test_means_that_could_be_answers_are_asked_about(file, labels):
    path = file(with_rounded_means("ratings", labels, 0)[1])
    with pytest.raises(ValueError, match=r"'Ortalama' may be a person .* all_rows=True"):
        files.read_responses(path, id="id")
    assert len(files.read_responses(path, id="id", all_rows=True)) == 31


@pytest.mark.parametrize("place", [0, 15, 30])
@pytest.mark.parametrize(
    "row", ["Max,5,5,5,4", "Min,1,1,2,1", "Sum,4,2,5,1", "Mean,3,3,3,1", "Ann,2.5,3.5,2.5,3.5"]
)
def test_a_person_may_be_called_like_a_statistic(file, row, place):
    lines = text(answers().set_axis(pd.Index(NAMES, name="id"))).splitlines()
    lines.insert(place + 1, row)
    assert len(files.read_responses(file("\n".join(lines)), id="id")) == 31


def test_in_the_midst_of_people_even_the_highest_answers_are_a_persons(file):
    lines = text(answers().set_axis(pd.Index(NAMES, name="id"))).splitlines()
    lines.insert(15, "Max,5,5,5,5")
    assert "Max" in files.read_responses(file("\n".join(lines)), id="id").index


def test_one_rating_throughout_is_no_row_of_sds(file):
    rows = np.random.default_rng(0).integers(2, 6, (9, 10))
    table = pd.DataFrame([*rows, [1] * 10], pd.Index([*NAMES[:9], "Min"], name="id"))
    assert len(files.read_responses(file(text(table.add_prefix("q"))), id="id")) == 10


@pytest.mark.parametrize("row", ["Max,5,5,5,5", "Min,1,1,1,1", "Mean,3,3,3,3"])
def test_one_whose_answers_are_that_statistic_is_asked_about(file, row):
    with pytest.raises(ValueError, match="may be a person or a summary"):
        files.read_responses(file(text(answers(), bottom=row)), id="id")


def sound_table(rng):
    """Correlated answers in a common coding, under ids that may invite a mistake."""
    n = rng.choice([20, 30, 50, 100, 300, 1000], p=[0.3, 0.25, 0.2, 0.15, 0.07, 0.03])
    z = rng.normal(size=(n, 1)) + rng.normal(size=(n, rng.integers(3, 16)))
    ratings, marks = np.clip(z.round() + 3, 1, 5), z > rng.normal()
    values = [ratings, marks, rng.poisson(np.exp(z / 2)), (z / 3 + 3).round(1), (10 * z).round()]
    frame = pd.DataFrame(values[rng.integers(5)], dtype=float).add_prefix("q")
    names = ["".join("bdklmnprst"[int(digit)] + "a" for digit in str(i)) for i in range(n)]
    ids = [None, list(range(n)), names, [f"p{i}" for i in range(n)]][rng.integers(4)]
    if ids:
        ids[rng.choice([0, n // 2, n - 1])] = rng.choice(["Max", "Min", "Sum", "Mean", "guest"])
        frame.insert(0, "id", ids)
    return frame


def test_sound_tables_lose_nobody_and_are_seldom_refused(file):
    rng = np.random.default_rng(0)
    n_refused = 0
    for _ in range(400):
        frame = sound_table(rng)
        try:
            assert len(files.read_responses(file(text(frame, index=False)))) == len(frame)
        except ValueError:
            n_refused += 1
    assert n_refused <= 0.005 * 400


@pytest.mark.parametrize("row", ["guest,5,5,5,2", "guest,1,1,4,1", "guest,3,3,3,5"])
def test_a_person_who_is_extreme_or_average_on_most_items_stays(file, row):
    assert len(files.read_responses(file(text(answers(), bottom=row)), id="id")) == 31


@pytest.mark.parametrize("figures", ["std mean", "min max mean"])
def test_other_statistics_may_stand_above_the_means(file, figures):
    frame = answers("measures")
    bottom = frame.agg(figures.split()).round(2).to_csv(header=False, index=False)
    with pytest.warns(UserWarning, match="rows of summary figures"):
        assert_read(files.read_responses(file(text(frame, bottom=bottom, index=False))), frame)


def test_a_top_scorer_above_the_means_stays(file):
    frame = answers().set_axis([*NAMES[:-1], "Zed"])
    frame.iloc[-1] = 5
    bottom = frame.agg(["mean"]).round(2).to_csv(header=False)
    with pytest.warns(UserWarning, match="1 row of summary figures"):
        assert_read(files.read_responses(file(text(frame, bottom=bottom)), items=ITEMS), frame)


def test_a_row_of_units_or_a_gap_is_no_person_without_ids(file):
    path = file(text(answers(), top=",-,-,-\n", index=False))
    assert_read(files.read_responses(path), answers())
    with pytest.warns(UserWarning, match=r"empty rows \(1\) are skipped"):
        assert_read(files.read_responses(file(text(answers(), ",,,,\n")), find=True), answers())


def test_a_person_with_finer_measurements_stays(file):
    frame = answers().astype(float).set_axis(["Male", "Female"] * 15)
    frame.iloc[14] = [2.9, 3.1, 2.8, 3.3]
    assert_read(files.read_responses(file(text(frame)), items=ITEMS), frame)


def test_no_one_is_lost_from_plain_data(file):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.integers(1, 40), rng.integers(2, 6)
        values = [
            rng.poisson(0.4, shape),
            rng.integers(1, 6, shape),
            rng.normal(3, 1, shape).round(1),
        ]
        frame = pd.DataFrame(values[rng.integers(3)]).add_prefix("q")
        assert_read(files.read_responses(file(text(frame, index=False)), check=False), frame)


@pytest.mark.parametrize(
    ("status", "channel"),
    [
        ([1, 8, 17], "anonymous"),
        (["Survey Preview", "Spam", "Survey Test"], ""),
        ("Vorschau", "preview"),
    ],
)
def test_qualtrics_previews_and_spam_are_not_people(file, status, channel):
    frame = (
        answers()
        .rename_axis("ResponseId")
        .assign(Status=0, DistributionChannel="email")
        .astype(object)
    )
    frame.loc[["p00", "p07", "p29"], "Status"] = status
    frame.loc[["p00", "p07", "p29"], "DistributionChannel"] = channel
    with pytest.warns(UserWarning, match="3 rows of previews, tests or spam: 'p00', 'p07', 'p29'"):
        found = files.read_responses(file(text(frame)), id="ResponseId", find=True)
    assert_read(found, answers().drop(["p00", "p07", "p29"]))
    assert len(files.read_responses(file(text(frame.rename_axis("id"))), items=ITEMS)) == 30


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("place", [0, 4])
def test_no_one_vanishes_into_a_quotation(file, separator, closed, place):
    frame = answers()
    frame.insert(place, "note", ["", "", "OPENso so", "", "", "about 5CLOSE", *[""] * 24])
    typed = text(frame, sep=separator).replace("OPEN", '"').replace("CLOSE", '"' * closed)
    assert_read(files.read_responses(file(typed), id="id", items=ITEMS), answers())


def test_a_comment_may_span_lines(file):
    notes = ['Fine.\n\nI liked a, b, "c"\nand d', "one, two\nthree", *[""] * 27, "last\n"]
    found = files.read_responses(file(text(answers().assign(note=notes))), id="id", keep="note")
    assert_read(found[ITEMS], answers())
    assert found["note"].iloc[0] == 'Fine. I liked a, b, "c" and d'


def test_the_account_of_what_was_read(file):
    frame = answers().assign(note="Zoë")
    path = file(("Results\n\n" + text(frame, ",a b,c d,e f,g h,\n")).encode("cp1252"))
    files.read_responses(path, id="id", find=True).to_parquet(saved := path.with_suffix(".pq"))
    assert files.Source(**pd.read_parquet(saved).attrs["source"]).lines() == [
        "Read 30 people from 0.csv (header in row 3, windows-1252).",
        "Found 4 items: 'q1', 'q2', 'q3', 'q4'.",
        "Columns not used: 'note'.",
        "Left out 1 row of further headings: 'a b'.",
    ]


@pytest.mark.parametrize("figure", ["mean", "sum"])
def test_a_summary_below_a_large_file_without_ids(file, figure):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 10, (12_000, 3)).round(2)).add_prefix("q")
    bottom = frame.agg([figure]).round(2).to_csv(header=False, index=False)
    with pytest.warns(UserWarning, match="1 row of summary"):
        assert_read(files.read_responses(file(text(frame, bottom=bottom, index=False))), frame)


def test_a_code_among_letters_does_not_make_the_last_people_a_summary(tmp_path):
    sheets = pd.DataFrame(np.random.default_rng(0).choice(list("ABCD"), (300, 8))).add_prefix("q")
    for item in range(8):
        sheets.iloc[4 * item : 4 * item + 4, item] = "9"
    sheets.iloc[-3, 2:6] = "9"
    sheets.to_csv(tmp_path / "exam.csv", index=False)
    assert len(files.read_responses(tmp_path / "exam.csv")) == 300
