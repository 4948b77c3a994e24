"""The state of a conversation. It follows from the replies alone, so a run can always resume."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from evalkit.benchmarks.repoedit.diff import apply_diff
from evalkit.benchmarks.repoedit.testing.project import Files, Project
from evalkit.benchmarks.repoedit.whole import (
    Edits,
    lines_of,
    parse_literally,
    parse_whole,
    render_whole,
)
from evalkit.replies import split_thinking

ATTEMPTS = 2
REPAIRS = 3  # further calls within an attempt, for malformed replies and lint errors together

FORMATS: dict[str, Callable[[str, Files], Edits]] = {"whole": parse_whole, "diff": apply_diff}


@dataclass(frozen=True)
class DialogueRules:
    lint: Callable[[Project, Files], str] | None = None  # gives the errors in the files
    reads_literally: bool = False  # the `whole` format, as in its first version


@dataclass(frozen=True)
class DialogueState:
    project: Project
    edit_format: str
    rules: DialogueRules = field(default_factory=DialogueRules)
    written: Files = field(default_factory=dict)  # by the model so far, where it may write
    refused: dict[str, str] = field(default_factory=dict)  # in this attempt, with the reason
    error: str = ""  # what was malformed in the last reply
    lint: str = ""  # the errors that the last reply left in the files, if it is to repair them
    repairs: int = 0  # asked for in this attempt; 0 once the attempt is complete

    @property
    def files(self) -> Files:
        return self.project.admitted(self.written)

    @property
    def answer(self) -> str | None:
        """The files as they stand, once there is nothing more to repair."""
        if self.repairs:
            return None
        return render_whole(self.files) if self.written else ""

    def after(self, reply: str) -> Self:
        is_literal = self.edit_format == "whole" and self.rules.reads_literally
        read = parse_literally if is_literal else FORMATS[self.edit_format]
        edits = read(split_thinking(reply)[1], self.files)
        refused = {path: why for path in edits.files if (why := self.project.refusal(path))}
        allowed = {path: text for path, text in edits.files.items() if path not in refused}
        written, may_repair, lint = {**self.written, **allowed}, self.repairs < REPAIRS, ""
        if self.rules.lint and allowed and may_repair and not edits.error:
            lint = self.rules.lint(self.project, written)
        return replace(
            self,
            written=written,
            refused=(self.refused if self.repairs else {}) | refused,
            error=edits.error,
            lint=lint,
            repairs=self.repairs + 1 if may_repair and (edits.error or lint) else 0,
        )


def states(
    project: Project, edit_format: str, replies: Sequence[str], rules: DialogueRules | None = None
) -> list[DialogueState]:
    """The state at the start, and after each reply."""
    found = [DialogueState(project, edit_format, rules or DialogueRules())]
    for reply in replies:
        found.append(found[-1].after(reply))
    return found


def files_of(answer: str, project: Project) -> Files:
    """What an answer writes. One made elsewhere may leave the name of an only file out."""
    named = parse_literally(answer).files or parse_literally(answer, project.stubs).files
    is_bare = answer.strip() and not any(line.startswith("```") for line in lines_of(answer))
    if is_bare and len(project.stubs) == 1:
        named = dict.fromkeys(project.stubs, answer)
    return {path: text for path, text in named.items() if not project.refusal(path)}
