"""What calls return. Kinds, statuses and types are plain strings, so a client outlives a node that adds some."""

from datetime import datetime
from typing import Generic, TypeVar

import msgspec

from minutebook.model.errors import Error

T = TypeVar("T")

KINDS = ("decision", "fact", "procedure", "preference", "status", "relation", "pitfall", "episode")
LIVE_STATUSES = ("active", "contested")
STANDING_STATUSES = (*LIVE_STATUSES, "archived")  # of entries that nobody has overturned
ENTRY_STATUSES = (*LIVE_STATUSES, "superseded", "retracted", "archived", "erased")
RULE_KINDS = ("decision", "procedure", "preference", "pitfall")  # the kinds of entry that can govern an act
CHECKPOINT_TOPIC = "minutebook.checkpoint"  # of the private status entry that is an agent's checkpoint
STORE_TOPICS = "minutebook.store."  # begins the topic of each item of a framework's store
CONFLICT_STATUSES = ("open", "resolved", "dismissed")
SUSPICION_STATUSES = ("open", "confirmed", "cleared", "lapsed")


class Entry(msgspec.Struct, kw_only=True, frozen=True):
    """One statement on record, as it was written."""

    id: str
    seq: int
    at: datetime
    agent: str
    kind: str
    text: str
    status: str
    topic: str | None = None
    value: str | None = None
    why: str | None = None
    private: bool = False
    paths: list[str] = []
    tags: list[str] = []
    forbid: list[str] = []
    depends_on: list[str] = []
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    source: str | None = None
    weight: float = 1.0
    subject: str | None = None
    relation: str | None = None
    object: str | None = None
    superseded_by: str | None = None
    endorsed_by: list[str] = []
    conflicts: list[str] = []
    opposes: list[str] = []
    suspicions: list[str] = []  # the ids of the open suspicions
    checked: bool = False  # the detector has dealt with it, or has no need to
    pinned: bool = False
    needs_review: bool = False
    shaken_by: list[str] = []
    stale: list[str] = []  # why: changed, gone, expired or review
    review_by: datetime | None = None
    commit: str | None = None
    uncommitted: list[str] = []
    branch: str | None = None
    unmerged: bool = False
    sources: list[str] = []
    coauthors: list[str] = []


class Hit(Entry, kw_only=True, frozen=True):
    """An entry that a search found. If it is an `excerpt`, its `text` is only the passage that matched."""

    book: str
    score: float = 0.0
    excerpt: bool = False
    section: str | None = None
    signals: dict[str, float] = {}


class Recalled(msgspec.Struct, kw_only=True, frozen=True):
    """The reply to a search or a brief."""

    hits: list[Hit]
    at: datetime
    books: list[str]
    partial: bool = False
    notes: list[str] = []
    seconds: dict[str, float] = {}
    text: str | None = None  # the hits as text for a prompt, if the query asked for that


class Update(msgspec.Struct, kw_only=True, frozen=True):
    """What an agent has yet to be told. With `remind`, the agent is ending after edits and has recorded nothing."""

    text: str
    ids: list[str] = []  # of the entries, conflicts, suspicions and notices that the text shows
    corrects: bool = False  # the text tells of an entry that has fallen
    open_conflicts: int = 0
    new_conflicts: bool = False  # some of the open conflicts are news to the agent
    remind: bool = False


class Ban(msgspec.Struct, kw_only=True, frozen=True):
    """What an entry forbids, for a client to match. Without `paths` it holds for every line and command."""

    entry: str
    forbid: list[str]
    paths: list[str] | None = None  # those of the files asked about that it holds for


class Clearance(msgspec.Struct, kw_only=True, frozen=True):
    """Whether an act may go ahead. If there is a `stop`, it is the reason to give the agent, and is given once."""

    stop: str = ""
    bans: list[Ban] = []


class Merge(msgspec.Struct, kw_only=True, frozen=True):
    """The curator's proposal that `entry` be merged `into` another, which says the same."""

    seq: int
    entry: Entry
    into: Entry
    why: str | None = None


class Erased(msgspec.Struct, kw_only=True, frozen=True):
    """How many entries an erasure by author found."""

    seq: int
    entries: int


class BookSettings(msgspec.Struct, kw_only=True, frozen=True):
    """What an admin has chosen for a book."""

    secrets: str = "refuse"
    curator: bool = True  # whether the curator runs by itself
    webhook: str | None = None  # the host of the webhook's URL


class Link(msgspec.Struct, kw_only=True, frozen=True):
    """A relation or a dependency, the entry that states it, and how many steps from the start it is."""

    subject: str
    relation: str
    object: str
    entry: str
    depth: int


class Comment(msgspec.Struct, kw_only=True, frozen=True):
    """A remark in the discussion of a conflict."""

    seq: int
    at: datetime
    agent: str
    text: str
    backs: str | None = None
    evidence: list[str] = []


class Conflict(msgspec.Struct, kw_only=True, frozen=True):
    """A record that some entries cannot all hold: its present sides while open, and all of them once closed."""

    id: str
    seq: int
    at: datetime
    status: str
    reason: str
    entries: list[Entry]
    topic: str | None = None
    private: bool = False
    detector: str | None = None
    comments: list[Comment] = []
    backers: dict[str, list[str]] = {}
    resolution: str | None = None
    kept: str | None = None
    settled_by: str | None = None
    why: str | None = None
    rulings: list[int] = []  # the seq of each ruling that has not been undone, oldest first
    related: list[str] = []  # the other open conflicts that share an entry with this open one


class Suspicion(msgspec.Struct, kw_only=True, frozen=True):
    """The detector's question whether two entries, the older first, can both hold. It contests neither."""

    id: str
    seq: int
    at: datetime
    status: str
    reason: str
    entries: list[Entry]
    detector: str
    private: bool = False
    settled_by: str | None = None
    why: str | None = None
    conflict: str | None = None  # the conflict that confirming it opened


class Receipt(msgspec.Struct, kw_only=True, frozen=True):
    """Proof of a durable write, and what its writer should know about it. After a `dry_run`, what it would do."""

    id: str
    seq: int
    repeat: bool = False
    conflicts: list[Conflict] = []
    suspicions: list[Suspicion] = []
    related: list[Entry] = []
    checked: bool = False
    note: str | None = None  # why a new entry is not checked
    overturned: list[str] = []  # the entries that a ruling supersedes
    told: list[str] = []  # the agents who get a notice of that
    ended: list[str] = []  # the other conflicts that end with them
    dry_run: bool = False
    remains: list[str] = []  # the entries that an erasure leaves, though they have some of the same words
    warnings: list[str] = []  # what the write did or left that its writer may not expect, in sentences


class Checked(msgspec.Struct, kw_only=True, frozen=True):
    """What a text would contradict, and what else is near it. Unless `checked`, only topics were compared."""

    entries: list[Entry]
    related: list[Entry] = []
    suspected: list[str] = []  # the ids of those in `related` that it may contradict
    checked: bool = False
    note: str | None = None  # why it is not checked


class Rechecked(msgspec.Struct, kw_only=True, frozen=True):
    """How many entries were judged again, and the ids of what came of it."""

    entries: int = 0
    withdrawn: list[str] = []  # conflicts that were withdrawn, in whole or in part
    conflicts: list[str] = []
    suspicions: list[str] = []


class Notice(msgspec.Struct, kw_only=True, frozen=True):
    """News of an entry that an agent relied on, or a question about one of its own. `text` says it all in words."""

    id: str
    seq: int
    at: datetime
    entry: str
    change: str
    agent: str
    text: str
    old: str
    new: str | None = None
    by: str | None = None
    conflict: str | None = None
    why: str | None = None
    dependents: list[str] = []
    files: list[str] = []  # that were changed by agents who relied on the entry
    commits: list[str] = []


def ids_in(notice: Notice) -> tuple[str, ...]:
    """The id of a notice, and those of the records that its text tells of."""
    return tuple(filter(None, (notice.id, notice.entry, notice.by, notice.conflict)))


class Act(msgspec.Struct, kw_only=True, frozen=True):
    """What an agent did to the code: a run of edits, a commit, or an `override` of a `forbid`."""

    seq: int
    at: datetime
    agent: str
    kind: str
    paths: list[str]
    rested_on: list[str] = []  # the governing entries that it had written or been shown; or the one that it overrode
    commit: str | None = None
    branch: str | None = None
    task: str | None = None


class Lineage(msgspec.Struct, kw_only=True, frozen=True):
    """What led to an entry, and what rests on it. Each list goes outwards from the entry."""

    entry: Entry
    replaces: list[Entry]
    rests_on: list[Entry]
    conflicts: list[Conflict]
    replaced_by: list[Entry]
    supports: list[Entry]
    acts: list[Act] = []  # the latest that rested on it, each with only the paths that did


class Event(msgspec.Struct, kw_only=True, frozen=True):
    """Something that happened in a book. `topic`, `kind` and `text` are those of `entry`."""

    seq: int
    at: datetime
    agent: str
    type: str
    entry: str | None = None
    entries: list[str] = []
    conflict: str | None = None
    suspicion: str | None = None
    topic: str | None = None
    kind: str | None = None
    text: str | None = None
    why: str | None = None


class Page(msgspec.Struct, Generic[T], kw_only=True, frozen=True):
    """Part of a list. For the rest, ask again with `after` set to `next`, and the same `as_of`."""

    items: list[T]
    as_of: int
    next: int | None = None


class LogPage(msgspec.Struct, kw_only=True, frozen=True):
    """Some of a book's changes as stored, each a line of JSON. Of their events, some may be `withheld`."""

    lines: list[str]
    events: int
    origin: str
    withheld: int = 0  # private entries of other agents
    next: int | None = None


class Loaded(msgspec.Struct, kw_only=True, frozen=True):
    """How many events an import added, and in how many of them it redacted a secret."""

    added: int = 0
    redacted: int = 0


class Problem(msgspec.Struct, kw_only=True, frozen=True):
    """An error, as it crosses the wire."""

    code: str
    message: str

    @classmethod
    def of(cls, error: Error) -> "Problem":
        return cls(code=error.code, message=str(error))


class Attempt(msgspec.Struct, kw_only=True, frozen=True, omit_defaults=True):
    """What became of one write among many."""

    receipt: Receipt | None = None
    problem: Problem | None = None


class Progress(msgspec.Struct, frozen=True):
    """How far a long job has come. A `total` of 0 is unknown."""

    done: int
    total: int
    stage: str | None = None


class SecondJudge(msgspec.Struct, kw_only=True, frozen=True):
    """The LLM that reads a book after the detector: the `tokens` that it has used today (UTC), and its daily `cap`."""

    model: str
    cap: int
    tokens: int = 0
    waiting: int = 0  # entries that it has yet to read
    refused: int = 0  # entries for which the endpoint would not answer; each is tried again after a day
    fault: str | None = None  # why it is not reading


class BookStatus(msgspec.Struct, kw_only=True, frozen=True):
    """How long a book's log is, and how far any long work on it has come."""

    name: str
    seq: int
    progress: Progress | None = None
    unchecked: int = 0
    checking: str = "done"  # the state of checking for contradictions: done, pending, behind or off
    note: str | None = None  # `checking` in words, unless that is done
    outdated: int = 0  # entries that only an earlier version of the detector has checked
    writer: str | None = None  # the name of the node that holds its lease
    origin: str | None = None  # tells its log from that of any other book that has had its name
    erasures_owed: int = 0  # erasures whose words are hidden, but still on disk
    erasure_obstacle: str | None = None  # why the last try at removing them failed
    second_judge: SecondJudge | None = None  # if the book's writer has one


class Verification(msgspec.Struct, kw_only=True, frozen=True):
    """The result of checking a book's log, and its views against a replay."""

    ok: bool
    events: int
    problems: list[str]


class ModelStatus(msgspec.Struct, kw_only=True, frozen=True):
    """A model that is off, idle (until first needed), loading, ready or failed."""

    role: str
    name: str | None
    state: str
    detail: str | None = None


class NodeStatus(msgspec.Struct, kw_only=True, frozen=True):
    """A running node."""

    pid: int
    version: str
    log: str
    name: str = ""
    models: list[ModelStatus] = []


class LogStatus(msgspec.Struct, kw_only=True, frozen=True):
    """A log that answers: what weakens its durability, and the names of the nodes that are on it."""

    name: str
    warnings: list[str]
    nodes: list[str]


class Token(msgspec.Struct, kw_only=True, frozen=True):
    """An issued token: active, expired or revoked. Only the reply that creates it has its `secret`."""

    id: str
    agent: str
    books: list[str]
    role: str
    status: str
    at: datetime
    issued_by: str
    expires: datetime | None = None
    why: str | None = None
    secret: str | None = None
    issuer: str | None = None  # the id of the token that asked for it
    issued: list[str] = []  # the active tokens that it issued, and those that they did
