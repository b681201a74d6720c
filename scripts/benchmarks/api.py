"""The HTTP API

`coordinator serve` on one core, and its clients, in Python, on another. Each request posts one of ScienceIE's
training paragraphs as JSON. Latency is one client's, from sending to the answer's last byte, on a connection that is
kept open and after a first request has loaded the model. Then 200 clients send at once for 40 seconds, each again as soon as it
has an answer, without regard to Retry-After. Memory is the server's resident set, read ten times a second.
"""

import asyncio
import itertools
import json
import os
import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import Bench, BenchError

CLIENTS = 200
LATENCY_TARGET_MS = 10
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@contextmanager
def serving(bench: Bench) -> Iterator[tuple[int, int]]:
    """Yield the server's process ID and port, with this process on another core."""
    ours, theirs = bench.cores(2)
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [theirs])  # the server inherits it
    command = [str(bench.coordinator), "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=bench.env, stderr=subprocess.PIPE, text=True) as server:
        try:
            os.sched_setaffinity(0, [ours])
            line = server.stderr.readline() if server.stderr else ""
            if not (port := re.search(r"http://127\.0\.0\.1:(\d+)", line)):
                raise BenchError(f"the server did not start: {line}")
            yield server.pid, int(port[1])
        finally:
            server.terminate()
            os.sched_setaffinity(0, before)


def request(text: str, model: str) -> bytes:
    body = json.dumps({"text": text, "model": model}).encode()
    head = f"POST /api/v1/extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def exchange(connection: Connection, message: bytes) -> int:
    """Send a request, read all of its answer, and return the status."""
    reader, writer = connection
    writer.write(message)
    try:
        async with asyncio.timeout(60):
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.split(b"Content-Length: ")[1].split()[0]))
    except (OSError, asyncio.IncompleteReadError) as error:
        raise BenchError(f"a request got no answer: {error!r}") from error
    return int(head.split()[1])


async def latencies(port: int, messages: Sequence[bytes]) -> list[float]:
    connection = await asyncio.open_connection("127.0.0.1", port)
    milliseconds = []
    for message in [messages[0], *messages]:
        start = time.perf_counter()
        if (status := await exchange(connection, message)) != 200:
            raise BenchError(f"a lone client got the status {status}")
        milliseconds.append(1000 * (time.perf_counter() - start))
    connection[1].close()
    return milliseconds[1:]


async def overload(pid: int, port: int, messages: Sequence[bytes], seconds: float) -> tuple[Counter[int], list[float], float]:
    """Return the statuses, the readings of memory in MB, and the seconds until the last answer."""
    statuses: Counter[int] = Counter()
    memory: list[float] = []
    supply, start = itertools.cycle(messages), time.monotonic()

    async def client() -> None:
        connection = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < start + seconds:
            statuses.update([await exchange(connection, next(supply))])
        connection[1].close()

    async def watch() -> None:
        while time.monotonic() < start + seconds:
            memory.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
            await asyncio.sleep(0.1)

    await asyncio.gather(watch(), *(client() for _ in range(CLIENTS)))
    return statuses, memory, time.monotonic() - start


def run(bench: Bench) -> None:
    texts = [file.read_text(encoding="utf-8") for file in sorted(bench.data("scienceie/train").glob("*.txt"))]
    if bench.sliver:
        texts = texts[:10]
    models = json.loads(bench.measure([bench.coordinator, "models", "list", "--json"]).stdout)
    with serving(bench) as (pid, port):
        for model in (row["name"] for row in models):
            times = asyncio.run(latencies(port, [request(text, model) for text in texts]))
            if model.endswith("-large"):  # the aim is for models with no encoder
                bench.record(f"{model}, median", statistics.median(times), "ms")
            else:
                bench.compare(f"{model}, median", statistics.median(times), "the aim", LATENCY_TARGET_MS, "ms", at_least=1)
            bench.record(f"{model}, 99th percentile", statistics.quantiles(times, n=100, method="inclusive")[98], "ms")
        messages = [request(text, "keyphrases") for text in texts]
        statuses, memory, seconds = asyncio.run(overload(pid, port, messages, 3 if bench.sliver else 40))
    if set(statuses) - {200, 429} or not statuses[200]:
        raise BenchError(f"the statuses were {dict(statuses)}")
    half = len(memory) // 2
    bench.record(f"{CLIENTS} clients, keyphrases", statuses[200] / seconds, "answers/s")
    bench.compare("peak memory, second half", max(memory[half:]), "first half", max(memory[:half]), "MB", at_most=1.1)
    bench.note(
        f"The {len(texts)} paragraphs have a median of {statistics.median(len(text.split()) for text in texts):.0f} words. "
        f"Of the {CLIENTS} clients' {statuses.total():,} requests, {statuses[200]:,} got a record and {statuses[429]:,} a 429."
    )
