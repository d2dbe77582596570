"""The Ray Serve application, which `jobmtl serve` and `serve run serve/app.py` both deploy."""

import asyncio
from collections.abc import Mapping
from itertools import islice
from typing import Any

import ray
from fastapi import FastAPI
from ray import serve
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.predictors import load_predictor
from jobmtl.artifacts.store import Store, find_model
from jobmtl.config.loading import checked
from jobmtl.config.serving import ServeSettings
from jobmtl.data.place import Place
from jobmtl.inference.predictor import BATCH_SIZE
from jobmtl.model.process import dedicate_process
from jobmtl.schema import Prediction
from jobmtl.serving.api import Asked, create_api


@serve.ingress()
class Endpoint:
    def __init__(self, model: Place, threads: int) -> None:
        _keep_replica_port_on_node_address()
        dedicate_process(threads)
        self._model = ModelFolder(model)
        self._predictor = load_predictor(self._model)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_api(self._model.manifest, self._predict)

    async def _predict(self, postings: list[tuple[str, Asked]], shared: Asked) -> list[Prediction]:
        if shared:
            # Wrong for every row, so the whole request is refused.
            await asyncio.to_thread(self._predictor.brief, shared)
        return await self._predict_together([(body, {**shared, **own}) for body, own in postings])

    # No waiting: a lone request starts at once, and those that arrive meanwhile go together.
    @serve.batch(max_batch_size=BATCH_SIZE, batch_wait_timeout_s=0)
    async def _predict_together(
        self, requests: list[list[tuple[str, Asked]]]
    ) -> list[list[Prediction]]:
        answers = self._predictor.answer(posting for request in requests for posting in request)
        return await asyncio.to_thread(lambda: [list(islice(answers, len(r))) for r in requests])


def _keep_replica_port_on_node_address() -> None:
    """After its constructor, a replica opens a gRPC port on every interface, with no setting.

    Its peers only ever use the node's address, which on a private Ray is loopback.
    """
    host = ray.util.get_node_ip_address()
    address = f"[{host}]:0" if ":" in host else f"{host}:0"
    vars(replica)["add_port_to_grpc_server"] = lambda server, _: add_port_to_grpc_server(
        server, address
    )


def build(args: Mapping[str, Any]) -> serve.Application:
    """The model is chosen here, once, so that replicas added later serve the same one."""
    settings = checked(ServeSettings, args)
    model = Store().current() if settings.model is None else find_model(settings.model)
    deployment = serve.deployment(
        Endpoint,
        # Serve's default of 5 would cap the batch.
        max_ongoing_requests=2 * BATCH_SIZE,
        autoscaling_config=settings.model_dump(
            include={"min_replicas", "max_replicas", "target_ongoing_requests"}
        ),
        ray_actor_options={"num_cpus": settings.cpus, "num_gpus": settings.gpus},
    )
    return deployment.bind(model.place, settings.cpus)
