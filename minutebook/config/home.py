"""A node's folder: what is in it, and how the node and its clients find each other there."""

import json
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from minutebook.model.errors import Invalid
from minutebook.util import system

SQLITE = "sqlite"


class Address(NamedTuple):
    """Where a node listens. A node that was killed leaves its address in the home."""

    pid: int
    url: str
    token: str


def describe_log(nats_servers: list[str]) -> str:
    """Names a log without its credentials."""
    return ",".join(map(_host_and_port, nats_servers)) or SQLITE


def _host_and_port(url: str) -> str:
    try:
        parts = urlsplit(url if "://" in url else f"nats://{url}")
        host, port = parts.hostname, parts.port or 4222
    except ValueError:
        host = None
    if not host or parts.scheme not in ("nats", "tls"):
        raise Invalid("a NATS URL looks like nats://host:4222 or tls://host:4222")
    host = "127.0.0.1" if host == "localhost" else host
    return f"nats://[{host}]:{port}" if ":" in host else f"nats://{host}:{port}"


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sqlite_log = path / "log.db"
        self.views = path / "views"
        self.vectors = path / "vectors"
        self.origins = path / "origins"
        self.node_output = path / "node.out"
        self.node_lock = path / "node.lock"  # held by the node for its lifetime
        self.start_lock = path / "start.lock"  # held by the client that is starting one
        self.visits = path / "visits.db"
        self._port = path / "port"
        self._address = path / "node.json"
        self._token = path / "token"
        self._log_name = path / "log-name"

    def create(self) -> None:
        try:
            system.make_private_folder(self.path)
        except OSError as error:
            raise Invalid(f"cannot use {self.path} as MINUTEBOOK_HOME: {error.strerror}") from None

    def token(self) -> str:
        """The node's own token, made on first use."""
        if token := _read(self._token):
            return token
        token = f"mb_{os.urandom(24).hex()}"
        system.write_private(self._token, token + "\n")
        return token

    def port(self) -> int:
        """The port that the local node had last, or 0."""
        saved = _read(self._port)
        return int(saved) if saved.isdecimal() and int(saved) < 2**16 else 0

    def keep_port(self, port: int) -> None:
        if port != self.port():
            system.write_private(self._port, f"{port}\n")

    def address(self) -> Address | None:
        try:
            saved = json.loads(_read(self._address))
        except ValueError:  # absent or damaged; the next node writes it anew
            return None
        match saved:
            case {"pid": int(pid), "url": str(url), "token": str(token)} if system.is_running(pid):
                return Address(pid, url, token)
        return None

    def announce(self, address: Address) -> None:
        system.write_private(self._address, json.dumps(address._asdict()))

    def withdraw(self) -> None:
        self._address.unlink(missing_ok=True)

    def check_log(self, log: str) -> None:
        """Refuse to go on with another log than this home's, which would split a book in two."""
        own = _read(self._log_name)
        if not own or set(own.split(",")) & set(log.split(",")):
            return
        remedy = "Unset MINUTEBOOK_NATS_URL" if own == SQLITE else f"Set MINUTEBOOK_NATS_URL to {own}"
        raise Invalid(
            f"{self.path} belongs to the log {own}, but the settings ask for {log}. {remedy}, or use another "
            f"MINUTEBOOK_HOME. If the log has moved, stop the node and delete {self._log_name}"
        )

    def bind_log(self, log: str) -> None:
        if _read(self._log_name) != log:
            system.write_private(self._log_name, log + "\n")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise Invalid(f"cannot read {path}: {error.strerror}") from None
