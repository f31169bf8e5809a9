"""`itemkey scales`"""

from pathlib import Path

from .issuing import Issuing, issue
from .options import Columns, Common, OfMethod, Reading


def scales(
    key: Path,
    data: Path,
    /,
    *,
    scale: Common[tuple[float, float] | None] = None,
    norms_by: Common[str | None] = None,
    cut: Common[str | None] = None,
    min_answered: OfMethod[float | None] = None,
    issuing: Issuing = Issuing(),
    reading: Reading = Reading(),
) -> None:
    """Give an existing key's reliabilities and intercorrelations, and norm it on these people.

    Parameters
    ----------
    key
        Any key or, with --scale, a table of item, scale and sign.
    data
        People's responses. Columns that the key does not use are ignored.
    scale
        The lowest and highest valid rating.
    norms_by
        A column, such as sex, each of whose groups gets norms of its own.
    cut
        The lowest score that passes, for the decisions' consistency. By scale: "calm=20,warm=18".
    min_answered
        With --scale, the share of a scale's items that a score needs. By default it is 0.5.
    """
    issuing.check(key, data, reading.codebook)

    from ..files.formats import reading as naming
    from ..report.scales import ScalesRun
    from .loading import read
    from .scoring import by_scale, load_key, with_declared_blanks

    loaded = load_key(key, reading, scale, min_answered)
    lowest = by_scale("--cut", cut, float)
    dataset = read(data, reading, Columns(wording=issuing.wording), key=loaded, subgroups=norms_by)
    loaded = with_declared_blanks(loaded, dataset)
    with naming(data):
        if issuing.output or issuing.conversion or norms_by:
            loaded = loaded.with_norms(dataset, by=norms_by)
        findings = ScalesRun(loaded, dataset, lowest).findings(check_signs=scale is not None)
    issue(loaded, findings, dataset, issuing)
