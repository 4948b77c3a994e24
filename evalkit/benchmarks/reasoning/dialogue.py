"""A sample as a conversation: one question or several, each perhaps with tool calls on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from evalkit.benchmark import Turn
from evalkit.benchmarks.reasoning.extraction import final_answer, tool_calls
from evalkit.benchmarks.reasoning.matching import is_open
from evalkit.benchmarks.reasoning.record import LETTERS, ReasoningTask, ToolCall, ToolResult
from evalkit.benchmarks.reasoning.tools.native import function_tools
from evalkit.models.protocol import Message, Prompt, ToolMessage
from evalkit.models.tool_calling import FunctionResult, ToolUse
from evalkit.replies import split_thinking
from evalkit.results.journal import SavedReply
from evalkit.templates import Templates

_MOST_STEPS = 10  # replies with tool calls, for one question
_MOST_FAILED = 3  # steps in a row, with every call failing by the model's own fault
_MALFORMED = 'write a call as JSON on one line: {"name": "...", "arguments": {...}}'
_MOST_NATIVE_CALLS = 8  # in one reply, as in text
_LAST_STEP = "No calls are left. Give your answer now."


@dataclass(frozen=True)
class Conversation:
    """What a sample is asked: one question, or in rounds of feedback several."""

    questions: tuple[ReasoningTask, ...]
    gives_feedback: bool = False
    native_tools: bool = False  # they are offered through the API, and not in the prompt

    @property
    def record(self) -> ReasoningTask:
        return self.questions[-1]


@dataclass(frozen=True)
class CallOutcome:
    call: ToolCall | None  # None: it was malformed
    result: ToolResult

    def as_json(self) -> dict[str, Any]:
        return {
            **(self.call.model_dump() if self.call else {"name": None, "arguments": None}),
            "result": self.result.text,
            "error": not self.result.ok,
            "planted": self.result.planted,
        }


@dataclass
class QuestionExchange:
    """One question, and what has come of it so far."""

    question: ReasoningTask
    native_tools: bool = False
    steps: list[tuple[Turn, list[CallOutcome]]] = field(default_factory=list)
    final: Turn | None = None

    @property
    def calls(self) -> list[CallOutcome]:
        return [call for _, calls in self.steps for call in calls]

    @property
    def passed(self) -> bool:
        return bool(self.final and self.final.grade and self.final.grade.passed)

    def is_exhausted(self, steps: int) -> bool:
        """Whether this many steps use up the calls that the model may make."""
        recent = [call.result for _, calls in self.steps[:steps][-_MOST_FAILED:] for call in calls]
        is_stuck = steps >= _MOST_FAILED and not any(each.ok or each.planted for each in recent)
        return is_stuck or steps >= _MOST_STEPS

    def run_calls(self, turn: Turn) -> None:
        from evalkit.benchmarks.reasoning.tools.calls import call_tool

        calls: list[CallOutcome] = []
        self.steps.append((turn, calls))
        for call in self._calls_in(turn.reply):
            if isinstance(call, str):
                calls.append(CallOutcome(None, ToolResult(text=call, ok=False)))
            else:
                earlier = [each.call for each in self.calls if each.call]
                calls.append(CallOutcome(call, call_tool(self.question, call, earlier)))

    def _calls_in(self, reply: SavedReply) -> list[ToolCall | str]:
        """Each is a call, or what is wrong with it."""
        return _native_calls(reply) if self.native_tools else _written_calls(reply.text)

    def answer_in(self, reply: SavedReply) -> str | None:
        """None if the reply calls tools, and may still do so."""
        question = self.question
        may_call = question.available_tools and not self.is_exhausted(len(self.steps))
        if may_call and self._calls_in(reply):
            return None
        is_long = is_open(question) or question.format == "structured_json"
        # Only generated tasks with a level ask for lists, and their answers have the type "text".
        is_text = bool(question.answer and question.answer.type == "text")
        return final_answer(reply.text, long=is_long, lists=is_text and bool(question.level))


def _written_calls(text: str) -> list[ToolCall | str]:
    calls: list[ToolCall | str] = []
    for written in tool_calls(text):
        try:
            calls.append(ToolCall.model_validate(written))
        except ValidationError:
            calls.append(_MALFORMED)
    return calls


def _native_calls(reply: SavedReply) -> list[ToolCall | str]:
    """The APIs want a result for every call, so none is dropped."""
    calls: list[ToolCall | str] = []
    for call in reply.tool_use.calls if reply.tool_use else ():
        if len(calls) >= _MOST_NATIVE_CALLS:
            calls.append(f"Error: only {_MOST_NATIVE_CALLS} calls are run at a time")
        elif (arguments := call.parsed()) is None:
            calls.append(f"Error: the arguments are not a JSON object: {call.arguments!a:.200}")
        else:
            calls.append(ToolCall(name=call.name, arguments=arguments))
    return calls


def exchanges(conversation: Conversation, turns: Sequence[Turn]) -> list[QuestionExchange]:
    """The last is open, unless the sample is finished. Tools are pure, so their results recur."""
    native = conversation.native_tools
    found = [QuestionExchange(conversation.questions[0], native)]
    for turn in turns:
        if turn.answer is None:
            found[-1].run_calls(turn)
            continue
        found[-1].final = turn
        if len(found) < len(conversation.questions):
            found.append(QuestionExchange(conversation.questions[len(found)], native))
    return found


def statement(record: ReasoningTask) -> str:
    choices = "\n".join(f"{a}) {text}" for a, text in zip(LETTERS, record.choices, strict=False))
    return "\n\n".join(filter(None, [record.context, record.prompt, choices]))


def next_prompt(
    conversation: Conversation, turns: Sequence[Turn], templates: Templates, confidence: bool
) -> Prompt | None:
    """The whole conversation so far, with the user's next words at its end."""
    so_far = exchanges(conversation, turns)
    if so_far[-1].final:
        return None
    parts: list[Prompt] = []
    replies: list[Message] = []
    for before, exchange in zip([None, *so_far], so_far, strict=False):
        question = exchange.question
        tools = function_tools(question) if conversation.native_tools else ()
        values = {
            # The templates describe the tools that the task has.
            "task": question.model_copy(update={"available_tools": ()}) if tools else question,
            "statement": statement(question),
            "kind": "open" if is_open(question) or not question.answer else question.answer.type,
            "confidence": confidence,
            "earlier": before,
            "feedback": conversation.gives_feedback,
        }
        asked = templates.prompt(**values, calls=[], last_step=False)
        if tools and not isinstance(asked, str):
            asked = (*asked[:-1], ToolMessage("user", asked[-1].content, tools=tools))
        parts.append(asked)
        for number, (turn, calls) in enumerate(exchange.steps, 1):
            is_last = exchange.is_exhausted(number)
            if tools and (use := turn.reply.tool_use):
                replies.append(ToolMessage("assistant", turn.reply.text, tool_use=use))
                parts.append((_results(use, calls, is_last),))
            else:
                replies.append(_said(turn))
                parts.append(templates.prompt(**values, calls=calls, last_step=is_last))
        if exchange.final:
            replies.append(_said(exchange.final))
    whole = parts[0]
    for reply, part in zip(replies, parts[1:], strict=True):
        if isinstance(whole, str) or isinstance(part, str):
            whole = f"{whole}{reply.content}\n\n{part}"
        else:
            whole = (*whole, reply, part[-1])
    return whole


def _said(turn: Turn) -> Message:
    text = split_thinking(turn.reply.text)[1].strip()
    return Message("assistant", text or "(no reply)")  # some APIs refuse an empty turn


def _results(use: ToolUse, outcomes: Sequence[CallOutcome], is_last: bool) -> ToolMessage:
    """No user's text goes with them: APIs refuse it, or take it to end the model's thinking."""
    results = [
        FunctionResult(call.id, outcome.result.text, is_error=not outcome.result.ok)
        for call, outcome in zip(use.calls, outcomes, strict=True)
    ]
    if is_last:
        results[-1] = replace(results[-1], text=f"{results[-1].text}\n\n{_LAST_STEP}")
    return ToolMessage("user", "", results=tuple(results))
