import io
import json
import re
from dataclasses import replace

from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.console import Console

from bot.render import markup
from bot.render.document import Span, Verbatim, bold, code, line
from bot.render.message import as_reply
from bot.render.reply import compose
from graphs.answers import Answer
from tests.fakes.slack_limits import broken_limits
from tests.render.hostile import NOW, URL, answers, findings, listing, pull_request

FRAGMENTS = [
    *("<!channel>", "<@U1>", "<#C1>", "<https://evil.test|ok>", "&lt;!here&gt;", "@here"),
    *("```", "`", "*", "_", "~", "|", ">", "<", "&", "{0}", "[red]", "[link=x]", "[a](b)"),
    *("\n", "\r", "\t", " ", "\0"),
    *("\x1b[2J", "\x1b]8;;x\x07", "\x9b", "\u202e", "\u2028", "\ud800"),
]
LINK = re.compile(r"<(https?://[^\s<>|`]*)\|[^<>\n]+>")
UNSEEN = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u2028\u202e\ud800-\udfff]")

texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=8).map("".join)
quick = settings(derandomize=True, database=None, deadline=None, max_examples=25)


def reply_to(answer):
    return as_reply(compose(answer, NOW, ["o/r", "o/other"]))


def block_texts(reply):
    told = [block for block in reply.blocks if block["type"] != "actions"]
    held = [each for block in told for each in block.get("elements") or [block["text"]]]
    assert all(each["verbatim"] for each in held)
    return [each["text"] for each in held]


def assert_only_text(mrkdwn):
    assert not re.search(r"[<>]|&(?!amp;|lt;|gt;)", LINK.sub("", mrkdwn))
    assert not UNSEEN.search(mrkdwn)
    lines = mrkdwn.split("\n")
    assert mrkdwn.count("```") == lines.count("```")
    assert lines.count("```") % 2 == 0
    outside_fences = "\n".join(mrkdwn.split("```")[::2])
    assert all(text.count("`") % 2 == 0 for text in outside_fences.split("\n"))


def assert_within_slacks_limits(reply):
    blocks = [markup.asked_block("U1", "More after o/r#1"), *reply.blocks]
    assert [*broken_limits("chat.update", {"text": reply.fallback, "blocks": blocks})] == []
    assert json.dumps(reply.blocks, ensure_ascii=False).encode()


@quick
@given(texts)
@example("".join(FRAGMENTS))
@example("")
def test_hostile_text_stays_text_in_slack(text):
    for reply in map(reply_to, answers(text)):
        for mrkdwn in (reply.text, reply.fallback, *block_texts(reply)):
            assert_only_text(mrkdwn)
            assert set(LINK.findall(mrkdwn)) <= {URL}


@quick
@given(st.sampled_from(["https://", "javascript:", ""]), texts)
def test_a_hostile_address_is_a_web_link_or_no_link(scheme, text):
    mrkdwn = markup.mrkdwn([[line(Span("tests", url=scheme + text))]])

    assert mrkdwn == "tests" or LINK.fullmatch(mrkdwn)


@quick
@given(texts)
@example("".join(FRAGMENTS))
def test_hostile_text_stays_text_in_a_terminal(text):
    console = Console(file=io.StringIO(), color_system=None, soft_wrap=True)

    for answer in answers(text):
        console.print(markup.terminal(compose(answer, NOW, ["o/r", "o/other"]).paragraphs))

    assert not UNSEEN.search(console.file.getvalue())


def test_a_terminal_shows_markup_as_it_was_written():
    assert markup.terminal([[line("[red]<b>&"), Verbatim(("`a`",))]]).plain == "[red]<b>&\n  `a`"


@quick
@given(texts)
def test_text_neither_opens_a_style_nor_starts_a_line(text):
    mrkdwn = markup.mrkdwn([[line(text, "x")]])

    assert not re.search(r"(?:^|\s)[*_~]\S|[`\n]", mrkdwn)


def test_an_empty_span_leaves_no_marks():
    assert markup.mrkdwn([[line("a", code(""), bold("\0"))]]) == "a"


@settings(quick, max_examples=6)
@given(texts, st.integers(20, 100))
@example("&", 700)
@example("&", 95)
@example("語", 100)
@example("\t<", 400)
def test_long_fields_keep_within_slacks_limits(text, times):
    for reply in map(reply_to, answers(text * times, f"https://{text * times}")):
        assert_within_slacks_limits(reply)
        for mrkdwn in block_texts(reply):
            assert_only_text(mrkdwn)


def test_more_than_a_message_holds_is_cut_and_said_to_be():
    for kind in range(len(findings("a"))):
        reply = reply_to(Answer(tuple(findings("a", number)[kind] for number in range(72))))

        assert_within_slacks_limits(reply)
        assert block_texts(reply)[-1] == markup.CUT


def test_long_links_cost_detail_before_they_cost_rows():
    url = f"https://forge.test/{'a' * 230}"
    pull_requests = [replace(pull_request("b", n, url), title="c" * 100) for n in range(30)]
    answer = Answer((listing("", pull_requests),))

    reply = as_reply(compose(answer, NOW))

    assert_within_slacks_limits(reply)
    assert "\n".join(block_texts(reply)) == reply.text
