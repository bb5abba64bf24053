"""The rules and the line protocol, shared by the example agents.

A position is a `Board` and an integer with bit i set if line i is open.
"""

import json
import sys
from collections.abc import Callable
from functools import cache


class Board:
    """Lines are numbered from the top left: horizontal ones row by row, then vertical ones."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows = rows
        self.columns = columns
        horizontal = (rows + 1) * columns
        # For each line, a bit mask of the four sides of each adjacent box.
        self.beside: list[list[int]] = [[] for _ in range(horizontal + rows * (columns + 1))]
        for top in range(rows * columns):
            left = horizontal + top + top // columns
            sides = (top, top + columns, left, left + 1)
            for line in sides:
                self.beside[line].append(sum(1 << side for side in sides))

    def moves(self, open_lines: int) -> list[int]:
        return [line for line in range(len(self.beside)) if open_lines >> line & 1]

    def boxes(self, open_lines: int, line: int) -> int:
        """Returns the number of boxes that `line` completes. A player who completes a box moves again."""
        return [open_lines & sides for sides in self.beside[line]].count(1 << line)


@cache
def board_of(rows: int, columns: int) -> Board:
    return Board(rows, columns)


def read_position(text: str) -> tuple[Board, int]:
    size, digits, *_ = text.strip().split(":")
    rows, columns = map(int, size.split("x"))
    return board_of(rows, columns), sum(1 << line for line, digit in enumerate(digits) if digit == "0")


def serve(reply: Callable[[Board, int], dict[str, int]]) -> None:
    """Answers each position on standard input, such as `1x1:1110`, with a line of JSON."""
    for text in sys.stdin:
        print(json.dumps(reply(*read_position(text))), flush=True)
