"""The webhook, against receivers on loopback. Other addresses appear only as arguments of a pure function."""

import base64
import hmac
import json
import select
import socket
import ssl
import threading
import time
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import anyio
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import minutebook
from minutebook.broker.cluster.interface import Cluster
from minutebook.broker.log.sqlite import open_sqlite
from minutebook.broker.rules import Submission, cursor_of
from minutebook.config.home import Home
from minutebook.config.settings import Settings
from minutebook.inference.host import Models
from minutebook.model import commands
from minutebook.model.errors import Error, Forbidden, Invalid
from minutebook.server.node.node import Node
from minutebook.server.node.open_book import NodeResources
from minutebook.util.retry import seconds_in
from minutebook.workers.webhook import Webhooks, service, signing
from minutebook.workers.webhook.policy import Pace
from minutebook.workers.webhook.target import Target, is_public
from support import wait_until
from support.nodes import InProcessNode, ServedNode, run_here, run_json_here

pytestmark = pytest.mark.anyio

PATH = "/hooks/a-credential?and=more"
FAST = {"gather": 0.02, "first_gap": 0.02, "longest_gap": 0.1}


@contextmanager
def receiving(tls=None):
    """It gives each of its `answers` in turn, as a status and headers, and after them its `status`."""
    receiver = SimpleNamespace(posts=[], answers=[], status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers["Content-Length"]))
            status, headers = receiver.answers.pop(0) if receiver.answers else (receiver.status, {})
            post = SimpleNamespace(path=self.path, headers=self.headers, raw=raw, body=json.loads(raw), status=status)
            post.at, post.ids = time.monotonic(), [each["id"] for each in post.body["data"]["conflicts"]]
            receiver.posts.append(post)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        receiver.url = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}{PATH}"
        receiver.taken = lambda: [i for post in receiver.posts if post.status == 200 for i in post.ids]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as started:
        yield started


class Team:
    """A book on a node in this process, whose pace a test can set."""

    def __init__(self, book):
        self.book = book
        self.topics = 0

    async def do(self, *given, agent="alice"):
        for command in given:
            command.key = f"{id(command)}-{time.monotonic_ns()}"
        answers = await self.book.router.submit([Submission(agent, command) for command in given])
        assert not any(isinstance(answer, Error) for answer in answers), answers
        return [answer.id for answer in answers]

    async def point_at(self, url, trusted=True):
        await self.do(commands.KeepWebhook(url=url, secret=url and signing.new_secret(), trusted=trusted))

    async def disagree(self, times=1, text="No", agent="alice", **more):
        """The ids of the new conflicts."""
        topics = [f"t{self.topics + n}" for n in range(times)]
        self.topics += times
        sides = [commands.Remember(text=said, topic=topic, **more) for topic in topics for said in ("Yes", text)]
        ids = await self.do(*sides, agent=agent)
        return await self.book.writer.consult(lambda state: [state.entry(i).conflicts[0] for i in ids[1::2]])

    async def until(self, condition):
        await anyio.to_thread.run_sync(wait_until, condition, 10)

    async def until_idle(self):
        await self.until(lambda: self.book.webhook_sender._seen == self.book.event_log.head)
        await self.until(lambda: not self.book.webhook_sender.has_work())


@pytest.fixture
def running(home):
    @asynccontextmanager
    async def started(public_url=None, **pace):
        Home(home).create()
        webhooks = Webhooks(Settings(public_url=public_url), Pace(**FAST | pace))
        async with open_sqlite(home / "log.db") as log:
            resources = NodeResources(log, Home(home), Models({}), None, Cluster(), webhooks)
            node = Node("sqlite", resources, most_books=10, writes=True)
            async with node.running():
                yield Team(await node.create("the shop"))

    return started


def disagree(book, topic):
    book.decide("Yes", topic=topic)
    return book.decide("No", topic=topic).conflicts[0].id


def texts_in(part):
    """Every text object of some blocks."""
    if isinstance(part, dict) and part["type"] in ("plain_text", "mrkdwn"):
        return [part]
    inner = part if isinstance(part, list) else part.get("elements") or [part["text"]]
    return [text for each in inner for text in texts_in(each)]


@pytest.mark.slow
def test_a_conflict_is_posted_and_signed_with_the_secret_that_was_shown_once(book, receiver):
    disagree(book, "earlier")
    secret = run_json_here("configure", "--webhook", receiver.url)["webhook_secret"]
    conflict = disagree(book, "db.access")
    (post,) = wait_until(lambda: receiver.posts)

    assert (post.path, post.ids) == (PATH, [conflict])
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode() + post.raw
    signature = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert post.headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    assert abs(int(post.headers["webhook-timestamp"]) - time.time()) < 60
    shown = run_here("configure").stdout + repr(list(book.history()))
    assert "127.0.0.1" in shown
    assert "a-credential" not in shown
    assert secret not in shown
    assert book.set_webhook(None).host is None


def test_the_signature_matches_the_reference_example():
    secret = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    headers = signing.signed_headers(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_shared_conflicts_that_open_or_reopen_are_posted_and_nothing_else(running, receiver):
    async with running("https://memory.example/") as team:
        await team.point_at(receiver.url)
        await team.disagree(private=True)
        (conflict,) = await team.disagree()
        await team.until(receiver.taken)
        await team.until_idle()
        await team.do(commands.Resolve(conflict_id=conflict, dismiss=True), commands.Reopen(conflict_id=conflict))
        await team.until_idle()
        cursor = await team.book.writer.consult(lambda state: cursor_of(state, service.AGENT, service.CURSOR))
    (opened,), (reopened,) = (post.body["data"]["conflicts"] for post in receiver.posts)
    assert (opened["event"], reopened["event"]) == ("conflict.opened", "conflict.reopened")
    assert opened["url"] == f"https://memory.example/#/the%20shop/queue/{conflict}"
    assert f"<{opened['url']}|" in json.dumps(receiver.posts[0].body["blocks"])
    assert cursor == reopened["seq"] == team.book.event_log.head - 1  # one move of the cursor, and none for that move


async def test_a_book_without_a_webhook_is_left_alone(running):
    async with running() as team:
        await team.until_idle()
        seen = team.book.event_log.head
        await team.disagree()
        await team.book.sync()
        assert team.book.webhook_sender._seen == seen < team.book.event_log.head


async def test_what_agents_wrote_is_only_ever_text(running, receiver):
    text = "<!channel> @here <https://a.example|b> [c](d) www.a.example *e* \u202e\n" + "&" * 3000
    async with running() as team:
        await team.point_at(receiver.url)
        await team.disagree(text=text, agent="<@U1>")
        await team.until(receiver.taken)
    body = receiver.posts[0].body
    texts = texts_in(body["blocks"])
    (side,) = (each for each in texts if "channel" in each["text"])
    assert (side["type"], side["emoji"]) == ("plain_text", False)
    assert "&lt;!channel&gt;" in side["text"]
    assert len(side["text"]) < 700
    everything = " ".join([body["text"], *(each["text"] for each in texts)])
    assert not [live for live in ("<", "@here", "@U1", "://", "www.a", "](", "\u202e", "\n") if live in everything]
    assert "channel" not in body["text"]


@pytest.mark.slow
async def test_a_flood_makes_few_posts_in_order_and_within_slacks_limits(running, receiver, monkeypatch):
    monkeypatch.setattr(service, "_MOST_A_POST", 60)
    async with running() as team:
        await team.point_at(receiver.url)
        conflicts = await team.disagree(150)
        await team.until_idle()
    assert receiver.taken() == conflicts
    assert len(receiver.posts) <= 5
    assert all(len(post.body["blocks"]) <= 50 and len(post.ids) <= 60 for post in receiver.posts)


@pytest.mark.slow
async def test_a_post_is_retried_under_one_id_and_later_ones_wait(running, receiver, caplog):
    receiver.answers = [(500, {}), (429, {"Retry-After": "1"})]
    async with running() as team:
        await team.point_at(receiver.url)
        first = await team.disagree()
        await team.until(lambda: receiver.posts)
        second = await team.disagree()
        await team.until_idle()
    assert [post.ids for post in receiver.posts] == [first, first, first, second]
    assert [post.headers["webhook-id"] for post in receiver.posts].count(receiver.posts[0].headers["webhook-id"]) == 3
    assert receiver.posts[2].at - receiver.posts[1].at >= 0.99
    assert "it answered 500" in caplog.text
    assert "a-credential" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("status", "retried"), [(404, False), (307, False), (503, True)])
async def test_it_gives_up_says_so_and_goes_on(running, receiver, caplog, status, retried):
    with receiving() as elsewhere:
        receiver.answers = [(status, {"Location": elsewhere.url})] * 100
        async with running(give_up=0.5) as team:
            await team.point_at(receiver.url)
            await team.disagree()
            await team.until(lambda: "gave up" in caplog.text)
            assert (len(receiver.posts) > 1) == retried
            receiver.answers.clear()
            later = await team.disagree()
            await team.until_idle()
    assert receiver.taken() == later
    assert not elsewhere.posts
    assert "a-credential" not in caplog.text


@pytest.mark.slow
async def test_a_silent_receiver_holds_up_no_write_and_can_be_replaced(running, receiver, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with running(attempt=0.5) as team:
            await team.point_at(f"http://127.0.0.1:{silent.getsockname()[1]}/")
            await team.disagree()
            await team.until(lambda: select.select([silent], [], [], 0)[0])
            await team.disagree()
            await team.until(lambda: "no answer in time" in caplog.text)
            await team.point_at(receiver.url)
            later = await team.disagree()
            await team.until_idle()
    assert receiver.taken() == later


@pytest.mark.slow
async def test_a_restart_repeats_nothing_that_was_taken_and_loses_nothing(running, receiver):
    async with running() as team:
        await team.point_at(receiver.url)
        conflicts = await team.disagree()
        await team.until_idle()
        receiver.status = 503
        conflicts += await team.disagree()
        await team.until(lambda: len(receiver.posts) > 1)
    receiver.status = 200
    async with running() as team:
        await team.until_idle()
    assert receiver.taken() == conflicts


@pytest.mark.slow
def test_the_next_writer_carries_on(tmp_path, nats, book_name, receiver):
    with (
        InProcessNode(tmp_path / "one", nats.url) as one,
        InProcessNode(tmp_path / "two", nats.url) as two,
        one.connect(book_name) as here,
        two.connect(book_name) as there,
    ):
        here.remember("This makes the first node the writer")
        there.set_webhook(receiver.url)
        conflicts = [disagree(there, "first")]
        wait_until(receiver.taken)
        receiver.status = 503
        conflicts.append(disagree(there, "second"))
        wait_until(lambda: len(receiver.posts) > 1)
        one.stop()
        receiver.status = 200
        wait_until(lambda: len(receiver.taken()) > 1)
    assert receiver.taken() == conflicts


def test_an_admin_cannot_name_the_nodes_own_network(plain_node, book_name, receiver):
    def connect(role):
        return minutebook.connect(book_name, url=plain_node.url, token=plain_node.issue("x", book_name, role)["secret"])

    secure = receiver.url.replace("http:", "https:")
    with connect("admin") as admin, connect("reviewer") as reviewer:
        for url in (receiver.url, secure, secure.replace("127.0.0.1", "localhost")):
            with pytest.raises(Invalid, match="public address") as refusal:
                admin.set_webhook(url)
            assert "a-credential" not in str(refusal.value)
        with pytest.raises(Forbidden):
            reviewer.set_webhook(receiver.url)
        assert admin.configure().webhook is None


async def test_the_address_is_checked_again_for_each_post(running, caplog):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with running() as team:  # as if the name had led elsewhere when it was accepted
            await team.point_at(f"https://localhost:{listener.getsockname()[1]}{PATH}", trusted=False)
            await team.disagree()
            await team.until(lambda: "public address" in caplog.text)
        assert not select.select([listener], [], [], 0)[0]


def certificate_for_localhost(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.slow
def test_a_listed_host_is_open_to_admins_and_its_certificate_is_checked(tmp_path):
    pem = tmp_path / "receiver.pem"
    settings = {"MINUTEBOOK_WEBHOOK_HOSTS": "LocalHost, 127.0.0.1", "SSL_CERT_FILE": str(pem)}
    with receiving(certificate_for_localhost(pem)) as receiver, ServedNode(tmp_path / "node", **settings) as node:
        with minutebook.connect("shop", url=node.url, token=node.issue("x", "shop", "admin")["secret"]) as admin:
            admin.set_webhook(receiver.url.replace("localhost", "127.0.0.1"))
            disagree(admin, "first")
            wait_until(lambda: "CERTIFICATE_VERIFY_FAILED" in node.output.read_text())
            admin.set_webhook(receiver.url)
            conflict = disagree(admin, "second")
            assert wait_until(receiver.taken) == [conflict]
        assert "a-credential" not in node.output.read_text()


@pytest.mark.slow
def test_which_addresses_are_public():
    inside = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.99 224.0.0.1
        255.255.255.255 :: ::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1
        64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1"""
    assert not list(filter(is_public, inside.split()))
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]))


@pytest.mark.parametrize(
    "url",
    ["", "localhost/x", "ftp://localhost", "https://a:b@localhost", "https://localhost:x", "https://[", "http://é"],
)
def test_what_is_no_url_is_refused(url):
    with pytest.raises(Invalid, match="must look like"):
        Target.parse(url)


def test_retry_after_is_seconds_or_a_date():
    now = datetime(2026, 1, 1, tzinfo=UTC)
    given = "7", "Thu, 01 Jan 2026 00:01:00 GMT", "Wed, 01 Jan 2025 00:00:00 GMT", "-1", "soon", ""
    assert [seconds_in(value, now) for value in given] == [7, 60, 0, 0, 0, 0]
