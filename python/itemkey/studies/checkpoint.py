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
from .records import LARGEST_FIGURE, Block, Cell, Column, Failure, Floats, Layout, Records

FORMAT, VERSION = "itemkey checkpoint", 2

Fingerprint = dict[str, Any]

_NAME = re.compile(r"cell(\d+)-(\d+)-(\d+)\.zip")


class _Stored(NamedTuple):
    study: Fingerprint
    values: Floats
    failures: list[Failure]


class Checkpoint:
    def __init__(self, folder: FilePath, study: Fingerprint) -> None:
        self._path, self._study, self._files = Path(folder), study, _files(folder)
        sizes, names = study["sample_sizes"], study.get("names")
        if names is None:  # Version 1 did not store them, so its builders are numbered.
            n_builders = self._files[-1][0] // len(sizes) + 1
            names = {"populations": [""], "builders": list(map(str, range(n_builders)))}
        self.names = names["populations"], names["builders"]
        self.cells = [Cell(*cell) for cell in product(*self.names, sizes)]

    @classmethod
    def open(cls, folder: FilePath, study: Fingerprint) -> Self:
        """For a study to add to. The folder must be new, or the same study's."""
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(f"cannot use {folder} for a checkpoint: {error.strerror}") from error
        if reason := _difference(next(_studies(folder), study), study):
            raise ValueError(
                f"the checkpoint in {folder} {reason}: use another folder. This one is "
                "left as it was, and itemkey.read_checkpoint opens it"
            )
        return cls(folder, study)

    def read(self, cell: Cell, most: int) -> Iterator[Records]:
        """The cell's stored blocks in order, trimmed so that no replication comes twice."""
        wanted, reached = self.cells.index(cell), 0
        for number, start, stop, path in self._files:
            is_wanted = number == wanted and max(start, reached) < min(stop, most)
            if is_wanted and (stored := _open(number, start, stop, path)):
                if reason := _difference(stored.study, self._study):
                    raise ValueError(f"{path} is not of this checkpoint's study: it {reason}")
                yield Records(Block(cell, start, stop), *stored[1:]).between(reached, most)
                reached = stop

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
        raise ValueError(f"{folder} holds no checkpoint")
    stored = Checkpoint(folder, study)
    runs = [records for cell in stored.cells for records in stored.read(cell, 2**64)]
    columns = [Column(*column) for column in study["columns"]]
    has_failures = any(run.failures for run in runs)
    factors = study.get("names", {}).get("factors", {})
    return Layout(*stored.names, columns, has_failures, factors).frame(runs)


def _files(folder: FilePath) -> list[tuple[int, int, int, Path]]:
    """Each file's cell, start and stop, in order."""
    matches = {path: _NAME.fullmatch(path.name) for path in Path(folder).glob("cell*.zip")}
    return sorted((int(m[1]), int(m[2]), int(m[3]), path) for path, m in matches.items() if m)


def _studies(folder: FilePath) -> Iterator[Fingerprint]:
    """What each whole file says of its study."""
    return (stored.study for file in _files(folder) if (stored := _open(*file)))


def _difference(stored: Fingerprint, study: Fingerprint) -> str | None:
    """Why the stored records cannot stand beside the study's, if they cannot."""
    differing = [name for name, value in stored.items() if study.get(name) != value]
    settings = ("data", "builders", "sample_sizes", "methods", "random_state", "intervals")
    if found := [name for name in settings if name in differing]:
        return f"is from another study, with different {' and '.join(found)}"
    if study.get("own_code") and "code" not in stored:
        return "knows functions and classes only by name, so cannot show that yours are unchanged"
    revisions = stored.get("revisions", {})
    if changed := [n for n, r in study.get("revisions", {}).items() if revisions.get(n, 1) != r]:
        return f"was made with another release's definition of {', '.join(changed)}"
    if "truth" in differing:
        return f"has another truth, and resumes only with truth={stored['truth']!r}"
    if "libraries" in differing and "code" not in differing:
        versions = ", ".join(f"{name} {version}" for name, version in stored["libraries"].items())
        return f"was made with other versions of the builders' libraries: {versions}"
    if "code" in differing:
        return "is from another study: a function, a class, or a value that they use has changed"
    return "is from another study, with different methods" if "columns" in differing else None


def _open(number: int, start: int, stop: int, path: Path) -> _Stored | None:
    """None for a file that is torn or damaged."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            header, data = json.loads(archive.read("header.json")), archive.read("records.f64")
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error):
            return None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        return None
    if header.get("version") not in (1, VERSION):
        raise ValueError(
            f"the checkpoint in {path.parent} has format version {header.get('version')}, "
            f"and this itemkey reads up to {VERSION}: upgrade"
        )
    try:
        header = _from_version_1(header) if header["version"] == 1 else header
        study = header["study"]
        columns = [Column(*column) for column in study["columns"]]
        values = np.frombuffer(data, "<f8").reshape(stop - start, len(columns))
        failures = [Failure(*failure) for failure in header["failures"]]
        lost = [failure.replication - start for failure in failures if failure.method is None]
        is_sound = (
            header["block"] == [number, start, stop]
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
        columns += [["averaged_validity", None]] * settings["averaged_keys"]
    else:
        samples = ("calculation", "cross_validation")
        columns = [[whose + sample, None] for whose in ("", "baseline_") for sample in samples]
    truth = "population" if settings["study"] == "validity" else None
    known = {"truth": truth, "intervals": None, "columns": columns}
    return header | {"study": header["study"] | known, "failures": []}
