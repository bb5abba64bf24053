"""Tests several locations of tables, URLs, manifests, downloads and warnings."""

import pickle
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import boxbase


@pytest.fixture
def url(tmp_path):
    """Publishes the 2x3 table, which is small enough for a server that ignores `Range`."""
    directory = tmp_path / "published"
    boxbase.build("2x3", directory)
    assert [table["name"] for table in boxbase.write_manifest(directory)] == ["2x3.bbt"]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_directory_and_a_url_both_answer(url, tmp_path):
    boxbase.build("2x2", tmp_path)
    tablebase = pickle.loads(pickle.dumps(boxbase.open([url, tmp_path])))
    assert tablebase.query("2x2")["source"] == "2x2.bbt"
    assert tablebase.query("2x3")["source"] == "2x3.bbt"
    assert list(tablebase.tables()) == ["2x2.bbt", "2x3.bbt"]
    assert tablebase.folder == tmp_path


def test_a_download_copies_the_table(url, tmp_path):
    assert boxbase.download(url, "2x3", tmp_path) == [tmp_path / "2x3.bbt"]
    assert (tmp_path / "2x3.bbt").read_bytes() == (tmp_path / "published/2x3.bbt").read_bytes()
    with pytest.raises(boxbase.TableError, match="no table is called 5x5"):
        boxbase.download(url, ["5x5"], tmp_path)
    with pytest.raises(ValueError, match="must name a directory"):
        boxbase.build("1x1", url)


def test_a_damaged_table_gets_a_warning_and_a_solve_answers(tmp_path):
    path = boxbase.build("2x3", tmp_path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.warns(boxbase.TableWarning, match=r"2x3\.bbt"):
        assert boxbase.open(tmp_path).query("2x3")["source"] == "solved"


def test_a_missing_directory_gets_a_warning(tmp_path):
    with pytest.warns(boxbase.TableWarning, match="tabels does not exist"):
        boxbase.open(tmp_path / "tabels")
