"""The editor's page in Chromium, against a real endpoint."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from jobmtl.demo import POSTING
from jobmtl.errors import DataError
from jobmtl.serving.editor import language_for
from tests.browser import FLAGS, MISSING, find_chromium
from tests.serving.endpoint import KEY

pytestmark = pytest.mark.ray
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if (path := find_chromium(playwright)) is None:
            pytest.fail(MISSING, pytrace=False)
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, server):
    @contextmanager
    def visit(path="/", key=KEY, locale="en-US", **options):
        """The page must raise no error, and ask nothing of another server."""
        permissions = ["clipboard-read", "clipboard-write"]
        with browser.new_context(locale=locale, permissions=permissions, **options) as context:
            page, faults, asked = context.new_page(), [], []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
            page.on("request", lambda request: asked.append(request.url))
            page.goto(server.url + path)
            if key and path == "/":
                page.fill("#key", key)
                page.press("#key", "Tab")
                expect(page.locator("#board option")).to_have_count(4)
            yield page
        assert not faults
        assert all(url.startswith((server.url, "data:")) for url in asked)

    return visit


def suggest(page, body):
    page.fill("#body", body)
    settle(page, lambda: page.press("#body", "Control+Enter"))


def settle(page, action):
    with page.expect_response("**/v1/predict"):
        action()
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")


def headlines(page):
    return page.locator("#headlines span").all_text_contents()


def test_an_editor_gets_the_models_answer_and_copies_it_by_keyboard(visit, client):
    expected = client.predict(POSTING, candidates=4)
    with visit() as page:
        suggest(page, POSTING)
        assert headlines(page) == expected.candidates
        counts = [f"{len(headline)} characters" for headline in expected.candidates]
        assert page.locator("#headlines small").all_text_contents() == counts
        assert page.input_value("#category") == expected.category
        assert page.text_content("#confidence") == f"{expected.confidence:.0%} confident"
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#status")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == expected.headline


def test_a_board_a_limit_a_corrected_category_and_others(visit, client):
    with visit() as page:
        suggest(page, POSTING)
        first = headlines(page)
        settle(page, lambda: page.click("#others"))
        assert headlines(page) and not {*headlines(page)} & {*first}

        settle(page, lambda: page.select_option("#category", "営業"))
        settle(page, lambda: page.select_option("#board", "hellowork"))
        page.fill("#limit", "12")
        settle(page, lambda: page.press("#limit", "Tab"))
        options = {"category": "営業", "board": "hellowork", "max_chars": 12, "candidates": 4}
        assert headlines(page) == client.predict(POSTING, **options).candidates
        expect(page.locator("#confidence")).to_contain_text("Your choice")

        suggest(page, f"{POSTING}。")
        expect(page.locator("#confidence")).to_contain_text("confident")


def test_markup_stays_text_and_passages_are_marked_by_code_point(visit, client):
    markup = '<img src=x onerror="alert(1)"></div><script>alert(2)</script>&amp;𠮷野家😀'
    body = f"{markup}\n" + "当社は皆様に支えられてきました。😀\n" * 60 + POSTING
    expected = client.predict(body, candidates=4)
    with visit() as page:
        suggest(page, body)
        assert page.text_content("#read") == body
        marked = page.locator("#read mark").all_text_contents()
        assert marked == [passage.text for passage in expected.passages] != [body]
        assert page.locator("main img, main script").count() == 0


def test_on_a_japanese_phone_nothing_overflows_and_flags_are_explained(visit):
    phone = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
    with visit(locale="ja-JP", **phone) as page:
        page.fill("#body", "W" * 80)
        settle(page, lambda: page.get_by_role("button", name="候補を出す").tap())
        expect(page.locator("#flags")).to_contain_text("学習した求人とは")
        expect(page.locator("#flags")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.get_attribute("html", "lang") == "ja"


def test_mistakes_are_explained_where_they_can_be_mended(visit):
    with visit(key=None) as page:
        page.get_by_role("button", name="Suggest").click()
        expect(page.get_by_role("alert")).to_have_text("Paste a posting first.")
        page.fill("#body", POSTING)
        page.press("#body", "Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text("API key")
        expect(page.locator("#key")).to_be_focused()
        page.keyboard.type(KEY)
        settle(page, lambda: page.keyboard.press("Enter"))
        assert headlines(page) and page.text_content("#error") == ""

        page.route("**/v1/predict", lambda route: route.fulfill(status=503, body="full"))
        page.click("#others")
        expect(page.get_by_role("alert")).to_contain_text("busy")
        assert page.input_value("#body") == POSTING


def test_the_docs_load_from_the_endpoint_alone(visit):
    with visit("/docs") as page:
        expect(page.get_by_text("/v1/predict/batch")).to_be_visible()
        expect(page.get_by_role("button", name=re.compile("^Authorize"))).to_be_visible()


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("ja-JP,en;q=0.9", "ja"),
        ("en-US, ja", "en"),
        ("fr,en;q=0.2,ja;q=0.8", "ja"),
        ("ja;q=0", "en"),
    ],
)
def test_the_language_is_the_one_that_the_browser_prefers(header, language):
    assert language_for(header) == language


def test_with_no_large_model_named_there_is_no_switch_and_the_option_is_refused(visit, client):
    with visit() as page:
        expect(page.locator("#llm")).to_be_hidden()
    with pytest.raises(DataError, match="JOBMTL_LLM_URL"):
        client.predict(POSTING, llm=True)
