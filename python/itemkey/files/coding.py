"""How a column is coded, as far as is needed to tell items from other columns."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from .._arguments import listing, show
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from ..inputs.text import letter_set, option

FEW_PEOPLE = 9
"""So few leave too many options unused for one column's to be compared with another's."""

RATINGS = -5, 10
"""The lowest and highest points of the rating scales in use."""

MOST_POINTS = 12
"""Fractions with more values than this are measures, such as a mean, and not partial credit."""

MOST_WORDS = 30
"""A column with more different texts holds names, dates or comments."""

ALIKE = 0.5
"""The overlap of two codings above which they may be one: 1 to 3 with 1 to 5, but not 1 to 2."""

CLOSE = 0.75
"""The overlap that a missed end of the scale explains: 1 to 3 with 1 to 4."""

LONGEST_RUN = 5
"""More whole numbers in a row than this, each used once, are the rows' own numbers."""

Kind = Literal["ratings", "measures", "letters", "words"]
Tally = Counter[Label]


class Coding(NamedTuple):
    """A range of numbers or a set of options; among few people, only a kind."""

    kind: Kind
    ends: tuple[float, float] | None = None
    options: frozenset[str] = frozenset()

    @property
    def size(self) -> float:
        return self.ends[1] - self.ends[0] + 1 if self.ends else len(self.options)

    @property
    def is_distinctive(self) -> bool:
        """Whether columns seldom share it by chance, as they do yes and no, or a range of ages."""
        return self.kind != "measures" and self.size != 2

    def is_like(self, other: "Coding") -> bool:
        return self.kind == other.kind and self._overlap(other) > ALIKE

    def is_close(self, other: "Coding") -> bool:
        # The range of a measure varies far more between samples than that of a rating.
        return self.is_like(other) and (self.kind == "measures" or self._overlap(other) >= CLOSE)

    def is_within(self, other: "Coding") -> bool:
        if self.kind == other.kind == "ratings" and self.ends and other.ends:
            return other.ends[0] <= self.ends[0] and self.ends[1] <= other.ends[1]
        return False

    def fits(self, other: "Coding") -> bool:
        """As a true-false item does among others, but an age does not among ratings."""
        return self.kind == other.kind or self._overlap(other) > ALIKE

    def _overlap(self, other: "Coding") -> float:
        if self.ends and other.ends:
            shared = min(self.ends[1], other.ends[1]) - max(self.ends[0], other.ends[0]) + 1
            return shared / (self.size + other.size - shared)
        if self.options and other.options:
            return len(self.options & other.options) / min(self.size, other.size)
        return float(self == other)

    def __str__(self) -> str:
        if self.ends:
            return f"numbers from {show(self.ends[0])} to {show(self.ends[1])}"
        return (
            f"{self.kind} like {listing(sorted(self.options)[:2])}" if self.options else self.kind
        )


def typical(codings: Collection[Coding]) -> Coding:
    """The one of middling size, among those of the commonest kind."""
    [(kind, _)] = Counter(coding.kind for coding in codings).most_common(1)
    alike = sorted((c for c in codings if c.kind == kind), key=lambda coding: coding.size)
    return alike[len(alike) // 2]


def count_answers(column: Sequence[str], blank: list[Label], order: list[Label]) -> Tally:
    """How often each answer was given, with ranks in place of the words in `order`."""
    meaning: dict[Label, Label] = {fold(word): rank for rank, word in enumerate(order, 1)}
    meaning |= dict.fromkeys(map(fold, [*blank, *NOT_AVAILABLE]), "")
    answers = Tally()
    for cell, count in Counter(column).items():
        value = option(cell, ",")
        if value in (math.inf, -math.inf):  # hundreds of digits
            value = cell
        answers[meaning.get(fold(value), value)] += count
    del answers[""]
    return answers


def coding_of(answers: Tally, n_people: int) -> Coding | None:
    """None for a constant, and for what holds no answers at all."""
    kind = kind_of(answers)
    if kind is None or len(answers) < 2 or _is_bookkeeping(answers, kind, n_people):
        return None
    if n_people <= FEW_PEOPLE:
        return Coding(kind)
    texts = [value for value in answers if isinstance(value, str)]
    if kind == "words":
        return Coding(kind, options=frozenset(text.casefold() for text in texts))
    if kind == "letters":
        letters = "".join(letter_set(text) or text[:1] for text in texts)
        return Coding(kind, options=frozenset(letters))
    points = {value for value in answers if not isinstance(value, str)}
    if kind == "ratings":  # A point with no neighbour may be a code for no answer.
        points = {point for point in points if {point - 1, point + 1} & points} or points
    return Coding(kind, ends=(min(points), max(points)))


def kind_of(answers: Tally) -> Kind | None:
    """By a vote in which no value has over a tenth, so that a code for no answer cannot win."""
    most_votes = answers.total() // 10 + 1
    votes = Counter[Kind]()
    n_fractions = 0
    for value, uses in answers.items():
        kind: Kind
        if isinstance(value, str):
            kind = "letters" if len(value) == 1 or letter_set(value) else "words"
        else:
            kind = "ratings" if RATINGS[0] <= value <= RATINGS[1] else "measures"
            n_fractions += uses if value % 1 else 0
        votes[kind] += min(uses, most_votes)
    if len(answers) > MOST_POINTS and 2 * n_fractions > answers.total():
        return "measures"
    return max(votes, key=votes.__getitem__, default=None)


def _is_bookkeeping(answers: Tally, kind: Kind, n_people: int) -> bool:
    """Names, dates, comments, scores such as `3 / 5`, and row numbers."""
    if kind == "words":
        out_of = {re.sub(r"^[\d.,]+ (?=/ \d+$)", "", str(value)) for value in answers}
        is_free = n_people > FEW_PEOPLE and 2 * len(answers) > answers.total()
        return len(out_of) == 1 or is_free or len(answers) > MOST_WORDS
    numbers = sorted(value for value in answers if not isinstance(value, str))
    counts_up = bool(numbers) and numbers[-1] - numbers[0] + 1 == len(numbers) == answers.total()
    return counts_up and len(numbers) > LONGEST_RUN
