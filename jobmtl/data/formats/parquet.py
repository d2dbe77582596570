"""Parquet files, read in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow
from pyarrow import parquet

from jobmtl.data.formats import NumberedRows, Source, opened
from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

_BATCH_ROWS = 1024


def read_parquet(path: StoragePath) -> Source:
    with _file(path) as file:
        schema = file.schema_arrow.empty_table().flatten().schema
    return Source(partial(_rows, path), types=dict(zip(schema.names, schema.types, strict=True)))


def _rows(path: StoragePath) -> NumberedRows:
    with _file(path) as file:
        batches = (pyarrow.table(batch).flatten() for batch in file.iter_batches(_BATCH_ROWS))
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)


@contextmanager
def _file(path: StoragePath) -> Iterator[parquet.ParquetFile]:
    with opened(path) as stream:
        try:
            # With a buffer, so that a large row group isn't read whole.
            yield parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        except pyarrow.ArrowException:
            raise DataError(f"{path} isn't a complete Parquet file. Export it again.") from None
