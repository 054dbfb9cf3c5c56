"""A client of an MCP server on standard input and output."""

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Server:
    """Calls take turns."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        self._turn = threading.Lock()
        client = {"name": "coordination", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, arguments: dict[str, object]) -> str:
        """The text that a model would be given."""
        result = self._request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result['content']}")
        return "\n".join(block["text"] for block in result["content"])

    def _request(self, method: str, **params: object) -> dict:
        with self._turn:
            self._send(id=os.urandom(8).hex(), method=method, params=params)
            reply = self._process.stdout.readline()
        if not reply or "result" not in (message := json.loads(reply)):
            raise RuntimeError(f"{method} failed: {reply or 'the server ended'}")
        return message["result"]

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)


@contextmanager
def launched(command: list[str], **environment: str) -> Iterator[Server]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, encoding="utf-8", **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
