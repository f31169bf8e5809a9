"""Scoring one scale."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import show
from ..codebook.booklets import ENOUGH, check_booklets
from ..codebook.census import take_census
from ..codebook.strays import check_numbers
from ..inputs.labels import Label, identity
from ..inputs.table import Table
from .layout import Layout
from .norms import Scored, find_norms
from .rules import Linear, Rule, Weighted, as_numbers

IN_ESTIMATE = ContextVar("in_estimate", default=False)
"""Set while an estimate runs a pipeline, whose keys must then score even a wholly blank sheet."""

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


def restated(table: Table, columns: list[int], *keys: Sequence[Rule]) -> list[Aligned]:
    """Each list of rules in the coding of one sheet. A table with words holds codes for them."""
    values, blanks = table.values, table.blanks
    codes = {identity(response): code for code, response in enumerate(table.labels or ())}
    rated = {c for own in keys for c, r in zip(columns, own, strict=True) if isinstance(r, Linear)}
    if codes and rated:
        values, blanks = table.numbers(filter(rated.__contains__, columns)), []

    def plain(rule: Rule, column: int) -> Any:
        if isinstance(rule, Linear):
            return rule
        if column in rated or not codes:
            return as_numbers(rule.options), *rule[1:]
        return [codes.get(identity(option), math.nan) for option in rule.options], *rule[1:]

    sheet = values, blanks, columns
    return [Aligned(_core.Key([*map(plain, own, columns)]), table, sheet) for own in keys]


@dataclass
class ScaleKey:
    core: _core.Key
    layout: Layout
    options: Sequence[Sequence[Label]] | Mapping[int, Sequence[Label]] = ()
    """The core knows options as numbers, so this keeps the labels, by each item's column."""

    @classmethod
    def from_rules(cls, rules: Sequence[Rule], layout: Layout) -> Self:
        plain = [r if isinstance(r, Linear) else (as_numbers(r.options), *r[1:]) for r in rules]
        pairs = zip(layout.columns, rules, strict=True)
        options = {column: rule.options for column, rule in pairs if isinstance(rule, Weighted)}
        return cls(_core.Key(plain), layout, options)

    @property
    def rules(self) -> list[Rule]:
        return [
            Linear(*rule)
            if len(rule) == 4
            else Weighted(tuple(self.options[column]), tuple(rule[1]), rule[2])
            for column, rule in zip(self.layout.columns, self.core.rules(), strict=True)
        ]

    def align(self, X: Any) -> Aligned:
        table, columns = self.layout.find_items(X)
        if table.labels is None:
            return Aligned(self.core, table, (table.values, table.blanks, columns))
        return restated(table, columns, self.rules)[0]

    def score(
        self, X: Any, fill: bool, check: bool, blanks_are_omits: bool, name: str = ""
    ) -> Scored:
        """With `fill`, someone who answered nothing scores what the blanks are worth."""
        aligned, layout = self.align(X), self.layout
        key, table, (_, _, columns) = aligned
        scores, answered, n_silent = aligned.run(_core.Key.totals)
        shown = sem = None
        if layout.design:
            shown = layout.shown(X, table, columns)
            scores, sem = _core.Forms(shown).equate(
                key, layout.links, [True] * len(columns), scores
            )
        elif layout.prorated:
            missed = (len(columns) - answered) / answered.clip(1)
            scores += (scores - self._blank_worth.sum()) * missed
        # What no single response shows, and so the rules cannot refuse.
        if len(scores) >= ENOUGH and not IN_ESTIMATE.get():
            if layout.keyed and not blanks_are_omits:
                check_booklets(table, answered, columns, shown)
            if check and (measures := [columns[place] for place in self._continuous]):
                own = table if len(measures) == table.n_items else table.take(measures)
                check_numbers(take_census(own, [], None), (), ())
        if n_silent and not (fill or IN_ESTIMATE.get()):
            unscored = answered == 0
            if layout.keyed:
                unscored &= shown is not None and ~shown.any(axis=1)
            if unscored.any():
                scores[unscored], first = np.nan, table.person(int(unscored.argmax()))
                items = f"the items of {show(name)}" if name else "the key's items"
                message = f"{unscored.sum()} answered none of {items}, and score NaN"
                warnings.warn(f"{message}; the first is {first}", stacklevel=4)
        return Scored(scores, answered, table, len(columns), layout.keyed, shown, sem)

    def item_scores(self, X: Any) -> pd.DataFrame:
        aligned, extra = self.align(X), None
        _, table, (_, _, columns) = aligned
        if self.layout.prorated:
            totals, answered, _ = aligned.run(_core.Key.totals)
            extra = (totals - self._blank_worth.sum()) / answered.clip(1)
        scores = np.empty((table.n_people, len(columns)), order="F")
        aligned.run(_core.Key.item_scores, extra, scores.T)
        if self.layout.design:
            scores[~self.layout.shown(X, table, columns)] = np.nan
        return pd.DataFrame(scores, table.index, pd.Index([*self.layout.items]), copy=False)

    def with_norms(self, X: Any, check: bool, blanks_are_omits: bool) -> Self:
        scored = self.score(X, True, check, blanks_are_omits)
        used, sem = scored.issued & (scored.answered > 0), math.nan
        if scored.sem is None and used.any():
            sem = self.reliability(X, used, [0] * scored.n_items)[2]
        norms = find_norms(scored.scores[used], sem)
        return replace(self, layout=replace(self.layout, norms=norms))

    def mean_filled(self, X: Any) -> Self:
        """With each blank counting as its item's mean in `X`, as figures of items need."""
        rules, (table, columns) = self.rules, self.layout.find_items(X)
        rating = Linear(1, 0, 0, None)
        summed = [rating if isinstance(r, Linear) else r._replace(blank=0) for r in rules]
        means = restated(table, columns, summed)[0].run(_core.Key.means)
        filled = [
            Linear(*rule[:2], mean, rule.scale)
            if isinstance(rule, Linear)
            else rule._replace(blank=mean)
            for rule, mean in zip(rules, means, strict=True)
        ]
        return self.from_rules(filled, replace(self.layout, prorated=False))

    def reliability(
        self, X: Any, used: NDArray[np.bool_], halves: list[int]
    ) -> tuple[float, float, float]:
        """Split-half, alpha and the standard error, among the people who are `used`."""
        own = self.mean_filled(X) if self.layout.prorated else self
        return own.align(X).run(_core.Key.reliability, used, halves)

    @cached_property
    def _blank_worth(self) -> NDArray[np.float64]:
        return np.array([rule.blank for rule in self.rules])

    @cached_property
    def _continuous(self) -> list[int]:
        """The places of the continuous predictors."""
        return [place for place, rule in enumerate(self.core.rules()) if rule[-1] is None]
