"""Print yake-rust's 15 keyphrases, with its default settings, for each id and text of a JSON Lines file."""

import json
import sys

from yake_rust import Yake


def main() -> None:
    extractor = Yake(language="en")
    with open(sys.argv[1]) as lines:
        for row in map(json.loads, lines):
            found = extractor.get_n_best(row["text"], n=15)
            print(json.dumps({"id": row["id"], "keyphrases": [{"text": phrase} for phrase, _ in found]}))


if __name__ == "__main__":
    main()
