"""The child processes that do the work. internal/python, in the Go source, describes their protocol.

A process serves one call at a time, so each thread borrows one of its own. A process whose call was cut short, as by
Ctrl-C, is ended. One that loses its pipes, as when Python is killed, ends by itself.
"""

import atexit
import contextlib
import errno
import hashlib
import os
import select
import struct
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from . import _programs
from ._errors import Error, InputError, NotFoundError

if sys.platform == "linux":
    import fcntl

_SIZES = struct.Struct("<QQ")
_REPLY = struct.Struct("<cQ")
_DONE = _REPLY.pack(b"d", 0)
_ERRORS: dict[str, type[Error]] = {"input": InputError, "not found": NotFoundError}
# A process keeps every model that Python still has, and this many others, in case they are opened again.
_SPARE_MODELS = 4
# A job that is interrupted needs a moment to record that.
_SECONDS_TO_STOP = 5
_SECONDS_TO_POLL, _MOST_SKIPPED = 100e-6, 1024


@dataclass(frozen=True)
class ModelFile:
    """A model that any process can be given: a file's bytes, or a built-in model's name with no bytes."""

    operation: str
    name: str
    data: bytes
    store: str = ""
    """Where the model's encoder may be, if it has one."""

    @cached_property
    def key(self) -> str:
        return self.operation + (hashlib.sha256(self.data).hexdigest() if self.data else self.name)

    @cached_property
    def viterbi_head(self) -> bytes:
        return b"viterbi " + self.key.encode()


class _Ended(Error):
    """The child process has gone."""


class Process:
    def __init__(self) -> None:
        self.environment = _environment()
        self._models: dict[str, weakref.ref[ModelFile]] = {}  # those that it holds, by key
        self.in_call = False
        with _starting:
            # In a session of its own, it does not get the Ctrl-C that is meant for another thread's work.
            self._child = subprocess.Popen(
                [_programs.path("coordinator"), "python"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            assert self._child.stdin and self._child.stdout
            self._requests, self._replies = self._child.stdin, self._child.stdout
            self._unread = bytearray()
            self._skip = self._backoff = 0
            if sys.platform == "linux":
                with contextlib.suppress(OSError):  # a batch then crosses in one piece
                    fcntl.fcntl(self._requests, fcntl.F_SETPIPE_SZ, 1 << 20)
            if sys.platform != "win32":
                self._poller = select.poll()
                self._poller.register(self._replies, select.POLLIN)
            _all.add(self)

    def stream(self, operation: str, body: bytes = b"", model: ModelFile | None = None, **settings: Any) -> Iterator[Any]:
        """Make a call, and yield each value of its answer as it comes."""
        if model is not None:
            self._hold(model)
            settings["key"] = model.key
        self._send(operation.encode() + b" " + msgspec.json.encode(settings), body)
        return self._answers()

    def viterbi(self, model: ModelFile, sequence: bytes) -> Any:
        """The numbers of a sequence's labels. This call is often short, so it takes the usual answer in one read."""
        self._hold(model)
        self._send(model.viterbi_head, sequence)
        if self._skip:
            self._skip -= 1
        elif sys.platform != "win32":
            self._poll()
        data = self._replies.read(4096)
        if data[:1] == b"m" and len(data) > _REPLY.size and _REPLY.unpack_from(data)[1] + 2 * _REPLY.size == len(data):
            self.in_call = data[-_REPLY.size :] != _DONE
        if self.in_call:
            self._unread += data
            (labels,) = self._answers()
            return labels
        return msgspec.msgpack.decode(data[_REPLY.size : -_REPLY.size])

    def _poll(self) -> None:
        """Watch for the answer for a moment before sleeping. pollingReader, in the Go source, says why."""
        deadline = time.perf_counter() + _SECONDS_TO_POLL
        while not self._poller.poll(0):
            if time.perf_counter() > deadline:
                self._skip = self._backoff = min(2 * self._backoff + 1, _MOST_SKIPPED)
                return
        self._backoff //= 2

    def _answers(self) -> Iterator[Any]:
        while True:
            kind, size = _REPLY.unpack(self._read(_REPLY.size))
            data = self._read(size)
            if kind == b"j":
                yield msgspec.json.decode(data)
            elif kind == b"m":
                yield msgspec.msgpack.decode(data)
            elif kind == b"b":
                yield bytes(data)
            elif kind == b"d":
                self.in_call = False
                if not data:
                    return
                error = msgspec.json.decode(data)
                raise _ERRORS.get(error["kind"], Error)(error["message"])

    def call(self, operation: str, body: bytes = b"", model: ModelFile | None = None, **settings: Any) -> list[Any]:
        return list(self.stream(operation, body, model, **settings))

    def _hold(self, model: ModelFile) -> None:
        if model.key not in self._models:
            unused = [key for key, file in self._models.items() if file() is None]
            for key in unused[:-_SPARE_MODELS]:
                self.call("drop", key=key)
                del self._models[key]
            self.call(model.operation, model.data, key=model.key, name=model.name, store=model.store)
        self._models[model.key] = weakref.ref(model)

    def _send(self, head: bytes, body: bytes) -> None:
        self.in_call = True
        request = b"".join((_SIZES.pack(len(head), len(body)), head, body))
        try:
            written = self._requests.write(request)
            while written < len(request):
                written += self._requests.write(memoryview(request)[written:])
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
                raise
            raise self._ended() from None

    # Python's buffered readers hold a lock while they wait, which a fork would copy in its locked state.
    def _read(self, size: int) -> bytearray:
        while len(self._unread) < size:
            if not (data := self._replies.read(1 << 16)):
                raise self._ended()
            self._unread += data
        taken = self._unread[:size]
        del self._unread[:size]
        return taken

    def _ended(self) -> Error:
        status = self._child.wait()
        hint = ", perhaps for lack of memory" if status == -9 else ""
        return _Ended(f"keymill's process ended with the status {status}{hint}")

    def is_usable(self) -> bool:
        return self._child.poll() is None and self.environment == _environment()

    def close_pipes(self) -> None:
        self._requests.close()
        self._replies.close()

    def disown(self) -> None:
        """After a fork, leave the process to the parent."""
        self.close_pipes()
        self._child.returncode = 0

    def stop(self) -> None:
        self.close_pipes()
        try:
            self._child.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()


def _environment() -> object:
    """A copy of the variables. os.environ decodes each one that is read, which would cost more than a short call."""
    return dict(getattr(os.environ, "_data", os.environ))


_idle: list[Process] = []
_all: "weakref.WeakSet[Process]" = weakref.WeakSet()
# Held across a fork, so that the child knows of every pipe that it inherits.
_starting = threading.RLock()


def _take() -> Process:
    while True:
        try:
            process = _idle.pop()
        except IndexError:
            return Process()
        if process.is_usable():
            return process
        process.stop()


def _give_back(process: Process) -> None:
    if process.in_call or process not in _all:
        process.stop()
    else:
        _idle.append(process)


@contextlib.contextmanager
def borrow() -> Iterator[Process]:
    process = _take()
    try:
        yield process
    finally:
        _give_back(process)


class Turns:
    """Threads take turns at short calls, since more processes would only wait for Python or for a core."""

    def __init__(self) -> None:
        self.one = threading.RLock()
        self.cores = threading.BoundedSemaphore(os.cpu_count() or 1)


turns = Turns()

_T = TypeVar("_T")


def query(ask: Callable[..., _T], *args: Any) -> _T:
    """Return ask(process, *args), for a short question whose answer does not depend on the environment.

    To check a process would take as long as to ask it. So if it proves to have died, another is asked.
    """
    with turns.one:
        try:
            process = _idle.pop()
        except IndexError:
            process = Process()
        try:
            return ask(process, *args)
        except _Ended:
            pass
        finally:
            _give_back(process)
        with borrow() as process:
            return ask(process, *args)


@atexit.register
def _stop_all() -> None:
    processes = list(_all)
    for process in processes:
        process.close_pipes()
    for process in processes:
        process.stop()


def _forget_all() -> None:
    for process in _all:
        process.disown()
    _all.clear()
    _idle.clear()
    Turns.__init__(turns)  # the threads that had a turn are gone
    _starting.release()


if sys.platform != "win32":
    os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_forget_all)
