"""Selecting items, against criteria or for a short form."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin

from .. import _core
from .._arguments import choice, count, refuse_unused, several
from .._typing import Codes, MatrixLike, Names, PerItem, VectorLike
from ..codebook.book import Codebook, Coding
from ..codebook.census import Floats
from ..codebook.covariates import covariate_columns
from ..codebook.criterion import Criterion, read_criterion, stand_in, varies
from ..codebook.declared import Declared, declare
from ..codebook.nonitems import check_no_copy
from ..codebook.ratings import Ratings, read_ratings
from ..errors import Argument, InputError
from ..inputs.convert import MOST_ITEMS
from ..inputs.labels import Label
from ..inputs.people import NamedCriterion, check_one_criterion, each_criterion
from ..inputs.table import Table
from ..keys.key import Key
from ..keys.rules import Linear
from ..keys.scale import ScaleKey
from .base import Bound, KeyBuilder, make_layout
from .constraints import Quotas, quota_lengths, read_content, read_directions, read_quotas
from .halves import PATTERNS, numbered


@dataclass(slots=True)
class Settings:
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
    halving: tuple[tuple[int, ...], list[int]] | None = None
    covariates: list[Floats] | None = None
    criteria: list[Floats] | None = None
    """None if the target is the only criterion."""
    judged: int = 0


@dataclass(slots=True)
class Prepared:
    core: _core.Builder
    settings: Settings
    declared: Declared
    ratings: Ratings
    criteria: list[Criterion]
    target: Floats
    """What the core is bound to: NaN for anyone who does not help to build the key."""

    def lengths(self) -> tuple[int, int]:
        """The shortest and the longest key that the settings allow. It is an error if none."""
        settings, table = self.settings, self.ratings.table
        usable, fewest = self.core.varying(), 1 + settings.against_rest
        if constant := [item for item in settings.include if not usable[item]]:
            raise ValueError(f"include names items that do not vary: {table.items(constant)}")
        for item in settings.exclude:
            usable[item] = False
        shortest, longest = len(settings.include), sum(usable)
        if longest < (settings.n_items or fewest):
            raise ValueError(
                f"n_items is {settings.n_items or 'auto'}, but only {longest} of X's items "
                f"(n_features={table.n_items}) vary"
                + " and are not excluded"
                * bool(settings.exclude)
            )
        if settings.quotas:
            shortest, longest = quota_lengths(
                settings.quotas, usable, [*settings.include], settings.n_items
            )
        return max(shortest, fewest), longest

    def oriented(self) -> _core.Builder:
        """Holds every part's short form to the signs of the whole sample's, which owe nothing to
        the criterion. Else parts would differ on which end is high, and validities would cancel."""
        table, packed, settings = self.ratings.table, self.ratings.packed, self.settings
        whole = _core.Builder.selector(packed, stand_in(table, packed.answered, []), settings)
        columns, key, _ = whole.select(self.ratings.scales)[0]
        directions = np.array(settings.directions or [0] * table.n_items)
        directions[columns] = np.sign([rule[0] for rule in key.rules()])
        settings = replace(settings, directions=directions.tolist())
        return _core.Builder.selector(packed, self.target, settings)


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
        Columns of `X` that are held constant, so that items are chosen for what they add. They may
        be numbers or words, and stay out of the key.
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
    array([ 4,  6,  8, 19, 20])
    >>> round(selector.apparent_validity_, 2)
    0.69

    The other 100 people did not build the key.

    >>> X, y = people.X[200:], people.y[200:]
    >>> round(selector.score(X, y), 2)
    0.47
    >>> selector.get_feature_names_out().tolist(), selector.transform(X[:2]).tolist()
    (['score'], [[16.0], [14.0]])
    >>> selector.predict(X[:2]).round(1)
    array([22.4, 20.5])

    Quotas keep the content balanced.

    >>> areas = ["work"] * 20 + ["play"] * 20
    >>> selector = ik.ItemSelector(6, content=areas, per_content=3).fit(people.X, people.y)
    >>> sorted(areas[item] for item in selector.key_.items)
    ['play', 'play', 'play', 'work', 'work', 'work']
    """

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
        X : array or data frame of shape (n_people, n_items)
            Ratings or other numbers.
        y : array or data frame of shape (n_people,) or (n_people, n_criteria), optional
            The criterion, which the key should predict, or several. A short form needs none.

        Returns
        -------
        ItemSelector
            Itself, now with a `key_`.
        """
        prepared = self._prepare(X, y, None, once=True)
        settings, declared, criteria = prepared.settings, prepared.declared, prepared.criteria
        table, _, scales, ranked = prepared.ratings
        found = prepared.core.select(scales)
        # The core builds what it can, so a key of full length shows that the length was possible.
        if settings.include or settings.quotas or len(found[0][0]) < (settings.n_items or 2):
            prepared.lengths()
            n_chosen = len({item for columns, _, _ in found for item in columns})
            if n_chosen < (settings.n_items or 1):
                raise ValueError(f"the covariates explain all but {n_chosen} of the items wholly")
        keys, lines = [], []
        for columns, core, line in found:
            scale = ScaleKey(core, make_layout(table, declared, columns, False))
            keys.append(Key({"": _in_words(scale, ranked) if ranked else scale}))
            lines.append(line)
        if len(keys) > 1:
            names = [own.name for own in each_criterion(y)]
            self.key_ = Key.from_scales(dict(zip(names, keys, strict=True)))
            self._calibrate([*np.array(lines).T], criteria)
        else:
            self.key_ = keys[0]
            self._calibrate(lines[0] if criteria else None, criteria)
        self._learn_columns(X, table)
        self._coding = Coding(
            table.names, table.n_items, declared, scales, ranked, settings.exclude
        )
        is_alone = settings.criteria is None
        self.n_left_out_ = criteria[0].n_left_out if is_alone else _core.extent(prepared.target)[2]
        return self

    # In place of the regressor's R squared.
    score = KeyBuilder.score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._needs_criterion() and self.method == "shrunk"
        return tags

    def _needs_criterion(self) -> bool:
        return self.against != "rest"

    def _bind(
        self, X: Any, y: Any, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        if split and not self._needs_criterion():
            y = None
        elif y is None:
            raise ValueError("this requires y to be passed, but the target y is None")
        check_one_criterion(y)
        prepared = self._prepare(X, y, n_jobs, True, split, content)
        settings, target, longest = prepared.settings, prepared.target, prepared.lengths()[1]
        if split and (settings.n_items or longest) < 2:
            raise ValueError("a split-half reliability needs at least 2 items")
        core = prepared.oriented() if settings.against_rest and y is not None else prepared.core
        return Bound(core, prepared.ratings.table, ~np.isnan(target), None if y is None else target)

    def _prepare(
        self,
        X: Any,
        y: Any,
        n_jobs: int | None,
        is_judged: bool = False,
        split: str | None = None,
        content: Any = None,
        once: bool = False,
    ) -> Prepared:
        """A key that `is_judged` against a criterion is built only on people who have that one."""
        table, declared = declare(X, y, self.codebook, self.blank, self.check, scale=self.scale)
        settings, table.once = self._settings(), once
        given = _each_criterion(y, settings)
        held = []
        if self.include is not None or self.exclude is not None or self.covariates is not None:
            held = self._place_items(table, settings)
        ratings = read_ratings(table, declared, [*settings.exclude], settings.include, n_jobs)
        packed, criteria = ratings.packed, []
        for own in given:
            criteria.append(known := read_criterion(own, table, declared).among(packed.answered))
            if type(own) is NamedCriterion and not varies(known.values):
                raise ValueError(f"the criterion {own.name!r} must vary among 3 or more people")
            if declared.check and (suspects := packed.following(known.values)):
                suspects = sorted({*suspects} - {*settings.exclude})
                check_no_copy(ratings.table, known.values, suspects)
        rest = settings.against_rest
        if criteria and (is_judged or (len(criteria) == 1 and not rest)):
            target = criteria[settings.judged].values
        else:
            target = stand_in(table, packed.answered, [] if rest else criteria)
        if len(criteria) != 1 or target is not criteria[0].values:
            settings.criteria = [known.values for known in criteria]
        if isinstance(self.standardize, str):
            settings.standardize = packed.scales_differ
        if self.per_content is not None:
            areas = read_content(self.content, table, declared)
            settings.quotas = read_quotas(self.per_content, areas)
        elif self.content is not None:
            raise InputError("constraint", Argument("content"), " needs ", Argument("per_content"))
        if split is not None:
            areas = read_content(self.content if content is None else content, table, declared)
            settings.halving = PATTERNS[split], numbered(areas)
        if rest or self.direction is not None:
            settings.directions = read_directions(self.direction, table, declared, rest)
        if held:
            settings.covariates = covariate_columns(X, held, table, declared, criteria)
        core = _core.Builder.selector(packed, target, settings)
        return Prepared(core, settings, declared, ratings, criteria, target)

    def _settings(self) -> Settings:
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
        return Settings(method, n_stages, n_items, weights, rest, bool(self.standardize))

    def _place_items(self, table: Table, settings: Settings) -> list[int]:
        """Sets the columns to include and to exclude, and returns those of the covariates."""
        include = settings.include = _places(table, "include", self.include)
        settings.exclude = _places(table, "exclude", self.exclude)
        if held := _places(table, "covariates", self.covariates):
            settings.exclude = sorted({*settings.exclude, *held})
        if include and (both := sorted({*include} & {*settings.exclude})):
            other = "covariates" if both[0] in held else "exclude"
            raise ValueError(f"items {table.items(both)} are in both include and {other}")
        if settings.n_items and len(include) > settings.n_items:
            raise ValueError(
                f"include names {len(include)} items, but n_items is {settings.n_items}"
            )
        return held


def _each_criterion(y: Any, settings: Settings) -> list[Any]:
    """All that the key is built for. If `y` is one of several, it is the one that is judged."""
    if settings.against_rest:
        if each_criterion(y):
            raise ValueError("a short form has one scale, and so at most one criterion")
        return [] if y is None else [y]
    given = each_criterion(y) or [y]
    if type(y) is NamedCriterion:
        given = [NamedCriterion(y.columns, name) for name in y.columns]
        settings.judged = [*y.columns].index(y.name)
    if len(given) > 1 and settings.method != "shrunk":
        raise ValueError("several criteria need method='shrunk'")
    return given


def _in_words(scale: ScaleKey, ranked: dict[int, list[Label]]) -> ScaleKey:
    """The key for ratings as they were typed, from the key for their ranks."""
    rules = scale.rules
    for place, (rule, column) in enumerate(zip(rules, scale.layout.columns, strict=True)):
        if column in ranked and isinstance(rule, Linear) and (listed := rule.spelled_out()):
            rules[place] = listed._replace(options=tuple(ranked[column]))
    return ScaleKey.from_rules(rules, scale.layout)


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _places(table: Table, name: str, items: object) -> list[int]:
    return [] if items is None else sorted(set(table.places(name, several(items))))
