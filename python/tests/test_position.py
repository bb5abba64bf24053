"""Score, mover, symmetries and OpenSpiel's observation."""

import pickle

import numpy as np
import pyspiel
import pytest

from boxbase import Position, Tablebase

DIGITS = "2x3:10011000111000000"


def test_score_and_mover_go_in_and_come_out() -> None:
    position = Position(DIGITS, score=(0, 1), mover="B")
    assert position == Position(f"{DIGITS}:0-1:B")
    assert (position.score, position.mover, str(position.play(2))) == ((0, 1), "B", f"{DIGITS}:0-1:B/2")
    assert (Position(DIGITS, mover="A").mover, Position(DIGITS, mover="A").score) == ("A", None)
    with pytest.raises(ValueError, match="does not add up"):
        Position(DIGITS, score=(1, 1), mover="B")


def test_a_pickle_keeps_the_owners() -> None:
    position = Position("+-+-+ +\n|B|A|\n+-+-+ +").play(2)
    assert pickle.loads(pickle.dumps(position)) == position


def test_an_error_names_the_keyword_that_avoids_it() -> None:
    with pytest.raises(ValueError, match="board="):
        Position("0, 3, 9")


@pytest.mark.parametrize(("text", "count"), [("2x2/0,3,7", 8), ("2x3/0,4,10", 4)])
def test_symmetries_permute_lines_and_their_values(text: str, count: int) -> None:
    position, tablebase = Position(text), Tablebase()
    values = {move["line"]: move["value"] for move in tablebase.query(position)["moves"]}
    assert len({tuple(row) for row in position.symmetries}) == count
    for row in position.symmetries:
        image = text[:3] + ":" + "".join(map(str, position.lines[row]))
        assert {row[move["line"]]: move["value"] for move in tablebase.query(image)["moves"]} == values


def test_an_observation_gives_lines_score_and_mover() -> None:
    state = pyspiel.load_game("dots_and_boxes(num_rows=2,num_cols=3)").new_initial_state()
    played = Position("2x3")
    for line in np.random.default_rng(1).permutation(17).tolist():
        state.apply_action(line)
        played = played.play(line)
        seen = Position.from_observation(state.observation_tensor(0), "2x3")
        assert (seen.legal_moves, seen.score) == (played.legal_moves, played.score)
        assert seen.mover in (played.mover, None)
    shaped = np.reshape(state.observation_tensor(0), (3, 12, 3))
    assert Position.from_observation(shaped, "2x3", mover="B").mover == "B"
    with pytest.raises(ValueError, match="3x2"):
        Position.from_observation(shaped, "3x2")
