"""What a hook or an adapter asks on behalf of one context window of an agent."""

from typing import Annotated, Literal

import msgspec

from minutebook.model import limits, validation
from minutebook.model.commands import Commit, Request, Seconds
from minutebook.model.queries import Tokens


class ContextRequest(Request, kw_only=True):
    session: str  # names the context, together with the agent
    branch: str | None = None  # the agent's own branch

    def __post_init__(self) -> None:
        self.session = validation.label("session", self.session, limits.NAME_BYTES // 2)
        self.branch = None if self.branch is None else validation.label("branch", self.branch)


class CatchUp(ContextRequest, kw_only=True):
    """Ask what to put in an agent's context now."""

    start: bool = False  # the context is empty, so it needs a brief
    compacted: bool = False  # with `start`: it may be a subagent that hears this, so nothing counts as told
    prompt: str = ""
    paths: tuple[str, ...] = ()  # the files that the agent reads, or is about to edit
    reading: bool = False  # it only reads them
    after: bool = False  # the tool has run, so an earlier call may have named these files already
    about: str = ""  # some of the file or the edit, to rank by. It is not stored
    said: tuple[str, ...] = ()  # ids that the agent has seen by other means, such as a tool's reply
    said_only: bool = False  # only take note of `said`, and leave the news for the session's next update
    wrote: bool = False  # `said` is from the reply to a write
    budget: Tokens | None = None
    within: Seconds = 0.5
    shared_name: bool = False  # other sessions write under this agent's name, so its own entries can be news
    adopt: bool = False  # take the notices of agents named `agent/...` that are no longer at work
    subagent_type: str | None = None  # with `start`, the agent's own type; else the type that it gives `prompt` to
    task_label: str = ""  # a few words on the task that it gives, which that subagent's teammates may be shown
    call: str = ""  # the client's id for the tool call that gives the task
    given_by: str = ""  # for a subagent, the id of the call that gave it its task, once the client can tell
    ended_calls: tuple[str, ...] = ()  # tool calls that are over, whose tasks no subagent will come for
    ending: bool = False  # the agent is about to end, so it is told only corrections

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.sized("prompt", self.prompt, limits.QUERY_BYTES)
        validation.sized("about", self.about, limits.QUERY_BYTES)
        validation.sized("task_label", self.task_label, limits.LABEL_BYTES)
        validation.sized("call", self.call, limits.LABEL_BYTES)
        validation.sized("given_by", self.given_by, limits.LABEL_BYTES)
        self.paths = validation.each("paths", self.paths)
        self.said = validation.each("said", self.said, validation.identifier)
        self.ended_calls = validation.each("ended_calls", self.ended_calls)


class AwaitCorrection(ContextRequest, kw_only=True):
    """Wait for a correction to an agent that is idle. The reply is empty if `wait` seconds pass without one.

    It is `Stale` once the agent is at work again, or another `watcher` has taken over.
    """

    watcher: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    again: bool = False  # this watcher has asked before
    wait: Seconds = 20.0
    adopt: bool = False


class Review(ContextRequest, kw_only=True):
    """Ask what to put to an agent about its user's prompt, its plan or its final report. The text is not recorded."""

    kind: Literal["prompt", "plan", "report"]
    text: str
    within: Seconds = limits.REVIEW_DEADLINE - 1
    held: bool = False  # the agent was kept from ending a moment ago, so it is asked nothing that can wait

    def __post_init__(self) -> None:
        super().__post_init__()
        validation.sized("text", self.text, limits.QUERY_BYTES)


class Intend(ContextRequest, kw_only=True):
    """Ask whether an edit, a command or a commit may go ahead, and what it must not contain."""

    paths: tuple[str, ...] = ()
    writes: bool = True  # a command that is not known to write is subject only to `forbid`
    call: Annotated[str, msgspec.Meta(max_length=limits.LABEL_BYTES)] = ""  # the client's id for a command
    missing: tuple[str, ...] = ()  # files that were deleted before the command began, and so are not its work
    about: str = ""  # some of the edit or the command, by which to tell what it rests on. It is not stored

    def __post_init__(self) -> None:
        super().__post_init__()
        self.paths = validation.each("paths", self.paths)
        self.missing = validation.each("missing", self.missing)
        validation.sized("about", self.about, limits.QUERY_BYTES)


class Breach(Request, kw_only=True):
    """A line that has what an entry forbids. The line itself stays with the client."""

    entry: str
    forbid: Annotated[int, msgspec.Meta(ge=0)]  # which of the entry's items it matches
    path: str | None = None  # None for a command
    line: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{8,64}$")]  # a hash

    def __post_init__(self) -> None:
        self.entry = validation.identifier("entry", self.entry)
        self.path = None if self.path is None else validation.label("path", self.path)


class ReportBreaches(ContextRequest, kw_only=True):
    """Say what an act would break. The first time that is a stop, and the second an override."""

    breaches: Annotated[tuple[Breach, ...], msgspec.Meta(max_length=limits.LIST_ITEMS)]
    going_on: bool = False  # the client tells without stopping, so this is an override at once
    record: bool = True


class ReportAct(ContextRequest, kw_only=True):
    """Say what an agent has just changed or committed."""

    paths: tuple[str, ...] = ()
    commit: Commit | None = None
    # For a command: files that differ from the last commit, each with the seconds since it last changed. Those that
    # changed while the command ran count as its work.
    ages: Annotated[dict[str, float], msgspec.Meta(max_length=limits.LIST_ITEMS)] = msgspec.field(default_factory=dict)
    commit_age: float = 0  # likewise for `commit`
    call: Annotated[str, msgspec.Meta(max_length=limits.LABEL_BYTES)] = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.paths = validation.each("paths", self.paths)
        validation.each("ages", self.ages)
