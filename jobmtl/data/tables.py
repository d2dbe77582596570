"""Reads a file of any supported format as a table of numbered rows."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pyarrow

from jobmtl.data.formats import Source
from jobmtl.data.formats.delimited import read_delimited
from jobmtl.data.formats.json_text import read_json
from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}


@dataclass(frozen=True)
class Table:
    path: StoragePath
    source: Source
    columns: dict[str, pyarrow.DataType]
    """Each column's name, and an Arrow type that fits all of its values."""
    count: int


def read_table(path: StoragePath, wanted: Collection[str] = ()) -> Table:
    """Scans the whole file once, so that an error near its end is raised before any work.

    `wanted` column names help to find the header row, in addition to the common names.
    """
    source, seen, count, problem = _source(path, wanted), defaultdict[str, set[type]](set), 0, ""
    for number, row in source.rows():
        count += 1
        if isinstance(row, str):
            problem = problem or f"Row {number}: {row}"
            continue
        for name, value in row.items():
            is_huge = type(value) is int and abs(value) >= 2**63
            seen[name].add(str if is_huge else type(value))
    if not seen:
        raise DataError(f"{path} has no rows. {problem or 'Export the postings again.'}")
    columns = {name: _arrow_type(types) for name, types in seen.items()}
    return Table(path, source, columns | source.types, count)


def _arrow_type(seen: set[type]) -> pyarrow.DataType:
    types = seen - {type(None)}
    if types == {bool}:
        return pyarrow.bool_()
    if types == {int}:
        return pyarrow.int64()
    return pyarrow.float64() if types in ({float}, {int, float}) else pyarrow.string()


def _source(path: StoragePath, wanted: Collection[str]) -> Source:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_folder():
        raise DataError(f"{path} is a folder. Name a file of postings.")
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(path, is_lines=suffix != ".json")
    # The Excel and Parquet readers are slow to import.
    if suffix in (".xlsx", ".xlsm"):
        from jobmtl.data.formats.excel import read_excel

        return read_excel(path, wanted)
    if suffix in (".parquet", ".pq"):
        from jobmtl.data.formats.parquet import read_parquet

        return read_parquet(path)
    if suffix in _SEPARATORS or not path.exists():
        return read_delimited(path, wanted, _SEPARATORS.get(suffix, ","))
    raise DataError(
        f"Can't read the format of {path}. Save it as .csv, .xlsx, .jsonl, .json or .parquet."
    )
