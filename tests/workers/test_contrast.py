"""What the rules see in two sentences, without a model."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from minutebook.workers.detector.explain import difference
from minutebook.workers.language.contrast import Contrast
from minutebook.workers.language.sentences import focus


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("The timeout is 30 s", "The timeout is 60 s", "30 s against 60 s"),
        ("Calls give up after 90s", "Calls give up after two minutes", "90s against two minutes"),
        ("Uploads are capped at 5 MB", "Uploads are capped at 1GB", "5 MB against 1GB"),
        ("The budget is $40k", "The budget is 55,000 dollars", "$40k against 55,000 dollars"),
        ("We allow 100 requests per minute", "We allow 10 req/s", "100 requests per minute against 10 req/s"),
        ("We target Python 3.1", "We target Python 3.10", "3.1 against 3.10"),
        ("The freeze is on March 3", "The freeze is on 2027-03-10", "March 3 against 2027-03-10"),
        ("Reports go out on Mondays", "Reports go out on Friday", "Mondays against Friday"),
        ("The desk closes at 5pm", "The desk closes at 18:30", "5pm against 18:30"),
        ("Events are encoded as Avro", "Events are encoded as Protobuf", '"Avro" against "Protobuf"'),
        ("Orders can be edited", "Orders cannot be edited", '"Orders can be edited" against "Orders cannot be edited"'),
        ("Admins may export", "Only admins may export", '"Admins may export" against "Only admins may export"'),
        (
            "Titles have no numbers, because",
            "Each file name is numbered, because",
            '"Titles have no numbers" against "Each file name is numbered"',
        ),
        ("Read the guide", "Read Agentic guide", '"Read the guide" against "Read Agentic guide"'),
        (
            "Shop > Testing: **Never** mock the database, e.g. in models. Tests run in parallel.",
            "CI takes 9 minutes now; the order tests mock the database, because the container was slow to start.",
            '"Never mock the database, e.g. in models" against "the order tests mock the database"',
        ),
        (
            "Cached answers expire after 15 minutes",
            "If Redis is down for 2 seconds, the cache is skipped",
            '"Cached answers expire after 15 minutes" against "If Redis is down for 2 seconds, the cache is skipped"',
        ),
    ],
)
def test_a_reason_names_what_differs(old, new, reason):
    assert difference(Contrast(old, new)) == reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("120 s", "2 minutes"),
        ("1 GiB", "1024 MB"),
        ("a week", "7 days"),
        ("weekly", "every 168 hours"),
        ("10%", "0.1"),
        ("6pm", "18:00"),
        ("2027-04-05", "5th of April"),
        ("May", "May 18"),
        ("v2.4", "2.4.1"),
        ("三十天", "30天"),
        ("20 connections", "4 threads"),
        ("5 minutes", "5 MB"),
    ],
)
def test_equal_amounts_and_different_measures_do_not_clash(old, new):
    assert Contrast(f"It is {old}", f"It is {new}").clash is None


@pytest.mark.parametrize(
    ("old", "new", "vetoed"),
    [
        ("Staging runs 2 replicas", "Production runs 8 replicas", True),
        ("Customer Acme pays in 30 days", "Customer Globex pays in 60 days", True),
        ("Ticket 412 is closed", "Ticket 413 is not closed", True),
        ("svc1 waits 5 s", "svc2 waits 9 s", True),
        ("Prod runs 2 replicas", "Production runs 8 replicas", False),
        ("Backups go to bucket-1", "Backups go to bucket-2", False),
        ("agent-1 owns billing", "agent-2 owns billing", False),
        ("We deploy to production", "We deploy to staging", True),
        ("Use Redis for Sessions", "Use Postgres for Sessions", False),
    ],
)
def test_another_scope_or_another_item_is_no_contradiction(old, new, vetoed):
    assert Contrast(old, new).is_vetoed == vetoed


@pytest.mark.parametrize(
    ("old", "new", "contradiction"),
    [
        ("Die Sitzung läuft nach 30 Minuten ab.", "Die Sitzung läuft nach 2 Stunden ab.", True),
        ("Die Sitzung läuft nach 30 Minuten ab.", "Die Sitzung läuft nicht nach 2 Stunden ab.", False),
        ("日志保留三十天。", "日志保留七天。", True),
        ("Die Küche öffnet um 8 Uhr.", "Die Werkstatt öffnet um 9 Uhr.", False),
        ("测试环境的日志保留三天。", "生产环境的日志保留七天。", False),
        ("今天天气很好。", "我们明天发布新版本。", False),
        ("Los sensores interiores son IP20.", "Los sensores exteriores son IP67.", False),
    ],
)
def test_in_any_language_the_same_words_around_another_amount_need_no_model(old, new, contradiction):
    assert Contrast(old, new).has_another_amount == contradiction


@pytest.mark.parametrize(
    ("old", "new", "evident"),
    [
        ("Use Postgres", "Use MySQL", True),
        ("We run Postgres 15", "We run Postgres 16", True),
        ("The upload timeout is 30 s", "Uploads time out after two minutes", True),
        ("Use Postgres", "Use PostgreSQL", False),
        ("Use Postgres", "Use SQL", False),
        ("The API supports JSON", "The API supports XML", False),
        ("This is sample 1", "This is sample 2", False),
        ("The read timeout is 30 s", "The write timeout is 60 s", False),
        ("Pages load in less than 2 s", "Pages load in less than 3 s", False),
    ],
)
def test_the_plainest_english_needs_no_model(old, new, evident):
    assert Contrast(old, new).is_evident_contradiction() == evident


def test_a_long_passage_is_judged_by_its_sentence_on_the_subject():
    passage = "We weighed many things before this. " * 12 + "Sessions expire after an hour.\n\nThat is all."
    assert focus(passage, "Sessions never expire") == "Sessions expire after an hour."


def test_the_model_reads_as_many_more_sentences_as_fit_in_their_own_order():
    passage = "Logins use sessions. " + "We weighed many things before this. " * 20 + "Sessions expire after an hour."
    assert focus(passage, "Sessions never expire", room=60) == "Logins use sessions. Sessions expire after an hour."
    assert focus(passage, "Sessions never expire", room=len(passage)) == passage


pieces = st.sampled_from(
    ["1", "٣", "²", "0.5", "1,000", "$", "%", "k", "May", "ſeptember", "十", "天", "not", " ", "-", "#", "v", ":"]
)
odd_texts = st.lists(pieces | st.text(max_size=4), min_size=1, max_size=12).map("".join)


@pytest.mark.slow
@seed(7)
@settings(max_examples=400, deadline=None, database=None)
@given(odd_texts, odd_texts)
def test_any_two_texts_can_be_contrasted(old, new):
    contrast = Contrast(old, new)
    assert 0 <= contrast.shared_words <= 1
    assert difference(contrast)
    assert contrast.is_evident_contradiction() in (True, False)
    assert not Contrast(old, old).has_another_amount


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The memtable flushes at 128 MiB", "A memtable is flushed on reaching 131,072 KiB", True),
        ("The API host needs .NET 8 or later", "The API host is on .NET 9", True),
        ("The memtable flushes at 128 MiB", "A memtable is flushed on reaching 64 MiB", False),
        ("Bots use more tokens", "Bots use no tokens", False),
    ],
)
def test_amounts_that_take_sums_to_compare(old, new, expected):
    assert Contrast(old, new).needs_sums is expected
