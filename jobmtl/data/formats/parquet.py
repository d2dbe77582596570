"""Parquet files, a few rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow
from pyarrow import parquet

from jobmtl.data.formats import NumberedRows, Source
from jobmtl.data.formats.streams import opened
from jobmtl.data.place import Place
from jobmtl.errors import DataError

_ROWS_AT_ONCE = 1024


def read_parquet(place: Place) -> Source:
    with _file(place) as file:
        schema = file.schema_arrow.empty_table().flatten().schema
    return Source(partial(_rows, place), types=dict(zip(schema.names, schema.types, strict=True)))


def _rows(place: Place) -> NumberedRows:
    with _file(place) as file:
        batches = (pyarrow.table(batch).flatten() for batch in file.iter_batches(_ROWS_AT_ONCE))
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)


@contextmanager
def _file(place: Place) -> Iterator[parquet.ParquetFile]:
    with opened(place) as stream:
        try:
            # With a buffer, so that a large row group isn't read whole.
            yield parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        except pyarrow.ArrowException:
            raise DataError(f"{place} isn't a whole Parquet file. Export it again.") from None
