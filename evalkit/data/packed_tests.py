"""LiveCodeBench's packed tests: base64 of zlib of a pickled string, which holds a JSON list.

The pickle is only ever read, never loaded. One problem's tests reach 190 MB, so every layer is
undone piece by piece.
"""

import base64
import binascii
import codecs
import json
import pickletools
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from evalkit.jsonfile import MAX_BYTES

_PIECE = 1 << 20  # bytes
_STRINGS = {"UNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINUNICODE"}
_FRAMING = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT", "STOP"}
_LONG_STRING = re.compile(rb"(?:\x80.)?(?:\x95.{8})?X(.{4})", re.DOTALL)  # PROTO FRAME BINUNICODE
_FIRST_ITEM, _NEXT_ITEM = re.compile(r"\s*\[\s*"), re.compile(r"\s*,\s*")
_DECODER = json.JSONDecoder()


def unpack_tests(text: str) -> Iterator[Any]:
    """The list's items. The iterator does not keep `text`, and raises ValueError or zlib.error."""
    return _list_items(_pickled_string(_inflated(binascii.a2b_base64(text))))


def check_start(text: str) -> None:
    """Raise what `unpack_tests` would if the pickle does not start as that of a string."""
    head = zlib.decompressobj().decompress(base64.b64decode(text[:4096]), 4096)
    try:
        _only_string(head)
    except _NotAStringError:
        raise
    except ValueError:
        pass  # a long string runs past the end of the head, as it should


def _inflated(data: bytes) -> Iterator[bytes]:
    pieces = deque([data[start : start + _PIECE] for start in range(0, len(data), _PIECE)])
    del data  # so that each piece is freed once it is used
    unpacker, size = zlib.decompressobj(), 0
    while not unpacker.eof:
        packed = unpacker.unconsumed_tail or (pieces.popleft() if pieces else b"")
        piece = unpacker.decompress(packed, _PIECE)
        if not (packed or piece):
            raise ValueError("it is cut short")
        if (size := size + len(piece)) > MAX_BYTES:
            raise ValueError("it unpacks past the limit of 1 GiB")
        yield piece


def _pickled_string(pieces: Iterator[bytes]) -> Iterator[str]:
    first = next(pieces)
    if not (header := _LONG_STRING.match(first)):
        yield _only_string(b"".join([first, *pieces]))
        return
    decoder = codecs.getincrementaldecoder("utf-8")("surrogatepass")
    left, around = int.from_bytes(header[1], "little"), bytearray(b"X\0\0\0\0")
    for piece in chain([first[header.end() :]], pieces):
        inside = min(left, len(piece))
        left -= inside
        around += piece[inside:]
        yield decoder.decode(piece[:inside], final=not left)
    _only_string(bytes(around))  # what follows the string must end the pickle


class _NotAStringError(ValueError):
    def __str__(self) -> str:
        return "its pickle holds something other than one string, and was not loaded"


def _only_string(pickled: bytes) -> str:
    strings = []
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name in _STRINGS:
            strings.append(str(argument))
        elif opcode.name not in _FRAMING:
            raise _NotAStringError
    if len(strings) != 1:
        raise _NotAStringError
    return strings[0]


def _list_items(pieces: Iterator[str]) -> Iterator[Any]:
    """Each item is given once the text holds all of it."""
    text, waiting, separator = "", [], _FIRST_ITEM
    for piece in chain(pieces, [""]):
        waiting.append(piece)
        if piece and sum(map(len, waiting)) < len(text):
            continue  # the text doubles between tries, so a large item is not parsed many times
        text, waiting, end = "".join([text, *waiting]), [], 0
        with suppress(json.JSONDecodeError):
            while found := separator.match(text, end):
                item, end = _DECODER.raw_decode(text, found.end())
                separator = _NEXT_ITEM
                yield item
        text = text[end:]
    if not re.fullmatch(r"\s*\]\s*" if separator is _NEXT_ITEM else r"\s*\[\s*\]\s*", text):
        raise ValueError("it is not a list in JSON")
