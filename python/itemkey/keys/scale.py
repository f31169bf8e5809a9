"""Scoring one scale. A score, or its refusal, depends on the key and that person's row alone."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import show
from ..data.checks.blanks import find_booklets
from ..data.division import Congeneric, Division, Labels, declared_testlets
from ..data.points import check_no_blank_is_a_mark
from ..data.scales import Range
from ..errors import Finding, InputWarning
from ..inputs.labels import Label
from ..inputs.spelling import places_among
from ..inputs.table import Table
from .layout import KeyLayout, Located
from .norms import Scored, complete_sheets_error, find_group_norms, find_norms
from .prorating import Floats, Prorating
from .rules import Linear, Rule, Weighted, as_numbers

Found = TypeVar("Found")
Sheet = tuple[NDArray[Any], list[float], list[int]]
"""The values, their blank codes, and each item's column."""


class Aligned(NamedTuple):
    """A key and some responses in the same coding, as the core scores them."""

    key: _core.Key
    table: Table
    sheet: Sheet

    def run(self, method: Callable[..., Found], *arguments: object) -> Found:
        """Call a method of the core's key, and name any response that it refuses."""
        try:
            return method(self.key, *self.sheet, *arguments)
        except _core.ResponseError as error:
            raise self.table.explained(error) from None


class ScaleFigures(NamedTuple):
    split_half: float
    alpha: float
    sem: float
    omega: float
    testlets: list[list[int]]
    """The places of each one's items."""


def restated(
    table: Table, columns: list[int], rules: Sequence[Rule], ranges: Mapping[int, Range]
) -> Aligned:
    """Rules in the coding of a table, whose columns of words hold places among their labels."""
    pairs = list(zip(columns, rules, strict=True))
    numeric = (column for column, rule in pairs if isinstance(rule, Linear) or rule.takes_numbers)
    table = table.as_numbers(numeric)

    def plain(column: int, rule: Rule) -> Any:
        if isinstance(rule, Linear):
            return rule
        if column not in table.labels:
            return as_numbers(rule.options), rule.weights, rule.blank
        matches = enumerate(places_among(rule.options, table.labels[column]), 1)
        weights = {place: rule.weights[match] for place, match in matches if match is not None}
        return list(weights), list(weights.values()), rule.blank

    key = _core.Key([plain(*pair) for pair in pairs])
    return Aligned(key.within(dict(ranges)), table, (table.values, table.blanks, columns))


@dataclass
class ScaleKey:
    """One scale of a key: its rules, which the core holds, and its layout."""

    core: _core.Key
    layout: KeyLayout
    options: Sequence[Sequence[Label]] | Mapping[int, Sequence[Label]] = ()
    """The core knows options as numbers, so this keeps the labels, by each item's column."""

    @classmethod
    def from_rules(cls, rules: Sequence[Rule], layout: KeyLayout) -> Self:
        plain: list[Any] = []
        options = {}
        for column, rule in zip(layout.columns, rules, strict=True):
            if isinstance(rule, Weighted):
                plain.append((as_numbers(rule.options), rule.weights, rule.blank))
                options[column] = rule.options
            else:
                plain.append(rule)
        return cls(_core.Key(plain), layout, options)

    @property
    def rules(self) -> list[Rule]:
        rules: list[Rule] = []
        for column, plain in zip(self.layout.columns, self.core.rules(), strict=True):
            if len(plain) == 4:
                rules.append(Linear(*plain))
            else:
                _, weights, blank = plain
                rules.append(Weighted(tuple(self.options[column]), tuple(weights), blank))
        return rules

    @cached_property
    def marks(self) -> dict[int, float]:
        """By place, the most points that each of an exam's hand-marked items can have."""
        rules = enumerate(self.rules if self.layout.keyed else ())
        return {at: rule.scale[1] for at, rule in rules if isinstance(rule, Linear) and rule.scale}

    def with_blank(self, blank: object) -> Self:
        layout = self.layout.with_blank(blank)
        self._check_marks(layout.blank, layout.more_blank, range(len(layout.items)))
        return replace(self, layout=layout)

    def _check_marks(
        self, shared: Sequence[Label], more: Mapping[int, Sequence[Label]], columns: Sequence[int]
    ) -> None:
        """That no new blank code could be a mark. `more` has codes by the items' `columns`."""
        for place, points in self.marks.items():
            known = *self.layout.blank, *self.layout.more_blank.get(place, ())
            codes = [code for code in (*shared, *more.get(columns[place], ())) if code not in known]
            check_no_blank_is_a_mark(self.layout.items[place], points, codes)

    def take(self, places: Sequence[int]) -> Self:
        """The key of only the items at these places."""
        rules = self.rules
        return self.from_rules([rules[place] for place in places], self.layout.take(places))

    def align(self, located: Located, check: bool = True) -> Aligned:
        """Without `check`, even a usual blank code is scored where a range is open."""
        if located.data is not None:
            declared = located.data.cells.declared
            self._check_marks(declared.blank, declared.more_blank, located.columns)
        table = self.layout.find_items(located)
        ranges = self.layout.ranges
        if ranges and (not check or "check" in located.vouched):
            ranges = {place: accepted.unchecked() for place, accepted in ranges.items()}
        if table.labels:
            rules = self.rules
            if not self.layout.keyed:  # On an exam, a blank is a wrong answer, so must be declared.
                pairs = zip(located.columns, rules, strict=True)
                options = {at: rule.options for at, rule in pairs if isinstance(rule, Weighted)}
                table = table.without_missing(options)
            return restated(table, located.columns, rules, ranges)
        key = self.core.within(dict(ranges)) if ranges else self.core
        return Aligned(key, table, (table.values, table.blanks, located.columns))

    def score(self, located: Located, fill: bool, check: bool = True, name: str = "") -> Scored:
        """With `fill`, everyone has a score, however few items they answered."""
        layout = self.layout
        aligned = self.align(located, check)
        n_items = len(located.columns)
        scores, answered, n_silent = aligned.run(_core.Key.totals)
        shown = sem = missed = None
        if layout.design:
            shown = layout.shown(located, aligned.table)
            forms = _core.Forms(shown)
            scores, sem = forms.equate(aligned.key, layout.links, [True] * n_items, scores)
        elif layout.prorated:
            missed = self._prorating.apply(scores, self._blank_sizes(aligned, answered), answered)
        scored = Scored(
            scores,
            answered,
            aligned.table,
            n_items,
            layout.keyed,
            shown,
            sem,
            missed,
            layout.min_answered,
        )
        least = layout.min_answered * n_items
        if not fill and (n_silent or (least and answered.min() < least)):
            _withhold(scored, name)
        if layout.equating:
            return scored._replace(scores=layout.equating.convert(scores), raw=scores)
        return scored

    def booklets(self, located: Located, scored: Scored) -> Iterator[Finding]:
        """What a group's blanks show that no one person's can, and so no score depends on."""
        is_vouched = "blanks_are_omits" in located.vouched
        if self.layout.keyed and not (self.layout.blanks_are_omits or is_vouched):
            yield from find_booklets(scored.table, scored.answered, located.columns, scored.shown)

    def score_group(self, located: Located, check: bool, blanks_are_omits: bool) -> Scored:
        """For a figure about all of these people, which booklets would spoil."""
        scored = self.score(located, True, check)
        if not blanks_are_omits:
            for finding in self.booklets(located, scored):
                raise finding
        return scored

    def item_scores(self, located: Located, check: bool = True) -> pd.DataFrame:
        aligned = self.align(located, check)
        table = aligned.table
        per_blank = None
        sizes = []
        if self.layout.prorated:
            per_blank = self._prorated_share(aligned)
            sizes = self._prorating.sizes.tolist()
        scores = np.empty((table.n_people, len(located.columns)), order="F")
        aligned.run(_core.Key.item_scores, per_blank, sizes, scores.T)
        if self.layout.design:
            scores[~self.layout.shown(located, table)] = np.nan
        return pd.DataFrame(scores, table.index, pd.Index([*self.layout.items]), copy=False)

    def subscorer(self, located: Located) -> Callable[[Sequence[int]], Floats]:
        """A function that gives everyone's raw score on the items at some places. With forms it is
        on the common scale, and NaN for someone who was shown none of them."""
        scores = self.item_scores(located, False).to_numpy()
        if not self.layout.design:
            return lambda places: scores[:, list(places)].sum(axis=1)
        shown = np.ascontiguousarray(~np.isnan(scores))
        scores = np.where(shown, scores, [rule.blank for rule in self.rules])
        forms = _core.Forms(shown)

        def on_common_scale(places: Sequence[int]) -> Floats:
            counted = np.isin(range(shown.shape[1]), places)
            totals = scores[:, counted].sum(axis=1)
            totals = forms.equate(self.core, self.layout.links, counted.tolist(), totals)[0]
            return np.where(shown[:, counted].any(axis=1), totals, np.nan)

        return on_common_scale

    def with_norms(
        self, located: Located, check: bool, blanks_are_omits: bool, by: str | None
    ) -> Self:
        scored = self.score_group(located, check, blanks_are_omits)
        used = scored.counted
        sem = self.sem(located, used) if scored.sem is None and used.any() else math.nan
        norms = find_norms(scored.scores[used], sem)
        by_group = None
        if by is not None:
            places, names = located.groups(by)
            by_group = find_group_norms(scored.scores[used], sem, by, places[used], names)
        return replace(self, layout=replace(self.layout, norms=norms, group_norms=by_group))

    def mean_filled(self, located: Located) -> Self:
        """With each blank counting as its item's mean among these people, as item figures need."""
        found = self.align(located, False).run(_core.Key.mean_filled).rules()
        filled: list[Rule] = []
        for rule, plain in zip(self.rules, found, strict=True):
            mean = plain[2]  # A line's fill, or the weight of a blank among options.
            filled.append(
                rule._replace(fill=mean) if isinstance(rule, Linear) else rule._replace(blank=mean)
            )
        return self.from_rules(filled, replace(self.layout, prorated=False))

    def reliability(
        self,
        located: Located,
        used: NDArray[np.bool_],
        division: Division,
        answered: NDArray[np.uint32] | None = None,
    ) -> ScaleFigures:
        """Among those `used`. Giving how many items each person `answered` spares a pass."""
        aligned = self.align(located, False)
        if self.layout.prorated:
            aligned = aligned._replace(key=aligned.run(_core.Key.mean_filled))
        found = aligned.run(_core.Key.reliability, used, division)
        sem = found.sem
        if self.marks and not found.testlets:
            sem = aligned.run(_core.Key.reliability, used, Congeneric((), (), ())).sem
        if not self.layout.keyed and sem > 0:
            if answered is None:
                _, answered, _ = aligned.run(_core.Key.totals)
            sem = complete_sheets_error(sem, found.variance, answered[used], len(located.columns))
        if self.layout.equating:
            sem *= self.layout.equating.slope
        return ScaleFigures(found.split_half, found.alpha, sem, found.omega, found.testlets)

    def sem(self, located: Located, used: NDArray[np.bool_]) -> float:
        """The standard error of measurement, which keeps any testlets whole."""
        return self.reliability(located, used, Division((), (), self.testlets(located))).sem

    def testlets(self, located: Located) -> Labels | None:
        """The key's, or else a dataset's. None leaves them to be found, as only an exam's are."""
        labels = self.layout.testlets
        if labels is None and located.data is not None:
            labels = declared_testlets(located.data, located.columns)
        is_searched = self.layout.keyed and not self.layout.design
        return labels or (None if is_searched else [None] * len(located.columns))

    @cached_property
    def _prorating(self) -> Prorating:
        return Prorating.of(self.rules, self.layout.by_range)

    def _prorated_share(self, aligned: Aligned) -> Floats:
        """What prorating adds to each person's total, for each unit of their blanks' size."""
        sums, answered, _ = aligned.run(_core.Key.totals)
        blanks = self._blank_sizes(aligned, answered)
        totals = sums.copy()
        self._prorating.apply(totals, blanks.copy(), answered)
        return (totals - sums) / np.where(blanks > 0, blanks, 1)

    def _blank_sizes(self, aligned: Aligned, answered: NDArray[np.uint32]) -> Floats:
        """How much of a prorated scale each person left blank."""
        size = self._prorating.common_size
        if size is None:
            return aligned.run(_core.Key.blank_sizes, self._prorating.sizes.tolist())
        blanks: Floats = (len(self.layout.items) - answered).astype(float)
        blanks *= size
        return blanks


def _withhold(scored: Scored, name: str) -> None:
    """Makes NaN the score of anyone who answered too little, and says so."""
    unscored = ~scored.has_score
    if not unscored.any():
        return
    scored.scores[unscored] = np.nan
    how_many = f"under {scored.min_answered:.0%}" if scored.answered[unscored].any() else "none"
    items = f"the items of {show(name)}" if name else "the key's items"
    first = scored.table.person(int(unscored.argmax()))
    message = f"{unscored.sum()} answered {how_many} of {items}, and score NaN"
    warnings.warn(InputWarning("unscored", f"{message}; the first is {first}"), stacklevel=5)
