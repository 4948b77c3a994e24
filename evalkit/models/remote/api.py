"""What a provider's protocol supplies. Retries, limits, cost and batching are not its concern."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Self

import httpx2

from evalkit.models.endpoint import Endpoint
from evalkit.models.protocol import Finish, Prompt
from evalkit.models.remote.faults import Fault, Transient, as_faults
from evalkit.models.remote.limits import longest_silence
from evalkit.models.target import Target
from evalkit.models.tool_calling import ToolUse

CONNECT_SECONDS = 10

Json = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    text: str
    thinking: str
    finish: Finish
    has_reason: bool = True  # False if the response ended without saying why this choice did
    tool_use: ToolUse | None = None  # never of a reply that was cut, whose calls may be too


@dataclass(frozen=True)
class Completion:
    """The answer to one HTTP request, or to one line of a batch."""

    choices: list[Choice | None]  # None for one that is null or was broken off
    input_tokens: int | None  # None if the server did not say
    output_tokens: int | None

    def usable(self) -> list[Choice]:
        if choices := [choice for choice in self.choices if choice]:
            return choices
        raise Transient("the reply was null or broken off")

    def without_unfinished(self) -> Self:
        return replace(self, choices=[c if c and c.has_reason else None for c in self.choices])


@dataclass(frozen=True)
class BatchResults:
    lines: dict[str, Json | Fault]  # the responses by name; some names may be absent
    ending: str  # such as "expired", to explain those


@dataclass(frozen=True)
class Field:
    """A field of the request body, and the flag it comes from."""

    value: Any
    flag: str | None = None  # None for one that only concerns delivery, such as "stream"


class Api(ABC):
    """Whatever goes wrong on the network or in a response is raised as a Fault."""

    sdk: ModuleType
    takes_n: bool
    batch_lines: int  # the most that one batch may hold
    batch_bytes: int

    def __init__(self, target: Target, client: Any, path: str) -> None:
        self._sampling = target.sampling
        self._client = client
        self._path = path

    @abstractmethod
    def fields(self) -> dict[str, Field]:
        """What every request body holds, beside the model and the prompt."""

    @abstractmethod
    def prompt_fields(self, prompt: Prompt) -> Json: ...

    @abstractmethod
    def read(self, events: Iterable[Json]) -> Completion:
        """Put together a stream's events, or a whole response given as the only event."""

    @abstractmethod
    def submit_batch(self, bodies: dict[str, Json]) -> str:
        """Start a batch of request bodies, each under a name, and return its id."""

    @abstractmethod
    def batch_results(self, batch_id: str) -> BatchResults | None:
        """None while the batch runs. Raises TooLarge if the provider's queue had no room for it."""

    @contextmanager
    def post(self, body: Json) -> Iterator[httpx2.Response]:
        """Send one request. The response is successful, and its body is still unread."""
        with as_faults(self.sdk):
            raw = self._client.post(self._path, body=body, cast_to=httpx2.Response, stream=True)
            with closing(raw):
                yield raw

    def close(self) -> None:
        self._client.close()


def client_options(target: Target, sdk: ModuleType) -> dict[str, Any]:
    """Arguments for either SDK's client, which leave it no URL or key to find for itself."""
    assert target.endpoint
    silence = longest_silence(target)
    return {
        "base_url": target.endpoint.base_url,
        "default_query": target.endpoint.query,
        "api_key": target.endpoint.key(),
        "default_headers": _headers(target.endpoint, sdk),
        "timeout": httpx2.Timeout(silence, connect=min(silence, CONNECT_SECONDS)),
        "max_retries": 0,
    }


def _headers(endpoint: Endpoint, sdk: ModuleType) -> dict[str, Any]:
    """An SDK takes headers for its maker from the environment. Keep them from other providers."""
    if endpoint.provider.name == sdk.__name__:
        return {}
    lines = os.environ.get(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").split("\n")
    ambient = [line.partition(":")[0].strip() for line in lines if ":" in line]
    names = ["OpenAI-Organization", "OpenAI-Project", *ambient]
    omitted = {name: sdk.omit for name in names if name.lower() != "authorization"}
    return omitted | {"Authorization": f"Bearer {endpoint.key()}"}
