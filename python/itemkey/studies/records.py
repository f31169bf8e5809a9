"""Keeping a study's records: in a frame, in a Parquet file, or only a glimpse of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from .._output import FilePath, whole
from .design import Cell, Design, Records

Run = tuple[Cell, int, Records]
"""Some of a cell's records, and the number of the first."""


def as_frame(design: Design, runs: Sequence[Run]) -> pd.DataFrame:
    methods = design.methods
    each = max(len(methods), 1)
    lengths = [len(records) * each for _, _, records in runs]
    populations, builders, sizes = zip(*(cell for cell, _, _ in runs), strict=True)

    def labelled(names: list[str], by_run: Sequence[str]) -> "pd.Categorical[str]":
        return _categorical(np.array([names.index(n) for n in by_run], "i2").repeat(lengths), names)

    columns: dict[str, Any] = {}
    if "" not in design.populations:
        columns["population"] = labelled(list(design.populations), populations)
    columns["builder"] = labelled(list(design.builders), builders)
    columns["sample_size"] = np.repeat(sizes, lengths)
    numbers = np.concatenate([np.arange(start, start + len(records)) for _, start, records in runs])
    columns["replication"] = numbers.repeat(each)
    if methods:
        columns["method"] = _categorical(
            np.tile(np.arange(each, dtype="i1"), len(numbers)), methods
        )
    columns |= design.columns(np.concatenate([records for _, _, records in runs]))
    frame = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
    frame.columns = _names(list(columns))
    return frame


def _categorical(codes: Any, names: list[str]) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(codes, _names(names), validate=False)


def _names(names: list[str]) -> Any:
    """Left to work out their type, pandas takes long enough to show in a small study."""
    return pd.Index(names, dtype=object)


@contextmanager
def parquet_stream(path: FilePath, design: Design) -> Iterator[Callable[[Run], None]]:
    """Yield a function that appends records. The file appears only once it is whole."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with whole(path) as scratch:
        writer = None

        def append(run: Run) -> None:
            nonlocal writer
            table = pa.Table.from_pandas(as_frame(design, [run]), preserve_index=False)
            # A dictionary of numbers that never repeat would only cost time.
            repeating = [c for c in table.column_names if c in (*Cell._fields, "method")]
            writer = writer or pq.ParquetWriter(scratch, table.schema, use_dictionary=repeating)
            writer.write_table(table)

        try:
            yield append
        finally:
            if writer:
                writer.close()
