"""Metrics and logs."""

import json
import logging
import re
import sys
import urllib.request
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import minutebook
from minutebook.server.diagnostics import Formatter
from support.nodes import ServedNode

ROOT = Path(__file__).parents[2]


def scrape(node, token):
    request = urllib.request.Request(f"{node.url}/metrics", headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        families = text_string_to_metric_families(reply.read().decode())
        return {(sample.name, *sample.labels.values()): sample.value for f in families for sample in f.samples}


def test_metrics_follow_what_happens_and_the_alerts_and_docs_name_real_ones(home, own_nats):
    with ServedNode(home, own_nats.url) as node, node.connect("shop") as book:
        for answer in ("Postgres", "MySQL"):
            book.decide(answer, topic="db")
        book.recall("Postgres")
        node.connect("blog").remember("A fact")
        book.sync()  # the recall left a reading in the log, which the views take a moment to apply
        seen = scrape(node, node.token)
        narrow = scrape(node, node.issue("ana", "shop", "reader")["secret"])

    assert seen["minutebook_append_seconds_count",] >= 3
    assert seen["minutebook_recall_seconds_count",] == 1
    assert seen["minutebook_requests_total", "remember", "200"] == 3
    assert (seen["minutebook_open_conflicts", "shop"], seen["minutebook_open_conflicts", "blog"]) == (1, 0)
    assert seen["minutebook_view_lag_events", "shop"] == 0
    assert seen["minutebook_lease_changes_total", "taken"] >= 2
    assert ("minutebook_events", "shop") in narrow
    assert not [key for key in narrow if "blog" in key or "lease_changes" in key[0]]
    names = {name for name, *_ in seen}
    for page in ("deploy/alerts.yml", "docs/operating.md"):
        named = set(re.findall(r"minutebook_\w+", (ROOT / page).read_text()))
        assert named
        assert not [name for name in named if not {name, f"{name}_bucket"} & names]


@pytest.mark.slow
def test_logs_are_json_with_fields_and_hold_no_text_or_token(home):
    with ServedNode(home, MINUTEBOOK_LOG_LEVEL="debug") as node:
        token = node.issue("ana", "shop", "writer")
        with minutebook.connect("shop", url=node.url, token=token["secret"]) as book:
            book.decide("Use zebrafish", topic="zebrafish", why="zebrafish", key="zebrafish")
            assert book.recall("zebrafish")
            assert list(book.entries(topic="zebrafish"))
            with pytest.raises(minutebook.Invalid, match="zebrafish"):
                book.decide("Other", key="zebrafish")
        node.request("GET", "/v1/books", headers={"Authorization": "Bearer mbt_zebrafish"})
    output = node.output.read_text()
    records = [json.loads(line) for line in output.splitlines()]
    requests = [(r["route"], r["status"], r.get("agent"), r.get("token_id")) for r in records if "route" in r]
    assert {("remember", 200, "ana", token["id"]), ("books", 401, None, None)} <= set(requests)
    assert not re.search(f"zebrafish|{token['secret']}|{node.token}", output)


@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize("logger", ["minutebook.server", "some.library"])
def test_an_unforeseen_fault_is_logged_by_its_type_and_place_alone(as_json, logger):
    text = "".join(["zebra", "fish"])
    try:
        {}[text]
    except KeyError as fault:
        message = ("failed: %s", (fault,)) if logger.startswith("minutebook") else (f"cannot parse {text}", ())
        record = logging.LogRecord(logger, logging.ERROR, __file__, 1, *message, sys.exc_info())
    line = Formatter(as_json).format(record)
    assert ("KeyError" in line, "test_observing.py" in line, text in line) == (True, True, False)
