"""Losing a worker

`coordinator learn` on two million tokens of papers, with two one-thread workers over a real
`nats-server -js`. Once both hold shards, one is killed, frozen or told to stop. The stall is
the longest gap between `iter=` lines from then on, less the median gap. It includes the
time that the other worker takes to load the lost shards.
"""

import contextlib
import itertools
import json
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness import Bench, BenchError
from training_workers import TEMPLATE, nats, running, write_columns

TARGET_SECONDS = 15
LOSSES = {"kill -9": signal.SIGKILL, "SIGSTOP": signal.SIGSTOP, "SIGTERM": signal.SIGTERM}
ITERATIONS_AFTER = 10


def run(bench: Bench) -> None:
    columns, _ = write_columns(bench, 400_000 if bench.sliver else 2_000_000)
    with nats(bench) as url:
        for name, loss in LOSSES.items():
            seconds = stall(bench, url, columns, loss)
            bench.compare(f"stall after {name}", seconds, "the limit", TARGET_SECONDS, "seconds", at_most=1)


def stall(bench: Bench, url: str, columns: Path, loss: signal.Signals) -> float:
    worker: list[str | Path] = [bench.worker, "--nats", url, "--threads", "1"]
    learn = [bench.coordinator, "learn", "--nats", url, "-f", "5", "-c", "100", "-e", "1e-12", TEMPLATE, columns, bench.scratch / "model"]
    with (
        running(bench, worker),
        running(bench, worker) as victim,
        subprocess.Popen([str(word) for word in learn], env=bench.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            stamps: list[float] = []
            threading.Thread(target=stamp_iterations, args=(process, stamps), daemon=True).start()
            wait_until(lambda: len(stamps) > 0 and busy_workers(bench) == 2, process)
            victim.send_signal(loss)
            before = len(stamps)
            wait_until(lambda: len(stamps) >= before + ITERATIONS_AFTER, process)
        finally:
            process.terminate()
            victim.kill()
    gaps = [later - earlier for earlier, later in itertools.pairwise(stamps[before - 1 :])]
    return max(gaps) - statistics.median(gaps)


def stamp_iterations(learn: subprocess.Popen[bytes], stamps: list[float]) -> None:
    with contextlib.suppress(ValueError):  # the pipe is closed under it
        for line in learn.stdout or ():
            if line.startswith(b"iter="):
                stamps.append(time.perf_counter())


def wait_until(done: Callable[[], bool], learn: subprocess.Popen[bytes]) -> None:
    while not done():
        if learn.poll() is not None:
            raise BenchError(f"learn ended too soon, with status {learn.returncode}")
        time.sleep(0.1)


def busy_workers(bench: Bench) -> int:
    jobs = json.loads(subprocess.check_output([bench.coordinator, "jobs", "list", "--json", "--limit", "1"], env=bench.env))
    return sum(worker.get("shards", 0) > 0 for job in jobs for worker in job["status"].get("workers", []))
