"""Builds, estimates and verifies tables."""

import os
from pathlib import Path
from typing import Literal, TypedDict

from . import _native
from ._native import Build, Position, parse_size
from ._types import Device, Estimate, PathLike, PositionLike, Progress, Size


class Verified(TypedDict):
    """The checks that a table passed. A count is `None` if its check was not made."""

    path: str
    bytes: int
    check: Literal["sampled", "digest", "full"]
    digest: str
    expected_digest: str | None
    samples: int
    solved: int | None
    cells: int | None
    states: int | None


class FailedTable(TypedDict):
    """A table that is damaged, wrong or unfinished, and the error message."""

    path: str
    error: str


def to_bytes(size: Size | None) -> int | None:
    return None if size is None else parse_size(size if isinstance(size, str) else f"{size:.0f}")


def build(
    position: PositionLike,
    tables: PathLike | None = None,
    *,
    threads: int | None = None,
    memory: Size | None = None,
    keep_every: int | None = None,
    depth: int | None = None,
    device: Device | None = None,
    progress: Progress | None = None,
) -> Path:
    """Builds the table of everything that can arise from `position`, and returns its path.

    With `depth`, it is an opening table of that many moves. `tables` is the directory, as for `open`. Ctrl-C cancels
    the build, and so does an exception in `progress(done, total)`. The same call then resumes it. Damaged work files
    are reported to the logger `boxbase`.
    """
    return Build(position, tables, threads, to_bytes(memory), keep_every, depth, device).run(progress)


def estimate(
    position: PositionLike,
    tables: PathLike | None = None,
    *,
    threads: int | None = None,
    memory: Size | None = None,
    keep_every: int | None = None,
    depth: int | None = None,
    device: Device | None = None,
) -> Estimate:
    """Estimates the time, memory and disk space of `build` with the same arguments."""
    return Build(position, tables, threads, to_bytes(memory), keep_every, depth, device).estimate()


def verify(
    table: PathLike | PositionLike,
    tables: PathLike | None = None,
    *,
    full: bool = False,
    samples: int = 20_000,
    seed: int = 0,
    budget: float = 3.0,
    threads: int | None = None,
    memory: Size | None = None,
    progress: Progress | None = None,
) -> Verified:
    """Verifies the table at a path that ends in `.bbt`, or the one that covers a position, as `boxbase verify` does.

    Raises `TableError` if the table is damaged, unfinished or wrong, or if the options rule out every check of its
    values. `progress(done, total)` restarts for each check.
    """
    options = {"samples": samples, "seed": seed, "budget": budget, "full": full, "threads": threads}
    options["memory"] = to_bytes(memory)
    if isinstance(table, str | os.PathLike) and Path(table).suffix.lower() == ".bbt":
        return _native.verify(Path(table), tables, options, progress)
    return _native.verify(Position(table), tables, options, progress)


def verify_all(
    tables: PathLike | None = None,
    *,
    full: bool = False,
    samples: int = 20_000,
    seed: int = 0,
    budget: float = 3.0,
    threads: int | None = None,
    memory: Size | None = None,
    progress: Progress | None = None,
) -> list[Verified | FailedTable]:
    """Verifies every table in the directory `tables`. The result of a table that fails has the key `error`."""
    options = {"samples": samples, "seed": seed, "budget": budget, "full": full, "threads": threads}
    return _native.verify_all(tables, options | {"memory": to_bytes(memory)}, progress)
