"""What a network client's error says about trying again. No client is imported."""

import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

#: Seconds. A server that asks for a longer wait than this is not tried again.
_LONGEST_WAIT = 120
# Clients share no base class, so their errors are known by the names of their classes.
_PASSING = re.compile(
    "Timeout|Connection|Network|RemoteProtocol|ChunkedEncoding|RateLimit|Overloaded|Retryable"
)
# A client that was first awaited in a notebook fails once on each connection that it opened there.
_PASSING_MESSAGE = re.compile("rate limit|too many requests|different event loop", re.IGNORECASE)
# Gemini gives its wait in the body, which its clients print as JSON or as a dict.
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asks for, or 0. None if the same call cannot succeed soon."""
    status, headers = _status_and_headers(error)
    said = f"{error} {[getattr(error, name, None) for name in ('code', 'type', 'body')]}"
    wait = max(0.0, _asked_wait(headers, said))
    # OpenAI reports an empty account with the status of a rate limit.
    refused = "insufficient_quota" in said or headers.get("x-should-retry") == "false"
    if refused or wait > _LONGEST_WAIT:
        return None
    if status:
        return wait if status in (408, 409, 429) or (status >= 500 and status != 501) else None
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    if _PASSING.search(names) or _PASSING_MESSAGE.search(str(error)):
        return wait
    # urllib gives the cause as the reason.
    cause = error.__cause__ or getattr(error, "reason", None)
    return retry_after(cause) if isinstance(cause, Exception) and cause is not error else None


def _status_and_headers(error: BaseException) -> tuple[int | None, dict[str, str]]:
    """The HTTP status of the failure, if it has one, and the headers by their lower-case names."""
    response = getattr(error, "response", None)
    botocore = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
    statuses = [botocore.get("HTTPStatusCode")]
    sources: list[Any] = [botocore.get("HTTPHeaders")]
    sources.append(getattr(error, "litellm_response_headers", None))
    for holder in (error, response):
        statuses += [getattr(holder, name, None) for name in ("status_code", "status", "code")]
        sources.append(getattr(holder, "headers", None))
    pairs = [pair for each in sources if hasattr(each, "items") for pair in each.items()]
    status = next((each for each in statuses if isinstance(each, int) and 400 <= each < 600), None)
    return status, {str(name).lower(): str(value) for name, value in pairs}


def _asked_wait(headers: dict[str, str], said: str) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return float(headers[name]) / per_second
    with suppress(ValueError, OverflowError):  # a year out of range
        if date := parsedate_tz(headers.get("retry-after", "")):
            return mktime_tz(date) - time.time()
    return float(found[1]) if (found := _RETRY_DELAY.search(said)) else 0.0
