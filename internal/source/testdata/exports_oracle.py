"""Print the titles, abstracts and bodies in the sample exports, as Python's own parsers find them.

Usage: exports_oracle.py EXPORTS SCRATCH. It also saves arXiv's records in SCRATCH,
as openpyxl and DuckDB write them. The output maps a file to the texts of each record.
"""

import csv
import gzip
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import openpyxl

exports, scratch = map(Path, sys.argv[1:])


def read(name: str) -> str:
    return (exports / name).read_text(encoding="utf-8-sig")


def elements(data: str | bytes, record: str, *parts: str) -> list[list[str]]:
    return [["".join(e.itertext()) for part in parts for e in r.findall(part)] for r in ElementTree.fromstring(data).iter(record)]


def matches(name: str, record_start: str, field: str) -> list[list[str]]:
    return [re.findall(field, record, re.MULTILINE) for record in re.split(record_start, read(name), flags=re.MULTILINE)[1:]]


def uninvert(index: dict[str, list[int]]) -> str:
    return " ".join(word for _, word in sorted((at, word) for word, places in index.items() for at in places))


def paragraphs(name: str) -> list[list[str]]:
    paper = json.loads(read(name))
    return [[paper.get("metadata", {}).get("title", ""), *(p["text"] for p in paper["abstract"] + paper["body_text"])]]


citation = ("MedlineCitation", "Article/ArticleTitle", "Article/Abstract/AbstractText")
ris = (r"^TY  - ", r"^(?:TI|T1|AB|N2)  - (.*)")
arxiv = [json.loads(line) for line in read("arxiv-metadata.json").splitlines()]
texts = {
    "pubmed-baseline.xml.gz": elements(gzip.decompress((exports / "pubmed-baseline.xml.gz").read_bytes()), *citation),
    "pubmed-efetch.xml": elements(read("pubmed-efetch.xml"), *citation),
    "pubmed-medline.txt": matches("pubmed-medline.txt", r"^PMID- ", r"^(?:TI|AB)  - (.*(?:\n {6}.*)*)"),
    "web-of-science.txt": matches("web-of-science.txt", r"^PT ", r"^(?:TI|AB) (.*(?:\n {3}.*)*)"),
    "web-of-science-tabs.txt": [
        [r["TI"], r["AB"]] for r in csv.DictReader(read("web-of-science-tabs.txt").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    ],
    "scopus.bib": matches("scopus.bib", r"^@", r"^\t(?:title|abstract) = (.*)"),
    "scopus.ris": matches("scopus.ris", *ris),
    "embase.ris": matches("embase.ris", *ris),
    "openalex.json": [[r["title"], uninvert(r["abstract_inverted_index"])] for r in json.loads(read("openalex.json"))],
    "crossref.json": [[*r["title"], r["abstract"]] for r in json.loads(read("crossref.json"))["message"]["items"]],
    "arxiv-metadata.json": [[r["title"], r["abstract"]] for r in arxiv],
    "s2orc-2020.json": paragraphs("s2orc-2020.json"),
    "s2orc-2021.json": paragraphs("s2orc-2021.json"),
    "springer.csv": [[r["Item Title"]] for r in csv.DictReader(read("springer.csv").splitlines())],
    "bioc.xml": elements(read("bioc.xml"), "document", "passage/text"),
    "prodigy.jsonl": [[json.loads(line)["text"]] for line in read("prodigy.jsonl").splitlines()],
    "arxiv.xlsx": [[r["title"], r["abstract"]] for r in arxiv],
    "arxiv.parquet": [[r["title"], r["abstract"]] for r in arxiv],
}

book = openpyxl.Workbook()
for row in [["id", "title", "abstract", "year"], *([r["id"], r["title"], r["abstract"], 2007] for r in arxiv)]:
    book.active.append(row)
book.save(scratch / "arxiv.xlsx")
duckdb.read_json(str(exports / "arxiv-metadata.json")).write_parquet(str(scratch / "arxiv.parquet"))
json.dump(texts, sys.stdout)
