import os
import random
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex, TypeVar, Unpack, cast
from weakref import WeakSet

from . import _native
from ._arrays import Positions, concatenate_parts, split_into_batches
from ._build import to_bytes
from ._native import Position
from ._statistics import Statistics
from ._theory import Analysis, GraphAnalysis
from ._types import (
    Agent,
    Answer,
    BestLine,
    Claim,
    Decision,
    Device,
    Judge,
    Labels,
    MatchReport,
    Numbering,
    PathLike,
    PlayerSummary,
    Policy,
    PositionLike,
    Progress,
    Reply,
    Report,
    Result,
    Review,
    Selection,
    Size,
    TableInfo,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Tablebase:
    """Answers positions from tables in directories or at URLs, and solves on demand what they do not cover.

    Every value is the net gain of the remaining boxes for the player to move. A position that cannot
    be answered raises `OutOfReachError`. Threads may share a tablebase, and it can be pickled.
    """

    def __init__(
        self,
        tables: PathLike | Iterable[PathLike] | None = None,
        budget: float | None = None,
        memory: Size | None = None,
        mmap: bool = False,
        progress: Progress | None = None,
        device: Device | None = None,
    ) -> None:
        self._settings = budget, to_bytes(memory), mmap
        self._device = device
        self._progress = progress
        locations = None if tables is None else [tables] if isinstance(tables, str | os.PathLike) else list(tables)
        self._native = _native.Tablebase(locations, *self._settings, progress, device)
        _OPEN_TABLEBASES.add(self)

    def __reduce__(self) -> tuple[type["Tablebase"], tuple[object, ...]]:
        return type(self), (self._native.locations, *self._settings, None, self._device)

    def __repr__(self) -> str:
        locations = self._native.locations
        return f"Tablebase({locations[0] if len(locations) == 1 else locations!r})"

    @property
    def folder(self) -> Path:
        """The first directory of tables. Raises `ValueError` if every location is a URL."""
        return self._native.folder

    def tables(self) -> dict[str, TableInfo]:
        """What each table holds, by the name of its file."""
        return dict(self._native.tables())

    def built_in_tables(self) -> dict[str, TableInfo]:
        """The same for the opening tables that come with the package."""
        return dict(self._native.built_in_tables())

    def value(self, position: PositionLike) -> int:
        return self._native.value(position)

    def query(self, position: PositionLike, *, replies: bool = False) -> Answer:
        """The value of the position and of each move, with the outcome where score and mover are known.

        With `replies`, each move also has `reply_count`, `best_reply_count` and `symmetric_lines`.
        """
        return self._native.query_with_replies(position) if replies else self._native.query(position)

    def explain(self, position: PositionLike) -> Analysis:
        """The best move and why, chains and loops, the name of each move, Nimstring and Wilson's marks.

        A part that is out of reach has `error`, `cost` and `budget` in place of its fields, and the rest stands.
        """
        return self._native.explain(position)

    def coins(self, graph: PathLike) -> GraphAnalysis:
        """Solves strings-and-coins on a graph such as `"a -- b -- ground"`, or on the one in a `pathlib.Path`.

        If the value is out of reach, `error`, `cost` and `budget` take its place. The Nimstring value may remain.
        """
        return self._native.coins(graph)

    def draw(self, position: PositionLike) -> str:
        """The board as text, with each move's value on its line."""
        return self._native.draw(position)

    def best_line(self, position: PositionLike) -> BestLine:
        """Best play by both to the end of the game."""
        return self._native.best_line(position)

    def stats(self, position: PositionLike) -> Statistics:
        """Counts the positions with no box to capture that can arise from `position`, as `boxbase stats` does."""
        return self._native.stats(position)

    def review(self, game: PositionLike) -> Review:
        """Judges each move of a game from the first position within reach."""
        return self._native.review(game)

    def summarize_players(self, games: Iterable[PositionLike]) -> list[PlayerSummary]:
        """Reviews each game, and totals the results and mistakes by player, in order of name."""
        return self._native.summarize_players(list(games))

    def decide(self, position: PositionLike, seed: int | random.Random | None = None) -> Decision:
        """An optimal move. Out of reach, the best that is found within the budget, which is not `exact`.

        The choice among equal moves varies from call to call. A `random.Random` as `seed` reproduces a whole series
        of such calls, and an integer always gives one position the same move.
        """
        source = random.SystemRandom() if seed is None else seed
        return self._native.decide(position, source.getrandbits(64) if isinstance(source, random.Random) else source)

    def values(
        self, positions: Positions, board: PositionLike | None = None, *, packed: bool = False
    ) -> "NDArray[np.int16]":
        """The values of many positions, on all cores and without the GIL.

        Without `board`, `positions` is any collection of positions. With it, it is an array whose last axis
        has 1 for each drawn line and 0 for each open one, or if `packed`, an array of integers whose bit
        `1 << line` is set for each drawn line.
        """
        shape, parts = split_into_batches(positions, board, packed)
        return concatenate_parts(list(map(self._native.values, parts))).reshape(shape)

    def label(self, positions: Positions, board: PositionLike | None = None, *, packed: bool = False) -> Labels:
        """The arrays that `sample` gives, for positions of one board that are given as for `values`."""
        shape, parts = split_into_batches(positions, board, packed)
        labelled = list(map(self._native.label, parts))
        flat = {name: concatenate_parts([part.pop(name) for part in labelled]) for name in list(labelled[0])}
        lines = flat["lines"].size // max(flat["value"].size, 1) if board is None else Position(board).lines.size
        return _reshape_labels(flat, flat["value"].reshape(shape).shape, lines)

    def sample(self, root: PositionLike, count: int = 1000, **selection: Unpack[Selection]) -> Labels:
        """Seeded positions below `root`, with all their labels. They are those that `boxbase sample` writes."""
        sampler = _native.Sampler(root, count, **selection)
        return _reshape_labels(self._native.sample(sampler), (count,), sampler.line_count)

    def estimate_sample(self, root: PositionLike, count: int = 1000, **selection: Unpack[Selection]) -> float:
        """The time that `sample` takes with these arguments, in estimated seconds on this machine."""
        return self._native.estimate_sample(_native.Sampler(root, count, **selection))

    def export_sample(
        self,
        path: PathLike,
        root: PositionLike,
        count: int = 1000,
        *,
        format: str | None = None,
        progress: Progress | None = None,
        **selection: Unpack[Selection],
    ) -> None:
        """Streams a sample to the file `path`. If it is interrupted, the same call resumes it.

        `format` is "npz", "jsonl" or "csv", and by default the extension of `path`. `progress` receives the number
        of finished rows and the total.
        """
        self._native.export_sample(_native.Sampler(root, count, **selection), path, format, progress)

    def grade(
        self,
        root: PositionLike | None = None,
        count: int | None = 1000,
        *,
        suite: bool = False,
        value: Callable[[Position], SupportsFloat] | None = None,
        result: Callable[[Position], Result | SupportsFloat] | None = None,
        move: Callable[[Position], SupportsIndex] | None = None,
        policy: Callable[[Position], Policy] | None = None,
        agent: Agent | None = None,
        reset: Callable[[], object] | None = None,
        failures: PathLike | None = None,
        judge: Judge = "margin",
        tolerance: float = 0,
        numbering: Numbering | None = None,
        **selection: Unpack[Selection],
    ) -> Report:
        """Examines functions of a position on a sample below `root`, or with `count=None` on every position.

        Unless `play` is given, part of the sample is replaced by positions whose best moves need theory. With
        `suite=True` in place of `root`, the questions are small positions of every kind on many boards.

        Give any of `value`, `result`, and `move` or else `policy`. Or give an `agent`, which returns a dictionary
        with those keys. An exception that they raise is reported as a crash. If `reset` clears their caches, the
        smallest failure is confirmed after a reset. Every failure is written to the claims file `failures`.

        With `judge="result"`, a move is wrong only if it turns a win into less or a tie into a loss, and positions
        come with a score. Values and results may be `tolerance` off. Moves and policies follow `numbering`.
        """
        given = {"value": value, "result": result, "move": move, "policy": policy}
        functions = {name: function for name, function in given.items() if function is not None}
        if (agent is None) != bool(functions) or {"move", "policy"} <= functions.keys():
            raise TypeError("give value, result, and move or else policy, or some of those, or agent alone")

        if suite == (root is not None):
            raise TypeError("give either root or suite=True")
        if suite and (count != 1000 or selection.keys() - {"seed"}):
            raise TypeError("the suite chooses its own positions: of the options of a sample, give only seed")

        def call_functions(position: Position) -> Reply:
            return cast(Reply, {name: function(position) for name, function in functions.items()})

        if result is not None and judge != "result":
            selection.setdefault("score", True)
        sampler = _native.Sampler("1x1" if root is None else root, count or 0, **selection)
        question_set = "suite" if suite else "all" if count is None else "sample"
        rules = _native.Rules(judge, tolerance, numbering, failures)
        return _attach_text(
            *self._native.examine(call_functions if agent is None else agent, reset, sampler, question_set, rules)
        )

    def grade_claims(
        self,
        claims: Iterable[Claim] | PathLike,
        *,
        failures: PathLike | None = None,
        judge: Judge = "margin",
        tolerance: float = 0,
        numbering: Numbering | None = None,
    ) -> Report:
        """Checks answers that are already made: dictionaries with a `position`, or a CSV or JSON Lines file.

        The options are those of `grade`. The digits and moves of position text follow `numbering` too.
        """
        rules = _native.Rules(judge, tolerance, numbering, failures)
        if isinstance(claims, str | os.PathLike):
            return _attach_text(*self._native.grade_file(claims, rules))
        return _attach_text(*self._native.grade_claims(iter(claims), rules))

    def match(
        self,
        one: Agent | str,
        other: Agent | str,
        board: PositionLike = "5x5",
        games: int = 20,
        *,
        time: float | None = None,
        opening: int | None = None,
        seed: int | None = None,
        numbering: Numbering | None = None,
    ) -> MatchReport:
        """Plays a match, and reports it from the side of `one`. The options are those of `boxbase match`.

        A player is "boxbase", a shell command, a ws:// address, or a function from a position to a move or to a
        dictionary with `move` or `policy`. An exception or an illegal move forfeits the game.
        """
        return _attach_text(*self._native.play(_native.Match(board, games, seed, opening, time, numbering), one, other))


_OPEN_TABLEBASES: WeakSet[Tablebase] = WeakSet()
_INHERITED_TABLEBASES: list[_native.Tablebase] = []


def reopen_after_fork() -> None:
    """A thread of the parent may have held a tablebase's locks, so the child never touches it again, nor frees it."""
    for tablebase in _OPEN_TABLEBASES:
        _INHERITED_TABLEBASES.append(tablebase._native)
        tablebase._native = _native.Tablebase(
            tablebase._native.locations, *tablebase._settings, tablebase._progress, tablebase._device
        )


def open(
    tables: PathLike | Iterable[PathLike] | None = None,
    *,
    budget: float | None = None,
    memory: Size | None = None,
    mmap: bool = False,
    progress: Progress | None = None,
    device: Device | None = None,
) -> Tablebase:
    """Opens `tables`, else `BOXBASE_TABLES`, else the platform's data directory.

    `tables` is a directory, an HTTP(S) URL, or several of them. A directory that does not exist yet, and a table
    that fails, get a `TableWarning`.

    `budget` is the longest solve on demand, in estimated seconds on this machine, and `memory` is the most
    that such solves may take. `progress(done, total)` is called during a solve. With `mmap`, lookups are a little
    faster, but the process dies if another program truncates a table. `device` is where solves run, and defaults to
    `BOXBASE_DEVICE`.
    """
    tablebase = Tablebase(tables, budget, memory, mmap, progress, device)
    if tables is not None:
        for directory in tablebase._native.missing_directories:
            warnings.warn(f"the directory of tables {directory} does not exist", _native.TableWarning, stacklevel=2)
    return tablebase


def _reshape_labels(flat: dict[str, "NDArray[Any]"], shape: tuple[int, ...], lines: int) -> Labels:
    entries: dict[str, tuple[int, ...]] = {"value": (), "mover": (), "result": (), "score": (2,)}
    return cast(Labels, {name: array.reshape(shape + entries.get(name, (lines,))) for name, array in flat.items()})


class _PrintableReport(dict[str, object]):
    text: str

    def __str__(self) -> str:
        return self.text


_AnyReport = TypeVar("_AnyReport", Report, MatchReport)


def _attach_text(fields: _AnyReport, text: str) -> _AnyReport:
    report = _PrintableReport(fields)
    report.text = text.rstrip()
    return cast(_AnyReport, report)
