"""An exact solver that plays for the result and not the margin, and so asks for the score."""

import json
import sys
from functools import cache

from protocol import Board, read_position


@cache
def solve(board: Board, open_lines: int, lead: int) -> tuple[int, int]:
    """Returns the result (1, 0 or -1) for a mover who is `lead` boxes ahead, and a line that preserves it."""
    if not open_lines:
        return (lead > 0) - (lead < 0), -1
    options = []
    for line in board.moves(open_lines):
        boxes, after = board.boxes(open_lines, line), open_lines ^ 1 << line
        options.append((solve(board, after, lead + boxes)[0] if boxes else -solve(board, after, -lead)[0], line))
    return max(options)


def compute_reply(text: str) -> dict[str, int | str]:
    """Answers a position such as `1x2:1010110:0-1:B`, or requests the score if the text has none."""
    if text.count(":") == 1:
        return {"want": "score"}
    _, _, score, mover = text.strip().split(":")
    score_a, score_b = map(int, score.split("-"))
    result, line = solve(*read_position(text), score_a - score_b if mover == "A" else score_b - score_a)
    return {"result": result, "move": line}


if __name__ == "__main__":
    for question in sys.stdin:
        print(json.dumps(compute_reply(question)), flush=True)
