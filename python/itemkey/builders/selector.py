"""Selecting items, against criteria or for a short form."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin

from .. import _core
from .._arguments import choice, count, listing, refuse_unused, several
from .._typing import Codes, MatrixLike, Names, PerItem, VectorLike
from ..data.codebook import Codebook
from ..data.dataset import FOR_A_KEY, FOR_RELIABILITY, Dataset, vouched_for
from ..data.division import declared_testlets, divide
from ..data.items import Items
from ..data.roles import Roles
from ..errors import setting_error
from ..inputs.convert import MOST_ITEMS
from ..inputs.variables import Floats
from ..keys.key import Key
from ..keys.rules import Linear
from ..keys.scale import ScaleKey
from .base import Bound, KeyBuilder, make_layout
from .constraints import (
    Quotas,
    asked_quotas,
    quota_lengths,
    read_content,
    read_directions,
    spread_over,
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


@dataclass(eq=False, repr=False)
class ItemSelector(RegressorMixin, KeyBuilder):
    """Choose the items whose sum best predicts a criterion, or is most reliable.

    This is a scikit-learn estimator. Given several criteria, it chooses one set of items, and
    builds a scale for each from that set. docs/methods.md defines the methods. A parameter that
    means nothing to the method is an error.

    Parameters
    ----------
    n_items : int or "auto"
        The length of the test, over all its scales. "auto" takes the shortest key that is expected
        to come within about 1% of the best validity, or nearer as that approaches 1.
    method : {"shrunk", "staged"}
        "shrunk" adds items to maximise a shrunken estimate of the key's validity. "staged" adds the
        items that correlate most with the criterion, given the test so far.
    against : {"criterion", "rest"}
        "rest" makes a short form: the items and signs that have the highest alpha. It needs no `y`.
    n_stages : int, optional
        For "staged", in how many steps the items are added: 3 by default. One stage takes the most
        valid items.
    weights : {"unit", "whole", "optimal", "validity"}
        +1 or -1; whole numbers from -3 to 3; regression weights; or each standardised item's own
        validity. "whole" and "optimal" need "shrunk". An automatic length may drop items whose
        whole weights round to 0.
    standardize : "auto" or bool
        Whether items are divided by their SDs. "auto" does so if the widest column's range is over
        ten times the narrowest's.
    scale : (low, high), or mapping of those by item, optional
        The valid ratings. By default they are pooled over the items that share a coding.
    blank : code, list of codes, or mapping of those by column, optional
        What means no answer, beside NaN and None. A blank counts as the item's mean. In a mapping,
        "X" stands for every item and "y" for the criterion.
    include : list of item names, or of positions in an array, optional
        Items that the key must have. They count toward `n_items`.
    exclude : list of item names, or of positions in an array, optional
        Items that it must not have.
    content : sequence of shape (n_items,), or mapping, optional
        The items' content areas. A mapping goes from item to area, or from area to items. By
        default they are the codebook's.
    per_content : int, (least, most), or mapping of those by area, optional
        How many items to take from each area. Items and areas that are not named are free.
    direction : sequence of shape (n_items,), mapping by item, or "codebook", optional
        The sign, 1 or -1, that an item's weight must have if it is chosen. A short form follows the
        codebook's directions unasked.
    covariates : list of column names, or of positions in an array, optional
        Columns of `X`, or covariates of a dataset, that are held constant, so that items are chosen
        for what they add. They may be numbers or categories, and stay out of the key.
    codebook : Codebook, optional
        What the items are. Whatever it leaves out is inferred.
    check : bool
        Whether to refuse what looks like an undeclared blank code, a row number, a total of other
        items or a copy of the criterion.

    Attributes
    ----------
    key_ : Key
        The chosen items and their weights. With several criteria, it has a scale named after each.
    apparent_validity_ : float, ndarray of shape (n_criteria,), or None
        The validity among the people who built the key. It is too high: see `estimate_validity`.
    slope_ : float, ndarray of shape (n_criteria,), or None
        The slope of the line that `predict` uses.
    intercept_ : float, ndarray of shape (n_criteria,), or None
        That line's intercept.
    n_left_out_ : int
        How many people had no criterion, or answered nothing.
    n_features_in_ : int
        How many columns `X` had.

    References
    ----------
    Chen, Wiesel, Eldar and Hero (2010) give the rule by which "shrunk" shrinks the covariances.

    Darlington and Bishop (1966) describe selection in stages. "staged" is reconstructed from a
    later, one-sentence account of it.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> selector = ik.ItemSelector(5).fit(people.X[:200], people.y[:200])
    >>> selector.get_support(indices=True)
    array([11, 23, 24, 33, 35])
    >>> round(selector.apparent_validity_, 2)
    0.53

    The other 100 people did not build the key.

    >>> X, y = people.X[200:], people.y[200:]
    >>> round(selector.score(X, y), 2)
    0.44
    >>> selector.get_feature_names_out().tolist(), selector.transform(X[:2]).tolist()
    (['score'], [[19.0], [16.0]])
    >>> selector.predict(X[:2]).round(1)
    array([27.5, 25.9])

    Quotas keep the content balanced.

    >>> areas = ["work"] * 20 + ["play"] * 20
    >>> selector = ik.ItemSelector(6, content=areas, per_content=3).fit(people.X, people.y)
    >>> sorted(areas[item] for item in selector.key_.items)
    ['play', 'play', 'play', 'work', 'work', 'work']
    """

    DECLARATIONS = ("codebook", "blank", "scale")

    n_items: int | Literal["auto"] = "auto"
    method: str = "shrunk"
    _: KW_ONLY
    against: str = "criterion"
    n_stages: int | None = None
    weights: str = "unit"
    standardize: bool | Literal["auto"] = "auto"
    scale: PerItem | None = None
    blank: Codes | None = None
    include: Names | None = None
    exclude: Names | None = None
    content: PerItem | None = None
    per_content: int | PerItem | None = None
    direction: PerItem | None = None
    covariates: Names | None = None
    codebook: Codebook | None = None
    check: bool = True

    def fit(self, X: MatrixLike, y: VectorLike | MatrixLike | None = None) -> Self:
        """Build the key, on everyone who answered anything and has a value of any criterion.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            Ratings or other numbers.
        y : array or data frame of shape (n_people,) or (n_people, n_criteria), optional
            The criterion, which the key should predict, or several. A short form needs none.

        Returns
        -------
        ItemSelector
            Itself, now with a `key_`.
        """
        data = self.dataset_of(X, Roles(y), borrow=True)
        settings, target = self.settings_for(data)
        core = _core.Builder.selector(data.items.packed, target, settings)
        found = core.select(core_scales(data.items))
        # The core builds what it can, so a key of full length shows that the length was possible.
        if settings.include or settings.quotas or len(found[0][0]) < (settings.n_items or 2):
            possible_lengths(core, settings, data)
            n_chosen = len({item for items, _, _ in found for item in items})
            if n_chosen < (settings.n_items or 1):
                raise ValueError(f"the covariates explain all but {n_chosen} of the items wholly")
        keys = [Key({"": _scale_key(key, items, data)}) for items, key, _ in found]
        criteria = data.variables["criterion"]
        if len(keys) > 1:
            self.key_ = Key.from_scales(
                {y.name: key for y, key in zip(criteria, keys, strict=True)}
            )
            self._remember(data, [*np.array([line for _, _, line in found]).T])
        else:
            self.key_ = keys[0]
            self._remember(data, found[0][2] if criteria else None)
        if settings.exclude:
            kept = sorted({*range(len(data.codebook))} - {*settings.exclude})
            self._codebook = data.codebook.take(kept)
        is_as_read = criteria and target is criteria[0].values
        self.n_left_out_ = (criteria[0].extent if is_as_read else _core.extent(target))[2]
        return self

    # In place of the regressor's R squared.
    score = KeyBuilder.score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.needs_criterion() and self.method == "shrunk"
        return tags

    def needs_criterion(self) -> bool:
        return self.against != "rest"

    def dataset_of(
        self, X: Any, roles: Roles, borrow: bool = False, n_jobs: int | None = None
    ) -> Dataset:
        if held := several(self.covariates):
            roles = roles._replace(held=held)
        return Dataset.of(X, roles, self.declarations(), borrow, n_jobs)

    def bind(
        self, data: Dataset, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        if split and not self.needs_criterion():
            data = data.judging(None)
        elif data.criterion is None:
            raise ValueError("this requires y to be passed, but the target y is None")
        settings, target = self.settings_for(data, True, split)
        core = _core.Builder.selector(data.items.packed, target, settings)
        longest = possible_lengths(core, settings, data)[1]
        if split and (settings.n_items or longest) < 2:
            raise ValueError("a reliability needs at least 2 items")
        if settings.against_rest and data.criterion is not None:
            core = _core.Builder.selector(data.items.packed, target, _oriented(settings, data))
        division = None
        if split:
            areas = read_content(self.content if content is None else content, data)
            division = divide(data.codebook.names, split, areas, declared_testlets(data))
        return Bound(core, data, ~np.isnan(target), target if data.criterion else None, division)

    def settings_for(
        self, data: Dataset, is_judged: bool = False, split: str | None = None
    ) -> tuple[SelectorSettings, Floats]:
        """With what the core is bound to: NaN for anyone who does not help to build the key.

        A key that `is_judged` against a criterion is built only on people who have that one.
        """
        settings = self._settings()
        if self.include is not None or self.exclude is not None:
            self._place_items(data, settings)
        _require_ratings(data, settings, split is not None, vouched_for(self.check))
        target = _set_criteria(data, settings, is_judged)
        if isinstance(self.standardize, str):
            settings.standardize = data.items.packed.scales_differ(settings.exclude)
        settings.quotas = asked_quotas(self.per_content, self.content, data)
        if settings.quotas is None and settings.against_rest and not settings.include:
            labels = declared_testlets(data)
            if labels and settings.n_items:
                settings.quotas = spread_over(labels, settings.n_items, settings.exclude)
        if settings.against_rest or self.direction is not None:
            settings.directions = read_directions(self.direction, data, settings.against_rest)
        if self.covariates is not None:
            settings.covariates = _covariates(data, several(self.covariates))
        return settings, target

    def _settings(self) -> SelectorSettings:
        """Those that do not depend on the data."""
        rest = choice("against", self.against, ("criterion", "rest")) == "rest"
        method = choice("method", self.method, ("shrunk", "staged"))
        weights = choice("weights", self.weights, ("unit", "whole", "validity", "optimal"))
        if method == "shrunk":
            refuse_unused(method, n_stages=self.n_stages)
        elif weights in ("optimal", "whole"):
            raise ValueError(f"weights={weights!r} needs method='shrunk'")
        if rest and (method != "shrunk" or weights != "unit" or several(self.covariates)):
            raise ValueError("a short form has unit weights, and takes no method or covariates")
        n_stages = 3 if self.n_stages is None else count("n_stages", self.n_stages, most=MOST_ITEMS)
        n_items = (
            None if _is_auto(self.n_items) else count("n_items", self.n_items, 1 + rest, MOST_ITEMS)
        )
        if not (isinstance(self.standardize, (bool, np.bool_)) or _is_auto(self.standardize)):
            raise ValueError(f"standardize must be 'auto', True or False, not {self.standardize!r}")
        return SelectorSettings(method, n_stages, n_items, weights, rest, bool(self.standardize))

    def _place_items(self, data: Dataset, settings: SelectorSettings) -> None:
        include = data.columns.places("include", several(self.include))
        exclude = data.columns.places("exclude", several(self.exclude))
        if None in include:
            name = several(self.include)[include.index(None)]
            raise ValueError(f"items {listing([name])} are in both include and covariates")
        settings.include = sorted({item for item in include if item is not None})
        settings.exclude = sorted({item for item in exclude if item is not None})
        if both := sorted({*settings.include} & {*settings.exclude}):
            raise ValueError(f"items {data.columns.items(both)} are in both include and exclude")
        if settings.n_items and len(settings.include) > settings.n_items:
            raise ValueError(
                f"include names {len(settings.include)} items, but n_items is {settings.n_items}"
            )


def _require_ratings(
    data: Dataset, settings: SelectorSettings, for_reliability: bool, vouched: Collection[str]
) -> None:
    """Refuse items that have no order, and whatever the checks found that bears on this key."""
    table = data.items.table
    data.items.require_order(settings.exclude)
    topics = FOR_RELIABILITY if settings.against_rest or for_reliability else FOR_A_KEY
    if not (settings.exclude or settings.include):
        return data.require(topics, vouched)
    excluded, included = ({*map(table.name, each)} for each in (settings.exclude, settings.include))
    return data.require(topics, vouched, excluded, included)


def _set_criteria(data: Dataset, settings: SelectorSettings, is_judged: bool) -> Floats:
    """Sets all that the key is built for, and returns what the core is to be bound to."""
    criteria, is_short_form = data.variables["criterion"], settings.against_rest
    if len(criteria) <= 1 and not is_short_form:
        return data.target(settings.exclude)
    if len(criteria) > 1 and is_short_form:
        raise ValueError("a short form has one scale, and so at most one criterion")
    if len(criteria) > 1 and settings.method != "shrunk":
        raise ValueError("several criteria need method='shrunk'")
    values = [data.target(settings.exclude, criterion) for criterion in criteria]
    for criterion, known in zip(criteria, values, strict=True):
        if len(criteria) > 1 and not _varies(known):
            raise ValueError(f"the criterion {criterion.name!r} must vary among 3 or more people")
    if is_judged and len(values) == 1:
        return values[0]
    settings.criteria, settings.judged = values, data.judged
    if is_judged and values:
        return values[data.judged]
    return _stand_in(data, settings, [] if is_short_form else values)


def _stand_in(data: Dataset, settings: SelectorSettings, criteria: list[Floats]) -> Floats:
    """In place of one criterion, the row numbers of those who have any, or else answered."""
    answered = data.items.answering(settings.exclude)
    absent = np.isnan(criteria).all(axis=0) if criteria else answered == 0
    rows = np.where(absent, np.nan, np.arange(len(data), dtype=float))
    if not _varies(rows):
        raise ValueError(f"3 or more people must answer something (n_samples={len(data)})")
    return rows


def _varies(values: Floats) -> bool:
    low, high, n_blank = _core.extent(values)
    return low < high and len(values) - n_blank >= 3


def _covariates(data: Dataset, names: list[object]) -> list[Floats] | None:
    """A column for each number and each category, unless it is constant."""
    held = data.holding(names).variables["covariates"]
    for covariate, criterion in product(held, data.variables["criterion"]):
        if (
            covariate.labels is None
            and np.fmax.reduce(abs(covariate.values - criterion.values)) == 0
        ):
            raise ValueError(f"{covariate.title} is the criterion, so nothing can add to it")
    everyone = np.ones(len(data), bool)
    columns = [column.copy() for covariate in held for column in covariate.predictors(everyone).T]
    return list(filter(_varies, columns)) if held else None


def possible_lengths(
    core: _core.Builder, settings: SelectorSettings, data: Dataset
) -> tuple[int, int]:
    """The shortest and the longest key that the settings allow. It is an error if none."""
    usable, fewest = core.varying(), 1 + settings.against_rest
    if constant := [item for item in settings.include if not usable[item]]:
        raise ValueError(f"include names items that do not vary: {data.columns.items(constant)}")
    for item in settings.exclude:
        usable[item] = False
    shortest, longest = len(settings.include), sum(usable)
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


def _oriented(settings: SelectorSettings, data: Dataset) -> SelectorSettings:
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


def _scale_key(core: _core.Key, chosen: list[int], data: Dataset) -> ScaleKey:
    """The key for ratings as they were given, from the key for the packed numbers."""
    items, scale = data.items, ScaleKey(core, make_layout(data, chosen, False))
    scale.layout.ranges = items.ranges(chosen)
    if not items.table.labels:
        return scale
    rules = scale.rules
    for place, (rule, item) in enumerate(zip(rules, chosen, strict=True)):
        if (
            item in items.table.labels
            and isinstance(rule, Linear)
            and (listed := rule.spelled_out())
        ):
            rules[place] = listed._replace(options=tuple(items.table.labels[item]))
    return ScaleKey.from_rules(rules, scale.layout)


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"
