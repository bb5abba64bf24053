"""An exact solver for up to about 17 open lines. `--bug` plants one of the common bugs."""

import argparse
from functools import cache, partial

from protocol import Board, board_of, serve

BUGS = ["flipped-sign", "no-extra-turn", "never-declines", "rows-and-columns-swapped"]


@cache
def solve(board: Board, open_lines: int, bug: str | None) -> tuple[int, int]:
    """Returns the value for the player to move, and a best line."""
    moves = board.moves(open_lines)
    if bug == "never-declines":
        moves = [line for line in moves if board.boxes(open_lines, line)] or moves
    options = []
    for line in moves:
        boxes = board.boxes(open_lines, line)
        after, _ = solve(board, open_lines ^ 1 << line, bug)
        moves_again = boxes > 0 and bug != "no-extra-turn"
        options.append((boxes + after if moves_again else boxes - after, line))
    return max(options, default=(0, -1))


def compute_reply(board: Board, open_lines: int, bug: str | None) -> dict[str, int]:
    if bug == "rows-and-columns-swapped":
        board = board_of(board.columns, board.rows)
    value, line = solve(board, open_lines, bug)
    return {"value": -value if bug == "flipped-sign" else value, "move": line}


def compute_vertical_first_reply(board: Board, open_lines: int) -> dict[str, int]:
    """Answers like a solver that numbers the vertical lines first."""
    lines, vertical = len(board.beside), board.rows * (board.columns + 1)
    standard = [(number - vertical) % lines for number in range(lines)]
    value, line = solve(board, sum(1 << standard[number] for number in board.moves(open_lines)), None)
    return {"value": value, "move": standard.index(line)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Example: echo 1x1:1110 | python3 solver.py")
    parser.add_argument("--bug", choices=BUGS)
    parser.add_argument("--vertical-first", action="store_true", help="number the vertical lines first")
    options = parser.parse_args()
    serve(compute_vertical_first_reply if options.vertical_first else partial(compute_reply, bug=options.bug))
