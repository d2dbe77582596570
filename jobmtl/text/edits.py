"""A text that remembers its edits, so that a span of the result can be found in the original."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str = ""


class EditedText:
    def __init__(self, text: str) -> None:
        self.text = text
        # Each is called only if offsets are asked for, so that `substitute` costs just a `sub`.
        self._passes: list[Callable[[], Sequence[Edit]]] = []

    def apply(self, edits: Iterable[Edit]) -> None:
        """Of two edits that overlap, only the earlier is made."""
        made, parts, position = list[Edit](), list[str](), 0
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if position <= edit.start < edit.end:
                made.append(edit)
                parts += self.text[position : edit.start], edit.replacement
                position = edit.end
        self.text = "".join([*parts, self.text[position:]])
        self._passes.append(lambda: made)

    def substitute(self, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> None:
        old, self.text = self.text, pattern.sub(new, self.text)
        if self.text != old:
            self._passes.append(
                lambda: [Edit(*m.span(), r) for m in pattern.finditer(old) if (r := new(m)) != m[0]]
            )

    def strip(self) -> None:
        if lead := len(self.text) - len(self.text.lstrip()):
            self._passes.append(lambda: [Edit(0, lead)])
        self.text = self.text.strip()

    def original_spans(self, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """From the source of each span's first character to the source of its last."""
        mapped = list(spans)
        for edits in reversed(self._passes):
            source = _source_finder(edits())
            mapped = [
                (first := source(start)[0], source(end - 1)[1] if end > start else first)
                for start, end in mapped
            ]
        return mapped


def _source_finder(edits: Sequence[Edit]) -> Callable[[int], tuple[int, int]]:
    """A function from a character's offset after `edits` to the span that it came from."""
    lost = [0, *accumulate(edit.end - edit.start - len(edit.replacement) for edit in edits)]
    ends = [edit.end - shift for edit, shift in zip(edits, lost[1:], strict=True)]

    def source(offset: int) -> tuple[int, int]:
        passed = bisect_right(ends, offset)
        offset += lost[passed]
        if passed < len(edits) and offset >= edits[passed].start:
            return edits[passed].start, edits[passed].end
        return offset, offset + 1

    return source
