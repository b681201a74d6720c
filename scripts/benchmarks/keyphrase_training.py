"""Training keyphrases on workers

`coordinator train --recipe keyphrases --from-scratch --template none`, the whole command, over a
real NATS server and MinIO, which `scripts/cluster` starts with an empty store for each run. Each
worker has one thread, and all processes share two cores. The documents are the first abstracts of
`keyphrases/train/acm-cr`. Memory is the peak of the largest process, MinIO's aside. With
KEYMILL_BENCH_ALL=1 it also trains on all of `keyphrases/train`, which takes several minutes.
"""

import gzip
import itertools
import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Bench, BenchError

FLAGS = ["--recipe", "keyphrases", "--from-scratch", "--template", "none"]


@dataclass(frozen=True)
class Training:
    seconds: float
    peak_mb: float
    objects: int
    model: bytes


def run(bench: Bench) -> None:
    documents = 400 if bench.sliver else 20_000
    many, few = (first_abstracts(bench, count) for count in (documents, documents // 10))
    one, two, small = train(bench, 1, many, FLAGS), train(bench, 2, many, FLAGS), train(bench, 2, few, FLAGS)
    if one.model != two.model:
        raise BenchError("the model depends on the number of workers")
    bench.compare(f"{documents:,} abstracts on two workers", two.seconds, "one", one.seconds, "seconds", at_most=0.62)
    bench.compare("ten times the documents: time", two.seconds, "a tenth", small.seconds, "seconds", at_most=11)
    bench.compare("ten times the documents: the store", two.objects, "a tenth", small.objects, "objects", at_most=11)
    if os.environ.get("KEYMILL_BENCH_ALL"):
        whole = train(bench, 2, bench.data("keyphrases/train"), FLAGS)
        bench.record("all of `keyphrases/train` on two workers", whole.seconds, "s")
        bench.compare("its largest process", whole.peak_mb, "limit", 2048, "MB", at_most=1)
    else:
        bench.record("the largest process", max(one.peak_mb, two.peak_mb), "MB")
    bench.note("One worker and two wrote the same model bytes.")


def first_abstracts(bench: Bench, count: int) -> Path:
    path = bench.scratch / f"{count}.jsonl"
    with gzip.open(bench.data("keyphrases/train/acm-cr.jsonl.gz")) as lines:
        path.write_bytes(b"".join(itertools.islice(lines, count)))
    return path


def free_ports() -> int:
    """A port that is free, as is the next."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first, socket.socket() as second:
            port: int = first.getsockname()[1]
            if second.connect_ex(("127.0.0.1", port + 1)) != 0:
                return port


def train(bench: Bench, workers: int, corpus: Path, flags: list[str]) -> Training:
    folder = bench.scratch / f"{corpus.stem}-on-{workers}"
    cluster: list[str | Path] = [ROOT / "scripts/cluster", "-w", str(workers), "-p", str(free_ports()), folder]
    report = json.loads(
        bench.measure([*cluster, sys.executable, "-B", __file__, folder / "model", *flags, corpus], cores=2).stdout
    )
    objects = sum(1 for _ in (folder / "minio/keymill").rglob("xl.meta"))
    return Training(report["seconds"], report["peak_mb"], objects, (folder / "model").read_bytes())


def worker_peaks_kb() -> list[int]:
    """The peak memory of the workers that scripts/cluster, this process's parent, has started."""
    parent = os.getppid()
    statuses = [
        Path(f"/proc/{child}/status").read_text() for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    ]
    return [int(status.split("VmHWM:")[1].split()[0]) for status in statuses if status.split()[1] in ("worker", "nats-server")]


def train_in_cluster(model: str, *arguments: str) -> None:
    start = time.perf_counter()
    command = ["coordinator", "train", "--model", "m", *arguments]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit("train failed")
    subprocess.run(["coordinator", "models", "export", "m", model], stdout=sys.stderr, check=True)
    print(json.dumps({"seconds": seconds, "peak_mb": max(usage.ru_maxrss, *worker_peaks_kb()) / 1024}))


if __name__ == "__main__":
    train_in_cluster(*sys.argv[1:])
