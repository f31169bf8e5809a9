"""What the commands print and save."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import itemkey as ik

from .._extras import require
from .._output import atomic_write, check_output
from .options import Columns, Results, usage_error
from .terminal import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..report.findings import Findings


def check_outputs(inputs: Sequence[Path | str | None], **outputs: tuple[Path | None, str]) -> None:
    """Stop before the work if its results could not be saved. Each comes with its suffixes."""
    named = {flag: path.resolve() for flag, (path, _) in outputs.items() if path}
    for path, suffixes in outputs.values():
        if path:
            check_output(path, filter(None, inputs), suffixes.split())
    if len(set(named.values())) < len(named):
        raise usage_error(f"--{' and --'.join(named)} each need a file of their own")


def check_plot(path: Path | None) -> None:
    if path:
        check_output(path, suffixes=[".png", ".svg", ".pdf"])
        require("matplotlib", "report")


def save_plot(figure: "Figure", path: Path) -> None:
    with atomic_write(path) as scratch:
        figure.savefig(scratch)


def check_report(path: Path | None) -> None:
    if path:
        require("jinja2", "report")
        require("matplotlib", "report")


def check_results(results: Results, *inputs: Path | str | None) -> None:
    check_outputs(
        inputs,
        output=(results.output, ".json .csv"),
        weights=(results.weights, ".csv"),
        report=(results.report, ".html .htm"),
    )
    if results.seed < 0:
        raise usage_error(f"--seed must be 0 or more, not {results.seed}")
    check_report(results.report)


def publish(
    key: "ik.Key | None",
    findings: "Findings",
    data: "ik.Dataset",
    columns: Columns,
    results: Results,
) -> None:
    """Either every file is written, or none is. There is a `key` if one was made."""
    from ..report.page import Report

    add_source(findings, data)
    if columns.positive is not None:
        findings.notes.append(f"The criterion is 1 for {columns.positive!r}, and otherwise 0.")
    saved = results.output or results.weights
    if key and saved and results.norms:
        key = _normed(key, data, findings)
    page = Report(findings) if results.report else None
    # Each file takes its place only once all have been written beside theirs.
    with ExitStack() as files:
        for path in filter(None, [results.output, results.weights]):
            assert key is not None
            save_key(key, files.enter_context(atomic_write(path)))
        if page and results.report:
            page.save(files.enter_context(atomic_write(results.report)))
    print_findings(findings, results.json, saved, "key.json" if key else "")


def _normed(key: "ik.Key", data: "ik.Dataset", findings: "Findings") -> "ik.Key":
    """If these people can give no norms, the key stays as it is and the findings say why."""
    try:
        return key.with_norms(data, check=False, blanks_are_omits=True)
    except ik.InputError as error:
        if error.kind != "no_norms":
            raise
        findings.notes.append(f"The key has no norms: {error}.")
        return key


def add_source(findings: "Findings", data: "ik.Dataset") -> None:
    """Every command says what it read."""
    source = data.source
    assert source is not None
    findings.account[:0] = source.lines()
    findings.facts["source"] = source.record()


def print_findings(
    findings: "Findings", as_json: bool, saved: Path | None, example: str = "key.json"
) -> None:
    """`example` names the file that could be saved, and is empty if there is none."""
    if as_json:
        print(json.dumps(findings.record(), indent=2, allow_nan=False))
    elif example:
        what = Path(example).stem
        last = f"The {what} is in {saved}." if saved else f"To save the {what}, add -o {example}."
        say(f"{findings.text()}\n\n{last}")
    else:
        say(findings.text())


def save_key(key: "ik.Key", path: Path) -> None:
    """A table has a row for each rating, unless a continuous predictor has none to list."""
    if path.suffix.lower() != ".csv":
        key.save(path)
        return
    try:
        table = key.to_frame(expand=True)
    except ValueError:
        table = key.to_frame()
    ik.files.write_csv(table, path)
