"""The programs that the wheel carries, and the commands that put them on the path."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def path(name: str) -> Path:
    return Path(__file__).with_name("bin") / (f"{name}.exe" if sys.platform == "win32" else name)


def _become(name: str) -> None:
    command = [str(path(name)), *sys.argv[1:]]
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program gets Ctrl-C too
        sys.exit(subprocess.call(command))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(command[0], command)


def coordinator() -> None:
    _become("coordinator")


def worker() -> None:
    _become("worker")
