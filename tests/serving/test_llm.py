"""The option `llm` over HTTP and on the editor's page, with a stand-in behind the endpoint."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

import jobmtl
from jobmtl.serving.drafting import MAX_WAITING_REQUESTS
from tests import stand_in as llm_stand_in
from tests.llm.test_drafter import BODY, TRUE, drafts
from tests.serving.endpoint import KEY, endpoint, replicas
from tests.serving.test_page import browser, headlines, settle, suggest, visit  # noqa: F401
from tests.support import wait_for

pytestmark = [pytest.mark.ray, pytest.mark.cluster]
CAP = 500_000


@pytest.fixture(scope="module")
def server(japanese_run, tmp_path_factory):
    with llm_stand_in.stand_in() as llm:
        limits = {"JOBMTL_LLM_TIMEOUT": "120", "JOBMTL_LLM_TOKENS_PER_DAY": str(CAP)}
        folder, environment = tmp_path_factory.mktemp("serve"), llm.environment | limits
        with endpoint(folder, japanese_run, environment=environment, max_replicas=1) as process:
            process.llm = llm
            yield process
    assert llm_stand_in.KEY not in process.log.read_text()
    assert "namespace" not in process.log.read_text()


@pytest.fixture
def llm(server):
    server.llm.asked.clear()
    server.llm.answers(drafts(TRUE))
    return server.llm


def test_the_clients_get_drafts_only_when_they_ask(client, server, llm):
    assert client.model().llm == "made-up-model"
    assert llm.url not in server.http.get("/v1/model").text
    assert client.predict(BODY).source != "llm" and not llm.asked
    results = client.predict_many([BODY] * 10 + [""], llm=True)
    assert [result.headline for result in results] == [TRUE] * 10 + [None]

    async def ask():
        async with jobmtl.AsyncClient(server.url, api_key=KEY) as other:
            return await other.predict(BODY, llm=True)

    assert asyncio.run(ask()) == results[0]


@pytest.mark.parametrize("option", [{"llm": "http://127.0.0.1:1/v1"}, {"llm_url": "x"}])
def test_a_request_can_name_no_server(server, llm, option):
    assert server.http.post("/v1/predict", json={"body": BODY, **option}).status_code == 422
    assert not llm.asked


def test_waiting_holds_up_no_other_request(client, server, llm):
    go_on = threading.Event()
    llm.reply = lambda asked: go_on.wait(100) and drafts(TRUE)
    request = {"json": {"body": BODY, "llm": True}, "headers": server.http.headers, "timeout": 120}
    with (
        httpx.Client(trust_env=False) as http,
        ThreadPoolExecutor(MAX_WAITING_REQUESTS) as pool,
    ):
        try:
            waiting = [
                pool.submit(http.post, f"{server.url}/v1/predict", **request)
                for _ in range(MAX_WAITING_REQUESTS)
            ]
            wait_for(lambda: len(llm.asked) == MAX_WAITING_REQUESTS)
            assert all(result.headline for result in client.predict_many([BODY] * 3))
            assert "Too many requests are waiting" in client.predict(BODY, llm=True).llm_error
            assert not any(call.done() for call in waiting)
        finally:
            go_on.set()
        assert {call.result().json()["headline"] for call in waiting} == {TRUE}


def test_the_page_has_a_switch_which_is_off_at_first(visit, llm):  # noqa: F811
    with visit() as page:
        suggest(page, BODY)
        assert not llm.asked and "made-up-model" in page.text_content("#llm-note")
        settle(page, lambda: page.check("#llm"))
        assert headlines(page)[0] == TRUE
        expect(page.locator("#source")).to_contain_text("large language model")
        llm.answers(llm_stand_in.failure(401))
        suggest(page, BODY)
        expect(page.locator("#flags")).to_contain_text("gave no usable headline")
        assert TRUE not in headlines(page) and not page.text_content("#source")


def test_the_cap_outlives_a_replica(client, server, llm):
    """Last, since it spends the day's tokens."""
    usage = {"prompt_tokens": CAP, "completion_tokens": 1}
    llm.answers(llm_stand_in.completion(f'{{"headlines": ["{TRUE}"]}}', usage=usage))
    assert client.predict(BODY, llm=True).headline == TRUE
    (replica,) = replicas(server)
    replica.kill()
    result = wait_for(lambda: client.predict(BODY, llm=True))
    assert "JOBMTL_LLM_TOKENS_PER_DAY" in result.llm_error and len(llm.asked) == 1
