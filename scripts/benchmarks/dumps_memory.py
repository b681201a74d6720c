"""Memory for dumps and exports

The peak memory of `coordinator extract --out FOLDER` on two cores, for 200,000 records beside
20,000, one run each. The files are those of the `dumps` section, but to save time each has its
sample's smallest record, and abstracts of twenty words. It takes about ten minutes.
The Parquet files have DuckDB's default layout, whose pages grow with the first 122,880 rows.
"""

from dump_files import read_papers, writers
from harness import Bench
from scale import extract


def run(bench: Bench) -> None:
    small, large = (20, 200) if bench.sliver else (20_000, 200_000)
    papers = list(read_papers(bench, large, words=20))
    for name, write in writers(bench, share=0).items():
        peaks = []
        for count in (small, large):
            write(bench.scratch / name, papers[:count])
            peaks.append(extract(bench, bench.scratch / name, count).peak_mb)
        (bench.scratch / name).unlink()
        bench.compare(f"{name}, {large:,} records", peaks[1], f"{small:,}", peaks[0], "MB", at_most=1.3)
