"""Reading and scoring a large CSV, beside `pandas.read_csv` alone. The data are synthetic."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from itemkey import Dataset, Key

SHAPES = {
    "ratings": (200_000, 200),
    "letters": (200_000, 200),
    "measures": (100_000, 40),
    "wide": (500, 10_000),
}
WORTH = np.array([1, 2, 3, 4, 5, 3])
"""Of each response, and last of a blank."""


@pytest.fixture(scope="module", params=SHAPES)
def case(request, tmp_path_factory):
    """A file with ids and 2% blanks, a key, and the right scores."""
    kind, shape = request.param, SHAPES[request.param]
    items = [f"q{number}" for number in range(shape[1])]
    rng = np.random.default_rng(0)
    chosen = rng.choice(6, shape, p=[0.196] * 5 + [0.02]).astype(np.uint8)
    responses = list("ABCDE" if kind == "letters" else "12345")
    typed, worth = np.array([f",{r}" for r in [*responses, ""]], "S2")[chosen], WORTH[chosen]
    if kind == "measures":
        worth = np.where(chosen == 5, 3, rng.normal(50, 10, shape).round(3))
        typed = np.where(chosen == 5, b",", np.strings.add(b",", worth.astype("S8")))
    path = tmp_path_factory.mktemp("files") / f"{kind}.csv"
    lines = [b"p%d%s" % (number, row.tobytes()) for number, row in enumerate(typed)]
    path.write_bytes(b"\n".join([",".join(["id", *items]).encode(), *lines]).replace(b"\0", b""))

    if kind == "letters":
        pairs = list(zip([*responses, None], WORTH, strict=True))
        rows = [(item, response, weight) for item in items for response, weight in pairs]
        weights = pd.DataFrame(rows, columns=["item", "response", "weight"])
    else:
        scale = {} if kind == "measures" else {"low": 1, "high": 5}
        rule = {"response": None, "weight": 1, "constant": 0, "fill": 3, **scale}
        weights = pd.DataFrame({"item": items, **rule})
    return path, Key.from_frame(weights), worth.sum(axis=1)


def score_file(key, path):
    return key.score_frame(Dataset.read(path, id="id", key=key))


def test_itemkey_reads_and_scores(benchmark, case):
    path, key, expected = case
    benchmark.group = path.stem
    scores = benchmark.pedantic(score_file, (key, path), rounds=3)
    np.testing.assert_allclose(scores["score"], expected, rtol=1e-12)


def test_pandas_reads(benchmark, case):
    path, key, expected = case
    benchmark.group = path.stem
    frame = benchmark.pedantic(pd.read_csv, (path,), rounds=3)
    assert frame.shape == (len(expected), len(key.items) + 1)


@pytest.mark.parametrize("program", ["itemkey", "pandas"])
def test_whole_process(benchmark, case, program):
    """With starting Python and importing, and for itemkey, writing the scores."""
    path, key, expected = case
    key.save(saved := path.with_suffix(".json"))
    output = path.with_name("scores.csv")
    arguments = {
        "itemkey": ["-m", "itemkey", "score", saved, path, "--id", "id", "-o", output],
        "pandas": ["-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path],
    }
    benchmark.group = f"{path.stem}, whole process"
    command = [sys.executable, *arguments[program]]
    benchmark.pedantic(subprocess.run, (command,), {"check": True}, rounds=3)
    if program == "itemkey":
        np.testing.assert_allclose(pd.read_csv(output)["score"], expected, rtol=1e-12)
