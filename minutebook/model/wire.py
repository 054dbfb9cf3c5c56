"""The names that clients and nodes share in paths and HTTP headers. Hooks import this, so it must import nothing."""

VERSION = "1"
VERSION_HEADER = "Minutebook-Api"
AGENT_HEADER = "Minutebook-Agent"  # percent-encoded
ROLE_HEADER = "Minutebook-Role"  # to act with fewer rights than the token has

BOOK_PATH = "/v1/books/{book}"
# Under a book. Hooks call these without loading the table of routes.
UPDATES_PATH, AWAIT_PATH, REVIEW_PATH = "/updates", "/updates/await", "/reviews"
INTEND_PATH, BREACH_PATH, ACTS_PATH = "/acts/intents", "/acts/breaches", "/acts"

ROLES = ("reader", "writer", "reviewer", "admin")  # each may do all that those before it may

# Begins an idempotency key that a client made up for its own retries. Only such keys expire.
RETRY_KEY_PREFIX = "minutebook-retry:"

# An issued token is this prefix, its secret, "_", and its agent's name in hex, so that clients know whom they act as.
TOKEN_PREFIX = "mbt_"


def agent_in(token: str | None) -> str | None:
    """Whom a token was issued to. The node trusts only its own record, and not this part of the token."""
    if not (token and token.startswith(TOKEN_PREFIX)):
        return None
    try:
        return bytes.fromhex(token.rpartition("_")[2]).decode() or None
    except ValueError:
        return None


def is_under(agent: str, owner: str) -> bool:
    """Whether an agent is the owner, or one of its subagents or crew."""
    return agent == owner or agent.startswith(f"{owner}/")
