"""Training rows to a lexicon, word vectors and examples. No other row has a say in them."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from jobmtl.config import Config, with_settings
from jobmtl.config.tree import TextConfig
from jobmtl.data.duplicates import duplicate_groups, sketch
from jobmtl.guards.claims import company_key
from jobmtl.guards.form import FormRules
from jobmtl.guards.free_words import Use, free_words
from jobmtl.model.inputs import EncoderInput, Examples, Ragged, ragged_subwords
from jobmtl.model.lexicon import Lexicon, OutputWords
from jobmtl.model.network import Network, Sizes
from jobmtl.schema import Head, Posting, TextTask
from jobmtl.signals.salience import FOLDS, Salience, SalienceExample, fit_salience
from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.hashing import Shape
from jobmtl.text.subwords import Backbone
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.text.vectors import WordVectors, word_vectors
from jobmtl.text.vocabulary import END, Vocabulary
from jobmtl.training.corpus import Tokenized
from jobmtl.training.hub import open_backbone, pretrained_weights

_SHORTLIST_MIN_COUNT = 2
# A word that bodies write with a small letter less often than this is a name.
_LOWER_CASE_SHARE = 0.02


@dataclass(frozen=True)
class Prepared:
    """All that a worker needs in order to train."""

    config: Config
    lexicon: Lexicon
    salience: Salience | None
    vectors: WordVectors
    examples: Examples
    valid: list[Posting]
    pretrained: dict[str, NDArray[np.float32]]
    """The weights to start from, so that no worker needs the hub or a shared disk."""

    @classmethod
    def of(
        cls,
        config: Config,
        lexicon: Lexicon,
        salience: Salience | None,
        vectors: WordVectors,
        examples: Examples,
        valid: Sequence[Posting],
    ) -> "Prepared":
        """Fills what preparation found out into the settings."""
        found = {"text.language": lexicon.language, "vectors.size": vectors.matrix.shape[1]}
        weights = {}
        if config.pretrained.model and lexicon.backbone:
            weights = pretrained_weights(config.pretrained.model, lexicon.backbone)
        config = with_settings(config, found)
        return cls(config, lexicon, salience, vectors, examples, list(valid), weights)

    def new_network(self, config: Config) -> Network:
        """As training starts from it. `config` may differ in what a search can vary."""
        torch.manual_seed(config.train.seed)
        network = Network(config, Sizes.of(self.lexicon))
        network.start_from(torch.tensor(self.vectors.matrix), self.pretrained)
        return network


def prepare(train: Sequence[Posting], valid: Sequence[Posting], config: Config) -> Prepared:
    tokenized = Tokenized.of(train, config.text)
    backbone = open_backbone(config.pretrained, train)
    salience, by_row = _saliences(train, tokenized, config.text)
    readings = _read(train, tokenized, by_row, backbone, config.text)
    lexicon = _lexicon(train, tokenized, readings, backbone, config.text)
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as scratch:
        tokenized.write(Path(scratch, "words.txt"))
        vectors = word_vectors(config.vectors, lexicon.vocabulary, Path(scratch, "words.txt"))
    examples = _encode(train, tokenized, readings, lexicon, config.text)
    return Prepared.of(config, lexicon, salience, vectors, examples, valid)


def _saliences(
    postings: Sequence[Posting], tokenized: Tokenized, config: TextConfig
) -> tuple[Salience | None, Sequence[Salience | None]]:
    """The model's, and for each row one that saw neither it nor its near-duplicates."""
    if not (config.passages and tokenized.targets):
        return None, [None] * len(postings)
    answers = [
        [piece for words in row for piece in words.pieces]
        for row in zip(*tokenized.targets.values(), strict=True)
    ]

    def example(row: int) -> SalienceExample:
        body = tokenized.shaped[tokenized.bodies[row]]
        return body, tokenized.matches(row, answers[row]).any(axis=0) & (body.shapes > Shape.GLUE)

    folds = duplicate_groups(sketch([posting.body for posting in postings])) % FOLDS
    salience, by_fold = fit_salience(example, folds, np.flatnonzero(list(map(len, answers))))
    return salience, [by_fold[fold] for fold in folds]


def _read(
    postings: Sequence[Posting],
    tokenized: Tokenized,
    saliences: Sequence[Salience | None],
    backbone: Backbone | None,
    config: TextConfig,
) -> list[EncoderInput]:
    tokenizer, readings = Tokenizer(tokenized.language, config.dictionary), []
    for posting, body, salience in zip(postings, tokenized.bodies, saliences, strict=True):
        split = partial(backbone.split, tokenizer.split(posting.body)) if backbone else None
        readings.append(EncoderInput.of(tokenized.shaped[body], salience, config.body_words, split))
    return readings


def _lexicon(
    postings: Sequence[Posting],
    tokenized: Tokenized,
    readings: list[EncoderInput],
    backbone: Backbone | None,
    config: TextConfig,
) -> Lexicon:
    pairs = zip(tokenized.bodies, readings, strict=True)
    counts = np.bincount(np.concatenate([body[reading.positions] for body, reading in pairs]))
    spellings = Counter({tokenized.spellings[n]: int(counts[n]) for n in counts.nonzero()[0]})
    used = {}
    for task, rows in tokenized.targets.items():
        spellings.update(piece for words in rows for piece in words.pieces)
        used[task] = Counter(key for words in rows for key in dict.fromkeys(words.keys))
    # A word that a decoder should generate needs a place, however rare it is in bodies.
    wanted = [
        key
        for key, count in sum(used.values(), Counter[str]()).most_common()
        if count >= config.output_min_count > 0
    ]
    vocabulary = Vocabulary.build(spellings, config.vocabulary_size, first=wanted)
    return Lexicon(
        language=tokenized.language,
        words=vocabulary.spellings,
        labels=sorted({label for posting in postings for label in posting.categories}),
        outputs=output_words(postings, tokenized, used, vocabulary, config),
        companies=frozenset(map(company_key, {row.company for row in postings if row.company})),
        multi_label=any(len(posting.categories) > 1 for posting in postings),
        backbone=backbone,
    )


def _encode(
    postings: Sequence[Posting],
    tokenized: Tokenized,
    readings: list[EncoderInput],
    lexicon: Lexicon,
    config: TextConfig,
) -> Examples:
    encode = lexicon.vocabulary.encode
    words, cues = [], []
    targets: dict[Head, list[list[int]]] = {task: [] for task in lexicon.tasks}
    labels = {label: number for number, label in enumerate(lexicon.labels)}
    for row, (posting, whole) in enumerate(zip(postings, tokenized.bodies, strict=True)):
        body = tokenized.keys[whole[readings[row].positions]].tolist()
        words.append(np.array(encode(body, body), dtype=np.int32))
        cues.append(readings[row].cues)
        if labels:
            targets["category"].append([labels[label] for label in posting.categories])
        for task, rows in tokenized.targets.items():
            ids = [*encode(rows[row].keys, body), END] if rows[row].keys else []
            targets[task].append(ids[: config.max_words(task) + 1])
    return Examples(
        Ragged.of(words),
        Ragged.of(cues),
        {t: Ragged.of(x) for t, x in targets.items()},
        ragged_subwords([reading.subwords for reading in readings]),
    )


def output_words(
    postings: Sequence[Posting],
    tokenized: Tokenized,
    used: Mapping[TextTask, Counter[str]],
    vocabulary: Vocabulary,
    config: TextConfig,
) -> dict[TextTask, OutputWords]:
    """`used` counts the answers that have each word."""
    ids, outputs = vocabulary.ids, {}
    lower_case = _lower_case(tokenized) if tokenized.language == "en" else set()
    for task, rows in tokenized.targets.items():
        answered = [row for row, words in enumerate(rows) if words.pieces]
        answers = [rows[row] for row in answered]
        uses = [
            Use(rows[row].keys, tokenized.lacked(row, rows[row]), postings[row].company)
            for row in answered
        ]
        ranked = sorted(ids, key=used[task].__getitem__, reverse=True)
        outputs[task] = OutputWords(
            ids=[ids[key] for key in ranked if used[task][key] >= config.output_min_count],
            shortlist=sum(used[task][key] >= _SHORTLIST_MIN_COUNT for key in ranked),
            free=frozenset(free_words(uses, task, tokenized.language, lower_case)),
            style=Detokenizer.learn(answers, keep=ids),
            form=FormRules.learn(
                [words.keys for words in answers], sum(w.span(-1)[1] for w in answers)
            ),
        )
    return outputs


def _lower_case(tokenized: Tokenized) -> set[str]:
    counts = np.zeros(len(tokenized.spellings), dtype=np.int64)
    for body in tokenized.bodies:
        counts[body] += 1
    every, lower = Counter[str](), Counter[str]()
    for spelling, key, count in zip(
        tokenized.spellings, tokenized.keys, counts.tolist(), strict=True
    ):
        every[key] += count
        lower[key] += count * spelling.islower()
    return {key for key, count in every.items() if lower[key] > _LOWER_CASE_SHARE * count}
