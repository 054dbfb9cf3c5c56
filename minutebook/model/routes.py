"""The HTTP API as a table. The client, the node's router and the OpenAPI document are all made from it.

A request's fields fill the `{placeholders}` of its path. The others are the query string of a GET, or else the
JSON body.
"""

import re
from typing import Any, Generic, TypeVar

import msgspec

from minutebook.model import commands, queries, wire
from minutebook.model import context_requests as context
from minutebook.model.commands import Request
from minutebook.model.errors import Invalid
from minutebook.model.records import (
    Act,
    Attempt,
    Ban,
    BookSettings,
    BookStatus,
    Checked,
    Clearance,
    Conflict,
    Entry,
    Erased,
    Event,
    Lineage,
    Link,
    Loaded,
    LogPage,
    LogStatus,
    Merge,
    NodeStatus,
    Notice,
    Page,
    Recalled,
    Receipt,
    Rechecked,
    Suspicion,
    Token,
    Update,
    Verification,
)
from minutebook.model.records.curation import Curation, Health
from minutebook.model.records.dashboard import (
    AgentSummary,
    Changed,
    Identity,
    Markup,
    Matches,
    Outcome,
    Queue,
    Reliance,
    SignInLink,
    Stop,
    Timing,
    Told,
    Webhook,
)

Q = TypeVar("Q", bound=Request)
R = TypeVar("R")

ROUTES: list["Route[Any, Any]"] = []


class Route(Generic[Q, R]):
    """`role` is the least that may call it. What a role may write is for the rules to say."""

    def __init__(
        self, name: str, target: str, request: type[Q], reply: type[R], summary: str, role: str = "reader"
    ) -> None:
        self.name = name
        self.role = role
        self.method, self.path = target.split()
        self.placeholders: list[str] = re.findall(r"{(\w+)}", self.path)
        self.request = request
        self.reply = reply
        self.summary = summary
        ROUTES.append(self)

    def parse(self, arguments: object) -> Q:
        """The checked request that these arguments make."""
        try:
            return msgspec.convert(arguments, self.request)
        except msgspec.ValidationError as error:
            problem, _, field = str(error).partition(" - at `$.")
            raise Invalid(f"{field.rstrip('`')}: {problem}" if field else problem) from None
        except UnicodeError:
            raise Invalid("an argument is not valid Unicode") from None


def _in_book(
    name: str, target: str, request: type[Q], reply: type[R], summary: str, role: str = "reader"
) -> Route[Q, R]:
    method, _, path = target.partition(" ")
    return Route(name, f"{method} {wire.BOOK_PATH}{path}", request, reply, summary, role)


# fmt: off
NODE = Route("node", "GET /v1/node", Request, NodeStatus, "Describe the node")
BOOKS = Route("books", "GET /v1/books", Request, list[BookStatus], "List the books that the token covers")
LOG = Route("log", "GET /v1/log", Request, LogStatus, "Describe the log, and the nodes on it")
ME = Route("me", "GET /v1/me", Request, Identity, "Say whom this request acts as")
SIGN_IN_LINK = Route("sign_in_link", "POST /v1/sign-in-links", Request, SignInLink,
                     "Make a link that signs a browser in to the review page")

CREATE_TOKEN = Route("create_token", "POST /v1/tokens", commands.CreateToken, Token, "Issue a token", "admin")
TOKENS = Route("tokens", "GET /v1/tokens", Request, list[Token], "List the tokens", "admin")
REVOKE_TOKEN = Route("revoke_token", "POST /v1/tokens/{token_id}/revoke", commands.RevokeToken, Token,
                     "Revoke a token", "admin")

REMEMBER = _in_book("remember", "POST /entries", commands.Remember, Receipt, "Record an entry")
REMEMBER_MANY = _in_book("remember_many", "POST /entries/batch", commands.RememberMany, list[Attempt],
                         "Record several entries")
SUPERSEDE = _in_book("supersede", "POST /entries/{entry_id}/supersede", commands.Supersede, Receipt,
                     "Replace an entry")
CONTRADICT = _in_book("contradict", "POST /entries/{entry_id}/contradict", commands.Contradict, Receipt,
                      "Dispute an entry")
ENDORSE = _in_book("endorse", "POST /entries/{entry_id}/endorse", commands.Endorse, Receipt,
                   "Agree with an entry")
RETRACT = _in_book("retract", "POST /entries/{entry_id}/retract", commands.Retract, Receipt,
                   "Withdraw an entry")
RESOLVE = _in_book("resolve", "POST /conflicts/{conflict_id}/resolve", commands.Resolve, Receipt,
                   "Settle a conflict")
CONCEDE = _in_book("concede", "POST /conflicts/{conflict_id}/concede", commands.Concede, Receipt,
                   "Give up your own side of a conflict")
PIN = _in_book("pin", "POST /entries/{entry_id}/pin", commands.Pin, Receipt, "Pin or unpin an entry")
REOPEN = _in_book("reopen", "POST /conflicts/{conflict_id}/reopen", commands.Reopen, Receipt,
                  "Undo one ruling on a conflict")
CONFIRM = _in_book("confirm", "POST /suspicions/{suspicion_id}/confirm", commands.Confirm, Receipt,
                   "Answer that a suspicion's entries clash")
CLEAR = _in_book("clear", "POST /suspicions/{suspicion_id}/clear", commands.Clear, Receipt,
                 "Answer that a suspicion's entries both hold")
REOPEN_SUSPICION = _in_book("reopen_suspicion", "POST /suspicions/{suspicion_id}/reopen", commands.ReopenSuspicion,
                            Receipt, "Undo the clearing of a suspicion")
COMMENT = _in_book("comment", "POST /conflicts/{conflict_id}/comments", commands.AddComment, Receipt,
                   "Comment on a conflict")
RESTORE = _in_book("restore", "POST /entries/{entry_id}/restore", commands.Restore, Receipt,
                   "Undo the archiving or merging of an entry")
SHARE = _in_book("share", "POST /entries/{entry_id}/share", commands.Share, Receipt, "Publish a private entry")
MARK_STALE = _in_book("mark_stale", "POST /entries/{entry_id}/stale", commands.MarkStale, Receipt,
                      "Report that an entry's files have changed or gone")
MOVE = _in_book("move", "POST /entries/{entry_id}/move", commands.Move, Receipt,
                "Follow a renaming of an entry's files")
LAND = _in_book("land", "POST /entries/land", commands.Land, Receipt, "Note that some entries' branch was merged")
ABANDON = _in_book("abandon", "POST /entries/abandon", commands.Abandon, Receipt,
                   "Retract the entries of an abandoned branch")
SETTLE_MERGES = _in_book("settle_merges", "POST /merges", commands.SettleMerges, Receipt,
                         "Accept or decline proposed merges")

ERASE = _in_book("erase", "POST /entries/{entry_id}/erase", commands.Erase, Receipt, "Erase an entry")
ERASE_WORDS = _in_book("erase_words", "POST /erasures", commands.EraseWords, Erased,
                       "Erase what an author wrote, or the words of some events")
ERASE_BOOK = _in_book("erase_book", "POST /erase", commands.EraseBook, BookStatus, "Erase the whole book", "admin")

GET = _in_book("get", "GET /entries/{entry_id}", queries.GetEntry, Entry, "Get an entry")
ENTRIES = _in_book("entries", "GET /entries", queries.ListEntries, Page[Entry], "List entries")
CONFLICT = _in_book("conflict", "GET /conflicts/{conflict_id}", queries.GetConflict, Conflict,
                    "Get a conflict")
CONFLICTS = _in_book("conflicts", "GET /conflicts", queries.ListConflicts, Page[Conflict], "List conflicts")
SUSPICIONS = _in_book("suspicions", "GET /suspicions", queries.ListSuspicions, Page[Suspicion], "List suspicions")
HISTORY = _in_book("history", "GET /history", queries.History, Page[Event], "List past events")
RECALL = _in_book("recall", "POST /recall", queries.Search, Recalled, "Search the live entries")
BRIEF = _in_book("brief", "POST /brief", queries.Brief, Recalled, "Say what an agent should know as it starts")
GRAPH = _in_book("graph", "GET /graph", queries.Walk, list[Link], "Walk relations and dependencies")
CHECK = _in_book("check", "POST /check", commands.Check, Checked,
                 "List what an entry would contradict, without writing it")
GOVERNING = _in_book("governing", "POST /governing", queries.Governing, Page[Entry],
                     "List the decisions and rules that govern some files")
WHY = _in_book("why", "GET /entries/{entry_id}/why", queries.GetEntry, Lineage,
               "Say what led to an entry, and what rests on it")
KNEW = _in_book("knew", "GET /knew", queries.Knew, Page[Entry], "List what an agent had written or been shown")
INBOX = _in_book("inbox", "GET /notices", queries.Listing, Page[Notice], "List your unacknowledged notices")
CATCH_UP = _in_book("catch_up", f"POST {wire.UPDATES_PATH}", context.CatchUp, Update,
                    "Say what to put in an agent's context now")
AWAIT_CORRECTION = _in_book("await_correction", f"POST {wire.AWAIT_PATH}", context.AwaitCorrection, Update,
                            "Wait for a correction to an idle agent")
REVIEW = _in_book("review", f"POST {wire.REVIEW_PATH}", context.Review, Update,
                  "Say what to put to an agent about a prompt, a plan or a report")
INTEND = _in_book("intend", f"POST {wire.INTEND_PATH}", context.Intend, Clearance, "Ask whether an act may go ahead")
REPORT_BREACHES = _in_book("report_breaches", f"POST {wire.BREACH_PATH}", context.ReportBreaches, Clearance,
                           "Say which `forbid` an act would break")
REPORT_ACT = _in_book("report_act", f"POST {wire.ACTS_PATH}", context.ReportAct, Update,
                      "Say what an agent has changed or committed")
ACTS = _in_book("acts", f"GET {wire.ACTS_PATH}", queries.ListActs, Page[Act], "List what agents did")
BANS = _in_book("bans", "POST /bans", queries.ListBans, list[Ban], "List what entries forbid in some files")
ACK = _in_book("ack", "POST /notices/{notice_id}/ack", commands.Acknowledge, BookStatus, "Acknowledge a notice")
MERGES = _in_book("merges", "GET /merges", queries.Listing, Page[Merge], "List the proposed merges")
HEALTH = _in_book("health", "GET /health", queries.Query, Health, "Say how old, used and stale the entries are")

QUEUE = _in_book("queue", "GET /queue", queries.Listing, Queue, "List the open conflicts by what rests on them")
RELIANCE = _in_book("reliance", "GET /entries/{entry_id}/reliance", queries.GetEntry, Reliance,
                    "Say who has read an entry, and who would be told if it fell")
SETTLED = _in_book("settled", "GET /settled", queries.Listing, Page[Outcome],
                   "List the closed conflicts, the latest first")
OUTCOME = _in_book("outcome", "GET /conflicts/{conflict_id}/outcome", queries.GetConflict, Outcome,
                   "Say which wording holds after a conflict")
FIND = _in_book("find", "POST /matches", queries.Find, Matches, "Search the entries that some filters allow")
MARKUP = _in_book("markup", "GET /entries/{entry_id}/markup", queries.GetEntry, list[Markup],
                  "Read an entry's text as Markdown")
CHANGES = _in_book("changes", "GET /changes", queries.Changes, Page[Changed], "List what changed between two moments")
AGENTS = _in_book("agents", "GET /agents", queries.Query, list[AgentSummary], "List the agents")
UNHEARD = _in_book("unheard", "GET /unheard", queries.Unheard, Page[Notice],
                   "List another agent's notices on shared entries")
TOLD = _in_book("told", "GET /told", queries.Unheard, Page[Told],
                "List the notices that an agent has acknowledged, the latest first")
STOPS = _in_book("stops", "GET /stops", queries.ListStops, Page[Stop], "List stops and overrides, the latest first")
AT_WORK = _in_book("at_work", "GET /work", queries.Query, list[Act], "List the files at which each agent is at work")
TIMINGS = _in_book("timings", "GET /timings", Request, list[Timing], "List the latest recalls that this node timed")

SUBSCRIBE = _in_book("subscribe", "GET /events", queries.Subscribe, Event, "Follow events as they happen")
MOVE_CURSOR = _in_book("move_cursor", "POST /cursors", commands.MoveCursor, BookStatus,
                       "Save the place of a named subscription")

STATUS = _in_book("status", "GET", Request, BookStatus, "Describe the book")
SETTINGS = _in_book("settings", "GET /settings", Request, BookSettings, "Get the book's settings")
CONFIGURE = _in_book("configure", "POST /settings", commands.Configure, BookSettings, "Change the book's settings",
                     "admin")
SET_WEBHOOK = _in_book("set_webhook", "POST /webhook", commands.SetWebhook, Webhook,
                       "Say where to post conflicts that open", "admin")
CURATE = _in_book("curate", "POST /curate", commands.Curate, Curation, "Run the curator now", "reviewer")
RECHECK = _in_book("recheck", "POST /recheck", Request, Rechecked, "Judge the book again with the present judge",
                   "reviewer")
READ_LOG = _in_book("read_log", "GET /log", queries.ReadLog, LogPage, "Read the book's log, to export it")
LOAD_LOG = _in_book("load_log", "POST /log", commands.LoadLog, Loaded, "Fill an empty book from an export", "admin")
SYNC = _in_book("sync", "POST /sync", Request, BookStatus, "Wait until all background work has caught up")
REBUILD = _in_book("rebuild", "POST /rebuild", Request, BookStatus, "Make the views anew from the log", "admin")
VERIFY = _in_book("verify", "POST /verify", Request, Verification,
                  "Check the log, and the views against a replay", "admin")
# fmt: on
