"""Times builds on two one-thread Dask workers and local ones on two threads, in turns, as whole processes.

Run it with `benches/python cluster.py`.
"""

import argparse
import hashlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOCAL = "import boxbase, sys; boxbase.build(sys.argv[1], sys.argv[2], threads=2)"
# Dask's own settings, as on a cluster that someone else started.
ON_STOCK_CLUSTER = """
import boxbase.cluster, distributed, sys
options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
    boxbase.cluster.build(sys.argv[1], sys.argv[2], scheduler=cluster.scheduler_address)
"""


def measure_time(arguments: list[str]) -> tuple[float, str]:
    """Runs Python with the arguments and a tables directory. Returns the seconds and the table's digest."""
    with tempfile.TemporaryDirectory() as directory:
        began = time.perf_counter()
        run = subprocess.run([sys.executable, *arguments, directory], capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - began
        assert run.returncode == 0, run.stderr
        [table] = Path(directory).iterdir()
        with table.open("rb") as file:
            return seconds, hashlib.file_digest(file, "sha256").hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The tables are built in $TMPDIR, one at a time.")
    parser.add_argument("position", nargs="?", default="3x6")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    builds = {
        "local, two threads": ["-c", LOCAL, options.position],
        "two workers": ["-m", "boxbase.cluster", options.position, "--workers=2", "--threads=1", "--tables"],
        "two workers, stock Dask": ["-c", ON_STOCK_CLUSTER, options.position],
    }
    rounds = [[measure_time(arguments) for arguments in builds.values()] for _ in range(options.rounds)]
    assert len({digest for runs in rounds for _, digest in runs}) == 1, "the tables differ"
    times = [[seconds for seconds, _ in runs] for runs in zip(*rounds, strict=True)]
    for name, seconds in zip(builds, times, strict=True):
        median, each = statistics.median(seconds), ", ".join(f"{one:.1f}" for one in seconds)
        print(f"{name:24} {median:6.1f} s, {median / statistics.median(times[0]):.2f} times the local build ({each})")


if __name__ == "__main__":
    main()
