"""What servers do with tool calls and on the Responses API, beyond the scripted provider's ways."""

import json
from contextlib import closing

import pytest

from evalkit.models.backends import open_backend, resolve
from evalkit.models.protocol import Failure
from evalkit.models.remote.faults import is_too_long
from tests.models.asking import MemoryStore, requests, target
from tests.provider import Provider, Raw, script


def ask(*faults, backend="openai", **flags):
    with Provider(fault=script(*faults)) as provider:
        chosen = target(backend=backend, base_url=provider.url, **flags)
        with closing(open_backend(chosen, MemoryStore())) as opened:
            (outcome,) = opened.generate(requests())
    return outcome, provider.calls


def stream(*events):
    return Raw(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_calls_that_share_an_index_are_told_apart_and_keep_their_signature(index):
    signature = {"google": {"thought_signature": "signed"}}
    pieces = [
        {"id": "a", "function": {"name": "f", "arguments": '{"x":'}, "extra_content": signature},
        {"function": {"arguments": " 1}"}},
        {"id": "b", "function": {"name": "g", "arguments": {"y": 2}}},
    ]
    deltas = [{"choices": [{"delta": {"tool_calls": [piece | index]}}]} for piece in pieces]
    reply, _ = ask(stream(*deltas, {"choices": [{"delta": {}, "finish_reason": "stop"}]}))
    calls = [(call.id, call.name, call.parsed()) for call in reply.tool_use.calls]
    assert calls == [("a", "f", {"x": 1}), ("b", "g", {"y": 2})]
    assert json.loads(reply.tool_use.echo)[0]["tool_calls"][0]["extra_content"] == signature


@pytest.mark.parametrize("same", [{}, {"index": 0, "id": ""}])
def test_calls_without_ids_are_told_apart_though_each_piece_has_the_name(same):
    written = ['{"x":', " 1}", '{"x": 2}', '{"x": 3}']
    pieces = [same | {"function": {"name": "f", "arguments": each}} for each in written]
    deltas = [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces]
    reply, _ = ask(stream(*deltas, {"choices": [{"delta": {}, "finish_reason": "stop"}]}))
    assert [call.parsed() for call in reply.tool_use.calls] == [{"x": 1}, {"x": 2}, {"x": 3}]
    assert len({call.id for call in reply.tool_use.calls}) == 3


FAILED = {"status": "failed", "output": [], "error": {"code": "server_error", "message": "Oh."}}


@pytest.mark.parametrize(
    "fault",
    [
        *("cut", "drop", "null", "garbage"),
        stream({"type": "response.failed", "response": FAILED}),
        stream({"type": "error", "code": "server_error", "message": "Oh."}),
    ],
)
def test_a_broken_response_is_no_reply(fault):
    outcome, _ = ask(fault, backend="openai-responses", max_retries=0)
    assert isinstance(outcome, Failure)


def test_a_response_has_its_text_and_usage_and_the_request_its_effort():
    reply, (call,) = ask(backend="openai-responses", reasoning_effort="low")
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens) == ("task 0 #0", 2, 3)
    assert call.body["reasoning"] == {"effort": "low"}


def test_a_completed_response_that_used_every_token_was_cut():
    reply, _ = ask(backend="openai-responses", max_tokens=3)
    assert reply.finish == "length"


@pytest.mark.parametrize(
    ("flags", "backend"),
    [
        ({}, "openai-responses"),
        ({"backend": "openai"}, "openai"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "openai"),
    ],
)
def test_openais_own_server_is_asked_for_tools_through_responses(flags, backend):
    plain = target("gpt-6-luna", **flags)  # nothing is opened or sent
    assert plain.backend == "openai"
    assert resolve(plain.settings, calls_tools=True).backend == backend


def test_only_a_prompt_that_outgrows_the_context_is_too_long():
    assert is_too_long("HTTP 400: prompt is too long: 9000 tokens > 8000 maximum")
    assert is_too_long("the prompt has 90 tokens, and the context (--max_model_len) holds 80")
    assert not is_too_long("HTTP 429: Too many tokens, please wait")
    assert not is_too_long("HTTP 400: the prompt was flagged")
