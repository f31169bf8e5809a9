"""Printing: whatever the terminal's encoding, and in the command line's own terms."""

import io
import re
import shlex
import sys

from ..errors import Argument, InputError, InputWarning, Setting

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FLAGS = {
    "n_items": "--n-items",
    "n_stages": "--stages",
    "n_iter": "--iterations",
    "n_repeats": "--repeats",
    "n_replications": "--replications",
    "n_jobs": "--threads",
    "per_content": "--per-content",
    "sample_sizes": "--sample-sizes",
    "selection_ratio": "--selection-ratio",
    "criterion_reliability": "--criterion-reliability",
    "on_error": "--on-error",
}
"""The flag for each setting that the commands call by another name."""


def tolerate_any_text() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str) -> None:
    print(_harmless(text))


def print_csv(text: str) -> None:
    """In UTF-8 on any terminal, since an escaped id would no longer match its person."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)


def complain(problem: object, prefix: str = "") -> None:
    line = " ".join(worded(problem).splitlines())
    print(f"itemkey: {prefix}{_harmless(line)}", file=sys.stderr)


def worded(problem: object) -> str:
    """An error or warning, with flags for the arguments that it names."""
    if isinstance(problem, InputError) and problem.kind == "word":
        advice = "if the ratings are words, list them from lowest to highest with --order"
        return f"{problem.worded(_flag)}; {advice}"
    if isinstance(problem, InputError | InputWarning):
        return problem.worded(_flag)
    return str(problem)


def _flag(argument: Argument) -> str:
    """The library says `blank=9` and `check=False`; here one types `--blank=9` and `--no-check`."""
    if isinstance(argument, Setting):
        return _FLAGS.get(argument.name, argument.name)
    flag, value = argument.name.replace("_", "-"), argument.value
    if isinstance(value, dict) and "y" not in value:  # Another column's own blank codes.
        [(column, code)] = (pair for pair in value.items() if pair[0] != "X")
        blank = f"{value['X']} among its options" if code == [] else f"the blank {code}"
        return f"a --codebook with a row for {column!r} that has {blank}"
    if isinstance(value, dict):
        flag, value = "criterion-blank", "none" if value["y"] == [] else value["y"]
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"--{flag}={shlex.quote(text)}"


def _harmless(text: str) -> str:
    """A terminal would obey the control characters in an item's name."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
