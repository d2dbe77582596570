"""Training rows to a lexicon, word vectors and examples. No other row has a say in them."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jobmtl.config import Config, with_settings
from jobmtl.config.tree import TextConfig
from jobmtl.model.examples import Examples, Ragged, letter_case, word_cues
from jobmtl.schema import TEXT_TASKS, Posting, Task, TextTask
from jobmtl.text.lexicon import Lexicon, OutputWords
from jobmtl.text.numbering import Numbering
from jobmtl.text.spelling import HouseStyle
from jobmtl.text.tokenizer import Tokenizer, detect_language
from jobmtl.text.vectors import WordVectors, word_vectors
from jobmtl.text.vocabulary import END, Vocabulary
from jobmtl.text.words import Words, key_of

_SHORTLIST_MIN_COUNT = 2


@dataclass(frozen=True)
class Prepared:
    """All that a worker needs in order to train."""

    config: Config
    lexicon: Lexicon
    vectors: WordVectors
    examples: Examples
    valid: list[Posting]

    @classmethod
    def of(
        cls,
        config: Config,
        lexicon: Lexicon,
        vectors: WordVectors,
        examples: Examples,
        valid: Sequence[Posting],
    ) -> "Prepared":
        """Fills what preparation found out into the settings."""
        found = {"text.language": lexicon.language, "vectors.size": vectors.matrix.shape[1]}
        return cls(with_settings(config, found), lexicon, vectors, examples, list(valid))


@dataclass(frozen=True)
class _Tokenized:
    bodies: list[NDArray[np.int32]]
    """Whole, as numbers into `spellings` and `keys`."""
    spellings: list[str]
    keys: NDArray[np.object_]
    targets: dict[TextTask, list[Words]]


def prepare(train: Sequence[Posting], valid: Sequence[Posting], config: Config) -> Prepared:
    language = config.text.language
    if language == "auto":
        language = detect_language([posting.body for posting in train])
    tokenized = _tokenize(train, Tokenizer(language, config.text.dictionary), config.text)
    labels = sorted({label for posting in train for label in posting.categories})
    words, outputs = _choose_words(tokenized, config.text)
    lexicon = Lexicon(language=language, words=words, labels=labels, outputs=outputs)
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as scratch:
        _write_text(tokenized, Path(scratch, "words.txt"))
        vectors = word_vectors(config.vectors, lexicon.vocabulary, Path(scratch, "words.txt"))
    examples = _encode(train, tokenized, lexicon, config.text)
    return Prepared.of(config, lexicon, vectors, examples, valid)


def _tokenize(postings: Sequence[Posting], tokenizer: Tokenizer, config: TextConfig) -> _Tokenized:
    numbering = Numbering(tokenizer)
    bodies = [numbering.read(posting.body) for posting in postings]
    targets = {
        # One word past the limit tells a target that was cut from one that ends there.
        task: [tokenizer.split(p.answer(task) or "", config.max_words(task) + 1) for p in postings]
        for task in TEXT_TASKS
        if any(posting.teaches(task) for posting in postings)
    }
    keys = np.array(list(map(key_of, numbering.spellings)), dtype=object)
    return _Tokenized(bodies, numbering.spellings, keys, targets)


def _write_text(tokenized: _Tokenized, path: Path) -> None:
    """For fastText, which learns from whole bodies and not only from what the model reads."""
    with path.open("w", encoding="utf-8") as text:
        text.writelines(" ".join(tokenized.keys[body].tolist()) + "\n" for body in tokenized.bodies)
        for rows in tokenized.targets.values():
            text.writelines(" ".join(words.keys) + "\n" for words in rows if words.keys)


def _choose_words(
    tokenized: _Tokenized, config: TextConfig
) -> tuple[list[str], dict[TextTask, OutputWords]]:
    counts = np.bincount(np.concatenate([body[: config.body_words] for body in tokenized.bodies]))
    spellings = Counter({tokenized.spellings[n]: int(counts[n]) for n in counts.nonzero()[0]})
    used: dict[TextTask, Counter[str]] = {}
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
    ids = vocabulary.ids
    outputs = {}
    for task, rows in tokenized.targets.items():
        ranked = sorted(ids, key=used[task].__getitem__, reverse=True)
        outputs[task] = OutputWords(
            ids=[ids[key] for key in ranked if used[task][key] >= config.output_min_count],
            shortlist=sum(used[task][key] >= _SHORTLIST_MIN_COUNT for key in ranked),
            style=HouseStyle.learn([words for words in rows if words.pieces], keep=ids),
        )
    return vocabulary.spellings, outputs


def _encode(
    postings: Sequence[Posting], tokenized: _Tokenized, lexicon: Lexicon, config: TextConfig
) -> Examples:
    encode = lexicon.vocabulary.encode
    cases = np.array(list(map(letter_case, tokenized.spellings)))
    words, cues = [], []
    targets: dict[Task, list[list[int]]] = {task: [] for task in lexicon.tasks}
    labels = {label: number for number, label in enumerate(lexicon.labels)}
    for row, (posting, whole) in enumerate(zip(postings, tokenized.bodies, strict=True)):
        read = whole[: config.body_words]
        body = tokenized.keys[read].tolist()
        words.append(np.array(encode(body, body), dtype=np.int32))
        cues.append(word_cues(words[-1], cases[read]))
        if labels:
            targets["category"].append([labels[label] for label in posting.categories])
        for task, rows in tokenized.targets.items():
            ids = [*encode(rows[row].keys, body), END] if rows[row].keys else []
            targets[task].append(ids[: config.max_words(task) + 1])
    return Examples(
        Ragged.of(words), Ragged.of(cues), {t: Ragged.of(x) for t, x in targets.items()}
    )
