"""Every command, through every interface

Whole commands on one core, once each, on a small and a large input: seconds, and peak memory in MB. "Before" is the
last release on the large input. A worker is a process of one thread on a real NATS server, on the other core, and
memory is the coordinator's. For the API, time is the client's for one batch, and memory is the server's. For Python,
memory is that of the larger of its two processes. The column files are CoNLL-2000's sentences with synthetic labels,
cut to other lengths and read by a template that no speed was tuned on; `learn` runs to its own stop.
"""

import http.client
import re
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import samples
from api import serving
from crf_runs import conll, read_rows, write_rows
from harness import Bench, BenchError, Command, Run, figure
from training_workers import nats, running

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,1]\nU2:%x[1,1]/%x[2,1]\nU3:%x[-3,1]\nU4:%x[0,1]\nU5:%x[1,0]\nB\n"
Arguments = Callable[[Path], Sequence[str | Path]]


class Table:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.rows = ["| | through | small | large | before |", "| --- | --- | --- | --- | --- |"]

    def add(self, what: str, through: str, runs: Sequence[Run]) -> None:
        cells = [f"{figure(run.wall)} s, {run.peak_mb:,.0f} MB" for run in runs]
        self.rows.append(f"| {what} | {through} | {' | '.join([*cells, ''][:3])} |")

    def command(self, what: str, inputs: Sequence[Path], arguments: Arguments, released: bool = True) -> None:
        runs = [self.bench.measure([self.bench.coordinator, *arguments(path)]) for path in inputs]
        if released:
            own_store = {"KEYMILL_STORE": str(self.bench.scratch / "released-store")}
            runs.append(self.bench.measure([self.bench.last_release, *arguments(inputs[-1])], env=own_store))
        self.add(what, "command line", runs)

    def program(self, what: str, through: str, inputs: Sequence[Path], command: Command, cores: int = 1) -> None:
        self.add(what, through, [self.bench.measure([*command, path], cores=cores) for path in inputs])


def run(bench: Bench) -> None:
    table = Table(bench)
    training(bench, table)
    extraction(bench, table)
    column_files(bench, table)
    bench.note("\n".join(table.rows))


def training(bench: Bench, table: Table) -> None:
    mentions = [bench.data("scienceie/dev"), bench.data("scienceie/dev" if bench.sliver else "scienceie/train")]
    ranked = [bench.data("keyphrases/train/pmc-neuro.jsonl.gz"), bench.data("keyphrases/train/vispub.jsonl.gz")]
    for recipe, corpora, sizes in [
        ("ntnu", mentions, "50 and 350 paragraphs"), ("scienceie", mentions, "50 and 350 paragraphs"),
        ("bhaskar", ranked, "891 and 2,992 abstracts"), ("keyphrases", ranked, "891 and 2,992 abstracts"),
    ]:  # fmt: skip
        sample = ["--sample", "30"] if bench.sliver else []
        flags = ["train", "--recipe", recipe, "--model", f"my-{recipe}", *sample]
        table.command(f"`train {recipe}`, {sizes}", corpora, then(flags))
    adapt = ["train", "--adapt", "biomedical", "--model", "adapted"]
    diseases = bench.data("entities/ncbi-disease/dev.txt")
    runs = [bench.measure([bench.coordinator, *adapt, "--sample", size, diseases]) for size in ("20", "100")]
    table.add("`train --adapt`, 20 and 100 abstracts", "command line", runs)


def then(flags: Sequence[str | Path]) -> Arguments:
    return lambda path: [*flags, path]


def extraction(bench: Bench, table: Table) -> None:
    abstracts = [samples.write(bench, f"abstracts-{n}", samples.abstracts(bench, n)) for n in (1, 2000)]
    with nats(bench) as url:
        for model in ("keyphrases", "scienceie"):
            what = f"`extract {model}`, 1 and 2,000 abstracts"
            table.command(what, abstracts, then(["extract", "--model", model]))
            with running(bench, ["taskset", "-c", str(bench.cores(2)[0]), bench.worker, "--nats", url, "--threads", "1"]):
                table.program("", "a worker", abstracts, [bench.coordinator, "extract", "--nats", url, "--model", model])
            table.add("", "API", [batch(bench, model, path) for path in abstracts])
            table.program("", "Go", abstracts, [bench.library, model])
            table.program("", "Python", abstracts, [*bench.peer("python_extract"), model])
    for model in ("biomedical", "my-ntnu", "my-bhaskar"):
        what = f"`extract {model.removeprefix('my-')}`, 1 and 2,000 abstracts"
        table.command(what, abstracts, then(["extract", "--model", model]))
    few = [abstracts[0], samples.write(bench, "abstracts-200", samples.abstracts(bench, 200))]
    table.command("`extract keyphrases-large`, 1 and 200 abstracts", few, then(["extract", "--model", "keyphrases-large"]), released=False)
    mondo = ["--lexicon", f"Disease={bench.data('lexicons/mondo.tsv.gz')}"]
    for model in ("lexicon", "keyphrases"):
        what = f"`extract {model}` with Mondo, 1 and 2,000 abstracts"
        table.command(what, abstracts, then(["extract", "--model", model, *mondo]), released=False)
    raw = [samples.write(bench, f"raw-{n}", samples.abstracts(bench, n)) for n in ((20, 20) if bench.sliver else (50, 200))]
    unlabelled = ["train", "--recipe", "scienceie", "--model", "from-mondo", *mondo, "--unlabelled"]
    table.command("`train --unlabelled`, 50 and 200 abstracts", raw, then(unlabelled), released=False)
    table.command("`annotate`, 1 and 2,000 abstracts", abstracts, then(["annotate"]))

    titles = [{"id": row["id"], "title": row["title"]} for row in samples.abstracts(bench, 50_000, "acm-cr")]
    tiny = [samples.write(bench, f"titles-{n}", titles[:n]) for n in (100, 50_000)]
    table.command("`extract keyphrases`, 100 and 50,000 titles", tiny, lambda path: ["extract", "--out", f"{path}.out.jsonl", path])
    table.command("`terms --html`, on those", tiny, lambda path: ["terms", "--html", "terms.html", f"{path}.out.jsonl"], released=False)
    papers = [row["text"] for row in samples.papers(bench, 100)]
    books = [samples.write(bench, f"book-{n}", [{"id": "book", "text": "\n".join(papers[:n])}]) for n in (1, 100)]
    for model in ("keyphrases", "scienceie"):
        table.command(f"`extract {model}`, a paper, and 100 as one", books, then(["extract", "--model", model]))


def batch(bench: Bench, model: str, path: Path) -> Run:
    with serving(bench) as (pid, port):
        connection, start = http.client.HTTPConnection("127.0.0.1", port), time.perf_counter()
        connection.request("POST", f"/api/v1/extract?model={model}", path.read_bytes(), {"Content-Type": "application/x-ndjson"})
        answer = connection.getresponse().read().decode()
        wall = time.perf_counter() - start
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if '"error":' in answer or not peak:
        raise BenchError(f"the batch failed: {answer[:300]}")
    return Run(wall, 0, int(peak[1]) * 1024 / 1e6, answer, "")


def column_files(bench: Bench, table: Table) -> None:
    tokens = [row for rows in read_rows(conll(bench, "train.txt").read_text()) for row in rows]
    (bench.scratch / "template").write_text(TEMPLATE)
    for labels, length in ((2, 25), (100, 25), (10, 2), (10, 20_000)):
        rows = [[word, tag, f"L{zlib.crc32((word[-1] + chunk).encode()) % labels}"] for word, tag, chunk in tokens]
        files = [
            write_rows(bench.scratch / f"columns-{labels}-{length}-{n}", [rows[i : i + length] for i in range(0, n, length)])
            for n in (len(rows) // 20, len(rows))
        ]
        what = f"{labels} labels, sequences of {length:,}"
        table.command(f"`learn`, {what}", files, lambda path: ["learn", "-f", "2", "template", path, f"{path}.model"])
        table.command(f"`tag`, {what}", files, lambda path: ["tag", "-m", f"{path}.model", path])
    table.command(f"`learn --wapiti`, {what}", files, lambda path: ["learn", "--wapiti", "template", path, "wapiti"], released=False)
