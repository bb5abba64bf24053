"""Calls every route of a server through the client that openapi-python-client has generated for it.

Usage: call_every_route.py URL, with the package `boxbase_client` in PYTHONPATH. The server must have the table
2x3.bbt, and a damaged 3x3.bbt. Prints the method and the path of each request.
"""

import io
import sys
from typing import Any

from boxbase_client import Client, models
from boxbase_client.api.operations import health, metrics, ready, tables
from boxbase_client.api.positions import board, explain, notations, read
from boxbase_client.api.values import coins, decide, line, nimstring, position, positions, review, stats
from boxbase_client.types import File


def print_request(request: Any) -> None:
    print(request.method, request.url.path)


def create_file(text: str) -> File:
    return File(io.BytesIO(text.encode()))


def check_values(client: Client) -> None:
    answer = position.sync(client=client, p="2x3/0,3,9,10")
    assert answer.value == 3
    assert answer.outcome.final_score == [1, 5]
    assert position.sync(client=client, p="9x9").code == models.Code.OUT_OF_REACH
    assert position.sync(client=client, p="nonsense").code == models.Code.BAD_REQUEST

    answered, rejected = positions.sync(client=client, body=models.Batch(["2x2", "2x2/0,0"])).results
    assert answered.value == 2
    assert isinstance(rejected, models.Error)

    assert len(line.sync(client=client, p="1x2").moves) == 7
    assert stats.sync(client=client, p="1x1").total == 12
    assert decide.sync(client=client, p="1x2").move == 5
    assert nimstring.sync(client=client, p="1x1").value == "*1"
    for body in [models.WrappedGame("2x2/2,0"), create_file("2x2/2,0")]:
        assert review.sync(client=client, body=body).moves[0].loss == 2
    assert review.sync(client=client, body=models.WrappedGame("9x9/0")).deeper_limit.limit == models.Limit.SIZE

    assert coins.sync(client=client, body=create_file("a -- b -- c -- a")).value == -3
    ladder = "".join(f"a{rung} -- b{rung} -- b{rung + 1} -- a{rung + 1} -- a{rung}\n" for rung in range(40))
    assert coins.sync(client=client, body=create_file(ladder)).code == "out_of_reach"


def check_polling(client: Client) -> None:
    while isinstance(result := line.sync(client=client, p="3x3@-1", wait=0), models.Unfinished):
        assert 0 <= result.progress <= 1
    assert isinstance(result, models.BestLine)


def check_positions(client: Client) -> None:
    assert board.sync(client=client, p="2x3/0").moves == [0]
    assert explain.sync(client=client, p="1x3:1111110000").answer.value == -3
    assert explain.sync(client=client, p="1x3:1111110000", search=False).chains[0].boxes == [0, 1, 2]
    assert read.sync(client=client, body=create_file("2x2/0,1")).games[0].game == "2x2/0,1"
    assert len(notations.sync(client=client, board="1x1").notations[0].lines) == 4


def check_operations(client: Client) -> None:
    readable, damaged = tables.sync(client=client).tables
    assert readable.keep_every == 1
    assert damaged.code == models.Code.DAMAGED_TABLE
    assert health.sync(client=client).status == "ok"
    assert ready.sync(client=client).status == "ok"
    assert "boxbase_requests_total" in metrics.sync(client=client)


def main() -> None:
    httpx_arguments = {"event_hooks": {"request": [print_request]}, "trust_env": False}
    client = Client(sys.argv[1], raise_on_unexpected_status=True, httpx_args=httpx_arguments)
    for check in [check_values, check_polling, check_positions, check_operations]:
        check(client)


if __name__ == "__main__":
    main()
