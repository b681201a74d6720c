"""Score the keyphrases recipe, YAKE and TF-IDF by `coordinator eval`. Run it through scripts/keyphrase-accuracy."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / os.environ.get("KEYMILL_DATA", "../shared/data")
SEMEVAL = DATA / "semeval2010"
ELSEVIER = DATA / "papers/elsevier-xml.tar.gz"
BIOLOGY = DATA / "papers/pmc-jats.tar.gz"
FOLDS = 4
SEMEVAL_ONLY = "`keyphrases`, trained on SemEval-2010 alone"

Record = dict[str, Any]


def run(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def records(lines: str) -> list[Record]:
    return [json.loads(line) for line in lines.split("\n") if line]


def noun_phrases(conllu: str) -> Iterator[tuple[str, list[str]]]:
    """Each document's ID, and its longest runs of adjectives and nouns that end in a noun."""
    for document in conllu.split("# newdoc id = ")[1:]:
        name, *lines = document.split("\n")
        phrases, words, complete = [], "", ""
        for cells in (line.split("\t") for line in lines):
            tag = cells[4] if len(cells) == 10 and len(cells[1]) > 1 else ""
            if words and cells[1:2] == ["-"]:
                words = words.rstrip() + "-"
            elif tag.startswith(("NN", "JJ")):
                words += cells[1].lower() + " "
                if tag.startswith("NN"):
                    complete = words.removesuffix(cells[1].lower() + " ") + cells[2]
            else:
                phrases += [complete] if complete else []
                words = complete = ""
        yield name, phrases


class Study:
    """A scratch folder with a coordinator and a store."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        run("go", "build", "-o", f"{scratch}/", "./cmd/coordinator", "./scripts/papers")

    def coordinator(self, *arguments: str | Path) -> str:
        return run(self.scratch / "coordinator", *arguments, "--store", self.scratch / "store")

    def write(self, name: str, rows: Iterable[Record]) -> Path:
        path = self.scratch / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def papers(self, source: Path) -> list[Record]:
        return records(run(self.scratch / "papers", source))

    def train(self, keys: Path, *inputs: Path) -> str:
        return self.coordinator("train", "--recipe", "keyphrases", "--model", "study", "--keys", keys, *inputs).strip()

    def extract(self, model: str, source: Path) -> list[Record]:
        return records(self.coordinator("extract", "--model", model, "--format", "jsonl", source))

    def baselines(self, texts: dict[str, str]) -> dict[str, list[Record]]:
        path = self.write("texts", ({"id": name, "text": text} for name, text in texts.items()))
        counts = {
            name: Counter(phrases)
            for name, phrases in noun_phrases(self.coordinator("annotate", "--layers", "tags,lemmas", path))
        }
        documents = Counter(phrase for count in counts.values() for phrase in count)
        tfidf = []
        for name, count in counts.items():
            weights = Counter({phrase: n * math.log(len(counts) / documents[phrase]) for phrase, n in count.items()})
            tfidf.append({"id": name, "keyphrases": [{"text": phrase} for phrase, _ in weights.most_common(15)]})
        return {"YAKE": records(run(sys.executable, ROOT / "scripts/benchmarks/peers/yake_keyphrases.py", path)), "TF-IDF": tfidf}

    def table(self, title: str, gold: Path, systems: dict[str, list[Record]]) -> None:
        print(f"\n| {title} | F@5 | F@10 | F@15 |\n| --- | --- | --- | --- |")
        for name, predictions in systems.items():
            summary = json.loads(self.coordinator("eval", "--json", "--gold", gold, "--pred", self.write("pred", predictions)))
            cells = [(100 * s["f1"], *(100 * end for end in s["f1_interval"])) for s in summary["scores"]]
            print("|", name, "|", " | ".join(f"{f:.1f} ({low:.1f} to {high:.1f})" for f, low, high in cells), "|", flush=True)


def semeval(study: Study) -> str:
    """Returns the model that it trained."""
    test = SEMEVAL / "test"
    systems = study.baselines({paper["id"]: paper["text"] for paper in study.papers(test)})
    model = study.train(SEMEVAL / "keys/train.combined.stem.json", SEMEVAL / "train")
    systems[SEMEVAL_ONLY] = study.extract(model, test)
    systems["the built-in model"] = study.extract("keyphrases", test)
    study.table("SemEval-2010 test, combined keys", SEMEVAL / "keys/test.combined.stem.json", systems)
    return model


def elsevier(study: Study, semeval_model: str) -> None:
    """The built-in model has seen these papers, so its training is repeated without each fold."""
    papers = [paper for paper in study.papers(ELSEVIER) if paper["keywords"]]
    abstracts = study.write("abstracts", ({key: paper[key] for key in ("id", "title", "abstract")} for paper in papers))
    semeval_keys = json.loads((SEMEVAL / "keys/train.combined.json").read_text().replace("datum", "data"))
    biology_keys = records((ROOT / "scripts/biology-keys.jsonl").read_text())
    ours: dict[Path, list[Record]] = {ELSEVIER: [], abstracts: []}
    for fold in range(FOLDS):
        held_out = {paper["id"] for paper in papers[fold::FOLDS]}
        keys = study.write("keys", [semeval_keys, *biology_keys, *(paper for paper in papers if paper["id"] not in held_out)])
        model = study.train(keys, SEMEVAL / "train", ELSEVIER, BIOLOGY)
        for source, found in ours.items():
            found += [record for record in study.extract(model, source) if record["id"] in held_out]
    gold = study.write("gold", papers)
    for view, source, texts in (
        ("full text", ELSEVIER, {paper["id"]: paper["text"] for paper in papers}),
        ("title and abstract", abstracts, {paper["id"]: f"{paper['title']}.\n\n{paper['abstract']}" for paper in papers}),
    ):
        systems = study.baselines(texts)
        systems[SEMEVAL_ONLY] = [record for record in study.extract(semeval_model, source) if record["id"] in texts]
        systems["the built-in model's training, cross-validated"] = ours[source]
        study.table(f"{len(papers)} Elsevier papers, {view}", gold, systems)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        work = Study(Path(folder))
        elsevier(work, semeval(work))
