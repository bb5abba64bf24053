"""The `boxbase` command, which is also `python -m boxbase`."""

import signal
import sys

from ._native import run_command_line


def main() -> int:
    # Python's own handler would only take note of Ctrl-C until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if run_command_line(["boxbase", *sys.argv[1:]]) else 1


if __name__ == "__main__":
    sys.exit(main())
