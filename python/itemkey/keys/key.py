"""A frozen record of what each response is worth."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arguments import listing
from .._typing import MatrixLike, Names, Sheets
from ..errors import InputError, InputWarning, setting_error
from ..inputs.labels import Label
from .anchoring import Sitting, equated, named_pairs, unequated
from .equating import Equating
from .issuing import column_name, conversion, issue
from .item_means import with_item_means
from .layout import Located
from .norms import Norms, Scored
from .record import KeyRecord
from .rules import Rules
from .scale_set import totals


class Key(KeyRecord):
    """What each response to each item is worth. A person's score is the sum over the items.

    Get one as a builder's `key_`, or from `from_signs`, `from_frame`, `from_scales` or `load`. A
    key never changes, and it refuses any response that an item cannot have. A frame's items are
    found by name, while an array must have the columns that the key was built on.

    A key may have several scales, and `key[name]` gives one of them. `rules`, `norms` and
    `item_scores` are for one scale at a time.

    A key may also have forms, whose scores it puts on one scale. Each item's weights then come from
    those who saw it, and a few common items give a noisy link. With a column of forms, an item is
    on a form if over a tenth of that form's people answered it. Building the key refuses a form
    whose people score at chance, as they do when its questions are in another order, or that has a
    section of five or more items at chance. A short section or a small group can go unnoticed.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> key = ik.ItemSelector(5).fit(people.X, people.y).key_
    >>> key.score(people.X[:3])
    array([11., 15., 18.])
    >>> key.save("key.json")
    >>> ik.Key.load("key.json") == key
    True
    """

    @property
    def norms(self) -> Norms | None:
        """The `Norms` that `with_norms` stored, or None. `==` does not compare them."""
        return self.scale_set.only.layout.norms

    @property
    def group_norms(self) -> dict[str, Norms]:
        """Each group's `Norms`, if `with_norms` was given `by`."""
        by_group = self.scale_set.only.layout.group_norms
        return by_group.normed if by_group else {}

    @property
    def equating(self) -> Equating | None:
        """The `Equating` that `equated_to` found, or None."""
        return self.scale_set.only.layout.equating

    @property
    def blank(self) -> list[Label]:
        """The codes that mean no answer on every item, beside NaN and None."""
        return list(self.scale_set.layout.blank)

    @property
    def blank_codes(self) -> dict[Hashable, list[Label]]:
        """Each item's codes that mean no answer."""
        return self.scale_set.layout.blank_codes()

    @property
    def named(self) -> bool:
        """False if the items are only positions in an array."""
        return self.scale_set.layout.named

    @property
    def rules(self) -> Rules:
        """How each item is scored: a mapping from items to `Linear` or `Weighted` rules."""
        return dict(zip(self.items, self.scale_set.only.rules, strict=True))

    def with_norms(
        self,
        X: MatrixLike,
        *,
        by: str | None = None,
        check: bool = True,
        blanks_are_omits: bool = False,
    ) -> Self:
        """Copy the key, with norms from a reference group.

        The group needs ten people, and stable percentiles need hundreds. The standard error comes
        from alpha. That understates the reliability of items that measure different things, as
        those chosen against a criterion often do, and their standard error is then too large.
        Each item's mean is stored too, so that `validate` can show which items have drifted.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            The group's responses. Those who answered nothing, or under half of a rating scale, are
            left out.
        by : str, optional
            A column of `X`, or a dataset's subgroups, each of whose groups gets norms of its own.
            `score_frame` then needs that column too. A person whose group is blank, or had under
            ten people, is set against everyone. A group that the key never saw is refused.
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
        if not isinstance(by, str | None):
            raise setting_error("by", f"must be the name of one column, not {type(by).__name__}")
        normed = {}
        for name, located in self.scale_set.locate(X).items():
            scale = self.scale_set.by_name[name].with_norms(located, check, blanks_are_omits, by)
            normed[name] = with_item_means(scale, located)
        return type(self)(normed)

    def equated_to(
        self,
        base_key: "Key",
        X: MatrixLike,
        base_X: MatrixLike,
        *,
        common: Names | Mapping[Any, Any] | None = None,
        check: bool = True,
        blanks_are_omits: bool = False,
    ) -> Self:
        """Copy the key, so that its scores are on the scale of an earlier test.

        The base scale is held fixed, so its cut scores and its norms still hold. Common items that
        have drifted are left out of the link, with a warning. docs/methods.md gives the method.

        The common items should be a fifth of the test or more, cover its topics, and keep their
        places in it. The equating error leaves out whatever moves them all together, as a change of
        place can.

        Parameters
        ----------
        base_key : Key
            The earlier test's key, which may itself be equated. It must have this key's scales.
        X : Dataset, array or data frame of shape (n_people, n_items)
            The responses of those who took this test.
        base_X : Dataset, array or data frame of shape (n_base_people, n_base_items)
            The responses of those who took the earlier one.
        common : list of items, or mapping from this key's items to the base's, optional
            The questions that both tests have. By default they are the items of the same name,
            unless those are marked by hand.
        check : bool
            Whether to refuse a usual blank code, such as 999, far out on a count or a measure.
        blanks_are_omits : bool
            Says that everyone saw every item of their test, though the blanks suggest booklets.

        Returns
        -------
        Key
            The copy. Its `equating` has the line, its error, and each common item's drift.

        Notes
        -----
        The equating error leaves out whatever moves all the common items together. Between TIMSS
        booklets, where they change places, equated means were about a tenth of an SD apart.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> exam = ik.synthetic.exam(n_people=2000, n_items=30)
        >>> X = pd.DataFrame(exam.X == exam.answers).add_prefix("q").astype(int)
        >>> old, new = X.iloc[:1000, :20], X.iloc[1000:, 10:]
        >>> base, key = (ik.Key.from_signs(list(year), scale=(0, 1)) for year in (old, new))
        >>> key.equated_to(base, new, old).score_frame(new).columns.tolist()
        ['score', 'answered', 'raw']
        """
        if not isinstance(base_key, Key):
            raise setting_error("base_key", f"must be a Key, not {type(base_key).__name__}")
        if not self.scale_set.by_name.keys() <= base_key.scale_set.by_name.keys():
            mine = listing(self.scales) or "none"
            theirs = listing(base_key.scales) or "none"
            raise InputError(
                "scales", f"the key has the scales {mine}, but the base key has {theirs}"
            )
        pairs = named_pairs(common, self.scale_set.layout.items, base_key.scale_set.layout.items)
        base_located = base_key.scale_set.locate(base_X)
        scales = {}
        for name, located in self.scale_set.locate(X).items():
            new = Sitting.of(
                unequated(self.scale_set.by_name[name]), located, check, blanks_are_omits
            )
            base = Sitting.of(
                base_key.scale_set.by_name[name], base_located[name], check, blanks_are_omits
            )
            scales[name] = equated(new, base, pairs)
        return type(self)(scales)

    def conversion_table(self) -> pd.DataFrame:
        """Give a table in which to look up a score's percentile and T score.

        Returns
        -------
        DataFrame
            A row for each possible `score`, or for evenly spaced ones under learned weights. With
            norms it has `percentile` and `t_score`, and any `scale` and `norm_group` come first.
            An equated key also has the `raw` score, and the `equating_error`.

        Examples
        --------
        >>> import pandas as pd
        >>> import itemkey as ik
        >>> X = pd.DataFrame({"a": [0, 1, 1, 0, 1] * 4, "b": [0, 1, 0, 0, 1] * 4})
        >>> ik.Key.from_signs(["a", "b"], scale=(0, 1)).with_norms(X).conversion_table()
           score  percentile  t_score
        0      0          20     39.1
        1      1          50     50.0
        2      2          80     60.9
        """
        tables = {name: conversion(scale) for name, scale in self.scale_set.by_name.items()}
        if not self.scales:
            return tables[""]
        return pd.concat(tables, names=["scale"]).reset_index("scale").reset_index(drop=True)

    def score(
        self, X: Sheets, *, check: bool = True, blanks_are_omits: bool = False
    ) -> NDArray[np.float64]:
        """Give each person's score. It is the same alone and in any batch.

        A question with a right answer accepts the options that the sample used. It does not look
        for booklets in an array or frame, since it judges each person alone.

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
        scores, _, _ = totals(self._scored(self.scale_set.locate(X), check, blanks_are_omits))
        return scores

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
            The lowest figure that passes. A score that is printed as the cut passes, and a T score
            is taken to one decimal.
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
            Under the index of `X`, `score` and `answered`; with forms, `shown`; if equated, `raw`;
            with norms, `percentile`, `t_score`, `sem` and any `norm_group`; with a cut, `decision`;
            and with topics, `topic_algebra` and so on. Someone who answered under half of a rating
            scale is not ranked or decided on. A scale "calm" has `calm`, `calm_answered` and so on.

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
        cuts = self.scale_set.cuts(cut)
        located = self.scale_set.locate(X)
        columns: list[tuple[str, Any]] = []
        for name, scored in self._scored(located, check, blanks_are_omits).items():
            figures = issue(
                self.scale_set.by_name[name], located[name], scored, cuts.get(name), cut_on
            )
            columns += [(column_name(name, figure), each) for figure, each in figures.items()]
        if len(dict(columns)) < len(columns):
            raise InputError(
                "scales", "a scale has the name of another's figure, such as a_sem beside a"
            )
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
            shown is NaN. An equated key's add up to its raw score.

        Examples
        --------
        >>> import itemkey as ik
        >>> ik.Key.from_signs(["a", "-b"], scale=(1, 5)).item_scores({"a": 4, "b": 1})
             a    b
        0  4.0  5.0
        """
        return self.scale_set.only.item_scores(self.scale_set.layout.locate(X))

    def _scored(
        self, scales: dict[str, Located], check: bool, blanks_are_omits: bool
    ) -> dict[str, Scored]:
        found = {}
        for name, located in scales.items():
            scale = self.scale_set.by_name[name]
            scored = scale.score(located, False, check, name)
            found[name] = scored
            if located.data is not None and not blanks_are_omits:
                for finding in scale.booklets(located, scored):
                    warnings.warn(InputWarning(*finding.args), stacklevel=3)
        return found
