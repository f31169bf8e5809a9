"""The one way from a caller's data to the core."""

import warnings
from collections.abc import Collection, Hashable
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from .._arguments import counted, flag, listing, show
from .._display import Displayed
from .._output import FilePath
from .._typing import Codes, MatrixLike, Names, PerItem, VectorLike
from ..errors import Finding, InputError, through_dataset
from .checks import ITEM_TOPICS, OF_ANY_USE, Rule, Topic, rules_on
from .codebook import Codebook
from .declarations import Declarations
from .observations import Observations
from .roles import Roles

if TYPE_CHECKING:
    from ..files.source import Source
    from .reader import ReadOptions

FOR_ITEMS: tuple[Topic, ...] = ("items", "columns")
FOR_A_KEY: tuple[Topic, ...] = (*FOR_ITEMS, "variables", "criterion")
FOR_RELIABILITY: tuple[Topic, ...] = (*FOR_A_KEY, "copies")


class Dataset(Observations, Displayed):
    """People's responses, with what each column is. It goes wherever `X` and `y` do.

    Every call makes one from the `X` and `y` that it is given. Make it yourself to convert and
    check the data only once for several calls, or to see what they were taken for. It keeps its
    own copy, and never changes. docs/codebook.md says what is inferred and checked.

    Parameters
    ----------
    X : array or data frame of shape (n_people, n_items)
        The responses.
    y : array or data frame of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, which a key should predict, or several.
    codebook : Codebook, optional
        What the columns are, whether items or not. Whatever it leaves out is inferred.
    blank : code, list of codes, or mapping of those by column, optional
        What means no answer, beside NaN and None. In a mapping, "X" stands for every item and "y"
        for the criterion.
    answers : sequence of shape (n_items,), or mapping by item, optional
        The right answers.
    covariates : array or data frame of shape (n_people,) or (n_people, n_covariates), optional
        Predictors that a key must add to. They may instead be names of columns of `X`.
    subgroups : array or data frame of shape (n_people,) or (n_people, n_variables), optional
        Each person's group, such as their sex, or likewise names of columns.
    groups : array of shape (n_people,), optional
        Labels of people who are not independent, such as a site, or likewise a column's name.
    scale : (low, high), or mapping of those by item, optional
        The valid ratings.
    options : list for all items, or list or mapping of lists for each, optional
        The valid options, in order.
    not_shown : code or list of codes, optional
        What marks an item that a person's form did not show, with NaN for an empty cell.
    form : str, optional
        The column of `X` that names each person's form, where both kinds of blank look alike.
    check : bool
        Whether to look for undeclared blank codes, and for columns that are no items.
    blanks_are_omits : bool
        Says that everyone saw every item of a test with right answers, though the blanks suggest
        that people had different booklets.

    Notes
    -----
    Booklets are looked for from 20 people. A form whose people do no better than if its questions
    were shuffled is refused, with the kind "form_at_chance". Where reliability is at stake, so is
    an item's reversed or marked copy. A validity study only warns of repeated people.

    Examples
    --------
    >>> import pandas as pd
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> X = pd.DataFrame(people.X).add_prefix("q").assign(sex=["f", "m"] * 150)
    >>> X.loc[7, "q3"] = 99
    >>> [(found.kind, found.item) for found in ik.Dataset(X, subgroups="sex").findings]
    [('stray_code', 'q3')]
    >>> data = ik.Dataset(X, people.y, blank=99, subgroups="sex")
    >>> selector = ik.ItemSelector(10).fit(data)
    >>> round(ik.estimate_validity(selector, data, random_state=0).estimate, 2)
    0.49
    """

    def __init__(
        self,
        X: MatrixLike,
        y: VectorLike | MatrixLike | None = None,
        codebook: Codebook | None = None,
        blank: Codes | None = None,
        answers: PerItem | None = None,
        covariates: VectorLike | MatrixLike | Names | None = None,
        subgroups: VectorLike | MatrixLike | Names | None = None,
        groups: VectorLike | Names | None = None,
        *,
        scale: PerItem | None = None,
        options: PerItem | None = None,
        not_shown: Codes | None = None,
        form: str | None = None,
        check: bool = True,
        blanks_are_omits: bool = False,
    ) -> None:
        if isinstance(X, Dataset):
            raise InputError("argument", "X is a dataset already")
        lists = {"blank": blank, "answers": answers, "scale": scale, "options": options}
        lists = {name: _kept(given) for name, given in lists.items()}
        said = Declarations.of(codebook=codebook, not_shown=not_shown, form=form, **lists)
        roles = Roles(_kept(y), _kept(covariates), None, _kept(subgroups), _kept(groups))
        self.vouched = vouched_for(check, blanks_are_omits)
        self._build(_kept(X), roles, said, True)
        self.items  # noqa: B018  So that whatever breaks a declaration is refused here.

    @classmethod
    def read(cls, path: FilePath, **options: Unpack["ReadOptions"]) -> "Dataset":
        """Read a dataset from a file, as the commands do.

        Parameters
        ----------
        path : str or path
            The file, in any format that `read_responses` reads.
        **options
            These are the commands' options, which docs/files.md describes:

            - `criterion`, `covariates`, `subgroups`, `groups` and `form` name columns.
            - `items` picks the items. By default they are those that the answers or the codebook
              name, or else the one block of columns that are coded alike.
            - `answers`, `codebook` and `wording` name further files, or give what those would hold.
            - `positive`, `criterion_blank`, `criterion_file` and `criterion_id` say how to read the
              criterion, and `order` lists ratings that are words.
            - `key` reads that key's items and no others, to score these people or validate it.
            - `keep` picks further columns, which the dataset gives as `kept`.
            - The rest are arguments of `Dataset` or of `read_responses`.

        Returns
        -------
        Dataset
            With an account of the file as its `source`.

        Examples
        --------
        >>> from pathlib import Path
        >>> import itemkey as ik
        >>> _ = Path("survey.csv").write_text("id,q1,q2,sales\\na,1,2,10\\nb,3,9,14\\nc,5,4,22\\n")
        >>> data = ik.Dataset.read("survey.csv", id="id", criterion="sales", items="q*", blank=9)
        >>> data.y.to_dict(), data.codebook["q2"].blank
        ({'a': 10.0, 'b': 14.0, 'c': 22.0}, (9,))
        """
        from .reading import read_contents  # The readers are slow to import.

        given = {name: value for name, value in options.items() if value is not None}
        vouched = vouched_for(given.get("check", True), given.get("blanks_are_omits", False))
        data = cls.of(*read_contents(path, options), vouched=vouched)
        if not options.get("key"):
            data.items  # noqa: B018  As in the constructor.
        return data

    def found_by(self, rule: Rule) -> list[Finding]:
        """Each rule is run once."""
        subject = self.items if rule.topic in ITEM_TOPICS else self
        if rule.name not in subject.found:
            subject.found[rule.name] = list(rule.find(subject))
        return subject.found[rule.name]

    def require(
        self,
        topics: tuple[Topic, ...],
        vouched: Collection[str] | None = None,
        excluded: Collection[Hashable] = (),
        included: Collection[Hashable] = (),
    ) -> None:
        """Raise the first finding that needs an answer, and warn of the rest.

        A call that has no arguments by which to vouch for data gives no `vouched`. Nothing matters
        about an item that is `excluded`, and one that is `included` is an item.
        """
        for rule in rules_on(topics, self.items.traits):
            if rule.settled_by in (vouched or ()) or rule.settled_by in self.vouched:
                continue
            for finding in self.found_by(rule):
                is_item = rule.topic == "columns" and finding.item in included
                if is_item or (finding.item in excluded and rule.topic != "variables"):
                    continue
                if isinstance(finding, InputError):
                    raise through_dataset(finding, rule.settled_by if vouched is None else None)
                warnings.warn(copy(finding), stacklevel=2)

    @property
    def codebook(self) -> Codebook:
        """What each item is, as a `Codebook`: what was declared, and what was inferred."""
        return self.items.codebook

    @property
    def findings(self) -> list[Finding]:
        """What the checks found, as `InputError`s that need an answer and `InputWarning`s.

        A call raises the first error that bears on its result, and issues each such warning.
        """
        distinct: dict[tuple[str, Hashable, object], Finding] = {}
        for rule in rules_on(OF_ANY_USE, self.items.traits):
            if rule.settled_by in self.vouched:
                continue
            for finding in self.found_by(rule):
                distinct.setdefault((finding.kind, finding.item, finding.value), copy(finding))
        return list(distinct.values())

    @property
    def source(self) -> "Source | None":
        """An account of the file that the responses were read from, or None."""
        from ..files.source import Source

        record = getattr(self.cells.X, "attrs", {}).get("source")
        return None if record is None else Source(**record)

    @property
    def y(self) -> pd.Series | pd.DataFrame | None:
        """The criterion as it was read, with NaN for a blank. Several are a frame."""
        frame = self._frame("criterion")
        if frame is None or frame.shape[1] > 1:
            return frame
        return self.variables["criterion"][0].as_series(self.people.index)

    @property
    def covariates(self) -> pd.DataFrame | None:
        """The covariates as they were read. One that is taken as categories is a categorical."""
        return self._frame("covariates")

    @property
    def subgroups(self) -> pd.DataFrame | None:
        """Each person's subgroups as they were read, with NaN where one is not known."""
        return self._frame("subgroups")

    @property
    def kept(self) -> pd.DataFrame | None:
        """The columns that `read` was told to `keep`, as the text that was typed."""
        columns = getattr(self.cells.X, "attrs", {}).get("verbatim")
        return pd.DataFrame(columns, self.people.index) if columns else None

    def _frame(self, role: str) -> pd.DataFrame | None:
        columns = {v.name: v.as_series(self.people.index) for v in self.variables[role]}
        return pd.DataFrame(columns) if columns else None

    def _display(self) -> tuple[str, pd.DataFrame]:
        rows = [("items", listing(self.codebook, 5))]
        for role, variables in self.variables.items():
            if names := ["y" if v.name is None else show(v.name) for v in variables]:
                rows.append((role, ", ".join(names)))
        rows += [("finding", str(finding)) for finding in self.findings]
        items = counted(len(self.codebook), "item", "items")
        title = f"Dataset of {counted(len(self))} and {items}"
        return title, pd.DataFrame(rows, columns=["what", "which"])


def vouched_for(check: object, blanks_are_omits: object = False) -> tuple[str, ...]:
    """The rules that these arguments settle, as `Rule.settled_by` names them."""
    if check is True and blanks_are_omits is False:
        return ()
    flags = {
        "check": not flag("check", check),
        "blanks_are_omits": flag("blanks_are_omits", blanks_are_omits),
    }
    return tuple(name for name, is_vouched in flags.items() if is_vouched)


def _kept(given: Any) -> Any:
    """A copy that the caller cannot change. Arrow's and polars' frames share what they hold."""
    if isinstance(given, np.ndarray):
        return given.copy("K")
    if isinstance(given, pd.Series | pd.DataFrame | list | dict):
        return deepcopy(given)
    return given.clone() if hasattr(given, "clone") else given
