"""`itemkey scales`"""

import json as json_
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from .._output import check_output
from .options import Reading
from .select import advising_order
from .terminal import say


def scales(
    key: Path,
    data: Path,
    /,
    *,
    scale: tuple[float, float] | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    json: bool = False,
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
    output
        Save the key with its norms here: as JSON, or as a table if the name ends in .csv.
    json
        Print the results as JSON.
    """
    if output:
        check_output(output, [key, data, *filter(None, [reading.codebook])], [".json", ".csv"])

    from ..estimates.consistency import ScaleReliabilities, reliability
    from ..files.formats import reading as naming
    from ..files.source import Source
    from ..keys.key import Key
    from ..report.findings import Section, Summary
    from .publishing import save_key, where_saved
    from .scoring import load_key, read_for

    loaded, X = read_for(load_key(key, reading, scale), data, reading)
    with naming(data), advising_order():
        whole = loaded if loaded.scales else Key.from_scales({"score": loaded})
        found = reliability(whole, X, blanks_are_omits=reading.blanks_are_omits)
        assert isinstance(found, ScaleReliabilities)
        if output:
            checks = {"check": reading.check, "blanks_are_omits": reading.blanks_are_omits}
            save_key(loaded.with_norms(X, **checks), output)
    source, facts = Source(**X.attrs["source"]), {"scales": found.table}
    if loaded.scales:
        facts |= {"correlations": found.correlations, "corrected": found.corrected}
    elif (forms := found["score"].forms) is not None:
        facts["forms"] = forms
    titles = {"corrected": "Correlations, corrected for unreliability"}
    tables = [Section(titles.get(name, name.capitalize()), table=t) for name, t in facts.items()]
    title = f"A key of {len(loaded.items)} items, among {len(X):,} people"
    summary = Summary(title, {}, source.lines(), {**facts, "source": source.record()}, tables)
    if json:
        print(json_.dumps(summary.record(), indent=2, allow_nan=False))
    else:
        say(f"{summary.text()}\n\n{where_saved(output)}")
