"""Libraries that only some features need."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of itemkey's extras installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{module} is missing: run pip install {module}, or give itemkey its extra {extra!r}",
            name=module,
        ) from error
