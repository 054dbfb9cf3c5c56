"""Catches a forgotten step of a recipe in CONTRIBUTING.md, and lists in two places that have drifted apart."""

import tomllib
from typing import get_args

import pytest

from minutebook.agents import tools
from minutebook.agents.install import clients
from minutebook.broker.rules import COMMANDS
from minutebook.model import commands, events, records, routes
from minutebook.server.http.handlers import HANDLERS
from support.manual import ROOT, read

PROJECT = tomllib.loads(read("pyproject.toml"))
EXTRAS = PROJECT["project"]["optional-dependencies"]
ADAPTERS = sorted(path.stem for path in ROOT.glob("agents/*.py") if "with needs_extra(" in read(path))


def leaves(base):
    return {leaf for child in base.__subclasses__() for leaf in leaves(child)} or {base}


def test_every_event_type_can_be_read_back():
    assert leaves(events.Base) == set(get_args(events.AnyEvent))


def test_every_command_has_a_rule():
    # `Check` writes nothing, `Share` becomes a `Publish`, and the book of tokens has no rules.
    never_submitted = {commands.Check, commands.Share, commands.CreateToken}
    assert leaves(commands.Command) - set(COMMANDS.values()) == never_submitted


def test_every_route_has_a_handler():
    assert [route.name for route in routes.ROUTES if route not in HANDLERS] == []


def test_every_adapter_has_an_extra_of_its_name():
    assert sorted(EXTRAS.keys() - {"dev"}) == ADAPTERS


@pytest.mark.parametrize("name", ADAPTERS)
def test_an_adapter_is_tested_documented_and_shown(name):
    assert set(EXTRAS[name]) <= set(EXTRAS["dev"])
    assert (ROOT / f"tests/agents/test_{name}.py").exists()
    assert f"from minutebook.agents.{name} import" in read("docs/frameworks.md")
    assert any(f"minutebook.agents.{name}" in read(example) for example in ROOT.glob("examples/*.py"))


def test_the_tools_offer_every_kind():
    assert get_args(tools.Kind) == records.KINDS


def test_install_offers_every_client(tmp_path):
    assert tuple(clients.clients(tmp_path)) == clients.NAMES
