"""Publishes tables with a manifest, and downloads published tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from . import _native
from ._types import PathLike, Progress


class ManifestEntry(TypedDict):
    """One table of a manifest. `size` is in bytes, and `digest` is its BLAKE3 digest."""

    name: str
    root: str
    size: int
    digest: str


def write_manifest(tables: PathLike | None = None, *, progress: Progress | None = None) -> list[ManifestEntry]:
    """Checks the tables in the directory `tables` and writes their `manifest.json`, as `boxbase manifest` does.

    `progress(done, total)` counts bytes, and starts again for each table.
    """
    return _native.write_manifest(tables, progress)


def download(
    url: str, names: str | Iterable[str] = (), tables: PathLike | None = None, *, progress: Progress | None = None
) -> list[Path]:
    """Copies the tables called `names`, or all, from the manifest at `url` into the directory `tables`.

    It returns their paths, and raises `TableError` on a failure. Ctrl-C stops it, and the same call resumes.
    `progress(done, total)` counts bytes, and starts again for each download and each digest.
    """
    return _native.download(url, [names] if isinstance(names, str) else list(names), tables, progress)
