"""Build a table on a Dask cluster. The same command resumes an interrupted build."""

import argparse
import logging
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from .. import Error, Position

EXAMPLES = """examples:
  boxbase-cluster 4x4
  boxbase-cluster 4x5 --scheduler tcp://head:8786 --tables /scratch/tables --threads 32"""
INITIAL_DELAY_SECONDS = 0.5
MAX_INTERVAL_SECONDS = 60.0


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "boxbase-cluster", description=__doc__, epilog=EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    positive = create_integer_parser(minimum=1)
    add("position", metavar="POSITION", help="text such as 4x4, or a file in any supported notation")
    add("--scheduler", metavar="ADDRESS", help="a running Dask scheduler [default: a local cluster on loopback]")
    add("--workers", metavar="N", type=positive, help="how many to start [default: 2], or with --scheduler to expect")
    add("--threads", metavar="N", type=positive, help="for each worker [default: its share of the cores]")
    add("--memory", metavar="SIZE", help="the limit for each worker, such as 8G [default: its Dask limit]")
    add("--tables", metavar="DIR", help="shared by all workers [default: $BOXBASE_TABLES, else the data directory]")
    add("--keep-every", metavar="K", type=positive, help="store every K-th grade [default: by the table's size]")
    add("--depth", metavar="N", type=create_integer_parser(minimum=0), help="store only the first N moves")
    return parser


def create_integer_parser(minimum: int) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"expected an integer of at least {minimum}, not {text!r}")
        return int(text)

    return parse_integer


def read_position(argument: str) -> Position:
    """Parses `argument` as position text such as 4x4, or else reads the file at that path."""
    try:
        return Position(argument)
    except ValueError:
        if not (Path(argument).exists() or Path(argument).suffix[1:].isalpha()):
            raise
    return Position(Path(argument))


class ProgressPrinter:
    """A progress callback that prints the percentage and the remaining time, at doubling intervals."""

    def __init__(self) -> None:
        self.start_time: float | None = None
        self.next_print_time = 0.0

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0:
            return
        if self.start_time is None:
            # The clock starts at the first finished task, since the time before it includes starting the workers.
            self.start_time = now
            self.next_print_time = now + INITIAL_DELAY_SECONDS
        elapsed = now - self.start_time
        if now > self.next_print_time and (100 * done >= total or elapsed > MAX_INTERVAL_SECONDS):
            remaining = timedelta(seconds=round(elapsed * (total - done) / done))
            print(f"{100 * done // total}%, {remaining} remaining", file=sys.stderr)
            self.next_print_time = now + min(elapsed, MAX_INTERVAL_SECONDS)


def main() -> None:
    options = vars(create_parser().parse_args())
    start_time = time.monotonic()
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    logging.getLogger("boxbase").addHandler(handler)
    try:
        from . import build

        root = read_position(options.pop("position"))
        print(f"Building {root} on {options['scheduler'] or 'a local cluster'}", file=sys.stderr)
        path = build(root, **options, progress=ProgressPrinter())
    except (Error, ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        sys.exit(130)
    print(f"Built {path} ({path.stat().st_size:,} bytes) in {time.monotonic() - start_time:.1f} s")


if __name__ == "__main__":
    main()
