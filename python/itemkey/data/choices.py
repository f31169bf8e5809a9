"""The responses as options, coded for the core's option weighting."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import _core
from .._arguments import listing
from ..errors import Argument, InputError
from ..inputs.labels import Label
from ..inputs.spelling import places_among
from .entry import Scale
from .items import Items
from .options import (
    MOST_OPTIONS,
    Answers,
    each_answer,
    is_double,
    may_identify,
    points_of,
    pool_options,
)
from .points import hand_marked

LEAST_CHOOSING = 3
"""People, for a word to be an option of its own. A rarer one could show who wrote it."""

_UNCHOSEN = 255
"""A code that no response has."""


class Choices(NamedTuple):
    """With a list for each item."""

    packed: _core.Choices
    options: list[list[Label]]
    codes: list[bytes]
    """The code in `packed` of each option."""
    right: list[int]
    """A bit for each right option, numbered from 1."""
    n_offered: list[int]
    """Each item's number of options, double marks aside. It is empty if there are none of those."""
    measures: list[int]
    """Continuous predictors. Each has one option, which says that it was answered."""
    rounded: list[int]
    """Items with averaged or imputed ratings, which are coded as the nearest points."""
    with_rare_words: list[int]
    """Items with words that too few people gave, which are coded as blanks."""


def pack_options(items: Items, has_measures: bool) -> Choices:
    """Unless it `has_measures`, every number that was given is an option."""
    if has_measures not in items.choices:
        measures = _measures(items) if has_measures else hand_marked(items.declared.codebook)
        items.choices[has_measures] = _pack(items, measures)
    choices: Choices = items.choices[has_measures]
    return choices


def _measures(items: Items) -> list[int]:
    """Numbers are options if declared so, or if they are whole and span 11 points at most."""
    if items.shared_scale or items.answers:
        return []
    census = items.census
    nominal = items.table.categories or {}
    return [
        item
        for item, kind in enumerate(items.codebook.each("kind"))
        if census.numeric[item]
        and (kind == "number" or not census.short[item])
        and not (kind == "choice" or item in items.orders or item in nominal)
    ]


def _pack(items: Items, measures: list[int]) -> Choices:
    table = items.table
    rounded: list[int] = []
    with_rare_words: list[int] = []
    if items.answers:
        options = list(items.codebook.columns["options"])
        for item in measures:
            options[item] = [1]
    else:
        options, rounded = _options_of_ratings(items, measures)
        with_rare_words = _drop_rare_words(items, options)
    if max(map(len, options)) > MOST_OPTIONS:
        item = next(item for item, listed in enumerate(options) if len(listed) > MOST_OPTIONS)
        raise InputError(
            "not_an_item",
            f"item {table.items([item])} has {len(options[item]):,} different responses, past the "
            f"limit of {MOST_OPTIONS} options: is it an id, a total or a continuous measure?",
            item=table.name(item),
        )
    packed = items.as_choices
    if packed and not measures:
        codes = _codes(options, items.given(range(table.n_items)))
    else:
        packed = _recoded(items, options, measures, rounded)
        codes = [bytes(range(1 - packed.origin, 1 - packed.origin + len(o))) for o in options]
    if not packed.n_answering:
        raise InputError("few_people", "X is wholly blank")
    right = _right(items, options) if items.answers else [0] * table.n_items
    n_offered = _count_offered(options, items.answers) if items.answers and table.labels else []
    return Choices(packed, options, codes, right, n_offered, measures, rounded, with_rare_words)


def _drop_rare_words(items: Items, options: list[list[Label]]) -> list[int]:
    """Takes them out of the `options`, and returns the items that had any.

    Listed choices are not spared, since a codebook may have been made from these data.
    """
    changed = []
    for item in items.table.labels:
        if items.codebook.columns["kind"][item] != "choice":
            continue
        tally = items.table.tally(item)
        rare = {o for o in options[item] if tally.get(o, 0) < LEAST_CHOOSING and may_identify(o)}
        if not rare.isdisjoint(tally):
            options[item] = [o for o in options[item] if o not in rare] or ["(other)"]
            changed.append(item)
    return changed


def _options_of_ratings(items: Items, measures: list[int]) -> tuple[list[list[Label]], list[int]]:
    """Each item's options, and the items that have ratings between them."""
    options: list[list[Label]] = items.codebook.each("options", [])
    for item, order in items.orders.items():
        options[item] = order
    for item in measures:
        options[item] = [1]
    sharing: dict[Scale | None, list[int]] = defaultdict(list)
    for item, scale in enumerate(items.codebook.each("scale")):
        if not options[item]:
            sharing[scale].append(item)
    rounded = []
    for scale, places in sharing.items():
        given = items.given(places)
        if scale is None:
            pooled = pool_options(given)
        else:
            points = set[Label]().union(*given)
            if float in map(type, points) and items.census.whole[places].all():
                points = {point for point in points if type(point) is int}
                rounded += places
            pooled = [points_of(scale, points)] * len(places)
        for item, listed in zip(places, pooled, strict=True):
            options[item] = listed
    return options, rounded


def _codes(options: list[list[Label]], given: list[dict[Label, int]]) -> list[bytes]:
    codes: list[bytes] = []
    # Items mostly repeat their neighbours' options.
    for (listed, coded), run in groupby(zip(options, given, strict=True)):
        by_place = dict(zip(places_among(listed, coded), coded.values(), strict=True))
        found = bytes(by_place.get(place, _UNCHOSEN) for place in range(len(listed)))
        codes += [found] * len(list(run))
    return codes


def _recoded(
    items: Items, options: list[list[Label]], measures: Collection[int], rounded: Collection[int]
) -> _core.Choices:
    """As each response's place among its item's options, where the packed responses will not do."""
    table = items.table
    places = np.zeros(table.values.shape, np.uint8, order="F")
    for item, listed in enumerate(options):
        if item in measures:
            places[:, item] = ~table.blank(np.s_[:, item])
            continue
        codes, values = pd.factorize(table.floats(np.s_[:, item]))
        found: Sequence[int | None]
        if item in rounded:
            found = np.abs(values[:, None] - np.array(listed, float)).argmin(axis=1).tolist()
        else:
            found = places_among(listed, [table.response(item, v) for v in values.tolist()])
        lookup = [0 if place is None else place + 1 for place in found]
        places[:, item] = np.array([*lookup, 0], np.uint8)[codes]
    choices = _core.Packed(places, [0], False, items.n_jobs).choices(items.n_jobs)
    assert choices is not None
    return choices


def _right(items: Items, options: list[list[Label]]) -> list[int]:
    answers = items.answers or []
    table = items.table
    bits: list[int] = []
    for listed, run in groupby(options):
        keyed = answers[len(bits) : len(bits) + len(list(run))]
        exact = {option: 2 << place for place, option in enumerate(listed)}
        try:
            bits += list(map(exact.get, keyed, repeat(1)))  # type: ignore[arg-type]
        except TypeError:  # Not all are lone numbers.
            bits += [_bits(listed, right) for right in keyed]
    if any(mask & 1 for mask in set(bits)):
        strays = [item for item, mask in enumerate(bits) if mask & 1]
        first = strays[0]
        raise InputError(
            "unknown_answer",
            f"the answers to items {table.items(strays)} are not among their options: item "
            f"{table.items([first])} has the answer {listing(each_answer(answers[first]))} and the "
            f"options {listing(options[first])}. Use the data's coding, or declare unchosen "
            "options with ",
            Argument("options"),
            item=table.name(first),
        )
    return bits


def _bits(options: list[Label], answers: Answers) -> int:
    """Bit 0 stands for an answer that is not an option."""
    return sum({1 if at is None else 2 << at for at in places_among(options, each_answer(answers))})


def _count_offered(options: list[list[Label]], answers: Sequence[Answers]) -> list[int]:
    """Where every right answer is one option, marking two is wrong, and no guess."""
    distinct = {id(listed): listed for listed in options}.values()
    doubles = {option for listed in distinct for option in listed if is_double(option)}
    if not doubles or any(is_double(right) for each in answers for right in each_answer(each)):
        return []
    return [len({*listed} - doubles) for listed in options]
