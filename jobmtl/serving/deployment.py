"""The Ray Serve application, which `jobmtl serve` and `serve run serve/app.py` both deploy."""

from typing import Any

from ray import serve
from ray.serve.config import (
    AutoscalingConfig,
    AutoscalingPolicy,
    BackpressureConfig,
    RequestRouterConfig,
)

from jobmtl.artifacts.store import Source
from jobmtl.cluster.session import on_this_node
from jobmtl.config.serving import ServeSettings
from jobmtl.serving.drafting import MAX_WAITING_REQUESTS
from jobmtl.serving.load import CountingRouter, by_postings
from jobmtl.serving.refusals import RETRY_AFTER_SECONDS
from jobmtl.serving.replica import Endpoint

_ROUTING: dict[str, Any] = {"request_router_class": CountingRouter, "max_backoff_s": 0.1}
_SCALING = {"min_replicas", "max_replicas", "target_ongoing_requests"}
_SCALING |= {"upscale_delay_s", "downscale_delay_s"}
# Nothing of ours blocks the event loop, so Serve needn't keep a second one to stay healthy.
_REPLICA_ENVIRONMENT = {"RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0"}


def application(source: Source, settings: ServeSettings, has_llm: bool) -> serve.Application:
    """`has_llm` if the replicas' environment names a large language model."""
    resources: dict[str, Any] = {"num_cpus": settings.cpus, "num_gpus": settings.gpus}
    # Other nodes can't be assumed to have this one's disk.
    resources |= on_this_node() if source.path.is_local else {}
    deployment = serve.deployment(
        Endpoint,
        # One batch under way and the next one ready. Serve's default of 5 would cap the batch.
        max_ongoing_requests=2 * settings.batch_size + (MAX_WAITING_REQUESTS if has_llm else 0),
        max_queued_requests=settings.max_queued_requests,
        backpressure_config=BackpressureConfig(retry_after_s=RETRY_AFTER_SECONDS),
        request_router_config=RequestRouterConfig(**_ROUTING),
        autoscaling_config=AutoscalingConfig(
            policy=AutoscalingPolicy(policy_function=by_postings),
            look_back_period_s=15,
            **settings.model_dump(include=_SCALING),
        ),
        logging_config={"enable_access_log": False},
        graceful_shutdown_timeout_s=60,
        graceful_shutdown_wait_loop_s=0.5,
        ray_actor_options=resources | {"runtime_env": {"env_vars": _REPLICA_ENVIRONMENT}},
    )
    return deployment.bind(source, settings)
