"""Snapshots on a fixed clock, and replies as their reader sees them."""

import html
import re
from datetime import UTC, datetime, timedelta

from tests.forges import builders
from tests.forges.builders import check

NOW = datetime(2026, 3, 12, 15, tzinfo=UTC)
TEST_LOG = "E   assert 3 == 4\ntests/test_cart.py:9: AssertionError\nFAILED {} - assert 3 == 4\n"
TOTAL_FAILS = TEST_LOG.format("tests/test_cart.py::test_total")
TAX_FAILS = TEST_LOG.format("tests/test_cart.py::test_tax")


def ago(**period):
    return (NOW - timedelta(**period)).isoformat()


def snapshot(*pulls, **repo):
    return {"now": NOW.isoformat(), **builders.snapshot(*pulls, **repo)}


def pull(number=1, **more):
    return builders.pull(number, **{"head": f"topic{number}", "created_at": ago(days=1), **more})


def file(path, *lines, **more):
    patch = "\n".join((f"@@ -1 +1,{len(lines)} @@", *lines)) if lines else None
    return {"path": path, "patch": patch, **more}


def failed(log=TOTAL_FAILS, name="tests", **more):
    return check(name, "failed", log=log, **more)


def seen(reply):
    return html.unescape(re.sub(r"<https?://[^|>]*\|([^>]*)>", r"\1", reply.text))


def numbers(reply):
    return [int(ref.partition("#")[2]) for ref in reply.prs]
