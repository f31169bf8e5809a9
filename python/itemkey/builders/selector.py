"""Selecting items, against criteria or for a short form."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin

from .. import _core
from .._arguments import choice, count, refuse_unused, several
from .._typing import Codes, MatrixLike, Names, PerItem, VectorLike
from ..data.codebook import Codebook
from ..data.content import read_content
from ..data.dataset import Dataset, vouched_for
from ..data.division import declared_testlets, divide
from ..data.roles import Roles
from ..errors import Argument, InputError, setting_error
from ..inputs.convert import MOST_ITEMS
from ..inputs.variables import Floats, no_criterion
from ..keys.key import Key
from .base import Bound, KeyBuilder
from .constraints import (
    asked_quotas,
    read_directions,
    spread_over,
)
from .selecting import (
    SelectorSettings,
    check_length,
    core_scales,
    fewest_items,
    held_constant,
    oriented,
    place_items,
    possible_lengths,
    require_ratings,
    scale_key,
    set_criteria,
)

N_STAGES = 3
"""For the method "staged", unless another number is given."""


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

    Notes
    -----
    A blank counts as its item's mean, which holds back sparsely answered items. Whether to
    standardise is decided once from all the data, while means and SDs are learned again in each
    part. In a part where too few items vary, a content area gives what it has. An item that would
    count against its `direction` gets a weight of 0, or with whole weights 1 in its direction. A
    short form of a given length takes as few items from each declared testlet as it can, unless
    `per_content` or `include` is given.

    There may be up to 200 criteria, and the key's length times the number of items may be at most
    250 million. Time grows as people times items, but a short form's as the square of the items.
    The automatic length has no floor, because a lucky item cannot be told from a pool's only valid
    one. With covariates, `estimate_validity` still gives the key's own validity.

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
        chosen, key, line = found[0]
        # A key of full length, without constraints, shows that its length was possible.
        if settings.include or settings.quotas or len(chosen) < (settings.n_items or 2):
            check_length(core, settings, data, len({i for items, _, _ in found for i in items}))
        criteria = data.variables["criterion"]
        if len(found) == 1:
            self.key_ = Key({"": scale_key(key, chosen, data)})
            self._remember(data, line if criteria else None)
        else:
            names = [criterion.name for criterion in criteria]
            keys = [Key({"": scale_key(key, chosen, data)}) for chosen, key, _ in found]
            self.key_ = Key.from_scales(dict(zip(names, keys, strict=True)))
            self._remember(data, [*np.array([line for _, _, line in found]).T])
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
        if self.covariates is not None:
            roles = roles._replace(held=several(self.covariates) or None)
        return Dataset.of(X, roles, self.declarations(), borrow, n_jobs)

    def bind(
        self, data: Dataset, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        if split and not self.needs_criterion():
            data = data.judging(None)
        elif data.criterion is None:
            raise no_criterion()
        settings, target = self.settings_for(data, True, split)
        core = _core.Builder.selector(data.items.packed, target, settings)
        longest = possible_lengths(core, settings, data)[1]
        if split and (settings.n_items or longest) < 2:
            raise InputError("too_few", "a reliability needs at least 2 items")
        if settings.against_rest and data.criterion is not None:
            core = _core.Builder.selector(data.items.packed, target, oriented(settings, data))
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
            place_items(data, settings, self.include, self.exclude)
        require_ratings(data, settings, split is not None, vouched_for(self.check))
        target = set_criteria(data, settings, is_judged)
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
            settings.covariates = held_constant(data, several(self.covariates))
        return settings, target

    def _settings(self) -> SelectorSettings:
        """Those that do not depend on the data."""
        is_short_form = choice("against", self.against, ("criterion", "rest")) == "rest"
        method = choice("method", self.method, ("shrunk", "staged"))
        weights = choice("weights", self.weights, ("unit", "whole", "validity", "optimal"))
        if method == "shrunk":
            refuse_unused(method, n_stages=self.n_stages)
        elif weights in ("optimal", "whole"):
            problem = Argument("weights", weights), " needs ", Argument("method", "shrunk")
            raise InputError("argument", *problem)
        if is_short_form and (method != "shrunk" or weights != "unit" or several(self.covariates)):
            raise InputError(
                "argument", "a short form has unit weights, and takes no method or covariates"
            )
        n_stages = N_STAGES
        if self.n_stages is not None:
            n_stages = count("n_stages", self.n_stages, most=MOST_ITEMS)
        n_items = None
        if not _is_auto(self.n_items):
            n_items = count("n_items", self.n_items, fewest_items(is_short_form), MOST_ITEMS)
        standardize = self.standardize
        if not (isinstance(standardize, (bool, np.bool_)) or _is_auto(standardize)):
            raise setting_error(
                "standardize", f"must be 'auto', True or False, not {standardize!r}"
            )
        return SelectorSettings(
            method, n_stages, n_items, weights, is_short_form, bool(standardize)
        )


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"
