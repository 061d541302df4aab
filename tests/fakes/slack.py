"""Enough of Slack on loopback for real Bolt: Socket Mode, a few Web API methods, and faults."""

import asyncio
import json
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from uuid import uuid4

from aiohttp import web

from bot.slack.tokens import SCOPES
from tests.fakes.slack_limits import broken_limits, buttons_of

Json = dict[str, Any]

PATIENCE = 30.0


@dataclass(frozen=True)
class Fault:
    """What goes wrong with one call."""

    error: str | None = None
    status: int = 200
    takes_effect: bool = False
    """The call is carried out, and then the connection drops."""


RATE_LIMIT = Fault("ratelimited", 429)
OUTAGE = Fault(status=503)
LOST_RESPONSE = Fault(takes_effect=True)


class FakeSlack:
    bot_token = "xoxb-fake"
    app_token = "xapp-fake"
    bot_user = "UPULLEY"
    bot_id = "BPULLEY"
    team = "T1"

    def __init__(self) -> None:
        self.scopes = set(SCOPES)
        self.users: dict[str, Json | None] = {}
        """Fields to override in users.info, or None for an unknown user. Others are members."""
        self.calls: list[tuple[str, Json]] = []
        self.messages: list[Json] = []
        """What the bot has posted, as it now stands."""
        self.said: dict[str, Json] = {}
        """What people have written, by ts, whether the bot was told or not."""
        self.shared_channels: set[str] = set()
        self.vanished: set[str] = set()
        """Threads whose first message is gone. A reply to one lands in the channel."""
        self.reactions: set[tuple[str, str]] = set()
        """The bot's, as the message's ts and the emoji."""
        self.oversized: list[str] = []
        """How messages broke Slack's limits. Any of these fails the test, however it went on."""
        self.page_size = 1
        """Slack may always give fewer than were asked for."""
        self.acks: set[str] = set()
        self._faults: defaultdict[str, deque[Fault]] = defaultdict(deque)
        self.sockets: list[web.WebSocketResponse] = []
        self._micros = 0

    async def __aenter__(self) -> Self:
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._serve_call)
        app.router.add_get("/socket", self._serve_socket)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self._address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"http://{self._address}/api/"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()
        await self._runner.cleanup()
        assert not self.oversized, self.oversized

    async def connected(self, patience: float = PATIENCE) -> None:
        await until(lambda: self.sockets, patience)

    async def disconnect(self) -> None:
        for socket in list(self.sockets):
            await socket.close()

    def fail(self, method: str, *faults: Fault) -> None:
        """Spoils the next calls of a method, one per fault."""
        self._faults[method].extend(faults)

    def calls_to(self, method: str) -> list[Json]:
        return [arguments for name, arguments in self.calls if name == method]

    def event(self, text: str, **fields: Any) -> Json:
        """A mention that has not been sent yet. `fields` override, such as `thread_ts`."""
        return {
            "type": "app_mention",
            "channel": "C1",
            "user": "U1",
            "text": text,
            "ts": self._next_ts(),
            "client_msg_id": str(uuid4()),
        } | fields

    async def mention(self, text: str, **fields: Any) -> str:
        """Mentions the bot and awaits the acknowledgement. Returns the message's ts."""
        return await self.deliver(self.event(f"<@{self.bot_user}> {text}", **fields))

    async def direct_message(self, text: str, **fields: Any) -> str:
        direct = {"type": "message", "channel": "D1", "channel_type": "im"}
        return await self.deliver(self.event(text, **direct | fields))

    async def say(self, text: str, **fields: Any) -> str:
        """A message in a channel that does not mention the bot."""
        return await self.deliver(
            self.event(text, type="message", channel_type="channel", **fields)
        )

    async def press(self, message: Json, label: str, user: str = "U1") -> None:
        """Presses a button under one of the bot's messages, and awaits the acknowledgement."""
        [button] = [each for each in buttons_of(message) if each["text"]["text"] == label]
        thread = {"thread_ts": message["thread_ts"]} if "thread_ts" in message else {}
        where = {"type": "message", "message_ts": message["ts"], "channel_id": message["channel"]}
        payload = {
            "type": "block_actions",
            "team": {"id": self.team},
            "user": {"id": user, "team_id": self.team},
            "container": where | thread,
            "message": {"ts": message["ts"], "user": self.bot_user, "bot_id": self.bot_id} | thread,
            "actions": [button | {"block_id": "b", "action_ts": self._next_ts()}],
        }
        envelope_id = await self._send("interactive", payload)
        await until(lambda: envelope_id in self.acks)

    def mention_unheard(self, text: str, **fields: Any) -> str:
        """A mention that is in the history, but of which no event is sent."""
        event = self.event(f"<@{self.bot_user}> {text}", **fields)
        self.said[event["ts"]] = event | {"type": "message"}
        return str(event["ts"])

    async def delete(self, ts: str) -> None:
        """Deletes what a person wrote. If it has replies, a tombstone is left."""
        before = self.said.pop(ts)
        change: Json = {"subtype": "message_deleted", "deleted_ts": ts}
        if self.thread(ts):
            change = {"subtype": "message_changed", "message": {"subtype": "tombstone", "ts": ts}}
        event = {"type": "message", "channel": before["channel"], "ts": self._next_ts()}
        await self.deliver(event | change | {"previous_message": before})

    async def deliver(self, event: Json, **payload: Any) -> str:
        envelope_id = await self.send(event, **payload)
        await until(lambda: envelope_id in self.acks)
        return str(event["ts"])

    async def send(self, event: Json, **payload: Any) -> str:
        """Sends an event without waiting. Returns the id that its acknowledgement will carry."""
        if "text" in event:
            self.said.setdefault(event["ts"], event)
        if payload.get("is_ext_shared_channel"):
            self.shared_channels.add(event["channel"])
        payload |= {"type": "event_callback", "team_id": self.team, "event": event}
        return await self._send("events_api", payload)

    async def _send(self, kind: str, payload: Json) -> str:
        await self.connected()
        envelope = {"type": kind, "envelope_id": str(uuid4()), "payload": payload}
        await self.sockets[-1].send_json(envelope)
        return envelope["envelope_id"]

    def thread(self, thread_ts: str | None) -> list[Json]:
        """None gives what the bot has posted outside any thread."""
        return [message for message in self.messages if message.get("thread_ts") == thread_ts]

    async def replies(
        self, thread_ts: str, count: int = 1, *, containing: str = "", patience: float = PATIENCE
    ) -> list[Json]:
        """The bot's messages in a thread, once there are `count` and the last has `containing`."""

        def arrived() -> bool:
            found = self.thread(thread_ts)
            return len(found) >= count and containing in json.dumps(found[-1], ensure_ascii=False)

        try:
            await until(arrived, patience)
        except TimeoutError:
            raise AssertionError(f"The thread holds only {self.thread(thread_ts)}") from None
        return self.thread(thread_ts)

    def _next_ts(self) -> str:
        self._micros = max(self._micros + 1, time.time_ns() // 1000)
        return "{}.{:06}".format(*divmod(self._micros, 10**6))

    async def _serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        try:
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT:
                    self.acks.add(frame.json()["envelope_id"])
        finally:
            self.sockets.remove(socket)
        return socket

    async def _serve_call(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        arguments = {**request.query, **await (request.json() if is_json else request.post())}
        self.calls.append((method, arguments))

        token = self.app_token if method == "apps.connections.open" else self.bot_token
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if fault := await self._next_fault(method):
            return self._spoil(request, arguments, fault)
        result = self._carry_out(method, arguments)
        return web.json_response(
            {"ok": "error" not in result} | result,
            headers={"x-oauth-scopes": ",".join(self.scopes)},
        )

    async def _next_fault(self, method: str) -> Fault | None:
        return self._faults[method].popleft() if self._faults[method] else None

    def _spoil(self, request: web.Request, arguments: Json, fault: Fault) -> web.Response:
        if fault.takes_effect and request.transport:
            self._carry_out(request.match_info["method"], arguments)
            request.transport.abort()
        if fault.error is None:
            return web.Response(status=fault.status, text="<html>", content_type="text/html")
        body = {"ok": False, "error": fault.error}
        return web.json_response(body, status=fault.status, headers={"Retry-After": "0"})

    def _carry_out(self, method: str, arguments: Json) -> Json:
        if method.startswith("chat.") and (broken := [*broken_limits(method, arguments)]):
            self.oversized += broken
            return {"error": "invalid_blocks"}
        match method:
            case "auth.test":
                return {"user_id": self.bot_user, "bot_id": self.bot_id, "team_id": self.team}
            case "apps.connections.open":
                return {"url": f"ws://{self._address}/socket"}
            case "users.info":
                user = self.users.get(arguments["user"], {})
                if user is None:
                    return {"error": "user_not_found"}
                return {"user": {"id": arguments["user"], "team_id": self.team} | user}
            case "chat.postMessage":
                posted = arguments | {"ts": self._next_ts(), "bot_id": self.bot_id}
                if posted.get("thread_ts") in self.vanished:
                    del posted["thread_ts"]
                self.messages.append(posted)
                return {"ts": posted["ts"], "message": posted}
            case "reactions.add" | "reactions.remove" if "reactions:write" in self.scopes:
                reaction = arguments["timestamp"], arguments["name"]
                if (reaction in self.reactions) == (method == "reactions.add"):
                    return {"error": "already_reacted" if "add" in method else "no_reaction"}
                self.reactions ^= {reaction}
                return {}
            case "conversations.info" if "channels:read" in self.scopes:
                return {"channel": {"is_ext_shared": arguments["channel"] in self.shared_channels}}
            case "chat.update" | "chat.delete":
                return self._change(arguments, delete=method == "chat.delete")
            case "conversations.replies":
                return self._page("messages", self._replies(arguments), arguments)
            case "conversations.history":
                return self._page("messages", self._history(arguments), arguments)
            case "users.conversations" if "channels:read" in self.scopes:
                channels = [
                    {
                        "id": id_,
                        "is_im": id_[0] == "D",
                        "is_ext_shared": id_ in self.shared_channels,
                    }
                    for id_ in sorted({message["channel"] for message in self.said.values()})
                ]
                return self._page("channels", channels, arguments)
            case (
                "users.conversations" | "conversations.info" | "reactions.add" | "reactions.remove"
            ):
                return {"error": "missing_scope"}
        return {"error": "unknown_method"}

    def _change(self, arguments: Json, *, delete: bool) -> Json:
        for message in self.messages:
            if (message["channel"], message["ts"]) == (arguments["channel"], arguments["ts"]):
                message.update(arguments)
                if delete:
                    self.messages.remove(message)
                return {"ts": message["ts"]}
        return {"error": "message_not_found"}

    def _written(self, arguments: Json) -> list[Json]:
        """A channel's messages since `oldest`, oldest first."""
        hidden = () if arguments.get("include_all_metadata") in ("1", "true") else ("metadata",)
        return [
            {key: value for key, value in message.items() if key not in hidden}
            for message in sorted([*self.said.values(), *self.messages], key=lambda m: m["ts"])
            if message["channel"] == arguments["channel"]
            and float(message["ts"]) > float(arguments.get("oldest", 0))
        ]

    def _replies(self, arguments: Json) -> list[Json]:
        return [m for m in self._written(arguments) if m.get("thread_ts") == arguments["ts"]]

    def _history(self, arguments: Json) -> list[Json]:
        written = self._written(arguments)
        latest = {m["thread_ts"]: {"latest_reply": m["ts"]} for m in written if "thread_ts" in m}
        return [m | latest.get(m["ts"], {}) for m in reversed(written) if "thread_ts" not in m]

    def _page(self, key: str, found: list[Json], arguments: Json) -> Json:
        start = int(arguments.get("cursor", 0))
        end = start + self.page_size
        cursor = str(end) if end < len(found) else ""
        return {key: found[start:end], "response_metadata": {"next_cursor": cursor}}


async def until(condition: Callable[[], object], patience: float = PATIENCE) -> None:
    async with asyncio.timeout(patience):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
