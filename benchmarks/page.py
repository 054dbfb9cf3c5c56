"""How fast the review page's queries answer on a large book. Models are off, so search is by words.

python benchmarks/page.py [ENTRIES]
"""

import http.client
import json
import random
import statistics
import sys
import time
from urllib.parse import urlsplit

from common.harness import lines, modelless_node

import minutebook

CONFLICTS, READERS = 1000, 20


def fill(url: str, token: str, entries: int, sentences: list[str]) -> None:
    rng = random.Random(1)
    book = minutebook.connect("large", "author", url=url, token=token, timeout=600)
    sides = book.remember_many({"text": f"Answer {n}", "topic": f"t{n // 2}"} for n in range(2 * CONFLICTS))
    book.remember_many(
        {"text": f"{rng.choice(sentences)} ({n})", "depends_on": [rng.choice(sides).id] if n % 20 == 0 else []}
        for n in range(entries - len(sides))
    )
    book.sync()
    for number in range(READERS):
        with minutebook.connect("large", f"reader-{number}", url=url, token=token, timeout=600) as reader:
            reader.conflicts()  # so every side has been read by every agent
    book.sync()


def main() -> None:
    entries = int(sys.argv[1]) if sys.argv[1:] else 100_000
    questions = [row["a"] for row in lines("conflicts.jsonl")]
    with modelless_node() as (_, url, token):
        fill(url, token, entries, questions)
        connection = http.client.HTTPConnection(urlsplit(url).netloc)
        views = {
            "the queue": "/queue?limit=50",
            "search": "/matches",
            "the status": "",
            "the newest entries": "/entries?limit=50&newest_first=true",
            "the contested entries": "/entries?limit=50&newest_first=true&status=contested",
            "the timeline": "/history?limit=50&newest_first=true",
            "a past moment": f"/entries?limit=50&newest_first=true&as_of={entries // 2}",
            "what changed": f"/changes?limit=50&since={entries // 2}",
            "agents": "/agents",
            "who is at work": "/work",
            "health": "/health",
        }
        for name, path in views.items():
            seconds = []
            for question in questions[:20]:
                body = json.dumps({"query": question, "limit": 50}) if path == "/matches" else None
                began = time.perf_counter()
                headers = {"Authorization": f"Bearer {token}"}
                connection.request("POST" if body else "GET", f"/v1/books/large{path}", body, headers)
                response = connection.getresponse()
                reply = response.read()
                seconds.append(time.perf_counter() - began)
                assert response.status == 200, reply
            print(f"{name:24}median {1000 * statistics.median(seconds):4.0f} ms, slowest {1000 * max(seconds):4.0f} ms")


if __name__ == "__main__":
    main()
