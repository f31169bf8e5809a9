"""A folder of finished blocks. docs/formats.md describes it.

Each file is whole in itself: a header that names the study, the records, and the archive's own
checksums. There is no index to fall out of step, and any file that does not open is redone.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from .._output import FilePath, whole
from .design import Block, Cell, Design, Records
from .fingerprint import fingerprint

FORMAT, VERSION = "itemkey checkpoint", 1

_NAME = re.compile(r"cell(\d+)-(\d+)-(\d+)\.zip")


class Checkpoint:
    def __init__(self, folder: FilePath, design: Design) -> None:
        self._folder, self._cells = Path(folder), design.cells()
        self._study = fingerprint(design)
        self._width = 1 + max(column for column, _ in design.series())
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(f"cannot use {folder} for a checkpoint: {error.strerror}") from error
        self._files = defaultdict(list)
        for path, (cell, start, stop) in _files(self._folder):
            self._files[cell].append((start, stop, path))
        if header := first_header(folder):
            self._check(header)

    def read(self, cell: Cell, n_replications: int) -> Iterator[tuple[Block, Records]]:
        """The cell's stored blocks in order, trimmed so that no replication comes twice."""
        number, reached = self._cells.index(cell), 0
        for start, stop, path in sorted(self._files[number]):
            block = Block(cell, max(start, reached), min(stop, n_replications))
            if block.start < block.stop and (stored := _open(path)):
                header, data = stored
                self._check(header)
                size = 8 * (stop - start) * self._width
                if header.get("block") != [number, start, stop] or len(data) != size:
                    continue
                records = np.frombuffer(data, "<f8").reshape(-1, self._width)
                if (np.abs(records) <= 1).all():
                    yield block, records[block.start - start : block.stop - start].astype(float)
                    reached = block.stop

    def write(self, block: Block, records: Records) -> None:
        place = [self._cells.index(block.cell), block.start, block.stop]
        header = {"format": FORMAT, "version": VERSION, "study": self._study, "block": place}
        path = self._folder / "cell{}-{}-{}.zip".format(*place)
        try:
            with whole(path) as scratch, ZipFile(scratch, "w") as archive:
                archive.writestr("header.json", json.dumps(header))
                archive.writestr("records.f64", records.astype("<f8", copy=False).tobytes())
        except ValueError as error:
            advice = "The checkpoint keeps all that was written, and the same call resumes from it"
            raise OSError(getattr(error.__cause__, "errno", None), f"{error}. {advice}") from error

    def _check(self, header: dict[str, Any]) -> None:
        if header.get("version") != VERSION:
            raise ValueError(
                f"the checkpoint in {self._folder} has format version {header.get('version')}, "
                f"and this itemkey reads {VERSION}: upgrade"
            )
        if differing := [n for n, value in self._study.items() if header["study"].get(n) != value]:
            raise ValueError(
                f"the checkpoint in {self._folder} is from another study, with different "
                f"{' and '.join(differing)}: use another folder, or the same data and settings"
            )


def first_header(folder: FilePath) -> dict[str, Any] | None:
    """What the first whole file says of its study."""
    opened = (_open(path) for path, _ in _files(Path(folder)))
    return next((stored[0] for stored in opened if stored), None)


def _files(folder: Path) -> Iterator[tuple[Path, tuple[int, ...]]]:
    for path in sorted(folder.glob("cell*.zip")):
        if match := _NAME.fullmatch(path.name):
            yield path, tuple(map(int, match.groups()))


def _open(path: Path) -> tuple[dict[str, Any], bytes] | None:
    """None for a file that is torn or damaged."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            header, data = json.loads(archive.read("header.json")), archive.read("records.f64")
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error):
            return None
    ours = isinstance(header, dict) and header.get("format") == FORMAT
    return (header, data) if ours and isinstance(header.get("study"), dict) else None
