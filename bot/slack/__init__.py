"""The Slack edge: questions in, replies out."""

from bot.slack.service import serve
from bot.slack.tokens import check_tokens

__all__ = ["check_tokens", "serve"]
