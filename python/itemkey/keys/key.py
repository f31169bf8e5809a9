"""A frozen record of what each response is worth."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing, show
from .._display import Displayed
from .._output import FilePath, atomic_write
from .._typing import Array, Codes, MatrixLike, PerItem, Sheets
from ..data.forms import Design
from ..errors import InputWarning
from ..inputs.labels import Label
from ..inputs.table import Table
from . import frames, storage
from .layout import Located, Parts, union
from .norms import Norms, Scored, issue
from .rules import Rules
from .scale import ScaleKey
from .signs import by_scale, read_signs

Totals = tuple[NDArray[np.float64], NDArray[np.uint32], Table]
"""Each person's score and number of answers, by scale if there are scales, and what was scored."""


class Key(Displayed):
    """What each response to each item is worth. A person's score is the sum over the items.

    Get one as a builder's `key_`, or from `from_signs`, `from_frame`, `from_scales` or `load`. A
    key never changes, and it refuses any response that an item cannot have. A frame's items are
    found by name, while an array must have the columns that the key was built on.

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

    def __init__(self, scales: dict[str, ScaleKey]) -> None:
        # A key without scales has one all the same, whose name is empty.
        self._scales = scales
        self._layout = (
            scales[""].layout if "" in scales else union([own.layout for own in scales.values()])
        )

    @staticmethod
    def _from_parts(parts: Parts) -> "Key":
        keys = {name: Key({"": ScaleKey.from_rules(*part)}) for name, part in parts.items()}
        return keys[""] if list(keys) == [""] else Key.from_scales(keys)

    def _parts(self) -> Parts:
        return {name: (own.rules, own.layout) for name, own in self._scales.items()}

    @property
    def _only(self) -> ScaleKey:
        if self.scales:
            raise ValueError(f"this needs a key of one scale, such as key[{show(self.scales[0])}]")
        return self._scales[""]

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
        keys = scales.values() if isinstance(scales, Mapping) else ()
        if not keys or any(type(key) is not Key or key.scales for key in keys):
            raise ValueError("the scales must map one or more names to keys of one scale each")
        named = {str(name).strip(): key._only for name, key in scales.items()}
        if len(named) < len(scales) or "" in named:
            raise ValueError(f"each scale needs a name of its own, unlike {listing(scales)}")
        return Key(named)

    @staticmethod
    def from_signs(
        signs: PerItem, *, scale: PerItem, blank: Codes | None = None, min_answered: float = 0.5
    ) -> "Key":
        """Make a published key: a sum of ratings, with some items reversed.

        A reversed rating scores `low + high - rating`. A blank counts as the mean of the person's
        own answers on that scale, each taken as a share of its item's range.

        Parameters
        ----------
        signs : list of items, or mapping from scales' names to such lists
            A minus before an item's name reverses it. A mapping of items to 1 or -1 can stand for a
            list, and a data frame of such signs, items by scales, for the whole.
        scale : (low, high), or mapping of those by item
            The valid ratings.
        blank : code, list of codes, or mapping of those by item, optional
            What means no answer, beside NaN, None and empty text.
        min_answered : float
            The share of a scale's items that a person must answer to have a score on it.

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

        def key_of(items: Any) -> Key:
            return Key._from_parts({"": read_signs(items, scale, min_answered)})

        if (scales := by_scale(signs)) is None:
            return key_of(signs).with_blank(blank)
        keys = {name: key_of(items) for name, items in scales.items()}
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
        return [name for name in self._scales if name]

    def __getitem__(self, scale: Hashable) -> "Key":
        if str(scale) not in (scales := self.scales):
            raise KeyError(f"the key has no scale {show(scale)}, but {listing(scales) or 'none'}")
        return Key({"": self._scales[str(scale)]})

    __iter__ = None

    @property
    def norms(self) -> Norms | None:
        """The `Norms` that `with_norms` stored, or None. `==` does not compare them."""
        return self._only.layout.norms

    @property
    def blank(self) -> list[Label]:
        """The codes that mean no answer on every item, beside NaN and None."""
        return list(self._layout.blank)

    @property
    def blank_codes(self) -> dict[Hashable, list[Label]]:
        """Each item's codes that mean no answer."""
        return self._layout.blank_codes()

    @property
    def named(self) -> bool:
        """False if the items are only positions in an array."""
        return self._layout.named

    @property
    def rules(self) -> Rules:
        """How each item is scored: a mapping from items to `Linear` or `Weighted` rules."""
        return dict(zip(self.items, self._only.rules, strict=True))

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
        scales = self._scales.items()
        return type(self)(
            {name: replace(own, layout=own.layout.with_blank(blank)) for name, own in scales}
        )

    def with_norms(
        self, X: MatrixLike, *, check: bool = True, blanks_are_omits: bool = False
    ) -> Self:
        """Copy the key, with norms from a reference group.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            The group's responses. Those who answered nothing, or under half of a rating scale, are
            left out.
        check : bool
            Whether to refuse a usual blank code, such as 999, far out on a count or a measure.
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
        scales = self._located(X).items()
        return type(self)(
            {n: self._scales[n].with_norms(found, check, blanks_are_omits) for n, found in scales}
        )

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
        X : Dataset, array or data frame of shape (n_people, n_items), mapping or Series
            The responses. A mapping or Series is one person's.
        check : bool
            Whether to refuse a usual blank code, such as 999, far out on a count or a measure.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers. Otherwise a `Dataset`
            whose blanks suggest booklets draws a warning.

        Returns
        -------
        ndarray of shape (n_people,), or (n_people, n_scales) for a key with scales
            Someone who answered nothing has all wrong on a test with right answers, and otherwise
            scores NaN, with a warning. So does anyone short of the key's `min_answered`.
        """
        return totals(self._issued(X, check, blanks_are_omits))[0]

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
        X : Dataset, array or data frame of shape (n_people, n_items), mapping or Series
            The responses. A mapping or Series is one person's.
        cut : float, or mapping of those by scale, optional
            The lowest figure that passes.
        cut_on : {"score", "percentile", "t_score"}
            The figure that `cut` is in. The last two need norms.
        check : bool
            Whether to refuse a usual blank code, such as 999, far out on a count or a measure.
        blanks_are_omits : bool
            Says that everyone saw every item of a test with right answers. Otherwise a `Dataset`
            whose blanks suggest booklets draws a warning.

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
        >>> X = pd.DataFrame({"a": [5, 1, 5], "b": [4, 2, 4], "c": [3, 2, None]})
        >>> key.score_frame(X, cut=9)
           score  answered decision
        0   12.0         3     pass
        1    5.0         3     fail
        2   13.5         2     pass
        """
        scales, columns = self.scales, list[tuple[str, Any]]()
        cuts = cut if scales and isinstance(cut, Mapping) else dict.fromkeys(self._scales, cut)
        if unknown := [name for name in cuts if name not in self._scales]:
            raise ValueError(f"cut names {listing(unknown)}; the scales are {listing(scales)}")
        for name, scored in self._issued(X, check, blanks_are_omits).items():
            norms = self._scales[name].layout.norms
            columns += issue(scored, norms, cuts.get(name), cut_on, name).items()
        if len(dict(columns)) < len(columns):
            raise ValueError("a scale has the name of another's figure, such as a_sem beside a")
        return pd.DataFrame(dict(columns), scored.table.index)

    def item_scores(self, X: Sheets) -> pd.DataFrame:
        """Give what each person's response to each item is worth.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items), mapping or Series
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
        return self._only.item_scores(self._layout.locate(X))

    def _located(self, X: Any) -> dict[str, Located]:
        """For each scale, where its items are in `X`, which is converted once for all."""
        located = self._layout.locate(X)
        if "" in self._scales:
            return {"": located}
        columns = dict(zip(self._layout.items, located.columns, strict=True))
        return {
            name: located._replace(columns=[columns[item] for item in scale.layout.items])
            for name, scale in self._scales.items()
        }

    def _issued(self, X: Any, check: bool, blanks_are_omits: bool) -> dict[str, Scored]:
        found = {}
        for name, located in self._located(X).items():
            scale = self._scales[name]
            found[name] = scored = scale.score(located, False, check, name)
            if located.data is not None and not blanks_are_omits:
                for finding in scale.booklets(located, scored):
                    warnings.warn(InputWarning(*finding.args), stacklevel=3)
        return found

    def _filled(self, X: Any, check: bool = True) -> Totals:
        """With a score even for someone who answered nothing: what the blanks are worth."""
        scales = self._located(X).items()
        return totals({name: self._scales[name].score(at, True, check) for name, at in scales})

    def _options(self) -> dict[str, tuple[Label, ...]]:
        """Each item's options, on any scale that has it. One that is scored by a line has none."""
        scales = self._scales.values()
        pairs = (pair for s in scales for pair in zip(s.layout.items, s.rules, strict=True))
        return {str(item): getattr(rule, "options", ()) for item, rule in pairs}

    @property
    def _designs(self) -> list[Design | None]:
        return [own.layout.design for own in self._scales.values()]

    def _display(self) -> tuple[str, pd.DataFrame]:
        table = self.to_frame().drop(columns=frames.LAYOUT_COLUMNS, errors="ignore")
        scales = f" on the scales {listing(self.scales)}" * bool(self.scales)
        return f"Key of {len(self._layout.items)} items{scales}", table.dropna(axis=1, how="all")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and [*self._parts().items()] == [*other._parts().items()]

    def __hash__(self) -> int:
        return hash(tuple(tuple(own.rules) for own in self._scales.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Key._from_parts, (self._parts(),)


def totals(scales: Mapping[str, Scored]) -> Totals:
    if only := scales.get(""):
        return only[:3]
    scores, answered, tables = zip(*(scored[:3] for scored in scales.values()), strict=True)
    return np.array(scores).T, np.array(answered).T, tables[0]
