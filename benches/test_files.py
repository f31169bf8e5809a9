"""Reading and scoring a large CSV, beside `pandas.read_csv` alone. The data are synthetic."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from itemkey import Key
from itemkey.cli.options import Reading
from itemkey.cli.scoring import score_file

N_PEOPLE, N_ITEMS = 200_000, 200
RESPONSES = {"ratings": [1, 2, 3, 4, 5], "letters": list("ABCDE")}
ITEMS = [f"q{number}" for number in range(N_ITEMS)]
WORTH = np.array([1, 2, 3, 4, 5, 3])
"""Of each response, and last of a blank."""


@pytest.fixture(scope="module", params=RESPONSES)
def case(request, tmp_path_factory):
    """A file with ids and 2% blanks, a key, and the right scores."""
    responses = RESPONSES[request.param]
    rng = np.random.default_rng(0)
    chosen = rng.choice(6, (N_PEOPLE, N_ITEMS), p=[0.196] * 5 + [0.02]).astype(np.uint8)
    cells = np.full((N_PEOPLE, N_ITEMS, 2), b",")
    cells[..., 1] = np.array([*responses, ""], "S1")[chosen]
    path = tmp_path_factory.mktemp("files") / f"{request.param}.csv"
    lines = [b"p%d%s" % (number, row.tobytes()) for number, row in enumerate(cells)]
    path.write_bytes(b"\n".join([",".join(["id", *ITEMS]).encode(), *lines]).replace(b"\0", b""))

    if request.param == "ratings":
        rule = {"response": None, "weight": 1, "constant": 0, "fill": 3, "low": 1, "high": 5}
        weights = pd.DataFrame({"item": ITEMS, **rule})
    else:
        worth = list(zip([*responses, None], WORTH, strict=True))
        rows = [(item, response, weight) for item in ITEMS for response, weight in worth]
        weights = pd.DataFrame(rows, columns=["item", "response", "weight"])
    return path, Key.from_frame(weights), WORTH[chosen].sum(axis=1)


def test_itemkey_reads_and_scores(benchmark, case):
    path, key, expected = case
    benchmark.group = path.stem
    scores = benchmark.pedantic(score_file, (key, path, Reading(id="id")), rounds=3)
    assert np.array_equal(scores["score"], expected)


def test_pandas_reads(benchmark, case):
    path, _, _ = case
    benchmark.group = path.stem
    frame = benchmark.pedantic(pd.read_csv, (path,), rounds=3)
    assert frame.shape == (N_PEOPLE, N_ITEMS + 1)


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
        assert np.array_equal(pd.read_csv(output)["score"], expected)
