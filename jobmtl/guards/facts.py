"""What a posting states. Each sentence is read once, when a claim first needs it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from itertools import chain, islice, pairwise, starmap, tee

from jobmtl.guards.companies import letters
from jobmtl.guards.jobs import OfferedJobs
from jobmtl.guards.mentions import Mention
from jobmtl.guards.ownership import Ownership
from jobmtl.guards.quantities import NUMBER, Quantity, duration, quantities_in
from jobmtl.guards.sentences import Document, Sentence
from jobmtl.guards.wording import Term, any_of, wording
from jobmtl.text.caching import cached_property, word_cache

_ENGLISH_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|e|s|y|ly|ers?|ors?|ions?|ment)$")
# 神保町 is a mention of 神保, and 配達員 of 配達.
_NO_OTHER_WORD = ("", *"市区町村県駅員")
# 東大阪 isn't 大阪, however MeCab splits it.
_INSIDE_A_WORD = re.compile(r"(?:^|[^一-鿿]|[都道府県])[東西南北新副准準]$")
_MAY_NAME_WORKPLACE = any_of(
    r"勤務 就業 配属 働く 募集 場所 所在地 所属 移転 最寄 [市区町]の?\w{0,8}で"
)
# These keep a body that repeats one word or number about as quick to check as prose.
_MAX_MENTIONS, _MAX_AMOUNTS, _MAX_SENTENCES = 500, 40, 200
_MIN_WORK_WORDS = 3


class Facts:
    """Each look-up gives the posting's mentions of something, on word boundaries."""

    def __init__(self, posting: str) -> None:
        self.document = Document(posting)
        self.jobs = OfferedJobs(self.document)
        self._mentions: dict[tuple[int, range], Mention] = {}
        self._look_ups: dict[tuple[str, str], Iterator[Mention]] = {}
        self._quantities: dict[Sentence, list[Quantity]] = {}

    def of_term(self, term: Term) -> Iterator[Mention]:
        """Its synonyms and narrower words too."""
        return self._replayed((term.kind, term.name), lambda: self._find_term(term))

    def of_words(self, words: str) -> Iterator[Mention]:
        """An English word may have another ending: "clerks" is a mention of Clerk."""
        return self._replayed(("words", words), lambda: self._find_words(words))

    def of_value(self, claim: Quantity) -> Iterator[Quantity]:
        """Sentences that spell the number as the claim does come first, and are usually enough."""
        spelt_alike = self.document.sentences_with(NUMBER.findall(claim.text)[:1])
        likely = islice(chain.from_iterable(map(self._quantities_in, spelt_alike)), _MAX_MENTIONS)
        yield from (quantity for quantity in likely if quantity.has_value_of(claim))
        yield from (quantity for quantity in self.quantities if quantity.has_value_of(claim))

    @cached_property
    def quantities(self) -> list[Quantity]:
        sentences = self.document.sentences_matching(NUMBER)
        stated = list(
            islice(chain.from_iterable(map(self._quantities_in, sentences)), _MAX_MENTIONS)
        )
        return [*stated, *filter(None, starmap(duration, pairwise(stated)))]

    @cached_property
    def amounts(self) -> list[Quantity]:
        """The first few sums of money, which a claim about pay is compared with."""
        return [quantity for quantity in self.quantities if quantity.is_money][:_MAX_AMOUNTS]

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.document, self.jobs)

    @cached_property
    def letters(self) -> str:
        return letters(self.document.text)

    @cached_property
    def names_its_place(self) -> bool:
        """Whether it says where the work is, so that other places in it are only mentioned."""
        sentences = [self.document[0], *self.document.sentences_matching(_MAY_NAME_WORKPLACE)]
        sentences += filter(None, [s.following for s in sentences if s.is_heading])
        places = (
            self._mention(sentence, range(index, index + 1))
            for sentence in sentences
            for index, token in enumerate(sentence.tokens)
            if "地域" in token.tags
        )
        return any(place.grammar.is_workplace(place) for place in places)

    def is_mostly_about(self, job: Term) -> bool:
        """Whether it has several words for the job's work, and more than for any other job."""
        counts = self._work_words
        return counts[job.name] == max(counts.values()) >= _MIN_WORK_WORDS

    @cached_property
    def _work_words(self) -> Counter[str]:
        """For each listed job. By stem, "developing" is a developer's work."""
        tokens = (t for sentence in islice(self.document, _MAX_SENTENCES) for t in sentence.tokens)
        stems = Counter(stem(t.lemma) for t in tokens if not (t.term and t.term.kind == "job"))
        jobs = {
            term.name: term for term in wording().terms.values() if term.kind in ("job", "work")
        }
        del jobs["アシスタント"]  # Every job is said to help or support.
        return Counter(
            {name: sum(stems[s] for s in {*map(stem, job.evidence)}) for name, job in jobs.items()}
        )

    def _replayed(
        self, key: tuple[str, str], find: Callable[[], Iterator[Mention]]
    ) -> Iterator[Mention]:
        """A look-up reads only as far as it is asked to, and a later one goes on from there."""
        if key not in self._look_ups:
            (self._look_ups[key],) = tee(islice(find(), _MAX_MENTIONS), 1)
        return copy(self._look_ups[key])

    def _find_term(self, term: Term) -> Iterator[Mention]:
        terms = wording().terms
        # The weekend has too many spellings to list, and all of them have 土.
        spellings = ("土" if word[0] == "土" else word for word in term.evidence if word in terms)
        for sentence in self.document.sentences_with(spellings):
            for index, token in enumerate(sentence.tokens):
                if token.term and token.lemma in term.evidence:
                    mention = self._mention(sentence, range(index, index + 1))
                    # 翌月25日払い isn't 日払い.
                    if not (token.text[0] == "日" and mention.before[-1:].isdigit()):
                        yield mention
        for word in term.evidence:
            if word not in terms or term.kind == "work":
                yield from self.of_words(word)

    def _find_words(self, words: str) -> Iterator[Mention]:
        root = stem(words.replace("-", " "))
        for sentence in self.document.sentences_with([root]):
            text = sentence.text.replace("-", " ")
            start = text.find(root)
            while start >= 0:
                if positions := sentence.token_range(start, start + len(root)):
                    mention = self._mention(sentence, positions)
                    rest = stem(text[mention.start : mention.end]).removeprefix(root)
                    if rest in _NO_OTHER_WORD and not _INSIDE_A_WORD.search(mention.before[-2:]):
                        yield mention
                start = text.find(root, start + 1)

    def _mention(self, sentence: Sentence, words: range) -> Mention:
        if (key := (sentence.number, words)) not in self._mentions:
            self._mentions[key] = Mention(sentence, words)
        return self._mentions[key]

    def _quantities_in(self, sentence: Sentence) -> list[Quantity]:
        if sentence not in self._quantities:
            self._quantities[sentence] = list(quantities_in(sentence))
        return self._quantities[sentence]


@word_cache
def stem(word: str) -> str:
    return _ENGLISH_ENDING.sub("", word) if len(word) > 4 else word
