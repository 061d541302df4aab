"""Decodes response bodies into typed values, keeping what a partial GraphQL answer does hold."""

import re
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import httpx
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from tools.errors import ForgeError
from tools.forges.github.failures import CHECK_URL, Forbidden, Overloaded, quoted, rate_limited

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class MissingScope(Forbidden):
    """A classic token may not even ask for one of the query's fields."""


class Node(BaseModel):
    """A GraphQL object."""

    model_config = ConfigDict(alias_generator=to_camel)


class Withheld(BaseModel):
    """Stands where GraphQL put a null because of an error, so it cannot pass for "none"."""

    error_type: str
    error_message: str


def _none_if_withheld(value: object) -> object:
    return None if isinstance(value, Withheld) else value


Dispensable = Annotated[T | None, BeforeValidator(_none_if_withheld)]
"""A field that an answer can do without."""


class Nodes(Node, Generic[T]):
    nodes: list[T]


class InRepository(Node, Generic[T]):
    repository: T | Withheld | None


class PageInfo(Node):
    has_next_page: bool
    end_cursor: str | None


class _Error(BaseModel):
    message: str
    type: str = ""
    path: list[str | int] | None = None

    @property
    def from_overload(self) -> bool:
        limits = ("RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED")
        gave_up = re.search("time ?out|timed ?out|something went wrong", self.message, re.I)
        return self.type in limits or bool(gave_up)

    @property
    def from_rate_limit(self) -> bool:
        """A secondary limit is promised a message, but no type."""
        is_said = not self.type and "rate limit" in self.message.lower()
        return is_said or self.type.startswith("RATE_LIMIT")


class _Envelope(BaseModel):
    data: dict[str, Any] | None = None
    errors: list[_Error] = []

    @model_validator(mode="after")
    def _says_something(self) -> "_Envelope":
        if self.data is None and not self.errors:
            raise ValueError("neither data nor errors")
        return self


def decode(body: bytes, shape: type[M]) -> M:
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        raise _unexpected(error) from None  # The cause quotes the body, which may hold a token.


def decode_graphql(response: httpx.Response, shape: type[M], now: datetime) -> M:
    envelope = decode(response.content, _Envelope)
    for error in envelope.errors:
        error.message = quoted(error.message, response.request)
        if error.from_rate_limit:
            raise rate_limited(response.headers, now)
        if error.type == "INSUFFICIENT_SCOPES":
            raise MissingScope(_told(error))
        if error.type != "NOT_FOUND" and error.from_overload:
            raise Overloaded("GitHub gave up on a query. Try again in a minute.")
        if envelope.data is None or not error.path:
            raise (Forbidden if error.type == "FORBIDDEN" else ForgeError)(_told(error))
        mark = Withheld(error_type=error.type, error_message=error.message)
        _mark(envelope.data, error.path, mark)
    try:
        return shape.model_validate(envelope.data)
    except ValidationError as error:
        if envelope.errors:
            raise ForgeError(_told(envelope.errors[0])) from error
        raise _unexpected(error) from error


def _mark(data: Any, path: list[str | int], mark: Withheld) -> None:
    """Marks the null that an error left: at its path, or higher up where that cannot be null."""
    for depth, step in enumerate(path, 1):
        try:
            child = data[step]
        except (LookupError, TypeError):
            return
        if child is None or depth == len(path):
            data[step] = mark
            return
        data = child


def _told(error: _Error) -> str:
    remedy = "Check the token's permissions and the server's version against docs/github.md."
    return f"GitHub could not answer a query: {error.message}. {remedy}"


def _unexpected(error: ValidationError) -> ForgeError:
    steps = [str(step) for step in error.errors()[0]["loc"]]
    place = f" at `{steps[-1]}`" if steps else ""
    return ForgeError(f"The server's answer is not what GitHub's API sends{place}. {CHECK_URL}")
