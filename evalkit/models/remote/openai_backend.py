"""OpenAI's chat, completions and batch APIs, and the many servers that imitate them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import openai

from evalkit.models.protocol import Message, Prompt, ToolMessage, tools_of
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
from evalkit.models.remote.faults import Fault, Stopped, TooLarge, as_faults, classify
from evalkit.models.remote.streams import DONE, joined, json_lines
from evalkit.models.target import Target
from evalkit.models.tool_calling import FunctionCall, FunctionResult, ToolUse

_CUT = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
# Gemini writes "content_filter: RECITATION", and gateways pass on a maker's own word.
_REFUSED = (
    "content_filter",
    "refusal",
    "recitation",
    "safety",
    "blocklist",
    "prohibited_content",
    "spii",
)
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_BATCH_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAIApi(Api):
    sdk = openai
    _client: openai.OpenAI
    takes_n = True
    batch_lines = 50_000
    batch_bytes = 190_000_000

    def __init__(self, target: Target) -> None:
        endpoint = target.endpoint
        assert endpoint
        is_chat = target.style == "chat"
        # Other servers may silently ignore the newer name, and so write without a cap.
        at_openai = endpoint.official and endpoint.provider.name == "openai"
        self._cap = "max_completion_tokens" if at_openai and is_chat else "max_tokens"
        path = "/chat/completions" if is_chat else "/completions"
        super().__init__(target, openai.OpenAI(**client_options(target, openai)), path)

    def fields(self) -> dict[str, Field]:
        sampling = self._sampling
        template = Field(sampling.chat_template_kwargs, "chat_template_kwargs")
        if sampling.thinking:
            template = Field(
                {"enable_thinking": sampling.thinking == "on", **template.value}, "thinking"
            )
        return {
            "temperature": Field(sampling.temperature, "temperature"),
            "top_p": Field(sampling.top_p, "top_p"),
            self._cap: Field(sampling.max_tokens, "max_tokens"),
            "stop": Field(list(sampling.stop or ()), "stop"),
            "seed": Field(sampling.seed, "seed"),
            "reasoning_effort": Field(sampling.reasoning_effort, "reasoning_effort"),
            "chat_template_kwargs": template,
            "stream": Field(True),
            "stream_options": Field({"include_usage": True}),
        }

    def prompt_fields(self, prompt: Prompt) -> Json:
        if isinstance(prompt, str):
            return {"prompt": prompt}
        fields: Json = {"messages": as_sent(prompt, _tool_message)}
        if tools := tools_of(prompt):
            fields["tools"] = [{"type": "function", "function": asdict(tool)} for tool in tools]
        return fields

    def read(self, events: Iterable[Json]) -> Completion:
        pieces: defaultdict[int, _Pieces] = defaultdict(_Pieces)
        usages: list[Json] = []
        done = False
        with as_faults(openai):
            for event in events:
                if event.get("error"):
                    fault = classify(event)
                    if not isinstance(fault, Stopped) or len(pieces) != 1:
                        raise fault
                    next(iter(pieces.values())).finish = fault.finish
                    break
                done = done or event is DONE
                if usage := event.get("usage"):
                    usages.append(usage)
                for position, choice in enumerate(event.get("choices") or ()):
                    whole = "message" in choice  # some servers number every whole choice 0
                    pieces[position if whole else choice.get("index", position)].add(choice)
            choices = [pieces[index].choice(done) for index in sorted(pieces)]
            # llama.cpp reports on each choice apart. Elsewhere the last report covers them all.
            return Completion(
                choices, *_tokens(usages if len(usages) == len(choices) else usages[-1:])
            )

    def submit_batch(self, bodies: dict[str, Json]) -> str:
        url: Any = f"/v1{self._path}"
        lines = "".join(
            json.dumps({"custom_id": name, "method": "POST", "url": url, "body": body}) + "\n"
            for name, body in bodies.items()
        )
        with as_faults(openai):
            file = self._client.files.create(file=("batch.jsonl", lines.encode()), purpose="batch")
            return self._client.batches.create(
                input_file_id=file.id, endpoint=url, completion_window="24h"
            ).id

    def batch_results(self, batch_id: str) -> BatchResults | None:
        with as_faults(openai):
            batch = self._client.batches.retrieve(batch_id)
            if batch.status not in _BATCH_ENDED:
                return None
            errors = (batch.errors and batch.errors.data) or []
            for error in errors:
                if batch.status == "failed" and error.code == "token_limit_exceeded":
                    raise TooLarge(error.message or error.code)
            # A batch that expired or was cancelled still has, and bills, the lines it finished.
            results = {
                line["custom_id"]: _line_result(line)
                for file_id in (batch.error_file_id, batch.output_file_id)
                if file_id
                for line in json_lines(self._client.files.content(file_id).content)
            }
            cause = f" ({errors[0].message})" if errors else ""
            return BatchResults(results, batch.status + cause)


class OpenAIBackend(RemoteBackend):
    api = OpenAIApi


def as_sent(messages: Sequence[Message], of_result: Callable[[FunctionResult], Json]) -> list[Json]:
    """OpenAI's two APIs differ only in the form of a tool's result."""
    sent: list[Json] = []
    for message in messages:
        if isinstance(message, ToolMessage) and message.tool_use:
            sent += json.loads(message.tool_use.echo)
        elif isinstance(message, ToolMessage) and message.results:
            sent += map(of_result, message.results)
        else:
            sent.append({"role": message.role, "content": message.content})
    return sent


def _tool_message(result: FunctionResult) -> Json:
    return {"role": "tool", "tool_call_id": result.call_id, "content": result.text}


@dataclass
class _CallPieces:
    """One tool call, as it arrives."""

    index: int | None
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)

    def is_continued_by(self, piece: Json) -> bool:
        """Some servers give all calls one index, or none, and perhaps no id either."""
        function = piece.get("function") or {}
        if function.get("name") and function.get("arguments") and not piece.get("id"):
            so_far = FunctionCall("", self.name, joined(self.arguments))
            if so_far.arguments and so_far.parsed() is not None:
                return False
        return piece.get("index") == self.index and piece.get("id") in (None, "", self.id)

    def add(self, piece: Json) -> None:
        function = piece.get("function") or {}
        self.name = self.name or function.get("name") or ""
        if (written := function.get("arguments")) is not None:
            self.arguments.append(written if isinstance(written, str) else json.dumps(written))
        if signature := piece.get("extra_content"):  # Gemini's, of its thinking
            self.extra = {"extra_content": signature}


@dataclass
class _Pieces:
    """One choice, as it arrives."""

    text: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    refusal: list[str] = field(default_factory=list)
    calls: list[_CallPieces] = field(default_factory=list)
    thinking_field: str = "reasoning_content"
    thinking_details: list[Json] = field(default_factory=list)  # OpenRouter's signed thinking
    finish: str | None = None

    def add(self, choice: Json) -> None:
        if reason := choice.get("finish_reason"):
            self.finish = reason.partition(":")[0].lower()
        part = choice.get("delta") or choice.get("message") or {"content": choice.get("text")}
        if thinking := part.get("reasoning_content") or part.get("reasoning"):
            self.thinking.append(thinking)
            self.thinking_field = (
                "reasoning_content" if part.get("reasoning_content") else "reasoning"
            )
        self.thinking_details += part.get("reasoning_details") or ()
        for piece in part.get("tool_calls") or ():
            begun = [call for call in self.calls if call.is_continued_by(piece)]
            if "message" in choice or not begun:
                self.calls += (begun := [_CallPieces(piece.get("index"), piece.get("id"))])
            begun[-1].add(piece)
        if refusal := part.get("refusal"):
            self.refusal.append(refusal)
        content = part.get("content")
        if isinstance(content, list):  # Mistral's reasoning models send typed parts
            for item in content:
                self.text.append(item.get("text", ""))
                self.thinking.extend(thought["text"] for thought in item.get("thinking", ()))
        elif content or (content == "" and "role" not in choice.get("delta", ())):
            # A stream opens with a role and an empty text even when the reply is null.
            self.text.append(content)

    def choice(self, done: bool) -> Choice | None:
        text, thinking = joined(self.text), joined(self.thinking)
        if self.finish in _BROKEN_OFF or not (self.finish or done):
            return None
        if self.refusal or self.finish in _REFUSED:
            return Choice(text or joined(self.refusal), thinking, "refusal")
        if self.finish in _CUT:
            return Choice(text, thinking, "length")
        if text or self.calls or (self.finish and (thinking or self.text)):
            use = self._tool_use(text, thinking) if self.calls else None
            return Choice(text, thinking, "stop", has_reason=bool(self.finish), tool_use=use)
        return None

    def _tool_use(self, text: str, thinking: str) -> ToolUse:
        calls, sent = [], []
        for number, each in enumerate(self.calls):
            call = FunctionCall(each.id or f"call_{number}", each.name, joined(each.arguments))
            function = {"name": call.name, "arguments": call.valid_arguments}
            calls.append(call)
            sent.append({"id": call.id, "type": "function", "function": function, **each.extra})
        thought = {self.thinking_field: thinking, "reasoning_details": self.thinking_details}
        message = {"role": "assistant", "content": text or None, "tool_calls": sent}
        return ToolUse(
            tuple(calls), json.dumps([message | {k: v for k, v in thought.items() if v}])
        )


def _tokens(usages: list[Json]) -> tuple[int | None, int | None]:
    counts = [usage.get(key) for usage in usages for key in ("prompt_tokens", "completion_tokens")]
    if not counts or None in counts:
        return None, None
    read = int(usages[0]["prompt_tokens"])
    # Some providers bill reasoning as output, but count it only in the total.
    written = sum(
        max(int(usage["completion_tokens"]), int(usage.get("total_tokens") or 0) - read)
        for usage in usages
    )
    return read, written


def _line_result(line: Json) -> Json | Fault:
    response = line.get("response")
    if not response:
        return Fault(f"the batch did not run this sample: {line['error']['message']}")
    if response["status_code"] != 200:
        return classify(response["body"], response["status_code"])
    body: Json = response["body"]
    return body
