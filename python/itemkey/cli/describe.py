"""`itemkey describe`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import itemkey as ik

from .options import RESULTS, Columns, InSample, Output, Reading
from .publishing import add_source, check_outputs, print_findings
from .terminal import worded


def describe(
    data: Path,
    /,
    *,
    answers: InSample = None,
    criterion: InSample = None,
    options: InSample = None,
    output: Annotated[Output, Parameter(group=RESULTS)] = None,
    json: Annotated[bool, Parameter(group=RESULTS)] = False,
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Show what was read from a file, and what each column was taken for.

    Parameters
    ----------
    data
        People's responses: CSV, Excel, SPSS, Stata, SAS or Parquet.
    answers
        The right answers: a file, or a string such as ACDDB. Ratings have none.
    criterion
        A column that is to be predicted, and so is no item.
    options
        Every valid option, as in "A,B,C,D,E". By default, those that people chose.
    output
        Save the codebook here as CSV, to edit and to give to other commands as --codebook.
    json
        Print the description as JSON.
    """
    check_outputs([data, answers, reading.codebook, *columns.files], output=(output, ".csv"))

    from ..codebook.draft import draft
    from ..report.findings import Findings, Section
    from .loading import DataFile

    file, assumptions = DataFile(data, reading, columns, criterion), []
    try:
        sample = file.choices(answers, options)
    except ik.InputError as error:
        likeliest = getattr(error.args[-1], "value", None)
        if error.kind != "items" or not likeliest:
            raise
        assumptions.append(f"Took the likeliest items. Other commands would say: {worded(error)}")
        file = replace(file, columns=replace(columns, items=[likeliest]))
        sample = file.choices(answers, options)
    book, warnings = draft(sample.X, sample.codebook, sample.answers, **reading.checks)
    table, assumptions = book.to_frame(), [*assumptions, *map(worded, warnings)]
    if output:
        ik.files.write_csv(table, output)
    items = table.set_index("item")
    facts = {
        "n_people": len(sample.X),
        "n_items": len(book),
        "items": items,
        "assumptions": assumptions,
    }
    tables = [Section("", table=items.dropna(axis=1, how="all"))]
    findings = Findings("", {}, [], facts, tables, assumptions)
    add_source(findings, sample.X)
    print_findings(findings, json, output, "codebook.csv")
