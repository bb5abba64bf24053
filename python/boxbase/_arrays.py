"""Turns the collections in which users keep positions into batches of a bounded size.

NumPy is imported on first use, since loading it takes longer than most commands of the command line.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from ._native import Batch, Position
from ._types import PositionLike

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

Positions: TypeAlias = "Iterable[PositionLike] | ArrayLike"

# A table reads each tile once for a thread's share of a batch, so larger batches are faster.
# Each position of a batch takes about 100 bytes while it is looked up.
BATCH_SIZE = 1 << 20
# Rows that are not contiguous bytes are converted this many entries at a time.
CONVERSION_CHUNK_SIZE = 1 << 16


def split_into_batches(
    collection: Positions, board: PositionLike | None, packed: bool
) -> tuple[tuple[int, ...], Iterator[Batch]]:
    """The shape of one result for each position, and the positions in at least one batch."""
    import numpy as np

    if board is None and not packed:
        if isinstance(collection, np.ndarray) and collection.dtype.kind in "biuf":
            raise TypeError('an array of lines needs its board, such as board="4x4"')
        return (-1,), _batch_items(collection)
    if board is None:
        raise TypeError('packed positions need their board, such as board="4x4"')
    array = np.asarray(collection)
    if array.size and array.dtype.kind not in ("iu" if packed else "biuf"):
        raise TypeError(f"with a board, positions are {'integers' if packed else '0s and 1s'}, not {array.dtype}")
    if packed:
        masks = array.reshape(-1)
        return array.shape, (
            Batch.from_masks(np.require(masks[first : first + BATCH_SIZE], np.uint64, ["C", "A"]), board, first)
            for first in range(0, len(masks) or 1, BATCH_SIZE)
        )
    if array.shape == (0,):
        array = array.reshape(0, Position(board).lines.size)
    if array.ndim == 0:
        raise TypeError("a position is a row of 0s and 1s, or with packed=True a bit mask")
    rows = array if array.ndim == 2 else array.reshape(-1, array.shape[-1])
    return array.shape[:-1], (
        Batch.from_rows(_convert_to_digits(rows[first : first + BATCH_SIZE]), board, first)
        for first in range(0, len(rows) or 1, BATCH_SIZE)
    )


def _batch_items(collection: Positions) -> Iterator[Batch]:
    if isinstance(collection, str | Position | os.PathLike):
        raise TypeError("expected a collection of positions, not a single one")
    items = iter(cast(Iterable[PositionLike], collection))
    for first in count(0, BATCH_SIZE):
        batch = list(islice(items, BATCH_SIZE))
        yield Batch.from_items(batch, first)
        if len(batch) < BATCH_SIZE:
            return


def _convert_to_digits(rows: NDArray[Any]) -> NDArray[np.uint8]:
    """Contiguous bytes, in which whatever was neither 0 nor 1 still is neither."""
    import numpy as np

    if rows.itemsize == 1:
        return np.ascontiguousarray(rows).view(np.uint8)
    digits = np.empty(rows.shape, np.uint8)
    step = CONVERSION_CHUNK_SIZE // max(rows.shape[1], 1) + 1
    for first in range(0, len(rows), step):
        part = rows[first : first + step]
        digits[first : first + step] = 2 * (part != 0).view(np.uint8) - (part == 1)
    return digits


def concatenate_parts(parts: list[NDArray[Any]]) -> NDArray[Any]:
    import numpy as np

    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def positions(many: Positions, board: PositionLike | None = None, *, packed: bool = False) -> list[Position]:
    """The positions in anything that `Tablebase.values` takes, without score or mover."""
    return [position for batch in split_into_batches(many, board, packed)[1] for position in batch.positions()]
