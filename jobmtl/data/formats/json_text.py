"""JSON Lines, a JSON array, or an object that wraps an array, as APIs often return."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TextIO

from jobmtl.data.formats import NumberedRows, Row, Source, TextFile
from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_GAP = re.compile(r"[\s,]*")
_CHUNK, _LONGEST_ITEM, _MAX_DEPTH = 2**20, 2**25, 4
_NO_OBJECT = 'It is not a JSON object. Write each posting like {"body": "…"}.'


def read_json(path: StoragePath, is_lines: bool) -> Source:
    """`is_lines` says that the suffix means JSON Lines, but the content can override it."""
    file = TextFile.at(path)
    with file.open() as text:
        if text.read(_CHUNK).lstrip().startswith("["):
            return Source(partial(_array, file))
    if is_lines or _has_several_lines(file):
        return Source(partial(_lines, file))
    with file.open() as text:
        document = _decoded(text.read())
    if not isinstance(document, dict):
        raise _invalid_json(path, "")
    lists = {key: value for key, value in _flatten(document).items() if _is_object_list(value)}
    if len(lists) > 1:
        raise DataError(f"{path} has the lists {' and '.join(lists)}. Save just the postings.")
    rows = [*enumerate(map(_row, next(iter(lists.values()), [document])), 1)]
    return Source(partial(iter, rows))


def _has_several_lines(file: TextFile) -> bool:
    with file.open() as text:
        lines = filter(str.strip, text)
        first, second = next(lines, ""), next(lines, "")
        return not first or bool(second and isinstance(_decoded(first), dict))


def _lines(file: TextFile) -> NumberedRows:
    with file.open() as text:
        for number, line in enumerate(text, 1):
            if not line.isspace():
                yield number, _row(_decoded(line))


def _array(file: TextFile) -> NumberedRows:
    with file.open() as text:
        yield from enumerate(map(_row, _items(text, file.path)), 1)


def _items(text: TextIO, path: StoragePath) -> Iterator[Any]:
    buffer, pos, count = text.read(_CHUNK).lstrip(), 1, 0
    while True:
        pos = _GAP.match(buffer, pos).end()  # type: ignore[union-attr]
        if buffer.startswith("]", pos) and not (buffer[pos + 1 :] + text.read(_CHUNK)).strip():
            return
        try:
            item, pos = _DECODER.raw_decode(buffer, pos)
        except (ValueError, RecursionError):
            # The item may be valid, and just continue in the next chunk.
            if len(buffer) - pos > _LONGEST_ITEM or not (more := text.read(_CHUNK)):
                raise _invalid_json(path, f" after item {count}") from None
            buffer, pos = buffer[pos:] + more, 0
        else:
            count += 1
            yield item


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(text)
    return None


def _row(item: Any) -> Row | str:
    return _flatten(item) if isinstance(item, dict) else _NO_OBJECT


def _flatten(item: Row, depth: int = 0) -> Row:
    """`{"company": {"name": …}}` has a column `company.name`."""
    if depth == _MAX_DEPTH or dict not in map(type, item.values()):
        return item
    row: Row = {}
    for key, value in item.items():
        inner = _flatten(value, depth + 1) if isinstance(value, dict) else {}
        row |= {f"{key}.{name}": nested for name, nested in inner.items()} or {key: value}
    return row


def _is_object_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _invalid_json(path: StoragePath, where: str) -> DataError:
    return DataError(f"{path} isn't valid JSON{where}. It may be cut short: export it again.")
