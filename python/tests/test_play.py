import random

import pytest

import boxbase


def choose_first_line(position):
    return position.legal_moves[0]


def test_decisions_vary_and_a_seed_reproduces_them(tablebase):
    def play_series(seed):
        return [tablebase.decide("3x3", seed)["move"] for _ in range(20)]

    assert play_series(None) != play_series(None)
    assert play_series(random.Random(1)) == play_series(random.Random(1))
    assert len(set(play_series(random.Random(1)))) > 1 == len(set(play_series(1)))


def test_a_match_takes_functions(tablebase):
    report = tablebase.match("boxbase", choose_first_line, "3x3", 6, seed=1)
    assert (report["wins"], report["ties"], report["losses"]) == (6, 0, 0)
    assert report == tablebase.match("boxbase", choose_first_line, "3x3", 6, seed=1)
    assert all(boxbase.Position(game).is_over for game in report["games"])
    assert str(report).startswith("ONE won 6")
    assert tablebase.match(tablebase.decide, "boxbase", "3x3", 4)["wins"] == 2


@pytest.mark.parametrize(("player", "fault"), [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: 99, "illegal move")])
def test_an_exception_or_an_illegal_move_forfeits(tablebase, player, fault):
    report = tablebase.match(player, choose_first_line, "2x2", 2)
    assert report["losses"] == 2 and fault in report["summaries"][0]["lost"]["fault"]


def test_ctrl_c_in_a_player_ends_the_match(tablebase):
    def raise_interrupt(position):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tablebase.match("boxbase", raise_interrupt, "2x2")
