"""Checks on arguments. Each message names the argument, what arrived, and what would do."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from statistics import NormalDist

import numpy as np

from . import _core
from .errors import InputError, setting_error

LARGEST = 1e200
"""Times the largest response, it still does not overflow."""

LARGEST_SEED = 2**64 - 1
MOST_THREADS = 1024
LONGEST_SHOWN = 60
"""The characters of a user's text that a message quotes."""

RandomState = int | np.random.Generator | np.random.RandomState | None


def count(name: str, value: object, least: int = 1, most: int = 10**9) -> int:
    if type(value) is not int and isinstance(value, Integral) and not isinstance(value, bool):
        value = int(value)
    if type(value) is not int or not least <= value <= most:
        raise setting_error(name, f"must be a whole number from {least} to {most:,}, not {value!r}")
    return value


def share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < finite(name, value) < 1:
        raise setting_error(name, f"must be a number between 0 and 1, not {value!r}")
    return float(value)


def normal_quantile(level: object) -> float:
    """How many standard errors either side of an estimate give this confidence."""
    return -NormalDist().inv_cdf((1 - share("level", level)) / 2)


def finite(name: str, value: object) -> float:
    if not isinstance(value, Real) or not abs(value) <= LARGEST:  # type: ignore[operator]
        raise setting_error(name, f"must be a finite number, not {value!r}")
    return float(value)


def checked_scale(name: str, scale: object) -> tuple[float, float]:
    ends = [finite(name, end) for end in several(scale)]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise setting_error(name, f"must be the lowest rating and the highest, not {scale!r}")
    return ends[0], ends[1]


def flag(name: str, value: object) -> bool:
    if type(value) is not bool and not isinstance(value, np.bool_):
        raise setting_error(name, f"must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise setting_error(name, f"must be one of {listing(choices, 20)}, not {value!r}")
    return value


def refuse_unused(method: str, **parameters: object) -> None:
    """Refuse any of `parameters` that was given, since `method` would silently ignore it."""
    for name, value in parameters.items():
        if value is not None:
            raise setting_error(name, f"has no meaning for method {method!r}: leave it out")


def check_unique(values: Iterable[str], what: str) -> None:
    repeated = [value for value, times in Counter(values).items() if times > 1]
    if repeated:
        raise InputError("duplicate", f"duplicate {what}: {listing(repeated)}")


def seed(random_state: RandomState) -> int:
    """The root of every stream that a call uses. Global random state is never touched."""
    if random_state is None:
        return secrets.randbits(63)
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8))
    return count("random_state", random_state, 0, LARGEST_SEED)


def threads(n_jobs: object) -> int | None:
    """As in scikit-learn, -1 means every core and -2 all but one."""
    if n_jobs is None:
        return None
    number = count("n_jobs", n_jobs, -MOST_THREADS, MOST_THREADS)
    if number == 0:
        raise setting_error("n_jobs", "cannot be 0: give a number of threads, or -1 for every core")
    return number if number > 0 else max(_core.threads(None) + 1 + number, 1)


def several(value: object) -> list[object]:
    """A list of what was given as nothing, one thing, or a collection."""
    if value is None:
        return []
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_collection else [value]  # type: ignore[call-overload]


def show(value: object) -> str:
    """A number as people write it, or short quoted text."""
    if isinstance(value, Real):
        return str(value) if isinstance(value, Integral) else f"{float(value):.15g}"
    text = str(value)
    return repr(text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 3] + "...")


def counted(n: int, one: str = "person", many: str = "people") -> str:
    return f"{n:,} {one if n == 1 else many}"


def listing(values: Iterable[object], most: int = 10) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(show, values[:most])) + more
