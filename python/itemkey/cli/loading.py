"""From the shared options to a dataset."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..files.columns import comma_list
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from ..inputs.text import option
from .options import Columns, Forms, Reading, given


def read(
    path: Path | str,
    reading: Reading,
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    **more: Any,
) -> Dataset:
    """`Dataset.read`, with the options as they were typed, and `more` as it takes them."""
    typed: dict[str, Any] = vars(reading) | vars(columns)
    row, codes = reading.key_row, columns.criterion_blank
    if reading.long is not None and len(comma_list(reading.long)) != 2:
        raise ValueError("--long names the item and response columns, as in item,response")
    parsed = {
        "blank": [code for part in reading.blank or [] for code in listed(part)] or None,
        "order": listed(reading.order) or None,
        "long": reading.long and tuple(comma_list(reading.long)),
        # With ids, 999 is an id: scanners give the key's sheet one like it.
        "key_row": int(row) if row and row.isdecimal() and reading.id is None else row,
        "separator": "\t" if reading.separator in ("tab", r"\t") else reading.separator,
        "fixed": reading.fixed and _fields(reading.fixed),
        "criterion_blank": codes and ([] if fold(codes) == "none" else listed(codes)),
        "not_shown": not_shown_codes(forms.not_shown) or None,
        "form": forms.form,
    }
    return Dataset.read(path, **given(**typed | parsed | more))


def listed(text: str | None) -> list[Label]:
    return [option(part) for part in comma_list(text or "") if part]


def names(typed: Sequence[str] | None) -> list[str] | None:
    """Of columns, typed with spaces or commas between them."""
    return [name for part in typed or () for name in comma_list(part)] or None


def not_shown_codes(text: str | None) -> list[Label | None]:
    """None stands for an empty cell."""
    codes = [] if text is None else listed(text) or [""]
    return [None if fold(code) in {"", "empty", *NOT_AVAILABLE} else code for code in codes]


def _fields(text: str) -> dict[str, tuple[int, int]]:
    fields = {}
    for part in text.split(","):
        found = re.fullmatch(r"\s*([^=]*[^=\s])\s*=\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part)
        if not found or found[1] in fields:
            raise ValueError(f"--fixed names each field once, as in id=1-5,q=12-23; not {part!r}")
        fields[found[1]] = int(found[2]), int(found[3] or found[2])
    return fields
