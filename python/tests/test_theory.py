import json
import os
import subprocess

import pytest
from conftest import REPOSITORY

import boxbase

KITE = "a -- b -- c -- a -- ground\nd -- e -- d\n"


def run_command_line(*arguments, text=None):
    command = [REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/boxbase", *arguments, "--json"]
    return json.loads(subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout)


@pytest.mark.parametrize("position", ["3x3:110011000010100011000101", "2x3/0,3,9,10", "1x1:1111"])
def test_an_explanation_is_that_of_the_command_line(position):
    assert json.loads(json.dumps(boxbase.open().explain(position))) == run_command_line("explain", position)


def test_an_explanation_has_the_best_move_control_and_marks():
    found = boxbase.open().explain("1x3/0,1,2,3,4,5")
    assert found["best"]["line"] == 6
    assert found["control"] == {"winner": "opponent", "winning": []}
    assert [move["mark"] for move in found["first_loony"]["moves"]] == ["v"] * 4


def test_a_part_out_of_reach_has_its_cost_and_budget_and_the_rest_stands():
    found = boxbase.open(budget=0.5, memory="1GB").explain("4x4@-1")
    assert found["answer"]["code"] == "out_of_reach"
    assert found["answer"]["cost"]["seconds"] > 0.5
    assert found["answer"]["budget"] == {"seconds": 0.5, "memory": 10**9}
    assert found["best"] is None
    assert len(found["moves"]) == 40


def test_a_graph_is_text_or_a_file_in_any_encoding(tmp_path):
    found = boxbase.open().coins(KITE)
    assert (found["value"], found["nimstring"]["value"]) == (-1, "*1")
    assert found == run_command_line("coins", "-", text=KITE)
    (tmp_path / "kite.txt").write_text(KITE, encoding="utf-16")
    assert boxbase.open().coins(tmp_path / "kite.txt") == found


def test_boards_out_of_reach_together_still_get_a_nimstring_value():
    found = boxbase.open(budget=0.05).coins("3 2 3 2 3 2 2 2 2 1")
    assert (found["limit"], found["nimstring"]["value"]) == ("time", "0")
    assert "value" not in found


def test_a_bad_graph_is_refused_with_its_line_number(tmp_path):
    with pytest.raises(ValueError, match="text line 2"):
        boxbase.open().coins("a -- b\nb c")
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        boxbase.open().coins(tmp_path / "missing.txt")
    with pytest.raises(TypeError):
        boxbase.open().coins(3)
