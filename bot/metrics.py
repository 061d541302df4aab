"""What Prometheus is told. docs/operating.md lists the labels."""

from prometheus_client import Counter, Gauge, Histogram

QUESTIONS = Counter("pulley_questions", "Questions that arrived, by what became of them", ["fate"])
CAUGHT_UP = Counter("pulley_caught_up", "Questions found in Slack's history after an outage")
REPLIES = Counter("pulley_replies", "Questions finished, by outcome", ["outcome"])
REPLY_SECONDS = Histogram(
    "pulley_reply_seconds",
    "From storing a question to its final reply",
    buckets=(0.25, 0.5, 1, 2, 5, 10, 20, 60, 180, 600),
)
RETRIES = Counter("pulley_retries", "Attempts that ended unfinished, by cause", ["cause"])
TAKEOVERS = Counter("pulley_takeovers", "Jobs requeued because their worker was lost")
SLACK_ERRORS = Counter("pulley_slack_errors", "Failed calls to Slack, by kind", ["kind"])
BACKLOG = Gauge("pulley_backlog", "Unanswered questions, across all replicas")
OLDEST_SECONDS = Gauge("pulley_backlog_oldest_seconds", "Age of the oldest unanswered question")
READY = Gauge("pulley_ready", "1 where a readiness check passes", ["check"])
