"""Writes the references: the command line's from its commands and their help, HTTP's from the OpenAPI document.

Nothing goes through click's formatter, whose output differs between the releases that the package allows.
"""

import inspect
import json
import textwrap

import click
import msgspec

from minutebook.cli.program import SECTIONS, program
from minutebook.model import routes
from minutebook.server.http import openapi

REGENERATE = "REWRITE=1 .venv/bin/pytest tests/project/test_docs_references.py"
SHARED_OPTIONS = ("--book", "--agent", "--role", "--json")


def page(title, parts):
    return (
        "\n\n".join([f"<!-- Generated. To change it, change the code and run: {REGENERATE} -->", title, *parts]) + "\n"
    )


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def spans(words, between=", "):
    return between.join(f"`{word}`" for word in words)


def commands(group=program, prefix=""):
    """Every command by its full name, such as `token create`."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")


def options(command):
    return [option for option in command.params if isinstance(option, click.Option) and not option.hidden]


def command_line():
    every = dict(commands())
    shared = [option_row(option) for option in options(every["get"]) if option.opts[0] in SHARED_OPTIONS]
    sections = {title: names.split() for title, names in SECTIONS.items()}
    index = [[title, ", ".join(f"[{name}](#{name})" for name in names)] for title, names in sections.items()]
    parts = [
        "What `minutebook COMMAND --help` says. [Command line](command-line.md) has what the commands share.",
        table(["group", "commands"], index),
        "Most commands take these:",
        table(["option", "meaning"], sorted(shared)),
    ]
    for title, names in sections.items():
        parts.append(f"## {title}")
        for name in (name for top in names for name in every if name.split()[0] == top):
            parts += command_section(name, every[name], shared)
    return page("# Commands", parts)


def command_section(name, command, shared):
    arguments = [argument_usage(argument) for argument in command.params if isinstance(argument, click.Argument)]
    yield f"### {name}"
    yield f"`{' '.join(['minutebook', name, *arguments])}`"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            examples = paragraph.removeprefix("\b\n").removeprefix("Example:\n")
            yield f"```sh\n{textwrap.dedent(examples)}\n```"
        else:
            yield paragraph
    rows = [option_row(option) for option in options(command)]
    if own := [row for row in rows if row not in shared]:
        yield table(["option", "meaning"], own)
    if common := sorted(option.opts[0] for option, row in zip(options(command), rows, strict=True) if row in shared):
        yield f"Takes {spans(common)}."


def argument_usage(argument):
    name = "|".join(argument.type.choices) if isinstance(argument.type, click.Choice) else argument.name.upper()
    return argument.metavar or (name if argument.required else f"[{name}]") + "..." * (argument.nargs == -1)


def option_row(option):
    usage = ", ".join([*option.opts, *option.secondary_opts])
    notes = [option.help or ""]
    if not option.is_flag:
        usage += f" {option.metavar or option.opts[-1].lstrip('-').replace('-', '_').upper()}"
    if isinstance(option.type, click.Choice):
        notes.append(f"One of {spans(option.type.choices)}.")
    if option.show_default:
        notes.append(f"Default: `{option.default}`.")
    if option.required:
        notes.append("Required.")
    return [f"`{usage}`", " ".join(notes).strip()]


def http():
    document = openapi.document()
    schemas = document["components"]["schemas"]
    named = set()
    parts = [
        "The routes and records of `/openapi.json`. [HTTP](http.md) covers headers, paging, events and errors.",
        "`…` stands for `/v1/books/{book}`. A field in **bold** is required, or in a reply always present; `=` gives "
        "a default.\nA role is named where the route as a whole needs it. [Roles](../concepts.md#roles) says who may "
        "write what.",
        "## Routes",
    ]
    for route in routes.ROUTES:
        parts += route_section(route, document["paths"][route.path][route.method.lower()], named)
    records = {}
    while waiting := named - records.keys():
        records |= {name: fields(schemas[name], named) for name in waiting}
    parts.append("## Records")
    parts += [f"### {record_title(name)}\n\n{records[name]}" for name in sorted(records)]
    return page("# HTTP routes", parts)


def route_section(route, operation, named):
    ((media_type, reply),) = operation["responses"]["200"]["content"].items()
    role = "" if route.role == "reader" else f" Needs the role `{route.role}`."
    stream = "a stream of " if media_type == "text/event-stream" else ""
    yield f"### `{route.method} {route.path.replace('/v1/books/{book}', '…')}`"
    yield f"{operation['summary']}.{role} Returns {stream}{type_of(reply['schema'], named)}."
    if query := {each["name"]: each["schema"] for each in operation["parameters"] if each["in"] == "query"}:
        required = [field.name for field in msgspec.structs.fields(route.request) if field.required]
        yield "Query: " + fields({"properties": query, "required": required}, named)
    if body := operation.get("requestBody"):
        yield "Body: " + fields(body["content"]["application/json"]["schema"], named)


def fields(schema, named):
    def field(name, kind):
        label = f"**`{name}`**" if name in schema["required"] else f"`{name}`"
        default = "" if kind.get("default") in (None, [], (), {}) else f" = `{json.dumps(kind['default'])}`"
        return f"{label} {type_of(kind, named)}{default}"

    required_first = sorted(schema["properties"].items(), key=lambda each: each[0] not in schema["required"])
    return "; ".join(field(name, kind) for name, kind in required_first)


def type_of(schema, named):
    """Adds each record that it mentions to `named`."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        named.add(name)
        title = record_title(name)
        return f"[{title}](#{title.lower().replace(' ', '-')})"
    if "anyOf" in schema:
        return " or ".join(type_of(one, named) for one in schema["anyOf"] if one != {"type": "null"})
    if "enum" in schema:
        return spans(schema["enum"], "/")
    if "prefixItems" in schema:
        return f"[{', '.join(type_of(item, named) for item in schema['prefixItems'])}]"
    if "items" in schema:
        return f"list of {type_of(schema['items'], named)}"
    if "additionalProperties" in schema:
        return f"map to {type_of(schema['additionalProperties'], named)}"
    return schema.get("format") or schema.get("type", "any")


def record_title(name):
    """msgspec calls `Page[Entry]` `Page_Entry_`."""
    return name.strip("_").replace("_", " of ")


REFERENCES = {"docs/reference/commands.md": command_line, "docs/reference/http-routes.md": http}
