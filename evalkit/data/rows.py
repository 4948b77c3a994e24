"""Rows out of JSONL, JSON, CSV, TSV, gzip, Parquet and Arrow files, one at a time."""

import codecs
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain, count
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.caches import FileCache
from evalkit.data.sheets import Sheet, is_sheet
from evalkit.data.tables import parquet_rows
from evalkit.errors import InputError

_TABLES = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")  # Parquet, Arrow's file and stream forms
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods, which are zip files; .xls
_HEAD = 4096
_LARGE_ROW = 16 << 20  # bytes
_END = b"\n\t \t \t \n"  # a blank line that closes a cached copy, so that a cut one is noticed


@dataclass(frozen=True)
class Span:
    """Where a row lies, so that its tests need not stay in memory."""

    path: Path
    offset: int
    length: int
    place: str  # for messages

    def raw(self) -> bytes:
        with jsonfile.reading(self.path), self.path.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)

    def read(self) -> Any:
        return jsonfile.parse(jsonfile.decode_text(self.raw(), self.place), self.place)


def column_names(path: Path) -> Collection[str]:
    """Those of the first row. It is not parsed if the head of the file shows LiveCodeBench's."""
    head = next(jsonfile.chunks(path), b"")
    if head.startswith(b"PAR1"):
        from evalkit.data.contests.parquet import ParquetTable, TableFile

        return ParquetTable(TableFile.local(path)).columns
    if found := re.search(rb'[{,]\s*"(p(?:ublic|rivate)_test_cases)"\s*:', head):
        return [found[1].decode()]
    first = next(read_rows(path), (None,))[0]
    return first.keys() if isinstance(first, dict) else ()


def read_rows(path: Path, *, with_labels: bool = False) -> Iterator[tuple[Any, Span]]:
    """`with_labels` reads Parquet as the `datasets` library does, with class labels as names."""
    with jsonfile.reading(path):
        lines = path.absolute() if _is_plain_jsonl(path) else _converted(path, with_labels)
        unit, offset = "line" if lines == path.absolute() else "row", 0
        with lines.open("rb", buffering=1 << 20) as file:
            for number in count(1):
                if not (line := file.readline(jsonfile.MAX_BYTES)):
                    break
                span = Span(lines, offset, len(line), f"{path}, {unit} {number}")
                offset += span.length
                if span.length == jsonfile.MAX_BYTES:
                    raise InputError(f"{span.place}: larger than the limit of 1 GiB for a row")
                if span.length > _LARGE_ROW and not line.isspace():
                    del line  # or the row would be in memory three times while it is parsed
                    yield span.read(), span
                elif not line.isspace():
                    yield jsonfile.parse(line, span.place), span


def _is_plain_jsonl(path: Path) -> bool:
    with path.open("rb") as file:
        return _starts_as_jsonl(file.read(_HEAD))


def _starts_as_jsonl(head: bytes) -> bool:
    """The content decides, because JSON and JSONL files are often given each other's ending."""
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    first, newline, _ = text.partition(b"\n")
    return text.startswith(b"{") and (not newline or first.rstrip().endswith(b"}"))


def _converted(path: Path, with_labels: bool) -> Path:
    """A copy as JSONL in the cache, made once for each version of the file."""
    info = path.stat()
    decodes = with_labels and next(jsonfile.chunks(path), b"").startswith(b"PAR1")
    name = hashlib.sha256(bytes(path.resolve()) + b"\0labels" * decodes).hexdigest()[:16]
    cache = FileCache("rows-v1", required=True)
    copy = cache.folder / f"{name}-{info.st_size}-{info.st_mtime_ns}-{info.st_ctime_ns}.jsonl"
    if not _is_whole(copy):
        for outdated in set(cache.folder.glob(f"{name}-*")) - {copy}:
            with suppress(OSError):
                outdated.unlink()
        lines = map(_as_line, parquet_rows(path)) if decodes else _as_jsonl(path)
        cache.put(copy.name, chain(lines, [_END]))
    return copy


def _is_whole(copy: Path) -> bool:
    try:
        with copy.open("rb") as file:
            file.seek(-len(_END), os.SEEK_END)
            return file.read() == _END
    except OSError:
        return False


def _as_jsonl(path: Path) -> Iterator[bytes]:
    head = next(jsonfile.chunks(path), b"")[:_HEAD]
    if _starts_as_jsonl(head):
        return jsonfile.chunks(path)
    if head.startswith(_WORKBOOKS):
        raise InputError(f"{path}: a workbook or an archive. Save it as CSV, or unpack it.")
    if head.startswith(_TABLES):
        return map(_as_line, _table_rows(path, head))
    return _sheet_lines(path) if is_sheet(path) else map(_as_line, jsonfile.read_entries(path))


def _as_line(row: Any) -> bytes:
    return json.dumps(row, default=_as_json).encode() + b"\n"


def _sheet_lines(path: Path) -> Iterator[bytes]:
    """Blank lines keep each row at the number that a spreadsheet shows for it."""
    last = 0
    for number, row in Sheet.read(path).rows():
        yield b"\n" * (number - last - 1) + _as_line(row)
        last = number


def _table_rows(path: Path, head: bytes) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pa.memory_map(str(path)) as source:
            if head.startswith(b"PAR1"):
                batches = pq.ParquetFile(source).iter_batches(batch_size=1)
            elif head.startswith(b"ARROW1"):
                reader = pa.ipc.open_file(source)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = pa.ipc.open_stream(source)
            for batch in batches:
                for index in range(batch.num_rows):
                    yield from batch.slice(index, 1).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: a damaged Parquet or Arrow file ({error})") from None


def _as_json(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if isinstance(value, date) else str(value)
