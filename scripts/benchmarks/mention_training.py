"""Training scienceie on workers

`coordinator train --recipe scienceie`, the whole command, over a real NATS server and MinIO, which
`scripts/cluster` starts with an empty store for each run. Each worker has one thread, and all processes
share two cores. The documents are distinct abstracts of `keyphrases/train/acm-cr`, model-labelled by the
built-in `scienceie`. Memory is the peak of the largest process, MinIO's aside. It takes about ten minutes.
"""

from pathlib import Path

import samples
from harness import Bench, BenchError
from keyphrase_training import train

FLAGS = ["--recipe", "scienceie"]


def run(bench: Bench) -> None:
    documents = 20 if bench.sliver else 20_000
    many, few = (model_labelled(bench, count) for count in (documents, documents // 10))
    one, two, small = train(bench, 1, many, FLAGS), train(bench, 2, many, FLAGS), train(bench, 2, few, FLAGS)
    if one.model != two.model:
        raise BenchError("the model depends on the number of workers")
    bench.compare(f"{documents:,} abstracts on two workers", two.seconds, "one", one.seconds, "seconds", at_most=0.62)
    bench.compare("ten times the documents: time", two.seconds, "a tenth", small.seconds, "seconds", at_most=11)
    bench.compare("ten times the documents: the store", two.objects, "a tenth", small.objects, "objects", at_most=10)
    bench.compare("the largest process", max(one.peak_mb, two.peak_mb), "limit", 2048, "MB", at_most=1)
    bench.note("One worker and two wrote the same model bytes.")


def model_labelled(bench: Bench, count: int) -> Path:
    """A brat folder of so many different abstracts."""
    distinct = {row["abstract"]: row for row in samples.abstracts(bench, 2 * count, "acm-cr")}
    texts, folder = samples.write(bench, str(count), list(distinct.values())[:count]), bench.scratch / f"labelled-{count}"
    bench.measure([bench.coordinator, "extract", "--model", "scienceie", "--format", "brat", "--out", folder, texts], cores=2)
    return folder
