"""The queries behind the review page."""

from minutebook.model import commands, queries
from minutebook.projections.queries import notices
from minutebook.projections.queries.dashboard import markdown, outcomes, stakes, team


def show(desk, agent, *entries):
    desk.do(agent, commands.NoteShown(entries=entries, as_of=desk.changes[-1].last, at=desk.now))


def dispute(desk, topic):
    return desk.write("alice", f"One {topic}", topic=topic), desk.write("bob", f"Other {topic}", topic=topic)


def test_the_queue_is_ordered_by_what_rests_on_each_conflict_and_pages(desk):
    _, (read, also_read), (built_on, _) = (dispute(desk, topic) for topic in ("quiet", "read", "built"))
    before = desk.changes[-1].last
    show(desk, "carol", read, also_read)
    show(desk, "dave", read)
    desk.write("dave", "Rests on it", depends_on=(built_on,))
    desk.write("erin", "Privately too", depends_on=(built_on,), private=True)

    def ask(**how):
        queue = desk.ask(stakes.queue, queries.Listing(**how))
        return [(item.conflict.topic, item.stake) for item in queue.items], queue.next, queue.total

    assert ask(limit=2) == ([("built", 3), ("read", 2)], 2, 3)
    assert ask(limit=1, after=2) == ([("quiet", 0)], None, 3)
    assert ask(as_of=before) == ([("quiet", 0), ("read", 0), ("built", 0)], None, 3)


def test_those_who_would_be_told_are_those_who_then_are(desk):
    entry = desk.write("bob", "Port 80")
    show(desk, "carol", entry)
    desk.do("dave", commands.Endorse(entry_id=entry))
    middle = desk.write("erin", "Rests on it", depends_on=(entry,))
    top = desk.write("finn", "Rests on that", depends_on=(middle,))
    found = desk.ask(stakes.reliance_on, queries.GetEntry(entry_id=entry))
    assert (found.readers, [each.id for each in found.dependents]) == (["carol"], [middle, top])

    desk.do("alice", commands.Retract(entry_id=entry))
    agents = desk.ask(team.agents, queries.Query())
    assert found.told == sorted(agent.name for agent in agents if desk.inbox(agent.name))
    assert {a.name: (a.wrote, a.shown, a.unheard) for a in agents if a.name < "d"} == {
        "alice": (0, 0, 0),
        "bob": (1, 0, 1),
        "carol": (0, 1, 1),
    }


def test_another_agents_private_entries_show_in_no_count_or_notice(desk):
    shared = desk.write("carol", "Port 80", topic="port")
    mine = desk.write("bob", "Only mine", depends_on=(shared,), private=True)
    desk.write("bob", "Port 81", topic="port", private=True)
    desk.do("carol", commands.Retract(entry_id=shared))
    assert mine in desk.inbox("bob")[0].text

    (notice,) = desk.ask(notices.unheard, queries.Unheard(agent="bob")).items
    assert (notice.entry, notice.dependents, mine in notice.text) == (shared, [], False)
    assert [agent.wrote for agent in desk.ask(team.agents, queries.Query()) if agent.name == "bob"] == [0]


def test_changes_are_net_and_lists_can_run_backwards(desk):
    kept, replaced = desk.write("alice", "Kept"), desk.write("alice", "Old")
    since = desk.now
    desk.do("bob", commands.Endorse(entry_id=kept))
    new = desk.do("bob", commands.Supersede(entry_id=replaced, text="New")).id
    changed = desk.ask(outcomes.changes, queries.Changes(since=since)).items
    assert [(c.entry.id, c.before, c.entry.status) for c in changed] == [
        (replaced, "active", "superseded"),
        (new, None, "active"),
    ]
    assert [entry.id for entry in desk.entries(status="all", newest_first=True, after=4)] == [replaced, kept]
    assert [event.seq for event in desk.history(entry_id=replaced, newest_first=True)] == [5, 2]


def test_health_looks_back_too(book):
    first = book.decide("Postgres", topic="db")
    book.decide("MySQL", topic="db")
    then, now = book.health(as_of=first.seq), book.health()
    assert [(each.tiers["live"], each.open_conflicts) for each in (then, now)] == [(1, 0), (2, 1)]
    assert then.at == book.get(first.id).at


def test_changes_between_two_moments_are_the_same_in_either_order(desk):
    old = desk.write("alice", "The cache holds 100 items")
    earlier = desk.changes[-1].last
    desk.do("alice", commands.Retract(entry_id=old))
    later = desk.changes[-1].last
    for since, as_of in ((earlier, later), (later, earlier)):
        changed = desk.ask(outcomes.changes, queries.Changes(since=since, as_of=as_of)).items
        assert [(each.before, each.entry.status) for each in changed] == [("active", "retracted")]


def test_stops_and_what_was_told_leave_out_anothers_private_entries(desk):
    shared, private = desk.write("bob", "Shared"), desk.write("bob", "Private", private=True)
    marks = {"stopped": (shared, private)}
    desk.do("bob", commands.MarkContext(context="one", as_of=desk.changes[-1].last, marks=marks))
    desk.write("bob", "Rests on it", depends_on=(private,), private=True)
    desk.do("bob", commands.Retract(entry_id=private))
    (notice,) = desk.ask(notices.inbox, queries.Listing(), "bob").items
    desk.do("bob", commands.Acknowledge(notice_id=notice.id))

    def seen_by(agent):
        (stop,) = desk.ask(team.stops, queries.ListStops(), agent).items
        told = desk.ask(team.told, queries.Unheard(agent="bob"), agent).items
        return {entry.id for entry in stop.entries}, [each.notice.entry for each in told]

    assert (seen_by("bob"), seen_by("rita")) == (({shared, private}, [private]), ({shared}, []))


def test_markdown_that_nests_without_end_keeps_its_words_and_a_bounded_depth(desk):
    entry = desk.write("alice", f"{'*a **b ' * 200}middle{' c** d*' * 200}\n\n{'> ' * 40}quoted")
    markup = desk.ask(markdown.markup, queries.GetEntry(entry_id=entry))
    assert max(piece.depth for piece in markup) == 100
    assert {"middle", "quoted"} <= {word for piece in markup for word in piece.text.split()}
