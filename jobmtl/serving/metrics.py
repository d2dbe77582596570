"""What a replica tells Prometheus, through Ray. Serve adds its own for requests and statuses."""

from collections.abc import Sequence

from ray.serve import metrics

from jobmtl.schema import Prediction

_SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]


class Metrics:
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

    def count(self, predictions: Sequence[Prediction]) -> None:
        for prediction in predictions:
            outcome = "error" if prediction.error else "flagged" if prediction.flags else "plain"
            self._postings.inc(tags={"model": prediction.model or "", "outcome": outcome})
