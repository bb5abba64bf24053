"""A bot for OpenSpiel's `dots_and_boxes`, and conversions of its states. Needs `boxbase[openspiel]`."""

import random
from typing import Any

import pyspiel

from ._native import Position
from ._tablebase import Tablebase
from ._types import PositionLike


def load_game(board: PositionLike, *, margin: bool = True) -> Any:
    """OpenSpiel's game on the board of a position.

    Its returns are the margin in boxes, as values are. Without `margin` they are 1, 0 or -1, as is OpenSpiel's default.
    """
    position = Position(board)
    if position.penalty:
        raise ValueError("OpenSpiel has no game with a penalty")
    parameters = {"num_rows": position.rows, "num_cols": position.columns, "utility_margin": margin}
    return pyspiel.load_game("dots_and_boxes", parameters)


def to_state(position: PositionLike, *, margin: bool = True) -> Any:
    """OpenSpiel's state with these lines, in the game that `load_game` gives.

    Where the moves are unknown, it gets some that give the score and the mover, or if those are unknown too, a nearly
    level score.
    """
    given = Position(position)
    game = given.as_game()
    if given.score and given.mover and (game.score, game.mover) != (given.score, given.mover):
        raise ValueError(f"OpenSpiel needs a whole game, and none was found that leads to {given}")
    state = load_game(game, margin=margin).new_initial_state()
    for line in game.history:
        state.apply_action(line)
    return state


def to_position(state: Any) -> Position:
    """The position of an OpenSpiel state. One that was made from a dbn string has no score or mover."""
    game = state.get_game()
    if game.get_type().short_name != "dots_and_boxes":
        raise ValueError(f"expected a state of dots_and_boxes, not of {game}")
    size = "{num_rows}x{num_cols}".format_map(game.get_parameters())
    digits, history = state.dbn_string(), state.history()
    return Position(
        f"{size}/{','.join(map(str, history))}" if digits.count("1") == len(history) else f"{size}:{digits}"
    )


class Bot(pyspiel.Bot):  # type: ignore[misc]
    """Plays either seat, perfectly within reach. Its games vary, and `seed` reproduces their series.

    Out of reach it thinks for up to the tablebase's budget, and counts the move in `inexact_moves`.
    """

    def __init__(self, tablebase: Tablebase | None = None, seed: int | None = None) -> None:
        super().__init__()
        self.tablebase = tablebase or Tablebase()
        self.seed = seed
        self.inexact_moves = 0
        self._random = random.Random(None if seed is None else int(seed))

    def step(self, state: Any) -> int:
        decision = self.tablebase.decide(to_position(state), self._random)
        if "move" not in decision:
            raise ValueError("the game is over")
        self.inexact_moves += not decision["exact"]
        return decision["move"]

    def restart_at(self, state: Any) -> None:
        """The bot remembers nothing of a game, so it can start anywhere."""
