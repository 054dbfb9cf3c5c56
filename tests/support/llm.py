"""A scripted chat endpoint, and nodes whose second judge it is. The test plays the local judge, so no model loads."""

import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

from minutebook.model import commands, events
from minutebook.projections.queries import checks
from minutebook.projections.search.embeddings import EmbeddingIndex
from minutebook.workers.detector.examiner import Examiner
from minutebook.workers.detector.llm import follower, trial
from minutebook.workers.detector.service import Detector
from support import wait_until
from support.nodes import stand_in

KEY = "key-of-the-llm"
SAMPLES = {(old, new): answer for new, answers in trial.SAMPLES.items() for old, answer in answers.items()}


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def pairs(self):
        """(earlier, new) by number."""
        groups = json.loads(self.body["messages"][1]["content"])
        return {number: (old, group["new"]) for group in groups for number, old in group["earlier"].items()}

    @property
    def new(self):
        return self.pairs["1"][1]

    @property
    def earlier(self):
        return [old for old, _ in self.pairs.values()]

    @property
    def is_sample(self):
        return self.pairs["1"] in SAMPLES


def completion(content, tokens=100, finish_reason="stop"):
    usage = {"usage": {"total_tokens": tokens}} if tokens else {}
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice], **usage}).encode()


class ScriptedLlm:
    """It knows the trial's answers, and finds a conflict in each pair that `clashes` has a reason for."""

    url = ""

    def __init__(self):
        self.requests = []
        self.clashes = {}
        self.tokens = 100
        self.script = lambda asked: None  # may give a reply in place of the right one
        self.released = threading.Event()

    @property
    def asked(self):
        return [each for each in self.requests if not each.is_sample]

    @property
    def settings(self):
        return {"MINUTEBOOK_LLM_URL": f"{self.url}/v1", "MINUTEBOOK_LLM_MODEL": "scripted", "MINUTEBOOK_LLM_KEY": KEY}

    def hold(self, new):
        """Hangs on that entry until it is `released`."""
        self.script = lambda asked: asked.new == new and not self.released.wait(60)

    def answer(self, request, body):
        self.requests.append(asked := Asked(request.path, dict(request.headers), json.loads(body), time.monotonic()))
        if reply := self.script(asked):
            return None if reply == "hang up" else reply
        opinions = {
            number: {"reason": self.clashes.get(pair, "Both hold"), "conflict": SAMPLES.get(pair, pair in self.clashes)}
            for number, pair in asked.pairs.items()
        }
        return completion(json.dumps(opinions), self.tokens)


@contextmanager
def scripted_llm():
    llm = ScriptedLlm()
    with stand_in(llm.answer) as llm.url:
        try:
            yield llm
        finally:
            llm.released.set()


class LocalJudgeStandIn:
    """Passes every entry but those `held` back, and suspects the pairs of texts in `suspects`, the earlier first.

    It acts after each write. The search for neighbours is the real one, by words alone.
    """

    def __init__(self, monkeypatch):
        self.suspects = []
        self.held = set()
        monkeypatch.setattr(Detector, "_follow_log", lambda detector: self._follow(detector._book))
        monkeypatch.setattr(Examiner, "excuse", lambda _: None)
        monkeypatch.setattr(EmbeddingIndex, "covers", lambda *_: True)
        for pause in ("_FIRST_PAUSE", "_LONGEST_PAUSE", "_LINGER", "_LOOK"):
            monkeypatch.setattr(follower, pause, 0.02)

    async def _follow(self, book):
        while True:
            head = book.head
            report = await book.read(self._check)
            if report.checked or report.flags:
                await book.submit_one(events.DETECTOR, report)
            await book.wait(head)

    def _check(self, db, _):
        ids = dict(db.execute("SELECT text, id FROM entries"))
        found = [pair for pair in self.suspects if ids.keys() >= set(pair)]
        self.suspects = [pair for pair in self.suspects if pair not in found]
        flags = (commands.Flag(entry=ids[new], other=ids[old], reason="Alike", certain=False) for old, new in found)
        checked = checks.unchecked(db, 1000).keys() - map(ids.get, self.held)
        return commands.ReportChecks(detector="test", flags=tuple(flags), checked=tuple(checked))


def decide(book, *texts):
    for text in texts:
        book.decide(text)


def read_all(book, timeout=30):
    """The second judge's status, once nothing waits for it."""
    return wait_until(lambda: not (status := book.status().second_judge).waiting and status, timeout)


def fault_of(book, timeout=30):
    return wait_until(lambda: book.status().second_judge.fault, timeout)
