"""The headings and signs of a key's tables, which the keys and the readers of files share."""

COLUMNS = ["item", "response", "weight"]
LINEAR_COLUMNS = ["constant", "fill", "low", "high", "slope"]
"""The further figures of an item that is scored as a number."""
SCALE = "scale_name"

SIGNS: dict[object, int] = {1: 1, "+": 1, -1: -1, "-": -1}
"""By how they may be typed."""


def signed(item: object) -> tuple[str, int]:
    """An item's name without any minus before it, and its sign."""
    name = str(item).strip()
    return (name[1:].strip(), -1) if name.startswith(("-", "\N{MINUS SIGN}")) else (name, 1)
