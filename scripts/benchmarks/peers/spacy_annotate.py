"""Prints the seconds that spaCy's en_core_web_sm, once loaded, takes over the given text files."""

import sys
import time
from pathlib import Path

import spacy


def main() -> None:
    pipeline = spacy.load("en_core_web_sm")
    texts = [Path(name).read_text(encoding="utf-8") for name in sys.argv[1:]]
    start = time.perf_counter()
    for text in texts:
        pipeline(text)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
