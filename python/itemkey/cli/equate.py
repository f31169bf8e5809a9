"""`itemkey equate`"""

import warnings
from pathlib import Path

from .issuing import Issuing, issue
from .options import Columns, Common, Names, Reading


def equate(
    key: Path,
    data: Path,
    base_key: Path,
    base_data: Path,
    /,
    *,
    cut: Common[str | None] = None,
    common: Common[Names] = None,
    issuing: Issuing = Issuing(),
    reading: Reading = Reading(),
) -> None:
    """Put a test's scores on an earlier test's scale, through the items that the two share.

    Parameters
    ----------
    key
        This test's key.
    data
        The responses of those who took it.
    base_key
        The earlier test's key, whose scale and norms are kept.
    base_data
        The responses of those who took that. Both files are read in the same way.
    cut
        The pass mark on the base scale, to see what it comes to on this test.
    common
        The shared items, as "q1,q2", or as "q3=q17" where the base calls q3 q17. By default they
        are those of the same name.
    """
    issuing.check(key, data, base_key, base_data, reading.codebook)

    from ..report.scales import ScalesRun
    from .loading import names, read
    from .scoring import by_scale, load_key, with_declared_blanks

    new = load_key(key, reading)
    base = load_key(base_key, reading)
    lowest = by_scale("--cut", cut, float)
    dataset = read(data, reading, Columns(wording=issuing.wording), key=new)
    base_dataset = read(base_data, reading, key=base)
    pairs = [name.split("=", 1) for name in names(common) or ()]
    paired = {pair[0].strip(): pair[-1].strip() for pair in pairs} or None
    new = with_declared_blanks(new, dataset)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "common items .* have drifted")  # The findings say so.
        equated = new.equated_to(base, dataset, base_dataset, common=paired)
    findings = ScalesRun(equated, dataset, lowest).findings()
    assert base_dataset.source is not None
    findings.account += [f"The base: {line}" for line in base_dataset.source.lines()]
    issue(equated, findings, dataset, issuing)
