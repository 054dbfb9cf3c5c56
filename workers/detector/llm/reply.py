"""Reading a completion: what it cost, and the model's opinions. A reply is read whole or not at all."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import msgspec

from minutebook.workers.detector.llm.endpoint import Refused
from minutebook.workers.detector.llm.prompt import REASON_LENGTH, numbers

_OPENING = re.compile(r'\{\s*"\d+"\s*:')
_MOST_OPENINGS = 50
_NO_REASON = "The model gave no reason"
_UNREADABLE = (ValueError, RecursionError)  # msgspec's errors are ValueErrors too

_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Opinion(msgspec.Struct, frozen=True):
    conflict: bool
    reason: str = ""


class _Usage(msgspec.Struct):
    prompt_tokens: _Count = 0
    completion_tokens: _Count = 0
    total_tokens: _Count = 0


class _Bill(msgspec.Struct):
    usage: _Usage


class _Part(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part]


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


def tokens_in(body: bytes) -> int | None:
    """The usage that the endpoint reports, if it does. Some report zeros."""
    try:
        usage = msgspec.json.decode(body, type=_Bill).usage
    except _UNREADABLE:
        return None
    return max(usage.total_tokens, usage.prompt_tokens + usage.completion_tokens) or None


def opinions_in(body: bytes, count: int) -> list[Opinion]:
    """One for each of so many pairs. Raises `Refused`."""
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except _UNREADABLE:
        raise Refused("the reply is not a chat completion with a text") from None
    if choice.finish_reason in ("length", "content_filter"):
        raise Refused("the model's reply was cut short")
    content = choice.message.content
    answers = list(_answers(content if isinstance(content, str) else "".join(part.text for part in content), count))
    # Of two answers that differ, one may be quoted from an entry.
    if len({tuple(opinion.conflict for opinion in answer) for answer in answers}) != 1:
        raise Refused("the model's reply does not hold one verdict for each pair")
    return [Opinion(opinion.conflict, _tidy(opinion.reason)) for opinion in answers[-1]]


def _answers(content: str, count: int) -> Iterator[list[Opinion]]:
    """Models like to wrap the object in prose or a code fence, and some think aloud first."""
    if not content.lstrip().startswith("{"):
        _, has_thought, after = content.partition("</think>")
        content = after if has_thought else content.partition("<think>")[0]
    for opening in islice(_OPENING.finditer(content), _MOST_OPENINGS):
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(content, opening.start())
            answer = msgspec.convert(found, dict[str, Opinion])
        except _UNREADABLE:
            continue  # prose that only starts like an answer
        if answer.keys() == set(numbers(count)):
            yield [answer[number] for number in numbers(count)]


def _tidy(reason: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in reason)
    return " ".join(printable.split())[: 2 * REASON_LENGTH] or _NO_REASON
