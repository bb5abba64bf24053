"""Starts a Dask cluster on this machine, tuned for builds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import dask.config
from distributed import Client, LocalCluster

DASK_SETTINGS = {
    # Sampling stacks costs time, and would only show that a worker is in native code.
    "distributed.worker.profile.enabled": False,
    # At Dask's default intervals, these monitors take 5% of a core. The native code enforces its own memory cap.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.worker.memory.monitor-interval": "500ms",
    # By default the allocator returns freed memory at once, which causes page faults for every strip.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # A task stays in the scheduler's queue until a worker is free, instead of queueing behind a running task.
    "distributed.scheduler.worker-saturation": 1.0,
    # Workers are forked from one process that has imported Dask, instead of each importing it.
    "distributed.worker.multiprocessing-method": "forkserver" if os.name == "posix" else "spawn",
}
WORKER_PRELOADS = [
    # Ctrl-C reaches every process of a terminal, but only the coordinator should handle it and close the workers.
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)",
    # A heartbeat that is under way when the cluster closes would print a traceback.
    "import logging; logging.getLogger('distributed.worker').addFilter("
    "lambda record: 'scheduler during heartbeat' not in str(record.msg))",
    # Closing the cluster on Ctrl-C would print a warning for each running task.
    "import logging; logging.getLogger('distributed.worker.state_machine').setLevel('ERROR')",
]


@contextmanager
def start_local_cluster(worker_count: int | None, memory_limit: int | None) -> Iterator[Client]:
    """Yields a client. Each worker has one Dask thread, since the native code runs a task on its own thread pool."""
    with (
        dask.config.set(DASK_SETTINGS),
        LocalCluster(
            n_workers=worker_count,
            threads_per_worker=1,
            memory_limit=memory_limit,
            preload=WORKER_PRELOADS,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
