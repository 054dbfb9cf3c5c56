"""The curator's plans, carried out on the rules and the views with a clock that the test moves."""

from contextlib import closing
from datetime import timedelta

import pytest

from minutebook.model import commands
from minutebook.model.records import CHECKPOINT_TOPIC
from minutebook.projections.queries import health
from minutebook.projections.queries.lens import Lens
from minutebook.projections.search.word_index import WordIndex
from minutebook.workers.curator import planner
from minutebook.workers.language.paraphrase import is_paraphrase, is_same_matter
from support.desk import START, Desk

FLAKE = [
    "The integration tests failed because the Redis container was not ready",
    "Integration tests failed again, the Redis container was not ready",
    "The Redis container wasn't ready, so the integration tests failed",
    "Integration tests failed: Redis container not ready yet",
]
AGENTS = ["alice", "bob", "carol", "dave"]


class CuratedDesk(Desk):
    def wait(self, days):
        self.now += timedelta(days=days)

    def plan(self):
        with self.views.snapshot() as (db, _):
            return planner.plan(db, WordIndex(), self.now)

    def curate(self):
        """The actions by entry. Every planned step must have an effect."""
        steps = self.plan()
        for step in steps:
            before = len(self.changes)
            self.do(step.agent, step.command)
            assert len(self.changes) > before, step
        return {step.entry.id: step.action for step in steps}

    def show(self, agent, *ids):
        self.do(agent, commands.NoteShown(entries=ids, as_of=self.views.position, at=self.now))

    def days_until_archived(self, *ids):
        began, found = self.now, {}
        while len(found) < len(ids):
            self.wait(5)
            assert self.now - began < timedelta(days=2000)
            found |= {entry: (self.now - began).days for entry, action in self.curate().items() if action == "archive"}
        return [found[entry] for entry in ids]

    def episodes(self, agents=AGENTS, **fields):
        return [self.write(agent, text, kind="episode", **fields) for agent, text in zip(agents, FLAKE, strict=True)]

    def health(self, agent="alice"):
        with self.views.snapshot() as (db, position):
            return health.report(Lens(db, position, agent), self.now)


@pytest.fixture
def desk(tmp_path):
    with closing(CuratedDesk(tmp_path)) as opened:
        yield opened


def test_kinds_fade_at_their_own_rates_and_weight_stretches_them(desk):
    episode = desk.write("alice", "Ran the linter", kind="episode")
    light = desk.write("alice", "The logo is teal", weight=0.25)
    fact = desk.write("alice", "Invoices are numbered by year")
    heavy = desk.write("alice", "The ledger closes at midnight", weight=4)

    days = desk.days_until_archived(episode, light, fact, heavy)

    assert days == sorted(set(days))


@pytest.mark.slow
def test_different_agents_add_strength_and_one_repeating_itself_does_not(desk):
    once, often, widely = (desk.write("alice", text) for text in ("Tabs in Go", "Ports start high", "Logs are JSON"))
    desk.do("bob", commands.Endorse(entry_id=once))
    for agent in AGENTS[1:]:
        desk.do("bob", commands.Endorse(entry_id=often))
        desk.do(agent, commands.Endorse(entry_id=widely))

    days = desk.days_until_archived(once, often, widely)

    assert days[0] == days[1] < days[2]


def test_an_echo_counts_as_the_reading_that_it_is(desk):
    texts = "Tabs in Go", "Ports start high", "Logs are JSON"
    read, echoed, witnessed = (desk.write("alice", text) for text in texts)
    desk.show("bob", read, echoed)
    desk.write("bob", texts[1])
    desk.write("bob", texts[2])

    days = desk.days_until_archived(read, echoed, witnessed)

    assert days[0] == days[1] < days[2]


def test_use_and_restoring_each_reset_the_clock(desk):
    used, restored = desk.write("alice", "Tabs in Go"), desk.write("alice", "Logs are JSON")
    desk.wait(1000)
    desk.show("bob", used)
    assert desk.curate() == {restored: "archive"}

    desk.do("bob", commands.Restore(entry_id=restored))
    desk.wait(30)

    assert desk.curate() == {}


def test_an_import_is_older_but_has_time_to_be_found(desk):
    old = desk.write("alice", "Tabs in Go", valid_from=START - timedelta(days=3000))
    new = desk.write("alice", "Logs are JSON")
    coming = desk.write("alice", "Ports start high", valid_from=START + timedelta(days=100))

    days = desk.days_until_archived(old, new, coming)

    assert 30 < days[0] < days[1] < days[2]


def test_what_must_never_fade_does_not(desk):
    ground = desk.write("alice", "The cluster is in Dublin")
    desk.write("alice", "Backups stay in Ireland", kind="decision", depends_on=(ground,))
    desk.do("alice", commands.Pin(entry_id=desk.write("alice", "Logs are JSON")))
    desk.write("alice", "Tabs", topic="indent")
    desk.write("bob", "Spaces", topic="indent")
    desk.write("bob", "Goal: search", kind="status", topic=CHECKPOINT_TOPIC, private=True)
    desk.write("bob", "Classes: `Kiln` is an oven", source="AGENTS.md")
    desk.wait(5000)

    assert desk.curate() == {}


def test_dates_are_marked_once_and_an_expired_decision_is_archived(desk):
    soon = START + timedelta(days=2)
    freeze = desk.write("alice", "No deploys", kind="decision", valid_until=soon + timedelta(days=5), review_by=soon)
    assert desk.curate() == {}
    desk.wait(3)
    assert desk.curate() == {freeze: "lapse"}
    desk.do("alice", commands.Endorse(entry_id=freeze))
    assert desk.curate() == {}
    desk.wait(5)
    assert desk.curate() == {freeze: "lapse"}
    assert desk.get(freeze).stale == ["expired"]
    desk.wait(15)
    assert desk.curate() == {freeze: "archive"}


def test_an_episode_seen_four_times_is_promoted_once_and_demoted_if_unused(desk):
    sources = desk.episodes()
    assert desk.curate() == {sources[0]: "promote"}
    (fact,) = desk.entries(kind="fact")
    assert (fact.text, fact.sources, fact.why) == (FLAKE[0], sources, "Seen 4 times, by 4 agents")

    desk.wait(200)
    desk.episodes()
    assert "promote" not in desk.curate().values()
    desk.wait(200)
    assert fact.id not in desk.curate()  # the later sightings were use
    desk.wait(3000)
    assert desk.curate()[fact.id] == "archive"
    desk.episodes()
    assert desk.curate() == {}


def test_a_retracted_promotion_does_not_come_back(desk):
    desk.episodes()
    desk.curate()
    desk.do("alice", commands.Retract(entry_id=desk.entries(kind="fact")[0].id))
    desk.episodes()

    assert desk.curate() == {}


def test_echoes_loops_and_other_audiences_are_no_sightings(desk):
    first, *_ = (desk.write(agent, text, kind="episode") for agent, text in zip(AGENTS[:3], FLAKE, strict=False))
    desk.write("carol", FLAKE[3], kind="episode")
    desk.write("erin", FLAKE[3], kind="episode", private=True)
    desk.show("dave", first)
    desk.write("dave", FLAKE[3], kind="episode")

    assert desk.curate() == {}


def test_private_episodes_become_a_private_fact_of_their_owner(desk):
    for text in FLAKE:
        desk.write("bob", text, kind="episode", private=True)
        desk.wait(1)

    desk.curate()

    assert [(fact.agent, fact.private) for fact in desk.entries("bob", kind="fact")] == [("bob", True)]
    assert desk.entries("alice") == []


def test_what_three_agents_know_in_private_is_offered_to_each_once(desk):
    notes = [desk.write(agent, text, private=True) for agent, text in zip(AGENTS[:2], FLAKE, strict=False)]
    assert desk.curate() == {}
    notes.append(desk.write("carol", FLAKE[2], private=True))

    assert desk.curate() == dict.fromkeys(notes, "offer")
    assert desk.curate() == {}
    assert [notice.entry for notice in desk.inbox("bob")] == [notes[1]]
    assert desk.entries("dave") == []


def test_paraphrases_form_a_star_and_a_declined_pair_stays_apart(desk):
    first = desk.write("alice", "The data team owns the lake")
    second = desk.write("bob", "The lake is owned by the data team")
    third = desk.write("carol", "The lake belongs to the data team")
    desk.write("dave", "Data team owns the lake", paths=("etl/**",))
    desk.write("dave", "Data team owns the lake", private=True)

    assert {(step.entry.id, step.others) for step in desk.plan()} == {(second, (first,)), (third, (first,))}
    desk.curate()
    assert (desk.curate(), desk.health().proposed_merges) == ({}, 2)
    desk.do("alice", commands.SettleMerges(entries=(second,), accept=True))
    desk.do("alice", commands.SettleMerges(entries=(third,), accept=False))

    assert desk.curate() == {}
    assert desk.get(first).coauthors == ["bob"]


def test_no_reason_quotes_an_entry(desk):
    desk.episodes()
    for agent, text in zip(AGENTS, FLAKE, strict=True):
        desk.write(agent, text, private=True, kind="preference")
    desk.write("alice", "Redis holds the sessions", kind="decision", review_by=START)
    desk.write("bob", "Sessions are held by Redis", kind="decision")
    desk.wait(50)

    steps = desk.plan()

    assert {step.action for step in steps} == {"lapse", "promote", "offer", "merge", "archive"}
    assert all(step.command.why and "redis" not in step.command.why.lower() for step in steps)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The owner of the billing worker is amber", "The billing worker owner is amber"),
        ("Release notes are kept for 14 days", "We retain release notes for two weeks"),
        ("Telemetry is off in forks", "Telemetry is disabled in forks"),
    ],
)
def test_words_alone_find_another_order_unit_or_synonym(one, other):
    assert is_paraphrase(one, other, likeness=None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The upload limit is 100 MB", "The upload limit is 105 MB"),
        ("Retry 3 times, 5 seconds apart", "Retry 5 times, 3 seconds apart"),
        ("The fee is $5", "The fee is €5"),
        ("The contract ends on 2026-03-01", "The contract ends on 2027-03-01"),
        ("Workers retry failed jobs", "Workers don't retry failed jobs"),
        ("Use tabs, not spaces", "Use spaces, not tabs"),
        ("Tracing is enabled", "Tracing is enabled in staging"),
        ("Billing calls the ledger", "The ledger calls billing"),
        ("Billing calls the ledger", "Billing is called by the ledger"),
        ("Copy data from the cache to the disk", "Copy data to the cache from the disk"),
        ("Lint before committing", "Lint after committing"),
        ("Members sign in with a password", "Member sign-in is passwordless"),
        ("Webhook bodies come signed", "The body of a webhook is unsigned"),
        ("Keep x < 5", "Keep x > 5"),
        ("缓存保存在本地", "缓存不保存在本地"),
    ],
)
def test_near_misses_are_no_paraphrases_however_alike(one, other):
    assert not is_paraphrase(one, other, likeness=1)
    assert not is_paraphrase(other, one, likeness=1)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Closed ticket 412 after review", "Closed ticket 413 after review"),
        ("The nightly import job failed", "The nightly import job did not fail"),
        ("The nightly import job failed", "The nightly import job succeeded"),
        ("Restarted the billing worker after the alert", "Restarted the search worker after the alert"),
    ],
)
def test_other_events_are_no_sightings_however_alike(one, other):
    assert not is_same_matter(one, other, likeness=1)


def test_health_counts_what_the_caller_can_see(desk):
    desk.write("alice", "Ran the linter", kind="episode")
    desk.write("bob", "My own note", private=True)
    core = desk.write("alice", "Logs are JSON", review_by=START)
    desk.do("alice", commands.Pin(entry_id=core))
    desk.wait(40)
    desk.curate()
    desk.show("bob", core)
    for topic in ("indent", "quotes"):
        kept = desk.write("alice", f"One way to {topic}", topic=topic)
        desk.write("bob", f"Another sort of {topic}", topic=topic)
    desk.wait(2)
    desk.do("alice", commands.Resolve(conflict_id=desk.get(kept).conflicts[0], keep=kept))

    report = desk.health()

    assert report.tiers == {"core": 1, "live": 3, "archived": 1}
    assert desk.health("bob").tiers["live"] == 4
    assert (report.never_recalled, report.stale, report.open_conflicts) == (3, 1, 1)
    assert {band.label: band.count for band in report.age if band.count} == {"1 to 7 days": 3, "30 to 90 days": 1}
    assert [band.label for band in report.conflict_age if band.count] == ["1 to 7 days"]
    assert [(day.opened, day.settled) for day in report.days[-3:]] == [(2, 0), (0, 0), (0, 1)]
