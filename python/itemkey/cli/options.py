"""Options that several commands share. Their docstrings are the help."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Group, Parameter

from ..errors import InputError

# Help lists the groups in this order. An option is in its class's group unless it names another.
COMMON = Group("What most people need", sort_key=0)
METHOD = Group("The method", sort_key=0.5)
SAMPLE = Group("Items and criterion", sort_key=0.8)
RESULTS = Group("Results", sort_key=1)
READING = Group("Reading the data", sort_key=2)
FORMS = Group("Forms and booklets", sort_key=3)

T = TypeVar("T")
Common = Annotated[T, Parameter(group=COMMON)]
OfMethod = Annotated[T, Parameter(group=METHOD)]
OfResults = Annotated[T, Parameter(group=RESULTS)]

_SPACED = Parameter(consume_multiple=True, json_list=False)
Names = Annotated[list[str] | None, _SPACED]
Several = Annotated[list[T] | None, _SPACED, Parameter(group=COMMON)]
Codes = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
"""A list such as -9,-8 is not taken for a flag."""
_BLANKS = Parameter(json_list=False, allow_leading_hyphen=True)
InSample = Annotated[str | None, Parameter(group=SAMPLE)]
Options = Annotated[Codes, Parameter(group=SAMPLE)]
Output = Common[Annotated[Path | None, Parameter(alias="-o")]]
Length = Common[Annotated[int | None, Parameter(alias="-k")]]
Estimate = Literal[
    "auto", "posterior", "blend", "darlington", "mosier", "holdout", "kfold", "loo", "tukey"
]


@Parameter(name="*", group=READING)
@dataclass(frozen=True, kw_only=True)
class Reading:
    """
    Parameters
    ----------
    id
        The column of people's ids.
    codebook
        A table that says what the items are, such as describe saves.
    blank
        Codes that mean no answer, such as 9 or "8,9". An empty cell always does.
    order
        Ratings written as words, lowest first: "Disagree,Neutral,Agree".
    key_row
        The id of a row that holds the right answers or, without --id, its number from 1.
    blanks_are_omits
        Say that everyone saw every item, though the blanks suggest booklets.
    check
        Refuse values that look like undeclared blank codes, and columns that seem no items.
    all_rows
        Take every row for a person, even one that looks like a note, a summary or a preview.
    letter_sets
        Whether DB is the same answer as BD. By default, where it looks so.
    long
        The item and response columns of a file with a row for each answer: "item,response".
    fixed
        The fields of a fixed-width file, counting from 1: "id=1-5,q=12-23".
    split
        A column of strings such as ACDDB, with a character for each item.
    sheet
        The sheet of a workbook.
    header
        The row of column names, counting from 1, or 0 for none. With --fixed, the lines to skip.
    separator
        The character between cells, or "tab".
    decimal
        The decimal mark.
    encoding
        The text encoding, such as cp1251.
    """

    id: Common[str | None] = None
    codebook: Path | None = None
    blank: Common[Annotated[list[str] | None, _BLANKS]] = None
    order: Codes = None
    key_row: str | None = None
    blanks_are_omits: bool = False
    check: Annotated[bool, Parameter(negative="--no-check")] = True
    all_rows: bool = False
    letter_sets: Annotated[bool | None, Parameter(negative="--no-letter-sets")] = None
    long: str | None = None
    fixed: str | None = None
    split: str | None = None
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None


@Parameter(name="*", group=SAMPLE)
@dataclass(frozen=True, kw_only=True)
class Columns:
    """
    Parameters
    ----------
    items
        Names, ranges (q1:q20) or patterns ("q_*"). By default, those that the answers name, or
        else the block of columns that share a coding.
    positive
        For a criterion with two outcomes, such as Yes and No, the one that counts as 1.
    criterion_blank
        The criterion's own codes for no value, or "none". By default, the items' where they fit.
    criterion_file
        A second file that holds the criterion, joined by --id. It may hold only some of the people.
    criterion_id
        That file's id column, if it has another name.
    wording
        A table of the items' names and wording.
    """

    items: Common[Names] = None
    positive: str | None = None
    criterion_blank: Codes = None
    criterion_file: Path | None = None
    criterion_id: str | None = None
    wording: Path | None = None

    @property
    def files(self) -> list[Path | None]:
        return [self.criterion_file, self.wording]


@Parameter(name="*", group=RESULTS)
@dataclass(frozen=True, kw_only=True)
class Results:
    """
    Parameters
    ----------
    output
        Save the key here, as JSON. A name that ends in .csv gets the table of --weights, and one
        that promises another format is refused.
    weights
        Save the key as a CSV table of item, response and weight.
    norms
        Store these people's norms in the key, so that score gives percentiles and T scores.
    report
        Write a self-contained HTML page.
    json
        Print the results as JSON.
    seed
        Another seed splits the people differently, for the estimates. The key is the same.
    """

    output: Output = None
    weights: Path | None = None
    norms: Annotated[bool, Parameter(negative="--no-norms")] = True
    report: Common[Path | None] = None
    json: bool = False
    seed: int = 0


@Parameter(name="*", group=FORMS)
@dataclass(frozen=True, kw_only=True)
class Forms:
    """
    Parameters
    ----------
    not_shown
        Codes for an item that a person's form did not show, or "empty" for an empty cell.
    form
        The column that names each person's form, where both kinds of blank look alike.
    equivalent_groups
        Say that the forms were handed out at random, so that they need no common items.
    """

    not_shown: Codes = None
    form: str | None = None
    equivalent_groups: bool = False


def given(**settings: Any) -> dict[str, Any]:
    """Those that were typed. The rest keep the library's defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def usage_error(problem: str) -> InputError:
    """A complaint that only the commands make, and so one that names flags as they are typed."""
    return InputError("argument", problem)
