"""JSON Lines, a JSON array, or an object around one, as an API returns it."""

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
_CHUNK, _LONGEST_ITEM, _DEEPEST = 2**20, 2**25, 4
_NO_OBJECT = 'It is no JSON object. Write each posting like {"body": "…"}.'


def read_json(path: StoragePath, is_lines: bool) -> Source:
    """`is_lines` is what the name says. The content has the last word."""
    file = TextFile.at(path)
    with file.open() as text:
        if text.read(_CHUNK).lstrip().startswith("["):
            return Source(partial(_array, file))
    if is_lines or _has_several_lines(file):
        return Source(partial(_lines, file))
    with file.open() as text:
        whole = _decoded(text.read())
    if not isinstance(whole, dict):
        raise _broken(path, "")
    lists = {key: own for key, own in _flat(whole).items() if _is_objects(own)}
    if len(lists) > 1:
        raise DataError(f"{path} has the lists {' and '.join(lists)}. Save just the postings.")
    rows = [*enumerate(map(_row, next(iter(lists.values()), [whole])), 1)]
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
    held, at, count = text.read(_CHUNK).lstrip(), 1, 0
    while True:
        at = _GAP.match(held, at).end()  # type: ignore[union-attr]
        if held.startswith("]", at) and not (held[at + 1 :] + text.read(_CHUNK)).strip():
            return
        try:
            item, at = _DECODER.raw_decode(held, at)
        except (ValueError, RecursionError):
            # The item may only be cut off by the chunk's end.
            if len(held) - at > _LONGEST_ITEM or not (more := text.read(_CHUNK)):
                raise _broken(path, f" after item {count}") from None
            held, at = held[at:] + more, 0
        else:
            count += 1
            yield item


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(text)
    return None


def _row(item: Any) -> Row | str:
    return _flat(item) if isinstance(item, dict) else _NO_OBJECT


def _flat(item: Row, depth: int = 0) -> Row:
    """`{"company": {"name": …}}` has a column `company.name`."""
    if depth == _DEEPEST or dict not in map(type, item.values()):
        return item
    row: Row = {}
    for key, value in item.items():
        inner = _flat(value, depth + 1) if isinstance(value, dict) else {}
        row |= {f"{key}.{name}": own for name, own in inner.items()} or {key: value}
    return row


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _broken(path: StoragePath, where: str) -> DataError:
    return DataError(f"{path} isn't valid JSON{where}. It may be cut short: export it again.")
