"""Errors and warnings as data: a kind, a place, and the parameter that would mend them."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import NamedTuple, Self


class Argument(NamedTuple):
    """A parameter that a message names, with any value to give it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"


class Setting(Argument):
    """A parameter that a message names as the one at fault."""

    def __str__(self) -> str:
        return self.name


class DatasetArgument(Argument):
    """A parameter that the call lacks, and so must be given to a dataset for it."""

    def __str__(self) -> str:
        return f"a Dataset with {super().__str__()}"


class _Message(Exception):
    def __init__(
        self,
        kind: str,
        *parts: str | Argument,
        item: Hashable = None,
        person: Hashable = None,
        value: object = None,
    ) -> None:
        super().__init__(kind, *parts)
        self.kind = kind
        self.item = item
        self.person = person
        self.value = value

    @property
    def parameter(self) -> str | None:
        """The first parameter that the message names, as the fault or a remedy, or None."""
        return next((part.name for part in self.args if isinstance(part, Argument)), None)

    def worded(self, spell: Callable[[Argument], str]) -> str:
        """The message, with each argument spelled as an interface takes it."""
        return "".join(spell(p) if isinstance(p, Argument) else p for p in self.args[1:])

    def within(self, place: object) -> Self:
        """The same, said of a file or other place."""
        placed = copy(self)
        placed.args = (self.kind, f"{place}: ", *self.args[1:])
        return placed

    def __str__(self) -> str:
        return self.worded(str)


def remedies(code: object) -> list[str | Argument]:
    """The end of a message about a value that may be a code for no answer."""
    declare = Argument("blank", code)
    accept = Argument("check", False)
    return ["; if it means no answer, declare it with ", declare, "; if it is valid, give ", accept]


class InputError(_Message, ValueError):
    """Data or settings that cannot be used as they are. It is a `ValueError`.

    Attributes
    ----------
    kind : str
        What is wrong, such as "stray_code". docs/codebook.md lists the commonest kinds.
    item : hashable or None
        The column at fault.
    person : hashable or None
        The label of the row at fault.
    value : object
        The response at fault, or None.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> people.X[7, 3] = 99
    >>> try:
    ...     ik.ItemSelector(10).fit(people.X, people.y)
    ... except ik.InputError as error:
    ...     print(error.kind, error.item, error.value, error.parameter)
    stray_code 3 99 blank
    """


def setting_error(name: str, problem: str) -> InputError:
    """A complaint about one parameter, which each interface calls by its own name for it."""
    return InputError("setting", Setting(name), f" {problem}")


class InputWarning(_Message, UserWarning):
    """Something that was assumed about the data. It is a `UserWarning`.

    Attributes
    ----------
    kind : str
        What was assumed, such as "not_people".
    item : hashable or None
        The column concerned.
    person : hashable or None
        The label of the row concerned.
    value : object
        The response concerned, or None.

    Examples
    --------
    To stop at any assumption, turn these warnings into errors.

    >>> import warnings
    >>> from pathlib import Path
    >>> import itemkey as ik
    >>> _ = Path("survey.csv").write_text("id,q1,q2\\na,1,2\\nb,3,5\\nc,5,2\\nMean,3,3\\n")
    >>> with warnings.catch_warnings(action="error", category=ik.InputWarning):
    ...     try:
    ...         ik.read_responses("survey.csv", id="id")
    ...     except ik.InputWarning as warning:
    ...         print(warning.kind)
    not_people
    """


Finding = InputError | InputWarning
"""What a check found: a question that needs an answer, or an assumption that was made."""


def through_dataset(error: InputError, name: str | None) -> InputError:
    """A copy, for a call that does not itself take the parameter `name`."""
    moved = copy(error)
    moved.args = tuple(
        DatasetArgument(*part) if isinstance(part, Argument) and part.name == name else part
        for part in error.args
    )
    return moved
