"""Sorts whatever goes wrong with a request by what should be done about it."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any

import httpx2

from evalkit.models.protocol import Finish

SILENT = "the server was silent for longer than --openai_timeout"
_LONGEST_MESSAGE = 500


class Fault(Exception):
    """This request has failed for good, and others may still succeed."""

    raw: str | None = None  # the body of an error response

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Transient(Fault):
    """The same request may succeed later."""

    retry_after: float | None = None


class Unreachable(Transient):
    """No connection was made."""


class Rejected(Fault):
    """The server objects to something in the body, perhaps to a field that it names."""

    param: str | None = None


class TooLarge(Fault):
    """The request or the batch is over a limit that a part of it may be within."""


class Stopped(Fault):
    """The model was stopped as it wrote. Though reported as an error, that is its reply."""

    finish: Finish


class CutAtCap(Stopped):
    finish = "length"


class OutputBlocked(Stopped):
    finish = "refusal"


class Fatal(Fault):
    """No request can succeed."""


class BadKey(Fatal):
    pass


class NotFound(Fatal):
    """The server has no such model, route or batch."""


# Providers agree on neither statuses nor codes: a bad key may be a 400, an empty client a 429.
_BAD_KEY = re.compile(r"(invalid|incorrect|valid).api.key|api.key.(is.)?(not.valid|invalid)")
_NO_CREDIT = re.compile(
    r"insufficient.(quota|balance|credit)|credit balance|billing_(hard_limit|error|not_active)"
    r"|spend.limit|api usage limits"
)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such).model|not a valid model"
    r"|model( \S+)? (does not exist|not exist|(is |was )?not found|has been decommissioned)"
)
_TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|maximum (model|prompt) length|too many tokens"
    r"|(prompt|input|request).{0,40}too.(long|large)|input token count|reduce the length"
    r"|max_new_tokens"
)
_ABOUT_THE_PROMPT = re.compile(
    rf"{_TOO_LONG.pattern}|invalid_prompt|content.(filter|policy|management)|flagged"
)
_TOO_LARGE = re.compile(r"request.too.large|enqueued token limit")
_CUT_AT_CAP = re.compile(r"could not finish the message because max_|output limit was reached")
_OUTPUT_BLOCKED = "output blocked by content filter"
_ONE_CHOICE = "only one completion choice"  # older llama.cpp servers say so in a 500

# For an error inside a stream or a batch, which has no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


def classify(body: Any, status: int | None = None) -> Fault:
    """The fault that an error body stands for."""
    error = _innermost(body)
    status = status or _implied_status(error)
    said = " ".join(str(error.get("message") or json.dumps(error)).split())[:_LONGEST_MESSAGE]
    clues = f"{said} {error.get('code')} {error.get('type')}".lower()
    fault = _kind(status, clues)(f"HTTP {status}: {said}", status)
    if isinstance(fault, Rejected) and isinstance(error.get("param"), str):
        fault.param = error["param"]
    return fault


def is_too_long(reason: str) -> bool:
    """Whether a sample is missing as it outgrew the context, of a server or of a local model."""
    if re.search(r"HTTP (408|429)", reason):  # a rate limit may speak of too many tokens
        return False
    return bool(_TOO_LONG.search(reason.lower())) or "(--max_model_len)" in reason


@contextmanager
def as_faults(sdk: ModuleType) -> Iterator[None]:
    """Turn the errors of an SDK, of the connection and of a malformed body into faults."""
    try:
        yield
    except sdk.APIStatusError as error:
        fault = classify(error.body or error.message, error.status_code)
        fault.raw = error.response.text
        if isinstance(fault, Transient):
            fault.retry_after = _retry_after(error.response.headers)
        raise fault from None
    except sdk.APIConnectionError as error:
        raise _connection_fault(error.__cause__ or error) from None
    except (httpx2.RequestError, OSError) as error:
        raise _connection_fault(error) from None
    except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Transient(f"a malformed response ({type(error).__name__}: {error})") from None


def _kind(status: int, clues: str) -> type[Fault]:
    if _ONE_CHOICE in clues:
        return Rejected
    if _CUT_AT_CAP.search(clues):
        return CutAtCap
    if _OUTPUT_BLOCKED in clues:
        return OutputBlocked
    if status == 402 or _NO_CREDIT.search(clues):
        return Fatal
    if status == 413 or _TOO_LARGE.search(clues):
        return TooLarge
    if status in (408, 409, 425, 429, 498, 499):
        return Transient
    if _ABOUT_THE_PROMPT.search(clues) and (status < 500 or "context" in clues):
        return Fault
    if status >= 500:
        return Transient
    if status in (404, 405) or _NO_MODEL.search(clues):
        return NotFound
    if status in (401, 403) or _BAD_KEY.search(clues):
        return BadKey
    return Rejected


def _implied_status(error: dict[str, Any]) -> int:
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUS_OF_TYPE.get(str(error.get("type")), 500)


def _innermost(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        return _innermost(body[0])
    if not isinstance(body, dict):
        return {"message": body}
    if body.get("error") and not (isinstance(body["error"], str) and "message" in body):
        return _innermost(body["error"])
    return body


def _connection_fault(error: BaseException) -> Transient:
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return Unreachable(f"no connection ({error})")
    if isinstance(error, httpx2.TimeoutException):
        return Transient(SILENT)
    return Transient(f"the connection was dropped ({error})")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            if math.isfinite(seconds := float(headers[name]) * scale):
                return max(seconds, 0)
        except (KeyError, ValueError):
            continue
    try:
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    except (KeyError, ValueError):
        return None
