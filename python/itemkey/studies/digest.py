"""A digest of the caller's own functions, classes and objects, which changes when they do.

The caller's code is known by its bytecode and by everything that it refers to, so an edit to a
helper or a constant shows, and one to a comment does not. An installed library's is known by its
name and the library's version.
"""

import copyreg
import dis
import hashlib
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.util import resolve_name
from itertools import count
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
import pandas as pd

from ..errors import InputError

_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_GLOBAL_GENERATORS = [getattr(module.random, "__self__", None) for module in (random, np.random)]
"""Their state differs in every run, and objects such as SciPy's distributions refer to it."""
_BOOKKEEPING = {
    "__module__",
    "__doc__",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "_abc_impl",
    "__firstlineno__",
    "__annotations__",
    "__dataclass_fields__",
    "__dataclass_params__",
}
"""What Python adds to a class, and says nothing of how it behaves."""


def is_installed(module: str) -> bool:
    """Whether a module is itemkey's, Python's or a library's, rather than the caller's."""
    package = module.partition(".")[0]
    if package in ("itemkey", *sys.builtin_module_names) or package.startswith("_cython"):
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    return package != "__main__" and any(Path(file or "").is_relative_to(p) for p in _INSTALLED)


class CodeDigest:
    def __init__(self) -> None:
        self.libraries: dict[str, str] = {}
        """The version of each that was met."""
        self.callers_modules: set[str] = set()
        """Those of the caller's from which anything was met."""
        self._hash = hashlib.sha256()
        # Each object is kept, so that its id is not reused.
        self._seen: dict[int, tuple[int, object]] = {}
        self._numbers = count()

    def hexdigest(self) -> str:
        return self._hash.hexdigest()

    def note_library(self, module: str) -> None:
        package = module.partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", None)
        if version and package not in ("itemkey", *sys.stdlib_module_names):
            self.libraries[package] = str(version)

    def _is_callers(self, module: str) -> bool:
        """Whether a module is the caller's. Either way, it is noted."""
        if is_installed(module):
            self.note_library(module)
            return False
        self.callers_modules.add(module)
        return True

    def add(self, value: object) -> None:
        if value is None or value is ... or type(value) in (bool, int, float, complex, str):
            self._hash.update(ascii(value).encode() + b",")
        elif type(value) is bytes:
            self._hash.update(hashlib.sha256(value).digest())
        elif id(value) in self._seen:
            self.add(f"back to {self._seen[id(value)][0]}")
        else:
            self._seen[id(value)] = next(self._numbers), value
            self._hash.update(b"(")
            for part in self._parts(value):
                self.add(part)
            self._hash.update(b")")
            # What is shared by chance, such as an equal tuple, must count as if it were not.
            if not isinstance(value, FunctionType | type):
                del self._seen[id(value)]

    def _parts(self, value: object) -> Iterator[object]:
        if isinstance(value, ModuleType):
            self._is_callers(value.__name__)
            yield value.__name__
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif isinstance(value, type):
            yield from self._class(value)
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_exceptiontable, value.co_consts, value.co_names)
            yield from (value.co_varnames, value.co_argcount)
        elif isinstance(value, list | tuple) and type(value) in (list, tuple):
            yield from (type(value).__name__, *value)
        elif type(value) is dict:
            yield from ("dict", *value.items())
        elif isinstance(value, set | frozenset):
            yield from ("set", *sorted(value, key=repr))
        elif isinstance(value, np.ndarray) and not np.ma.isMaskedArray(value):
            yield from (str(value.dtype), value.shape)
            yield value.tolist() if value.dtype.hasobject else value.tobytes()
        elif isinstance(value, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(value)
            yield frame.index.to_numpy()
            yield [(name, str(column.dtype), column.to_numpy()) for name, column in frame.items()]
        elif any(value is generator for generator in _GLOBAL_GENERATORS):
            yield type(value)
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, cached_property):
            yield value.func
        elif wrapped := getattr(value, "__wrapped__", None):  # as by `functools.cache`
            yield from (type(value), wrapped)
        else:
            yield from self._state(value)

    def _function(self, function: FunctionType) -> Iterator[object]:
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It has no value yet.
                enclosed.append(cell.cell_contents)
        if self._is_callers(function.__globals__.get("__name__", "")):
            yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
            yield from _referred_to(function, enclosed)
        else:
            yield function.__code__.co_qualname
            yield getattr(function, "__wrapped__", None) or enclosed

    def _class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        if self._is_callers(kind.__module__):
            yield kind.__bases__
            yield [(name, vars(kind)[name]) for name in sorted(vars(kind).keys() - _BOOKKEEPING)]

    def _state(self, value: object) -> Iterator[object]:
        """As pickle would rebuild it."""
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        except TypeError:
            if not hasattr(value, "__get__"):
                raise InputError(
                    "checkpoint",
                    f"a checkpoint cannot tell whether {value!r} has changed: keep it out of "
                    "builders and methods, and of the functions that they call",
                ) from None
            recipe = type(value).__name__
        yield type(value)
        for part in [recipe] if isinstance(recipe, str) else recipe:
            yield list(part) if isinstance(part, Iterator) else part


def _referred_to(function: FunctionType, enclosed: list[object]) -> Iterator[object]:
    """What a function encloses, imports or names, and what it names in the caller's modules."""
    found = list(enclosed)
    names: dict[str, None] = {}
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
            found.append(function.__globals__[name])
        elif instruction.opname == "IMPORT_NAME":
            package = function.__globals__.get("__package__")
            for spelling in (name, f".{name}") if package else (name,):
                with suppress(ImportError, ValueError):
                    found.append(import_module(resolve_name(spelling, package)))
        elif instruction.opcode in dis.hasname:
            names[name] = None
    opened = set()
    for value in found:  # It grows.
        if isinstance(value, ModuleType) and value not in opened:
            opened.add(value)
            if not is_installed(value.__name__):
                found += [vars(value)[name] for name in names if name in vars(value)]
        yield value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
