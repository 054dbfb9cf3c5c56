"""Telling people of new conflicts, at a URL that a book's admin has named. docs/reference/webhook.md describes it."""

from minutebook.workers.webhook.policy import Webhooks
from minutebook.workers.webhook.service import WebhookSender

__all__ = ["WebhookSender", "Webhooks"]
