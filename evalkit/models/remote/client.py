"""What live requests and batches share: the parameters, the retries, the limits and the log."""

import copy
import json
import logging
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from evalkit.errors import InputError
from evalkit.models.endpoint import Endpoint
from evalkit.models.host import Host
from evalkit.models.protocol import (
    BatchStore,
    Failure,
    Reply,
    Request,
    Usage,
    add_not_sent,
    estimate_tokens,
    failures,
    not_sent,
)
from evalkit.models.remote.api import Api, Choice, Completion
from evalkit.models.remote.faults import BadKey, Fatal, NotFound, Stopped, Transient
from evalkit.models.remote.limits import Pace
from evalkit.models.remote.params import RequestParams
from evalkit.models.remote.retries import Retries

log = logging.getLogger(__name__)


class ServerClient:
    def __init__(self, host: Host, api: Api) -> None:
        target, transport = host.target, host.target.settings.transport
        assert target.endpoint
        self.target = target
        self.api = api
        self._endpoint = target.endpoint
        self._said: set[Hashable] = set()
        self._lock = threading.Lock()
        self.store = host.store
        self.params = RequestParams(target, api, self.warn_once, not_sent(host.store))
        self.finish_reasons = FinishReasons(target.endpoint, host.store)
        self.retries = Retries(transport.max_retries, self._announce_retry)
        self.budget = host.budget
        self.request_pace = host.request_pace
        self.token_pace = Pace(transport.tokens_per_minute)
        self.log = transport.log_requests and RequestLog(
            transport.log_requests, self._endpoint.redact
        )
        target.cost(0, 0)  # the prices load now, not while replies wait

    def at_live_prices(self) -> Self:
        """The same parameters, budget and log, for a request outside the run's batches."""
        settings = self.target.settings
        transport = settings.transport.model_copy(update={"batch": False})
        live = copy.copy(self)
        live.target = replace(
            self.target, settings=settings.model_copy(update={"transport": transport})
        )
        return live

    def save_notes(self) -> None:
        """Call it on the caller's thread, before yielding the replies that the notes concern."""
        add_not_sent(self.store, self.params.not_sent)
        self.finish_reasons.save()

    def worst_case(self, request: Request) -> tuple[int, int]:
        """The most tokens that a request should take, in and out."""
        most_output = len(request.samples) * self.target.sampling.max_tokens
        return estimate_tokens(request.prompt), most_output

    def worst_cost(self, request: Request) -> float:
        return self.target.cost(*self.worst_case(request)) or 0

    def stopped(self, request: Request, fault: Stopped) -> Completion:
        """The empty reply that the error stands for. An error has no usage, so it is estimated."""
        written = self.target.sampling.max_tokens if fault.finish == "length" else 0
        return Completion([Choice("", "", fault.finish)], estimate_tokens(request.prompt), written)

    def charge(self, request: Request, completion: Completion) -> tuple[int, int]:
        """Count a completion against the budget, and return its tokens, in and out."""
        input_tokens, output_tokens = completion.input_tokens, completion.output_tokens
        if input_tokens is None or output_tokens is None:
            written = "".join(c.thinking + c.text for c in completion.choices if c)
            input_tokens, output_tokens = estimate_tokens(request.prompt), estimate_tokens(written)
            if written:
                self.warn_once("The server reports no usage, so tokens and cost are estimates.")
        elif output_tokens > self.worst_case(request)[1] + len(request.samples):
            self.warn_once("The server wrote more tokens than --max_tokens allows.")
        self.budget.spend(self.target.cost(input_tokens, output_tokens))
        return input_tokens, output_tokens

    def replies(
        self, request: Request, choices: list[Choice], tokens: tuple[int, int]
    ) -> list[Reply]:
        """Give the choices to the request's first samples, and share its tokens among them."""
        choices = choices[: len(request.samples)]
        if self.target.sampling.thinking == "off" and any(c.thinking.strip() for c in choices):
            raise Fatal("it ignores --thinking off. Try --reasoning_effort or --extra_body.")
        inputs = _shares(tokens[0], [1] * len(choices))
        outputs = _shares(tokens[1], [len(c.text) + len(c.thinking) + 1 for c in choices])
        return [
            Reply(
                c.text,
                thinking=c.thinking,
                finish=c.finish,
                usage=self._usage(read, written),
                request=request.id,
                sample=sample,
                tool_use=c.tool_use,
            )
            for sample, c, read, written in zip(
                request.samples, choices, inputs, outputs, strict=False
            )
        ]

    def failures(self, request: Request, reason: object) -> list[Failure]:
        return failures([request], self._endpoint.redact(str(reason)))

    def input_error(self, fault: Fatal) -> InputError:
        message = f"{self._endpoint} cannot serve {self.target.model}: {str(fault).rstrip('.')}."
        if isinstance(fault, BadKey) and self._endpoint.key_variable:
            message += f" Check the key in {self._endpoint.key_variable}."
        if isinstance(fault, NotFound):
            batch = ", and that it has a batch API" if self.target.settings.transport.batch else ""
            message += f" Check --model and the server's URL{batch}."
        return InputError(self._endpoint.redact(message))

    def record(self, **fields: Any) -> None:
        if self.log:
            self.log.write(endpoint=str(self._endpoint), **fields)

    def warn_once(self, message: str, topic: Hashable = None) -> None:
        with self._lock:
            if (topic or message) in self._said:
                return
            self._said.add(topic or message)
        log.warning("%s", self._endpoint.redact(message))

    def _announce_retry(self, fault: Transient) -> None:
        topic = fault.status or str(fault).partition("(")[0]
        self.warn_once(f"Retrying {self._endpoint}: {fault}", topic)

    def _usage(self, input_tokens: int, output_tokens: int) -> Usage:
        return Usage(input_tokens, output_tokens, self.target.cost(input_tokens, output_tokens))


class FinishReasons:
    """A choice with no finish reason was broken off, unless the server never gives one."""

    def __init__(self, endpoint: Endpoint, store: BatchStore) -> None:
        self._store = store
        self._note = f"finish reasons come from {endpoint}"
        self._was_lacking = False
        self.are_given: bool | None = store.notes.get(self._note)  # None until it is known

    def screen(self, completion: Completion) -> Completion:
        """Learn from the completion, and drop what is known to be broken off."""
        has_reason = {choice.has_reason for choice in completion.choices if choice}
        if False in has_reason:
            self._was_lacking = True
        if True in has_reason:
            self.are_given = True
        return completion.without_unfinished() if self.are_given else completion

    def save(self) -> None:
        """A resumed run may ask only for the replies that break off, and so could not tell."""
        if self.are_given and self._was_lacking and self._note not in self._store.notes:
            self._store.save_note(self._note, True)


class RequestLog:
    """--log_requests. Headers are never written, and a key that a server echoes is hidden."""

    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        self._path = path
        self._redact = redact
        self._lock = threading.Lock()
        self._broken = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
        except OSError as error:
            raise InputError(f"--log_requests: cannot write {path}: {error.strerror}.") from error

    def write(self, **fields: Any) -> None:
        record = {"time": datetime.now(UTC).isoformat(), **self._clean(fields)}
        with self._lock:
            if self._broken:
                return
            try:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(record) + "\n")
            except OSError as error:
                # A debugging aid must not cost a reply that is paid for.
                self._broken = True
                log.warning("--log_requests stops here: %s: %s.", self._path, error.strerror)

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        return self._redact(value) if isinstance(value, str) else value


def _shares(total: int, weights: list[int]) -> list[int]:
    shares = [total * weight // sum(weights) for weight in weights]
    shares[0] += total - sum(shares)
    return shares
