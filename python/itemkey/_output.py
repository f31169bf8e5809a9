"""Write a file whole or not at all. Saving a key needs this, so it imports no data library."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

FilePath = str | os.PathLike[str]

_FORMATS = """.csv .tsv .json .html .htm .xml .md .parquet .pq .feather .arrow .xlsx .xlsm .xlsb
    .xls .ods .sav .zsav .por .dta .sas7bdat .xpt .rds .pkl .yaml .pdf .png .svg .docx .zip .gz"""
"""Names that promise a format. Any other, such as `.txt`, may hold anything."""


def check_output(
    path: FilePath, inputs: Iterable[FilePath] = (), suffixes: Sequence[str] = ()
) -> None:
    """Refuse what `atomic_write` would refuse, so that a command can stop before its work.

    `suffixes` are those of the format to be written, so that a name cannot promise another.
    """
    target = Path(path).resolve()
    suffix = Path(path).suffix.lower()
    if not target.parent.is_dir():
        raise _cannot_write(path, f"there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise _cannot_write(path, "it is a folder or a device, not a file")
    if target.exists() and any(os.path.exists(each) and target.samefile(each) for each in inputs):
        raise _cannot_write(path, "it is one of the inputs; choose another name")
    if suffixes and suffix not in suffixes and suffix in _FORMATS.split():
        proper = " or ".join(suffixes)
        raise _cannot_write(path, f"this is not saved as {suffix}, but as {proper}")


def _cannot_write(path: FilePath, reason: str) -> InputError:
    return InputError("output", f"cannot write {path}: {reason}")


@contextmanager
def atomic_write(
    path: FilePath, inputs: Iterable[FilePath] = (), suffixes: Sequence[str] = ()
) -> Iterator[Path]:
    """Yield a scratch path to write to, which becomes `path` only if the block succeeds."""
    check_output(path, inputs, suffixes)
    target = Path(path).resolve()
    # A rename is atomic only within a file system. Writers choose their format by the suffix.
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error
    except ValueError as error:
        if str(scratch) in str(error):  # A writer that was given this path has named it.
            raise InputError("output", str(error).replace(str(scratch), str(path))) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)
