"""What workers cost the coordinator

`coordinator learn -f 5` on 1.5 million tokens of papers, with 2, 4, 8 and 16 real workers of
one thread each, beside the first release. The figures are the coordinator's CPU time, and
the bytes that it read and wrote, as Linux counts them from iteration 2 to iteration 12.
The workers share this machine's cores, so no elapsed time is given. A job leaves idle the
workers that would not help it, so the number that it used is given too.
"""

import contextlib
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, BenchError
from training_workers import TEMPLATE, nats, running, write_columns

# The first iterations load the shards, and after the last the model is written.
FIRST, LAST, ITERATIONS = 2, 12, 15


@dataclass(frozen=True)
class Cost:
    """An iteration's cost to the coordinator."""

    cpu_ms: float
    megabytes: float
    workers_used: int
    model: bytes


def run(bench: Bench) -> None:
    columns, _ = write_columns(bench, 200_000 if bench.sliver else 1_500_000)
    counts = (4,) if bench.sliver else (2, 4, 8, 16)
    with nats(bench) as url:
        costs = [[learn(bench, program, url, n, columns) for program in (bench.coordinator, bench.released)] for n in counts]
    if len({ours.model for ours, _ in costs}) > 1:
        raise BenchError("the model depends on the number of workers")
    for n, (ours, first) in zip(counts, costs, strict=True):
        what, other = f"{n} workers ({ours.workers_used} used)", f"first release ({first.workers_used} used)"
        bench.compare(f"{what}, CPU time of an iteration", ours.cpu_ms, other, first.cpu_ms, "milliseconds")
        bench.compare(f"{what}, bytes of an iteration", ours.megabytes, other, first.megabytes, "MB")


def learn(bench: Bench, coordinator: Path, url: str, workers: int, columns: Path) -> Cost:
    model, log = bench.scratch / "model", bench.scratch / "log"
    command = [coordinator, "learn", "-f", 5, "-m", ITERATIONS, "-e", "1e-9", "--nats", url, TEMPLATE, columns, model]
    with contextlib.ExitStack() as stack, log.open("w") as errors:
        pool = [stack.enter_context(running(bench, [coordinator.with_name("worker"), "--nats", url, "--threads", "1"])) for _ in range(workers)]
        time.sleep(2)
        with subprocess.Popen([str(word) for word in command], env=bench.env, stdout=subprocess.PIPE, stderr=errors) as process:
            pids = [process.pid, *(worker.pid for worker in pool)]
            marks = (b"iter=%d " % FIRST, b"iter=%d " % LAST)
            readings = [[usage(pid) for pid in pids] for line in process.stdout or () if line.startswith(marks)]
    if process.returncode != 0 or len(readings) != 2:
        raise BenchError(f"learn ended with status {process.returncode}: {log.read_text()[-2000:]}")
    n = LAST - FIRST
    spent = [((after[0] - before[0]) / n, (after[1] - before[1]) / n) for before, after in zip(readings[0], readings[1], strict=True)]
    busiest = max(megabytes for _, megabytes in spent[1:])
    return Cost(*spent[0], sum(megabytes > busiest / 10 for _, megabytes in spent[1:]), model.read_bytes())


def usage(pid: int) -> tuple[float, float]:
    """A process's milliseconds of CPU time so far, and the megabytes that it has read and written."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    moved = re.findall(r"[rw]char: (\d+)", Path(f"/proc/{pid}/io").read_text())
    return (int(fields[11]) + int(fields[12])) * 1e3 / os.sysconf("SC_CLK_TCK"), sum(map(int, moved)) / 1e6
