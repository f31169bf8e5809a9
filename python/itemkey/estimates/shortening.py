"""Cutting every scale of a key to a few of its own items, with an account of what is lost."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import RandomState, choice, count, listing, seed, several, show
from .._display import Displayed
from .._typing import MatrixLike, Names, PerItem, VectorLike
from ..data.dataset import Dataset, vouched_for
from ..data.roles import Roles
from ..errors import InputError, InputWarning, Setting, setting_error
from ..inputs.labels import is_by_column
from ..keys.description import dataset_for, describe
from ..keys.key import Key
from ..keys.layout import Located
from ..keys.prorating import Floats
from ..keys.scale import ScaleKey

GOALS = ("balanced", "alpha", "correlation")
N_FOLDS = 10
"""Each fold's form is chosen on nine tenths of the people, so it is nearly the final one."""
LEAST_PEOPLE = 20
"""On each scale, so that every fold can have two."""
UNNAMED = "score"
"""In tables, the one scale of a key that has no others."""


@dataclass(frozen=True, repr=False, eq=False)
class Shortening(Displayed):
    """What `shorten` made, and what was lost. The short scales' figures are from held-out people.

    Attributes
    ----------
    key : Key
        The short key, with the long one's scales, signs and rules for blanks. It has no norms.
    table : DataFrame
        A row for each scale: `n_people`, `n_items`, `alpha` and `r_with_long`, with the long
        scale's `long_items` and `long_alpha`. With one criterion, also `validity` and
        `long_validity`.
    correlations : DataFrame of shape (n_scales, n_scales)
        Among the short scales.
    long_correlations : DataFrame of shape (n_scales, n_scales)
        Among the long ones.
    validities : DataFrame or None
        For each criterion and scale, `validity` and `long_validity`.
    items : DataFrame
        For each scale's items, their `item_rest_r` in the long scale, whether they were `kept`, and
        the share of the folds in which they were `chosen`.
    goal : str
        What the items were chosen for.
    included : list of str
        The items that had to stay.
    excluded : list of str
        Those that had to go.
    seed : int
        Give it as `random_state` to repeat the folds.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=20, n_traits=1)
    >>> long = ik.ItemSelector(20, against="rest").fit(people.X).key_
    >>> short = ik.shorten(long, people.X, n_items=5, random_state=0)
    >>> len(short.key.items), int(short.items["kept"].sum())
    (5, 5)
    """

    key: Key
    table: pd.DataFrame
    correlations: pd.DataFrame
    long_correlations: pd.DataFrame
    validities: pd.DataFrame | None
    items: pd.DataFrame
    goal: str
    included: list[str]
    excluded: list[str]
    seed: int

    def _display(self) -> tuple[str, pd.DataFrame]:
        return f"{title_of(self)}, among held-out people", self.table.reset_index()


def title_of(short: Shortening) -> str:
    n_long = short.items.index.get_level_values("item").nunique()
    return f"A short form of {len(short.key.items)} of {n_long} items"


def shorten(
    key: Key | PerItem,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    *,
    n_items: int | PerItem,
    goal: str = "balanced",
    include: Names | None = None,
    exclude: Names | None = None,
    scale: PerItem | None = None,
    groups: VectorLike | None = None,
    random_state: RandomState = None,
    check: bool = True,
    blanks_are_omits: bool = False,
) -> Shortening:
    """Cut every scale of a key to a few of its own items, and say what is lost.

    The items are chosen among everyone. For the figures they are chosen again without each tenth of
    the people, who are then scored. docs/methods.md gives the method. A warning names any item
    whose typed sign makes it run against the rest of its scale.

    Items are taken one by one, so a testlet may be split. As always, alpha is too high where there
    are testlets, and too low where one item, such as an essay, has many of the points.

    Parameters
    ----------
    key : Key, or signs as `Key.from_signs` takes them
        The long form.
    X : Dataset, array or data frame of shape (n_people, n_items)
        Responses to the long form. Other columns of a frame are ignored.
    y : array or data frame of shape (n_people,) or (n_people, n_criteria), optional
        Criteria for the account of validity. They have no say in the choice. If the long key was
        built to predict them among these people, both validities are too high.
    n_items : int, or mapping or sequence of those by scale
        The length of each short scale. A scale that is no longer than that is kept whole.
    goal : {"balanced", "alpha", "correlation"}
        What to maximise. "alpha" favours near copies, and "correlation", with the long scale,
        favours variety. "balanced" takes that correlation times the root of alpha.
    include : list of items, optional
        Items that must stay, on every scale that has them.
    exclude : list of items, optional
        Items that must go.
    scale : (low, high), or mapping of those by item, optional
        With signs in place of a key, the valid ratings, unless their table has them.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a family. A fold keeps each together.
    random_state : int or NumPy generator, optional
        Seeds the folds. The key does not depend on it.
    check : bool
        Whether to refuse what looks like an undeclared blank code.
    blanks_are_omits : bool
        Says that everyone saw every item of an exam, though the blanks suggest booklets.

    Returns
    -------
    Shortening
        The short `key`, and a `table` of each scale's alpha and its correlation with the long one.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=20, n_traits=1)
    >>> X = pd.DataFrame(people.X).add_prefix("q")
    >>> key = ik.Key.from_signs({"one": X.columns[:10], "two": X.columns[10:]}, scale=(1, 5))
    >>> ik.shorten(key, X, n_items={"one": 3, "two": 4}).table["n_items"].to_dict()
    {'one': 3, 'two': 4}
    """
    long = _as_key(key, scale)
    goal = choice("goal", goal, GOALS)
    root = seed(random_state)
    lengths = _lengths(n_items, list(long.scale_set.by_name))
    aims = Aims(goal, _named("include", include, long), _named("exclude", exclude, long))
    if both := aims.include & aims.exclude:
        problem = f"items {listing(sorted(both))} are in both "
        raise InputError("setting", problem, Setting("include"), " and ", Setting("exclude"))
    data = dataset_for(long, X, Roles(y, groups=groups))
    if data.variables["criterion"]:
        data.require(("variables",), vouched_for(check, blanks_are_omits))
    folds = _folds(data, root)
    shorts = {}
    for name, located in long.scale_set.locate(data).items():
        long_scale = long.scale_set.by_name[name]
        long_scores = long_scale.score_group(located, check, blanks_are_omits).counted_scores
        search = ScaleSearch(long_scale, located, long_scores, name or UNNAMED)
        shorts[name] = search.cut(lengths[name], aims, folds)
    short = _account(shorts, data, aims, root)
    if describe(long).is_prorated:
        for message in sign_alerts(short.items["item_rest_r"]):
            warnings.warn(InputWarning("signs", message), stacklevel=2)
    return short


def sign_alerts(item_rest_r: pd.Series) -> list[str]:
    """From each item's figure, by scale and item."""
    against = item_rest_r[item_rest_r < 0].reset_index().groupby("scale", sort=False)["item"]
    return [
        f"Check the signs of {listing(items)}, which run against the rest of {name!r}."
        for name, items in against
    ]


def _as_key(key: Any, scale: PerItem | None) -> Key:
    if isinstance(key, Key) and scale is not None:
        raise setting_error("scale", "is for signs, and a Key holds its own: leave it out")
    long = key if isinstance(key, Key) else Key.from_signs(key, scale=scale)
    if any(long.scale_set.designs):
        raise InputError("argument", "a key with forms cannot be shortened")
    return long


def _lengths(n_items: Any, scales: list[str]) -> dict[str, int]:
    if is_by_column(n_items):
        lengths = {str(name): length for name, length in n_items.items()}
    else:
        listed = several(n_items) if np.ndim(n_items) else [n_items] * len(scales)
        lengths = dict(zip(scales, listed, strict=True)) if len(listed) == len(scales) else {}
    if lengths.keys() != {*scales}:
        problem = f"must be one number, or one for each of the scales {listing(scales, 30)}"
        raise setting_error("n_items", problem)
    return {name: count("n_items", length) for name, length in lengths.items()}


def _named(argument: str, items: Names | None, key: Key) -> set[str]:
    names = {*map(str, several(items))}
    if absent := sorted(names - {*map(str, key.items)}):
        raise setting_error(argument, f"names items that the key does not have: {listing(absent)}")
    return names


def _folds(data: Dataset, root: int) -> NDArray[np.intp]:
    """Each person's. A group stays together, and so do the rows of someone entered twice."""
    if declared := data.variables["groups"]:
        units = pd.factorize(declared[0].values, use_na_sentinel=False)[0]
    else:
        repeats = data.judging(None).repeats
        units = np.arange(len(data)) if repeats is None else pd.factorize(repeats)[0]
    order = np.random.default_rng(root).permutation(int(units.max()) + 1)
    return order[units] % N_FOLDS


class Aims(NamedTuple):
    goal: str
    include: set[str]
    exclude: set[str]


class ShortScale(NamedTuple):
    key: ScaleKey
    figures: dict[str, float]
    items: pd.DataFrame
    held_out: Floats
    """Each person's score by their fold's short form, as a distance from that form's mean."""
    long_scores: Floats


class FoldForms(NamedTuple):
    """What the folds' short forms gave, each among the people that it was chosen without."""

    scores: Floats
    alpha: float
    chosen: Floats
    """The share of the folds that kept each item."""


class ScaleSearch:
    """One long scale, among the people who have a score on it."""

    def __init__(self, scale: ScaleKey, located: Located, long_scores: Floats, name: str) -> None:
        self.scale = scale
        self.located = located
        self.long_scores = long_scores
        self.name = name
        self.used = ~np.isnan(self.long_scores)
        if self.used.sum() < LEAST_PEOPLE:
            problem = f"shortening needs {LEAST_PEOPLE} people with a score on {show(name)}"
            raise InputError("few_people", f"{problem}, not {self.used.sum()}")
        # As in any alpha, a blank among ratings counts as its item's mean.
        filled = scale.mean_filled(located) if scale.layout.prorated else scale
        points = filled.item_scores(located, False).to_numpy()[self.used]
        self.varies = np.ptp(points, axis=0) > 0
        self.deviations = points - points.mean(axis=0)
        self.products = self.deviations.T @ self.deviations

    def cut(self, length: int, aims: Aims, folds: NDArray[np.intp]) -> ShortScale:
        forced, free = self._candidates(length, aims)
        length = min(length, len(forced) + len(free))

        def choose(products: Floats) -> list[int]:
            return _core.shorten(products, aims.goal, length, forced, free)

        held_out = self._cross_validate(choose, folds)
        kept = choose(self.products)
        n_long = len(self.products)
        figures = {
            "n_people": len(self.deviations),
            "n_items": length,
            "long_items": n_long,
            "alpha": held_out.alpha,
            "long_alpha": _alpha(n_long, self.products.trace(), self.products.sum()),
            "r_with_long": pd.Series(held_out.scores).corr(pd.Series(self.long_scores)),
        }
        items = {
            "item_rest_r": _item_rest_correlations(self.products),
            "kept": np.isin(range(n_long), kept),
            "chosen": held_out.chosen,
        }
        table = pd.DataFrame(items, pd.Index([*self.scale.layout.items], name="item"))
        return ShortScale(self.scale.take(kept), figures, table, held_out.scores, self.long_scores)

    def _cross_validate(
        self, choose: Callable[[Floats], list[int]], folds: NDArray[np.intp]
    ) -> FoldForms:
        numbers = np.unique(folds[self.used])
        if len(numbers) < 2:
            raise InputError("few_people", "shortening needs people from 2 or more groups")
        scores_on = cache(self._scores_on)
        scores = np.full(len(folds), np.nan)
        times_kept = np.zeros(len(self.products))
        item_squares = 0.0
        total_squares = 0.0
        for fold in numbers:
            held = self.deviations[folds[self.used] == fold]
            places = choose(self._products_without(held))
            short = scores_on(tuple(places))
            members = self.used & (folds == fold)
            scores[members] = short[members] - np.nanmean(short[self.used])
            item_squares += np.sum(held[:, places] ** 2)
            total_squares += np.sum(held[:, places].sum(axis=1) ** 2)
            times_kept[places] += 1
        alpha = _alpha(len(places), item_squares, total_squares)
        return FoldForms(scores, alpha, times_kept / len(numbers))

    def _products_without(self, held: Floats) -> Floats:
        """The other people's, about their own means."""
        sums = held.sum(axis=0)
        n_others = len(self.deviations) - len(held)
        return np.asarray(self.products - held.T @ held - np.outer(sums, sums) / n_others)

    def _scores_on(self, places: Sequence[int]) -> Floats:
        return self.scale.take(places).score(self.located.take(places), True, False).counted_scores

    def _candidates(self, length: int, aims: Aims) -> tuple[list[int], list[int]]:
        """The places of the items that must be kept, and of those that may be."""
        names = list(map(str, self.scale.layout.items))
        forced = [place for place, name in enumerate(names) if name in aims.include]
        settled = aims.include | aims.exclude
        free = [at for at, name in enumerate(names) if name not in settled and self.varies[at]]
        if len(forced) > length:
            problem = f" names {len(forced)} items of {show(self.name)}, more than "
            raise InputError("setting", Setting("include"), problem, Setting("n_items"))
        if not (forced or free):
            problem = f"{show(self.name)} has no item that varies and is not excluded"
            raise InputError("no_items", problem)
        return forced, free


def _alpha(n_items: int, item_squares: float, total_squares: float) -> float:
    if n_items < 2 or not total_squares:
        return np.nan
    return n_items / (n_items - 1) * (1 - item_squares / total_squares)


def _item_rest_correlations(products: Floats) -> Floats:
    squares = products.diagonal()
    with_total = products.sum(axis=0)
    rest_squares = products.sum() - 2 * with_total + squares
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray((with_total - squares) / np.sqrt(squares * rest_squares))


def _account(shorts: Mapping[str, ShortScale], data: Dataset, aims: Aims, root: int) -> Shortening:
    named = {name or UNNAMED: short for name, short in shorts.items()}
    index = pd.Index(named, name="scale")
    table = pd.DataFrame([short.figures for short in named.values()], index)
    short_scores = pd.DataFrame({name: short.held_out for name, short in named.items()})
    long_scores = pd.DataFrame({name: short.long_scores for name, short in named.items()})
    by_criterion: dict[Hashable, pd.DataFrame] = {}
    for criterion in data.variables["criterion"]:
        y = pd.Series(criterion.values)
        figures = {"validity": short_scores.corrwith(y), "long_validity": long_scores.corrwith(y)}
        by_criterion[criterion.name or "y"] = pd.DataFrame(figures).set_axis(index)
    if len(by_criterion) == 1:
        table = pd.concat([table, *by_criterion.values()], axis=1)
    return Shortening(
        Key({name: short.key for name, short in shorts.items()}),
        table,
        short_scores.corr().set_axis(index),
        long_scores.corr().set_axis(index),
        pd.concat(by_criterion, names=["criterion"]) if by_criterion else None,
        pd.concat({name: short.items for name, short in named.items()}, names=["scale"]),
        aims.goal,
        sorted(aims.include),
        sorted(aims.exclude),
        root,
    )
