"""The CI agent. Code finds the cause and weighs the evidence, so it never asks the model."""

import asyncio

from langchain_core.tools import tool

from graphs.specialists.subgraph import Found, Specialist, brief, current_turn
from tools.ci import ci_report
from tools.targets import Target, find


@tool(response_format="content_and_artifact")
async def read_ci(target: Target) -> Found:
    """A pull request's checks, the failing lines, and the evidence on whose fault they are."""
    queue = current_turn().queue
    found = await find(queue, target)
    reports = await asyncio.gather(*(ci_report(queue.view, pr) for pr in found))
    return "\n".join(brief(report.pull_request) for report in reports), reports


ci_agent = Specialist([read_ci])
