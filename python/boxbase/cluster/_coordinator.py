"""The entry point of a cluster build: plans it, connects to the cluster and finishes the table."""

import concurrent.futures
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from .._build import to_bytes
from .._native import Build, BuildError, Coordinator, Position
from .._types import PathLike, PositionLike, Progress, Size
from ._local import start_local_cluster
from ._monitor import warn_while_no_workers
from ._runner import TaskRunner
from ._worker import BuildSpec, compute_worker_limit, register_plugin, run_in_background

# The time to wait for the coordinator before connecting, so that a refused or finished build starts no cluster.
EARLY_RESULT_TIMEOUT_SECONDS = 0.2
DEFAULT_LOCAL_WORKERS = 2


def build(
    position: PositionLike,
    tables: PathLike | None = None,
    *,
    scheduler: Client | str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    memory: Size | None = None,
    keep_every: int | None = None,
    depth: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Builds the same table as `boxbase.build`, resuming any earlier run, and returns its path.

    `scheduler` is a client or an address. Without it, the build starts a local cluster of `workers` processes.
    With it, `workers` is the number to expect, if not all have joined yet. `threads` and `memory` apply to each
    worker, and default to its Dask settings. `progress(done, total)` counts the tiles that remained for this run.
    Retries, damaged work files and a cluster without workers are reported to the logger `boxbase`.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be 1 or more, not {workers}")
    root = Position(position)
    worker_limit = to_bytes(memory)
    default_build = Build(root, tables, None, None, keep_every, depth, "cpu")
    cost = default_build.estimate()
    half_of_available_memory = default_build.memory
    if scheduler is None:
        workers = workers or DEFAULT_LOCAL_WORKERS
        threads = threads or max(cost["threads"] // workers, 1)
        worker_limit = worker_limit or half_of_available_memory // workers
    min_limit = compute_worker_limit(cost["least_worker_memory"])
    if worker_limit is not None and worker_limit < min_limit:
        raise BuildError(
            f"each worker needs {min_limit >> 20:,} MiB of memory, but its limit is {worker_limit >> 20:,} MiB"
        )
    # The coordinator holds only the plan, for which it may use all available memory.
    coordinator_build = Build(root, tables, None, 2 * half_of_available_memory, keep_every, depth, "cpu")
    spec = BuildSpec(str(root), depth, coordinator_build.path, threads, worker_limit)

    with ExitStack() as stack:
        # The coordinator plans while the workers start.
        planning = run_in_background(lambda: Coordinator(coordinator_build))
        stack.callback(planning.add_done_callback, _close_coordinator)
        is_planned = concurrent.futures.wait([planning], EARLY_RESULT_TIMEOUT_SECONDS).done
        if is_planned and not planning.result().list_tasks(1):
            return planning.result().finish()

        if scheduler is None:
            client = stack.enter_context(start_local_cluster(workers, worker_limit))
        elif isinstance(scheduler, str):
            client = stack.enter_context(Client(scheduler, set_as_default=False))
        else:
            client = scheduler
        coordinator = planning.result()
        with register_plugin(client, spec), warn_while_no_workers(client):
            worker_count = max(workers or 1, len(client.nthreads()))
            TaskRunner(client, spec, coordinator, worker_count, progress).run()
        return coordinator.finish()


def _close_coordinator(planning: concurrent.futures.Future[Coordinator]) -> None:
    if planning.exception() is None:
        planning.result().close()
