"""A scripted provider on loopback that speaks OpenAI's and Anthropic's protocols.

    with Provider(lambda prompt, sample: "print(1)", fault=flaky(0.3)) as provider:
        ...  # --base_url provider.url, with either back end
    provider.calls  # what it was asked

A reply's `sample` is the true sample number when the run has a --seed below a million. Without a
seed no server can know that number, so it is the count of earlier replies to the same prompt.
"""

import contextlib
import email
import json
import random
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from evalkit.models.target import SEED_STRIDE


@dataclass(frozen=True)
class Say:
    """What the `reply` function returns when text alone is not enough."""

    text: str | None
    thinking: str = ""
    finish: str = "stop"  # or "length", or "refusal"
    calls: tuple = ()  # of tools: each a name, and its arguments as JSON text


@dataclass(frozen=True)
class Raw:
    """A response of the test's own making, which the `fault` hook may return."""

    status: int
    body: object  # bytes are sent as they are, anything else as JSON
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Drip:
    """A Raw's body that comes a piece at a time, until the pieces end or the client leaves."""

    pieces: Iterable[bytes]
    pause: float = 0.02


@dataclass
class Call:
    """A request for replies: live, or one line of a batch."""

    path: str
    headers: dict
    body: dict
    batch: str | None = None
    fault: object = None
    samples: list = field(default_factory=list)  # those that it was given a reply for
    time: float = field(default_factory=time.monotonic)

    @property
    def anthropic(self):
        return self.path.endswith("/messages")

    @property
    def responses(self):
        return self.path.endswith("/responses")

    @property
    def prompt(self):
        """All the prompt's text, the system message first. A tool's result is "[result] ..."."""
        parts = [self.body.get("system"), self.body.get("prompt")]
        parts += map(_text_of, self.body.get("messages") or self.body.get("input") or ())
        return "\n\n".join(filter(None, parts))


def _text_of(part):
    content = part.get("content") or part.get("output") or part.get("text") or ""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_text_of, content)))
    kind = part.get("type") or part["role"]
    return "[result] " * (kind in ("tool", "tool_result", "function_call_output")) + content


def error(status, message, headers=None, **fields):
    body = {"type": "error", "error": {"message": message, **fields}}
    return Raw(status, body, headers or {})


ERRORS = {
    "429": error(429, "Slow down.", {"Retry-After": "0.05"}, type="rate_limit_error"),
    "500": error(500, "Something broke.", type="api_error"),
    "garbage": Raw(200, b"<html>Bad gateway</html>"),
}
# "hang" says nothing, "drop" breaks the connection mid-reply, "cut" ends the stream there
# cleanly, and "null" is a finished reply with no content.
FAULTS = (*ERRORS, "hang", "drop", "cut", "null")


def flaky(rate, faults=FAULTS, seed=0):
    """A `fault` hook that fails this share of calls. With "hang", set a short --openai_timeout."""
    dice = random.Random(seed)
    return lambda call: dice.choice(faults) if dice.random() < rate else None


def script(*faults):
    """A `fault` hook that gives the first calls these faults, in order."""
    remaining = iter(faults)
    return lambda call: next(remaining, None)


class Provider:
    """Every argument is also an attribute, which a test may change while the server runs."""

    def __init__(
        self,
        reply=lambda prompt, sample: f"{prompt} #{sample}",
        *,
        fault=lambda call: None,  # returns None, a name in FAULTS, or a Raw
        delay=0.0,  # seconds before each reply
        key=None,  # if set, any other key gets a 401 that echoes it
        n="honour",  # or "refuse", or "ignore"
        streams=True,  # False answers a streaming request with plain JSON
        batches_end=True,  # False keeps every batch in progress
        queue=None,  # the most lines that OpenAI's uncollected batches may hold together
    ):
        self.reply, self.fault, self.delay, self.key = reply, fault, delay, key
        self.n, self.streams, self.batches_end = n, streams, batches_end
        self.queue = queue
        self.queued = {}  # the lines of each uncollected batch
        self.overflows = []  # the lines of each batch that the queue had no room for
        self.calls = []
        self.batches = {}  # id: [(custom_id, Call, Raw or None if it expired)]
        self.files = {}
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.RLock()
        self.closing = threading.Event()
        self._replies_given = Counter()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, call):
        """Record a call and decide on it: a Raw response, or a Say for each choice."""
        with self.lock:
            self.calls.append(call)
            n = call.body.get("n", 1)
            if n > 1 and self.n == "refuse":
                call.fault = error(400, "'n' must be 1.", type="invalid_request_error")
            else:
                call.fault = self.fault(call)
            if isinstance(call.fault, Raw):
                return call.fault
            if call.fault in ERRORS:
                return ERRORS[call.fault]
            n = n if self.n == "honour" else 1
            if call.fault:
                return [Say(None if call.fault == "null" else "This reply is never finished.")] * n
            seed = call.body.get("seed")
            first = self._replies_given[call.prompt] if seed is None else seed // SEED_STRIDE
            call.samples = list(range(first, first + n))
            self._replies_given[call.prompt] += n
        said = [self.reply(call.prompt, sample) for sample in call.samples]
        return [say if isinstance(say, Say) else Say(say) for say in said]

    def run_batch(self, lines):
        """Answer (custom_id, path, body) lines. One that would hang or be broken off expires."""
        with self.lock:
            batch_id = f"batch_{len(self.batches)}"
            self.batches[batch_id] = results = []
            for custom_id, path, body in lines:
                call = Call(path, {}, body, batch_id)
                answer = self.answer(call)
                if call.fault in ("hang", "drop", "cut", "garbage"):
                    answer = None
                elif not isinstance(answer, Raw):
                    answer = Raw(200, _whole(call, answer))
                results.append((custom_id, call, answer))
            results.reverse()  # providers promise no order
            return batch_id


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # clients do get killed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.provider = self.server.provider
        length = int(self.headers.get("Content-Length", 0))
        self.content = self.rfile.read(length)
        if len(self.content) < length or self.provider.closing.is_set():
            self.close_connection = True
            return
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.provider.key not in (None, key):
            refusal = error(401, f"Incorrect API key provided: {key}", type="authentication_error")
            self.provider.calls.append(Call(self.path, dict(self.headers), {}, fault=refusal))
            return self.send(refusal)
        for pattern, route in _ROUTES.items():
            if match := re.fullmatch(pattern, f"{self.command} {self.path.partition('?')[0]}"):
                with contextlib.suppress(_Unknown):
                    return route(self, *match.groups())
        self.send(error(404, f"Nothing at {self.path}.", type="not_found_error"))

    do_GET = do_POST

    def send(self, raw, content_type="application/json", share=1.0):
        if isinstance(raw.body, Drip):
            return self.drip(raw.body)
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        headers = {"Content-Type": content_type, "Content-Length": len(body), **raw.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: int(len(body) * share)])
        self.close_connection = share < 1

    def drip(self, drip):
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        for piece in drip.pieces:
            self.wfile.write(piece)
            if self.provider.closing.wait(drip.pause):
                return

    def complete(self, path):
        provider = self.provider
        call = Call(path, {k.lower(): v for k, v in self.headers.items()}, json.loads(self.content))
        answer = provider.answer(call)
        if isinstance(answer, Raw):
            return self.send(answer)
        with provider.lock:
            provider.in_flight += 1
            provider.most_in_flight = max(provider.most_in_flight, provider.in_flight)
        provider.closing.wait(None if call.fault == "hang" else provider.delay)
        with provider.lock:
            provider.in_flight -= 1

        if not (call.body.get("stream") and provider.streams):
            broken = call.fault in ("drop", "cut", "hang")
            return self.send(Raw(200, _whole(call, answer)), share=0.5 if broken else 1)
        events = list(_events(call, answer))
        if call.fault in ("cut", "hang"):
            events = events[:3]
        stream = Raw(200, "".join(events).encode())
        self.send(stream, "text/event-stream", share=0.5 if call.fault == "drop" else 1)

    def upload(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + self.content).get_payload()
        content = next(part for part in parts if part.get_filename()).get_payload(decode=True)
        file_id = f"file_{len(self.provider.files)}"
        self.provider.files[file_id] = content
        self.send(Raw(200, {"id": file_id, "object": "file"}))

    def openai_create(self):
        content = self.provider.files[json.loads(self.content)["input_file_id"]]
        lines = list(map(json.loads, content.splitlines()))
        provider = self.provider
        if (
            provider.queue is not None
            and len(lines) + sum(provider.queued.values()) > provider.queue
        ):
            provider.overflows.append(len(lines))
            return self.send(Raw(200, {"id": "overflow", "status": "validating"}))
        batch_id = self.provider.run_batch((x["custom_id"], x["url"], x["body"]) for x in lines)
        provider.queued[batch_id] = len(lines)
        self.send(Raw(200, {"id": batch_id, "status": "validating"}))

    def openai_status(self, batch_id):
        if batch_id == "overflow":
            cause = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
            failed = {"id": batch_id, "status": "failed", "errors": {"data": [cause]}}
            return self.send(Raw(200, failed))
        expired = any(raw is None for _, _, raw in self.batch(batch_id))
        batch = {"id": batch_id, "status": "in_progress"}
        if self.provider.batches_end:
            self.provider.queued.pop(batch_id, None)
            batch["status"] = "expired" if expired else "completed"
            batch |= {f"{kind}_file_id": f"{kind}-{batch_id}" for kind in ("output", "error")}
        self.send(Raw(200, batch))

    def openai_file(self, kind, batch_id):
        self.send_lines(
            {
                "custom_id": custom_id,
                "response": raw and {"status_code": raw.status, "body": raw.body},
                "error": None if raw else {"code": "batch_expired", "message": "It expired."},
            }
            for custom_id, _, raw in self.batch(batch_id)
            if (kind == "output") == bool(raw and raw.status == 200)
        )

    def anthropic_create(self):
        lines = json.loads(self.content)["requests"]
        batch_id = self.provider.run_batch(
            (line["custom_id"], "/v1/messages", line["params"]) for line in lines
        )
        self.send(Raw(200, {"id": batch_id, "processing_status": "in_progress"}))

    def anthropic_status(self, batch_id):
        self.batch(batch_id)
        status = "ended" if self.provider.batches_end else "in_progress"
        self.send(Raw(200, {"id": batch_id, "processing_status": status}))

    def anthropic_results(self, batch_id):
        def result(raw):
            if raw is None:
                return {"type": "expired"}
            if raw.status == 200:
                return {"type": "succeeded", "message": raw.body}
            return {"type": "errored", "error": raw.body}

        self.send_lines({"custom_id": c, "result": result(r)} for c, _, r in self.batch(batch_id))

    def batch(self, batch_id):
        if batch_id not in self.provider.batches:
            raise _Unknown
        return self.provider.batches[batch_id]

    def send_lines(self, lines):
        body = "".join(json.dumps(line) + "\n" for line in lines)
        self.send(Raw(200, body.encode()), "application/binary")


class _Unknown(Exception):
    pass


_ROUTES = {
    r"POST (/v1/(?:chat/completions|completions|messages|responses))": _Handler.complete,
    r"POST /v1/files": _Handler.upload,
    r"POST /v1/batches": _Handler.openai_create,
    r"GET /v1/batches/(\w+)": _Handler.openai_status,
    r"GET /v1/files/(output|error)-(\w+)/content": _Handler.openai_file,
    r"POST /v1/messages/batches": _Handler.anthropic_create,
    r"GET /v1/messages/batches/(\w+)": _Handler.anthropic_status,
    r"GET /v1/messages/batches/(\w+)/results": _Handler.anthropic_results,
}
_OPENAI_FINISH = {"stop": "stop", "length": "length", "refusal": "content_filter"}
_ANTHROPIC_FINISH = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}


def _usage(call, says):
    """A word is a token."""
    read = len(call.prompt.split())
    written = sum(len(f"{say.thinking} {say.text or ''}".split()) for say in says)
    if call.anthropic or call.responses:
        return {"input_tokens": read, "output_tokens": written}
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _blocks(say):
    parts = {"thinking": say.thinking or None, "text": say.text}
    blocks = [{"type": kind, kind: text} for kind, text in parts.items() if text is not None]
    if say.thinking and say.calls:
        blocks[:1] = [
            blocks[0] | {"signature": "signed"},
            {"type": "redacted_thinking", "data": "x"},
        ]
    return blocks + [
        {"type": "tool_use", "id": f"id{number}", "name": name, "input": arguments}
        for number, (name, arguments) in enumerate(say.calls)
    ]


def _stop_reason(say):
    return "tool_use" if say.calls and say.finish == "stop" else _ANTHROPIC_FINISH[say.finish]


def _finish_reason(say):
    return "tool_calls" if say.calls and say.finish == "stop" else _OPENAI_FINISH[say.finish]


def _tool_calls(say):
    return [
        {"id": f"id{number}", "type": "function", "function": {"name": name, "arguments": written}}
        for number, (name, written) in enumerate(say.calls)
    ]


def _response(call, say):
    output = []
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        output += [
            {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": "signed"}
        ]
    if say.text is not None:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        message = {"type": "message", "id": "msg", "role": "assistant", "status": "completed"}
        output += [message | {"content": content}]
    output += [
        {"type": "function_call", "call_id": c["id"], **c["function"]} for c in _tool_calls(say)
    ]
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(say.finish)
    return {
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": output,
        "usage": _usage(call, [say]),
    }


def _whole(call, says):
    usage = _usage(call, says)
    if call.responses:
        return _response(call, says[0])
    if call.anthropic:
        content, reason = _blocks(says[0]), _stop_reason(says[0])
        for block in content:
            block |= {"input": json.loads(block["input"])} if "input" in block else {}
        return {"type": "message", "content": content, "stop_reason": reason, "usage": usage}
    choices = [
        {"index": index, "finish_reason": _finish_reason(say)}
        | _openai_part(call, "message", say.text, say.thinking, _tool_calls(say))
        for index, say in enumerate(says)
    ]
    return {"choices": choices, "usage": usage}


def _openai_part(call, key, text, thinking=None, calls=()):
    if "prompt" in call.body:
        return {"text": text}
    return {
        key: {"content": text, "reasoning_content": thinking or None, "tool_calls": calls or None}
    }


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text is not None else [None, None]


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _events(call, says):
    if call.responses:
        return _responses_events(_response(call, says[0]))
    return (_anthropic_events if call.anthropic else _openai_events)(call, says)


def _responses_events(response):
    begun = {"status": "in_progress", "error": None, "output": [], "usage": None}
    for kind in ("created", "in_progress"):
        yield _event({"type": f"response.{kind}", "response": begun})
    for item in response["output"]:
        yield _event({"type": "response.output_item.added", "item": {"type": item["type"]}})
        yield _event({"type": "response.output_item.done", "item": item})
    yield _event({"type": f"response.{response['status']}", "response": response})


def _call_pieces(say, step):
    """The id and the name come first, and then the arguments in halves."""
    for index, whole in enumerate(_tool_calls(say)):
        if step == 0:
            yield whole | {"index": index, "function": whole["function"] | {"arguments": ""}}
        elif step < 3:
            half = _halves(whole["function"]["arguments"])[step - 1]
            yield {"index": index, "function": {"arguments": half}}


def _openai_events(call, says):
    """The choices take turns, as they do in a real stream."""
    for step in range(4):
        for index, say in enumerate(says):
            text = [None, *_halves(say.text), None][step]
            thinking, calls = say.thinking if step == 0 else None, list(_call_pieces(say, step))
            part = _openai_part(call, "delta", text, thinking, calls)
            finish = _finish_reason(say) if step == 3 else None
            yield _event({"choices": [{"index": index, "finish_reason": finish, **part}]})
    if call.body.get("stream_options", {}).get("include_usage"):
        yield _event({"choices": [], "usage": _usage(call, says)})
    yield "data: [DONE]\n\n"


def _anthropic_events(call, says):
    usage = _usage(call, says)
    start = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield _event({"type": "message_start", "message": start})
    for index, block in enumerate(_blocks(says[0])):
        streamed = [name for name in ("text", "thinking", "signature", "input") if name in block]
        empty = block | {name: {} if name == "input" else "" for name in streamed}
        yield _event({"type": "content_block_start", "index": index, "content_block": empty})
        for name in streamed:
            for piece in [block[name]] if name == "signature" else _halves(block[name]):
                delta = {"type": f"{name}_delta", name: piece}
                if name == "input":
                    delta = {"type": "input_json_delta", "partial_json": piece}
                yield _event({"type": "content_block_delta", "index": index, "delta": delta})
        yield _event({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": _stop_reason(says[0])}
    written = {"output_tokens": usage["output_tokens"]}
    yield _event({"type": "message_delta", "delta": delta, "usage": written})
    yield _event({"type": "message_stop"})
