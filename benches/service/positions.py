"""Prints random positions, one a line. Usage: positions.py lookups|solves COUNT"""

import random
import sys
from collections import Counter


def lookup() -> str:
    """A 4x4 position with 8 to 32 lines drawn. Even the rarest kind has 77 million positions."""
    drawn = set(random.sample(range(40), random.randint(8, 32)))
    return "4x4:" + "".join("1" if line in drawn else "0" for line in range(40))


def get_adjacent_boxes(line: int) -> list[int]:
    """The one or two boxes that a line of 5x5 is a side of."""
    if line < 30:
        return [box for box in (line - 5, line) if 0 <= box < 25]
    row, column = divmod(line - 30, 6)
    return [5 * row + box for box in (column - 1, column) if 0 <= box < 5]


def solve() -> str:
    """A 5x5 position after 14 to 16 moves that give no box away, which takes a long solve."""
    sides: Counter[int] = Counter()
    moves = []
    for line in random.sample(range(60), 60):
        if all(sides[box] < 2 for box in get_adjacent_boxes(line)):
            moves.append(str(line))
            sides.update(get_adjacent_boxes(line))
    return "5x5/" + ",".join(moves[: random.randint(14, 16)])


if __name__ == "__main__":
    random.seed(1)
    position = {"lookups": lookup, "solves": solve}[sys.argv[1]]
    for _ in range(int(sys.argv[2])):
        print(position())
