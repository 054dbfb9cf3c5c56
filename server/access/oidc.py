"""The node as an OAuth 2.1 resource server: it tells clients where to sign in, and accepts the tokens they get."""

import hashlib
import re
import time
from typing import TYPE_CHECKING, Self
from urllib.parse import SplitResult, urlsplit

from cachetools import TLRUCache

from minutebook.config.settings import Settings
from minutebook.model.errors import Invalid
from minutebook.server.access.claims import ClaimMap, Person
from minutebook.server.access.grant import Grant

if TYPE_CHECKING:
    from minutebook.server.access.jwt_verifier import Verifier

METADATA_PATH = "/.well-known/oauth-protected-resource"

_RESOURCE_PATH = "/mcp"
_REMEMBERED_TOKENS = 4096
_REMEMBER_FOR = 60.0  # seconds; so that a long-lived token does not outlast the key that signed it
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_QUOTABLE = re.compile(r"[!#-\[\]-~]+")  # what can stand between the quotes of a header, less the space


class Issuer:
    def __init__(self, verifier: "Verifier", claims: ClaimMap, origin: str, scopes: list[str]) -> None:
        self._verifier = verifier
        self._claims = claims
        self._resource = origin + _RESOURCE_PATH
        self._scopes = scopes
        self._verified: TLRUCache[bytes, Person] = TLRUCache(_REMEMBERED_TOKENS, _remembered_until, time.time)
        self.challenge = f'Bearer resource_metadata="{origin}{METADATA_PATH}{_RESOURCE_PATH}"'
        if scopes:
            self.challenge += f', scope="{" ".join(scopes)}"'

    @classmethod
    def configured(cls, settings: Settings) -> Self | None:
        """The issuer in the settings, if any. It is not contacted, so that a node can start while it is down."""
        if not (url := settings.get("oidc_issuer")):
            return None
        _secure_url("MINUTEBOOK_OIDC_ISSUER", url)
        origin = _origin(settings.get("public_url"))
        claims = ClaimMap(settings)
        scopes = " ".join(settings.listed("oidc_scopes")).split()
        if not all(map(_QUOTABLE.fullmatch, scopes)):
            raise Invalid("MINUTEBOOK_OIDC_SCOPES has characters that no scope has")
        from minutebook.server.access.jwt_verifier import Verifier  # loads PyJWT, which most nodes never need

        return cls(Verifier(url, settings.listed("oidc_audience") or [origin + _RESOURCE_PATH]), claims, origin, scopes)

    def metadata(self) -> dict[str, object]:
        """The protected resource metadata of RFC 9728."""
        return {
            "resource": self._resource,
            "resource_name": "Minutebook",
            "authorization_servers": [self._verifier.issuer],
            "bearer_methods_supported": ["header"],
            **({"scopes_supported": self._scopes} if self._scopes else {}),
        }

    async def grant(self, token: str, book: str | None) -> Grant:
        """The holder's grant for a book, or for a route with no book. The caller checks that it covers the book."""
        return (await self._holder(token)).grant(book)

    async def _holder(self, token: str) -> Person:
        digest = hashlib.sha256(token.encode(errors="replace")).digest()
        if (person := self._verified.get(digest)) is None:
            person = self._verified[digest] = self._claims.person(await self._verifier.claims(token))
        return person


def _remembered_until(_digest: bytes, person: Person, now: float) -> float:
    return min(person.expires.timestamp(), now + _REMEMBER_FOR)


def _origin(public_url: str | None) -> str:
    """The node's origin, spelled as clients spell it, since audiences are compared letter by letter."""
    if not public_url:
        raise Invalid("MINUTEBOOK_OIDC_ISSUER needs MINUTEBOOK_PUBLIC_URL, the address at which clients reach the node")
    url = _secure_url("MINUTEBOOK_PUBLIC_URL", public_url)
    if url.path.strip("/"):
        raise Invalid("MINUTEBOOK_PUBLIC_URL cannot have a path: clients look for /.well-known/ at the host's root")
    return f"{url.scheme}://{url.netloc.lower().removesuffix(':443' if url.scheme == 'https' else ':80')}"


def _secure_url(setting: str, given: str) -> SplitResult:
    refusal = Invalid(f"{setting} must be an https URL (or http on loopback), with no user, query or fragment")
    try:
        url = urlsplit(given)
        has_address = bool(url.hostname) and url.port != 0
    except ValueError:
        raise refusal from None
    is_secure = url.scheme == "https" or (url.scheme == "http" and url.hostname in _LOOPBACK)
    if not (has_address and is_secure and _QUOTABLE.fullmatch(given)) or "@" in url.netloc or re.search("[?#]", given):
        raise refusal
    return url
