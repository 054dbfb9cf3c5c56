"""One request to a chat endpoint, and whose fault it is if that fails.

An error's body can repeat the key, the URL or an entry, so no fault here quotes anything that the endpoint sent.
"""

import asyncio
import http.client
import math
import urllib.request
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.error import URLError

import anyio
import msgspec

from minutebook import __version__
from minutebook.config.settings import Settings
from minutebook.model import limits
from minutebook.model.errors import Invalid, Unavailable
from minutebook.util.retry import seconds_in
from minutebook.util.threads import in_daemon_thread
from minutebook.util.urls import split_http_url

_TIMEOUT = 300.0  # seconds; a model on a laptop's processor takes minutes
_LONGEST_REPLY = 1024 * limits.KIB
_LONGEST_HOLD = 86_400.0  # seconds of a Retry-After
_PATH = "/chat/completions"
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json",
    "User-Agent": f"minutebook/{__version__}",  # some CDNs refuse urllib's
}
_ADVICE = {
    401: "Check MINUTEBOOK_LLM_KEY",
    402: "Check the account's credit",
    403: "Check MINUTEBOOK_LLM_KEY",
    404: "Check MINUTEBOOK_LLM_URL and MINUTEBOOK_LLM_MODEL",
    429: "That is a rate limit or a quota",
}
_NEVER_THE_REQUEST = (401, 402, 404, 429)  # unlike 403, which a firewall also gives for words that it dislikes


class Refused(Unavailable):
    """A failure that may be due to what was asked. Any other `Unavailable` would meet every request."""


class Malformed(Refused):
    """The endpoint calls the request invalid: it is too long, or has an option that is unknown there."""


class TimedOut(Refused):
    """The model may have done the work, and charged for it."""


@dataclass(frozen=True)
class _Answer:
    status: int
    retry_after: str
    body: bytes


class Endpoint:
    def __init__(self, url: str, key: str | None) -> None:
        if not (parts := split_http_url(url)):
            raise Invalid("MINUTEBOOK_LLM_URL must be a URL such as http://host/v1, with no user or password")
        if key and not (key.isascii() and key.isprintable()):
            raise Invalid("MINUTEBOOK_LLM_KEY has characters that no key has")
        self._host = parts.netloc
        self._url = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH, fragment="").geturl()
        self._headers = _HEADERS | ({"Authorization": f"Bearer {key}"} if key else {})
        self._not_before = -math.inf
        # With no other handlers, it follows no redirect and raises for no status.
        self._opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
            self._opener.add_handler(handler)

    async def await_turn(self) -> None:
        """Until the last Retry-After has passed, whichever book's request it answered."""
        while (early := self._not_before - anyio.current_time()) > 0:  # noqa: ASYNC110 - it may be put off meanwhile
            await anyio.sleep(early)

    async def post(self, request: dict[str, object]) -> bytes:
        """The body of a successful answer. Raises `Unavailable`."""
        if anyio.current_time() < self._not_before:
            raise Unavailable(f"{self._host} has asked for a pause")
        answer = await self._exchange(msgspec.json.encode(request))
        if answer.status < 300:
            return answer.body
        said = f"{self._host} answered {answer.status}"
        if answer.status < 400:
            raise Unavailable(f"{said}, and no redirect is followed. Put the final address in MINUTEBOOK_LLM_URL")
        if advice := _ADVICE.get(answer.status):
            said = f"{said}. {advice}"
        hold = min(seconds_in(answer.retry_after, datetime.now(UTC)), _LONGEST_HOLD)
        self._not_before = max(self._not_before, anyio.current_time() + hold)
        if answer.status in _NEVER_THE_REQUEST or (hold and answer.status == 503):
            raise Unavailable(said)
        raise (Malformed if answer.status in (400, 422) else Refused)(said)

    async def _exchange(self, body: bytes) -> _Answer:
        def exchange() -> _Answer:
            request = urllib.request.Request(self._url, body, self._headers)
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return _Answer(response.status, response.headers.get("Retry-After", ""), response.read(_LONGEST_REPLY))

        try:
            with anyio.fail_after(_TIMEOUT):  # the socket's own starts anew with each byte
                return await asyncio.wrap_future(in_daemon_thread(exchange))
        except URLError as error:
            cause = getattr(error.reason, "strerror", None) or "no connection"
            raise Unavailable(f"cannot reach {self._host}: {cause}") from None
        except TimeoutError:
            raise TimedOut(f"{self._host} gave no answer in {_TIMEOUT:g} s") from None
        except (OSError, http.client.HTTPException):
            raise Refused(f"the answer of {self._host} broke off, or was not HTTP") from None


class Llm:
    """The model that a node's books share, and what the node has learned about it."""

    def __init__(self, endpoint: Endpoint, model: str, daily_tokens: int = limits.LLM_DAILY_TOKENS) -> None:
        self.endpoint = endpoint
        self.model = model
        self.daily_tokens = daily_tokens
        self.dialect = 0  # which of the sets of options the endpoint takes
        self.mistakes: int | None = None  # in the trial, once it has been held
        self.on_trial = anyio.Lock()

    @classmethod
    def configured(cls, settings: Settings) -> "Llm | None":
        if not (url := settings.get("llm_url")):
            return None
        if not (model := settings.get("llm_model")):
            raise Invalid("a second judge needs MINUTEBOOK_LLM_MODEL beside MINUTEBOOK_LLM_URL")
        endpoint = Endpoint(url.strip(), (settings.get("llm_key") or "").strip())
        return cls(endpoint, model, settings.count("llm_daily_tokens") or limits.LLM_DAILY_TOKENS)
