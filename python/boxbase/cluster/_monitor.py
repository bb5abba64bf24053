"""Warns while a build waits because its cluster has no worker."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from distributed import Client

POLL_INTERVAL_SECONDS = 2.0
# The warning repeats at doubling intervals within these bounds.
MIN_WARNING_INTERVAL_SECONDS = 60.0
MAX_WARNING_INTERVAL_SECONDS = 3600.0

logger = logging.getLogger("boxbase.cluster")


@contextmanager
def warn_while_no_workers(client: Client) -> Iterator[None]:
    """Polls the scheduler from a background thread until the context exits."""
    stop = threading.Event()
    threading.Thread(target=_poll_workers, args=(client, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _poll_workers(client: Client, stop: threading.Event) -> None:
    idle_since = time.monotonic()
    next_warning_time = 0.0
    while not stop.is_set():
        now = time.monotonic()
        # If the scheduler is unreachable or the client is closing, the main thread reports it.
        with suppress(Exception):
            if client.nthreads():
                idle_since = now
                next_warning_time = 0.0
            elif now >= next_warning_time and not stop.is_set():
                idle_seconds = now - idle_since
                logger.warning(
                    "the scheduler at %s has no worker; the build waits for one (%s so far)",
                    client.scheduler and client.scheduler.address,
                    timedelta(seconds=round(idle_seconds)),
                )
                interval = max(idle_seconds, MIN_WARNING_INTERVAL_SECONDS)
                next_warning_time = now + min(interval, MAX_WARNING_INTERVAL_SECONDS)
        stop.wait(POLL_INTERVAL_SECONDS)
