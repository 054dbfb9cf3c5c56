"""The stored format of a book; docs/reference/log-format.md describes it.

Events state outcomes, so replaying them needs no rules. They cite each other by id, and all that a user typed
sits in `words`, so that erasing it changes nothing else. Unknown fields are refused like unknown types: a node
must not act on part of an event.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import msgspec

FORMAT = 2

# An event's audience: everyone with the book, one agent (`only`), or nobody but the node.
BOOK = "book"
NODE = "node"

DETECTOR = "minutebook/detector"  # the agent under whose name the detector writes
SECOND_JUDGE = "minutebook/llm"


def only(agent: str) -> str:
    return f"agent:{agent}"


def audiences(agent: str) -> tuple[str, str]:
    """The audiences that an agent belongs to. Every check of who may see what starts here."""
    return BOOK, only(agent)


Oppositions = dict[str, tuple[str, ...]]  # entry id -> entries that it opposes; each pair is given once
Cause = Literal["topic", "supersession", "claim", "detector", "confirmation"]
ActKind = Literal["edit", "commit", "override"]
Mark = Literal["started", "briefed", "shown", "wrote", "heard", "stopped", "barred", "ended"]
Staleness = Literal["changed", "gone", "expired", "review"]


class Stored(msgspec.Struct, kw_only=True, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Words(Stored, kw_only=True, frozen=True):
    """The redactable part of an event."""

    text: str | None = None
    why: str | None = None
    topic: str | None = None
    value: str | None = None
    paths: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    source: str | None = None
    subject: str | None = None
    relation: str | None = None
    object: str | None = None
    evidence: tuple[str, ...] = ()
    branch: str | None = None


class Base(Stored, kw_only=True, frozen=True, tag_field="type"):
    audience: str = BOOK
    words: Words = Words()

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class EntryRecorded(Base, kw_only=True, frozen=True, tag="entry.recorded"):
    entry: str
    kind: str
    depends_on: tuple[str, ...] = ()
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    weight: float | None = None  # stands for 1; a float default is stored even where it is not changed
    review_by: datetime | None = None
    commit: str | None = None
    uncommitted: tuple[str, ...] = ()
    unmerged: bool = False
    sources: tuple[str, ...] = ()  # the episodes that it was promoted from; it has the words of the first


class EntryEndorsed(Base, kw_only=True, frozen=True, tag="entry.endorsed"):
    entry: str
    repeat: bool = False  # the agent endorsed the entry by writing it again
    commit: str | None = None
    uncommitted: tuple[str, ...] = ()


class EntrySuperseded(Base, kw_only=True, frozen=True, tag="entry.superseded"):
    entry: str
    by: str
    conflict: str | None = None  # the conflict that the entry lost, if a ruling superseded it
    merged: bool = False  # it was merged into an entry that says the same, so nobody needs correcting


class EntryRetracted(Base, kw_only=True, frozen=True, tag="entry.retracted"):
    entry: str


class EntryRestored(Base, kw_only=True, frozen=True, tag="entry.restored"):
    entry: str


class EntryPinned(Base, kw_only=True, frozen=True, tag="entry.pinned"):
    entry: str


class EntryUnpinned(Base, kw_only=True, frozen=True, tag="entry.unpinned"):
    entry: str


class EntryArchived(Base, kw_only=True, frozen=True, tag="entry.archived"):
    entry: str


class EntryStale(Base, kw_only=True, frozen=True, tag="entry.stale"):
    entry: str
    cause: Staleness


class EntryMoved(Base, kw_only=True, frozen=True, tag="entry.moved"):
    """The entry's files were renamed, and `words` has its paths from now on."""

    entry: str
    commit: str | None = None


class EntryLanded(Base, kw_only=True, frozen=True, tag="entry.landed"):
    """The entry's branch was merged."""

    entry: str


class EntryOffered(Base, kw_only=True, frozen=True, tag="entry.offered"):
    """The entry's author is told that others learned the same in private."""

    entry: str


class EntryShared(Base, kw_only=True, frozen=True, tag="entry.shared"):
    entry: str
    copy: str


class MergeProposed(Base, kw_only=True, frozen=True, tag="merge.proposed"):
    entry: str
    into: str


class MergeDeclined(Base, kw_only=True, frozen=True, tag="merge.declined"):
    entry: str
    into: str


class Erasure(Base, kw_only=True, frozen=True):
    """Names earlier events whose words must go. An erasure is `pending` until the log is rewritten without them."""

    pending: bool = False


class EntryErased(Erasure, kw_only=True, frozen=True, tag="entry.erased"):
    entry: str
    conflicts: tuple[str, ...] = ()  # every conflict that the entry was in; reasons and comments may quote it
    mark: str | None = None  # a short hash of an imported text, by which the next import leaves it out


class WordsErased(Erasure, kw_only=True, frozen=True, tag="words.erased"):
    """Erases the words of events other than `entry.recorded`: an author's and its subagents', or those at some seqs."""

    author: str | None = None
    events: tuple[int, ...] = ()


class BookConfigured(Base, kw_only=True, frozen=True, tag="book.configured"):
    """None leaves a setting as it was."""

    secrets: Literal["refuse", "redact"] | None = None
    curator: bool | None = None


class WebhookSet(Base, kw_only=True, frozen=True, tag="webhook.set"):
    """Its URL and secret are the `source` and `value` of its words, which no agent sees. Without them, it is off."""

    trusted: bool = False


class Withheld(Base, kw_only=True, frozen=True, tag="event.withheld"):
    """Keeps the place of an event that was left out, in a book that was imported from a partial export."""


class ConflictEvent(Base, kw_only=True, frozen=True):
    conflict: str


class Opposition(ConflictEvent, kw_only=True, frozen=True):
    cause: Cause
    opposes: Oppositions
    replacing: str | None = None  # the entry that the new side came too late to supersede
    detector: str | None = None  # the version of the detector that found it
    told: str | None = None  # the agent that the detector tells in a receipt, and so needs no notice


class ConflictOpened(Opposition, kw_only=True, frozen=True, tag="conflict.opened"):
    pass


class ConflictJoined(Opposition, kw_only=True, frozen=True, tag="conflict.joined"):
    pass


class ConflictNarrowed(ConflictEvent, kw_only=True, frozen=True, tag="conflict.narrowed"):
    """Part of a conflict is over, and the rest stays open."""

    left: tuple[str, ...] = ()
    kept: str | None = None
    dismissed: tuple[str, str] | None = None
    withdrawn: tuple[str, str] | None = None  # a pair that the detector no longer finds opposed


class ConflictResolved(ConflictEvent, kw_only=True, frozen=True, tag="conflict.resolved"):
    how: Literal["keep", "merge", "narrow", "lapse", "withdraw"]
    kept: str | None = None
    made: tuple[str, ...] = ()  # the entries that narrowing wrote


class ConflictDismissed(ConflictEvent, kw_only=True, frozen=True, tag="conflict.dismissed"):
    pass


class ConflictReopened(ConflictEvent, kw_only=True, frozen=True, tag="conflict.reopened"):
    opposes: Oppositions
    rulings: tuple[int, ...] | None = None  # the seqs of the undone rulings; None, in format 1, means all


class ConflictCommented(ConflictEvent, kw_only=True, frozen=True, tag="conflict.commented"):
    backs: str | None = None
    declares: bool = False  # its agent says that the sides clash, so the conflict is no longer only a model's guess


class SuspicionEvent(Base, kw_only=True, frozen=True):
    """The question is whether `entry` can hold beside `by`, whose check raised it."""

    suspicion: str
    entry: str
    by: str


class SuspicionRaised(SuspicionEvent, kw_only=True, frozen=True, tag="suspicion.raised"):
    detector: str
    asks: str | None = None  # the agent that is to be asked about it in an update


class SuspicionConfirmed(SuspicionEvent, kw_only=True, frozen=True, tag="suspicion.confirmed"):
    """The suspicion's entries now oppose each other in a conflict."""

    became: str


class SuspicionCleared(SuspicionEvent, kw_only=True, frozen=True, tag="suspicion.cleared"):
    pass


class SuspicionLapsed(SuspicionEvent, kw_only=True, frozen=True, tag="suspicion.lapsed"):
    """One of the suspicion's entries is no longer live."""


class SuspicionReopened(SuspicionEvent, kw_only=True, frozen=True, tag="suspicion.reopened"):
    pass


class SuspicionsAsked(Base, kw_only=True, frozen=True, tag="suspicions.asked"):
    """An update has asked the change's agent about these suspicions, and no later update will."""

    suspicions: tuple[str, ...]


class EntriesChecked(Base, kw_only=True, frozen=True, tag="entries.checked"):
    """This version of the detector has compared these entries with the book."""

    entries: tuple[str, ...]
    detector: str


class LlmRead(Base, kw_only=True, frozen=True, tag="llm.read"):
    """The second judge has read an entry, its neighbours and its suspicions, as they stood after event `as_of`."""

    entry: str
    detector: str
    as_of: int
    refused: bool = False  # it gave up, as the endpoint would not answer for this entry


class LlmSpent(Base, kw_only=True, frozen=True, tag="llm.spent"):
    tokens: int


class CursorMoved(Base, kw_only=True, frozen=True, tag="cursor.moved"):
    hash: str = ""  # of the cursor's name, which is free text
    name: str = ""  # in format 1, in place of the hash
    after: int


class EntriesShown(Base, kw_only=True, frozen=True, tag="entries.shown"):
    """The change's agent was shown these entries at the time `at`, as they stood after event `as_of`."""

    entries: tuple[str, ...]
    as_of: int
    at: datetime


class ContextMarked(Base, kw_only=True, frozen=True, tag="context.marked"):
    """What one context window of the change's agent has met, as the book stood after event `as_of`.

    It saw entries in a general brief (`briefed`), in the reply to a write of its own (`wrote`) or elsewhere (`shown`).
    It was told of their fall (`heard`), or had an act denied for that (`stopped`) or for what they forbid (`barred`).
    `started` and `ended` name no entry.
    """

    context: str  # a hash of its name, which is free text
    as_of: int
    marks: dict[Mark, tuple[str, ...]]


class ActRecorded(Base, kw_only=True, frozen=True, tag="act.recorded"):
    """A run of edits, a commit, or an edit that went on against a `forbid`.

    Its words have the `paths` and the `branch`, and as `text` the label of the agent's task.
    """

    kind: ActKind
    context: str
    at: datetime
    rested_on: dict[str, tuple[int, ...]] = {}  # entry -> the places in `paths` of the files that rested on it
    commit: str | None = None


class NoticeAcknowledged(Base, kw_only=True, frozen=True, tag="notice.acknowledged"):
    notice: str


class TokenIssued(Base, kw_only=True, frozen=True, tag="token.issued"):
    """Stored only in the reserved book of tokens, as `TokenRevoked` is."""

    token: str  # its id
    hash: str
    agent: str
    books: tuple[str, ...]
    role: str
    expires: datetime | None = None
    issuer: str | None = None  # the id of the token that asked for it


class TokenRevoked(Base, kw_only=True, frozen=True, tag="token.revoked"):
    token: str


AnyConflictEvent = (
    ConflictOpened
    | ConflictJoined
    | ConflictNarrowed
    | ConflictResolved
    | ConflictDismissed
    | ConflictReopened
    | ConflictCommented
)
AnySuspicionEvent = SuspicionRaised | SuspicionConfirmed | SuspicionCleared | SuspicionLapsed | SuspicionReopened
AnyEvent = (
    EntryRecorded
    | EntryEndorsed
    | EntrySuperseded
    | EntryRetracted
    | EntryRestored
    | EntryPinned
    | EntryUnpinned
    | EntryArchived
    | EntryStale
    | EntryMoved
    | EntryLanded
    | EntryOffered
    | EntryShared
    | MergeProposed
    | MergeDeclined
    | EntryErased
    | WordsErased
    | BookConfigured
    | WebhookSet
    | Withheld
    | AnyConflictEvent
    | AnySuspicionEvent
    | SuspicionsAsked
    | EntriesChecked
    | LlmRead
    | LlmSpent
    | CursorMoved
    | EntriesShown
    | ContextMarked
    | ActRecorded
    | NoticeAcknowledged
    | TokenIssued
    | TokenRevoked
)


EXPIRING = "~"  # begins the stored form of a key that a client made up


class Change(Stored, kw_only=True, frozen=True):
    """The events of one command, which take effect together. They are numbered from `seq`."""

    seq: int
    at: datetime
    agent: str
    key: str | None = None
    digest: str | None = None  # of the command, to tell a retry from another use of its key
    result: str | None = None  # the id in its receipt
    events: tuple[AnyEvent, ...]

    @property
    def last(self) -> int:
        return self.seq + len(self.events) - 1

    def numbered(self) -> Iterator[tuple[int, AnyEvent]]:
        return enumerate(self.events, self.seq)


def is_ruling(event: AnyEvent) -> bool:
    """Whether it states someone's ruling on a conflict or on part of one, which `reopen` can undo."""
    match event:
        case ConflictResolved():
            return event.how not in ("lapse", "withdraw")
        case ConflictNarrowed():
            return bool(event.kept or event.dismissed)
    return isinstance(event, ConflictDismissed)


def pairs(opposes: Oppositions) -> Iterator[tuple[str, str]]:
    """Every opposing pair, in both directions."""
    for entry, others in opposes.items():
        for other in others:
            yield other, entry
            yield entry, other
