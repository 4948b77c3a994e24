"""One process for all of a program's tests: the guest's end of `sandbox.channel`.

The first question is the program and each later one a test's input. An answer starts with a tag.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Callable
from json import loads
from typing import Any, NoReturn

VALUE, RAISED, MALFORMED = b"=", b"!", b"?"
FILE_NAME = "solution.py"

_CHANNEL = 3
_LENGTH = struct.Struct("<Q")

Answerer = Callable[[bytes], str]


def serve(compile_program: Callable[[str], Callable[[], Answerer]]) -> NoReturn:
    """`compile_program` returns what runs the program's top level and gives its answerer."""
    questions = open(_CHANNEL, "rb", closefd=False)  # noqa: SIM115
    answers = open(_CHANNEL, "wb", closefd=False)  # noqa: SIM115

    def receive() -> bytes:
        return questions.read(_LENGTH.unpack(questions.read(_LENGTH.size))[0])

    def send(tag: bytes, text: str) -> None:
        data = text.encode(errors="backslashreplace")
        answers.write(_LENGTH.pack(len(data) + 1) + tag + data)
        answers.flush()

    tag = MALFORMED
    try:
        start = compile_program(receive().decode())
        tag = RAISED
        answer = start()
        send(VALUE, "")
        while True:
            send(VALUE, answer(receive()))
    except BaseException as error:
        error.__traceback__ = None  # lets go of the frames, and with them what filled the memory
        send(tag, describe(error))
    os._exit(1)


def describe(error: BaseException) -> str:
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    if isinstance(error, SyntaxError) and error.lineno:
        message += f" (line {error.lineno})"
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def arguments(question: bytes) -> list[Any]:
    return [loads(line) for line in question.split(b"\n") if line.strip()]


def opaque(value: object) -> dict[str, str]:
    """Stands for a value that is not plain data, and equals no expected answer."""
    return {"<not plain data>": type(value).__name__}
