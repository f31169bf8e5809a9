"""Records streamed to a Parquet file."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from .._output import FilePath, atomic_write, check_output
from ..errors import InputError
from .records import Cell, RecordLayout, Records

_DIGEST = b"itemkey records"


class _Unrelated(Exception):
    """Carries an OSError of the study's past `atomic_write`, which would blame it on the file."""


class RecordsFile:
    """It appears only once it is whole, and bears a digest by which its study knows it."""

    def __init__(self, path: FilePath) -> None:
        check_output(path, suffixes=[".parquet", ".pq"])
        self._path = Path(path).absolute()
        self._digest = ""

    @contextmanager
    def writing(self, layout: RecordLayout) -> Iterator[Callable[[Records], None]]:
        """Yield a function that appends records."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        writer = None
        digest = hashlib.sha256(repr(layout).encode())

        def append(records: Records) -> None:
            nonlocal writer
            table = pa.Table.from_pandas(layout.frame([records]), preserve_index=False)
            # A dictionary of numbers that never repeat would only cost time.
            labels = (*Cell._fields, *layout.factors, "method")
            repeating = [name for name in table.column_names if name in labels]
            writer = writer or pq.ParquetWriter(scratch, table.schema, use_dictionary=repeating)
            writer.write_table(table)
            digest.update(records.values.tobytes())

        try:
            with atomic_write(self._path) as scratch:
                try:
                    yield append
                except OSError as error:
                    raise _Unrelated(error) from None
                finally:
                    if writer:
                        self._digest = digest.hexdigest()
                        writer.add_key_value_metadata({_DIGEST: self._digest})
                        writer.close()
        except _Unrelated as unrelated:
            raise unrelated.args[0] from None

    def read(self) -> pd.DataFrame:
        import pyarrow.parquet as pq

        with pq.ParquetFile(self._path) as file:
            if (file.metadata.metadata or {}).get(_DIGEST) != self._digest.encode():
                raise InputError(
                    "no_records",
                    f"{self._path} has been written over, and no longer holds this study's "
                    "records: give each study a file of its own",
                )
            frame: pd.DataFrame = file.read().to_pandas()
        return frame
