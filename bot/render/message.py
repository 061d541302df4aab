"""A composed answer as the message that Slack, or a program, is given."""

from bot.messages import Reply
from bot.render import markup
from bot.render.buttons import buttons
from bot.render.reply import Composed
from graphs.answers import Finding, Refusal, subjects
from tools.findings import Listing


def as_reply(composed: Composed) -> Reply:
    answer, paragraphs, footer = composed.answer, composed.paragraphs, composed.footer
    about = dict.fromkeys(pr.ref for finding in answer.findings for pr in subjects(finding))
    # The first status line of a pull request is the one that is shown.
    with_status = filter(_gives_status, reversed(answer.findings))
    footers = [footer] if footer else []
    offered = buttons(answer, composed.page)
    return Reply(
        final=answer.final,
        text=markup.mrkdwn([*paragraphs, *footers]),
        fallback=markup.fallback([*paragraphs, *footers]),
        blocks=[
            *markup.blocks(paragraphs),
            *([markup.actions_block(offered)] if offered else []),
            *map(markup.context_block, footers),
        ],
        outcome=answer.outcome,
        prs=[str(ref) for ref in about],
        ci={str(pr.ref): pr.ci for finding in with_status for pr in subjects(finding)},
    )


def _gives_status(finding: Finding) -> bool:
    is_count = isinstance(finding, Listing) and finding.count_only
    return not (is_count or isinstance(finding, Refusal))
