"""An entry's Markdown as elements that are safe to show. HTML in it stays text, and an image becomes its label."""

from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from minutebook.model.queries import GetEntry
from minutebook.model.records.dashboard import Markup
from minutebook.projections.queries import entries
from minutebook.projections.queries.lens import Lens

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
_DEEPEST = 100  # emphasis can nest without end
_TAGS = {"fence": "pre", "code_block": "pre"}


def markup(lens: Lens, query: GetEntry) -> list[Markup]:
    found, depth = [], 0
    for token in _tokens(entries.get(lens, query).text):
        if token.nesting >= 0:
            found.append(_piece(token, min(depth, _DEEPEST)))
        depth += token.nesting
    return found


def plain(text: str) -> str:
    return " ".join("".join(" " * token.block + _piece(token, 0).text for token in _tokens(text)).split())


def _tokens(text: str) -> Iterator[Token]:
    for block in _PARSER.parse(text):
        if block.type == "inline":
            yield from block.children or ()
        elif not block.hidden:  # as the paragraphs of a tight list are
            yield block


def _piece(token: Token, depth: int) -> Markup:
    match token.type:
        case "softbreak" | "hardbreak":
            return Markup(depth=depth, tag="br" if token.type == "hardbreak" else None, text="\n")
        case "link_open" if (href := str(token.attrs["href"])).startswith(("https://", "http://")):
            return Markup(depth=depth, tag="a", attributes={"href": href, "rel": "noreferrer", "target": "_blank"})
        case "link_open" | "image":  # a relative link would lead to this node
            return Markup(depth=depth, tag="span", text=token.content)
    start = {"start": str(token.attrs["start"])} if "start" in token.attrs else {}
    return Markup(depth=depth, tag=_TAGS.get(token.type, token.tag) or None, text=token.content, attributes=start)
