"""Print YAKE's 15 keyphrases, with its default settings, as records that `coordinator eval` reads.

The argument is a folder of .txt files, or a JSON Lines file with an id and a text in each line.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import yake  # type: ignore[import-not-found, import-untyped, unused-ignore]


def documents(path: Path) -> Iterator[tuple[str, str]]:
    if path.is_dir():
        yield from ((file.stem, file.read_text()) for file in sorted(path.glob("*.txt")))
    else:
        with path.open() as lines:
            yield from ((row["id"], row["text"]) for row in map(json.loads, lines))


def main() -> None:
    extractor = yake.KeywordExtractor(lan="en", top=15)
    for name, text in documents(Path(sys.argv[1])):
        print(json.dumps({"id": name, "keyphrases": [{"text": phrase} for phrase, _ in extractor.extract_keywords(text)]}))


if __name__ == "__main__":
    main()
