"""One live request, followed through its retries on a thread of its own."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from evalkit.models.protocol import Reply, Request
from evalkit.models.remote.account import Account
from evalkit.models.remote.api import Choice, Completion, Json
from evalkit.models.remote.faults import Fault, Rejected, Transient
from evalkit.models.remote.retries import Abandoned, pause
from evalkit.models.remote.streams import events

# An empty reply may be a provider's hiccup. One that keeps coming is the model's answer.
_EMPTY_REPLIES_DOUBTED = 2


@dataclass(frozen=True)
class Signals:
    send_no_more: threading.Event = field(default_factory=threading.Event)
    hang_up: threading.Event = field(default_factory=threading.Event)


class Exchange:
    def __init__(self, account: Account, request: Request, signals: Signals) -> None:
        self._account = account
        self._request = request
        self._signals = signals
        self._input_tokens = self._output_tokens = 0  # of all attempts: a null reply is billed too
        self._doubts = min(_EMPTY_REPLIES_DOUBTED, account.target.settings.transport.max_retries)

    def replies(self) -> list[Reply]:
        """Replies for the first samples of the request: at least one, perhaps not all."""
        account = self._account
        choices = account.retries.call(self._attempt, self._signals.send_no_more)
        account.terms.accepted()
        return account.replies(self._request, choices, (self._input_tokens, self._output_tokens))

    def _attempt(self) -> list[Choice]:
        terms = self._account.terms
        while True:
            draft = terms.draft(self._request)
            try:
                completion = self._metered(draft.body)
            except Rejected as rejection:
                if terms.concede(rejection, draft):
                    continue
                raise
            choices = completion.usable()
            is_chat = not isinstance(self._request.prompt, str)
            if is_chat and self._doubts and set(choices) == {Choice("", "", "stop")}:
                self._doubts -= 1
                raise Transient("the reply was empty")
            if "n" in draft.body and len(completion.choices) == 1:
                terms.stop_sharing()
            return choices

    def _metered(self, body: Json) -> Completion:
        account = self._account
        booked = sum(account.worst_case(self._request))
        pause(account.token_pace.book(booked), self._signals.send_no_more)
        pause(account.request_pace.book(1), self._signals.send_no_more)
        completion = self._send(body)
        input_tokens, output_tokens = account.charge(self._request, completion)
        account.token_pace.refund(booked - input_tokens - output_tokens)
        self._input_tokens += input_tokens
        self._output_tokens += output_tokens
        return completion

    def _send(self, body: Json) -> Completion:
        api = self._account.api
        raw: list[bytes] = []
        entry: Json = {"id": self._request.id, "request": body}
        try:
            with api.post(body) as response:
                entry["status"] = response.status_code
                return api.read(events(self._watched(response.iter_bytes(), raw)))
        except Fault as fault:
            entry.setdefault("status", fault.status)
            entry |= {"error": str(fault), "response": fault.raw}
            raise
        finally:
            if raw:
                entry["response"] = b"".join(raw).decode(errors="replace")
            self._account.record(**entry)

    def _watched(self, chunks: Iterable[bytes], raw: list[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if self._signals.hang_up.is_set():
                raise Abandoned
            if self._account.log:
                raw.append(chunk)
            yield chunk
