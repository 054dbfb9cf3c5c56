"""What the second judge is asked, and what its answers do to a book."""

import json

import pytest

from minutebook.model.errors import Stale
from support import wait_until
from support.llm import completion, decide, fault_of, read_all
from support.nodes import InProcessNode

pytestmark = pytest.mark.slow

OLD, NEW = "Sessions are kept in Redis", "Sessions are kept in signed cookies"
OTHER = "Sessions end at midnight"


def test_one_request_holds_an_entry_and_its_nearest_eight(shop, llm):
    places = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Dakar", "Hanoi", "Turin", "Kyoto"]
    near = [shop.decide(f"Parcels for {place} leave the depot by lorry") for place in places[:8]]
    shop.decide("The depot has a canteen, which serves soup and is painted green")
    last = shop.decide("All parcels leave the depot by lorry")
    status = read_all(shop)
    (asked,) = [each for each in llm.asked if each.new == shop.get(last.id).text]
    assert sorted(asked.earlier) == sorted(shop.get(each.id).text for each in near)
    assert (status.tokens, status.cap, status.fault) == (100 * len(llm.requests), 500_000, None)


def test_it_opens_a_conflict_that_the_local_judge_missed(shop, llm):
    llm.clashes[OLD, NEW] = "One has session:{id} in Redis, the other {} on the server"
    decide(shop, OLD, NEW)
    read_all(shop)
    (conflict,) = shop.conflicts()
    assert [entry.text for entry in conflict.entries] == [OLD, NEW]
    assert (conflict.reason, conflict.detector) == (llm.clashes[OLD, NEW], "llm:scripted")
    assert {notice.conflict for notice in shop.inbox()} == {conflict.id}
    assert shop.verify().problems == []


def test_it_confirms_and_clears_suspicions_with_its_reasons(shop, llm, local):
    llm.clashes[OLD, NEW] = "Two stores"
    local.suspects = [(OLD, NEW), (OTHER, NEW)]
    decide(shop, OLD, OTHER, NEW)
    read_all(shop)
    (conflict,) = shop.conflicts()
    assert [(s.status, s.why, s.settled_by, s.conflict) for s in shop.suspicions("all")] == [
        ("confirmed", "Two stores", "minutebook/llm", conflict.id),
        ("cleared", "Both hold", "minutebook/llm", None),
    ]
    assert [each.new for each in llm.asked].count(NEW) == 1


def test_it_reads_an_entry_only_after_the_local_judge(shop, llm, local):
    local.held = {NEW}
    decide(shop, OLD, NEW, OTHER)
    wait_until(lambda: shop.status().second_judge.waiting == 1)
    assert [each.new for each in llm.asked] == [OTHER]
    local.held = set()
    shop.remember("Looked around", kind="episode")
    read_all(shop)
    assert [each.new for each in llm.asked] == [OTHER, NEW]


def test_a_later_suspicion_is_answered_alone_even_if_the_search_misses_it(shop, llm, local):
    far = "Browsers hold nothing of ours"
    decide(shop, far, OLD, NEW)
    read_all(shop)
    local.suspects = [(far, NEW)]
    shop.remember("Checked again", kind="episode")
    wait_until(lambda: shop.suspicions("cleared"))
    assert llm.asked[-1].pairs == {"1": (far, NEW)}


def test_a_suspicion_that_is_raised_while_the_model_reads_is_not_lost(shop, llm, local):
    llm.hold(NEW)
    decide(shop, OLD, NEW)
    wait_until(lambda: llm.asked)
    local.suspects = [(OLD, NEW)]
    shop.remember("Checked again", kind="episode")
    wait_until(shop.suspicions)
    llm.released.set()
    read_all(shop)
    assert [suspicion.status for suspicion in shop.suspicions("all")] == ["cleared"]


@pytest.mark.parametrize(("clashes", "status"), [(False, "open"), (True, "confirmed")])
def test_it_cannot_clear_a_suspicion_against_a_pinned_entry(shop, llm, local, clashes, status):
    llm.clashes = {(OLD, NEW): "Two stores"} if clashes else {}
    local.suspects = [(OLD, NEW)]
    shop.pin(shop.decide(OLD).id)
    shop.decide(NEW)
    read_all(shop)
    assert ([suspicion.status for suspicion in shop.suspicions("all")], len(llm.asked)) == ([status], 1)


def test_what_someone_clears_while_the_model_reads_stays_cleared(shop, llm, local):
    llm.clashes[OLD, NEW] = "Two stores"
    llm.hold(NEW)
    local.suspects = [(OLD, NEW)]
    decide(shop, OLD, NEW)
    wait_until(lambda: llm.asked)
    shop.clear(shop.suspicions()[0].id)
    llm.released.set()
    read_all(shop)
    assert (shop.conflicts("all"), shop.suspicions("all")[0].settled_by) == ([], "alice")


def test_pairs_that_are_dismissed_cleared_or_in_conflict_are_not_sent(shop, llm, local):
    local.held, local.suspects = {NEW}, [(OTHER, NEW)]
    old, _, third = shop.decide(OLD), shop.decide(OTHER), shop.decide("Sessions are kept in files")
    shop.decide("Sessions are kept small")
    new = shop.decide(NEW)
    shop.resolve(shop.contradict(old.id, by=new.id).conflicts[0].id, dismiss=True)
    shop.clear(wait_until(shop.suspicions)[0].id)
    shop.contradict(third.id, by=new.id)
    local.held = set()
    shop.remember("Looked around", kind="episode")
    read_all(shop)
    assert [each.earlier for each in llm.asked if each.new == NEW] == [["Sessions are kept small"]]


def test_a_suspicion_that_a_reviewer_reopens_is_left_to_people(shop, llm, local):
    local.suspects = [(OLD, NEW)]
    decide(shop, OLD, OTHER, NEW)
    read_all(shop)
    shop.reopen(shop.suspicions("cleared")[0].id)
    local.suspects = [(OTHER, NEW)]
    shop.remember("Checked again", kind="episode")
    wait_until(lambda: shop.suspicions("cleared"))
    assert ([s.status for s in shop.suspicions("all")], llm.asked[-1].earlier) == (["open", "cleared"], [OTHER])


def test_a_writer_can_still_confirm_what_it_cleared_while_both_entries_are_live(shop, local):
    local.suspects = [(OLD, NEW), (OTHER, NEW)]
    _, other, _ = shop.decide(OLD), shop.decide(OTHER), shop.decide(NEW)
    read_all(shop)
    first, second = shop.suspicions("cleared")
    assert shop.confirm(first.id, why="I know better").conflicts[0].reason == "I know better"
    shop.retract(other.id)
    with pytest.raises(Stale):
        shop.confirm(second.id)


def test_rules_of_one_file_are_sent_only_if_suspected_and_never_conflict(shop, llm, local):
    llm.clashes[OLD, NEW] = "Two stores"
    local.suspects = [(OLD, NEW)]
    for text in (OLD, OTHER, NEW):
        shop.decide(text, source="AGENTS.md")
    read_all(shop)
    assert [each.pairs for each in llm.asked] == [{"1": (OLD, NEW)}]
    assert (shop.conflicts(), [suspicion.reason for suspicion in shop.suspicions()]) == ([], ["Alike"])


def test_a_rule_that_applies_on_request_is_only_questioned(shop, llm):
    llm.clashes[OLD, NEW] = "Two stores"
    shop.decide(OLD, source="skills/cache.md", tags=["on-request"])
    shop.decide(NEW)
    read_all(shop)
    assert (shop.conflicts(), len(llm.asked)) == ([], 1)
    assert [(s.reason, s.detector) for s in shop.suspicions()] == [("Two stores", "llm:scripted")]


def test_private_erased_and_ended_entries_are_never_sent(running, llm, local):
    with running(MINUTEBOOK_LLM_URL="") as book:
        local.suspects = [(OLD, "Sessions hush late")]
        book.decide("Sessions hush early", private=True)
        book.decide(OLD)
        book.erase(book.decide("Sessions hush erased").id)
        book.retract(book.decide("Sessions hush retracted").id)
        book.supersede(book.decide("Sessions hush superseded").id, NEW)
        book.decide("Sessions hush late", private=True)
        wait_until(book.suspicions)
        assert book.status().second_judge is None
    with running() as book:
        read_all(book)
        assert [suspicion.status for suspicion in book.suspicions("all")] == ["open"]
    assert [each.pairs for each in llm.asked] == [{"1": (OLD, NEW)}]


def test_an_entry_that_is_erased_between_attempts_is_not_sent_again_nor_judged(shop, llm):
    llm.clashes[OLD, NEW] = "Two stores"
    llm.script = lambda asked: asked.new == NEW and OLD in asked.earlier and llm.released.wait(60) and (429, {}, b"")
    old, *_ = shop.decide(OLD), shop.decide(OTHER), shop.decide(NEW)
    wait_until(lambda: any(each.new == NEW for each in llm.asked))
    shop.erase(old.id)
    sent = len(llm.asked)
    llm.released.set()
    read_all(shop)
    assert {old for each in llm.asked[sent:] for old in each.earlier} == {OTHER}


def test_of_a_long_entry_it_reads_the_passage_that_meets_the_other(shop, llm):
    shop.decide("Deploys need two approvals from the owners. " * 60 + f"\n\n{OLD}.")
    shop.decide(NEW)
    read_all(shop)
    (passage,) = llm.asked[0].earlier
    assert OLD in passage
    assert len(passage) <= 1000


@pytest.mark.parametrize("verdict", [True, False])
def test_a_model_that_fails_the_trial_is_sent_no_entry(shop, llm, local, verdict):
    llm.script = lambda asked: completion(json.dumps({number: {"conflict": verdict} for number in asked.pairs}))
    local.suspects = [(OLD, NEW)]
    decide(shop, OLD, NEW)
    assert "got 6 of 12 plain pairs wrong" in fault_of(shop)
    assert (llm.asked, len(llm.requests), shop.status().second_judge.waiting) == ([], 2, 2)
    assert (shop.conflicts(), len(wait_until(shop.suspicions))) == ([], 1)


def test_with_the_real_local_models_no_receipt_and_no_sync_waits_for_it(home, llm):
    old, new = "Invoices are PDF files", "Each bill carries the company logo"  # near in meaning, and not in words
    llm.clashes[old, new] = "So the script says"
    llm.hold(new)
    with InProcessNode(home, MINUTEBOOK_MODELS="on", **llm.settings) as node, node.connect("shop") as book:
        decide(book, old, new)
        book.sync()
        wait_until(lambda: llm.asked)
        assert book.decide("Deploys are on Tuesdays", wait=60).checked
        book.sync()
        llm.released.set()
        read_all(book)
        assert [conflict.reason for conflict in book.conflicts()] == ["So the script says"]
