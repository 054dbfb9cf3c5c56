"""The second judge drops nothing: through failures, bursts, restarts and a spent cap."""

import logging
from datetime import UTC, datetime, timedelta

import pytest

from minutebook import __version__
from minutebook.broker import writer
from minutebook.model import limits
from minutebook.workers.detector.llm import allowance, endpoint, follower
from support import free_port, wait_until
from support.llm import KEY, completion, decide, fault_of, read_all
from support.nodes import InProcessNode, run_here, run_json_here, stand_in

pytestmark = pytest.mark.slow

OLD, NEW = "Sessions are kept in Redis", "Sessions are kept in signed cookies"
OTHER = "Sessions end at midnight"


def notes(count, start="Parcels"):
    """Texts that are near each other. They differ in a word, as a series of numbers is not judged."""
    return [f"{start} of grade {''.join(chr(97 + int(digit)) for digit in str(n))}x go by lorry" for n in range(count)]


def write_many(book, texts, **fields):
    book.remember_many([{"text": text, **fields} for text in texts])


@pytest.fixture
def next_day(monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=1, minutes=1)

    monkeypatch.setattr(follower, "_QUIET_LOOK", 0.05)
    return lambda: [monkeypatch.setattr(module, "datetime", Tomorrow) for module in (allowance, follower, writer)]


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_request_keeps_the_query_of_the_url_and_names_its_sender(running, llm, path):
    with running(MINUTEBOOK_LLM_URL=f"{llm.url}{path}?api-version=2024-10-21&to=a%2Fb/") as book:
        decide(book, OLD, NEW)
        read_all(book)
    (asked,) = llm.asked
    assert (asked.path, asked.body["model"]) == ("/v1/chat/completions?api-version=2024-10-21&to=a%2Fb/", "scripted")
    assert asked.headers["User-Agent"] == f"minutebook/{__version__}"
    assert asked.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("unknown", [["max_tokens"], ["response_format"], ["response_format", "temperature"]])
def test_options_that_the_endpoint_refuses_are_left_out(shop, llm, unknown):
    llm.script = lambda asked: asked.body.keys() & unknown and (400, {}, b"")
    decide(shop, OLD, NEW)
    assert (read_all(shop).refused, len(llm.asked)) == (0, 1)


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (401, "answered 401. Check MINUTEBOOK_LLM_KEY"),
        (400, "answered 400"),  # as some hosts answer when the credit has run out
        (429, "answered 429"),
        (503, "answered 503"),
        ("hang up", "broke off"),
        (200, "not a chat completion"),
    ],
)
def test_a_failure_of_every_request_waits_and_says_so_without_secrets(running, llm, local, caplog, failure, said):
    caplog.set_level(logging.DEBUG, "minutebook")
    with running(MINUTEBOOK_LLM_URL=f"{llm.url}/v1?code=hush") as book:
        book.decide(OLD)
        read_all(book)
        llm.script = lambda asked: failure if failure == "hang up" else (failure, {}, f"{asked.path} {KEY}".encode())
        local.suspects = [(OLD, NEW)]
        book.decide(NEW)
        wait_until(lambda: len(llm.asked) > 4)
        status = book.status().second_judge
        assert (said in status.fault, status.waiting, status.refused, len(book.suspicions())) == (True, 1, 0, 1)
        llm.script = lambda _: None
        read_all(book)
        wait_until(lambda: book.status().second_judge.fault is None)
        assert len(book.suspicions("cleared")) == 1
    assert caplog.text.count(said) == 1
    assert [secret for secret in (KEY, "hush") if secret in caplog.text + status.fault] == []


def test_an_endpoint_that_is_down_is_shown_by_status_and_doctor(running):
    with running(MINUTEBOOK_LLM_URL=f"http://127.0.0.1:{free_port()}/v1?code=hush") as book:
        assert book.status().second_judge.cap == 500_000  # even before there is a book
        book.decide(OLD)
        fault, node = fault_of(book), running.node
        env = {"MINUTEBOOK_URL": node.url, "MINUTEBOOK_TOKEN": node.token, "MINUTEBOOK_BOOK": "shop"}
        shown, fields = run_here("status", env=env).stdout, run_json_here("status", env=env)["second_judge"]
        assert "the second judge waits" in run_here("doctor", env=env).stdout
    assert fault.startswith("cannot reach 127.0.0.1:")
    assert "The second judge, scripted, has used 0 of 500,000 tokens today, and has 1 entry to read." in shown
    assert f"Warning: the second judge waits: {fault}" in shown
    assert fields == {"model": "scripted", "cap": 500_000, "tokens": 0, "waiting": 1, "refused": 0, "fault": fault}
    assert "hush" not in shown


def test_it_says_that_it_waits_for_a_detector_that_is_off(home, llm):
    with InProcessNode(home, **llm.settings) as node, node.connect("shop") as book:
        decide(book, OLD, NEW)
        status = book.status().second_judge
    assert ("only what the detector has checked" in status.fault, status.waiting, llm.requests) == (True, 2, [])


def test_a_node_stays_up_for_a_request_but_not_for_an_outage(running, llm, monkeypatch):
    followers, run = [], follower.LlmFollower.run
    monkeypatch.setattr(follower.LlmFollower, "run", lambda self: followers.append(self) or run(self))
    llm.hold(NEW)
    with running() as book:
        decide(book, OLD, NEW)
        wait_until(lambda: llm.asked)
        assert followers[0].has_work()
        llm.released.set()
        wait_until(lambda: not followers[0].has_work())
        llm.script = lambda _: (401, {}, b"")
        book.decide(OTHER)
        fault_of(book)
        assert not followers[0].has_work()


@pytest.mark.parametrize("status", [302, 307])
def test_no_redirect_is_followed(shop, llm, status):
    followed = []
    with stand_in(lambda request, _: followed.append(request)) as elsewhere:
        llm.script = lambda _: (status, {"Location": f"{elsewhere}/v1?code=hush"}, b"")
        shop.decide(OLD)
        fault = fault_of(shop)
    assert (followed, "no redirect is followed" in fault, "hush" in fault) == ([], True, False)


@pytest.mark.parametrize("status", [429, 502, 503])
def test_retry_after_is_honoured(shop, llm, status):
    llm.script = lambda asked: llm.asked == [asked] and (status, {"Retry-After": "1"}, b"")
    decide(shop, OLD, NEW)
    read_all(shop)
    first, *later = llm.requests[llm.requests.index(llm.asked[0]) :]
    assert (later[0].at - first.at > 0.99, later[-1].new) == (True, NEW)


@pytest.mark.parametrize("refusal", [(400, {}, b"Too long"), (500, {}, b""), completion("No conflict here")])
def test_an_entry_that_is_always_refused_is_counted_blocks_nothing_and_is_asked_next_day(
    next_day, shop, llm, local, caplog, refusal
):
    llm.script = lambda asked: asked.new == NEW and refusal
    local.suspects = [(OLD, NEW)]
    _, _, new = shop.decide(OLD), shop.decide(OTHER), shop.decide(NEW)
    status = read_all(shop)
    assert (status.refused, status.fault, len(shop.suspicions("open"))) == (1, None, 1)
    assert sorted(each.new for each in llm.asked) == sorted([OTHER, NEW, NEW, NEW])
    assert f"leaves {new.id} for a day" in caplog.text
    llm.script = lambda _: None
    next_day()
    wait_until(lambda: shop.suspicions("cleared"))
    assert shop.status().second_judge.refused == 0


def test_a_request_that_is_too_long_is_asked_again_with_passages(shop, llm):
    llm.script = lambda asked: len(asked.earlier[0]) > 700 and (413, {}, b"")
    shop.decide("Deploys need two approvals from the owners. " * 20 + f"{OLD}.")
    shop.decide(NEW)
    assert (read_all(shop).refused, llm.asked[-1].earlier) == (0, [f"{OLD}."])


def test_a_request_that_times_out_is_charged_and_asked_again(shop, llm, monkeypatch):
    monkeypatch.setattr(endpoint, "_TIMEOUT", 1)
    llm.script = lambda asked: llm.asked == [asked] and llm.released.wait(60) and "hang up"
    decide(shop, OLD, NEW)
    assert read_all(shop).tokens > 100 * len(llm.requests)
    assert len(llm.asked) == 2


def test_a_burst_and_a_bulk_load_are_read_in_full(shop, llm):
    llm.hold(NEW)
    decide(shop, OLD, NEW)
    wait_until(lambda: llm.asked)
    write_many(shop, texts := notes(210))
    assert shop.status().second_judge.waiting > 210
    llm.released.set()
    read_all(shop, 120)
    assert sorted(each.new for each in llm.asked) == sorted([NEW, *texts[1:]])


def test_a_restart_repeats_only_the_request_that_was_under_way(running, llm):
    with running() as book:
        decide(book, OLD, OTHER)
        spent = read_all(book).tokens
        llm.hold(NEW)
        book.decide(NEW)
        wait_until(lambda: len(llm.asked) == 2)
    llm.script = lambda _: None
    with running() as book:
        book.rebuild()
        assert read_all(book).tokens == spent + 300  # a new trial, and the entry
    assert [each.new for each in llm.asked] == [OTHER, NEW, NEW]


def test_only_the_writer_asks_and_the_next_one_carries_on(nats, tmp_path, book_name, llm, local):
    first, second = (InProcessNode(tmp_path / name, nats.url, **llm.settings) for name in ("first", "second"))
    first.start()
    with first.connect(book_name) as book:
        decide(book, OLD, OTHER)
        spent = read_all(book).tokens
    llm.script = lambda _: (401, {}, b"")
    with second, second.connect(book_name) as book:
        book.decide(NEW)
        assert "401" in fault_of(book)
        assert (book.status().second_judge.tokens, len(llm.requests) - len(llm.asked)) == (spent, 2)  # one trial
        first.stop()
        llm.script = lambda _: None
        assert read_all(book).tokens == spent + 300
    assert [each.new for each in llm.asked].count(OTHER) == 1


def test_the_cap_holds_through_a_restart_and_the_work_goes_on_next_day(next_day, running, llm):
    llm.tokens = 1000
    with running(MINUTEBOOK_LLM_DAILY_TOKENS="6000") as book:
        write_many(book, texts := notes(8))
        assert "daily cap is reached" in fault_of(book)
        status = book.status().second_judge
        assert (status.tokens, status.cap, status.waiting, len(llm.requests)) == (6000, 6000, 4, 6)
    with running(MINUTEBOOK_LLM_DAILY_TOKENS="6000") as book:
        assert "daily cap is reached" in fault_of(book)
        assert (book.status().second_judge.tokens, len(llm.requests)) == (6000, 6)
        llm.tokens = 100
        next_day()
        status = read_all(book)
    assert (status.tokens, status.fault) == (500, None)
    assert sorted(each.new for each in llm.asked) == texts[1:]


def test_tokens_are_estimated_if_the_endpoint_reports_none(shop, llm):
    llm.tokens = None
    decide(shop, OLD, NEW)
    tokens = read_all(shop).tokens
    assert 2 < sum(len(str(each.body["messages"])) for each in llm.requests) / tokens < 4


def test_a_backlog_is_read_in_order_of_use_and_leaves_half_the_cap_for_new_writes(running, llm, local, monkeypatch):
    monkeypatch.setattr(limits, "LLM_FRESH_ENTRIES", 1)
    written, rules = notes(3), notes(6, "Crates")
    with running(MINUTEBOOK_LLM_URL="") as book:
        local.suspects = [(written[0], rules[0])]
        write_many(book, written)
        for number, rule in enumerate(rules):
            book.decide(rule, source=f"rules/{number}.md")
        wait_until(lambda: book.suspicions() and not book.status().unchecked)
    llm.tokens = 1000
    with running(MINUTEBOOK_LLM_DAILY_TOKENS="12000") as book:
        assert "half of the cap is kept" in fault_of(book)
        assert [each.new for each in llm.asked] == [written[2], rules[0], written[1], rules[5]]
        book.decide(new := "Parcels go by rail")
        wait_until(lambda: llm.asked[-1].new == new)
        assert book.status().second_judge.waiting >= 4
