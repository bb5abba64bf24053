"""Times the Python package on random positions. Run it with `benches/python python_batch.py`."""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import boxbase

CASES = Path(__file__).parents[1] / "data/cases"


def get_peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def measure_time(name: str, count: int, work: Callable[[], Any], expected: NDArray[np.int16]) -> NDArray[np.int16]:
    """`work` gives `count` values, of which the first are `expected`."""
    began = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - began
    values = np.ravel(result)
    assert len(values) == count and np.array_equal(values[: len(expected)], expected[:count]), name
    print(f"{name:44} {count / seconds:12,.0f} a second {1e6 * seconds / count:8.2f} us each", flush=True)
    return values


def measure(tablebase: boxbase.Tablebase, board: str, count: int) -> None:
    cases = [row.split("\t") for row in (CASES / f"{board}.tsv").read_text().splitlines()]
    lines = np.random.default_rng(0).integers(2, size=(count, boxbase.Position(board).lines.size), dtype=np.uint8)
    lines[: len(cases)] = [boxbase.Position(case[0]).lines for case in cases]
    known = np.array([case[1] for case in cases], np.int16)

    before = get_peak_megabytes()
    values = measure_time(f"values, {count:,} rows of bytes", count, lambda: tablebase.values(lines, board), known)
    print(f"  with {get_peak_megabytes() - before} MB more memory at the peak, the mapped table included")
    masks = sum(lines[:, line].astype(np.uint64) << np.uint64(line) for line in range(lines.shape[1]))
    measure_time(f"values, {count:,} bit masks", count, lambda: tablebase.values(masks, board, packed=True), values)

    some, few = min(count, 1_000_000), min(count, 20_000)
    floats, texts = lines[:some].astype(np.float32), list(map(str, boxbase.positions(lines[:some], board)))
    measure_time(f"values, {some:,} rows of floats", some, lambda: tablebase.values(floats, board), values)
    measure_time(f"values, {some:,} texts", some, lambda: tablebase.values(texts), values)
    blocks, rows = lines[: some // 1000 * 1000].reshape(-1, 1000, lines.shape[1]), lines[:few, None]
    measure_time(
        "values, 1,000 rows a call", 1000 * len(blocks), lambda: [tablebase.values(b, board) for b in blocks], values
    )
    measure_time("values, one row a call", few, lambda: [tablebase.values(row, board) for row in rows], values)
    measure_time("value, one text a call", few, lambda: [tablebase.value(text) for text in texts[:few]], values)
    measure_time(
        "query, one text a call", few, lambda: [tablebase.query(text)["value"] for text in texts[:few]], values
    )
    measure_time(
        f"label, {5 * few:,} rows",
        min(count, 5 * few),
        lambda: tablebase.label(lines[: 5 * few], board)["value"],
        values,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", nargs="?", default="4x4", help="one that has a file in data/cases")
    parser.add_argument("--count", type=int, default=10_000_000)
    parser.add_argument("--tables", help="where the table is, or is built [default: a temporary directory]")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # A low cap keeps the build's peak of memory from hiding the batch's.
        path = boxbase.build(options.board, options.tables or scratch, memory="400M")
        measure(boxbase.open(path.parent), options.board, options.count)


if __name__ == "__main__":
    main()
