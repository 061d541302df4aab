"""The Slack edge: questions in, replies out."""

from bot.slack.service import SlackEdge
from bot.slack.tokens import check_settings, check_tokens

__all__ = ["SlackEdge", "check_settings", "check_tokens"]
