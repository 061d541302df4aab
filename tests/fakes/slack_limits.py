"""The sizes that Slack allows a message."""

import json


def buttons_of(message):
    blocks = message.get("blocks") or ()
    return [each for block in blocks if block["type"] == "actions" for each in block["elements"]]


def broken_limits(method, message):
    """Yields a line for each limit that the message breaks."""
    for what, size, least, most in _sizes(method, message):
        if not least <= size <= most:
            yield f"{what}: {size:,}, not {least} to {most:,}"
    ids = [button["action_id"] for button in buttons_of(message)]
    if len(ids) > len(set(ids)):
        yield f"action ids repeat: {ids}"


def _sizes(method, message):
    blocks = message.get("blocks") or []
    if method != "chat.delete":
        most = 4000 if method == "chat.update" else 40_000
        yield "bytes of text", len(message["text"].encode()), 1, most
    yield "bytes of metadata", len(json.dumps(message.get("metadata", {}))), 0, 4000
    yield "blocks", len(blocks), 0, 50
    texts = []
    for block in blocks:
        if block["type"] == "section":
            texts.append(block["text"]["text"])
        elif block["type"] == "context":
            yield "elements of a context", len(block["elements"]), 1, 10
            texts += [each["text"] for each in block["elements"]]
        else:
            yield "buttons", len(block["elements"]), 1, 25
    yield from (("characters of a text", len(text), 1, 3000) for text in texts)
    yield "characters of all blocks", sum(map(len, texts)), 0, 13_000
    for button in buttons_of(message):
        yield "characters of a label", len(button["text"]["text"]), 1, 75
        yield "characters of a value", len(button["value"]), 1, 2000
        yield "characters of an action id", len(button["action_id"]), 1, 255
