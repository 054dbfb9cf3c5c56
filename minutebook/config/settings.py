"""Settings: an argument, then the environment, then minutebook.toml (the repository's, then the user's)."""

import os
from functools import cached_property
from pathlib import Path

from minutebook.config import default_book, git_head, worktree
from minutebook.model import limits, validation
from minutebook.model.errors import Invalid, Unavailable
from minutebook.model.wire import ROLES, agent_in
from minutebook.util import system
from minutebook.util.encoding import decode

FILE_NAME = "minutebook.toml"

DEFAULT_MODELS = {
    "embedder": "sentence-transformers/all-MiniLM-L6-v2",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "judge": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
}

# Anyone can write a repository's file, so it must not say where tokens are sent or data is kept.
_REPOSITORY_KEYS = ("book", "agent", "autostart", "models", "git", "stop", "acts", "tools")
_TIME_KEYS = ("idle", "hook_deadline", "review_deadline")
_FILE_KEYS = ("nats_creds", "nats_ca", "nats_cert", "nats_key")
_NODE_KEYS = (
    *("llm_url", "llm_model", "llm_key", "llm_daily_tokens"),
    *("nats_replicas", "nats_user", "nats_password", *_FILE_KEYS),
    *("oidc_issuer", "oidc_audience", "oidc_agent_claim", "oidc_roles_claim", "oidc_grants", "oidc_scopes"),
    *(
        "webhook_hosts",
        "public_url",
        "hosts",
        "origins",
        "rate",
        "streams",
        "open_books",
        "writes",
        "log_level",
        "log_format",
    ),
)
_USER_KEYS = (*_REPOSITORY_KEYS, "home", "url", "token", "nats_url", "role", *_TIME_KEYS, *DEFAULT_MODELS, *_NODE_KEYS)

_SWITCH = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}


class Settings:
    """Each setting is looked up when it is first needed."""

    def __init__(self, folder: Path | None = None, /, **arguments: str | None) -> None:
        self._arguments = arguments
        self._environment = dict(os.environ)
        try:
            self.folder = folder or Path.cwd()
        except FileNotFoundError:
            raise Invalid("the current folder no longer exists") from None

    def get(self, key: str) -> str | None:
        if (given := self._arguments.get(key)) is not None:
            if not isinstance(given, str):
                raise Invalid(f"{key} must be a string, not {type(given).__name__}")
            return given
        return self._environment.get(f"MINUTEBOOK_{key.upper()}") or self._files.get(key)

    @cached_property
    def book(self) -> str:
        given = self.get("book")
        try:
            return validation.book(default_book.default_book(self.folder, self.home) if given is None else given)
        except (OSError, UnicodeError) as error:
            raise Unavailable(f"cannot tell this repository's book: {error}. Set MINUTEBOOK_BOOK") from None

    def note_use(self) -> None:
        """Call this before reading or writing the book, so that the project's other checkouts find the same book."""
        if self.get("book") is None:
            default_book.note_use(self.book, self.folder, self.home)

    @cached_property
    def agent(self) -> str:
        given = self.named_agent
        return validation.name("agent", system.login_name() if given is None else given)

    @property
    def named_agent(self) -> str | None:
        """The agent that a setting or an issued token names; None if neither does."""
        given = self.get("agent")
        return self.token_agent if given is None else given

    @property
    def token_agent(self) -> str | None:
        return agent_in(self.token) if self.url else None

    @property
    def position(self) -> git_head.Position:
        """Where the checkout stands now."""
        return git_head.position(self.folder) if self.switch("git") else git_head.Position()

    @property
    def role(self) -> str | None:
        given = self.get("role")
        return given and validation.one_of("role", given, ROLES)

    @cached_property
    def home(self) -> Path:
        return self.path("home") or system.data_folder()

    @property
    def url(self) -> str | None:
        return self.get("url")

    @property
    def urls(self) -> list[str]:
        return self.listed("url")

    @property
    def token(self) -> str | None:
        token = (self.get("token") or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise Invalid("the token has characters that no token has")
        return token or None

    @property
    def nats_servers(self) -> list[str]:
        return self.listed("nats_url")

    @property
    def autostart(self) -> bool:
        return self.switch("autostart")

    @property
    def idle(self) -> float:
        return self._seconds("idle", limits.IDLE_EXIT)

    @property
    def hook_deadline(self) -> float:
        return min(self._seconds("hook_deadline", limits.HOOK_DEADLINE), limits.LONGEST_WAIT)

    @property
    def review_deadline(self) -> float:
        return min(self._seconds("review_deadline", limits.REVIEW_DEADLINE), limits.LONGEST_WAIT)

    @property
    def models(self) -> dict[str, str]:
        """For each role, a name on Hugging Face or the absolute path of a folder. Empty if models are off."""
        chosen = {role: self.get(role) or name for role, name in DEFAULT_MODELS.items() if self.switch("models")}
        return {role: self._model(name) for role, name in chosen.items() if _SWITCH.get(name.lower(), True)}

    @property
    def detects(self) -> bool:
        """Whether both of the detector's models are on."""
        return {"embedder", "judge"} <= self.models.keys()

    def _model(self, name: str) -> str:
        folder = self.folder / os.path.expanduser(name)  # noqa: PTH111 - Path's raises for an unknown user
        return str(folder) if name.startswith((".", "~")) or folder.is_dir() else name

    def for_node(self) -> dict[str, str]:
        """The environment that gives these settings to a local node, which runs in another folder."""
        return {
            "MINUTEBOOK_HOME": str(self.home),
            "MINUTEBOOK_CONFIG": os.devnull,
            "MINUTEBOOK_NATS_URL": ",".join(self.nats_servers),
            "MINUTEBOOK_IDLE": f"{self.idle:f}",
            **{f"MINUTEBOOK_{role.upper()}": self.models.get(role, "off") for role in DEFAULT_MODELS},
            **{f"MINUTEBOOK_{key.upper()}": self.get(key) or "" for key in _NODE_KEYS},
            **{f"MINUTEBOOK_{key.upper()}": str(self.path(key) or "") for key in _FILE_KEYS},
        }

    def path(self, key: str) -> Path | None:
        """A setting that names a file or folder, made absolute."""
        if not (given := self.get(key)):
            return None
        variable = f"MINUTEBOOK_{key.upper()}"
        validation.label(variable, given)
        try:
            return self.folder / Path(given).expanduser()
        except RuntimeError:
            raise Invalid(f"{variable} starts with the folder of an unknown user: {given!r}") from None

    def listed(self, key: str) -> list[str]:
        """The items of a setting that is separated by commas."""
        return [item.strip() for item in (self.get(key) or "").split(",") if item.strip()]

    def count(self, key: str) -> int | None:
        if (given := self.get(key)) is None:
            return None
        if not (given.isascii() and given.isdecimal() and 0 < float(given) < 1e9):
            raise Invalid(f"MINUTEBOOK_{key.upper()} must be a whole number above 0, not {given!r}")
        return int(given)

    def _seconds(self, key: str, default: float) -> float:
        given = self.get(key)
        if given is None:
            return default
        if not given.replace(".", "", 1).isdecimal():
            raise Invalid(f"MINUTEBOOK_{key.upper()} must be a number of seconds, not {given!r}")
        return float(given)

    def switch(self, key: str) -> bool:
        given = self.get(key) or "on"
        if given.lower() not in _SWITCH:
            raise Invalid(f"MINUTEBOOK_{key.upper()} must be on or off, not {given!r}")
        return _SWITCH[given.lower()]

    @property
    def users_file(self) -> Path:
        return Path(self._environment.get("MINUTEBOOK_CONFIG") or system.config_folder() / FILE_NAME)

    @cached_property
    def _files(self) -> dict[str, str]:
        root = worktree.root_or_folder(self.folder)
        users = self.users_file
        found = _read(users, _USER_KEYS)
        return found if root / FILE_NAME == users else found | _read(root / FILE_NAME, _REPOSITORY_KEYS)


def _read(path: Path, allowed: tuple[str, ...]) -> dict[str, str]:
    if not path.is_file():
        return {}
    import tomllib

    try:
        raw = path.read_bytes()
        # Loading the decoder would double the cost of a hook.
        table = tomllib.loads(raw.decode() if raw.isascii() else decode(raw).text)
    except (OSError, ValueError) as error:
        raise Invalid(f"cannot read {path}: {error}") from None
    for key, value in table.items():
        if key not in allowed:
            import logging

            reason = "a repository's file cannot set it" if key in _USER_KEYS else "there is no such setting"
            logging.getLogger("minutebook").warning("%s: ignoring %r, as %s", path, key, reason)
        elif not isinstance(value, str | int | float):
            raise Invalid(f"{path}: {key} must be a string, a number or true or false")
    return {key: str(value) for key, value in table.items() if key in allowed}
