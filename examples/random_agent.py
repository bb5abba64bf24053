"""An agent that draws a random open line."""

import random

from protocol import Board, serve


def choose_move(board: Board, open_lines: int) -> dict[str, int]:
    return {"move": random.choice(board.moves(open_lines))}


if __name__ == "__main__":
    random.seed(0)
    serve(choose_move)
