"""Builds a table on a Dask cluster whose workers share the tables directory. Requires `boxbase[cluster]`."""

from typing import TYPE_CHECKING

__all__ = ["build"]

if TYPE_CHECKING:
    from ._coordinator import build
else:

    def __getattr__(name: str) -> object:
        """Imports Dask on first use, so that `--help` works without it."""
        if name != "build":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            from ._coordinator import build
        except ModuleNotFoundError as error:
            raise ImportError(f"{error}; a cluster build needs the extra `boxbase[cluster]`") from error
        return build
