"""Write a file whole or not at all. Saving a key needs this, so it imports no data library."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]

_BINARY = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sav", ".zsav", ".parquet", ".pq"}


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a place that `whole` would refuse, so that a command can stop before its work."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}")
    if not target.exists():
        return
    if not target.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    if any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise ValueError(f"cannot write {path}: it is one of the inputs; choose another name")


def check_text_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Also refuse a name such as `scores.xlsx`, under which no program would open text."""
    check_output(path, inputs)
    if (suffix := Path(path).suffix.lower()) in _BINARY:
        raise ValueError(f"cannot write {path}: results are not saved as {suffix}; tables are .csv")


@contextmanager
def whole(path: FilePath, inputs: Iterable[FilePath] = ()) -> Iterator[Path]:
    """Yield a scratch path to write to, which becomes `path` only if the block succeeds."""
    check_output(path, inputs)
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
        raise ValueError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)
