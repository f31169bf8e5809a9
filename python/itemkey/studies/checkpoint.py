"""A folder of finished blocks. docs/formats.md describes it.

Each file is whole in itself: a header that names the study, the records, and the archive's own
checksums. There is no index to fall out of step, and any file that does not open is redone.
"""

import json
import re
import zlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from .._output import FilePath, atomic_write
from ..errors import InputError
from .records import LARGEST_FIGURE, Block, Cell, Column, Failure, Floats, RecordLayout, Records

FORMAT = "itemkey checkpoint"
VERSION = 2

Fingerprint = dict[str, Any]

_NAME = re.compile(r"cell(\d+)-(\d+)-(\d+)\.zip")


_SETTINGS = ("data", "builders", "sample_sizes", "methods", "random_state", "intervals")
"""The fields of a fingerprint that a message can name as the caller gave them."""


class _BlockFile(NamedTuple):
    cell: int
    start: int
    stop: int
    path: Path


class _Stored(NamedTuple):
    study: Fingerprint
    values: Floats
    failures: list[Failure]


class Checkpoint:
    def __init__(self, folder: FilePath, study: Fingerprint) -> None:
        self._path = Path(folder)
        self._study = study
        self._files = _files(folder)
        sizes = study["sample_sizes"]
        names = study.get("names")
        if names is None:  # Version 1 did not store them, so its builders are numbered.
            n_builders = self._files[-1].cell // len(sizes) + 1
            names = {"populations": [""], "builders": list(map(str, range(n_builders)))}
        self.names = names["populations"], names["builders"]
        self.cells = [Cell(*cell) for cell in product(*self.names, sizes)]

    @classmethod
    def open(cls, folder: FilePath, study: Fingerprint) -> Self:
        """For a study to add to. The folder must be new, or the same study's."""
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                "checkpoint", f"cannot use {folder} for a checkpoint: {error.strerror}"
            ) from error
        reason = _difference(next(_studies(folder), study), study)
        if reason:
            raise InputError(
                "checkpoint",
                f"the checkpoint in {folder} {reason}: use another folder. This one is "
                "left as it was, and itemkey.read_checkpoint opens it",
            )
        return cls(folder, study)

    def read(self, cell: Cell, most: int) -> Iterator[Records]:
        """The cell's stored blocks in order, trimmed so that no replication comes twice."""
        wanted = self.cells.index(cell)
        reached = 0
        for file in self._files:
            is_wanted = file.cell == wanted and max(file.start, reached) < min(file.stop, most)
            stored = _open(file) if is_wanted else None
            if stored is None:
                continue
            reason = _difference(stored.study, self._study)
            if reason:
                raise InputError(
                    "checkpoint", f"{file.path} is not of this checkpoint's study: it {reason}"
                )
            block = Block(cell, file.start, file.stop)
            yield Records(block, stored.values, stored.failures).between(reached, most)
            reached = file.stop

    def write(self, records: Records) -> None:
        cell, start, stop = records.block
        place = [self.cells.index(cell), start, stop]
        header = {"format": FORMAT, "version": VERSION, "study": self._study, "block": place}
        path = self._path / "cell{}-{}-{}.zip".format(*place)
        try:
            with atomic_write(path) as scratch, ZipFile(scratch, "w") as archive:
                archive.writestr("header.json", json.dumps(header | {"failures": records.failures}))
                archive.writestr("records.f64", records.values.astype("<f8", copy=False).tobytes())
        except ValueError as error:
            advice = "The checkpoint keeps all that was written, and the same call resumes from it"
            raise OSError(getattr(error.__cause__, "errno", None), f"{error}. {advice}") from error


def stored_seed(folder: FilePath) -> Any:
    """None for a folder that holds no study yet."""
    return next(_studies(folder), {}).get("random_state")


def read_checkpoint(folder: FilePath) -> pd.DataFrame:
    """Read every record in a checkpoint, whether or not its study finished or can be resumed.

    Parameters
    ----------
    folder : str or path
        What a study was given as `checkpoint`. Nothing in it is changed.

    Returns
    -------
    DataFrame
        As the study's `records`, with a `failure` column if anything failed. Format version 1 did
        not store names, so its `builder` numbers each population's builders in turn, from 0.

    Notes
    -----
    A header's `study` has these fields. `data` and `builders` are SHA-256 digests of the
    populations, or of a model's settings and 2,000 of its people, and of the builders' settings.
    `sample_sizes`, `methods`, `random_state`, `truth` and `intervals` are the study's settings.
    `names` has the `populations`, the `builders` and any grid's `factors`, and `columns` each
    column's name with its method or null. `revisions` has the revision of each definition that the
    records depend on. `code` is a digest of functions and other objects among the settings,
    `own_code` says whether any is the caller's, and `libraries` gives their libraries' versions.

    Version 1 has only `data`, `builders`, `sample_sizes`, `methods` and `random_state`. Its truth
    is the population's, and its definitions have revision 1. A validity study's row is the true
    validity, each method's estimate, and any validity of averaged keys. A reliability study's is
    the calculation and cross-validation reliabilities, then the baseline's. A study that resumes
    such a folder adds version 2 files to it. A hidden file that a crash leaves in the folder is
    ignored, and can be deleted.

    Examples
    --------
    >>> import itemkey as ik
    >>> people = ik.synthetic.interests(n_people=300, n_items=40)
    >>> plan = {"sample_sizes": [84], "n_replications": 20, "random_state": 0}
    >>> study = ik.simulate_validity(ik.ItemSelector(10), people, checkpoint="work", **plan)
    >>> ik.read_checkpoint("work").equals(study.records)
    True
    """
    study = max(_studies(folder), key=len, default=None)
    if study is None:
        raise InputError("checkpoint", f"{folder} holds no checkpoint")
    stored = Checkpoint(folder, study)
    runs = [records for cell in stored.cells for records in stored.read(cell, 2**64)]
    columns = [Column(*column) for column in study["columns"]]
    has_failures = any(run.failures for run in runs)
    factors = study.get("names", {}).get("factors", {})
    return RecordLayout(*stored.names, columns, has_failures, factors).frame(runs)


def _files(folder: FilePath) -> list[_BlockFile]:
    """In order of cell and replication."""
    files = []
    for path in Path(folder).glob("cell*.zip"):
        match = _NAME.fullmatch(path.name)
        if match:
            cell, start, stop = map(int, match.groups())
            files.append(_BlockFile(cell, start, stop, path))
    return sorted(files)


def _studies(folder: FilePath) -> Iterator[Fingerprint]:
    """What each whole file says of its study."""
    return (stored.study for stored in map(_open, _files(folder)) if stored)


def _difference(stored: Fingerprint, study: Fingerprint) -> str | None:
    """Why the stored records cannot stand beside the study's, if they cannot."""
    differing = [name for name, value in stored.items() if study.get(name) != value]
    settings = [name for name in _SETTINGS if name in differing]
    if settings:
        return f"is from another study, with different {' and '.join(settings)}"
    if study.get("own_code") and "code" not in stored:
        return "knows functions and classes only by name, so cannot show that yours are unchanged"
    revisions = stored.get("revisions", {})
    current = study.get("revisions", {})
    changed = [name for name in current if revisions.get(name, 1) != current[name]]
    if changed:
        return f"was made with another release's definition of {', '.join(changed)}"
    if "truth" in differing:
        return f"has another truth, and resumes only with truth={stored['truth']!r}"
    if "libraries" in differing and "code" not in differing:
        versions = ", ".join(f"{name} {version}" for name, version in stored["libraries"].items())
        return f"was made with other versions of the builders' libraries: {versions}"
    if "code" in differing:
        return "is from another study: a function, a class, or a value that they use has changed"
    return "is from another study, with different methods" if "columns" in differing else None


def _open(file: _BlockFile) -> _Stored | None:
    """None for a file that is torn or damaged."""
    cell, start, stop, path = file
    with path.open("rb") as opened:
        try:
            archive = ZipFile(opened)
            header = json.loads(archive.read("header.json"))
            data = archive.read("records.f64")
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error):
            return None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        return None
    if header.get("version") not in (1, VERSION):
        raise InputError(
            "checkpoint",
            f"the checkpoint in {path.parent} has format version {header.get('version')}, "
            f"and this itemkey reads up to {VERSION}: upgrade",
        )
    try:
        header = _from_version_1(header) if header["version"] == 1 else header
        study = header["study"]
        columns = [Column(*column) for column in study["columns"]]
        values = np.frombuffer(data, "<f8").reshape(stop - start, len(columns))
        failures = [Failure(*failure) for failure in header["failures"]]
        lost = [failure.replication - start for failure in failures if failure.method is None]
        is_sound = (
            header["block"] == [cell, start, stop]
            and all(isinstance(study.get(n, {}), dict) for n in ("names", "revisions", "libraries"))
            and not (np.abs(values) > LARGEST_FIGURE).any()
            and np.flatnonzero(np.isnan(values[:, 0])).tolist() == lost
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return _Stored(study, values.astype(float), failures) if is_sound else None


def _from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """It had no failures or intervals, and only one truth. It says nothing of names or code."""
    settings = header["study"]["methods"]
    columns: list[list[str | None]]
    if settings["study"] == "validity":
        columns = [["true_validity", None], *(["estimate", plan[0]] for plan in settings["plans"])]
        if settings["averaged_keys"]:
            columns.append(["averaged_validity", None])
    else:
        samples = ("calculation", "cross_validation")
        columns = [[whose + sample, None] for whose in ("", "baseline_") for sample in samples]
    truth = "population" if settings["study"] == "validity" else None
    known = {"truth": truth, "intervals": None, "columns": columns}
    return header | {"study": header["study"] | known, "failures": []}
