"""Between `OptionWeighter` and the core: its settings, what they need of the items, and its key."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import count, listing
from ..data.choices import Choices
from ..data.codebook import Codebook
from ..data.dataset import Dataset
from ..data.division import BY_ITEMS
from ..data.forms import check_linked
from ..data.items import Items
from ..data.options import have_an_order, is_double
from ..data.scales import Range
from ..errors import Argument, InputError, setting_error
from ..inputs.labels import identity
from ..inputs.spelling import places_among
from ..inputs.table import Table
from ..keys.rules import Linear
from ..keys.scale import ScaleKey
from .base import make_layout
from .constraints import Quotas, quota_lengths

FIXED = ("number_right", "formula")


class Joint(NamedTuple):
    n_items: int | None
    quotas: Quotas | None
    unordered: list[int]
    numbers: list[tuple[int, NDArray[np.float64]]]


@dataclass(slots=True)
class WeighterSettings:
    """As the core reads them."""

    method: str
    against_criterion: bool
    n_iter: int
    own_blank: bool
    monotone: bool
    find_directions: bool
    upper: float | None
    """None makes the two values of the criterion the two groups."""
    joint: Joint | None = None
    forms: _core.Forms | None = None
    equivalent: bool = False
    testlets: list[list[int]] | None = None
    """None leaves them to be found, if the method looks for any."""


class Weighed(NamedTuple):
    """A key, and what was found on the way to it."""

    scale: ScaleKey
    turned: list[int]
    reliabilities: list[float]
    line: tuple[float, float, float] | None
    testlets: dict[Hashable, str]


def scale_key(core: _core.Key, chosen: list[int], data: Dataset, choices: Choices) -> ScaleKey:
    items = data.items
    layout = make_layout(data, chosen, bool(data.items.answers))
    options = [choices.options[item] for item in chosen]
    scale = ScaleKey(core, layout, dict(zip(layout.columns, options, strict=True)))
    if items.answers:
        return scale
    ranges = items.ranges(chosen)
    scales = items.codebook.each("scale")
    for place, item in enumerate(chosen):
        if item in choices.rounded:
            ranges.setdefault(place, Range(scales[item][0], scales[item][1], False, False))
        elif place in ranges and item not in choices.measures and not _are_counts(options[place]):
            del ranges[place]
    layout.ranges = ranges
    rare = [place for place, item in enumerate(chosen) if item in choices.with_rare_words]
    layout.known_words = {place: tuple(options[place]) for place in rare}
    if not choices.measures:
        return scale
    rules = [
        rule._replace(scale=scales[item]) if isinstance(rule, Linear) else rule
        for item, rule in zip(chosen, scale.rules, strict=True)
    ]
    return ScaleKey.from_rules(rules, layout)


def _are_counts(options: list[Any]) -> bool:
    """Unlike codes such as 10, 20 and 30, of which the nearest says nothing about a new one."""
    return str not in map(type, options) and any(b - a == 1 for a, b in pairwise(options))


def as_weighed(
    items: Items, settings: WeighterSettings, choices: Choices, turned: list[int]
) -> Codebook:
    """The codebook, with the items that had no order, and the directions that were found."""
    kinds, scales, options = map(items.codebook.each, ("kind", "scale", "options"))
    for item in settings.joint.unordered if settings.joint else unordered_items(items, choices):
        kinds[item] = "choice"
        scales[item] = None
        options[item] = choices.options[item]
    for item in choices.with_rare_words:
        options[item] = None
    directions = items.codebook.each("direction", 0)
    if settings.find_directions:
        directions = np.where(np.isin(range(len(kinds)), turned), -1, 1).tolist()
    return items.codebook.amended(kind=kinds, scale=scales, options=options, direction=directions)


def unordered_items(items: Items, choices: Choices, strictly: bool = True) -> list[int]:
    """Unkeyed items whose options are in no known order, or are uneven fractions.

    Letters from A have an order only if it need not be `strictly` that of a rating scale.
    """
    if items.answers or items.shared_scale:
        return []
    kinds = items.codebook.each("kind")
    return [
        item
        for item, options in enumerate(choices.options)
        if (kinds[item] == "choice" or not (item in items.orders or have_an_order(options)))
        and (strictly or list(map(identity, options)) != list(ascii_uppercase[: len(options)]))
    ]


def marker_direction(choices: Choices) -> list[int]:
    """The direction of the clearest item alone, which owes nothing to the criterion. Without it,
    parts of a sample would differ on which end is high, and their validities would cancel."""
    loadings = np.array(choices.packed.loadings(choices.codes, []))
    # Two items alone always tie, and rounding must not choose between them.
    is_clearest = np.arange(len(loadings)) == np.abs(loadings).round(9).argmax()
    # As in the core, a loading within a standard error of 0 reverses nothing.
    is_clear = loadings**2 * choices.packed.n_answering > 1
    return [*map(int, np.where(is_clearest & is_clear, np.sign(loadings), 0))]


def checked_forms(
    settings: WeighterSettings, items: Items, split: str | None
) -> _core.Forms | None:
    """Who took which form, for a key that can put the forms on one scale."""
    if items.forms is None:
        problem = Argument("equivalent_groups", True), " has no meaning without "
        raise InputError("argument", *problem, Argument("not_shown"), " or ", Argument("form"))
    if settings.against_criterion:
        raise InputError(
            "argument",
            "forms are put on one scale by what their items share, which weights against a "
            "criterion ignore: declare an item that was not shown with ",
            Argument("blank"),
        )
    _, shown = items.forms
    forms = _core.Forms(shown)
    if not settings.equivalent:
        check_linked(items.table, shown, forms)
    # One whole form needs no equating, and so no halves.
    return None if split == BY_ITEMS and shown.all() else forms


def joint_fit(items: Items, choices: Choices, length: object, quotas: Quotas | None) -> Joint:
    """For weighting all the items together against a criterion, and perhaps choosing some."""
    table = items.table
    n_items = None if length is None else count("n_items", length)
    if n_items is not None and n_items > table.n_items:
        raise setting_error("n_items", f"is {n_items}, but X has n_features={table.n_items}")
    if quotas:
        _, longest = quota_lengths(quotas, [True] * table.n_items, [], n_items)
        n_items = n_items or longest
    # Numbers in an unordered categorical are only names, where the fit has no need of an order.
    declared = {*items.orders, *items.declared.codebook.known("kind")}
    categories = {} if items.answers else table.categories or {}
    nominal = {item for item, order in categories.items() if order is None} - declared
    unordered = sorted({*unordered_items(items, choices), *nominal})
    numbers = [(item, table.floats(np.s_[:, item])) for item in choices.measures]
    return Joint(n_items, quotas, unordered, numbers)


def has_two_values(y: NDArray[np.float64] | None) -> bool:
    return y is not None and len(np.unique(y[~np.isnan(y)])) == 2


def check_enough(settings: WeighterSettings, table: Table, n_people: int) -> None:
    if settings.method in FIXED:
        return
    if n_people < 3:
        raise InputError("few_people", f"weights need at least 3 people, but n_samples={n_people}")
    if not settings.against_criterion and table.n_items < 3:
        problem = f"rest scores need at least 3 items, but X has n_features={table.n_items}"
        raise InputError("too_few", problem)


def _incomplete(items: Items, choices: Choices) -> list[int]:
    """Items whose options were pooled, and of which nobody chose some."""
    pairs = enumerate(zip(choices.options, items.given(range(len(choices.options))), strict=True))
    return [
        item
        for item, (options, given) in pairs
        if not (item in items.orders or item in choices.measures)
        and None in places_among(list(given), [o for o in options if not is_double(o)])
    ]


def check_options(settings: WeighterSettings, items: Items, choices: Choices) -> None:
    table = items.table
    if settings.find_directions and settings.joint and choices.measures:
        raise InputError(
            "unordered",
            f"items {table.items(choices.measures)} are continuous, so there is no sum of ratings "
            "to compare a reliability with: estimate the validity instead",
        )
    # A guess is worth 1 in so many options, and an option that nobody chose cannot be counted.
    short = _incomplete(items, choices) if settings.method == "formula" else []
    if short:
        raise InputError(
            "uncounted_options",
            f"formula scoring needs each item's number of options, and items {table.items(short)} "
            "show fewer than the others: declare them with ",
            Argument("options"),
            item=table.name(short[0]),
        )
    uses_order = settings.find_directions or (settings.method == "shrunk" and not settings.joint)
    unordered = unordered_items(items, choices, settings.find_directions) if uses_order else []
    if unordered:
        biodata = "; for a biodata key, give ", Argument("against", "criterion")
        raise InputError(
            "unordered",
            f"items {table.items(unordered)} have no right answers, and their responses are not a "
            f"plain scale ({listing(choices.options[unordered[0]])}): give the right answers with ",
            Argument("answers"),
            ", or recode them, or give their order with ",
            Argument("options"),
            *([] if settings.against_criterion else biodata),
            item=table.name(unordered[0]),
        )
