"""Tests of sampling and grading through the Python API."""

import json

import numpy as np
import pytest

import boxbase


def test_a_sample_is_seeded_filtered_and_correctly_labelled(tablebase):
    options = {"play": "sensible", "open_lines": (10, 14), "choice_matters": True, "distinct": True, "split": "test"}
    sample = tablebase.sample("3x4", 300, seed=1, **options)
    assert sample["lines"].shape == np.unique(sample["lines"], axis=0).shape == (300, 31)
    assert set(sample["legal"].sum(axis=1)) == set(range(10, 15))
    assert (sample["legal"] != sample["optimal"]).any(axis=1).all()
    assert np.array_equal(tablebase.values(sample["lines"], "3x4"), sample["value"])
    assert np.array_equal(tablebase.sample("3x4", 300, seed=1, **options)["lines"], sample["lines"])
    assert not np.array_equal(tablebase.sample("3x4", 300, seed=2, **options)["lines"], sample["lines"])


def test_an_impossible_sample_is_refused(tablebase):
    with pytest.raises(MemoryError):
        tablebase.sample("3x4", 1 << 60)
    with pytest.raises(ValueError, match="uniform, random or sensible"):
        tablebase.sample("3x4", play="wild")


def test_a_perfect_agent_passes_on_every_position(tablebase):
    report = tablebase.grade("2x2", None, agent=tablebase.decide)
    assert (report["passed"], report["total"], report["optimal_moves"]["count"]) == (True, 4095, 4095)


def test_a_flipped_sign_is_diagnosed_and_shrunk(tablebase):
    report = tablebase.grade("3x3", 200, open_lines=12, value=lambda position: np.float32(-tablebase.value(position)))
    assert [diagnosis["bug"] for diagnosis in json.loads(json.dumps(report))["diagnoses"]] == ["flipped_sign"]
    assert report["smallest_failure"]["position"].count("0") == 1
    assert "flipped sign" in str(report).lower()


def test_a_policy_gets_its_mass_on_optimal_moves(tablebase):
    sample = tablebase.sample("3x3", 200)
    report = tablebase.grade("3x3", 200, play="random", policy=lambda position: np.ones(24, np.float32))
    assert report["policy_mass"] == pytest.approx((sample["optimal"].sum(1) / sample["legal"].sum(1)).mean())
    from_dict = tablebase.grade(
        "3x3", 200, play="random", policy=lambda position: dict.fromkeys(position.legal_moves, 1)
    )
    assert from_dict == report


@pytest.mark.parametrize(
    ("move", "problem"), [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: "left", "bad reply"), (lambda _: 99, "99")]
)
def test_an_agents_faults_are_reported(tablebase, move, problem):
    report = tablebase.grade("2x2", 50, move=move)
    assert not report["passed"]
    assert problem in report["smallest_failure"]["problem"]


def test_ctrl_c_in_an_agent_ends_the_exam(tablebase):
    def raise_interrupt(position):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tablebase.grade("2x2", move=raise_interrupt)


@pytest.mark.parametrize("names", [[], ["move", "policy"], ["agent", "value"]])
def test_ambiguous_functions_are_refused(tablebase, names):
    with pytest.raises(TypeError, match="give value"):
        tablebase.grade("2x2", **dict.fromkeys(names, len))


def test_claims_in_memory_and_in_a_file_give_one_report(tablebase, tmp_path):
    sample = tablebase.sample("3x4", 100)
    sample["value"][:3] += 2
    rows = list(
        zip(boxbase.positions(sample["lines"], "3x4"), sample["value"], sample["optimal"].argmax(1), strict=True)
    )
    report = tablebase.grade_claims(
        {"position": position, "value": value, "move": move} for position, value, move in rows
    )
    assert (report["total"], report["wrong"]) == (100, 3)
    file = tmp_path / "claims.csv"
    file.write_text("position;value;move\n" + "".join("{};{};{}\n".format(*row) for row in rows))
    assert tablebase.grade_claims(file) == report
    with pytest.raises(KeyError, match="position"):
        tablebase.grade_claims([{"value": 1}])


def test_a_sample_can_carry_score_and_result(tablebase):
    sample = tablebase.sample("2x3", 200, score=True, play="sensible")
    lead = (sample["score"][:, 0] - sample["score"][:, 1]) * np.where(sample["mover"], -1, 1)
    assert np.array_equal(sample["result"], np.sign(lead + sample["value"]))
    assert lead.any()
    after = np.sign(lead[:, None] + sample["move_values"].astype(int))
    assert np.array_equal(sample["keeps_result"], sample["legal"] & (after == sample["result"][:, None]))


def test_a_sample_out_of_reach_suggests_fewer_open_lines(tablebase):
    with pytest.raises(boxbase.OutOfReachError, match=r"With open_lines=\(1, \d+\)"):
        tablebase.sample("5x5")


def test_results_and_approximate_values_are_graded(tablebase):
    def compute_result(position):
        winner = tablebase.query(position)["outcome"]["winner"]
        return "tie" if winner == "tie" else "win" if winner == position.mover else "loss"

    assert tablebase.grade("2x3", 100, result=compute_result)["right_results"]["count"] == 100
    report = tablebase.grade("2x3", 100, value=lambda position: tablebase.value(position) + 0.25, tolerance=0.3)
    assert (report["passed"], report["mean_value_error"], report["right_signs"]["share"]) == (True, 0.25, 1)


def test_nan_is_wrong_and_other_keys_are_named(tablebase):
    report = tablebase.grade_claims([{"position": "2x2", "value": np.nan, "move": 0, "nodes": 5}])
    assert (report["wrong"], report["unchecked_fields"]) == (1, ["nodes"])
    assert not tablebase.grade_claims([{"position": "2x2", "val": 9, "move": 0}])["passed"]


def test_moves_follow_a_numbering(tablebase):
    order = boxbase.line_order("2x3", "vertical-first")

    def choose_move(position):
        return order.index(tablebase.decide(position)["move"])

    for numbering in ["vertical-first", np.array(order)]:
        assert tablebase.grade("2x3", 100, move=choose_move, numbering=numbering)["passed"]
    assert tablebase.grade_claims([{"position": "1x1:1011", "move": 1}], numbering="vertical-first")["passed"]


def test_a_sample_with_roots_and_filters_is_exported_as_it_is_returned(tablebase, tmp_path):
    options = {"positions_per_root": 20, "filter": ["unique-best"], "open_lines": (1, 16)}
    sample = tablebase.sample("4x4", 100, **options)
    assert np.unique(sample["root"], axis=0).shape == (5, 40)
    assert (sample["root"] <= sample["lines"]).all()
    assert (sample["optimal"].sum(axis=1) == 1).all()
    assert tablebase.estimate_sample("4x4", 100, **options) > 0

    row_counts = []
    path = tmp_path / "sample.npz"
    tablebase.export_sample(path, "4x4", 100, progress=lambda done, total: row_counts.append(done), **options)
    assert row_counts == [0, 20, 40, 60, 80, 100]
    with np.load(path) as exported:
        for name, array in sample.items():
            assert np.array_equal(exported[name], array)


def test_an_exception_in_the_progress_callback_ends_an_export(tablebase, tmp_path):
    with pytest.raises(ZeroDivisionError):
        tablebase.export_sample(tmp_path / "sample.csv", "2x2", progress=lambda done, total: 1 / 0)
    assert not (tmp_path / "sample.csv").exists()
    with pytest.raises(ValueError, match="unique-best or sacrifice"):
        tablebase.sample("2x2", filter="sacrifice,hard")


def test_the_suite_finds_a_cache_whose_key_lacks_the_board(tablebase, tmp_path):
    cache = {}

    def compute_value(position):
        key = tuple(position.legal_moves)
        if key not in cache:
            cache[key] = tablebase.value(position)
        return cache[key]

    path = tmp_path / "failures.csv"
    report = tablebase.grade(suite=True, value=compute_value, reset=cache.clear, failures=path)
    failure = report["smallest_failure"]
    [earlier] = failure["preceding_positions"]
    assert boxbase.Position(earlier).legal_moves == boxbase.Position(failure["position"]).legal_moves
    exported = tablebase.grade_claims(path)
    assert (exported["passed"], exported["total"]) == (True, report["wrong"])


def test_an_exception_in_reset_is_raised(tablebase):
    with pytest.raises(ZeroDivisionError):
        tablebase.grade("2x2", 10, value=tablebase.value, reset=lambda: 1 / 0)


@pytest.mark.parametrize("options", [{}, {"root": "2x2", "suite": True}, {"suite": True, "distinct": True}])
def test_the_suite_takes_no_root_and_no_selection(tablebase, options):
    with pytest.raises(TypeError, match="suite"):
        tablebase.grade(value=tablebase.value, **options)
