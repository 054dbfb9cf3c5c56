"""What each page takes for granted: the files, entries and names that its reader has already."""

from support import free_port
from support.nodes import stand_in

SCENES = {}

BOOKS = """
import minutebook
book, alice, bob = (minutebook.connect(agent=agent) for agent in ("ana", "alice", "bob"))
"""
TEAM_FILES = {
    "AGENTS.md": "- Never force-push to main.\n",
    "docs/adr/0001-use-postgres.md": "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use Postgres.\n",
}


def scene(*pages):
    """The function is given the `Stage`, pytest's `request` for fixtures, and an `ExitStack`.

    A page's scenes are set up in the order of this file.
    """

    def register(function):
        for page in pages:
            SCENES.setdefault(page, []).append(function)
        return function

    return register


@scene("README.md", "docs/start.md", "docs/agents.md")
def a_first_day(stage, request, held):
    stage.use(None)
    stage.commit(TEAM_FILES)


@scene("docs/start.md")
def a_reviewer_at_the_keyboard(stage, request, held):
    stage.typed = "1\nFloats lose cents in sums\n"


@scene("docs/reference/python.md")
def open_books(stage, request, held):
    stage.python = BOOKS


@scene("docs/recall.md")
def a_disagreement(stage, request, held):
    stage.python = BOOKS
    for agent, text in (
        ("alice", "All database access goes through the repository layer"),
        ("bob", "Handlers use raw SQL"),
    ):
        held.enter_context(stage.connect(agent)).decide(text, topic="db.access")


@scene("docs/conflicts.md")
def a_detector(stage, request, held):
    stage.use(request.getfixturevalue("detecting_node"))
    stage.python = BOOKS + "import functools\n"
    stage.python += "alice.decide = functools.partial(alice.decide, wait=60)\n"
    stage.python += "bob.decide = functools.partial(bob.decide, wait=60)  # a busy machine can take more than 2 s\n"


@scene("docs/pull-requests.md")
def governed_code(stage, request, held):
    held.enter_context(stage.connect("ana")).decide("The pool holds ten connections", paths=["src/**"])
    stage.commit({"src/pool.py": "SIZE = 10\n"})


@scene("docs/upkeep.md")
def some_code(stage, request, held):
    stage.commit({"src/db/pool.py": "SIZE = 10\n"})


@scene("docs/import-and-export.md")
def files_to_import(stage, request, held):
    stage.commit(TEAM_FILES | {"notes.md": "- Staging resets nightly.\n", "facts.csv": "text\nThe CDN is in Dublin\n"})


@scene("docs/import-and-export.md")
def a_laptop_and_a_team_node(stage, request, held):
    stage.instead["https://memory.example"] = stage.node.url
    stage.variables["ADMIN_TOKEN"] = stage.node.token
    stage.use(None)
    stage.run("decide", "Use Postgres")


@scene("docs/security.md")
def personal_data(stage, request, held):
    book = held.enter_context(stage.connect("ana"))
    book.remember("Mail sales@corner-store.test about refunds")
    book.remember("The courier is late", tags=["courier", "+1 202 555 0143"])


@scene("docs/security.md")
def words_to_erase(stage, request, held):
    book = held.enter_context(stage.connect("ana"))
    stage.instead["e12kqx"] = book.remember("A customer's name").id
    stage.instead["412"] = book.retract(book.remember("A mistake").id, why="Another name").seq


@scene("docs/security.md")
def a_token(stage, request, held):
    stage.instead["t3f9a01c2d4"] = stage.node.issue("bob", stage.book_name, "writer")["id"]


@scene("docs/conflicts.md")
def a_receiver(stage, request, held):
    stage.variables["SLACK_WEBHOOK_URL"] = held.enter_context(stand_in(lambda request, body: (200, {}, b"")))
    held.callback(held.enter_context(stage.connect("ana")).set_webhook, None)


@scene("docs/operating.md")
def a_local_node_and_nats(stage, request, held):
    stage.use(None)
    stage.run("decide", "Use Postgres")
    port = free_port()
    stage.instead |= {"7411": port, "4222": request.getfixturevalue("own_nats").port}
    stage.instead["minutebook serve"] = f"minutebook serve --port {port}"


@scene("docs/frameworks.md")
def a_model_client(stage, request, held):
    stage.python += """
import support.frameworks
from autogen_ext.models.replay import ReplayChatCompletionClient
info = {"function_calling": True, "vision": False, "json_output": False, "family": "x", "structured_output": False}
model_client = ReplayChatCompletionClient(["Done"], model_info=info)
"""


@scene("docs/frameworks.md")
def a_chat_client(stage, request, held):
    stage.python += """
import support.frameworks
from agent_framework import BaseChatClient, ChatMiddlewareLayer, ChatResponse, FunctionInvocationLayer, Message
class Scripted(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    async def _inner_get_response(self, **request):
        return ChatResponse(messages=[Message("assistant", ["Done"])])
chat_client = Scripted()
"""


@scene("docs/frameworks.md")
def a_crew(stage, request, held):
    stage.python += """
import support.frameworks
from crewai import Agent, BaseLLM, Crew, Task
class Scripted(BaseLLM):
    def call(self, *arguments, **more):
        return "Final Answer: Done"
coder = Agent(role="coder", goal="Build it", backstory="An engineer", llm=Scripted(model="scripted"))
crew = Crew(agents=[coder], tasks=[Task(description="Add search", expected_output="A note", agent=coder)])
"""


@scene("docs/frameworks.md")
def a_chat_model(stage, request, held):
    stage.python += """
import support.frameworks
from langchain_core.language_models import GenericFakeChatModel
class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools):
        return self
model = Scripted(messages=iter(["Done"]))
"""
