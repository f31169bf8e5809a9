import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from itemkey import files
from itemkey._output import atomic_write


def test_formulas_stay_text_and_read_back(tmp_path: Path) -> None:
    names = ["=1+1", "@a", "+x", "-x", "'=1", "'tis", "<b>x</b>", 'Zoë "Z", Jr', "-5"]
    frame = pd.DataFrame(-1.5, index=pd.Index(names, name="=id"), columns=names)
    files.write_csv(frame, path := tmp_path / "out.csv")
    assert path.read_text("utf-8").startswith("\ufeff'=id,'=1+1,'@a,'+x,'-x,''=1,'tis,<b>x</b>,")
    assert "\n'=1+1,-1.5," in path.read_text("utf-8")
    pd.testing.assert_frame_equal(files.read_responses(path, id="=id"), frame)


def test_weights_read_back(tmp_path: Path) -> None:
    frame = pd.DataFrame(
        {"item": "=1+1", "response": ["+", -1, None], "weight": [0.1 + 0.2, -1e-120, 0]}
    )
    files.write_csv(frame, path := tmp_path / "out.csv")
    pd.testing.assert_frame_equal(files.read_weights(path), frame, check_exact=True)


def test_a_failed_write_leaves_the_old_file(tmp_path: Path) -> None:
    (path := tmp_path / "out").write_text("old")
    with suppress(KeyboardInterrupt), atomic_write(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
    with atomic_write(path) as scratch:
        scratch.write_text("new")
    assert path.read_text() == "new"


def test_refused_outputs(tmp_path: Path) -> None:
    (source := tmp_path / "in").touch()
    (tmp_path / "link").hardlink_to(source)
    for name, message in [
        ("in", "inputs"),
        ("link", "inputs"),
        (".", "folder"),
        ("a/b", "no folder"),
    ]:
        with pytest.raises(ValueError, match=message), atomic_write(tmp_path / name, [source]):
            pass


def test_output_does_not_import_pandas() -> None:
    code = "import sys, itemkey._output; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["out.xlsx", "out.JSON", "out.tsv"])
def test_a_name_cannot_promise_another_format(tmp_path, name):
    with pytest.raises(ValueError, match=r"but as \.csv"):
        files.write_csv(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
