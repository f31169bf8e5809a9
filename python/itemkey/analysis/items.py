"""Classical item and option analysis."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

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
from ..estimates.consistency import reliability
from ..inputs.subgroups import Subgroups, divide
from ..keys.key import Key
from ..keys.norms import Scored
from ..keys.scale import ScaleKey
from . import plots
from .dif import dif_table
from .options import as_options, probable_answers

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
    options: pd.DataFrame
    traces: pd.DataFrame
    alpha: float
    n_people: int
    n_left_out: int
    dif: pd.DataFrame | None = None

    @property
    def flags(self) -> pd.Series:
        """The probable answer of each item that seems miskeyed, as a Series by item."""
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
            raise ValueError(f"items must be some of {listing(known)}, not {listing(wanted)}")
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
        raise ValueError(f"key must be a Key, such as a builder's key_, not {type(key).__name__}")
    said = Declarations.of(
        codebook=codebook, blank=blank, answers=answers, not_shown=not_shown, form=form
    )
    is_keyed = answers is not None or (isinstance(codebook, Codebook) and codebook.known("answers"))
    roles = Roles(subgroups=subgroups)
    if key is not None and not isinstance(X, Dataset):
        said = _said_by(key).amended(said) if is_keyed else said
        roles = roles._replace(items=None if is_keyed else key.items)
    data = Dataset.of(X, roles, said, vouched=vouched_for(check, blanks_are_omits))
    data = data.compact()
    flags: dict[str, Any] = {"check": check, "blanks_are_omits": blanks_are_omits}
    if keyed := "answers" in data.cells.declared.codebook.columns:
        from ..builders.weighter import OptionWeighter  # scikit-learn is slow to import.

        weighter = OptionWeighter("number_right", equivalent_groups=equivalent_groups, **flags)
        scorer = weighter.fit(data.judging(None)).key_
    elif key is not None:
        if key.scale_set.only.layout.prorated:
            key = Key({"": key.scale_set.only.mean_filled(key.scale_set.layout.locate(data))})
        if not key.scale_set.layout.design and (not_shown is not None or form is not None):
            raise ValueError("the key knows no forms: build it with not_shown= or form=")
        scorer = key
    else:
        raise ValueError("items are scored by right answers or by a key: give answers= or key=")
    key = key or scorer
    if data.variables["subgroups"]:
        data.judging(None).require(("variables",), vouched_for(check, blanks_are_omits))
    counted = scorer if scorer.scale_set.layout.design else key
    located = counted.scale_set.layout.locate(data)
    found = counted.scale_set.only.score_group(located, check, blanks_are_omits or keyed)
    used = found.answered > 0
    divisions = divide(data.variables["subgroups"], used, reference) if used.any() else {}
    return _analyze(scorer, key, data, found, keyed, divisions)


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
    found: Scored,
    keyed: bool,
    divisions: dict[Hashable, Subgroups],
) -> ItemAnalysis:
    """`key` gives the items, their options and those options' weights."""
    scored, forms = found.answered > 0, None
    rules, n = key.rules, int(np.count_nonzero(scored))
    scoring = rules if scorer is key else scorer.rules
    if absent := [item for item in rules if item not in scoring]:
        raise ValueError(f"the answers have nothing for the key's items {listing(absent)}")
    if n < 3:
        raise ValueError("an item analysis needs at least 3 people")
    if found.shown is not None:
        order = pd.Index(scorer.items).get_indexer(pd.Index(key.items))
        links = [scorer.scale_set.layout.links[place] for place in order.tolist()]
        forms = _core.Forms(found.shown.take(order, axis=1)), links
    listed, numbering = zip(*map(as_options, rules.values()), strict=True)
    counting = [scoring[item] for item in rules]
    located = key.scale_set.layout.locate(data)
    scores = ScaleKey.from_rules(counting, key.scale_set.layout).align(located, False)
    # The scores' key refuses what it must. Any other number counts with the nearest option.
    ranges = dict.fromkeys(range(len(numbering)), ANY)
    places = ScaleKey.from_rules(numbering, replace(key.scale_set.layout, ranges=ranges)).align(
        located
    )
    sizes, rows = [len(rule.options) + 1 for rule in listed], np.flatnonzero(scored).astype("u4")
    numbered = places.key, [size - 1 for size in sizes]
    alpha, tables = _core.analyze_items(scores.key, scores.sheet, numbered, rows, forms)

    # Each table is made in one call, since pandas is slow to add a column.
    index, ends = pd.Index(list(rules), name="item"), np.cumsum(sizes)
    count, mean_rest, rest_r, right = tables[1].reshape(-1, 4).T
    viewers = np.add.reduceat(count, ends - sizes).astype(int)
    share = count / np.where(viewers, viewers, np.nan).repeat(sizes)
    responses = np.array([each for rule in listed for each in (*rule.options, None)], object)
    weights = np.array([each for rule in listed for each in (*rule.weights, rule.blank)], float)
    owners = np.arange(len(sizes)).repeat(sizes)

    def table(rows: Any, **figures: Any) -> pd.DataFrame:
        response = pd.Series(responses[rows], dtype=object, copy=False)
        named: dict[str, Any] = {"item": index.array.take(owners[rows]), "response": response}
        marked = {"right": right[rows] > 0} if keyed else {}
        return pd.DataFrame(named | marked | figures, copy=False)

    figures = {"share": share, "mean_rest": mean_rest, "rest_r": rest_r, "weight": weights}
    options = table(slice(None), count=count.astype(int), **figures)
    row, n_people, rest, within = tables[2].reshape(-1, 4).T
    traces = table(row.astype(int), n_people=n_people.astype(int), mean_rest=rest, share=within)
    names = ["difficulty" if keyed else "mean", "item_rest_r", "alpha_if_deleted"]
    items = dict(zip(names, tables[0].reshape(-1, 3).T, strict=True), blank_rate=share[ends - 1])
    if keyed and has_points(data.cells.declared.codebook):
        spans = np.ptp([rule.limits for rule in counting], axis=1)
        items["difficulty"] = items["difficulty"] / np.where(spans > 0, spans, np.nan)
        rest_r = np.where(spans.repeat(sizes) > 0, rest_r, np.nan)  # It has no key to doubt.
    if forms is not None:
        del items["alpha_if_deleted"]
        items["n_people"] = viewers
        alpha = cast(float, reliability(scorer, data, blanks_are_omits=True).alpha)
    if keyed:
        flags = probable_answers(responses, right > 0, rest_r, viewers, sizes)
        items["probable_answer"] = pd.Series(flags, index, object)
    dif = None
    if divisions:
        matched = (
            scores
            if keyed or forms
            else key.scale_set.only.mean_filled(located).align(located, False)
        )
        dif = dif_table(matched, forms, rows, index, divisions, keyed)
    by_item = pd.DataFrame(items, index, copy=False)
    return ItemAnalysis(by_item, options, traces, alpha, n, len(scored) - n, dif)
