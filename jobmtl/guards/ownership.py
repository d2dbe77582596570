"""In a posting that offers several jobs, which of them each statement belongs to."""

import re
from collections.abc import Set
from functools import cache

from jobmtl.guards.jobs import OfferedJobs, jobs_in
from jobmtl.guards.mentions import Mention, grammar_of
from jobmtl.guards.quantities import Quantity, quantities_in
from jobmtl.guards.sentences import LIST_NUMBER, Document, Sentence, Span
from jobmtl.guards.wording import any_of, wording
from jobmtl.text.caching import cached_property

JobNumbers = frozenset[int]
"""Positions in a posting's list of distinct jobs."""

_FOR_ALL_JOBS = any_of(r"""
    共通 どちら いずれも 両[職方] 全職種 とも[に:] \b(both|either|everyone)\b
    \b(all|every)_(role|job|post|position|staff|employee|of)
""")
_RESPECTIVELY = re.compile("それぞれ|順に|respectively")
_MARKER = re.compile(rf"{LIST_NUMBER}|前者|後者|\bformer\b|\blatter\b")
# Between a statement and the job that follows it: 正社員「の」経理, 出る「のは」運転士.
_LEADS_TO_JOB = re.compile(r"\w{0,4}の| ?|.*のは")
_BETWEEN_JOBS = re.compile(r"[と・、や/]?| (?:and|or) (?:an? )?")
_AFTER_A_SUBJECT = re.compile(r"[はがを:】(|]|には|\.\.\.")
_MAX_SECTION_SENTENCES = 12


class Ownership:
    def __init__(self, posting: Document, jobs: OfferedJobs) -> None:
        self._posting, self._sections = posting, jobs.sections
        self._references = cache(self._find_references)
        self._names = [*jobs.vacancies, *jobs.sections]
        named = dict.fromkeys(filter(None, map(_words_of, self._names)))
        # エンジニア is no second job beside iOSエンジニア.
        self._jobs = [words for words in named if not any(words < other for other in named)]

    def closest(self, words: Set[str]) -> JobNumbers:
        """Which of several jobs some words name best. Empty if there is only one, or none fits."""
        if len(self._jobs) < 2:
            return frozenset()
        overlaps = [len(words & job) + (job <= words) for job in self._jobs]
        best = (n for n, overlap in enumerate(overlaps) if overlap == max(overlaps) > 0)
        return frozenset([*best, *(n for n, job in enumerate(self._jobs) if job <= words)])

    def owners(self, statement: Mention) -> JobNumbers:
        """The jobs that it is said of. Empty if it holds for them all."""
        if _FOR_ALL_JOBS.search(f"{statement.sentence.labels} {statement.before}"[-24:]):
            return frozenset()
        if isinstance(statement, Quantity) and _RESPECTIVELY.search(statement.sentence.text):
            amounts = [q.words for q in quantities_in(statement.sentence) if q.is_money]
            if statement.words in amounts and len(amounts) == len(self._jobs):
                return frozenset([amounts.index(statement.words)])
        return self._in_sentence(statement) or self._of_section(statement.sentence)

    def _in_sentence(self, statement: Mention) -> JobNumbers:
        """The job that it leads to, or else the last one or list named before it."""
        text, owners, previous_end = statement.sentence.text, frozenset[int](), None
        for start, end, jobs in self._references(statement.sentence):
            if end > statement.start:
                between = text[statement.end : max(start, statement.end)]
                # English may name the job last: "A cottage goes with the Gamekeeper post".
                is_led_to = not owners and not statement.sentence.is_japanese and "with" in between
                return jobs if is_led_to or _LEADS_TO_JOB.fullmatch(between) else owners
            is_listed = previous_end is not None and _BETWEEN_JOBS.fullmatch(
                text[previous_end:start]
            )
            owners, previous_end = owners | jobs if is_listed else jobs, end
        return owners

    def _find_references(self, sentence: Sentence) -> list[tuple[int, int, JobNumbers]]:
        """Where the sentence names one of the jobs, in order: by name, by ① or as 前者."""
        markers = (m for m in _MARKER.finditer(sentence.text) if m[0] in self._markers)
        found = [(marker.start(), marker.end(), self._markers[marker[0]]) for marker in markers]
        job_starts = {job.name.words.start for job in jobs_in(sentence)}
        for words in grammar_of(sentence).compounds(sentence):
            name = Span(sentence, words)
            is_subject = _AFTER_A_SUBJECT.match(name.after) or not name.before.strip()
            if (is_subject or words.start in job_starts) and (
                jobs := self.closest(_words_of(name))
            ):
                found.append((name.start, name.end, jobs))
        return sorted(found, key=lambda reference: reference[0])

    def _of_section(self, sentence: Sentence) -> JobNumbers:
        """A statement follows its job until the next job, or a line that is plainly for all."""
        if sentence.number in self._openers:
            return frozenset()
        lines = 0
        for number in range(sentence.number, max(sentence.number - _MAX_SECTION_SENTENCES, 0), -1):
            current = self._posting[number]
            if _FOR_ALL_JOBS.search(current.text[:16]):
                break
            lines += current.starts_line
            if jobs := self._openers.get(number - 1):
                is_past_the_last = number - 1 == max(self._openers) and lines > self._last_lines
                return frozenset() if is_past_the_last else jobs
        return frozenset()

    @cached_property
    def _openers(self) -> dict[int, JobNumbers]:
        """The sentences that begin one job's section, under their numbers."""
        jobs: dict[int, JobNumbers] = {}
        for name in self._sections:
            number = name.sentence.number
            jobs[number] = jobs.get(number, frozenset()) | self.closest(_words_of(name))
        single = {number: found for number, found in jobs.items() if len(found) == 1}
        return single if len(set(single.values())) > 1 else {}

    @cached_property
    def _last_lines(self) -> int:
        """How many lines the last section has after its first, judging by the one before."""
        first, last = sorted(self._openers)[-2:]
        lines = sum(self._posting[number].starts_line for number in range(first + 1, last))
        return lines + (lines > 1)

    @cached_property
    def _markers(self) -> dict[str, JobNumbers]:
        first, last = frozenset([0]), frozenset([len(self._jobs) - 1])
        markers = {"前者": first, "former": first, "後者": last, "latter": last}
        for name in reversed(self._names):
            for marker in _MARKER.findall(name.before)[-1:]:
                markers[marker] = self.closest(_words_of(name))
        return markers


def _words_of(name: Span) -> frozenset[str]:
    stock = wording().stock
    nouns = (token for token in name.tokens if token.pos == "noun" and not token.is_number)
    return frozenset(token.name for token in nouns if token.term or not token.is_in(stock))
