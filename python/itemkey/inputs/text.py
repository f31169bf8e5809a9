"""What one cell says, whatever else is in the file."""

import re
import unicodedata

from .labels import Label

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2}|[eE]-[0-9]{3})?")
FORMULA = re.compile(r"'*\s*[=+\-@]")
"""Text that a spreadsheet would run, and so is written after an apostrophe."""

_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
"""From full-width characters, and the minus sign, to ASCII."""
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])
"""The null, the space of no width, and the byte-order mark."""
_LETTER_SET = re.compile(r"[A-H]([,; ]*[A-H])*")


def tidy(text: str) -> str:
    """Text as it looks, without stray spaces or the apostrophe that guards a formula."""
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())
    return text[1:].lstrip() if text.startswith("'") and FORMULA.match(text) else text


def option(cell: object, decimal: str = ".") -> Label:
    """A number, a capital letter or tidy text: `4.0` is 4, `c ` is `C`, a blank is empty."""
    text = tidy(str(cell))
    plain = text.translate(_PLAIN)
    if decimal == ",":
        plain = plain.replace(",", ".")
    if NUMBER.fullmatch(plain):
        number = float(plain)
        return int(number) if number.is_integer() else number
    return plain.upper() if len(plain) == 1 and plain.isascii() else text


def letter_set(value: Label) -> str | None:
    """`BD` for `DB`, `db` or `B, D`; None for anything but distinct letters from A to H."""
    if not isinstance(value, str):
        return None
    text = value.translate(_PLAIN)
    is_word = text.isalpha() and text.istitle() and len(text) > 2  # "Bad", "Face"
    if is_word or not _LETTER_SET.fullmatch(text.upper()):
        return None
    letters = sorted(filter(str.isalpha, text.upper()))
    return "".join(letters) if len(set(letters)) == len(letters) else None
