"""Reads text and JSON as users save them. A crash while writing leaves the old file whole."""

import codecs
import gzip
import json
import os
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalkit.errors import InputError

MAX_BYTES = 1 << 30  # of anything parsed at once: a JSON file, a JSONL row, one problem's tests
MAX_EXPANSION = 200  # of a gzip file, once it has grown past MAX_FREE_EXPANSION bytes
MAX_FREE_EXPANSION = 256 << 20
LFS_POINTER = b"version https://git-lfs"

_BLANK = re.compile(r"[\s\ufeff]*")  # joined files carry a byte order mark in the middle


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with the file into a message about it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: a damaged gzip file ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def chunks(path: Path) -> Iterator[bytes]:
    """The file's content, unpacked if it is gzip."""
    with reading(path), path.open("rb") as file:
        is_packed = file.peek(2)[:2] == b"\x1f\x8b"
        allowed = max(MAX_FREE_EXPANSION, MAX_EXPANSION * os.fstat(file.fileno()).st_size)
        source = gzip.GzipFile(fileobj=file) if is_packed else file
        while chunk := source.read(1 << 20):
            if is_packed and source.tell() > allowed:
                raise InputError(
                    f"{path}: it unpacks to over {MAX_EXPANSION} times its size, which is the "
                    "limit. If you trust it, unpack it first."
                )
            yield chunk


def read_values(path: Path) -> list[Any]:
    """Every JSON value in the file: one for JSON, and one a line for JSONL."""
    too_large = InputError(f"{path}: larger than the limit of 1 GiB. Split it.")
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise too_large
    data = bytearray()
    for chunk in chunks(path):
        data += chunk
        if len(data) > MAX_BYTES:
            raise too_large
    text, values = decode_text(data, str(path)), []
    position = _skip_blanks(text, 0)
    with parsing(str(path)):
        while position < len(text):
            value, end = _DECODER.raw_decode(text, position)
            values.append(value)
            position = _skip_blanks(text, end)
    if not values:
        raise InputError(f"{path}: the file is empty")
    return values


def read_entries(path: Path) -> list[Any]:
    """The items of a JSON list, or the rows of a JSONL file."""
    values = read_values(path)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def read_text(path: Path, *, lenient: bool = False) -> str:
    """A user's text file. See `decode_text`."""
    text = decode_text(b"".join(chunks(path)), str(path), lenient=lenient)
    if "\0" in text and not lenient:
        raise InputError(f"{path}: not UTF-8 text (it has NUL bytes). Save it so.")
    return text


def parse(data: bytes | str, place: str) -> Any:
    with parsing(place, one_line=True):
        return _DECODER.decode(data if isinstance(data, str) else decode_text(data, place))


def decode_text(data: bytes | bytearray, place: str, *, lenient: bool = False) -> str:
    """UTF-8, or the UTF-16 that PowerShell writes.

    `lenient` replaces bad bytes. It is for source code, whose comments may be in any encoding.
    """
    if data.startswith(LFS_POINTER):
        raise InputError(f"{place}: a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig", "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text (at byte {error.start}). Save it so.") from None


@contextmanager
def parsing(place: str, one_line: bool = False) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        where = (
            f"column {error.colno}" if one_line else f"line {error.lineno}, column {error.colno}"
        )
        raise InputError(f"{place}, {where}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise InputError(f"{place}: nested deeper than the limit of about 1,000 levels") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _skip_blanks(text: str, start: int) -> int:
    blanks = _BLANK.match(text, start)
    return blanks.end() if blanks else start


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'an object has the key "{key}" twice. Keep one.')
            seen.add(key)
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def write_atomically(path: Path, parts: Iterable[bytes]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    """A list is written an item a line, which is far quicker than indenting and easy to grep."""
    if isinstance(value, list):
        text = "[\n" + ",\n".join(map(json.dumps, value)) + "\n]\n"
    else:
        text = json.dumps(value, indent=2) + "\n"
    write_atomically(path, [text.encode()])
