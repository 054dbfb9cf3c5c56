"""From the start of a write until each of 100 subscribers has its event."""

import http.client
import multiprocessing
import selectors
import socket
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from statistics import median
from urllib.parse import urlsplit

from speed.logs import LOGS, node_on
from speed.table import Row
from speed.writes import texts, writer

SUBSCRIBERS = 100
_WRITES = 300


def measure() -> Iterator[Row]:
    for log in LOGS:
        with node_on(log) as node:
            yield _measure(log, node)


def _measure(log: str, node: dict[str, str]) -> Row:
    write, supply = writer(node), texts()
    write(next(supply))
    spawning = multiprocessing.get_context("spawn")
    reports, reporting = spawning.Pipe(duplex=False)
    listeners = spawning.Process(target=_listen, args=(node, reporting), daemon=True)
    listeners.start()
    reporting.close()
    reports.recv()
    written, heard, last = [], [], []
    for _ in range(_WRITES):
        started = time.monotonic()
        write(next(supply))
        written.append(time.monotonic() - started)
        delays = [moment - started for moment in reports.recv()]
        heard += delays
        last.append(max(delays))
    listeners.join()
    remark = f"the last hears after {1000 * median(last):.3g} ms"
    return Row(f"A subscriber hears, of {SUBSCRIBERS}, {log}", median(heard), median(written), "s", 2, remark)


def _listen(node: dict[str, str], reporting: Connection) -> None:
    """One process reads all the streams, as a hundred would measure the machine's scheduler and not the node."""
    with selectors.DefaultSelector() as streams:
        for number in range(SUBSCRIBERS):
            streams.register(_subscribe(node, f"listener-{number}"), selectors.EVENT_READ)
        reporting.send("listening")
        for _ in range(_WRITES):
            moments: list[float] = []
            while len(moments) < SUBSCRIBERS:
                for stream, _ in streams.select():
                    if not (received := stream.fileobj.recv(65536)):
                        raise ConnectionError("the node ended a subscription")
                    moments += [time.monotonic()] * received.count(b"\ndata: ")
            reporting.send(moments)


def _subscribe(node: dict[str, str], agent: str) -> socket.socket:
    connection = http.client.HTTPConnection(urlsplit(node["url"]).netloc)
    headers = {"Authorization": f"Bearer {node['token']}", "Minutebook-Agent": agent}
    connection.request("GET", "/v1/books/bench-0/events", headers=headers)
    if (status := connection.getresponse().status) != 200:
        raise ConnectionError(f"the node refused a subscription with {status}")
    return connection.sock
