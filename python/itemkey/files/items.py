"""Find the items among a file's other columns, or ask which they are.

Columns fall into sets by their names and their coding. The likeliest set is taken only if no other
is plausible and none of its columns is in doubt. Otherwise the error lists what could be meant.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

import pandas as pd

from .._arguments import counted, listing
from ..errors import Argument, InputError, InputWarning
from ..inputs.labels import Label
from ..inputs.text import NUMBER
from .coding import FEW_PEOPLE, Coding, Kind, coding_of, count_answers, kind_of, typical
from .columns import one_column, pattern_for

SAMPLE = 2000
"""People, who are enough to show how a column is coded."""

SMALL = 100
"""People, among fewer of whom an item often leaves several of its options unused."""

LEAST_SET = 3
"""Columns. Two are often numbered or coded alike without being items, as two parents' ages are."""

SURE_SET = 5
"""Columns with the very same options, which may be the items however many others there are."""

WEAK = 1 / 3
"""What a column counts for if it has no number, and is coded as facts about people often are."""

MOST = 0.75
"""The share of a series' numbers that a suffix must have to be a series itself."""

MOST_RIVALS = 4
"""Sets that a question lists beside the likeliest."""

_SEX = (0, 1), (1, 2)
_NUMBERED = re.compile(
    r"(?!column \d+$)"  # our own name for a column that had none
    r"(?!\S+ \d+ ?[^\W\d_])"  # a number in a sentence: "Walks 3 miles"
    r"(?P<code>[^\d\s]* ?\d+([^\d\s]*\d+)*)(?P<suffix>.*)"
)

ByColumn = Mapping[str, list[Label]]
Cells = Mapping[str, Sequence[str]]


class Series(NamedTuple):
    """What numbered names share: `Q#` and `_time`, for `Q1_time` and `Q2_time`."""

    stem: str
    suffix: str


@dataclass
class ColumnSet:
    """Columns that may be the items, in the file's order."""

    codings: dict[str, Coding]
    is_numbered: bool = False
    shares_options: bool = True
    is_copy: bool = False

    @cached_property
    def usual(self) -> Coding:
        return typical(self.codings.values())

    @property
    def evidence(self) -> float:
        is_strong = self.is_numbered or (self.shares_options and self.usual.is_distinctive)
        return len(self.codings) * (1 if is_strong else WEAK)

    @property
    def is_like_items(self) -> bool:
        return self.evidence >= LEAST_SET and self.shares_options and self.usual.is_distinctive

    def rivals(self, best: "ColumnSet") -> bool:
        scales = Counter(coding for coding in self.codings.values() if coding.size % 1 == 0)
        n_identical = max(scales.values(), default=0)
        is_large = self.evidence >= max(LEAST_SET, WEAK * best.evidence)
        return self.is_copy or is_large or n_identical >= SURE_SET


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
    InputError
        If more than one set of columns could be the items. The message lists them, likeliest
        first, each as a value for `items`.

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
    header: list[str], rows: list[list[str]], candidates: set[str], blank: ByColumn, order: ByColumn
) -> list[str]:
    """The items among the `candidates`, which are some of the columns in `header`."""
    if len(header) == 1 and not header[0].isidentifier():
        raise one_column(header[0])
    # Canvas heads the column after each question with its points, such as 1.0.
    points = {
        name
        for question, name in pairwise(header)
        if re.match(r"\d+: ", question) and NUMBER.fullmatch(name)
    }
    columns = zip(header, zip(*rows, strict=True), strict=False)
    cells = {name: column for name, column in columns if name in candidates and name not in points}
    tallies = {}
    codings = {}
    for name, column in cells.items():
        tallies[name] = count_answers(column, blank.get(name, []), order.get(name, []))
        coding = coding_of(tallies[name], len(rows))
        if coding:
            codings[name] = coding
    if not codings:
        raise InputError("items", "no column holds answers; name them with ", Argument("items"))

    marks, copies = _recodings(cells, codings) if len(rows) > FEW_PEOPLE else ([], set())
    for name in marks:
        del codings[name]
    series = _series([name for name in cells if name not in marks])
    sets = _sets(codings, series, copies, is_small=len(rows) < SMALL)

    kinds = sets[0].usual.kind, None
    constants = {name: kind_of(tally) for name, tally in tallies.items() if len(tally) < 2}
    constants = {name: kind for name, kind in constants.items() if kind in kinds}
    readings = dict.fromkeys(
        _with_constants(names, list(cells), constants, series) for names in _readings(sets, codings)
    )
    if len(readings) > 1:
        raise _question(header, readings, codings)
    [items] = readings
    return list(items)


def _readings(sets: list[ColumnSet], codings: Mapping[str, Coding]) -> list[list[str]]:
    """What the items might be, likeliest first. The lists are all one if there is no doubt."""
    best, *others = sets
    rivals = [other for other in others if other.rivals(best)]
    if not rivals and not best.is_numbered and _is_outnumbered(best, others):
        rivals = others
    # Dummies and timings often outnumber the items, so they come last in a question.
    best, *rivals = sorted([best, *rivals], key=lambda each: not each.is_like_items)
    read = _numbered_readings if best.is_numbered else _unnumbered_readings
    likeliest, *variants = read(best, codings)
    if rivals:
        listed = [list(rival.codings) for rival in rivals[:MOST_RIVALS] if len(rival.codings) > 1]
        together = [name for each in (best, *rivals) for name in each.codings]
        return [likeliest, *listed, *variants, together]

    # In a file that holds nothing but one coding, an odd name is no reason to stop.
    odd = [name for name in variants[-1] if name not in best.codings and name not in likeliest]
    if odd and best.is_numbered and all(c.is_close(best.usual) for c in codings.values()):
        problem = f"the items include {listing(odd, 5)}; if they should not, name them with "
        warnings.warn(InputWarning("items", problem, Argument("items")), stacklevel=5)
        return variants[-1:]
    return [likeliest, *variants]


def _recodings(cells: Cells, codings: Mapping[str, Coding]) -> tuple[list[str], set[str]]:
    """The columns that only restate earlier ones, as marks and as copies.

    Marks are the points and feedback that a quiz puts straight after each answer, and are no items.
    Copies stand apart under the same numbers, scored or reversed, and may be the items.
    """
    marks: dict[str, str] = {}
    copies: set[str] = set()
    first_numbered: dict[tuple[str, ...], str] = {}
    answer = None
    for name, coding in codings.items():
        number = tuple(digits.lstrip("0") for digits in re.findall(r"\d+", name))
        original = first_numbered.setdefault(number, name) if number else name
        if answer and _follows(cells[name], cells[answer]) and coding != codings[answer]:
            marks[name] = answer
            continue
        if original != name and _follows(cells[name], cells[original]):
            copies.add(name)
        answer = name
    # A few columns can follow from others by chance.
    n_answers = len(codings) - len(marks) - len(copies)
    is_quiz = len(set(marks.values())) >= max(LEAST_SET, n_answers / 2)
    has_copies = len(copies) >= max(LEAST_SET, n_answers / 4)
    return list(marks) if is_quiz else [], copies if has_copies else set()


def _follows(column: Sequence[str], source: Sequence[str]) -> bool:
    """Whether people who agree on `source`, as most do with someone, agree on `column` too."""
    n_values = len(set(source))
    return 2 * n_values <= len(source) and len(set(zip(source, column, strict=True))) == n_values


def _series(names: list[str]) -> dict[str, Series]:
    """The series of each numbered name.

    A suffix that most numbers have starts a series of its own, as the answers `Q1A` and their times
    `Q1E` do. Other suffixes do not: `q7r` is one of the `q#`, and so are the parts `q2a` and `q2b`.
    """
    by_stem: dict[str, list[re.Match[str]]] = defaultdict(list)
    for match in filter(None, map(_NUMBERED.fullmatch, names)):
        by_stem[re.sub(r"\d+", "#", match["code"])].append(match)
    series = {}
    for stem, matches in by_stem.items():
        n_numbers = len({match["code"] for match in matches})
        uses = Counter(match["suffix"] for match in matches)
        are_parts = {"a", "b"} <= {suffix.lstrip("._").lower() for suffix in uses}
        for match in matches:
            is_common = uses[match["suffix"]] >= max(LEAST_SET, MOST * n_numbers)
            is_apart = is_common and len(matches) > n_numbers and not are_parts
            series[match.string] = Series(stem, match["suffix"] if is_apart else "")
    return series


def _sets(
    codings: dict[str, Coding], series: Mapping[str, Series], copies: set[str], is_small: bool
) -> list[ColumnSet]:
    """Every column in one set, with the likeliest set first."""
    originals = {name: coding for name, coding in codings.items() if name not in copies}
    lengths = Counter(series[name] for name in originals if name in series)
    numbered: dict[Series, dict[str, Coding]] = defaultdict(dict)
    loose = {}
    for name, coding in originals.items():
        if name in series and lengths[series[name]] >= LEAST_SET:
            numbered[series[name]][name] = coding
        else:
            loose[name] = coding
    sets = [*_inventories(numbered, list(codings), is_small), *_blocks(loose, is_small)]
    sets.sort(key=lambda each: -each.evidence)
    if copies:
        copied = {name: coding for name, coding in codings.items() if name in copies}
        sets.append(ColumnSet(copied, is_numbered=True, is_copy=True))
    return sets


def _inventories(
    numbered: dict[Series, dict[str, Coding]], names: list[str], is_small: bool
) -> Iterator[ColumnSet]:
    """Series with one coding and one suffix are the scales of one inventory."""
    agree = Coding.is_like if is_small else Coding.is_close
    left = {key: typical(columns.values()) for key, columns in numbered.items()}
    while left:
        longest = max(left, key=lambda key: len(numbered[key]))
        scales = [k for k in left if k.suffix == longest.suffix and agree(left[k], left[longest])]
        members = {name: coding for key in scales for name, coding in numbered[key].items()}
        yield ColumnSet({n: members[n] for n in names if n in members}, is_numbered=True)
        left = {key: usual for key, usual in left.items() if key not in scales}


def _blocks(left: dict[str, Coding], is_small: bool) -> Iterator[ColumnSet]:
    """Columns without numbers, by their coding. Those whose words no other has come last."""
    unshared: dict[str, Coding] = {}
    while left:
        [(commonest, _)] = Counter(left.values()).most_common(1)
        alike = [name for name, coding in left.items() if coding.is_like(commonest)]
        if is_small:  # An item among the others may have used only one end of their scale.
            alike += [n for n in _between(list(left), alike) if left[n].is_within(commonest)]
        chosen = set(alike)
        members = {name: coding for name, coding in left.items() if name in chosen}
        left = {name: coding for name, coding in left.items() if name not in chosen}
        if len(members) == 1 and commonest.kind == "words":
            unshared |= members
        else:
            yield ColumnSet(members)
    if unshared:
        yield ColumnSet(unshared, shares_options=False)


def _numbered_readings(best: ColumnSet, codings: Mapping[str, Coding]) -> list[list[str]]:
    """The set, and whatever else it might be, likeliest first."""
    members = set(best.codings)
    usual = best.usual
    possible = []
    for run in _neighbours(best, codings, lambda coding: coding.is_close(usual)):
        if len(run) == 2 and all(name[-1].isdigit() for name in run):  # a scale of two items
            members.update(run)
        elif usual.is_distinctive or len(run) >= LEAST_SET:  # not just a column for sex
            possible += run
    names = [name for name in codings if name in members]
    fitting = [name for name in names if codings[name].fits(usual)]
    return [_between(names, fitting), fitting, names, names + possible]


def _unnumbered_readings(best: ColumnSet, codings: Mapping[str, Coding]) -> list[list[str]]:
    """With no numbers to go by, items must stand together, and end in columns like the rest."""
    members = [name for name in codings if name in best.codings]
    usual = best.usual
    together: set[str] = set()
    for pair in pairwise(codings):
        if all(name in best.codings for name in pair):
            together.update(pair)
    ends = [name for name in members if name in together and codings[name].is_close(usual)]
    core = _between(members, ends) if ends and best.shares_options else members
    # A neighbour may be an item that used only one end of the scale.
    runs = _neighbours(best, codings, lambda c: c.is_within(usual) and c.ends not in _SEX)
    possible = [name for run in runs for name in run]
    return [core, members, members + possible, _between(list(codings), members)]


def _neighbours(
    best: ColumnSet, codings: Mapping[str, Coding], is_alike: Callable[[Coding], bool]
) -> Iterator[list[str]]:
    """From each edge of the set outward, the columns that are alike."""
    runs = [list(run) for _, run in groupby(codings, best.codings.__contains__)]
    for before, after in pairwise(runs):
        outward = after if before[0] in best.codings else before[::-1]
        yield list(takewhile(lambda name: is_alike(codings[name]), outward))


def _between(names: list[str], ends: list[str]) -> list[str]:
    """From the first of `ends` to the last."""
    return names[names.index(ends[0]) : names.index(ends[-1]) + 1]


def _is_outnumbered(best: ColumnSet, others: list[ColumnSet]) -> bool:
    """In a table of all sorts of facts, some are coded alike by chance."""
    rest = [coding for other in others for coding in other.codings.values()]
    if best.usual.kind == "measures" or not best.shares_options:
        return len(rest) >= best.evidence
    n_measures = sum(coding.kind == "measures" for coding in rest)
    return len(rest) - n_measures + WEAK * n_measures >= len(best.codings)


def _with_constants(
    items: list[str],
    names: list[str],
    constants: Mapping[str, Kind | None],
    series: Mapping[str, Series],
) -> tuple[str, ...]:
    """Add the items that everybody answered alike, or in a series also those that nobody did."""
    chosen = set(items)
    uses = Counter(series[item] for item in items if item in series)
    if 2 * sum(n for n in uses.values() if n >= LEAST_SET) > len(items):
        chosen.update(name for name in constants if series.get(name) in uses)
    else:
        inside = _between(names, [name for name in names if name in chosen])
        chosen.update(name for name in inside if constants.get(name))
    return tuple(name for name in names if name in chosen)


def _question(
    header: list[str], readings: Iterable[Sequence[str]], codings: Mapping[str, Coding]
) -> InputError:
    parts: list[str | Argument] = []
    for names in readings:
        coded = {name: codings[name] for name in names if name in codings}
        usual = typical(coded.values())
        odd = [name for name, coding in coded.items() if not coding.fits(usual)]
        summary = f"{counted(len(names), 'column', 'columns')} of {usual}"
        if odd:
            summary += f", except {listing(odd, 2)}"
        parts += [", or ", Argument("items", pattern_for(header, names)), f" ({summary})"]
    return InputError("items", "it is not clear which columns are the items: give ", *parts[1:])
