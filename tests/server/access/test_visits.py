"""Sign-in links and visits, as two nodes on one log keep them."""

import os
from contextlib import AsyncExitStack
from datetime import timedelta

import anyio
import pytest

from minutebook.broker.locker import locker_of
from minutebook.broker.log.backends import open_log
from minutebook.config.home import Home
from minutebook.config.settings import Settings
from minutebook.server.access import browser_sessions
from minutebook.server.access.browser_sessions import BrowserSessions

pytestmark = pytest.mark.anyio


@pytest.fixture
async def lockers(nats_url, tmp_path):
    home, settings = Home(tmp_path), Settings(nats_url=nats_url or "")
    async with AsyncExitStack() as opened:
        yield [locker_of(await opened.enter_async_context(open_log(settings, home)), home.visits) for _ in range(2)]


async def test_of_those_who_follow_a_link_at_once_one_gets_in_and_no_token_is_stored(lockers):
    code, _ = await BrowserSessions(lockers[0]).link("the-token", "t1", "rita", "reviewer")
    assert b"the-token" not in await lockers[1].get(int(code.partition(".")[0]))
    followed = []

    async def follow(locker):
        followed.append(await BrowserSessions(locker).follow(code))

    async with anyio.create_task_group() as tasks:
        for locker in lockers * 3:
            tasks.start_soon(follow, locker)
    assert [(visit.token, visit.agent) for visit in followed if visit] == [("the-token", "rita")]


async def test_a_guess_a_cookie_or_an_old_link_is_no_link_and_spends_none(lockers, monkeypatch):
    sessions = BrowserSessions(lockers[0])
    assert await sessions.follow(f"999999.{'a' * 43}") is None
    code, _ = await sessions.link("the-token", "t1", "rita", "reviewer")
    cookie, _ = await sessions.sign_in("the-token", "t1", "rita", "reviewer")
    monkeypatch.setattr(browser_sessions, "LINK_LASTS", timedelta(0))
    old, _ = await sessions.link("the-token", "t1", "rita", "reviewer")
    for wrong in ("", "0.a", f"{code.partition('.')[0]}.{'a' * 43}", "9" * 30 + code, cookie, old):
        assert await sessions.follow(wrong) is None
    assert await sessions.follow(code)


async def test_an_owner_with_too_many_values_loses_only_its_own_oldest(lockers):
    owner = os.urandom(4).hex()
    other = await lockers[0].put(f"not {owner}", b"kept")
    numbers = [await lockers[0].put(owner, b"%d" % count) for count in range(51)]
    assert [await lockers[1].get(number) for number in (other, *numbers[:2])] == [b"kept", None, b"1"]
