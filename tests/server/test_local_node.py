"""The node that clients start for themselves."""

import os
import socket
import stat
import subprocess
import sys

import pytest

import minutebook
from minutebook.client import node_control
from minutebook.config.home import Home
from support import wait_until
from support.nodes import ServedNode, kill_local_node, run, run_here, run_json_here

CLIENTS = """
import multiprocessing, minutebook
context = multiprocessing.get_context("fork")
together = context.Barrier(20)

def write(number):
    together.wait()
    minutebook.connect("shop", f"agent {number}").decide(f"Answer {number}", topic="db")

with context.Pool(20) as pool:
    pool.map(write, range(20), chunksize=1)
"""


@pytest.mark.slow
def test_twenty_clients_that_start_at_once_get_one_node_and_one_conflict(home):
    subprocess.run([sys.executable, "-c", CLIENTS], check=True)
    with minutebook.connect("shop") as book:
        assert [len(conflict.entries) for conflict in book.conflicts()] == [20]
    assert len((home / "node.out").read_text().splitlines()) == 1


@pytest.mark.slow
def test_the_next_call_after_a_kill_starts_another_node(home):
    assert run_json_here("status").items() >= {"pid": None, "url": None, "token": None}.items()
    with minutebook.connect("shop") as book, book.subscribe() as events:
        written = book.remember("A fact")
        killed = kill_local_node(home)
        assert run_json_here("status")["pid"] is None
        assert book.get(written.id).text == "A fact"
        book.remember("Another")
        assert [next(events).text for _ in range(2)] == ["A fact", "Another"]
    status = run_json_here("status")
    assert status["pid"] not in (None, killed)
    assert status["url"].startswith("http://127.0.0.1:")
    assert status["token"] not in run_here("status").stdout

    modes = {name: stat.S_IMODE((home / name).stat().st_mode) for name in (".", "token", "node.json", "log.db")}
    assert modes == {".": 0o700, "token": 0o600, "node.json": 0o600, "log.db": 0o600}
    assert [run_json_here("stop")["pid"] for _ in range(2)] == [status["pid"], None]


@pytest.mark.slow
def test_a_node_keeps_its_port_while_that_is_free():
    def port_of_a_new_node():
        with minutebook.connect("shop") as book:
            book.status()
        port = int(run_json_here("status")["url"].rpartition(":")[2])
        run_here("stop")
        return port

    first = port_of_a_new_node()
    assert port_of_a_new_node() == first
    with socket.create_server(("127.0.0.1", first)):
        assert port_of_a_new_node() != first


@pytest.mark.slow
def test_an_idle_node_leaves_but_not_while_a_stream_is_open(home, tmp_path, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_IDLE", "0.5")
    with minutebook.connect("shop") as book:
        with book.subscribe():
            listened_to = node_control.running_node(Home(home))
            # A node that started later is the clock: once it has left, this one has been quiet for longer.
            assert run_here("books", env={"MINUTEBOOK_HOME": str(tmp_path / "other")}).returncode == 0
            wait_until(lambda: not node_control.running_node(Home(tmp_path / "other")))
            assert node_control.running_node(Home(home)) == listened_to
        wait_until(lambda: not node_control.running_node(Home(home)))
        assert book.remember("Back again").seq == 1


def test_a_home_refuses_another_log_than_its_own(home, nats, monkeypatch):
    run_json_here("remember", "A fact")
    monkeypatch.setenv("MINUTEBOOK_NATS_URL", nats.url)
    for _ in ("running", "stopped"):
        with pytest.raises(minutebook.Invalid, match="belongs to the log sqlite"):
            minutebook.connect("shop").remember("A fact")
        node_control.stop(Home(home))
    assert "belongs to the log sqlite" in run("serve", "--port", "0").stderr


def test_without_autostart_a_missing_url_is_an_error(home, monkeypatch):
    monkeypatch.setenv("MINUTEBOOK_AUTOSTART", "off")
    with pytest.raises(minutebook.Invalid, match="MINUTEBOOK_URL"):
        minutebook.connect("shop")
    assert not home.exists()


@pytest.mark.slow
def test_clients_find_a_served_node_and_no_second_takes_its_home_or_port(home, tmp_path):
    with ServedNode(home) as node:
        assert run_json_here("books") == []
        assert run_json_here("status")["pid"] == node.process.pid
        assert "already runs" in run("serve", "--port", "0").stderr
        elsewhere = {"MINUTEBOOK_HOME": str(tmp_path / "other")}
        assert "cannot listen" in run("serve", "--port", str(node.port), env=elsewhere).stderr
        assert "cannot listen" in run("serve", "--host", os.fsdecode(b"\xff"), env=elsewhere).stderr
    assert node.process.returncode == 0
