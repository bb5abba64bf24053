"""An agent that maximises its margin by Monte Carlo tree search, with UCB1 and random playouts."""

import math
import random
from dataclasses import dataclass, field

from protocol import Board, serve

SIMULATION_COUNT = 500
EXPLORATION = 6.0  # The UCB1 constant, in boxes.


@dataclass
class Node:
    visit_count: int = 0
    margin_sum: int = 0  # The sum of the margins of the player who moved to this node.
    children: dict[int, "Node"] = field(default_factory=dict)

    def compute_ucb(self, line: int) -> float:
        child = self.children[line]
        return child.margin_sum / child.visit_count + EXPLORATION * math.sqrt(
            math.log(self.visit_count) / child.visit_count
        )


def run_playout(board: Board, open_lines: int) -> int:
    """Plays a random game and returns the mover's margin."""
    moves = board.moves(open_lines)
    random.shuffle(moves)
    margin = 0
    sign = 1
    for line in moves:
        boxes = board.boxes(open_lines, line)
        margin += sign * boxes
        sign = sign if boxes else -sign
        open_lines ^= 1 << line
    return margin


def simulate(board: Board, open_lines: int, node: Node) -> int:
    """Descends the tree, expands one node, runs a playout, and returns the mover's margin."""
    node.visit_count += 1
    if node.visit_count == 1 or not open_lines:
        return run_playout(board, open_lines)
    untried = [line for line in board.moves(open_lines) if line not in node.children]
    line = random.choice(untried) if untried else max(node.children, key=node.compute_ucb)
    child = node.children.setdefault(line, Node())
    boxes = board.boxes(open_lines, line)
    child_value = simulate(board, open_lines ^ 1 << line, child)
    margin = boxes + child_value if boxes else -child_value
    child.margin_sum += margin
    return margin


def choose_move(board: Board, open_lines: int) -> dict[str, int]:
    root = Node()
    for _ in range(SIMULATION_COUNT):
        simulate(board, open_lines, root)
    return {"move": max(root.children, key=lambda line: root.children[line].visit_count)}


if __name__ == "__main__":
    random.seed(0)
    serve(choose_move)
