from collections.abc import Callable
from itertools import count
from pathlib import Path

import pytest


@pytest.fixture
def file(tmp_path: Path) -> Callable[[str | bytes], Path]:
    """Save text, or bytes, as a new CSV file."""
    numbers = count()

    def save(content: str | bytes) -> Path:
        path = tmp_path / f"{next(numbers)}.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
