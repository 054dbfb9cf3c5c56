from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browser import QUIET, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Not for the whole run: while Playwright runs, no other test can start an event loop in this thread."""
    path = chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as launched:
        yield launched


@pytest.fixture
def window(browser):
    """`window()` opens a page that is not signed in. A script's error or a foreign request fails the test."""
    faults = []

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):  # Chromium logs each 4xx
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "https://127.0.0.1:")):
            faults.append(request.url)

    with ExitStack() as opened:

        def open_window(**options):
            context = opened.enter_context(browser.new_context(**options))
            context.on("weberror", lambda fault: faults.append(fault.error.stack or fault.error.message))
            context.on("console", note_message)
            context.on("request", note_request)
            return context.new_page()

        yield open_window
    assert faults == []


@pytest.fixture
def visit(window, plain_node, book_name):
    """`visit("entries/e1abc")` opens a view of this test's book, signed in as the admin Rita or as told.

    It takes a new browser, unless a `page` is given.
    """

    def signed_in(view="", agent="rita", role="admin", node=plain_node, page=None, **options):
        page = page or window(**options)
        page.goto(node.url + node.sign_in_link(book_name, agent, role))
        expect(page.get_by_text("Live", exact=True)).to_be_visible()
        if view:
            page.goto(f"{node.url}/#/{book_name}/{view}")
        return page

    return signed_in


@pytest.fixture
def agent(plain_node, book_name):
    """Overrides the shared `agent` fixture, so that `alice` and `bob` write to the page's node."""
    with ExitStack() as opened:
        yield lambda name: opened.enter_context(plain_node.connect(book_name, name))


@pytest.fixture
def dispute(alice, bob):
    """`dispute("timeout")` opens a conflict on that topic, between Alice and Bob."""

    def opened(topic, first=None, second=None):
        alice.decide(first or f"The {topic} is 30 seconds", topic=topic, why="It was measured")
        return bob.decide(second or f"The {topic} is 60 seconds", topic=topic).conflicts[0]

    return opened
