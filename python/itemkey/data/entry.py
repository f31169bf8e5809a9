"""One item's row in a codebook, and how a table spells it."""

import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from .._arguments import checked_scale, choice, show
from .._key_tables import SIGNS
from ..errors import InputError
from ..inputs.labels import Label, fold, from_cell, label, to_cell
from ..inputs.spelling import places_among
from ..inputs.text import option

Scale = tuple[float, float]

KINDS = ("rating", "choice", "number")
COLUMNS = (
    "item",
    "kind",
    "options",
    "blank",
    "answers",
    "direction",
    "content",
    "testlet",
    "wording",
    "points",
    "withdrawn",
)
YES = ("yes", "y", "true", "x", 1)
NO = ("no", "n", "false", 0, None)
TOTALS = ("total", "totals", "sum")
"""A row of this name adds up the other rows' points, and is no item that is marked by hand."""

_END = r"([+-]?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_END}\s*(?:to|\.\.|[-:\u2013])\s*{_END}(\s*\+|\s+or more)?")


@dataclass(frozen=True, slots=True)
class Entry:
    """What a `Codebook` knows of one item. Whatever is None or empty is not known.

    Attributes
    ----------
    kind : str or None
        A "rating" has ordered options, a "choice" unordered ones, and a "number" none.
    scale : (float, float) or None
        The lowest and highest valid number.
    options : tuple of numbers or str
        The valid responses, in any order that they have, where `scale` does not give them.
    blank : tuple of numbers or str
        The codes that mean no answer.
    answers : tuple of numbers or str
        The right answers.
    direction : int or None
        -1 for an item that is worded the other way round, and otherwise 1.
    content : str or None
        The item's content area, or topic.
    wording : str or None
        The question, as people read it.
    open_ended : bool
        Whether numbers above the `scale` are valid too, as they are for a count.
    testlet : str or None
        The name of the question that the item is a part of.
    points : float or None
        What an exam's item is worth, if not 1. Without a right answer, it is marked by hand.
    withdrawn : bool
        Whether everyone gets the item's points, whatever they answered.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> entry = ik.Codebook.infer(exam.X, answers=exam.answers, blank=0)[0]
    >>> entry.kind, entry.options, entry.answers
    ('choice', (1, 2, 3, 4), (4,))
    """

    kind: str | None = None
    scale: Scale | None = None
    options: tuple[Label, ...] = ()
    blank: tuple[Label, ...] = ()
    answers: tuple[Label, ...] = ()
    direction: int | None = None
    content: str | None = None
    wording: str | None = None
    open_ended: bool = False
    testlet: str | None = None
    points: float | None = None
    withdrawn: bool = False

    def allows(self, response: Label) -> bool:
        if self.options or not self.scale or isinstance(response, str):
            return places_among(self.options, [response]) != [None]
        return self.scale[0] <= response and (self.open_ended or response <= self.scale[1])

    def cells(self) -> list[object]:
        """The row under `COLUMNS`, after the item."""
        options = to_cell(self.options)
        if self.scale and not options:
            options = " to ".join(map(show, self.scale))
            if self.open_ended:
                options += " or more"
        lists = options, to_cell(self.blank), to_cell(self.answers)
        worth = label(self.points), "yes" if self.withdrawn else None
        return [self.kind, *lists, self.direction, self.content, self.testlet, self.wording, *worth]


def read_entry(item: Hashable, row: Mapping[str, object]) -> Entry:
    """From a row that `Entry.cells` wrote, or that someone typed."""
    of = f"of item {show(item)}"
    kind = as_text(row.get("kind"))
    kind = kind and choice(f"the kind {of}", kind.casefold(), KINDS)
    options, scale, is_open = _valid_responses(of, row.get("options"))
    answers = from_cell(row.get("answers"))
    if answers and kind not in (None, "choice"):
        raise _mistake(item, f"item {show(item)} has a right answer, so its kind must be 'choice'")
    direction = label(row.get("direction"))
    if direction is not None and direction not in SIGNS:
        raise _mistake(item, f"the direction {of} must be 1 or -1, not {show(direction)}")
    withdrawn = fold(label(row.get("withdrawn")))
    if withdrawn not in YES + NO:
        raise _mistake(item, f"'withdrawn' {of} must be yes or no, not {show(withdrawn)}")
    is_total = fold(str(item)) in TOTALS and not (kind or answers)
    return Entry(
        kind=kind,
        scale=scale,
        options=options,
        blank=tuple(from_cell(row.get("blank"), commas=True)),
        answers=tuple(answers),
        direction=SIGNS.get(direction),
        content=as_text(row.get("content")),
        wording=as_text(row.get("wording")),
        open_ended=is_open,
        testlet=as_text(row.get("testlet")),
        points=None if is_total else _points(item, row.get("points")),
        withdrawn=withdrawn in YES,
    )


def _valid_responses(of: str, cell: object) -> tuple[tuple[Label, ...], Scale | None, bool]:
    """The options that a cell lists, or else its scale and whether that is open at the top."""
    options = from_cell(cell, commas=True)
    ends = _RANGE.fullmatch(str(options[0])) if len(options) == 1 else None
    if ends is None:
        return tuple(options), None, False
    return (), checked_scale(f"the options {of}", [float(ends[1]), float(ends[2])]), bool(ends[3])


def _points(item: Hashable, cell: object) -> float | None:
    points = label(cell)
    if points is None:
        return None
    if isinstance(points, str):
        points = option(points, ",")
    if isinstance(points, str) or not 0 <= points < math.inf:
        problem = f"must be a number, 0 or more, not {show(points)}"
        raise _mistake(item, f"the points of item {show(item)} {problem}")
    return float(points)


def _mistake(item: Hashable, problem: str) -> InputError:
    return InputError("codebook", problem, item=item)


def as_text(cell: object) -> str | None:
    """A name, which may have been read as a number; None for a blank."""
    found = label(cell)
    return None if found is None else str(found)
