import pytest


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "crème box"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "views.h5"
