"""Making up an idempotency key for a command whose caller gave none."""

import os

from minutebook.model import wire


def retry_key() -> str:
    return wire.RETRY_KEY_PREFIX + os.urandom(12).hex()
