import io
import shlex
from pathlib import Path

import pandas as pd
import pytest

from itemkey.cli import main


class Shell:
    """Runs commands in this process, in an empty folder."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, command):
        main(shlex.split(command))
        out, self.warnings = self.capsys.readouterr()
        return out

    def scores(self, arguments):
        return pd.read_csv(io.StringIO(self(f"score {arguments}")), dtype={"id": str})

    def error(self, command):
        """The one line that a failing command prints. It must leave no file behind."""
        before = {path: path.read_bytes() for path in Path().iterdir()}
        with pytest.raises(SystemExit) as stop:
            self(command)
        out, err = self.capsys.readouterr()
        assert stop.value.code
        assert not out
        assert err.startswith("itemkey: ")
        assert err.count("\n") == 1
        assert before == {path: path.read_bytes() for path in Path().iterdir()}
        return err.strip()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
