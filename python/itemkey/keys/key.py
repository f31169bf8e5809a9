"""A frozen record of what each response is worth."""

import math
import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, show
from .._display import Displayed
from .._output import FilePath, atomic_write
from .._typing import Array, Codes, MatrixLike, PerItem, Sheets
from ..codebook.booklets import ENOUGH, check_booklets
from ..codebook.census import take_census
from ..codebook.declared import is_by_column
from ..codebook.forms import Cells, Design
from ..codebook.strays import check_numbers
from ..inputs.labels import Label, identity, labels, split_shared
from ..inputs.table import Table
from . import frames, storage
from .layout import Layout, Parts, as_people
from .norms import Norms, Scored, find_norms, issue
from .rules import Linear, Rule, Rules, Weighted
from .signs import by_scale, read_signs

FILLING = ContextVar("filling", default=False)
"""Set while an estimate runs a pipeline, whose keys must then score even a wholly blank sheet."""


class Laid(NamedTuple):
    """A key laid against some responses, as the core scores them."""

    key: _core.Key
    table: Table
    sheet: tuple[NDArray[Any], list[float], list[int]]


class Key(Displayed):
    """What each response to each item is worth. A person's score is the sum over the items.

    Get one as a builder's `key_`, or from `from_signs`, `from_frame`, `from_scales` or `load`. A
    key never changes, and it refuses any response that it does not know. A frame's items are found
    by name, while an array must have the columns that the key was built on.

    A key may have several scales, and `key[name]` gives one of them. `rules`, `norms` and
    `item_scores` are for one scale at a time.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> key = ik.ItemSelector(5).fit(people.X, people.y).key_
    >>> key.score(people.X[:3])
    array([17., 19., 18.])
    >>> key.save("key.json")
    >>> ik.Key.load("key.json") == key
    True
    """

    def __init__(self, core: _core.Key, layout: Layout, options: list[list[Label]] | None) -> None:
        # The core knows options as numbers, so `options` keeps each item's own labels.
        self._core, self._layout, self._options = core, layout, options

    @classmethod
    def _from_rules(cls, rules: Sequence[Rule], layout: Layout) -> Self:
        plain = [r if isinstance(r, Linear) else (as_numbers(r.options), *r[1:]) for r in rules]
        options = [[] if isinstance(rule, Linear) else list(rule.options) for rule in rules]
        return cls(_core.Key(plain), layout, options if any(options) else None)

    @staticmethod
    def _from_parts(parts: Parts) -> "Key":
        keys = {name: Key._from_rules(*part) for name, part in parts.items()}
        return keys[""] if list(keys) == [""] else Key.from_scales(keys)

    def _parts(self) -> Parts:
        return {"": (list(self.rules.values()), self._layout)}

    @staticmethod
    def from_scales(scales: Mapping[Any, "Key"]) -> "Key":
        """Join some keys, which may share items, as the scales of one.

        Parameters
        ----------
        scales : mapping from names to keys
            Each key must have one scale.

        Returns
        -------
        Key
            Its `score` has a column for each scale, and `key[name]` gives one back.

        Examples
        --------
        >>> import itemkey as ik
        >>> short = ik.Key.from_signs(["a"], scale=(1, 5))
        >>> long = ik.Key.from_signs(["a", "b"], scale=(1, 5))
        >>> ik.Key.from_scales({"short": short, "long": long}).score({"a": 2, "b": 5})
        array([[2., 7.]])
        """
        from .scales import Scales

        return Scales(scales)

    @staticmethod
    def from_signs(signs: PerItem, *, scale: PerItem, blank: Codes | None = None) -> "Key":
        """Make a published key: a sum of ratings, with some items reversed.

        A reversed rating scores `low + high - rating`. A blank counts as the mean of the person's
        own answers on that scale.

        Parameters
        ----------
        signs : list of items, or mapping from scales' names to such lists
            A minus before an item's name reverses it. A mapping of items to 1 or -1 can stand for a
            list, and a data frame of such signs, items by scales, for the whole.
        scale : (low, high), or mapping of those by item
            The valid ratings.
        blank : code, list of codes, or mapping of those by item, optional
            What means no answer, beside NaN, None and empty text.

        Returns
        -------
        Key
            With a scale for each name, if `signs` has names.

        Examples
        --------
        >>> import itemkey as ik
        >>> key = ik.Key.from_signs({"agree": ["-A1", "A2"], "calm": ["-N1", "-N2"]}, scale=(1, 6))
        >>> key.scales, key.score({"A1": 2, "A2": 6, "N1": 3, "N2": None}).tolist()
        (['agree', 'calm'], [[11.0, 8.0]])
        """
        if (scales := by_scale(signs)) is None:
            return Key._from_rules(*read_signs(signs, scale)).with_blank(blank)
        keys = {name: Key._from_rules(*read_signs(own, scale)) for name, own in scales.items()}
        return Key.from_scales(keys).with_blank(blank)

    @classmethod
    def from_frame(cls, frame: Array, *, blank: Codes | None = None) -> "Key":
        """Make a key from a table that `to_frame` gave, or from a judge's own weights.

        Parameters
        ----------
        frame : data frame
            It has the columns `item`, `response` and `weight`, with rows in any order. A row with
            no response gives the weight of a blank, which is otherwise 0.
        blank : code, list of codes, or mapping of those by item, optional
            What means no answer, beside any codes in the table.

        Returns
        -------
        Key
            With those weights.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> weights = pd.DataFrame({"item": "q1", "response": ["A", "B"], "weight": [1, -0.25]})
        >>> ik.Key.from_frame(weights).score(pd.DataFrame({"q1": ["B", None]})).tolist()
        [-0.25, 0.0]
        """
        return cls._from_parts(frames.read(frame)).with_blank(blank)

    @classmethod
    def load(cls, path: FilePath) -> "Key":
        """Open a key that `save` wrote, in this release or any earlier one.

        Parameters
        ----------
        path : str or path
            The JSON file.

        Returns
        -------
        Key
            It gives the same scores as the one that was saved.
        """
        try:
            return cls._from_parts(storage.loads(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"cannot open {path} as a key: {error}") from None

    def save(self, path: FilePath) -> None:
        """Write the key as JSON, whole or not at all. docs/formats.md describes the file.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        text = storage.dumps(self._parts())
        with atomic_write(path, suffixes=[".json"]) as scratch:
            scratch.write_text(text, encoding="utf-8")

    @property
    def items(self) -> list[Hashable]:
        """The items' names, or their positions if the key was built on an array."""
        return list(self._layout.items)

    @property
    def scales(self) -> list[str]:
        """The names of its scales, if it has any."""
        return []

    def __getitem__(self, scale: Hashable) -> "Key":
        raise KeyError(f"the key has no scale {show(scale)}, but {listing(self.scales) or 'none'}")

    __iter__ = None

    @property
    def norms(self) -> Norms | None:
        """The `Norms` that `with_norms` stored, or None. `==` does not compare them."""
        return self._layout.norms

    @property
    def blank(self) -> list[Label]:
        """The codes that mean no answer on every item, beside NaN and None."""
        return list(self._layout.blank)

    @property
    def blank_codes(self) -> dict[Hashable, list[Label]]:
        """Each item's codes that mean no answer."""
        shared, own = self._layout.blank, self._layout.own_blank
        return {item: [*shared, *own.get(place, ())] for place, item in enumerate(self.items)}

    @property
    def named(self) -> bool:
        """False if the items are only positions in an array."""
        return self._layout.named

    @property
    def rules(self) -> Rules:
        """How each item is scored: a mapping from items to `Linear` or `Weighted` rules."""
        rules: Rules = {}
        for place, (item, rule) in enumerate(
            zip(self._layout.items, self._core.rules(), strict=True)
        ):
            if len(rule) == 4:
                rules[item] = Linear(*rule)
            else:
                options = self._options[place] if self._options else []
                rules[item] = Weighted(tuple(options), tuple(rule[1]), rule[2])
        return rules

    def with_blank(self, blank: Codes | None) -> Self:
        """Copy the key, with more codes that mean no answer.

        Parameters
        ----------
        blank : code, list of codes, or mapping of those by item
            The codes to add.

        Returns
        -------
        Key
            The copy.

        Examples
        --------
        >>> import itemkey as ik
        >>> key = ik.Key.from_signs(["a", "b"], scale=(1, 5))
        >>> key.with_blank(9).score({"a": 4, "b": 9})
        array([8.])
        """
        by_item = (
            {str(i): codes for i, codes in blank.items()} if is_by_column(blank) else {"X": blank}
        )
        for_all = (
            []
            if "X" in map(str, self.items) and is_by_column(blank)
            else labels(by_item.pop("X", None))
        )
        shared, own = split_shared(
            [
                [*codes, *for_all, *labels(by_item.get(str(i)))]
                for i, codes in self.blank_codes.items()
            ]
        )
        layout = replace(self._layout, blank=shared, own_blank=own)
        return type(self)(self._core, layout, self._options)

    def with_norms(
        self, X: MatrixLike, *, check: bool = True, blanks_are_omits: bool = False
    ) -> Self:
        """Copy the key, with norms from a reference group.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items)
            The group's responses. Those who answered nothing, or under half of a rating scale, are
            left out.
        check : bool
            Whether to refuse what looks like a blank code in a continuous predictor.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers, though the blanks
            suggest that people had different booklets.

        Returns
        -------
        Key
            The copy, whose `score_frame` also gives percentiles, T scores and standard errors.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> X = pd.DataFrame({"a": [1, 2, 3, 4, 5] * 4, "b": [2, 1, 3, 5, 4] * 4})
        >>> key = ik.Key.from_signs(["a", "b"], scale=(1, 5)).with_norms(X)
        >>> key.score_frame({"a": 4, "b": 5}).round(1)
           score  answered  percentile  t_score  sem
        0    9.0         2        80.0     60.9  0.9
        """
        scored = self._scored(X := self._read(X), True, check, blanks_are_omits)
        used, sem = scored.issued & (scored.answered > 0), math.nan
        if scored.sem is None and used.any():
            sem = self._reliability(X, used, [0] * len(self._layout.items))[2]
        layout = replace(self._layout, norms=find_norms(scored.scores[used], sem))
        return type(self)(self._core, layout, self._options)

    def to_frame(self, *, expand: bool = False) -> pd.DataFrame:
        """Give the whole key as a table, which `from_frame` reads back.

        Parameters
        ----------
        expand : bool
            Whether to spell a rating scale out, with a row for each rating.

        Returns
        -------
        DataFrame
            A row for each option and blank, or for each item that is scored by a line. After the
            weights come the blank codes, whether a blank sheet is scored, each item's position, and
            any norms. docs/formats.md describes the columns.

        Examples
        --------
        >>> import itemkey as ik
        >>> key = ik.Key.from_signs(["-a"], scale=(1, 3))
        >>> key.to_frame(expand=True)[["item", "response", "weight"]].head(3)
          item response  weight
        0    a        1     3.0
        1    a        2     2.0
        2    a        3     1.0
        """
        return frames.write(self._parts(), expand)

    def score(
        self, X: Sheets, *, check: bool = True, blanks_are_omits: bool = False
    ) -> NDArray[np.float64]:
        """Give each person's score. It is the same alone and in any batch.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items), mapping or Series
            The responses. A mapping or Series is one person's.
        check : bool
            Whether to refuse what looks like a blank code in a continuous predictor.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers, though the blanks
            suggest that people had different booklets.

        Returns
        -------
        ndarray of shape (n_people,), or (n_people, n_scales) for a key with scales
            Someone who answered nothing has all wrong on a test with right answers, and otherwise
            scores NaN, with a warning.
        """
        return self._totals(X, False, check, blanks_are_omits)[0]

    def score_frame(
        self,
        X: Sheets,
        *,
        cut: float | Mapping[str, float] | None = None,
        cut_on: str = "score",
        check: bool = True,
        blanks_are_omits: bool = False,
    ) -> pd.DataFrame:
        """Give each person's score, with what is needed to issue it.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items), mapping or Series
            The responses. A mapping or Series is one person's.
        cut : float, or mapping of those by scale, optional
            The lowest figure that passes.
        cut_on : {"score", "percentile", "t_score"}
            The figure that `cut` is in. The last two need norms.
        check : bool
            Whether to refuse what looks like a blank code in a continuous predictor.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers, though the blanks
            suggest that people had different booklets.

        Returns
        -------
        DataFrame
            Under the index of `X`, `score` and `answered`; with forms, `shown`; with norms,
            `percentile`, `t_score` and `sem`; and with a cut, `decision`. The last four are blank
            for someone who answered under half of a rating scale. A scale "calm" has `calm`,
            `calm_answered` and so on.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> key = ik.Key.from_signs(["a", "b", "c"], scale=(1, 5))
        >>> X = pd.DataFrame({"a": [5, 1, 5], "b": [4, 2, None], "c": [3, 2, None]})
        >>> key.score_frame(X, cut=9)
           score  answered decision
        0   12.0         3     pass
        1    5.0         3     fail
        2   15.0         1      NaN
        """
        scored = self._scored(X, False, check, blanks_are_omits)
        return pd.DataFrame(issue(scored, self.norms, cut, cut_on), scored.table.index)

    def item_scores(self, X: Sheets) -> pd.DataFrame:
        """Give what each person's response to each item is worth.

        Parameters
        ----------
        X : array or data frame of shape (n_people, n_items), mapping or Series
            The responses. A mapping or Series is one person's.

        Returns
        -------
        DataFrame
            A row for each person, and a column for each of the key's items. An item that was not
            shown is NaN.

        Examples
        --------
        >>> import itemkey as ik
        >>> ik.Key.from_signs(["a", "-b"], scale=(1, 5)).item_scores({"a": 4, "b": 1})
             a    b
        0  4.0  5.0
        """
        key, table, sheet = self._lay(X)
        scores = np.empty((table.n_people, len(self._layout.items)))
        try:
            key.item_scores(*sheet, scores)
        except _core.ResponseError as error:
            raise table.explained(error) from None
        if self._layout.prorated:
            fills, blanks = self._blank_worth, table.blank(np.s_[:, sheet[2]])
            answered = (~blanks).sum(axis=1).clip(1)
            scores += blanks * ((scores - fills).sum(axis=1) / answered)[:, None]
        if self._layout.design:
            scores[~self._shown(X, table, sheet[2])] = np.nan
        return pd.DataFrame(scores, table.index, pd.Index(self.items), copy=False)

    def _totals(
        self, X: Any, fill: bool, check: bool, blanks_are_omits: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.uint32], Table]:
        return self._scored(X, fill, check, blanks_are_omits)[:3]

    def _scored(
        self, X: Any, fill: bool, check: bool, blanks_are_omits: bool, scale: str = ""
    ) -> Scored:
        (key, table, sheet), layout = self._lay(X), self._layout
        try:
            scores, answered, n_silent = key.totals(*sheet)
        except _core.ResponseError as error:
            raise table.explained(error) from None
        shown = sem = None
        if layout.design:
            shown = self._shown(X, table, sheet[2])
            scores, sem = _core.Forms(shown).equate(
                key, layout.links, [True] * len(sheet[2]), scores
            )
        elif layout.prorated:
            missed = (len(sheet[2]) - answered) / answered.clip(1)
            scores += (scores - self._blank_worth.sum()) * missed
        # What no single response shows, and so the rules cannot refuse.
        if len(scores) >= ENOUGH and not FILLING.get():
            if layout.keyed and not blanks_are_omits:
                check_booklets(table, answered, sheet[2], shown)
            if check and (measures := [sheet[2][place] for place in self._measures]):
                own = table if len(measures) == table.n_items else table.take(measures)
                check_numbers(take_census(own, [], None), (), ())
        if n_silent and not (fill or FILLING.get()):
            unscored = answered == 0
            if layout.keyed:
                unscored &= shown is not None and ~shown.any(axis=1)
            if unscored.any():
                scores[unscored], first = np.nan, table.person(int(unscored.argmax()))
                items = f"the items of {show(scale)}" if scale else "the key's items"
                message = f"{unscored.sum()} answered none of {items}, and score NaN"
                warnings.warn(f"{message}; the first is {first}", stacklevel=4)
        return Scored(scores, answered, table, len(sheet[2]), layout.keyed, shown, sem)

    def _shown(self, X: Any, table: Table, columns: list[int]) -> Cells:
        assert self._layout.design is not None
        X = as_people(X)
        return self._layout.design.shown(X, self._layout.locate(X, [])[0], table, columns)

    def _filled(self, X: Any) -> "Key":
        """For figures of items, a prorated key's blanks count as the item's mean in `X`."""
        if not self._layout.prorated:
            return self
        values, blanks, columns = self._lay(X).sheet
        counting = _core.Key([Linear(1, 0, 0, None)])
        sums = (counting.totals(values, blanks, [column]) for column in columns)
        means = [ratings.sum() / max(answered.sum(), 1) for ratings, answered, _ in sums]
        rules = [
            rule._replace(fill=mean) if isinstance(rule, Linear) else rule
            for rule, mean in zip(self.rules.values(), means, strict=True)
        ]
        return Key._from_rules(rules, replace(self._layout, prorated=False))

    def _reliability(
        self, X: Any, used: NDArray[np.bool_], halves: list[int]
    ) -> tuple[float, float, float]:
        """Split-half, alpha and the standard error, among the people who are `used`."""
        key, _, (values, blanks, columns) = self._filled(X)._lay(X)
        if len(columns) < values.shape[1] and not used.all():
            values, columns = values[:, columns], list(range(len(columns)))
        return key.reliability(values if used.all() else values[used], blanks, columns, halves)

    @cached_property
    def _blank_worth(self) -> NDArray[np.float64]:
        return np.array([rule.blank for rule in self.rules.values()])

    @cached_property
    def _measures(self) -> list[int]:
        """The places of the continuous predictors."""
        return [place for place, rule in enumerate(self._core.rules()) if rule[-1] is None]

    def _lay(self, X: Any) -> Laid:
        table, columns = self._layout.find_items(X)
        if table.labels is None:
            return Laid(self._core, table, (table.values, table.blanks, columns))
        # The table holds codes, so the key is restated in them.
        codes = {identity(response): code for code, response in enumerate(table.labels)}
        rules = list(self.rules.values())
        restated = [
            rule
            if isinstance(rule, Linear)
            else ([codes.get(identity(option), math.nan) for option in rule.options], *rule[1:])
            for rule in rules
        ]
        rated = [c for c, rule in zip(columns, rules, strict=True) if isinstance(rule, Linear)]
        values, blanks = (table.numbers(rated), []) if rated else (table.values, table.blanks)
        return Laid(_core.Key(restated), table, (values, blanks, columns))

    def _read(self, X: Any) -> Any:
        """For several passes over `X`: a frame's items become a table once, if they are numbers."""
        X = as_people(X)
        if not self._layout.named or isinstance(X, Table) or any(self._designs):
            return X
        table = self._layout.locate(X, [])[0]
        return table if table.names and table.labels is None else X

    @property
    def _designs(self) -> list[Design | None]:
        return [self._layout.design]

    def _display(self) -> tuple[str, pd.DataFrame]:
        table = self.to_frame().drop(columns=frames.LAYOUT_COLUMNS, errors="ignore")
        scales = f" on the scales {listing(self.scales)}" * bool(self.scales)
        return f"Key of {len(self._layout.items)} items{scales}", table.dropna(axis=1, how="all")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and [*self._parts().items()] == [*other._parts().items()]

    def __hash__(self) -> int:
        return hash(tuple(tuple(rules) for rules, _ in self._parts().values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Key._from_parts, (self._parts(),)


def as_numbers(options: Sequence[Label]) -> list[float]:
    """Options as the core matches them. A word is NaN, which equals no number."""
    return [math.nan if isinstance(option, str) else option for option in options]
