"""Read the items' wording from a codebook."""

from collections.abc import Iterable

from .._arguments import listing
from .._output import FilePath
from ..errors import InputError
from .formats import read_texts, reading


def read_wording(path: FilePath, items: Iterable[str]) -> dict[str, str]:
    """Read the items' wording from a table.

    Such tables agree on no headings, so the names are in the column that holds most of them, and
    the wording is in the wordiest of the others.

    Parameters
    ----------
    path : str or path
        The file.
    items : iterable of str
        The items to look for.

    Returns
    -------
    dict of str to str
        The wording of those that the table lists.

    Examples
    --------
    >>> from pathlib import Path
    >>> from itemkey import files
    >>> _ = Path("items.csv").write_text("name,text\\nq1,I like maps\\nq2,I like crowds\\n")
    >>> files.read_wording("items.csv", ["q2", "q3"])
    {'q2': 'I like crowds'}
    """
    wanted = dict.fromkeys(items)
    with reading(path) as source:
        # There may be no header.
        columns = [[str(name), *cells] for name, cells in read_texts(path, source).items()]
        names = max(columns, key=lambda column: len(wanted.keys() & column), default=[])
        others = [column for column in columns if column[1:] != names[1:]]
        texts = max(others, key=lambda column: sum(map(len, column)), default=[])
        pairs = zip(names, texts, strict=False)
        found = {name: text for name, text in pairs if name in wanted and text}
        if not found:
            raise InputError(
                "file",
                f"expected a column of item names ({listing(wanted, 3)}) and one of their wording",
            )
    return found
