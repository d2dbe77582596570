"""The evidence that a posting offers an internship, and doesn't just mention interns."""

import re
from collections import Counter
from math import log1p

from jobmtl.guards.sentences import Sentence
from jobmtl.guards.wording import any_of
from jobmtl.spans.linear import Features, indicators
from jobmtl.spans.topics import SectionedDocument, place_of

_INTERN = re.compile("インターン(?:シップ)?|学生")
_OF_STUDENTS = any_of(r"""
    インターン 学生 学年 [1-4][年回]生 授業 学業 就活 休学 在学 大学院 テスト期間 メンター 時給 週\d
""")
_OF_EMPLOYEES = any_of(
    r"正社員 中途 新卒 \d卒 実務経験 業務経験 年収 年俸 月給 年以上 賞与 社会人 転職"
)
_OFFERED = any_of("""
    募集 の方 の皆 のみな メンバー を探 として(?!.*(した|ていた)) 期間 の内容 には に[おも]?任
    限定 対象
""")
_IN_PASSING = any_of(
    "時代 ていた ました でした も(可能|在籍|活躍) いずれ 向け 別途 ではありません 登用 出身 元"
)


def internship_features(document: SectionedDocument) -> Features:
    section, counts, features = document.section, Counter[str](), indicators("bias")
    for sentence in document:
        place = place_of(sentence, section)
        for who, pattern in (("students", _OF_STUDENTS), ("employees", _OF_EMPLOYEES)):
            for word in pattern.findall(sentence.text):
                word = re.sub(r"\d", "0", word)
                counts.update([f"count {word}", f"count {word} {place}", f"count {who} {place}"])
        for match in _INTERN.finditer(sentence.text):
            features |= _mention_features(match, sentence, place)
    return features | {name: log1p(count) for name, count in counts.items()}


def _mention_features(match: re.Match[str], sentence: Sentence, place: str) -> Features:
    word, after = match[0][:2], sentence.text[match.end() :]
    is_offered = bool(_OFFERED.search(after[:12]))
    is_in_passing = bool(_IN_PASSING.search(after))
    return indicators(
        f"{word} before {after[:1]}",
        f"{word} before {after[:3]}",
        f"{word} {place} in {'sentence' if sentence.text[-1] in '。!' else 'line'}",
        f"offered {is_offered} in passing {is_in_passing}",
        f"offered {is_offered} in passing {is_in_passing} {place}",
    )
