"""One replica: the routes on its event loop, the model on a thread of its own."""

import asyncio
import gc
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, cast

from fastapi import FastAPI
from ray import serve
from ray.serve import metrics

from jobmtl.artifacts.store import Source
from jobmtl.cluster.ray_compat import bind_replica_to_node_address, replica_host
from jobmtl.config.access import api_key, check_access
from jobmtl.config.llm import llm_settings, names_an_llm
from jobmtl.config.serving import ServeSettings
from jobmtl.errors import BusyError
from jobmtl.inference.drafts import PendingDraft
from jobmtl.inference.predictor import Predictor
from jobmtl.model.runtime import dedicate_process
from jobmtl.schema import MAX_POSTINGS_PER_REQUEST, Prediction, Review
from jobmtl.serving.api import create_api
from jobmtl.serving.batching import LocalOutcome, Outcome, Part, Row, parts_of, predict_parts
from jobmtl.serving.drafting import ReplicaDrafter
from jobmtl.serving.load import FURTHER_POSTINGS
from jobmtl.serving.reloader import ModelReloader

_POLL_SECONDS = 1
_SECONDS_UNTIL_STUCK = 120
_MOST_WAITING = 4 * MAX_POSTINGS_PER_REQUEST

_SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]


@serve.ingress()
class Endpoint:
    def __init__(self, source: Source, settings: ServeSettings) -> None:
        self._key = api_key()
        check_access(replica_host(), has_key=self._key is not None)
        bind_replica_to_node_address()
        self._batch_size = settings.batch_size
        self._predict_together.set_max_batch_size(settings.batch_size)  # type: ignore[attr-defined]
        self._thread = ThreadPoolExecutor(1, "model", dedicate_process, (settings.cpus,))
        self._reviewer = ThreadPoolExecutor(1, "review")
        device = "cuda" if settings.gpus else "cpu"
        self.models = self._thread.submit(ModelReloader, source, device).result()
        self.drafter = ReplicaDrafter(llm_settings()) if names_an_llm() else None
        self._metrics = Metrics()
        # Large requests take turns, a part at a time, so a single posting waits for one part.
        self._turn = asyncio.Lock()
        self._requests = self._batches = self._waiting = 0
        self._busy_since: float | None = None
        self._watching = asyncio.get_running_loop().create_task(self._watch_store())
        # Otherwise each full collection walks all of torch and Ray, for a tenth of a second.
        gc.freeze()

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_api(self, self._key)

    async def predict(
        self, postings: list[Row], shared: Mapping[str, Any]
    ) -> tuple[Predictor, list[Outcome]]:
        """With the model that answered. Raises `DataError` if the `shared` options are wrong."""
        is_batch = len(postings) > 1
        is_full = self._waiting + len(postings) > _MOST_WAITING
        # A replica takes 2 × batch_size requests at once. Half are kept for single postings.
        if is_batch and (is_full or self._batches >= self._batch_size):
            raise BusyError("Too many batches are waiting. Try again in a moment.")
        is_large = is_batch and len(postings) > self._batch_size // 4
        started, predictor = time.monotonic(), self.models.served.predictor
        results: dict[int, LocalOutcome] = {}
        self._count_waiting(1, len(postings))
        try:
            if shared:
                await asyncio.to_thread(predictor.resolve, shared)
            rows: list[Row] = [(body, {**shared, **options}) for body, options in postings]
            for part in parts_of(rows, predictor, self._batch_size):
                async with self._turn if is_large else nullcontext():
                    results |= await self._predict_together(part)
        finally:
            self._count_waiting(-1, len(postings))
        kind, local = "batch" if is_batch else "single", [results[row] for row in sorted(results)]
        if self.drafter and any(isinstance(outcome, PendingDraft) for outcome in local):
            kind, outcomes = "llm", await self.drafter.draft(local)
        else:
            outcomes = cast(list[Outcome], local)
        self._metrics.seconds.observe(time.monotonic() - started, {"kind": kind})
        self._metrics.count(map(predictor.as_prediction, outcomes))
        return predictor, outcomes

    async def review(self, body: str, headline: str, options: Mapping[str, Any]) -> Review:
        """It needs no network, so it doesn't wait for the model's thread."""
        started, predictor = time.monotonic(), self.models.served.predictor
        job = self._reviewer.submit(predictor.review, body, headline, **options)
        review = await asyncio.wrap_future(job)
        self._metrics.seconds.observe(time.monotonic() - started, {"kind": "review"})
        return review

    async def check_health(self) -> None:
        """Serve calls this too, and replaces a replica that fails it."""
        if self._busy_since and time.monotonic() - self._busy_since > _SECONDS_UNTIL_STUCK:
            raise BusyError("The model has stopped answering. Serve will replace this replica.")

    async def record_autoscaling_stats(self) -> dict[str, int]:
        # Another replica wouldn't help the requests that wait for the large language model.
        idle = self.drafter.waiting_requests if self.drafter else 0
        return {FURTHER_POSTINGS: self._waiting - self._requests - idle}

    # No waiting: a lone request starts at once, and those that arrive meanwhile go together.
    @serve.batch(batch_wait_timeout_s=0, batch_size_fn=lambda parts: sum(p.size for p in parts))
    async def _predict_together(self, parts: list[Part]) -> list[dict[int, LocalOutcome]]:
        self._metrics.batch_size.observe(sum(len(part.rows) for part in parts))
        self._busy_since = time.monotonic()
        try:
            return await asyncio.wrap_future(self._thread.submit(predict_parts, parts))
        finally:
            self._busy_since = None

    def _count_waiting(self, requests: int, postings: int) -> None:
        self._requests += requests
        self._batches += requests * (postings > 1)
        self._waiting += requests * postings

    async def _watch_store(self) -> None:
        while True:
            self._metrics.waiting.set(self._waiting)
            self._metrics.refused_model.set(self.models.refusal is not None)
            await asyncio.sleep(_POLL_SECONDS)
            await asyncio.to_thread(self.models.reload_if_promoted)


class Metrics:
    """What a replica tells Prometheus, through Ray. Serve adds its own for statuses."""

    def __init__(self) -> None:
        self.seconds = metrics.Histogram(
            "jobmtl_request_seconds", "From a request's arrival to its answer.", _SECONDS, ("kind",)
        )
        self.batch_size = metrics.Histogram(
            "jobmtl_batch_size", "Postings predicted together.", [2.0**n for n in range(9)]
        )
        self.waiting = metrics.Gauge("jobmtl_waiting_postings", "Postings not yet answered.")
        self.refused_model = metrics.Gauge(
            "jobmtl_refused_model", "1 while the store's current model can't be served."
        )
        self._postings = metrics.Counter(
            "jobmtl_postings",
            "Postings answered: plain, flagged or error.",
            ("model", "outcome"),  # type: ignore[arg-type]
        )
        self._drafts = metrics.Counter(
            "jobmtl_llm_postings", "Postings for the large model: drafted or failed.", ("outcome",)
        )

    def count(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            outcome = "error" if prediction.error else "flagged" if prediction.flags else "plain"
            self._postings.inc(tags={"model": prediction.model or "", "outcome": outcome})
            if prediction.llm_error or prediction.source == "llm":
                self._drafts.inc(tags={"outcome": "failed" if prediction.llm_error else "drafted"})
