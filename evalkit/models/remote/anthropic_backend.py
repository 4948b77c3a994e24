"""Anthropic's Messages and Message Batches APIs."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import anthropic
import httpx2

from evalkit.models.protocol import Finish, Message, Prompt, ToolMessage, tools_of
from evalkit.models.remote.api import (
    Api,
    BatchResults,
    Choice,
    Completion,
    Field,
    Json,
    client_options,
)
from evalkit.models.remote.backend import RemoteBackend
from evalkit.models.remote.faults import Fault, OutputBlocked, as_faults, classify
from evalkit.models.remote.streams import joined, json_lines
from evalkit.models.target import Target
from evalkit.models.tool_calling import FunctionCall, ToolUse

_FINISHES: dict[str | None, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_STREAMED = ("text", "thinking", "signature")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicApi(Api):
    sdk = anthropic
    _client: anthropic.Anthropic
    takes_n = False
    batch_lines = 100_000
    batch_bytes = 240_000_000

    def __init__(self, target: Target) -> None:
        options = client_options(target, anthropic)
        # This SDK adds the version to each path, and users bring URLs that end in it.
        options["base_url"] = options["base_url"].rstrip("/").removesuffix("/v1")
        super().__init__(target, anthropic.Anthropic(**options), "/v1/messages")

    def fields(self) -> dict[str, Field]:
        sampling = self._sampling
        effort = sampling.reasoning_effort
        return {
            "temperature": Field(sampling.temperature, "temperature"),
            "top_p": Field(sampling.top_p, "top_p"),
            "stop_sequences": Field(list(sampling.stop or ()), "stop"),
            "thinking": self._thinking(),
            "output_config": Field(effort and {"effort": effort}, "reasoning_effort"),
            "max_tokens": Field(sampling.max_tokens, "max_tokens"),
            "stream": Field(True),
        }

    def _thinking(self) -> Field:
        if budget := self._sampling.thinking_budget:
            return Field({"type": "enabled", "budget_tokens": budget}, "thinking_budget")
        # Newer models keep their thinking to themselves unless asked to display it.
        modes = {"on": {"type": "adaptive", "display": "summarized"}, "off": {"type": "disabled"}}
        return Field(self._sampling.thinking and modes[self._sampling.thinking], "thinking")

    def prompt_fields(self, prompt: Prompt) -> Json:
        assert not isinstance(prompt, str)
        fields: Json = {"messages": [_message(m) for m in prompt if m.role != "system"]}
        if system := "\n\n".join(m.content for m in prompt if m.role == "system"):
            fields["system"] = system
        if tools := tools_of(prompt):
            fields["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in tools
            ]
        return fields

    def read(self, events: Iterable[Json]) -> Completion:
        text: list[str] = []
        thinking: list[str] = []
        blocks = _Blocks()
        usage: Json = {}
        reason = None
        with as_faults(anthropic):
            for event in events:
                if event.get("error"):
                    if not isinstance(fault := classify(event), OutputBlocked):
                        raise fault
                    reason = "refusal"
                    break
                # A whole message, the start of one and a delta all use the same keys.
                message = event.get("message", event)
                delta = event.get("delta") or event.get("content_block") or {}
                for block in (delta, *(message.get("content") or ())):
                    if block.get("text") is not None:
                        text.append(block["text"])
                    thinking.append(block.get("thinking") or "")
                blocks.add(event)
                reason = delta.get("stop_reason") or message.get("stop_reason") or reason
                usage |= {k: v for k, v in (message.get("usage") or {}).items() if v is not None}

            choice = _choice(joined(text) if text else None, joined(thinking), reason, blocks)
            if "output_tokens" not in usage:
                return Completion([choice], None, None)
            input_tokens = sum(int(usage.get(count, 0)) for count in _INPUT_COUNTS)
            return Completion([choice], input_tokens, int(usage["output_tokens"]))

    def submit_batch(self, bodies: dict[str, Json]) -> str:
        lines: Any = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        with as_faults(anthropic):
            return self._client.messages.batches.create(requests=lines).id

    def batch_results(self, batch_id: str) -> BatchResults | None:
        with as_faults(anthropic):
            if self._client.messages.batches.retrieve(batch_id).processing_status != "ended":
                return None
            # Not the batch's results_url: behind a proxy, that would send the key to another host.
            path = f"/v1/messages/batches/{batch_id}/results"
            lines = json_lines(self._client.get(path, cast_to=httpx2.Response).content)
            results = {line["custom_id"]: _line_result(line["result"]) for line in lines}
            return BatchResults(results, "ended")


class AnthropicBackend(RemoteBackend):
    api = AnthropicApi


def _message(message: Message) -> Json:
    content: str | list[Json] = message.content
    if isinstance(message, ToolMessage) and message.tool_use:
        content = json.loads(message.tool_use.echo)
    elif isinstance(message, ToolMessage) and message.results:
        content = [
            {
                "type": "tool_result",
                "tool_use_id": r.call_id,
                "content": r.text,
                "is_error": r.is_error,
            }
            for r in message.results
        ]
    return {"role": message.role, "content": content}


class _Blocks:
    """The content of one message. With calls, it must go back unchanged and in its order."""

    def __init__(self) -> None:
        self._starts: dict[int | None, Json] = {}
        self._pieces: defaultdict[tuple[int | None, str], list[str]] = defaultdict(list)

    def add(self, event: Json) -> None:
        self._starts.update(enumerate(event.get("message", event).get("content") or ()))
        if block := event.get("content_block"):
            self._starts[event.get("index")] = block
        for name in (*_STREAMED, "partial_json"):
            if piece := (event.get("delta") or {}).get(name):
                self._pieces[event.get("index"), name].append(piece)

    def tool_use(self) -> ToolUse | None:
        calls, echo = [], []
        for index, start in self._starts.items():
            block = {name: value for name, value in start.items() if value is not None}
            for name in _STREAMED:
                if pieces := self._pieces[index, name]:
                    block[name] = joined([block.get(name, ""), *pieces])
            if block.get("type") == "tool_use":
                streamed = joined(self._pieces[index, "partial_json"])
                written = streamed or json.dumps(block.get("input", {}))
                calls.append(FunctionCall(block["id"], block["name"], written))
                block["input"] = calls[-1].parsed() or {}
            if block.get("type") != "text" or block.get("text", "").strip():  # else it is refused
                echo.append(block)
        return ToolUse(tuple(calls), json.dumps(echo)) if calls else None


def _choice(text: str | None, thinking: str, reason: str | None, blocks: _Blocks) -> Choice | None:
    if reason not in _FINISHES:
        return None
    use = blocks.tool_use() if _FINISHES[reason] == "stop" else None
    if reason == "end_turn" and text is None and not (thinking or use):
        return None
    return Choice(text or "", thinking, _FINISHES[reason], tool_use=use)


def _line_result(result: Json) -> Json | Fault:
    if result["type"] == "errored":
        return classify(result["error"])
    if result["type"] != "succeeded":
        return Fault(f"the batch did not run this sample: {result['type']}")
    message: Json = result["message"]
    return message
