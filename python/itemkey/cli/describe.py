"""`itemkey describe`"""

from pathlib import Path
from typing import Any

import itemkey as ik

from .options import Columns, Common, OfResults, Options, Output, Reading
from .publishing import add_source, check_outputs, print_findings
from .terminal import worded


def describe(
    data: Path,
    /,
    *,
    answers: Common[str | None] = None,
    criterion: Common[str | None] = None,
    options: Options = None,
    output: Output = None,
    json: OfResults[bool] = False,
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Show what was read from a file, and what each column was taken for.

    Where another command would stop and ask, it takes the likelier reading and says so.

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

    from ..data.draft import draft
    from ..errors import Argument
    from ..report.findings import Findings, Section
    from .loading import listed, read

    named: dict[str, Any] = {
        "criterion": criterion,
        "answers": answers,
        "options": listed(options) or None,
    }
    assumptions = []
    try:
        dataset = read(data, reading, columns, **named)
    except ik.InputError as error:
        offered = [part.value for part in error.args if isinstance(part, Argument) and part.value]
        if error.kind != "items" or not offered:
            raise
        assumptions.append(f"Took the likeliest items. Other commands would say: {worded(error)}")
        dataset = read(data, reading, columns, items=offered[0], **named)
    book, warnings = draft(dataset)
    assumptions += map(worded, warnings)
    table = book.to_frame()
    if output:
        ik.files.write_csv(table, output)
    items = table.set_index("item")
    facts = {
        "n_people": len(dataset),
        "n_items": len(book),
        "items": items,
        "assumptions": assumptions,
    }
    tables = [Section("", table=items.dropna(axis=1, how="all"))]
    findings = Findings("", headlines={}, notes=[], facts=facts, tables=tables, alerts=assumptions)
    add_source(findings, dataset)
    print_findings(findings, json, output, "codebook.csv")
