"""The blocking client: retries, threads, forks, and long lists."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

import minutebook
from minutebook.model import limits, wire
from support import free_port
from support.nodes import stand_in

OURS = {wire.VERSION_HEADER: wire.VERSION}

FORKS = """
import os, minutebook
with minutebook.connect() as book:
    events = book.subscribe()
    book.status()  # leaves an open connection for the children to inherit
    parent = os.getpid()
    children = os.fork(), os.fork()
    for number in range(25):
        text = f"{os.getpid()} {number}"
        assert book.get(book.remember(text).id).text == text
    if os.getpid() == parent:
        assert len({next(events).text for _ in range(100)}) == 100
if children[1]:
    assert os.waitpid(children[1], 0)[1] == 0
if os.getpid() == parent:
    assert os.waitpid(children[0], 0)[1] == 0
"""


@pytest.mark.parametrize("fault", [None, (502, {}, b"Bad gateway")], ids=["hang-up", "502"])
def test_a_write_whose_reply_is_lost_is_sent_again_with_its_key(plain_node, book, fault):
    keys = []

    def proxy(request, body):
        keys.append(json.loads(body)["key"])
        status, reply = plain_node.request("POST", request.path, body, dict(request.headers))
        return fault if len(keys) < 3 else (status, OURS, json.dumps(reply).encode())

    with stand_in(proxy) as url, minutebook.connect(url=url) as behind:
        receipt = behind.remember("Deployed", kind="episode")
    assert keys == [keys[0]] * 3
    assert keys[0].startswith("minutebook-retry:")  # so that the book may forget it
    assert [entry.id for entry in book.entries()] == [receipt.id]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {wire.VERSION_HEADER: "99"}, b"{}"), "API version 99"),
        ((200, {}, b"<html>"), "not as a Minutebook node"),
        ((200, OURS, b"{}"), "cannot read the reply"),
    ],
)
def test_a_server_that_is_not_our_kind_of_node_is_named(reply, cause):
    with stand_in(lambda *_: reply) as url, pytest.raises(minutebook.Unavailable, match=cause):
        minutebook.connect("shop", url=url).remember("A fact")


@pytest.mark.slow
def test_a_last_try_that_runs_out_of_time_does_not_hide_the_reason_that_the_node_gave():
    replies = [(503, OURS, b'{"code": "interrupted", "message": "NATS is away"}')]

    def answer_once(request, _):
        return replies.pop() if replies else request.rfile.read()  # until the client hangs up

    with stand_in(answer_once) as url, pytest.raises(minutebook.Unavailable, match="NATS is away"):
        minutebook.connect("shop", url=url, timeout=0.3).status()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("headers", "body"), [(OURS, b'{"code": "throttled", "message": "slow down"}'), ({}, b"")], ids=["node", "proxy"]
)
def test_a_throttled_call_waits_as_long_as_retry_after_says_and_stays_with_its_node(plain_node, book, headers, body):
    times = []

    def throttle_once(*_):
        times.append(time.monotonic())
        return (200, OURS, b'{"name": "first", "seq": 0}') if times[1:] else (429, headers | wait, body)

    wait = {"Retry-After": "0.2"}
    with stand_in(throttle_once) as url, minutebook.connect(url=f"{url},{plain_node.url}") as client:
        assert client.status().name == "first"
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("retry_after", "is_retried"), [("60", False), ("Wed, 21 Oct 2015 07:28:00 GMT", True), ("nan", True), ("-1", True)]
)
def test_a_retry_after_past_the_timeout_fails_at_once_and_an_unreadable_one_is_ignored(retry_after, is_retried):
    replies = [
        (200, OURS, b'{"name": "shop", "seq": 0}'),
        (429, OURS | {"Retry-After": retry_after}, b'{"code": "throttled", "message": "slow down"}'),
    ]
    outcome = nullcontext() if is_retried else pytest.raises(minutebook.Unavailable, match="slow down")
    with stand_in(lambda *_: replies.pop()) as url, outcome:
        minutebook.connect("shop", url=url, timeout=30).status()


def test_a_client_does_not_stay_with_a_node_that_has_a_lasting_fault(plain_node, book):
    full = 503, OURS, b'{"code": "unavailable", "message": "the disk is full"}'
    with stand_in(lambda *_: full) as url, minutebook.connect(url=f"{url},{plain_node.url}") as client:
        with pytest.raises(minutebook.Unavailable, match="disk is full"):
            client.entries()
        assert list(client.entries()) == []


def test_a_url_where_nothing_listens_is_named_and_starts_no_local_node(home):
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(minutebook.Unavailable, match=url):
        minutebook.connect("shop", url=url, timeout=0.1).remember("A fact")
    assert not home.exists()


def test_a_wrong_token_is_forbidden(book):
    with minutebook.connect(token="wrong") as stranger, pytest.raises(minutebook.Forbidden, match="token"):
        stranger.entries()


def test_any_long_timeout_is_a_timeout(book):
    with minutebook.connect(timeout=sys.maxsize) as patient:
        assert patient.status().seq == 0


@pytest.mark.slow
def test_threads_that_share_a_book_each_get_their_own_replies(book):
    written = [f"Fact {number}" for number in range(200)]
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda text: book.get(book.remember(text).id).text, written)) == written


@pytest.mark.slow
def test_forked_children_use_and_close_a_book_without_harm_to_their_parent(book):
    subprocess.run([sys.executable, "-c", FORKS], check=True)
    assert len(list(book.entries())) == 100


@pytest.mark.slow
def test_thousands_are_written_in_order_and_paged_as_of_one_moment(alice):
    written = [f"Fact {number}" for number in range(2100)]
    receipts = alice.remember_many({"text": text} for text in written)
    entries, history = alice.entries(), alice.history()
    alice.retract(receipts[-1].id)
    assert [(entry.id, entry.text) for entry in entries] == [(r.id, t) for r, t in zip(receipts, written, strict=True)]
    assert [event.text for event in history] == written
    assert alice.remember_many([]) == []


def test_an_item_that_the_book_refuses_leaves_the_others_written(book):
    with pytest.raises(minutebook.NotFound, match=r"item 1.*all others were written"):
        book.remember_many([{"text": "a"}, {"text": "b", "depends_on": "e999abc"}, {"text": "c"}])
    assert [entry.text for entry in book.entries()] == ["a", "c"]


def test_a_long_list_that_is_cut_short_says_how_far_it_came(plain_node, book):
    def proxy(request, body):
        if book.status().seq:
            return 503, OURS, b'{"code": "unavailable", "message": "the disk is full"}'
        return 200, OURS, json.dumps(plain_node.request("POST", request.path, body)[1]).encode()

    cause = f"disk is full.*first {limits.BATCH_COMMANDS} "
    with stand_in(proxy) as url, pytest.raises(minutebook.Unavailable, match=cause):
        minutebook.connect(url=url).remember_many({"text": f"Fact {n}"} for n in range(limits.BATCH_COMMANDS + 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import minutebook", "msgspec http.client typing"),
        ("import minutebook; minutebook.connect('shop')", "anyio click rich sqlite3 starlette nats filelock"),
        ("import minutebook.cli.program, minutebook.cli.commands.write", "anyio rich sqlite3 starlette nats"),
    ],
)
def test_starting_up_loads_nothing_heavy(code, heavy):
    script = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    assert not set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) & set(heavy.split())


def test_every_public_name_loads():
    assert [getattr(minutebook, name).__name__ for name in minutebook.__all__] == minutebook.__all__
