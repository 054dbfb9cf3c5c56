"""The filter as the rules use it: on every string of a request."""

from typing import Any, TypeVar

import msgspec

from minutebook.model.errors import SecretFound
from minutebook.secrets.found import positions
from minutebook.secrets.scan import redacted, secrets_in

R = TypeVar("R", bound=msgspec.Struct)

_HOLD_NO_TEXT = ("key", "commit", "kind")  # a key is stored as a hash, and the others have a fixed form
_REMEDY = (
    "Nothing was written. Put a placeholder such as $NAME or <name> in its place, "
    "or have an admin run `minutebook configure --secrets redact`"
)


def screened(request: R, redact: bool) -> R:
    """The same request if it holds no secret. Otherwise a redacted copy if `redact`, or raises `SecretFound`."""
    result: R = _screened(request, redact, ())
    return result


def _screened(value: Any, redact: bool, path: tuple[str | int, ...]) -> Any:
    """The value itself unless something in it was redacted. `path` numbers dict keys, as a key may be a secret."""
    if isinstance(value, str):
        return redacted(value) if redact else _or_refusal(value, path)
    if isinstance(value, msgspec.Struct):
        changes = {}
        for field in value.__struct_fields__:
            old = getattr(value, field)
            if old and field not in _HOLD_NO_TEXT and (new := _screened(old, redact, (*path, field))) is not old:
                changes[field] = new
        return msgspec.structs.replace(value, **changes) if changes else value
    if isinstance(value, tuple | list):
        items = [_screened(item, redact, (*path, number)) for number, item in enumerate(value, 1)]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else type(value)(items)
    if isinstance(value, dict):
        screened_pairs = {
            _screened(key, redact, (*path, number)): _screened(item, redact, (*path, number))
            for number, (key, item) in enumerate(value.items(), 1)
        }
        return value if screened_pairs == value else screened_pairs
    return value


def _or_refusal(text: str, path: tuple[str | int, ...]) -> str:
    findings = secrets_in(text)
    if not findings:
        return text
    place = " of ".join(f"item {step}" if isinstance(step, int) else step for step in reversed(path))
    line, column = next(positions(text, findings))
    more = f", and {len(findings) - 1:,} more after it" if len(findings) > 1 else ""
    raise SecretFound(f"{place} holds a secret ({findings[0].kind}) at line {line}, column {column}{more}. {_REMEDY}")
