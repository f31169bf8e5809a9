"""Weighting answer options."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arguments import choice, count, flag, refuse_unused, share
from .._typing import Codes, MatrixLike, PerItem, VectorLike
from ..data.choices import Choices, pack_options
from ..data.codebook import Codebook
from ..data.dataset import FOR_A_KEY, FOR_RELIABILITY, Dataset, vouched_for
from ..data.division import (
    by_item,
    divide,
    matched_halves,
    members,
)
from ..data.points import has_points
from ..data.roles import Roles
from ..data.testlets import error_ratio, given_testlets, known_testlets
from ..errors import Argument, InputError, setting_error
from ..inputs.variables import no_criterion
from ..keys.key import Key
from ..keys.rules import as_numbers
from .base import Bound, KeyBuilder
from .constraints import asked_quotas
from .points import FixedKey, check_points, with_points
from .weighting import (
    FIXED,
    Weighed,
    WeighterSettings,
    as_weighed,
    check_enough,
    check_options,
    checked_forms,
    has_two_values,
    joint_fit,
    marker_direction,
    scale_key,
)

CLAUDYS_METHODS = ("guttman", "biserial", "brogden", "proportion")
GROUPED = ("proportion", "vertical_percent", "horizontal_percent")
BIODATA = ("vertical_percent", "horizontal_percent", "point_biserial")
METHODS = ("shrunk", *FIXED, "guttman", "biserial", "brogden", "proportion", *BIODATA)
N_ITER = 3
"""The default, which a method that makes one pass accepts in silence."""
UPPER = 0.25
"""The share of people in the upper group, and in the lower, unless another is given."""


@dataclass(eq=False, repr=False)
class OptionWeighter(KeyBuilder):
    """Give each option of each item a weight, so that a wrong answer can earn part of the credit.

    This is a scikit-learn estimator. It learns weights that make a test more reliable or, against a
    criterion, more valid. docs/methods.md defines the methods. A parameter that means nothing to
    the method is an error.

    Parameters
    ----------
    method : str
        One of these:

        - "shrunk": Guttman's weights, shrunk toward what the test's items have in common.
        - "number_right", "formula": fixed weights, without and with a penalty for guessing. Only
          these take a codebook's points, hand-marked items and withdrawn items.
        - "guttman", "biserial", "brogden", "proportion": the methods of Claudy's paper.
        - "vertical_percent", "horizontal_percent", "point_biserial": the classical keys for
          biodata, which are questions about a person's history.
    answers : sequence of shape (n_items,), or mapping or Series by item, optional
        The right answers. A set holds several, while the string "BD" is one option. Without
        answers, weighting starts from the options' order, with reversed items turned.
    blank : code, list of codes, or mapping of those by column, optional
        What means no answer, beside NaN and None. In a mapping, "X" stands for every item and "y"
        for the criterion.
    not_shown : code or list of codes, optional
        What marks an item that a person's form of the test did not show, with NaN for an empty
        cell. Each item is then judged among those who saw it, and scores are on one scale whichever
        form was taken.
    form : str, optional
        The column of `X` that names each person's form, where both kinds of blank look alike.
    equivalent_groups : bool
        Says that the forms were handed out at random, so that they need no common items.
    options : list for all items, or list or mapping of lists for each, optional
        The valid options, in order. Where none are given, they are pooled over the items that share
        a coding.
    against : str, optional
        "rest" judges people by their rest score, which is their total on the other items, and `y`
        then only calibrates `predict`. "criterion" judges them by `y`. The default is "criterion"
        for biodata keys, and otherwise "rest". Against the criterion, "shrunk" fits all the items
        together, and they may be any mix of ratings, unordered options and continuous predictors.
    n_items : int, optional
        For "shrunk" against the criterion, how many items to choose. By default the key has them
        all, or all that the quotas allow.
    content : sequence of shape (n_items,), or mapping, optional
        For `per_content`, the items' areas. A mapping goes from item to area, or from area to
        items. By default they are the codebook's.
    per_content : int, (least, most), or mapping of those by area, optional
        For "shrunk" against the criterion, how many items to take from each area. Items and areas
        that are not named are free.
    n_iter : int
        How many times the rest scores are worked out anew.
    omit : {"wrong", "own"}
        Whether a blank is a typical wrong answer, or gets its own weight as in Claudy's paper.
    upper : float, optional
        For "proportion" and the percent methods, the share of people in the upper (and lower)
        group. By default it is 0.25, or for the percent methods the two classes of a criterion that
        has two values.
    monotone : bool, optional
        Whether an item's right answers share one weight, which no other response exceeds. By
        default they do under "shrunk", while the published methods stay as published.
    codebook : Codebook, optional
        What the items are. Whatever it leaves out is inferred.
    check : bool
        Whether to refuse what looks like an undeclared blank code, a row number, a total of other
        items or a copy of the criterion.
    blanks_are_omits : bool
        Says that everyone saw every item of a test with right answers, though the blanks suggest
        that people had different booklets.
    testlets : mapping by item, or sequence of shape (n_items,), optional
        For each item that is a part of a larger question, that question's name. A testlet is kept
        out of its own items' rest scores, and kept whole in a reliability. By default they are the
        codebook's, or else "shrunk" looks for them in an exam. Give `{}` if there are none.

    Attributes
    ----------
    key_ : Key
        The weights.
    reversed_ : list
        The items that were turned, among ratings.
    testlets_ : dict
        The testlets that were declared or found, as `testlets` takes them.
    reliabilities_ : ndarray of shape (n_iter_,)
        The split-half reliability in the sample, after each iteration. It is too high: see
        `estimate_reliability`.
    n_iter_ : int
        How many iterations were run.
    apparent_validity_ : float or None
        With `y`, the validity among the people who built the key.
    slope_ : float or None
        With `y`, the slope of the line that `predict` uses.
    intercept_ : float or None
        That line's intercept.
    n_left_out_ : int
        How many people answered nothing or, given `y`, had no criterion.
    n_features_in_ : int
        How many columns `X` had.

    Notes
    -----
    Without right answers, an item is turned if it correlates below -1 / sqrt(N) with the other
    items' share of the first principal component. That is done anew in each fold, so that noise
    does not look reliable. The weights are then made to agree with the options' order, and a blank
    gets the item's mean weight.

    An option that nobody chose is weighted like a blank, and by default neither may outscore a
    right answer. Under "proportion", people tied at the cut divide the last places. A few averaged
    or imputed ratings count as the nearest point, though `ItemSelector` scores them as they are.
    Where answers are sets of up to six letters, every set is valid; on other exams a double mark is
    wrong.

    Against the criterion, whole numbers that span 11 points at most, or options in a declared
    order, are ratings, whose line is bent as far as the data warrant. Words, letters and unordered
    categoricals are choices, and other numbers get a slope. A column of names or addresses is
    refused. A word or long number that fewer than three people gave is not stored, and scores as a
    blank.

    References
    ----------
    Claudy, J. G. (1978). Biserial weights: A new approach to test item option weighting. Applied
    Psychological Measurement, 2, 25-30.

    Guttman, L. (1941). The quantification of a class of attributes: A theory and method of scale
    construction. In P. Horst (Ed.), The prediction of personal adjustment. Social Science Research
    Council.

    Brogden, H. E. (1949). A new coefficient: Application to biserial correlation and to estimation
    of selection efficiency. Psychometrika, 14, 169-175.

    Clemans, W. V. (1958). An index of item-criterion relationship. Educational and Psychological
    Measurement, 18, 167-172.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=500, n_items=20)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0).fit(exam.X[:300], exam.y[:300])
    >>> weighter.key_.to_frame()[["item", "response", "weight"]].head(4).round(2)
       item response  weight
    0     0        1    0.21
    1     0        2   -0.18
    2     0        3   -0.41
    3     0        4    0.33

    The other 200 people did not build the key.

    >>> X, y = exam.X[300:], exam.y[300:]
    >>> round(weighter.score(X, y), 2)
    0.5
    >>> weighter.get_feature_names_out().tolist(), weighter.transform(X[:2]).round(1).tolist()
    (['score'], [[2.6], [1.3]])
    >>> weighter.predict(X[:2]).round(1)
    array([0.5, 0.2])

    Against a criterion, it can also choose the items.

    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> weighter = ik.OptionWeighter(against="criterion", n_items=3).fit(people.X, people.y)
    >>> weighter.get_support(indices=True)
    array([ 1, 24, 33])
    """

    DECLARATIONS = ("codebook", "blank", "answers", "options", "not_shown", "form")

    method: str = "shrunk"
    _: KW_ONLY
    answers: PerItem | None = None
    blank: Codes | None = None
    not_shown: Codes | None = None
    form: str | None = None
    equivalent_groups: bool = False
    options: PerItem | None = None
    against: str | None = None
    n_items: int | None = None
    content: PerItem | None = None
    per_content: int | PerItem | None = None
    n_iter: int = N_ITER
    omit: str = "wrong"
    upper: float | None = None
    monotone: bool | None = None
    codebook: Codebook | None = None
    check: bool = True
    blanks_are_omits: bool = False
    testlets: PerItem | None = None

    def fit(self, X: MatrixLike, y: VectorLike | None = None) -> Self:
        """Learn the weights.

        Parameters
        ----------
        X : Dataset, array or data frame of shape (n_people, n_items)
            The options that people chose, as numbers or words.
        y : array of shape (n_people,), optional
            A criterion. Only weights against the criterion, and `predict`, need one.

        Returns
        -------
        OptionWeighter
            Itself, now with a `key_`.
        """
        data = self.dataset_of(X, Roles(y), borrow=True)
        data.require_one_criterion()
        core, settings, choices = self._prepare(data)
        scale, turned, history, line, self.testlets_ = self._weigh(data, core, choices)
        self._remember(data, line)
        self.n_left_out_ = len(data) - choices.packed.n_answering
        if data.criterion is not None:
            self.n_left_out_ = _core.extent(data.target())[2]
        self.reliabilities_ = np.array(history)
        self.n_iter_ = len(history)
        self.reversed_ = [data.items.table.name(item) for item in turned]
        if not data.items.answers:
            self._codebook = as_weighed(data.items, settings, choices, turned)
        self.key_ = Key({"": scale})
        return self

    def _weigh(self, data: Dataset, core: _core.Builder, choices: Choices) -> Weighed:
        items = data.items
        options = choices.options
        numbers = [*map(as_numbers, options)] if items.table.labels else options
        chosen, key, turned, history, line, links, found = core.weigh(numbers)  # type: ignore[arg-type]
        scale = scale_key(key, chosen, data, choices)
        scale.layout.blanks_are_omits = self.blanks_are_omits or "blanks_are_omits" in data.vouched
        content = data.codebook.columns.get("content")
        if content and not self.needs_criterion():
            scale.layout.topics = content
        declared = known_testlets(data, self.testlets, content)
        testlets = by_item(data.codebook.names, declared, found)
        if declared is not None or found:
            scale.layout.testlets = [testlets.get(items.table.name(item)) for item in chosen]
        if items.declared.design and items.forms:
            ratio = error_ratio(items, declared or ())
            scale.layout.design = items.forms[0]
            scale.layout.links = [(*link[:2], ratio * link[2]) for link in links]
        if has_points(items.declared.codebook):
            scale = with_points(scale, items.declared.codebook)
            line = line and FixedKey(scale, data).line(data.target())
            history = []
        return Weighed(scale, turned, history, line, testlets)

    def bind(
        self, data: Dataset, n_jobs: int | None, split: str | None = None, content: Any = None
    ) -> Bound:
        core, settings, choices = self._prepare(data, split)
        items = data.items
        division = None
        y = data.target() if data.criterion else None
        if split:
            content = items.codebook.columns.get("content") if content is None else content
            testlets = known_testlets(data, self.testlets, content)
            division = divide(items.codebook.names, split, content, testlets)
            if settings.forms and items.forms and not division.pattern:
                division = matched_halves(division, items.table, items.forms[1])
        if has_points(items.declared.codebook):
            fixed = FixedKey(self._weigh(data, core, choices).scale, data)
            core = _core.Builder.foreign(fixed, y)
            division = division and fixed.with_testlets(division, data.used)
        return Bound(core, data, data.used, y, division)

    def _prepare(
        self, data: Dataset, split: str | None = None
    ) -> tuple[_core.Builder, WeighterSettings, Choices]:
        items = data.items
        is_joint = str(self.method) == "shrunk" and self.needs_criterion()
        self._require_sound(data, is_joint, split)
        choices = pack_options(items, is_joint)
        if split and items.table.n_items < 2:
            raise InputError("too_few", "a reliability needs at least 2 items")
        y = None if data.criterion is None else data.target()
        settings = self._settings(y, bool(items.answers), split is not None)
        self._set_testlets(settings, data)
        check_enough(settings, items.table, choices.packed.n_answering)
        settings.equivalent = flag("equivalent_groups", self.equivalent_groups)
        if settings.equivalent or items.declared.design:
            settings.forms = checked_forms(settings, items, split)
        if is_joint:
            quotas = asked_quotas(self.per_content, self.content, data)
            settings.joint = joint_fit(items, choices, self.n_items, quotas)
        check_options(settings, items, choices)
        if not items.answers:
            measures = {*map(items.table.name, choices.measures)}
            data.require(("options",), vouched_for(self.check), excluded=measures)
        directions = items.codebook.each("direction", 0)
        if y is not None and settings.find_directions and split is None and not any(directions):
            directions = marker_direction(choices)
        coding = choices.codes, choices.right, choices.n_offered
        core = _core.Builder.weighter(choices.packed, *coding, directions, y, settings)
        return core, settings, choices

    def _require_sound(self, data: Dataset, is_joint: bool, split: str | None) -> None:
        """Refuse what the method cannot do, and whatever the checks found that bears on it."""
        chooses = (
            self.n_items is not None or self.content is not None or self.per_content is not None
        )
        if chooses and not is_joint:
            problem = "only the method 'shrunk' chooses items, and only with "
            raise InputError("needs_joint_fit", problem, Argument("against", "criterion"))
        is_fixed = str(self.method) in FIXED
        check_points(data, is_fixed)
        is_by_rest = not (is_fixed or self.needs_criterion())
        topics = FOR_RELIABILITY if is_by_rest or split else FOR_A_KEY
        data.require(topics, vouched_for(self.check, self.blanks_are_omits))

    def _set_testlets(self, settings: WeighterSettings, data: Dataset) -> None:
        # With forms, the search has seen every fold, so what it finds must not shape a key.
        if data.items.declared.design:
            labels = given_testlets(data, self.testlets)
        else:
            labels = known_testlets(data, self.testlets, data.codebook.columns.get("content"))
        settings.testlets = None if labels is None else members(labels)

    def _settings(
        self, y: NDArray[np.float64] | None, keyed: bool, has_baseline: bool
    ) -> WeighterSettings:
        method = choice("method", self.method, METHODS)
        if self.against is not None:
            choice("against", self.against, ("rest", "criterion"))
        external = self.needs_criterion()
        if external and y is None:
            raise no_criterion(Argument("against", "criterion"))
        n_iter = count("n_iter", self.n_iter, most=10_000)
        own_blank = choice("omit", self.omit, ("wrong", "own")) == "own"
        if method in FIXED:
            refuse_unused(
                method,
                against=external or None,
                n_iter=(n_iter != N_ITER) or None,
                omit=own_blank or None,
                monotone=self.monotone,
            )
            if not keyed:
                problem = f"method {method!r} needs the right answers: give "
                raise InputError("no_answers", problem, Argument("answers"))
        if external and n_iter not in (1, N_ITER):
            raise setting_error(
                "n_iter", "has no meaning against a criterion, which needs one pass"
            )
        if method not in GROUPED:
            refuse_unused(method, upper=self.upper)
        upper: float | None = UPPER
        if self.upper is not None:
            upper = share("upper", self.upper)
        elif method in BIODATA and external and has_two_values(y):
            upper = None
        monotone = method == "shrunk" if self.monotone is None else flag("monotone", self.monotone)
        if self.monotone and not keyed:
            raise setting_error("monotone", "has no meaning without right answers: leave it out")
        find_directions = not keyed and (has_baseline or not external)
        return WeighterSettings(
            method, external, n_iter, own_blank, monotone and keyed, find_directions, upper
        )

    def needs_criterion(self) -> bool:
        if self.against is None:
            return str(self.method) in BIODATA
        return str(self.against) == "criterion"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags
