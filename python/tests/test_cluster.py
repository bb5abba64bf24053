"""Tests of cluster builds, with a Dask scheduler and workers on loopback."""

import logging
import os
import signal
import subprocess
import sys

import psutil
import pytest
from distributed import Client, LocalCluster

import boxbase
import boxbase.cluster
from boxbase.cluster import _runner

ROOT = "4x4/0,5,22,37"
CLUSTER_OPTIONS = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "threads_per_worker": 1,
    "memory_limit": "1G",
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The bytes of a local build, by `keep_every`."""
    return {
        step: boxbase.build(ROOT, tmp_path_factory.mktemp("local"), keep_every=step).read_bytes() for step in (1, 3)
    }


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **CLUSTER_OPTIONS) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def disable_backoff(monkeypatch):
    monkeypatch.setattr(_runner, "BACKOFF_SECONDS", (0, 0, 0))


def call_midway(action):
    """Returns a progress callback that calls `action` once, when a third of the build is done."""
    pending = [action]

    def report(done, total):
        if 3 * done > total and pending:
            pending.pop()()

    return report


def interrupt():
    raise InterruptedError


def list_plugins(client):
    names_by_worker = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in names_by_worker.values() for name in names if name.startswith("boxbase")]


def inject_task_failures(client, failure_count):
    """Makes the next `failure_count` tasks of each worker raise an I/O error."""

    def patch_plugin(dask_worker):
        [plugin] = [plugin for name, plugin in dask_worker.plugins.items() if name.startswith("boxbase")]
        run_task = plugin.run_task
        failures = iter(range(failure_count))

        def run_or_fail(start, end):
            if next(failures, None) is not None:
                raise OSError("Stale file handle")
            return run_task(start, end)

        plugin.run_task = run_or_fail

    client.run(patch_plugin)


@pytest.mark.parametrize("keep_every", [1, 3])
def test_a_killed_worker_changes_no_byte(client, expected, tmp_path, keep_every):
    client.wait_for_workers(2)
    killed_pid = min(client.run(os.getpid).values())
    progress = call_midway(lambda: os.kill(killed_pid, signal.SIGKILL))
    path = boxbase.cluster.build(ROOT, tmp_path, scheduler=client, keep_every=keep_every, progress=progress)
    assert path.read_bytes() == expected[keep_every]
    assert list(tmp_path.iterdir()) == [path]
    assert killed_pid not in client.run(os.getpid).values()
    assert not list_plugins(client)


def test_a_transient_error_is_retried_without_a_new_attempt(client, expected, tmp_path, caplog):
    client.wait_for_workers(2)
    progress = call_midway(lambda: inject_task_failures(client, 1))
    assert boxbase.cluster.build(ROOT, tmp_path, scheduler=client, progress=progress).read_bytes() == expected[1]
    assert "retrying" not in caplog.text


def test_a_persistent_error_ends_the_build_after_the_last_attempt(client, tmp_path, caplog):
    progress = call_midway(lambda: inject_task_failures(client, 1_000_000))
    with pytest.raises(boxbase.BuildError, match="the same command resumes it: Stale file handle"):
        boxbase.cluster.build(ROOT, tmp_path, scheduler=client, progress=progress)
    assert "Stale file handle; retrying in 0 s (3 of 3)" in caplog.text


def test_a_damaged_part_is_recomputed_in_the_same_run(client, expected, tmp_path, caplog):
    def damage_last_part():
        # The part with the highest strips belongs to a grade that has not been committed yet.
        path = max(tmp_path.glob("*.work/*.part"), key=lambda path: int(path.name.split("-")[0]))
        with path.open("r+b") as file:
            file.seek(-4, os.SEEK_END)
            file.write(b"oops")

    path = boxbase.cluster.build(ROOT, tmp_path, scheduler=client, keep_every=3, progress=call_midway(damage_last_part))
    assert path.read_bytes() == expected[3]
    assert ".part is damaged" in caplog.text


def test_a_cluster_without_workers_is_reported_and_the_build_continues_when_one_joins(tmp_path, monkeypatch):
    warnings = []
    with LocalCluster(n_workers=0, **CLUSTER_OPTIONS) as cluster:

        def start_worker(record):
            warnings.append(record.getMessage())
            cluster.scale(1)

        monkeypatch.setattr(logging.getLogger("boxbase.cluster"), "filters", [start_worker])
        path = boxbase.cluster.build("3x3", tmp_path, scheduler=cluster.scheduler_address)
    assert path.name == "3x3.bbt"
    assert "has no worker" in warnings[0]


def test_a_cluster_and_one_machine_resume_each_other(client, expected, tmp_path):
    options = {"tables": tmp_path, "keep_every": 3}
    with pytest.raises(InterruptedError):
        boxbase.build(ROOT, **options, progress=call_midway(interrupt))
    resumed_totals = []
    path = boxbase.cluster.build(
        ROOT, **options, scheduler=client, progress=lambda _, total: resumed_totals.append(total)
    )
    assert path.read_bytes() == expected[3]

    def interrupt_full_build(done, total):
        assert total > resumed_totals[0]
        if 3 * done > total:
            interrupt()

    path.unlink()
    with pytest.raises(InterruptedError):
        boxbase.cluster.build(ROOT, **options, scheduler=client, progress=interrupt_full_build)
    assert not path.exists()
    assert not list_plugins(client)
    assert boxbase.build(ROOT, **options).read_bytes() == expected[3]


def test_an_opening_table_has_the_bytes_of_a_local_build(client, tmp_path):
    path = boxbase.cluster.build(ROOT, tmp_path / "cluster", scheduler=client, depth=4)
    assert path.read_bytes() == boxbase.build(ROOT, tmp_path, depth=4).read_bytes()


def test_a_second_run_is_refused_and_does_not_affect_the_first(client, expected, tmp_path):
    def start_second_run():
        with pytest.raises(boxbase.BuildError, match="another build"):
            boxbase.cluster.build(ROOT, tmp_path, scheduler=client)

    path = boxbase.cluster.build(ROOT, tmp_path, scheduler=client, progress=call_midway(start_second_run))
    assert path.read_bytes() == expected[1]


def test_a_worker_limit_below_the_minimum_is_refused(client, tmp_path):
    with pytest.raises(boxbase.BuildError, match="of memory"):
        boxbase.cluster.build(ROOT, tmp_path, scheduler=client, memory="150M")


def test_the_command_resumes_after_a_lost_scheduler(expected, tmp_path):
    scheduler_file = tmp_path / "scheduler.json"
    tables = tmp_path / "tables"
    options = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    options.append(f"--scheduler-file={scheduler_file}")
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *options], cwd=tmp_path, stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port=0"], ["worker", "--no-nanny", "--nthreads=2"])
    ]
    try:
        with Client(scheduler_file=str(scheduler_file), set_as_default=False) as client:
            address = client.scheduler.address
        with pytest.raises(boxbase.BuildError, match="the same command resumes"):
            boxbase.cluster.build(ROOT, tables, scheduler=address, progress=call_midway(processes[0].kill))
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert not list(tables.glob("*.bbt"))
    assert list(tables.glob("*.work/*.part"))

    command = [sys.executable, "-m", "boxbase.cluster", ROOT, "--tables", tables]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    [path] = tables.iterdir()
    assert path.read_bytes() == expected[1]
    assert result.stdout.startswith(f"Built {path}")


def test_the_local_cluster_listens_only_on_loopback(tmp_path):
    hosts = set()

    def record_hosts():
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            hosts.update(connection.laddr.ip for connection in process.net_connections())

    boxbase.cluster.build("3x3", tmp_path, progress=call_midway(record_hosts))
    assert hosts == {"127.0.0.1"}
