"""--tool_calling native: the real command line and SDKs, against a scripted server."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.benchmarks.reasoning.tasks import generate
from evalkit.models.tool_calling import FunctionCall
from tests.benchmarks.reasoning.scripted import Model, right
from tests.command import evalkit, refusal
from tests.provider import Provider, Say, error
from tests.rows import write_jsonl

BACKENDS = ("openai", "openai-responses", "anthropic")
TOOL_TASKS = ("--seed", 3, "--count", 5, "--sources", "tool_use_scenario")
CALCULATOR = {"name": "calculator", "parameters": {"expression": "what to work out"}}
SUM = ("calculator", '{"expression": "6*7"}')


def run(provider, *flags, backend="openai", mode="native", **options):
    command = ("run", "--scenario", "reasoning", "--model", "toy", "--base_url", provider.url)
    flags = ("--backend", backend, "--tool_calling", mode, "--json", *flags)
    return evalkit(*command, *flags, **options)


def rows(result):
    return json.loads(Path(result["files"]["eval_all"]).read_text())


def one_task(tool=CALCULATOR):
    task = {"id": "t", "prompt": "What is 6*7?", "reference_answer": 42, "available_tools": [tool]}
    write_jsonl(Path("tasks.jsonl"), [task])
    return "--dataset", "tasks.jsonl"


def solver():
    """It makes a task's expected calls, one in each reply."""
    model = Model(generate(3, 5, sources=["tool_use_scenario"]), rounds=0, forms=False)

    def reply(prompt, sample):
        task, done = model.task_in(prompt), prompt.count("[result]")
        for call in task.expected_tool_calls[done:]:
            return Say(None, calls=((call.name, json.dumps(call.arguments)),))
        return f"Answer: {right(task)}"

    return reply


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("delivery", ["stream", "whole", "batch"])
def test_every_call_gets_its_result_and_the_thinking_goes_back(backend, delivery):
    # Only in a stream can Anthropic's arguments be broken JSON.
    broken = "[1]" if backend == "anthropic" and delivery != "stream" else '{"expression": '
    calls = (SUM, ("calculator", broken), ("abacus", "{}"))

    def reply(prompt, sample):
        if "[result]" in prompt:
            return "Answer: 42"
        return Say("Let me see. Answer: 41", thinking="Hm.", calls=calls)

    with Provider(reply, streams=delivery == "stream") as provider:
        result = run(provider, *one_task(), *["--batch"] * (delivery == "batch"), backend=backend)
    (row,) = rows(result.json)
    assert row["graded_list"] == [True]
    assert [(call["name"], call["error"]) for call in row["call_list"][0]] == [
        ("calculator", False),
        (None, True),
        ("abacus", True),
    ]
    first, second = provider.calls
    assert bool(second.batch) == (delivery == "batch")
    assert "calculator" not in first.prompt
    assert first.body["tools"] == second.body["tools"]
    texts = [call["result"] for call in row["call_list"][0]]
    assert texts[0] == "42"
    {"openai": check_chat, "openai-responses": check_responses, "anthropic": check_messages}[
        backend
    ](second.body, texts)


SCHEMA = {
    "type": "object",
    "properties": {"expression": {"description": "what to work out"}},
    "required": [],
}
FUNCTION = {"name": "calculator", "description": "", "parameters": SCHEMA}
SENT_BACK = [SUM, ("calculator", "{}"), ("abacus", "{}")]


def check_chat(body, texts):
    assert body["tools"] == [{"type": "function", "function": FUNCTION}]
    _, _, said, *results = body["messages"]
    assert said == {
        "role": "assistant",
        "content": "Let me see. Answer: 41",
        "reasoning_content": "Hm.",
        "tool_calls": [
            {"id": f"id{n}", "type": "function", "function": {"name": name, "arguments": written}}
            for n, (name, written) in enumerate(SENT_BACK)
        ],
    }
    assert results == [
        {"role": "tool", "tool_call_id": f"id{n}", "content": text} for n, text in enumerate(texts)
    ]


def check_responses(body, texts):
    assert body["tools"] == [{"type": "function", "strict": False, **FUNCTION}]
    assert (body["store"], body["max_output_tokens"]) == (False, 4096)
    _, _, thought, said, *rest = body["input"]
    assert (thought["encrypted_content"], said["id"]) == ("signed", "msg")
    assert [(call["name"], call["arguments"]) for call in rest[:3]] == SENT_BACK
    assert rest[3:] == [
        {"type": "function_call_output", "call_id": f"id{n}", "output": text}
        for n, text in enumerate(texts)
    ]


def check_messages(body, texts):
    assert body["tools"] == [{"name": "calculator", "description": "", "input_schema": SCHEMA}]
    _, said, results = body["messages"]
    assert said["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": "signed"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "Let me see. Answer: 41"},
        *(
            {"type": "tool_use", "id": f"id{n}", "name": name, "input": json.loads(written)}
            for n, (name, written) in enumerate(SENT_BACK)
        ),
    ]
    assert results["content"] == [
        {"type": "tool_result", "tool_use_id": f"id{n}", "content": text, "is_error": n > 0}
        for n, text in enumerate(texts)
    ]


@pytest.mark.slow
def test_a_stopped_run_resumes_and_grade_and_the_cache_give_the_same_rows():
    def down(call):
        return error(500, "Down.") if "[result]" in call.prompt else None

    flags = (*TOOL_TASKS, "--use_cache", "--max_retries", 0)
    with Provider(solver(), fault=down) as provider:
        assert run(provider, *flags, status=1).json["missing"]
        provider.fault = lambda call: None
        result = run(provider, *flags).json
        paid = [json.dumps(call.body) for call in provider.calls if not call.fault]
        provider.calls.clear()
        cached = run(provider, *flags, "--tag", "again").json
        assert not provider.calls
    assert len(paid) == len(set(paid)) == sum(len(row["turn_list"][0]) for row in rows(result))
    assert result["pass@1"] == result["fingerprint"]["tool_selection_accuracy"]["value"] == 1
    generations = result["files"]["generations"]
    assert generations.endswith("_seed3_native.json")
    again = ("grade", "--scenario", "reasoning", "--output_dir", "graded", "--json")
    graded = evalkit(*again, "--custom_output_file", generations).json
    for other in (graded, cached):
        for key in ("call_list", "tool_use_list", "graded_list"):
            assert [row.get(key) for row in rows(other)] == [row.get(key) for row in rows(result)]

    shutil.copy(generations, "alone.json")
    message = refusal(*again, *TOOL_TASKS, "--custom_output_file", "alone.json")
    assert "was made with --tool_calling native" in message
    called = next(row["question_id"] for row in rows(result) if "tool_use_list" in row)
    shown = evalkit("show", result["files"]["eval_all"], called).out
    assert all(mark in shown for mark in ("[tool] {", "[call] ", "[result] "))


@pytest.mark.slow
def test_the_modes_share_no_reply_and_the_cache_tells_tools_apart():
    written = 'Call: {"name": "calculator", "arguments": {"expression": "6*7"}}'
    with Provider(lambda prompt, _: "Answer: 42" if "Result from" in prompt else written) as server:
        text = run(server, *one_task(), "--use_cache", mode="text").json
        native = run(server, *one_task(), "--use_cache").json
        other = one_task(CALCULATOR | {"description": "Adds."})
        assert "a saved reply to another prompt" in run(server, *other, status=2).err
        run(server, *other, "--use_cache", "--tag", "other")
    assert (text["pass@1"], native["pass@1"]) == (1, 0)
    assert ["tools" in call.body for call in server.calls] == [False, False, True, True]
    assert "tool_calling" not in Path(text["files"]["journal"]).read_text()
    assert "tool_use" not in Path(text["files"]["journal"]).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_call_that_was_cut_is_not_run_and_counts_as_a_cut_reply(backend):
    cut = Say(None, calls=(("calculator", '{"expression": "6'),), finish="length")
    with Provider(lambda *_: cut) as provider:
        result = run(provider, *one_task(), backend=backend).json
    assert (len(provider.calls), result["truncated"], result["pass@1"]) == (1, 1, 0)


@pytest.mark.slow
def test_endless_calls_end_and_each_has_a_result():
    with Provider(lambda *_: Say(None, calls=(SUM,) * 9)) as provider:
        (row,) = rows(run(provider, *one_task()).json)
    assert (len(provider.calls), row["graded_list"]) == (11, [False])
    assert [call["error"] for call in row["call_list"][0]] == ([False] * 8 + [True]) * 10
    assert provider.calls[-1].prompt.endswith("No calls are left. Give your answer now.")


@pytest.mark.slow
def test_what_cannot_call_tools_is_refused_with_the_mend():
    Path("mine.py").write_text(
        "import evalkit\n\nclass Mine(evalkit.Backend):\n    def complete(self, request): 1 / 0\n"
    )
    native = ("run", "--scenario", "reasoning", "--model", "toy", "--tool_calling", "native")
    for backend in ("vllm", "transformers", "mine.py"):
        assert "Give --tool_calling text" in refusal(*native, "--backend", backend)
    said = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
    with Provider(fault=lambda call: error(400, said)) as provider:
        assert "needs a chat model" in run(provider, "--prompt_style", "base", status=2).err
        assert "Rename it" in run(provider, *one_task({"name": "a b"}), status=2).err
        assert not provider.calls
        assert "give --tool_calling text" in run(provider, *one_task(), status=2).err


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["", "[" * 9999, '{"a": NaN}', '{"a": "\\ud800"}', '{"a": 1}']))
def test_any_arguments_can_be_sent_back_as_a_json_object(written):
    call = FunctionCall("id", "tool", written)
    sent = json.loads(call.valid_arguments)
    assert sent == (call.parsed() or {})
    assert json.dumps(sent, allow_nan=False, ensure_ascii=False).encode().startswith(b"{")
