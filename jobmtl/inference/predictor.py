"""Text in, predictions out: what `jobmtl.load` returns, and what validation and serving call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self, TypeVar, Unpack, cast

import numpy as np
import torch
from torch import Tensor

from jobmtl.config import Config
from jobmtl.config.llm import llm_settings
from jobmtl.errors import DataError, SettingsError
from jobmtl.inference.candidates import Candidate, CandidatePool, Title
from jobmtl.inference.decoding import BatchSearch, PackedDecoder
from jobmtl.inference.drafts import PendingDraft, ranked_drafts, with_drafts
from jobmtl.inference.features import (
    PRIOR_CATEGORY_WEIGHTS,
    CategoryFeatures,
    Floats,
    RerankFeatures,
    body_features,
    extract_features,
)
from jobmtl.inference.filter import Filter, Guards
from jobmtl.inference.generate import GENERATORS, Generator, generate, generate_alternatives
from jobmtl.inference.posting import PostingText
from jobmtl.inference.request import FirstSearch, Request, ResolvedOptions
from jobmtl.inference.rerank import Calibration, Choice, Reranker
from jobmtl.inference.review import review_of, support_of
from jobmtl.inference.vocabulary import ExtendedVocabulary
from jobmtl.model.batch import NO_LABEL
from jobmtl.model.decoder import Decoder
from jobmtl.model.encoder import EncoderOutput
from jobmtl.model.heads import Classifier
from jobmtl.model.inputs import Examples, Ragged, ragged_subwords
from jobmtl.model.lexicon import Lexicon
from jobmtl.model.network import Network
from jobmtl.model.runtime import one_thread_unless_dedicated
from jobmtl.schema import (
    CategoryProbability,
    Options,
    Prediction,
    Review,
    ReviewOptions,
    TextTask,
    checked_headline,
    checked_options,
    checked_review_options,
    refuse_single_text,
)
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.signals.retriever import Retrieved
from jobmtl.signals.salience import Salience
from jobmtl.spans.composer import Composer
from jobmtl.text.cleaning import clean_body, visible_text
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.text.words import Words

BATCH_SIZE = 32
# Postings are sorted by length within a window, which saves padding and bounds memory.
WINDOW = 8 * BATCH_SIZE
_CATEGORIES_SHOWN = 5

Item = TypeVar("Item")
Outcome = Prediction | DataError
LocalOutcome = Outcome | PendingDraft
SearchCache = dict[str, FirstSearch]
"""Under each body. Lets rows that are predicted twice, by one network, be searched once."""


@dataclass(frozen=True)
class EncodedBatch:
    """What is known of some postings before any text is generated."""

    requests: Sequence[Request]
    encoded: EncoderOutput
    retrieved: list[Retrieved | None]
    categories: list[CategoryFeatures[Floats]]
    labels_B: Tensor
    """The category that the decoders write for: the caller's, or a first guess from the body."""
    composers: list[Composer | None]


class Predictor:
    """Safe to call from threads: a call changes nothing that another reads."""

    def __init__(
        self,
        network: Network,
        lexicon: Lexicon,
        config: Config,
        salience: Salience | None,
        auxiliary: AuxiliaryModels | None = None,
        calibration: Calibration | None = None,
        name: str | None = None,
        generators: Sequence[Generator] = GENERATORS,
    ) -> None:
        """Validation during training has no `auxiliary` models and no `calibration` yet."""
        self.network = network.eval()
        self.lexicon = lexicon
        self.config = config
        self.salience = salience
        self.auxiliary = auxiliary
        self.calibration = calibration or Calibration.unfitted(lexicon)
        self.name = name
        self.generators = generators
        self.tokenizer = Tokenizer(lexicon.language, config.text.dictionary)
        self._decoders = {
            task: PackedDecoder.of(task, cast(Decoder, network.heads[task]), lexicon, config)
            for task in lexicon.outputs
        }

    def with_calibration(self, calibration: Calibration) -> Self:
        """A copy, which shares the network and its packed weights."""
        calibrated = copy(self)
        calibrated.calibration = calibration
        return calibrated

    def predict(self, body: str, **options: Unpack[Options]) -> Prediction:
        """Raises `DataError` for a wrong option, and for a body that is empty or too long."""
        (outcome,) = self.predict_each([(body, options)])
        if isinstance(outcome, DataError):
            raise outcome
        return outcome

    def predict_many(self, bodies: Iterable[str], **options: Unpack[Options]) -> list[Prediction]:
        """One result for each body, in order. A body that can't be read gets only `error`."""
        return list(self.stream(bodies, **options))

    def stream(self, bodies: Iterable[str], **options: Unpack[Options]) -> Iterator[Prediction]:
        """As `predict_many`, but holds only a few hundred postings at a time."""
        refuse_single_text(bodies)
        resolved = self.resolve(options)
        requests = (self._read(body, resolved) for body in bodies)
        return map(self.as_prediction, _drafted(self._predict(requests)))

    def review(self, body: str, headline: str, **options: Unpack[ReviewOptions]) -> Review:
        """Runs the filter on anyone's headline. The guards apply even with `decode.guards` off."""
        resolved = self.resolve(checked_review_options(options))
        posting = PostingText(body, clean_body(body), resolved.company)
        text = checked_headline(" ".join(visible_text(checked_headline(headline)).splitlines()))
        filter_ = Filter("headline", Guards.of(self.lexicon, "headline"))
        keys = self.tokenizer.split(text).keys
        verdict = filter_.check_text(text, keys, posting, resolved, self._job_classes(keys))
        return review_of(verdict, posting)

    def predict_each(self, rows: Iterable[tuple[str, Mapping[str, object]]]) -> Iterator[Outcome]:
        """Each body has its own options. A wrong body or option fails only its own row."""
        return _drafted(self.predict_locally(rows))

    def predict_locally(
        self, rows: Iterable[tuple[str, Mapping[str, object]]]
    ) -> Iterator[LocalOutcome]:
        """`predict_each`, but the rows with `llm` are left for the caller's own `Drafter`."""
        resolved: dict[str, ResolvedOptions] = {}

        def read(body: str, options: Mapping[str, object]) -> Request | DataError:
            try:
                if (key := repr(options)) not in resolved:
                    resolved[key] = self.resolve(options)
            except DataError as error:
                return error
            return self._read(body, resolved[key])

        return self._predict(read(body, options) for body, options in rows)

    def predict_tokenized(
        self, bodies: Iterable[Words], cache: SearchCache | None = None
    ) -> list[Prediction]:
        """For a run's held-out rows, which are already cleaned and tokenized."""
        outcomes = _drafted(self._predict(self._requests(bodies, cache)))
        return list(map(self.as_prediction, outcomes))

    def features(self, bodies: Iterable[Words], cache: SearchCache) -> Iterator[RerankFeatures]:
        """What the reranker would be given for each body. Calibration fits its weights to these."""
        for requests in _chunks(self._requests(bodies, cache), BATCH_SIZE):
            batch = self._encode(requests)
            searches = self._generate(batch)
            yield from (self._features(batch, searches, row) for row in range(len(requests)))

    def resolve(self, options: Mapping[str, object]) -> ResolvedOptions:
        """Raises `DataError` for options that are wrong, or that this model can't follow."""
        resolved = ResolvedOptions.of(checked_options(options), self.lexicon.labels, self.tokenizer)
        if resolved.llm:
            if "headline" not in self.lexicon.outputs:
                raise DataError("llm: This model writes no headlines. Leave the option out.", "llm")
            try:
                llm_settings()
            except SettingsError as error:
                raise DataError(f"llm: {error}", "llm") from None
        return resolved

    def as_prediction(self, outcome: Prediction | Exception) -> Prediction:
        if isinstance(outcome, Exception):
            return Prediction(model=self.name, error=str(outcome))
        return outcome

    @property
    def _reranker(self) -> Reranker:
        return Reranker(self.calibration, self.config.decode.joint)

    def _job_classes(self, keys: Sequence[str]) -> list[str]:
        """The words that a phrase could have brought into a headline, were it predicted here."""
        phrases = self.lexicon.outputs.get("phrase")
        # Nearly any English word is free in a phrase, and its job nouns are free in headlines.
        is_japanese = self.lexicon.language == "ja"
        return [key for key in keys if key in phrases.free] if phrases and is_japanese else []

    def _predict(self, requests: Iterable[Request | DataError]) -> Iterator[LocalOutcome]:
        for window in _chunks(requests, WINDOW):
            outcomes: dict[int, LocalOutcome] = {
                row: error for row, error in enumerate(window) if isinstance(error, DataError)
            }
            valid = {row: item for row, item in enumerate(window) if isinstance(item, Request)}
            by_length = sorted(valid, key=lambda row: len(valid[row].encoder_input.positions))
            for rows in _chunks(by_length, BATCH_SIZE):
                # Only a pretrained model's products are large enough to gain from more threads.
                with nullcontext() if self.lexicon.backbone else one_thread_unless_dedicated():
                    batch = self._predict_batch([valid[row] for row in rows])
                outcomes.update(zip(rows, batch, strict=True))
            yield from (outcomes[row] for row in range(len(window)))

    @torch.inference_mode()
    def _predict_batch(self, requests: Sequence[Request]) -> list[LocalOutcome]:
        batch = self._encode(requests)

        # Generate and filter: each proposal is checked as it enters its posting's pool.
        searches = self._generate(batch)
        errors = {row: e for row in range(len(requests)) if (e := _nothing_accepted(searches, row))}

        # Rerank.
        features = {
            row: self._features(batch, searches, row)
            for row in range(len(requests))
            if row not in errors
        }
        choices = {
            row: self._reranker.rerank(f, requests[row].options) for row, f in features.items()
        }
        alternatives = self._alternatives(batch, searches, choices)

        def outcome(row: int, request: Request) -> LocalOutcome:
            if not request.options.llm:
                return self._prediction(request, choices[row], alternatives.get(row))
            pool = searches["headline"].pools[row]
            return self._pending_draft(pool, features[row], choices[row], alternatives.get(row))

        return [errors.get(row) or outcome(row, request) for row, request in enumerate(requests)]

    def _pending_draft(
        self,
        pool: CandidatePool,
        features: RerankFeatures,
        local: Choice,
        alternatives: list[Candidate] | None,
    ) -> PendingDraft:
        """The rest needs no network, so waiting for drafts needn't hold up the model."""
        request, reranker = pool.request, self._reranker

        def rerank(drafts: list[Candidate]) -> Prediction:
            drafted = with_drafts(features, drafts, pool.contains_phrase, self.auxiliary)
            choice = reranker.rerank(drafted, request.options)
            headlines = [*drafts, *(alternatives or ())]
            nbest = ranked_drafts(headlines, len(self.lexicon.labels), self.auxiliary)
            others = reranker.alternatives(nbest, choice, request.options)
            return self._prediction(request, choice, others)

        # As in `review`, the guards apply even with `decode.guards` off.
        guards = Guards.of(self.lexicon, "headline")
        return PendingDraft(
            self._prediction(request, local, alternatives),
            pool.emptied(Filter("headline", guards)),
            rerank,
        )

    def _read(self, body: str, options: ResolvedOptions) -> Request | DataError:
        try:
            words = self.tokenizer.split(options.prefix + clean_body(body))
        except DataError as error:
            return error
        return self._request(body, words, options)

    def _requests(self, bodies: Iterable[Words], cache: SearchCache | None) -> Iterator[Request]:
        options = self.resolve({})
        for words in bodies:
            first_search = {} if cache is None else cache.setdefault(words.text, {})
            yield replace(self._request(words.text, words, options), first_search=first_search)

    def _request(self, body: str, words: Words, options: ResolvedOptions) -> Request:
        max_words = self.config.text.body_words
        return Request.of(body, words, options, self.lexicon, self.salience, max_words)

    @torch.inference_mode()
    def _encode(self, requests: Sequence[Request]) -> EncodedBatch:
        encode, device = self.lexicon.vocabulary.encode, self.network.device
        examples = Examples(
            words=Ragged.of(encode(r.source_keys, r.source_keys) for r in requests),
            cues=Ragged.of(r.encoder_input.cues for r in requests),
            targets={},
            subwords=ragged_subwords([r.encoder_input.subwords for r in requests]),
        )
        encoded = self.network.encoder(examples.batch(np.arange(len(requests))).to(device))
        logits_BC = np.zeros((len(requests), 0), dtype=np.float32)
        if self.lexicon.labels:
            classifier = cast(Classifier, self.network.heads["category"])
            logits_BC = classifier.logits(encoded).cpu().numpy()

        retrieved, categories, labels = [], [], []
        for request, logits in zip(requests, logits_BC, strict=True):
            auxiliary, label = self.auxiliary, request.options.label
            retrieved.append(
                auxiliary.retriever.retrieve(request.tokens, label) if auxiliary else None
            )
            categories.append(body_features(logits, retrieved[-1], auxiliary))
            labels.append(_first_guess(categories[-1]) if label is None else label)
        spans = self.auxiliary.spans if self.auxiliary else None
        composers = [spans.composer(r.posting.cleaned) if spans else None for r in requests]
        labels_B = torch.tensor(labels, device=device)
        return EncodedBatch(requests, encoded, retrieved, categories, labels_B, composers)

    @torch.inference_mode()
    def _generate(self, batch: EncodedBatch) -> dict[TextTask, BatchSearch]:
        """Phrases come first, so that headlines can contain them."""
        searches: dict[TextTask, BatchSearch] = {}
        for task, decoder in self._decoders.items():
            fluency = self.auxiliary.fluency[task] if self.auxiliary else None
            filter_ = Filter(task, decoder.guards, fluency, task in self.calibration.strict_fluency)
            pools = [
                CandidatePool(
                    request,
                    filter_,
                    ExtendedVocabulary(decoder.vocabulary, request),
                    self.tokenizer,
                    decoder.max_words,
                    neighbours=retrieved.neighbours[task] if retrieved else (),
                    templates=self.auxiliary.templates if self.auxiliary else (),
                    phrases=self._phrases(batch, searches, row) if task == "headline" else (),
                    contains_phrase=self.calibration.headlines_contain_phrase,
                    composer=batch.composers[row],
                )
                for row, (request, retrieved) in enumerate(
                    zip(batch.requests, batch.retrieved, strict=True)
                )
            ]
            searches[task] = BatchSearch(decoder, batch.encoded, batch.labels_B, pools)
            generate(searches[task], self.generators)
        return searches

    def _phrases(
        self, batch: EncodedBatch, searches: Mapping[TextTask, BatchSearch], row: int
    ) -> list[Title]:
        """The caller's fixed phrase if there is one, then the generated ones, likeliest first."""
        options = batch.requests[row].options
        phrases = searches["phrase"].pools[row].clean if "phrase" in searches else []
        if phrases and batch.composers[row] and not options.phrase:
            # The decoder's likelihood alone would put the title ranker's phrases last.
            nbest = self._features(batch, searches, row).outputs["phrase"]
            ranked = self._reranker.ranked("phrase", nbest, options)
            phrases = [candidate for candidate in ranked if candidate.verdict.is_clean]
        else:
            phrases = sorted(phrases, key=lambda candidate: -candidate.log_prob_per_word)
        fixed = [Title(options.phrase, options.phrase_keys)] if options.phrase else []
        return fixed + [Title(candidate.text, candidate.keys) for candidate in phrases]

    def _features(
        self, batch: EncodedBatch, searches: Mapping[TextTask, BatchSearch], row: int
    ) -> RerankFeatures:
        candidates = {
            p.task: list(p.accepted) for p in _pools_to_rerank(searches, row) if p.accepted
        }
        request, categories = batch.requests[row], batch.categories[row]
        return extract_features(
            request,
            candidates,
            categories,
            batch.retrieved[row],
            self.auxiliary,
            batch.composers[row],
        )

    def _alternatives(
        self,
        batch: EncodedBatch,
        searches: Mapping[TextTask, BatchSearch],
        choices: Mapping[int, Choice],
    ) -> dict[int, list[Candidate]]:
        """For the rows that asked for several headlines. The chosen one is never replaced."""
        if (search := searches.get("headline")) is None:
            return {}
        rows = {search.pools[r]: r for r in choices if batch.requests[r].options.candidates > 1}

        def select(pool: CandidatePool) -> list[Candidate]:
            headlines = self._features(batch, searches, rows[pool]).outputs["headline"]
            return self._reranker.alternatives(headlines, choices[rows[pool]], pool.request.options)

        found = generate_alternatives(search, list(rows), select)
        return {rows[pool]: headlines for pool, headlines in found.items()}

    def _prediction(
        self, request: Request, choice: Choice, alternatives: list[Candidate] | None
    ) -> Prediction:
        names, label = self.lexicon.labels, choice.label
        texts = {task: candidate.text for task, candidate in choice.outputs.items()}
        headlines = [texts["headline"]] if "headline" in texts else []
        probabilities = [round(p, 4) for p in choice.probabilities.tolist()]
        likeliest = (-choice.probabilities).argsort(kind="stable")[:_CATEGORIES_SHOWN].tolist()
        findings = [f for candidate in choice.outputs.values() for f in candidate.verdict.findings]
        return Prediction(
            category=None if label is None else names[label],
            phrase=texts.get("phrase", request.options.phrase),
            headline=texts.get("headline"),
            candidates=[c.text for c in alternatives] if alternatives else headlines,
            quality=None if choice.quality is None else round(choice.quality, 3),
            source=choice.outputs["headline"].source if headlines else None,
            confidence=None if label is None else probabilities[label],
            categories=[
                CategoryProbability(label=names[n], probability=probabilities[n]) for n in likeliest
            ],
            labels=[names[number] for number in choice.labels],
            flags=[*choice.flags],
            passages=request.passages(),
            support=support_of(findings, request.posting),
            model=self.name,
        )


def _drafted(outcomes: Iterable[LocalOutcome]) -> Iterator[Outcome]:
    for window in _chunks(outcomes, WINDOW):
        if any(isinstance(outcome, PendingDraft) for outcome in window):
            # Its client takes a second to import.
            from jobmtl.inference.drafter import draft_in_this_process

            yield from draft_in_this_process(window)
        else:
            yield from cast(list[Outcome], window)


def _first_guess(categories: CategoryFeatures[Floats]) -> int:
    scores = np.array(PRIOR_CATEGORY_WEIGHTS) @ np.array(categories)
    return int(scores.argmax()) if scores.size else NO_LABEL


def _pools_to_rerank(searches: Mapping[TextTask, BatchSearch], row: int) -> list[CandidatePool]:
    """A row's pools for the outputs that the caller didn't fix."""
    pools = [search.pools[row] for search in searches.values()]
    return [pool for pool in pools if pool.task != "phrase" or not pool.request.options.phrase]


def _nothing_accepted(searches: Mapping[TextTask, BatchSearch], row: int) -> DataError | None:
    for pool in _pools_to_rerank(searches, row):
        if not pool.accepted:
            return DataError(
                f"No {pool.task} can be made from this posting within the options. "
                "Give more text, raise max_chars or avoid fewer.",
                "max_chars",
            )
    return None


def _chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
