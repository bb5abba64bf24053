import random

import pyspiel
import pytest
from open_spiel.python.algorithms import minimax

from boxbase import Position
from boxbase.openspiel import Bot, load_game, to_position, to_state


@pytest.mark.parametrize("board", ["1x1", "2x2", "2x3", "3x2", "1x5", "4x4", "5x3"])
def test_numbering_mover_and_score_agree_over_random_games(board):
    chance = random.Random(board)
    for _ in range(20):
        state, position = load_game(board).new_initial_state(), Position(board)
        while not state.is_terminal():
            assert position.legal_moves == state.legal_actions()
            assert position.mover == "AB"[state.current_player()]
            line = chance.choice(position.legal_moves)
            named = state.action_to_string(line)
            assert Position(named.replace("P2", "P1"), board=board).history == [line]
            state.apply_action(line)
            position = position.play(line)
            assert position.score == (str(state).count("1"), str(state).count("2"))
            assert "".join(map(str, position.lines)) == state.dbn_string()
            assert to_position(state) == position
        assert position.is_over and position.score[0] - position.score[1] == state.returns()[0]


def test_a_position_with_no_history_converts_both_ways():
    position = Position("2x3:10011000111000001")
    assert to_state(position).dbn_string() == "10011000111000001"
    assert to_position(load_game("2x3").new_initial_state("10011000111000001")) == position
    with pytest.raises(ValueError, match="penalty"):
        to_state("2x2@-1")
    with pytest.raises(ValueError, match="tic_tac_toe"):
        to_position(pyspiel.load_game("tic_tac_toe").new_initial_state())


def search_alpha_beta(position):
    state = to_state(position)
    mover, score = state.current_player(), to_position(state).score
    margin, line = minimax.alpha_beta_search(state.get_game(), state, maximizing_player_id=mover)
    return {"value": margin - (score[mover] - score[1 - mover]), "move": line}


@pytest.mark.parametrize(("board", "count"), [("1x2", None), ("2x2", 150), ("2x3", 150), ("3x2", 150)])
def test_openspiel_alpha_beta_passes(tablebase, board, count):
    report = tablebase.grade(board, count, agent=search_alpha_beta, open_lines=(1, 8))
    assert report["passed"], str(report)
    assert report["right_values"]["count"] == report["optimal_moves"]["count"] == (count or 127)


@pytest.mark.parametrize("board", ["2x2", "2x3", "3x3", "4x3"])
@pytest.mark.parametrize("seat", [0, 1])
def test_the_bot_never_scores_below_the_value_against_mcts(tablebase, board, seat):
    game, value = load_game(board), tablebase.value(board)
    for seed in range(3):
        bot = Bot(tablebase, seed)
        mcts = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 2.0, 300, 100, True, seed, False)
        returns = pyspiel.evaluate_bots(game.new_initial_state(), [mcts, bot] if seat else [bot, mcts], seed)
        assert returns[seat] >= (-value if seat else value) and bot.inexact_moves == 0


def test_the_bot_counts_its_moves_out_of_reach(tablebase):
    bot, state = Bot(tablebase), load_game("6x6").new_initial_state()
    assert bot.step(state) in state.legal_actions() and bot.inexact_moves == 1


def test_alpha_beta_on_the_default_game_passes_by_the_result(tablebase):
    def choose_winning_move(position):
        state = to_state(position, margin=False)
        value, line = minimax.alpha_beta_search(state.get_game(), state, maximizing_player_id=state.current_player())
        return {"value": value, "move": line}

    report = tablebase.grade("2x3", 300, agent=choose_winning_move, open_lines=(1, 8), judge="result")
    assert report["passed"] and report["right_results"]["count"] == 300, str(report)
    by_margin = tablebase.grade("2x3", 300, agent=choose_winning_move, open_lines=(1, 8))
    assert [diagnosis["bug"] for diagnosis in by_margin["diagnoses"]] == ["values_are_signs"]


def test_a_state_keeps_the_score_and_mover_of_its_position():
    for text, score, mover in [("1x2:1010110:0-1:B", (0, 1), "B"), ("1x2:1110110:1-0:A", (1, 0), "A")]:
        position = to_position(to_state(text))
        assert (position.score, position.mover) == (score, mover)
    with pytest.raises(ValueError, match="whole game"):
        to_state("1x2:1010110:1-0:A")


def test_the_bots_games_vary_and_a_seed_reproduces_them(tablebase):
    def play_series(seed):
        bots, games = [Bot(tablebase, seed)] * 2, []
        for _ in range(10):
            state = load_game("3x3").new_initial_state()
            pyspiel.evaluate_bots(state, bots, 0)
            games.append(tuple(state.history()))
        return games

    assert play_series(1) == play_series(1) and len(set(play_series(1))) == 10
    assert play_series(None) != play_series(None)
