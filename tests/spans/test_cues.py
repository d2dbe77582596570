import pytest

from jobmtl.spans.chunks import read_document
from jobmtl.spans.cues import Cues


@pytest.mark.parametrize(
    ("text", "jobs"),
    [
        ("Dartを使います。", ["flutterエンジニア"]),
        ("Dartsを使います。", []),
        ("Stendartを使います。", []),
        ("React Nativeを使います。", ["アプリエンジニア", "react nativeエンジニア"]),
    ],
)
def test_a_latin_cue_is_the_longest_whole_word(text, jobs):
    assert Cues(read_document(text), range(1)).likeliest(8) == jobs
