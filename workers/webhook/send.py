"""One HTTP POST to addresses that have been checked.

An HTTP client would look the name up again, and might use a proxy or follow a redirect. So the connection is made
here, and h11 speaks the protocol on it. Only the head of the answer is read.
"""

import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import anyio
import h11
from anyio.abc import ByteStream
from anyio.streams.tls import TLSStream

from minutebook import __version__
from minutebook.util.retry import seconds_in
from minutebook.workers.webhook.target import Target

_HEAD_BYTES = 32_000
_CONNECT = 3.0  # seconds for an address, if there is another to try
_BROKEN_OFF = anyio.BrokenResourceError, anyio.EndOfStream, h11.RemoteProtocolError


@dataclass(frozen=True)
class Answer:
    status: int
    retry_after: float = 0


async def post(target: Target, addresses: list[str], headers: dict[str, str], body: bytes) -> Answer:
    """Raises `OSError` if no answer comes. The caller sets the deadline."""
    fields = {
        "Host": target.authority,
        "User-Agent": f"minutebook/{__version__}",
        "Content-Type": "application/json",
        "Content-Length": str(len(body)),
        "Connection": "close",
    }
    request = h11.Request(method="POST", target=target.path, headers=list((fields | headers).items()))
    protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=_HEAD_BYTES)
    try:
        async with await _connect(addresses, target.port) as plain:
            stream = await _secured(plain, target.host) if target.secure else plain
            await stream.send(
                protocol.send(request) + protocol.send(h11.Data(body)) + protocol.send(h11.EndOfMessage())
            )
            return await _answer(protocol, stream)
    except _BROKEN_OFF:
        raise ConnectionError("the answer broke off, or was not HTTP") from None


async def _connect(addresses: list[str], port: int) -> ByteStream:
    for address in addresses[:-1]:
        try:
            with anyio.fail_after(_CONNECT):
                return await anyio.connect_tcp(address, port)
        except OSError:  # if all fail, the last one's error is reported
            continue
    return await anyio.connect_tcp(addresses[-1], port)


async def _secured(stream: ByteStream, host: str) -> ByteStream:
    context = await anyio.to_thread.run_sync(_tls_context)
    return await TLSStream.wrap(stream, hostname=host, ssl_context=context, standard_compatible=False)


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()  # reads the system's certificates from disk


async def _answer(protocol: h11.Connection, stream: ByteStream) -> Answer:
    while not isinstance(event := protocol.next_event(), h11.Response):  # interim responses are passed over
        if event is h11.NEED_DATA:
            protocol.receive_data(await stream.receive())
    retry_after = dict(event.headers).get(b"retry-after", b"").decode("latin-1")
    return Answer(event.status_code, seconds_in(retry_after, datetime.now(UTC)))
