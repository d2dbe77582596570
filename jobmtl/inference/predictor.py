"""Text in, predictions out: what `jobmtl.load` returns, and what validation and serving call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Unpack, cast

from jobmtl.config import Config
from jobmtl.errors import DataError
from jobmtl.inference.calibration import Calibration
from jobmtl.inference.choice import Choice, alternatives, choose
from jobmtl.inference.evidence import Evidence
from jobmtl.inference.request import Request, ResolvedOptions
from jobmtl.inference.review import limits_sex_or_age
from jobmtl.inference.sitting import Sitting
from jobmtl.inference.writer import Writer
from jobmtl.model.decoder import Decoder
from jobmtl.model.lexicon import Lexicon
from jobmtl.model.network import Network
from jobmtl.schema import (
    CategoryProbability,
    Options,
    Prediction,
    checked_options,
    refuse_single_text,
)
from jobmtl.signals.retriever import Past
from jobmtl.signals.salience import Salience
from jobmtl.text.tokenizer import Tokenizer

BATCH_SIZE = 32
# Postings are sorted by length within a window, which saves padding and bounds memory.
WINDOW = 8 * BATCH_SIZE
_CATEGORIES_SHOWN = 5


class Predictor:
    """Safe to call from threads: a call changes nothing that another reads."""

    def __init__(
        self,
        network: Network,
        lexicon: Lexicon,
        config: Config,
        salience: Salience | None,
        past: Past | None = None,
        calibration: Calibration | None = None,
        name: str | None = None,
    ) -> None:
        """While training goes on there is no `past` or `calibration` yet."""
        self.network = network.eval()
        self.lexicon = lexicon
        self.config = config
        self.salience = salience
        self.past = past
        self.calibration = calibration or Calibration.unfitted(lexicon)
        self.name = name
        self.tokenizer = Tokenizer(lexicon.language, config.text.dictionary)
        self._writers = {
            task: Writer(task, cast(Decoder, network.heads[task]), lexicon, config)
            for task in lexicon.outputs
        }

    def predict(self, body: str, **options: Unpack[Options]) -> Prediction:
        """Raises `DataError` for a wrong option, and for a body that is empty or too long."""
        (prediction,) = self.answer([(body, options)])
        if prediction.error:
            raise DataError(prediction.error)
        return prediction

    def predict_many(self, bodies: Iterable[str], **options: Unpack[Options]) -> list[Prediction]:
        """One result for each body, in order. A body that can't be read gets only `error`."""
        return list(self.stream(bodies, **options))

    def stream(self, bodies: Iterable[str], **options: Unpack[Options]) -> Iterator[Prediction]:
        """As `predict_many`, but holds only a few hundred postings at a time."""
        refuse_single_text(bodies)
        self.brief(options)
        return self.answer((body, options) for body in bodies)

    def brief(self, options: Mapping[str, object]) -> ResolvedOptions:
        """Raises `DataError` for options that are wrong, or that this model can't follow."""
        return ResolvedOptions.of(checked_options(options), self.lexicon, self.tokenizer)

    def answer(self, asked: Iterable[tuple[str, Mapping[str, object]]]) -> Iterator[Prediction]:
        """As `stream`, with options for each body. Wrong ones cost only their own row."""
        remaining = iter(asked)
        while window := list(islice(remaining, WINDOW)):
            results, read, briefs = {}, {}, dict[str, ResolvedOptions]()
            for row, (body, options) in enumerate(window):
                try:
                    if (key := repr(options)) not in briefs:
                        briefs[key] = self.brief(options)
                    read[row] = self._read(body, briefs[key])
                except DataError as error:
                    results[row] = Prediction(model=self.name, error=str(error))
            by_length = sorted(read, key=lambda row: len(read[row].reading.positions))
            for start in range(0, len(by_length), BATCH_SIZE):
                rows = by_length[start : start + BATCH_SIZE]
                results.update(zip(rows, self._predict([read[row] for row in rows]), strict=True))
            yield from (results[row] for row in range(len(window)))

    def evidence(self, bodies: Sequence[str]) -> Iterator[Evidence]:
        """What each posting's choice would be made from, for calibration to weigh."""
        brief = self.brief({})
        for start in range(0, len(bodies), BATCH_SIZE):
            sitting = self._sit([self._read(b, brief) for b in bodies[start : start + BATCH_SIZE]])
            yield from map(sitting.evidence, range(len(sitting.requests)))

    def _read(self, body: str, brief: ResolvedOptions) -> Request:
        limit = self.config.text.body_words
        return Request.of(body, brief, self.tokenizer, self.salience, limit, self.lexicon)

    def _sit(self, requests: Sequence[Request]) -> Sitting:
        return Sitting(
            self.network, self.lexicon, self._writers, self.past, self.calibration, requests
        )

    def _predict(self, requests: Sequence[Request]) -> list[Prediction]:
        sitting, joint = self._sit(requests), self.config.decode.joint
        choices = {
            row: choose(sitting.evidence(row), request.brief, self.calibration, joint)
            for row, request in enumerate(requests)
            if not sitting.unwritten(row)
        }
        shown = {
            row: [c.drafts["headline"]] for row, c in choices.items() if "headline" in c.drafts
        }
        short = [row for row in shown if requests[row].brief.candidates > 1]
        for attempt in range(sitting.MOST_ATTEMPTS + 1):
            for row in short:
                pool, brief = sitting.evidence(row).pools["headline"], requests[row].brief
                shown[row] = alternatives(pool, choices[row], brief, self.calibration, joint)
            short = [row for row in short if len(shown[row]) < requests[row].brief.candidates]
            if not short or attempt == sitting.MOST_ATTEMPTS:
                break
            sitting.draft_other_headlines({row: shown[row] for row in short}, attempt)
        return [
            self._prediction(request, choices[row], [draft.text for draft in shown.get(row, [])])
            if row in choices
            else Prediction(model=self.name, error=sitting.unwritten(row))
            for row, request in enumerate(requests)
        ]

    def _prediction(self, request: Request, choice: Choice, headlines: list[str]) -> Prediction:
        labels, fixed = self.lexicon.labels, request.brief.phrase
        probabilities = [round(p, 4) for p in choice.probabilities.tolist()]
        likeliest = (-choice.probabilities).argsort(kind="stable")[:_CATEGORIES_SHOWN]
        flags = choice.flags + ["sex_or_age"] * limits_sex_or_age(fixed or "")
        return Prediction(
            category=None if choice.label is None else labels[choice.label],
            phrase=choice.drafts["phrase"].text if "phrase" in choice.drafts else fixed,
            headline=headlines[0] if headlines else None,
            candidates=headlines,
            confidence=None if choice.label is None else probabilities[choice.label],
            categories=[
                CategoryProbability(label=labels[at], probability=probabilities[at])
                for at in likeliest.tolist()
            ],
            labels=[
                labels[at] for at in self.calibration.applying(choice.probabilities, choice.label)
            ],
            flags=list(dict.fromkeys(flags)),
            passages=request.passages(),
            model=self.name,
        )
