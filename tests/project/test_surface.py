"""Every public name is on a stored list, and changes only on purpose.

After changing one, run this with REWRITE=1 and review surface.txt as a diff. What the manual shows must stay.
"""

import inspect
import os
import re
import tomllib
import types
import typing
from importlib import import_module
from pathlib import Path

import click
import msgspec
import pytest

import minutebook
import support.frameworks  # noqa: F401 - turns the frameworks' telemetry off
from minutebook.agents import tools
from minutebook.cli.program import program
from minutebook.config import settings
from minutebook.model import errors, routes

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("surface.txt")
PROTOCOLS = ("__enter__", "__aenter__", "__await__", "__next__", "__anext__")


def spelled(annotation):
    """The same on every version of Python."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return spelled(arguments[0])
    if origin in (typing.Union, types.UnionType, typing.Literal):
        return " | ".join(map(spelled, arguments))
    if origin:
        return f"{spelled(origin)}[{', '.join(map(spelled, arguments))}]"
    return getattr(annotation, "__name__", repr(annotation)).replace("NoneType", "None").replace("Ellipsis", "...")


def signature(function):
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD and typing.get_origin(parameter.annotation) is typing.Unpack:
            (details,) = typing.get_args(parameter.annotation)
            parameters += [inspect.Parameter(n, parameter.KEYWORD_ONLY, default=None) for n in details.__annotations__]
        elif parameter.name != "self":
            parameters.append(parameter.replace(annotation=parameter.empty))
    return str(inspect.Signature(parameters))


def fields(struct):
    return [f"{f.encode_name}{'' if f.required else '?'}: {spelled(f.type)}" for f in msgspec.structs.fields(struct)]


def members(owner):
    """Those of our own classes, and not what a framework's base class brings."""
    for base in (base for base in owner.__mro__ if base.__module__.startswith("minutebook")):
        for name, member in vars(base).items():
            if not name.startswith(("_", "model_")) or name in PROTOCOLS:  # pydantic adds those
                yield name + (signature(member) if inspect.isfunction(member) else "")
        if inspect.isfunction(initialiser := vars(base).get("__init__")):
            yield from re.findall(r"self\.([a-z]\w*)(?:: .*)? = ", inspect.getsource(initialiser))


def module_surface(module, constructed=False):
    for name in module.__all__:
        thing, full_name = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isfunction(thing):
            yield full_name + signature(thing)
        elif issubclass(thing, msgspec.Struct):
            yield full_name  # its fields are among the records
        else:
            bases = [base.__name__ for base in thing.__bases__ if not base.__name__.startswith(("_", "object"))]
            yield f"{full_name}: {', '.join(bases)}".rstrip(": ")
            if constructed and "__init__" in vars(thing):
                yield full_name + signature(thing.__init__)
            yield from (f"{full_name}.{member}" for member in sorted(set(members(thing))))


def commands(command, name):
    context = click.Context(command)
    arguments = [f"<{each.name}>" for each in command.params if isinstance(each, click.Argument)]
    flags = [each for each in command.params if isinstance(each, click.Option)]
    yield " ".join([name, *arguments, *sorted(flag for each in flags for flag in each.opts + each.secondary_opts)])
    for child in sorted(command.list_commands(context)) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, child), f"{name} {child}")


def records():
    """Every struct that a reply can hold, or that is nested in a request."""
    found, waiting = {}, [route.reply for route in routes.ROUTES]
    waiting += [field.type for route in routes.ROUTES for field in msgspec.structs.fields(route.request)]
    while waiting:
        each = waiting.pop()
        waiting += typing.get_args(each)
        each = typing.get_origin(each) or each
        if isinstance(each, type) and issubclass(each, msgspec.Struct) and each.__name__ not in found:
            found[each.__name__] = each
            waiting += [field.type for field in msgspec.structs.fields(each)]
    return [f"{name}.{field}" for name in sorted(found) for field in sorted(fields(found[name]))]


def http_routes():
    for route in sorted(routes.ROUTES, key=lambda route: (route.path, route.method)):
        yield f"{route.method} {route.path} ({', '.join(sorted(fields(route.request)))}) -> {spelled(route.reply)}"
    problems = (each for each in vars(errors).values() if isinstance(each, type))
    yield from sorted(f"{each.http_status} {each.code}" for each in problems)


def node_client():
    index, book = ((ROOT / "clients/node/src" / name).read_text(encoding="utf-8") for name in ("index.ts", "book.ts"))
    yield from sorted(name for names in re.findall(r"{ (.*) }", index) for name in names.split(", "))
    yield from sorted(f"Book.{name}" for name in re.findall(r"(?m)^  (?:async )?(\w+)\(.*\): .* {$", book))


def surface():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]
    modules = [import_module(f"minutebook.agents.{name}") for name in sorted(extras) if name != "dev"]
    sections = {
        "Python": module_surface(minutebook),
        "Adapters": (line for module in modules for line in module_surface(module, constructed=True)),
        "Records": records(),
        "HTTP": http_routes(),
        "Tools": (f"{name}({', '.join(sorted(fields(tools.TOOLS[name])))})" for name in sorted(tools.TOOLS)),
        "Commands": commands(program, "minutebook"),
        "Settings": sorted(settings._USER_KEYS),
        "TypeScript client": node_client(),
    }
    return "\n".join(f"# {title}\n" + "".join(f"{line}\n" for line in lines) for title, lines in sections.items())


@pytest.mark.slow
def test_the_public_surface_is_the_stored_one():
    if os.environ.get("REWRITE"):
        STORED.write_text(surface(), encoding="utf-8")
    assert surface().splitlines() == STORED.read_text(encoding="utf-8").splitlines()
