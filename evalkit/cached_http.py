"""Pages of a web API, within its rate limits, with retries and a cache."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeVar

import httpx2
from pydantic import BaseModel

from evalkit.caches import FileCache
from evalkit.errors import EvalkitError, InputError
from evalkit.models.remote.faults import Transient, Unreachable
from evalkit.models.remote.limits import Pace
from evalkit.models.remote.retries import Retries

_log = logging.getLogger(__name__)

_RETRIES = 5
_TIMEOUT = 60
_DEFAULT_WAIT = 60  # seconds, which GitHub asks for when a refusal names no time

Read = TypeVar("Read")


class Page(BaseModel):
    format_version: Literal[1] = 1
    fetched_at: float
    text: str
    etag: str | None = None
    next: str | None = None


class CachedHttpClient:
    def __init__(
        self, client: httpx2.Client, cache: Path, hours: float, per_minute: float | None = None
    ) -> None:
        self._client, self._ttl = client, hours * 3600
        self._cache = FileCache(cache, required=True)
        self._pace = Pace(per_minute)
        self._closed_until = 0.0
        self._retries = Retries(_RETRIES, lambda fault: _log.info("%s: trying again", fault))

    def read(self, url: str, parse: Callable[[Page], Read], subject: str) -> Read:
        """`parse` raises ValueError for a page that is cut short or malformed, which is not kept.

        `subject` is the flag and value to blame if the server refuses.
        """
        name = f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"

        def parse_cached(entry: bytes) -> tuple[Page, Read]:
            page = Page.model_validate_json(entry)
            return page, parse(page)

        cached = self._cache.get(name, parse_cached)
        if cached and 0 <= time.time() - cached[0].fetched_at < self._ttl:
            return cached[1]

        def attempt() -> tuple[Page, Read]:
            page = self._fetch(url, cached[0] if cached else None, subject)
            try:
                return page, parse(page)
            except ValueError as error:
                raise Transient(f"a malformed page ({str(error).splitlines()[0]})") from None

        try:
            page, content = self._retries.call(attempt, threading.Event())
        except Transient as fault:
            when = f"in {fault.retry_after / 60:.0f} minutes" if fault.retry_after else "later"
            raise EvalkitError(
                f"{subject}: {fault}, at {url}. Earlier pages are cached: try again {when}."
            ) from None
        self._cache.put(name, page.model_dump_json().encode())
        return content

    def _fetch(self, url: str, kept: Page | None, subject: str) -> Page:
        if (wait := self._closed_until - time.time()) > 0:
            raise _transient("the rate limit is used up", wait)
        time.sleep(self._pace.book(1))
        headers = {"If-None-Match": kept.etag} if kept and kept.etag else {}
        try:
            answer = self._client.get(url, headers=headers, follow_redirects=True, timeout=_TIMEOUT)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unreachable(f"no connection ({error})") from None
        except httpx2.RequestError as error:
            raise Transient(f"the connection failed ({type(error).__name__})") from None
        status, wait = answer.status_code, _asked_wait(answer.headers)
        self._closed_until = time.time() + wait
        if status == 304 and kept:
            return kept.model_copy(update={"fetched_at": time.time()})
        if status == 200:
            following = answer.links.get("next", {}).get("url")
            etag = answer.headers.get("etag")
            return Page(fetched_at=time.time(), text=answer.text, etag=etag, next=following)
        if status == 429 or (status == 403 and (wait or "rate limit" in answer.text.lower())):
            raise _transient(f"the rate limit is used up (HTTP {status})", wait or _DEFAULT_WAIT)
        if status >= 500 or status == 408:
            raise _transient(f"HTTP {status}", wait)
        raise HttpRefusedError(f"{subject}: HTTP {status} from {url}", answer)


class HttpRefusedError(InputError):
    """For the source to explain, since each API words its errors in its own way."""

    def __init__(self, message: str, answer: httpx2.Response) -> None:
        super().__init__(message)
        self.status, self.text = answer.status_code, answer.text


def _transient(message: str, wait: float) -> Transient:
    fault = Transient(message)
    fault.retry_after = wait
    return fault


def _asked_wait(headers: Mapping[str, str]) -> float:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return max(int(seconds), 1)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    return 0
