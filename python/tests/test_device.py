"""Tests the argument `device`. The device "gpu" needs an adapter, such as Mesa's lavapipe."""

import pickle

import pytest

import boxbase


def test_the_gpu_gives_the_answers_and_tables_of_the_cpu(tmp_path):
    gpu_tablebase = pickle.loads(pickle.dumps(boxbase.open(device="gpu")))
    assert gpu_tablebase.query("2x3@-1/4") == boxbase.open(device="cpu").query("2x3@-1/4")
    gpu_table = boxbase.build("2x3", tmp_path / "gpu", device="gpu")
    assert gpu_table.read_bytes() == boxbase.build("2x3", tmp_path / "cpu", device="cpu").read_bytes()


def test_an_unknown_device_is_refused_in_an_argument_and_in_the_environment(monkeypatch):
    with pytest.raises(ValueError, match="auto, cpu or gpu"):
        boxbase.estimate("2x2", device="cuda")
    monkeypatch.setenv("BOXBASE_DEVICE", "cuda")
    with pytest.raises(ValueError, match="auto, cpu or gpu"):
        boxbase.open()
