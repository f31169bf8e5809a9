import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import itemkey as ik
from tests.samples import choices, ratings

X, Y = ratings()
SELECTOR = ik.ItemSelector(5, "staged")
CHOICES, ANSWERS, _ = choices()


def with_cell(values, value, dtype=float):
    values = values.astype(dtype)
    values[(4, 2)[: values.ndim]] = value
    return values


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.tolist(),
        lambda X: np.ma.masked_invalid(X),
        lambda X: pd.DataFrame(X).astype("Int8"),
        lambda X: pd.DataFrame(X).astype("category"),
        lambda X: pd.DataFrame(X).astype("Int8").astype("string"),
        lambda X: pd.DataFrame(X).convert_dtypes(dtype_backend="pyarrow"),
        lambda X: pl.DataFrame(X, nan_to_null=True).cast(pl.Int16),
        lambda X: pl.DataFrame(X, nan_to_null=True).fill_null(200).cast(pl.Int128),
        lambda X: pl.DataFrame(X, nan_to_null=True).fill_null(200).cast(pl.UInt128),
        lambda X: pl.DataFrame(X, nan_to_null=True).cast(pl.Decimal(4, 1)),
        lambda X: pl.DataFrame(X, nan_to_null=True).cast(pl.String).cast(pl.Categorical),
        lambda X: pl.DataFrame(X, nan_to_null=True).cast(pl.Int16).to_arrow(),
        lambda X: pa.Table.from_pandas(pd.DataFrame(X).add_prefix("q").set_index("q19")),
        lambda X: np.where(np.isnan(X), None, X),
        lambda X: np.nan_to_num(X, nan=-9),
        lambda X: np.nan_to_num(X, nan=200).astype(np.uint8),
    ],
)
def test_every_container_gives_the_same_scores(convert):
    values = with_cell(X, np.nan)
    selector = ik.ItemSelector(20, "staged", blank=[-9, 200])
    assert np.array_equal(
        selector.fit_transform(convert(values), Y), selector.fit_transform(values, Y)
    )


@pytest.mark.parametrize(
    "options",
    [
        ["", *"ABCD"],
        [None, *"abcd"],
        ["-", "x", "None", "NA", "yy"],
        [-1, 10, 200, 3000, 40000],
        [9, 0.5, 1, 1.5, 2],
    ],
)
@pytest.mark.parametrize(
    "convert", [np.asarray, pd.DataFrame, lambda X: pl.DataFrame(X.tolist(), orient="row")]
)
def test_any_coding_of_options_gives_the_same_scores(options, convert):
    coding = np.array(options)
    weighter = ik.OptionWeighter("biserial", answers=coding[ANSWERS], blank=options[0])
    expected = ik.OptionWeighter("biserial", answers=ANSWERS, blank=0).fit_transform(CHOICES)
    np.testing.assert_allclose(
        weighter.fit_transform(convert(coding[CHOICES])), expected, atol=1e-12
    )


def test_a_letter_is_one_option_in_either_case():
    letters = np.array([["C", "c", "C "], ["a", "B", "c"], ["A", "A", "B"]])
    assert list(
        ik.OptionWeighter("number_right", answers="CCC").fit(letters).key_.score(letters)
    ) == [3, 1, 0]


def test_pandas_inputs_are_matched_by_index():
    frame, y = pd.DataFrame(X), pd.Series(Y)
    expected = SELECTOR.fit(frame, y).key_
    assert SELECTOR.fit(frame, y[::-1]).key_ == expected
    with pytest.raises(ValueError, match="only one has 0, 90"):
        SELECTOR.fit(frame, y.set_axis(range(1, 91)))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X, Y[1:], "one value for each of X's 90 people"),
        (X, np.ones(90), "criterion y is constant"),
        (X, with_cell(Y, np.inf), "y is infinite for row 4"),
        (X, with_cell(Y, "high", object), "y must hold numbers, but is 'high' for row 4"),
        (X[:2], Y[:2], "at least 3"),
        (X[0], Y, "people by items"),
        (with_cell(X, np.inf), Y, "row 4 to item 2 is infinite"),
        (pd.DataFrame(with_cell(X, np.inf)).assign(a="b"), Y, "person 4 to item 2 is infinite"),
        (np.c_[with_cell(X, np.inf, object), ["b"] * 90], Y, "row 4 to item 2 is infinite"),
        (with_cell(X, "agree", object), Y, "'agree' of row 4 to item 2 is not a number"),
        (pd.DataFrame(X, columns=["a"] * 20), Y, "duplicate column names: 'a'"),
        (np.broadcast_to(1, (10**8, 2)), Y, "past the limit"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        SELECTOR.fit(X, y)


@pytest.mark.parametrize("odd", ["C", None, "", " ", "CD", "é", "7"])
def test_arrows_text_is_read_as_objects_are(odd):
    cells = np.array([None, *"ABCD"], object)[CHOICES]
    cells[9::11, 2] = odd
    expected = pd.DataFrame(cells[3:], dtype=object)
    # Its columns are then in two chunks, and the first starts inside its buffers.
    text = pd.DataFrame(cells, dtype=object).astype("string[pyarrow]")
    text = pd.concat([text[3:40], text[40:]], ignore_index=True)
    weighter = ik.OptionWeighter(answers=["ABCD"[right - 1] for right in ANSWERS], check=False)
    key = weighter.fit(expected).key_
    assert weighter.fit(text).key_ == key
    assert np.array_equal(key.score(text), key.score(expected))


def test_a_frame_that_is_one_array_is_scored_where_it_lies():
    frame = pd.DataFrame(X, dtype=float).add_prefix("q")
    key = SELECTOR.fit(frame, Y).key_
    assert np.shares_memory(key.scale_set.layout.locate(frame).table.values, frame.to_numpy())
    assert np.array_equal(key.score(frame), key.score(frame.assign(name="any")))
