"""Asks for one row's missing labels, and keeps those that pass the guards."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from jobmtl.config.llm import LlmSettings
from jobmtl.data.labels import label_key
from jobmtl.errors import LlmAnswerError, LlmRequestError
from jobmtl.guards.companies import company_key
from jobmtl.guards.form import FormRules
from jobmtl.guards.sentences import fold
from jobmtl.inference.filter import Filter, Guards
from jobmtl.inference.posting import PostingText
from jobmtl.inference.request import ResolvedOptions
from jobmtl.inference.review import review_of
from jobmtl.labelling.examples import BoardExamples, shown
from jobmtl.labelling.journal import Journal, Paid
from jobmtl.llm.chat import Chat
from jobmtl.llm.grounding import as_line, is_job_title, ungrounded
from jobmtl.llm.prompt import MAX_HOOKS, Answer, Question, Wanted, read_answer
from jobmtl.schema import LABELS, TEXT_TASKS, Label, Options, Posting, TextTask
from jobmtl.text.tokenizer import Tokenizer, detect_language

Labels = dict[Label, list[str]]

# A label that fails is asked for once more, with the reason.
_ROUNDS = 2
_HEADLINES_ASKED = 2
# Wider than the prompt asks for, since models count characters badly.
_HOOK_CHARS = range(5, 41)


@dataclass
class Taught:
    """How far one row has got."""

    lacking: list[Label]
    labels: Labels = field(default_factory=dict)
    refused: list[tuple[str, str]] = field(default_factory=list)
    """What failed in the last answer, each with the reason."""
    unreadable: str | None = None
    """Why the last answer couldn't be read, if it couldn't."""

    @property
    def is_useless(self) -> bool:
        """Any model can pick a category or copy a span, so those don't count beside a text."""
        asked_for_text = not {*self.lacking, *self.labels}.isdisjoint(TEXT_TASKS)
        return self.labels.keys().isdisjoint(TEXT_TASKS) if asked_for_text else not self.labels


class Teacher:
    def __init__(
        self,
        postings: Sequence[Posting],
        fill: Collection[Label],
        categories: Sequence[str],
        options: Options,
        llm: LlmSettings,
    ) -> None:
        """`postings` are all of the file's, and give the examples, categories and companies."""
        language = detect_language([posting.body for posting in postings])
        self.tokenizer = Tokenizer(language)
        self._options = ResolvedOptions.of(options, [], self.tokenizer)
        self._board = BoardExamples(postings, categories, self.tokenizer)
        companies = frozenset(map(company_key, {row.company for row in postings if row.company}))
        self._guards = Guards(frozenset(), FormRules.general(), companies, language == "ja")
        self._setup = _digest([llm.model, llm.answer_tokens, options, categories])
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
        return _digest([posting.body, _known(posting), self.lacking(posting)])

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
        question, key = self.question(posting), self.key(posting)
        text = PostingText(posting.body, posting.body, posting.company, posting.phrase)
        taught = Taught(self.lacking(posting))
        for answer in journal.answers(key):
            self._take(answer, text, question, taught)
        # With another model or other options, a row that failed gets its rounds again.
        rounds_used = sum(answer.setup == self._setup for answer in journal.answers(key))
        for _ in range(rounds_used, _ROUNDS):
            if not taught.lacking:
                break
            prompt = replace(question, wanted=_as_wanted(taught.lacking)).prompt(taught.refused)
            try:
                answer = Paid(self._setup, await chat.ask(prompt))
            except LlmRequestError as error:
                # It wasn't paid for, so it stays out of the journal, and a resumed run tries again.
                return replace(taught, unreadable=str(error))
            except LlmAnswerError as error:
                answer = Paid(self._setup, error=str(error))
            journal.add(key, answer)
            self._take(answer, text, question, taught)
        return taught

    def _take(self, paid: Paid, posting: PostingText, question: Question, taught: Taught) -> None:
        """Moves each label that passes from `taught.lacking` to `taught.labels`."""
        try:
            answer = read_answer(paid.text)
        except LlmAnswerError as error:
            taught.unreadable = paid.error or str(error)
            return
        taught.refused, taught.unreadable = [], None
        # The phrase comes before the headline, which may then repeat it.
        for label in list(taught.lacking):
            proposed = _proposed(answer, label, question.categories)
            faults = {v: self._fault(label, v, posting, question, taught.labels) for v in proposed}
            if passed := [value for value, fault in faults.items() if not fault]:
                taught.labels[label] = passed if label == "hooks" else passed[:1]
                taught.lacking.remove(label)
            else:
                taught.refused += faults.items() or [("", f"It had no {label}.")]

    def _fault(
        self, label: Label, value: str, posting: PostingText, question: Question, passed: Labels
    ) -> str:
        """Empty if the value may be kept."""
        if label == "category":
            return "" if value in self._board.categories else "It isn't one of the categories."
        if label == "hooks":
            if len(value) not in _HOOK_CHARS:
                return "It is too short or too long."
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


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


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
    values = {
        "phrase": [answer.phrase],
        "headline": answer.headlines[:_HEADLINES_ASKED],
        "hooks": answer.hooks[:MAX_HOOKS],
    }
    return list(filter(None, map(as_line, values[label])))
