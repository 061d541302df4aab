import pytest

from bot.slack.decoding import decode


async def login_of(user: str) -> str | None:
    return {"U1": "mlee"}.get(user)


@pytest.mark.parametrize(
    ("wire", "typed"),
    [
        ("<@UBOT> is 418 green?", "is 418 green?"),
        ("<@UBOT|pulley>: hi", "hi"),
        ("hey <@UBOT> what's open?", "hey what's open?"),
        ("<@UBOT>", ""),
        ("by <@U1> or <@U2|someone>", "by @mlee or @U2"),
        ("<https://git.example/a/b/pull/1?x&amp;y|this>", "https://git.example/a/b/pull/1?x&y"),
        ("<https://git.example/a>", "https://git.example/a"),
        ("is <http://setup.py|setup.py> touched?", "is setup.py touched?"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<!subteam^S1|@backend> <!subteam^S2> <!here>", "@backend @S2 @here"),
        ("<#C1|general> <#C2|>", "#general #C2"),
        ("a &lt; b &amp;&amp; &amp;lt; &copy;", "a < b && &lt; &copy;"),
        ("&lt;@U1&gt;", "<@U1>"),
        ("a\0b\ud83d\n  c", "ab\N{REPLACEMENT CHARACTER}\n  c"),
    ],
)
async def test_wire_text_becomes_what_was_typed(wire: str, typed: str) -> None:
    assert await decode(wire, "UBOT", login_of) == typed
