"""Which failed requests are worth another attempt. The providers' clients each differ on that."""

import re
from collections.abc import Iterator

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 20
"""A server that asks for more is given up on, so that a fallback can answer."""

_SECONDS = r"[0-9]+(?:\.[0-9]+)?"
_RETRY_DELAY = re.compile(rf"retryDelay\W+({_SECONDS})s")  # Gemini's is in the body.


def status_of(error: BaseException) -> int | None:
    codes = (getattr(e, name, None) for e in _chain(error) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code >= 400), None)


def pause_after(error: BaseException, attempt: int) -> float | None:
    """The seconds to wait after this attempt, counted from 1, or None to give up."""
    status = status_of(error)
    if attempt >= ATTEMPTS or (status and status < 500 and status not in (408, 429)):
        return None
    pause = max(_asked_pause(error), FIRST_PAUSE_SECONDS * 2.0 ** (attempt - 1))
    return pause if pause <= LONGEST_PAUSE_SECONDS else None


def _asked_pause(error: BaseException) -> float:
    for each in _chain(error):
        headers = getattr(getattr(each, "response", None), "headers", None) or {}
        if re.fullmatch(_SECONDS, header := headers.get("retry-after", "")):
            return float(header)
        if delay := _RETRY_DELAY.search(str(each)):
            return float(delay[1])
    return 0


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
