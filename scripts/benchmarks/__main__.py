"""Time keymill beside its peers, and print the results as Markdown.

Run it on a quiet machine. The public data is found through KEYMILL_DATA.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from harness import Bench, BenchError, build, describe_machine


def section_names() -> list[str]:
    """A section is a file beside this one that defines run(bench)."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return [file.stem for file in files if "\ndef run(" in file.read_text()]


def main() -> int:
    known = section_names()
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--sliver", action="store_true", help="try the sections on a little data; the figures mean nothing")
    args = parser.parse_args()
    if unknown := [name for name in args.sections if name not in known]:
        parser.error(f"no section {unknown[0]}: choose from {', '.join(known)}")

    failed = False
    with tempfile.TemporaryDirectory(prefix="keymill-bench-") as folder:
        programs = Path(folder) / "bin"
        build(programs)
        print(describe_machine())
        if args.sliver:
            print("\nThis is a trial on a sliver of the data: the figures mean nothing.")
        for name in args.sections or known:
            section = importlib.import_module(name)
            print(f"\n## {section.__doc__}".rstrip(), flush=True)
            bench = Bench(programs, Path(folder) / name, args.sliver)
            try:
                section.run(bench)
            except BenchError as error:
                bench.note(f"**Failed:** {error}")
                failed = True
            print(bench.report(), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
