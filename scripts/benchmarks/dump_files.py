"""The same papers, written as each database would write them.

A record is a real one from the sample exports, with all its authors, references and
other fields, in which the ID, the title and the abstract are replaced.
"""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import duckdb
import openpyxl
from harness import Bench, BenchError


@dataclass(frozen=True)
class Paper:
    id: int
    title: str
    abstract: str


Writer = Callable[[Path, Iterable[Paper]], None]
BASELINE = "papers.jsonl.gz"


def writers(bench: Bench, share: float) -> dict[str, Writer]:
    """A writer for each file name. Its template is larger than that share of its sample's records."""

    def sample(name: str) -> str:
        data = bench.data(f"exports/{name}").read_bytes()
        return (gzip.decompress(data) if name.endswith(".gz") else data).decode("utf-8-sig").replace("\r\n", "\n")

    def pick(records: list[str]) -> str:
        return sorted(records, key=len)[int(share * (len(records) - 1))]

    def template(name: str, record: str, *fields: str, quote: Callable[[str], str] = str) -> Callable[[Paper], str]:
        """Each field is a pattern whose first group is kept, and whose rest is the ID, the title or the abstract."""
        whole = [r for r in re.findall(record, sample(name), re.MULTILINE | re.DOTALL) if all(re.search(f, r, re.MULTILINE) for f in fields)]
        if not whole:
            raise BenchError(f"{name} has no record with an ID, a title and an abstract")
        form = pick(whole).replace("{", "{{").replace("}", "}}")
        for n, field in enumerate(fields):
            form = re.sub(field, rf"\g<1>{{{n}}}", form, count=1, flags=re.MULTILINE)
        return lambda p: form.format(p.id, quote(p.title), quote(p.abstract))

    def as_json(records: list[dict[str, Any]], fields: Callable[[Paper], dict[str, Any]]) -> Callable[[Paper], str]:
        replaced = fields(Paper(0, "", ""))
        rest = pick([json.dumps({k: v for k, v in r.items() if k not in replaced}) for r in records])
        return lambda p: f"{json.dumps(fields(p))[:-1]}, {rest[1:]}"

    xml = template("pubmed-baseline.xml.gz", r"<MedlineCitation .*?</MedlineCitation>\n", r"(<PMID[^>]*>)\d+", r"(<ArticleTitle>)[^<]*",
                   r"(<Abstract>\s*<AbstractText>)[^<]*", quote=escape)  # fmt: skip
    medline = template("pubmed-medline.txt", r"^PMID- .*?\n\n", r"^(PMID- )\d+", r"^(TI  - ).*(\n {6}.*)*", r"^(AB  - ).*(\n {6}.*)*")
    ris = template("scopus.ris", r"^TY  - .*?^ER  -.*?\n", r"^(DO  - ).*", r"^(TI  - ).*", r"^(AB  - ).*")
    wos = template("web-of-science.txt", r"^PT .*?^ER\n", r"^(UT ).*", r"^(TI ).*(\n {3}.*)*", r"^(AB ).*(\n {3}.*)*")
    bib = template("scopus.bib", r"^@.*?^\}\n", r"^(@\w+\{+)[^,]+", r"^(\ttitle = \{+).*[^}](?=\}+,$)", r"^(\tabstract = \{+).*[^}](?=\}+,$)")
    openalex = as_json(json.loads(sample("openalex.json")), lambda p: {"id": p.id, "title": p.title, "abstract_inverted_index": invert(p.abstract)})
    crossref = as_json(json.loads(sample("crossref.json"))["message"]["items"], lambda p: {"DOI": p.id, "title": [p.title], "abstract": p.abstract})
    arxiv = as_json([json.loads(line) for line in sample("arxiv-metadata.json").splitlines()], vars)
    return {
        BASELINE: text(lambda p: json.dumps(vars(p)), "\n"),
        "pubmed.xml.gz": text(xml, "", "<MedlineCitationSet>\n", "</MedlineCitationSet>\n"),
        "medline.txt.gz": text(medline),
        "scopus.ris.gz": text(ris, "\n"),
        "web-of-science.txt.gz": text(wos, "\n", "FN Web of Science\nVR 1.0\n", "\nEF\n"),
        "scopus.bib.gz": text(bib, "\n"),
        "openalex.jsonl.gz": text(openalex, "\n"),
        "crossref.json.gz": text(crossref, ",", '{"message":{"items":[', "]}}"),
        "arxiv.json.gz": text(arxiv, "\n"),
        "s2orc.jsonl.gz": text(lambda p: json.dumps({"paper_id": p.id, "title": p.title, "pdf_parse": {"abstract": [{"text": p.abstract}]}}), "\n"),
        "papers.csv.gz": text(csv_row, "", "id,title,abstract\n"),
        "papers.xlsx": workbook,
        "papers.parquet": parquet,
    }


def invert(abstract: str) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for position, word in enumerate(abstract.split()):
        index.setdefault(word, []).append(position)
    return index


def csv_row(paper: Paper) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(vars(paper).values())
    return row.getvalue()


def text(record: Callable[[Paper], str], between: str = "", head: str = "", tail: str = "") -> Writer:
    def write(path: Path, papers: Iterable[Paper]) -> None:
        with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as out:
            out.write(head)
            out.writelines((between if n else "") + record(paper) for n, paper in enumerate(papers))
            out.write(tail)

    return write


def workbook(path: Path, papers: Iterable[Paper]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["id", "title", "abstract"])
    for paper in papers:
        sheet.append(list(vars(paper).values()))
    book.save(path)


def parquet(path: Path, papers: Iterable[Paper]) -> None:
    lines = path.with_name("for-parquet.jsonl.gz")
    text(lambda p: json.dumps(vars(p)), "\n")(lines, papers)
    duckdb.read_json(str(lines)).write_parquet(str(path))


def read_papers(bench: Bench, count: int, words: int | None = None) -> Iterable[Paper]:
    """Papers on computing, without the signs that mean something in TeX. Abstracts may be cut to so many words."""
    with gzip.open(bench.data("keyphrases/train/acm-cr.jsonl.gz"), "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for _, line in zip(range(count), lines, strict=False)]
    for n in range(count):
        title, abstract = (re.sub(r"[\\{}$\x00-\x1f]", " ", records[n % len(records)][part]).split() for part in ("title", "abstract"))
        yield Paper(n + 1, " ".join(["On", *title]), " ".join(abstract[:words]))
