"""The plugin and the task function that run in a Dask worker."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

import distributed

from .._native import Build, BuildError, Worker

# Dask spills, and then pauses, a worker that exceeds this fraction of its memory limit.
USABLE_MEMORY_FRACTION = 0.7
# The memory that Python and Dask take in a worker.
INTERPRETER_BYTES = 100 << 20
# The length of a BLAKE3 digest in hexadecimal.
DIGEST_LENGTH = 64

T = TypeVar("T")


def compute_native_cap(worker_limit: int) -> int:
    """Returns the bytes that the native code may use in a worker with a limit of `worker_limit` bytes."""
    return max(int(worker_limit * USABLE_MEMORY_FRACTION) - INTERPRETER_BYTES, 0)


def compute_worker_limit(native_cap: int) -> int:
    """The inverse of `compute_native_cap`."""
    return int((native_cap + INTERPRETER_BYTES) / USABLE_MEMORY_FRACTION)


def run_in_background(function: Callable[[], T]) -> Future[T]:
    executor = ThreadPoolExecutor(1)
    future = executor.submit(function)
    executor.shutdown(wait=False)
    return future


@dataclass(frozen=True)
class BuildSpec:
    """The parameters with which a worker joins a build."""

    root: str
    depth: int | None
    table_path: Path
    threads: int | None
    memory_limit: int | None

    @property
    def plugin_name(self) -> str:
        """The name is the same in every run, so a run replaces the plugin of one that was killed."""
        return f"boxbase {self.table_path}"


class BuildPlugin(distributed.WorkerPlugin):
    """Keeps one native worker in each process, so that the plan and the block cache persist between tasks."""

    # The native worker, which loads in the background. It is `None` after a failure.
    native_worker: Future[Worker] | None

    def __init__(self, spec: BuildSpec) -> None:
        self.spec = spec

    def setup(self, worker: distributed.Worker) -> None:
        limit = min(filter(None, [worker.memory_manager.memory_limit, self.spec.memory_limit]), default=None)
        self.native_cap = limit and compute_native_cap(limit)
        self.threads = self.spec.threads or worker.state.nthreads
        self.lock = threading.Lock()
        self.native_worker = run_in_background(self._create_native_worker)

    def teardown(self, worker: distributed.Worker) -> None:
        self.native_worker = None

    def run_task(self, start: int, end: int) -> str:
        """Runs one task at a time. A failure discards the native worker, so the next task loads a new one."""
        with self.lock:
            native_worker = self.native_worker or run_in_background(self._create_native_worker)
            self.native_worker = native_worker
            try:
                return native_worker.result().run(start, end)
            except Exception:
                self.native_worker = None
                raise

    def _create_native_worker(self) -> Worker:
        spec = self.spec
        return Worker(Build(spec.root, spec.table_path.parent, self.threads, self.native_cap, None, spec.depth, "cpu"))


@contextmanager
def register_plugin(client: distributed.Client, spec: BuildSpec) -> Iterator[None]:
    """Installs the plugin on all current and future workers until the context exits."""
    client.register_plugin(BuildPlugin(spec), name=spec.plugin_name)
    try:
        yield
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.unregister_worker_plugin(spec.plugin_name)


def compute_strips(spec: BuildSpec, run_id: str, start: int, end: int, *_dependency_digests: str) -> str:
    """Computes the strips from `start` to before `end` into a part, and returns the part's digest.

    Dask reruns a task if the worker that holds its result is lost, and by then the task's inputs may be deleted.
    So the digest is cached in a file next to the part, and a rerun only reads that file.
    """
    work_directory = spec.table_path.with_suffix(".work")
    worker = distributed.get_worker()
    if not work_directory.is_dir():
        raise BuildError(
            f"the worker {worker.address} does not see {work_directory}: "
            "the tables directory must be shared, at the same path"
        )
    result_path = work_directory / f"{start}-{end}.{run_id}"
    with suppress(FileNotFoundError, ValueError):
        if len(digest := result_path.read_text()) == DIGEST_LENGTH:
            return digest
    digest = cast(BuildPlugin, worker.plugins[spec.plugin_name]).run_task(start, end)
    result_path.write_text(digest)
    return digest
