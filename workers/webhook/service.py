"""Takes a book's new conflicts to its webhook: in order, one post at a time, and at least once.

Its place is a cursor in the log, moved only after a post has been answered or given up. So the next writer carries
on from there, and the cursor's own event, which opens no conflict, leads to nothing further.
"""

import logging
import math
import sqlite3
import time
from dataclasses import dataclass

import anyio

from minutebook.broker.rules.state import WEBHOOK, WebhookRow, digest
from minutebook.model.commands import MoveCursor
from minutebook.model.errors import Invalid
from minutebook.model.events import WebhookSet
from minutebook.model.records.dashboard import Webhook
from minutebook.projections.queries import conflicts, history
from minutebook.projections.queries.history import Opening
from minutebook.projections.queries.lens import Lens
from minutebook.util.retry import RetryLoop
from minutebook.workers.port import BookPort
from minutebook.workers.webhook import message, send, signing
from minutebook.workers.webhook.policy import Webhooks
from minutebook.workers.webhook.target import Target

logger = logging.getLogger(__name__)

AGENT = "minutebook/webhook"
CURSOR = "posted"

_MOST_A_POST = 500
_LOOK = 1.0  # seconds between looks at who holds the lease
_AFTER_A_FAULT = 5.0
_WORTH_A_RETRY = (408, 425, 429)  # the statuses below 500 that another attempt may cure


@dataclass
class _Post:
    """What one post is about. Neither that nor the post's id changes between attempts."""

    openings: list[Opening]
    deadline: float
    gap: float
    attempts: int = 0


@dataclass(frozen=True)
class _Failure:
    reason: str
    lasting: bool = False
    retry_after: float = 0


class WebhookSender:
    def __init__(self, book: BookPort, webhooks: Webhooks) -> None:
        self._book = book
        self._webhooks = webhooks
        self._pace = webhooks.pace
        self._webhook: WebhookRow | None = None
        self._seen: int | None = None  # how far `_webhook` is known to hold
        self._done = 0  # nothing up to here is left to post
        self._unsaved = False
        self._post: _Post | None = None
        self._gap = self._pace.first_gap
        self._not_before = -math.inf
        self._loop = RetryLoop(
            logger, "the webhook must wait", book.name, _AFTER_A_FAULT, matters=lambda _: bool(self._webhook)
        )

    async def run(self) -> None:
        await self._loop.run(self._step, self._rest)

    def has_work(self) -> bool:
        if not (self._webhook and not self._loop.fault and self._book.is_written_here()):
            return False
        return self._unsaved or self._done < self._book.head

    async def describe(self) -> Webhook:
        """The webhook's host and secret. The secret is only for the admin who has just set it."""
        webhook = await self._book.consult(lambda state: state.get(WEBHOOK, ""))
        return Webhook(host=Target.parse(webhook.url).host, secret=webhook.secret) if webhook else Webhook(host=None)

    @property
    def _fields(self) -> dict[str, str]:
        return {"book": self._book.name}

    async def _step(self) -> tuple[int, float]:
        head = self._book.head
        return head, await self._post_what_is_due(head)

    async def _rest(self, stepped: tuple[int, float]) -> None:
        head, seconds = stepped
        with anyio.move_on_after(seconds):
            await self._book.wait(head, None if self._webhook else WebhookSet)
            await anyio.sleep(self._pace.gather)

    async def _post_what_is_due(self, head: int) -> float:
        """Returns the seconds until more is due, if the log does not grow."""
        if not (webhook := await self._current(head)):
            return math.inf
        if not self._book.is_written_here():
            self._post, self._unsaved = None, False
            return _LOOK
        await self._save()
        if not self._post and not await self._gather(webhook, head):
            self._done = max(self._done, head)
            return math.inf
        if (early := self._not_before - anyio.current_time()) > 0:
            return early
        if not self._post:
            give_up = anyio.current_time() + self._pace.give_up
            self._post = _Post(await self._gather(webhook, head), give_up, self._pace.first_gap)
        if self._post.openings:
            await self._deliver(webhook, self._post)
        else:  # another node has just posted them
            self._post = None
        return 0

    async def _current(self, head: int) -> WebhookRow | None:
        """The writer is asked only when the views show a change, so that writes never queue behind this."""

        def was_set(db: sqlite3.Connection, _: int) -> bool:
            return history.has_type_after(db, self._seen or 0, "webhook.set")

        if self._seen is None or (self._seen < head and await self._book.read(was_set, head)):
            webhook = await self._book.consult(lambda state: state.get(WEBHOOK, ""))
            if webhook != self._webhook:
                self._webhook, self._post, self._not_before = webhook, None, -math.inf
        self._seen = head
        return self._webhook

    async def _gather(self, webhook: WebhookRow, head: int) -> list[Opening]:
        def read(db: sqlite3.Connection, _: int) -> list[Opening]:
            return history.shared_openings(db, max(self._done, webhook.since), head, _MOST_A_POST)

        if openings := await self._book.read(read, head):
            saved = await self._book.cursor(AGENT, CURSOR)
            if saved >= openings[0].seq:  # posted before a restart, or by another node
                self._done = saved
                return await self._book.read(read, head)
        return openings

    async def _deliver(self, webhook: WebhookRow, post: _Post) -> None:
        target = Target.parse(webhook.url)
        failure = await self._attempt(webhook, target, post.openings)
        now = anyio.current_time()
        post.attempts += 1
        if failure:
            wait = max(post.gap, min(failure.retry_after, self._pace.give_up))
            if not failure.lasting and now + wait < post.deadline:
                level = logging.WARNING if post.attempts == 1 else logging.DEBUG
                logger.log(level, "cannot post to %s yet: %s", target.host, failure.reason, extra=self._fields)
                self._not_before, post.gap = now + wait, min(post.gap * 2, self._pace.longest_gap)
                return
            span = f"events {post.openings[0].seq} to {post.openings[-1].seq}"
            logger.error(
                "gave up posting the conflicts of %s to %s: %s", span, target.host, failure.reason, extra=self._fields
            )
        was_quiet = now - self._not_before >= self._pace.longest_gap
        self._gap = self._pace.first_gap if was_quiet else min(self._gap * 2, self._pace.longest_gap)
        self._not_before = now + max(self._gap, min(failure.retry_after, self._pace.give_up) if failure else 0)
        self._post, self._done, self._unsaved = None, post.openings[-1].seq, True

    async def _attempt(self, webhook: WebhookRow, target: Target, openings: list[Opening]) -> _Failure | None:
        book = self._book

        def compose(db: sqlite3.Connection, position: int) -> bytes:
            first = list(dict.fromkeys(opening.conflict for opening in openings))[: message.SHOWN]
            shown = conflicts.load(Lens(db, position, AGENT), first)
            return message.compose(book.name, openings, shown, self._webhooks.public_url)

        body = await book.read(compose)  # anew each time, so that erased words stay out
        about = [book.name, *(f"{opening.seq} {opening.conflict}" for opening in openings)]
        headers = signing.signed_headers(webhook.secret, "msg_" + digest("\n".join(about)), int(time.time()), body)
        try:
            with anyio.fail_after(self._pace.attempt):
                addresses = await self._webhooks.addresses(target, webhook.trusted)
                answer = await send.post(target, addresses, headers, body)
        except Invalid as refusal:
            return _Failure(str(refusal), lasting=True)
        except OSError as error:
            return _Failure(str(error) or "no answer in time")
        if answer.status < 300:
            return None
        lasting = answer.status < 500 and answer.status not in _WORTH_A_RETRY
        return _Failure(f"it answered {answer.status}", lasting, answer.retry_after)

    async def _save(self) -> None:
        if self._unsaved:
            await self._book.submit_one(AGENT, MoveCursor(name=CURSOR, after=self._done))
            self._unsaved = False
