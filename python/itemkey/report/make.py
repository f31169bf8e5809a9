"""The commands' pages, from Python."""

from sklearn.base import clone

from .._arguments import RandomState, seed
from .._typing import MatrixLike, VectorLike
from ..builders.binding import prepare
from ..builders.selector import ItemSelector
from ..builders.weighter import OptionWeighter
from ..data.roles import Roles
from ..errors import InputError, setting_error
from ..estimates.shortening import Shortening
from ..keys.description import dataset_for
from ..keys.key import Key
from .page import Report
from .scales import ScalesRun
from .selecting import SelectorRun
from .shortening import shortening_findings
from .weighing import WeighterRun


def make_report(
    builder: ItemSelector | OptionWeighter | Key | Shortening,
    X: MatrixLike,
    y: VectorLike | MatrixLike | None = None,
    *,
    subgroups: VectorLike | MatrixLike | None = None,
    estimate: str = "auto",
    random_state: RandomState = 0,
) -> Report:
    """Build a key, and describe it on one page. This needs the `report` extra.

    Parameters
    ----------
    builder : ItemSelector, OptionWeighter, Key or Shortening
        It is copied, and left as it was. A key, or what `shorten` gave, is described as it is.
    X : Dataset, array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,) or (n_people, n_criteria), optional
        The criterion, or for an `ItemSelector` several. A key built against rest scores needs none.
    subgroups : array or data frame of shape (n_people,) or (n_people, n_variables), optional
        For an `OptionWeighter`, each person's group, for a table of differential item functioning.
    estimate : str
        The method of `estimate_validity`.
    random_state : int or NumPy generator, optional
        Seeds the random splits, so that the result can be repeated.

    Returns
    -------
    Report
        It shows itself in a notebook, and `save(path)` writes it as HTML.

    Examples
    --------
    >>> import itemkey as ik
    >>> exam = ik.synthetic.exam(n_people=200, n_items=12)
    >>> weighter = ik.OptionWeighter(answers=exam.answers, blank=0)
    >>> ik.make_report(weighter, exam.X).save("exam.html")
    """
    if isinstance(builder, Key | Shortening):
        if y is not None or subgroups is not None:
            problem = "a finished key takes no y or subgroups here: give them to validate"
            raise InputError("argument", problem)
        return _of_finished(builder, X)
    if not isinstance(builder, ItemSelector | OptionWeighter):
        raise setting_error(
            "builder",
            f"must be an ItemSelector or an OptionWeighter, not {type(builder).__name__}; "
            "validate(...).report() takes any other",
        )
    if isinstance(builder, ItemSelector) and subgroups is not None:
        raise InputError("argument", "for an ItemSelector, give subgroups to validate instead")
    builder, data = prepare(builder, X, Roles(y, subgroups=subgroups))
    run = SelectorRun if isinstance(builder, ItemSelector) else WeighterRun
    return Report(run(clone(builder), data, estimate, seed(random_state)).findings())


def _of_finished(finished: Key | Shortening, X: MatrixLike) -> Report:
    if isinstance(finished, Key):
        return Report(ScalesRun(finished, dataset_for(finished, X, Roles())).findings())
    data = dataset_for(finished.key, X, Roles())
    return Report(shortening_findings(finished, finished.key, data))
