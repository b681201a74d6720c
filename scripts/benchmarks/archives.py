"""Extraction from archives

`coordinator extract` with the built-in `keyphrases` model, whole command. XML is the two
sample tarballs; plain text is the same papers' text, as `--with-text` gives it, in a
tarball too. Those run on one core, and are the median of three. Workers are
separate processes of one thread each, on a real NATS server and a folder store; they
read the XML tarballs three times over. All processes share two cores, and the figure
is the median of three alternating runs.
"""

import contextlib
import io
import json
import tarfile
from pathlib import Path

from harness import Bench, Command, Run, median
from training_workers import nats, running

TARBALLS = ("papers/elsevier-xml.tar.gz", "papers/pmc-jats.tar.gz")


def run(bench: Bench) -> None:
    papers = read_papers(bench)
    xml = pack(bench.scratch / "xml.tar.gz", papers)
    xml_against_text(bench, xml)
    copies = 1 if bench.sliver else 3
    many = pack(bench.scratch / "many.tar.gz", {f"{n}/{name}": data for n in range(copies) for name, data in papers.items()})
    two_workers_against_one(bench, many)


def read_papers(bench: Bench) -> dict[str, bytes]:
    papers: dict[str, bytes] = {}
    for name in TARBALLS:
        with tarfile.open(bench.data(name)) as tar:
            for member in tar.getmembers()[: 3 if bench.sliver else None]:
                if content := tar.extractfile(member):
                    papers[member.name] = content.read()
    return papers


def pack(path: Path, files: dict[str, bytes]) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def extract(bench: Bench, *args: str | Path) -> Command:
    return [bench.coordinator, "extract", "--out", "results.jsonl", *args]


def xml_against_text(bench: Bench, xml: Path) -> None:
    bench.measure(extract(bench, "--with-text", xml), cores=2)
    with (bench.scratch / "results.jsonl").open(encoding="utf-8") as lines:
        texts = {record["id"]: record["text"] for record in map(json.loads, lines)}
    plain = pack(bench.scratch / "text.tar.gz", {f"{name}.txt": text.encode() for name, text in texts.items()})
    words = sum(len(text.split()) for text in texts.values())
    from_xml, from_text = (bench.measure(extract(bench, archive), repeat=3).wall for archive in (xml, plain))
    bench.compare(f"{len(texts)} XML papers", words / from_xml, "as plain text", words / from_text, "words/s", at_least=0.7)


def two_workers_against_one(bench: Bench, archive: Path) -> None:
    with nats(bench) as url:
        rounds = [[on_workers(bench, url, workers, archive) for workers in (1, 2)] for _ in range(1 if bench.sliver else 3)]
    one, two = (median(runs).wall for runs in zip(*rounds, strict=True))
    bench.compare("two workers", two, "one worker", one, "s", at_least=1.7)


def on_workers(bench: Bench, url: str, workers: int, archive: Path) -> Run:
    with contextlib.ExitStack() as stack:
        for core in bench.cores(workers):
            stack.enter_context(running(bench, ["taskset", "-c", str(core), bench.worker, "--nats", url, "--threads", "1"]))
        return bench.measure(extract(bench, "--nats", url, archive), cores=2)
