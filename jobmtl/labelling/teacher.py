"""Asks for one row's missing labels, and keeps those that pass the guards."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from jobmtl.data.labels import label_key
from jobmtl.errors import LlmAnswerError
from jobmtl.guards.companies import company_key
from jobmtl.guards.form import FormRules
from jobmtl.guards.sentences import fold
from jobmtl.inference.filter import Filter, Guards
from jobmtl.inference.posting import PostingText
from jobmtl.inference.request import ResolvedOptions
from jobmtl.inference.review import review_of
from jobmtl.labelling.examples import BoardExamples, shown
from jobmtl.labelling.journal import Journal
from jobmtl.llm.chat import Chat
from jobmtl.llm.grounding import as_line, is_job_title, ungrounded
from jobmtl.llm.prompt import MAX_HOOKS, Answer, Question, Wanted, read_answer
from jobmtl.schema import LABELS, Label, Options, Posting, TextTask
from jobmtl.text.tokenizer import Tokenizer, detect_language

Labels = dict[Label, list[str]]

# A label that fails is asked for once more, with the reason.
_ROUNDS = 2
_HEADLINES_ASKED = 2


@dataclass(frozen=True)
class Taught:
    labels: Labels
    left_empty: list[Label]
    unreadable: str | None = None
    """Why the last answer couldn't be read, if it couldn't."""


class Teacher:
    def __init__(
        self,
        postings: Sequence[Posting],
        fill: Collection[Label],
        categories: Sequence[str],
        options: Options,
    ) -> None:
        """`postings` are all of the file's, and give the examples, categories and companies."""
        language = detect_language([posting.body for posting in postings])
        self.tokenizer = Tokenizer(language)
        self._options = ResolvedOptions.of(options, [], self.tokenizer)
        self._board = BoardExamples(postings, categories, self.tokenizer)
        companies = frozenset(map(company_key, {row.company for row in postings if row.company}))
        self._guards = Guards(frozenset(), FormRules.general(), companies, language == "ja")
        can_fill = {"category": bool(self._board.categories), "hooks": language == "ja"}
        self.fill = [label for label in LABELS if label in fill and can_fill.get(label, True)]

    def lacking(self, posting: Posting) -> list[Label]:
        return [
            label
            for label in self.fill
            if not (posting.hooks if label == "hooks" else posting.teaches(label))
        ]

    def key(self, posting: Posting) -> str:
        """The same for rows that would be asked the same, wherever they are in the file."""
        asked = [posting.body, _known(posting), self.lacking(posting)]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:32]

    def question(self, posting: Posting) -> Question:
        nearest = self._board.nearest(posting)
        return Question(
            posting.body,
            _as_wanted(self.lacking(posting)),
            self._options.board_rules,
            _known(posting),
            shown(nearest),
            self._board.categories_for(nearest),
            _HEADLINES_ASKED,
        )

    async def label(self, posting: Posting, chat: Chat, journal: Journal) -> Taught:
        """Raises `LlmError` if the server fails. What it had answered is then in the journal."""
        question, key, lacking = self.question(posting), self.key(posting), self.lacking(posting)
        text = PostingText(posting.body, posting.body, posting.company, posting.phrase)
        labels: Labels = {}
        refused, unreadable = list[tuple[str, str]](), None
        for round_ in range(_ROUNDS):
            try:
                if round_ == len(journal.answers(key)):
                    await _ask(chat, question, refused, journal, key)
                answer, unreadable = read_answer(journal.answers(key)[round_]), None
            except LlmAnswerError as error:
                unreadable = str(error)
                continue
            refused = []
            # The phrase comes before the headline, which may then repeat it.
            for label in lacking:
                proposed = _proposed(answer, label, question.categories)
                faults = {v: self._fault(label, v, text, question, labels) for v in proposed}
                if passed := [value for value, fault in faults.items() if not fault]:
                    labels[label] = passed[: MAX_HOOKS if label == "hooks" else 1]
                else:
                    refused += faults.items() or [("", f"It had no {label}.")]
            if not (lacking := [label for label in lacking if label not in labels]):
                break
            question = replace(question, wanted=_as_wanted(lacking))
        return Taught(labels, lacking, unreadable)

    def _fault(
        self, label: Label, value: str, posting: PostingText, question: Question, passed: Labels
    ) -> str:
        """Empty if the value may be kept."""
        if label == "category":
            return "" if value in self._board.categories else "It isn't one of the categories."
        if label == "hooks":
            is_quoted = fold(value) in posting.facts.document.cased
            return "" if is_quoted else "It isn't copied exactly from the posting."
        if label == "phrase" and value in self._board.phrases:
            # A board's own job class needn't be in the posting's words.
            return self._problems(label, value, posting, title=value)
        title = " ".join(passed.get("phrase", [posting.phrase or ""]))
        if problems := self._problems(label, value, posting, title):
            return problems
        if label == "phrase":
            return "" if is_job_title(value, posting.facts.document) else "It isn't a job title."
        examples = [example["headline"] for example in question.examples if "headline" in example]
        free = self.tokenizer.split(title).keys
        return ungrounded(value, posting.facts.document, examples, free)

    def _problems(self, task: TextTask, value: str, posting: PostingText, title: str) -> str:
        keys, title_keys = (self.tokenizer.split(text).keys for text in (value, title))
        filter_ = Filter(task, self._guards)
        verdict = filter_.check_text(value, keys, posting, self._options, title_keys)
        return " ".join(problem.message for problem in review_of(verdict, posting).problems)


async def _ask(
    chat: Chat, question: Question, refused: Sequence[tuple[str, str]], journal: Journal, key: str
) -> None:
    """An answer that can't be read was paid for too, so it takes its place in the journal."""
    try:
        journal.add(key, await chat.ask(question.prompt(refused)))
    except LlmAnswerError:
        journal.add(key, "")
        raise


def _known(posting: Posting) -> Mapping[str, str | None]:
    return {
        "company": posting.company,
        "job_title": posting.phrase,
        "headline": posting.headline,
        "category": ", ".join(posting.categories),
    }


def _as_wanted(labels: Iterable[Label]) -> list[Wanted]:
    return ["headlines" if label == "headline" else label for label in labels]


def _proposed(answer: Answer, label: Label, categories: Sequence[str]) -> list[str]:
    if label == "category":
        # A server without schema support may change a label's case or width.
        same = [name for name in categories if label_key(name) == label_key(answer.category)]
        return same[:1] or [as_line(answer.category)]
    values = {"phrase": [answer.phrase], "headline": answer.headlines, "hooks": answer.hooks}[label]
    return list(filter(None, map(as_line, values[: max(MAX_HOOKS, _HEADLINES_ASKED)])))
