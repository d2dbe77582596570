from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.text.subword_phrases import BARRIER, Phrases, mine

SLIDE = "_Price s _are _lower _in _the _country _than _in _the _city ."
corpora = st.lists(st.text("abc" + BARRIER, max_size=30), max_size=8)


def as_text(sentence, tokens=SLIDE.split()):  # noqa: B008
    return "".join(chr(tokens.index(token) + 1) for token in sentence.split())


def names(tags, classes=True):
    return ["O" if t == 0 else "IB"[t % 2] + f"-{(t - 1) // 2}" * classes for t in tags]


def naive_mine(texts, count):
    """Recounts every pair for each merge. A unit is its rank among units, and its tokens."""
    documents, found = [[(ord(token), token) for token in text] for text in texts], []

    def merged(units, pair, new):
        result = []
        for unit in units:
            if result and (result[-1], unit) == pair:
                result[-1] = new
            else:
                result.append(unit)
        return result

    for number in range(count):
        pairs = {pair for units in documents for pair in pairwise(units)}
        counts = Counter()
        for pair in sorted(pair for pair in pairs if (0, BARRIER) not in pair):
            counts[pair] = sum(len(units) - len(merged(units, pair, None)) for units in documents)
        if not counts or (best := counts.most_common(1)[0])[1] < 2:
            break
        found.append(best[0][0][1] + best[0][1][1])
        documents = [merged(units, best[0], (1000 + number, found[-1])) for units in documents]
    return list(dict.fromkeys(found))


def test_the_slides_worked_example():
    # The slides' counts come from a corpus that they don't show: alone, `in the` is commonest.
    texts = [as_text(s) for s in (SLIDE, *["_Price s"] * 3, *["_lower _in"] * 2)]
    assert mine(texts, 2) == [as_text("_Price s"), as_text("_lower _in")]
    tags = Phrases.of(texts, [[0]] * 6, "with_common", 2).tag(as_text(SLIDE))
    assert names(tags) == ["B-1", "I-1", "O", "B-1", "I-1", *"OOOOOOO"]
    tags = Phrases.of(texts, [[]] * 6, "class_free", 2).tag(as_text(SLIDE))
    assert names(tags, classes=False) == list("BIOBIOOOOOOO")


@given(corpora, st.integers(1, 12))
def test_the_miner_finds_what_a_naive_one_does(texts, count):
    assert mine(texts, count) == naive_mine(texts, count)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("with_common", "B-1 I-1 B-0 I-0 B-2 I-2"),
        ("without_common", "B-1 I-1 O O B-2 I-2"),
        ("class_free", "B-0 I-0 B-0 I-0 O O"),
    ],
)
def test_each_variant_tags_a_shared_phrase_differently(variant, expected):
    texts = ["ab", "ab", "xy", "xy", "cd", "cd"]
    phrases = Phrases.of([*texts, "xy"], [[0], [0], [0, 1], [0, 1], [1], [1], []], variant, 2)
    assert names(phrases.tag("abxycd")) == expected.split()


@given(st.sets(st.text("abc", min_size=2, max_size=4), max_size=6), st.text("abc", max_size=20))
def test_tags_mark_the_leftmost_longest_phrases(known, text):
    expected = []
    while (at := len(expected)) < len(text):
        longest = max((len(phrase) for phrase in known if text.startswith(phrase, at)), default=0)
        expected += "B" + "I" * (longest - 1) if longest else "O"
    assert names(Phrases(dict.fromkeys(known, 0)).tag(text), classes=False) == expected
