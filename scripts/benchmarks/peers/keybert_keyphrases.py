"""Print KeyBERT's 15 keyphrases as records that `coordinator eval` reads.

The argument is a JSON Lines file with an id and a text in each line. KeyBERT has its default encoder,
all-MiniLM-L6-v2, and its English stop words. Its candidates have one or two words: by default they have only one.
"""

# mypy: disable-error-code="import-not-found, import-untyped, misc"

import json
import sys
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from keybert import KeyBERT
from keybert.backend import BaseEmbedder
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
BATCH = 64


class Encoder(BaseEmbedder):
    """The mean of a text's token vectors, as sentence-transformers computes it."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def embed(self, documents: list[str], verbose: bool = False) -> Any:
        pieces = [self.tokenizer.encode(str(text)).ids for text in documents]
        by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(pieces):
            by_length.setdefault(len(ids), []).append(row)
        vectors = numpy.zeros((len(pieces), 384), dtype=numpy.float32)
        for rows in by_length.values():
            for start in range(0, len(rows), BATCH):
                batch = numpy.array([pieces[row] for row in rows[start : start + BATCH]], dtype=numpy.int64)
                inputs = {"input_ids": batch, "attention_mask": numpy.ones_like(batch), "token_type_ids": numpy.zeros_like(batch)}
                vectors[rows[start : start + BATCH]] = self.session.run(None, inputs)[0].mean(axis=1)
        return vectors


def main() -> None:
    with Path(sys.argv[1]).open() as lines:
        rows = [json.loads(line) for line in lines]
    lists = KeyBERT(Encoder()).extract_keywords([row["text"] for row in rows], keyphrase_ngram_range=(1, 2), top_n=15)
    for row, phrases in zip(rows, lists, strict=True):
        print(json.dumps({"id": row["id"], "keyphrases": [{"text": phrase} for phrase, _ in phrases]}))


if __name__ == "__main__":
    main()
