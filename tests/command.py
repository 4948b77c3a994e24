"""Runs the real command line in a child process, as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

COMMAND = [sys.executable, "-m", "evalkit.run"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def evalkit(*arguments, cwd=None, env=None, status=0):
    """Fails the test on another exit status, or on a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=600,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def refusal(*arguments, **options):
    """The message of a command that must end with status 2."""
    return evalkit(*arguments, status=2, **options).err
