"""A posting as the filter sees it: its facts, and the way back to the caller's own text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from jobmtl.guards.facts import Facts
from jobmtl.schema import Passage
from jobmtl.text.caching import cached_property
from jobmtl.text.cleaning import offsets_in_body

# JSON can bring a lone surrogate in, but UTF-8 can't send it back.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class PostingText:
    body: str
    """As the caller gave it."""
    cleaned: str
    company: str | None = None
    phrase: str | None = None

    @cached_property
    def facts(self) -> Facts:
        """The caller's company and job title count as two more fields of the posting."""
        fields = {"会社": self.company, "職種": self.phrase}
        return Facts(
            self.cleaned + "".join(f"\n{name}:{value}" for name, value in fields.items() if value)
        )

    def passages(self, spans: Iterable[tuple[int, int]]) -> list[Passage]:
        """Spans of the cleaned body, as spans of the caller's own text."""
        edges = [edge for span in spans if span[1] <= len(self.cleaned) for edge in span]
        offsets = edges if self.body == self.cleaned else offsets_in_body(self.body, edges)
        return [
            Passage(start=start, end=end, text=_SURROGATE.sub("\ufffd", self.body[start:end]))
            for start, end in zip(offsets[::2], offsets[1::2], strict=True)
        ]
