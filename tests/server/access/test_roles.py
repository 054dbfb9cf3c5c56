"""Every route and MCP tool against every role, another agent and another book. A new one needs a row in `TABLE`."""

import http.client
import json
import os
import re
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from string import Template
from typing import NamedTuple
from urllib.parse import urlencode

import pytest

from minutebook.model import commands
from minutebook.model.wire import ROLES
from minutebook.server.http.app import App
from minutebook.workers import purger
from support.nodes import InProcessNode
from support.servers.issuer import identity_provider
from support.workers import submit_as, suspect

ANYONE = "anyone"
BOOK = "/v1/books/$book"

# The least role, and arguments that succeed with it. Each $name is made afresh by a `Scene`.
TABLE = {
    "GET /healthz": (ANYONE, {}),
    "GET /readyz": (ANYONE, {}),
    "GET /openapi.json": (ANYONE, {}),
    "GET /.well-known/oauth-protected-resource": (ANYONE, {}),
    "GET /.well-known/oauth-protected-resource/mcp": (ANYONE, {}),
    "GET /": (ANYONE, {}),
    "GET /page/$file": (ANYONE, {}),
    "GET /sign-in": (ANYONE, {"code": "spent"}),
    "POST /sign-in": ("reader", {}),
    "POST /sign-out": ("reader", {}),
    "POST /v1/sign-in-links": ("reader", {}),
    "GET /v1/me": ("reader", {}),
    "GET /metrics": ("reader", {}),
    "GET /v1/node": ("reader", {}),
    "GET /v1/log": ("reader", {}),
    "GET /v1/books": ("reader", {}),
    "GET /v1/tokens": ("admin", {}),
    "POST /v1/tokens": ("admin", {"agent": "cy", "books": ["$book"], "role": "reader"}),
    "POST /v1/tokens/$token_id/revoke": ("admin", {}),
    f"GET {BOOK}": ("reader", {}),
    f"GET {BOOK}/entries": ("reader", {"author": "bob", "status": "all"}),
    f"GET {BOOK}/entries/$entry_id": ("reader", {}),
    f"GET {BOOK}/entries/$entry_id/why": ("reader", {}),
    f"GET {BOOK}/conflicts": ("reader", {}),
    f"GET {BOOK}/conflicts/$conflict_id": ("reader", {}),
    f"GET {BOOK}/history": ("reader", {"author": "bob"}),
    f"GET {BOOK}/graph": ("reader", {}),
    f"GET {BOOK}/knew": ("reader", {"agent": "bob"}),
    f"GET {BOOK}/notices": ("reader", {}),
    f"GET {BOOK}/events": ("reader", {"after": 0}),
    f"POST {BOOK}/recall": ("reader", {"query": "salaries"}),
    f"POST {BOOK}/brief": ("reader", {"task": "salaries"}),
    f"POST {BOOK}/check": ("reader", {"text": "$text", "topic": "salaries"}),
    f"POST {BOOK}/governing": ("reader", {"paths": ["salaries.csv"]}),
    f"POST {BOOK}/updates": ("reader", {"session": "$text", "start": True, "prompt": "salaries", "adopt": True}),
    f"POST {BOOK}/updates/await": ("reader", {"session": "$text", "watcher": "w", "wait": 0, "adopt": True}),
    f"POST {BOOK}/reviews": ("reader", {"session": "$text", "kind": "report", "text": "I chose to publish salaries"}),
    f"POST {BOOK}/acts/intents": ("reader", {"session": "$text", "paths": ["salaries.csv"]}),
    f"POST {BOOK}/acts/breaches": ("reader", {"session": "$text", "breaches": []}),
    f"POST {BOOK}/acts": ("reader", {"session": "$text", "paths": ["a.py"]}),
    f"GET {BOOK}/acts": ("reader", {"agent": "bob"}),
    f"POST {BOOK}/bans": ("reader", {"paths": ["salaries.csv"]}),
    f"POST {BOOK}/notices/$notice_id/ack": ("reader", {}),
    f"POST {BOOK}/cursors": ("reader", {"name": "watcher", "after": 1}),
    f"POST {BOOK}/sync": ("reader", {}),
    f"GET {BOOK}/log": ("reader", {}),
    "POST /v1/books/$spare_book/log": ("admin", {"upload": "u", "last": True}),
    f"GET {BOOK}/queue": ("reader", {}),
    f"GET {BOOK}/entries/$entry_id/reliance": ("reader", {}),
    f"GET {BOOK}/settled": ("reader", {}),
    f"GET {BOOK}/conflicts/$settled_id/outcome": ("reader", {}),
    f"POST {BOOK}/matches": ("reader", {"query": "salaries", "status": "all"}),
    f"GET {BOOK}/entries/$entry_id/markup": ("reader", {}),
    f"GET {BOOK}/told": ("reader", {"agent": "bob"}),
    f"GET {BOOK}/stops": ("reader", {}),
    f"GET {BOOK}/work": ("reader", {}),
    f"GET {BOOK}/changes": ("reader", {"since": 0}),
    f"GET {BOOK}/agents": ("reader", {}),
    f"GET {BOOK}/unheard": ("reader", {"agent": "bob"}),
    f"GET {BOOK}/timings": ("reader", {}),
    f"POST {BOOK}/webhook": ("admin", {}),
    f"GET {BOOK}/merges": ("reader", {}),
    f"GET {BOOK}/health": ("reader", {}),
    f"GET {BOOK}/settings": ("reader", {}),
    f"POST {BOOK}/entries/$private_id/share": ("writer", {}),
    f"POST {BOOK}/entries/$archived_id/restore": ("writer", {}),
    f"POST {BOOK}/entries/$entry_id/stale": ("writer", {"cause": "changed", "commit": "abcdef0"}),
    f"POST {BOOK}/entries/$entry_id/move": ("writer", {"paths": ["lib/**"]}),
    f"POST {BOOK}/entries/land": ("writer", {"entries": ["$entry_id"]}),
    f"POST {BOOK}/entries/abandon": ("reviewer", {"entries": ["$entry_id"]}),
    f"POST {BOOK}/merges": ("reviewer", {"entries": ["$proposed_id"], "accept": True}),
    f"POST {BOOK}/curate": ("reviewer", {"dry_run": True}),
    f"POST {BOOK}/settings": ("admin", {"secrets": "refuse"}),
    f"POST {BOOK}/entries/$own_entry_id/erase": ("writer", {}),
    f"POST {BOOK}/entries/$entry_id/erase": ("admin", {}),
    f"POST {BOOK}/erasures": ("admin", {"author": "cy"}),
    "POST /v1/books/$spare_book/erase": ("admin", {"origin": "none"}),
    f"POST {BOOK}/entries": ("writer", {"text": "$text"}),
    f"POST {BOOK}/entries/batch": ("writer", {"items": [{"text": "$text"}]}),
    f"POST {BOOK}/entries/$entry_id/supersede": ("writer", {"text": "$text"}),
    f"POST {BOOK}/entries/$entry_id/contradict": ("writer", {"text": "$text"}),
    f"POST {BOOK}/entries/$entry_id/endorse": ("writer", {}),
    f"POST {BOOK}/entries/$own_entry_id/retract": ("writer", {}),
    f"POST {BOOK}/conflicts/$conflict_id/comments": ("writer", {"text": "$text"}),
    f"POST {BOOK}/conflicts/$conflict_id/concede": ("writer", {}),
    f"POST {BOOK}/entries/$entry_id/retract": ("reviewer", {}),
    f"POST {BOOK}/entries/$entry_id/pin": ("reviewer", {}),
    f"POST {BOOK}/conflicts/$conflict_id/resolve": ("reviewer", {"dismiss": True}),
    f"POST {BOOK}/conflicts/$settled_id/reopen": ("reviewer", {}),
    f"GET {BOOK}/suspicions": ("reader", {"status": "all"}),
    f"POST {BOOK}/suspicions/$suspicion_id/confirm": ("writer", {}),
    f"POST {BOOK}/suspicions/$suspicion_id/clear": ("writer", {}),
    f"POST {BOOK}/suspicions/$pinned_suspicion_id/clear": ("reviewer", {}),
    f"POST {BOOK}/suspicions/$cleared_id/reopen": ("reviewer", {}),
    f"POST {BOOK}/recheck": ("reviewer", {}),
    f"POST {BOOK}/rebuild": ("admin", {}),
    f"POST {BOOK}/verify": ("admin", {}),
    "GET /mcp": ("reader", {}),
    "DELETE /mcp": ("reader", {}),
    "POST /mcp": ("reader", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    "resource minutebook://brief": ("reader", {}),
    "resource minutebook://conflicts": ("reader", {}),
    "tool recall": ("reader", {"query": "salaries"}),
    "tool check": ("reader", {"text": "$text", "topic": "salaries"}),
    "tool conflicts": ("reader", {}),
    "tool history": ("reader", {"topic": "salaries"}),
    "tool inbox": ("reader", {}),
    "tool ack": ("reader", {"notice_id": "$notice_id"}),
    "tool decide": ("writer", {"text": "$text"}),
    "tool remember": ("writer", {"text": "$text"}),
    "tool checkpoint": ("writer", {"goal": "$text"}),
    "tool supersede": ("writer", {"entry_id": "$entry_id", "text": "$text"}),
    "tool contradict": ("writer", {"entry_id": "$entry_id", "text": "$text"}),
    "tool comment": ("writer", {"conflict_id": "$conflict_id", "text": "$text"}),
    "tool concede": ("writer", {"conflict_id": "$conflict_id"}),
    "tool endorse": ("writer", {"entry_id": "$entry_id"}),
    "tool retract": ("writer", {"entry_id": "$own_entry_id"}),
    "tool share": ("writer", {"entry_id": "$private_id"}),
    "tool suspicions": ("reader", {"status": "all"}),
    "tool confirm": ("writer", {"suspicion_id": "$suspicion_id"}),
    "tool answer": ("writer", {"suspicion_id": "$suspicion_id", "holds": True}),
    "tool clear": ("writer", {"suspicion_id": "$suspicion_id"}),
    "tool resolve": ("reviewer", {"conflict_id": "$conflict_id", "dismiss": True}),
}
GUARDED = [call for call, (least, _) in TABLE.items() if least != ANYONE]

OWN_BOOK, SPARE_BOOK, OTHER_BOOK, ABSENT_BOOK = "shop", "spare", "payroll", "unwritten"
HIDDEN = "Salaries are kept in the blue safe"  # in Bob's private entry, and in the other book
LAST_WORDS = "Everything hidden has been written"

DONE, UNAUTHENTICATED, FORBIDDEN = "done", "unauthenticated", "forbidden"
# A tool's refusal is only text.
FORBIDDING = re.compile(r"Not done: (this token is for|only an? \w+ may)")


class Reply(NamedTuple):
    outcome: str
    text: str


def is_mcp(call):
    return call.startswith(("tool ", "resource ")) or call.endswith(" /mcp")


def names_a_book(call):
    return is_mcp(call) or re.search(r"\$(spare_)?book", f"{call}{TABLE[call]}")


class Scene:
    """What a call needs to exist in Ann's book, made when it is first asked for."""

    def __init__(self, site, **given):
        self._site = site
        self.book, self.file = OWN_BOOK, "app.js"
        self.text = f"Note {os.urandom(6).hex()}"
        vars(self).update(given)

    def __getitem__(self, name):
        return getattr(self, name)

    @cached_property
    def entry_id(self):
        return self._site.bob.remember(f"Bob's {self.text}", paths=["src/**"], branch="topic", unmerged=True).id

    @cached_property
    def private_id(self):
        return self._site.ann.remember(f"Ann's private {self.text}", private=True).id

    @cached_property
    def archived_id(self):
        return self._site.as_curator(commands.Archive(entry_id=self.own_entry_id))

    @cached_property
    def proposed_id(self):
        into = self._site.bob.remember(f"Likewise {self.text}").id
        return self._site.as_curator(commands.ProposeMerge(entry_id=self.own_entry_id, into=into))

    @property
    def spare_book(self):
        return SPARE_BOOK if self.book == OWN_BOOK else self.book

    @cached_property
    def own_entry_id(self):
        return self._site.ann.remember(f"Ann's {self.text}").id

    @cached_property
    def conflict_id(self):
        return self._site.bob.contradict(self.own_entry_id, f"Not {self.text}").conflicts[0].id

    @cached_property
    def settled_id(self):
        self._site.bob.resolve(self.conflict_id, keep=self.own_entry_id)
        return self.conflict_id

    @cached_property
    def suspicion_id(self):
        own = self._site.ann.remember(f"Ann's {os.urandom(6).hex()}").id  # as a pair is questioned only once
        return suspect(self._site.node, self._site.ann, own, self.entry_id)

    @cached_property
    def pinned_suspicion_id(self):
        for entry in self._site.bob.entries():
            if entry.pinned:  # the number of pins is limited
                self._site.bob.unpin(entry.id)
        self._site.bob.pin(self.entry_id)
        return self.suspicion_id

    @cached_property
    def cleared_id(self):
        return self._site.ann.clear(self.suspicion_id).id

    @cached_property
    def notice_id(self):
        self._site.bob.retract(self.own_entry_id)
        return next(notice.id for notice in self._site.ann.inbox() if notice.entry == self.own_entry_id)

    @cached_property
    def token_id(self):
        return self._site.node.issue("cy", self.book, "reader")["id"]


class Site:
    """A node on which Ann has a token of each role for one book."""

    def __init__(self, node, ann, bob):
        self.node, self.ann, self.bob = node, ann, bob
        self.untouched = defaultdict(lambda: Scene(self))  # by call. A refusal changes nothing, so refusals share it
        self.tokens = {role: node.issue("ann", "", role, books=[OWN_BOOK, SPARE_BOOK])["secret"] for role in ROLES}

    def as_curator(self, command):
        submit_as("minutebook/curator", self.node, self.ann, command)
        return command.entry_id

    def call(self, call, token, scene=None, *, headers=None, query=None, **more):
        filled = Template(json.dumps([call, TABLE[call][1] | more])).substitute(scene := scene or Scene(self))
        call, arguments = json.loads(filled)
        method, target = call.split()
        query = ({"book": scene.book} if is_mcp(call) else {}) if query is None else query
        if method == "tool":
            method, target, arguments = "POST", "/mcp", rpc("tools/call", name=target, arguments=arguments)
        elif method == "resource":
            method, target, arguments = "POST", "/mcp", rpc("resources/read", uri=target)
        query, body = (query, json.dumps(arguments)) if method == "POST" else (query | arguments, None)
        reply = self.send(method, f"{target}?{urlencode(query)}", body, token, headers or {})
        if "/eras" in target and reply.outcome == DONE:
            self.ann.sync()  # plain HTTP does not retry while the book is opened anew
        exports_all = call.endswith(f"{OWN_BOOK}/log") and token == self.tokens["admin"] and not headers
        assert (HIDDEN in reply.text) == (exports_all and reply.outcome == DONE)
        assert OTHER_BOOK not in reply.text or OTHER_BOOK in f"{filled}{query}{headers}"
        return reply

    def send(self, method, target, body, token, headers):
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"} | headers
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.node.port, timeout=30)) as connection:
            connection.request(method, target, body, headers)
            response, text = connection.getresponse(), ""
            is_stream = response.headers.get_content_type() == "text/event-stream"
            while not (is_stream and LAST_WORDS in text) and (line := response.readline()):
                text += line.decode()
        return Reply(outcome_of(response.status, text), text)

    def listed_by_mcp(self, kind):
        reply = self.send("POST", f"/mcp?book={OWN_BOOK}", json.dumps(rpc(f"{kind}/list")), self.tokens["admin"], {})
        return json.loads(reply.text)["result"][kind]


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def outcome_of(status, text):
    """A batch and MCP tell of a refusal inside a 200. /mcp's 405 means that there is no stream, and comes last."""
    if status == 401:
        return UNAUTHENTICATED
    if status == 403 or '"code":"forbidden"' in text or FORBIDDING.search(text):
        return FORBIDDEN
    if "cannot be checked again" in text:  # this node has no models, and says so only to a caller who is allowed
        return DONE
    has_failed = status not in (200, 303, 405) or re.search(r'"isError":true|"(error|problem)":\{"code"', text)
    return f"{status} {text}" if has_failed else DONE


@pytest.fixture(scope="module")
def provider():
    """Only so that the node has sign-in metadata to serve."""
    with identity_provider() as running:
        yield running


@pytest.fixture(scope="module")
def prompt_purges():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(purger, "_GATHER", 0.01)
        yield


@pytest.fixture(scope="module")
def site(provider, prompt_purges, tmp_path_factory):
    node = InProcessNode(
        tmp_path_factory.mktemp("roles") / "home",
        MINUTEBOOK_RATE="100000",
        MINUTEBOOK_PUBLIC_URL="https://memory.example",
        MINUTEBOOK_OIDC_ISSUER=provider.url,
        MINUTEBOOK_OIDC_GRANTS="nobody=reader:nothing",
    )
    with node, node.connect(OWN_BOOK, "ann") as ann, node.connect(OWN_BOOK, "bob") as bob:
        with node.connect(OTHER_BOOK, "ann") as other:
            other.decide(HIDDEN, topic="salaries", paths=["*"])
        node.issue("ann", OTHER_BOOK, "reader")
        hidden = bob.remember(HIDDEN, "decision", topic="salaries", paths=["*"], private=True)
        bob.contradict(ann.remember("Salaries are public").id, by=hidden.id)
        suspect(node, bob, hidden.id, ann.remember("Salaries are in the wiki").id)
        bob.remember(LAST_WORDS)
        yield Site(node, ann, bob)


@pytest.mark.slow
def test_the_table_has_every_route_tool_and_resource(site, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_TOOLS", "all")
    routes = App(node=None, gate=None).routes
    served = {f"{method} {route.path}" for route in routes for method in route.methods - {"HEAD"}}
    served |= {f"tool {tool['name']}" for tool in site.listed_by_mcp("tools")}
    served |= {f"resource {resource['uri']}" for resource in site.listed_by_mcp("resources")}

    assert {re.sub(r"\$\w+", "*", call) for call in TABLE} == {re.sub(r"{.*?}", "*", call) for call in served}


@pytest.mark.slow
@pytest.mark.parametrize("call", TABLE)
def test_a_call_needs_its_role(site, call):
    least = TABLE[call][0]
    allowed = ROLES if least == ANYONE else ROLES[ROLES.index(least) :]
    expected = {role: DONE if role in allowed else FORBIDDEN for role in ROLES}
    expected |= dict.fromkeys(("no token", "a wrong token"), DONE if least == ANYONE else UNAUTHENTICATED)
    tokens = site.tokens | {"no token": None, "a wrong token": site.tokens["admin"].replace("_", "_0", 1)}

    scenes = {who: Scene(site) if expected[who] == DONE else site.untouched[call] for who in tokens}

    assert {who: site.call(call, token, scenes[who]).outcome for who, token in tokens.items()} == expected


@pytest.mark.slow
@pytest.mark.parametrize("call", [call for call in GUARDED if TABLE[call][0] != "reader"])
def test_a_header_lowers_a_role_and_cannot_raise_it(site, call):
    scene = site.untouched[call]
    for token, asked in (("reader", "admin"), ("admin", "reader")):
        assert site.call(call, site.tokens[token], scene, headers={"Minutebook-Role": asked}).outcome == FORBIDDEN


@pytest.mark.slow
@pytest.mark.parametrize("call", GUARDED)
def test_a_token_cannot_act_as_another_agent(site, call):
    scene = site.untouched[call]
    for other in ("bob", "anna", "bob/ann", "minutebook/detector"):
        ways = [{"headers": {"Minutebook-Agent": other}}]
        if is_mcp(call) and not call.startswith(("GET", "DELETE")):
            ways.append({"query": {"agent": other, "book": scene.book}})
        if call.startswith("tool "):
            ways.append({"agent": other})
        for way in ways:
            assert site.call(call, site.tokens["admin"], scene, **way).outcome == FORBIDDEN, way


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "way", "author"),
    [
        (f"POST {BOOK}/entries", {}, "ann"),
        (f"POST {BOOK}/entries", {"headers": {"Minutebook-Agent": "ann/helper"}}, "ann/helper"),
        ("tool decide", {"agent": "ann/helper"}, "ann/helper"),
        ("tool decide", {"headers": {"Mcp-Session-Id": "1.bob"}}, "ann"),  # where a client's own name travels
    ],
)
def test_a_write_is_by_the_tokens_agent_or_its_subagent(site, call, way, author):
    scene = Scene(site)
    site.call(call, site.tokens["writer"], scene, **way)
    assert [entry.agent for entry in site.ann.entries() if entry.text == scene.text] == [author]


@pytest.mark.slow
@pytest.mark.parametrize("call", [call for call in TABLE if names_a_book(call)])
def test_another_book_is_refused_alike_whether_or_not_it_exists(site, call):
    scene = site.untouched[call]

    def replies(book):
        elsewhere = Scene(site, **vars(scene) | {"book": book})
        found = [site.call(call, site.tokens["admin"], elsewhere)]
        if is_mcp(call):
            found.append(site.call(call, site.tokens["admin"], scene, query={}, headers={"Minutebook-Book": book}))
        if call == f"POST {BOOK}/recall":
            found.append(site.call(call, site.tokens["admin"], scene, also=[book]))
        return [reply._replace(text=reply.text.replace(book, "BOOK")) for reply in found]

    existing, absent = replies(OTHER_BOOK), replies(ABSENT_BOOK)

    assert existing == absent
    assert {reply.outcome for reply in existing} == {FORBIDDEN}


@pytest.mark.slow
@pytest.mark.parametrize("call", [call for call in TABLE if call.startswith("GET") and not names_a_book(call)])
def test_a_call_about_no_book_shows_no_sign_of_a_new_one(site, call, book_name):
    token = site.node.issue("ann", "quiet", "admin")["secret"]
    before = site.call(call, token)
    assert before.outcome == DONE

    site.node.issue("bob", book_name, "writer")
    with site.node.connect(book_name, "bob") as book:
        book.decide(HIDDEN)

    assert site.call(call, token) == before


def test_the_token_of_another_book_is_as_good_as_absent(site):
    def refusal(token_id):
        reply = site.call("POST /v1/tokens/$token_id/revoke", site.tokens["admin"], Scene(site, token_id=token_id))
        return reply.outcome.replace(token_id, "ID")

    assert refusal(site.node.issue("bob", OTHER_BOOK, "reader")["id"]) == refusal("t0000000000") != DONE


@pytest.mark.slow
@pytest.mark.parametrize("books", [["*"], [f"{OWN_BOOK}*"], [OWN_BOOK, OTHER_BOOK]])
def test_an_admin_cannot_issue_a_token_for_more_books_than_its_own(site, books):
    assert site.call("POST /v1/tokens", site.tokens["admin"], books=books).outcome == FORBIDDEN


@pytest.mark.slow
def test_a_reader_cannot_start_a_book(site):
    reply = site.call(f"POST {BOOK}/cursors", site.tokens["reader"], Scene(site, book=SPARE_BOOK))
    assert (reply.outcome, site.node.connect(SPARE_BOOK).status().seq) == (FORBIDDEN, 0)
