"""The fork server, and the supervisor that outlives it.

    worker ── supervisor ── fork server ── candidate ── whatever that starts

The supervisor is unconfined. Its one job is to kill the rest when the worker or the server dies.
The server confines itself, then forks once for each request. Programs and inputs reach a child
through descriptors and never pass through the server, so no child finds another's in its memory.

Import little here and in the guests: each module slows every fork. With `socket` in the place of
`_socket`, Python 3.12's table of interned names is also so full that many children rebuild it.
"""

from __future__ import annotations

import _socket as socket
import errno
import gc
import importlib
import json
import marshal
import os
import resource
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from evalkit.sandbox.inside import landlock, libc, namespaces, procfs

# Runs in the confined child, given the request's arguments, and never returns.
Entry = Callable[[list[str]], NoReturn]

MAX_DESCRIPTORS = 8
MAX_MESSAGE = 1 << 14
OPEN_FILES = 1024
_DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]


def main() -> NoReturn:
    """Standard input is the socket to the worker; argv names the file with the settings."""
    # With the low descriptors taken, those of a request can be moved there in any order.
    for _ in range(MAX_DESCRIPTORS):
        os.open(os.devnull, os.O_RDONLY)
    worker = socket.socket(fileno=os.dup(0))
    os.dup2(3, 0)
    try:
        with open(sys.argv[2]) as file:
            settings = json.load(file)
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
        if settings["namespaces"]:
            namespaces.unshare()
        server_gone, server_alive = os.pipe()
        if os.fork():
            os.close(server_alive)
            _supervise(worker, server_gone)
        _serve(worker, settings)
    except Exception as error:
        _send(worker, {"error": f"{type(error).__name__}: {error}"})
    os._exit(1)


def _supervise(worker: socket.socket, server_gone: int) -> NoReturn:
    hangups = select.poll()
    hangups.register(worker, 0)
    hangups.register(server_gone, 0)
    hangups.poll()
    with suppress(ChildProcessError):
        while True:
            procfs.kill_descendants(os.getpid())
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.001)
    os._exit(0)


def _serve(worker: socket.socket, settings: dict[str, Any]) -> NoReturn:
    module, *options = settings["entry"] or [None]
    entry: Entry = importlib.import_module(module).prepare(*options) if module else _execute
    sys.path.remove(sys.argv[1])
    rules, listeners = _confine(settings)
    # The first process of a namespace is immune to its children's signals, unless it handles them.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(gc, "freeze"):
        gc.freeze()  # or a child's collector would touch, and so copy, every page
    _send(worker, {"ready": True}, listeners)
    for listener in listeners:
        os.close(listener)
    space = socket.CMSG_SPACE(4 * MAX_DESCRIPTORS)
    while True:
        # Each page that this loop touches is copied after every fork, so it keeps to C calls.
        message, attached, _, _ = worker.recvmsg(MAX_MESSAGE, space)
        if not message:
            os._exit(0)
        descriptors = memoryview(attached[0][2]).cast("i").tolist()
        request = marshal.loads(message)
        child = os.fork()
        if not child:
            _become_candidate(worker, request, descriptors, rules, entry)
        for descriptor in descriptors:
            os.close(descriptor)
        _send(worker, _reap(worker, child))


def _confine(settings: dict[str, Any]) -> tuple[int | None, list[int]]:
    """Return the Landlock rules for the children, and the filter's listener if it has one."""
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")  # a machine short of memory should lose a candidate, not the run
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _lower(resource.RLIMIT_NOFILE, OPEN_FILES)
    view, scratch, numbers = settings["view"], settings["scratch"], settings["syscalls"]
    view["granted"] += _DEVICES
    if settings["namespaces"]:
        namespaces.change_root(settings["root"], view, scratch, numbers["pivot_root"])
        # The new root holds the view alone, and each rule less makes a child start sooner.
        view = {"granted": ["/"], "listed": []}
    os.chdir(scratch)
    rules = None
    if settings["landlock"]:
        writable = [scratch, "/dev/null"]
        rules = landlock.ruleset(settings["landlock"], view["granted"], view["listed"], writable)
    if not settings["filters"]:
        return rules, []
    libc.drop_privileges()
    libc.prctl(libc.PR_SET_DUMPABLE, 0)
    asking, silent = map(bytes.fromhex, settings["filters"])
    if libc.can_gate_calls(numbers["seccomp"]):
        return rules, [libc.install_filter(numbers["seccomp"], asking, listen=True)]
    libc.install_filter(numbers["seccomp"], silent, listen=False)
    return rules, []


def _widen_stack(size: int) -> None:
    """Leave the hard limit alone: contest programs commonly raise the soft one to it."""
    resource.setrlimit(resource.RLIMIT_STACK, (size, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    libc.tell_python_its_stack(size)


def _lower(kind: int, value: int) -> None:
    """Where the hard limit is lower still, `host.Needs` decides whether a result stands."""
    hard = resource.getrlimit(kind)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))


def _become_candidate(
    worker: socket.socket,
    request: dict[str, Any],
    descriptors: list[int],
    rules: int | None,
    entry: Entry,
) -> NoReturn:
    try:
        os.setsid()
        libc.prctl(libc.PR_SET_DUMPABLE, 1)
        if rules is not None:
            landlock.restrict(rules)
        _widen_stack(request["stack"])
        _lower(resource.RLIMIT_DATA, request["data"])
        _lower(resource.RLIMIT_FSIZE, request["output"])
        for target, descriptor in enumerate(descriptors):
            os.dup2(descriptor, target)
        if "place" in request:
            os.chdir(request["place"][0])
            os.environ.update(request["place"][1])
        if entry is _execute and not os.access(request["argv"][0], os.X_OK):
            raise OSError(errno.ENOENT, "cannot be run in the sandbox", request["argv"][0])
    except Exception as error:
        _send(worker, {"error": f"{type(error).__name__}: {error}"})
        os._exit(1)
    worker.detach()
    os.closerange(len(descriptors), max(descriptors) + 32)
    try:
        entry(request["argv"])
    finally:
        os._exit(1)


def _execute(argv: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(argv[0], argv)


def _reap(worker: socket.socket, child: int) -> dict[str, Any]:
    """Wait for the child, and then for whatever it left behind, which the worker kills."""
    report: dict[str, Any] = {"cpu": 0.0, "memory": 0}
    flags = 0
    while True:
        try:
            pid, status, usage = os.wait4(-1, flags)
        except ChildProcessError:
            return report
        if not pid:
            _send(worker, {"orphans": True})
            flags = 0
            continue
        report["cpu"] += usage.ru_utime + usage.ru_stime
        report["memory"] = max(report["memory"], usage.ru_maxrss * 1024)
        if pid == child:
            report["status"] = status
            flags = os.WNOHANG


def _send(worker: socket.socket, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
    data = marshal.dumps(message, 2)
    if descriptors:
        attached = struct.pack(f"{len(descriptors)}i", *descriptors)
        worker.sendmsg([data], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, attached)])
    else:
        worker.send(data)
