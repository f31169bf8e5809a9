"""The responses to the items: packed once, with what each item turns out to be."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import show
from ..errors import Argument, Finding, InputError, setting_error
from ..inputs.codes import REACH
from ..inputs.labels import Label, identity, single
from ..inputs.spelling import places_among
from ..inputs.table import Table
from .census import Census
from .codebook import Codebook
from .declarations import Declared
from .entry import Scale
from .forms import FormDesign, Shown
from .options import Answers, as_scale, is_double, pool_options, with_all_sets
from .points import hand_marked
from .scales import Pool, Range, find_pools, measure_range, scale_range, slips, span_of_like

Trait = Literal["irregular", "exam", "reaches zero", "blank codes"]
"""Items are irregular unless all are numbers on one short scale, with no room for a code."""


class Cells(NamedTuple):
    """The responses, before anything is inferred. This is all that scoring reads."""

    X: Any
    """As it was given."""
    raw: Table
    table: Table
    """With the declared blank codes applied."""
    declared: Declared


class Items:
    """A declaration wins. The rest is inferred from all the responses, never from a criterion.

    Attributes
    ----------
    table : Table
        With blank codes applied, one spelling for each option, and ranks for words in an order.
    codebook : Codebook
        What was declared, and what was inferred.
    """

    def __init__(self, cells: Cells, borrow: bool, n_jobs: int | None) -> None:
        declared = cells.declared
        table = cells.table
        self.cells = cells
        self.declared = declared
        self.n_jobs = n_jobs
        self.answers: Sequence[Answers] | None = declared.codebook.columns.get("answers")
        self.orders: dict[int, list[Label]] = {}
        """The options that were listed, by an argument or by a categorical's type."""
        self.found: dict[str, list[Finding]] = {}
        """What each check of the items alone has found."""
        self.choices: dict[bool, Any] = {}
        """The options as `choices.pack_options` has coded them."""
        self.testlets: dict[tuple[int, ...], Sequence[str | None] | None] = {}
        """What `testlets.known_testlets` has found, by the items' topics."""
        is_declared = not declared.codebook.columns.keys().isdisjoint(("kind", "scale", "options"))
        if is_declared or table.labels or table.categories:
            table = self._in_order(table)
        self.table = table
        try:
            self.packed = _core.Packed(table.values, table.blanks, borrow, n_jobs)
        except _core.ResponseError as error:
            raise table.explained(error) from None
        plain = None if table.labels else self.packed.plain_scale
        self.traits = self._traits(plain[0] if plain else None)
        self.shared_scale: Scale | None = None
        """That of every item, if it was inferred at a glance."""
        self._ranges: dict[Scale, Range | None] = {}
        if plain and not (is_declared or self.orders or self.answers):
            self.codebook = self._share(*plain)
            return
        if is_declared or self.orders:
            self._check_scales()
            self._check_options()
        self.codebook = self._as_exam(self.answers) if self.answers else self._resolve()

    def _traits(self, plain_scale: Scale | None) -> tuple[Trait, ...]:
        traits: tuple[Trait, ...] = ("irregular",) if plain_scale is None else ()
        if self.answers:
            traits += ("exam",)
        elif plain_scale is None or plain_scale[0] <= 0:
            traits += ("reaches zero",)
        return (*traits, "blank codes") if self.declared.blank else traits

    @cached_property
    def census(self) -> Census:
        return Census(self.table, self.packed)

    @cached_property
    def as_choices(self) -> _core.Choices | None:
        """The packed responses themselves, if they are whole numbers close together."""
        return self.packed.choices(self.n_jobs)

    @cached_property
    def forms(self) -> tuple[FormDesign, Shown] | None:
        """With forms: the items of each, and who was shown which items."""
        X, raw, table, declared = self.cells
        if declared.design is None:
            return None
        design = declared.design.learn(X, table)
        return design, design.shown(X, raw, table, range(table.n_items))

    @cached_property
    def _seen(self) -> list[dict[Label, int]] | None:
        choices = self.as_choices
        if choices is None:
            return None
        table = self.table
        masks = choices.seen

        def decode(item: int) -> dict[Label, int]:
            codes = [code for code in range(masks[item].bit_length()) if masks[item] >> code & 1]
            return {table.response(item, choices.origin + code): code for code in codes}

        if not table.labels and masks.count(masks[0]) == len(masks):
            return [decode(0)] * len(masks)
        # Items mostly repeat their neighbours' responses.
        codings = [(mask, id(table.labels.get(item))) for item, mask in enumerate(masks)]
        examples = {coding: item for item, coding in enumerate(codings)}
        decoded = {coding: decode(item) for coding, item in examples.items()}
        return [decoded[coding] for coding in codings]

    def given(self, items: Collection[int]) -> list[dict[Label, int]]:
        """For each of some items, the responses that were given, and any codes in `as_choices`."""
        seen = self._seen
        if seen is None:
            return [self.table.tally(item) for item in items]
        return seen if items == range(len(seen)) else [seen[item] for item in items]

    def answering(self, ignored: Sequence[int] = ()) -> NDArray[np.uint32] | None:
        """How many items each person answered; None if all answered all."""
        return self.packed.answered_without(ignored) if ignored else self.packed.answered

    def require_order(self, ignored: Collection[int] = ()) -> None:
        """Refuse words, and other choices, where numbers are needed."""
        if self.shared_scale:
            return
        kinds = enumerate(self.codebook.each("kind"))
        choices = [item for item, kind in kinds if kind == "choice" and item not in ignored]
        said = self.declared.codebook.known("kind")
        self.table.as_numbers([item for item in choices if not (item in said or self.answers)])
        if choices := [item for item in choices if item in said or self.answers]:
            raise InputError(
                "unordered",
                f"items {self.table.items(choices)} are choices, whose options have no order: "
                "weight their options, or call them ratings in the ",
                Argument("codebook"),
                item=self.table.name(choices[0]),
            )

    def is_settled(self, item: int) -> bool:
        """Whether its valid responses were declared."""
        cells = self.declared.codebook.columns
        is_open = "open_ended" in cells and cells["open_ended"][item]
        has_scale = "scale" in cells and cells["scale"][item] is not None
        return item in self.orders or (has_scale and not is_open)

    @cached_property
    def unsettled(self) -> NDArray[np.bool_]:
        """Which items hold numbers, with nothing said of which are valid."""
        unsettled = self.census.numeric.copy()
        if self.orders or "scale" in self.declared.codebook.columns:
            unsettled[[item for item in range(len(unsettled)) if self.is_settled(item)]] = False
        return unsettled

    @cached_property
    def pools(self) -> list[Pool]:
        """The items that share each scale that had to be inferred."""
        census = self.census
        judged = self.unsettled & self.census.whole
        kinds, scales = (self.declared.codebook.known(name) for name in ("kind", "scale"))
        judged[[*scales, *(item for item, kind in kinds.items() if kind != "rating")]] = False
        return find_pools(census.low, census.high, judged, census.counts) if judged.any() else []

    def ranges(self, items: Sequence[int]) -> dict[int, Range]:
        """By place in a key, the numbers to accept where those are not just a scale or options."""
        if self.shared_scale:
            accepted = self._ranges[self.shared_scale]
            return dict.fromkeys(range(len(items)), accepted) if accepted else {}
        return {place: found for place, found in enumerate(map(self._range, items)) if found}

    def _range(self, item: int) -> Range | None:
        if self.answers or self.is_settled(item) or not self.census.numeric[item]:
            return None
        if self.codebook.columns["kind"][item] == "choice":
            return None
        scale = self.codebook.columns["scale"][item]
        low = self.census.low
        high = self.census.high
        if scale and self.declared.codebook[self.table.name(item)].open_ended:
            top = max(scale[1], float(high[item]))
            return Range(scale[0], 2 * top - scale[0] + 1, False, True)
        if scale in self._ranges:
            return self._ranges[scale]
        return measure_range(*(scale or (float(low[item]), float(high[item]))))

    def _in_order(self, table: Table) -> Table:
        said = self.declared.codebook
        blanks = self.declared.codebook.each("blank", ())
        for item, order in (table.categories or {}).items():
            if order:
                codes = places_among(blanks[item], order)
                self.orders[item] = [o for o, at in zip(order, codes, strict=True) if at is None]
        self.orders |= {item: list(options) for item, options in said.known("options").items()}
        kinds = said.each("kind")
        numeric = {*said.known("scale"), *(i for i, kind in enumerate(kinds) if kind == "number")}
        table = table.spelled(self.orders).as_numbers(sorted(numeric - self.orders.keys()))
        if not self.answers:  # On an exam, a blank is a wrong answer, so it must be declared.
            table = table.without_missing(self.orders)
        ranked = {}
        for item, order in self.orders.items():
            if len({*map(identity, order)}) < len(order):
                raise setting_error("options", f"repeats an option of item {table.items([item])}")
            is_ascending = str not in map(type, order) and order == sorted(order)
            is_rating = not self.answers and kinds[item] != "choice"
            if item in table.labels or (is_rating and not is_ascending):
                ranked[item] = table.ranked(item, order)
        return table.with_columns(ranked)

    def _check_scales(self) -> None:
        """Refuse the first response that is outside a declared scale."""
        table = self.table
        is_open = self.declared.codebook.known("open_ended")
        for item, scale in self.declared.codebook.known("scale").items():
            low = min(scale[0], single(scale[0]))
            high = np.inf if item in is_open else max(scale[1], single(scale[1]))
            goes_outside = self.census.low[item] < low or self.census.high[item] > high
            if item in table.labels or not goes_outside:
                continue
            values = table.floats(np.s_[:, item])
            outside = (values < low) | (values > high)
            if outside.any():
                problem = f"lies outside the scale {show(scale[0])} to {show(scale[1])}"
                raise table.unknown(int(outside.argmax()), item, problem)

    def _check_options(self) -> None:
        """Refuse the first number that is no listed option. Ranking has checked the words."""
        listed = [item for item in self.orders if item not in self.table.labels]
        if not listed:
            return
        for item, given in zip(listed, self.given(listed), strict=True):
            if None in places_among(self.orders[item], given):
                self.table.ranked(item, self.orders[item])  # This raises the error.

    def _share(self, scale: Scale, first_counts: list[int]) -> Codebook:
        self.shared_scale = scale
        accepted = scale_range(scale, first_counts, scale)
        if accepted:  # The first few people have not shown both ends to be well used.
            everything = Pool(*scale, np.arange(self.table.n_items))
            accepted = scale_range(scale, everything.totals(self.census.counts), scale)
        self._ranges[scale] = accepted
        n_items = self.table.n_items
        inferred: dict[str, Any] = {"kind": ["rating"] * n_items, "scale": [scale] * n_items}
        if accepted and accepted.open_above:
            inferred["open_ended"] = [True] * n_items
        return Codebook(self.declared.codebook.names, self.declared.codebook.columns | inferred)

    def _as_exam(self, answers: Sequence[Answers]) -> Codebook:
        every = range(self.table.n_items)
        given = self.given(every)
        marked = hand_marked(self.declared.codebook)
        if marked:
            given = [{} if item in marked else responses for item, responses in enumerate(given)]
        options = pool_options(given, answers)
        if self.table.labels:
            pools = {id(pool): pool for pool in options}
            if any(is_double(option) for pool in pools.values() for option in pool):
                pools = {alike: with_all_sets(pool) for alike, pool in pools.items()}
                options = [pools[id(pool)] for pool in options]
        for item, (low, high) in self.declared.codebook.known("scale").items():
            if high - low <= REACH and all(type(option) is int for option in options[item]):
                options[item] = list(range(int(low), int(high) + 1))
        for item, order in self.orders.items():
            options[item] = order
        kinds = ["choice"] * len(every)
        scales = [None] * len(every)
        for item in marked:
            kinds[item] = "number"
            options[item] = []
            scales[item] = self.declared.codebook.columns["scale"][item]
        return self.declared.codebook.amended(kind=kinds, options=options, scale=scales)

    def _resolve(self) -> Codebook:
        said = self.declared.codebook
        table = self.table
        kinds = said.each("kind")
        scales = said.each("scale")
        is_open = said.each("open_ended")
        options: list[list[Label] | None] = [None] * table.n_items
        for item, scale in self._infer_scales().items():
            accepted = self._ranges.get(scale)
            scales[item] = scale
            is_open[item] = bool(accepted and accepted.open_above)
        choices = {*table.labels, *(item for item, kind in enumerate(kinds) if kind == "choice")}
        unlisted = sorted(choices - self.orders.keys())
        pooled = pool_options(self.given(unlisted)) if unlisted else []
        for item, pool in zip(unlisted, pooled, strict=True):
            kinds[item] = "choice"
            options[item] = pool
        for item, order in self.orders.items():
            kinds[item] = kinds[item] if kinds[item] == "choice" else "rating"
            ends = as_scale(order) if kinds[item] == "rating" else None
            scales[item] = (scales[item] or ends) if ends else None
            options[item] = None if ends else order
        for item, kind in said.known("kind").items():
            is_bare = kind == "rating" and not (scales[item] or options[item])
            if is_bare and self.census.low[item] < self.census.high[item]:
                scales[item] = self.census.low[item].item(), self.census.high[item].item()
        kinds = [k or ("rating" if s else "number") for k, s in zip(kinds, scales, strict=True)]
        return said.amended(kind=kinds, scale=scales, options=options, open_ended=is_open)

    def _infer_scales(self) -> dict[int, Scale]:
        scales: dict[int, Scale] = {}
        census = self.census
        for pool in self.pools:
            scale = pool.low, pool.high
            scales |= dict.fromkeys(pool.items.tolist(), scale)
            if not pool.is_counted:
                continue
            totals = pool.typical_totals(census.counts)
            span = span_of_like(pool, census.low[census.whole], census.high[census.whole])
            self._ranges[scale] = scale_range(scale, totals, span)
            # One slip must not lengthen every item's scale, and so shift every reversed rating.
            for side in -1, 1:
                if odd := slips(census.counts, pool, side):
                    usual = (pool.low + 1, pool.high) if side < 0 else (pool.low, pool.high - 1)
                    scales |= dict.fromkeys({*pool.items.tolist()} - {*odd}, usual)
                    within = totals[1:] if side < 0 else totals[:-1]
                    self._ranges[usual] = scale_range(usual, within, usual)
        return scales
