"""A key as a record: how one is made, compared, saved and opened."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd

from .._arguments import listing, show
from .._display import Displayed
from .._output import FilePath, atomic_write
from .._typing import Array, Codes, PerItem
from ..errors import InputError
from . import frame_reading, frames, storage
from .layout import Parts
from .scale import ScaleKey
from .scale_set import ScaleSet, from_parts
from .signs import by_scale, read_signs, sign_table, tidied


class KeyRecord(Displayed):
    """All of `Key` that needs no responses."""

    def __init__(self, scales: dict[str, ScaleKey]) -> None:
        self.scale_set = ScaleSet(scales)

    @classmethod
    def _from_parts(cls, parts: Parts) -> Self:
        scales = from_parts(parts)
        if list(scales) == [""]:
            return cls(scales)
        return cls.from_scales({name: cls({"": scale}) for name, scale in scales.items()})

    @classmethod
    def from_scales(cls, scales: Mapping[Any, Self]) -> Self:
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
        if not keys or any(type(key) is not cls or key.scales for key in keys):
            raise InputError(
                "scales", "the scales must map one or more names to keys of one scale each"
            )
        named = {str(name).strip(): key.scale_set.only for name, key in scales.items()}
        if len(named) < len(scales) or "" in named:
            raise InputError(
                "scales", f"each scale needs a name of its own, unlike {listing(scales)}"
            )
        return cls(named)

    @classmethod
    def from_signs(
        cls,
        signs: PerItem,
        *,
        scale: PerItem | None = None,
        blank: Codes | None = None,
        min_answered: float = 0.5,
    ) -> Self:
        """Make a published key: a sum of ratings, with some items reversed.

        A reversed rating scores `low + high - rating`. A blank counts as the mean of the person's
        own answers on that scale. Where the items' ranges differ, the person gets the same share of
        a blank item's range as they had of the ranges that they answered.

        Parameters
        ----------
        signs : list of items, or mapping from scales' names to such lists
            A minus before an item's name reverses it. A mapping of items to 1 or -1 can stand for a
            list. For the whole, so can a data frame of such signs, items by scales, or one with the
            columns `item`, `scale` and `sign`.
        scale : (low, high), or mapping of those by item, optional
            The valid ratings. It is needed unless a table has them, as `low` and `high`.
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
        signs = tidied(signs)
        scales = by_scale(signs)
        if scales is None:
            return cls._from_parts({"": read_signs(signs, scale, min_answered)}).with_blank(blank)
        keys = {
            name: cls._from_parts({"": read_signs(items, scale, min_answered)})
            for name, items in scales.items()
        }
        return cls.from_scales(keys).with_blank(blank)

    @classmethod
    def from_frame(cls, frame: Array, *, blank: Codes | None = None) -> Self:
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

        Notes
        -----
        Without `blank_sheet`, a table in which every item has three or more weights in even steps
        is taken for a rating scale, if its responses are numbers or its blanks lie between two
        steps. Under any other, a blank sheet scores the sum of the blanks' weights.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> weights = pd.DataFrame({"item": "q1", "response": ["A", "B"], "weight": [1, -0.25]})
        >>> ik.Key.from_frame(weights).score(pd.DataFrame({"q1": ["B", None]})).tolist()
        [-0.25, 0.0]
        """
        return cls._from_parts(frame_reading.read(frame)).with_blank(blank)

    @classmethod
    def load(cls, path: FilePath) -> Self:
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
            raise InputError("key", f"cannot open {path} as a key: {error}") from None

    def save(self, path: FilePath) -> None:
        """Write the key as JSON, whole or not at all. docs/formats.md describes the file.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        text = storage.dumps(self.scale_set.parts())
        with atomic_write(path, suffixes=[".json"]) as scratch:
            scratch.write_text(text, encoding="utf-8")

    @property
    def items(self) -> list[Hashable]:
        """The items' names, or their positions if the key was built on an array."""
        return list(self.scale_set.layout.items)

    @property
    def scales(self) -> list[str]:
        """The names of its scales, if it has any."""
        return [name for name in self.scale_set.by_name if name]

    def __getitem__(self, scale: Hashable) -> Self:
        scales = self.scales
        if str(scale) not in scales:
            raise KeyError(f"the key has no scale {show(scale)}, but {listing(scales) or 'none'}")
        return type(self)({"": self.scale_set.by_name[str(scale)]})

    __iter__ = None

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
        return type(self)(
            {name: scale.with_blank(blank) for name, scale in self.scale_set.by_name.items()}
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

        Notes
        -----
        On an item's last row are its `range`, as `closed|0|9|open`; `other_words`, which is `blank`
        if those count as blanks; its `testlet`, or `(none)`; its `topic`; its `norm_mean`, with the
        number of people; and with forms, its `link`, the `not_shown` codes with `(empty)` for an
        empty cell, the `form_column` and its `forms`. On a scale's first row are `norms`, as
        `500|10.4|...` in the order of the fields of `Norms`, and `group_norms` and `equating`, as
        JSON. `min_answered` holds that share. `slope` stands on the blank's row, and is ignored
        once the weights are edited. In a prorated key, `column` gives only the items' order.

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
        return frames.write(self.scale_set.parts(), expand)

    def plain_table(self) -> pd.DataFrame:
        """Give the least that someone needs to score the test without itemkey.

        Returns
        -------
        DataFrame
            For a sum of ratings, a row for each item: its `scale`, its `sign`, and its `low` and
            `high` ratings. `from_signs` reads that back. For any other key, the rows of `to_frame`
            with only their weights. Either gives raw scores, for `conversion_table` to convert.

        Examples
        --------
        >>> import itemkey as ik
        >>> ik.Key.from_signs({"calm": ["-a", "b"]}, scale=(1, 5)).plain_table()
          item scale  sign  low  high
        0    a  calm    -1    1     5
        1    b  calm     1    1     5
        """
        signs = sign_table(self.scale_set.parts())
        return frames.weights_only(self.scale_set.parts()) if signs is None else signs

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"Key of {len(self.scale_set.layout.items)} items"
        if self.scales:
            title += f" on the scales {listing(self.scales)}"
        elif equating := self.scale_set.layout.equating:
            title += f", equated by {equating.line}"
        return title, frames.weights_only(self.scale_set.parts()).dropna(axis=1, how="all")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, KeyRecord):
            return False
        # As lists, since the scales' order is that of the scores' columns.
        return list(self.scale_set.parts().items()) == list(other.scale_set.parts().items())

    def __hash__(self) -> int:
        return hash(tuple(tuple(scale.rules) for scale in self.scale_set.by_name.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from_parts, (self.scale_set.parts(),)
