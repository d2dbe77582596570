"""`jobmtl serve` as a real process, called over real HTTP."""

import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import jobmtl
from jobmtl.demo import free_port
from jobmtl.errors import DataError, EndpointError
from jobmtl.schema import MAX_POSTINGS_PER_REQUEST
from tests.support import command, listening_hosts, running, sample, still_running, wait_for

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def server(japanese_run, tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("serve") / "log"
    with running(command("serve", japanese_run, "--port", port), log) as process:
        wait_for(lambda: "Serving model" in log.read_text())
        process.url, started = f"http://127.0.0.1:{port}", process.children(recursive=True)
        yield process
        process.terminate()
        assert process.wait(60) == 0
    wait_for(lambda: not still_running(started), 20)
    assert len(log.read_text().splitlines()) <= 2, log.read_text()


@pytest.fixture
def client(server):
    with jobmtl.Client(server.url) as client:
        yield client


def outputs(predictions):
    return [
        prediction.model_dump(exclude={"confidence", "categories"}) for prediction in predictions
    ]


def test_the_client_answers_as_the_library_does(client, japanese_run):
    model = jobmtl.load(japanese_run)
    bodies = [posting.body for posting in sample()[: MAX_POSTINGS_PER_REQUEST + 9]]
    bodies[3:7] = ["", "営業\x00\ud800</s>", None, "x" * 200_001]
    assert outputs(client.predict_many(bodies)) == outputs(model.predict_many(bodies))
    assert client.predict(bodies[0]) == model.predict(bodies[0])
    assert client.model()["name"] == model.name


def test_options_reach_the_model_and_wrong_ones_cost_only_their_row(server, client, japanese_run):
    model, body = jobmtl.load(japanese_run), sample()[700].body
    options = {"candidates": 3, "max_chars": 22, "board": "wantedly", "phrase": "広報"}
    assert client.predict(body, **options) == model.predict(body, **options)
    assert outputs(client.predict_many([body], **options)) == outputs(
        [model.predict(body, **options)]
    )
    with pytest.raises(DataError, match="no board named"):
        client.predict_many([body], board="../default")

    postings = [{"body": body}, {"body": body, "max_chars": 9}, {"body": body, "category": "?"}]
    batch = {"postings": postings, "max_chars": 20}
    answer = httpx.post(f"{server.url}/v1/predict/batch", json=batch, trust_env=False)
    shared, own, wrong = answer.json()["predictions"]
    assert len(own["headline"]) <= 9 < len(shared["headline"]) <= 20
    assert wrong["error"].startswith("category: ")


def test_requests_batched_together_get_their_own_answers(client):
    bodies = [posting.body for posting in sample()[:40]]
    with ThreadPoolExecutor(16) as pool:
        assert outputs(pool.map(client.predict, bodies)) == outputs(client.predict_many(bodies))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"body": " "}', "The body is empty"),
        ('{"text": "secret"}', "body: Field required"),
        ('{"body": "secret", "colour": 1}', "colour"),
        ('{"body": "secret", "max_chars": 0}', "max_chars"),
        ('{"body": "secret', "JSON"),
    ],
)
def test_a_bad_request_is_told_why_without_its_text(server, content, message):
    headers = {"Content-Type": "application/json"}
    answer = httpx.post(
        f"{server.url}/v1/predict", content=content, headers=headers, trust_env=False
    )
    assert answer.status_code == 422
    assert message in answer.json()["error"] and "secret" not in answer.text


def test_the_client_raises_what_the_library_would(client, server):
    with pytest.raises(DataError, match="empty"):
        client.predict("")
    with pytest.raises(EndpointError, match="404"):
        jobmtl.Client(f"{server.url}/elsewhere").predict("営業")
    with pytest.raises(EndpointError, match="jobmtl serve"):
        jobmtl.Client(f"http://127.0.0.1:{free_port()}").predict("営業")


def test_it_is_healthy_documented_and_on_loopback(server):
    for path in ("healthz", "docs", "openapi.json"):
        assert httpx.get(f"{server.url}/{path}", trust_env=False).status_code == 200
    assert listening_hosts(server) == {"127.0.0.1"}


def test_a_port_in_use_is_refused(jobmtl, japanese_run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = jobmtl("serve", japanese_run, "--port", taken.getsockname()[1])
    assert result.code == 1 and "Give another --host or --port" in result.err
