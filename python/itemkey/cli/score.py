"""`itemkey score`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import itemkey as ik

from .options import FORMS, Codes, Common, Names, OfMethod, OfResults, Output, Reading
from .publishing import check_outputs
from .terminal import complain, print_csv


def score(
    key: Path,
    data: Path,
    /,
    *,
    output: Output = None,
    cut: Common[str | None] = None,
    keep: Common[Names] = None,
    cut_on: OfResults[Literal["score", "percentile", "t_score"]] = "score",
    form: Annotated[str | None, Parameter(group=FORMS)] = None,
    not_shown: Annotated[Codes, Parameter(group=FORMS)] = None,
    scale: OfMethod[tuple[float, float] | None] = None,
    min_answered: OfMethod[float | None] = None,
    json: OfResults[bool] = False,
    reading: Reading = Reading(),
) -> None:
    """Score people with a key, and give their percentiles and T scores if it has norms.

    It writes CSV in UTF-8, with raw scores rounded to about a millionth of their SD.

    Parameters
    ----------
    key
        A saved key, a table of item, response and weight or, with --scale, one of item and sign.
    data
        People's responses. Columns that the key does not use are ignored.
    output
        Save the scores here as CSV, in place of printing them.
    cut
        The lowest score that passes. For some of a key's scales: "calm=20,warm=18".
    keep
        Columns to copy beside the scores, as they were typed: names, ranges or patterns.
    cut_on
        The figure that --cut is for.
    form
        The column of forms, if it has another name than where the key was built.
    not_shown
        Further codes for an item that was not shown, or "empty".
    scale
        The lowest and highest valid rating, for a table of signs.
    min_answered
        With --scale, the share of a scale's items that a score needs. By default it is 0.5.
    json
        Print the scores as JSON.
    """
    check_outputs([key, data, reading.codebook], output=(output, ".csv"))

    from ..files.formats import reading as naming
    from .loading import names, read
    from .scoring import by_scale, load_key, rounded, with_design, with_kept

    loaded = with_design(load_key(key, reading, scale, min_answered), form, not_shown)
    lowest = by_scale("--cut", cut, float)
    dataset = read(data, reading, key=loaded, keep=names(keep))
    with naming(data):
        exact = loaded.score_frame(dataset, cut=lowest, cut_on=cut_on)
    scores = with_kept(rounded(exact, loaded, keep_raw_exact=json), dataset)
    if output and dataset.source:
        ik.files.write_csv(scores, output)
        complain(" ".join([*dataset.source.lines(), f"The scores are in {output}."]))
    if json:
        table = scores.reset_index(names="id") if reading.id else scores
        print(table.to_json(orient="records", double_precision=15))
    elif not output:
        print_csv(ik.files.csv_text(scores))
