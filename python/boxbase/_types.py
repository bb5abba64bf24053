"""The shapes of arguments and results. Results have the fields of the command line's JSON."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NotRequired, SupportsFloat, SupportsIndex, TypeAlias, TypedDict

from ._native import Position

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PathLike: TypeAlias = str | os.PathLike[str]
PositionLike: TypeAlias = Position | str | os.PathLike[str]
"""A Position, text in any notation, or the path of a file. A `str` is never taken for a file's name."""
Size: TypeAlias = int | str
"""Bytes, or text such as "8G"."""
Device: TypeAlias = Literal["auto", "cpu", "gpu"]
"""Where solves and builds compute."""
Progress: TypeAlias = Callable[[int, int], object]
"""Is called with the finished and the total amount of work."""
Policy: TypeAlias = Iterable[SupportsFloat] | Mapping[int, SupportsFloat]
"""A weight for each line of the board, or a mapping from lines to weights."""
Player: TypeAlias = Literal["A", "B"]
Winner: TypeAlias = Literal["A", "B", "tie"]
Result: TypeAlias = Literal["win", "tie", "loss"]
Judge: TypeAlias = Literal["margin", "result"]
Numbering: TypeAlias = str | Iterable[SupportsIndex]
"""A name such as "vertical-first", or Boxbase's numbers for the lines 0, 1, 2 and so on."""


class MoveValue(TypedDict):
    line: int
    boxes: int
    value: int
    reply_count: NotRequired[int]
    best_reply_count: NotRequired[int]
    symmetric_lines: NotRequired[list[int]]


class Outcome(TypedDict):
    mover: Player
    score: tuple[int, int]
    final_score: tuple[int, int]
    winner: Winner
    kept_by: list[int]


class Cost(TypedDict):
    """Estimated seconds on this machine, and bytes."""

    seconds: float
    memory: int


class Ending(TypedDict):
    winner: Player
    reason: Literal["forfeit", "resignation", "unstated"]


class Answer(TypedDict):
    position: str
    value: int
    best: list[int]
    moves: list[MoveValue]
    source: str
    outcome: NotRequired[Outcome]
    ending: NotRequired[Ending]
    line_names: NotRequired[list[str]]


class BestLine(TypedDict):
    position: str
    value: int
    moves: list[MoveValue]
    source: str


class ReviewedMove(TypedDict):
    line: int
    player: Player | None
    boxes: int
    value: int | None
    loss: int | None
    best: list[int] | None
    winner_before: Winner | None
    winner_after: Winner | None


class PlayerSummary(TypedDict):
    name: str
    game_count: int
    wins: int
    ties: int
    losses: int
    judged_move_count: int
    mistake_count: int
    decisive_mistake_count: int
    total_loss: int


class Review(TypedDict):
    start: str
    moves: list[ReviewedMove]
    unjudged: int
    value: int | None
    outcome: Outcome | None
    source: str | None
    margins: list[int | None]
    decisive: int | None
    ending: Ending | None
    game: str
    start_text: str
    names: tuple[str | None, str | None]
    colours: tuple[str, str] | None
    format: str
    notation: str
    numbers: list[int]
    line_names: list[str] | None


class Decision(TypedDict):
    """There is no `move` once the game is over, and no `value` unless the move is `exact`."""

    move: NotRequired[int]
    value: NotRequired[int]
    exact: bool


class TableInfo(TypedDict):
    root: str
    bytes: int
    cells: int
    keep_every: int
    depth: int | None


class Estimate(TypedDict):
    """Sizes are in bytes."""

    cells: float
    half_states: tuple[float, float]
    threads: int
    seconds: float
    core_seconds: float
    memory: int
    least_memory: int
    least_worker_memory: int
    peak_disk: int
    peak_cluster_disk: int
    table_size: int
    written: int
    read: int
    keep_every: int
    depth: int | None


class Labels(TypedDict):
    """An entry for each position, or a row with an entry for each line. The optional ones need `score=True`,
    except `root`, which needs `positions_per_root`.
    """

    lines: "NDArray[np.uint8]"
    value: "NDArray[np.int16]"
    move_values: "NDArray[np.int16]"
    legal: "NDArray[np.bool_]"
    optimal: "NDArray[np.bool_]"
    score: NotRequired["NDArray[np.int16]"]
    mover: NotRequired["NDArray[np.uint8]"]
    result: NotRequired["NDArray[np.int8]"]
    keeps_result: NotRequired["NDArray[np.bool_]"]
    root: NotRequired["NDArray[np.uint8]"]


class Selection(TypedDict, total=False):
    """Which positions a sample or an exam takes."""

    seed: int
    play: Literal["uniform", "random", "sensible"] | None
    open_lines: int | tuple[int, int] | None
    positions_per_root: int | None
    choice_matters: bool
    filter: str | Sequence[Literal["unique-best", "sacrifice"]] | None
    distinct: bool
    split: Literal["train", "test"] | None
    score: bool


class Reply(TypedDict, total=False):
    """What an agent says: any of a value, a result, and a move or else a weight for each line."""

    value: SupportsFloat | None
    result: Result | SupportsFloat | None
    move: SupportsIndex | None
    policy: Policy | None


class Claim(Reply):
    position: PositionLike


Agent: TypeAlias = Callable[[Position], Reply | SupportsIndex]
"""Returns a reply, or a move alone."""


class Interval(TypedDict):
    share: float
    low: float
    high: float


class Share(Interval):
    count: int
    of: int


class Scores(TypedDict):
    total: int
    wrong: int
    out_of_reach: int
    timeouts: int
    unknown_score: int
    illegal_moves: int
    unanswered: int
    right_values: Share | None
    mean_value_error: float | None
    right_results: Share | None
    mean_result_error: float | None
    right_signs: Share | None
    optimal_moves: Share | None
    mean_boxes_lost: float | None
    outcome_thrown_away: Share | None
    policy_mass: float | None


class Row(Scores):
    open_lines: int


class Standing(TypedDict):
    score: tuple[int, int]
    mover: Player


class Failure(TypedDict):
    position: str
    standing: Standing | None
    value: int
    result: Result | None
    best: list[int]
    claimed_value: float | None
    claimed_result: float | None
    claimed_move: int | None
    problem: str
    shrunk_from: str | None
    reproducible: bool | None
    preceding_positions: list[str]


class SharedFact(TypedDict):
    property: str
    description: str
    count: int
    of: int
    right_count: int
    right_of: int


class Timeout(TypedDict):
    position: str
    problem: str


class Diagnosis(TypedDict):
    bug: str
    fits: int
    of: int
    explanation: str


class Report(Scores):
    """`str` of a report is its text for a person."""

    passed: bool
    judge: Judge
    tolerance: float
    values_are_results: bool
    unchecked_fields: list[str]
    by_open_lines: list[Row]
    smallest_failure: Failure | None
    shared_facts: list[SharedFact]
    diagnoses: list[Diagnosis]
    numbering_advice: str | None
    smallest_timeout: Timeout | None
    stopped: str | None
    out_of_reach_advice: str | None


class LossCause(TypedDict):
    cause: Literal["forfeit", "mistake", "unjudged", "opening"]
    move_number: NotRequired[int]
    fault: NotRequired[str]
    line: NotRequired[int]
    best: NotRequired[list[int]]


class GameSummary(TypedDict):
    seat: Player
    result: Result
    final_score: tuple[int, int]
    lost: LossCause | None


class MatchReport(TypedDict):
    """How a match went for its first player. `str` of a report is its text for a person."""

    wins: int
    ties: int
    losses: int
    points: Interval
    seed: int
    games: list[str]
    summaries: list[GameSummary]
