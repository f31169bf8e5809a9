"""Find the block of items among a file's other columns."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby, pairwise
from statistics import mean, median_low, mode

import numpy as np
import pandas as pd

from .._arguments import listing
from ..errors import Argument, InputError, InputWarning
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from ..inputs.text import NUMBER, letter_set, option
from .columns import one_column

SAMPLE = 2000
"""People, who are enough to show how a column is coded."""

Tally = Counter[Label]
ByColumn = Mapping[str, list[Label]]
Names = set[str]
Split = tuple[Names, Names]


def find_items(responses: pd.DataFrame, exclude: Iterable[str] = ()) -> list[str]:
    """Find the columns that are items, by how they are coded and named.

    Parameters
    ----------
    responses : DataFrame of shape (n_people, n_columns)
        A table that may also hold ids, ages and the like.
    exclude : iterable of str
        Columns that are known not to be items, such as a criterion.

    Returns
    -------
    list of str
        The items' names.

    Raises
    ------
    ValueError
        If there is no one plain block of items. The message shows the `--items` to type.

    Examples
    --------
    >>> import pandas as pd
    >>> from itemkey import files
    >>> frame = pd.DataFrame({"age": [31, 45, 27], "q1": [1, 5, 3], "q2": [2, 4, 5]})
    >>> files.find_items(frame)
    ['q1', 'q2']
    """
    header = list(map(str, responses.columns))
    rows = responses.iloc[:: len(responses) // SAMPLE + 1].to_numpy(object, na_value="").tolist()
    return find_block(header, rows, set(header) - set(exclude), {}, {})


def find_block(
    header: list[str], rows: list[list[str]], candidates: Names, blank: ByColumn, order: ByColumn
) -> list[str]:
    """The items among the `candidates`, which are some of the columns in `header`.

    Of the columns that are `alike` in the commonest kind of answer, those `shared` have the same
    options too. Their names, or else their places, then say which are `chosen`. If another column
    is a `possible` item, the caller must choose.
    """
    if len(header) == 1 and not header[0].isidentifier():
        raise one_column(header[0])
    # Canvas heads the column after each question with its points, such as 1.0.
    points = {b for a, b in pairwise(header) if re.match(r"\d+: ", a) and NUMBER.fullmatch(b)}
    columns = zip(header, zip(*rows, strict=True), strict=False)
    cells = {name: column for name, column in columns if name in candidates and name not in points}
    answers = {n: _tally(column, blank.get(n, []), order.get(n, [])) for n, column in cells.items()}
    kinds = {name: kind for name, each in answers.items() if (kind := _kind(each))}
    for name in _markings(cells, kinds) if len(rows) > 9 else ():
        del answers[name]
        kinds.pop(name, None)
    if not kinds:
        raise InputError("items", "no column holds answers; name them with ", Argument("items"))
    # Ages, times and totals are measures too, so measures must outnumber the rest by far.
    counts = Counter(kinds.values())
    kind = max(counts, key=lambda kind: counts[kind] / (3.1 if kind == "measure" else 1))
    alike = {name for name in kinds if kinds[name] == kind}
    shared = _sharing({n: answers[n] for n in alike}, kind) if len(rows) > 9 else set(alike)
    # Nobody may have answered an item, or all alike.
    alike |= {n for n, each in answers.items() if len(each) < 2 and _coding(each) in (kind, None)}
    discrete = {name for name in kinds if kinds[name] != "measure"}

    chosen, possible = _numbered(answers, shared, alike, discrete)
    if len(chosen & shared) < 0.6 * len(shared):
        chosen, between = _side_by_side(answers, shared, alike, kind)
        possible = between if 2 * len(chosen) >= len(discrete) else set(answers)
    elif len(shared) == len(kinds):  # nothing else says that the file holds more than items
        if odd := [name for name in kinds if name not in chosen and name[:1].isalpha()]:
            problem = f"the items include {listing(odd, 5)}; if they should not, name them with "
            warnings.warn(InputWarning("items", problem, Argument("items")), stacklevel=4)
        chosen |= shared
    if odd := [name for name in kinds if name in possible and name not in chosen]:
        problem = f"the columns do not share one coding (see {listing(odd, 5)}); name the items"
        likeliest = Argument("items", _spec(header, chosen))
        raise InputError("items", problem, ", probably with ", likeliest)
    return [name for name in answers if name in chosen]


def _markings(cells: Mapping[str, Sequence[str]], kinds: Mapping[str, str]) -> list[str]:
    """The key, points and feedback that a quiz puts after each answer, and that follow from it."""
    after: dict[str, list[str]] = {}
    answers: Sequence[str] = ()
    for name, column in cells.items():
        pairs = set(zip(answers, column, strict=False))
        if answers and len(pairs) == len(set(answers)) and set(column) != set(answers):
            after[next(reversed(after))].append(name)
        elif kinds.get(name) not in (None, "measure"):
            after[name], answers = [], column
        else:
            answers = ()
    varied = {name for name, column in cells.items() if len(set(column)) > 1}
    is_quiz = sum(not varied.isdisjoint(names) for names in after.values()) >= max(
        3, len(after) / 2
    )
    return [name for names in after.values() for name in names] if is_quiz else []


def _numbered(columns: Iterable[str], shared: Names, alike: Names, discrete: Names) -> Split:
    """The series such as `q1`, `q2`, ... that have the coding, and others that might be items.

    A year of study can share the items' coding, and a true-false item lack it: names tell.
    """
    series: dict[str, list[str]] = defaultdict(list)
    for name in columns:
        if stem := re.match(r"\D*\d+([._-]\d+)?", name):
            series[re.sub(r"\d+", "#", stem[0])].append(name)
    chosen, possible, few = Names(), Names(), 1 if len(shared) < 20 else 2
    for names in series.values():
        if len(shared.intersection(names)) > max(few, len(alike.intersection(names)) / 3):
            chosen |= alike.intersection(names)
            possible |= discrete & _span(names, alike)
    for names in series.values():
        if len(others := discrete.intersection(names) - chosen) > max(2, len(chosen) / 3):
            possible |= others
    return chosen, possible


def _span(names: list[str], ends: Names) -> Names:
    """From the first of `ends` to the last."""
    inside = np.flatnonzero([name in ends for name in names])
    return set(names[inside[0] : inside[-1] + 1])


def _side_by_side(answers: Mapping[str, Tally], shared: Names, alike: Names, kind: str) -> Split:
    """The columns with the coding, or part of it, and all from the first of them to the last."""
    run = _span(list(answers), shared)
    seen = {value for name in shared for value in answers[name]}
    return shared | {n for n in run & alike if kind == "words" or seen >= set(answers[n])}, run


def _tally(column: Sequence[str], blank: list[Label], order: list[Label]) -> Tally:
    meaning: dict[Label, Label] = {fold(word): rank for rank, word in enumerate(order, 1)}
    meaning |= dict.fromkeys(map(fold, [*blank, *NOT_AVAILABLE]), "")
    answers = Counter[Label]()
    for cell, count in Counter(column).items():
        value = option(cell, ",")
        answers[meaning.get(fold(value), value)] += count
    del answers[""]
    return answers


def _coding(answers: Tally) -> str | None:
    """By most of the values in common use, so that a stray code does not hide an item."""
    codings, most = Counter[str](), answers.total() // 10 + 1
    for value, uses in answers.items():
        count = min(uses, most)
        if isinstance(value, str):
            codings["letters" if len(value) == 1 or letter_set(value) else "words"] += count
        else:
            codings["ratings" if -5 <= value <= 10 else "measure"] += count
    return max(codings, key=codings.__getitem__, default=None)


def _kind(answers: Tally) -> str | None:
    """None for what is no item: a constant, names, dates, comments, row numbers and `3 / 5`."""
    coding, people = _coding(answers), answers.total()
    numbers = sorted(value for value in answers if not isinstance(value, str))
    if len(answers) < 2 or (coding == "words" and len(answers) > max(6, min(30, people / 2))):
        return None
    if all(re.fullmatch(r"[\d.,]+ / \d+", str(value)) for value in answers):
        return None if len({str(value).split()[-1] for value in answers}) == 1 else coding
    if people > 5 and len(numbers) == people and set(np.diff(numbers)) == {1}:
        return None
    is_fine = len(numbers) > 12 and 2 * sum(answers[v] for v in numbers if v % 1) > people
    return "measure" if is_fine else coding


def _sharing(columns: Mapping[str, Tally], kind: str) -> Names:
    """The columns that share most of their options, or of their range, with the rest."""
    if kind == "words":
        uses = Counter(fold(value) for answers in columns.values() for value in answers)
        shared = {n for n in columns if mean(uses[fold(v)] > 1 for v in columns[n]) > 0.5}
        return shared if 2 * len(shared) >= len(columns) else set(columns)  # as on a quiz
    ends = {}
    for name, answers in columns.items():
        letters = {ord(c) for value in answers for c in letter_set(value) or str(value)[:1]}
        points = letters if kind == "letters" else {v for v in answers if not isinstance(v, str)}
        # A point with no neighbour may be a code for no answer.
        points = {p for p in points if {p - 1, p + 1} & points or kind == "measure"} or points
        ends[name] = min(points), max(points)
    low, high = (median_low(end) for end in zip(*ends.values(), strict=True))
    return {
        name
        for name, (first, last) in ends.items()
        if 2 * (min(last, high) - max(first, low) + 1) > max(last, high) - min(first, low) + 1
    } or set(columns)


def _spec(header: list[str], chosen: Names) -> str:
    """A short `--items` value that picks just the chosen columns."""
    stem = mode(re.split(r"\d", name)[0] for name in header if name in chosen)
    for pattern in f"{stem}*", f"{stem}[0-9]*":
        if {n for n in header if fnmatchcase(n, pattern)} == chosen and stem.isidentifier():
            return pattern
    runs = [list(run) for inside, run in groupby(header, chosen.__contains__) if inside]
    parts = [run[0] if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in runs]
    return ",".join('"' + p.replace('"', '""') + '"' if "," in p else p for p in parts)
