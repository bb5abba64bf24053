import numpy as np
import pytest
from conftest import read_cases

import boxbase
from boxbase import Position

TEXTS, VALUES, MOVES = map(list, zip(*read_cases("3x4"), strict=True))
LINES = np.array([Position(text).lines for text in TEXTS])
MASKS = LINES @ (1 << np.arange(31))


@pytest.fixture(params=[1 << 20, 7])
def set_batch_size(request, monkeypatch):
    monkeypatch.setattr(boxbase._arrays, "BATCH_SIZE", request.param)


@pytest.mark.usefixtures("set_batch_size")
def test_every_layout_gives_the_same_values(tablebase):
    strided = np.repeat(LINES, 2, axis=1)[:, ::2]
    arrays = [LINES.astype(kind) for kind in ("u1", "i1", "?", "i8", ">i4", "f2", "f4")]
    for lines in [*arrays, np.asfortranarray(LINES), strided, LINES.tolist()]:
        assert tablebase.values(lines, "3x4").tolist() == VALUES
    for masks in [MASKS, MASKS.astype("u4"), MASKS.astype(">u8"), MASKS.tolist()]:
        assert tablebase.values(masks, "3x4", packed=True).tolist() == VALUES
    for listed in [TEXTS, iter(TEXTS), np.array(TEXTS), boxbase.positions(LINES, "3x4")]:
        assert tablebase.values(listed).tolist() == VALUES


def test_the_result_has_the_shape_of_the_input(tablebase):
    assert tablebase.values(LINES[:6].reshape(2, 3, 31), "3x4").tolist() == [VALUES[:3], VALUES[3:6]]
    assert tablebase.values(LINES[5], "3x4").tolist() == VALUES[5]
    assert tablebase.label(LINES[:6].reshape(2, 3, 31), "3x4")["legal"].shape == (2, 3, 31)
    assert tablebase.values([]).shape == tablebase.values([], "3x4").shape == (0,)
    assert tablebase.label(LINES[:0], "3x4")["legal"].shape == (0, 31)


def test_a_list_may_mix_boards_and_an_array_may_be_wide(tablebase):
    mixed = [case for name in ("3x4", "3x3", "large-endgames") for case in read_cases(name)[-5:]]
    assert tablebase.values(text for text, *_ in mixed).tolist() == [value for _, value, _ in mixed]
    text, value, _ = mixed[-1]
    assert tablebase.values([Position(text).lines], text.split(":")[0]).tolist() == [value]


def test_a_large_batch_with_no_table_equals_the_table(tablebase):
    lines = np.random.default_rng(0).integers(2, size=(40_000, 31))
    assert np.array_equal(boxbase.open().values(lines, "3x4"), tablebase.values(lines, "3x4"))


def test_a_penalty_is_part_of_the_board(tablebase):
    assert tablebase.values([[1, 1, 1, 0]], "1x1@-3").tolist() == [-2]


@pytest.mark.usefixtures("set_batch_size")
def test_labels_match_the_cases(tablebase):
    expected = [[moves.get(line, boxbase.ILLEGAL) for line in range(31)] for moves in MOVES]
    for labels in (tablebase.label(LINES, "3x4"), tablebase.label(TEXTS)):
        assert (labels["value"].tolist(), labels["move_values"].tolist()) == (VALUES, expected)
        assert np.array_equal(labels["lines"], LINES) and np.array_equal(labels["legal"], LINES == 0)
        assert np.array_equal(labels["optimal"], labels["move_values"] == labels["value"][:, None])


@pytest.mark.usefixtures("set_batch_size")
@pytest.mark.parametrize(("kind", "bad"), [("u1", 2), ("i1", -1), ("i8", 256), ("f4", 0.5), ("f8", np.nan)])
def test_an_entry_that_is_no_digit_is_named(tablebase, kind, bad):
    lines = LINES.astype(kind)
    lines[17, 4] = bad
    with pytest.raises(ValueError, match="position 17: line 4 "):
        tablebase.values(lines, "3x4")


@pytest.mark.parametrize(
    ("arguments", "packed", "error", "cause"),
    [
        ((LINES, "4x4"), False, ValueError, "4x4 has 40 lines, but a row has 31"),
        ((LINES, "3x4/0"), False, ValueError, "a board is a size"),
        ((LINES,), False, TypeError, "needs its board"),
        (("3x4",), False, TypeError, "not a single one"),
        ((["3x4", "3x4/99"],), False, ValueError, "position 1: "),
        ((["3x4", None],), False, TypeError, "position 1: "),
        ((["3x4", "6x6"],), False, boxbase.OutOfReachError, "6x6"),
        (([0, 1 << 31], "3x4"), True, ValueError, "position 1: a mask of 3x4 has only 31 bits"),
        (([-1], "3x4"), True, ValueError, "only 31 bits"),
        (([0], "6x6"), True, ValueError, "64 at most"),
        (([0.5], "3x4"), True, TypeError, "integers"),
    ],
)
def test_a_bad_batch_is_refused(tablebase, arguments, packed, error, cause):
    with pytest.raises(error, match=cause):
        tablebase.values(*arguments, packed=packed)
