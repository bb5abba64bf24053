"""The results of `Tablebase.explain` and `Tablebase.coins`. They have the fields of the command line's JSON."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from ._types import Answer

Side: TypeAlias = Literal["mover", "opponent", "neither"]
Parity: TypeAlias = Literal["even", "odd"]
NimValue: TypeAlias = str
"""`0`, `*1`, `*2`, ... or `loony`."""


class Resources(TypedDict):
    seconds: float
    memory: int


class OutOfReach(TypedDict):
    """Replaces a part that exceeds the budget."""

    error: str
    code: Literal["out_of_reach"]
    limit: Literal["time", "memory", "size"]
    cost: Resources | None
    budget: Resources


class Chain(TypedDict):
    boxes: list[int]
    lines: list[int]
    joints: list[int]
    long: bool
    opened: bool
    length: int


class WantedParity(TypedDict):
    mover: Parity
    opponent: Parity


class NamedMove(TypedDict):
    line: int
    name: str
    gives: int
    loony: bool


class Term(TypedDict):
    term: str
    meaning: str


class BestMove(TypedDict):
    line: int
    reason: str


class Region(TypedDict):
    boxes: list[int]
    value: NimValue


class NimMove(TypedDict):
    line: int
    value: NimValue
    wins: bool


class Nimstring(TypedDict):
    value: NimValue
    regions: list[Region]
    moves: list[NimMove]


class Comparison(TypedDict):
    nimstring_winner: Side
    boxes_winner: Side
    agree: bool
    misleading: list[int]


class Control(TypedDict):
    winner: Side
    winning: list[int]


class MarkedMove(TypedDict):
    line: int
    by: Side
    mark: Literal["v", "^", ""] | None


class FirstLoony(TypedDict):
    by: Side
    moves: list[MarkedMove]


class Analysis(TypedDict):
    position: str
    game: str
    line_names: NotRequired[list[str]]
    best: BestMove | None
    chains: list[Chain]
    loops: list[Chain]
    joints: list[int]
    loony: bool
    long_chains_wanted: WantedParity
    moves: list[NamedMove]
    terms: list[Term]
    answer: Answer | OutOfReach
    nimstring: Nimstring | OutOfReach
    comparison: Comparison | None
    control: Control | OutOfReach
    first_loony: FirstLoony | OutOfReach


class CoinMove(TypedDict):
    string: int
    coins: int
    value: int


class CoinRegion(TypedDict):
    coins: list[int]
    value: NimValue


class CoinNimMove(TypedDict):
    string: int
    value: NimValue
    wins: bool


class CoinNimstring(TypedDict):
    value: NimValue
    regions: list[CoinRegion]
    moves: list[CoinNimMove]


class _Graph(TypedDict):
    coins: list[str]
    strings: list[str]
    penalty: int
    nimstring: CoinNimstring | OutOfReach


class SolvedGraph(_Graph):
    value: int
    best: list[int]
    moves: list[CoinMove]


class UnsolvedGraph(_Graph, OutOfReach):
    """A graph whose value is out of reach. Its Nimstring value may not be."""


GraphAnalysis: TypeAlias = SolvedGraph | UnsolvedGraph
