import pytest

from jobmtl.text import caching
from jobmtl.text.caching import cached_property, word_cache


def test_a_property_is_computed_once_for_each_instance() -> None:
    class Holder:
        @cached_property
        def items(self) -> list[int]:
            return []

    one, other = Holder(), Holder()
    assert one.items is one.items
    assert one.items is not other.items


@pytest.mark.parametrize(("limit", "size"), [("_MAX_WORDS", 2), ("_MAX_CHARS", 6)])
def test_a_full_word_cache_starts_again(
    monkeypatch: pytest.MonkeyPatch, limit: str, size: int
) -> None:
    monkeypatch.setattr(caching, limit, size)
    computed = []

    @word_cache
    def upper(word: str) -> str:
        computed.append(word)
        return word.upper()

    words = ["one", "two", "one", "six", "six", "one"]
    assert list(map(upper, words)) == [word.upper() for word in words]
    assert computed == ["one", "two", "six", "one"]
