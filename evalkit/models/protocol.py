"""The back end interface: the base class, what it is asked, and what it answers."""

import json
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, Protocol

from evalkit.models.tool_calling import FunctionResult, FunctionTool, ToolUse

Finish = Literal["stop", "length", "refusal"]
Style = Literal["chat", "base"]

_CHARACTERS_PER_TOKEN = 3  # on the cautious side for code and English


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, kw_only=True)
class ToolMessage(Message):
    """A user's message that offers tools or has only results, or the assistant's with calls."""

    tools: tuple[FunctionTool, ...] = ()  # on offer until a later message has others
    tool_use: ToolUse | None = None
    results: tuple[FunctionResult, ...] = ()


# A conversation for a chat model, or the text that a base model continues.
Prompt = tuple[Message, ...] | str


@dataclass(frozen=True)
class Request:
    """One prompt, and the numbers of the samples that are still wanted of it."""

    id: str  # 32 hex digits, the same for this task, turn and prompt in every process
    prompt: Prompt
    samples: tuple[int, ...]

    @property
    def text(self) -> str:
        """The prompt as one text. A system message comes first; a dialogue names its speakers."""
        if isinstance(self.prompt, str):
            return self.prompt
        turns = fold_system(self.prompt)
        if len(turns) == 1:
            return turns[0].content
        return "\n\n".join([*(f"{m.role.capitalize()}: {m.content}" for m in turns), "Assistant:"])


@dataclass(frozen=True)
class Usage:
    """A reply's share of its request: the shares add up to what the provider billed."""

    input_tokens: int = 0
    output_tokens: int = 0  # thinking included
    cost: float | None = None  # US dollars; None where no price is known


@dataclass(frozen=True)
class Reply:
    """What the model wrote. `complete` need not set `request` and `sample`; `generate` must."""

    text: str
    _: KW_ONLY
    thinking: str = ""  # what the provider returned apart from the text
    finish: Finish = "stop"
    usage: Usage = field(default_factory=Usage)
    request: str = ""  # the request's id
    sample: int = 0
    tool_use: ToolUse | None = None  # only from the built-in back ends for servers


@dataclass(frozen=True)
class Failure:
    """A sample that got no reply. It is missing, never wrong, and a resumed run asks again."""

    reason: str
    _: KW_ONLY
    request: str = ""
    sample: int = 0


Outcome = Reply | Failure
Complete = Callable[[Request], str | Outcome]


class BackendHost(Protocol):
    """What evalkit gives a back end's `__init__`. A plugin only passes it on."""

    @property
    def model(self) -> str: ...

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def seed(self, sample: int) -> int | None: ...

    def complete_each(
        self, complete: Complete, requests: Sequence[Request]
    ) -> Iterable[Outcome]: ...


class Backend:
    """Subclass it and write `complete`. To answer many requests at once, override `generate`.

    If either raises, it is called again up to `--max_retries` times, and then the samples are
    missing. An InputError stops the command instead: use it for a bad key or an unknown model.
    Runs know a back end by its class name, so its file can be moved or installed.

    Attributes:
        flags: The flags that it honours, such as {"temperature", "max_tokens"}. The user is told
            of any other, and the manifest records no default that was not used.
        settings: The values of those flags, by name. For "seed", call `seed`.
        model: The value of `--model`.
    """

    flags: ClassVar[Collection[str]] = ()

    def __init__(self, host: BackendHost) -> None:
        """Called only if there is something to ask, so connect or load the weights here."""
        self.model = host.model
        self.settings = host.settings
        self._backend_host = host

    def complete(self, request: Request) -> str | Reply | Failure:
        """Answer a request for one sample. With `--multiprocess N`, N threads call it."""
        raise NotImplementedError

    def generate(self, requests: Sequence[Request]) -> Iterable[Reply | Failure]:
        """Yield one outcome for each wanted sample, as it finishes, in any order.

        Each outcome is saved before the next is taken. Yield the replies in hand before raising.
        """
        return self._backend_host.complete_each(self.complete, requests)

    def seed(self, sample: int) -> int | None:
        """This sample's own seed, derived from `--seed`. None if that was not given."""
        return self._backend_host.seed(sample)

    def close(self) -> None:
        """Release the connections or the weights."""


@dataclass(frozen=True)
class Batch:
    """A job handed to a provider's batch API, which must not be paid for twice."""

    id: str
    samples: dict[str, list[int]]  # by request id


class BatchStore(Protocol):
    """Remembers submitted batches, and notes on the server, from one process to the next."""

    notes: dict[str, Any]

    def save_note(self, name: str, value: Any) -> None: ...

    def open_batches(self) -> list[Batch]: ...

    def batch_submitted(self, batch: Batch) -> None: ...

    def batch_collected(self, batch_id: str) -> None: ...


def by_sample(requests: Iterable[Request]) -> list[Request]:
    return [replace(each, samples=(sample,)) for each in requests for sample in each.samples]


def grouped(requests: Iterable[Request]) -> list[Request]:
    """Join the requests that have one id."""
    by_id: dict[str, Request] = {}
    for each in requests:
        before = by_id.get(each.id)
        by_id[each.id] = replace(each, samples=before.samples + each.samples) if before else each
    return list(by_id.values())


def failures(requests: Iterable[Request], reason: str) -> list[Failure]:
    return [Failure(reason, request=each.id, sample=n) for each in requests for n in each.samples]


def as_generator(outcomes: Iterable[Outcome]) -> Generator[Outcome, None, None]:
    """Closing it closes a back end's own generator, which abandons the remaining requests."""
    yield from outcomes


def not_sent(store: BatchStore) -> list[str]:
    """The sampling defaults that the model has rejected in this run."""
    return list(store.notes.get("not_sent", ()))


def add_not_sent(store: BatchStore, flags: Iterable[str]) -> None:
    if (together := sorted({*not_sent(store), *flags})) != not_sent(store):
        store.save_note("not_sent", together)


def as_dicts(messages: tuple[Message, ...]) -> list[dict[str, str]]:
    """Any tools, calls and results are written out in the content, for people to read."""
    return [{"role": message.role, "content": _written_out(message)} for message in messages]


def _written_out(message: Message) -> str:
    if not isinstance(message, ToolMessage):
        return message.content
    calls = message.tool_use.calls if message.tool_use else ()
    lines = [
        message.content,
        *(f"[tool] {json.dumps(asdict(tool))}" for tool in message.tools),
        *(f"[call] {call.name} {call.arguments}" for call in calls),
        *(f"[result] {result.text}" for result in message.results),
    ]
    return "\n".join(filter(None, lines))


def tools_of(prompt: Prompt) -> tuple[FunctionTool, ...]:
    offers = (each.tools for each in reversed(prompt) if isinstance(each, ToolMessage))
    return next(filter(None, offers), ())


def fold_system(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Move the system message into the first user turn, for a model that has no such role."""
    if len(messages) < 2 or messages[0].role != "system":
        return messages
    system, first, *rest = messages
    return (replace(first, content=f"{system.content}\n\n{first.content}"), *rest)


def estimate_tokens(prompt: Prompt) -> int:
    texts = [prompt] if isinstance(prompt, str) else map(_written_out, prompt)
    return -(-sum(map(len, texts)) // _CHARACTERS_PER_TOKEN)
