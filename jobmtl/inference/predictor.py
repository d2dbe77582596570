"""Text in, predictions out: what `jobmtl.load` returns, and what validation and serving call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, cast

import numpy as np
import torch

from jobmtl.config import Config
from jobmtl.errors import DataError
from jobmtl.inference.beam import beam_search
from jobmtl.model.classifier import Classifier
from jobmtl.model.decoder import Decoder
from jobmtl.model.encoder import Encoded
from jobmtl.model.examples import Examples, Ragged, letter_case, word_cues
from jobmtl.model.network import Network
from jobmtl.model.stepping import DecoderState
from jobmtl.schema import Prediction, TextTask, refuse_single_text
from jobmtl.text.cleaning import clean_body
from jobmtl.text.lexicon import Lexicon
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.text.vocabulary import END
from jobmtl.text.words import PAUSE, Words

BATCH_SIZE = 32
# Postings are sorted by length within a window, which saves padding and bounds memory.
WINDOW = 16 * BATCH_SIZE


class Predictor:
    """Safe to call from threads: a call changes nothing that another reads."""

    def __init__(
        self, network: Network, lexicon: Lexicon, config: Config, name: str | None = None
    ) -> None:
        self.network = network.eval()
        self.lexicon = lexicon
        self.config = config
        self.name = name
        self.tokenizer = Tokenizer(lexicon.language, config.text.dictionary)
        self._decoders = {
            task: cast(Decoder, network.heads[task]).for_search(
                output.shortlist if config.decode.shortlist else None
            )
            for task, output in lexicon.outputs.items()
        }

    def predict(self, body: str) -> Prediction:
        """Raises `DataError` for a body that is empty or too long."""
        return self._predict_batch([self._read(body)])[0]

    def predict_many(self, bodies: Iterable[str]) -> list[Prediction]:
        """One result for each body, in order. A body that can't be read gets only `error`."""
        return list(self.stream(bodies))

    def stream(self, bodies: Iterable[str]) -> Iterator[Prediction]:
        """As `predict_many`, but holds only a few hundred postings at a time."""
        refuse_single_text(bodies)
        remaining = iter(bodies)
        while window := list(islice(remaining, WINDOW)):
            yield from self._predict_window(window)

    def _read(self, body: str) -> Words:
        return self.tokenizer.split(clean_body(body), self.config.text.body_words)

    def _predict_window(self, bodies: Sequence[str]) -> list[Prediction]:
        results, read = {}, {}
        for row, body in enumerate(bodies):
            try:
                read[row] = self._read(body)
            except DataError as error:
                results[row] = Prediction(model=self.name, error=str(error))
        by_length = sorted(read, key=lambda row: len(read[row].pieces))
        for start in range(0, len(by_length), BATCH_SIZE):
            rows = by_length[start : start + BATCH_SIZE]
            results.update(zip(rows, self._predict_batch([read[row] for row in rows]), strict=True))
        return [results[row] for row in range(len(bodies))]

    @torch.inference_mode()
    def _predict_batch(self, bodies: Sequence[Words]) -> list[Prediction]:
        encode = self.lexicon.vocabulary.encode
        ids = [np.array(encode(body.keys, body.keys), dtype=np.int32) for body in bodies]
        cases = [list(map(letter_case, body.pieces)) for body in bodies]
        examples = Examples(Ragged.of(ids), Ragged.of(map(word_cues, ids, cases)), targets={})
        device = self.network.encoder.embedding.weight.device
        encoded = self.network.encoder(examples.batch(np.arange(len(bodies))).to(device))
        columns: dict[str, list[Any]] = {
            task: self._write(task, encoded, bodies) for task in self.lexicon.outputs
        }
        if self.lexicon.labels:
            classifier = cast(Classifier, self.network.heads["category"])
            log_probability_B, label_B = classifier.log_probabilities(encoded).max(dim=1)
            columns["category"] = [self.lexicon.labels[label] for label in label_B.tolist()]
            columns["confidence"] = [round(p, 4) for p in log_probability_B.exp().tolist()]
        return [
            Prediction(model=self.name, **{name: column[row] for name, column in columns.items()})
            for row in range(len(bodies))
        ]

    def _write(self, task: TextTask, encoded: Encoded, bodies: Sequence[Words]) -> list[str]:
        vocabulary, style = self.lexicon.vocabulary, self.lexicon.outputs[task].style
        state = DecoderState.start(self._decoders[task], encoded)
        pause_B1 = torch.tensor([vocabulary.encode([PAUSE], body.keys) for body in bodies])
        blank_BX = state.words_BX == pause_B1.to(state.words_BX.device)
        slots_BT = beam_search(
            state, blank_BX, self.config.text.max_words(task), self.config.decode
        )
        return [
            style.write([vocabulary.spelling(id_, body.pieces) for id_ in ids if id_ != END], body)
            for ids, body in zip(state.words_BX.gather(1, slots_BT).tolist(), bodies, strict=True)
        ]
