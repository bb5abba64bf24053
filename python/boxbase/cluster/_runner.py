"""Submits the tasks of a build as one Dask graph per grade, commits each grade, and recovers from failures."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import CancelledError
from itertools import chain, islice
from uuid import uuid4

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, as_completed

from .._native import BuildError, Coordinator
from .._types import Progress
from ._worker import BuildSpec, compute_strips

# For each task: its first strip, which is its ID, the strip after its last, its tile count and its dependencies' IDs.
GradeTasks = list[tuple[int, int, int, list[int]]]

# With two grades submitted, no worker waits for the end of a grade.
SUBMITTED_GRADE_COUNT = 2
# How often Dask reruns a failed task at once, before the build falls back to a new attempt.
TASK_RETRIES = 2
# The delay before each consecutive attempt. The sequence restarts whenever a grade is committed.
BACKOFF_SECONDS = (0.5, 2.0, 8.0, 30.0, 120.0)

logger = logging.getLogger("boxbase.cluster")


class ClusterFailure(Exception):
    """A task or a commit failed with the exception in `__cause__`."""


class TaskRunner:
    """Runs the remaining tasks of a coordinator in one or more attempts.

    After a transient failure, the next attempt rescans the work files, so it computes only what is missing or damaged.
    """

    def __init__(
        self, client: Client, spec: BuildSpec, coordinator: Coordinator, worker_count: int, progress: Progress | None
    ) -> None:
        self.client = client
        self.spec = spec
        self.coordinator = coordinator
        self.worker_count = worker_count
        self.progress = progress or (lambda done, total: None)
        self.total_tiles = 0
        self.failure_count = 0

    def run(self) -> None:
        while True:
            try:
                return self._run_attempt(should_rescan=self.failure_count > 0)
            except ClusterFailure as failure:
                self._wait_or_raise(failure.__cause__ or failure)

    def _wait_or_raise(self, error: BaseException) -> None:
        if not getattr(error, "is_transient", True):
            raise error from None
        is_disconnected = isinstance(error, CancelledError) or self.client.status != "running"
        if is_disconnected or self.failure_count == len(BACKOFF_SECONDS):
            raise BuildError(f"the cluster build failed, and the same command resumes it: {error}") from error
        delay = BACKOFF_SECONDS[self.failure_count]
        self.failure_count += 1
        logger.warning("%s; retrying in %g s (%d of %d)", error, delay, self.failure_count, len(BACKOFF_SECONDS))
        time.sleep(delay)

    def _run_attempt(self, should_rescan: bool) -> None:
        if should_rescan:
            try:
                self.coordinator.rescan()
            except BuildError as error:
                raise ClusterFailure from error
        grades = self.coordinator.list_tasks(self.worker_count)
        remaining_tiles = sum(tile_count for tasks in grades for _, _, tile_count, _ in tasks)
        self.total_tiles = max(self.total_tiles, remaining_tiles)
        self.progress(self.total_tiles - remaining_tiles, self.total_tiles)

        # A new ID gives the tasks new Dask keys, and invalidates the cached results of earlier attempts.
        run_id = uuid4().hex
        unsubmitted = (self._submit_grade(run_id, tasks) for tasks in grades)
        submitted: deque[dict[Future[str], int]] = deque()
        try:
            submitted.extend(islice(unsubmitted, SUBMITTED_GRADE_COUNT))
            for index in range(len(grades)):
                for future in as_completed(submitted[0], loop=self.client.loop):
                    if future.status in ("error", "cancelled"):
                        self._gather_digests([future])
                    remaining_tiles -= submitted[0][future]
                    self.progress(self.total_tiles - remaining_tiles, self.total_tiles)
                self._commit_grade(index, self._gather_digests(submitted[0]))
                _release_futures(submitted.popleft())
                submitted.extend(islice(unsubmitted, 1))
        finally:
            _release_futures(chain(*submitted))

    def _gather_digests(self, futures: Iterable[Future[str]]) -> list[str]:
        try:
            return list(self.client.gather(list(futures)))
        except Exception as error:
            raise ClusterFailure from error

    def _commit_grade(self, index: int, digests: list[str]) -> None:
        try:
            self.coordinator.commit_grade(index, digests)
        except BuildError as error:
            raise ClusterFailure from error
        self.failure_count = 0

    def _submit_grade(self, run_id: str, tasks: GradeTasks) -> dict[Future[str], int]:
        """Returns the future and the tile count of each task, in order. The previous grade's futures must be alive.

        Dask would send a task to the worker that holds its inputs, which here are only digests. Marked as a data
        producer, it goes to the first free worker instead, in the order of the grades and of their tasks.
        """
        prefix = f"strips-{run_id}"
        graph = {}
        for start, end, _, dependencies in tasks:
            key = (prefix, start)
            inputs = (TaskRef((prefix, task_id)) for task_id in dependencies)
            graph[key] = Task(key, compute_strips, self.spec, run_id, start, end, *inputs, _data_producer=True)
        first_strip = min(start for start, *_ in tasks)
        priorities = {key: -first_strip - index for index, key in enumerate(graph)}
        layer = MaterializedLayer(graph, annotations={"priority": priorities.get, "retries": TASK_RETRIES})
        futures = self.client.get(HighLevelGraph({run_id: layer}, {run_id: set()}), list(graph), sync=False)
        return {future: tile_count for future, (_, _, tile_count, _) in zip(futures, tasks, strict=True)}


def _release_futures(futures: Iterable[Future[str]]) -> None:
    for future in futures:
        future.release()
