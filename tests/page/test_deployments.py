"""The page on nodes that hang, restart, share a NATS log, or stand behind a proxy."""

import os
import signal
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import minutebook
from page.steps import expect_chosen, press, rule
from support.nodes import ServedNode, run_here
from support.servers.tls_proxy import tls_proxy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def nodes(nats, tmp_path_factory):
    with ExitStack() as running:
        yield [running.enter_context(ServedNode(tmp_path_factory.mktemp("node") / "home", nats.url)) for _ in range(2)]


def disagree(node, book_name):
    with node.connect(book_name, "alice") as alice, node.connect(book_name, "bob") as bob:
        alice.decide("Ask the hotline about timeouts", topic="timeout")
        return bob.decide("The timeout is 60 seconds", topic="timeout").conflicts[0]


def test_a_node_that_hangs_is_not_live_and_a_visit_outlasts_its_restart(visit, nats_url, tmp_path, book_name):
    with ServedNode(tmp_path / "served", nats_url) as node:
        conflict = disagree(node, book_name)
        page = visit(node=node)
        expect_chosen(page, conflict)
        page.keyboard.press("m")
        page.keyboard.type("The timeout is 45 seconds")
        os.kill(node.process.pid, signal.SIGSTOP)
        try:
            expect(page.locator(".live")).to_have_text("Not answering")
            expect(page.get_by_text("this may be out of date")).to_be_visible()
        finally:
            node.kill()
            node.start()
        expect(page.locator(".live")).to_have_text("Live")
        press(page, "Merge")
        expect(page.get_by_text("No open conflicts")).to_be_visible()
        with node.connect(book_name) as book:
            assert [entry.text for entry in book.entries()] == ["The timeout is 45 seconds"]


def test_the_local_node_comes_back_where_its_page_is(window):
    (link,) = run_here("ui", "--no-open", "--book", "shop").stdout.split()
    page = window()
    page.goto(link)
    expect(page.get_by_text("Nothing is on record")).to_be_visible()
    run_here("stop")
    expect(page.locator(".live")).to_have_text("Not answering")
    with minutebook.connect("shop") as book:
        book.remember("The shop opens at nine")
    expect(page.get_by_text("No open conflicts")).to_be_visible()


def test_two_reviewers_on_two_nodes(visit, nodes, book_name):
    conflict = disagree(nodes[0], book_name)
    rita, ana = visit(node=nodes[0]), visit(agent="ana", role="reviewer", node=nodes[1])
    for page in (rita, ana):
        expect_chosen(page, conflict)
    rita.keyboard.press("1")
    rule(ana, "2", "Uploads were cut off")
    expect(rita.get_by_text("ana settled this first")).to_contain_text("Uploads were cut off")
    press(rita, "Keep")
    expect(rita.get_by_role("alert")).to_contain_text("was already resolved by ana")
    ana.keyboard.press("u")
    press(rita, "I have read it")
    press(rita, "Keep")
    expect(ana.get_by_role("region", name="What holds now")).to_contain_text("hotline")


def test_an_erasure_is_seen_from_another_node(visit, nodes, book_name):
    conflict = disagree(nodes[0], book_name)
    pages = [visit(view, node=nodes[1]) for view in ("entries", f"queue?as_of={conflict.seq}")]
    for page in pages:
        expect(page.get_by_text("hotline").first).to_be_visible()
    with nodes[0].connect(book_name) as book:
        book.erase(conflict.entries[0].id)
        for page in pages:
            expect(page.get_by_text("hotline")).to_have_count(0)
        book.sync()
        book.erase_book()
    for page in pages:
        expect(page.locator(".toast")).to_contain_text("was erased")
        expect(page.get_by_text("60 seconds")).to_have_count(0)


@pytest.mark.parametrize("by", ["link", "token"])
def test_a_visit_behind_a_tls_proxy_that_takes_the_nodes_in_turn(window, nodes, book_name, tmp_path, by):
    conflict = disagree(nodes[0], book_name)
    page = window(ignore_https_errors=True)
    with tls_proxy(tmp_path, [node.port for node in nodes]) as url:
        if by == "link":
            page.goto(url + nodes[0].sign_in_link(book_name))
        else:
            page.goto(url)
            token = nodes[0].issue("rita", book_name, "reviewer")["secret"]
            page.get_by_role("textbox", name="Token", exact=True).fill(token)
            page.keyboard.press("Enter")
        expect_chosen(page, conflict)
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)
        rule(page, "1", "")
        expect(page.get_by_text("No open conflicts")).to_be_visible()

        visit = {"Host": url.removeprefix("https://"), "Cookie": f"{cookie['name']}={cookie['value']}"}
        visit["Minutebook-Key"] = page.evaluate("localStorage['minutebook.key']")
        assert [node.request("GET", "/v1/me", headers=visit)[0] for node in nodes] == [200, 200]
        press(page, "Sign out")
        expect(page.get_by_role("heading", name="Sign in to Minutebook")).to_be_visible()
        assert [node.request("GET", "/v1/me", headers=visit)[0] for node in nodes] == [401, 401]
