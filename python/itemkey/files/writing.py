"""Write tables that are safe to open in a spreadsheet."""

from collections.abc import Iterable

import pandas as pd

from .._output import FilePath, atomic_write
from ..inputs.text import FORMULA, NUMBER


def csv_text(frame: pd.DataFrame, *, index: bool | None = None) -> str:
    """Give a frame as CSV that is safe to open in a spreadsheet.

    Text that a spreadsheet would run gets a leading apostrophe, which the readers here remove.

    Parameters
    ----------
    frame : DataFrame
        The table.
    index : bool, optional
        Whether to write the index. By default it is written if it has a name.

    Returns
    -------
    str
        The CSV.

    Examples
    --------
    >>> import pandas as pd
    >>> from itemkey import files
    >>> print(files.csv_text(pd.DataFrame({"name": ["=A1"], "score": [-2.5]})), end="")
    name,score
    '=A1,-2.5
    """
    if index is None:
        index = any(frame.index.names)
    if index:
        frame = frame.reset_index(allow_duplicates=True)
    # By position, since names may repeat.
    safe = pd.DataFrame(
        {at: _guarded(column).array for at, (_, column) in enumerate(frame.items())}
    )
    header = [str(_guard(name)) for name in frame.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def write_csv(
    frame: pd.DataFrame,
    path: FilePath,
    *,
    inputs: Iterable[FilePath] = (),
    index: bool | None = None,
) -> None:
    """Write a frame as `csv_text` gives it, whole or not at all.

    Parameters
    ----------
    frame : DataFrame
        The table.
    path : str or path
        The file to write.
    inputs : iterable of str or path
        Files that must not be written over.
    index : bool, optional
        Whether to write the index. By default it is written if it has a name.

    Examples
    --------
    >>> import pandas as pd
    >>> from itemkey import files
    >>> files.write_csv(pd.DataFrame({"score": [3.5, 4.0]}), "scores.csv")
    >>> files.read_responses("scores.csv")["score"].tolist()
    [3.5, 4.0]
    """
    text = csv_text(frame, index=index)
    with atomic_write(path, inputs, [".csv"]) as scratch:
        # Excel reads accents rightly only after a byte-order mark.
        scratch.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "fiub":
        return column
    values = column.to_numpy(object, copy=True)
    risky = column.astype(str).str.contains(r"^[^0-9A-Za-z]|\r", na=False).to_numpy(bool)
    values[risky] = [_guard(value) for value in values[risky]]
    return pd.Series(values, dtype=object)


def _guard(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # a bare return is left unquoted, and would start a row
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text
