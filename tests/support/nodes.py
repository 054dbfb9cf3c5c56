"""Real nodes and the real command line. Each runs in the test's own process, unless a process is the subject.

A process takes about a second to start, and is needed only for signals, limits, its own environment or its log.
"""

import http.client
import io
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import chdir, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import pytest

import minutebook
from minutebook.cli import main
from minutebook.client import node_control
from minutebook.client.local_node import is_held
from minutebook.config.home import Home
from minutebook.config.settings import Settings
from minutebook.server.serve import run_node
from support import free_port, wait_until
from support.forking import ForkedCommand

PROGRAM = str(Path(sys.executable).with_name("minutebook"))
TOKEN = "token-for-tests"


def run(*arguments, env=None, **options):
    """Run the command line, and check that it shows no traceback."""
    options.setdefault("text", True)
    result = subprocess.run([PROGRAM, *arguments], capture_output=True, env=os.environ | (env or {}), **options)
    assert "Traceback" not in str(result.stderr), result.stderr
    return result


def run_json(*arguments, **options):
    return _json_of(run(*arguments, "--json", **options))


def run_here(*arguments, env=None, input=b"", cwd="."):
    """As `run`, but in this process."""
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", write_through=True)
        for content in (input.encode() if isinstance(input, str) else input, b"", b"")
    )
    streams = patch.multiple(sys, argv=["minutebook", *map(str, arguments)], stdin=stdin, stdout=stdout, stderr=stderr)
    leaving = patch.object(os, "_exit", sys.exit)  # the hook would end the whole run, and with status 0
    with chdir(cwd), patch.dict(os.environ, env or {}), streams, leaving, pytest.raises(SystemExit) as ended:
        main()
    printed = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
    return subprocess.CompletedProcess(arguments, ended.value.code, *printed)


def run_json_here(*arguments, **options):
    return _json_of(run_here(*arguments, "--json", **options))


def _json_of(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def kill_local_node(home):
    """`kill -9`. Returns the pid."""
    address = wait_until(lambda: node_control.running_node(Home(home)))
    os.kill(address.pid, signal.SIGKILL)
    wait_until(lambda: not is_held(Home(home)) or Home(home).address() not in (address, None))
    return address.pid


class _Node:
    """A node on a home. It keeps its port across restarts."""

    def __init__(self, home, nats_url=None, **environment):
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = TOKEN
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("MINUTEBOOK_")}
        self._environment |= {
            "MINUTEBOOK_HOME": str(home),
            "MINUTEBOOK_CONFIG": os.devnull,
            "MINUTEBOOK_TOKEN": TOKEN,
            "MINUTEBOOK_MODELS": "off",
            "MINUTEBOOK_NATS_URL": nats_url or "",
            **environment,
        }

    @property
    def has_models(self):
        return self._environment["MINUTEBOOK_MODELS"] == "on"

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def connect(self, book, agent="alice", **options):
        return minutebook.connect(book, agent, url=self.url, token=self.token, **options)

    def issue(self, agent, book, role, **more):
        """A new token, with its `id` and `secret`."""
        asked = {"agent": agent, "books": [book], "role": role, **more}
        status, token = self.request("POST", "/v1/tokens", json.dumps(asked))
        assert status == 200, token
        return token

    def sign_in_link(self, book, agent="rita", role="admin"):
        """The path that signs a browser in."""
        headers = {"Authorization": f"Bearer {self.token}", "Minutebook-Agent": agent, "Minutebook-Role": role}
        return f"{self.request('POST', '/v1/sign-in-links', headers=headers)[1]['path']}&book={book}"

    def request(self, method, path, body=None, headers=None):
        """Plain HTTP, as from another language. Returns the status and the JSON reply."""
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())


class InProcessNode(_Node):
    """A node in a thread of this process. What it logs goes to `caplog`, and it sees what the test patches."""

    def start(self):
        with patch.dict(os.environ, self._environment, clear=True):
            settings = Settings()
        self._stop, ready = threading.Event(), Future()
        thread = ThreadPoolExecutor(1)
        self._ended = thread.submit(run_node, settings, "127.0.0.1", self.port, None, ready.set_result, self._stop)
        thread.shutdown(wait=False)
        for outcome in wait([ready, self._ended], 30, FIRST_COMPLETED).done:
            outcome.result()
        assert ready.done()
        return self

    def stop(self):
        self._stop.set()
        self._ended.result(30)


class ServedNode(_Node):
    """`minutebook serve` as a process."""

    process = None

    @property
    def output(self):
        return self.home.with_name(f"{self.home.name}.out")

    def start(self):
        arguments, announcements = ["serve", "--port", str(self.port)], self.output.with_suffix(".stdout")
        announcements.write_bytes(b"")
        if self._environment.get("PYTHONPATH") == os.environ.get("PYTHONPATH"):
            self.process = ForkedCommand(arguments, self._environment, announcements, self.output)
        else:  # only a new interpreter reads that
            with announcements.open("ab") as stdout, self.output.open("ab") as stderr:
                self.process = subprocess.Popen(
                    [PROGRAM, *arguments], env=self._environment, stdout=stdout, stderr=stderr
                )
        wait_until(lambda: announcements.read_bytes() or self.process.poll() is not None, 60)
        assert b"listening" in announcements.read_bytes(), self.output.read_text()
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def stand_in(answer, tls=None):
    """The URL of an HTTP/1.0 server. `answer(request, body)` gives (status, headers, body), or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if reply := answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                status, headers, body = reply
                self.send_response_only(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
