"""`itemkey shorten`"""

import warnings
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import itemkey as ik

from .issuing import Issuing, issue
from .options import (
    SAMPLE,
    Codes,
    Columns,
    Common,
    InSample,
    Names,
    OfMethod,
    OfResults,
    Reading,
    given,
)


def shorten(
    key: Path,
    data: Path,
    /,
    *,
    n_items: Common[Annotated[str, Parameter(alias="-k")]],
    scale: Common[tuple[float, float] | None] = None,
    criterion: Common[Names] = None,
    norms_by: OfResults[str | None] = None,
    goal: OfMethod[Literal["balanced", "alpha", "correlation"]] = "balanced",
    include: OfMethod[Names] = None,
    exclude: OfMethod[Names] = None,
    min_answered: OfMethod[float | None] = None,
    groups: InSample = None,
    positive: InSample = None,
    criterion_blank: Annotated[Codes, Parameter(group=SAMPLE)] = None,
    seed: OfResults[int] = 0,
    issuing: Issuing = Issuing(),
    reading: Reading = Reading(),
) -> None:
    """Cut every scale of a key to a few of its own items, and say what is lost.

    Parameters
    ----------
    key
        The long form: any key or, with --scale, a table of item, scale and sign.
    data
        People's responses to the long form.
    n_items
        The length of each short scale: one number, or a list such as "calm=4,warm=6".
    scale
        The lowest and highest valid rating.
    criterion
        Columns against which to compare the short and long scales' validity.
    norms_by
        A column, such as sex, each of whose groups gets norms of its own.
    goal
        What to maximise. Balanced is the correlation with the long scale times the root of alpha.
    include
        Items that must stay.
    exclude
        Items that must go.
    min_answered
        With --scale, the share of a scale's items that a score needs. By default it is 0.5.
    groups
        A column of labels, such as families, whose people are held out together.
    positive
        For a criterion with two outcomes, such as Yes and No, the one that counts as 1.
    criterion_blank
        The criterion's own codes for no value, or "none". By default, the items' where they fit.
    seed
        Another seed splits the people differently, for the figures. The key is the same.
    """
    issuing.check(key, data, reading.codebook)

    from ..files.formats import reading as naming
    from ..report.shortening import shortening_findings
    from .loading import names, read
    from .scoring import by_scale, load_key, with_declared_blanks

    long = load_key(key, reading, scale, min_answered)
    lengths = by_scale("--n-items", n_items, int)
    columns = Columns(positive=positive, criterion_blank=criterion_blank, wording=issuing.wording)
    roles = given(criterion=names(criterion), subgroups=norms_by, groups=groups)
    dataset = read(data, reading, columns, key=long, **roles)
    with naming(data), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Check the signs")  # The findings say so.
        short = ik.shorten(
            with_declared_blanks(long, dataset),
            dataset,
            n_items=lengths,
            goal=goal,
            include=names(include),
            exclude=names(exclude),
            random_state=seed,
        )
        saved = short.key.with_norms(dataset, by=norms_by)
    issue(saved, shortening_findings(short, saved, dataset), dataset, issuing)
