"""Run a page's examples: python tests/examples.py [--update] PAGE...

An example is a Python block that a text block follows at once, holding what it prints.
"""

import contextlib
import io
import re
import sys
import tempfile
from pathlib import Path

EXAMPLE = re.compile(r"```python\n((?:(?!```).)*)```\n\n```text\n((?:(?!```).)*)```", re.DOTALL)


def run(page):
    """The page, with what its examples print now. They share their names and an empty folder."""
    text, names = page.read_text(encoding="utf-8"), {}

    def rerun(example):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(example[1], names)
        lines = "".join(line.rstrip() + "\n" for line in printed.getvalue().splitlines())
        return f"```python\n{example[1]}```\n\n```text\n{lines}```"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return EXAMPLE.sub(rerun, text)


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:] if name != "--update"]:
        if "--update" in sys.argv:
            page.write_text(run(page), encoding="utf-8")
        elif run(page).split() != page.read_text(encoding="utf-8").split():
            sys.exit(f"the examples in {page} now print something else")
