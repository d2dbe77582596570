"""Japanese compounds, and how far a noun's own predicate reaches, from MeCab's analysis."""

from collections.abc import Iterator, Sequence

from jobmtl.guards.sentences import Sentence, Span
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of, wording

_NEGATIVE_ENDINGS = frozenset(["ない", "無い", "ぬ", "ん", "まい"])
# Verbs that only carry the ending of what came before: 導入して「おり」ません.
_LIGHT_VERBS = any_of("""
    する ある いる おる できる なる いたす いただく いただける ござる くださる
    行う 受ける 承る いう 言える
""")
COORDINATORS = frozenset(["・", "や", "と", "および", "及び", "または", "、", ",", "も"])
_LABEL_ENDS = frozenset(":|】]>》〉≫→.」』")
MAX_SCOPE = 30


def compounds(sentence: Sentence) -> Iterator[range]:
    """Each run of nouns."""
    tokens, start = sentence.tokens, None
    for index, token in enumerate(tokens):
        may_join = is_noun(token)
        if start is not None and not (may_join and tokens[index - 1].end == token.start):
            yield range(start, index)
            start = None
        if may_join and start is None:
            start = index
    if start is not None:
        yield range(start, len(tokens))


def is_noun(token: Token) -> bool:
    return token.pos in ("noun", "prefix") and not is_qualifier(token)


def is_qualifier(token: Token) -> bool:
    """Whether it is a predicate by itself, as あり and 不可 are."""
    return token.text in wording().predicates


def is_negative(token: Token) -> bool:
    is_ending = token.lemma in _NEGATIVE_ENDINGS and token.pos in ("auxiliary", "adjective")
    return is_ending or token.is_in(wording().negators)


def predicate_of(span: Span) -> list[Token]:
    """The tokens from a span to the end of its own predicate."""
    tokens = span.sentence.tokens
    end = compound_end(tokens, span.words.stop)
    scope, has_predicate, in_list = tokens[span.words.stop : end], False, False
    # 正社員・転勤なし lists two facts, where 残業・転勤なし denies two things.
    is_a_fact = (span.term and span.term.kind == "employment") or any(
        token.is_number for token in tokens[span.words.start : end]
    )
    previous = tokens[end - 1]
    for index, token in _outside_brackets(tokens, end):
        is_apart = token.start > tokens[index - 1].end and previous.text not in _LABEL_ENDS
        is_last_no = index == len(tokens) - 1 and is_negative(token)
        if is_apart and not is_last_no and (has_predicate or not _is_bare_predicate(tokens, index)):
            break
        if token.text in COORDINATORS and (is_noun(previous) or token.text == "や"):
            in_list = not is_a_fact and (token.text not in "、," or _ends_in_topic(tokens, index))
            if token.pos == "mark" and not in_list:
                break
        elif token.pos == "mark":
            is_pause = token.text in "、," and (
                previous.pos == "other" or previous.text in "はもをにの"
            )
            if has_predicate or not (is_pause or token.text in _LABEL_ENDS):
                break
        elif token.text == "ゼロ" and scope and span.sentence.text.startswith("から", token.end):
            break  # 制度をゼロからつくる
        elif is_noun(token) and not is_light(token):
            if has_predicate or (not in_list and _takes_next_predicate(tokens, index)):
                break
        elif _starts_another_clause(token, previous, scope, has_predicate):
            break
        in_list &= token.pos != "particle" or token.text in COORDINATORS
        has_predicate |= _is_predicate(tokens, index)
        scope.append(previous := token)
    return scope


def _outside_brackets(tokens: Sequence[Token], start: int) -> Iterator[tuple[int, Token]]:
    """A remark in brackets has its own predicate, unless it is nothing else: 転勤(なし)."""
    depth = 0
    for index, token in enumerate(tokens[start : start + MAX_SCOPE], start):
        if token.text == "(":
            depth += 1
        elif token.text == ")" and depth:
            depth -= 1
        elif not depth or (tokens[index - 1].text == "(" and is_qualifier(token)):
            yield index, token


def _is_predicate(tokens: Sequence[Token], index: int) -> bool:
    """貸与 is one in 制服貸与, and only a noun in 制服貸与や住宅補助はありません."""
    token, following = tokens[index], tokens[index + 1 : index + 2]
    if token.pos == "noun":
        return is_qualifier(token) and not (following and following[0].text in "やはも")
    return token.pos in ("verb", "adjective", "auxiliary")


def _is_bare_predicate(tokens: Sequence[Token], index: int) -> bool:
    """Whether what follows a space has no subject of its own: 賞与 制度なし, ビラ配り しません."""
    return not is_noun(tokens[index]) or is_light(tokens[index])


def _starts_another_clause(
    token: Token, previous: Token, scope: Sequence[Token], has_predicate: bool
) -> bool:
    if token.text == "も" and previous.text in "てで":
        return True  # 未経験でも問題ありません
    if token.text == "と" and has_predicate and any(map(_is_description, scope)):
        return True  # 夜勤が簡単だとは言えません denies only the 簡単.
    if "接続助詞" in token.tags and token.text not in "てで":
        # 資格がないと応募できません goes on, to its second negative.
        return not (token.text in "とば" and any(map(is_negative, scope)))
    if not has_predicate or is_negative(token):
        return False
    is_verb = token.pos in ("verb", "adjective") and "自立" in token.tags and not is_light(token)
    is_second_qualifier = is_qualifier(token) and is_qualifier(previous)
    return is_second_qualifier or (is_verb and previous.text not in "はもをが")


def _is_description(token: Token) -> bool:
    """Whether it says what a thing is like. 可能 and 確実 say whether there is one."""
    return "形容動詞語幹" in token.tags and not token.is_in(wording().stock)


def _takes_next_predicate(tokens: Sequence[Token], index: int) -> bool:
    """Whether the noun at `index` does, as 転勤 does in 正社員で転勤はなし."""
    end = compound_end(tokens, index + 1)
    if end == len(tokens) or is_qualifier(following := tokens[end]):
        return True
    is_verb = following.pos in ("verb", "adjective") and following.lemma not in ("する", "できる")
    return is_verb or following.text in ("は", "が", "も", "を", ":")


def _ends_in_topic(tokens: Sequence[Token], index: int) -> bool:
    """Whether a list of nouns goes on to は or など, as in 賞与、退職金はありません."""
    for token in tokens[index : index + MAX_SCOPE]:
        if token.is_number or not (is_noun(token) or token.text in COORDINATORS):
            return token.text in ("は", "など", "とも", "ともに")
    return False


def compound_end(tokens: Sequence[Token], index: int) -> int:
    while index < len(tokens) and joins(tokens[index - 1], tokens[index]):
        index += 1
    return index


def joins(left: Token, right: Token) -> bool:
    return left.end == right.start and is_noun(left) and is_noun(right)


def is_light(token: Token) -> bool:
    if token.pos == "verb":
        return bool(_LIGHT_VERBS.fullmatch(token.lemma))
    is_function_word = token.pos == "prefix" or not token.tags.isdisjoint(
        ["副詞可能", "非自立", "数", "助数詞"]
    )
    return token.is_in(wording().light) or (is_function_word and token.term is None)
