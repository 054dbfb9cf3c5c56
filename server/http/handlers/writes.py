"""The routes that write to a book."""

import msgspec

from minutebook.broker.rules import Submission
from minutebook.model import commands, queries, routes
from minutebook.model.commands import Command
from minutebook.model.errors import Error, NotFound, Stale, Unavailable
from minutebook.model.records import Attempt, BookStatus, Erased, Problem, Receipt
from minutebook.projections.queries import acts, entries, notices
from minutebook.projections.queries.lens import Lens
from minutebook.server.http.handlers.call import HANDLERS, Call, handles
from minutebook.server.operations import dry_run, erasure, receipts
from minutebook.util.keys import retry_key


async def write(call: Call, command: Command) -> Receipt:
    submission = submission_of(call, command)
    book = await call.node.for_writing(call.book, submission)
    if isinstance(command, commands.Ruling) and command.dry_run:
        return await dry_run.preview(book, submission, command)
    return await receipts.write(book, submission)


# Unless a handler below replaces this one.
HANDLERS |= {route: write for route in routes.ROUTES if route.reply is Receipt}


def submission_of(call: Call, command: Command) -> Submission:
    command.key = command.key or retry_key()
    return Submission(call.agent, command, call.caller.role)


@handles(routes.REMEMBER_MANY)
async def remember_many(call: Call, request: commands.RememberMany) -> list[Attempt]:
    if not (submissions := [submission_of(call, item) for item in request.items]):
        return []
    refusals = await call.node.refusals_of_a_new_book(call.book, submissions)
    answers = refusals or await receipts.write_many(await call.node.create(call.book), submissions)
    for answer in answers:
        if isinstance(answer, Unavailable):  # no verdict on the item, so the client should try again
            raise answer
    return [
        Attempt(problem=Problem.of(answer)) if isinstance(answer, Error) else Attempt(receipt=answer)
        for answer in answers
    ]


@handles(routes.SHARE)
async def share(call: Call, command: commands.Share) -> Receipt:
    asked = queries.GetEntry(entry_id=command.entry_id)
    entry = await call.node.read(call.book, lambda db, at: entries.get(Lens(db, at, call.agent), asked))
    if not entry.text:
        raise Stale(f"entry {entry.id} was erased")
    fields = {name: getattr(entry, name) for name in commands.Remember.__struct_fields__ if hasattr(entry, name)}
    fields |= {"private": False, "entry_id": entry.id, "key": command.key, "why": command.why or entry.why}
    return await write(call, msgspec.convert(fields, commands.Publish))


@handles(routes.RESOLVE)
async def resolve(call: Call, command: commands.Resolve) -> Receipt:
    """A narrowed side keeps its reason and source, which the rules do not have."""
    if command.narrow:
        for side in await call.node.read(
            call.book, lambda db, at: entries.load(Lens(db, at, call.agent), command.narrow)
        ):
            scope = command.narrow[side.id]
            scope.why, scope.source = scope.why or side.why, scope.source or side.source
    return await write(call, command)


@handles(routes.ERASE)
async def erase(call: Call, command: commands.Erase) -> Receipt:
    submission = submission_of(call, command)
    return await erasure.erase(await call.node.for_writing(call.book, submission), submission, command)


@handles(routes.ERASE_WORDS)
async def erase_words(call: Call, command: commands.EraseWords) -> Erased:
    if (book := await call.node.find(call.book)) is None:
        raise NotFound(f"there is no book {call.book}")
    await book.acts.flush()
    actors = await book.read(lambda db, _: acts.agents_of(db, command.events))
    erased = await erasure.erase_words(book, submission_of(call, command), command)
    for author in filter(None, [command.author, *actors]):
        call.node.sessions.forget_labels(call.book, author)
    return erased


@handles(routes.MOVE_CURSOR)
async def move_cursor(call: Call, command: commands.MoveCursor) -> BookStatus:
    return BookStatus(name=call.book, seq=(await write(call, command)).seq)


@handles(routes.ACK)
async def ack(call: Call, command: commands.Acknowledge) -> BookStatus:
    if await call.node.read(call.book, lambda db, at: notices.is_pending(Lens(db, at, call.agent), command.notice_id)):
        await write(call, command)
    return await call.node.status(call.book)
