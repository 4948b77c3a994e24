"""Reads response bodies as plain JSON. The SDKs build a model for each chunk, which is slow."""

import json
from collections.abc import Iterable, Iterator

from evalkit.models.remote.api import Json

DONE: Json = {"type": "[DONE]"}


def events(chunks: Iterable[bytes]) -> Iterator[Json]:
    """The events of a stream. A body that proves to be plain JSON is one event, then DONE."""
    streamed = False
    plain = []
    for line in _lines(chunks):
        if line.startswith(b"data:"):
            streamed = True
            if data := line[5:].strip():
                yield DONE if data == b"[DONE]" else json.loads(data)
        elif not streamed:
            plain.append(line)
    if not streamed:
        yield json.loads(b"\n".join(plain))
        yield DONE


def json_lines(content: bytes) -> list[Json]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]


def joined(pieces: list[str]) -> str:
    """Join text, mending a surrogate pair that was split, and replacing a half left alone."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    # Split as bytes: text would also split at U+2028 and its kin, which JSON may hold bare.
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    yield rest
