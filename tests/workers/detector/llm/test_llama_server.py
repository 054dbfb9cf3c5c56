"""The second judge against llama.cpp's server. A model this small proves the protocol, and not the verdicts."""

import pytest

from minutebook.workers.detector.llm import trial
from support import wait_until
from support.llm import KEY, decide, fault_of, read_all
from support.servers.llama import llama_server

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # the first run installs the server and converts the model

OLD, NEW = "Sessions are kept in Redis", "Sessions are kept in signed cookies"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), KEY) as url:
        yield {"MINUTEBOOK_LLM_URL": f"{url}?api-version=1", "MINUTEBOOK_LLM_MODEL": "smol"}


def test_a_wrong_key_waits_and_a_model_this_weak_is_not_trusted(running, llama, local):
    local.suspects = [(OLD, NEW)]
    with running(**llama, MINUTEBOOK_LLM_KEY="another") as book:
        decide(book, OLD, NEW)
        assert "answered 401" in fault_of(book)
        wait_until(book.suspicions)
    with running(**llama) as book:
        assert "plain pairs wrong" in fault_of(book, 180)
        status = book.status().second_judge
        assert (status.waiting, book.conflicts(), len(book.suspicions())) == (2, [], 1)
        assert 500 < status.tokens < 3000


def test_spared_the_trial_it_answers_a_suspicion_and_passes_over_what_is_too_long(running, llama, local, monkeypatch):
    monkeypatch.setattr(trial, "_MISTAKES_ALLOWED", 1)
    monkeypatch.setattr(trial, "SAMPLES", {"Logs are kept": {"Logs are text": False}})
    local.suspects = [(OLD, NEW)]
    dense = "".join(map(chr, range(0x5000, 0x5000 + 380)))  # three tokens for each character
    with running(**llama) as book:
        decide(book, OLD, NEW)
        book.decide(f"Fonts cover {dense}")
        book.decide(f"Fonts lack {dense[::-1]}")
        status = read_all(book, 180)
        (suspicion,) = book.suspicions("all")
        assert (suspicion.settled_by, status.refused) == ("minutebook/llm", 1)
        assert [conflict.reason for conflict in book.conflicts()] == [suspicion.why] * (suspicion.status == "confirmed")
