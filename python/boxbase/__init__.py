"""The Dots-and-Boxes tablebase.

>>> import boxbase
>>> boxbase.open().value("2x2")
2
"""

import os

from . import _native
from ._arrays import positions
from ._build import FailedTable, Verified, build, estimate, verify, verify_all
from ._native import ILLEGAL, BuildError, Error, OutOfReachError, Position, TableError, TableWarning, line_order
from ._remote import ManifestEntry, download, write_manifest
from ._statistics import Statistics
from ._tablebase import Tablebase, open
from ._tablebase import reopen_after_fork as _reopen_after_fork
from ._theory import Analysis, GraphAnalysis
from ._types import (
    Answer,
    BestLine,
    Claim,
    Decision,
    Estimate,
    Labels,
    MatchReport,
    PlayerSummary,
    PositionLike,
    Reply,
    Report,
    Review,
    TableInfo,
)

__version__ = _native.VERSION
__all__ = [
    "ILLEGAL",
    "Analysis",
    "Answer",
    "BestLine",
    "BuildError",
    "Claim",
    "Decision",
    "Error",
    "Estimate",
    "FailedTable",
    "GraphAnalysis",
    "Labels",
    "ManifestEntry",
    "MatchReport",
    "OutOfReachError",
    "PlayerSummary",
    "Position",
    "PositionLike",
    "Reply",
    "Report",
    "Review",
    "Statistics",
    "TableError",
    "TableInfo",
    "TableWarning",
    "Tablebase",
    "Verified",
    "build",
    "download",
    "estimate",
    "line_order",
    "open",
    "positions",
    "verify",
    "verify_all",
    "write_manifest",
]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)
    os.register_at_fork(after_in_child=_reopen_after_fork)
