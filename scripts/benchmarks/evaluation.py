"""Evaluation

`coordinator eval` over 200,000 invented abstracts of 1,300 characters, on one core. For mentions, the gold is
one PubTator file with 10 spans of 6 types in each abstract, and the prediction has 10 spans. For keyphrases, the
gold is JSON Lines that holds each abstract beside its 5 keys, and the prediction has 15 phrases. The peer is
the first release, on the keyphrases, since it reads no PubTator.
"""

import json
import random
from pathlib import Path

from harness import Bench, BenchError

LIMIT_MB = 400
WORD = 8  # letters, so that a word's offsets follow from its place


def write_files(folder: Path, count: int) -> None:
    """Half of each document's spans and two of its keys are predicted."""
    rng = random.Random(1)
    vocabulary = sorted({"".join(rng.choices("bcdfghklmnprtaeiou", k=WORD - 1)) + "x" for _ in range(50_000)})

    def span(n: int, words: list[str], place: int) -> dict[str, str | int | float]:
        start = place * (WORD + 1)
        return {
            "id": f"T{place}",
            "type": f"Type{(n + place) % 6}",
            "start": start,
            "end": start + WORD,
            "text": words[place],
            "score": 0.5,
        }

    with (
        (folder / "spans.txt").open("w") as gold_spans,
        (folder / "mentions.jsonl").open("w") as mentions,
        (folder / "keys.jsonl").open("w") as gold_keys,
        (folder / "ranked.jsonl").open("w") as ranked,
    ):
        for n in range(count):
            words = rng.sample(vocabulary, 145)
            title, abstract = " ".join(words[:10]), " ".join(words[10:])
            gold_spans.write(f"{n}|t|{title}\n{n}|a|{abstract}\n")
            for place in range(0, 100, 10):
                gold_spans.write("{n}\t{start}\t{end}\t{text}\t{type}\n".format(n=n, **span(n, words, place)))
            record = {"id": str(n), "source": f"abstracts.jsonl:{n + 1}", "title": title}
            print(json.dumps({**record, "mentions": [span(n, words, place) for place in range(0, 50, 5)]}), file=mentions)
            phrases = [" ".join(words[place : place + 2]) for place in range(0, 36, 2)]
            print(json.dumps({"id": str(n), "title": title, "abstract": abstract, "keywords": phrases[:5]}), file=gold_keys)
            print(
                json.dumps({**record, "keyphrases": [{"text": text, "score": 0.5, "spans": [[0, 17]]} for text in phrases[3:]]}),
                file=ranked,
            )


def run(bench: Bench) -> None:
    count = 500 if bench.sliver else 200_000
    write_files(bench.scratch, count)
    keyphrases = ["eval", "--json", "--gold", "keys.jsonl", "--pred", "ranked.jsonl"]
    spans = bench.measure([bench.coordinator, "eval", "--json", "--gold", "spans.txt", "--pred", "mentions.jsonl"])
    ours, theirs = bench.measure([bench.coordinator, *keyphrases]), bench.measure([bench.released, *keyphrases])
    for done, want in ((spans, 5 * count), (ours, 2 * count), (theirs, 2 * count)):
        if (correct := json.loads(done.stdout)["scores"][-1]["correct"]) != want:
            raise BenchError(f"eval counts {correct} as correct, and {want} are")
    bench.compare("mentions: peak memory", spans.peak_mb, "the limit", LIMIT_MB, "MB", at_most=1)
    bench.compare("keyphrases: peak memory", ours.peak_mb, "the limit", LIMIT_MB, "MB", at_most=1)
    bench.compare("keyphrases: peak memory", ours.peak_mb, "the first release", theirs.peak_mb, "MB")
    bench.compare("keyphrases: time", ours.wall, "the first release", theirs.wall, "s")
