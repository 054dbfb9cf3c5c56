"""No act rests on a fall that its agent has not been told of, wherever the agent had the decision from."""

from pathlib import Path

import pytest

from minutebook.files.importer.run import import_paths
from support.checkouts import write
from support.claude_code import Window
from support.workers import suspect

CENTS = "Refund amounts are kept in integer cents"
DECIMALS = "Refund amounts are kept as decimals"
REFUNDS, UNRELATED = "Round the refund amounts", "Translate the login page"
CELERY, TEMPORAL = "Always run background work on Celery", "Always run background work on Temporal"


def at_work(task, session="s1"):
    agent = Window(session).start()
    agent.prompted = agent.told("UserPromptSubmit", prompt=task)
    return agent


def instructed(book, rule, file="AGENTS.md"):
    write(file, f"- {rule}\n")
    import_paths(book, [Path(file)])
    (entry,) = (entry for entry in book.entries() if entry.source)
    return entry


@pytest.mark.parametrize("file", ["AGENTS.md", "jobs/CLAUDE.md"])
def test_a_later_session_hears_that_a_rule_which_is_still_in_its_file_has_fallen(book, file):
    book.supersede(instructed(book, CELERY, file).id, TEMPORAL)

    agent = at_work(UNRELATED)
    told = agent.brief + agent.prompted + agent.read("jobs/mail.py")

    assert told.count(f'"{CELERY}" was superseded') == 1
    assert f'Your copy of "{file}"' in told
    assert not agent.write("jobs/mail.py").stop


def test_a_rule_that_falls_during_a_task_stops_the_acts_under_its_file_whatever_their_words(book):
    rule = instructed(book, CELERY, "jobs/AGENTS.md")
    agent, elsewhere = at_work(UNRELATED), at_work(UNRELATED, "s2")
    book.supersede(rule.id, TEMPORAL)

    assert not elsewhere.write("web/login.py").stop
    assert TEMPORAL in agent.write("jobs/mail.py").stop


@pytest.mark.parametrize("rule", [TEMPORAL, "Keep commits small"])
def test_a_change_to_the_file_is_told_only_to_sessions_that_began_before_it_was_imported(book, rule):
    book.remember("The shop opened in May")
    early = at_work(UNRELATED)  # before the book had the rule, so that no brief can show it
    instructed(book, CELERY)
    instructed(book, rule)
    late = at_work(UNRELATED, "s2")

    assert CELERY in early.write("mail.py").stop
    assert CELERY not in late.brief + late.prompted + "".join(late.write("mail.py"))


def test_a_fall_that_the_book_never_showed_is_told_with_a_task_that_quotes_it(book):
    book.supersede(book.decide(CENTS).id, "Money uses the Decimal type")
    book.remember_many({"text": f"Guideline {n} holds", "kind": "decision"} for n in range(60))

    assert f'"{CENTS}" was superseded' in at_work(f"Bob says: {CENTS}").prompted
    assert CENTS not in at_work(UNRELATED, "s2").prompted


def test_a_fall_that_the_book_never_showed_stops_only_the_work_that_it_bears_on(book):
    book.decide("Keep commits small")
    by_task, by_edit, other = at_work(REFUNDS), at_work(UNRELATED, "s2"), at_work(UNRELATED, "s3")
    book.supersede(book.decide(CENTS).id, DECIMALS)

    assert DECIMALS in by_task.write("cart.py").stop
    assert DECIMALS in by_edit.write("cart.py", "refund_amounts = integer(cents)\n").stop
    assert not other.write("login.py").stop


def test_what_came_only_as_news_stops_no_other_work_until_a_task_has_drawn_on_it(book):
    book.decide("Keep commits small")
    bystander, user = at_work(UNRELATED), at_work(UNRELATED, "s2")
    rule = book.decide(CENTS)
    assert all(CENTS in agent.told() for agent in (bystander, user))
    user.told("UserPromptSubmit", prompt=REFUNDS)
    user.told("UserPromptSubmit", prompt="Now add tests")
    book.supersede(rule.id, DECIMALS)

    outcome = bystander.write("login.py")

    assert not outcome.stop
    assert DECIMALS in outcome.told
    assert DECIMALS in user.write("login.py").stop


def test_an_agent_that_was_told_is_stopped_at_the_work_that_rests_on_the_fall_and_not_before(book):
    rule = book.decide(CENTS)
    book.remember_many({"text": f"Guideline {n} holds"} for n in range(5))
    agent = at_work(REFUNDS)
    book.supersede(rule.id, DECIMALS)

    assert DECIMALS in agent.told("UserPromptSubmit", prompt=UNRELATED)
    assert not agent.write("login.py").stop
    agent.told("UserPromptSubmit", prompt=REFUNDS)
    assert DECIMALS in agent.write("cart.py").stop


def test_the_correction_that_bears_on_a_prompt_does_not_queue_behind_others(book):
    agent = at_work(UNRELATED)
    reason = "as the people who run the service asked for that after the last outage, and nobody objected. " * 3
    rules = []
    for text in [*(f"Guideline {n} holds" for n in range(8)), CENTS]:
        rules.append(book.decide(f"{text}, {reason}"))
        assert text in agent.told()
    for number, rule in enumerate(rules):
        book.supersede(rule.id, f"Ruling {number} replaces it, {reason}")

    told = agent.told("UserPromptSubmit", prompt=REFUNDS)

    assert f"Corrections:\n- {rules[-1].id}" in told
    assert told.count("was superseded") >= 3
    assert len(told) < 10_000


def test_the_falls_that_a_stop_only_names_are_still_told(book):
    rules = [book.decide(f"Guideline {n} holds", paths=["src/**"]) for n in range(6)]
    agent = Window().start()
    other = Window("s2").start()
    for number, rule in enumerate(rules):
        book.supersede(rule.id, f"Ruling {number} replaces it")
    other.told()  # which empties the inbox of their shared name

    assert agent.write("src/cart.py").stop.count("was superseded by") == len(rules)


def test_a_late_correction_says_what_holds_now(book):
    rule = book.decide(CENTS)
    agent = Window().start()
    book.supersede(book.supersede(rule.id, DECIMALS).id, "Refunds are credit notes")

    (correction,) = (line for line in agent.told().splitlines() if line.startswith(f"- {rule.id}"))

    assert "has since given way to" in correction
    assert "Refunds are credit notes" in correction


def test_an_open_suspicion_is_told_once_to_whoever_works_on_its_subject_and_stops_nothing(book, plain_node):
    suspicion = suspect(plain_node, book, book.decide(CENTS).id, book.decide(DECIMALS).id)
    agent = at_work(REFUNDS)

    assert f"[{suspicion}]" in agent.prompted
    assert f"[{suspicion}]" not in "".join(outcome := agent.write("cart.py"))
    assert not outcome.stop
    assert f"[{suspicion}]" not in at_work(UNRELATED, "s2").prompted


@pytest.mark.parametrize("first_call", [Window.told, lambda agent: agent.write("src/cart.py").stop])
def test_a_dispute_between_two_entries_that_an_agent_knows_is_told_once(book, first_call):
    one, other = (book.decide(text, paths=["src/**"]) for text in (CENTS, DECIMALS))
    agent = Window().start()
    book.contradict(one.id, by=other.id)

    assert (first_call(agent) + agent.told()).count("is contested by") == 1
