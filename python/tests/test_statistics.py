"""Tests of counting positions."""

from collections import Counter
from itertools import combinations

import pytest

import boxbase


def test_the_counts_equal_those_of_querying_every_position():
    tablebase = boxbase.open()
    expected = Counter()
    for line_count in range(8):
        for lines in combinations(range(7), line_count):
            position = boxbase.Position("1x2:" + "".join(str(int(line in lines)) for line in range(7)))
            if not any(position.boxes(line) for line in position.legal_moves):
                expected[line_count, tablebase.value(position)] += 1

    statistics = tablebase.stats("1x2")
    assert statistics.keys() == boxbase.Statistics.__annotations__.keys()
    counts = Counter()
    for row in statistics["counts"]:
        counts[row["lines_drawn"], row["value"]] += row["count"]
    assert counts == expected


def test_a_position_beyond_the_budget_is_refused():
    with pytest.raises(boxbase.OutOfReachError):
        boxbase.open().stats("5x5")
