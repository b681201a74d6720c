"""python_extract.py MODEL FILE [each]: print the records of a JSON Lines file's dicts, through the Python package.

With "each", print only the median seconds of extract on one of them.
"""

import json
import statistics
import sys
import time

import keymill
import msgspec


def main(name: str, path: str, each: str = "") -> None:
    model = keymill.load(name)
    with open(path, "rb") as lines:
        rows = map(msgspec.json.decode, lines)
        if not each:
            sys.stdout.buffer.writelines(msgspec.json.encode(record) + b"\n" for record in model.extract_many(rows))
            return
        times = []
        for row in rows:
            start = time.perf_counter()
            model.extract(row)
            times.append(time.perf_counter() - start)
    print(json.dumps(statistics.median(times)))


if __name__ == "__main__":
    main(*sys.argv[1:])
