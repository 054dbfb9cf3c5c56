"""A node's process: take the home, open the log, listen, and stop on a signal or when idle."""

import gc
import logging
import os
import signal
import socket
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import anyio
import uvicorn

from minutebook.broker.cluster.join import join_cluster
from minutebook.broker.cluster.leases import LeasePriority
from minutebook.broker.locker import locker_of
from minutebook.broker.log.backends import open_log
from minutebook.config.home import Address, Home, describe_log
from minutebook.config.settings import Settings
from minutebook.inference.host import Models
from minutebook.model import limits, wire
from minutebook.model.errors import Interrupted, Invalid, Unavailable
from minutebook.server import diagnostics
from minutebook.server.access.gate import Gate
from minutebook.server.http.app import App
from minutebook.server.node.node import Node
from minutebook.server.node.open_book import NodeResources
from minutebook.util import system
from minutebook.workers.detector.llm.endpoint import Llm
from minutebook.workers.webhook import Webhooks

logger = logging.getLogger(__name__)

_OLDEST_SQLITE = (3, 37)
_LOCK_PATIENCE = 2.0  # clients hold the lock for an instant to see whether a node does
_GRACE = 5  # seconds for the requests under way when the node stops


def serve(settings: Settings, host: str, port: int, idle: float | None, on_ready: Callable[[Address], None]) -> None:
    """Give this process over to a node. With `idle`, the node stops after that many seconds without work."""

    def ready(address: Address) -> None:
        _collect_garbage_less()
        on_ready(address)

    diagnostics.configure(settings, default_format="json" if idle is None and not sys.stderr.isatty() else "text")
    system.allow_many_files()
    run_node(settings, host, port, idle, ready, threading.Event())


def run_node(
    settings: Settings,
    host: str,
    port: int,
    idle: float | None,
    on_ready: Callable[[Address], None],
    stop: threading.Event,
) -> None:
    """Run a node until `stop` is set or, in the main thread, a signal comes. Any thread may call this."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Unavailable(f"this Python has SQLite {sqlite3.sqlite_version}, and a node needs 3.37 or later")
    if idle is None and (settings.token or "").startswith(wire.TOKEN_PREFIX):
        raise Invalid(
            "MINUTEBOOK_TOKEN holds an issued token. As the node's own, it would allow everything and could not be "
            "revoked. Unset it for `serve`"
        )
    home = Home(settings.home)
    home.create()
    with ExitStack() as held:
        try:
            held.enter_context(system.locked(home.node_lock, _LOCK_PATIENCE))
            home.withdraw()
            home.check_log(describe_log(settings.nats_servers))
            listener = held.enter_context(_listen(host, port) if idle is None else _listen_as_before(host, home))
            held.callback(home.withdraw)
            options = {"use_uvloop": find_spec("uvloop") is not None}
            anyio.run(_run, settings, home, host, listener, idle, on_ready, stop, backend_options=options)
        except TimeoutError:
            raise Interrupted(f"a node already runs in {home.path}. `minutebook stop` stops it") from None
        except OSError as error:
            raise Unavailable(f"cannot run a node in {home.path}: {error.strerror}") from error


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise Unavailable(f"cannot listen on {host}:{port}: {error.strerror}") from None
    except TypeError:  # how a socket refuses a name that it cannot encode
        raise Invalid(f"cannot listen on {host!r}: it is not a host name") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listen_as_before(host: str, home: Home) -> socket.socket:
    """The local node keeps its port while that is free, so that open pages and copied links go on working."""
    try:
        return _listen(host, home.port())
    except Unavailable:
        return _listen(host, 0)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise the signal again as it returns, before the books are closed."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, self.handle_exit)
        yield


async def _run(
    settings: Settings,
    home: Home,
    host: str,
    listener: socket.socket,
    idle: float | None,
    on_ready: Callable[[Address], None],
    stop: threading.Event,
) -> None:
    log_name = describe_log(settings.nats_servers)
    async with open_log(settings, home) as log:
        home.bind_log(log_name)
        await log.compact()
        # The local node keeps its own token: the one in the environment was meant for another node.
        address = Address(os.getpid(), _url(listener), (settings.token if idle is None else None) or home.token())
        writes = settings.switch("writes")
        cluster = join_cluster(log, LeasePriority.of(writes=writes, served=idle is None, detects=settings.detects))
        resources = NodeResources(
            log, home, Models(settings.models), Llm.configured(settings), cluster, Webhooks(settings)
        )
        node = Node(log_name, resources, settings.count("open_books") or limits.OPEN_BOOKS, writes)
        app = App(node, Gate(settings, address.token, node.tokens, locker_of(log, home.visits), host))
        server = _Server(
            uvicorn.Config(
                app,
                interface="asgi3",
                lifespan="off",
                ws="none",
                log_config=None,
                log_level="warning",
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=_GRACE,
            )
        )
        if idle is not None:
            home.keep_port(listener.getsockname()[1])
        home.announce(address)
        async with node.running():
            logger.info("node %s (pid %d) serves %s on %s", cluster.node, address.pid, log_name, address.url)
            on_ready(address)
            async with anyio.create_task_group() as serving:
                serving.start_soon(_stop_when_due, server, app, node, idle, stop)
                await server.serve([listener])
        logger.info("node %s stopped", cluster.node)


def _collect_garbage_less() -> None:
    """Replaying a log makes millions of objects and no cycles. Looking for some less often saves time."""
    gc.freeze()
    gc.set_threshold(20_000)


async def _stop_when_due(
    server: uvicorn.Server, app: App, node: Node, idle: float | None, stop: threading.Event
) -> None:
    def is_idle() -> bool:
        return bool(idle and app.idle_for() >= idle and not node.has_work())

    while not (server.should_exit or stop.is_set() or is_idle()):  # noqa: ASYNC110
        await anyio.sleep(0.1)
    server.should_exit = True
    node.stopping.set()
    await node.hand_over()
