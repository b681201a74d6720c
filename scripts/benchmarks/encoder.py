"""The encoder

keymill's encoder, with 8-bit weights, beside ONNX Runtime in float32 with its fused transformer operators, on the
same layers and one core. Both read the first 120 words of 200 PubMed abstracts, one at a time. The times cover
splitting into pieces and the transformer, and leave out loading. Runs alternate, and the median of three counts.
"""

import json
import math
import statistics
import subprocess

import samples
from harness import ROOT, Bench, BenchError

ENCODERS = {"FacebookAI/roberta-base": 4, "sentence-transformers/all-MiniLM-L6-v2": 6}


def run(bench: Bench) -> None:
    program, texts = bench.scratch / "encode", bench.scratch / "texts.txt"
    subprocess.run(["go", "build", "-o", program, "./scripts/benchmarks/encode"], cwd=ROOT, check=True)
    # The first word is one piece, so that the two programs' first vectors can be compared.
    lines = [["the", *row["abstract"].split()[:119]] for row in samples.abstracts(bench, 200)]
    texts.write_text("".join(" ".join(words) + "\n" for words in lines))
    words = sum(map(len, lines))
    for name, layers in ENCODERS.items():
        ours, theirs = [], []
        for _ in range(1 if bench.sliver else 3):
            ours.append(json.loads(bench.measure([program, name, str(layers), texts]).stdout))
            theirs.append(json.loads(bench.measure([*bench.peer("onnx_encoder"), name, ours[0]["revision"], str(layers), texts]).stdout))
        if math.dist(ours[0]["vector"], theirs[0]["vector"]) > 0.1 * math.hypot(*theirs[0]["vector"]):
            raise BenchError(f"the two programs' vectors differ for {name}")
        our_rate, their_rate = (words / statistics.median(run["seconds"] for run in runs) for runs in (ours, theirs))
        bench.compare(f"`{name}`, {layers} layers", our_rate, "ONNX Runtime", their_rate, "words/s", at_least=1)
