"""Tests of building, estimating and verifying tables on one machine."""

import os
import signal
import subprocess
import sys

import pytest

import boxbase


def interrupt_build(root, tables, fraction):
    """Runs a build until `fraction` of it is done."""

    def report(done, total):
        if done >= fraction * total:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        boxbase.build(root, tables, progress=report)


def test_a_table_built_after_opening_is_used():
    tablebase = boxbase.open(budget=0)
    with pytest.raises(boxbase.OutOfReachError):
        tablebase.value("3x3")
    fractions = []
    path = boxbase.build("3x3", progress=lambda done, total: fractions.append(done / total))
    assert path == tablebase.folder / "3x3.bbt"
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert tablebase.values(["3x3"]).tolist() == [-3]
    assert tablebase.query("3x3")["source"] == "3x3.bbt"


def test_ctrl_c_cancels_a_build_and_the_same_call_resumes(tablebase, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        boxbase.build("3x4", tmp_path, progress=lambda done, _: done and os.kill(os.getpid(), signal.SIGINT))
    assert not list(tmp_path.glob("*.bbt"))
    reports = []
    path = boxbase.build("3x4", tmp_path, threads=1, memory="1G", progress=lambda done, _: reports.append(done))
    assert reports[0] > 0
    assert path.read_bytes() == (tablebase.folder / "3x4.bbt").read_bytes()


def test_a_damaged_work_file_is_logged(tablebase, tmp_path, caplog):
    interrupt_build("3x4", tmp_path, 0.3)
    partial_table = tmp_path / "3x4.work" / "table.partial"
    content = bytearray(partial_table.read_bytes())
    content[-1] ^= 1
    partial_table.write_bytes(content)
    assert boxbase.build("3x4", tmp_path).read_bytes() == (tablebase.folder / "3x4.bbt").read_bytes()
    assert "table.partial is damaged" in caplog.text


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"memory": 1e3}, boxbase.BuildError, "needs .* of memory"),
        ({"memory": "lots"}, ValueError, "such as 500M"),
        ({"threads": 0}, ValueError, "threads"),
        ({"keep_every": 9}, ValueError, "keep-every"),
    ],
)
def test_invalid_options_are_rejected(options, error_type, message):
    with pytest.raises(error_type, match=message):
        boxbase.build("3x3", **options)


def test_an_opening_table_is_estimated_built_and_verified(tmp_path):
    estimate = boxbase.estimate("2x5", depth=4, threads=3)
    assert (estimate["depth"], estimate["threads"]) == (4, 3)
    assert estimate.keys() == boxbase.Estimate.__annotations__.keys()

    path = boxbase.build("2x5", tmp_path, depth=4)
    assert path.name == "2x5-depth4.bbt"
    verified = boxbase.verify(path, samples=100, budget=0)
    assert verified == boxbase.verify("5x2/0", tmp_path, samples=100, budget=0)
    assert (verified["bytes"], verified["samples"], verified["cells"]) == (path.stat().st_size, 100, None)
    assert (verified["check"], verified["expected_digest"]) == ("sampled", None)
    assert verified["solved"] > 0
    assert verified.keys() == boxbase.Verified.__annotations__.keys()

    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(boxbase.TableError, match=path.name):
        boxbase.verify(path)


def test_verify_fails_instead_of_checking_another_table_or_no_value(tmp_path):
    interrupt_build("2x7", tmp_path, 0)
    with pytest.raises(boxbase.TableError, match="unfinished"):
        boxbase.verify("2x7", tmp_path)
    (tmp_path / "4x4.bbt").touch()
    with pytest.raises(boxbase.TableError, match=r"4x4\.bbt"):
        boxbase.verify("4x4", tmp_path)
    with pytest.raises(boxbase.TableError, match="no value was checked"):
        boxbase.verify(boxbase.build("3x3", tmp_path, depth=0), memory="16M")


def test_verify_all_gives_a_result_for_each_table(tmp_path):
    boxbase.build("2x2", tmp_path)
    (tmp_path / "1x1.bbt").touch()
    failed, verified = boxbase.verify_all(tmp_path, samples=10)
    assert failed.keys() == boxbase.FailedTable.__annotations__.keys()
    assert verified["expected_digest"] == verified["digest"]


def test_the_cluster_command_gives_help_and_a_plain_error_without_dask():
    def run_command(argument):
        script = "import runpy, sys; sys.modules['distributed'] = None; "
        script += "runpy.run_module('boxbase.cluster', {}, '__main__')"
        return subprocess.run([sys.executable, "-c", script, argument], capture_output=True, text=True, check=False)

    help_result = run_command("--help")
    assert help_result.returncode == 0
    assert "--scheduler" in help_result.stdout
    error_result = run_command("2x2")
    assert error_result.stderr.startswith("error: ")
    assert "boxbase[cluster]" in error_result.stderr
