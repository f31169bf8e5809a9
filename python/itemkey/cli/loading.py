"""From the shared options to a dataset."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..files.columns import comma_list
from ..inputs.labels import NOT_AVAILABLE, Label, fold
from ..inputs.text import option
from .options import Columns, Forms, Reading, given, usage_error

_FIELD = re.compile(r"\s*(?P<name>[^=]*[^=\s])\s*=\s*(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?\s*")


def read(
    path: Path | str,
    reading: Reading,
    columns: Columns = Columns(),
    forms: Forms = Forms(),
    **more: Any,
) -> Dataset:
    """`Dataset.read`, with the options as they were typed, and `more` as it takes them."""
    typed: dict[str, Any] = vars(reading) | vars(columns)
    if reading.long is not None and len(comma_list(reading.long)) != 2:
        raise usage_error("--long names the item and response columns, as in item,response")
    parsed = {
        "blank": [code for part in reading.blank or [] for code in listed(part)] or None,
        "order": listed(reading.order) or None,
        "long": reading.long and tuple(comma_list(reading.long)),
        "key_row": _key_row(reading),
        "separator": "\t" if reading.separator in ("tab", r"\t") else reading.separator,
        "fixed": reading.fixed and _fields(reading.fixed),
        "criterion_blank": _criterion_blank(columns.criterion_blank),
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


def _key_row(reading: Reading) -> int | str | None:
    """With ids, 999 is an id: scanners give the key's sheet one like it."""
    row = reading.key_row
    return int(row) if row and row.isdecimal() and reading.id is None else row


def _criterion_blank(text: str | None) -> list[Label] | None:
    if text is None:
        return None
    return [] if fold(text) == "none" else listed(text)


def _fields(text: str) -> dict[str, tuple[int, int]]:
    fields = {}
    for part in text.split(","):
        found = _FIELD.fullmatch(part)
        if not found or found["name"] in fields:
            raise usage_error(f"--fixed names each field once, as in id=1-5,q=12-23; not {part!r}")
        fields[found["name"]] = int(found["first"]), int(found["last"] or found["first"])
    return fields
