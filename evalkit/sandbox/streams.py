"""In-memory files to serve as a process's standard streams."""

import fcntl
import os
from typing import Self

_SEALS = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_SEAL


class MemoryFile:
    """Empty and writable, or holding `content` and read-only. Unlike a pipe, it has a size."""

    def __init__(self, content: bytes | None = None) -> None:
        self.fd = os.memfd_create("stream", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        if content is not None:
            written = 0
            while written < len(content):
                written += os.pwrite(self.fd, memoryview(content)[written:], written)
            fcntl.fcntl(self.fd, fcntl.F_ADD_SEALS, _SEALS)

    def read(self, last: int | None = None) -> bytes:
        size = os.fstat(self.fd).st_size
        start = 0 if last is None else max(0, size - last)
        return os.pread(self.fd, size - start, start)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)
