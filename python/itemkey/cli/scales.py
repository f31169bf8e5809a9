"""`itemkey scales`"""

from pathlib import Path

import itemkey as ik

from .options import Common, OfMethod, OfResults, Output, Reading
from .publishing import add_source, check_outputs, print_findings, save_key


def scales(
    key: Path,
    data: Path,
    /,
    *,
    scale: Common[tuple[float, float] | None] = None,
    min_answered: OfMethod[float | None] = None,
    output: Output = None,
    json: OfResults[bool] = False,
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
    min_answered
        With --scale, the share of a scale's items that a score needs. By default it is 0.5.
    output
        Save the key with its norms here: as JSON, or as a table if the name ends in .csv.
    json
        Print the results as JSON.
    """
    check_outputs([key, data, reading.codebook], output=(output, ".json .csv"))

    from .._arguments import counted, listing
    from ..estimates.consistency import ScaleReliabilities
    from ..files.formats import reading as naming
    from ..report.findings import Findings, Section
    from .loading import read
    from .scoring import load_key

    loaded = load_key(key, reading, scale, min_answered)
    X = read(data, reading, key=loaded)
    # The codes that were declared for this file go into the key that is saved.
    loaded = loaded.with_blank(
        {item: entry.blank for item, entry in X.cells.declared.codebook.items()}
    )
    with naming(data):
        whole = loaded if loaded.scales else ik.Key.from_scales({"score": loaded})
        found = ik.reliability(whole, X)
        assert isinstance(found, ScaleReliabilities)
        if output:
            save_key(loaded.with_norms(X), output)
    facts = {"scales": found.table}
    if loaded.scales:
        facts |= {"correlations": found.correlations, "corrected": found.corrected}
    elif (forms := found["score"].forms) is not None:
        facts["forms"] = forms
    titles = {"corrected": "Correlations, corrected for unreliability"}
    tables = [Section(titles.get(name, name.capitalize()), table=t) for name, t in facts.items()]
    title = f"A key of {counted(len(loaded.items), 'item', 'items')}, among {counted(len(X))}"
    findings = Findings(title, {}, [], facts, tables)
    for name in whole.scales if scale else ():  # Typed signs may lack a minus.
        items = ik.analyze_items(X, key=whole[name], check=False, blanks_are_omits=True).items
        if against := list(items.index[items["item_rest_r"] < 0]):
            advice = f"Check the signs of {listing(against)}, which run against the rest"
            findings.alerts.append(f"{advice} of {name!r}.")
    add_source(findings, X)
    print_findings(findings, json, output)
