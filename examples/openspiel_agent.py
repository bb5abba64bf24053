"""An agent that maximises its margin with OpenSpiel's Monte Carlo tree search. Requires `open_spiel`."""

import pyspiel

from protocol import Board, serve

SIMULATION_COUNT = 1000
EXPLORATION = 6.0  # The UCT constant, in boxes.
MAX_MEMORY_MEGABYTES = 100


def choose_move(board: Board, open_lines: int) -> dict[str, int]:
    parameters = {
        "num_rows": board.rows,
        "num_cols": board.columns,
        "utility_margin": True,
    }
    game = pyspiel.load_game("dots_and_boxes", parameters)
    digits = "".join("0" if open_lines >> line & 1 else "1" for line in range(len(board.beside)))
    seed = hash(open_lines) % 2**31
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    search = pyspiel.MCTSBot(
        game,
        evaluator,
        EXPLORATION,
        SIMULATION_COUNT,
        MAX_MEMORY_MEGABYTES,
        True,
        seed,
        False,
    )
    return {"move": search.step(game.new_initial_state(digits))}


if __name__ == "__main__":
    serve(choose_move)
