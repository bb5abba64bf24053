"""The result types of counting positions."""

from typing import TypedDict


class PositionCount(TypedDict):
    """The number of positions that agree in lines drawn, boxes taken and value for the player to move."""

    lines_drawn: int
    boxes_taken: int
    value: int
    count: int


class Statistics(TypedDict):
    """The counts of all positions that can arise from `position` and have no box to capture."""

    position: str
    source: str
    total: int
    counts: list[PositionCount]
