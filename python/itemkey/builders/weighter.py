"""Weighting answer options."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import choice, count, listing, refuse_foreign, share
from ..inputs import people
from ..inputs.convert import as_table
from ..inputs.labels import labels
from ..inputs.options import Options, find_options
from ..inputs.table import Table
from ..keys.key import Key, as_numbers
from ..keys.storage import Layout
from .base import KeyBuilder
from .halves import halves

FIXED = ("number_right", "formula")
GROUPED = ("proportion", "vertical_percent", "horizontal_percent")
BIODATA = ("vertical_percent", "horizontal_percent", "point_biserial")
METHODS = ("shrunk", *FIXED, "guttman", "biserial", "brogden", "proportion", *BIODATA)


class Settings(NamedTuple):
    method: str
    upper: float | None
    """None makes the two values of the criterion the two groups."""
    against_criterion: bool
    n_iter: int
    own_blank: bool
    halves: list[int]


class OptionWeighter(KeyBuilder):
    """Give each option of each item a weight.

    Parameters
    ----------
    method : str
        "shrunk"; "number_right" or "formula", which are fixed; Claudy's "guttman", "biserial",
        "brogden" and "proportion"; or the biodata keys "vertical_percent", "horizontal_percent"
        and "point_biserial".
    answers : a sequence in column order, or a mapping or Series by item name
        The right answers. A set holds several, while the string "BD" is one option. Without
        answers, weighting starts from the options' order.
    blank : a code or a list of codes
        What means no answer, beside NaN and None.
    options : a list for all items, or a list or mapping of lists for each
        The valid options, in order. By default they are pooled over the items that share a coding.
    against : "rest" or "criterion"
        Whether people are judged by their score on the other items, when `y` only calibrates
        `predict`, or by `y`. The default is "criterion" for biodata keys, and otherwise "rest".
    n_iter : int
        How many times the rest scores are worked out anew.
    omit : "wrong" or "own"
        Whether a blank is a typical wrong answer, or gets its own weight as in Claudy's paper.
    upper : float, for "proportion" and the percent methods
        The share of people in the upper (and lower) group: 0.25, or for the percent methods the
        two classes of a criterion that has two values.

    Attributes
    ----------
    key_ : Key
    reliabilities_ : array
        The apparent split-half reliability after each iteration.
    apparent_validity_, slope_, intercept_ : float, or None without `y`
    n_left_out_ : int
        How many people had no criterion.
    """

    def __init__(
        self,
        method: str = "shrunk",
        *,
        answers: Any = None,
        blank: object = None,
        options: Any = None,
        against: str | None = None,
        n_iter: int = 3,
        omit: str = "wrong",
        upper: float | None = None,
    ) -> None:
        self.method = method
        self.answers = answers
        self.blank = blank
        self.options = options
        self.against = against
        self.n_iter = n_iter
        self.omit = omit
        self.upper = upper

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the weights from people-by-items choices, and any criterion `y`."""
        blank = labels(self.blank)
        table = as_table(X, blank)
        y = None if y is None else people.criterion(y, table)
        builder, found = self._prepare(table, y, None, None)
        lists = dict(zip(map(id, found.options), found.options, strict=True))
        numbers = {name: as_numbers(options) for name, options in lists.items()}
        key, history, line = builder.weigh([numbers[id(options)] for options in found.options])
        columns = list(range(table.n_items))
        named, keyed = table.names is not None, any(found.right)
        layout = Layout(table.names or list(columns), columns, table.n_items, named, blank, keyed)
        self._learn_columns(X, table)
        self._calibrate(line, y)
        self.reliabilities_, self.n_iter_ = np.array(history), len(history)
        self.key_ = Key(key, layout, found.options)
        return self

    def _bind(
        self,
        table: Table,
        y: NDArray[np.float64] | None,
        n_jobs: int | None,
        split: list[int] | None = None,
    ) -> _core.Builder:
        """`split` gives the halves by which the weights are to be compared with a baseline."""
        return self._prepare(table, y, n_jobs, split)[0]

    def _prepare(
        self,
        table: Table,
        y: NDArray[np.float64] | None,
        n_jobs: int | None,
        split: list[int] | None,
    ) -> tuple[_core.Builder, Options]:
        settings = self._settings(y, split or halves(range(table.n_items)))
        learns = settings.method not in FIXED
        if learns and table.n_people < 3:
            raise ValueError(f"weights need at least 3 people, but n_samples={table.n_people}")
        if learns and not settings.against_criterion and table.n_items < 3:
            raise ValueError(
                f"rest scores need at least 3 items, but X has n_features={table.n_items}"
            )
        found = find_options(table, self.answers, self.options, n_jobs)
        if not any(found.seen):
            raise ValueError("X is wholly blank")
        if not learns and not any(found.right):
            raise ValueError(f"method {settings.method!r} needs the right answers: give answers=")
        if settings.method == "formula" and not found.declared:
            _check_same_options(table, found)
        uses_order = split or not settings.against_criterion or settings.method == "shrunk"
        if uses_order and (unordered := found.unordered()):
            raise ValueError(
                f"items {table.items(unordered)} have no right answers, and their responses are "
                f"not a plain scale ({listing(found.options[unordered[0]])}): recode them, or "
                "give their order with options="
            )
        return _core.Builder.weighter(found.choices, found.codes, found.right, y, settings), found

    def _settings(self, y: NDArray[np.float64] | None, split: list[int]) -> Settings:
        method = choice("method", self.method, METHODS)
        if self.against is not None:
            choice("against", self.against, ("rest", "criterion"))
        against = "criterion" if self._needs_criterion() else "rest"
        if against == "criterion" and y is None:
            raise ValueError(
                "against='criterion' requires y to be passed, but the target y is None"
            )
        n_iter = count("n_iter", self.n_iter, most=10_000)
        if method in FIXED:
            refuse_foreign(
                method, against=(against == "criterion") or None, n_iter=(n_iter != 3) or None
            )
        if against == "criterion" and n_iter not in (1, 3):
            raise ValueError("n_iter has no meaning against a criterion, which needs one pass")
        if method not in GROUPED:
            refuse_foreign(method, upper=self.upper)
        upper: float | None = 0.25
        if self.upper is not None:
            upper = share("upper", self.upper)
        elif method in BIODATA and against == "criterion" and _has_two_values(y):
            upper = None
        own_blank = choice("omit", self.omit, ("wrong", "own")) == "own"
        return Settings(method, upper, against == "criterion", n_iter, own_blank, split)

    def _needs_criterion(self) -> bool:
        return (
            str(self.method) in BIODATA
            if self.against is None
            else str(self.against) == "criterion"
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = self._needs_criterion()
        return tags


def _has_two_values(y: NDArray[np.float64] | None) -> bool:
    return y is not None and len(np.unique(y[~np.isnan(y)])) == 2


def _check_same_options(table: Table, found: Options) -> None:
    """A guess is worth 1 in so many options, and an option that nobody chose cannot be counted."""
    if short := [i for i, seen in enumerate(found.seen) if len(seen) < len(found.options[i])]:
        raise ValueError(
            f"formula scoring needs each item's number of options, and items {table.items(short)} "
            "show fewer than the others: declare them with options="
        )
