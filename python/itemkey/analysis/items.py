"""Classical item and option analysis."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import _core
from .._arguments import listing, several
from .._display import Displayed
from .._typing import Codes, MatrixLike, PerItem, VectorLike
from ..data.codebook import Codebook
from ..data.dataset import Dataset, vouched_for
from ..data.declarations import Declarations
from ..data.points import has_points
from ..data.roles import Roles
from ..data.scales import ANY
from ..errors import Argument, InputError, setting_error
from ..estimates.consistency import reliability
from ..inputs.subgroups import Subgroups, divide
from ..keys.key import Key
from ..keys.layout import Located
from ..keys.rules import Rule, Weighted
from ..keys.scale import ScaleKey
from . import plots
from .dif import dif_table
from .options import OptionFigures, numbering, with_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class ItemAnalysis(Displayed):
    """What `analyze_items` found. docs/analysis.md defines each column.

    A person's rest score is their total on the other items.

    Attributes
    ----------
    items : DataFrame
        A row for each item: `difficulty` (or `mean`), `item_rest_r`, `alpha_if_deleted`,
        `blank_rate` and `probable_answer`.
    options : DataFrame
        A row for each option, a blank being None: `right`, `count`, `share`, `mean_rest`, `rest_r`
        and `weight`. A predictor with no scale, or over 11 points, has the one response "any".
    traces : DataFrame
        The share who gave each response, in groups of people with similar rest scores.
    alpha : float
        Cronbach's alpha of the whole test.
    n_people : int
        How many people were used.
    n_left_out : int
        How many more answered nothing.
    dif : DataFrame or None
        With subgroups, differential item functioning: whether groups differ on an item, among
        people with like totals. It has a row for each item and group, with `delta` (or `smd`),
        `se`, `p` and `ets_class`. `n` counts those of the group who could be matched.

    Notes
    -----
    In `options`, `mean_rest` is the mean rest score of those who chose an option, and `rest_r` the
    correlation of choosing it with the rest score.

    In `dif`, `p` is from Mantel and Haenszel's test with the continuity correction, or for ratings
    Mantel's. Where every stratum favours one group, `delta` is infinite and has no `se`. A class of
    B or C is only a reason to read the item.

    Examples
    --------
    Item 0 is given a wrong answer here, and the analysis finds the true one.

    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=12)
    >>> answers = exam.answers.copy()
    >>> answers[0] = 2
    >>> analysis = ik.analyze_items(exam.X, answers, blank=0)
    >>> analysis.flags.to_dict(), exam.answers[0].item()
    ({0: 4}, 4)
    >>> figure = analysis.plot([0, 1])
    """

    items: pd.DataFrame
    alpha: float
    n_people: int
    n_left_out: int
    dif: pd.DataFrame | None
    _by_option: OptionFigures

    # Pandas takes longer to make these tables than the core does to fill them.
    @cached_property
    def options(self) -> pd.DataFrame:
        return self._by_option.options()

    @cached_property
    def traces(self) -> pd.DataFrame:
        return self._by_option.traces()

    @property
    def flags(self) -> pd.Series:
        """The probable answer of each item that seems miskeyed, as a Series by item.

        A wrong option is flagged if its `rest_r` exceeds the right answer's, and is above zero at
        the 1% level, one-sided and divided among the wrong options.
        """
        return self.items.get("probable_answer", pd.Series(dtype=object)).dropna()

    def plot(self, items: Hashable | Iterable[Hashable] | None = None) -> "Figure":
        """Draw how the share who chose each option changes with the rest score.

        Parameters
        ----------
        items : item or list of items, optional
            The items that get a panel. By default they all do.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which `savefig` writes to a file. It needs the `report` extra.
        """
        known = {str(item): item for item in self.items.index}
        wanted = list(known) if items is None else [str(item) for item in several(items)]
        if not wanted or not known.keys() >= set(wanted):
            raise setting_error("items", f"must be some of {listing(known)}, not {listing(wanted)}")
        return plots.traces(self.traces, [known[item] for item in wanted])

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"{len(self.items)} items among {self.n_people:,} people: alpha {self.alpha:.4f}"
        table = self.items.dropna(axis=1, how="all").reset_index()
        return title, table.map(lambda cell: math.nan if cell is None else cell)


def analyze_items(
    X: MatrixLike,
    answers: PerItem | None = None,
    *,
    key: Key | None = None,
    blank: Codes | None = None,
    not_shown: Codes | None = None,
    form: str | None = None,
    equivalent_groups: bool = False,
    codebook: Codebook | None = None,
    check: bool = True,
    blanks_are_omits: bool = False,
    subgroups: VectorLike | MatrixLike | None = None,
    reference: Codes | None = None,
) -> ItemAnalysis:
    """Describe each item and each of its options, and flag answers that may be miskeyed.

    Parameters
    ----------
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    answers : sequence of shape (n_items,), or mapping by item, optional
        The right answers. Items are then judged by number right, since learned weights would hide a
        miskey by making up for it.
    key : Key, optional
        Gives the options' weights and, without `answers`, scores the items.
    blank : code, list of codes, or mapping of those by item, optional
        What means no answer, beside NaN, None and the key's own codes.
    not_shown : code or list of codes, optional
        What marks an item that a person's form of the test did not show, with NaN for an empty
        cell. Each item is then judged among those who saw it, and scores are on one scale whichever
        form was taken.
    form : str, optional
        The column of `X` that names each person's form, where both kinds of blank look alike.
    equivalent_groups : bool
        Says that the forms were handed out at random, so that they need no common items.
    codebook : Codebook, optional
        What the items are. Whatever it leaves out is inferred.
    check : bool
        Whether to refuse what looks like an undeclared blank code, a row number, a total of other
        items or a copy of the criterion.
    blanks_are_omits : bool
        Says that everyone saw every item of a test with right answers, though the blanks suggest
        that people had different booklets.
    subgroups : array or data frame of shape (n_people,) or (n_people, n_variables), optional
        Each person's group, for a table of differential item functioning.
    reference : label or list of labels, optional
        The group that others are compared with. By default it is the largest.

    Returns
    -------
    ItemAnalysis
        Tables of the `items` and `options`, with `flags` and `plot()`.

    References
    ----------
    Holland, P. W., and Thayer, D. T. (1988). In Test Validity, 129-145. Erlbaum.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> analysis = ik.analyze_items(exam.X, exam.answers, blank=0)
    >>> analysis.items[["difficulty", "item_rest_r"]].head(3).round(2)
          difficulty  item_rest_r
    item
    0           0.42         0.26
    1           0.28         0.21
    2           0.52         0.10

    With subgroups, class A means that an item works alike for them.

    >>> analysis = ik.analyze_items(exam.X, exam.answers, blank=0, subgroups=["f", "m"] * 250)
    >>> analysis.dif["ets_class"].head(3).tolist()
    ['A', 'A', 'A']
    """
    if key is not None and not isinstance(key, Key):
        problem = f"must be a Key, such as a builder's key_, not {type(key).__name__}"
        raise setting_error("key", problem)
    said = Declarations.of(
        codebook=codebook, blank=blank, answers=answers, not_shown=not_shown, form=form
    )
    roles = Roles(subgroups=subgroups)
    if key is not None and not isinstance(X, Dataset):
        if answers is not None or (isinstance(codebook, Codebook) and codebook.known("answers")):
            said = _said_by(key).amended(said)
        else:
            roles = roles._replace(items=key.items)
    vouched = vouched_for(check, blanks_are_omits)
    data = Dataset.of(X, roles, said, vouched=vouched).compact()
    keyed = "answers" in data.cells.declared.codebook.columns
    if keyed:
        scorer = _number_right(data, equivalent_groups, check, blanks_are_omits)
    else:
        key = scorer = _for_ratings(key, data, has_forms=not_shown is not None or form is not None)
    if data.variables["subgroups"]:
        data.judging(None).require(("variables",), vouched)
    if key is None and not scorer.scale_set.layout.design:
        used = data.judging(None).used
        shown = None
    else:
        counted = scorer if key is None or scorer.scale_set.layout.design else key
        located = counted.scale_set.layout.locate(data)
        scored = counted.scale_set.only.score_group(located, check, blanks_are_omits or keyed)
        used = scored.answered > 0
        shown = scored.shown
    divisions = divide(data.variables["subgroups"], used, reference) if used.any() else {}
    return _analyze(scorer, key or scorer, data, used, shown, keyed, divisions)


def _number_right(
    data: Dataset, equivalent_groups: bool, check: bool, blanks_are_omits: bool
) -> Key:
    from ..builders.weighter import OptionWeighter  # scikit-learn is slow to import.

    weighter = OptionWeighter(
        "number_right",
        equivalent_groups=equivalent_groups,
        check=check,
        blanks_are_omits=blanks_are_omits,
    )
    return weighter.fit(data.judging(None)).key_


def _for_ratings(key: Key | None, data: Dataset, has_forms: bool) -> Key:
    """The key that scores items without right answers. A prorated blank is no item's own score."""
    if key is None:
        problem = "items are scored by right answers or by a key: give "
        raise InputError("no_answers", problem, Argument("answers"), " or ", Argument("key"))
    scale = key.scale_set.only
    if has_forms and not scale.layout.design:
        problem = "the key knows no forms: build it with "
        raise InputError("argument", problem, Argument("not_shown"), " or ", Argument("form"))
    if scale.layout.prorated:
        return Key({"": scale.mean_filled(scale.layout.locate(data))})
    return key


def _said_by(key: Key) -> Declarations:
    """What a key knows of the data that it scores."""
    design = key.scale_set.layout.design
    return Declarations.of(
        blank=key.blank_codes if key.scale_set.layout.more_blank else key.blank,
        not_shown=design and (design.not_shown or None),
        form=design and design.column,
    )


def _analyze(
    scorer: Key,
    key: Key,
    data: Dataset,
    used: NDArray[np.bool_],
    shown: NDArray[np.bool_] | None,
    keyed: bool,
    divisions: dict[Hashable, Subgroups],
) -> ItemAnalysis:
    """`key` gives the items, their options and those options' weights."""
    scale = key.scale_set.only
    scoring = scale if scorer is key else _on_items_of(scorer, scale)
    rows = np.flatnonzero(used).astype(np.uint32)
    if len(rows) < 3:
        raise InputError("few_people", "an item analysis needs at least 3 people")
    forms = None
    if shown is not None:
        order = pd.Index(scorer.items).get_indexer(pd.Index(key.items))
        links = [scorer.scale_set.layout.links[place] for place in order.tolist()]
        forms = _core.Forms(shown.take(order, axis=1)), links
    located = scale.layout.locate(data)
    scores = scoring.align(located, False)
    rules = scale.rules
    listed = [with_options(rule) for rule in rules]
    options = _numbering_key(scale, rules, listed, located), [len(rule.options) for rule in listed]
    alpha, tables = _core.analyze_items(scores.key, scores.sheet, options, rows, forms)
    by_option = OptionFigures(scale.layout.items, listed, keyed, tables[1], tables[2])

    index = pd.Index(list(scale.layout.items), name="item")
    means, rest_r, alpha_if_deleted = tables[0].reshape(-1, 3).T
    columns: dict[str, Any] = {
        "difficulty" if keyed else "mean": means,
        "item_rest_r": rest_r,
        "alpha_if_deleted": alpha_if_deleted,
        "blank_rate": by_option.blank_rates,
    }
    if forms is not None:
        del columns["alpha_if_deleted"]
        columns["n_people"] = by_option.n_people
        alpha = cast(float, reliability(scorer, data, blanks_are_omits=True).alpha)
    if keyed:
        answers = np.array(by_option.probable_answers(), object)
        if has_points(data.cells.declared.codebook):
            points = np.ptp([rule.limits for rule in scoring.rules], axis=1)
            columns["difficulty"] = means / np.where(points > 0, points, np.nan)
            answers[points == 0] = None  # Such an item has no key to doubt.
        columns["probable_answer"] = pd.Series(answers, index, answers.dtype, copy=False)
    dif = None
    if divisions:
        matched = scores if keyed or forms else scale.mean_filled(located).align(located, False)
        dif = dif_table(matched, forms, rows, index, divisions, keyed)
    by_item = pd.DataFrame(columns, index, copy=False)
    return ItemAnalysis(by_item, alpha, len(rows), len(used) - len(rows), dif, by_option)


def _on_items_of(scorer: Key, scale: ScaleKey) -> ScaleKey:
    """The scorer's rules, for another key's items."""
    rules = scorer.rules
    if absent := [item for item in scale.layout.items if item not in rules]:
        problem = f"the answers have nothing for the key's items {listing(absent)}"
        raise InputError("answers", problem)
    return ScaleKey.from_rules([rules[item] for item in scale.layout.items], scale.layout)


def _numbering_key(
    scale: ScaleKey, rules: list[Rule], listed: list[Weighted], located: Located
) -> _core.Key:
    """A key that scores each answer by its place among its item's options.

    The scores' key refuses what it must, so here any other number counts with the nearest option.
    """
    layout = replace(scale.layout, keyed=False, ranges=dict.fromkeys(range(len(rules)), ANY))
    return ScaleKey.from_rules(list(map(numbering, rules, listed)), layout).align(located).key
