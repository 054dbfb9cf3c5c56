"""The queue: settling conflicts in a browser, alone and while others act."""

import re

import pytest
from playwright.sync_api import expect

from page.steps import expect_chosen, rule
from support.browser import accessibility_faults
from support.workers import suspect

pytestmark = pytest.mark.slow


def test_each_way_of_settling_has_a_key_moves_on_and_can_be_undone(visit, dispute, alice, agent):
    merged, narrowed, dismissed, kept = map(dispute, ("lease", "delay", "pause", "timeout"))
    agent("carol").remember("Uploads are sent in parts", depends_on=[kept.entries[1].id])
    agent("dave").get(kept.entries[1].id)
    alice.comment(kept.id, "See the load test", backs=kept.entries[0].id, evidence=["bench/load.py"])
    alice.sync()
    page = visit()
    expect_chosen(page, kept)  # it is the newest, and comes first because the most depends on it
    expect(page.locator("mark")).to_have_text(["30", "60"])
    expect(page.get_by_role("article", name="Side 1")).to_contain_text(re.compile("It was measured.*Backed byalice"))
    expect(page.get_by_role("article", name="Side 2")).to_contain_text(re.compile("dave.*Uploads are sent in parts"))
    page.keyboard.press("1")
    expect(page.get_by_role("form", name="Ruling")).to_contain_text("Will be told: alice, bob, carol, dave")
    assert accessibility_faults(page) == []
    page.keyboard.press("Escape")
    rule(page, "1", "Measured in May")

    expect_chosen(page, merged)
    page.keyboard.press("m")
    page.keyboard.type("The lease is 45 seconds")
    page.keyboard.press("Control+Enter")

    expect_chosen(page, narrowed)
    page.keyboard.press("n")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Change the text")
    page.get_by_label("Text").first.fill("In tests, the delay is 30 seconds")
    page.get_by_label("Paths").first.fill("tests/**")
    page.get_by_label("Until").first.fill("2099-06-15")
    assert accessibility_faults(page) == []
    page.keyboard.press("Control+Enter")

    expect_chosen(page, dismissed)
    rule(page, "d", "Two services")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    assert accessibility_faults(page) == []
    settled = [alice.conflict(conflict.id) for conflict in (kept, merged, narrowed, dismissed)]
    assert [each.resolution for each in settled] == ["keep", "merge", "narrow", "dismiss"]
    assert (settled[0].kept, settled[0].why, settled[0].settled_by) == (kept.entries[0].id, "Measured in May", "rita")
    assert alice.get(settled[1].kept).text == "The lease is 45 seconds"
    untouched, restated = sorted(alice.entries(topic="delay"), key=lambda entry: entry.seq)
    assert (untouched.id, restated.paths, restated.valid_until.year) == (narrowed.entries[1].id, ["tests/**"], 2099)

    page.keyboard.press("u")
    expect_chosen(page, dismissed)
    page.goto(page.url.replace(dismissed.id, kept.id))
    expect(page.get_by_text(f"rita kept {kept.entries[0].id}. “Measured in May”")).to_be_visible()
    assert accessibility_faults(page) == []
    page.keyboard.press("r")
    expect(page.get_by_role("button", name="Keep this")).to_have_count(2)
    assert {conflict.id for conflict in alice.conflicts()} == {kept.id, dismissed.id}


def test_a_conflict_with_pairs_left_stays_chosen_and_takes_the_next_ruling(visit, alice):
    stores = "Redis", "Postgres", "cookies", "files"
    redis, _, cookies, files = (alice.remember(f"Use {store}", topic="store").id for store in stores)
    for other in (cookies, files):
        alice.resolve(alice.conflicts()[0].id, dismiss=True, pair=(redis, other))
    page = visit()
    expect(page.get_by_role("article")).to_have_count(4)
    rule(page, "1", "It is there already")
    expect(page.get_by_text("Other sides still disagree")).to_be_visible()
    expect(page.locator("mark")).to_have_text(["cookies", "files"])
    rule(page, "2", "")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    assert {entry.text for entry in alice.entries()} == {"Use Redis", "Use files"}


def test_undo_takes_back_your_ruling_and_leaves_anothers(visit, alice, bob):
    redis, files, cookies = (
        alice.remember(f"Use {store}", topic="store").id for store in ("Redis", "files", "cookies")
    )
    (conflict,) = alice.conflicts()
    bob.resolve(conflict.id, dismiss=True, pair=(redis, files))
    page = visit()
    expect(page.get_by_role("article")).to_have_count(3)
    page.keyboard.press("1")
    expect(page.get_by_role("form", name="Ruling")).to_contain_text("Will fall: side 3 by alice.")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    page.keyboard.press("u")
    expect_chosen(page, conflict)
    assert [alice.get(side).opposes for side in (redis, files)] == [[cookies], [cookies]]


def test_related_conflicts_stand_together_and_one_ruling_ends_those_that_it_decides(visit, dispute, alice, bob):
    redis = alice.remember("Use Redis")
    first = bob.contradict(redis.id, "Use files").conflicts[0]
    apart = dispute("timeout")
    second = bob.contradict(redis.id, "Use cookies").conflicts[0]
    page = visit(f"queue/{first.id}")
    expect(page.get_by_text("It shares an entry with")).to_contain_text(second.id)
    assert [row.get_attribute("data-id") for row in page.locator(".queue-rows li").all()] == [
        first.id,
        second.id,
        apart.id,
    ]
    expect(page.locator(".queue-rows li[data-follows]")).to_have_attribute("data-id", second.id)
    page.keyboard.press("2")
    expect(page.get_by_role("form", name="Ruling")).to_contain_text(f"That also ends {second.id}")
    page.keyboard.press("Enter")
    expect_chosen(page, apart)
    expect(page.locator(".queue-rows li")).to_have_count(1)


def test_suspicions_wait_below_the_conflicts_and_are_cleared_undone_and_confirmed(
    visit, dispute, plain_node, alice, bob
):
    dispute("timeout")
    redis = alice.remember("Sessions are kept in Redis")
    suspicion = suspect(plain_node, bob, bob.remember("Sessions are <b>files</b>").id, redis.id, "Two stores")
    reader, page = visit(role="reader"), visit()
    row = page.get_by_role("listitem", name=f"Suspicion {suspicion}")
    expect(row).to_contain_text(re.compile("Two stores.*Redis.*<b>files</b>"))
    expect(page.get_by_text("Checking for contradictions is off")).to_be_visible()
    expect(reader.get_by_role("region", name="Suspicions").get_by_role("listitem")).to_have_count(1)
    expect(reader.get_by_role("button", name="Both hold")).to_have_count(0)
    assert row.bounding_box()["y"] > page.locator(".queue-list").bounding_box()["y"]
    assert accessibility_faults(page) == []

    row.get_by_role("button", name="Both hold").click()
    expect(row).to_have_count(0)
    assert alice.suspicions("cleared")[0].settled_by == "rita"
    page.locator(".toast").get_by_role("button", name="Undo").click()
    row.get_by_role("button", name="They clash").click()
    expect(page.locator(".queue-rows li")).to_have_count(2)
    expect(page.locator(".toast")).to_contain_text(f"Opened conflict {alice.conflicts()[1].id}")


def test_suspicions_take_one_key_each_and_are_answered_in_bulk(visit, dispute, plain_node, alice, bob):
    conflict = dispute("timeout")
    pairs = [(bob.remember(f"Queue {n} is in files").id, alice.remember(f"Queue {n} is in Redis").id) for n in range(5)]
    ids = [suspect(plain_node, bob, *pair, "Two stores") for pair in pairs]
    page = visit()
    expect_chosen(page, conflict)
    rows = [page.get_by_role("listitem", name=f"Suspicion {each}") for each in ids]
    for key, following in zip("sby", rows, strict=False):
        page.keyboard.press(key)
        expect(following).to_be_focused()
    for key in "1xjx":  # a conflict's keys do nothing here
        page.keyboard.press(key)
    rule(page, "b", "Two services")
    expect(page.get_by_text("Cleared 2 suspicions")).to_be_visible()
    expect(rows[4]).to_be_focused()
    answers = [(each.status, each.why) for each in alice.suspicions("all")]
    assert answers == [("cleared", None), ("confirmed", None), *[("cleared", "Two services")] * 2, ("open", None)]
    page.keyboard.press("u")
    expect(page.get_by_text("Reopened 2 suspicions")).to_be_visible()
    assert [each.id for each in alice.suspicions()] == ids[2:]
    assert alice.conflict(conflict.id).status == "open"


def test_with_three_sides_it_says_who_opposes_whom_and_which_will_fall(visit, alice, bob, agent):
    redis, _, cookies = (
        writer.remember(f"Use {store}", topic="store").id
        for writer, store in ((alice, "Redis"), (bob, "files"), (agent("carol"), "cookies"))
    )
    (conflict,) = alice.conflicts()
    agent("dave").resolve(conflict.id, dismiss=True, pair=(redis, cookies))
    page = visit()
    sides = page.get_by_role("article")
    expect(sides).to_contain_text(["Opposesside 2Reason", "Opposesside 1, side 3Reason", "Opposesside 2Reason"])
    page.keyboard.press("1")
    expect(page.get_by_role("form", name="Ruling")).to_contain_text("Will fall: side 2 by bob.")
    expect(sides.filter(has=page.locator(".falls:visible"))).to_contain_text(["Use files"])
    named = page.locator(".told .agent").all_inner_texts()
    page.keyboard.press("Enter")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    names = ["alice", "bob", "carol", "dave"]
    assert named == [name for name in names if any(notice.change == "superseded" for notice in agent(name).inbox())]


def test_settled_conflicts_are_listed_with_the_wording_that_holds_now(visit, dispute, alice):
    merged, kept, _ = map(dispute, ("lease", "timeout", "delay"))
    alice.resolve(kept.id, keep=kept.entries[1].id)
    alice.resolve(merged.id, merge="The lease is 45 seconds")
    page = visit()
    page.get_by_role("link", name="Settled").click()
    holding = page.locator(".outcome .quoted")
    expect(holding).to_have_text(["Holds: The lease is 45 seconds", "Holds: The timeout is 60 seconds"])
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="lease").click()
    holds = page.get_by_role("region", name="What holds now").locator(".entry-text")
    expect(holds).to_have_text(["The lease is 45 seconds"])
    alice.supersede(alice.conflict(merged.id).kept, "The lease is 50 seconds")
    expect(holds).to_have_text(["The lease is 50 seconds"])


def test_a_merge_says_that_it_keeps_a_pin(visit, dispute, alice):
    conflict = dispute("timeout")
    alice.pin(conflict.entries[0].id)
    page = visit()
    expect_chosen(page, conflict)
    page.keyboard.press("m")
    expect(page.get_by_text("the merged text will be pinned")).to_be_visible()
    page.keyboard.type("The timeout is 45 seconds")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    assert [entry.pinned for entry in alice.entries()] == [True]


def test_the_slower_of_two_reviewers_is_told_and_keeps_what_was_typed(visit, dispute, alice):
    conflict, following = dispute("timeout"), dispute("lease")
    rita, ana = visit(), visit(agent="ana", role="reviewer")
    expect_chosen(rita, conflict)
    rita.keyboard.press("m")
    rita.keyboard.type("The timeout is 45")
    expect_chosen(ana, conflict)
    rule(ana, "2", "Uploads were cut off")
    expect_chosen(ana, following)

    expect(rita.get_by_text("ana settled this first")).to_contain_text("Uploads were cut off")
    rita.keyboard.type(" seconds")
    rita.keyboard.press("Control+Enter")
    expect(rita.get_by_role("alert")).to_contain_text("was already resolved by ana")
    expect(rita.get_by_label("Merged text")).to_have_value("The timeout is 45 seconds")
    assert alice.conflict(conflict.id).kept == conflict.entries[1].id
    rita.keyboard.press("Escape")
    rita.keyboard.press("j")
    expect_chosen(rita, following)


def test_live_changes_disturb_nothing_and_a_new_side_must_be_read(visit, dispute, alice, agent):
    alice.remember("A fact")
    page = visit()
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    conflict = dispute("timeout")
    expect_chosen(page, conflict)
    page.keyboard.press("c")
    page.keyboard.type("Who measured")

    weightier = dispute("lease")
    alice.remember("Locks are renewed", depends_on=[weightier.entries[0].id])
    alice.comment(conflict.id, "I stand by it")
    expect(page.get_by_text("I stand by it")).to_be_visible()
    expect(page.locator(".queue-rows b")).to_have_text(["lease", "timeout"])
    page.keyboard.type(" this?")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("listitem").filter(has_text="Who measured this?")).to_contain_text("rita")
    page.keyboard.press("Escape")

    page.keyboard.press("1")
    page.keyboard.type("It is enough")
    agent("carol").decide("The timeout is 90 seconds", topic="timeout")
    expect(page.get_by_text("carol added a side")).to_be_visible()
    expect(page.get_by_role("article", name="Side 3")).to_contain_text("new")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you read it")
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="I have read it").click()
    page.keyboard.press("Enter")
    expect_chosen(page, weightier)
    assert alice.conflict(conflict.id).why == "It is enough"


def test_several_are_dismissed_at_once_but_not_one_that_has_changed(visit, dispute, alice, agent):
    conflicts = [dispute(f"limit{number}") for number in range(52)]
    page = visit()
    expect(page.locator(".queue-rows li")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".queue-rows li")).to_have_count(52)
    for key in "xjxjx":
        page.keyboard.press(key)
    agent("carol").decide("It is 90 seconds", topic="limit2")
    expect(page.get_by_text("carol added a side")).to_be_visible()
    rule(page, "D", "Not the same service")
    expect(page.get_by_text("Dismissed 2 conflicts")).to_contain_text(f"{conflicts[2].id} has changed")
    assert [conflict.why for conflict in alice.conflicts("dismissed")] == ["Not the same service"] * 2
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Reopened 2 conflicts")).to_be_visible()
    assert alice.conflicts("dismissed") == []


def test_proposed_merges_are_accepted_undone_and_declined_in_bulk(visit, alice, bob):
    for thing in ("lake", "warehouse", "dashboard", "catalogue"):
        alice.remember(f"The data team owns the {thing}")
        bob.remember(f"The {thing} is owned by the data team")
    alice.curate()
    repeats = [merge.entry.id for merge in alice.merges()]
    page = visit()
    page.get_by_role("link", name="Merges 4").click()
    expect(page.locator("li.question mark").first).to_be_visible()
    assert accessibility_faults(page) == []
    for key in "jxjx":
        page.keyboard.press(key)
    rule(page, "a", "The same")
    expect(page.get_by_text("Accepted 2 merges")).to_be_visible()
    assert [alice.get(repeat).status for repeat in repeats] == ["superseded"] * 2 + ["active"] * 2
    page.keyboard.press("u")
    expect(page.get_by_text("Restored 2 entries")).to_be_visible()
    page.get_by_label("Choose all").check()
    rule(page, "d", "Keep both")
    expect(page.get_by_text("No proposed merges")).to_be_visible()
    assert [alice.get(repeat).status for repeat in repeats] == ["active"] * 4


def test_on_a_phone_markup_stays_text_and_long_or_chinese_texts_show_their_differences(visit, dispute):
    markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>' + "w" * 300
    prose = " ".join(f"Step {number} is as it was." for number in range(600))
    dispute("<b>markup</b>", f"{markup} yes", f"{markup} no")
    dispute("cache", "价格缓存十分钟", "价格缓存五分钟")
    dispute("record", f"{prose} Use Redis. {prose} Keep it.", f"{prose} Use Postgres. {prose} Drop it.")
    dispute("unlike", " ".join(f"a{n}" for n in range(2000)) + " end", " ".join(f"b{n}" for n in range(2000)) + " end")
    page = visit(viewport={"width": 360, "height": 740})
    marked = {
        "<b>markup</b>": ["yes", "no"],
        "cache": ["十", "五"],
        "record": ["Redis", "Keep", "Postgres", "Drop"],
        "unlike": [re.compile("^a0 .* a1999$"), re.compile("^b0 .* b1999$")],
    }
    for topic, expected in marked.items():
        page.locator(".queue-rows a").filter(has_text=topic).click()
        expect(page.locator("mark")).to_have_text(expected)
        expect(page.locator("mark").first).to_be_visible()
        page.get_by_role("button", name="Narrow the scopes").click()
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if topic == "record":
            assert len(page.locator(".marked").first.inner_text()) < 1000
            assert accessibility_faults(page) == []
            page.get_by_role("button", name="more characters").first.click()
            expect(page.locator(".marked").first).to_contain_text("Step 300 ")
        page.go_back()
    expect(page.locator(".queue-rows li")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_reader_and_the_past_offer_nothing_to_change(visit, dispute, alice):
    conflict = dispute("timeout")
    reader = visit(role="reader")
    alice.resolve(dispute("lease").id, dismiss=True)
    past = visit(f"queue?as_of={conflict.seq}")
    for page in (reader, past):
        expect_chosen(page, conflict)
        expect(page.locator(".queue-rows li")).to_have_count(1)
        for key in "1mndxDr":
            page.keyboard.press(key)
        expect(page.locator(".queue :is(button, input, textarea), dialog")).to_have_count(0)
    reader.keyboard.press("?")
    expect(reader.get_by_role("dialog", name="Keys").get_by_role("term")).to_have_text(["j k", "s", "?"])
    assert accessibility_faults(reader) == []
    past.goto(past.url.replace("queue?", "queue/c999zzz?"))
    expect(past.get_by_role("alert")).to_contain_text("There is no conflict c999zzz")


def test_narrowing_clears_a_field_that_was_emptied_and_keeps_one_that_was_not(visit, alice, bob):
    alice.decide("Prices are in cents", topic="money", paths="src/**", valid_until="2099-06-15")
    (conflict,) = bob.decide("Prices are floats", topic="money", paths="web/**", valid_until="2099-06-15").conflicts
    page = visit()
    expect_chosen(page, conflict)
    page.keyboard.press("n")
    page.get_by_label("Paths").first.fill("")
    page.get_by_label("Until").last.fill("")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("No open conflicts")).to_be_visible()
    assert [(entry.paths, bool(entry.valid_until)) for entry in alice.entries()] == [([], True), (["web/**"], False)]
