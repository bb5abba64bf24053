from pathlib import Path

import pytest

import boxbase

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def isolate_tables(tmp_path, monkeypatch):
    """No test sees or touches the user's tables."""
    monkeypatch.setenv("BOXBASE_TABLES", str(tmp_path / "default-tables"))


@pytest.fixture(scope="session")
def tablebase(tmp_path_factory):
    """Has the 3x4 table, and solves other boards on demand."""
    folder = tmp_path_factory.mktemp("tables")
    boxbase.build("3x4", folder)
    return boxbase.open(folder)


def read_cases(name):
    """Each case's position, value, and the values of its moves by line."""
    rows = [line.split("\t") for line in (REPOSITORY / "data/cases" / f"{name}.tsv").read_text().splitlines()]
    return [
        (row[0], int(row[1]), dict(map(int, move.split(":")) for move in row[2].split(",") if move)) for row in rows
    ]
