"""Run a page's examples: python tests/examples.py [--update] PAGE...

A page's examples run in order, and share their names and a folder.

- A `python` block is followed by a `text` block of anything it prints, which --update rewrites.
- In a `console` block, each `$ itemkey` command is followed by what it prints, with `...` for any
  part left out. `$ cat NAME` makes a file of what follows it.
- In a `sh` block, each `itemkey` command need only succeed.
"""

import contextlib
import doctest
import io
import re
import shlex
import sys
import tempfile
from pathlib import Path

import pandas as pd

import itemkey as ik
from itemkey.cli import main

BLOCK = re.compile(r"```(python|console|sh)\n(.*?)```(?:\n\n```text\n.*?```)?", re.DOTALL)


def surveys():
    """Synthetic files, by name, for the commands that stand for a reader's own."""
    people = ik.synthetic.interests(300, 30)
    survey = pd.DataFrame(people.X).add_prefix("q").assign(health=people.y).rename_axis("id")
    return {"survey.csv": survey[:250].to_csv(), "new.csv": survey[250:].to_csv()}


def command(line):
    """What it prints on either stream, and whether it succeeded."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            main(shlex.split(line, comments=True)[1:])
        except SystemExit as stop:
            return printed.getvalue(), not stop.code
    return printed.getvalue(), True


def run_commands(language, block, compare):
    block = block.replace("\\\n", "")
    if language == "sh":
        steps, compare = [(line, "") for line in re.findall(r"^itemkey .*", block, re.M)], False
    else:
        steps = [step.split("\n", 1) for step in re.split(r"^\$ ", block, flags=re.M)[1:]]
    for line, shown in steps:
        if line.startswith("cat "):
            Path(line.removeprefix("cat ")).write_text(shown, encoding="utf-8")
            continue
        printed, succeeded = command(line)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        is_as_shown = not compare or doctest.OutputChecker().check_output(shown, printed, flags)
        is_refusal = shown.startswith("itemkey: ")
        assert is_as_shown, f"{line} now prints:\n{printed}"
        assert succeeded != is_refusal, f"{line} now prints:\n{printed}"


def run(page, files=None, compare=True):
    """The page, with what its Python prints now. A command that differs from it is an error.

    `files` adds to the folder. Without `compare`, a command need only succeed or fail as shown.
    """
    text, names = page.read_text(encoding="utf-8"), {}

    def rerun(block):
        language, code = block.groups()
        if language != "python":
            run_commands(language, code, compare)
            return block[0]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        lines = "".join(line.rstrip() + "\n" for line in printed.getvalue().splitlines())
        return f"```python\n{code}```" + (f"\n\n```text\n{lines}```" if lines else "")

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, content in (surveys() | (files or {})).items():
            Path(name).write_text(content, encoding="utf-8")
        return BLOCK.sub(rerun, text)


def stand_ins(page):
    """Arguments of `run` for a page about SAT12, which is not ours to ship: a synthetic exam."""
    found = re.search(r"sat12\.csv --answers (\d+)", page.read_text(encoding="utf-8"))
    if not found:
        return {}
    answers = [int(answer) for answer in found[1]]
    exam = ik.synthetic.exam(600, len(answers), n_options=5)
    turned = (exam.X.astype(int) - exam.answers + answers - 1) % 5 + 1
    sheets = pd.DataFrame(turned).rename(columns=lambda item: f"Item.{item + 1}")
    sheets = sheets.mask(exam.X == 0, 8)
    return {"files": {"sat12.csv": sheets.to_csv(index=False)}, "compare": False}


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:] if name != "--update"]:
        now = run(page, **stand_ins(page))
        if "--update" in sys.argv:
            page.write_text(now, encoding="utf-8")
        elif now.split() != page.read_text(encoding="utf-8").split():
            sys.exit(f"the examples in {page} now print something else")
