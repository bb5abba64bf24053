"""The command line that the package installs."""

import json
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from subprocess import PIPE
from urllib.request import urlopen

import pytest


@pytest.fixture(
    params=[[Path(sysconfig.get_path("scripts"), "boxbase")], [sys.executable, "-m", "boxbase"]],
    ids=["script", "module"],
)
def command(request):
    return request.param


def run(command, *arguments):
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def start(command, *arguments):
    """Starts a command that heeds Ctrl-C, even if the tests run in the background and ignore it."""

    def restore_sigint():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(
        [*command, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=restore_sigint
    )


def test_the_exit_status_tells_an_answer_from_a_failure_and_a_mistake(command):
    answer, failure, mistake = (
        run(command, "query", "4x5", "--json"),
        run(command, "query", "1x1/4"),
        run(command, "-x"),
    )
    assert (answer.returncode, json.loads(answer.stdout)["value"]) == (0, 0)
    assert failure.returncode == 1 and failure.stderr.startswith("error: ")
    assert mistake.returncode == 2 and "Usage: boxbase " in mistake.stderr


def test_ctrl_c_ends_a_command_at_once(command):
    with start(command, "agent") as agent:
        print("1x1:1110", file=agent.stdin, flush=True)
        assert json.loads(agent.stdout.readline())["move"] == 3
        agent.send_signal(signal.SIGINT)
        assert (agent.wait(60), agent.stderr.read()) == (-signal.SIGINT, "")


def test_the_page_is_served_until_ctrl_c(command):
    with start(command, "serve", "--quiet", "--listen", "127.0.0.1:0") as server:
        try:
            with urlopen(server.stderr.readline().split()[-1]) as page:
                assert b"<title>" in page.read()
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(60), server.stderr.read()) == (0, "")


def test_a_command_does_not_wait_for_numpy():
    imports = run([sys.executable, "-X", "importtime", "-m", "boxbase"], "--version").stderr
    assert "boxbase._native" in imports and "numpy" not in imports
