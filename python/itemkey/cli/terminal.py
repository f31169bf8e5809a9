"""Printing: whatever the terminal's encoding, and in the command line's own terms."""

import io
import re
import shlex
import sys

from ..errors import Argument, InputError, InputWarning, Setting

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_RENAMED = {
    "n_stages": "stages",
    "n_iter": "iterations",
    "n_repeats": "repeats",
    "n_replications": "replications",
    "n_jobs": "threads",
    "random_state": "seed",
}
"""The library's parameters that the commands call by another name."""
_SAME_NAME = {
    "against",
    "common",
    "covariates",
    "criterion_reliability",
    "cut",
    "decimal",
    "exclude",
    "groups",
    "header",
    "include",
    "interval_width",
    "items",
    "min_answered",
    "n_items",
    "on_error",
    "order",
    "per_content",
    "reference",
    "sample_sizes",
    "scale",
    "seed",
    "selection_ratio",
    "separator",
    "share_of_best",
    "split",
    "success",
    "truth",
    "upper",
    "validity",
}
"""The other settings that are flags. A complaint about any further one keeps the library's name."""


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
    """On one line."""
    line = " ".join(worded(problem).splitlines())
    print(f"itemkey: {prefix}{_harmless(line)}", file=sys.stderr)


def worded(problem: object) -> str:
    """An error or warning, with flags for the arguments that it names."""
    if isinstance(problem, InputError | InputWarning):
        return problem.worded(_spelled)
    return str(problem)


def _spelled(argument: Argument) -> str:
    name, value = argument
    if isinstance(argument, Setting):
        return _flag(name) if name in _RENAMED or name in _SAME_NAME else name
    if isinstance(value, dict):
        return _blank_by_column(value)
    return _flag(name, value)


def _flag(name: str, value: object = None) -> str:
    """The library says `blank=9` and `check=False`; here one types `--blank=9` and `--no-check`."""
    flag = _RENAMED.get(name, name).replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    if value is None or value is True:
        return f"--{flag}"
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"--{flag}={shlex.quote(text)}"


def _blank_by_column(codes: dict[object, object]) -> str:
    """The library takes these as a mapping, in which "X" is the items and "y" the criterion."""
    if "y" in codes:
        return _flag("criterion_blank", "none" if codes["y"] == [] else codes["y"])
    [column] = codes.keys() - {"X"}
    entry = f"the blank {codes[column]}"
    if codes[column] == []:
        entry = f"{codes['X']} among its options"
    return f"a --codebook with a row for {column!r} that has {entry}"


def _harmless(text: str) -> str:
    """A terminal would obey the control characters in an item's name."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
