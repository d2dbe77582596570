"""Training rows to a lexicon, word vectors and examples. No other row has a say in them."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from jobmtl.config import Config, with_settings
from jobmtl.config.tree import TextConfig
from jobmtl.model.examples import Examples, Ragged, word_cues
from jobmtl.schema import TEXT_TASKS, Posting, Task, TextTask
from jobmtl.text.lexicon import Lexicon, OutputWords
from jobmtl.text.spelling import HouseStyle
from jobmtl.text.tokenizer import Tokenizer, detect_language
from jobmtl.text.vectors import WordVectors, word_vectors
from jobmtl.text.vocabulary import END, Vocabulary
from jobmtl.text.words import Words


@dataclass(frozen=True)
class Prepared:
    """All that a worker needs in order to train."""

    config: Config
    """The settings, with what preparation found out filled in."""
    lexicon: Lexicon
    vectors: WordVectors
    examples: Examples
    valid: list[Posting]


@dataclass(frozen=True)
class _Tokenized:
    bodies: list[list[str]]
    cues: Ragged
    targets: dict[TextTask, list[Words]]
    spellings: Counter[str]


def prepare(train: Sequence[Posting], valid: Sequence[Posting], config: Config) -> Prepared:
    language = config.text.language
    if language == "auto":
        language = detect_language([posting.body for posting in train])
    tokenizer = Tokenizer(language, config.text.dictionary)
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as scratch:
        text = Path(scratch, "words.txt")
        with text.open("w", encoding="utf-8") as stream:
            tokenized = _tokenize(train, tokenizer, config.text, stream)
        labels = sorted({label for posting in train for label in posting.categories})
        words, outputs = _choose_words(tokenized, config.text)
        lexicon = Lexicon(language=language, words=words, labels=labels, outputs=outputs)
        vectors = word_vectors(config.vectors, lexicon.vocabulary, text)

    examples = _encode(train, tokenized, lexicon, config.text)
    found = {"text.language": language, "vectors.size": vectors.matrix.shape[1]}
    return Prepared(with_settings(config, found), lexicon, vectors, examples, list(valid))


def _tokenize(
    postings: Sequence[Posting], tokenizer: Tokenizer, config: TextConfig, text: TextIO
) -> _Tokenized:
    """Keeps the words that the model will read, and writes all of them to `text` for fastText."""
    spellings: Counter[str] = Counter()
    bodies, cues = [], []
    for posting in postings:
        whole = tokenizer.split(posting.body)
        print(" ".join(whole.keys), file=text)
        read = Words(whole.text, whole.folded, whole.pieces[: config.body_words])
        spellings.update(read.pieces)
        bodies.append(read.keys)
        cues.append(word_cues(read))
    targets = {
        # One word past the limit tells a target that was cut from one that ends there.
        task: [tokenizer.split(p.answer(task) or "", config.max_words(task) + 1) for p in postings]
        for task in TEXT_TASKS
        if any(posting.teaches(task) for posting in postings)
    }
    for words in (words for rows in targets.values() for words in rows if words.pieces):
        print(" ".join(words.keys), file=text)
        spellings.update(words.pieces)
    return _Tokenized(bodies, Ragged.of(cues), targets, spellings)


def _choose_words(
    tokenized: _Tokenized, config: TextConfig
) -> tuple[list[str], dict[TextTask, OutputWords]]:
    used = {
        task: Counter(key for words in rows for key in dict.fromkeys(words.keys))
        for task, rows in tokenized.targets.items()
    }
    # A word that a decoder should generate needs a place, however rare it is in bodies.
    wanted = [
        key
        for key, count in sum(used.values(), Counter[str]()).most_common()
        if count >= config.output_min_count > 0
    ]
    vocabulary = Vocabulary.build(tokenized.spellings, config.vocabulary_size, first=wanted)
    outputs = {
        task: OutputWords(
            ids=[
                id_ for k, id_ in vocabulary.ids.items() if used[task][k] >= config.output_min_count
            ],
            style=HouseStyle.learn([words for words in rows if words.pieces], keep=vocabulary.ids),
        )
        for task, rows in tokenized.targets.items()
    }
    return vocabulary.spellings, outputs


def _encode(
    postings: Sequence[Posting], tokenized: _Tokenized, lexicon: Lexicon, config: TextConfig
) -> Examples:
    encode = lexicon.vocabulary.encode
    targets: dict[Task, Ragged] = {}
    if lexicon.labels:
        numbers = {label: number for number, label in enumerate(lexicon.labels)}
        targets["category"] = Ragged.of([numbers[c] for c in p.categories] for p in postings)
    for task, rows in tokenized.targets.items():
        targets[task] = Ragged.of(
            [*encode(words.keys, body), END][: config.max_words(task) + 1] if words.keys else []
            for words, body in zip(rows, tokenized.bodies, strict=True)
        )
    return Examples(Ragged.of(encode(b, b) for b in tokenized.bodies), tokenized.cues, targets)
