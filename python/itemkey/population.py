"""The people from whom a study draws its samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._typing import Codes, MatrixLike, PerItem, VectorLike

if TYPE_CHECKING:
    from .data.codebook import Codebook


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Population:
    """The people from whom a study draws its samples.

    A study gives `answers`, `blank`, `options` and `codebook` to each builder that takes them and
    has none of its own, so one builder can serve populations that sat different tests. Each
    parameter is also an attribute.

    Parameters
    ----------
    X : array or data frame of shape (n_people, n_items)
        The responses.
    y : array of shape (n_people,), optional
        The criterion.
    answers : sequence of shape (n_items,), or mapping by item, optional
        The right answers.
    blank : code, list of codes, or mapping of those by item, optional
        What means no answer, beside NaN, None and empty text.
    options : list for all items, or list or mapping of lists for each, optional
        The valid options, in order.
    synthetic : bool
        Whether a model made these people up. A study's results then say so.
    codebook : Codebook, optional
        What the items are. Whatever it leaves out is inferred.

    Examples
    --------
    >>> import itemkey as ik
    >>> ik.Population([["A", "C"], ["B", "C"], ["A", "-"]], answers=["A", "C"], blank="-")
    Population of 3 people
    """

    # Each is kept as it was given, so its type is the caller's own.
    X: Any
    y: Any
    answers: Any
    blank: Any
    options: Any
    synthetic: bool
    codebook: "Codebook | None"

    def __init__(
        self,
        X: MatrixLike,
        y: VectorLike | None = None,
        answers: PerItem | None = None,
        blank: Codes | None = None,
        options: PerItem | None = None,
        synthetic: bool = False,
        codebook: "Codebook | None" = None,
    ) -> None:
        given = X, y, answers, blank, options, synthetic, codebook
        vars(self).update(zip(self.__dataclass_fields__, given, strict=True))

    def __repr__(self) -> str:
        kind = "Synthetic population" if self.synthetic else "Population"
        return f"{kind} of {len(self.X):,} people"
