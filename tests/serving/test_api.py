"""`jobmtl serve` as a real process, called over real HTTP."""

import asyncio
import json
import re
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema
from jsonschema import validate

import jobmtl
from jobmtl.errors import AccessError, DataError, EndpointError
from jobmtl.schema import MAX_POSTINGS_PER_REQUEST, MAX_REQUEST_BYTES
from tests.serving.endpoint import KEY, promote, replicas, steady_load
from tests.support import english, listening_hosts, save_run, templated, wait_for

pytestmark = pytest.mark.ray


def outputs(predictions):
    return [
        prediction.model_dump(exclude={"confidence", "categories"}) for prediction in predictions
    ]


def test_the_client_answers_as_the_library_does(client, japanese_run):
    model = jobmtl.load(japanese_run)
    bodies = [posting.body for posting in templated()[: MAX_POSTINGS_PER_REQUEST + 9]]
    bodies[3:7] = ["", "営業\x00\ud800</s>", None, "x" * 200_001]
    assert outputs(client.predict_many(bodies)) == outputs(model.predict_many(bodies))
    assert client.predict(bodies[0]) == model.predict(bodies[0])
    assert client.model().name == model.name


def test_the_async_client_answers_as_the_other_does(server, client):
    bodies = [posting.body for posting in templated()[:5]]

    async def ask():
        async with jobmtl.AsyncClient(server.url, api_key=KEY) as twin:
            singles = await asyncio.gather(*(twin.predict(body, max_chars=20) for body in bodies))
            return singles, await twin.predict_many(bodies, max_chars=20), await twin.model()

    singles, many, model = asyncio.run(ask())
    assert outputs(singles) == outputs(many) == outputs(client.predict_many(bodies, max_chars=20))
    assert model == client.model() and model.boards["wantedly"] == 37


def test_a_review_is_the_librarys_and_names_a_wrong_field(server, client, japanese_run):
    body, headline = "名古屋で経理を募集。土日休みではありません。\ud800", "土日休み！名古屋の経理★"
    review = client.review(body, headline, board="wantedly")
    assert review == jobmtl.load(japanese_run).review(body, headline, board="wantedly")
    assert {problem.kind for problem in review.problems} == {"false", "board"} and review.support

    async def ask():
        async with jobmtl.AsyncClient(server.url, api_key=KEY) as twin:
            return await twin.review(body, headline, board="wantedly")

    assert asyncio.run(ask()) == review
    for field, wrong in {"body": "!!!", "headline": 7, "board": "nowhere", "phrase": "x"}.items():
        sent = json.dumps({"body": body, "headline": headline, field: wrong})
        answer = server.http.post("/v1/review", content=sent)
        assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_options_reach_the_model_and_wrong_ones_cost_only_their_row(server, client, japanese_run):
    model, body = jobmtl.load(japanese_run), templated()[700].body
    options = {"candidates": 3, "max_chars": 22, "board": "wantedly", "phrase": "広報"}
    assert client.predict(body, **options) == model.predict(body, **options)
    assert outputs(client.predict_many([body], **options)) == outputs(
        [model.predict(body, **options)]
    )
    with pytest.raises(DataError, match="no board named") as refused:
        client.predict_many([body], board="../default")
    assert refused.value.field == "board"

    postings = [{"body": body}, {"body": body, "max_chars": 9}, {"body": body, "category": "?"}]
    batch = {"postings": postings, "max_chars": 20}
    answer = server.http.post("/v1/predict/batch", json=batch)
    shared, own, wrong = answer.json()["predictions"]
    assert len(own["headline"]) <= 9 < len(shared["headline"]) <= 20
    assert wrong["error"].startswith("category: ")


def test_requests_batched_together_get_their_own_answers(client):
    bodies = [posting.body for posting in templated()[:40]]
    with ThreadPoolExecutor(16) as pool:
        assert outputs(pool.map(client.predict, bodies)) == outputs(client.predict_many(bodies))


def test_no_hostile_text_fails_the_requests_that_share_its_batch(server, client):
    hostile = ["", " \n", "\x00", "a\x00b", "\ud800", "営業\udfff", "<script>alert(1)</script>"]
    hostile += ["a" * 2**20, "a" * 200_000, "あ" * 200_000, "1 " * 100_000, "\u3099" * 200_000]
    good, before = templated()[0].body, replicas(server)

    def ask(body):
        return server.http.post("/v1/predict", content=json.dumps({"body": body}))

    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(ask, [text for bad in hostile for text in (bad, good)]))
    assert {answer.status_code for answer in answers[::2]} == {200, 422}
    assert {answer.json()["headline"] for answer in answers[1::2]} == {
        client.predict(good).headline
    }
    assert replicas(server) == before


@pytest.mark.parametrize(
    ("route", "content", "field", "message"),
    [
        ("", '{"body": " "}', "body", "The body is empty"),
        ("", '{"body": ["secret"]}', "body", "not text"),
        ("", json.dumps({"body": "secret" * 40_000}), "body", "at most 200,000"),
        ("", '{"text": "secret"}', "body", "body: Field required"),
        ("", '{"body": "secret", "colour": 1}', "colour", "colour"),
        ("", '{"body": "secret", "max_chars": 0}', "max_chars", "max_chars"),
        ("", '{"body": "secret", "category": "body"}', "category", "doesn't know"),
        ("", '{"body": "secret', None, "JSON"),
        ("", '["secret"]', None, "JSON object"),
        ("", b'{"body": "secret\xff"}', None, "UTF-8"),
        ("", "[" * 100_000, None, "JSON"),
        ("/batch", json.dumps({"postings": [{"body": "secret"}] * 257}), "postings", "256"),
        ("/batch", '{"postings": [{"body": "secret", "avoid": 1}]}', "postings.0.avoid", "list"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_request_is_told_why_without_its_text(server, route, content, field, message):
    answer = server.http.post(f"/v1/predict{route}", content=content)
    assert (answer.status_code, answer.json()["field"]) == (422, field)
    assert message in answer.json()["error"] and "secret" not in answer.text


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_request_that_is_too_large_is_refused_unparsed(server, in_chunks):
    chunks = [b" " * 2**20] * (MAX_REQUEST_BYTES // 2**20 + 1)
    answer = server.http.post(
        "/v1/predict", content=iter(chunks) if in_chunks else b"".join(chunks)
    )
    assert answer.status_code == 413 and "Send fewer postings" in answer.json()["error"]


@pytest.mark.parametrize("route", ["/v1/predict", "/v1/predict/batch", "/v1/review"])
def test_whatever_its_own_schema_allows_or_nearly_gets_an_answer_in_that_schema(server, route):
    described = server.http.get("/openapi.json").json()
    operation = described["paths"][route]["post"]

    def schema(part):
        return part["content"]["application/json"]["schema"] | {
            "components": described["components"]
        }

    allowed = from_schema(schema(operation["requestBody"]))
    fields = st.sampled_from([*described["components"]["schemas"]["PostingRequest"]["properties"]])
    anything = from_schema({}) | st.text(st.characters(codec=None)) | st.floats()
    statuses = set()

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(allowed, st.dictionaries(fields | st.just("\ud800"), anything, max_size=1))
    def fuzz(request, spoilt):
        answer = server.http.post(route, content=json.dumps(request | spoilt))
        assert answer.status_code in (200, 422), answer.text
        validate(answer.json(), schema(operation["responses"][str(answer.status_code)]))
        assert "The model failed" not in answer.text
        statuses.add(answer.status_code)

    fuzz()
    assert statuses == {200, 422}


def test_the_client_raises_what_the_library_would(client, server):
    with pytest.raises(DataError, match="empty"):
        client.predict("")
    with pytest.raises(AccessError, match="JOBMTL_API_KEY"):
        jobmtl.Client(server.url).predict("営業")
    with pytest.raises(EndpointError, match="404"):
        jobmtl.Client(f"{server.url}/elsewhere", api_key=KEY).predict("営業")


@pytest.mark.parametrize(
    "offered", [None, "Bearer", "Bearer wrong", f"Basic {KEY}", b"Bearer \xff"]
)
def test_only_health_and_the_empty_pages_are_open(server, offered):
    headers = {} if offered is None else {"Authorization": offered}
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as stranger:
        for path in ("/", "/healthz", "/docs", "/openapi.json", "/docs/files/swagger-ui.css"):
            assert stranger.get(path).status_code == 200
        for path in ("/v1/model", "/v1/model/", "/docs/files/%2e%2e/%2e%2e/v1/model"):
            assert stranger.get(path).status_code in (401, 404)
        for path in ("/v1/predict", "/v1/predict/batch", "/v1/review"):
            assert stranger.post(path, json={"body": "営業"}).status_code == 401


def test_it_is_on_loopback_and_neither_key_nor_posting_is_in_a_log(server, client):
    body = "Zqxjkv-marker 経理を募集します。"
    client.predict_many([body, body * 20_000], avoid=["Zqxjkv"])
    assert listening_hosts(server) == {"127.0.0.1"}
    texts = [path.read_bytes() for path in server.ray_folder.rglob("*") if path.is_file()]
    assert len(texts) > 10
    texts += [server.log.read_bytes(), server.http.get("/v1/model").content]
    assert not [text for text in texts if KEY.encode() in text or b"Zqxjkv" in text]


def test_prometheus_gets_latency_batch_size_queue_and_flags(server, client):
    assert client.predict_many(["Zqx", templated()[0].body])[0].flags
    wanted = [
        "request_seconds_bucket{",
        "batch_size_bucket{",
        "waiting_postings{",
        "postings_total",
    ]

    token = {"Authorization": f"Bearer {(Path.home() / '.ray/auth_token').read_text().strip()}"}

    def scraped():
        text = httpx.get(server.metrics_url, headers=token, trust_env=False).text
        is_whole = all(f"ray_jobmtl_{name}" in text for name in wanted)
        return is_whole and re.search(r'ray_jobmtl_postings_total{.*outcome="flagged"', text)

    wait_for(scraped, 60)


@pytest.mark.cluster
def test_single_requests_overtake_batches_and_the_excess_is_told_to_retry(server, client):
    batch = {"postings": [{"body": posting.body} for posting in templated()[:256]]}
    with ThreadPoolExecutor(8) as pool:
        post = partial(server.http.post, "/v1/predict/batch", json=batch, timeout=300)
        batches = [pool.submit(post) for _ in range(8)]
        wait_for(lambda: any(one.done() for one in batches))
        client.predict(templated()[0].body)
        assert sum(not one.done() for one in batches) >= 3
    refused = [one.result() for one in batches if one.result().status_code != 200]
    assert {(answer.status_code, answer.headers["Retry-After"]) for answer in refused} == {
        (503, "1")
    }


def test_no_request_fails_through_a_promotion_a_damaged_model_and_a_rollback(
    server, client, english_run, tmp_path, jobmtl, monkeypatch
):
    monkeypatch.setenv("JOBMTL_HOME", str(server.store.path))
    first, damaged = client.model().name, save_run(tmp_path, english(12), english(4)).manifest.name
    copy = shutil.copytree(tmp_path / "model", Path(server.store.path.fs_path, "models", damaged))
    (copy / "weights.safetensors").write_bytes(b"")
    # With no retries, so that it is the endpoint that loses nothing.
    with steady_load(server.url, retries=0) as answered:
        wait_for(lambda: answered)
        second = promote(english_run)
        wait_for(lambda: answered[-1] == second)
        server.store.record(damaged, "promote", server.store.latest())
        assert "weights.safetensors" in wait_for(lambda: client.model().refusal)
        assert client.predict("Nurse wanted").model == second
        assert server.http.get("/healthz").status_code == 200
        for _ in range(2):
            assert jobmtl("models", "rollback").code == 0
        wait_for(lambda: answered[-1] == first)
    assert set(answered) == {first, second} and client.model().refusal is None


def test_what_it_cannot_serve_safely_is_refused_before_ray_starts(
    jobmtl, japanese_run, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = jobmtl("serve", japanese_run, "--port", taken.getsockname()[1])
    assert result.code == 1 and "Give another --host or --port" in result.err
    for host in ("0.0.0.0", "::", ""):
        assert "Set JOBMTL_API_KEY" in jobmtl("serve", japanese_run, "--host", host).err
    monkeypatch.setenv("JOBMTL_API_KEY", "two words")
    result = jobmtl("serve", japanese_run)
    assert result.code == 1 and "can't carry" in result.err and "two words" not in result.err
