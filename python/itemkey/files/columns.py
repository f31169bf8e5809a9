"""Pick columns by name, range or pattern."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import groupby, takewhile

from .._arguments import check_unique, listing, show
from ..errors import Argument, InputError
from ..inputs.text import tidy

Items = str | re.Pattern[str] | Iterable[str]
ItemChooser = Callable[[list[str]], Items | None]
"""Names the items once it has seen the columns' names."""


def match_columns(columns: Sequence[str], names: Iterable[str]) -> list[str | None]:
    """The column called each of `names`, in another case or with stray spaces if need be."""
    known = set(columns)
    uses = Counter(map(str.casefold, columns))
    folded = {column.casefold(): column for column in columns if uses[column.casefold()] == 1}
    return [name if name in known else folded.get(tidy(str(name)).casefold()) for name in names]


def find_columns(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The one column of each of `names`, none of which is taken for a pattern."""
    names = list(dict.fromkeys(names))
    pairs = list(zip(names, match_columns(columns, names), strict=True))
    absent = [name for name, column in pairs if column is None]
    if absent:
        raise _absent(columns, absent)
    found = {column: name for name, column in pairs if column is not None}
    if len(found) < len(pairs):
        raise _absent(columns, [name for name, column in pairs if column != name])
    check_unique((column for column in columns if column in found), "column names")
    return list(found)


def pick_items(columns: Iterable[str], items: Items) -> list[str]:
    """Pick columns by name, range or pattern.

    Parameters
    ----------
    columns : iterable of str
        All the columns' names, in the file's order.
    items : str, list of str or compiled regular expression
        A list of parts, or one string with commas between them. A part is a name, a range in the
        file's order (`q1:q20`), or a pattern (`q_*`). Quote a name that holds a comma. Case is
        ignored, unless it tells two columns apart.

    Returns
    -------
    list of str
        The columns that `items` names, in the order that it names them.

    Examples
    --------
    >>> from itemkey import files
    >>> files.pick_items(["id", "a1", "a2", "b1", "b2", "b3"], "b1:b2, a*")
    ['b1', 'b2', 'a1', 'a2']
    """
    columns = list(columns)
    known = set(columns)
    if isinstance(items, re.Pattern):
        matches = {items.pattern: list(filter(items.fullmatch, columns))}
    else:
        parts = [items] if isinstance(items, str) else map(str, items)
        matches = {part: [part] if part in known else _expand(columns, part) for part in parts}
        if isinstance(items, str) and "," in items and not matches[items]:
            return pick_items(columns, comma_list(items))
    if not matches:
        raise InputError("no_items", "no items are named")
    absent = [part for part, names in matches.items() if not names]
    if absent:
        raise _absent(columns, absent)
    return list(dict.fromkeys(name for names in matches.values() for name in names))


def pattern_for(columns: list[str], items: Sequence[str]) -> str:
    """A short text from which `pick_items` gives just `items`, which are in the file's order."""
    chosen = set(items)
    runs = [list(run) for inside, run in groupby(columns, chosen.__contains__) if inside]
    ranges = [run[0] if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in runs]
    spelled = ",".join(map(_quoted, ranges))
    start = _shared_start(items)
    end = _shared_start([item[::-1] for item in items])[::-1]
    stem = start.rstrip("0123456789")
    for pattern in f"{stem}*", f"{stem}[0-9]*", f"{stem}*{end}", f"{start}*":
        if len(pattern) <= len(spelled) and _expand(columns, pattern) == list(items):
            return pattern
    return spelled


def _quoted(part: str) -> str:
    """As `comma_list` needs it."""
    return '"' + part.replace('"', '""') + '"' if "," in part else part


def _shared_start(names: Sequence[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in shared)


def comma_list(text: str) -> list[str]:
    """The parts between commas. A part that holds a comma is quoted, as in a CSV file."""
    return next(csv.reader([tidy(text)], skipinitialspace=True))


def one_column(name: str) -> InputError:
    """For a file whose lines were probably never cut into cells."""
    problem = f"there is only the column {show(name)}: give ", Argument("separator")
    return InputError("separator", *problem, ", or ", Argument("fixed"), " for fixed widths")


def _expand(columns: list[str], part: str) -> list[str]:
    """The columns that a name, a range or a pattern stands for."""
    for name in match_columns(columns, [part, part.strip('"')]):
        if name:
            return [name]
    # Names may hold dashes and colons themselves, so try each as the range's middle.
    for middle in re.finditer(r":|\.\.|-", part):
        first, last = match_columns(columns, [part[: middle.start()], part[middle.end() :]])
        if first and last:
            low, high = sorted([columns.index(first), columns.index(last)])
            return columns[low : high + 1]
    # Brackets may be part of the names, as in LimeSurvey's `G1[SQ001]`, or a set of characters.
    for case in str, str.casefold:
        for pattern in part.strip().replace("[", "[[]"), part.strip():
            names = [name for name in columns if fnmatchcase(case(name), case(pattern))]
            if names:
                return names
    return []


def _absent(columns: Sequence[str], names: list[str]) -> InputError:
    if len(columns) == 1 and not columns[0].isidentifier():
        return one_column(columns[0]).within(f"no column matches {listing(names)}")
    close = get_close_matches(str(names[0]), columns, n=1, cutoff=0.8) if len(names) == 1 else []
    hint = f"did you mean {show(close[0])}?" if close else f"the columns are {listing(columns)}"
    return InputError("no_column", f"no column matches {listing(names)}; {hint}")
