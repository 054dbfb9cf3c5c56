"""A node with models off on each kind of log."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from common.harness import modelless_node

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support.servers.nats import NatsProcess, nats_binary

LOGS = ("SQLite", "NATS")


@contextmanager
def node_on(log: str) -> Iterator[dict[str, str]]:
    """The arguments that `connect` needs."""
    with durable_nats() if log == "NATS" else nullcontext("") as nats_url, modelless_node(nats_url) as (_, url, token):
        yield {"url": url, "token": token}


@contextmanager
def durable_nats() -> Iterator[str]:
    """One server that syncs each message to disk, or its writes would not be durable."""
    with tempfile.TemporaryDirectory() as folder:
        server = NatsProcess(nats_binary(), Path(folder))
        settings = Path(folder, "nats.conf")
        settings.write_text("jetstream { sync_interval: always }")
        server.options += ["-c", settings]
        with server:
            yield server.url
