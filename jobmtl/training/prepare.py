"""Training rows to a lexicon, word vectors and examples. Held-out rows affect none of them."""

import math
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from jobmtl.artifacts.serialization import PreparedData
from jobmtl.config import Config, with_settings
from jobmtl.data.duplicates import duplicate_groups
from jobmtl.guards.companies import company_key
from jobmtl.guards.form import FormRules
from jobmtl.guards.free_words import TrainingOutput, free_words
from jobmtl.model.batch import CUE_LEVELS
from jobmtl.model.inputs import EncoderInput, Examples, Ragged, RaggedBuilder, Rows
from jobmtl.model.lexicon import Lexicon, OutputWords
from jobmtl.model.network import Network, Sizes
from jobmtl.schema import Head, Posting, TextTask
from jobmtl.signals.salience import FOLDS, Salience, SalienceExample, fit_salience
from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.hashing import Shape
from jobmtl.text.subwords import SubwordSplit
from jobmtl.text.tokenizer import TokenizedTexts
from jobmtl.text.vectors import WordVectors, word_vectors
from jobmtl.text.vocabulary import END, Vocabulary
from jobmtl.text.words import Words
from jobmtl.training.corpus import Corpus, TrainingText, matches
from jobmtl.training.hub import pretrained_weights
from jobmtl.training.supported import headlines_to_skip
from jobmtl.training.unlabelled import append_text, body_counts, common_words

_SHORTLIST_MIN_COUNT = 2
# An English word is a name if fewer than this share of the bodies that have it use lower case.
_LOWER_CASE_SHARE = 0.02
# A board's spelling conventions are plain from this many outputs.
_MAX_STYLE_ROWS = 30_000


@dataclass(frozen=True)
class Prepared:
    """All that a worker needs in order to train."""

    config: Config
    """With the language and the embedding size that preparation found."""
    lexicon: Lexicon
    salience: Salience | None
    vectors: WordVectors
    examples: Examples
    valid: list[Posting]
    valid_bodies: TokenizedTexts
    pretrained: dict[str, NDArray[np.float32]]
    """The weights to start from, so that no worker needs the hub or a shared disk."""
    model_labelled: dict[Head, Rows]
    """The training rows marked for each task. Marks shape no prepared data, so aren't cached."""

    @classmethod
    def of(cls, corpus: Corpus, data: PreparedData) -> Self:
        lexicon, name = data.lexicon, corpus.config.pretrained.model
        found = {"text.language": lexicon.language, "vectors.size": data.vectors.matrix.shape[1]}
        return cls(
            with_settings(corpus.config, found),
            *data,
            corpus.splits.valid,
            corpus.valid.completed(),
            pretrained_weights(name, lexicon.backbone) if name and lexicon.backbone else {},
            {
                task: np.flatnonzero([task in row.model_labelled for row in corpus.splits.train])
                for task in lexicon.tasks
            },
        )

    @property
    def data(self) -> PreparedData:
        return PreparedData(self.lexicon, self.salience, self.vectors, self.examples)

    def new_network(self, config: Config) -> Network:
        """With its initial weights. `config` may differ in the settings that a search varies."""
        torch.manual_seed(config.train.seed)
        network = Network(config, Sizes.of(self.lexicon))
        network.init_from(torch.tensor(self.vectors.matrix), self.pretrained)
        return network


class _Inputs(NamedTuple):
    """The fields of every training row's `EncoderInput`."""

    positions: Ragged
    cues: Ragged
    subwords: tuple[Ragged, ...]

    def words(self, text: TrainingText, row: int) -> NDArray[np.int32]:
        """The numbers of the words that the network reads."""
        return text.bodies.numbers(row).take(self.positions[row])


def prepare(corpus: Corpus) -> Prepared:
    text = TrainingText.of(corpus)
    salience, salience_by_row = _fit_salience(corpus, text)
    inputs = _encoder_inputs(corpus, text, salience_by_row)
    lexicon = _lexicon(corpus, text, inputs)
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as scratch:
        text.write(words := Path(scratch, "words.txt"))
        append_text(corpus.unlabelled, words)
        vectors = word_vectors(corpus.config.vectors, lexicon.vocabulary, words)
    examples = _examples(corpus, text, inputs, lexicon)
    return Prepared.of(corpus, PreparedData(lexicon, salience, vectors, examples))


def _fit_salience(
    corpus: Corpus, text: TrainingText
) -> tuple[Salience | None, Sequence[Salience | None]]:
    """The model's salience, and for each row one that saw neither it nor its near-duplicates."""
    train = corpus.splits.train
    if not (corpus.config.text.passages and text.targets):
        return None, [None] * len(train)
    targets = text.targets.values()

    def example(row: int) -> SalienceExample:
        body, answers = text.body(row), [piece for rows in targets for piece in rows[row].pieces]
        return body, matches(answers, body.hashes).any(axis=0) & (body.shapes > Shape.FUNCTION_WORD)

    folds = duplicate_groups(corpus.splits.sketches.of(train)) % FOLDS
    has_answer = np.any([[bool(target.pieces) for target in rows] for rows in targets], axis=0)
    salience, by_fold = fit_salience(example, folds, np.flatnonzero(has_answer))
    return salience, [by_fold[fold] for fold in folds]


def _encoder_inputs(
    corpus: Corpus, text: TrainingText, saliences: Sequence[Salience | None]
) -> _Inputs:
    backbone, max_words = corpus.backbone, corpus.config.text.body_words
    longest = max(len(text.bodies.numbers(row)) for row in range(len(saliences)))
    positions, cues = RaggedBuilder(longest), RaggedBuilder(math.prod(CUE_LEVELS))
    subwords = [RaggedBuilder() for _ in SubwordSplit._fields] if backbone else []
    for row, salience in enumerate(saliences):
        split = partial(backbone.split, corpus.train[row]) if backbone else None
        chosen = EncoderInput.of(text.body(row), salience, max_words, split)
        positions.append(chosen.positions)
        cues.append(chosen.cues)
        for builder, values in zip(subwords, chosen.subwords or (), strict=True):
            builder.append(values)
    return _Inputs(positions.build(), cues.build(), tuple(b.build() for b in subwords))


def _lexicon(corpus: Corpus, text: TrainingText, inputs: _Inputs) -> Lexicon:
    train, config = corpus.splits.train, corpus.config.text
    counts = np.zeros(len(text.keys), dtype=np.int64)
    for row in range(len(train)):
        np.add.at(counts, inputs.words(text, row), 1)
    spellings = Counter({text.bodies.spellings[n]: int(counts[n]) for n in counts.nonzero()[0]})
    target_counts = {}
    for task, rows in text.targets.items():
        spellings.update(piece for target in rows for piece in target.pieces)
        target_counts[task] = Counter(key for target in rows for key in dict.fromkeys(target.keys))
    # A word that a decoder should generate needs an id, however rare it is in bodies.
    generated = [
        key
        for key, count in sum(target_counts.values(), Counter[str]()).most_common()
        if count >= config.output_min_count > 0
    ]
    vocabulary = Vocabulary.build(spellings, config.vocabulary_size, first=generated)
    # Training never reads these words, so without a vector they would be worse than unknown.
    if corpus.config.vectors.path or corpus.config.vectors.epochs != 0:
        vocabulary = vocabulary.extended(common_words(corpus.unlabelled), config.vocabulary_size)
    lower_case = _lower_case_words(text) if corpus.tokenizer.language == "en" else set()
    return Lexicon(
        language=corpus.tokenizer.language,
        words=vocabulary.spellings,
        labels=sorted({label for posting in train for label in posting.categories}),
        outputs={
            task: _output_words(task, corpus, text, target_counts[task], vocabulary, lower_case)
            for task in text.targets
        },
        companies=frozenset(map(company_key, {row.company for row in train if row.company})),
        multi_label=any(len(posting.categories) > 1 for posting in train),
        backbone=corpus.backbone,
    )


def _output_words(
    task: TextTask,
    corpus: Corpus,
    text: TrainingText,
    counts: Counter[str],
    vocabulary: Vocabulary,
    lower_case: set[str],
) -> OutputWords:
    """What one decoder may generate, and its style. `counts` is of targets with each word."""
    train, targets, ids = corpus.splits.train, text.targets[task], vocabulary.ids
    rows = [row for row, target in enumerate(targets) if target.pieces]
    uses = [TrainingOutput(targets[n].keys, targets[n].not_in_body, train[n].company) for n in rows]
    examples = []
    for row in rows[:: math.ceil(len(rows) / _MAX_STYLE_ROWS)]:
        answer = train[row].answer(task) or ""
        examples.append(Words(answer, corpus.tokenizer.fold(answer), list(targets[row].pieces)))
    ranked = sorted(ids, key=counts.__getitem__, reverse=True)
    return OutputWords(
        ids=[ids[key] for key in ranked if counts[key] >= corpus.config.text.output_min_count],
        shortlist=sum(counts[key] >= _SHORTLIST_MIN_COUNT for key in ranked),
        free=frozenset(free_words(uses, task, corpus.tokenizer.language, lower_case)),
        style=Detokenizer.learn(examples, keep=ids),
        form=FormRules.learn([use.keys for use in uses], sum(target.chars for target in targets)),
    )


def _lower_case_words(text: TrainingText) -> set[str]:
    spellings, counts = text.bodies.spellings, body_counts(text.bodies)
    every, lower = Counter[str](), Counter[str]()
    for spelling, key, count in zip(spellings, text.keys, counts.tolist(), strict=True):
        every[key] += count
        lower[key] += count if spelling.islower() else 0
    return {key for key, count in every.items() if lower[key] > _LOWER_CASE_SHARE * count}


def _examples(corpus: Corpus, text: TrainingText, inputs: _Inputs, lexicon: Lexicon) -> Examples:
    config, encode = corpus.config.text, lexicon.vocabulary.encode
    words = RaggedBuilder(len(lexicon.vocabulary) + config.body_words)
    targets: dict[Head, RaggedBuilder] = {task: RaggedBuilder() for task in lexicon.tasks}
    labels = {label: number for number, label in enumerate(lexicon.labels)}
    skipped: dict[TextTask, set[int]] = {task: set() for task in text.targets}
    if config.supported_headlines and "headline" in lexicon.outputs:
        skipped["headline"] = headlines_to_skip(corpus, text, lexicon.outputs["headline"].free)
    for row, posting in enumerate(corpus.splits.train):
        source = text.keys[inputs.words(text, row)].tolist()
        words.append(encode(source, source))
        if labels:
            targets["category"].append([labels[label] for label in posting.categories])
        for task, rows in text.targets.items():
            keys = () if row in skipped[task] else rows[row].keys
            ids = [*encode(keys, source), END] if keys else []
            targets[task].append(ids[: config.max_words(task) + 1])
    built = {head: builder.build() for head, builder in targets.items()}
    return Examples(words.build(), inputs.cues, built, inputs.subwords)
