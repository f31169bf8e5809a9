"""How a selected key depends on its length, and on who happened to be in the sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from .. import _core
from .._arguments import RandomState, count, seed, several
from .._display import Displayed
from .._typing import MatrixLike, VectorLike
from ..builders.binding import prepare
from ..builders.selecting import core_scales, possible_lengths
from ..builders.selector import ItemSelector
from ..data.dataset import Dataset
from ..data.roles import Roles
from ..errors import setting_error
from ..estimates.validity import estimate_validity
from ..inputs.variables import Floats
from . import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

N_LENGTHS = 10
"""That are tried by default, in even steps of their logarithm."""
LONGEST = 3
"""Times the selector's own length, at which they end."""


@dataclass(frozen=True, repr=False, eq=False)
class ValidityByLength(Displayed):
    """What `validity_by_length` found.

    Attributes
    ----------
    table : DataFrame
        A row for each length, with the cross-validated `estimate` and the `apparent` validity.
    n_items : int
        The length of the selector's own key.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> curve = ik.validity_by_length(ik.ItemSelector(5), people.X, people.y, random_state=0)
    >>> curve.n_items, curve.table.index.tolist()
    (5, [1, 2, 3, 5, 6, 8, 11, 15])
    >>> figure = curve.plot()
    """

    table: pd.DataFrame
    n_items: int

    def plot(self) -> "Figure":
        """Draw the estimated and apparent validities against the length.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        return plots.lengths(self.table, self.n_items)

    def _display(self) -> tuple[str, pd.DataFrame]:
        return "Validity by test length", self.table.reset_index()


@dataclass(frozen=True, repr=False, eq=False)
class SelectionFrequency(Displayed):
    """What `selection_frequency` found.

    Attributes
    ----------
    table : DataFrame
        A row for each item, commonest first. `frequency` is the share of the keys that held it, and
        `in_key` says whether the whole sample's key does.
    n_resamples : int
        How many keys were built.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> found = ik.selection_frequency(ik.ItemSelector(5), people.X, people.y, random_state=0)
    >>> found.table.query("in_key")["frequency"].to_dict()
    {24: 0.99, 33: 0.8, 11: 0.7, 1: 0.44, 35: 0.42}
    >>> figure = found.plot(most=10)
    """

    table: pd.DataFrame
    n_resamples: int

    def plot(self, most: int = 40) -> "Figure":
        """Draw the frequencies of the items that were selected most often.

        Parameters
        ----------
        most : int
            How many items to show.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        return plots.frequencies(self.table.head(count("most", most)))

    def _display(self) -> tuple[str, pd.DataFrame]:
        return f"Items selected in {self.n_resamples} half-samples", self.table.reset_index()


def validity_by_length(
    selector: ItemSelector,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    lengths: Iterable[int] | None = None,
    *,
    random_state: RandomState = None,
    **estimating: Any,
) -> ValidityByLength:
    """Estimate the validity of shorter and longer keys, on the same splits.

    The best of these estimates is a little too high, for having been picked as the best.

    Parameters
    ----------
    selector : ItemSelector
        It is copied for each length, and left as it was.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, unless a dataset holds it. With several, the figures are their means.
    lengths : list of int, optional
        The numbers of items to try. By default there are about ten, up to three times the
        selector's own.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.
    **estimating
        Further arguments of `estimate_validity`, such as `method` or `groups`.

    Returns
    -------
    ValidityByLength
        A `table` with a row for each length, and `plot()`.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> selector = ik.ItemSelector()
    >>> curve = ik.validity_by_length(selector, people.X, people.y, [2, 5, 20], random_state=0)
    >>> curve.table.round(2)
             estimate  apparent
    n_items
    2            0.34      0.40
    5            0.45      0.52
    20           0.49      0.58
    """
    selector, data = _fitted(selector, X, Roles(y, groups=estimating.pop("groups", None)))
    n_items = len(selector.key_.items)
    if lengths is None:
        lengths = _usual_lengths(selector, data, n_items)
    root = seed(random_state)
    rows = {}
    for length in sorted({count("lengths", length) for length in several(lengths)}):
        builder = clone(selector).set_params(n_items=length)
        result = estimate_validity(builder, data, random_state=root, **estimating)
        rows[length] = np.mean(result.estimate), np.mean(result.apparent)
    index = pd.Index(list(rows), name="n_items")
    table = pd.DataFrame(list(rows.values()), index, ["estimate", "apparent"])
    return ValidityByLength(table, n_items)


def _usual_lengths(selector: ItemSelector, data: Dataset, n_items: int) -> set[int]:
    settings, target = selector.settings_for(data)
    core = _core.Builder.selector(data.items.packed, target, settings)
    least, most = possible_lengths(core, settings, data)
    spread = np.geomspace(least, min(max(LONGEST * n_items, N_LENGTHS), most), N_LENGTHS)
    return {*spread.round().astype(int).tolist(), n_items}


def selection_frequency(
    selector: ItemSelector,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    *,
    n_resamples: int = 100,
    random_state: RandomState = None,
) -> SelectionFrequency:
    """Find how often each item enters a key of the same length, built on half of the people.

    Random halves vary about as much as bootstrap samples, and count nobody twice. Items that say
    the same thing share their places, so a low frequency need not mean a poor item.

    Parameters
    ----------
    selector : ItemSelector
        It is copied, and left as it was.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, or several. A short form needs none.
    n_resamples : int
        How many halves to draw.
    random_state : int or NumPy generator, optional
        Seeds the halves, so that the result can be repeated.

    Returns
    -------
    SelectionFrequency
        A `table` with a row for each item, and `plot()`.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> found = ik.selection_frequency(ik.ItemSelector(5), people.X, people.y, random_state=0)
    >>> found.table.head(3)
          frequency  in_key
    item
    24         0.99    True
    33         0.80    True
    11         0.70    True
    """
    fitted, data = _fitted(selector, X, Roles(y))
    builder = clone(fitted).set_params(n_items=len(fitted.key_.items))
    settings, criterion = builder.settings_for(data)
    scales = core_scales(data.items)
    rng = np.random.default_rng(seed(random_state))
    times = np.zeros(len(data.codebook))
    for half in _halves(criterion, count("n_resamples", n_resamples, most=100_000), rng):
        if not np.ptp(criterion[half]):
            continue
        known = np.full(len(data), np.nan)
        known[half] = criterion[half]
        keys = _core.Builder.selector(data.items.packed, known, settings).select(scales)
        times[[item for items, _, _ in keys for item in items]] += 1
    index = pd.Index(list(data.codebook), name="item")
    in_key = fitted.get_support()[list(data.columns.positions)]
    table = pd.DataFrame({"frequency": times / n_resamples, "in_key": in_key}, index)
    table = table.sort_values("frequency", ascending=False, kind="stable")
    return SelectionFrequency(table, n_resamples)


def _halves(
    criterion: Floats, n_halves: int, rng: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """One of each pair of neighbours on the criterion, so that a rare outcome is in every half."""
    ranked = np.argsort(criterion, kind="stable")[: np.count_nonzero(~np.isnan(criterion))]
    firsts = np.arange(0, len(ranked), 2)
    for _ in range(n_halves):
        yield ranked.take(firsts + rng.integers(2, size=len(firsts)), mode="clip")


def r_with_long(selector: ItemSelector, data: Dataset) -> float:
    """A fitted short form's correlation with the sum of all the items that it could have had."""
    data = data.judging(None)
    bound = selector.bind(data, None, "odd-even")
    excluded = data.columns.places("exclude", several(selector.exclude))
    n_items = sum(np.delete(bound.core.varying(), [at for at in excluded if at is not None]))
    settings: dict[str, Any] = {"n_items": n_items, "content": None, "per_content": None}
    long = clone(selector).set_params(**settings).fit(data)
    short_scores, long_scores = (each.totals_of(data)[0][bound.used] for each in (selector, long))
    return abs(_core.validity(short_scores, long_scores))


def _fitted(selector: ItemSelector, X: Any, roles: Roles) -> tuple[ItemSelector, Dataset]:
    if not isinstance(selector, ItemSelector):
        raise setting_error("selector", f"must be an ItemSelector, not {type(selector).__name__}")
    selector, data = prepare(selector, X, roles)
    return clone(selector).fit(data), data
