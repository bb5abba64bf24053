"""An agent that searches three lines deep with alpha-beta pruning, and maximises its net gain of boxes."""

import random

from protocol import Board, serve

DEPTH = 3
INFINITY = 1000


def evaluate_move(board: Board, open_lines: int, line: int, depth: int, alpha: int, beta: int) -> int:
    """Returns the mover's net gain from `line` and the `depth - 1` lines after it."""
    remaining_lines = open_lines ^ 1 << line
    if boxes := board.boxes(open_lines, line):
        return boxes + search(board, remaining_lines, depth - 1, alpha - boxes, beta - boxes)
    return -search(board, remaining_lines, depth - 1, -beta, -alpha)


def search(board: Board, open_lines: int, depth: int, alpha: int, beta: int) -> int:
    if depth == 0 or not open_lines:
        return 0
    for line in board.moves(open_lines):
        alpha = max(alpha, evaluate_move(board, open_lines, line, depth, alpha, beta))
        if alpha >= beta:
            break
    return alpha


def choose_move(board: Board, open_lines: int) -> dict[str, int]:
    moves = board.moves(open_lines)
    random.shuffle(moves)
    best_line = moves[0]
    alpha = -INFINITY
    for line in moves:
        if (value := evaluate_move(board, open_lines, line, DEPTH, alpha, INFINITY)) > alpha:
            best_line = line
            alpha = value
    return {"move": best_line}


if __name__ == "__main__":
    random.seed(0)
    serve(choose_move)
