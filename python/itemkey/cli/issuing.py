"""What the commands that start from a key save: that key, its two tables, and a page."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

import itemkey as ik

from .._output import atomic_write
from .options import RESULTS, Common, Output
from .publishing import add_source, check_outputs, check_report, print_findings, save_key

if TYPE_CHECKING:
    from ..report.findings import Findings


@Parameter(name="*", group=RESULTS)
@dataclass(frozen=True, kw_only=True)
class Issuing:
    """
    Parameters
    ----------
    output
        Save the key with its norms here: as JSON, or as a table if the name ends in .csv.
    report
        Write a self-contained HTML page.
    table
        Save a plain CSV table of each item's scale and its sign or weights.
    conversion
        Save a CSV table from raw score to percentile and T score.
    wording
        A table of the items' names and wording, for the page and the plain table.
    json
        Print the results as JSON.
    """

    output: Output = None
    report: Common[Path | None] = None
    table: Path | None = None
    conversion: Path | None = None
    wording: Path | None = None
    json: bool = False

    def check(self, *inputs: Path | None) -> None:
        check_outputs(
            [*inputs, self.wording],
            output=(self.output, ".json .csv"),
            report=(self.report, ".html .htm"),
            table=(self.table, ".csv"),
            conversion=(self.conversion, ".csv"),
        )
        check_report(self.report)


def issue(key: "ik.Key", findings: "Findings", data: "ik.Dataset", issuing: Issuing) -> None:
    """Either every file is written, or none is."""
    from ..report.findings import with_wording, wording_of
    from ..report.page import Report

    add_source(findings, data)
    with ExitStack() as files:

        def scratch(path: Path) -> Path:
            return files.enter_context(atomic_write(path))

        if issuing.output:
            save_key(key, scratch(issuing.output))
        if issuing.table:
            table = with_wording(key.plain_table().set_index("item"), wording_of(data))
            ik.files.write_csv(table.reset_index(), scratch(issuing.table))
        if issuing.conversion:
            ik.files.write_csv(key.conversion_table(), scratch(issuing.conversion))
        if issuing.report:
            Report(findings).save(scratch(issuing.report))
    print_findings(findings, issuing.json, issuing.output)
