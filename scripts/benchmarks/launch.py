"""launch.py REPORT CORES COMMAND...: run a command on some cores, and write what it used to REPORT.

Linux starts a child's peak memory at its parent's, so the parent must be a small process like this one.
"""

import json
import os
import sys
import time


def main(report: str, cores: str, *command: str) -> int:
    os.sched_setaffinity(0, [int(core) for core in cores.split(",")])
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    with open(report, "w") as file:
        json.dump({"wall": wall, "cpu": usage.ru_utime + usage.ru_stime, "peak_mb": usage.ru_maxrss * 1024 / 1e6}, file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
