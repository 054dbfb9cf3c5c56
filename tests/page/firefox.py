"""Debian's Firefox, driven over WebDriver BiDi, which it speaks without a driver."""

import itertools
import json
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from support import wait_until
from support.browser import debians

ENTER = "\ue007"


class Firefox:
    def __init__(self, socket):
        self.faults = []
        self._socket, self._numbers = socket, itertools.count()
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._tab = self._ask("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", context=self._tab, wait="complete")

    def back(self):
        self._ask("browsingContext.traverseHistory", context=self._tab, delta=-1)

    def evaluate(self, script):
        return self._ask("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=True)[
            "result"
        ]

    def wait_for(self, text):
        wait_until(lambda: text in self.evaluate("document.body.innerText")["value"], 30)

    def click(self, text):
        """The last link or button whose text starts so."""
        find = (
            f"[...document.querySelectorAll('a, button')].findLast((e) => e.innerText.startsWith({json.dumps(text)}))"
        )
        element = wait_until(lambda: self.evaluate(find).get("sharedId"), 30)
        self.evaluate(f"{find}.scrollIntoView({{ block: 'center' }})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": {"sharedId": element}}}
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, keys):
        self._act("key", [{"type": step, "value": key} for key in keys for step in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self._ask(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(60)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox(profile):
    command = [debians("firefox-esr") or "firefox", "--headless", "--no-remote", "--profile", profile]
    with (profile / "output").open("wb") as output:
        process = subprocess.Popen([*command, "--remote-debugging-port", "0"], stdout=output, stderr=output)
    try:
        said = wait_until(
            lambda: [word for word in (profile / "output").read_text().split() if word.startswith("ws://")], 90
        )
        with connect(f"{said[0]}/session", proxy=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait(30)
