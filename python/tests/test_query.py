import multiprocessing
import pickle
import signal
import threading

import numpy as np
import pytest
from conftest import read_cases

import boxbase
from boxbase import Position


@pytest.mark.parametrize(("name", "source"), [("3x4", "3x4.bbt"), ("4x3", "3x4.bbt"), ("3x3", "solved")])
def test_answers_match_the_cases(tablebase, name, source):
    for text, value, moves in read_cases(name):
        answer = tablebase.query(text)
        assert (answer["value"], tablebase.value(text), answer["source"]) == (value, value, source)
        assert {move["line"]: move["value"] for move in answer["moves"]} == moves


def test_an_answer_has_the_fields_of_the_json(tablebase):
    moves = [{"line": 3, "boxes": 1, "value": 1}]
    expected = {"position": "1x1:1110", "value": 1, "best": [3], "moves": moves, "source": "solved"}
    assert tablebase.query("1x1:1110") == expected


def test_results_have_the_fields_that_their_types_name(tablebase):
    answer, review = tablebase.query("2x2/0"), tablebase.review("2x2/0,1")
    report = tablebase.grade("2x2", 200, value=lambda position: -tablebase.value(position))
    types = boxbase._types
    for result, kind in [
        (answer, types.Answer),
        (answer["moves"][0], types.MoveValue),
        (answer["outcome"], types.Outcome),
        (review, types.Review),
        (review["moves"][0], types.ReviewedMove),
        (tablebase.best_line("2x2"), types.BestLine),
        (tablebase.decide("2x2"), types.Decision),
        (tablebase.tables()["3x4.bbt"], types.TableInfo),
        (tablebase.sample("2x2", 1), types.Labels),
        (boxbase.estimate("2x2"), types.Estimate),
        (report, types.Report),
        (report["by_open_lines"][0], types.Row),
        (report["right_values"], types.Share),
        (report["smallest_failure"], types.Failure),
        (report["diagnoses"][0], types.Diagnosis),
    ]:
        assert kind.__required_keys__ <= result.keys() <= kind.__annotations__.keys()


def test_the_best_line_reaches_the_final_score_and_loses_nothing(tablebase):
    position = Position("3x4/0,7")
    expected = tablebase.query(position)["outcome"]["final_score"]
    for move in tablebase.best_line(position)["moves"]:
        assert position.boxes(move["line"]) == move["boxes"]
        position = position.play(move["line"])
    assert position.is_over and position.score == expected
    assert {move["loss"] for move in tablebase.review(position)["moves"][2:]} == {0}


def test_a_file_is_read_in_any_notation_and_only_from_a_path(tablebase, tmp_path):
    file = tmp_path / "game.dbl"
    file.write_bytes(b"\xef\xbb\xbf3,2\r\n(0, 0) - (1, 0)\r\n(0, 1) - (0, 0)\r\n")
    assert Position(file) == Position("2x3/0,9") == Position("0, 9", board="2x3")
    assert tablebase.query(file) == tablebase.query("2x3/0,9") | {"line_names": Position(file).line_names("dbl")}
    with pytest.raises(ValueError, match=r"pathlib\.Path"):
        tablebase.query(str(file))
    with pytest.raises(FileNotFoundError, match="missing"):
        tablebase.query(tmp_path / "missing")


@pytest.mark.parametrize(("line", "cause"), [(0, "already drawn"), (12, "lines 0 to 11"), (-1, "lines 0 to 11")])
def test_an_illegal_move_is_refused(line, cause):
    for use in (Position.play, Position.boxes):
        with pytest.raises(ValueError, match=cause):
            use(Position("2x2/0"), line)


@pytest.mark.parametrize("text", ["2x2@-2/0,2,6,7", "1x2:1010110", "0 1000 10 B\n+-+ +\n|A|\n+-+ +"])
def test_a_position_survives_a_pickle(text):
    position = Position(text)
    for original in (position, position.play(position.legal_moves[0])):
        assert {pickle.loads(pickle.dumps(original))} == {original}


def test_out_of_reach_is_an_error_and_the_player_says_so(tablebase):
    with pytest.raises(boxbase.OutOfReachError, match=r'boxbase\.estimate\("5x5"\)') as refusal:
        tablebase.query("5x5")
    assert refusal.value.cost["seconds"] > refusal.value.budget["seconds"] == 3
    assert refusal.value.position == "5x5:" + "0" * 60
    assert tablebase.decide("5x5").keys() == {"move", "exact"} and not tablebase.decide("5x5")["exact"]


@pytest.mark.filterwarnings("ignore::boxbase.TableWarning")
def test_a_damaged_table_is_named(tablebase, tmp_path):
    (tmp_path / "3x4.bbt").write_bytes((tablebase.folder / "3x4.bbt").read_bytes()[:-9])
    for ask in (lambda damaged: damaged.value("3x4"), lambda damaged: damaged.values(["3x4"])):
        with pytest.raises(boxbase.TableError, match=r"3x4\.bbt"):
            ask(boxbase.open(tmp_path, budget=0))


def sample_values(tablebase):
    return tablebase.sample("3x4", 2000)["value"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_has_threads_of_its_own(tablebase):
    expected = sample_values(tablebase)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(sample_values, [tablebase]).get(60), expected)


def test_a_table_truncated_while_open_is_named(tmp_path):
    path = boxbase.build("3x3", tmp_path)
    tablebase = boxbase.open(tmp_path, budget=0)
    assert tablebase.value("3x3") == -3
    path.write_bytes(b"")
    with pytest.warns(boxbase.TableWarning), pytest.raises(boxbase.TableError, match=r"3x3\.bbt") as error:
        tablebase.value("3x3/0,5,13,20")
    assert error.value.path == path


def test_a_mapped_tablebase_gives_the_same(tablebase):
    mapped = pickle.loads(pickle.dumps(boxbase.open(tablebase.folder, mmap=True)))
    assert mapped.query("3x4/0") == tablebase.query("3x4/0")


def test_a_solve_reports_its_progress_and_ctrl_c_stops_it():
    reports = []

    def interrupt(done, total):
        reports.append(done / total)
        signal.raise_signal(signal.SIGINT)

    tablebase = boxbase.open(progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        tablebase.value("4x4@-1")
    assert len(reports) == 1 and reports[0] < 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_another_threads_solve_leaves_the_child_free():
    solving, forked = threading.Event(), threading.Event()
    parent = multiprocessing.current_process()

    def pause(done, total):
        if multiprocessing.current_process() is parent:
            solving.set()
            forked.wait()

    tablebase = boxbase.open(progress=pause)
    solver = threading.Thread(target=tablebase.value, args=["3x5@-1/0"])
    solver.start()
    assert solving.wait(60)
    child = multiprocessing.get_context("fork").Process(target=tablebase.value, args=["3x5@-1/0"], daemon=True)
    child.start()
    forked.set()
    child.join(120)
    solver.join()
    assert child.exitcode == 0


def test_replies_are_counted_on_request(tablebase):
    move = tablebase.query("1x1/0", replies=True)["moves"][1]
    assert move == {"line": 2, "boxes": 0, "value": 1, "reply_count": 2, "best_reply_count": 2, "symmetric_lines": [3]}


def test_reviews_are_summarized_by_player(tablebase):
    players = tablebase.summarize_players(["2x2/2", "2x2/2"])
    assert [(player["name"], player["total_loss"]) for player in players] == [("A", 4), ("B", 0)]
