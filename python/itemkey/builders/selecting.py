"""Between `ItemSelector` and the core: its settings, what they need of the data, and its key."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from .. import _core
from .._arguments import listing, several
from ..data.dataset import FOR_A_KEY, FOR_RELIABILITY, Dataset
from ..data.items import Items
from ..errors import Argument, InputError, Setting, setting_error
from ..inputs.variables import Floats, varies
from ..keys.rules import Linear
from ..keys.scale import ScaleKey
from .base import make_layout
from .constraints import (
    Quotas,
    quota_lengths,
)

MOST_ORIENTED = 500
"""Items whose signs are fixed for a short form's estimate. This bounds the time and memory."""


@dataclass(slots=True)
class SelectorSettings:
    """As the core reads them."""

    method: str
    n_stages: int
    n_items: int | None
    weights: str
    against_rest: bool
    standardize: bool
    include: Sequence[int] = ()
    exclude: Sequence[int] = ()
    directions: list[int] | None = None
    quotas: Quotas | None = None
    covariates: list[Floats] | None = None
    criteria: list[Floats] | None = None
    """None if the target is the only criterion."""
    judged: int = 0


def fewest_items(is_short_form: bool) -> int:
    """One item has no alpha."""
    return 2 if is_short_form else 1


def place_items(
    data: Dataset, settings: SelectorSettings, include: object, exclude: object
) -> None:
    """Sets the places of the items that the key must have, and of those that it must not."""
    included = data.columns.places("include", several(include))
    excluded = data.columns.places("exclude", several(exclude))
    if None in included:
        name = several(include)[included.index(None)]
        raise _in_both(listing([name]), "covariates")
    settings.include = sorted({item for item in included if item is not None})
    settings.exclude = sorted({item for item in excluded if item is not None})
    if both := sorted({*settings.include} & {*settings.exclude}):
        raise _in_both(data.columns.items(both), "exclude")
    if settings.n_items and len(settings.include) > settings.n_items:
        problem = f" names {len(settings.include)} items, but "
        length = Setting("n_items"), f" is {settings.n_items}"
        raise InputError("constraint", Setting("include"), problem, *length)


def _in_both(items: str, other: str) -> InputError:
    problem = f"items {items} are in both "
    return InputError("constraint", problem, Setting("include"), " and ", Setting(other))


def require_ratings(
    data: Dataset, settings: SelectorSettings, for_reliability: bool, vouched: Collection[str]
) -> None:
    """Refuse items that have no order, and whatever the checks found that bears on this key."""
    table = data.items.table
    data.items.require_order(settings.exclude)
    topics = FOR_RELIABILITY if settings.against_rest or for_reliability else FOR_A_KEY
    excluded = {*map(table.name, settings.exclude)} if settings.exclude else ()
    included = {*map(table.name, settings.include)} if settings.include else ()
    data.require(topics, vouched, excluded, included)


def set_criteria(data: Dataset, settings: SelectorSettings, is_judged: bool) -> Floats:
    """Sets all that the key is built for, and returns what the core is to be bound to."""
    criteria = data.variables["criterion"]
    is_short_form = settings.against_rest
    if len(criteria) <= 1 and not is_short_form:
        return data.target(settings.exclude)
    if len(criteria) > 1 and is_short_form:
        raise InputError("criterion", "a short form has one scale, and so at most one criterion")
    if len(criteria) > 1 and settings.method != "shrunk":
        raise InputError("criterion", "several criteria need ", Argument("method", "shrunk"))
    values = [data.target(settings.exclude, criterion) for criterion in criteria]
    for criterion, known in zip(criteria, values, strict=True):
        if len(criteria) > 1 and not varies(known):
            problem = f"the criterion {criterion.name!r} must vary among 3 or more people"
            raise InputError("criterion", problem, item=criterion.name)
    if is_judged and len(values) == 1:
        return values[0]
    settings.criteria = values
    settings.judged = data.judged
    if is_judged and values:
        return values[data.judged]
    return _stand_in(data, settings, [] if is_short_form else values)


def _stand_in(data: Dataset, settings: SelectorSettings, criteria: list[Floats]) -> Floats:
    """In place of one criterion, the row numbers of those who have any, or else answered."""
    answered = data.items.answering(settings.exclude)
    absent = np.isnan(criteria).all(axis=0) if criteria else answered == 0
    rows = np.where(absent, np.nan, np.arange(len(data), dtype=float))
    if not varies(rows):
        problem = f"3 or more people must answer something (n_samples={len(data)})"
        raise InputError("few_people", problem)
    return rows


def held_constant(data: Dataset, names: list[object]) -> list[Floats] | None:
    """A column for each number and each category, unless it is constant."""
    held = data.holding(names).variables["covariates"]
    for covariate, criterion in product(held, data.variables["criterion"]):
        largest_difference = np.fmax.reduce(abs(covariate.values - criterion.values))
        if covariate.labels is None and largest_difference == 0:
            problem = f"{covariate.title} is the criterion, so nothing can add to it"
            raise InputError("covariates", problem, item=covariate.name)
    everyone = np.ones(len(data), bool)
    columns = [column.copy() for covariate in held for column in covariate.predictors(everyone).T]
    return list(filter(varies, columns)) if held else None


def possible_lengths(
    core: _core.Builder, settings: SelectorSettings, data: Dataset
) -> tuple[int, int]:
    """The shortest and the longest key that the settings allow. It is an error if none."""
    usable = core.varying()
    fewest = fewest_items(settings.against_rest)
    if constant := [item for item in settings.include if not usable[item]]:
        raise setting_error(
            "include", f"names items that do not vary: {data.columns.items(constant)}"
        )
    for item in settings.exclude:
        usable[item] = False
    shortest = len(settings.include)
    longest = sum(usable)
    if longest < (settings.n_items or fewest):
        vary = "vary and are not excluded" if settings.exclude else "vary"
        raise setting_error(
            "n_items",
            f"is {settings.n_items or 'auto'}, but only {longest} of X's items "
            f"(n_features={len(usable)}) {vary}",
        )
    if settings.quotas:
        include = [*settings.include]
        shortest, longest = quota_lengths(settings.quotas, usable, include, settings.n_items)
    return max(shortest, fewest), longest


def check_length(
    core: _core.Builder, settings: SelectorSettings, data: Dataset, n_chosen: int
) -> None:
    """The core builds what it can, so this says why a key is not as it was asked for."""
    possible_lengths(core, settings, data)
    if n_chosen < (settings.n_items or 1):
        problem = f"the covariates explain all but {n_chosen} of the items wholly"
        raise InputError("covariates", problem)


def oriented(settings: SelectorSettings, data: Dataset) -> SelectorSettings:
    """Holds every part's short form to the signs of the whole sample's, which owe nothing to
    the criterion. Else parts would differ on which end is high, and validities would cancel."""
    everyone = _stand_in(data, settings, [])
    directions = np.array(settings.directions or [0] * len(data.codebook))
    # A part may choose none of the same items, so the rest get the signs of a far longer form.
    longer = replace(settings, n_items=min(len(directions), MOST_ORIENTED), quotas=None)
    for form in settings, longer:
        signed = replace(form, directions=directions.tolist()) if directions.any() else form
        whole = _core.Builder.selector(data.items.packed, everyone, signed)
        items, key, _ = whole.select(core_scales(data.items))[0]
        directions[items] = np.sign([rule[0] for rule in key.rules()])
    return replace(settings, directions=directions.tolist())


def core_scales(items: Items) -> Any:
    """The ends of each item's packed numbers, as the core takes them."""
    if items.shared_scale:
        return items.table.n_items, items.shared_scale
    scales = items.codebook.each("scale")
    for item, order in items.orders.items():
        if len(order) > 1 and item in items.table.labels:
            scales[item] = 1, len(order)
        elif len(order) > 1 and not scales[item]:
            scales[item] = order[0], order[-1]
    return scales


def scale_key(core: _core.Key, chosen: list[int], data: Dataset) -> ScaleKey:
    """The key for ratings as they were given, from the key for the packed numbers."""
    items = data.items
    scale = ScaleKey(core, make_layout(data, chosen, False))
    scale.layout.ranges = items.ranges(chosen)
    if not items.table.labels:
        return scale
    rules = scale.rules
    for place, (rule, item) in enumerate(zip(rules, chosen, strict=True)):
        listed = rule.spelled_out() if isinstance(rule, Linear) else None
        if listed and item in items.table.labels:
            rules[place] = listed._replace(options=tuple(items.table.labels[item]))
    return ScaleKey.from_rules(rules, scale.layout)
