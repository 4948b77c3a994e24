"""OpenAI's Responses API. Its newer models can reason and call tools together only here."""

import json
from collections.abc import Iterable
from dataclasses import asdict

import openai

from evalkit.models.protocol import Finish, Prompt, tools_of
from evalkit.models.remote.api import Choice, Completion, Field, Json
from evalkit.models.remote.backend import RemoteBackend
from evalkit.models.remote.faults import as_faults, classify
from evalkit.models.remote.openai_backend import OpenAIApi, as_sent
from evalkit.models.remote.streams import joined
from evalkit.models.target import Target
from evalkit.models.tool_calling import FunctionCall, FunctionResult, ToolUse

# By the status of a response, or by the reason why it is incomplete.
_FINISHES: dict[str | None, Finish] = {
    "completed": "stop",
    "max_output_tokens": "length",
    "max_messages": "length",
    "reasoning_deadline_exceeded": "length",
    "content_filter": "refusal",
}


class ResponsesApi(OpenAIApi):
    """Nothing is stored at the provider, so each request has the whole conversation."""

    takes_n = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._path = "/responses"

    def fields(self) -> dict[str, Field]:
        sampling = self._sampling
        effort = sampling.reasoning_effort
        return {
            "temperature": Field(sampling.temperature, "temperature"),
            "top_p": Field(sampling.top_p, "top_p"),
            "max_output_tokens": Field(sampling.max_tokens, "max_tokens"),
            "reasoning": Field(effort and {"effort": effort}, "reasoning_effort"),
            "stream": Field(True),
        }

    def prompt_fields(self, prompt: Prompt) -> Json:
        assert not isinstance(prompt, str)
        fields: Json = {"input": as_sent(prompt, _call_output), "store": False}
        if tools := tools_of(prompt):
            # Strict mode, the default here, would make every optional argument a required one.
            fields["tools"] = [{"type": "function", **asdict(t), "strict": False} for t in tools]
        return fields

    def read(self, events: Iterable[Json]) -> Completion:
        response: Json = {}
        streamed: list[Json] = []
        with as_faults(openai):
            for event in events:
                if event.get("type") == "response.output_item.done":
                    streamed.append(event["item"])
                response = event if "output" in event else event.get("response", response)
                if event.get("type") == "error" or event.get("error"):
                    raise classify(event)
                if response.get("error"):
                    raise classify(response)
            reason = (response.get("incomplete_details") or {}).get("reason")
            finish = _FINISHES.get(reason or response.get("status"))
            usage = response.get("usage") or {}
            if finish == "stop" and (usage.get("output_tokens") or 0) >= self._sampling.max_tokens:
                finish = "length"  # llama.cpp calls a reply that it cut "completed"
            choice = _choice(streamed or response["output"], finish) if finish else None
            return Completion([choice], usage.get("input_tokens"), usage.get("output_tokens"))


class ResponsesBackend(RemoteBackend):
    api = ResponsesApi


def _call_output(result: FunctionResult) -> Json:
    return {"type": "function_call_output", "call_id": result.call_id, "output": result.text}


def _choice(output: list[Json], finish: Finish) -> Choice | None:
    text, thinking, calls, echo = [], [], [], []
    for item in output:
        if item["type"] == "function_call":
            calls.append(FunctionCall(item["call_id"], item["name"], item["arguments"]))
            item["arguments"] = calls[-1].valid_arguments
        elif item["type"] == "reasoning":
            thinking += [part["text"] for part in item.get("content") or item.get("summary") or ()]
        elif item["type"] == "message":
            text.append(joined([p.get("text") or p.get("refusal") or "" for p in item["content"]]))
            if any(part["type"] == "refusal" for part in item["content"]):
                finish = "refusal"
        echo.append({name: value for name, value in item.items() if value is not None})
    if finish == "stop" and not output:
        return None
    use = ToolUse(tuple(calls), json.dumps(echo)) if calls and finish == "stop" else None
    return Choice("\n\n".join(text), joined(["\n\n".join(thinking)]), finish, tool_use=use)
